"""Averages over time, worked out from flips as they come.

Take a quantity that changes in jumps, and a window of length L. Its integral over the window is its
last value times L, minus the sum of each jump times the time of that jump. The code calls this sum
`owed`. So a flip costs work only for what it changes, and a wake without a flip costs none.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from neurosim._support.arrays import Floats, Ints, Sums
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.engines.base import Engine
from neurosim.kernels import Flips, Rule, Wiring
from neurosim.kernels.jit import compiled_when_busy
from neurosim.kernels.rule import apply_change, change_to, fill_earlier_states, fill_true_sums
from neurosim.model.network import Network
from neurosim.results.logs import part_of
from neurosim.results.state_history import graded_deltas
from neurosim.studies.plan import Plan
from neurosim.studies.sampling.state_space import StateSpace

# Less scatter than this is no sign that runs disagree. In the energy it may be rounding, and in a
# bit it may be a few brief flips of a neuron that is nearly constant.
_ENERGY_RESOLUTION, _BIT_RESOLUTION = 1e-6, 0.005


@compiled_when_busy(lambda counts, flips, times, *rest: len(times) * (1 + rest[-1].shape[2]))
def _accumulate_values(
    counts: Ints, flips: Flips, times: Floats, low: int, values: Floats, owed: Floats, pairs: Floats
) -> None:
    """By time t, neuron j's value has added up to `values[j] * t - owed[j]`.

    `pairs` has a matrix for each run, or one that all runs share. `low` is the value that
    a state of 0 stands for. It is 0 for graded neurons, whose states are their values.
    """
    first = 0
    for run in range(len(counts)):
        own_values, own_owed = values[run], owed[run]
        for k in range(first, first + counts[run]):
            neuron, time = flips.neurons[k], times[k]
            jump = float(flips.states[k]) * (1 - low) + low - own_values[neuron]
            own_values[neuron] += jump
            own_owed[neuron] += jump * time
            row = pairs[run % len(pairs), neuron]
            for other in range(len(row)):
                row[other] += jump * (own_values[other] * time - own_owed[other])
        first += counts[run]


@compiled_when_busy(lambda counts, flips, times, *_: len(times))
def _accumulate_states(
    counts: Ints, flips: Flips, times: Floats, place_values: Ints, numbers: Ints, stays: Floats
) -> None:
    first = 0
    for run in range(len(counts)):
        number, row = numbers[run], stays[run]
        for k in range(first, first + counts[run]):
            row[number] += times[k]
            number ^= place_values[flips.neurons[k]]
            row[number] -= times[k]
        numbers[run] = number
        first += counts[run]


@compiled_when_busy(
    lambda counts, flips, times, wiring, *_: (
        len(times) * (1 + len(wiring.weights) // len(wiring.starts))
    )
)
def _accumulate_energy(
    counts: Ints,
    flips: Flips,
    times: Floats,
    wiring: Wiring,
    rule: Rule,
    sums: Sums,
    owed: Floats,
    changes: Floats,
) -> None:
    """Also write the change of energy at each flip into `changes`.

    This keeps its own true sums. The engine's sums come from views, which may be stale.
    """
    first = 0
    for run in range(len(counts)):
        totals, debt = sums[run], 0.0
        for k in range(first, first + counts[run]):
            neuron, jump = flips.neurons[k], change_to(rule, flips.states[k])
            own = jump * int(rule.own[neuron])
            field = (int(totals[neuron]) + own / 2) / rule.scales[neuron] - rule.thresholds[neuron]
            changes[k] = -jump * field
            debt += changes[k] * times[k]
            apply_change(wiring, rule, neuron, 0, jump, totals)
        owed[run] += debt
        first += counts[run]


@compiled_when_busy(lambda counts, flips, changes, *_: len(changes))
def _accumulate_blocks(
    counts: Ints,
    flips: Flips,
    changes: Floats,
    jumps: Floats,
    begin: int,
    length: float,
    steps: Floats,
) -> None:
    """`steps` holds the difference between each block's average and that of the block before.

    A jump counts in part for the block in which it comes, and in full from the next block on.
    """
    first = 0
    for run in range(len(counts)):
        table = steps[run]
        for k in range(first, first + counts[run]):
            place = (flips.ticks[k] - begin) / length
            block = min(int(place), len(table) - 2)
            passed, column, jump = place - block, 1 + flips.neurons[k], jumps[k]
            table[block, 0] += changes[k] * (1 - passed)
            table[block + 1, 0] += changes[k] * passed
            table[block, column] += jump * (1 - passed)
            table[block + 1, column] += jump * passed
        first += counts[run]


class Follower(Protocol):
    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        """Take in what `Engine.advance` gave. Times are as `Window.before` gives them."""


class TimeAverage(Follower, ABC):
    """Follows an engine through one window."""

    @abstractmethod
    def close(self, length: int) -> Floats:
        """The averages, with a row per run."""


class Means(TimeAverage):
    """s_i for every i."""

    def __init__(self, engine: Engine) -> None:
        coding, (runs, size) = engine.batch.network._coding, engine.states.shape
        self._low = 0 if engine.batch.population.is_graded else coding.low
        self._values = coding.values(engine.states).astype(float)
        self._owed, self._pairs = np.zeros((runs, size)), np.zeros((1, size, 0))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        _accumulate_values(counts, flips, times, self._low, self._values, self._owed, self._pairs)

    def _singles(self, length: int) -> Floats:
        return self._values * length - self._owed

    def close(self, length: int) -> Floats:
        return self._singles(length) / length


class Products(Means):
    """s_i s_j for every i and j."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._pairs = np.zeros((*engine.states.shape, engine.states.shape[1]))

    def close(self, length: int) -> Floats:
        return (self._values[:, :, None] * self._singles(length)[:, None] - self._pairs) / length


