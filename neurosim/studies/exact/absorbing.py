"""Absorption probabilities and times of a Markov chain, by back substitution from its ends.

The strongly connected components of the chain form a graph without cycles. The ends are at its
bottom. Each layer above them depends only on lower layers, so the layers are solved in turn.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from neurosim._support.arrays import Floats, Ints
from neurosim.studies.exact import limits
from neurosim.studies.exact.graph import StateGraph
from neurosim.studies.exact.loops import AbsorptionTable, accumulate_absorption
from neurosim.studies.exact.visits import expected_visits

_ENDS_AT_ONCE = 2**25  # probabilities, or 256 MB


class _Layer(NamedTuple):
    """Strongly connected components that have the same size and the same height above the ends."""

    rows: slice
    down: Any  # sparse transition probabilities into the lower layers
    # Mean visits before a component is left, by [component, from, to]. None for single states.
    visits: Floats | None


def _heights(edges: Any, components: NDArray[np.int32], count: int) -> Ints:
    """For each strongly connected component, the length of the longest path to a closed one."""
    sources, targets = components.repeat(np.diff(edges.indptr)), components[edges.indices]
    leaving = sources != targets
    cells = targets[leaving], sources[leaving]
    parents = sparse.csr_array((np.ones(len(cells[0]), bool), cells), shape=(count, count))
    open_exits = np.bincount(parents.indices, minlength=count)
    heights, ready, height = np.zeros(count, np.int64), np.flatnonzero(open_exits == 0), 0
    while ready.size:
        heights[ready], height = height, height + 1
        limits.check(height, limits.MAX_DEPTH, "steps from a start to an end")
        above = parents[ready].indices
        np.subtract.at(open_exits, above, 1)
        ready = np.unique(above[open_exits[above] == 0])
    return heights


class AbsorbingChain:
    """A Markov chain whose ends are its closed sets of states, which it can never leave.

    Results are indexed by the graph's state numbers. Internally, states are sorted by layer.
    """

    def __init__(self, graph: StateGraph) -> None:
        self.graph = graph
        count, components = csgraph.connected_components(graph.weights, connection="strong")
        heights, sizes = _heights(graph.weights, components, count), np.bincount(components)
        is_end = heights == 0
        self.end_count = int(is_end.sum())
        self.end_of = np.where(is_end, is_end.cumsum() - 1, -1)[components]

        self._order = np.lexsort((components, (heights * (sizes.max() + 1) + sizes)[components]))
        self._places = np.empty(len(self._order), np.int32)
        self._places[self._order] = np.arange(len(self._order))
        self._heights, self._sizes = (part[components[self._order]] for part in (heights, sizes))
        self.closed = self._order[: sizes[is_end].sum()]

    @cached_property
    def _exit_rates(self) -> Floats:
        return self.graph.weights.sum(axis=1)

    @cached_property
    def _layers(self) -> list[_Layer]:
        sizes = self._sizes[len(self.closed) :]
        limits.check(
            sizes.max(initial=0), limits.MAX_COMPONENT_SIZE, "states that all lead to each other"
        )
        limits.check(
            sizes.sum(), 2 * limits.MAX_COMPONENT_SIZE**2, "pairs of states that lead to each other"
        )
        changes = np.flatnonzero(np.diff(self._heights) | np.diff(self._sizes)) + 1
        bounds = [*changes[changes >= len(self.closed)].tolist(), len(self._order)]
        return [self._layer(first, last) for first, last in pairwise(bounds)]

    def _layer(self, first: int, last: int) -> _Layer:
        states, size = self._order[first:last], self._sizes[first]
        rows = self.graph.weights[states]
        probabilities = rows.data / self._exit_rates[states].repeat(np.diff(rows.indptr))
        cells = probabilities, self._places[rows.indices], rows.indptr
        if size == 1:
            return _Layer(
                slice(first, last), sparse.csr_array(cells, shape=(last - first, first)), None
            )
        moves = sparse.csr_array(cells, shape=(last - first, last))
        down, inner = moves[:, :first], moves[:, first:].tocoo()
        within = np.zeros((last - first, size))
        within[inner.row, inner.col % size] = inner.data
        leaving: Floats = down.sum(axis=1).reshape(-1, size)
        return _Layer(
            slice(first, last), down, expected_visits(within.reshape(-1, size, size), leaving)
        )

    def _back_substitute(self, values: Floats, costs: Floats | None = None) -> None:
        """Given `values` at the closed states, fill in the expected value from every other state.

        Each visit to a state adds its entry of `costs`. Both arrays are sorted by layer.
        """
        for rows, down, visits in self._layers:
            expected = down @ values[: rows.start]
            if costs is not None:
                expected += costs[rows]
            if visits is not None:
                expected = (visits @ expected.reshape(*visits.shape[:2], -1)).reshape(
                    expected.shape
                )
            values[rows] = expected

    @cached_property
    def mean_times(self) -> Floats:
        """For each state, the mean time until the chain enters a closed set."""
        waits = self.graph.durations / np.where(self._exit_rates > 0, self._exit_rates, 1)
        times = np.zeros(len(waits))
        self._back_substitute(times, waits[self._order])
        return times[self._places]

    def absorption(self, state: int) -> Floats:
        """The probability of reaching each end from this state."""
        arriving = np.zeros(len(self._order))
        arriving[self._places[state]] = 1
        for rows, down, visits in reversed(self._layers):
            passing = arriving[rows]
            if visits is not None:
                passing = (passing.reshape(len(visits), 1, -1) @ visits).ravel()
            arriving[: rows.start] += passing @ down
        return np.bincount(self.end_of[self.closed], arriving[: len(self.closed)]).astype(float)

    def absorption_table(self) -> AbsorptionTable:
        """Summarise absorption from every state, without storing a matrix of states by ends."""
        count, closed_ends = len(self._order), self.end_of[self.closed]
        if np.diff(self.graph.weights.indptr).max() <= 1:
            # Each state reaches just one end, so the expected number of the end is that number.
            only = np.zeros(count)
            only[: len(closed_ends)] = closed_ends
            self._back_substitute(only)
            likeliest = only.astype(np.int64)[self._places]
            sizes, ones = np.bincount(likeliest), np.ones(count)
            return AbsorptionTable(
                ones.astype(np.int64), 0 * ones, likeliest, ones, sizes / count, sizes
            )

        steps = self.end_count * (count + self.graph.weights.nnz)
        if steps > limits.MAX_TABLE_STEPS:
            raise limits.refuse(f"a table of {count:,} starts and {self.end_count:,} ends")
        (ends, likeliest), (entropies, top) = np.zeros((2, count), np.int64), np.zeros((2, count))
        shares, possible = np.zeros(self.end_count), np.zeros(self.end_count, np.int64)
        table = AbsorptionTable(ends, entropies, likeliest, top, shares, possible)
        for first, probabilities in self._absorption_blocks(closed_ends):
            accumulate_absorption(probabilities, first, table)
        back = self._places
        return AbsorptionTable(
            ends[back], entropies[back], likeliest[back], top[back], shares / count, possible
        )

    def _absorption_blocks(self, closed_ends: Ints) -> Iterator[tuple[int, Floats]]:
        """Yield the matrix of absorption probabilities, states by ends, a few columns at a time.

        Each block comes with the number of its first end.
        """
        count = len(self._order)
        rounds = -(-self.end_count // max(1, _ENDS_AT_ONCE // count))
        room = np.empty(count * -(-self.end_count // rounds))
        for ends in np.array_split(np.arange(self.end_count), rounds):
            probabilities = room[: count * len(ends)].reshape(count, len(ends))
            probabilities[: len(closed_ends)] = closed_ends[:, None] == ends
            self._back_substitute(probabilities)
            yield int(ends[0]), probabilities
