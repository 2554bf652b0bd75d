"""The update rule, on integer weights, whose sums neither drift nor depend on their order."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurosim._support.arrays import Bits, Flags, Floats, Index, Ints, Neurons, States, Sums
from neurosim.kernels import overlaps
from neurosim.kernels.jit import (
    compiled_by_type,
    compiled_form_of,
    compiled_when_busy,
    shared,
    shared_except_for,
)
from neurosim.kernels.overlaps import PatternRule, PatternWiring
from neurosim.kernels.vectorised.vectors import cast, load, prefetch, store, unsigned

CACHED_NEURONS = 20_000  # the arrays of more outgrow the processor's cache
FAR, NEAR = 16, 8  # wakes ahead: for a neuron's entries, and for what those point to
_WIDTH = 32  # of the vectors in which a row of weights is added


class Wiring(NamedTuple):
    """The links by sender: those from j are `starts[j]` up to `starts[j + 1]`."""

    dense: bool  # each sender has an entry for every neuron, where a zero weight is no link
    starts: Ints
    listeners: Neurons  # empty if dense
    weights: Sums


class Rule(NamedTuple):
    """What a neuron makes of its sum: the total of its integer weights times its view."""

    scales: Floats  # a real weight is the integer one divided by its listener's scale
    thresholds: Floats
    margins: Floats  # a field no larger than this is zero on paper
    refuges: Floats  # [2 * neuron + bit]: see `refuges_of`
    own: Sums  # self-connections, which need no link
    low: int  # the value of a low neuron, -1 or 0
    tie: int  # at zero field: 1 go high, -1 go low, 0 keep


Real = TypeVar("Real", float, Floats)


_ROUNDER = 1.5 * 2.0**52  # adding it rounds any float below 2**51 to a whole number
_ROUNDING = 2.0**-40  # far more than the relative error of a few operations


def is_real(number: Any) -> bool:
    """Whether this weight, state or array belongs to a network with graded neurons."""
    return isinstance(number, float) or getattr(number, "dtype", None) == np.float64


def value_of(rule: Rule, state: Any) -> Any:
    """The value, in the network's units, of a bit or of a graded state."""
    return state if is_real(state) else _value_of_bit(rule, state)


def _value_of_bit(rule: Rule, state: Any) -> int:
    return int(state) * (1 - rule.low) + rule.low


def gain(weight: Any, old: Any, new: Any) -> Any:
    """What a sum gains when the value on a link changes.

    A real weight times a value is rounded to a whole number. So these sums are exact too.
    """
    return (real_gain if is_real(weight) else _whole_gain)(weight, old, new)


def real_gain(weight: Any, old: Any, new: Any) -> Any:
    return (weight * new + _ROUNDER) - (weight * old + _ROUNDER)


def _whole_gain(weight: Any, old: Any, new: Any) -> Any:
    return (new - old) * int(weight)


compiled_by_type(is_real, 0, real=lambda number: True, whole=lambda number: False)
compiled_by_type(gain, 0, real=real_gain, whole=lambda weight, old, new: (new - old) * weight)
compiled_by_type(value_of, 1, real=lambda rule, state: state, whole=_value_of_bit)


@shared
def field_of(total: Any, scale: Real, threshold: Real, margin: Real) -> Real:
    field: Real = total / scale - threshold
    return field * (abs(field) > margin) + 0.0  # adding 0.0 turns -0.0 into 0.0


@shared
def goes_high(field: Any, noise: float, high: Any, tie: int) -> Any:
    """The rule. Thermal noise is a random cutoff for the field, and is zero at temperature 0."""
    return (field > noise) | ((field == noise) & (high + tie > 0))


@shared_except_for(PatternRule, overlaps.turn_to)
def turn_to(rule: Rule, sums: Sums) -> None:
    """Prepare for the fields of another run. A matrix keeps nothing from one wake to the next."""


@shared_except_for(PatternRule, overlaps.field_at)
def field_at(rule: Rule, sums: Sums, neuron: Index) -> float:
    return field_of(
        sums[neuron], rule.scales[neuron], rule.thresholds[neuron], rule.margins[neuron]
    )


def refuges_of(scales: Floats, thresholds: Floats, margins: Floats, largest_sums: Floats) -> Floats:
    """How far down the sum of a low neuron must be, and how far up that of a high one, to stay.

    Beyond these, no rounding in `field_of` can make a difference.
    """
    with np.errstate(over="ignore", invalid="ignore"):  # no sum is beyond inf or NaN
        middles = thresholds * scales
        doubts = margins * scales + _ROUNDING * (np.abs(middles) + largest_sums) + 0.5
        return np.column_stack([doubts - middles, doubts + middles]).ravel()


