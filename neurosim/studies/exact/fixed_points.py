"""Every stable state of a network, without looking at every state."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support.arrays import Bits, Flags, Floats
from neurosim.kernels import goes_high
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.exact import limits
from neurosim.studies.exact.stable_loops import HIGH, LOW, find_twins
from neurosim.studies.exact.stable_search import REMEDY, TINY, stable_states

MAX_FREE_NEURONS = 2500
MAX_FIXED_POINTS = 1_000_000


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
    bits = np.zeros(network.size, np.int8) if start is None else network._bits("start", start)
    states = _candidates(network, bits, free) if free.any() else bits[None]
    # The search allows for rounding, so the engines' own rule has the last word.
    integers = network._integers
    states = states[~integers.has_unstable_neuron(states, integers.sums(states), free)]
    names = pd.Index(network._coding.strings(states), name="state", dtype=str)
    table = pd.DataFrame({"energy": network._symmetric_integers.energies(states)}, names)
    return table.sort_index().sort_values("energy", kind="stable")


def _as_spins(network: Network, bits: Bits, free: Flags) -> tuple[Floats, Floats]:
    """The weights between the free neurons as spins, and what each needs to be low or high.

    A neuron can be high if its weighted sum is at least `needs[neuron, HIGH]`, and low if minus
    that sum is at least `needs[neuron, LOW]`. The needs are eased to allow for rounding.
    """
    rule, neurons = network._integers.rule, np.flatnonzero(free)
    rows: Any = network._numerators[neurons].astype(float) / network.divisor
    middles = np.where(free, (1 + rule.low) / 2, network._coding.values(bits))
    biases = rows @ middles - network.thresholds[neurons]
    among_free = rows[:, neurons]
    weights = among_free if isinstance(among_free, np.ndarray) else among_free.toarray()
    weights = np.ascontiguousarray(weights) * ((1 - rule.low) / 2)
    own = weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    margins = np.maximum(rule.margins[neurons], TINY)
    needs = np.empty((len(neurons), 2))
    for value, sign in ((LOW, -1), (HIGH, 1)):
        is_tie_enough = goes_high(0.0, 0.0, value, rule.tie) == value
        needs[:, value] = margins * (-1.5 if is_tie_enough else 0.5) - sign * biases - own
    return weights, needs


def _candidates(network: Network, bits: Bits, free: Flags) -> Bits:
    """All stable states, and perhaps some that are not quite stable."""
    weights, needs = _as_spins(network, bits, free)
    size = len(weights)
    leaders, signs = np.arange(size), np.ones(size)
    find_twins(weights, needs, leaders, signs)

    # Each group of twins becomes one neuron, with its leader's needs. The search takes the neurons
    # with the strongest influence first.
    kept, groups = np.unique(leaders, return_inverse=True)
    merged: Any = weights[kept] @ sparse.csr_array((signs, (np.arange(size), groups)))
    needs = needs[kept] - merged.diagonal()[:, None]
    np.fill_diagonal(merged, 0)
    order = np.argsort(-np.abs(merged).sum(axis=0), kind="stable")
    most = min(MAX_FIXED_POINTS, limits.MAX_VALUES // network.size)
    found = stable_states(np.ascontiguousarray(merged[np.ix_(order, order)]), needs[order], most)

    states = np.tile(bits, (len(found), 1))
    states[:, free] = found[:, order.argsort()[groups]] ^ (signs < 0)
    return states
