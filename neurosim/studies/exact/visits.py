"""How long a Markov chain stays in each of some states, computed without ever subtracting.

An ordinary solver loses a rare way out in the rounding of 1 - p, and with it the odds of each end,
or the share of time in each of two deep wells. As Grassmann, Taksar and Heyman showed, adding up
the ways out avoids that.
"""

import numpy as np

from neurosim._support.arrays import Floats
from neurosim._support.chunks import run_in_thread

_LONGEST_STAY = 1e270  # within it, whatever has underflowed is far too rare to matter


def expected_visits(within: Floats, leaving: Floats) -> Floats:
    """[..., i, j] = the mean time in j, from i until the chain leaves these states.

    `within[..., i, j]` is the rate or probability from i to j, and `leaving[..., i]` that out of
    them all. The diagonal is ignored.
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
    """Solve the first half of the states alone, and then the second with its detours folded in."""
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


def stationary_law(weights: Floats) -> Floats:
    """For rates or probabilities `weights[i, j]` among states that all lead to each other."""
    if len(weights) == 1:
        return np.ones(1)
    weights = weights / max(weights.max(), 1e-300)
    # Each state gets its time on the excursions from the first state, per unit of time there.
    law = np.append(1, weights[0, 1:] @ expected_visits(weights[1:, 1:], weights[1:, 0]))
    return law / law.sum()
