"""The default cooling schedule of `anneal`, and the default length of a run."""

import math
from typing import Any

import numpy as np

from neurosim._support.arrays import NEVER, Floats
from neurosim.discrete.matrices import LARGEST
from neurosim.discrete.ticks import MAX_TIME, TICKS_PER_UNIT
from neurosim.engines.batch import Batch
from neurosim.model.links import INSTANT
from neurosim.model.network import Network
from neurosim.model.temperature import Schedule, Steps
from neurosim.studies.annealing.best_states import SWEEP, play_sweeps
from neurosim.studies.plan import plan_runs

USUAL_SWEEPS = 1000
_SETTLING_SWEEPS = 20  # after the end of a user's schedule
_SLOWEST_SERVED = 100  # a neuron that is this many times slower than the mean adds no more time
_QUENCH_RUNS, _QUENCH_SWEEPS = 8, 4
_HOT, _COLD = 0.31, 0.075  # in units of a neuron's gap; a spin glass freezes between them
_MOST_LEVELS = 1000
_QUANTILES, _LEAST_QUANTILES = 32, 4  # of all the gaps, and of each group of them
_GROUP_RATIO = 8  # a gap that is this many times the one below it starts a new group


def default_sweeps(batch: Batch) -> int:
    """A duration that gives each neuron about 1,000 updates, and outlasts the schedule."""
    timetable = batch.timetable
    if batch.last_wake != NEVER:  # nothing can change after the last wake of a finite Order
        return math.ceil(timetable.end / TICKS_PER_UNIT)
    longest_wait = _SLOWEST_SERVED * max(TICKS_PER_UNIT, timetable.gap * batch.network.size)
    time_constant = batch.population.time_constant * TICKS_PER_UNIT
    wait = min(max(timetable.pace, time_constant), longest_wait)
    end = timetable.steady_from + USUAL_SWEEPS * max(wait, TICKS_PER_UNIT)
    if timetable.end != NEVER:  # neurons with their own `life` go on after their clock stops
        end = max(timetable.end, USUAL_SWEEPS * TICKS_PER_UNIT)
    if isinstance(batch.temperature, Schedule):
        settling = _SETTLING_SWEEPS * min(batch.slowest_wait, longest_wait)
        end = max(end, batch.levels.ticks[-1] + settling)
    return math.ceil(min(end / TICKS_PER_UNIT, MAX_TIME))


def _local_minima(network: Network, clamp: tuple[int, ...], start: Any) -> Any:
    """A few quenches from random states, in which clamped neurons have their values in `start`."""
    model: Any = {"clock": SWEEP, "links": INSTANT, "temperature": 0, "clamp": ()}
    runs = max(1, min(_QUENCH_RUNS, 10**7 // network.size))
    plan = plan_runs(network, "random", runs, 0, **model)
    if clamp:
        starts = plan.batch(np.arange(runs)).starts.astype(bool)
        starts[:, clamp] = np.resize(network._coding.nearest_bits(start), starts.shape)[:, clamp]
        plan = plan._replace(start=starts, options=model | {"clamp": clamp})
    return play_sweeps(plan, _QUENCH_SWEEPS, 1).final_states.astype(bool)


def neuron_gaps(network: Network, clamp: tuple[int, ...] = (), start: Any = None) -> Floats:
    """The gaps of a few dozen typical neurons. `clamp` and `start` are those of a `Plan`.

    A neuron's gap is the energy that its flip costs in a local minimum. It depends only on the
    network, so it is measured with ordinary neurons on instant links.
    """
    fields = network.field(_local_minima(network, clamp, start)).reshape(-1, network.size)
    gaps = np.abs(fields).mean(axis=0)
    # A neuron with few links flips together with a neighbour, so it freezes at a lower temperature
    # than its gap suggests.
    is_linked: Any = network.weights != 0 if network._has_matrix else None
    links = network.size - 1 if is_linked is None else is_linked.sum(axis=0)
    gaps *= (2 if network.units == "spin" else 1) * np.maximum(links, 1) / (links + 1)
    gaps[list(clamp)] = 0
    gaps = np.sort(gaps[gaps > 0])
    if not len(gaps):
        return np.zeros(1)
    # Each group of similar gaps gets a share of the sweeps, however few neurons it has.
    groups = np.split(gaps, 1 + np.flatnonzero(gaps[1:] > _GROUP_RATIO * gaps[:-1]))
    counts = (max(_LEAST_QUANTILES, round(_QUANTILES * len(group) / len(gaps))) for group in groups)
    typical = np.concatenate(list(map(_quantiles, groups, counts)))
    # The gap of a hub is large partly because its neighbours follow it. It freezes well below the
    # range that its gap suggests, so some smaller gaps are added.
    smaller = typical[1:, None] / np.full(_LEAST_QUANTILES, 1.5).cumprod()
    return np.append(typical, smaller[smaller > 1.5 * typical[:-1, None]])


def _quantiles(ordered: Floats, count: int) -> Floats:
    return ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * max(count, 1))]


def schedule_for(gaps: Floats, sweeps: int) -> Steps:
    """Share the sweeps among the temperature ranges in which neurons with these gaps freeze."""
    warm = max(0, sweeps - 1 - sweeps // 200)  # the other sweeps are at temperature 0
    count = min(warm, _MOST_LEVELS)
    wanted = np.sort(np.outer(gaps, np.linspace(_COLD, _HOT, 128)), axis=None)
    temperatures = np.append(_quantiles(wanted[::-1], count).clip(max=LARGEST), 0)
    return Steps(np.arange(count + 1) * warm // max(count, 1), temperatures)
