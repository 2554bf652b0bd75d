"""Networks that are held as their patterns: large pictures, and dense associative memories."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from neurosim._support import checks, display
from neurosim._support.arrays import Bits, Floats
from neurosim._support.chunks import blocks, product
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.matrices import Matrix, freeze
from neurosim.discrete.overlap_network import OverlapNetwork, to_overlaps
from neurosim.model.labels import check_labels
from neurosim.model.network import TIES, Network, checked_layout
from neurosim.model.states import UNITS

MAX_HEBB_MATRIX = 32_768  # neurons; about 2.4 GB at its peak
MAX_POWER = 1_000_000

_RULES = ("hebb", "projection", "dense_memory")


class PatternNetwork(Network):
    """A `Network` whose memory and time follow N times P, and not N squared.

    `hebb`, `projection` and `dense_memory` build it. Whatever needs single weights, or a view for
    each link, asks for the matrix. That is built then if it fits, and is otherwise refused.
    """

    _patterns: Bits  # [neuron, pattern], of -1 and 1
    _rule: str
    _power: int | str
    _ridge: float

    @classmethod
    def _of_patterns(
        cls,
        patterns: Bits,
        rule: str,
        *,
        power: int | str = 2,
        ridge: float = 0,
        units: str = "spin",
        tie: str,
        shape: tuple[int, ...],
        labels: Any,
        reads_both_units: bool = True,
    ) -> Self:
        """`patterns` has a row of -1 and 1 for each pattern."""
        if patterns.ndim != 2 or not patterns.size or (np.abs(patterns) != 1).any():
            raise ValueError("a network's patterns must be rows of -1 and 1")
        network, size = cls.__new__(cls), patterns.shape[1]
        by_neuron = np.empty(patterns.shape[::-1], np.int8)
        for neurons in blocks(size, len(patterns)):
            by_neuron[neurons] = patterns[:, neurons].T
        vars(network).update(
            size=size,
            thresholds=checks.read_only(np.zeros(size)),
            units=checks.choice("units", units, UNITS),
            tie=checks.choice("tie", tie, TIES),
            shape=checked_layout(shape, size),
            labels=None if labels is None else check_labels(labels, size),
            strict=True,
            divisor=size if rule == "hebb" else 1,
            _reads_both_units=reads_both_units,
            _patterns=checks.read_only(by_neuron),
            _rule=checks.choice("rule", rule, _RULES),
            _power=_checked_power(power),
            _ridge=checks.number("ridge", ridge, least=0, most=1e6),
        )
        return network

    def _recipe(self) -> dict[str, Any]:
        """For `_of_patterns`, which builds an equal network from it."""
        own = {"patterns": self._patterns.T, "rule": self._rule}
        own |= {"power": self._power, "ridge": self._ridge}
        return own | {name: getattr(self, name) for name in ("units", "tie", "shape", "labels")}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(PatternNetwork._of_patterns, **self._recipe()), ()

    @property
    def _storage(self) -> str:
        count = self._patterns.shape[1]
        power = f" of power {self._power!r}" if self._rule == "dense_memory" else ""
        return f"{self._rule}{power} held as {count:,} pattern{'s' * (count > 1)}"

    def _repr_html_(self) -> str:
        return display.card("Network", self._facts())

    @cached_property
    def _arithmetic(self) -> OverlapNetwork:
        rule = self._rule, self._power, self._ridge, self._coding.low, TIES[self.tie]
        return to_overlaps(self._patterns, *rule)

    @property
    def _margins(self) -> Floats:  # type: ignore[override]
        margins: Floats = self._arithmetic.rule.margins
        return margins

    def _energy_integers(self, real: bool = False) -> IntegerNetwork:
        return self._real_integers if real else self._arithmetic

    @property
    def _entries(self) -> Any:
        return self._numerators if self._has_matrix else self._patterns

    def _field_bounds(self) -> Floats:
        if self._has_matrix:
            return super()._field_bounds()
        # A pattern adds about 1 at most, and the exponential memory's field is below 1 in all.
        return np.full(self.size, 1.0 if self._power == "exp" else float(self._patterns.shape[1]))

    @property
    def _is_pairwise(self) -> bool:
        return self._rule != "dense_memory"

    @property
    def _has_matrix(self) -> bool:
        return self._rule == "hebb" and self.size <= MAX_HEBB_MATRIX

    def _require_matrix(self, feature: str) -> None:
        if not self._is_pairwise:
            raise ValueError(
                f"{feature} needs a weight for each pair of neurons, and a dense memory has none. "
                "Use ns.hebb or ns.projection for that"
            )
        if not self._has_matrix:
            raise ValueError(
                f"{feature} needs the matrix of weights, which is too large for {self.size:,} "
                f"neurons: this network is {self._storage}. Use smaller patterns for that"
            )

    @cached_property
    def _numerators(self) -> Matrix:  # type: ignore[override]
        self._require_matrix("this call")
        return freeze(hebb_matrix(self._patterns.T))


def hebb_matrix(signs: Bits) -> Any:
    """N times Hebb's weights, in the narrowest integers that hold them."""
    count, size = signs.shape
    # Floats, because only they get a fast matrix product; these sums are exact in them.
    floats = signs.astype(np.float32 if count < 2**24 else float)
    sums = np.empty((size, size), np.min_scalar_type(-count - 1))
    for rows in blocks(size, size // 16):
        sums[rows] = product(floats[:, rows].T, floats)
    np.fill_diagonal(sums, 0)
    return sums


def _checked_power(power: object) -> int | str:
    if not isinstance(power, str):
        return checks.whole_number("power", power, least=2, most=MAX_POWER)
    if power != "exp":
        raise ValueError(f"power must be a whole number from 2 up, or 'exp'; got {power!r}")
    return power