@shared_except_for(PatternRule, overlaps.are_flips_common)
def are_flips_common(rule: Rule, flips: int, wakes: int) -> bool:
    """Whether the processor's wrong guesses at flips cost more than working out every field."""
    return 16 * flips > wakes


@shared_except_for(PatternRule, overlaps.surely_stays)
def surely_stays(rule: Rule, sums: Sums, neuron: Index, noise: float, high: Any) -> bool:
    """It needs no division. So the processor learns much sooner whether it has guessed right."""
    lead = float(int(sums[neuron]) * (2 * int(high) - 1))
    if noise:
        lead -= float(noise) * float(rule.scales[neuron]) * (2.0 * high - 1.0)  # inf is fine
    return bool(lead > rule.refuges[unsigned(2 * int(neuron) + int(high))])


@shared_except_for(PatternWiring, overlaps.look_ahead)
def look_ahead(wiring: Wiring, rule: Rule, sums: Sums, neurons: Neurons, place: int) -> None:
    """Fetch what the next few of these neurons will need, if the network outgrows the cache."""
    if len(sums) > CACHED_NEURONS and place + FAR < len(neurons):
        neuron = np.int64(neurons[place + FAR])
        prefetch(sums, neuron)
        prefetch(rule.scales, neuron)
        prefetch(rule.thresholds, neuron)
        prefetch(rule.margins, neuron)
        prefetch(rule.refuges, 2 * neuron)
        prefetch(rule.own, neuron)
        prefetch(wiring.starts, neuron)
        link = wiring.starts[np.uint32(neurons[place + NEAR])]
        prefetch(wiring.listeners, link)
        prefetch(wiring.weights, link)


@shared
def change_to(rule: Rule, high: int) -> int:
    """How much a neuron's value moves when it flips to `high`."""
    return (2 * int(high) - 1) * (1 - rule.low)


@shared
def listener_of(wiring: Wiring, sender: int, link: int) -> int:
    return int(link - wiring.starts[sender] if wiring.dense else np.int64(wiring.listeners[link]))


def _add_row(weights: Sums, first: int, count: int, old: Any, new: Any, sums: Sums) -> None:
    for i in range(count):
        sums[i] += gain(weights[first + i], old, new)


@compiled_form_of(_add_row)
def _add_row_in_vectors(
    weights: Sums, first: int, count: int, old: Any, new: Any, sums: Sums
) -> None:
    """The compiler's own loop spends as long on the end of a row as on all the rest of it."""
    last = count - _WIDTH
    if last < 0:
        for i in range(count):
            sums[i] += gain(weights[unsigned(first + i)], old, new)
        return
    # The last vector may overlap the one before it, so it is read before that one is written.
    end = load(sums, last, _WIDTH) + gain(cast(load(weights, first + last, _WIDTH), sums), old, new)
    for i in range(0, last, _WIDTH):
        gains = gain(cast(load(weights, first + i, _WIDTH), sums), old, new)
        store(sums, i, load(sums, i, _WIDTH) + gains)
    store(sums, last, end)


@shared_except_for(PatternWiring, overlaps.spread)
def spread(wiring: Wiring, sender: Index, old: Any, new: Any, sums: Sums) -> None:
    """Add a change in `sender`'s value to the sums of all its listeners."""
    first, last = wiring.starts[sender], wiring.starts[unsigned(sender + 1)]
    if wiring.dense:
        _add_row(wiring.weights, first, last - first, old, new, sums)
        return
    for link in range(first, last):
        listener, weight = wiring.listeners[unsigned(link)], wiring.weights[unsigned(link)]
        sums[unsigned(listener)] += gain(weight, old, new)


@shared
def tell_self(rule: Rule, neuron: Index, old: Any, new: Any, sums: Sums) -> None:
    if rule.own[neuron]:  # even adding 0 would stall the next vector load of the sums
        sums[neuron] += gain(rule.own[neuron], old, new)


@shared
def apply_change(wiring: Wiring, rule: Rule, neuron: Index, old: Any, new: Any, sums: Sums) -> None:
    """Let everyone, the neuron itself included, see a change at once."""
    spread(wiring, neuron, old, new, sums)
    tell_self(rule, neuron, old, new, sums)


