"""Which order of waking leads where."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from neurosim.model import checks
from neurosim.model.clocks import POISSON, Order
from neurosim.model.network import Network, NeuronsLike
from neurosim.model.states import StateLike
from neurosim.run import Run
from neurosim.studies.ends import as_items
from neurosim.studies.exact.graph import explore
from neurosim.studies.exact.moves import dynamics_of


def witnesses(network: Network, start: StateLike, *, clamp: NeuronsLike = ()) -> dict[str, Order]:
    """For each fixed point that `start` can reach, a shortest order of single updates that does.

    `simulate(network, start, clock=order)` plays one. The shortest come first.
    """
    checks.instance("network", network, Network, "ns.hebb(patterns)")
    dynamics = dynamics_of(network, POISSON, 0, network.free_of(clamp))
    graph = explore(dynamics, network.bits("start", start)[None])
    found, previous = csgraph.breadth_first_order(graph.weights, 0)
    orders = {}
    for end in found[np.diff(graph.weights.indptr)[found] == 0]:
        path = [end]
        while path[-1]:
            path.append(previous[path[-1]])
        states = graph.bits(np.array(path[::-1]))
        orders[network.coding.strings(states[-1:])[0]] = Order(np.diff(states, axis=0).nonzero()[1])
    return orders


class Parting(NamedTuple):
    """The last state that two runs share, and how each leaves it."""

    state: str
    times: tuple[float | None, float | None]  # None for a run that stays there
    neurons: tuple[tuple[int, ...], tuple[int, ...]]  # those that flip; one, if they take turns


def parting(first: Run, second: Run) -> Parting | None:
    """Where two runs part for good: after this state, they never pass through a common one.

    Runs that differ for a while and meet again have not parted. None if they end in one state.
    """
    runs = [
        checks.instance("each run", run, Run, "the result of ns.simulate")
        for run in (first, second)
    ]
    if first.network.size != second.network.size:
        raise ValueError(
            f"the runs must be of one network; got {first.network.size} and "
            f"{second.network.size} neurons"
        )
    paths = [run.states() for run in runs]
    highs = [path.to_numpy() == 1 for path in paths]
    items = [as_items(np.packbits(rows, axis=1)) for rows in highs]
    if items[0][-1] == items[1][-1]:
        return None
    if not (common := np.flatnonzero(np.isin(items[0], items[1]))).size:
        raise ValueError("the runs share no state, not even their start, so they do not part")
    places = common[-1], np.flatnonzero(items[1] == items[0][common[-1]])[-1]
    times, neurons = [], []
    for path, rows, place in zip(paths, highs, places, strict=True):
        times.append(float(path.index[place + 1]) if place + 1 < len(path) else None)
        neurons.append(tuple(np.diff(rows[place : place + 2], axis=0).nonzero()[1].tolist()))
    state = first.network.format(highs[0][places[0]])
    return Parting(state, (times[0], times[1]), (neurons[0], neurons[1]))
