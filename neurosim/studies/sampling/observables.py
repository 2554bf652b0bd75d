"""Averages of the user's own functions of the state, and their autocorrelation times.

A function may cost as much as the whole state, so it is too slow to call after each flip. Instead,
the window is cut into short equal intervals, and the state is looked at once in each. The place
within the interval keeps changing, so that the looks cannot fall into step with a periodic clock.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints, States
from neurosim.engines.base import Engine
from neurosim.kernels import Flips
from neurosim.kernels.jit import compiled_when_busy
from neurosim.model.states import State
from neurosim.studies.sampling.agreement import MOST_BLOCKS, Chains
from neurosim.studies.sampling.moments import BatchMeans, Moments
from neurosim.studies.sampling.time_averages import Window

Observables = Mapping[str, Callable[[State], ArrayLike]]

LOOKS_PER_SWEEP = 4  # a sweep is the time in which each neuron wakes once, on average
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2  # its multiples spread evenly between whole numbers
_TIMES_PER_BATCH = 20  # batches of so many autocorrelation times underestimate it by about 5%
_ROUNDING = 1e-9  # scatter below this share of a value is no sign that runs disagree


def check_observables(observe: object) -> Observables:
    if observe is None:
        return {}
    if not isinstance(observe, Mapping) or not all(
        isinstance(name, str) and callable(function) for name, function in observe.items()
    ):
        raise TypeError(
            "observe must be a dict from names to functions, such as "
            f"{{'m': lambda states: states.mean(axis=1)}}; got {checks.show(observe)}"
        )
    return dict(observe)


def _evaluate(name: str, function: Callable[[State], Any], states: State) -> Floats:
    values = np.asarray(function(states))
    if values.shape != (len(states),) or values.dtype.kind not in "biuf":
        raise ValueError(
            f"the observable {name!r} must give one real number for each row of states, as "
            f"states.mean(axis=1) does; for shape {states.shape} it gave {values.dtype} of shape "
            f"{values.shape}"
        )
    if not (is_finite := np.isfinite(values)).all():
        row = is_finite.argmin()
        raise ValueError(
            f"the observable {name!r} must be finite; it gave {values[row]} for the state "
            f"{checks.show(states[row].tolist())}"
        )
    return values.astype(float)


@compiled_when_busy(lambda counts, flips, ticks, states, seen: len(flips.ticks) + seen.size)
def _fill_states_at(counts: Ints, flips: Flips, ticks: Ints, states: States, seen: States) -> None:
    """Apply all flips to `states`, and on the way copy each run's state at each of the ticks."""
    k = 0
    for run in range(len(counts)):
        state, last = states[run], k + counts[run]
        for look in range(len(ticks) + 1):
            while k < last and (look == len(ticks) or flips.ticks[k] <= ticks[look]):
                state[flips.neurons[k]] = flips.states[k]
                k += 1
            for neuron in range(len(state) if look < len(ticks) else 0):
                seen[run, look, neuron] = state[neuron]


class Observations(NamedTuple):
    """What some runs showed. Every array has an entry for each observable."""

    looks: Moments  # of the single values
    batches: dict[int, Moments]  # of the averages over batches, by the number of batches in a run
    chains: Chains

    def merge(self, other: "Observations", *, apart: bool) -> "Observations":
        batches = {
            count: moments.merge(other.batches[count], apart=apart)
            for count, moments in self.batches.items()
        }
        looks = self.looks.merge(other.looks, apart=apart)
        return Observations(looks, batches, self.chains.merge(other.chains))

    def batch_means(self, pieces: int, parts: int) -> BatchMeans:
        return BatchMeans(self.batches[pieces], self.batches[parts])

    def autocorrelation_times(self, duration: float, fewest_batches: int) -> Floats:
        """By binning analysis. An observable that never changes has NaN.

        An average over a long time L has a variance of 2 tau / L times that of a single value.
        Short batches are many, so they give a steadier estimate. This uses the shortest ones that
        are long compared with tau, or else the longest that there are.
        """
        variance = self.looks.variance
        variance = np.where(variance > np.square(self.chains.resolutions), variance, np.nan)
        times = np.full(len(variance), np.nan)
        for count, moments in sorted(self.batches.items()):
            estimate = duration / count * moments.variance / (2 * variance)
            is_long = duration / count >= _TIMES_PER_BATCH * np.fmax(times, estimate)
            times = np.where(is_long | (count <= fewest_batches), estimate, times)
        return times


class Observer:
    """Follows an engine through a window, and evaluates the observables about `looks` times."""

    def __init__(self, engine: Engine, observe: Observables, window: Window, looks: float) -> None:
        self._engine, self._observe, self._window = engine, observe, window
        self._states, self._per_block = engine.states.copy(), max(2, math.ceil(looks / MOST_BLOCKS))
        self._sums = np.zeros((len(self._states), MOST_BLOCKS, len(observe)))
        self._moments = Moments()  # of each run's looks so far

    def _due(self) -> tuple[Ints, Ints]:
        """The numbers and the ticks of the looks that the engine has now passed."""
        (begin, end, _), total = self._window, self._per_block * MOST_BLOCKS
        interval, now = (end - begin) / total, self._engine.tick
        numbers = np.arange(self._moments.rows, min(total, int((now - begin) / interval) + 2))
        places = numbers + (0.5 + numbers * _GOLDEN_RATIO) % 1
        ticks = np.minimum(begin + (places * interval).astype(np.int64), end - 1)
        return numbers[ticks < now], ticks[ticks < now]

    def accumulate(self, counts: Ints, flips: Flips, times: Floats) -> None:
        (runs, size), (numbers, ticks) = self._states.shape, self._due()
        seen = np.empty((runs, len(ticks), size), self._states.dtype)
        _fill_states_at(counts, flips, ticks, self._states, seen)
        if not len(ticks):
            return
        # All functions get the same array, so none of them may change it.
        states = checks.read_only(self._engine.network._coding.values(seen.reshape(-1, size)))
        columns = [_evaluate(name, function, states) for name, function in self._observe.items()]
        values = np.stack(columns, axis=1).reshape(runs, len(ticks), -1)
        blocks, firsts = np.unique(numbers // self._per_block, return_index=True)
        self._sums[:, blocks] += np.add.reduceat(values, firsts, axis=1)
        self._moments = self._moments.merge(Moments.along_second_axis(values))

    def close(self, groups: Ints) -> Observations:
        """Pool the runs. Those with the same number in `groups` are clamped alike."""
        averages, batches = self._sums / self._per_block, {}
        for count in (1 << power for power in range(MOST_BLOCKS.bit_length())):
            means = averages.reshape(len(groups), count, MOST_BLOCKS // count, -1).mean(axis=2)
            batches[count] = Moments.along_second_axis(means).pooled(groups)
        resolutions = _ROUNDING * np.abs(averages).max(axis=(0, 1)) + 1e-150
        chains = Chains.of_runs(averages, groups, resolutions)
        return Observations(self._moments.pooled(groups), batches, chains)
