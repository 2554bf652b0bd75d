"""Many runs at once, on the compiled engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks, display
from neurosim._support.arrays import Floats, Ints, States
from neurosim.discrete import seeds
from neurosim.discrete.ticks import checked_times, duration, to_ticks, to_times
from neurosim.kernels import Flips
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.recording import RecordLike, check_record
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results import serial, storage
from neurosim.results.logs import pack, unpack
from neurosim.results.migrations import upgraded
from neurosim.results.run import Run
from neurosim.simulation.outcomes import CYCLE, OUTCOMES, OutcomeDetector
from neurosim.simulation.simulate import ENGINES
from neurosim.studies.ends import classify, distinct_rows, end_name
from neurosim.studies.intervals import clopper_pearson, tail_of
from neurosim.studies.plan import Plan, check_room_for_states, plan_runs
from neurosim.studies.workers import check_jobs


class _Results(NamedTuple):
    """A row per run; times are in ticks."""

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
    firsts, which = distinct_rows(pack(engine.states).view(np.uint8))
    return _Results(engine.states, *endings[:3], flips, engine.energies(firsts)[which])


def _end_names(plan: Plan, results: _Results) -> "pd.Index[str]":
    firsts, ends = distinct_rows(pack(plan.network._coding.nearest_bits(results.states)))
    names = plan.network._coding.strings(results.states[firsts])
    for rows in plan.batches(np.flatnonzero(results.outcomes == CYCLE)):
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


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """The ends of many runs, whose seeds derive from `seed`."""

    seed: int
    _plan: Plan
    _results: _Results

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: seed, outcome, end, period, time, flips, energy.

        `end` is the last state as a string; for a cycle it names the cycle, whatever its phase.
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
        average = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
        return (
            f"<Ensemble of {len(self._plan.seeds):,} runs: {average}; "
            f"{self.runs['end'].nunique():,} different ends, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        options = self._plan.options
        facts = {
            "runs": len(self.runs),
            **{str(name): count for name, count in self.runs["outcome"].value_counts().items()},
            "clock": options["clock"],
            "links": options["links"],
            "temperature": options["temperature"] or None,
            "seed": str(self.seed),
        }
        return display.card("Ensemble", facts, self.summary(), "ends, with 95% intervals")

    @property
    def settings(self) -> dict[str, Any]:
        """`ensemble(**many.settings, runs=len(many.runs))` repeats it."""
        given = {"network": self.network, "start": self._plan.start, "seed": self.seed}
        return given | self._plan.options

    @property
    def network(self) -> Network:
        return self._plan.network

    @cached_property
    def states(self) -> State:
        """The last state of each run, a row per run."""
        return checks.read_only(self.network._coding.values(self._results.states))

    def run(self, k: int, **changes: Any) -> Run:
        """Run number `k` in full. `changes`, such as `record=`, go to `simulate`."""
        return self._plan.run(k, **changes)

    def summary(
        self, patterns: StateLike | None = None, *, confidence: float = 0.95, tolerance: float = 0
    ) -> pd.DataFrame:
        """A row per end, commonest first: outcome, runs, share, low, high, and mean energy.

        `low` and `high` bound the end's probability by Clopper and Pearson's exact interval.
        Given the stored `patterns`, it adds `kind` (memory, inverse, mixture or spurious), the
        nearest `pattern` and the `overlap` with it. `tolerance` is the share of neurons that may
        be wrong in a memory, inverse or mixture. An end that is not frozen has the kind "none".
        """
        tail = tail_of(confidence)
        tolerance = checks.number("tolerance", tolerance, least=0, most=0.5)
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
        kinds.loc[table["outcome"].isin(["limit", "cycle"]).to_numpy(), "kind"] = "none"
        return table.assign(**{name: kinds[name].array for name in kinds.columns})

    def over_time(
        self, times: ArrayLike, patterns: StateLike | None = None, *, jobs: int = 1
    ) -> pd.DataFrame:
        """The mean and standard deviation over the runs, a row per time.

        Columns: energy_mean, energy_std, and overlap_0_mean, overlap_0_std, ... for `patterns`.
        It plays the runs again, so any times will do, even past their ends.
        """
        asked, size = checked_times(times), self.network.size
        ticks, places = np.unique(to_ticks(asked), return_inverse=True)
        stored = (
            np.empty((0, size))
            if patterns is None
            else self.network._pattern_rows("patterns", patterns)
        )
        signs = 2.0 * stored.T - 1

        def moments(plan: Plan, rows: Ints) -> tuple[int, Floats, Floats]:
            engine = plan.engine(rows)
            means, variances = np.empty((2, len(ticks), 1 + len(stored)))
            for index, tick in enumerate(ticks.tolist()):
                plan.advance_all(engine, tick)
                energies = engine.energies()
                values = np.column_stack(
                    [energies, self.network._coding.spins(engine.states) @ signs / size]
                )
                means[index], variances[index] = values.mean(axis=0), values.var(axis=0)
            return len(rows), means, variances

        counts, means, variances = zip(
            *self._plan.in_batches(moments, check_jobs(jobs)), strict=True
        )
        mean = np.average(means, axis=0, weights=counts)
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
        spread = np.sqrt(variance * sum(counts) / max(1, sum(counts) - 1))
        columns: dict[str, Floats] = {}
        for index, name in enumerate(["energy", *(f"overlap_{k}" for k in range(len(stored)))]):
            columns |= {f"{name}_mean": mean[places, index], f"{name}_std": spread[places, index]}
        return pd.DataFrame(columns, pd.Index(asked, name="time"))

    def save(self, path: storage.PathLike) -> None:
        """Write the ensemble to a folder, as `Run.save` does a run. See `load`."""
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
    """Simulate many runs at once. `simulate` with a row's seed and start repeats that row.

    Parameters
    ----------
    start : one state, "random", or a state for each run
    runs : int
        May be left out if there is a start for each run.
    seed : int, optional
        The runs' seeds derive from it, and more runs only add to them.
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.
    record, engine
        Used by `Ensemble.run`. These and the other options are those of `simulate`.
    """
    root = seeds.resolve_seed(seed)
    model: Any = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    plan = plan_runs(network, start, runs, root, **model, neurons=neurons, pathways=pathways)
    check_room_for_states(plan)
    options = {
        "until": None if until is None else duration("until", until),
        "stop_early": checks.flag("stop_early", stop_early),
        "record": check_record(record).listed(),
        "engine": checks.choice("engine", engine, ENGINES),
    }
    plan = plan._replace(options=plan.options | options)
    columns = zip(*plan.in_batches(_play, jobs, plan.even_count(jobs)), strict=True)
    return Ensemble(root, plan, _Results._make(map(np.concatenate, columns)))
