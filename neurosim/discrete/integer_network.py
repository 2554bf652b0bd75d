"""A network reduced to integers: the one form that engines and results compute with."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim import kernels
from neurosim._support import chunks
from neurosim._support.arrays import Bits, Flags, Floats, Ints, Sums, aligned_zeros
from neurosim._support.checks import read_only
from neurosim._support.chunks import blocks
from neurosim.discrete.margins import EXACT_SUMS, rounding_allowance
from neurosim.discrete.matrices import Matrix, entries, total_weights
from neurosim.kernels import Rule, Wiring

_LARGEST_DENOMINATOR = 10**6
_FAINTEST = 1e-250  # leaves room to scale up without overflow
_SUM_BITS = 60  # a flip changes a sum by up to twice its bound
_Integer = type[np.signedinteger[Any]]
# For weights and for their sums, narrowest first. Each pair in use is compiled separately.
_TYPES: list[tuple[_Integer, _Integer]] = [
    (np.int8, np.int16),
    (np.int8, np.int32),
    (np.int16, np.int32),
    (np.int64, np.int64),
]


@dataclass(frozen=True, eq=False)
class IntegerNetwork:
    """Integer weights by sender, and the rule that turns their sums into fields and flips.

    Weights with a small common denominator (Hebb's, say) are exact, in the narrowest type that
    holds them. Others are scaled to about 60 bits of each listener's total weight.
    """

    wiring: Wiring
    rule: Rule
    sum_type: _Integer
    denominator: float  # the scale of every neuron if they share one, otherwise 1
    energy_rounding: float  # energies near 0 that differ by less are equal on paper

    @property
    def size(self) -> int:
        return len(self.rule.scales)

    def sums(self, states: Bits) -> Sums:
        """Every neuron's sum on each row of `states`."""
        # Adding rows of weights is a quarter faster if the sums begin on a cache line.
        sums = aligned_zeros(states.shape, self.sum_type)
        cost = len(self.wiring.weights) + states.shape[1]
        for rows in chunks.portions(len(states), cost, chunks.LINKS_PER_CALL):
            kernels.fill_sums(self.wiring, self.rule, states[: rows.stop], sums, rows.start)
        return sums

    def fields(self, sums: Sums) -> Floats:
        return kernels.field_of(sums, self.rule.scales, self.rule.thresholds, self.rule.margins)

    def energy_terms(self, states: Bits, sums: Sums) -> tuple[Floats, Floats]:
        """Each neuron's part of -s'Ws/2 (times `denominator`) and of theta's."""
        values = states * (1.0 - self.rule.low) + self.rule.low
        inputs = sums / (self.rule.scales / self.denominator)  # whole, if possible
        return -0.5 * values * inputs, values * self.rule.thresholds

    def energies(self, states: Bits, sums: Sums | None = None) -> Floats:
        """Pass the true `sums` if they are at hand: they are most of the work."""
        energies = np.empty(len(states))
        for rows in blocks(len(states), self.size):
            known = self.sums(states[rows]) if sums is None else sums[rows]
            pairs, singles = self.energy_terms(states[rows], known)
            energies[rows] = pairs.sum(axis=1) / self.denominator + singles.sum(axis=1) + 0.0
        return energies

    def has_unstable_neuron(self, states: Bits, sums: Sums, free: Flags) -> Flags:
        """For each row, whether a free neuron would flip at temperature 0."""
        has_unstable_neuron = np.empty(len(states), bool)
        kernels.find_unstable(self.rule, free, states, sums, has_unstable_neuron)
        return has_unstable_neuron

    def link_counts(self) -> Ints:
        """How many neurons listen to each."""
        if self.wiring.dense:
            return np.count_nonzero(self.wiring.weights.reshape(self.size, -1), axis=1)
        return np.diff(self.wiring.starts)

    def by_listener(self, values: NDArray[Any]) -> "sparse.csr_array[Any, tuple[int, int]]":
        """The inverse of `per_link`: a value for each entry of the wiring, as a sparse matrix."""
        wiring, shape = self.wiring, (self.size, self.size)
        if wiring.dense:
            return sparse.csr_array(values.reshape(shape).T)
        return sparse.csc_array((values, wiring.listeners, wiring.starts), shape=shape).tocsr()

    def incoming(self, listeners: Ints) -> Any:
        """A sparse row for each listener: one more than the number of its link from each sender."""
        if not self.wiring.dense:
            return self._link_numbers[listeners]
        # Numbering every link of a dense network could take gigabytes.
        links = np.arange(self.size) * self.size + listeners[:, None]
        return sparse.csr_array((links + 1) * (self.wiring.weights[links] != 0))

    @cached_property
    def _link_numbers(self) -> Any:
        return self.by_listener(np.arange(1, len(self.wiring.weights) + 1)).sorted_indices()

    def per_link(self, matrix: Matrix) -> Iterator[tuple[slice, NDArray[Any]]]:
        """`matrix[listener, sender]` for each entry of the wiring, a slice of them at a time."""
        wiring, size = self.wiring, self.size
        if wiring.dense:
            for senders in blocks(size, size):
                part = matrix[:, senders]
                values = (part if isinstance(part, np.ndarray) else part.toarray()).T.ravel()
                yield slice(senders.start * size, senders.stop * size), values
        else:
            origins = np.repeat(np.arange(size, dtype=np.int32), np.diff(wiring.starts))
            for links in blocks(len(origins)):
                yield links, np.ravel(matrix[wiring.listeners[links], origins[links]])


def _common_denominator(values: NDArray[Any]) -> int | None:
    """The least number that makes all `values` whole but for rounding, if it is small."""
    denominator = 1
    for part in blocks(len(values)) if values.dtype.kind == "f" else ():
        while True:
            scaled = values[part] * denominator
            inexact = np.abs(scaled - np.rint(scaled)) > 1e-15 * np.abs(scaled)
            if not inexact.any():
                break
            nearest = Fraction(values[part][inexact.argmax()]).limit_denominator()
            previous, denominator = denominator, math.lcm(denominator, nearest.denominator)
            if not previous < denominator <= _LARGEST_DENOMINATOR:
                return None
    return denominator


def _whole(values: NDArray[Any], factors: Floats | int) -> NDArray[Any]:
    """Scale and round. However weak a link is, it stays a link."""
    if isinstance(factors, int):
        return values if values.dtype.kind == "i" else np.rint(values * factors)
    whole = np.rint(values * factors)
    return np.where(whole == 0, np.sign(values), whole)


def _wire(matrix: Matrix, factors: Floats | int, weight_type: Any, symmetric: bool) -> Wiring:
    size = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        if symmetric and matrix.dtype == weight_type and isinstance(factors, int):
            weights = matrix  # Hebb's matrix can be most of the memory in use, so share it
        else:
            weights = np.empty((size, size), weight_type)
            by_sender = matrix if symmetric else matrix.T
            for rows in blocks(size, size):
                weights[rows] = _whole(by_sender[rows], factors)
            np.fill_diagonal(weights, 0)
        starts, listeners = np.arange(size + 1) * size, np.empty(0, np.int32)
    else:
        senders = np.repeat(np.arange(size, dtype=np.int32), np.diff(matrix.indptr))
        is_link = matrix.indices != senders
        listeners = matrix.indices[is_link].astype(np.int32, copy=False)
        by_link = factors if isinstance(factors, int) else factors[listeners]
        weights = _whole(matrix.data[is_link], by_link).astype(weight_type)
        starts = np.concatenate([[0], np.bincount(senders[is_link], minlength=size).cumsum()])
    arrays: list[Any] = [starts.astype(np.int64), listeners, weights.ravel()]
    return Wiring(isinstance(matrix, np.ndarray), *map(read_only, arrays))


def to_integers(
    matrix: Matrix,
    divisor: int,
    thresholds: Floats,
    margins: Floats,
    low: int,
    tie: int,
    strict: bool,
) -> IntegerNetwork:
    """The circuit for the weights `matrix / divisor`."""
    totals, values = total_weights(matrix), entries(matrix)
    common = _common_denominator(values)
    factors: Floats | int
    if common is not None and totals.max() * common < (EXACT_SUMS if common == 1 else 2**53):
        factors, denominator = common, float(common * divisor)
        largest = common * max(-float(values.min(initial=0)), float(values.max(initial=0)))
        weight_type, sum_type = next(
            (weight, total)
            for weight, total in _TYPES
            if 2 * largest < np.iinfo(total).max
            and largest <= np.iinfo(weight).max
            and totals.max() * common <= np.iinfo(total).max
        )
        scales = np.full(len(totals), denominator)
    else:
        if (faint := np.flatnonzero((totals > 0) & (totals < _FAINTEST))).size:
            raise ValueError(
                f"a neuron's weights must add up to 0 or at least {_FAINTEST:g} in size; "
                f"got {totals[faint[0]]:g} for neuron {faint[0]}. Scale the weights up"
            )
        factors = np.ldexp(1.0, _SUM_BITS - np.frexp(totals)[1])  # a power of two loses nothing
        weight_type, sum_type = _TYPES[-1]
        scales, denominator = factors * divisor, 1.0

    own = _whole(matrix.diagonal(), factors).astype(np.int64)
    rule = Rule(read_only(scales), thresholds, read_only(margins), read_only(own), low, tie)
    # With whole numbers and no divisor, energies are exact too.
    sizes = totals / divisor + np.abs(thresholds)
    errors = np.maximum(margins, rounding_allowance(sizes) * (margins.any() or denominator != 1))
    rounding = float(errors.min(where=errors > 0, initial=errors.max())) / 64
    wiring = _wire(matrix, factors, weight_type, strict)
    return IntegerNetwork(wiring, rule, sum_type, denominator, rounding)