class PooledProducts(Means):
    """s_i s_j, added up over all runs in one matrix to save memory. `totals` gives the sums."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._pairs = np.zeros((1, engine.states.shape[1], engine.states.shape[1]))

    def totals(self, length: int) -> Floats:
        """The sums over time and runs, with the sums of s_i on the diagonal.

        They are whole numbers, so two phases of learning that tie do so exactly.
        """
        singles = self._singles(length)
        products = self._values.T @ singles - self._pairs[0]
        np.fill_diagonal(products, singles.sum(axis=0))
        return products


class Visits(TimeAverage):
    """The share of time in each state. `rows` says which of the space's starts the runs have."""

    def __init__(self, engine: Engine, space: StateSpace, rows: Ints) -> None:
        self._place_values, self._numbers = space.place_values, space.numbers(engine.states, rows)
        self._stays = np.zeros((len(rows), space.size))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        _accumulate_states(counts, flips, times, self._place_values, self._numbers, self._stays)

    def close(self, length: int) -> Floats:
        self._stays[np.arange(len(self._numbers)), self._numbers] += length
        return self._stays / length


def energy_unit(network: Network) -> float:
    """A power of two near the largest possible field. In this unit, squared energies are finite."""
    fields = network._field_bounds()
    return math.ldexp(1.0, math.frexp(max(fields.max(), 1e-250))[1])


class BlockAverages:
    """The energy and each neuron's bit, averaged over each of `count` equal blocks of a window.

    The energy is in the first column, in the given unit. In place of a bit, a graded neuron has its
    value on a scale from 0 to 1. `Energy` passes the flips on to it.
    """

    def __init__(self, engine: Engine, window: "Window", count: int, unit: float) -> None:
        runs, size = engine.states.shape
        self._window, self._count = window, count
        self._steps = np.zeros((runs, count + 1, 1 + size))
        self._steps[:, 0, 0] = (
            engine.batch.population.energies(engine.network, engine.states) / unit
        )
        self._steps[:, 0, 1:] = (engine.network._coding.spins(engine.states) + 1) / 2
        self.resolutions = np.append(_ENERGY_RESOLUTION, np.full(size, _BIT_RESOLUTION))

    def accumulate(self, counts: Ints, flips: Flips, energy_changes: Floats, jumps: Floats) -> None:
        begin, length = self._window.begin, self._window.length / self._count
        _accumulate_blocks(counts, flips, energy_changes, jumps, begin, length, self._steps)

    def close(self) -> Floats:
        """The averages, indexed by run, block and column."""
        for block in range(1, self._count):  # several times as fast as cumsum along this axis
            self._steps[:, block] += self._steps[:, block - 1]
        return self._steps[:, :-1]


