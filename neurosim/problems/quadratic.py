"""Problems that are a network's energy as they stand: every state is an answer."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import matrices as matrices
from neurosim.discrete import seeds
from neurosim.engines.batch import Batch
from neurosim.engines.lanes import LaneRuns
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.links import INSTANT
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike, pattern_bits, show_shape
from neurosim.problems.formats import read_graph, read_qubo
from neurosim.problems.problem import LARGEST_COST, Find, Problem, in_one_order, names_of
from neurosim.results.storage import PathLike
from neurosim.studies.annealing.best_states import SWEEP
from neurosim.studies.annealing.schedule import neuron_gaps, schedule_for


class _Quadratic(Problem):
    shortest_attempt = 4
    _columns: tuple[str, str]  # of its table
    _network: Network

    def _take(self, name: str, given: Any, names: Iterable[object] | None) -> Any:
        """The user's matrix, checked, as floats."""
        given, index = in_one_order(given)
        matrix = matrices.square_matrix(name, given, -LARGEST_COST, LARGEST_COST)
        self.shape = matrix.shape[:1]
        self.names = names_of("names", index if names is None else names, matrix.shape[0])
        return matrices.freeze(matrix.astype(float))

    def network(self) -> Network:
        return self._network

    def decode(self, state: StateLike) -> Ints:
        """A 0 or 1 for each neuron."""
        return self.bits(state).astype(np.int64)

    def _bits_of(self, answer: Any) -> Any:
        bits = pattern_bits("answer", answer)[0]
        if bits.shape != self.shape:
            raise ValueError(f"answer must hold {self.shape[0]} bits; got {show_shape(bits)}")
        return bits

    def encode(self, answer: ArrayLike) -> State:
        """The state that stands for an answer."""
        return self.coding.values(self._bits_of(answer))

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        name, value = self._columns
        return pd.DataFrame({name: self.names, value: self._bits_of(answer).astype(int)})

    @cached_property
    def _gaps(self) -> Floats:
        return neuron_gaps(self._network)

    def attempt(self, seed: int, length: int, until: int) -> Iterator[Find]:
        schedule, run_seeds = schedule_for(self._gaps, length), seeds.derive(seed, LANES)
        lanes = LaneRuns(Batch(self._network, "random", SWEEP, INSTANT, schedule, (), run_seeds))
        while lanes.sweeps < until:
            lanes.advance(until)
            yield Find(lanes.sweeps, *lanes.leader())

    def most_usual_sweeps(self) -> int:
        size, links = self.shape[0], len(self._network._integers.wiring.weights)
        return max(50, min(100 * size, 20_000, 6_000_000_000 // (40 * size + links)))


def _without_diagonal(matrix: Any) -> Any:
    diagonal = matrix.diagonal()
    return matrix - (sparse.diags_array(diagonal) if sparse.issparse(matrix) else np.diag(diagonal))


class MaxCut(_Quadratic):
    """Split a graph's vertices in two so that the edges between the sides weigh the most.

    `weights` is a symmetric matrix or one triangle of it, dense or sparse; loops are ignored. An
    answer gives each vertex's side, 0 or 1. The network has a spin per vertex and the weights
    negated, so a cut is half of the total weight less half of the energy.
    """

    coding, measure, _columns = UNITS["spin"], "cut", ("vertex", "side")

    def __init__(self, weights: Any, *, names: Iterable[object] | None = None) -> None:
        edges = _without_diagonal(self._take("weights", weights, names))
        rows, columns = edges.nonzero()
        if (rows < columns).all() or (rows > columns).all():
            edges = edges + edges.T
        advice = "Give each edge both ways, or only on one side of the diagonal"
        self.weights = matrices.freeze(matrices.even_out(edges, 1, advice))
        self._network = Network(-self.weights)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From a Gset file, a list of edges or a square table."""
        graph = read_graph(path)
        return cls(graph.weights, names=graph.names)

    def __repr__(self) -> str:
        edges = np.count_nonzero(matrices.entries(self.weights)) // 2
        return f"<MaxCut of {self.shape[0]:,} vertices and {edges:,} edges>"

    def cost(self, answer: ArrayLike) -> float:
        """The weight of the cut, which is to be made large."""
        sides = self._bits_of(answer).astype(float)
        return float(sides @ (self.weights @ (1 - sides)))


class QUBO(_Quadratic):
    """Find the bits x that make x'Qx least.

    `matrix` is Q: square, dense or sparse, symmetric or not. Its diagonal holds the linear terms.
    The network has a 0/1 neuron per bit, and its energy is x'Qx.
    """

    coding, measure, _columns = UNITS["binary"], "value", ("variable", "value")

    def __init__(self, matrix: Any, *, names: Iterable[object] | None = None) -> None:
        self.matrix = self._take("matrix", matrix, names)
        pairs = _without_diagonal(self.matrix)
        self._network = Network(-(pairs + pairs.T), self.matrix.diagonal(), units="binary")

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From a square table."""
        matrix, names = read_qubo(path)
        return cls(matrix, names=names)

    def __repr__(self) -> str:
        return f"<QUBO of {self.shape[0]:,} bits>"

    def cost(self, answer: ArrayLike) -> float:
        """The value of x'Qx."""
        bits = self._bits_of(answer).astype(float)
        return float(bits @ (self.matrix @ bits)) + 0.0
