"""The mean time that a Markov chain spends in each state of a set (its fundamental matrix).

An ordinary linear solver computes 1 - p, where p is the probability of staying. If leaving is very
rare, that difference is lost in rounding. The probabilities of the ends, or the shares of time in
two deep energy minima, then come out wrong. The method of Grassmann, Taksar and Heyman adds up the
probabilities of leaving instead, and never subtracts.
"""

import numpy as np

from neurosim._support.arrays import Floats
from neurosim._support.chunks import run_in_thread

_LONGEST_STAY = 1e270  # below this, any term that underflowed is far too small to matter


def expected_visits(within: Floats, leaving: Floats) -> Floats:
    """Entry [..., i, j] is the mean time spent in state j, from a start in i until the set is left.

    `within[..., i, j]` is the rate or probability of going from i to j; its diagonal is ignored.
    `leaving[..., i]` is that of going from i to any state outside the set.
    """
    invert = np.errstate(all="ignore")(_invert)
    visits = run_in_thread(lambda: invert(within, leaving[..., None]), within.size)
    if not visits.max() <= _LONGEST_STAY:
        raise ValueError(
            "some moves are too rare for floating point, so the answer would be wrong. Raise the "
            "temperature or make it 0, or use less extreme rates"
        )
    return visits


def _invert(within: Floats, leaving: Floats) -> Floats:
    """Invert by blocks: first half of the states, then the second half (the Schur complement).

    A path that leaves the second half and returns through the first counts as a direct move.
    """
    if within.shape[-1] == 1:
        return 1 / leaving
    first, second = slice(within.shape[-1] // 2), slice(within.shape[-1] // 2, None)
    across, back = within[..., first, second], within[..., second, first]
    stay = _invert(
        within[..., first, first], leaving[..., first, :] + across.sum(-1, keepdims=True)
    )
    crossing, detour = stay @ across, back @ stay
    rest = _invert(
        within[..., second, second] + back @ crossing,
        leaving[..., second, :] + detour @ leaving[..., first, :],
    )
    returning = rest @ detour
    return np.block([[stay + crossing @ returning, crossing @ rest], [returning, rest]])


def stationary_distribution(weights: Floats) -> Floats:
    """The stationary distribution of a chain in which every state can reach every other.

    `weights[i, j]` is the rate or probability of going from i to j.
    """
    if len(weights) == 1:
        return np.ones(1)
    weights = weights / max(weights.max(), 1e-300)
    # A state's weight is the mean time spent in it per unit of time spent in state 0.
    distribution = np.append(1, weights[0, 1:] @ expected_visits(weights[1:, 1:], weights[1:, 0]))
    return distribution / distribution.sum()
