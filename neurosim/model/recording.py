"""Which logs a run keeps."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from neurosim._support import checks
from neurosim.discrete.ticks import SHORTEST_TIME, duration
from neurosim.model.setting import Setting, added_later

_LOGS = ("flips", "wakes", "messages")


class Samples(Setting):
    """Record the state and its energy at t = 0, `every`, 2 * `every`, ...

    Parameters
    ----------
    every : number
    variables : names, optional
        Variables of the neurons to record too. They appear in `run.variables`.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> run = ns.simulate(rivals, "++", clock=ns.Order([0]), record=ns.Samples(every=0.5))
    >>> run.samples["state"].tolist()
    ['++', '++', '-+']
    """

    every: float = 1.0
    variables: Iterable[str] = added_later(())

    def __post_init__(self) -> None:
        is_listing = np.iterable(self.variables) and not isinstance(self.variables, str)
        names = tuple(dict.fromkeys(self.variables if is_listing else [self.variables]))
        if not all(isinstance(name, str) and name not in ("time", "neuron") for name in names):
            raise TypeError(
                "variables must list names other than 'time' and 'neuron'; "
                f"got {checks.show(self.variables)}"
            )
        self._store(every=duration("every", self.every, least=SHORTEST_TIME), variables=names)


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
