"""The graph of the states that can be reached from some starts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim import kernels
from neurosim.kernels import Bits, Floats, Keys
from neurosim.studies.exact import limits
from neurosim.studies.exact.moves import Dynamics

_VALUES_PER_STEP = 1 << 17


def _unpack(words: Keys, size: int) -> Bits:
    octets = words.astype("<u8", copy=False).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=size, bitorder="little").view(np.int8)


class StateGraph(NamedTuple):
    """States are numbered as they were found, the starts first."""

    words: Keys  # a row of packed bits per state
    size: int
    weights: (
        "sparse.csr_array[np.float64, tuple[int, int]]"  # [from, to]; none from a state to itself
    )
    durations: Floats  # see `Moves`

    def bits(self, states: slice | NDArray[np.integer] = slice(None)) -> Bits:
        return _unpack(self.words[states], self.size)


class _Register:
    """Gives each different state a number."""

    def __init__(self, size: int) -> None:
        self._limit = min(limits.MAX_STATES, limits.MAX_VALUES // size)
        self.words = np.empty((0, -(-size // 64)), np.uint64)
        self._slots = np.empty(0, np.int32)
        self.count = 0

    def numbers(self, states: Bits) -> kernels.Neurons:
        if (needed := min(self.count + len(states), self._limit + 1)) > len(self.words):
            known, room = self.words[: self.count], 1 << needed.bit_length()
            self.words = np.empty((min(room, self._limit + 1), known.shape[1]), np.uint64)
            self._slots, self.count = np.full(2 * room, -1, np.int32), 0
            self._enter(known)
        words = np.empty((len(states), self.words.shape[1]), np.uint64)
        kernels.pack_states(states, words)
        return self._enter(words)

    def _enter(self, words: Keys) -> kernels.Neurons:
        numbers = np.empty(len(words), np.int32)
        self.count = kernels.number_rows(self._slots, self.words, self.count, words, numbers)
        limits.check(self.count, self._limit, "states within reach")
        return numbers


def every_state(template: Bits, varying: NDArray[np.integer]) -> Bits:
    """All settings of some neurons, counting up in binary with the first as the highest bit."""
    states = np.tile(template, (1 << len(varying), 1))
    for place, neuron in enumerate(varying):
        states.reshape(1 << place, 2, -1, len(template))[:, :, :, neuron] = [[0], [1]]
    return states


def explore(dynamics: Dynamics, starts: Bits) -> StateGraph:
    size = starts.shape[1]
    register = _Register(size)
    register.numbers(starts)
    parts, durations, done, move_count = [], [], 0, 0
    while done < register.count:
        last = min(register.count, done + max(1, _VALUES_PER_STEP // size))
        moves = dynamics.moves(_unpack(register.words[done:last], size))
        targets = register.numbers(moves.targets)
        real = (targets != done + moves.origins) & (moves.weights > 0)
        move_count += int(real.sum())
        limits.check(move_count, limits.MAX_MOVES, "moves between states")
        cells = moves.origins[real].astype(np.int32), targets[real]
        shape = last - done, limits.MAX_STATES
        parts.append(sparse.csr_array((moves.weights[real], cells), shape=shape))
        durations.append(np.broadcast_to(moves.durations, last - done))
        done = last
    weights = sparse.vstack(parts, format="csr")
    weights = sparse.csr_array((weights.data, weights.indices, weights.indptr), shape=(done, done))
    return StateGraph(register.words[:done], size, weights, np.concatenate(durations))
