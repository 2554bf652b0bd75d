"""Up to 32 runs on a plain sweep with instant links: the arrays on which `sweep_lanes` works."""

from typing import Any

import numpy as np

from neurosim._support.arrays import NEVER, Bits, Ints, Sums, aligned_zeros
from neurosim._support.checks import read_only
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.batch import Batch
from neurosim.kernels import Wiring
from neurosim.kernels.jit import JIT_DISABLED
from neurosim.kernels.vectorised.lanes import (
    AHEAD,
    LANES,
    Lanes,
    Shortcuts,
    SweepSchedule,
    sweep_lanes,
)
from neurosim.model.clocks import Sweep

_LINKS_PER_CALL = 50_000_000  # compiled code does not see Ctrl-C, so it has to come up for air
_WAKE_IN_LINKS = 40
_SHIFTS = np.arange(LANES)[:, None]


def fits_lanes(batch: Batch) -> bool:
    is_plain = batch.routing.is_perfect and len(batch.routing.routes) == 1
    is_plain &= batch.population.is_ordinary and batch.network.strict
    return is_plain and batch.clock == Sweep() and not JIT_DISABLED


def _rewire(integers: IntegerNetwork) -> tuple[Wiring, Any]:
    """The faster wiring for this many links, however they are stored, and the type of its sums."""
    wiring, size = integers.wiring, integers.size
    if wiring.dense:
        return wiring, integers.sum_type
    if len(wiring.weights) > size * (_WAKE_IN_LINKS + size // 6):
        weights = integers.by_listener(wiring.weights).toarray().T.ravel()
        arrays: Any = np.arange(size + 1) * size, wiring.listeners[:0], weights
        return Wiring(True, *map(read_only, arrays)), integers.sum_type
    largest = np.bincount(wiring.listeners, np.abs(wiring.weights, dtype=float)).max(initial=0)
    sum_type = np.int8 if largest < 128 else integers.sum_type
    # A doubled weight may wrap, but every sum that it leads to fits.
    rises = wiring.weights.astype(sum_type) * sum_type(1 - integers.rule.low)
    return wiring._replace(weights=rises), sum_type


def _shortcuts(integers: IntegerNetwork) -> Shortcuts:
    rule = integers.rule
    with np.errstate(over="ignore"):
        middles = rule.thresholds * rule.scales
        error_bounds = 1e-6 * np.abs(middles.astype(np.float32)) + rule.margins * rule.scales + 1e-6
        cutoffs = middles.astype(np.float32), error_bounds.astype(np.float32)
        reach = np.abs(integers.wiring.weights).sum(dtype=float) + np.abs(middles).sum()
    if integers.sum_type != np.int64 and reach < 2**23 and (middles % 1 == 0).all():
        # Every energy is a whole number of half units, which single precision holds.
        return Shortcuts(*cutoffs, np.full_like(cutoffs[0], 0.5), cutoffs[0])
    return Shortcuts(*cutoffs, 0.5 / rule.scales, rule.thresholds.copy())


class LaneRuns:
    """Keeps each run's best state at a sweep's end: the first, of those that are equal."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.sweeps, self._shortcuts = batch, 0, _shortcuts(batch.routing.first)
        energy_type = self._shortcuts.slopes.dtype
        self._rounding = batch.routing.first.energy_rounding
        self._energy_unit = (
            1 / batch.routing.first.rule.scales[0] if energy_type == np.float32 else 1.0
        )
        self._wiring, sum_type = _rewire(batch.routing.first)
        runs, size = batch.starts.shape
        if self._wiring.dense:
            # Rows a power of two apart would share the same few lines of the cache.
            sums = aligned_zeros((LANES, -(-size // 64) * 64 | 64), sum_type)
            self.sums: Sums = sums[:runs, :size]
        else:
            sums = aligned_zeros((size, LANES), sum_type)
            self.sums = sums.T[:runs]
        self.sums[:] = batch.routing.first.sums(batch.starts)
        highs = (batch.starts.astype(np.int64) << _SHIFTS[:runs]).sum(axis=0)
        self._lanes = Lanes(
            used=2**runs - 1,
            keys=np.resize(batch.streams.noise, LANES),
            highs=highs,
            sums=sums,
            best_highs=highs.copy(),
            best_energies=np.full(LANES, np.inf, energy_type),
            noise=aligned_zeros((AHEAD, LANES), np.float32),
        )
        self._column = np.zeros(LANES, sum_type) if self._wiring.dense else None
        self._phases = Sweep._phases(size)

    def _rows(self, highs: Ints) -> Bits:
        return (highs >> _SHIFTS[: len(self.sums)] & 1).astype(np.int8)

    @property
    def states(self) -> Bits:
        return self._rows(self._lanes.highs)

    @property
    def best_states(self) -> Bits:
        return self._rows(self._lanes.best_highs)

    def leader(self) -> tuple[float, Ints]:
        """The lowest of the best states: its energy, and its high neurons."""
        lane = self._lanes.best_energies[: len(self.sums)].argmin()
        energy = float(self._lanes.best_energies[lane]) * self._energy_unit
        return energy, np.flatnonzero(self._lanes.best_highs >> lane & 1)

    def advance(self, until: int) -> None:
        """Play some more sweeps, but none past number `until`."""
        batch, first = self.batch, self.sweeps
        cost = len(self._wiring.weights) + _WAKE_IN_LINKS * batch.network.size
        last = min(until, first + 1 + _LINKS_PER_CALL // cost)
        levels = batch.levels.during(first * TICKS_PER_UNIT, last * TICKS_PER_UNIT)
        ticks, temperatures = np.append(levels.ticks, NEVER), levels.temperatures.copy()
        schedule = SweepSchedule(batch.free, self._phases, ticks, temperatures)
        arrays = self._wiring, batch.routing.first.rule, self._shortcuts, schedule, self._lanes
        sweep_lanes(*arrays, self._column, self._rounding, first, last)
        self.sweeps = last
