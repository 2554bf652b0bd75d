"""`ensemble`: repeat one experiment with many seeds, and see how the runs end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks, display
from neurosim._support.arrays import Flags, Floats, Ints, States
from neurosim.discrete import seeds
from neurosim.discrete.ticks import duration, to_times
from neurosim.kernels import Flips
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.recording import RecordLike, check_record
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State, StateLike, Units
from neurosim.model.temperature import Schedule
from neurosim.results import serial, storage
from neurosim.results.logs import pack, unpack
from neurosim.results.migrations import upgraded
from neurosim.results.run import Run
from neurosim.simulation.outcomes import CYCLE, OUTCOMES, OutcomeDetector
from neurosim.simulation.simulate import ENGINES
from neurosim.studies.ends import UNDECIDED, classify, decided_bits, distinct_rows, end_name
from neurosim.studies.intervals import clopper_pearson, tail_of
from neurosim.studies.plan import Plan, plan_runs
from neurosim.studies.time_course import TimeCourse


class _Results(NamedTuple):
    """How each run ended. Every array has a row per run, and times are in ticks."""

    states: States
    outcomes: Ints
    periods: Ints
    ticks: Ints
    flips: Ints
    energies: Floats


def _play(plan: Plan, rows: Ints) -> _Results:
    engine, flips = plan.engine(rows), np.zeros(len(rows), np.int64)

    def count(runs: Ints, counts: Ints, _: Flips) -> None:
        plan.check_wanted()
        flips[runs] += counts

    endings = OutcomeDetector(engine, count).follow(
        plan.options["until"], plan.options["stop_early"]
    )
    return _Results(engine.states, *endings[:3], flips, engine.energies())


def _end_names(plan: Plan, results: _Results) -> "pd.Index[str]":
    firsts, ends = distinct_rows(pack(plan.network._coding.nearest_bits(results.states)))
    names = plan.network._coding.strings(results.states[firsts])
    cycling = np.flatnonzero(results.outcomes == CYCLE)
    for rows in plan.batches(cycling) if cycling.size else ():
        cycle_names, cycles = _name_cycles(plan, rows, results)
        ends[rows] = len(names) + cycles
        names += cycle_names
    return pd.Index(names).take(ends)


def _name_cycles(plan: Plan, rows: Ints, results: _Results) -> tuple[list[str], Ints]:
    """Play the runs once around their cycles. Returns the names, and which one each run has."""
    engine, visited = plan.engine(rows), []
    step = engine.batch.timetable.period
    assert step is not None
    first = -(-int(results.ticks[rows].max()) // step) * step
    for tick in range(first, first + int(results.periods[rows].max()), step):
        plan.advance_all(engine, tick)
        visited.append(np.packbits(engine.states, axis=1))
    packed = np.concatenate(visited)
    firsts, numbers = distinct_rows(packed)
    strings = plan.network._coding.strings(unpack(packed[firsts], plan.network.size))
    tours, which = np.unique(np.sort(numbers.reshape(-1, len(rows)).T), axis=0, return_inverse=True)
    return [end_name([strings[k] for k in set(tour)]) for tour in tours.tolist()], which.ravel()


def _are_faded(units: Units, states: States, ends: Ints, tolerance: float) -> Flags:
    """For each end, whether its runs leave more graded neurons undecided than may be wrong."""
    undecided = (decided_bits(units, states) == UNDECIDED).mean(axis=1)
    return np.bincount(ends, undecided) > (tolerance + 1e-9) * np.bincount(ends)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """How each of many runs ended, and the settings that repeat them.

    `ensemble` returns it. The seeds of the runs are derived from `seed`.

    Examples
    --------
    >>> many = ns.ensemble(ns.hebb(["-+-"]), "---", runs=1000, seed=0)
    >>> many.summary()["share"].round(1).sort_index().to_dict()
    {'+-+': 0.5, '-+-': 0.5}
    >>> many.run(0).outcome
    'fixed_point'
    """

    seed: int
    _plan: Plan
    _results: _Results

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: seed, outcome, end, period, time, flips, energy.

        `end` is the last state as a string. For a cycle, it is a name that does not depend on where
        in the cycle the run stopped.
        """
        results = self._results
        columns = {
            "seed": self._plan.seeds,
            "outcome": pd.Index(OUTCOMES).take(results.outcomes),
            "end": _end_names(self._plan, results),
            "period": np.where(results.outcomes == CYCLE, to_times(results.periods), np.nan),
            "time": to_times(results.ticks),
            "flips": results.flips,
            "energy": results.energies,
        }
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        outcomes = self.runs["outcome"].value_counts()
        unusual = self._plan.unusual_settings
        extras = "".join(f", {name}={value!r}" for name, value in unusual.items())
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
        return (
            f"<Ensemble of {len(self._plan.seeds):,} runs: {counts}; "
            f"{self.runs['end'].nunique():,} different ends{extras}, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        options = self._plan.options
        facts = {
            "runs": len(self.runs),
            **{str(name): count for name, count in self.runs["outcome"].value_counts().items()},
            "clock": options["clock"],
            "links": options["links"],
            "temperature": options["temperature"] or None,
            **self._plan.unusual_settings,
            "seed": str(self.seed),
        }
        return display.card("Ensemble", facts, self.summary(), "ends, with 95% intervals")

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments. `ensemble(**many.settings, runs=len(many.runs))` repeats the runs."""
        given = {"network": self.network, "start": self._plan.start, "seed": self.seed}
        return given | self._plan.options

    @property
    def network(self) -> Network:
        """The network that all the runs share."""
        return self._plan.network

    @cached_property
    def states(self) -> State:
        """The last state of each run, a row per run."""
        return checks.read_only(self.network._coding.values(self._results.states))

    def run(self, k: int, **changes: Any) -> Run:
        """Play one of the runs again, this time with its logs.

        Parameters
        ----------
        k : int
            The number of its row in `runs`.
        **changes
            Options of `simulate` to change, such as `record=`.

        Returns
        -------
        Run
        """
        return self._plan.run(k, **changes)

    def summary(
        self, patterns: StateLike | None = None, *, confidence: float = 0.95, tolerance: float = 0
    ) -> pd.DataFrame:
        """Count how often each end was reached.

        Parameters
        ----------
        patterns : one pattern or several, optional
            The stored patterns, with which each end is compared.
        confidence : float
            The confidence level of the intervals.
        tolerance : float
            The share of neurons that may be wrong in a memory, an inverse or a mixture. It needs
            `patterns`.

        Returns
        -------
        DataFrame
            A row for each end and outcome, with the most common first. Its columns are `outcome`,
            the number of `runs`, their `share`, and their mean `energy`. `low` and `high` are
            Clopper and Pearson's exact interval for the probability of the end.

            With `patterns`, it also has the nearest `pattern`, the `overlap` with it, and the
            `kind` of end: "memory", "inverse", "mixture", "spurious", or "none" if not frozen.
        """
        tail = tail_of(confidence)
        tolerance = checks.number("tolerance", tolerance, least=0, most=0.5)
        if tolerance and patterns is None:
            raise ValueError(
                "tolerance says how far an end may be from a pattern, so it needs patterns; "
                f"got tolerance={tolerance:g} and no patterns"
            )
        grouped = self.runs.assign(row=self.runs.index).groupby(["end", "outcome"])
        ends = grouped.agg(runs=("row", "size"), energy=("energy", "mean"), row=("row", "first"))
        ends = ends.sort_values("runs", ascending=False, kind="stable").reset_index("outcome")
        hits, total = ends["runs"].to_numpy(), len(self.runs)
        low, high = clopper_pearson(hits, total, tail)
        table = ends[["outcome", "runs"]].assign(
            share=hits / total, low=low, high=high, energy=ends["energy"]
        )
        if patterns is None:
            return table
        stored = self.network._pattern_rows("patterns", patterns) == 1
        kinds = classify(
            self.network._coding.nearest_bits(self._results.states[ends["row"]]), stored, tolerance
        )
        if self._plan.population.is_graded:
            # An end has only the signs of its runs, and their values may differ.
            coding, states = self.network._coding, self._results.states
            places = pd.Index(grouped.ngroup()[ends["row"]]).get_indexer(pd.Index(grouped.ngroup()))
            nearest = 2 * stored[kinds["pattern"].to_numpy()[places]].view(np.int8) - 1
            overlaps = (coding.spins(states) * nearest).mean(axis=1)
            kinds["overlap"] = np.bincount(places, overlaps) / hits
            kinds.loc[_are_faded(coding, states, places, tolerance), "kind"] = "spurious"
        kinds.loc[table["outcome"].isin(["limit", "cycle"]).to_numpy(), "kind"] = "none"
        return table.assign(**{name: kinds[name].array for name in kinds.columns})

    def samples(
        self,
        times: ArrayLike,
        patterns: StateLike | None = None,
        *,
        centred: bool | float = False,
        neurons: NeuronsLike | None = None,
        jobs: int = 1,
    ) -> pd.DataFrame:
        """The energy of each run, and its overlaps with some patterns, at each of some times.

        Parameters
        ----------
        times : number or array
            The runs are played again, so you can ask for any times, even after their ends.
        patterns : one pattern or several, optional
        centred, neurons
            As for `overlap`: for biased patterns, and to compare only some of the neurons.
        jobs : int
            The number of threads, or -1 for all cores.

        Returns
        -------
        DataFrame
            A row per run and time: `run`, `time`, `energy`, and `overlap_0`, `overlap_1`, ...
        """
        return TimeCourse(self._plan, times, patterns, centred, neurons, jobs).samples()

    def over_time(
        self,
        times: ArrayLike,
        patterns: StateLike | None = None,
        *,
        centred: bool | float = False,
        neurons: NeuronsLike | None = None,
        jobs: int = 1,
    ) -> pd.DataFrame:
        """The mean and the standard deviation over the runs, at each of some times.

        Parameters
        ----------
        times, patterns, centred, neurons, jobs
            As for `samples`.

        Returns
        -------
        DataFrame
            A row per time: `energy_mean`, `energy_std`, and for each pattern `overlap_0_mean`,
            `overlap_0_std`, ...
        """
        return TimeCourse(self._plan, times, patterns, centred, neurons, jobs).means_and_spreads()

    def save(self, path: storage.PathLike) -> None:
        """Write the ensemble to a folder, from which `load` reads it.

        Parameters
        ----------
        path : path
            A new or empty folder, or that of an earlier result, which is replaced.
        """
        arrays: serial.Arrays = {}
        facts = {name: serial.encode(value, name, arrays) for name, value in self.settings.items()}
        packed = pack(self._results.states)
        arrays |= self._results._asdict() | {"seeds": self._plan.seeds, "states": packed}
        storage.write(path, storage.Contents("ensemble", facts, arrays, {"runs": self.runs}))


def restore(contents: storage.Contents) -> Ensemble:
    facts, arrays = upgraded(contents.facts, contents.arrays)
    options = {name: serial.decode(value, arrays) for name, value in facts.items()}
    network, start, seed = (options.pop(name) for name in ("network", "start", "seed"))
    plan = Plan(network, start, options, arrays["seeds"])
    results = _Results._make(arrays[name] for name in _Results._fields)
    return Ensemble(seed, plan, results._replace(states=unpack(arrays["states"], network.size)))


def ensemble(
    network: Network,
    start: StateLike,
    *,
    runs: int | None = None,
    seed: int | None = None,
    jobs: int = 1,
    neurons: Neurons = ORDINARY,
    clock: Clock = POISSON,
    links: AnyLinks = INSTANT,
    pathways: Pathways = (),
    temperature: float | Schedule = 0,
    clamp: NeuronsLike = (),
    until: float | None = None,
    stop_early: bool = True,
    record: RecordLike = "flips",
    engine: str = "auto",
) -> Ensemble:
    """Simulate many independent runs of one model, and keep how each of them ends.

    This is a Monte Carlo ensemble. `simulate` repeats any of its runs from that run's seed and
    start.

    Parameters
    ----------
    network : Network
    start : one state, "random", or a state for each run
    runs : int, optional
        The number of runs. It may be left out if there is a start for each run.
    seed : int, optional
        The seeds of the runs are derived from it. Asking for more runs does not change the first.
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.
    neurons, clock, links, pathways, temperature, clamp, until, stop_early
        As for `simulate`.
    record, engine
        As for `simulate`. They apply only when you repeat a run with `Ensemble.run`.

    Returns
    -------
    Ensemble
        The end of each run.

    Examples
    --------
    Two rivals that act on old news can both give way, and then take longer to settle.

    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> fresh = ns.ensemble(rivals, "++", runs=100, seed=0)
    >>> late = ns.ensemble(rivals, "++", runs=100, links=ns.Links(delay=1), seed=0)
    >>> int(fresh.runs["flips"].max()), bool(late.runs["flips"].max() > 1)
    (1, True)
    """
    root = seeds.resolve_seed(seed)
    model: Any = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    plan = plan_runs(network, start, runs, root, **model, neurons=neurons, pathways=pathways)
    plan.check_kept_states()
    options = {
        "until": None if until is None else duration("until", until),
        "stop_early": checks.flag("stop_early", stop_early),
        "record": check_record(record).listed(),
        "engine": checks.choice("engine", engine, ENGINES),
    }
    plan = plan._replace(options=plan.options | options)
    columns = zip(*plan.in_batches(_play, jobs, plan.even_count(jobs)), strict=True)
    return Ensemble(root, plan, _Results._make(map(np.concatenate, columns)))
