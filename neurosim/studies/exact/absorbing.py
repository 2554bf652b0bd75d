"""Where a Markov chain ends, and when, by substitution from the ends upward."""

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
from neurosim.studies.exact.loops import Fates, tally_fates
from neurosim.studies.exact.visits import expected_visits

_ENDS_AT_ONCE = 2**25  # probabilities, or 256 MB


class _Layer(NamedTuple):
    """Strong components of one size, whose moves stay within them or lead to lower layers."""

    rows: slice
    down: Any  # sparse probabilities of the next state, among the lower ones
    visits: Floats | None  # [component, from, to] before leaving it; None for single states


def _heights(edges: Any, components: NDArray[np.int32], count: int) -> Ints:
    """For each strong component, the longest way from it to a closed one."""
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
    """Its ends are its closed sets of states. Results follow the graph's numbering."""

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
    def _exits(self) -> Floats:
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
        chances = rows.data / self._exits[states].repeat(np.diff(rows.indptr))
        cells = chances, self._places[rows.indices], rows.indptr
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

    def _fill_upward(self, values: Floats, costs: Floats | None = None) -> None:
        """From values at the closed states, fill in their expectations. Rows are by layer."""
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
        """From each state until it is in a closed set."""
        waits = self.graph.durations / np.where(self._exits > 0, self._exits, 1)
        times = np.zeros(len(waits))
        self._fill_upward(times, waits[self._order])
        return times[self._places]

    def absorption(self, state: int) -> Floats:
        """The probability of each end."""
        arriving = np.zeros(len(self._order))
        arriving[self._places[state]] = 1
        for rows, down, visits in reversed(self._layers):
            passing = arriving[rows]
            if visits is not None:
                passing = (passing.reshape(len(visits), 1, -1) @ visits).ravel()
            arriving[: rows.start] += passing @ down
        return np.bincount(self.end_of[self.closed], arriving[: len(self.closed)]).astype(float)

    def fates(self) -> Fates:
        """What absorption from every state adds up to, without keeping states times ends."""
        count, closed_ends = len(self._order), self.end_of[self.closed]
        if np.diff(self.graph.weights.indptr).max() <= 1:
            only = np.zeros(count)  # each state has one end, so its number is its own expectation
            only[: len(closed_ends)] = closed_ends
            self._fill_upward(only)
            likeliest = only.astype(np.int64)[self._places]
            sizes, ones = np.bincount(likeliest), np.ones(count)
            return Fates(ones.astype(np.int64), 0 * ones, likeliest, ones, sizes / count, sizes)

        steps = self.end_count * (count + self.graph.weights.nnz)
        if steps > limits.MAX_TABLE_STEPS:
            raise limits.refuse(f"a table of {count:,} starts and {self.end_count:,} ends")
        (ends, likeliest), (entropies, top) = np.zeros((2, count), np.int64), np.zeros((2, count))
        shares, possible = np.zeros(self.end_count), np.zeros(self.end_count, np.int64)
        fates = Fates(ends, entropies, likeliest, top, shares, possible)
        for first, chances in self._chances(closed_ends):
            tally_fates(chances, first, fates)
        back = self._places
        return Fates(
            ends[back], entropies[back], likeliest[back], top[back], shares / count, possible
        )

    def _chances(self, closed_ends: Ints) -> Iterator[tuple[int, Floats]]:
        """Each state's probability of a few ends at a time, with the number of the first."""
        count = len(self._order)
        rounds = -(-self.end_count // max(1, _ENDS_AT_ONCE // count))
        room = np.empty(count * -(-self.end_count // rounds))
        for ends in np.array_split(np.arange(self.end_count), rounds):
            chances = room[: count * len(ends)].reshape(count, len(ends))
            chances[: len(closed_ends)] = closed_ends[:, None] == ends
            self._fill_upward(chances)
            yield int(ends[0]), chances
