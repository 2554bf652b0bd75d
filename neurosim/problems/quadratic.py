"""Max-Cut and QUBO. They have no constraints, so every state of the network is an answer."""

import copy
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import matrices as matrices
from neurosim.files import graphs
from neurosim.files.contents import Array, Entries
from neurosim.files.loading import Readable
from neurosim.files.options import Options
from neurosim.files.qubos import read_qubo
from neurosim.model.clocks import Clock, check_clock
from neurosim.model.links import INSTANT, AnyLinks, check_links
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike, pattern_bits, show_shape
from neurosim.problems import inputs, network_runs
from neurosim.problems.problem import LARGEST_COST, Find
from neurosim.problems.searchable import Attempt, BuiltIn, Snapshot, spread_evenly
from neurosim.studies.annealing.best_states import SWEEP
from neurosim.studies.annealing.schedule import neuron_gaps, schedule_for
from neurosim.studies.plan import Plan


class _Quadratic(BuiltIn):
    _shortest_attempt = 4
    _columns: tuple[str, str]  # of its table
    _network: Network
    _timing: tuple[Clock, AnyLinks] = SWEEP, INSTANT

    def _take(self, name: str, given: Any, names: Iterable[object] | None) -> Any:
        """Check the user's matrix, and give it as floats. Sets `shape` and `names`."""
        matrix = matrices.square_matrix(name, given, -LARGEST_COST, LARGEST_COST)
        self.shape = matrix.shape[:1]
        self.names = inputs.names_of("names", names, matrix.shape[0])
        return matrices.freeze(matrix.astype(float))

    def network(self) -> Network:
        return self._network

    def decode(self, state: StateLike) -> Ints:
        return self.bits(state)

    def _bits_of(self, answer: Any) -> Any:
        bits = pattern_bits("answer", inputs.by_label("answer", answer, self.names))[0]
        if bits.shape != self.shape:
            raise ValueError(f"answer must hold {self.shape[0]} bits; got {show_shape(bits)}")
        return bits

    def encode(self, answer: ArrayLike) -> State:
        return self._coding.values(self._bits_of(answer))

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        name, value = self._columns
        return pd.DataFrame({name: self.names, value: self._bits_of(answer).astype(int)})

    @cached_property
    def _gaps(self) -> Floats:
        return neuron_gaps(self._network)

    def _with_timing(self, clock: Clock | None, links: AnyLinks) -> Self:
        clock = SWEEP if clock is None else check_clock(clock, self._network)
        timing = clock, check_links(links, self._network)
        if timing == self._timing:
            return self
        timed = copy.copy(self)
        timed._timing = timing
        return timed

    def _plan(self, attempt: Attempt) -> Plan:
        schedule = schedule_for(self._gaps, attempt.length)
        return network_runs.plan_attempt(self._network, schedule, attempt.seed, *self._timing)

    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        return network_runs.lowest_states(self._plan(attempt), attempt.until)

    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        times = spread_evenly(attempt.until, looks)
        return network_runs.history(self._plan(attempt), times, answer)

    def _most_usual_sweeps(self) -> int:
        return network_runs.affordable_sweeps(self._network, *self._timing)


def _without_diagonal(matrix: Any) -> Any:
    diagonal = matrix.diagonal()
    return matrix - (sparse.diags_array(diagonal) if sparse.issparse(matrix) else np.diag(diagonal))


