"""The local field of a network that is held as its patterns, and not as a matrix.

All neurons have the same view, so its overlaps with the P patterns stand for the N sums of a
matrix. A row of `sums` holds those overlaps, then the view of each neuron, and last a flag that
says whether the `Workspace` fits this row. All are whole numbers, so they never drift.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Floats, Index, Ints, Neurons, Sums
from neurosim.kernels.jit import compiled_form_of, primitive, shared
from neurosim.kernels.random import log
from neurosim.kernels.vectorised.vectors import (
    Vector,
    cast,
    element,
    load,
    pack,
    prefetch,
    running_total,
)

# A polynomial is summed exactly in integers. If they would overflow, it is a HIGH_POWER.
HEBB, PROJECTION, POLYNOMIAL, HIGH_POWER, EXPONENTIAL = range(5)

# The overlaps of spins go in steps of 2. A pattern this many steps below the largest has a softmax
# weight under 1e-19, which rounds to 0 in the 62 bits that all weights share.
LEVELS = 22
_COSH_2, _SINH_2 = 3.7621956910836314, 3.626860407847019
_MOST = 0.89  # of the softmax weight decides the sign of a field; the limit is (1 + tanh 1) / 2
_TIE = 1e-12  # of the energy gap of the exponential memory
_FAINTEST = 1e-300  # a field that would underflow keeps its sign
WORD = 32  # bits
WORDS_IN_A_VECTOR = 16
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

    # How strongly each pattern pulls. For EXPONENTIAL, each pattern of one of the `levels`.
    weights: Ints
    levels: Words  # [level, word]: a bit for each pattern, set if it has that level's overlap
    totals: Ints  # (how many weights there are, the sum that goes with them, patterns on top)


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
    columns: Words  # for EXPONENTIAL: [neuron, word], with a bit for each pattern
    duals: Floats  # for PROJECTION: [neuron, pattern], the pseudoinverse of the patterns
    table: Ints  # for POLYNOMIAL: ((a + 1)^n - (a - 1)^n) / 2, from a = -N - 1 to N + 1
    decays: Floats  # for EXPONENTIAL: exp(-2 * level)
    workspace: Workspace  # each engine and each thread needs its own


def count_ones(word: Any) -> Any:
    return int(word).bit_count()


@primitive
def _population_count(word: Any) -> Any:
    def emit(_: Any, builder: Any, number: Any) -> Any:
        name = "llvm.ctpop." + (f"v{word.width}i32" if isinstance(word, Vector) else "i32")
        kind = ir.FunctionType(number.type, [number.type])
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), [number])

    return word, emit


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
        if rule.kind == EXPONENTIAL:
            prefetch(rule.columns, rule.columns.shape[1] * neuron)
        if rule.kind == PROJECTION:
            prefetch(rule.margins, neuron)
            for k in range(0, min(count + 7, 64), 8):
                prefetch(rule.duals, count * neuron + k)


@shared
def are_flips_common(rule: PatternRule, flips: int, wakes: int) -> bool:
    """Never: a field costs far more than a wrong guess."""
    return False


@shared
def surely_stays(rule: PatternRule, sums: Sums, neuron: Index, noise: float, high: Any) -> bool:
    """Only the exponential memory has a short cut: its nearest patterns may outweigh the rest."""
    if rule.kind != EXPONENTIAL or noise or not sums[-1]:
        return False
    weights, levels, totals = rule.workspace
    highs = _count_common(levels[0], rule.columns[neuron])
    return bool(int(weights[0]) * (highs if high else int(totals[2]) - highs) > _MOST * totals[1])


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
    weights, _, totals = rule.workspace
    if rule.kind == POLYNOMIAL:
        return float(_signed_sum(signs, weights) + view * int(totals[1])) / (2 * rule.denominator)
    # A flip would multiply the sum of exp(m) by this factor.
    gap = -view * log(_COSH_2 - view * _SINH_2 * (float(_pull(rule, neuron)) / float(totals[1])))
    return gap / 2 if abs(gap) >= _TIE else 0.0


@shared
def _signed_sum(signs: Bits, values: Sums) -> int:
    total = 0
    for k in range(len(signs)):
        value = int(values[k])
        total += value if signs[k] > 0 else -value
    return total


def _count_common(some: Words, others: Words) -> int:
    return sum(map(count_ones, some & others))


@compiled_form_of(_count_common)
def _count_common_in_vectors(some: Words, others: Words) -> int:
    count, whole = 0, len(some) & -WORDS_IN_A_VECTOR
    if whole:
        counts = load(some, 0, WORDS_IN_A_VECTOR) * 0
        for k in range(0, whole, WORDS_IN_A_VECTOR):
            counts = counts + _population_count(load(some, k, counts) & load(others, k, counts))
        count += element(running_total(counts), WORDS_IN_A_VECTOR - 1)
    for k in range(whole, len(some)):
        count += count_ones(some[k] & others[k])
    return count


@shared
def _pull(rule: PatternRule, neuron: Index) -> int:
    """The softmax weight of the patterns in which the neuron is high, less that of the others."""
    weights, levels, totals = rule.workspace
    highs = 0
    for level in range(totals[0]):
        highs += int(weights[level]) * _count_common(levels[level], rule.columns[neuron])
    return highs - (int(totals[1]) - highs)


@shared
def _weigh_by_table(rule: PatternRule, overlaps: Sums) -> None:
    """Without a neuron's own part, an overlap is one less or one more.

    The sum of those two entries of the table goes with the neuron's sign in the pattern, and their
    difference goes with its view. So every neuron can use the same weights.
    """
    weights, _, totals = rule.workspace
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
def _mark_from(first: int, overlaps: Sums, wanted: int, marks: Words) -> None:
    for word in range(first, len(marks)):
        some, bits = overlaps[word * WORD : (word + 1) * WORD], 0
        for k in range(len(some)):
            bits |= int(some[k] == wanted) << k
        marks[word] = bits


def _mark(overlaps: Sums, wanted: int, marks: Words) -> None:
    """Set a bit for each overlap that is the `wanted` one."""
    _mark_from(0, overlaps, wanted, marks)


@compiled_form_of(_mark)
def _mark_in_vectors(overlaps: Sums, wanted: int, marks: Words) -> None:
    whole = len(overlaps) // WORD
    for word in range(whole):
        marks[word] = pack(load(overlaps, word * WORD, WORD) == wanted)
    _mark_from(whole, overlaps, wanted, marks)


@shared
def _levels_in_use(overlaps: Sums, top: int) -> int:
    """A bit for each level that has a pattern."""
    used = np.uint32(0)
    for k in range(len(overlaps)):
        level = np.int32(min(np.int32(np.int32(top - int(overlaps[k])) >> 1), np.int32(LEVELS)))
        used = np.uint32(used | np.uint32(1 << (level & 31)))
    return int(used)


@shared
def weigh_by_softmax(rule: PatternRule, overlaps: Sums) -> float:
    """Give each pattern the weight exp(m), scaled to a whole number. Returns log sum exp(m)."""
    weights, levels, totals = rule.workspace
    top, count, mass = _largest(overlaps), 0, 0.0
    used = _levels_in_use(overlaps, top)
    for level in range(LEVELS):
        if used >> level & 1:
            _mark(overlaps, top - 2 * level, levels[count])
            weights[count] = _count_common(levels[count], levels[count])
            count, mass = count + 1, mass + weights[count] * rule.decays[level]
    count, total, totals[2] = 0, 0, weights[0]
    for level in range(LEVELS):
        if used >> level & 1:
            weight = int(rule.decays[level] * (2.0**62 / mass) + 0.5)
            total += weight * int(weights[count])
            weights[count], count = weight, count + 1
    totals[0], totals[1] = count, total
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
