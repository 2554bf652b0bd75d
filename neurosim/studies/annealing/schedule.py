"""How firmly a network holds its neurons, and the cooling schedule that suits that."""

from typing import Any

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.discrete.matrices import LARGEST
from neurosim.model.links import INSTANT
from neurosim.model.network import Network, NeuronsLike
from neurosim.model.temperature import Steps
from neurosim.studies.annealing.best_states import SWEEP, play_sweeps
from neurosim.studies.plan import plan_runs

_PILOT_RUNS, _PILOT_SWEEPS = 8, 4
_HOT, _COLD = 0.31, 0.075  # in units of a neuron's gap; a spin glass freezes between them
_LEVELS, _KINDS, _LEAST_KINDS, _APART = 1000, 32, 4, 8


def neuron_gaps(network: Network, clamp: NeuronsLike = ()) -> Floats:
    """For a few dozen typical neurons, the energy that holds one in a local minimum."""
    model: Any = {"clock": SWEEP, "links": INSTANT, "temperature": 0, "clamp": clamp}
    runs = max(1, min(_PILOT_RUNS, 10**7 // network.size))
    quenched = play_sweeps(plan_runs(network, "random", runs, 0, **model), _PILOT_SWEEPS, 1)
    integers = network._integers
    gaps = np.abs(integers.fields(integers.sums(quenched.final_states))).mean(axis=0)
    # A neuron with few links turns with a neighbour, at a lower temperature than its gap suggests.
    links = integers.link_counts()
    gaps *= (1 - integers.rule.low) * np.maximum(links, 1) / (links + 1)
    gaps = np.sort(gaps[(gaps > 0) & network._free_of(clamp)])
    if not len(gaps):
        return np.zeros(1)
    # However few the neurons at a scale of their own, they get a share of the sweeps.
    groups = np.split(gaps, 1 + np.flatnonzero(gaps[1:] > _APART * gaps[:-1]))
    counts = (max(_LEAST_KINDS, round(_KINDS * len(group) / len(gaps))) for group in groups)
    kinds = np.concatenate(list(map(_quantiles, groups, counts)))
    # A hub's gap is partly its neighbours following it, so it freezes well below its own range.
    below = kinds[1:, None] / np.full(_LEAST_KINDS, 1.5).cumprod()
    return np.append(kinds, below[below > 1.5 * kinds[:-1, None]])


def _quantiles(ordered: Floats, count: int) -> Floats:
    return ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * max(count, 1))]


def schedule_for(gaps: Floats, sweeps: int) -> Steps:
    warm = sweeps - 1 - sweeps // 200  # the rest settle at temperature 0
    count = min(warm, _LEVELS)
    wanted = np.sort(np.outer(gaps, np.linspace(_COLD, _HOT, 128)), axis=None)
    temperatures = np.append(_quantiles(wanted[::-1], count).clip(max=LARGEST), 0)
    return Steps(np.arange(count + 1) * warm // max(count, 1), temperatures)
