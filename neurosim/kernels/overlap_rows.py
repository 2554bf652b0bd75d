"""The sums, fields and energies of many states of a network that is held as its patterns."""

from neurosim._support.arrays import Bits, Flags, Floats, Ints, Sums
from neurosim.kernels.jit import compiled_when_busy
from neurosim.kernels.overlaps import (
    EXPONENTIAL,
    POLYNOMIAL,
    PatternRule,
    PatternWiring,
    Words,
    count_ones,
    field_at,
    raised,
    spread,
    surely_stays,
    turn_to,
    weigh_by_softmax,
)
from neurosim.kernels.rule import Flips, goes_high


@compiled_when_busy(lambda patterns, size, states, sums: len(states) * patterns.size)
def fill_overlaps(patterns: Words, size: int, states: Words, sums: Sums) -> None:
    """The overlaps of spins: N, less twice the number of bits that differ."""
    for row in range(len(states)):
        overlaps = sums[row, : patterns.shape[1]]
        for k in range(len(overlaps)):
            overlaps[k] = size
        for place in range(len(patterns)):
            words, word = patterns[place], states[row, place]
            for k in range(len(overlaps)):
                overlaps[k] -= 2 * count_ones(words[k] ^ word)


@compiled_when_busy(lambda rule, sums, first, fields: fields.size * rule.patterns.shape[1])
def fill_fields(rule: PatternRule, sums: Sums, first: int, fields: Floats) -> None:
    """For each row, the fields of the neurons from `first` on."""
    for row in range(len(sums)):
        turn_to(rule, sums[row])
        for k in range(fields.shape[1]):
            fields[row, k] = field_at(rule, sums[row], first + k)


# For the SimPy engine, which calls these two from Python.
@compiled_when_busy(lambda rule, *_: rule.patterns.shape[1])
def one_field(rule: PatternRule, sums: Sums, neuron: int) -> float:
    return field_at(rule, sums, neuron)


@compiled_when_busy(lambda wiring, *_: wiring.patterns.shape[1])
def tell_all(wiring: PatternWiring, sender: int, old: int, new: int, sums: Sums) -> None:
    spread(wiring, sender, old, new, sums)


@compiled_when_busy(lambda rule, free, states, *_: len(states) * rule.patterns.size)
def find_unstable(
    rule: PatternRule, free: Flags, states: Bits, sums: Sums, is_unstable: Flags
) -> None:
    """Mark the rows in which a free neuron would flip at temperature 0."""
    for row in range(len(states)):
        is_unstable[row] = False
        turn_to(rule, sums[row])
        for neuron in range(len(free)):
            high = int(states[row, neuron])
            if free[neuron] and not surely_stays(rule, sums[row], neuron, 0.0, high):
                field = field_at(rule, sums[row], neuron)
                if goes_high(field, 0.0, high, rule.tie) != high:
                    is_unstable[row] = True
                    break
        turn_to(rule, sums[row])  # the row may be an engine's, which has another workspace


@compiled_when_busy(lambda rule, sums, energies: len(sums) * rule.patterns.shape[1])
def fill_dense_energies(rule: PatternRule, sums: Sums, energies: Floats) -> None:
    size, count = rule.patterns.shape
    for row in range(len(sums)):
        overlaps, total = sums[row, :count], 0.0
        if rule.kind == EXPONENTIAL:
            total = weigh_by_softmax(rule, overlaps)
        elif rule.kind == POLYNOMIAL:
            for k in range(count):
                total += raised(float(overlaps[k]), rule.power)
            total /= rule.denominator
        else:
            for k in range(count):
                total += raised(int(overlaps[k]) / size, rule.power)
            total *= size / rule.power
        energies[row] = 0.0 - total


@compiled_when_busy(lambda wiring, *rest: len(rest[-1]) * 2 * wiring.patterns.shape[1])
def fill_true_fields(
    wiring: PatternWiring, rule: PatternRule, counts: Ints, flips: Flips, sums: Sums, fields: Floats
) -> None:
    """The field that each flip's neuron had on the true state. Each row of `sums` moves on."""
    first = 0
    for run in range(len(counts)):
        turn_to(rule, sums[run])
        for k in range(first, first + counts[run]):
            neuron, new = int(flips.neurons[k]), 1 if flips.states[k] else rule.low
            fields[k] = field_at(rule, sums[run], neuron)
            spread(wiring, neuron, 1 + rule.low - new, new, sums[run])
        first += counts[run]
