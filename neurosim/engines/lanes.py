"""Up to 32 runs on the clock `Sweep()`. It owns the arrays on which `sweep_lanes` works."""

from typing import Any

import numpy as np

from neurosim._support import chunks
from neurosim._support.arrays import NEVER, Bits, Floats, Ints, Sums, aligned_zeros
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
    LateNews,
    Shortcuts,
    SweepSchedule,
    sweep_lanes,
)
from neurosim.model.clocks import Sweep
from neurosim.model.routing import Routing

_SWEEPS_PER_CALL = 1 << 14
_MOST_BYTES_ASIDE = 1 << 29  # for the sums of future wakes; see `LateNews`
_WAKE_IN_LINKS = 40
_SHIFTS = np.arange(LANES)[:, None]


def fits_lanes(batch: Batch) -> bool:
    """Whether all runs wake and hear their news at the same times, and follow the usual rule."""
    routing = batch.routing
    is_plain = batch.population.is_ordinary and batch.network.strict and not batch.pathways
    is_plain &= isinstance(routing.first.wiring, Wiring)  # and not held as patterns
    share_times = batch.clock == Sweep() and not routing.fates_differ
    if JIT_DISABLED or not (is_plain and share_times):
        return False
    wake_bytes = LANES * np.dtype(routing.first.sum_type).itemsize
    return routing.is_perfect or _ring_length(routing) * wake_bytes <= _MOST_BYTES_ASIDE


def _ring_length(routing: Routing) -> int:
    """A power of two that exceeds the number of wakes during which news can be on its way."""
    wakes = int(routing.typical_delay) * routing.size // TICKS_PER_UNIT
    return 1 << (wakes + 3).bit_length()  # the times of wakes are rounded


def _layout(integers: IntegerNetwork) -> tuple[bool, Any]:
    """Whether dense wiring is the faster for this many links, and the type of the sums."""
    wiring, size = integers.wiring, integers.size
    if wiring.dense or len(wiring.weights) > size * (_WAKE_IN_LINKS + size // 6):
        return True, integers.sum_type
    largest = np.bincount(wiring.listeners, np.abs(wiring.weights, dtype=float)).max(initial=0)
    return False, np.int8 if largest < 128 else integers.sum_type


def _rewire(integers: IntegerNetwork, dense: bool, sum_type: Any) -> Wiring:
    wiring, size = integers.wiring, integers.size
    if wiring.dense:
        return wiring
    if dense:
        weights = integers.by_listener(wiring.weights).toarray().T.ravel()
        arrays: Any = np.arange(size + 1) * size, wiring.listeners[:0], weights
        return Wiring(True, *map(read_only, arrays))
    # A doubled weight may overflow, but every sum that it leads to fits.
    rises = wiring.weights.astype(sum_type) * sum_type(1 - integers.rule.low)
    return wiring._replace(weights=rises)


def _side_by_side(wirings: list[Wiring], size: int) -> Wiring:
    """One wiring, in which the listeners of wiring k have the numbers from k * size on."""
    first = wirings[0]
    if len(wirings) == 1:
        return first
    starts = read_only(np.sum([wiring.starts for wiring in wirings], axis=0))
    if first.dense:
        rows = np.hstack([wiring.weights.reshape(size, size) for wiring in wirings])
        return first._replace(starts=starts, weights=read_only(rows.ravel()))
    senders = np.concatenate([np.arange(size).repeat(np.diff(each.starts)) for each in wirings])
    listeners = np.concatenate([each.listeners + k * size for k, each in enumerate(wirings)])
    weights = np.concatenate([wiring.weights for wiring in wirings])
    order = senders.argsort(kind="stable")
    return Wiring(False, starts, read_only(listeners[order]), weights[order])


def _late_news(routing: Routing, sum_type: Any) -> LateNews:
    delays = np.array([max(route.channel.delay, 1) for route in routing.routes])
    intervals = np.array([max(route.channel.every, 1) for route in routing.routes])
    sums = aligned_zeros((_ring_length(routing), LANES), sum_type)
    return LateNews(sums, delays, intervals, *np.zeros((3, len(delays)), np.int64))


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
    """Keeps each run's best state at the end of a sweep. Of equal states, it keeps the first."""

    def __init__(self, batch: Batch) -> None:
        self._integers = integers = batch.network._integers
        self.batch, self.sweeps, self._shortcuts = batch, 0, _shortcuts(integers)
        energy_type = self._shortcuts.slopes.dtype
        self._energy_unit = 1 / integers.rule.scales[0] if energy_type == np.float32 else 1.0
        dense, sum_type = _layout(integers)
        routing, (runs, size) = batch.routing, batch.starts.shape
        parts = [integers] if routing.is_perfect else [route.integers for route in routing.routes]
        self._wiring = _side_by_side([_rewire(part, dense, sum_type) for part in parts], size)
        self._late = None if routing.is_perfect else _late_news(routing, sum_type)
        places = len(parts) * size
        if dense:
            # Rows a power of two apart would share the same few lines of the cache.
            sums = aligned_zeros((LANES, -(-places // 64) * 64 | 64), sum_type)
            self._sums: Sums = sums[:runs, :places]
        else:
            sums = aligned_zeros((places, LANES), sum_type)
            self._sums = sums.T[:runs]
        self._sums[:] = np.hstack([part.sums(batch.starts) for part in parts])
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
        self._column = np.zeros(LANES, sum_type) if dense else None
        self._phases = Sweep._phases(size)

    def _rows(self, highs: Ints) -> Bits:
        return (highs >> _SHIFTS[: len(self._sums)] & 1).astype(np.int8)

    @property
    def states(self) -> Bits:
        return self._rows(self._lanes.highs)

    @property
    def best_states(self) -> Bits:
        return self._rows(self._lanes.best_highs)

    def energies(self) -> Floats:
        by_route = self._sums.reshape(len(self._sums), -1, self._integers.size)
        return self._integers.energies(self.states, by_route.sum(axis=1))

    def best_energies(self) -> Floats:
        return self._integers.energies(self.best_states)

    def leader(self) -> tuple[float, Ints]:
        """The lowest of the best states: its energy, and its high neurons."""
        lane = self._lanes.best_energies[: len(self._sums)].argmin()
        energy = float(self._lanes.best_energies[lane]) * self._energy_unit
        return energy, np.flatnonzero(self._lanes.best_highs >> lane & 1)

    def advance(self, until: int) -> Floats:
        """Play some more sweeps, but none past number `until`.

        Returns a row for each of them, with the best energy that each run has had so far.
        """
        batch, first = self.batch, self.sweeps
        cost = len(self._wiring.weights) + _WAKE_IN_LINKS * batch.network.size
        last = min(until, first + 1 + min(chunks.LINKS_PER_CALL // (3 * cost), _SWEEPS_PER_CALL))
        levels = batch.levels.during(first * TICKS_PER_UNIT, last * TICKS_PER_UNIT)
        ticks, temperatures = np.append(levels.ticks, NEVER), levels.temperatures.copy()
        schedule = SweepSchedule(batch.free, self._phases, ticks, temperatures)
        lowest = np.empty((last - first, LANES), self._lanes.best_energies.dtype)
        model = self._wiring, self._integers.rule, self._shortcuts, schedule
        arrays = self._lanes, self._late, self._column
        sweep_lanes(*model, *arrays, self._integers.energy_rounding, first, lowest)
        self.sweeps = last
        return lowest[:, : len(self._sums)].astype(float) * self._energy_unit
