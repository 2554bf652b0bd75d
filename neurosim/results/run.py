"""The result of a simulation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks, display, limits
from neurosim._support.arrays import Floats, Ints, States
from neurosim._support.chunks import blocks
from neurosim.discrete.ticks import checked_times, to_tick, to_ticks, to_times
from neurosim.kernels import Flips
from neurosim.model.clocks import Clock
from neurosim.model.links import AnyLinks
from neurosim.model.network import Network, check_network
from neurosim.model.overlaps import overlap_weights_in
from neurosim.model.pathways import Pathway
from neurosim.model.population import Neurons, Population
from neurosim.model.recording import Samples, check_record
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results import frames, logs, serial, storage
from neurosim.results.logs import Packed, Sends
from neurosim.results.migrations import upgraded
from neurosim.results.state_history import Change, StateHistory

_MOST_REPLAYED_FOR_DISPLAY = 10_000_000  # flips times neurons

_SETTINGS = (
    *("network", "start", "neurons", "clock", "links", "pathways", "temperature", "clamp"),
    *("until", "stop_early", "record", "seed", "engine"),
)
_ENDING = ("processes", "outcome", "period", "time", "wakes", "state")
_FLIP_ARRAYS = [f"flips.{name}" for name in ("ticks", "neurons", "highs", "fields")]
_SEND_ARRAYS = [f"sends.{name}" for name in Sends._fields]
KEPT_FRAMES = ("wake_log", "messages", "notes", "interventions", "variables")  # not derived


class NotRecordedError(ValueError, AttributeError):
    """The run was not asked to keep this log. Simulate it again with `record=`."""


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

    Examples
    --------
    >>> run = ns.simulate(ns.Network([[0, -1], [-1, 0]]), "++", clock=ns.Order([0]))
    >>> run.outcome, run.energy
    ('fixed_point', -1.0)
    >>> run.trajectory
       time  energy  delta  flips state
    0   0.0     1.0    0.0      0    ++
    1   1.0    -1.0   -2.0      1    -+
    """

    network: Network
    start: State
    neurons: Neurons
    clock: Clock
    links: AnyLinks
    pathways: tuple[Pathway, ...]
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
    _changes: tuple[Change, ...] = ()
    _sends: Sends | None = None
    _head_start: logs.HeadStart | None = None

    def __post_init__(self) -> None:
        checks.read_only(self.start)
        checks.read_only(self.state)

    def __repr__(self) -> str:
        flips = "" if self._flips is None else f", flips={len(self._flips.ticks):,}"
        is_short = self.network.size <= frames.LONGEST_STATE_STRING
        where = self.network.format(self.state) if is_short else f"{self.network.size:,} neurons"
        extras = "".join(f", {name}={value!r}" for name, value in self._unusual_settings().items())
        return (
            f"<Run: {self.verdict} at t = {self.time:.6g}, {where}, energy {self.energy:.6g}\n"
            f" wakes={self.wakes:,}{flips}; {self.clock}, {self.links}{extras}, seed={self.seed}>"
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
            **self._unusual_settings(),
            "seed": str(self.seed),
        }
        is_cheap = flips is not None and flips * self.network.size <= _MOST_REPLAYED_FOR_DISPLAY
        table = self.trajectory if is_cheap else None
        return display.card(f"Run: {self.verdict}", facts, table, "trajectory")

    def _unusual_settings(self) -> dict[str, Any]:
        neurons = None if self._population.is_ordinary else self.neurons
        given = {"temperature": self.temperature, "neurons": neurons, "pathways": self.pathways}
        return {name: value for name, value in given.items() if value}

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
        network = self._changes[-1].network if self._changes else self.network
        return float(self._population.energies(network, self._as_engines_keep(self.state)[None])[0])

    @cached_property
    def trajectory(self) -> pd.DataFrame:
        """The states that the network really had: the start, and each instant with a flip.

        Columns: time, energy, delta, flips, and state for up to 64 neurons. A change of the weights
        or thresholds has a row too.
        """
        frames.check_trajectory_rows(self.network, self._flip_log)
        return frames.joined(frames.trajectory_pieces(self._history, self._history.replay()))

    @cached_property
    def flips(self) -> pd.DataFrame:
        """A row per flip: time, neuron, value, field, true_field, delta, energy.

        Flips of one instant are listed in the order of the neurons. `field` is from the neuron's
        view, or NaN if a process flipped it. `true_field` is from the true states just before the
        row, and `energy` is the energy just after it. For a graded neuron, any change is a flip.
        """
        return frames.flip_frame(self.network, self._flip_log, self._history.replay())

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row per interval: time, energy, state. Needs `record=Samples(every=...)`."""
        return frames.joined(frames.sample_pieces(self._history, *self._sample_log))

    @property
    def variables(self) -> pd.DataFrame:
        """A row per sample and neuron: time, neuron, and each recorded variable.

        Needs `record=Samples(every=..., variables=[...])`.
        """
        return self._kept("variables", "record=ns.Samples(every=..., variables=[...])")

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
        """Whether the run has a frame.

        Parameters
        ----------
        frame : str
            Its name, such as "samples".

        Returns
        -------
        bool
        """
        derived = {"flips": self._flips, "trajectory": self._flips, "samples": self._samples}
        return frame in self._frames or derived.get(frame) is not None

    def states(self, times: ArrayLike | None = None) -> pd.DataFrame:
        """The state at each of some times.

        After the end, a frozen state stays and a cycle repeats. A run without flips knows its state
        only at the times of its samples.

        Parameters
        ----------
        times : number or array, optional
            By default the times of the trajectory, or in a run without flips those of the samples.

        Returns
        -------
        DataFrame
            A row per time and a column per neuron.
        """
        asked, places = self._locate(times)
        limits.VALUES_OVER_TIME.check(len(asked) * self.network.size, self.start.itemsize // 4)
        values = np.empty((len(asked), self.network.size), self.start.dtype)
        for rows, states in self._states_at(places):
            values[rows] = self.network._coding.values(states)
        columns = pd.Index(self.network.labels or range(self.network.size), name="neuron")
        return pd.DataFrame(values, pd.Index(asked, name="time"), columns, copy=False)

    def overlaps(
        self,
        patterns: StateLike,
        times: ArrayLike | None = None,
        *,
        centred: bool | float = False,
        neurons: NeuronsLike | None = None,
    ) -> pd.DataFrame:
        """The overlap with each pattern over time: 1 at the pattern, and -1 at its inverse.

        Parameters
        ----------
        patterns : one pattern, or several
        times : number or array, optional
            As for `states`.
        centred, neurons
            As for `overlap`: for biased patterns, and to compare only some of the neurons.

        Returns
        -------
        DataFrame
            A row per time and a column per pattern.
        """
        linear = overlap_weights_in(self.network, patterns, centred=centred, neurons=neurons)
        spins, count = self.network._coding.spins, len(linear.offsets)
        asked, places = self._locate(times)
        limits.VALUES_OVER_TIME.check(len(asked) * count, cost=2)
        overlaps = np.empty((len(asked), count))
        if (flips := self._flips) is None:
            for rows, states in self._states_at(places):
                overlaps[rows] = linear.of(spins(states))
        else:
            start, steps = spins(self._history.start), self._history.spin_steps()
            for k in range(count):
                weights = linear.weights[:, k].astype(float)
                sums = np.append(
                    weights @ start + linear.offsets[k], steps * weights[flips.neurons]
                )
                overlaps[:, k] = sums.cumsum()[places] / linear.divisors[k]
        columns = pd.RangeIndex(count, name="pattern")
        return pd.DataFrame(overlaps, pd.Index(asked, name="time"), columns, copy=False)

    def save(self, path: storage.PathLike) -> None:
        """Write the run to a folder, from which `load` reads it.

        Parameters
        ----------
        path : path
            A new or empty folder, or that of an earlier run, which is replaced.
        """
        arrays: serial.Arrays = {}
        facts = {
            name: serial.encode(getattr(self, name), name, arrays) for name in _ENDING + _SETTINGS
        }
        facts["changes"] = serial.encode(self._changes, "changes", arrays)
        # The exact logs are what `load` reads; their frames are for other programs.
        derived = {}
        if (flips := self._flips) is not None:
            arrays |= dict(zip(_FLIP_ARRAYS, flips, strict=True))
            replayed = self._history.replay()
            derived["flips"] = frames.flip_pieces(self.network, flips, replayed)
            derived["trajectory"] = frames.trajectory_pieces(self._history, replayed)
        if self._sends is not None:
            arrays |= dict(zip(_SEND_ARRAYS, self._sends, strict=True))
        if self._samples is not None:
            arrays["samples"] = self._samples
            derived["samples"] = frames.sample_pieces(self._history, *self._sample_log)
        storage.write(path, storage.Contents("run", facts, arrays, self._frames), derived)

    # What follows serves the layers above, and not users.

    @cached_property
    def _population(self) -> Population:
        return Population(self.network, self.neurons)

    @cached_property
    def _history(self) -> StateHistory:
        start = self._as_engines_keep(self.start)
        flips = logs.blank_flips(0, start.dtype) if self._flips is None else self._flips
        model = self._population, self.links, self.pathways
        return StateHistory(self.network, self._changes, *model, start, flips, self._head_start)

    def _as_engines_keep(self, state: State) -> States:
        return self.network._bits("state", state, real=self._population.is_graded)

    @property
    def _has_only_samples(self) -> bool:
        return self.has("samples") and not self.has("flips")

    @property
    def _flip_log(self) -> Flips:
        """The exact log behind `flips`, in ticks and bits."""
        if self._flips is None:
            raise NotRecordedError("this run has no flips; add 'flips' to record=[...]")
        return self._flips

    def _up_to(self, tick: int) -> "Run":
        """With only the flips and interventions up to a tick, which cost little to study."""
        log = self._history.flips
        flips = logs.part_of(log, slice(log.ticks.searchsorted(tick, "right")))
        acts = self._frames.get("interventions")
        kept = {} if acts is None else {"interventions": acts[to_ticks(acts["time"]) <= tick]}
        changes = tuple(change for change in self._changes if change.tick <= tick)
        return replace(self, _flips=flips, _frames=kept, _changes=changes, _head_start=None)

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
                if not self._changes:
                    return frames.instants(self._flip_log)
                steps = self.trajectory
                return steps["time"].to_numpy(), steps["flips"].to_numpy().cumsum()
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

    def _states_at(self, places: Ints) -> Iterator[tuple[Ints, States]]:
        """Some of the places at a time, by their rows, with the states there."""
        order, size = places.argsort(kind="stable"), self.network.size
        if self._flips is not None:
            states = logs.states_after(self._history.start, self._flips, places[order])
        for part in blocks(len(places), size):
            rows = order[part]
            if self._flips is not None:
                yield rows, states[part]
            else:
                sampled = logs.unpack(self._sample_log[1][places[rows]], size)
                sampled[places[rows] < 0] = self._as_engines_keep(self.state)
                yield rows, sampled


def check_run(run: object, name: str = "run") -> Run:
    return checks.instance(name, run, Run, "the result of ns.simulate")


def restore(contents: storage.Contents) -> Run:
    facts, arrays = upgraded(contents.facts, contents.arrays)
    fields = {name: serial.decode(facts[name], arrays) for name in _ENDING + _SETTINGS}
    flips, sends = (
        kind._make(arrays[name] for name in names) if names[0] in arrays else None
        for kind, names in ((Flips, _FLIP_ARRAYS), (Sends, _SEND_ARRAYS))
    )
    changes = tuple(map(Change._make, serial.decode(facts.get("changes", []), arrays)))
    kept: Any = {"_flips": flips, "_sends": sends, "_samples": arrays.get("samples")}
    run = Run(**fields, **kept, _changes=changes, _frames=contents.frames)
    # The kernels check nothing, so what another program may have written is checked here.
    for name in ("start", "state"):
        run.network._bits(name, fields[name], real=run._population.is_graded)
    if not logs.is_log(run._history.flips, run._history.start):
        raise ValueError("its flips are not a log of its network")
    if any(check_network(change.network).size != run.network.size for change in changes):
        raise ValueError("its networks differ in size")
    return run
