"""Making cues from patterns, and comparing states with them."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from neurosim.kernels import Floats, Ints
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


class Masked(NamedTuple):
    cue: State
    known: Ints  # the neurons to clamp


def mask(pattern: StateLike, hidden: Any = 0.5, *, seed: int | None = None) -> Masked:
    """A cue in which part of a pattern is replaced by coin tosses, and the neurons that are known.

    `hidden` is a share, taken from the end (the bottom of a picture), or anything that indexes the
    pattern: an array of bools, or slices such as `np.s_[:, 6:]`. Pass `known` to `clamp=`.
    """
    bits, units = pattern_bits("pattern", pattern)
    is_hidden = np.zeros(bits.shape, bool)
    if isinstance(hidden, numbers.Real):
        count = round(checks.number("hidden", hidden, least=0, most=1) * bits.size)
        is_hidden.ravel()[bits.size - count :] = True
    else:
        try:
            is_hidden[hidden] = True
        except IndexError as error:
            raise ValueError(f"hidden must be a share, or index the pattern: {error}") from None
    tosses = seeds.uniforms(seeds.streams([seeds.resolve_seed(seed)]).corruption, bits.size) < 0.5
    bits[is_hidden] = tosses.reshape(bits.shape)[is_hidden]
    return Masked(units.values(bits), np.flatnonzero(~is_hidden))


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
