"""Play runs sweep by sweep, and keep the state of lowest energy of each.

Runs share vector instructions ("lanes") if their clock and links allow it.
"""

from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Bits, Floats, Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.lanes import LaneRuns, fits_lanes
from neurosim.kernels.vectorised.lanes import LANES, is_lower
from neurosim.model.clocks import Sweep
from neurosim.studies.plan import Plan

SWEEP = Sweep()
_LEAST_LOOKS = 1000


class Bests(NamedTuple):
    """The best and the last state of each run, with their energies. Each has a row per run."""

    states: Bits
    energies: Floats
    final_states: Bits
    final_energies: Floats


def _in_lanes(sweeps: int, plan: Plan, rows: Ints) -> Bests:
    lanes, integers = LaneRuns(plan.batch(rows)), plan.network._integers
    while lanes.sweeps < sweeps:
        plan.check_wanted()
        lanes.advance(sweeps)
    best, last = lanes.best_states, lanes.states
    return Bests(best, integers.energies(best), last, integers.energies(last, lanes.sums.copy()))


def _on_the_engine(sweeps: int, plan: Plan, rows: Ints) -> Bests:
    engine, rounding = plan.engine(rows), plan.network._integers.energy_rounding
    best, least = engine.states.copy(), np.full(len(rows), np.inf)
    # A slow clock changes little in one unit of time, so a long run is looked at once in each wait.
    stride = max(1, min(int(engine.batch.timetable.pace / TICKS_PER_UNIT), sweeps // _LEAST_LOOKS))
    for time in chain(range(stride, sweeps, stride), [sweeps]):
        plan.advance_all(engine, time * TICKS_PER_UNIT)
        energies = engine.energies()
        better = is_lower(energies, least, rounding)
        best[better], least[better] = engine.states[better], energies[better]
    return Bests(best, least, engine.states, energies)


def play_sweeps(plan: Plan, sweeps: int, jobs: int) -> Bests:
    if sweeps and fits_lanes(plan.batch(np.arange(1))):
        parts = plan.in_batches(partial(_in_lanes, sweeps), jobs, -(-len(plan.seeds) // LANES))
    else:
        parts = plan.in_batches(partial(_on_the_engine, sweeps), jobs, plan.even_count(jobs))
    return Bests._make(map(np.concatenate, zip(*parts, strict=True)))
