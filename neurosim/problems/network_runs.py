"""An attempt that anneals a problem's network as it is: 32 runs, side by side."""

from collections.abc import Iterable, Iterator

import numpy as np

from neurosim._support.arrays import Bits, Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.lanes import LaneRuns, fits_lanes
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.links import INSTANT
from neurosim.model.network import Network
from neurosim.model.temperature import Schedule
from neurosim.problems.searchable import Snapshot
from neurosim.studies.annealing.best_states import SWEEP
from neurosim.studies.plan import Plan, plan_runs

_RUNS = np.arange(LANES)


def plan_attempt(network: Network, schedule: Schedule, seed: int) -> Plan:
    return plan_runs(
        network, "random", LANES, seed, clock=SWEEP, links=INSTANT, temperature=schedule, clamp=()
    )


def affordable_sweeps(network: Network) -> int:
    """More than enough for a small network, and a few seconds of work for a large one."""
    size, links = network.size, len(network._integers.wiring.weights)
    return max(50, min(100 * size, 20_000, 6_000_000_000 // (40 * size + links)))


def states_at(plan: Plan, times: Iterable[int]) -> Iterator[Bits]:
    """At each time, a row for the state of each run.

    If the runs keep their states of lowest energy so far, those follow in further rows.
    """
    if fits_lanes(batch := plan.batch(_RUNS)):
        lanes = LaneRuns(batch)
        for time in times:
            while lanes.sweeps < time:
                lanes.advance(time)
            yield np.concatenate([lanes.states, lanes.best_states])
    else:
        engine = plan.engine(_RUNS)
        for time in times:
            plan.advance_all(engine, time * TICKS_PER_UNIT)
            yield engine.states.astype(np.int8)


def history(plan: Plan, times: list[int], answer: Ints) -> list[Snapshot]:
    """The states at these times of the first run that reaches `answer`, up to that state."""
    wanted = np.zeros(plan.network.size, np.int8)
    wanted[answer] = 1
    seen = [np.packbits(plan.batch(_RUNS).starts, axis=1)]
    for states in states_at(plan, times):
        if (is_answer := (states == wanted).all(axis=1)).any():
            break
        seen.append(np.packbits(states[:LANES], axis=1))
    assert is_answer.any(), "an attempt that is played again reaches the same states"
    run, schedule = is_answer.argmax() % LANES, plan.options["temperature"]
    highs = [*(np.flatnonzero(np.unpackbits(packed[run])) for packed in seen), answer]
    # A state is the work of the sweep that has just ended, so it gets that sweep's temperature.
    return [
        Snapshot(time, float(schedule(max(0, time - 0.5))), high)
        for time, high in zip([0, *times], highs, strict=False)
    ]
