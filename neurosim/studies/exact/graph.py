"""The graph of the states that can be reached from some starts."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim._support.arrays import Bits, Floats, Keys
from neurosim.discrete import seeds
from neurosim.results.logs import unpack
from neurosim.studies.exact import limits, loops
from neurosim.studies.exact.moves import Dynamics

_VALUES_PER_STEP = 1 << 17


def _unpack(words: Keys, size: int) -> Bits:
    return unpack(words.view(np.uint8), size)


class StateGraph(NamedTuple):
    """Transitions between states, which are numbered in the order found: the starts first."""

    words: Keys  # a row of packed bits per state
    size: int
    weights: "sparse.csr_array[np.float64, tuple[int, int]]"  # [from, to], with no diagonal
    durations: Floats  # see `Moves`

    def bits(self, states: slice | NDArray[np.integer] = slice(None)) -> Bits:
        return _unpack(self.words[states], self.size)


class _StateIndex:
    """A hash table that gives each distinct state a number."""

    def __init__(self, size: int, most: int) -> None:
        self._limit = min(most, limits.MAX_STATES, limits.MAX_VALUES // size)
        self.words = np.empty((0, -(-size // 64)), np.uint64)
        self._slots = np.empty(0, np.int32)
        self._factors = seeds.derive(0, 2 * self.words.shape[1]).astype(np.uint64) << 16 | 1
        self.count = 0

    def numbers(self, states: Bits) -> NDArray[np.int32]:
        if (needed := min(self.count + len(states), self._limit + 1)) > len(self.words):
            known, room = self.words[: self.count], 1 << needed.bit_length()
            self.words = np.empty((min(room, self._limit + 1), known.shape[1]), np.uint64)
            self._slots, self.count = np.full(2 * room, -1, np.int32), 0
            self._enter(known)
        words = np.zeros((len(states), self.words.shape[1]), np.uint64)
        loops.pack_states(states, words.view(np.uint8))
        return self._enter(words)

    def _enter(self, words: Keys) -> NDArray[np.int32]:
        # Multiply-shift hashing. It takes 32 bits at a time, so that every bit of the state
        # affects the high bits of the 64-bit product, which are the ones that are kept.
        hashes = (np.einsum("ij,j->i", words.view(np.uint32), self._factors) >> 40).astype(np.int64)
        numbers = np.empty(len(words), np.int32)
        self.count = loops.number_rows(self._slots, self.words, self.count, words, hashes, numbers)
        limits.check(self.count, self._limit, "states within reach")
        return numbers


def every_state(size: int) -> Bits:
    """All 2^size states in binary counting order, with neuron 0 as the most significant bit."""
    packed = np.arange(1 << size, dtype=">u4").view(np.uint8).reshape(-1, 4)
    return np.ascontiguousarray(unpack(packed, 32)[:, 32 - size :])


def explore(
    dynamics: Dynamics,
    starts: Bits,
    most_moves: int = limits.MAX_MOVES,
    most_states: int = limits.MAX_STATES,
) -> StateGraph:
    """Find every state that the starts can reach, by breadth-first search."""
    size, dynamics = starts.shape[1], copy.copy(dynamics)
    dynamics.most_moves = min(most_moves, dynamics.most_moves)
    index = _StateIndex(size, most_states)
    index.numbers(starts)
    parts, durations, done, move_count, depth = [], [], 0, 0, 0
    while done < index.count:
        last = min(index.count, done + max(1, _VALUES_PER_STEP // size))
        depth += last == index.count
        limits.check(depth, dynamics.most_steps, "steps from the start to an end")
        moves = dynamics.moves(_unpack(index.words[done:last], size))
        targets = index.numbers(moves.targets)
        real = (targets != done + moves.origins) & (moves.weights > 0)
        move_count += int(real.sum())
        limits.check(move_count, dynamics.most_moves, "moves between states")
        cells = moves.origins[real].astype(np.int32), targets[real]
        shape = last - done, limits.MAX_STATES
        parts.append(sparse.csr_array((moves.weights[real], cells), shape=shape))
        durations.append(np.broadcast_to(moves.durations, last - done))
        done = last
    weights = sparse.vstack(parts, format="csr")
    weights = sparse.csr_array((weights.data, weights.indices, weights.indptr), shape=(done, done))
    return StateGraph(index.words[:done], size, weights, np.concatenate(durations))
