"""A network that is held as its patterns, in the form that engines and results compute with."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from neurosim._support import chunks
from neurosim._support.arrays import Bits, Flags, Floats, Ints, States, Sums, aligned_zeros
from neurosim._support.checks import read_only
from neurosim._support.chunks import blocks, product, run_in_thread
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.matrices import ROUNDING
from neurosim.kernels import Flips, overlap_rows, overlaps
from neurosim.kernels.overlaps import WORD, PatternRule, PatternWiring, Words, Workspace

_HIGH_POWER_COST = 50  # of a pattern, in links


@dataclass(frozen=True, eq=False)
class OverlapNetwork(IntegerNetwork):
    """Its sums are the overlaps of one view that all neurons share. See `kernels.overlaps`.

    Every neuron has a link to every other, unless their weight is zero.
    """

    wiring: Any  # a PatternWiring
    rule: Any  # a PatternRule

    @property
    def size(self) -> int:
        return len(self.rule.patterns)

    @property
    def link_count(self) -> int:
        return self.size**2

    @property
    def flip_cost(self) -> int:
        slowness = _HIGH_POWER_COST if self.rule.kind == overlaps.HIGH_POWER else 1
        return int(self.rule.patterns.shape[1]) * slowness

    @property
    def wake_cost(self) -> int:
        return self.flip_cost

    @property
    def sum_count(self) -> int:
        return int(sum(self.rule.patterns.shape)) + 1

    @property
    def has_weights(self) -> bool:
        return self.rule.kind in (overlaps.HEBB, overlaps.PROJECTION)

    def private_rule(self) -> Any:
        return self.rule._replace(workspace=_workspace(self.rule.patterns.shape[1], self.rule.kind))

    def _portions(self, rows: int) -> Any:
        return chunks.portions(rows, self.size * self.flip_cost, chunks.LINKS_PER_CALL)

    def sums(self, states: States) -> Sums:
        sums = aligned_zeros((len(states), self.sum_count), self.sum_type)
        words, count = self.rule.words, self.rule.patterns.shape[1]
        for rows in chunks.portions(len(states), words.size, chunks.LINKS_PER_CALL):
            overlap_rows.fill_overlaps(words, self.size, _packed(states[rows]), sums[rows])
        if self.rule.low == 0:  # a binary value is (1 + spin) / 2
            sums[:, :count] = (sums[:, :count] + self._pattern_totals) // 2
        sums[:, count:-1] = states * (1 - self.rule.low) + self.rule.low
        return sums

    @cached_property
    def _pattern_totals(self) -> Ints:
        totals: Ints = self.rule.patterns.sum(axis=0, dtype=np.int64)
        return totals

    def views(self, sums: Sums) -> Bits:
        """The state that each row of sums was made from."""
        return (sums[..., -1 - self.size : -1] == 1).astype(np.int8)

    def fields(self, sums: Sums, neurons: Any = slice(None)) -> Floats:
        """Of all neurons or of one, for each row of sums."""
        is_one, rows = np.isscalar(neurons), np.array(sums, ndmin=2)
        fields, rule = np.empty((len(rows), 1 if is_one else self.size)), self.private_rule()
        for part in self._portions(len(rows)):
            overlap_rows.fill_fields(rule, rows[part], int(neurons) if is_one else 0, fields[part])
        fields = fields.reshape(*sums.shape[:-1], fields.shape[1])
        return fields[..., 0 if is_one else neurons]

    def energy_terms(self, states: States, sums: Sums) -> tuple[Floats, Floats]:
        values = states * (1.0 - self.rule.low) + self.rule.low
        return -0.5 * values * self.whole(self.fields(sums)), np.zeros(states.shape)

    def whole(self, values: Floats) -> Floats:
        """Fields or changes of energy, times `denominator`. Hebb's are then whole numbers."""
        return np.rint(values * self.denominator) if self.rule.kind == overlaps.HEBB else values

    def energies(self, states: States, sums: Sums | None = None) -> Floats:
        if self.has_weights:
            return super().energies(states, sums)
        energies, rule = np.empty(len(states)), self.private_rule()
        for rows in blocks(len(states), self.sum_count // 4):
            known = self.sums(states[rows]) if sums is None else sums[rows]
            overlap_rows.fill_dense_energies(rule, known, energies[rows])
        return energies

    def has_unstable_neuron(self, states: States, sums: Sums, free: Flags) -> Flags:
        found, rule = np.empty(len(states), bool), self.private_rule()
        for rows in self._portions(len(states)):
            overlap_rows.find_unstable(rule, free, states[rows], sums[rows], found[rows])
        return found

    def follow(self, counts: Ints, flips: Flips, sums: Sums) -> tuple[Floats, Floats]:
        """The true field and the change of energy at each flip. The runs' `sums` move on."""
        fields = np.empty(len(flips.ticks))
        overlap_rows.fill_true_fields(self.wiring, self.private_rule(), counts, flips, sums, fields)
        return fields, (1.0 - 2 * flips.states) * (1 - self.rule.low) * fields + 0.0

    def weights_of(self, listeners: Ints, senders: Any) -> Floats:
        """The weight of each of these links. A dense memory has no weights, and gives ones."""
        rule = self.rule
        listeners, senders = np.broadcast_arrays(listeners, senders)
        weights = (listeners != senders).astype(float)
        is_hebb = rule.kind == overlaps.HEBB
        for part in blocks(len(weights), self.flip_cost) if self.has_weights else ():
            readers = (rule.patterns if is_hebb else rule.duals)[listeners[part]]
            weights[part] *= np.einsum(
                "ij,ij->i", readers, rule.patterns[senders[part]], dtype=float
            )
        return weights / self.denominator

    def link_counts(self) -> Ints:
        return np.full(self.size, self.size - 1)

    def incoming(self, listeners: Ints) -> Any:
        senders = np.arange(self.size)
        rows = [(senders + 1) * (self.weights_of(each, senders) != 0) for each in listeners]
        return sparse.csr_array(np.array(rows, np.int64).reshape(-1, self.size))


def _words_for(count: int) -> int:
    """For a bit for each pattern. Many fill whole vectors."""
    words = -(-count // WORD)
    return words + -words % overlaps.WORDS_IN_A_VECTOR * (words > overlaps.WORDS_IN_A_VECTOR)


def _workspace(count: int, kind: int) -> Workspace:
    levels = overlaps.LEVELS * (kind == overlaps.EXPONENTIAL)
    return Workspace(
        weights=np.empty(levels or count, np.int64),
        levels=aligned_zeros((levels, _words_for(count)), np.uint32),
        totals=np.zeros(3, np.int64),
    )


def _packed(rows: Bits) -> Words:
    """Each row as words, with a 1 where its value is 1."""
    bits = np.zeros((len(rows), rows.shape[1] + -rows.shape[1] % WORD), bool)
    np.equal(rows, 1, out=bits[:, : rows.shape[1]])
    return np.packbits(bits, axis=1, bitorder="little").view("<u4")


def _odd_parts(size: int, power: int) -> Ints:
    """((a + 1)^n - (a - 1)^n) / 2 for each a from -N - 1 to N + 1, by the binomial theorem."""
    bases = np.arange(-size - 1, size + 2)
    terms = (math.comb(power, k) * bases ** (power - k) for k in range(1, power + 1, 2))
    return sum(terms, np.zeros_like(bases))


def _fits_integers(size: int, count: int, power: int) -> bool:
    return power < 64 and count * ((size + 2) ** power - size**power) < 2**61


def _duals(patterns: Bits, ridge: float) -> Floats:
    """X'(XX' + ridge * N)^-1, within the span of the patterns. `patterns` is X'."""
    size, count = patterns.shape
    gram, duals = np.zeros((count, count)), np.empty((size, count))
    parts = list(chunks.portions(size, 1, max(4096, count)))
    for rows in parts:
        floats = patterns[rows].astype(float)
        gram += product(floats.T, floats)
    strengths, directions = run_in_thread(lambda: np.linalg.eigh(gram), gram.size)
    spanning = strengths > strengths[-1] * 8 * count * np.finfo(float).eps
    basis = directions[:, spanning]
    inverse = product(basis / (strengths[spanning] + ridge * size), basis.T)
    for rows in parts:
        duals[rows] = product(patterns[rows].astype(float), inverse)
    return duals


def to_overlaps(
    patterns: Bits, rule: str, power: int | str, ridge: float, low: int, tie: int
) -> OverlapNetwork:
    """The form of "hebb", "projection" or "dense_memory", for `patterns[neuron, pattern]`."""
    size, count = patterns.shape
    margins, duals, table = np.zeros(size), np.empty((0, 0)), np.empty(0, np.int64)
    denominator, exponent = 1.0, 0 if isinstance(power, str) else power
    if rule == "hebb":
        kind, denominator = overlaps.HEBB, float(size)
    elif rule == "projection":
        kind, duals = overlaps.PROJECTION, _duals(patterns, ridge)
        for rows in blocks(size, count):
            margins[rows] = ROUNDING * size * np.abs(duals[rows]).sum(axis=1)
    elif power == "exp":
        kind = overlaps.EXPONENTIAL
    elif _fits_integers(size, count, exponent):
        kind, table = overlaps.POLYNOMIAL, _odd_parts(size, exponent)
        denominator = float(exponent * size ** (exponent - 1))
    else:
        kind = overlaps.HIGH_POWER
    words = np.empty((-(-size // WORD), count), np.uint32)
    for part in blocks(len(words), WORD * count):
        words[part] = _packed(patterns[part.start * WORD : part.stop * WORD].T).T
    columns = aligned_zeros((size * (kind == overlaps.EXPONENTIAL), _words_for(count)), np.uint32)
    for rows in blocks(len(columns), count):
        columns[rows, : -(-count // WORD)] = _packed(patterns[rows])
    wiring = PatternWiring(
        dense=False,
        starts=read_only(np.arange(size + 1)),
        listeners=read_only(np.zeros(size, np.int32)),
        weights=read_only(np.ones(size, np.int8)),
        patterns=patterns,
    )
    pattern_rule = PatternRule(
        margins=read_only(margins),
        own=read_only(np.zeros(size, np.int8)),
        low=low,
        tie=tie,
        kind=kind,
        power=exponent,
        denominator=denominator,
        patterns=patterns,
        words=read_only(words),
        columns=read_only(columns),
        duals=read_only(duals),
        table=read_only(table),
        decays=read_only(np.exp(-2.0 * np.arange(overlaps.LEVELS))),
        workspace=_workspace(0, kind),
    )
    is_rounded = kind in (overlaps.PROJECTION, overlaps.EXPONENTIAL)
    return OverlapNetwork(
        wiring,
        pattern_rule,
        sum_type=np.int16 if size < 2**15 else np.int32,
        denominator=denominator if kind == overlaps.HEBB else 1.0,
        energy_rounding=ROUNDING * size / 64 if is_rounded else 0.0,
    )
