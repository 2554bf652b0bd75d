"""The network: weights, thresholds and the rule for ties."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from neurosim._support import checks, display
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.discrete import matrices as matrices
from neurosim.discrete.integer_network import IntegerNetwork, to_integers
from neurosim.discrete.matrices import LARGEST, Matrix
from neurosim.model.states import UNITS, StateLike, Units, show_shape

Neuron = int | str
NeuronsLike = Neuron | Iterable[Neuron]

_TIES = {"high": 1, "low": -1, "keep": 0}


class Network:
    """Two-state neurons and the weights between them. It is immutable.

    Parameters
    ----------
    weights : (N, N) array, nested lists or SciPy sparse matrix
        `weights[i, j]` is what neuron i hears from neuron j. A zero is no link.
    thresholds : number or (N,) array
        Subtracted from each neuron's field. A bias is a negative threshold.
    units : "spin" or "binary"
        The two values of a neuron: -1 and +1, or 0 and 1.
    tie : "high", "low" or "keep"
        What a neuron does on a field of zero, at temperature 0.
    shape : tuple of int, optional
        How to lay the neurons out as a picture.
    labels : N strings, optional
        Names that work wherever a neuron's number does.
    strict : bool
        Refuse asymmetric weights and self-connections, which break the convergence theorems.
    divisor : int
        The true weights are `weights / divisor`. Fractions given this way stay in a narrow
        integer matrix, which is how `hebb` fits large pictures in memory.
    """

    size: int
    thresholds: Floats
    units: str
    tie: str
    shape: tuple[int, ...]
    labels: tuple[str, ...] | None
    strict: bool
    _numerators: Matrix
    divisor: int

    def __init__(
        self,
        weights: "ArrayLike | sparse.sparray | sparse.spmatrix[Any]",
        thresholds: ArrayLike = 0,
        *,
        units: str = "spin",
        tie: str = "high",
        shape: Sequence[int] | None = None,
        labels: Iterable[str] | None = None,
        strict: bool = True,
        divisor: int = 1,
    ) -> None:
        divisor = checks.whole_number("divisor", divisor, least=1, most=1e15)
        matrix = matrices.square_matrix("weights", weights, -LARGEST, LARGEST)
        size = matrix.shape[0]
        layout = _layout(shape, size)
        cutoffs = checks.numbers_within("thresholds", thresholds, least=-LARGEST, most=LARGEST)
        if cutoffs.shape not in ((), (size,), layout):
            raise ValueError(
                f"thresholds must be one number, or one for each of the {size} neurons; "
                f"got shape {cutoffs.shape}"
            )
        vars(self).update(
            size=size,
            thresholds=checks.read_only(np.broadcast_to(cutoffs.ravel(), size).copy()),
            units=checks.choice("units", units, UNITS),
            tie=checks.choice("tie", tie, _TIES),
            shape=layout,
            labels=None if labels is None else _labels(labels, size),
            strict=checks.flag("strict", strict),
            _numerators=matrices.enforce_strict(matrix, divisor) if strict else matrix,
            divisor=divisor,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a Network is immutable; build a new one with other {name}")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies are built afresh, so that they are immutable too and carry no cache."""
        return partial(Network, **self._arguments()), ()

    def __repr__(self) -> str:
        storage = "sparse" if sparse.issparse(self._numerators) else "dense"
        laxity = "" if self.strict else ", strict=False"
        return (
            f"<Network of {self.size:,} {self.units} neurons, {storage}, tie={self.tie!r}{laxity}>"
        )

    def _repr_html_(self) -> str:
        low, high = self.thresholds.min(), self.thresholds.max()
        facts = {
            "neurons": " by ".join(f"{side:,}" for side in self.shape),
            "units": self.units,
            "thresholds": low if low == high else f"from {low:g} to {high:g}",
            "tie": self.tie,
            "storage": "sparse" if sparse.issparse(self._numerators) else "dense",
            "strict": None if self.strict else False,
        }
        return display.weights_card("Network", facts, self._numerators, self.labels, self.divisor)

    @property
    def weights(self) -> "Floats | sparse.csr_array[np.float64]":
        """The weights as floats: a read-only array, or a copy of a sparse matrix."""
        if isinstance(self._numerators, np.ndarray):
            return self._dense_weights
        copy = self._numerators.tocsr()
        copy.data /= self.divisor
        return copy

    @cached_property
    def _dense_weights(self) -> Floats:
        matrix = np.asarray(self._numerators)
        is_ready = self.divisor == 1 and matrix.dtype == float
        return matrix if is_ready else checks.read_only(matrix / self.divisor)

    def field(self, state: StateLike) -> Floats:
        """Each neuron's field on the true state. Like the next three, it takes many states too."""
        rows, many = self._rows("state", state)
        fields = self._integers.fields(self._integers.sums(rows))
        return fields if many else fields[0]

    def energy(self, state: StateLike) -> Any:
        """E = -s'Ws/2 + theta's: a float, or an array for many states."""
        rows, many = self._rows("state", state)
        energies = self._symmetric_integers.energies(rows)
        return energies if many else float(energies[0])

    def energy_shares(self, state: StateLike) -> Floats:
        """Each neuron's part of the energy: half of each of its pairs, and its threshold term."""
        rows, many = self._rows("state", state)
        pairs, singles = self._symmetric_integers.energy_terms(
            rows, self._symmetric_integers.sums(rows)
        )
        shares = pairs / self._symmetric_integers.denominator + singles + 0.0
        return shares if many else shares[0]

    def is_stable(self, state: StateLike, clamp: NeuronsLike = ()) -> Any:
        """Whether no neuron outside `clamp` would flip: a bool, or an array for many states."""
        rows, many = self._rows("state", state)
        stable = ~self._integers.has_unstable_neuron(
            rows, self._integers.sums(rows), self._free_of(clamp)
        )
        return stable if many else bool(stable[0])

    def format(self, state: StateLike) -> str:
        """A state as a string, such as "-+-" or "010"."""
        return self._coding.strings(self._bits("state", state)[None])[0]

    # What follows serves the rest of the package.

    def _arguments(self) -> dict[str, Any]:
        names = "thresholds", "units", "tie", "shape", "labels", "strict", "divisor"
        return {"weights": self._numerators} | {name: getattr(self, name) for name in names}

    @property
    def _coding(self) -> Units:
        return UNITS[self.units]

    @cached_property
    def _integers(self) -> IntegerNetwork:
        return self._to_integers(self._numerators)

    @cached_property
    def _symmetric_integers(self) -> IntegerNetwork:
        """The symmetric part of the weights, which is all that energy sees."""
        if self.strict or matrices.is_symmetric(self._numerators):
            return self._integers
        return self._to_integers(matrices.symmetric_part(self._numerators))

    def _to_integers(self, matrix: Matrix) -> IntegerNetwork:
        low, tie = self._coding.low, _TIES[self.tie]
        return to_integers(matrix, self.divisor, self.thresholds, low, tie, self.strict)

    def _bits(self, name: str, state: StateLike) -> Bits:
        """One state, checked and flat."""
        rows, many = self._rows(name, state)
        if many:
            raise ValueError(f"{name} must be one state; got a list of {len(rows)}")
        return rows[0]

    def _rows(self, name: str, states: StateLike) -> tuple[Bits, bool]:
        """One state or many as rows, and whether they were many."""
        bits = self._coding.bits(name, states)
        shapes = (self.size,), self.shape
        if bits.shape not in shapes and bits.shape[1:] not in shapes:
            layout = f", flat or of shape {self.shape}" if len(self.shape) > 1 else ""
            raise ValueError(
                f"{name} must have a value for each of the {self.size} neurons{layout}; "
                f"got {show_shape(bits)}"
            )
        return bits.reshape(-1, self.size), bits.shape not in shapes

    def _indices(self, name: str, neurons: NeuronsLike) -> Ints:
        """The numbers of neurons given by number or label."""
        listed = neuron_list(name, neurons)
        if isinstance(listed, tuple):
            listed = np.array([self._number(name, neuron) for neuron in listed], object)
        outside = (listed < 0) | (listed >= self.size)
        if outside.any():
            raise ValueError(
                f"{name} names neuron {listed[outside.argmax()]}, "
                f"but the neurons are numbered 0 to {self.size - 1}"
            )
        return listed.astype(np.int64)

    def _number(self, name: str, neuron: Neuron) -> int:
        if not isinstance(neuron, str):
            return neuron
        if neuron not in self._numbers:
            known = f"the labels are {checks.show(self.labels)}" if self.labels else "it has none"
            raise ValueError(f"{name} names {neuron!r}, which is no label of the network: {known}")
        return self._numbers[neuron]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels or ())}

    def _free_of(self, clamp: NeuronsLike) -> Flags:
        if isinstance(clamp, Mapping):
            raise TypeError("clamp lists neurons, which keep their start value; got a dict")
        free = np.ones(self.size, bool)
        free[self._indices("clamp", clamp)] = False
        return free


