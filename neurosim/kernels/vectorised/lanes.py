"""`Sweep()` for 32 runs at once, with one run in each lane of a SIMD vector.

It makes the same flips as `play`. Single precision decides nearly all of them, and the few lanes in
which that might be wrong get the exact rule.

All runs wake at the same times. If no message is lost and the delays are fixed, they also hear
their news at the same times, so late news can be handled in vectors too.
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
    """Values that follow from each neuron's rule, computed in advance."""

    middles: Singles  # the sum at which its field is zero
    error_bounds: Singles  # how far rounding and the margin for ties can move that sum
    slopes: NDArray[Any]  # its share of the energy is its value times `offset - slope * sum`
    offsets: NDArray[Any]


class Lanes(NamedTuple):
    """The state of the runs. A set of lanes is stored as an integer with one bit for each lane."""

    used: int
    keys: Keys
    highs: Ints  # for each neuron, the lanes in which it is high
    # On the true states. With several routes, the links of route r add to place r * N + neuron.
    sums: Sums  # [place, lane], or [lane, place] with dense wiring
    best_highs: Ints
    best_energies: NDArray[Any]  # in the type and unit of the `slopes`
    noise: Singles  # a ring, for the next wakes


class LateNews(NamedTuple):
    """The sums that future wakes will see, where links are not instant.

    On a route with one delay, a neuron sees the true sum that it had a while ago. So no messages
    are needed: that sum is put aside just before the first wake that the neuron will not hear of.
    """

    sums: Sums  # [wake, lane], in a ring whose length is a power of two
    # For each route:
    delays: Ints  # at least one tick, as news never arrives within its own instant
    intervals: Ints  # news leaves at a multiple of this tick; 1 if it is not held back
    sent: Ints  # the tick at which the news of the present wake leaves
    sweeps: Ints  # with `neurons`, the first wake for which no sum has been put aside
    neurons: Ints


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

    `width` is the noise's scale, in the unit of the sums. After an overflow, either the error bound
    is infinite or the comparison is false, so the lane is in neither set.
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
def _sums_of(sums: Sums, column: Sums | None, place: int) -> Any:
    if column is None:
        return load(sums, place * LANES, LANES)
    for lane in range(LANES):
        column[lane] = sums[lane, np.uint64(place)]
    return load(column, 0, LANES)


@shared
def _true_sums(lanes: Lanes, late: LateNews | None, column: Sums | None, neuron: int) -> Any:
    totals = _sums_of(lanes.sums, column, neuron)
    if late is not None:
        for route in range(1, len(late.delays)):
            totals = totals + _sums_of(lanes.sums, column, route * len(lanes.highs) + neuron)
    return totals


@shared
def _put_sums_aside(
    lanes: Lanes, late: LateNews, column: Sums | None, phases: Ints, now: int
) -> None:
    """Serve all wakes that come before the news of this tick arrives, the present one included."""
    size = len(phases)
    for route in range(len(late.delays)):
        if now > late.sent[route]:
            every = late.intervals[route]
            late.sent[route] = now if every == 1 else now + -now % every
        arrival = late.sent[route] + late.delays[route]
        sweep, neuron = late.sweeps[route], late.neurons[route]
        while sweep * phases[size - 1] + phases[np.uint64(neuron)] < arrival:
            at = ((sweep * size + neuron) & (len(late.sums) - 1)) * LANES
            part = _sums_of(lanes.sums, column, route * size + neuron)
            store(late.sums, at, load(late.sums, at, LANES) + part)
            sweep, neuron = (sweep, neuron + 1) if neuron + 1 < size else (sweep + 1, 0)
        late.sweeps[route], late.neurons[route] = sweep, neuron


@shared
def _take_sums(late: LateNews, wake: int) -> Any:
    at = (wake & (len(late.sums) - 1)) * LANES
    totals = load(late.sums, at, LANES)
    store(late.sums, at, totals * 0)
    return totals


@shared
def is_lower(energies: Any, least: Any, rounding: float) -> Any:
    """Whether the energies are below `least` by more than rounding can explain."""
    raised, slack = energies + rounding, 2.0**-46 if rounding else 0.0
    return (raised < least * (1 - slack)) & (raised < least * (1 + slack))


@shared
def _keep_best(
    rule: Rule,
    shortcuts: Shortcuts,
    lanes: Lanes,
    late: LateNews | None,
    column: Sums | None,
    rounding: float,
) -> None:
    """Energies are added up anew. In a running total, one huge weight would wipe out the rest."""
    least = load(lanes.best_energies, 0, LANES)
    energies = cast(_sums_of(lanes.sums, column, 0), shortcuts.slopes) * 0.0
    for neuron in range(len(lanes.highs)):
        totals = cast(_true_sums(lanes, late, column, neuron), shortcuts.slopes)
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
    late: LateNews | None,
    column: Sums | None,
    rounding: float,
    first: int,
    lowest: NDArray[Any],
) -> None:
    """Play sweeps from number `first` on, keeping each lane's best state at the end of a sweep.

    It plays one sweep for each row of `lowest`, and writes there each lane's best energy so far.

    With sparse wiring a link costs one vector for all lanes, and its weight must be given as what a
    rise adds. With dense wiring it is cheaper to add a row of weights for each lane that flips, and
    `column` is room for one neuron's sums.
    """
    size, sums, level = len(schedule.free), lanes.sums, 0
    for wake in range(first * size, first * size + AHEAD):
        _draw_noise(lanes, wake)
    for sweep in range(first, first + len(lowest)):
        began = sweep * schedule.phases[size - 1]
        for place in range(size):
            neuron, wake = np.uint64(place), sweep * size + place
            noise = load(lanes.noise, wake % AHEAD * LANES, LANES)
            _draw_noise(lanes, wake + AHEAD)
            while schedule.ticks[np.uint64(level + 1)] <= began + schedule.phases[neuron]:
                level += 1
            if late is None:
                totals = _sums_of(sums, column, place)
            else:
                now = began + schedule.phases[neuron]
                _put_sums_aside(lanes, late, column, schedule.phases, now)
                totals = _take_sums(late, wake)
            if not schedule.free[neuron]:
                continue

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
        _keep_best(rule, shortcuts, lanes, late, column, rounding)
        store(lowest, (sweep - first) * LANES, load(lanes.best_energies, 0, LANES))