class MaxCut(_Quadratic):
    """The maximum cut: split a graph in two, so that the edges between the sides weigh the most.

    An answer gives each vertex's side, 0 or 1. The network has a spin for each vertex, and the
    edges' weights negated. So the weight of a cut is (total weight - energy) / 2.

    Parameters
    ----------
    weights : matrix, DataFrame or networkx graph
        A symmetric matrix or one triangle of it, dense or sparse. A DataFrame is understood as a
        file is, so it may also list the edges. An edge from a vertex to itself is ignored.
    names : list, optional
        By default those of a DataFrame or a graph, or else the numbers from 0.
    weight : str or None
        The attribute of a networkx graph's edges that holds their weights.
        With None, every edge weighs 1, as does an edge without the attribute "weight".

    Examples
    --------
    >>> ring = ns.problems.MaxCut(pd.DataFrame({"from": list("abcd"), "to": list("bcda")}))
    >>> ring.cost({"a": 0, "c": 0, "b": 1, "d": 1})
    4.0
    """

    _coding, measure, _columns = UNITS["spin"], "cut", ("vertex", "side")

    def __init__(
        self, weights: Any, *, names: Iterable[object] | None = None, weight: str | None = "weight"
    ) -> None:
        graph: Array | Entries | None = None
        if inputs.is_graph(weights, weight):
            graph = graphs.from_networkx(weights, weight, default=1 if weight == "weight" else None)
            weights = graphs.undirected(graph)
        elif isinstance(weights, pd.DataFrame):
            with inputs.advising_read("MaxCut"):
                weights, graph = graphs.read_graph(weights, Options())
        if graph:
            self._read_from(graph)
            names = graph.rows if names is None else names
        edges = _without_diagonal(self._take("weights", weights, names))
        rows, columns = edges.nonzero()
        if (rows < columns).all() or (rows > columns).all():
            edges = edges + edges.T
        advice = "Give each edge both ways, or only on one side of the diagonal"
        self.weights = matrices.freeze(matrices.even_out(edges, 1, advice))
        self._network = Network(-self.weights)

    @classmethod
    def read(
        cls,
        path: Readable,
        *,
        format: str | None = None,
        item: str | int | None = None,
        header: bool | None = None,
        name_column: str | int | None = None,
        decimal: str | None = None,
    ) -> Self:
        """Read a list of edges, an adjacency table, or a Gset, DIMACS or Matrix Market file.

        Parameters
        ----------
        path : path or DataFrame
            The file may also be a workbook or an array, and may be gzipped.
        format : str, optional
            "matrix" for an adjacency table, "pairs" for a list of edges, or the name of a file
            format, such as "gset". By default the file's content decides.
        item : str or int, optional
            Which array, sheet or problem to read, if the file has several. Give its name, or its
            number from 1.
        header : bool, optional
            Whether the first row of a table holds titles.
        name_column : str, int or False, optional
            The column of a table that holds the names: its title, or its number from 1. False
            means that there is none.
        decimal : {".", ","}, optional
            The decimal mark of a table. It is needed only if no cell shows what 1.234 means.

        Returns
        -------
        MaxCut

        Examples
        --------
        >>> np.savetxt("path.txt", [[1, 2, 5], [2, 3, 1]], "%d", header="3 2", comments="")
        >>> ns.problems.MaxCut.read("path.txt")
        <MaxCut of 3 vertices and 2 edges, from a Gset file>
        """
        weights, graph = graphs.read_graph(
            path, Options(format, item, header, name_column, decimal=decimal)
        )
        with inputs.naming_the_file(path):
            return cls(weights, names=inputs.names_read(path, graph))._read_from(graph)

    @property
    def _caption(self) -> str:
        edges = np.count_nonzero(matrices.entries(self.weights)) // 2
        return f"MaxCut of {self.shape[0]:,} vertices and {edges:,} edges"

    def cost(self, answer: ArrayLike) -> float:
        sides = self._bits_of(answer).astype(float)
        return float(sides @ (self.weights @ (1 - sides)))


