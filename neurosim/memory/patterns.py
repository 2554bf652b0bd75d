"""Making cues from patterns, and comparing states with them."""

import numpy as np

from neurosim.kernels import Floats
from neurosim.model import checks, seeds
from neurosim.model.states import State, StateLike, pattern_bits, pattern_rows


def corrupt(pattern: StateLike, fraction: float, *, seed: int | None = None) -> State:
    """A copy of a pattern with exactly `round(fraction * N)` values flipped, chosen at random.

    The copy has the pattern's shape, and its two values: -1 and 1, or 0 and 1. Bools come back
    as -1 and 1.
    """
    bits, units = pattern_bits("pattern", pattern)
    count = round(checks.number("fraction", fraction, least=0, most=1) * bits.size)
    keys = seeds.streams([seeds.resolve_seed(seed)]).corruption
    bits.ravel()[seeds.shuffles(keys, bits.size)[0, :count]] ^= 1
    return units.values(bits)


def overlap(state: StateLike, patterns: StateLike) -> Floats:
    """The overlap of a state with each pattern: 1 if they are equal, -1 if they are inverses.

    `Run.overlaps` gives the same over time.
    """
    bits, stored = pattern_bits("state", state)[0], pattern_bits("patterns", patterns)[0]
    if bits.ndim > 2 or (bits.ndim == 2 and stored.ndim == 3 and bits.shape != stored.shape[1:]):
        raise ValueError(
            f"state must be one state, shaped like a pattern; got shapes {bits.shape} and "
            f"{stored.shape}"
        )
    bits = bits.ravel()
    agreeing = np.count_nonzero(pattern_rows("patterns", patterns, bits.size) == bits, axis=1)
    return (2 * agreeing - bits.size) / bits.size