class Energy(TimeAverage):
    """The energy, in the unit that `energy_unit` gave."""

    def __init__(self, engine: Engine, unit: float, blocks: BlockAverages | None) -> None:
        self._unit, self._blocks = unit, blocks
        self._integers, self._states = engine.batch.network._energy_integers(), engine.states
        self._sums, self._owed = self._integers.sums(engine.states), np.zeros(len(engine.states))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        wiring, rule, changes = self._integers.wiring, self._integers.rule, np.empty(len(times))
        if isinstance(self._integers, OverlapNetwork):
            changes = self._integers.follow(counts, flips, self._sums)[1]
            runs = np.arange(len(counts)).repeat(counts)
            self._owed += np.bincount(runs, changes * (times / self._unit), len(counts))
        else:
            _accumulate_energy(
                counts, flips, times / self._unit, wiring, rule, self._sums, self._owed, changes
            )
        if self._blocks:
            self._blocks.accumulate(counts, flips, changes / self._unit, 2.0 * flips.states - 1)

    def close(self, length: int) -> Floats:
        return self._integers.energies(self._states, self._sums) / self._unit - self._owed / length


class GradedEnergy(TimeAverage):
    """The same for graded neurons. It includes Hopfield's integral of the inverse activation."""

    def __init__(self, engine: Engine, unit: float, blocks: BlockAverages | None) -> None:
        self._unit, self._blocks, self._states = unit, blocks, engine.states.copy()
        self._network, self._population = engine.network, engine.batch.population
        self._integers = engine.network._energy_integers(real=True)
        self._sums, self._owed = self._integers.sums(engine.states), np.zeros(len(engine.states))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        earlier, true_sums = np.empty(len(times)), np.zeros(len(times), self._sums.dtype)
        fill_earlier_states(counts, flips, self._states.copy(), earlier)
        wiring, rule, lasts = self._integers.wiring, self._integers.rule, counts.cumsum()
        for run in np.flatnonzero(counts):
            rows = slice(lasts[run] - counts[run], lasts[run])
            now = self._states[run], self._sums[run]
            fill_true_sums(wiring, rule, part_of(flips, rows), *now, true_sums[rows])
        changes = graded_deltas(self._population, self._integers, flips, earlier, true_sums)
        changes /= self._unit
        self._owed += np.bincount(
            np.arange(len(counts)).repeat(counts), changes * times, len(counts)
        )
        if self._blocks:
            jumps = (flips.states - earlier) / (1 - self._network._coding.low)
            self._blocks.accumulate(counts, flips, changes, jumps)

    def close(self, length: int) -> Floats:
        energies = self._population.energies(self._network, self._states, self._sums)
        return energies / self._unit - self._owed / length


class Window(NamedTuple):
    """The ticks that count: all from `begin` to `end`, or only the last of `every` so many."""

    begin: int
    end: int
    every: int | None = None

    @property
    def length(self) -> int:
        return (self.end - self.begin) // (self.every or 1)

    def before(self, ticks: Ints) -> Floats:
        """How much of the length has passed when flips come at these ticks."""
        passed = ticks - self.begin
        return np.maximum((passed - 1) // self.every if self.every else passed, 0, dtype=float)


def follow(plan: Plan, engine: Engine, averages: Sequence[Follower], window: Window) -> None:
    """Play to the end of the window, and pass every flip to the averages."""

    def accumulate(counts: Ints, flips: Flips) -> None:
        times = window.before(flips.ticks)
        for average in averages:
            average.accumulate(counts, flips, times)

    plan.advance_all(engine, window.end, accumulate)
