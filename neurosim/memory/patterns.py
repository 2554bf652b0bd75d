"""Making cues from patterns, and comparing states with them."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import seeds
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


def mask(
    pattern: StateLike, hidden: Any = 0.5, *, fill: str = "random", seed: int | None = None
) -> Masked:
    """A cue in which part of a pattern is hidden, and the neurons that are known, for `clamp=`.

    `hidden` is a share, taken from the end (the bottom of a picture); an array of the pattern's
    shape that is true where hidden; or an index such as `np.s_[:, 6:]`. It is filled with
    coin tosses, which favour no pattern, or with `fill="blank"` with the commoner value of the
    known part, which suits thin drawings on much background.
    """
    bits, units = pattern_bits("pattern", pattern)
    is_hidden = np.zeros(bits.shape, bool)
    if hidden is None or isinstance(hidden, numbers.Real):
        count = round(checks.number("hidden", hidden, least=0, most=1) * bits.size)
        is_hidden.ravel()[bits.size - count :] = True
    elif isinstance(hidden, np.ndarray | list) and np.shape(hidden) == bits.shape:
        is_hidden = pattern_bits("hidden", hidden)[0] == 1
    else:
        try:
            is_hidden[hidden] = True
        except IndexError as error:
            raise ValueError(f"hidden must be a share, or index the pattern: {error}") from None
    if checks.choice("fill", fill, ["random", "blank"]) == "blank":
        bits[is_hidden] = 2 * np.count_nonzero(bits[~is_hidden]) > np.count_nonzero(~is_hidden)
    else:
        keys = seeds.streams([seeds.resolve_seed(seed)]).corruption
        bits[is_hidden] = seeds.tosses(keys, int(is_hidden.sum()))[0]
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
