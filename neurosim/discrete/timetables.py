"""A clock's wakes for a batch of runs, handed out a stretch of time at a time.

How time is cut into stretches never changes the wakes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neurosim import kernels
from neurosim._support.arrays import NEVER, Floats, Ints, Keys, Neurons
from neurosim.discrete.seeds import shuffles, uniforms
from neurosim.discrete.ticks import MAX_TICK, MAX_TIME, TICKS_PER_UNIT, to_ticks

Stretch = tuple[Ints, Ints, Neurons]  # the number of wakes in each row, their ticks and neurons


class Timetable(ABC):
    """Times are in ticks."""

    gap: float  # the mean time from one wake to the next, anywhere in the network
    pace: float  # the mean wait of the slowest neuron that wakes at all
    period: int | None = None  # after which the wakes repeat; None if they are random or end
    steady_from = 0  # when that repetition begins
    end = NEVER  # the last wake
    longest_stretch = MAX_TICK

    def span(self, wakes: int) -> int:
        """The ticks in which a run has about this many wakes."""
        return int(min(wakes * self.gap, self.longest_stretch - 1)) + 1

    @abstractmethod
    def between(self, runs: Ints, after: int, until: int) -> Stretch:
        """The wakes in (`after`, `until`], where `after` is the previous call's `until`."""


class PoissonTimes(Timetable):
    def __init__(self, rates: Floats, keys: Keys) -> None:
        size, cumulative = len(rates), rates.cumsum()
        self.gap = TICKS_PER_UNIT / max(float(cumulative[-1]), 1e-200)
        self.pace = TICKS_PER_UNIT / max(float(rates[rates > 0].min()), 1e-200)
        shares = np.empty(0) if (rates == rates[0]).all() else cumulative / cumulative[-1]
        guide = np.searchsorted(shares, np.arange(len(shares)) / size, "right")
        self._rates = kernels.Rates(size, self.gap, shares, guide)
        self._keys = keys
        self._drawn = np.zeros(len(keys), np.int64)
        self._previous = np.zeros(len(keys), np.int64)

    def between(self, runs: Ints, after: int, until: int) -> Stretch:
        expected = (until - after) / self.gap
        width = int(expected + 5 * math.sqrt(expected)) + 4
        state = self._keys[runs], self._drawn[runs], self._previous[runs]
        counts = np.empty(len(runs), np.int64)
        while True:
            ticks = np.empty((len(runs), width), np.int64)
            neurons = np.empty(ticks.shape, np.int32)
            if kernels.fill_poisson(self._rates, *state, until, counts, ticks, neurons):
                break
            width *= 2
        self._drawn[runs] += counts
        self._previous[runs] = np.where(counts, ticks[np.arange(len(runs)), counts - 1], state[2])
        return counts, ticks, neurons


class PeriodicTimes(Timetable):
    def __init__(
        self, periods: Ints, phases: Ints, steady_from: int, jitter: float, keys: Keys
    ) -> None:
        self.gap = 1 / float((1 / periods).sum())
        self.pace = float(periods.max())
        self.period = None if jitter else _common_period(periods)
        self.steady_from = steady_from
        self.longest_stretch = NEVER // len(periods) - 1  # keeps the sort keys below within 64 bits
        self._periods, self._due, self._jitter, self._keys = periods, phases, jitter, keys

    def between(self, runs: Ints, after: int, until: int) -> Stretch:
        size = len(self._periods)
        width = int((until - after) / self.gap) + size
        while True:
            due, codes = self._due[runs], np.full((len(runs), width), NEVER)
            if kernels.fill_periodic(
                self._periods, self._jitter, self._keys[runs], after, until, due, codes
            ):
                break
            width *= 2
        self._due[runs] = due
        codes.sort(axis=1)
        counts = np.count_nonzero(codes < NEVER, axis=1)
        codes = codes[:, : counts.max()]
        waits = codes // size
        neurons = (codes - waits * size).astype(np.int32)
        return counts, after + np.minimum(waits, until - after), neurons


