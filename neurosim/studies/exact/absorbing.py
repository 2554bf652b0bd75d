"""Absorption probabilities and times of a Markov chain, by back substitution from its ends.

The strongly connected components of the chain form a graph without cycles. The ends are at its
bottom. Each layer above them depends only on lower layers, so the layers are solved in turn.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from neurosim._support.arrays import Bits, Floats, Ints
from neurosim.studies.ends import end_name
from neurosim.studies.exact import limits
from neurosim.studies.exact.graph import StateGraph
from neurosim.studies.exact.loops import AbsorptionTable, accumulate_absorption
from neurosim.studies.exact.visits import RecurrentChain, Visits

_ENDS_AT_ONCE = 2**25  # probabilities, or 256 MB
_USUAL_SWEEPS = 100  # of an iterative solution


class _Layer(NamedTuple):
    """Strongly connected components that have the same size and the same height above the ends."""

    rows: slice
    down: Any  # sparse transition probabilities into the lower layers
    visits: Visits | None  # None if the components are single states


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

    def __init__(self, graph: StateGraph, most_eliminated: int | None = None) -> None:
        """Components of more than `most_eliminated` states are solved by iteration."""
        self.graph, self.most_eliminated = graph, most_eliminated or limits.MAX_COMPONENT_SIZE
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
        pairs = sizes[sizes <= self.most_eliminated].sum()
        limits.check(pairs, limits.MAX_PAIRS, "pairs of states that lead to each other")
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
        down = moves[:, :first]
        visits = Visits(moves[:, first:], down.sum(axis=1), int(size), self.most_eliminated)
        return _Layer(slice(first, last), down, visits)

    def _back_substitute(self, values: Floats, costs: Floats | None = None) -> None:
        """Given `values` at the closed states, fill in the expected value from every other state.

        Each visit to a state adds its entry of `costs`. Both arrays are sorted by layer.
        """
        for rows, down, visits in self._layers:
            expected = down @ values[: rows.start]
            if costs is not None:
                expected += costs[rows]
            values[rows] = visits.backward(expected) if visits else expected

    def probabilities_of(self, end: int) -> Floats:
        """For each state, the probability of reaching this end."""
        probabilities = (self.end_of[self._order] == end).astype(float)
        self._back_substitute(probabilities)
        return probabilities[self._places]

    def _waits(self) -> Floats:
        """For each state, the mean time that a visit adds to `mean_times`."""
        return self.graph.durations / np.where(self._exit_rates > 0, self._exit_rates, 1)

    @cached_property
    def mean_times(self) -> Floats:
        """For each state, the mean time until the chain enters a closed set."""
        times = np.zeros(len(self._order))
        self._back_substitute(times, self._waits()[self._order])
        return times[self._places]

    @cached_property
    def arrivals(self) -> Floats:
        """For each of `closed`, the probability that a run from a random start enters there."""
        arriving = np.zeros(len(self._order))
        arriving[self._places[: self.graph.start_count]] = 1 / self.graph.start_count
        for rows, down, visits in reversed(self._layers):
            passing = visits.forward(arriving[rows]) if visits else arriving[rows]
            arriving[: rows.start] += passing @ down
        return arriving[: len(self.closed)]

    def absorption(self) -> Floats:
        """The probability of each end, from a random one of the graph's starts."""
        ends = self.end_of[self.closed]
        return np.bincount(ends[ends >= 0], self.arrivals[ends >= 0]).astype(float)

    def end_states(self) -> tuple[Ints, Bits]:
        """The states of the neurons in the ends: for each one, its end and its bits."""
        return self.end_of[self.closed], self.graph.bits(self.closed)

    def end_names(self, strings: Callable[[Bits], list[str]]) -> list[str]:
        return [end_name(states) for states in self.end_strings(strings)]

    def end_strings(self, strings: Callable[[Bits], list[str]]) -> list[list[str]]:
        """The states of each end, written by `strings`."""
        groups: list[list[str]] = [[] for _ in range(self.end_count)]
        ends, states = self.end_states()
        for end, name in zip(ends.tolist(), strings(states), strict=True):
            groups[end].append(name)
        return groups

    @property
    def long_run_count(self) -> int:
        """How many different long runs there can be. If it is 1, the start does not matter."""
        return self.end_count

    @property
    def left_out(self) -> float:
        """The probability that a run from a random start leaves the part that was explored."""
        return float(self.arrivals[self.graph.is_cut[self.closed]].sum())

    def long_run(self) -> tuple[Bits, Floats]:
        """The states of the neurons in the ends, and the share of time spent in each."""
        ends, states = self.end_states()
        shares = self.absorption()[ends]
        for end in np.flatnonzero(np.bincount(ends) > 1):
            shares[ends == end] *= self._shares_within(self.closed[ends == end])
        return states, shares

    def _shares_within(self, members: Ints) -> Floats:
        weights = self.graph.weights[members][:, members]
        return RecurrentChain(weights, self.most_eliminated).distribution

    def absorption_table(self) -> AbsorptionTable:
        """Summarise absorption from every start, without storing a matrix of states by ends."""
        count, closed_ends = len(self._order), self.end_of[self.closed]
        starts = self._places[: self.graph.start_count]
        if np.diff(self.graph.weights.indptr).max() <= 1:
            # Each state reaches just one end, so the expected number of the end is that number.
            only = np.zeros(count)
            only[: len(closed_ends)] = closed_ends
            self._back_substitute(only)
            likeliest = only.astype(np.int64)[starts]
            sizes, ones = np.bincount(likeliest), np.ones(len(starts))
            return AbsorptionTable(
                ones.astype(np.int64), 0 * ones, likeliest, ones, sizes / len(starts), sizes
            )

        move_counts = np.diff(self.graph.weights.indptr)
        iterated = int(move_counts[self._order[self._sizes > self.most_eliminated]].sum())
        steps = self.end_count * (count + self.graph.weights.nnz + _USUAL_SWEEPS * iterated)
        if steps > limits.MAX_TABLE_STEPS:
            raise limits.refuse(f"a table of {count:,} states and {self.end_count:,} ends")
        rows = np.flatnonzero(self._order < len(starts))  # the starts, in the order of the layers
        back = np.empty_like(rows)
        back[self._order[rows]] = np.arange(len(rows))
        ends, likeliest = np.zeros((2, len(rows)), np.int64)
        entropies, top = np.zeros((2, len(rows)))
        shares, possible = np.zeros(self.end_count), np.zeros(self.end_count, np.int64)
        table = AbsorptionTable(ends, entropies, likeliest, top, shares, possible)
        for first, probabilities in self._absorption_blocks(closed_ends):
            accumulate_absorption(probabilities, rows, first, table)
        return AbsorptionTable(
            ends[back], entropies[back], likeliest[back], top[back], shares / len(rows), possible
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
