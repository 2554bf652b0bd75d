"""From a user's seed to the keys of a run's independent random streams."""

import hashlib
import numbers
import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurosim import kernels
from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats, Ints, Keys, Neurons

_DRAWN_BITS = 48  # so that a seed survives a column of floats


class Streams(NamedTuple):
    """A key per run for each use of chance. The order is part of what a seed means."""

    clock: Keys
    phases: Keys
    noise: Keys
    links: Keys
    start: Keys
    corruption: Keys
    offspring: Keys
    neurons: Keys


def resolve_seed(seed: object) -> int:
    """The user's seed as an integer, or a new one for None."""
    if seed is None:
        return secrets.randbits(_DRAWN_BITS)
    if isinstance(seed, float) and seed.is_integer() and abs(seed) < 2**53:
        return int(seed)  # as read from a row of a DataFrame
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral):
        raise TypeError(f"seed must be an integer or None; got {checks.show(seed)}")
    return int(seed)


def _as_word(seed: int) -> int:
    if 0 <= seed < 2**64:
        return seed
    return int.from_bytes(hashlib.blake2b(hex(seed).encode(), digest_size=8).digest())


def streams(seeds: Sequence[int] | Ints) -> Streams:
    """Takes any integers, or an array of those that `derive` gives."""
    words = seeds if isinstance(seeds, np.ndarray) else [_as_word(seed) for seed in seeds]
    keys = np.empty((len(Streams._fields), len(seeds)), np.uint64)
    kernels.fill_keys(np.array(words, np.uint64), keys)
    return Streams(*keys)


def derive(seed: int, count: int) -> Ints:
    """Seeds for the runs or repeats of a study. A larger count only adds to them."""
    keys = np.empty((count, 1), np.uint64)
    kernels.fill_keys(streams([seed]).offspring, keys)
    return (keys[:, 0] >> 64 - _DRAWN_BITS).astype(np.int64)


def branch(keys: Keys, number: int) -> Keys:
    """For each key, one of many keys that are independent of it."""
    branches = np.empty((number + 1, len(keys)), np.uint64)
    kernels.fill_keys(keys, branches)
    return branches[number]


def uniforms(keys: Keys, count: int, first: int = 0) -> Floats:
    """Draws `first` to `first + count` of each key, between 0 and 1."""
    draws = np.empty((len(keys), count))
    kernels.fill_uniform(keys, np.full(len(keys), first), draws)
    return draws


def tosses(keys: Keys, count: int) -> Bits:
    """Fair bits, a row for each key."""
    return (uniforms(keys, count) < 0.5).astype(np.int8)


def shuffles(keys: Keys, size: int, rounds: int = 1, first: int = 0) -> Neurons:
    """For each key, `rounds` permutations of `range(size)`, end to end."""
    orders = np.zeros((len(keys), rounds, size), np.int32)
    kernels.fill_shuffles(keys, first, orders)
    return orders.reshape(len(keys), -1)
