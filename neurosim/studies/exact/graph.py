"""The graph of the states that can be reached from some starts."""

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim._support.arrays import Bits, Flags, Floats, Ints, Keys
from neurosim.discrete import seeds
from neurosim.results.logs import unpack
from neurosim.studies.exact import limits, loops
from neurosim.studies.exact.moves import Dynamics, Rows
from neurosim.studies.exact.visits import Matrix

_VALUES_PER_STEP = 1 << 17


def _word_count(states: Rows) -> int:
    bits = 1 if states.itemsize == 1 else 8 * states.itemsize
    return -(-states.shape[1] * bits // 64)


def _pack(states: Rows) -> Keys:
    """Each state as 64-bit words. Entries of one byte hold a bit each, and take only that bit."""
    words = np.zeros((len(states), _word_count(states)), np.uint64)
    if states.itemsize == 1:
        loops.pack_states(states, words.view(np.uint8))
    else:
        words.view(states.dtype)[:, : states.shape[1]] = states
    return words


def _unpack(words: Keys, size: int, dtype: np.dtype[Any]) -> Rows:
    if dtype.itemsize == 1:
        return unpack(words.view(np.uint8), size)
    return np.ascontiguousarray(words.view(dtype)[:, :size])


class StateGraph(NamedTuple):
    """Transitions between states, which are numbered in the order found: the starts first."""

    words: Keys  # a packed row per state
    size: int  # the length of an unpacked row
    dtype: np.dtype[Any]
    weights: Matrix  # [from, to], with no diagonal
    durations: Floats  # see `Moves`
    start_count: int
    is_cut: Flags  # the states at which the search stopped, so that their moves are missing

    def bits(self, states: slice | NDArray[np.integer] = slice(None)) -> Rows:
        return _unpack(self.words[states], self.size, self.dtype)


class _StateIndex:
    """A hash table that gives each distinct state a number."""

    def __init__(self, starts: Rows, most: int) -> None:
        self._limit = min(most, limits.MAX_STATES, limits.MAX_VALUES // starts[0].nbytes)
        self.words = np.empty((0, _word_count(starts)), np.uint64)
        self._slots = np.empty(0, np.int32)
        self._factors = seeds.derive(0, 2 * self.words.shape[1]).astype(np.uint64) << 16 | 1
        self.count = 0

    def numbers(self, states: Rows) -> NDArray[np.int32]:
        if (needed := min(self.count + len(states), self._limit + 1)) > len(self.words):
            known, room = self.words[: self.count], 1 << needed.bit_length()
            self.words = np.empty((min(room, self._limit + 1), known.shape[1]), np.uint64)
            self._slots, self.count = np.full(2 * room, -1, np.int32), 0
            self._enter(known)
        return self._enter(_pack(states))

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


class Search:
    """The states found so far, and the moves out of those that have been expanded."""

    def __init__(self, dynamics: Dynamics, starts: Rows, most_moves: int, most_states: int) -> None:
        self._dynamics = copy.copy(dynamics)
        self._dynamics.most_moves = min(most_moves, dynamics.most_moves)
        self._size, self._type = starts.shape[1], starts.dtype
        self._index = _StateIndex(starts, min(most_states, dynamics.most_states))
        self._index.numbers(starts)
        self._start_count, self._move_count = self.count, 0
        self._parts: list[Matrix] = []
        self._durations: list[Floats] = []
        self._expanded: list[Ints] = []
        self.batch_size = max(1, _VALUES_PER_STEP // self._size)

    @property
    def count(self) -> int:
        return self._index.count

    def expand(self, states: Ints) -> Matrix:
        """Find the moves out of these states. Returns their weights, with a row for each state."""
        rows = _unpack(self._index.words.take(states, axis=0), self._size, self._type)
        moves = self._dynamics.moves(rows)
        targets = self._index.numbers(moves.targets)
        real = (targets != states[moves.origins]) & (moves.weights > 0)
        self._move_count += int(real.sum())
        limits.check(self._move_count, self._dynamics.most_moves, "moves between states")
        cells = moves.origins[real].astype(np.int32), targets[real]
        shape = len(states), limits.MAX_STATES
        self._parts.append(sparse.csr_array((moves.weights[real], cells), shape=shape))
        self._durations.append(np.broadcast_to(moves.durations, len(states)))
        self._expanded.append(states)
        return self._parts[-1]

    def graph(self) -> StateGraph:
        """A state that has not been expanded has no moves."""
        count, expanded = self.count, np.concatenate(self._expanded)
        weights, durations = sparse.vstack(self._parts, format="csr"), np.zeros(count)
        durations[expanded] = np.concatenate(self._durations)
        if (np.diff(expanded) < 0).any():
            weights, expanded = weights[expanded.argsort()], np.sort(expanded)
        bounds = np.zeros(count + 1, weights.indptr.dtype)
        bounds[expanded + 1] = weights.indptr[1:]
        cells = weights.data, weights.indices, np.maximum.accumulate(bounds)
        weights, words = sparse.csr_array(cells, shape=(count, count)), self._index.words[:count]
        is_cut = np.ones(count, bool)
        is_cut[expanded] = False
        return StateGraph(
            words, self._size, self._type, weights, durations, self._start_count, is_cut
        )


def explore(
    dynamics: Dynamics,
    starts: Rows,
    most_moves: int = limits.MAX_MOVES,
    most_states: int = limits.MAX_STATES,
) -> StateGraph:
    """Find every state that the starts can reach, by breadth-first search."""
    search, done, depth = Search(dynamics, starts, most_moves, most_states), 0, 0
    while done < search.count:
        last = min(search.count, done + search.batch_size)
        depth += last == search.count
        limits.check(depth, dynamics.most_steps, "steps from the start to an end")
        search.expand(np.arange(done, last))
        done = last
    return search.graph()
