"""Randomness is a hash of a key and a counter, so any draw can be made in any order.

Only +, -, * and / touch floats: every machine rounds those alike, unlike its logarithm.
"""

import math
from typing import Any

import numpy as np

from neurosim._support.arrays import Floats, Ints, Keys, Neurons
from neurosim.kernels.jit import compiled_form_of, compiled_when_busy, shared, size_of_last
from neurosim.kernels.vectorised.vectors import cast, load, store, view

_ROOT_OF_HALF = 0.7071067811865476
_UP_TO_ONE = int(np.diff(np.array([_ROOT_OF_HALF, 1.0]).view(np.int64))[0])  # in a float's bits
_WIDTH = 32


def _word(number: Any) -> int:
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


@compiled_form_of(_word)
def _compiled_word(number: Any) -> Any:
    return cast(number, np.uint64)


def _split(number: float) -> tuple[float, float]:
    """A mantissa from the square root of 1/2 up to that of 2, and its power of two."""
    mantissa, exponent = math.frexp(number)
    return (2 * mantissa, exponent - 1) if mantissa < _ROOT_OF_HALF else (mantissa, exponent)


@compiled_form_of(_split)
def _split_bits(number: Any) -> Any:
    bits = view(number, np.int64)
    exponent = (bits + _UP_TO_ONE >> 52) - 1023
    return view(bits - (exponent << 52), np.float64), cast(exponent, np.float64)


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
    mantissa, exponent = _split(number)
    s = (mantissa - 1.0) / (mantissa + 1.0)  # log(mantissa) = 2 atanh(s), and |s| < 0.172
    z = s * s
    tail = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19))))
    series = 1.0 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * tail))))
    return 2.0 * s * series + exponent * 0.6931471805599453


def take_logs(numbers: Floats) -> None:
    """Replace each number by its `log`."""
    for k in range(len(numbers)):
        numbers[k] = log(numbers[k])


@compiled_form_of(take_logs)
def _take_logs_in_vectors(numbers: Floats) -> None:
    """Each step of `log` waits for the one before. Wide vectors fill those waits."""
    whole = len(numbers) & -_WIDTH
    for first in range(0, whole, _WIDTH):
        store(numbers, first, log(load(numbers, first, _WIDTH)))
    rest = numbers[whole:]
    for k in range(len(rest)):
        rest[k] = log(rest[k])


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
        take_logs(row)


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
