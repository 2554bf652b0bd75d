"""Averages over time, worked out from flips as they come.

Over a window of length L, a quantity that changes in jumps adds up to its last value times L, less
each jump times its time. So a flip costs only as much as it changes, and a quiet wake nothing.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats, Ints, Sums
from neurosim.engines.compiled import CompiledEngine
from neurosim.kernels import Flips, Rule, Wiring
from neurosim.kernels.jit import compiled_when_busy
from neurosim.kernels.rule import apply_change, change_to
from neurosim.model.network import Network
from neurosim.studies.plan import Plan
from neurosim.studies.sampling.state_space import StateSpace


@compiled_when_busy(lambda counts, flips, times, *rest: len(times) * (1 + rest[-1].shape[2]))
def _accumulate_values(
    counts: Ints, flips: Flips, times: Floats, low: int, values: Floats, owed: Floats, pairs: Floats
) -> None:
    """By time t, neuron j's value has added up to `values[j] * t - owed[j]`.

    `pairs` has a matrix for each run, or one that all runs share.
    """
    first = 0
    for run in range(len(counts)):
        own_values, own_owed = values[run], owed[run]
        for k in range(first, first + counts[run]):
            neuron, time = flips.neurons[k], times[k]
            jump = (2.0 * flips.highs[k] - 1.0) * (1 - low)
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
    counts: Ints, flips: Flips, times: Floats, wiring: Wiring, rule: Rule, sums: Sums, owed: Floats
) -> None:
    """It keeps true sums of its own: the engine's are on views, which may be stale."""
    first = 0
    for run in range(len(counts)):
        totals, debt = sums[run], 0.0
        for k in range(first, first + counts[run]):
            neuron, jump = flips.neurons[k], change_to(rule, flips.highs[k])
            own = jump * int(rule.own[neuron])
            field = (int(totals[neuron]) + own / 2) / rule.scales[neuron] - rule.thresholds[neuron]
            debt -= jump * field * times[k]
            apply_change(wiring, rule, neuron, jump, totals)
        owed[run] += debt
        first += counts[run]


class TimeAverage(ABC):
    """Follows an engine through one window. Times are as `Window.before` gives them."""

    @abstractmethod
    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        """Take in what `Engine.advance` gave."""

    @abstractmethod
    def close(self, length: int) -> Floats:
        """The averages, with a row per run."""


class Means(TimeAverage):
    def __init__(self, engine: CompiledEngine) -> None:
        coding, (runs, size) = engine.batch.network._coding, engine.states.shape
        self._low, self._values = coding.low, coding.values(engine.states).astype(float)
        self._owed, self._pairs = np.zeros((runs, size)), np.zeros((1, size, 0))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        _accumulate_values(counts, flips, times, self._low, self._values, self._owed, self._pairs)

    def _singles(self, length: int) -> Floats:
        return self._values * length - self._owed

    def close(self, length: int) -> Floats:
        return self._singles(length) / length


class Products(Means):
    """s_i s_j for every i and j."""

    def __init__(self, engine: CompiledEngine) -> None:
        super().__init__(engine)
        self._pairs = np.zeros((*engine.states.shape, engine.states.shape[1]))

    def close(self, length: int) -> Floats:
        return (self._values[:, :, None] * self._singles(length)[:, None] - self._pairs) / length


class PooledProducts(Means):
    """s_i s_j of all runs together, which spares a matrix for each. `totals` gives them."""

    def __init__(self, engine: CompiledEngine) -> None:
        super().__init__(engine)
        self._pairs = np.zeros((1, engine.states.shape[1], engine.states.shape[1]))

    def totals(self, length: int) -> Floats:
        """Over time and runs, with the values on the diagonal. Whole sums keep ties exact."""
        singles = self._singles(length)
        products = self._values.T @ singles - self._pairs[0]
        np.fill_diagonal(products, singles.sum(axis=0))
        return products


class Visits(TimeAverage):
    """Being in each state of a space. `rows` are the engine's runs among the space's starts."""

    def __init__(self, engine: CompiledEngine, space: StateSpace, rows: Ints) -> None:
        self._place_values, self._numbers = space.place_values, space.numbers(engine.states, rows)
        self._stays = np.zeros((len(rows), space.size))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        _accumulate_states(counts, flips, times, self._place_values, self._numbers, self._stays)

    def close(self, length: int) -> Floats:
        self._stays[np.arange(len(self._numbers)), self._numbers] += length
        return self._stays / length


def energy_unit(network: Network) -> float:
    """A power of two in step with the weights, in which squares of energies stay finite."""
    return math.ldexp(1.0, math.frexp(max(network._integers.rule.margins.max(), 1e-250))[1])


class Energy(TimeAverage):
    """In units of `energy_unit`."""

    def __init__(self, engine: CompiledEngine) -> None:
        self._unit = energy_unit(engine.batch.network)
        self._integers, self._states = engine.batch.network._symmetric_integers, engine.states
        self._sums, self._owed = self._integers.sums(engine.states), np.zeros(len(engine.states))

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        integers, times = self._integers, times / self._unit
        _accumulate_energy(
            counts, flips, times, integers.wiring, integers.rule, self._sums, self._owed
        )

    def close(self, length: int) -> Floats:
        return self._integers.energies(self._states, self._sums) / self._unit - self._owed / length


class Window(NamedTuple):
    """The ticks that count: all from `begin` to `end`, or one look after `every` so many."""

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


def follow(
    plan: Plan, engine: CompiledEngine, averages: Sequence[TimeAverage], window: Window
) -> None:
    """Play to the end of the window."""

    def accumulate(counts: Ints, flips: Flips) -> None:
        times = window.before(flips.ticks)
        for average in averages:
            average.accumulate(counts, flips, times)

    plan.advance_all(engine, window.end, accumulate)
