"""Which order of waking leads where."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from neurosim.model.clocks import POISSON, Order
from neurosim.model.network import Network, NeuronsLike, check_network
from neurosim.model.states import StateLike
from neurosim.results import logs
from neurosim.results.run import Run, check_run
from neurosim.studies.exact.graph import explore
from neurosim.studies.exact.moves import dynamics_of


def witnesses(network: Network, start: StateLike, *, clamp: NeuronsLike = ()) -> dict[str, Order]:
    """For each fixed point that `start` can reach, a shortest order of single updates that does.

    `simulate(network, start, clock=order)` plays one. The shortest come first.
    """
    check_network(network)
    dynamics = dynamics_of(network, POISSON, 0, network._free_of(clamp))
    graph = explore(dynamics, network._bits("start", start)[None])
    found, previous = csgraph.breadth_first_order(graph.weights, 0)
    orders = {}
    for end in found[np.diff(graph.weights.indptr)[found] == 0]:
        path = [end]
        while path[-1]:
            path.append(previous[path[-1]])
        states = graph.bits(np.array(path[::-1]))
        orders[network._coding.strings(states[-1:])[0]] = Order(
            np.diff(states, axis=0).nonzero()[1]
        )
    return orders


class Parting(NamedTuple):
    """The last state that two runs share, and how each leaves it."""

    state: str
    times: tuple[float | None, float | None]  # None for a run that has no later flip
    neurons: tuple[tuple[int, ...], tuple[int, ...]]  # those that flip; one, if they take turns


class _Path:
    """The states of a run's trajectory as 64-bit digests, which cost a step per flip."""

    def __init__(self, run: Run) -> None:
        self._run = check_run(run, "each run")
        self.times, self.counts = logs.instants(run._flip_log)
        keys = np.random.default_rng(0).integers(2**63, size=run.network.size)
        first = np.bitwise_xor.reduce(keys[run._start_bits == 1])
        steps = np.append(first, keys[run._flip_log.neurons])
        self.digests = np.bitwise_xor.accumulate(steps)[self.counts]
        self.final = self.digests[-1:]
        if run.period:
            self.final = self.digests[self.times > run.time - run.period]
            self.digests = self.digests[:-1]  # an earlier turn shows what follows the last state

    def state(self, row: int) -> str:
        run = self._run
        bits = logs.states_after(run._start_bits, run._flip_log.neurons, self.counts[row : row + 1])
        return run.network._coding.strings(bits)[0]

    def departure(self, row: int) -> tuple[float | None, tuple[int, ...]]:
        if row + 1 == len(self.times):
            return None, ()
        flipped = self._run._flip_log.neurons[self.counts[row] : self.counts[row + 1]]
        return float(self.times[row + 1]), tuple(flipped.tolist())


def parting(first: Run, second: Run) -> Parting | None:
    """Where two runs part for good: after this state, they never pass through a common one.

    Runs that differ for a while and meet again have not parted. None if they end in one state, or
    in cycles that share one.
    """
    one, other = _Path(first), _Path(second)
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
