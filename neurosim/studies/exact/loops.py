"""The compiled inner loops of exact answers. They call no other compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Floats, Ints, Keys
from neurosim.kernels.jit import compiled_when_busy, size_of_last


@compiled_when_busy(lambda states, packed: states.size // 4)
def pack_states(states: Bits, packed: NDArray[np.uint8]) -> None:
    """Do what `np.packbits(states, axis=1)` does, but faster for short rows.

    Any further bytes in a row of `packed` are left unchanged.
    """
    for row in range(len(states)):
        for first in range(0, states.shape[1], 8):
            highs, byte = states[row, first : first + 8], 0
            for place in range(len(highs)):
                byte |= int(highs[place]) << 7 - place
            packed[row, first // 8] = byte


@compiled_when_busy(size_of_last)
def number_rows(
    slots: NDArray[np.int32],
    known: Keys,
    count: int,
    rows: Keys,
    hashes: Ints,
    numbers: NDArray[np.int32],
) -> int:
    """Look up each row among the first `count` rows of `known`, and append it if it is new.

    Writes each row's position to `numbers`, and returns the new count. `slots` is a hash table of
    positions, with -1 for an empty slot. The loop stops early if `known` is full.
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


class AbsorptionTable(NamedTuple):
    """The first four arrays have an entry per start, and the last two have an entry per end."""

    ends: Ints  # how many ends the start can reach
    entropies: Floats  # of the distribution over ends, in bits
    likeliest: Ints
    probabilities: Floats  # of the likeliest end
    shares: Floats  # the end's probability, summed over the starts
    possible: Ints  # how many starts can reach the end


@compiled_when_busy(lambda probabilities, *_: 2 * probabilities.size)
def accumulate_absorption(probabilities: Floats, first_end: int, table: AbsorptionTable) -> None:
    """Add a block of absorption probabilities to the table. Rows are starts, columns are ends."""
    ends, entropies, likeliest, best, shares, possible = table
    for start in range(len(probabilities)):
        for column in range(probabilities.shape[1]):
            probability, end = probabilities[start, column], first_end + column
            if probability > 0:
                ends[start] += 1
                entropies[start] -= probability * math.log2(probability)
                shares[end] += probability
                possible[end] += 1
                if probability > best[start]:
                    likeliest[start], best[start] = end, probability
