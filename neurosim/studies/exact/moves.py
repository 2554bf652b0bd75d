"""The transitions of the Markov chain: where each clock can take a state in one step.

A step is one flip under Poisson clocks, and one unit of time under the other clocks.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.kernels import goes_high
from neurosim.model.clocks import Clock, Poisson, Sweep, Synchronous, check_clock
from neurosim.model.network import Network
from neurosim.studies.exact import limits

_MOST_SHUFFLED = 8  # neurons; one sweep has up to 6 ** N combinations of start and progress

# States of the chain, one in each row. A row starts with the bits of the neurons. If links have
# delay or loss, the views and messages follow.
Rows = NDArray[Any]


class Moves(NamedTuple):
    origins: Ints  # for each move, the row of the state that it starts from
    targets: Rows  # some may equal their origin
    weights: Floats  # rates, or probabilities for a step of one unit
    # For each origin, the mean part of the step that passes before a fixed point is reached.
    durations: Floats | float = 1.0


class Dynamics(ABC):
    is_random = True

    def __init__(self, network: Network, temperature: float, free: Flags) -> None:
        self.network, self.temperature, self.free = network, temperature, free
        self._integers = network._integers if network._has_matrix else network._arithmetic
        self.most_moves, self.most_steps = limits.MAX_MOVES, limits.MAX_DEPTH
        self.most_states = limits.MAX_STATES

    @abstractmethod
    def moves(self, states: Rows) -> Moves: ...

    def _flip_probabilities(
        self, sums: Any, highs: Any, neurons: Any = slice(None)
    ) -> tuple[Floats, Floats]:
        """The probabilities that a waking neuron flips and that it stays, by the engines' rule."""
        rule, fields = self._integers.rule, self._integers.fields(sums, neurons)
        if not self.temperature:
            flips = (goes_high(fields, 0.0, highs, rule.tie) != highs) & self.free[neurons]
            return flips.astype(float), (~flips).astype(float)
        with np.errstate(over="ignore"):
            log_odds = fields * (1 - 2 * highs) * (1 - rule.low) / self.temperature
        log_odds = np.where(self.free[neurons], log_odds, -np.inf)
        return expit(log_odds), expit(-log_odds)  # 1 - p would lose a small probability

    def _check_moves(self, moves: float) -> None:
        limit = min(self.most_moves, limits.MAX_VALUES // self.network.size)
        limits.check(moves, limit, "moves between states")


def _branch(moves: Moves, neurons: Any, flip: Floats, stay: Floats) -> tuple[Moves, Ints]:
    """Split each move in two: one where a neuron flips, and one where it stays.

    Also returns, for each new move, the number of the move that it came from.
    """
    staying, flipping = np.flatnonzero(stay), np.flatnonzero(flip)
    parents = np.concatenate([staying, flipping])
    targets = moves.targets.take(parents, axis=0)
    targets[
        np.arange(len(staying), len(parents)), neurons[flipping] if np.ndim(neurons) else neurons
    ] ^= 1
    weights = moves.weights[parents] * np.concatenate([stay[staying], flip[flipping]])
    return Moves(moves.origins[parents], targets, weights), parents


def _identity_moves(states: Bits) -> Moves:
    return Moves(np.arange(len(states)), states, np.ones(len(states)))


class PoissonDynamics(Dynamics):
    """Glauber dynamics in continuous time: one neuron flips at a time."""

    def __init__(self, network: Network, temperature: float, free: Flags, rates: Floats) -> None:
        super().__init__(network, temperature, free & (rates > 0))
        self._rates = rates

    def moves(self, states: Bits) -> Moves:
        flip, _ = self._flip_probabilities(self._integers.sums(states), states)
        cells = np.flatnonzero(flip != 0)
        self._check_moves(len(cells))
        origins, neurons = np.divmod(cells, states.shape[1])
        targets = states.take(origins, axis=0)
        targets[np.arange(len(origins)), neurons] ^= 1
        return Moves(origins, targets, flip.ravel()[cells] * self._rates[neurons])


class SynchronousDynamics(Dynamics):
    """Parallel (Little) dynamics: at each step, each neuron wakes with probability `share`."""

    def __init__(self, network: Network, temperature: float, free: Flags, share: float) -> None:
        super().__init__(network, temperature, free & (share > 0))
        self._share, self.is_random = share, share < 1 or temperature > 0
        if not temperature:
            self.most_moves = min(self.most_moves, limits.MAX_BRANCHING_MOVES)

    def moves(self, states: Bits) -> Moves:
        flip, stay = self._flip_probabilities(self._integers.sums(states), states)
        flip, stay = self._share * flip, np.where(flip > 0, 1 - self._share + self._share * stay, 1)
        undecided = (flip > 0) & (stay > 0)
        self._check_moves((2.0 ** np.minimum(undecided.sum(axis=1), 100)).sum())
        moves = _identity_moves(states ^ (stay == 0))
        flip, stay = flip * undecided, np.where(undecided, stay, 1)
        for neuron in np.flatnonzero(undecided.any(axis=0)):
            moves, _ = _branch(
                moves, neuron, flip[moves.origins, neuron], stay[moves.origins, neuron]
            )
        return moves


class SweepDynamics(Dynamics):
    """Sequential updates in a fixed order. Above temperature 0, systematic-scan Gibbs sampling."""

    def __init__(self, network: Network, temperature: float, free: Flags) -> None:
        super().__init__(network, temperature, free)
        self.is_random = temperature > 0
        # A step costs N updates, so a larger network is allowed fewer steps.
        self.most_steps = max(50, 10 * self.most_steps // (10 + network.size))

    @cached_property
    def _incoming(self) -> Any:
        """The integer weights with a row per receiving neuron, including self-connections."""
        links = self._integers.by_listener(self._integers.wiring.weights.astype(np.int64))
        return sparse.csr_array(links + sparse.diags_array(self._integers.rule.own, dtype=np.int64))

    def _sums_for(self, neuron: Any, states: Bits) -> Any:
        """What one neuron's field follows from, in each state."""
        if not self.network._has_matrix:
            return self._integers.sums(states)
        matrix, low = self._incoming, self._integers.rule.low
        links = slice(*matrix.indptr[neuron : neuron + 2])
        weights = matrix.data[links]
        highs = np.einsum("ij,j->i", states[:, matrix.indices[links]], weights)
        return (1 - low) * highs + low * weights.sum()

    def moves(self, states: Bits) -> Moves:
        moves = _identity_moves(states)
        for neuron in np.flatnonzero(self.free):
            sums = self._sums_for(neuron, moves.targets)
            moves, _ = _branch(
                moves, neuron, *self._flip_probabilities(sums, moves.targets[:, neuron], neuron)
            )
        if self.temperature:
            return moves
        # If a sweep ends at a fixed point, count its time only up to its last flip.
        size, ends = states.shape[1], moves.targets[moves.origins.argsort()]
        last_flips = size - (ends != states)[:, ::-1].argmax(axis=1)
        is_unstable = self._integers.has_unstable_neuron(ends, self._integers.sums(ends), self.free)
        return moves._replace(durations=np.where(is_unstable, 1.0, last_flips / size))


class ShuffledSweepDynamics(Dynamics):
    """Sequential updates, in a new random order in each sweep."""

    def moves(self, states: Bits) -> Moves:
        size, integers = states.shape[1], self._integers
        if size > _MOST_SHUFFLED:
            raise limits.refuse(f"a shuffled sweep may have {_MOST_SHUFFLED} neurons; got {size}")
        bits = 1 << np.arange(size)
        moves, woken = _identity_moves(states), np.zeros(len(states), np.int64)
        durations = np.zeros(len(states))
        for waiting in range(size, 0, -1):
            sums = integers.sums(moves.targets)
            unsettled = moves.weights * integers.has_unstable_neuron(moves.targets, sums, self.free)
            durations += np.bincount(moves.origins, unsettled, len(states)) / size
            flip, stay = self._flip_probabilities(sums, moves.targets)
            rows, neurons = np.nonzero(woken[:, None] & bits == 0)
            choices = Moves(moves.origins[rows], moves.targets[rows], moves.weights[rows] / waiting)
            moves, parents = _branch(choices, neurons, flip[rows, neurons], stay[rows, neurons])
            woken = (woken[rows] | bits[neurons])[parents]
            # Merge orders that have the same start, the same woken neurons and the same state.
            keys = (moves.origins << size | woken) << size | moves.targets @ bits
            _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
            weights = np.bincount(merged, moves.weights).astype(float)
            moves, woken = Moves(moves.origins[kept], moves.targets[kept], weights), woken[kept]
        return moves._replace(durations=durations)


def dynamics_of(network: Network, clock: Clock, temperature: float, free: Flags) -> Dynamics:
    clock = check_clock(clock, network)
    if isinstance(clock, Poisson):
        rates = checks.per_neuron("rate", clock.rate, network.size)
        return PoissonDynamics(network, temperature, free, rates)
    if isinstance(clock, Synchronous):
        return SynchronousDynamics(network, temperature, free, clock.probability)
    if not isinstance(clock, Sweep):
        raise ValueError(
            f"exact covers the clocks Poisson, Synchronous and Sweep; got {checks.show(clock)}. "
            "Use ns.ensemble for the others"
        )
    if not clock.shuffle or network.size == 1:
        return SweepDynamics(network, temperature, free)
    return ShuffledSweepDynamics(network, temperature, free)