class QUBO(_Quadratic):
    """Quadratic unconstrained binary optimisation: find the bits x that minimise x'Qx.

    An answer gives the bits. The network has a 0/1 neuron for each bit. Its energy is x'Qx, or
    -x'Qx if the value is to be maximised.

    Parameters
    ----------
    matrix : matrix or DataFrame
        Q: square, dense or sparse, symmetric or not. Its diagonal holds the linear terms. A
        DataFrame is understood as a file is, so it may also list the terms.
    names : list, optional
        By default those of a DataFrame, or else the numbers from 0.
    maximize : bool
        Look for the largest value instead.
    offset : float
        A constant that is added to every value. It is not part of the network's energy.

    Examples
    --------
    >>> problem = ns.problems.QUBO([[-1, 4], [0, -2]])
    >>> problem.cost([1, 1])
    1.0
    >>> ns.solve(problem, seed=0).answer.tolist()
    [0, 1]
    """

    _coding, measure, _columns = UNITS["binary"], "value", ("variable", "value")

    def __init__(
        self,
        matrix: Any,
        *,
        names: Iterable[object] | None = None,
        maximize: bool = False,
        offset: float = 0,
    ) -> None:
        if isinstance(matrix, pd.DataFrame):
            with inputs.advising_read("QUBO"):
                matrix, terms = read_qubo(matrix, Options())
            self._read_from(terms)
            names = terms.rows if names is None else names
        self.matrix = self._take("matrix", matrix, names)
        self.maximize = checks.flag("maximize", maximize)
        self.offset = checks.number("offset", offset)
        minimised = -self.matrix if maximize else self.matrix
        pairs = _without_diagonal(minimised)
        self._network = Network(-(pairs + pairs.T), minimised.diagonal(), units="binary")

    @classmethod
    def read(
        cls,
        path: Readable,
        *,
        format: str | None = None,
        item: str | int | None = None,
        header: bool | None = None,
        name_column: str | int | None = None,
        decimal: str | None = None,
        maximize: bool | None = None,
    ) -> Self:
        """Read a square table, a list of terms, or a file of qbsolv, dimod, OR-Library or Biq Mac.

        Parameters
        ----------
        path : path or DataFrame
            The file may also be a workbook, an array or a Matrix Market file, and may be gzipped.
        format : str, optional
            "matrix" for a square table, "pairs" for rows of `i, j, value`, or the name of a file
            format, such as "coo". By default the file's content decides.
        item : str or int, optional
            Which array, sheet or problem to read, if the file has several. Give its name, or its
            number from 1.
        header : bool, optional
            Whether the first row of a table holds titles.
        name_column : str, int or False, optional
            The column of a table that holds the names: its title, or its number from 1. False
            means that there is none.
        decimal : {".", ","}, optional
            The decimal mark of a table. It is needed only if no cell shows what 1.234 means.
        maximize : bool, optional
            By default OR-Library's problems are maximised, and others are minimised. It must be
            given for the triples of Biq Mac and MQLib, which share a format but not a direction.

        Returns
        -------
        QUBO

        Examples
        --------
        >>> np.savetxt("q.sparse", [[1, 1, 3], [1, 2, -2]], "%d", header="2 2", comments="")
        >>> ns.problems.QUBO.read("q.sparse", maximize=True)
        <QUBO of 2 bits, to maximise, from a list of triples of a symmetric matrix>
        """
        matrix, terms = read_qubo(
            path, Options(format, item, header, name_column, maximize=maximize, decimal=decimal)
        )
        custom, offset = (
            (terms.maximize, terms.offset) if isinstance(terms, Entries) else (False, 0)
        )
        maximize = custom if maximize is None else maximize
        with inputs.naming_the_file(path):
            names = inputs.names_read(path, terms)
            return cls(matrix, names=names, maximize=maximize, offset=offset)._read_from(terms)

    @property
    def _caption(self) -> str:
        direction = "maximise" if self.maximize else "minimise"
        is_stated = self.maximize or bool(self._origin)
        return f"QUBO of {self.shape[0]:,} bits" + f", to {direction}" * is_stated

    def cost(self, answer: ArrayLike) -> float:
        bits = self._bits_of(answer).astype(float)
        return float(bits @ (self.matrix @ bits)) + self.offset
