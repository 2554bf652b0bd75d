"""The data of a page that shows how `solve` found its answer."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from neurosim._support.arrays import Floats
from neurosim.model.network import Network
from neurosim.plot.inputs import city_places
from neurosim.plot.replay_page import layout
from neurosim.plot.replay_page.data import Data, symbols_of
from neurosim.problems import QUBO, TSP, Assignment, MaxCut, Problem, Rooks
from neurosim.problems.solving import Solution

_MOST_STEPS = 400
_MOST_BITS, _MOST_BITS_OF_BOARDS = (
    16_000_000,
    100_000_000,
)  # a board is nearly empty, and compresses


def search_data(solution: Solution, cities: Any) -> Data:
    """The page's time counts the snapshots, because several may belong to the same sweep."""
    problem, note = solution.problem, ""
    network = _network_to_draw(solution)
    if cities is None and isinstance(problem, TSP):
        cities = SimpleNamespace(coordinates=city_places(problem), names=problem.names)
        if problem.coordinates is None:
            note = "The cities' places are estimated from their distances."
    drawings = layout.layouts(network, cities)
    if len(network.shape) > 1:
        drawings.pop("graph", None)

    is_board = isinstance(problem, TSP | Assignment | Rooks)
    room = (_MOST_BITS_OF_BOARDS if is_board else _MOST_BITS) // network.size
    steps = solution._search_history(min(_MOST_STEPS, room))
    costs = np.array([step.cost for step in steps])
    is_maximised = isinstance(problem, MaxCut) or (isinstance(problem, QUBO) and problem.maximize)
    finite = np.where(np.isfinite(costs), costs, np.nan)
    states = [np.packbits(solution._state_of(step.highs) == 1) for step in steps]
    search = {
        "name": "",
        "size": network.size,
        "symbols": symbols_of(network),
        "layouts": drawings,
        "labels": _labels(problem, network, drawings),
        "weights": layout.fixed_weights(network) if "graph" in drawings else None,
        "settings": f"for {problem._caption}; seed {solution.seed}",
        "note": note,
        "measure": str(problem.measure),
        "limits": _limits(finite[np.isfinite(finite)], solution.cost),
        "snapshots": {
            "times": np.arange(len(steps), dtype=float),
            "states": np.array(states),
            "energies": costs,
            "bests": (np.fmax if is_maximised else np.fmin).accumulate(finite),
            "sweeps": np.array([step.sweeps for step in steps], float),
            "temperatures": np.array([step.temperature for step in steps], float),
            "pieces": [step.pieces for step in steps],
        },
    }
    return {"end": max(1, len(steps) - 1), "searches": [search]}


def _network_to_draw(solution: Solution) -> Network:
    """Only a graph needs the weights, and a large board has too many of them to build."""
    shape = solution._searched.shape
    size = math.prod(shape)
    if len(shape) == 1 and size <= layout.LARGEST_GRAPH:
        return solution.problem.network()
    layout.check_size(size)
    units = solution._searched._coding.name
    return Network(sparse.csr_array((size, size)), units=units, shape=shape)


def _labels(problem: Problem, network: Network, drawings: Data) -> list[str] | None:
    if network.size <= layout.MOST_LABELS and isinstance(problem, MaxCut | QUBO):
        return layout.shortened(map(str, problem.names))
    if network.size <= layout.MOST_LABELS and isinstance(problem, Assignment):
        return layout.shortened(
            f"{who}: {task}" for who in problem.people for task in problem.tasks
        )
    return layout.labels_of(network, drawings)


def _limits(costs: Floats, best: float) -> list[float]:
    """The ends of the chart's scale. It leaves out the few early states that are far worse."""
    gaps = np.abs(costs - best)
    reach = 3 * np.median(gaps[gaps > 0]) if gaps.any() else 0.0
    return [float(max(costs.min(), best - reach)), float(min(costs.max(), best + reach))]