@compiled_when_busy(lambda wiring, rule, states, *_: len(states) * len(wiring.weights) // 4)
def fill_sums(wiring: Wiring, rule: Rule, states: States, sums: Sums, first: int) -> None:
    """Every neuron's sum on each true state, from row `first` on.

    Each row starts from the one before, so it costs work only for the neurons that differ.
    """
    for row in range(first, len(states)):
        for neuron in range(states.shape[1]):
            sums[row, neuron] = sums[row - 1, neuron] if row else 0
        for neuron in range(states.shape[1]):
            value = value_of(rule, states[row, neuron])
            before = value_of(rule, states[row - 1, neuron]) if row else 0
            if value != before:
                apply_change(wiring, rule, neuron, before, value, sums[row])


class Flips(NamedTuple):
    ticks: Ints
    neurons: Neurons
    states: States  # the neuron's, after the flip
    fields: Floats  # as the neuron saw it; NaN if the flip was not its own doing


@compiled_when_busy(lambda rule, flips, *_: 2 * len(flips.ticks))
def replay(
    rule: Rule,
    flips: Flips,
    true_sums: Sums,
    denominator: float,
    pairs: float,
    singles: float,
    columns: Floats,
    first: int,
) -> tuple[float, float]:
    """Fill the three rows of `columns`, from `first` on, with true fields, deltas and energies.

    The energy is `pairs / denominator + singles`, where `pairs` stays whole if the weights allow.
    Returns those two, with which the next flips go on.
    """
    for k in range(len(flips.neurons)):
        neuron, change = np.uint32(flips.neurons[k]), change_to(rule, flips.states[k])
        scale, threshold, margin = (
            rule.scales[neuron],
            rule.thresholds[neuron],
            rule.margins[neuron],
        )
        midway = float(true_sums[k])
        field = midway_field = field_of(midway, scale, threshold, margin)
        if rule.own[neuron]:
            midway += change * int(rule.own[neuron]) / 2
            midway_field = field_of(midway, scale, threshold, margin)
        step, row = change * (midway_field != 0), unsigned(first + k)
        pairs -= step * midway if scale == denominator else step * midway / (scale / denominator)
        singles += step * threshold
        columns[0, row], columns[1, row] = field, -change * midway_field + 0.0
        columns[2, row] = pairs / denominator + singles + 0.0
    return pairs, singles


@compiled_when_busy(
    lambda wiring, rule, flips, *_: (
        len(flips.ticks) * (2 + len(wiring.weights) // len(rule.own) // 4)
    )
)
def fill_true_sums(
    wiring: Wiring, rule: Rule, flips: Flips, states: States, sums: Sums, found: Sums
) -> None:
    """Fill `found` with the sum that each flip's neuron had on the true states, just before it."""
    for k in range(len(flips.neurons)):
        look_ahead(wiring, rule, sums, flips.neurons, k)
        neuron = np.uint32(flips.neurons[k])
        found[k] = sums[neuron]
        old, new = value_of(rule, states[neuron]), value_of(rule, flips.states[k])
        apply_change(wiring, rule, neuron, old, new, sums)
        states[neuron] = flips.states[k]


@compiled_when_busy(lambda counts, flips, *_: len(flips.ticks))
def fill_earlier_states(counts: Ints, flips: Flips, states: States, earlier: States) -> None:
    """The state that each flip's neuron had before it. `states` has a row per run, and moves on."""
    first = 0
    for run in range(len(counts)):
        for k in range(first, first + counts[run]):
            earlier[k] = states[run, flips.neurons[k]]
            states[run, flips.neurons[k]] = flips.states[k]
        first += counts[run]


@compiled_when_busy(lambda wiring, changes, *_: len(changes) * len(wiring.weights) // 4)
def add_sum_ranges(wiring: Wiring, changes: Floats, ranges: Floats) -> None:
    """Add how far each sum can move if each sender's value moves by at most its change."""
    for row in range(len(changes)):
        for sender, change in enumerate(changes[row]):
            for link in range(wiring.starts[sender], wiring.starts[sender + 1] if change else 0):
                listener = listener_of(wiring, sender, link)
                ranges[row, listener] += abs(gain(wiring.weights[link], 0.0, change / 2)) * 2


@compiled_when_busy(lambda rule, free, states, *_: states.size)
def find_unstable(rule: Rule, free: Flags, states: Bits, sums: Sums, is_unstable: Flags) -> None:
    """Mark the rows in which a free neuron would flip at temperature 0."""
    for row in range(len(states)):
        is_unstable[row], highs, totals = False, states[row], sums[row]
        for first in range(0, len(free), 32):  # whole vectors, and then a chance to stop
            is_found = False
            for place in range(min(32, len(free) - first)):
                neuron = np.uint64(first + place)
                high, field = int(highs[neuron]), field_at(rule, totals, neuron)
                is_found |= free[neuron] & (goes_high(field, 0.0, high, rule.tie) != high)
            if is_found:
                is_unstable[row] = True
                break
