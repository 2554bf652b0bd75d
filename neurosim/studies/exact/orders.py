"""Which order of updates leads to which end, and where two runs diverge."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from neurosim._support import checks
from neurosim.model.clocks import Order
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.results import frames, logs
from neurosim.results.run import Run, check_run
from neurosim.studies.exact.limits import advising
from neurosim.studies.exact.order_graph import (
    MAX_DELAY,
    OrderGraph,
    active_neurons,
    path_to,
    wakes_of,
)


def witnesses(
    network: Network, start: StateLike, *, delay: int = 0, clamp: NeuronsLike = ()
) -> dict[str, Order]:
    """For each fixed point that `start` can reach, find a shortest order of updates to it.

    The temperature is 0, and one neuron or none wakes at each whole time. The method is
    breadth-first search, so no other such order has an earlier last wake.

    Parameters
    ----------
    network : Network
    start : state
    delay : int
        The delay of every link. Both 0 and 1 give fresh news, as wakes are at least 1 apart.
    clamp : neurons
        These keep their start values.

    Returns
    -------
    dict
        From each fixed point, as a string, to an `Order`. The shortest orders come first.
        `simulate(network, start, clock=order, links=Links(delay), clamp=clamp)` plays one.

    Raises
    ------
    TooLargeError
        If the start can reach too many states.

    Examples
    --------
    >>> three = ns.hebb(["-+-"])
    >>> orders = ns.witnesses(three, "---")
    >>> orders == {"-+-": ns.Order([1]), "+-+": ns.Order([0, 2])}
    True
    >>> three.format(ns.simulate(three, "---", clock=orders["+-+"]).state)
    '+-+'
    """
    bits = check_network(network)._bits("start", start)
    delay = checks.whole_number("delay", delay, least=0, most=MAX_DELAY)
    active = active_neurons(network, bits, network._free_of(clamp))
    if not active.any():
        return {network._coding.strings(bits[None])[0]: Order([])}
    with advising("ns.guarantee can prove that there is only one end, at any size"):
        graph = OrderGraph(network, bits, active, max(delay, 1))
    found, previous = csgraph.breadth_first_order(graph.steps, 0)
    ends = found[np.diff(graph.steps.indptr)[found] == 0]
    return {
        name: Order(*wakes_of(graph.flips_along(path_to(end, previous))))
        for name, end in zip(network._coding.strings(graph.states(ends)), ends, strict=True)
    }


class Parting(NamedTuple):
    """The last state that two runs share, and how each run leaves it. `parting` has an example.

    Attributes
    ----------
    state : str
    times : pair of floats
        For each run, the time of its next flip, or None if it does not flip again.
    neurons : pair of tuples
        For each run, the neurons that flip at that time.
    """

    state: str
    times: tuple[float | None, float | None]
    neurons: tuple[tuple[int, ...], tuple[int, ...]]


class _HashedTrajectory:
    """The states of a run as 64-bit Zobrist hashes, which take one XOR per flip to compute."""

    def __init__(self, run: Run) -> None:
        self._run = check_run(run, "each run")
        if run._population.is_graded:
            raise ValueError("parting compares two-state runs; got one with graded neurons")
        self.times, self.counts = frames.instants(run._flip_log)
        keys = np.random.default_rng(0).integers(2**63, size=run.network.size)
        first = np.bitwise_xor.reduce(keys[run._history.start == 1])
        steps = np.append(first, keys[run._flip_log.neurons])
        self.digests = np.bitwise_xor.accumulate(steps)[self.counts]
        self.final = self.digests[-1:]
        if run.period:
            self.final = self.digests[self.times > run.time - run.period]
            # The last state also occurs one period earlier, where the log shows what follows it.
            self.digests = self.digests[:-1]

    def state(self, row: int) -> str:
        run = self._run
        bits = logs.states_after(run._history.start, run._flip_log, self.counts[row : row + 1])
        return run.network._coding.strings(bits)[0]

    def departure(self, row: int) -> tuple[float | None, tuple[int, ...]]:
        if row + 1 == len(self.times):
            return None, ()
        flipped = self._run._flip_log.neurons[self.counts[row] : self.counts[row + 1]]
        return float(self.times[row + 1]), tuple(flipped.tolist())


def parting(first: Run, second: Run) -> Parting | None:
    """Find the last state that two runs share. After it, they never visit a common state.

    Two runs that differ for a while and then meet again have not parted yet.

    Parameters
    ----------
    first, second : Run
        Runs of the same network, with their flips recorded.

    Returns
    -------
    Parting or None
        The shared `state`, and for each run the `times` and `neurons` of its next flip. None if
        the runs end in the same state, or in cycles that share a state.

    Examples
    --------
    >>> three = ns.hebb(["-+-"])
    >>> one = ns.simulate(three, "---", clock=ns.Order([1]))
    >>> other = ns.simulate(three, "---", clock=ns.Order([0, 2]))
    >>> ns.parting(one, other)
    Parting(state='---', times=(1.0, 1.0), neurons=((1,), (0,)))
    """
    one, other = _HashedTrajectory(first), _HashedTrajectory(second)
    if first.network.size != second.network.size:
        raise ValueError(
            f"the runs must be of one network; got {first.network.size} and "
            f"{second.network.size} neurons"
        )
    if np.isin(one.final, other.final).any():
        return None
    if not (common := np.flatnonzero(np.isin(one.digests, other.digests))).size:
        raise ValueError("the runs share no state, not even their start, so they do not part")
    row = common[-1]
    other_row = np.flatnonzero(other.digests == one.digests[row])[-1]
    (time, neurons), (other_time, other_neurons) = one.departure(row), other.departure(other_row)
    return Parting(one.state(row), (time, other_time), (neurons, other_neurons))
