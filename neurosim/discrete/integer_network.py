"""A network reduced to integers: the one form that engines and results compute with."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim import kernels
from neurosim._support import chunks
from neurosim._support.arrays import Flags, Floats, Ints, States, Sums, aligned_zeros
from neurosim._support.checks import read_only
from neurosim._support.chunks import blocks
from neurosim.discrete.margins import EXACT_SUMS, rounding_allowance
from neurosim.discrete.matrices import Matrix, entries, total_weights
from neurosim.kernels import Rule, Wiring
from neurosim.kernels.jit import JIT_DISABLED
from neurosim.kernels.rule import refuges_of
from neurosim.kernels.vectorised import tiles

_LARGEST_DENOMINATOR = 10**6
_FAINTEST = 1e-250  # leaves room to scale up without overflow
_SUM_BITS = 60  # a flip changes a sum by up to twice its bound
_REAL_SUM_BITS = 50  # so that every sum is a whole number that a float holds exactly
_FEWEST_TILED_STATES, _MOST_TILED_STATES = 8, 128
_TILED_BYTES_PER_CALL = 1 << 31  # compiled code does not see Ctrl-C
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
    holds them. Others are scaled to about 60 bits of each listener's total weight. For graded
    neurons the scaled weights stay floats, and each weight times a value is rounded.
    """

    wiring: Wiring
    rule: Rule
    sum_type: Any
    denominator: float  # the scale of every neuron if they share one, otherwise 1
    energy_rounding: float  # energies near 0 that differ by less are equal on paper

    @property
    def size(self) -> int:
        return len(self.rule.scales)

    @property
    def link_count(self) -> int:
        return len(self.wiring.weights)

    @property
    def flip_cost(self) -> int:
        """How many sums a typical flip changes."""
        return self.link_count // self.size

    @property
    def wake_cost(self) -> int:
        """How many sums a wake reads."""
        return 1

    @property
    def sum_count(self) -> int:
        """The length of a row of `sums`."""
        return self.size

    def private_rule(self) -> Rule:
        """The rule, for the use of one engine."""
        return self.rule

    def sums(self, states: States) -> Sums:
        """Every neuron's sum on each row of `states`."""
        # Adding rows of weights is a quarter faster if the sums begin on a cache line.
        sums = aligned_zeros(states.shape, self.sum_type)
        is_tiled = self._is_worth_tiling(states)
        plain, cost = states[:1] if is_tiled else states, self.link_count + states.shape[1]
        for rows in chunks.portions(len(plain), cost, chunks.LINKS_PER_CALL):
            kernels.fill_sums(self.wiring, self.rule, plain[: rows.stop], sums, rows.start)
        if is_tiled:
            self._fill_in_tiles(states, sums)
        return sums

    def _is_worth_tiling(self, states: States) -> bool:
        """Tiles must save more time than it takes to load their kernel."""
        is_large = len(states) >= _FEWEST_TILED_STATES and len(states) * self.link_count > 1 << 24
        fits = self.wiring.dense and self.size >= tiles.LISTENERS and states.dtype != float
        return is_large and fits and not JIT_DISABLED

    def _fill_in_tiles(self, states: States, sums: Sums) -> None:
        weights, states = self.wiring.weights, np.ascontiguousarray(states)
        totals = np.zeros(tiles.LISTENERS, np.int16 if weights.dtype == np.int8 else self.sum_type)
        most = int(np.clip(_TILED_BYTES_PER_CALL // weights.nbytes, 1, _MOST_TILED_STATES))
        room = np.empty((most + 1, 2, tiles.SENDERS), np.int64), np.empty((most + 1, 2), np.int64)
        for first in range(0, len(states) - 1, most):
            rows = slice(first, first + most + 1)
            tiles.fill_later_sums(self.wiring, self.rule, states[rows], *room, totals, sums[rows])

    def fields(self, sums: Sums, neurons: Any = slice(None)) -> Floats:
        rule = self.rule
        return kernels.field_of(
            sums, rule.scales[neurons], rule.thresholds[neurons], rule.margins[neurons]
        )

    def energy_terms(self, states: States, sums: Sums) -> tuple[Floats, Floats]:
        """Each neuron's part of -s'Ws/2 (times `denominator`) and of theta's."""
        low = self.rule.low
        values = states if states.dtype == float else states * (1.0 - low) + low
        inputs = sums / (self.rule.scales / self.denominator)  # whole, if possible
        return -0.5 * values * inputs, values * self.rule.thresholds

    @property
    def _has_whole_energies(self) -> bool:
        """Times the `denominator`, and but for a factor of 2."""
        is_narrow = isinstance(self.rule, Rule) and np.dtype(self.sum_type).itemsize < 8
        return is_narrow and not self.rule.thresholds.any()

    def energies(self, states: States, sums: Sums | None = None) -> Floats:
        """Pass the true `sums` if they are at hand: they are most of the work."""
        energies = np.empty(len(states))
        for rows in blocks(len(states), self.size):
            known = self.sums(states[rows]) if sums is None else sums[rows]
            if self._has_whole_energies:  # the same, but far quicker
                values = states[rows] * (1 - self.rule.low) + self.rule.low
                energies[rows] = -0.5 * (values * known).sum(axis=1) / self.denominator
            else:
                pairs, singles = self.energy_terms(states[rows], known)
                energies[rows] = pairs.sum(axis=1) / self.denominator + singles.sum(axis=1)
        return energies + 0.0

    def has_unstable_neuron(self, states: States, sums: Sums, free: Flags) -> Flags:
        """For each row, whether a free neuron would flip at temperature 0."""
        has_unstable_neuron = np.empty(len(states), bool)
        kernels.find_unstable(self.rule, free, states, sums, has_unstable_neuron)
        return has_unstable_neuron

    def split(self, groups: Ints) -> tuple[Self, Self]:
        """The links inside the neurons' groups, and those between them."""
        wiring, size = self.wiring, self.size
        if wiring.dense:
            inside, between = (aligned_zeros((size, size), wiring.weights.dtype) for _ in range(2))
            for rows in blocks(size, size):
                weights = wiring.weights.reshape(size, size)[rows]
                inside[rows] = weights * (groups[rows, None] == groups)
                between[rows] = weights - inside[rows]
            parts = [wiring._replace(weights=read_only(each.ravel())) for each in (inside, between)]
        else:
            senders = np.repeat(np.arange(size, dtype=np.int32), np.diff(wiring.starts))
            is_inside = groups[senders] == groups[wiring.listeners]
            parts = [
                _sparse_wiring(size, senders[kept], wiring.listeners[kept], wiring.weights[kept])
                for kept in (is_inside, ~is_inside)
            ]
        rule = _without_self_connections(self.rule)
        return replace(self, wiring=parts[0]), replace(self, wiring=parts[1], rule=rule)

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
        is_ready = values.dtype.kind == "i" and factors == 1
        return values if is_ready else np.rint(values * float(factors))
    whole = np.rint(values * factors)
    return np.where(whole == 0, np.sign(values), whole)


class _Scaling(NamedTuple):
    """How weights become the numbers that the engines add up."""

    factors: Floats | int  # for each listener, or one for all
    weight_type: Any
    sum_type: Any

    def applied(self, values: NDArray[Any], listeners: Any = slice(None)) -> NDArray[Any]:
        factors = self.factors if isinstance(self.factors, int) else self.factors[listeners]
        # For graded neurons it is each weight times a value that is rounded.
        return values * factors if self.weight_type is float else _whole(values, factors)


def _scaling(matrices: Sequence[Matrix], totals: Floats, real: bool) -> _Scaling:
    values = [entries(matrix) for matrix in matrices]
    denominators = [None] if real else list(map(_common_denominator, values))
    if None not in denominators:
        common = math.lcm(*cast(list[int], denominators))
        if totals.max() * common < (EXACT_SUMS if common == 1 else 2**53):
            largest = common * max(
                max(-float(each.min(initial=0)), float(each.max(initial=0))) for each in values
            )
            return next(
                _Scaling(common, weight, total)
                for weight, total in _TYPES
                if 2 * largest < np.iinfo(total).max
                and largest <= np.iinfo(weight).max
                and totals.max() * common <= np.iinfo(total).max
            )
    if (faint := np.flatnonzero((totals > 0) & (totals < _FAINTEST))).size:
        raise ValueError(
            f"a neuron's weights must add up to 0 or at least {_FAINTEST:g} in size; "
            f"got {totals[faint[0]]:g} for neuron {faint[0]}. Scale the weights up"
        )
    bits = _REAL_SUM_BITS if real else _SUM_BITS
    factors = np.ldexp(1.0, bits - np.frexp(totals)[1])  # a power of two loses nothing
    return _Scaling(factors, float, float) if real else _Scaling(factors, *_TYPES[-1])


def _wire(matrix: Matrix, scaling: _Scaling, symmetric: bool, with_diagonal: bool) -> Wiring:
    size = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        is_unscaled = isinstance(scaling.factors, int) and scaling.factors == 1
        if symmetric and is_unscaled and matrix.dtype == scaling.weight_type:
            weights = matrix  # Hebb's matrix can be most of the memory in use, so share it
        else:
            weights = aligned_zeros((size, size), scaling.weight_type)
            by_sender = matrix if symmetric else matrix.T
            for rows in blocks(size, size):
                weights[rows] = scaling.applied(by_sender[rows])
            if not with_diagonal:
                np.fill_diagonal(weights, 0)
        return _wiring(True, np.arange(size + 1) * size, np.empty(0, np.int32), weights.ravel())
    senders = np.repeat(np.arange(size, dtype=np.int32), np.diff(matrix.indptr))
    weights = scaling.applied(matrix.data, matrix.indices).astype(scaling.weight_type)
    is_link = (matrix.indices != senders) | with_diagonal
    return _sparse_wiring(size, senders[is_link], matrix.indices[is_link], weights[is_link])


def _sparse_wiring(
    size: int, senders: NDArray[Any], listeners: NDArray[Any], weights: Sums
) -> Wiring:
    starts = np.concatenate([[0], np.bincount(senders, minlength=size).cumsum()])
    return _wiring(False, starts, listeners.astype(np.int32, copy=False), weights)


def _wiring(dense: bool, starts: NDArray[Any], listeners: NDArray[Any], weights: Sums) -> Wiring:
    return Wiring(
        dense, read_only(starts.astype(np.int64)), read_only(listeners), read_only(weights)
    )


def _without_self_connections(rule: Rule) -> Rule:
    return rule._replace(own=read_only(np.zeros_like(rule.own)))


def to_integers(
    matrices: Sequence[Matrix],
    divisor: int,
    thresholds: Floats,
    margins: Floats,
    low: int,
    tie: int,
    *,
    strict: bool,
    real: bool,
) -> list[IntegerNetwork]:
    """The weights `matrix / divisor` of a network, and then those of its pathways, on one scale.

    With `real`, they are fit for graded values.
    """
    totals = sum(map(total_weights, matrices[1:]), total_weights(matrices[0]))
    scaling = _scaling(matrices, totals, real)
    scales = np.broadcast_to(scaling.factors * float(divisor), len(totals)).copy()
    denominator = float(scales[0]) if isinstance(scaling.factors, int) else 1.0
    own = scaling.applied(matrices[0].diagonal()).astype(float if real else np.int64)
    refuges = read_only(refuges_of(scales, thresholds, margins, totals * scaling.factors))
    rule = Rule(
        read_only(scales), thresholds, read_only(margins), refuges, read_only(own), low, tie
    )

    # With whole numbers and no divisor, energies are exact too.
    sizes = totals / divisor + np.abs(thresholds)
    errors = np.maximum(margins, rounding_allowance(sizes) * (margins.any() or denominator != 1))
    rounding = float(errors.min(where=errors > 0, initial=errors.max())) / 64
    return [
        IntegerNetwork(
            _wire(matrix, scaling, strict and not is_pathway, bool(is_pathway)),
            _without_self_connections(rule) if is_pathway else rule,
            scaling.sum_type,
            denominator,
            rounding,
        )
        for is_pathway, matrix in enumerate(matrices)
    ]
