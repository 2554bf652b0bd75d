"""Everything that some order of waking can do, when one neuron or none wakes at each whole time.

With a whole delay D, a waking neuron sees the others as they were D steps ago. So the last D
states decide what can happen next. Such a list of states is called a configuration here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Flags, Ints
from neurosim._support.chunks import blocks
from neurosim.kernels import goes_high
from neurosim.model.network import Network
from neurosim.studies.exact import limits
from neurosim.studies.exact.graph import explore
from neurosim.studies.exact.moves import Dynamics, Moves
from neurosim.studies.exact.ternary import TernaryState

MAX_DELAY = 1000
# For delays above 1. Each takes about a second to reach, so that a refusal comes quickly.
MAX_STEPS = 6_000_000
MAX_STEP_VALUES = 400_000_000  # steps times the values that each step handles

NOBODY = -1  # in place of a neuron, for a step in which none flips


class _DelayedSteps(Dynamics):
    """A configuration is a row of bits: the active neurons' states, from the newest to the oldest.

    The weight of a move says who flips: 1 for nobody, and 2 + k for active neuron number k.
    """

    def __init__(self, network: Network, start: Bits, active: Flags) -> None:
        super().__init__(network, 0, active)
        self._start, self._active = start, np.flatnonzero(active)

    def unstable(self, configurations: Bits) -> Flags:
        """For each configuration, the active neurons that would flip if they woke next."""
        integers, count = self.network._arithmetic, len(self._active)
        unstable = np.empty((len(configurations), count), bool)
        for rows in blocks(len(configurations), self.network.size):
            newest, oldest = configurations[rows, :count], configurations[rows, -count:]
            views = np.tile(self._start, (len(oldest), 1))
            views[:, self._active] = oldest
            sums = integers.sums(views)
            if integers.rule.own.any():  # a neuron knows its own value without delay
                own = integers.rule.own[self._active] * (1 - integers.rule.low)
                sums[:, self._active] += own * (newest - oldest)
            fields = integers.fields(sums)[:, self._active]
            unstable[rows] = goes_high(fields, 0.0, newest, integers.rule.tie) != newest
        return unstable

    def moves(self, states: Bits) -> Moves:
        count = len(self._active)
        origins, neurons = np.nonzero(self.unstable(states))
        limits.check(len(origins), limits.MAX_VALUES // states.shape[1], "moves between states")
        aged = np.hstack([states[:, :count], states[:, :-count]])
        waiting = np.flatnonzero((aged != states).any(axis=1))
        origins = np.concatenate([origins, waiting])
        targets = aged.take(origins, axis=0)
        targets[np.arange(len(neurons)), neurons] ^= 1
        return Moves(origins, targets, np.concatenate([neurons + 2.0, np.ones(len(waiting))]))


def active_neurons(network: Network, start: Bits, free: Flags) -> Flags:
    """The neurons that might flip under some timing. The others are proved never to flip."""
    if not network._has_matrix:
        return free & (not network.is_stable(start == 1, ~free))
    ternary = TernaryState(network._integers, start)
    ternary.widen(free)
    return ternary.unknown


class OrderGraph:
    """The configurations that a start can reach. Number 0 is the start, which must be unstable.

    `steps[a, b]` is not zero if one unit of time can lead from a to another configuration b.
    """

    def __init__(self, network: Network, start: Bits, active: Flags, delay: int) -> None:
        self.active, self._start = np.flatnonzero(active), start
        self._dynamics = _DelayedSteps(network, start, active)
        width = len(self.active) * delay
        limits.check(width, MAX_STEP_VALUES // 100, "values in one configuration")
        most_steps = limits.MAX_MOVES
        if delay > 1:
            most_steps = min(MAX_STEPS, MAX_STEP_VALUES // (width + network.size))
        first = np.tile(start[active], (1, delay))
        self._graph = explore(self._dynamics, first, most_steps, limits.MAX_VALUES // network.size)
        self.steps = self._graph.weights

    def states(self, configurations: NDArray[np.integer]) -> Bits:
        """The newest state of each configuration, for the whole network."""
        states = np.tile(self._start, (len(configurations), 1))
        states[:, self.active] = self._graph.bits(configurations)[:, : len(self.active)]
        return states

    def unstable(self, configurations: NDArray[np.integer]) -> Flags:
        """For each configuration, the active neurons that would flip if they woke next."""
        return self._dynamics.unstable(self._graph.bits(configurations))

    def is_quiet(self, configurations: NDArray[np.integer]) -> Flags:
        """Whether no news is in flight, so that a step without a flip changes nothing."""
        bits, count = self._graph.bits(configurations), len(self.active)
        return (bits[:, count:] == bits[:, :-count]).all(axis=1)

    def flips_along(self, path: Ints) -> Ints:
        """For each step of a path, the neuron that flips, or NOBODY."""
        changes = np.diff(self._graph.bits(path)[:, : len(self.active)], axis=0) != 0
        return np.where(changes.any(axis=1), self.active[changes.argmax(axis=1)], NOBODY)


def flipper_of(weights: NDArray[Any]) -> Ints:
    """For entries of `steps`, who flips: a place among the active neurons, or NOBODY."""
    return weights.astype(np.int64) - 2


def path_to(end: int, previous: NDArray[np.integer]) -> Ints:
    """The path from the root of a breadth-first search, given each node's predecessor."""
    path = [end]
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return np.array(path[::-1])


def wakes_of(schedule: Ints) -> tuple[Ints, Ints | None]:
    """The neurons and times of an `Order`, from a neuron or NOBODY for each whole time."""
    times = np.flatnonzero(schedule != NOBODY) + 1
    has_pause = times.max(initial=0) > len(times)
    return schedule[times - 1], times if has_pause else None