def check_network(network: object) -> Network:
    return checks.instance("network", network, Network, "ns.hebb(patterns)")


def neuron_list(name: str, neurons: Any) -> tuple[Neuron, ...] | NDArray[np.integer[Any]]:
    """Neurons by number or label, not yet held against a network."""
    if isinstance(neurons, np.ndarray) and neurons.ndim == 1 and neurons.dtype.kind in "iu":
        return neurons
    listed = neurons if np.iterable(neurons) and not isinstance(neurons, str) else [neurons]
    result: list[Neuron] = []
    for neuron in listed:
        if isinstance(neuron, bool | np.bool_):
            raise TypeError(f"{name} must list neurons, not a mask; use np.flatnonzero(mask)")
        if not isinstance(neuron, int | str | numbers.Integral):
            raise TypeError(
                f"{name} must list neurons by number or label; got {checks.show(neuron)}"
            )
        result.append(str(neuron) if isinstance(neuron, str) else int(neuron))
    return tuple(result)


def picture_shape(shape: Any) -> tuple[int, ...]:
    sides = shape if np.iterable(shape) else [shape]
    return tuple(checks.whole_number("each side of shape", side, least=1) for side in sides)


def _layout(shape: Sequence[int] | None, size: int) -> tuple[int, ...]:
    layout = (size,) if shape is None else picture_shape(shape)
    if not layout or math.prod(layout) != size:
        raise ValueError(f"shape must multiply out to the {size} neurons; got {layout}")
    return layout


def _labels(labels: Iterable[str], size: int) -> tuple[str, ...]:
    names = tuple(labels) if np.iterable(labels) else ()
    if len(names) != size:
        raise ValueError(f"labels must name each of the {size} neurons; got {checks.show(labels)}")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"labels must be strings; got {checks.show(name)}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"labels must all differ; got {name!r} {count} times")
    return tuple(map(str, names))
