"""Solve chains whose states include views and messages, and report on the neurons alone.

Exponential delays put no bound on the messages in flight, so their chain is infinite. It is cut
by finite state projection: only the likely states are expanded, and the probability of passing
the cut bounds the error.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim._support.chunks import portions
from neurosim.studies.ends import distinct_rows, end_name
from neurosim.studies.exact import limits
from neurosim.studies.exact.absorbing import AbsorbingChain
from neurosim.studies.exact.graph import Search, StateGraph, explore
from neurosim.studies.exact.link_moves import LinkDynamics
from neurosim.studies.exact.visits import RecurrentChain, too_rare

Answer = TypeVar("Answer")

_MOST_ELIMINATED = 64  # states; these chains are sparse, so iteration soon becomes quicker
_FIRST_THRESHOLD = 1e-3
_MOST_STEPS_FOR_MEMORY = 2**21  # states of the neurons times moves
_MOVES_BEFORE_FORECAST = 2**17


class LinkChain(AbsorbingChain):
    """An absorbing chain whose ends are named by the states of the neurons, as in `ensemble`.

    Closed sets that have the same name are one end, although their views or messages differ.
    States at the cut belong to no end.
    """

    def __init__(self, graph: StateGraph, dynamics: LinkDynamics) -> None:
        # Iteration is accurate relative to the longest time, so it does not suit unequal ones.
        rates: Floats = graph.weights.sum(axis=1)
        is_even = rates.max() <= 1e6 * rates.min(where=rates > 0, initial=np.inf)
        super().__init__(graph, _MOST_ELIMINATED if is_even or dynamics.temperature else None)
        self._dynamics, self._closed_set_of = dynamics, self.end_of
        members = self.closed[~graph.is_cut[self.closed]]
        self._observed = members[dynamics.is_observed(graph.bits(members))]
        self._states, self._state_of = _distinct_states(graph, dynamics, self._observed)

        strings = dynamics.network._coding.strings(self._states)
        visited: dict[int, list[str]] = {}
        for closed_set, state in self._pairs(self._closed_set_of).tolist():
            visited.setdefault(closed_set, []).append(strings[state])
        numbers: dict[str, int] = {}
        ends = np.full(self.end_count + 1, -1)  # the extra entry is for states that are not closed
        for closed_set, states in visited.items():
            ends[closed_set] = numbers.setdefault(end_name(states), len(numbers))
        self.end_of, self.end_count = ends[self._closed_set_of], len(numbers)
        self._names = list(numbers)
        self._moving = [closed_set for closed_set, states in visited.items() if len(states) > 1]

    def _pairs(self, group_of: Ints) -> Ints:
        """The distinct pairs of a group and a state of the neurons that occurs in it."""
        count = max(1, len(self._states))
        keys = np.unique(group_of[self._observed] * count + self._state_of)
        return np.column_stack(np.divmod(keys, count))

    def end_states(self) -> tuple[Ints, Bits]:
        ends, states = self._pairs(self.end_of).T
        return ends, self._states[states]

    def end_names(self, strings: Callable[[Bits], list[str]]) -> list[str]:
        return self._names

    @property
    def long_run_count(self) -> int:
        return max(self.end_count, len(self._moving))

    def long_run(self) -> tuple[Bits, Floats]:
        closed_sets = self._closed_set_of[self._observed]
        within = np.ones(len(self.end_of))
        for closed_set in self._moving:
            members = self.closed[self._closed_set_of[self.closed] == closed_set]
            within[members] = self._shares_within(members)
        shares = within[self._observed]
        shares /= np.bincount(closed_sets, shares)[closed_sets]
        shares *= np.bincount(self._closed_set_of[self.closed], self.arrivals)[closed_sets]
        return self._states, np.bincount(self._state_of, shares).astype(float)

    def _waits(self) -> Floats:
        # A run's time is that of its last flip, although messages may arrive after that. So a wait
        # counts only if a flip is still to come.
        return super()._waits() * self._probabilities_of_flipping

    @cached_property
    def _probabilities_of_flipping(self) -> Floats:
        """For each state, the probability of another flip. Flips are led into one new end."""
        graph, count = self.graph, len(self.end_of)
        moves, neurons = graph.weights, _distinct_states(graph, self._dynamics, slice(None))[1]
        is_flip = neurons.repeat(np.diff(moves.indptr)) != neurons[moves.indices]
        targets, bounds = (
            np.where(is_flip, count, moves.indices),
            np.append(moves.indptr, moves.nnz),
        )
        weights = sparse.csr_array((moves.data.copy(), targets, bounds), shape=(count + 1,) * 2)
        weights.sum_duplicates()
        until_flip = AbsorbingChain(graph._replace(weights=weights), self.most_eliminated)
        return until_flip.probabilities_of(until_flip.end_of[count])[:count]


def _distinct_states(
    graph: StateGraph, dynamics: LinkDynamics, states: Ints | slice
) -> tuple[Bits, Ints]:
    """The distinct states of the neurons among these states of the chain, and which each has."""
    bits = graph.bits(states)[:, : dynamics.network.size].astype(np.int8)
    firsts, which = distinct_rows(np.packbits(bits, axis=1))
    return bits[firsts], which


def absorbing_chain(dynamics: LinkDynamics, starts: Bits, tolerance: float) -> LinkChain:
    """The chain from these starts, at temperature 0. No start leaves out more than `tolerance`."""
    if not dynamics.is_unbounded:
        return LinkChain(explore(dynamics, dynamics.rows(starts)), dynamics)

    def solve(graph: StateGraph) -> tuple[LinkChain, float, Floats]:
        chain, flows = LinkChain(graph, dynamics), np.zeros(len(graph.is_cut))
        flows[chain.closed] = chain.arrivals * len(starts)
        return chain, chain.left_out * len(starts), flows

    return _grow(dynamics, starts, tolerance, solve)


class Law(NamedTuple):
    states: Bits
    probabilities: Floats
    left_out: float


def thermal_law(dynamics: LinkDynamics, starts: Bits, tolerance: float) -> Law:
    """The stationary distribution above temperature 0, where every state of the neurons occurs."""
    if not dynamics.is_unbounded:
        chain = absorbing_chain(dynamics, starts, tolerance)
        states, probabilities = chain.long_run()
        if chain.long_run_count > 1 or len(states) < 1 << int(dynamics.free.sum()):
            raise too_rare()  # a probability has underflowed to 0, and has split the chain
        return Law(states, probabilities, 0.0)

    memory_per_trip = 2.0

    def solve(graph: StateGraph) -> tuple[Law, float, Floats]:
        nonlocal memory_per_trip
        # A run that passes the cut goes on from the same neurons, with true views and no messages.
        states, state_of = _distinct_states(graph, dynamics, slice(None))
        kept = np.flatnonzero(~graph.is_cut)
        places = np.where(graph.is_cut, state_of[: len(starts)].argsort()[state_of], -1)
        places[kept] = np.arange(len(kept))
        moves = graph.weights[kept].tocoo()
        real = moves.row != places[moves.col]
        cells = moves.row[real], places[moves.col[real]]
        weights = sparse.csr_array((moves.data[real], cells), shape=(len(kept), len(kept)))
        if csgraph.connected_components(weights, connection="strong")[0] > 1:
            raise too_rare()
        chain = RecurrentChain(weights, _MOST_ELIMINATED)
        # Such a jump disturbs the run only until it has forgotten where it was. That time is costly
        # to find, and hardly changes as the chain grows, so it is found while the chain is small.
        if len(states) * weights.nnz <= _MOST_STEPS_FOR_MEMORY:
            memory_per_trip = chain.memory(state_of[kept]) / chain.longest_trip
        shares = chain.distribution
        flows = np.asarray(shares @ moves) * memory_per_trip * chain.longest_trip
        left_out = float(flows[graph.is_cut].sum())
        law = Law(states, np.bincount(state_of[kept], shares).astype(float), left_out)
        return law, left_out, flows

    return _grow(dynamics, starts, tolerance, solve)


def _grow(
    dynamics: LinkDynamics,
    starts: Bits,
    tolerance: float,
    solve: Callable[[StateGraph], tuple[Answer, float, Floats]],
) -> Answer:
    """Expand the likeliest states at the cut, until little enough probability is left out.

    `solve` returns an answer, the probability that it leaves out, and each state's part of that.
    """
    search = Search(dynamics, dynamics.rows(starts), limits.MAX_MOVES, limits.MAX_STATES)
    flows, is_cut = np.zeros(limits.MAX_STATES + 1), np.ones(limits.MAX_STATES + 1, bool)
    flows[: len(starts)], threshold = 1, _FIRST_THRESHOLD
    cuts: list[_Cut] = []
    while True:
        with limits.advising(_advice(cuts, dynamics.most_moves)):
            _check_forecast(cuts, tolerance, dynamics.most_moves)
            _expand_likely(search, flows, is_cut, threshold)
            graph = search.graph()
            answer, left_out, found = solve(graph)
        if left_out <= tolerance:
            return answer
        cuts.append(_Cut(graph.weights.nnz, left_out))
        flows[: search.count] = found * graph.is_cut
        # What is left out falls a little more slowly than the threshold does.
        threshold *= np.clip((0.7 * tolerance / left_out) ** 1.3, 0.05, 0.5)
        threshold = min(threshold, flows[: search.count].max())


def _expand_likely(search: Search, flows: Floats, is_cut: Flags, threshold: float) -> None:
    """Expand every state at the cut whose flow reaches the threshold, new states included."""
    while (likely := np.flatnonzero(flows[: search.count] >= threshold)).size:
        for batch in portions(len(likely), 1, search.batch_size):
            states = likely[batch]
            moves, is_cut[states] = search.expand(states), False
            # Until the chain is solved again, estimate a state's flow from those of its parents.
            counts = np.diff(moves.indptr)
            passed = moves.data * flows[states].repeat(counts) / moves.sum(axis=1).repeat(counts)
            np.add.at(flows, moves.indices, passed * is_cut[moves.indices])
            flows[states] = 0


class _Cut(NamedTuple):
    moves: int
    left_out: float


def _slope(cuts: list[_Cut]) -> float:
    """The power by which the probability left out falls with the number of moves; 0 if unclear."""
    if len(cuts) < 2 or cuts[-1].left_out > 0.9 * cuts[-2].left_out:
        return 0.0
    before, now = cuts[-2:]
    return math.log(before.left_out / now.left_out) / math.log((now.moves + 1) / before.moves)


def _check_forecast(cuts: list[_Cut], tolerance: float, most_moves: int) -> None:
    """Give up early if the tolerance is out of reach, even though the slope usually grows."""
    if cuts and cuts[-1].moves > _MOVES_BEFORE_FORECAST:
        (moves, left_out), slope = cuts[-1], _slope(cuts)
        at_best = left_out * (moves / most_moves) ** (2.5 * slope)
        if left_out > 0.5 or (slope and at_best > tolerance):
            raise limits.refuse(
                f"with {moves:,} moves between states it still leaves out a probability of "
                f"{min(left_out, 1):.1g}, which falls too slowly for the limit of {most_moves:,}"
            )


def _advice(cuts: list[_Cut], most_moves: int) -> str:
    if not cuts:
        return ""
    moves, left_out = cuts[-1]
    within_reach = left_out * min(1, 4 * moves / most_moves) ** _slope(cuts)
    if within_reach > 0.1:
        return (
            "Exponential delays make the chain infinite. Too many runs pass the cut, or never end"
        )
    tolerance = 10 ** math.ceil(math.log10(within_reach))
    return f"Exponential delays make the chain infinite, so it is cut. Try tolerance={tolerance:g}"
