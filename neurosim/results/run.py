"""The result of a simulation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks, display
from neurosim._support.arrays import Bits, Floats, Ints
from neurosim._support.chunks import blocks
from neurosim.discrete.ticks import checked_times, to_tick, to_ticks, to_times
from neurosim.kernels import Flips
from neurosim.model.clocks import Clock
from neurosim.model.links import Links
from neurosim.model.network import Network
from neurosim.model.recording import Samples, check_record
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results import logs, serial, storage
from neurosim.results.logs import Packed
from neurosim.results.migrations import upgraded

MAX_STATE_VALUES = 500_000_000  # 2 GB
_MOST_REPLAYED_FOR_DISPLAY = 10_000_000  # flips times neurons

_SETTINGS = (
    *("network", "start", "clock", "links", "temperature", "clamp"),
    *("until", "stop_early", "record", "seed", "engine"),
)
_ENDING = ("processes", "outcome", "period", "time", "wakes", "state")
KEPT_FRAMES = ("wake_log", "messages", "notes", "interventions")  # the others are derived


class NotRecordedError(ValueError, AttributeError):
    """The run was not asked to keep this log."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """How a run ended, what happened on the way, and the settings that repeat it.

    Attributes
    ----------
    outcome : "fixed_point", "stale", "cycle" or "limit"
    period : float or None
        The least period of a cycle.
    state : (N,) array
        The state at the end.
    time : float
        The time of the last flip in a frozen run, otherwise the stopping time.
    wakes : int
        The number of wakes up to `time`.
    processes : tuple of str
        The names of the user's processes. The other settings are those of `simulate`.
    """

    network: Network
    start: State
    clock: Clock
    links: Links
    temperature: float | Schedule
    clamp: tuple[int, ...]
    until: float | None
    stop_early: bool
    record: tuple[str | Samples, ...]
    seed: int
    engine: str
    processes: tuple[str, ...]

    outcome: str
    period: float | None
    time: float
    wakes: int
    state: State

    _flips: Flips | None
    _samples: Packed | None
    _frames: dict[str, pd.DataFrame]

    def __post_init__(self) -> None:
        checks.read_only(self.start)
        checks.read_only(self.state)

    def __repr__(self) -> str:
        flips = "" if self._flips is None else f", flips={len(self._flips.ticks):,}"
        is_short = self.network.size <= logs.LONGEST_STATE_STRING
        where = self.network.format(self.state) if is_short else f"{self.network.size:,} neurons"
        heat = f", temperature={self.temperature!r}" if self.temperature else ""
        return (
            f"<Run: {self.verdict} at t = {self.time:.6g}, {where}, energy {self.energy:.6g}\n"
            f" wakes={self.wakes:,}{flips}; {self.clock}, {self.links}{heat}, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        flips = None if self._flips is None else len(self._flips.ticks)
        facts = {
            "time": self.time,
            "energy": self.energy,
            "start": self.network.format(self.start),
            "state": self.network.format(self.state),
            "wakes": self.wakes,
            "flips": flips,
            "clock": self.clock,
            "links": self.links,
            "temperature": self.temperature or None,
            "seed": str(self.seed),
        }
        is_cheap = flips is not None and flips * self.network.size <= _MOST_REPLAYED_FOR_DISPLAY
        table = self.trajectory if is_cheap else None
        return display.card(f"Run: {self.verdict}", facts, table, "trajectory")

    @property
    def settings(self) -> dict[str, Any]:
        """`simulate(**run.settings)` repeats the run, given the same `processes` if it had any."""
        return {name: getattr(self, name) for name in _SETTINGS}

    @property
    def frozen(self) -> bool:
        """Whether the state will never change again."""
        return self.outcome in ("fixed_point", "stale")

    @property
    def verdict(self) -> str:
        """The outcome for a caption: "fixed point", or "cycle of period 2"."""
        return f"cycle of period {self.period:g}" if self.period else self.outcome.replace("_", " ")

    @cached_property
    def energy(self) -> float:
        """The energy at the end."""
        return float(self.network.energy(self.state))

    @cached_property
    def trajectory(self) -> pd.DataFrame:
        """A row for the start and each instant with a flip: the states that the network had.

        Columns: time, energy, delta, flips, and state for up to 64 neurons.
        """
        logs.check_room_for_trajectory(self.network, self._flip_log)
        log = self.network, self._start_bits, self._flip_log
        return logs.joined(logs.trajectory_pieces(*log, logs.replay(*log)))

    @cached_property
    def flips(self) -> pd.DataFrame:
        """A row per flip: time, neuron, value, field, true_field, delta, energy.

        Flips of one instant are booked in neuron order. `field` is on the neuron's view (NaN if a
        process flipped it), `true_field` on the true states just before the row, and `energy` just
        after.
        """
        replayed = logs.replay(self.network, self._start_bits, self._flip_log)
        return logs.flip_frame(self.network, self._flip_log, replayed)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row per interval: time, energy, state. Needs `record=Samples(every=...)`."""
        return logs.joined(logs.sample_pieces(self.network, *self._sample_log))

    @property
    def wake_log(self) -> pd.DataFrame:
        """A row per wake: time, neuron, field, value, flipped. Needs `record="wakes"`."""
        return self._kept("wake_log", "record='wakes'")

    @property
    def messages(self) -> pd.DataFrame:
        """A row per message: sent, arrived, sender, receiver, value, fate.

        Needs `record="messages"`.
        """
        return self._kept("messages", "record='messages'")

    @property
    def notes(self) -> pd.DataFrame:
        """A row per call of `Simulation.note`: time, and the columns noted."""
        return self._kept("notes", "a process that calls sim.note(...)")

    @property
    def interventions(self) -> pd.DataFrame:
        """A row for each thing that a process did to a neuron or link: time, action, neuron, to."""
        return self._kept("interventions", "a process that acts on the network")

    def has(self, frame: str) -> bool:
        """Whether the run has the frame of this name."""
        derived = {"flips": self._flips, "trajectory": self._flips, "samples": self._samples}
        return frame in self._frames or derived.get(frame) is not None

    def states(self, times: ArrayLike | None = None) -> pd.DataFrame:
        """A row per time and a column per neuron; by default at the times of the trajectory.

        Past the end, a frozen state holds and a cycle repeats. A run without flips knows its state
        only at the times of its samples, which are then the default.
        """
        asked, places = self._locate(times)
        _check_room("states", len(asked), self.network.size, "neurons", MAX_STATE_VALUES)
        values = np.empty((len(asked), self.network.size), np.int32)
        for rows, bits in self._bits_at(places):
            values[rows] = self.network._coding.values(bits)
        columns = pd.Index(self.network.labels or range(self.network.size), name="neuron")
        return pd.DataFrame(values, pd.Index(asked, name="time"), columns, copy=False)

    def overlaps(self, patterns: StateLike, times: ArrayLike | None = None) -> pd.DataFrame:
        """A row per time, as in `states`, and a column per pattern: 1 is it and -1 its inverse."""
        size = self.network.size
        signs = 2.0 * self.network._pattern_rows("patterns", patterns) - 1
        asked, places = self._locate(times)
        _check_room("overlaps", len(asked), len(signs), "patterns", MAX_STATE_VALUES // 2)
        agreements = np.empty((len(asked), len(signs)))
        if (flips := self._flips) is None:
            for rows, bits in self._bits_at(places):
                agreements[rows] = (2.0 * bits - 1) @ signs.T
        else:
            for index, pattern in enumerate(signs):
                steps = (4 * flips.highs - 2) * pattern[flips.neurons]
                first = pattern @ (2 * self._start_bits - 1)
                agreements[:, index] = np.append(first, steps).cumsum()[places]
        columns = pd.RangeIndex(len(signs), name="pattern")
        agreements /= size
        return pd.DataFrame(agreements, pd.Index(asked, name="time"), columns, copy=False)

    def save(self, path: storage.PathLike) -> None:
        """Write the run to a folder, replacing only an earlier run. See `load`."""
        arrays: serial.Arrays = {}
        facts = {
            name: serial.encode(getattr(self, name), name, arrays) for name in _ENDING + _SETTINGS
        }
        # The exact logs are what `load` reads; their frames are for other programs.
        derived = {}
        if (flips := self._flips) is not None:
            arrays |= {f"flips.{name}": column for name, column in flips._asdict().items()}
            network, start = self.network, self._start_bits
            replayed = logs.replay(network, start, flips)
            derived["flips"] = logs.flip_pieces(network, flips, replayed)
            derived["trajectory"] = logs.trajectory_pieces(network, start, flips, replayed)
        if self._samples is not None:
            arrays["samples"] = self._samples
            derived["samples"] = logs.sample_pieces(self.network, *self._sample_log)
        storage.write(path, storage.Contents("run", facts, arrays, self._frames), derived)

    @property
    def _has_only_samples(self) -> bool:
        return self.has("samples") and not self.has("flips")

    @property
    def _start_bits(self) -> Bits:
        return self.network._bits("start", self.start)

    @property
    def _flip_log(self) -> Flips:
        """The exact log behind `flips`, in ticks and bits."""
        if self._flips is None:
            raise NotRecordedError("this run has no flips; add 'flips' to record=[...]")
        return self._flips

    def _up_to(self, tick: int) -> "Run":
        """With only the flips and interventions up to a tick, which cost little to study."""
        log = logs.blank_flips(0) if self._flips is None else self._flips
        flips = logs.part_of(log, slice(log.ticks.searchsorted(tick, "right")))
        acts = self._frames.get("interventions")
        frames = {} if acts is None else {"interventions": acts[to_ticks(acts["time"]) <= tick]}
        return replace(self, _flips=flips, _frames=frames)

    @property
    def _sample_log(self) -> tuple[Samples, Packed]:
        samples = check_record(self.record).samples
        if samples is None or self._samples is None:
            raise NotRecordedError(
                "this run has no samples; that needs record=ns.Samples(every=...)"
            )
        return samples, self._samples

    def _kept(self, name: str, needs: str) -> pd.DataFrame:
        if name not in self._frames:
            raise NotRecordedError(f"this run has no {name}; that needs {needs}")
        return self._frames[name]

    def _locate(self, times: ArrayLike | None) -> tuple[Floats, Ints]:
        """The times, and their places in the log: flips done, or else a sample (-1 for the end)."""
        if not self._has_only_samples:
            if times is None:
                return logs.instants(self._flip_log)
            asked = checked_times(times)
            return asked, to_times(self._flip_log.ticks).searchsorted(
                self._within_run(asked), "right"
            )

        sampled = logs.sample_times(*self._sample_log)
        asked = sampled if times is None else checked_times(times)
        covered = self._within_run(asked)
        places = pd.Index(sampled).get_indexer(pd.Index(covered))
        if (unknown := (places < 0) & (covered < self.time)).any():
            raise NotRecordedError(
                f"this run has only {self._sample_log[0]}, so its state at "
                f"t = {asked[unknown][0]:g} is unknown; add 'flips' to record=[...]"
            )
        return asked, places

    def _within_run(self, times: Floats) -> Floats:
        """Times that the logs cover, and at which the state is the one at `times`."""
        ticks = to_ticks(times)
        beyond = (to_times(ticks) > self.time) & (not self.frozen)
        if beyond.any():
            if self.period is None:
                raise ValueError(
                    f"the run stopped at t = {self.time:g} with outcome 'limit', so its state at "
                    f"t = {times[beyond].min():g} is unknown. Run it with a larger until"
                )
            end = to_tick(self.time)
            ticks[beyond] = end - (end - ticks[beyond]) % to_tick(self.period)
        return to_times(ticks)

    def _bits_at(self, places: Ints) -> Iterator[tuple[Ints, Bits]]:
        """Some of the places at a time, by their rows, with the states there."""
        order, size = places.argsort(kind="stable"), self.network.size
        if self._flips is not None:
            states = logs.states_after(self._start_bits, self._flips.neurons, places[order])
        for part in blocks(len(places), size):
            rows = order[part]
            if self._flips is not None:
                yield rows, states[part]
            else:
                bits = logs.unpack(self._sample_log[1][places[rows]], size)
                bits[places[rows] < 0] = self.network._bits("state", self.state)
                yield rows, bits


def _check_room(method: str, times: int, width: int, columns: str, most: int) -> None:
    if times * width > most:
        raise ValueError(
            f"{method} gives at most {most:,} values; {times:,} times of {width:,} {columns} are "
            "more. Ask for fewer times"
        )


def check_run(run: object, name: str = "run") -> Run:
    return checks.instance(name, run, Run, "the result of ns.simulate")


def restore(contents: storage.Contents) -> Run:
    (facts, arrays), frames = upgraded(contents.facts, contents.arrays), contents.frames
    fields = {name: serial.decode(facts[name], arrays) for name in _ENDING + _SETTINGS}
    for name in ("start", "state"):
        fields["network"]._bits(name, fields[name])
    flips = None
    if "flips.ticks" in arrays:
        flips = Flips._make(arrays[f"flips.{name}"] for name in Flips._fields)
        if not logs.is_log(flips, fields["network"].size):
            raise ValueError("its flips are not a log of its network")
    return Run(**fields, _flips=flips, _samples=arrays.get("samples"), _frames=frames)
