"""The network: weights, thresholds and the rule for ties."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks, display
from neurosim._support.arrays import Bits, Flags, Floats, Ints, States, Sums
from neurosim.discrete import margins as tie_margins
from neurosim.discrete import matrices
from neurosim.discrete.integer_network import IntegerNetwork, to_integers
from neurosim.discrete.matrices import LARGEST, Matrix
from neurosim.model import graphs
from neurosim.model.labels import (
    check_labels,
    frame_of_weights,
    holds_strings,
    in_order,
    is_labelled,
    labels_in,
    places_of,
)
from neurosim.model.selections import NeuronName, NeuronsLike, masked_neurons, neuron_list
from neurosim.model.states import UNITS, StateLike, Units, pattern_rows, show_shape

if TYPE_CHECKING:
    import networkx as nx

TIES = {"high": 1, "low": -1, "keep": 0}


class Network:
    """Neurons and the weights between them: a Hopfield network. It cannot be changed.

    Parameters
    ----------
    weights : (N, N) array, nested lists, DataFrame or SciPy sparse matrix
        `weights[i, j]` is the weight of the link from neuron j to neuron i. A zero is no link.
        The labels of a DataFrame become those of the network.
    thresholds : number, (N,) array or Series
        They are subtracted from the neurons' fields. A bias is a negative threshold.
    units : "spin" or "binary"
        The two values of a neuron: -1 and +1, or 0 and 1.
    tie : "high", "low" or "keep"
        What a neuron does if its field is zero, at temperature 0.
    shape : tuple of int, optional
        How to lay the neurons out as a picture.
    labels : N strings, optional
        Names for the neurons. A name works wherever a neuron's number does.
    strict : bool
        Refuse asymmetric weights and self-connections, which break the convergence theorems.
    divisor : int
        The true weights are `weights / divisor`. This lets fractions stay in a matrix of small
        integers, which is how `hebb` fits large pictures in memory.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]], labels=["left", "right"])
    >>> rivals.energy("++"), rivals.energy("+-")
    (1.0, -1.0)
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
    _margins: Floats
    _reads_both_units: bool  # as a learning rule does, so that cues can be like its patterns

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
        self._build(
            weights,
            thresholds,
            units=units,
            tie=tie,
            shape=shape,
            labels=labels,
            strict=strict,
            divisor=divisor,
        )

    @classmethod
    def _of(cls, weights: Any, thresholds: Any = 0, **arguments: Any) -> Self:
        """Like the constructor, but it also takes the private arguments of `_build`."""
        network = cls.__new__(cls)
        network._build(weights, thresholds, **arguments)
        return network

    def _build(
        self,
        weights: Any,
        thresholds: Any,
        *,
        units: str,
        tie: str,
        shape: Sequence[int] | None,
        labels: Iterable[str] | None = None,
        strict: bool = True,
        divisor: int = 1,
        margins: ArrayLike | None = None,
        reads_both_units: bool = False,
    ) -> None:
        divisor = checks.whole_number("divisor", divisor, least=1, most=1e15)
        if is_labelled(weights):
            weights, labels = frame_of_weights(weights, labels)
        weights = weights if sparse.issparse(weights) else checks.numeric_array("weights", weights)
        matrix = matrices.square_matrix("weights", weights, -LARGEST, LARGEST)
        size = matrix.shape[0]
        layout = checked_layout(shape, size)
        names = None if labels is None else check_labels(labels, size)
        thresholds = checks.numeric_array(
            "thresholds", in_order("thresholds", thresholds, names, size)
        )
        cutoffs = _flat_thresholds(thresholds, size, layout)
        if margins is None:
            precisions = tie_margins.precision_of(weights), tie_margins.precision_of(thresholds)
            margins = tie_margins.margins_of(matrix, divisor, cutoffs, precisions)
            tie_margins.check_margins(matrix, divisor, cutoffs, margins, max(precisions))
        margins = checks.per_neuron("margins", checks.numbers_within("margins", margins), size)
        vars(self).update(
            size=size,
            thresholds=cutoffs,
            units=checks.choice("units", units, UNITS),
            tie=checks.choice("tie", tie, TIES),
            shape=layout,
            labels=names,
            strict=checks.flag("strict", strict),
            _numerators=matrices.enforce_strict(matrix, divisor, margins) if strict else matrix,
            divisor=divisor,
            _margins=margins,
            _reads_both_units=reads_both_units,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a Network is immutable; build a new one with other {name}")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies are built afresh, so that they are immutable too and carry no cache."""
        return partial(Network._of, **self._arguments()), ()

    def __repr__(self) -> str:
        storage = self._storage
        laxity = "" if self.strict else ", strict=False"
        return (
            f"<Network of {self.size:,} {self.units} neurons, {storage}, tie={self.tie!r}{laxity}>"
        )

    def _repr_html_(self) -> str:
        facts = self._facts()
        return display.weights_card("Network", facts, self._numerators, self.labels, self.divisor)

    @property
    def _storage(self) -> str:
        return "sparse" if sparse.issparse(self._numerators) else "dense"

    def _facts(self) -> dict[str, Any]:
        low, high = self.thresholds.min(), self.thresholds.max()
        return {
            "neurons": " by ".join(f"{side:,}" for side in self.shape),
            "units": self.units,
            "thresholds": low if low == high else f"from {low:g} to {high:g}",
            "tie": self.tie,
            "storage": self._storage,
            "strict": None if self.strict else False,
        }

    @property
    def weights(self) -> "Floats | sparse.csr_array[np.float64]":
        """The weights as floats: a read-only array, or a copy of a sparse matrix."""
        self._require_matrix("network.weights")
        if isinstance(self._numerators, np.ndarray):
            return self._dense_weights
        copy = self._numerators.tocsr().astype(float, copy=False)
        copy.data /= self.divisor
        return copy

    @cached_property
    def _dense_weights(self) -> Floats:
        matrix = np.asarray(self._numerators)
        is_ready = self.divisor == 1 and matrix.dtype == float
        return matrix if is_ready else checks.read_only(matrix / self.divisor)

    def field(self, state: StateLike) -> Floats:
        """The local field of each neuron, h = Ws - theta, on the true state.

        Parameters
        ----------
        state : one state, or a list of states
            They may hold the real values of graded neurons.

        Returns
        -------
        (N,) array, or a row for each state
        """
        rows, many = self._rows("state", state, real=self._coding.are_graded("state", state))
        integers = self._real_integers if rows.dtype == float else self._arithmetic
        fields = integers.fields(integers.sums(rows))
        return fields if many else fields[0]

    def energy(self, state: StateLike) -> Any:
        """The energy, E = -s'Ws/2 + theta's.

        Parameters
        ----------
        state : one state, or a list of states

        Returns
        -------
        float, or an array with one for each state
        """
        rows, many = self._rows("state", state)
        energies = self._energies(rows)
        return energies if many else float(energies[0])

    def energy_shares(self, state: StateLike) -> Floats:
        """Each neuron's part of the energy: half of each of its pairs, and its threshold term.

        Parameters
        ----------
        state : one state, or a list of states

        Returns
        -------
        (N,) array, or a row for each state
        """
        rows, many = self._rows("state", state)
        if not self._is_pairwise:
            self._require_matrix("energy_shares")
        integers = self._energy_integers()
        pairs, singles = integers.energy_terms(rows, integers.sums(rows))
        shares = pairs / integers.denominator + singles + 0.0
        return shares if many else shares[0]

    def is_stable(self, state: StateLike, clamp: NeuronsLike = ()) -> Any:
        """Whether no free neuron would flip at temperature 0.

        Parameters
        ----------
        state : one state, or a list of states
        clamp : neurons, by number, label or mask
            These are not free, and do not count.

        Returns
        -------
        bool, or an array with one for each state
        """
        rows, many = self._rows("state", state)
        sums = self._arithmetic.sums(rows)
        stable = ~self._arithmetic.has_unstable_neuron(rows, sums, self._free_of(clamp))
        return stable if many else bool(stable[0])

    def format(self, state: StateLike) -> str:
        """A state as a string, such as "-+-" or "010". A graded value counts as the nearer extreme.

        Parameters
        ----------
        state : one state

        Returns
        -------
        str
        """
        is_real = self._coding.are_graded("state", state)
        return self._coding.strings(self._bits("state", state, is_real)[None])[0]

    @classmethod
    def from_networkx(
        cls, graph: "nx.Graph[Any]", *, weight: str = "weight", **options: Any
    ) -> Self:
        """The network of a networkx graph. An edge from j to i means that i hears j.

        Parameters
        ----------
        graph : Graph, DiGraph, MultiGraph or MultiDiGraph
            Its nodes become the neurons, in the graph's order, and their names become the labels.
            Nodes that are named 0 to N - 1 keep those numbers. Parallel edges add up. A node's
            attribute "threshold" is its threshold.
        weight : str
            The attribute that holds the weight of an edge. If no edge has one, all weights are 1.
        **options
            The arguments of `Network` after `weights`. They replace what the graph says.

        Returns
        -------
        Network

        Examples
        --------
        >>> import networkx as nx
        >>> follower = ns.Network.from_networkx(nx.DiGraph([("leader", "follower")]), strict=False)
        >>> follower.labels, follower.field("+-").tolist()
        (('leader', 'follower'), [0.0, 1.0])
        """
        return cls(**graphs.network_arguments(graph, weight) | options)

    def to_networkx(self) -> "nx.Graph[Any]":
        """The network as a networkx graph, from which `from_networkx` builds it again, flat.

        Returns
        -------
        Graph, or DiGraph if the weights are not symmetric
            Nodes are the labels or numbers, and have a "threshold". Edges have a "weight".
        """
        self._require_matrix("to_networkx")
        options = {name: getattr(self, name) for name in graphs.OPTIONS}
        return graphs.graph_of(self.weights, self.thresholds, self.labels, options)

    # What follows serves the layers above, and not users.

    def _arguments(self) -> dict[str, Any]:
        """For `_of`, which builds an equal network from them."""
        names = "thresholds", "units", "tie", "shape", "labels", "strict", "divisor"
        arguments = {"weights": self._numerators} | {name: getattr(self, name) for name in names}
        return arguments | {"margins": self._margins, "reads_both_units": self._reads_both_units}

    @property
    def _coding(self) -> Units:
        return UNITS[self.units]

    @property
    def _is_pairwise(self) -> bool:
        """Whether the energy is a sum over pairs of neurons. That of a dense memory is not."""
        return True

    @property
    def _has_matrix(self) -> bool:
        return True

    def _require_matrix(self, feature: str) -> None:
        """Refuse this feature by name if it lacks the matrix, as a `PatternNetwork` may."""

    @property
    def _entries(self) -> Any:
        """The array whose size measures the work of a sweep: the matrix, or else the patterns."""
        return self._numerators

    def _field_bounds(self) -> Floats:
        """No field of a neuron is much larger than this."""
        return matrices.total_weights(self._numerators) / self.divisor + np.abs(self.thresholds)

    @property
    def _arithmetic(self) -> IntegerNetwork:
        """The fastest form for the sums, fields and energies of states. It may have no matrix."""
        return self._integers

    @cached_property
    def _integers(self) -> IntegerNetwork:
        """The form that has a weight for each link."""
        return self._to_integers([self._numerators], self._margins, real=False)[0]

    @cached_property
    def _real_integers(self) -> IntegerNetwork:
        """For states of graded neurons."""
        self._require_matrix("a graded neuron")
        return self._to_integers([self._numerators], self._margins, real=True)[0]

    @cached_property
    def _symmetric(self) -> "Network | None":
        """The network of the symmetric part of the weights, unless that is this network."""
        if self.strict or matrices.is_symmetric(self._numerators):
            return None
        matrix = matrices.symmetric_part(self._numerators)
        margins = tie_margins.margins_of(matrix, self.divisor, self.thresholds)
        changes = {"weights": matrix, "margins": np.maximum(margins, self._margins)}
        return Network._of(**self._arguments() | changes)

    def _energy_integers(self, real: bool = False) -> IntegerNetwork:
        """Energy sees only the symmetric part of the weights."""
        network = self._symmetric or self
        return network._real_integers if real else network._integers

    def _to_integers(
        self, weights: list[Matrix], margins: Floats, real: bool
    ) -> list[IntegerNetwork]:
        rule = self.thresholds, margins, self._coding.low, TIES[self.tie]
        return to_integers(weights, self.divisor, *rule, strict=self.strict, real=real)

    def _energies(self, states: States, sums: Sums | None = None) -> Floats:
        """Of rows as the engines keep them. `sums` must be those of `_energy_integers`."""
        return self._energy_integers(states.dtype == float).energies(states, sums)

    def _in_order(self, name: str, values: Any) -> Any:
        """A Series, or the columns of a DataFrame, in the order of the neurons."""
        return values if holds_strings(values) else in_order(name, values, self.labels, self.size)

    def _values_for(self, neurons: Ints, values: Any) -> Any:
        """A value for each of these neurons. A Series with their labels is put in their order."""
        if not is_labelled(values) or values.ndim != 1 or labels_in(values.index) is None:
            return values
        places = places_of("values", values.index, self.labels, self.size)
        if places is None:
            return values
        if not np.isin(neurons, places).all():
            lacking = np.setdiff1d(neurons, places)[0]
            raise ValueError(f"values has no entry for neuron {lacking}; got {checks.show(values)}")
        return values.set_axis(places).loc[neurons]

    def _pattern_rows(self, name: str, patterns: StateLike) -> Bits:
        """Patterns in any units, as rows of bits."""
        return pattern_rows(name, self._in_order(name, patterns), self.size)

    def _bits(self, name: str, state: StateLike, real: bool = False) -> States:
        """One state, checked and flat."""
        rows, many = self._rows(name, state, real)
        if many:
            raise ValueError(f"{name} must be one state; got a list of {len(rows)}")
        return rows[0]

    def _rows(self, name: str, states: StateLike, real: bool = False) -> tuple[States, bool]:
        """One state or many as rows, and whether they were many. Rows hold bits, unless `real`."""
        read = self._coding.real_values if real else self._coding.bits
        bits = read(name, self._in_order(name, states), self._reads_both_units)
        shapes = (self.size,), self.shape
        if bits.shape not in shapes and bits.shape[1:] not in shapes:
            layout = f", flat or of shape {self.shape}" if len(self.shape) > 1 else ""
            raise ValueError(
                f"{name} must have a value for each of the {self.size} neurons{layout}; "
                f"got {show_shape(bits)}"
            )
        return bits.reshape(-1, self.size), bits.shape not in shapes

    def _indices(self, name: str, neurons: NeuronsLike) -> Ints:
        """The numbers of neurons that are chosen by number, by label or with a mask."""
        marked = masked_neurons(name, neurons, self.labels, self.shape)
        return self._sequence(name, neurons) if marked is None else marked

    def _sequence(self, name: str, neurons: NeuronsLike) -> Ints:
        """The numbers of a list of neurons, in which the order and the repeats count."""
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

    def _number(self, name: str, neuron: NeuronName) -> int:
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
        if not (isinstance(clamp, tuple) and not clamp):  # the default needs no checks
            free[self._indices("clamp", clamp)] = False
        return free


def check_network(network: object) -> Network:
    return checks.instance("network", network, Network, "ns.hebb(patterns)")


def picture_shape(shape: Any) -> tuple[int, ...]:
    sides = shape if np.iterable(shape) else [shape]
    return tuple(checks.whole_number("each side of shape", side, least=1) for side in sides)


def checked_layout(shape: Sequence[int] | None, size: int) -> tuple[int, ...]:
    layout = (size,) if shape is None else picture_shape(shape)
    if not layout or math.prod(layout) != size:
        raise ValueError(f"shape must multiply out to the {size} neurons; got {layout}")
    return layout


def _flat_thresholds(given: Any, size: int, layout: tuple[int, ...]) -> Floats:
    thresholds = checks.numbers_within("thresholds", given, least=-LARGEST, most=LARGEST)
    if thresholds.shape not in ((), (size,), layout):
        raise ValueError(
            f"thresholds must be one number, or one for each of the {size} neurons; "
            f"got shape {thresholds.shape}"
        )
    if given.dtype.kind in "iu" and np.abs(thresholds).max() >= 2**53:
        for wanted, kept in zip(given.ravel().tolist(), thresholds.ravel().tolist(), strict=True):
            if wanted != kept:
                raise ValueError(
                    f"the threshold {wanted} has too many digits to be kept exactly. "
                    "Use whole numbers below 9e15 in size"
                )
    return checks.read_only(np.broadcast_to(thresholds.ravel(), size).copy())
