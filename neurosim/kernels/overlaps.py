"""The local field of a network that is held as its patterns, and not as a matrix.

All neurons have the same view, so its overlaps with the P patterns stand for the N sums of a
matrix. A row of `sums` holds those overlaps, then the view of each neuron, and last a flag that
says whether the `Workspace` fits this row. All are whole numbers, so they never drift.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Floats, Index, Ints, Neurons, Sums
from neurosim.kernels.jit import compiled_form_of, primitive, shared
from neurosim.kernels.random import log
from neurosim.kernels.vectorised.vectors import cast, prefetch

# A polynomial is summed exactly in integers. If they would overflow, it is a HIGH_POWER.
HEBB, PROJECTION, POLYNOMIAL, HIGH_POWER, EXPONENTIAL = range(5)

# A pattern this far below the largest overlap has a softmax weight under 1e-19, which rounds to 0
# in the 62 bits that all weights share. So leaving it out changes no sum.
REACH = 44
_COSH_2, _SINH_2 = 3.7621956910836314, 3.626860407847019
_TIE = 1e-12  # of the energy gap of the exponential memory
_FAINTEST = 1e-300  # a field that would underflow keeps its sign
WORD = 32  # bits
_BLOCK = 128  # patterns
_AHEAD = 16  # wakes


Words = NDArray[np.uint32]


class PatternWiring(NamedTuple):
    """Like `Wiring`, with one link for each sender: the one to the view that all neurons share."""

    dense: bool
    starts: Ints
    listeners: Neurons
    weights: Sums
    patterns: Bits  # [neuron, pattern], of -1 and 1


class Workspace(NamedTuple):
    """What a dense memory works out once for a view, and then uses at each wake."""

    weights: Ints  # how strongly each pattern pulls
    near: Neurons  # the patterns that those weights belong to, if they are not all
    totals: Ints  # (how many weights there are, the sum that goes with them, wakes since then)
    pulls: Ints  # for EXPONENTIAL: each neuron's total weight of the patterns in which it is high
    near_words: Words  # one word of each near pattern


class PatternRule(NamedTuple):
    """Like `Rule`, for a field that follows from overlaps. There are no thresholds."""

    margins: Floats
    own: Sums  # all zero
    low: int
    tie: int
    kind: int
    power: int
    denominator: float  # of the whole-number sums of HEBB and POLYNOMIAL
    patterns: Bits
    words: Words  # [word, pattern]: the patterns again, with a bit for each neuron
    duals: Floats  # for PROJECTION: [neuron, pattern], the pseudoinverse of the patterns
    table: Ints  # for POLYNOMIAL: ((a + 1)^n - (a - 1)^n) / 2, from a = -N - 1 to N + 1
    decays: Floats  # for EXPONENTIAL: exp(-k), up to k = REACH
    workspace: Workspace  # each engine and each thread needs its own


def count_ones(word: Any) -> Any:
    return int(word).bit_count()


@primitive
def _population_count(word: Any) -> Any:
    return word, lambda _, builder, number: builder.ctpop(number)


@compiled_form_of(count_ones)
def _compiled_count_ones(word: Any) -> Any:
    return np.int32(_population_count(cast(word, np.uint32)))


@shared
def spread(wiring: PatternWiring, sender: int, old: Any, new: Any, sums: Sums) -> None:
    """Let all neurons see a change in `sender`'s value."""
    signs, change = wiring.patterns[sender], np.int8(new - old)
    for k in range(len(signs)):
        sums[k] += np.int8(change * signs[k])
    sums[len(signs) + sender], sums[-1] = new, 0


@shared
def turn_to(rule: PatternRule, sums: Sums) -> None:
    """Call this before the first field of a row, if the workspace has served another."""
    sums[-1] = 0


@shared
def look_ahead(
    wiring: PatternWiring, rule: PatternRule, sums: Sums, neurons: Neurons, place: int
) -> None:
    if place + _AHEAD < len(neurons):
        neuron, count = np.int64(neurons[place + _AHEAD]), rule.patterns.shape[1]
        prefetch(sums, count + neuron)
        prefetch(rule.patterns, count * neuron)
        prefetch(rule.patterns, count * neuron + count - 1)
        if rule.kind == PROJECTION:
            prefetch(rule.margins, neuron)
            for k in range(0, min(count + 7, 64), 8):
                prefetch(rule.duals, count * neuron + k)


@shared
def surely_stays(rule: PatternRule, sums: Sums, neuron: Index, noise: float, high: Any) -> bool:
    """There is no shortcut: the sum is nearly all the work of a field."""
    return False


@shared
def field_at(rule: PatternRule, sums: Sums, neuron: Index) -> float:
    """A neuron's own part is taken out of each overlap, as a matrix has a zero diagonal."""
    signs = rule.patterns[neuron]
    overlaps, view = sums[: len(signs)], int(sums[len(signs) + int(neuron)])
    if rule.kind == HEBB:
        return (_signed_sum(signs, overlaps) - len(signs) * view) / rule.denominator
    if rule.kind == PROJECTION:
        duals, field = rule.duals[neuron], 0.0
        for k in range(len(signs)):
            field += duals[k] * (int(overlaps[k]) - view * int(signs[k]))
        return field if abs(field) > rule.margins[neuron] else 0.0
    if rule.kind == HIGH_POWER:
        return _high_power_field(rule, overlaps, signs, view)

    if not sums[-1]:
        if rule.kind == POLYNOMIAL:
            _weigh_by_table(rule, overlaps)
        else:
            weigh_by_softmax(rule, overlaps)
        sums[-1] = 1
    weights, _, totals, _, _ = rule.workspace
    pull = _signed_sum(signs, weights) if totals[0] == len(signs) else _pull_of_near(rule, neuron)
    if rule.kind == POLYNOMIAL:
        return float(pull + view * int(totals[1])) / (2 * rule.denominator)
    # A flip would multiply the sum of exp(m) by this factor.
    gap = -view * log(_COSH_2 - view * _SINH_2 * (float(pull) / float(totals[1])))
    return gap / 2 if abs(gap) >= _TIE else 0.0


