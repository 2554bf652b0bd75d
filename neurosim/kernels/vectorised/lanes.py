"""`Sweep()` with instant links, for 32 runs at once: a run to each lane of a vector.

It makes the very flips that `play` makes. Single precision decides nearly all of them, and the few
lanes in which that might be wrong get the exact rule.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Flags, Floats, Index, Ints, Keys, Singles, Sums
from neurosim.kernels.jit import announced, compiled, shared
from neurosim.kernels.random import draw, logistic
from neurosim.kernels.rule import Rule, Wiring, change_to, field_of, goes_high, spread
from neurosim.kernels.vectorised.vectors import (
    cast,
    element,
    high_halves,
    load,
    lowest_bit,
    pack,
    roughly,
    store,
    unpack,
    view,
    where,
)

_LOG_2 = 0.6931471805599453
LANES = 32
AHEAD = 8  # noise is drawn this many wakes early, so that no update waits for its draw
ROUGHNESS = 2e-3  # `rough_logistic` is at least this close to `logistic`


class SweepSchedule(NamedTuple):
    """When neurons wake, and at which temperature."""

    free: Flags
    phases: Ints  # each neuron's tick in the first sweep; the last one's is the length of a sweep
    ticks: Ints  # at which each temperature begins, and then NEVER
    temperatures: Floats


class Shortcuts(NamedTuple):
    """What follows from each neuron's rule, worked out in advance."""

    middles: Singles  # the sum at which its field is zero
    error_bounds: Singles  # how far rounding and ties blur that
    slopes: NDArray[Any]  # its share of the energy is its value times `offset - slope * sum`
    offsets: NDArray[Any]


class Lanes(NamedTuple):
    """A set of lanes is an integer with a bit for each."""

    used: int
    keys: Keys
    highs: Ints  # for each neuron, the lanes in which it is high
    sums: Sums  # [neuron, lane], or [lane, neuron] with dense wiring
    best_highs: Ints
    best_energies: NDArray[Any]  # in the type and unit of the `slopes`
    noise: Singles  # a ring, for the next wakes


@shared
def rough_logistic(keys: Any, counter: int) -> Any:
    """`logistic` from a draw's first 31 bits; NaN in the far tails, where those are too few."""
    top = high_halves(draw(keys, counter)) >> 1
    bits = view(cast(top, np.float32) / cast(top ^ 0x7FFF_FFFF, np.float32), np.int32)
    # A float's bits are its logarithm but for a bulge between powers of two, and a constant.
    mantissa = view(bits & 0x7F_FFFF | 0x3F80_0000, np.float32)
    bulge = roughly(roughly(mantissa, 0.11036, -0.73456), mantissa, 1.43116)
    bulge = roughly(bulge, mantissa, -0.80696 - 127 * _LOG_2)
    result = roughly(cast(bits, np.float32), _LOG_2 / 2**23, bulge)
    return where(result * result < 14.0**2, result, np.nan)


@shared
def _draw_noise(lanes: Lanes, wake: int) -> None:
    store(lanes.noise, wake % AHEAD * LANES, rough_logistic(load(lanes.keys, 0, LANES), wake))


@shared
def _rough_new_states(
    shortcuts: Shortcuts, neuron: Index, totals: Any, noise: Any, width: np.float32
) -> tuple[int, int]:
    """The lanes in which a waking neuron surely goes high, and those in which it surely goes low.

    `width` is the noise's scale, in the unit of the sums. Whatever overflows makes the doubt
    infinite, or the comparison false.
    """
    lead = roughly(noise, -width, cast(totals, np.float32) - shortcuts.middles[neuron])
    error_bound = np.float32(ROUGHNESS) * width + shortcuts.error_bounds[neuron]
    return pack(lead > error_bound), pack(lead < -error_bound)


@shared
def _new_state(
    rule: Rule, lanes: Lanes, neuron: Index, lane: int, total: int, wake: int, temperature: float
) -> int:
    field = field_of(total, rule.scales[neuron], rule.thresholds[neuron], rule.margins[neuron])
    noise = logistic(lanes.keys[lane], wake) * temperature if temperature else 0.0
    return goes_high(field, noise, lanes.highs[neuron] >> lane & 1, rule.tie)


