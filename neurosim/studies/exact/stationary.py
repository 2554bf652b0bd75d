"""The stationary law of an irreducible chain, by Grassmann, Taksar and Heyman's elimination.

It never subtracts. An ordinary solver loses the rare moves between two deep wells in rounding, and
with them the share of time spent in each.
"""

import numpy as np
from scipy.linalg import solve_triangular

from neurosim.kernels import Floats

_BLOCK = 128
_SMALLEST = 1e-280  # below it, what has underflowed might matter


def stationary_law(weights: Floats) -> Floats:
    """`weights[i, j]` is the rate or probability from i to j. It is overwritten."""
    count, exits = len(weights), np.ones(len(weights))
    # Take states out from the last down, giving their moves to the states that lead to them.
    for last in range(count, 1, -_BLOCK):
        first = max(1, last - _BLOCK)
        block, leaving = weights[first:last, first:last], weights[first:last, :first].sum(axis=1)
        for k in reversed(range(last - first)):
            exits[first + k] = total = leaving[k] + block[k, :k].sum()
            if total < _SMALLEST:
                raise ValueError(
                    "the temperature is too low for a stationary law: some states are left too "
                    "rarely for floating point. Raise it, or ask for absorption at temperature 0"
                )
            block[:k, :k] += np.outer(block[:k, k], block[k, :k] / total)
            leaving[:k] += block[:k, k] * (leaving[k] / total)
        # The same for the rest of the matrix. These factors have no positive entry off the
        # diagonal, so solving with them only adds.
        own = exits[first:last]
        onward = solve_triangular(np.diag(own) - np.triu(block, 1), weights[first:last, :first])
        inward = np.eye(len(own)) - np.tril(block, -1) / own[:, None]
        entering = solve_triangular(inward, weights[:first, first:last].T, "T", lower=True).T
        weights[:first, first:last] = entering
        weights[:first, :first] += entering @ onward

    law = np.zeros(count)
    law[0] = 1
    for k in range(1, count):
        law[k] = law[:k] @ weights[:k, k] / exits[k]
        law[: k + 1] /= max(1, law[k])  # so that nothing overflows
    return law / law.sum()
