"""Every stable state of a network, without looking at every state."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.kernels import Rule, field_of, goes_high
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.exact import limits
from neurosim.studies.exact.stable_loops import HIGH, LOW, find_twins
from neurosim.studies.exact.stable_search import REMEDY, slacks_of, stable_states

MAX_FREE_NEURONS = 2500
MAX_FIXED_POINTS = 1_000_000

_BEYOND_ANY_SUM = 2**60 + 2**50


def fixed_points(
    network: Network, start: StateLike | None = None, *, clamp: NeuronsLike = ()
) -> pd.DataFrame:
    """List every stable state at temperature 0: the memories, and all the spurious states.

    The method is backtracking with constraint propagation. It handles about 38 neurons with random
    weights, and many more if they store only a few patterns.

    Parameters
    ----------
    network : Network
    start : state, optional
        Needed with `clamp`, and only then: it gives the values of the clamped neurons.
    clamp : neurons
        These keep their start values, and need not be stable.

    Returns
    -------
    DataFrame
        A row for each fixed point, indexed by its string, with its `energy`. The lowest are first.

    Raises
    ------
    TooLargeError
        If the search would take more than about a minute, or there are over a million states.

    Examples
    --------
    >>> ns.fixed_points(ns.hebb(["-+-"]))["energy"].to_dict()
    {'+-+': -1.0, '-+-': -1.0}
    >>> ns.fixed_points(ns.hebb(["-+-"]), "---", clamp=[0]).index.tolist()
    ['-+-']
    """
    free = check_network(network)._free_of(clamp)
    if start is None and not free.all():
        raise ValueError("clamped neurons keep their start values, so clamp needs a start too")
    if start is not None and free.all():
        raise ValueError(
            "start only gives the values of clamped neurons, and none is clamped. "
            "For the fixed points that a start can reach, use ns.witnesses(network, start)"
        )
    if free.sum() > MAX_FREE_NEURONS:
        raise limits.refuse(
            f"it has {free.sum():,} free neurons, and the limit is {MAX_FREE_NEURONS:,}", REMEDY
        )
    network._require_matrix("fixed_points")
    bits = np.zeros(network.size, np.int8) if start is None else network._bits("start", start)
    states = _candidates(network, bits, free) if free.any() else bits[None]
    # The search has checked only one neuron of each group of twins.
    integers = network._integers
    states = states[~integers.has_unstable_neuron(states, integers.sums(states), free)]
    names = pd.Index(network._coding.strings(states), name="state", dtype=str)
    table = pd.DataFrame({"energy": network._energies(states)}, names)
    return table.sort_index().sort_values("energy", kind="stable")


def _least_sums(rule: Rule, neurons: Ints, value: int) -> Ints:
    """For each neuron with this value, the least sum at which it is high after an update.

    They are found by bisection with the engines' own rule, so that ties come out the same.
    """
    too_low, enough = np.full((len(neurons), 2), [-_BEYOND_ANY_SUM, _BEYOND_ANY_SUM]).T
    settings = rule.scales[neurons], rule.thresholds[neurons], rule.margins[neurons]
    while (enough - too_low > 1).any():
        middle = (too_low + enough + 1) // 2
        is_high = goes_high(field_of(middle, *settings), 0.0, value, rule.tie)
        too_low, enough = np.where(is_high, too_low, middle), np.where(is_high, middle, enough)
    return enough


def _inequalities(integers: IntegerNetwork, bits: Bits, free: Flags) -> tuple[Ints, Ints]:
    """The conditions for stability, as integer `weights` and `bounds` on the free neurons' bits.

    A high neuron is stable if `weights @ bits` is at least its `bounds[HIGH]`, and a low neuron
    if that sum is at most its `bounds[LOW]`. The diagonal of `weights` is zero.
    """
    rule, wiring, neurons = integers.rule, integers.wiring, np.flatnonzero(free)
    if wiring.dense:
        weights = wiring.weights.reshape(integers.size, -1)[np.ix_(neurons, neurons)].T
    else:
        weights = integers.by_listener(wiring.weights)[neurons][:, neurons].toarray()
    step = 1 - rule.low
    if_all_low = integers.sums((bits * ~free)[None])[0, neurons]
    bounds = np.empty((len(neurons), 2), np.int64)
    bounds[:, LOW] = _least_sums(rule, neurons, LOW) - 1 - if_all_low
    bounds[:, HIGH] = _least_sums(rule, neurons, HIGH) - if_all_low - step * rule.own[neurons]
    return step * weights.astype(np.int64, order="C"), bounds


def _twins(weights: Ints, bounds: Ints, scales: Floats) -> tuple[Ints, Ints]:
    """Each neuron's leader, and its sign: 1 if it copies the leader, and -1 if it opposes it."""
    # Neurons may have different integer scales, so compare them as real spins.
    spin_weights = weights / (2 * scales[:, None])
    totals = np.abs(spin_weights).sum(axis=1, keepdims=True)
    needs = totals - slacks_of(weights, bounds) / scales[:, None]
    needs -= 1e-9 * (totals + np.abs(needs))  # so that rounding cannot make a false twin
    leaders, signs = np.arange(len(weights)), np.ones(len(weights), np.int64)
    find_twins(spin_weights, needs, leaders, signs)
    return leaders, signs


def _candidates(network: Network, bits: Bits, free: Flags) -> Bits:
    """All stable states, and perhaps some in which a twin is not stable."""
    weights, bounds = _inequalities(network._integers, bits, free)
    leaders, signs = _twins(weights, bounds, network._integers.rule.scales[free])

    # Each group of twins becomes one neuron. An opposite twin's bit is 1 minus its leader's.
    kept, groups = np.unique(leaders, return_inverse=True)
    merged: Any = weights[kept] @ sparse.csr_array((signs, (np.arange(len(signs)), groups)))
    bounds = bounds[kept] - (weights[kept] @ (signs < 0))[:, None]
    bounds[:, HIGH] -= merged.diagonal()
    np.fill_diagonal(merged, 0)

    # The search takes the neurons with the strongest influence first.
    influences = np.abs(merged / network._integers.rule.scales[free][kept, None]).sum(axis=0)
    order = np.argsort(-influences, kind="stable")
    most = min(MAX_FIXED_POINTS, limits.MAX_VALUES // network.size)
    found = stable_states(np.ascontiguousarray(merged[np.ix_(order, order)]), bounds[order], most)

    states = np.tile(bits, (len(found), 1))
    states[:, free] = found[:, order.argsort()[groups]] ^ (signs < 0)
    return states
