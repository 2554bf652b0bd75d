"""Play runs sweep by sweep, and keep the state of lowest energy of each.

Runs share vector instructions ("lanes") if their clock and links allow it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats, Ints, States
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.lanes import LaneRuns, fits_lanes
from neurosim.kernels.vectorised.lanes import LANES, is_lower
from neurosim.model.clocks import Sweep
from neurosim.studies.plan import Plan

SWEEP = Sweep()
_LEAST_LOOKS = 1000
_RELATIVE_ROUNDING = 1e-13  # of an energy, which is a sum over all neurons


class Bests(NamedTuple):
    """The best and the last state of each run, with their energies. Each has a row per run."""

    states: States
    energies: Floats
    final_states: States
    final_energies: Floats
    hit_times: Floats  # NaN for a run that never reached the target


class EngineRuns:
    """The same methods as `LaneRuns`, on a general engine, for any neurons, clock and links."""

    def __init__(self, plan: Plan, rows: Ints, longest_stride: int) -> None:
        self._plan, self._engine, self.sweeps = plan, plan.engine(rows), 0
        self.best_states, self._least = self._engine.states.copy(), np.full(len(rows), np.inf)
        # A slow clock changes little in one unit of time, so a long run is looked at once in each
        # wait. Neurons with their own `life` may be faster than their clock.
        batch = self._engine.batch
        wait = 1 if batch.population.has_own_lives else int(batch.timetable.pace / TICKS_PER_UNIT)
        self._stride = max(1, min(wait, longest_stride))

    @property
    def states(self) -> States:
        return self._engine.states

    def energies(self) -> Floats:
        return self._engine.energies()

    def best_energies(self) -> Floats:
        return self._least

    def leader(self) -> tuple[float, Ints]:
        run = self._least.argmin()
        return float(self._least[run]), np.flatnonzero(self.best_states[run])

    def advance(self, until: int) -> Floats:
        self.sweeps = min(until, self.sweeps + self._stride)
        self._plan.advance_all(self._engine, self.sweeps * TICKS_PER_UNIT)
        energies = self.energies()
        better = is_lower(energies, self._least, self._plan.network._arithmetic.energy_rounding)
        self.best_states[better], self._least[better] = self.states[better], energies[better]
        return self._least[None]


def uses_lanes(plan: Plan) -> bool:
    return fits_lanes(plan.batch(np.arange(1)))


def start_runs(plan: Plan, rows: Ints, longest_stride: int = 1) -> LaneRuns | EngineRuns:
    """Some runs of a plan, in the fastest form that can play them.

    At most `longest_stride` sweeps pass between two looks at their energies.
    """
    if uses_lanes(plan):
        return LaneRuns(plan.batch(rows))
    return EngineRuns(plan, rows, longest_stride)


def _highest_hit(plan: Plan, target: float) -> float:
    """An energy that equals the target on paper may be a little above it after rounding."""
    rounding = plan.network._arithmetic.energy_rounding
    return target + rounding + _RELATIVE_ROUNDING * abs(target) if rounding else target


def _play(sweeps: int, target: float | None, plan: Plan, rows: Ints) -> Bests:
    # With no sweeps, the best state is the start. Only the general engine looks at that.
    runs = start_runs(plan, rows, sweeps // _LEAST_LOOKS) if sweeps else EngineRuns(plan, rows, 1)
    hit_times = np.full(len(rows), np.nan)
    while True:
        plan.check_wanted()
        lowest = runs.advance(sweeps)
        if target is not None:
            # Best energies never rise, so the rows that reach the target are the last ones.
            hits = (lowest <= _highest_hit(plan, target)).sum(axis=0)
            hit_times = np.fmin(hit_times, np.where(hits, runs.sweeps + 1 - hits, np.nan))
        if runs.sweeps == sweeps:
            break
    return Bests(runs.best_states, runs.best_energies(), runs.states, runs.energies(), hit_times)


def play_sweeps(plan: Plan, sweeps: int, jobs: int, target: float | None = None) -> Bests:
    count = -(-len(plan.seeds) // LANES) if sweeps and uses_lanes(plan) else plan.even_count(jobs)
    parts = plan.in_batches(partial(_play, sweeps, target), jobs, count)
    return Bests._make(map(np.concatenate, zip(*parts, strict=True)))
