"""The least delay at which some fair order of waking keeps a network from settling."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Ints
from neurosim.model.clocks import Order
from neurosim.model.links import Links
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.results.run import Run
from neurosim.simulation.simulate import simulate
from neurosim.studies.exact.guarantee import Guarantee
from neurosim.studies.exact.limits import advising
from neurosim.studies.exact.order_graph import (
    MAX_DELAY,
    NOBODY,
    OrderGraph,
    active_neurons,
    flipper_of,
    path_to,
    wakes_of,
)


class WorstCase:
    """An order of waking that never settles, if there is one. Make it with `worst_case`.

    Attributes
    ----------
    delay : int or None
        The least whole delay at which there is such an order. None if there is none up to
        `max_delay`.
    order : Order or None
        That order. After its lead-in, it wakes every free neuron in each period.
    max_delay : int
        The longest delay that the question allowed.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.worst_case(rivals, "++")
    <WorstCase: at delay 2, Order(...) never settles>
    >>> ns.worst_case(rivals, "+-")
    <WorstCase: every fair order settles, at every whole delay up to 4>
    """

    def __init__(
        self,
        question: dict[str, Any],
        max_delay: int,
        delay: int | None = None,
        order: Order | None = None,
    ) -> None:
        self._question = question
        self.max_delay, self.delay, self.order = max_delay, delay, order

    def run(self, **options: Any) -> Run:
        """Play the order from the start, with the delay that it needs.

        Parameters
        ----------
        **options
            Further arguments of `simulate`, such as `record`, `until` and `stop_early`.

        Returns
        -------
        Run
            Its outcome is "cycle", unless `until` stops it too soon.
        """
        if self.order is None or self.delay is None:
            raise ValueError(f"there is no order to play: {self._finding()}")
        return simulate(**self._question, clock=self.order, links=Links(self.delay), **options)

    def _finding(self) -> str:
        if self.order is None:
            return f"every fair order settles, at every whole delay up to {self.max_delay}"
        return f"at delay {self.delay}, {self.order} never settles"

    def __repr__(self) -> str:
        return f"<WorstCase: {self._finding()}>"


def worst_case(
    network: Network, start: StateLike, max_delay: int = 4, *, clamp: NeuronsLike = ()
) -> WorstCase:
    """Find the least delay at which some order of waking never lets the network settle.

    The temperature is 0, and one neuron or none wakes at each whole time, so a delay of 1 is fresh
    news. The order must be fair: it wakes every free neuron again and again. The method is model
    checking: a search for a fair cycle among all that the start can reach.

    Parameters
    ----------
    network : Network
    start : state
    max_delay : int
        The delays 1, 2, ... up to this one are tried in turn.
    clamp : neurons
        These keep their start values, and the order does not wake them.

    Returns
    -------
    WorstCase
        With the `delay` and the `order`, which are None if every fair order settles. Its method
        `run` plays the order.

    Raises
    ------
    TooLargeError
        If the start can reach too many states. The message says at which delay.

    Examples
    --------
    >>> worst = ns.worst_case(ns.Network([[0, -1], [-1, 0]]), "++")
    >>> worst.delay, worst.run().outcome
    (2, 'cycle')
    """
    check_network(network)
    bits, free = network._bits("start", start), network._free_of(clamp)
    max_delay = checks.whole_number("max_delay", max_delay, least=1, most=MAX_DELAY)
    values = network._coding.values(bits)
    question = {"network": network, "start": values, "clamp": np.flatnonzero(~free)}
    if network._has_matrix and Guarantee(network, bits, free).holds:
        return WorstCase(question, max_delay)
    # On fresh news a strict network always settles, by Hopfield's theorem.
    for delay in range(2 if network.strict else 1, max_delay + 1):
        known = ", and every fair order settles at shorter ones" if delay > 1 else ""
        with advising(
            f"That was at delay {delay}{known}. "
            "ns.guarantee says which neurons no timing can affect, at any size"
        ):
            order = _endless_order(network, bits, free, delay)
        if order is not None:
            return WorstCase(question, max_delay, delay, order)
    return WorstCase(question, max_delay)


def _endless_order(network: Network, start: Bits, free: Flags, delay: int) -> Order | None:
    active = active_neurons(network, start, free)
    graph, bystanders = OrderGraph(network, start, active, delay), np.flatnonzero(free & ~active)
    loops = _Loops(graph, needs_spare_step=bool(bystanders.size))
    found, previous = csgraph.breadth_first_order(graph.steps, 0)
    if not (entries := found[loops.on_fair_loop[found]]).size:
        return None
    lead_in = graph.flips_along(path_to(entries[0], previous))
    loop = loops.fair_loop_from(entries[0])
    if bystanders.size:
        # They never flip, so they can wake in any spare step. Go round until each has had one.
        loop = np.tile(loop, -(-len(bystanders) // np.count_nonzero(loop == NOBODY)))
        loop[np.flatnonzero(loop == NOBODY)[: len(bystanders)]] = bystanders
    neurons, times = wakes_of(np.concatenate([lead_in, loop]))
    period = len(loop) if loop[-1] == NOBODY else None
    return Order(neurons, times, repeat=True, lead_in=len(lead_in), period=period)


class _Loops:
    """The steps that lie on a loop, and the duties that each of them can fulfil.

    A fair loop has a duty to wake each active neuron. A step can do so if that neuron flips in it,
    or if nobody flips and that neuron is stable. Two more duties follow those: the loop must have
    a flip, and it may need a spare step. A strongly connected component has a fair loop exactly
    if its steps can fulfil all duties between them, because one loop can take all of those steps.
    """

    def __init__(self, graph: OrderGraph, needs_spare_step: bool) -> None:
        self._graph, count = graph, len(graph.active)
        _, components = csgraph.connected_components(graph.steps, connection="strong")
        steps = graph.steps.tocoo()
        inside = components[steps.row] == components[steps.col]
        # The graph leaves out the steps that change nothing, but a neuron can wake in those too.
        members = np.unique(steps.row[inside])
        quiet = members[graph.is_quiet(members)]
        self._origins = np.concatenate([steps.row[inside], quiet])
        self._targets = np.concatenate([steps.col[inside], quiet])
        self._flippers = np.append(flipper_of(steps.data[inside]), np.full(len(quiet), NOBODY))
        cells = steps.row[inside], steps.col[inside]
        self._inner_steps = sparse.csr_array((steps.data[inside], cells), shape=steps.shape)

        is_pause = self._flippers == NOBODY
        self._fulfils = np.zeros((count + 1 + needs_spare_step, len(is_pause)), bool)  # duty, step
        self._fulfils[:count, is_pause] = ~graph.unstable(self._origins[is_pause]).T
        self._fulfils[self._flippers[~is_pause], np.flatnonzero(~is_pause)] = True
        self._fulfils[count], self._fulfils[count + 1 :] = ~is_pause, is_pause

        is_fair, homes = np.ones(components.max() + 1, bool), components[self._origins]
        for can_fulfil in self._fulfils:
            is_fair &= np.bincount(homes[can_fulfil], minlength=len(is_fair)) > 0
        self.on_fair_loop: Flags = is_fair[components]

    def fair_loop_from(self, entry: int) -> Ints:
        """Who wakes in each step of a fair loop. It always goes on to the nearest open duty."""
        active, count = self._graph.active, len(self._graph.active)
        left, here = np.ones(len(self._fulfils), bool), entry
        schedule: list[int] = []
        while True:
            found, previous = csgraph.breadth_first_order(self._inner_steps, here)
            if not left.any():
                return np.append(schedule, self._graph.flips_along(path_to(entry, previous)))
            ranks = np.full(len(previous), len(previous))
            ranks[found] = np.arange(len(found))
            useful = np.flatnonzero(self._fulfils[left].any(axis=0))
            # Of two equally near steps take a flip, as it keeps the loop going.
            distances = 2 * ranks[self._origins[useful]] + (self._flippers[useful] == NOBODY)
            step = useful[distances.argmin()]
            schedule += self._graph.flips_along(path_to(self._origins[step], previous)).tolist()
            duty = self._flippers[step]
            if duty == NOBODY:
                duty = (self._fulfils[:, step] & left).argmax()
            else:
                left[count] = False
            schedule.append(active[duty] if duty < count else NOBODY)
            left[duty], here = False, self._targets[step]