@shared
def _spread_in_lanes(wiring: Wiring, sender: Index, rising: Any, falling: Any, sums: Sums) -> None:
    for link in range(np.uint64(wiring.starts[sender]), np.uint64(wiring.starts[1:][sender])):
        at, gain = np.int64(wiring.listeners[link]) * LANES, wiring.weights[link]
        totals = load(sums, at, LANES)
        totals = where(rising, totals + gain, totals)
        store(sums, at, where(falling, totals - gain, totals))


@shared
def _sums_of(sums: Sums, column: Sums | None, neuron: int) -> Any:
    if column is None:
        return load(sums, neuron * LANES, LANES)
    for lane in range(LANES):
        column[lane] = sums[lane, np.uint64(neuron)]
    return load(column, 0, LANES)


@shared
def is_lower(energies: Any, least: Any, rounding: float) -> Any:
    """By more than energies that are equal on paper might differ."""
    raised, slack = energies + rounding, 2.0**-46 if rounding else 0.0
    return (raised < least * (1 - slack)) & (raised < least * (1 + slack))


@shared
def _keep_best(
    rule: Rule, shortcuts: Shortcuts, lanes: Lanes, column: Sums | None, rounding: float
) -> None:
    """Energies are added up afresh, or a huge weight that was once felt would drown the rest."""
    least = load(lanes.best_energies, 0, LANES)
    energies = cast(_sums_of(lanes.sums, column, 0), shortcuts.slopes) * 0.0
    for neuron in range(len(lanes.highs)):
        totals = cast(_sums_of(lanes.sums, column, neuron), shortcuts.slopes)
        shares = shortcuts.offsets[neuron] - totals * shortcuts.slopes[neuron]
        energies = energies + where(unpack(lanes.highs[neuron], shares), shares, shares * rule.low)
    is_better = is_lower(energies, least, rounding)
    store(lanes.best_energies, 0, where(is_better, energies, least))
    better, best = pack(is_better), lanes.best_highs
    for neuron in range(len(best) if better else 0):
        best[neuron] = best[neuron] & ~better | lanes.highs[neuron] & better


@announced
@compiled
def sweep_lanes(
    wiring: Wiring,
    rule: Rule,
    shortcuts: Shortcuts,
    schedule: SweepSchedule,
    lanes: Lanes,
    column: Sums | None,
    rounding: float,
    first: int,
    last: int,
) -> None:
    """Play the sweeps from `first` up to `last`, keeping each lane's best state at a sweep's end.

    With sparse wiring a link costs one vector for all lanes, and its weight must be given as what a
    rise adds. With dense wiring it is cheaper to add a row of weights for each lane that flips, and
    `column` is room for one neuron's sums.
    """
    size, sums, level = len(schedule.free), lanes.sums, 0
    for wake in range(first * size, first * size + AHEAD):
        _draw_noise(lanes, wake)
    for sweep in range(first, last):
        began = sweep * schedule.phases[size - 1]
        for place in range(size):
            neuron, wake = np.uint64(place), sweep * size + place
            noise = load(lanes.noise, wake % AHEAD * LANES, LANES)
            _draw_noise(lanes, wake + AHEAD)
            while schedule.ticks[np.uint64(level + 1)] <= began + schedule.phases[neuron]:
                level += 1
            if not schedule.free[neuron]:
                continue

            totals = _sums_of(sums, column, place)
            temperature = schedule.temperatures[np.uint64(level)] * (0.5 if rule.low else 1.0)
            width = temperature * rule.scales[neuron]
            going_high, going_low = _rough_new_states(
                shortcuts, neuron, totals, noise, np.float32(width)
            )
            unsure = lanes.used & ~(going_high | going_low)
            while unsure:
                lane, unsure = lowest_bit(unsure), unsure & (unsure - 1)
                total = element(totals, lane)
                going_high |= (
                    _new_state(rule, lanes, neuron, lane, total, wake, temperature) << lane
                )
            flipped = (going_high ^ lanes.highs[neuron]) & lanes.used
            lanes.highs[neuron] ^= flipped
            if column is None:
                rising = unpack(flipped & going_high, totals)
                falling = unpack(flipped & ~going_high, totals)
                _spread_in_lanes(wiring, neuron, rising, falling, sums)
            else:
                while flipped:
                    lane, flipped = lowest_bit(flipped), flipped & (flipped - 1)
                    spread(wiring, place, 0, change_to(rule, going_high >> lane & 1), sums[lane])
        _keep_best(rule, shortcuts, lanes, column, rounding)