class RenewalTimes(Timetable):
    """Wait number k of a neuron is the quantile of its draw number k."""

    def __init__(self, quantile: Callable[[Floats], Floats], size: int, keys: Keys) -> None:
        self._quantile = quantile
        # Unlike the true mean, this one is finite for any distribution.
        self.pace = float(self._waits((np.arange(64) + 0.5) / 64).mean())
        self.gap = self.pace / size
        self._keys = np.empty((size, len(keys)), np.uint64)
        kernels.fill_keys(keys, self._keys)
        self._drawn = np.ones(self._keys.shape, np.int64)
        self._due = self._waits(uniforms(self._keys.ravel(), 1)).reshape(self._keys.shape)

    def _waits(self, shares: Floats) -> Ints:
        return np.maximum(1, to_ticks(np.minimum(self._quantile(shares), MAX_TIME)))

    def between(self, runs: Ints, after: int, until: int) -> Stretch:
        found = [np.empty((3, 0), np.int64)]
        neurons, rows = np.nonzero(self._due[:, runs] <= until)
        while neurons.size:
            cells = neurons, runs[rows]
            count = 1 + min(int((until - self._due[cells].min()) / self.pace), 1024)
            shares = np.empty((len(rows), count))
            kernels.fill_uniform(self._keys[cells], self._drawn[cells], shares)
            ticks = np.column_stack([self._due[cells], self._waits(shares)]).astype(np.uint64)
            # Only sums up to the first one past `until` are used, and those cannot overflow.
            ticks = ticks.cumsum(axis=1)
            is_due = np.logical_and.accumulate(ticks[:, :-1] <= until, axis=1)
            woken, taken = is_due.nonzero()[0], is_due.sum(axis=1)
            found.append(
                np.stack([neurons[woken], ticks[:, :-1][is_due].view(np.int64), rows[woken]])
            )
            self._due[cells] = np.minimum(ticks[np.arange(len(rows)), taken], NEVER)
            self._drawn[cells] += taken
            goes_on = self._due[cells] <= until
            neurons, rows = neurons[goes_on], rows[goes_on]
        wakes = np.hstack(found)
        neurons, ticks, rows = wakes[:, np.lexsort(wakes)]
        counts = np.bincount(rows, minlength=len(runs))
        filled = np.arange(counts.max()) < counts[:, None]
        padded_ticks, padded_neurons = (
            np.zeros(filled.shape, np.int64),
            np.zeros(filled.shape, np.int32),
        )
        padded_ticks[filled], padded_neurons[filled] = ticks, neurons
        return counts, padded_ticks, padded_neurons


def _common_period(periods: Ints) -> int | None:
    common = 1
    for period in np.unique(periods).tolist():
        common = math.lcm(common, period)
        if common > MAX_TICK:
            return None
    return common


class Rounds(Timetable):
    """A sorted list of wakes. With `repeat`, those after `lead_in` come again every `period`."""

    def __init__(
        self,
        ticks: Ints,
        neurons: NDArray[np.integer],
        repeat: bool = True,
        lead_in: int = 0,
        period: int | None = None,
    ) -> None:
        self._ticks, self._neurons = ticks, neurons.astype(np.int32)
        self._length = period or (int(ticks[-1]) - lead_in if len(ticks) else TICKS_PER_UNIT)
        self._lead_in_wakes = int(ticks.searchsorted(lead_in, "right"))
        self._round_wakes = len(ticks) - self._lead_in_wakes
        self.steady_from = lead_in
        self.gap = self._length / self._round_wakes if len(ticks) else float(MAX_TICK)
        self.pace = float(self._length if repeat else TICKS_PER_UNIT)
        if repeat:
            self.period = self._length
        else:
            self.end = int(ticks.max(initial=0))

    @staticmethod
    def empty(repeat: bool = True) -> "Rounds":
        return Rounds(np.empty(0, np.int64), np.empty(0, np.int64), repeat)

    def _count_by(self, tick: int) -> int:
        tick = min(tick, self.end)
        rounds = max(0, tick - self.steady_from) // self._length
        rest = tick - rounds * self._length
        return rounds * self._round_wakes + int(self._ticks.searchsorted(rest, "right"))

    def between(self, runs: Ints, after: int, until: int) -> Stretch:
        first, size = self._count_by(after), max(1, self._round_wakes)
        numbers = np.arange(first, self._count_by(until))
        rounds = np.maximum(numbers - self._lead_in_wakes, 0) // size
        places = numbers - rounds * size
        ticks = rounds * self._length + self._ticks[places]
        return self._cast(runs, first, ticks, self._neurons[places])

    def _cast(self, runs: Ints, first: int, ticks: Ints, neurons: Neurons) -> Stretch:
        """Each run's version of the wakes from number `first` on."""
        rows = len(runs)
        return np.full(rows, len(ticks)), ticks[None].repeat(rows, 0), neurons[None].repeat(rows, 0)


class ShuffledRounds(Rounds):
    def __init__(self, ticks: Ints, neurons: Ints, keys: Keys) -> None:
        super().__init__(ticks, neurons)
        self.period, self._keys = None, keys

    def _cast(self, runs: Ints, first: int, ticks: Ints, neurons: Neurons) -> Stretch:
        counts, all_ticks, _ = super()._cast(runs, first, ticks, neurons)
        size = len(self._neurons)
        first_round, skipped = divmod(first, size)
        orders = shuffles(self._keys[runs], size, (skipped + len(ticks)) // size + 1, first_round)
        return counts, all_ticks, orders[:, skipped : skipped + len(ticks)].copy()


class ThinnedRounds(Rounds):
    def __init__(self, ticks: Ints, neurons: Ints, keys: Keys, probability: float) -> None:
        super().__init__(ticks, neurons)
        self.period, self._keys, self._probability = None, keys, probability
        self.pace /= probability

    def _cast(self, runs: Ints, first: int, ticks: Ints, neurons: Neurons) -> Stretch:
        awake = uniforms(self._keys[runs], len(ticks), first) < self._probability
        counts = np.count_nonzero(awake, axis=1)
        filled = np.arange(counts.max()) < counts[:, None]
        places = np.zeros(filled.shape, np.int64)
        places[filled] = awake.nonzero()[1]
        return counts, ticks[places], neurons[places]
