"""The compiled inner loops of exact answers. They call no other compiled code."""

import math
from typing import Any, NamedTuple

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
def accumulate_absorption(
    probabilities: Floats, rows: Ints, first_end: int, table: AbsorptionTable
) -> None:
    """Add a block of absorption probabilities to the table. Its `rows` are the starts."""
    ends, entropies, likeliest, best, shares, possible = table
    for start in range(len(rows)):
        for column in range(probabilities.shape[1]):
            probability, end = probabilities[rows[start], column], first_end + column
            if probability > 0:
                ends[start] += 1
                entropies[start] -= probability * math.log2(probability)
                shares[end] += probability
                possible[end] += 1
                if probability > best[start]:
                    likeliest[start], best[start] = end, probability


@compiled_when_busy(size_of_last)
def fill_outcomes(
    rows: NDArray[Any],
    weights: Floats,
    first_column: int,
    others: NDArray[Any],
    change: Floats,
    keep: Floats,
    new_weights: Floats,
    new_rows: NDArray[Any],
) -> None:
    """List every outcome of independent changes to each row, with its probability.

    Entry `first_column + k` of a row becomes `others[row, k]` with probability `change[row, k]`,
    and stays with probability `keep[row, k]`.
    """
    end, width = 0, rows.shape[1]
    for row in range(len(rows)):
        begin, count = end, 1
        new_weights[begin] = weights[row]
        for column in range(width):
            new_rows[begin, column] = rows[row, column]
        for k in range(others.shape[1]):
            if change[row, k] == 0:
                continue
            shift = count if keep[row, k] else 0
            for old in range(begin, begin + count):
                if shift:
                    for column in range(width):
                        new_rows[old + shift, column] = new_rows[old, column]
                    new_weights[old + shift] = new_weights[old] * change[row, k]
                    new_weights[old] *= keep[row, k]
                new_rows[old + shift, first_column + k] = others[row, k]
            count += shift
        end += count


@compiled_when_busy(lambda starts, columns, *_: 20 * len(columns))  # many sweeps will follow
def gauss_seidel(
    starts: NDArray[Any],
    columns: NDArray[Any],
    entries: Floats,
    backwards: bool,
    constants: Floats,
    x: Floats,
) -> None:
    """Replace x by constants + matrix @ x, a row at a time. Later rows use the new values.

    The matrix is in compressed sparse rows.
    """
    size = len(starts) - 1
    for step in range(size):
        row = size - 1 - step if backwards else step
        total = constants[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += entries[entry] * x[np.uint32(columns[entry])]
        x[row] = total
