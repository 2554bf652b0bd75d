"""Randomness is a hash of a key and a counter, so any draw can be made in any order.

Only +, -, * and / touch floats: every machine rounds those alike, unlike its logarithm.
"""

import math
from typing import Any

import numpy as np

from neurosim._support.arrays import Floats, Ints, Keys, Neurons
from neurosim.kernels.jit import compiled_form_of, compiled_when_busy, shared, size_of_last
from neurosim.kernels.vectorised.vectors import cast


def _word(number: Any) -> int:
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


@compiled_form_of(_word)
def _compiled_word(number: Any) -> Any:
    return cast(number, np.uint64)


def _frexp(number: float) -> tuple[float, int]:
    return math.frexp(number)


@compiled_form_of(_frexp)
def _compiled_frexp(number: float) -> Any:
    # Unlike a call into the C library, this leaves a loop free to be vectorised.
    bits = np.float64(number).view(np.int64)
    return np.int64(bits & (2**52 - 1) | 1022 << 52).view(np.float64), (bits >> 52) - 1022


@shared
def draw(key: Any, counter: Any) -> int:
    """Output number `counter` of the SplitMix64 generator seeded with `key`."""
    z = _word(_word(key) + _word(counter + 1) * _word(0x9E37_79B9_7F4A_7C15))
    z = _word((z ^ z >> 30) * _word(0xBF58_476D_1CE4_E5B9))
    z = _word((z ^ z >> 27) * _word(0x94D0_49BB_1331_11EB))
    return z ^ z >> 31


@shared
def uniform(key: Any, counter: Any) -> float:
    """A draw strictly between 0 and 1."""
    return ((draw(key, counter) >> 12) + 0.5) * 2.0**-52


@shared
def log(number: float) -> float:
    """The natural logarithm of a positive, normal float, to a few units in the last place."""
    mantissa, exponent = _frexp(number)
    small = mantissa < 0.7071067811865476
    mantissa *= 1.0 + small
    s = (mantissa - 1.0) / (mantissa + 1.0)  # log(mantissa) = 2 atanh(s), and |s| < 0.172
    z = s * s
    tail = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19))))
    series = 1.0 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * tail))))
    return 2.0 * s * series + (exponent - small) * 0.6931471805599453


@shared
def _odds(key: Any, counter: Any) -> float:
    u = uniform(key, counter)
    return u / (1.0 - u)


@shared
def logistic(key: Any, counter: Any) -> float:
    """A draw that falls below x with probability 1 / (1 + exp(-x))."""
    return log(_odds(key, counter))


@compiled_when_busy(size_of_last)
def fill_keys(seeds: Keys, keys: Keys) -> None:
    """A key for each stream (row) and seed (column)."""
    for run in range(len(seeds)):
        root = draw(seeds[run], 0)
        for stream in range(len(keys)):
            keys[stream, run] = draw(root, stream)


@compiled_when_busy(size_of_last)
def fill_uniform(keys: Keys, firsts: Ints, draws: Floats) -> None:
    for run in range(len(keys)):
        key, first, row = keys[run], int(firsts[run]), draws[run]
        for k in range(len(row)):
            row[k] = uniform(key, first + k)


@compiled_when_busy(size_of_last)
def fill_logistic(keys: Keys, firsts: Ints, draws: Floats) -> None:
    for run in range(len(keys)):
        key, first, row = keys[run], int(firsts[run]), draws[run]
        for k in range(len(row)):
            row[k] = _odds(key, first + k)
        for k in range(len(row)):  # the processor overlaps the steps of two short loops better
            row[k] = log(row[k])


@compiled_when_busy(size_of_last)
def fill_shuffles(keys: Keys, first_round: int, orders: Neurons) -> None:
    """A permutation for each run and round, by Fisher and Yates's method."""
    runs, rounds, size = orders.shape
    for run in range(runs):
        for index in range(rounds):
            key, order = draw(keys[run], first_round + index), orders[run, index]
            for i in range(size):
                j = int(uniform(key, i) * (i + 1))
                order[i] = order[j]
                order[j] = i