@shared
def _signed_sum(signs: Bits, values: Sums) -> int:
    total = 0
    for k in range(len(signs)):
        value = int(values[k])
        total += value if signs[k] > 0 else -value
    return total


@shared
def _pull_of_near(rule: PatternRule, neuron: Index) -> int:
    """The signed sum of the weights, if only a few patterns have any.

    Once a view has lasted for some wakes, it pays to work this out for all neurons together.
    """
    weights, near, totals, pulls, _ = rule.workspace
    signs, patience = rule.patterns[neuron], 2 + len(pulls) // 16
    totals[2] += 1
    if totals[2] < patience:
        pull = 0
        for k in range(totals[0]):
            pull += int(weights[k]) * int(signs[np.uint32(near[k])])
        return pull
    if totals[2] == patience:
        _fill_pulls(rule)
    return int(pulls[neuron]) - (int(totals[1]) - int(pulls[neuron]))


@shared
def _fill_pulls(rule: PatternRule) -> None:
    weights, near, totals, pulls, words = rule.workspace
    for neuron in range(len(pulls)):
        for k in range(0 if neuron % WORD else totals[0]):
            words[k] = rule.words[neuron // WORD, np.uint32(near[k])]
        bit, pull = np.uint32(1 << neuron % WORD), 0
        for k in range(totals[0]):
            weight = int(weights[k])
            pull += weight if words[k] & bit else 0
        pulls[neuron] = pull


@shared
def _weigh_by_table(rule: PatternRule, overlaps: Sums) -> None:
    """Without a neuron's own part, an overlap is one less or one more.

    The sum of those two entries of the table goes with the neuron's sign in the pattern, and their
    difference goes with its view. So every neuron can use the same weights.
    """
    weights, _, totals, _, _ = rule.workspace
    size, difference = len(rule.patterns), 0
    for k in range(len(overlaps)):
        place = int(overlaps[k]) + size
        less, more = rule.table[np.uint64(place)], rule.table[np.uint64(place + 2)]
        weights[k] = less + more
        difference += less - more
    totals[0], totals[1] = len(overlaps), difference


@shared
def _largest(values: Sums) -> int:
    largest = values[0]
    for k in range(len(values)):
        largest = max(largest, values[k])
    return int(largest)


@shared
def _list_above(values: Sums, least: int, places: Neurons) -> int:
    """Write the places of the values above `least`, and return how many there are."""
    count = 0
    for first in range(0, len(values), _BLOCK):
        block = values[first : first + _BLOCK]
        if _largest(block) > least:
            for k in range(len(block)):
                places[np.uint64(count)] = first + k
                count += int(block[k] > least)
    return count


@shared
def weigh_by_softmax(rule: PatternRule, overlaps: Sums) -> float:
    """Give each pattern the weight exp(m), scaled to a whole number. Returns log sum exp(m)."""
    weights, near, totals, _, _ = rule.workspace
    top = _largest(overlaps)
    count = _list_above(overlaps, top - REACH, near)
    mass = 0.0
    for k in range(count):
        mass += rule.decays[np.uint64(top - int(overlaps[np.uint32(near[k])]))]
    is_sparse, unit, total = 12 * count < len(overlaps), 2.0**62 / mass, 0
    for k in range(count if is_sparse else len(overlaps)):
        distance = top - int(overlaps[np.uint32(near[k] if is_sparse else k)])
        weights[k] = int(rule.decays[np.uint64(min(distance, REACH))] * unit + 0.5)
        total += weights[k]
    totals[0], totals[1] = count if is_sparse else len(overlaps), total
    totals[2] = 0
    return top + log(mass)


@shared
def raised(base: float, power: int) -> float:
    """By repeated squaring, which every machine rounds alike."""
    result = 1.0
    while power > 1:
        result *= base if power & 1 else 1.0
        base, power = base * base, power >> 1
    return result * base


@shared
def _high_power_field(rule: PatternRule, overlaps: Sums, signs: Bits, view: int) -> float:
    """In floats, as a multiple of the largest term that others of its size do not cancel."""
    size, power = len(rule.patterns), rule.power
    top, net = size, 0
    while not net:
        ceiling, top = top, -1
        for k in range(len(signs)):
            rest = int(overlaps[k]) - view * int(signs[k])
            if top <= abs(rest) < ceiling:
                vote = int(signs[k]) * (1 if power & 1 else (rest > 0) - (rest < 0))
                top, net = abs(rest), vote + (net if abs(rest) == top else 0)
        if top < 0:
            return 0.0
    total = net * _difference(top, top, power)
    for k in range(len(signs)):
        rest = int(overlaps[k]) - view * int(signs[k])
        if abs(rest) < top:
            total += int(signs[k]) * _difference(rest, top, power)
    field = total * raised((top + 1) / size, power) * size / (2 * power)
    return math.copysign(max(abs(field), _FAINTEST), total) if total else 0.0


@shared
def _difference(rest: int, top: int, power: int) -> float:
    return raised((rest + 1) / (top + 1), power) - raised((rest - 1) / (top + 1), power)
