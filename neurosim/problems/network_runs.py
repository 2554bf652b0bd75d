"""An attempt that anneals a problem's network as it is: 32 runs, side by side."""

from collections.abc import Iterable, Iterator

import numpy as np

from neurosim._support.arrays import Bits, Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.temperature import Schedule
from neurosim.problems.problem import Find
from neurosim.problems.searchable import Snapshot
from neurosim.studies.annealing.best_states import SWEEP, start_runs, uses_lanes
from neurosim.studies.plan import Plan, plan_runs

_RUNS = np.arange(LANES)
_WORK_OUTSIDE_LANES = 40  # how many times as long a sweep takes on the general engine


def plan_attempt(
    network: Network,
    schedule: Schedule | float,
    seed: int,
    clock: Clock = SWEEP,
    links: AnyLinks = INSTANT,
) -> Plan:
    return plan_runs(
        network, "random", LANES, seed, clock=clock, links=links, temperature=schedule, clamp=()
    )


def affordable_sweeps(network: Network, clock: Clock = SWEEP, links: AnyLinks = INSTANT) -> int:
    """More than enough for a small network, and a few seconds of work for a large one."""
    size, plan = network.size, plan_attempt(network, 0, 0, clock, links)
    work: float = 40 * size + len(network._integers.wiring.weights)
    if (clock, links) != (SWEEP, INSTANT) and not uses_lanes(plan):
        wakes_per_neuron = TICKS_PER_UNIT / (size * plan.batch(_RUNS[:1]).timetable.gap)
        work *= _WORK_OUTSIDE_LANES * max(1, wakes_per_neuron)
    return max(50, min(100 * size, 20_000, int(6_000_000_000 // work)))


def lowest_states(plan: Plan, until: int) -> Iterator[Find]:
    """Play the runs, and report often on the state of lowest energy so far."""
    runs = start_runs(plan, _RUNS)
    while runs.sweeps < until:
        runs.advance(until)
        yield Find(runs.sweeps, *runs.leader())


def states_at(plan: Plan, times: Iterable[int]) -> Iterator[Bits]:
    """At each time, a row for the state of each run, and then one for its lowest state so far."""
    runs = start_runs(plan, _RUNS)
    for time in times:
        while runs.sweeps < time:
            runs.advance(time)
        yield np.concatenate([runs.states, runs.best_states], dtype=np.int8)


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
