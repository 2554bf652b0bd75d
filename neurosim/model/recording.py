"""Which logs a run keeps."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from neurosim._support import checks
from neurosim.discrete.ticks import SHORTEST_TIME, duration
from neurosim.model.setting import Setting

_LOGS = ("flips", "wakes", "messages")


class Samples(Setting):
    """Record the state and its energy at t = 0, `every`, 2 * `every`, ..."""

    every: float = 1.0

    def __post_init__(self) -> None:
        self._store(every=duration("every", self.every, least=SHORTEST_TIME))


RecordLike = str | Samples | Iterable[str | Samples] | None


class Recording(NamedTuple):
    flips: bool
    wakes: bool
    messages: bool
    samples: Samples | None

    def listed(self) -> tuple[str | Samples, ...]:
        """As `simulate` takes it."""
        names = tuple(name for name in _LOGS if getattr(self, name))
        return names if self.samples is None else (*names, self.samples)


def check_record(record: Any) -> Recording:
    is_single = isinstance(record, str) or not np.iterable(record)
    items = [] if record is None else [record] if is_single else list(record)
    samples = {item for item in items if isinstance(item, Samples)}
    if len(samples) > 1:
        raise ValueError(f"record takes one Samples(every=...); got {len(samples)}")
    names = {
        checks.choice("each item of record, unless it is Samples(every=...),", item, _LOGS)
        for item in items
        if not isinstance(item, Samples)
    }
    # Wakes and messages outnumber flips, so keeping the flips with them costs little.
    return Recording(bool(names), "wakes" in names, "messages" in names, next(iter(samples), None))
