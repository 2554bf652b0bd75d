"""The compiled inner loops of exact answers. They call no other compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Floats, Ints, Keys
from neurosim.kernels.jit import compiled_when_busy, size_of_last


@compiled_when_busy(lambda states, octets: states.size // 4)
def pack_states(states: Bits, octets: NDArray[np.uint8]) -> None:
    """As `np.packbits(states, axis=1)`, which is slow for short rows. Spare octets are left."""
    for row in range(len(states)):
        for first in range(0, states.shape[1], 8):
            highs, octet = states[row, first : first + 8], 0
            for place in range(len(highs)):
                octet |= int(highs[place]) << 7 - place
            octets[row, first // 8] = octet


@compiled_when_busy(size_of_last)
def number_rows(
    slots: NDArray[np.int32],
    known: Keys,
    count: int,
    rows: Keys,
    hashes: Ints,
    numbers: NDArray[np.int32],
) -> int:
    """Find each row among the first `count` of `known`, adding it if new. Returns the new count.

    `slots` is a hash table of row numbers, or -1. It stops early if `known` fills up.
    """
    for row in range(len(rows)):
        slot = hashes[row] & (len(slots) - 1)
        while slots[slot] >= 0:
            is_equal = True
            for word in range(rows.shape[1]):
                is_equal &= known[slots[slot], word] == rows[row, word]
            if is_equal:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            if count == len(known):
                break
            for word in range(rows.shape[1]):
                known[count, word] = rows[row, word]
            slots[slot], count = count, count + 1
        numbers[row] = slots[slot]
    return count


class Fates(NamedTuple):
    """Four columns with a row per start, and two with a row per end."""

    ends: Ints  # how many it can reach
    entropies: Floats  # in bits
    likeliest: Ints
    chances: Floats  # of the likeliest
    shares: Floats  # the sum of its probabilities
    possible: Ints  # from how many starts


@compiled_when_busy(lambda chances, *_: 2 * chances.size)
def tally_fates(chances: Floats, first_end: int, fates: Fates) -> None:
    """Add each start's (row's) probabilities of some ends to the totals."""
    ends, entropies, likeliest, best, shares, possible = fates
    for start in range(len(chances)):
        for column in range(chances.shape[1]):
            chance, end = chances[start, column], first_end + column
            if chance > 0:
                ends[start] += 1
                entropies[start] -= chance * math.log2(chance)
                shares[end] += chance
                possible[end] += 1
                if chance > best[start]:
                    likeliest[start], best[start] = end, chance
