"""Where to draw each state of a state graph: at the height of its energy, and in its basin."""

from typing import NamedTuple

import networkx
import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from neurosim._support import checks
from neurosim._support.arrays import Flags, Floats, Ints
from neurosim._support.limits import TooLargeError
from neurosim.model.states import StateLike
from neurosim.studies.ends import end_name
from neurosim.studies.exact.answers import Exact

MAX_NEURONS = 10
MAX_STATES = 2**MAX_NEURONS

_ROWS = 14  # states may overlap if their energies differ by less than 1/14 of the range
_SWEEPS = 12
_MOST_NUDGED = 64
_NUDGES = np.array([0, *(side * step / 6 for step in range(1, 10) for side in (1, -1))])


class Landscape(NamedTuple):
    """A state graph and its drawing. Rows follow the graph's nodes; ends go from left to right."""

    graph: "networkx.DiGraph"
    places: pd.DataFrame
    ends: dict[str, list[str]]  # from its name to its states
    reaches: Flags  # [state, end]


def check_exact(exact: object) -> Exact:
    return checks.instance("exact", exact, Exact, "ns.exact(network)")


def layout(exact: Exact, start: StateLike | None = None) -> pd.DataFrame:
    """Place the states of a state graph, for a drawing of your own.

    Basins lie side by side. A state that can reach several ends lies between their basins.
    Crossings are reduced by the barycentre method of layered graph drawing.

    Parameters
    ----------
    exact : Exact
        The result of `ns.exact`.
    start : array_like or str, optional
        Place only the states that this state can reach.

    Returns
    -------
    pandas.DataFrame
        A row for each state, with its `x` and `energy`. The least `x` is 0, and states of equal
        energy are at least 1 apart.

    Examples
    --------
    >>> from neurosim.plot.graph_layout import layout
    >>> layout(ns.exact(ns.hebb(["-+-"]))).shape
    (8, 2)
    """
    return landscape(exact, start).places


def landscape(exact: Exact, start: StateLike | None = None) -> Landscape:
    """Above temperature 0 there are no ends, so the moves that lower the energy make the basins."""
    graph = _small_graph(check_exact(exact), start)
    states = pd.Index(list(graph), name="state")
    energies = np.array([energy for _, energy in graph.nodes(data="energy")])
    edges = states.get_indexer(pd.Index([state for edge in graph.edges for state in edge]))
    edges = edges.reshape(-1, 2)
    if exact.temperature:
        edges = edges[energies[edges[:, 1]] < energies[edges[:, 0]]]
    ends, reaches = _basins(len(states), edges)
    heights = (energies - energies.min()) / (np.ptp(energies) or 1) * _ROWS
    x = _arrange(_lanes(reaches), heights, edges)
    if len(x) <= _MOST_NUDGED:
        _nudge(x, heights, edges)
    places = pd.DataFrame({"x": x - x.min(), "energy": energies}, states)
    members = [sorted(states[end]) for end in ends]
    return Landscape(graph, places, {end_name(end): end for end in members}, reaches)


def _small_graph(exact: Exact, start: StateLike | None) -> "networkx.DiGraph":
    exact._require_true_views()
    rule = f"a state graph shows at most {MAX_STATES:,} states"
    if start is None and (size := exact.network.size) > MAX_NEURONS:
        raise TooLargeError(
            f"{rule}; {size:,} neurons have 2^{size}. Pass start=, to show only what it can reach"
        )
    if start is not None and not exact.reaches_at_most(start, MAX_STATES):
        raise TooLargeError(
            f"{rule}; this start can reach more. Start nearer to an end, or show the odds of each "
            "end with ns.plot.outcomes"
        )
    return exact.to_networkx(start)


def _basins(count: int, edges: Ints) -> tuple[list[list[int]], Flags]:
    """The ends, and which states reach them. Ends that share many states are put side by side."""
    graph = networkx.empty_graph(count, networkx.DiGraph)
    graph.add_edges_from(edges.tolist())
    ends = sorted(map(sorted, networkx.attracting_components(graph)))
    reaches = np.zeros((count, len(ends)), bool)
    for column, (first, *_) in enumerate(ends):
        reaches[[first, *networkx.ancestors(graph, first)], column] = True
    parts = reaches / reaches.sum(axis=1, keepdims=True)
    shared = (parts.T @ parts).round(9)  # so that rounding errors do not decide ties
    np.fill_diagonal(shared, 0)
    order = [int(shared.sum(axis=1).round(6).argmin())]
    while len(order) < len(ends):
        shared[:, order[-1]] = -1
        order.append(int(shared[order[-1]].argmax()))
    return [ends[column] for column in order], reaches[:, order]


def _lanes(reaches: Flags) -> Floats:
    """Each state's lane: the number of its end, or a half-integer between its several ends."""
    counts = reaches.sum(axis=1)
    middles = reaches @ np.arange(reaches.shape[1]) / counts
    leftwards = 1e-6 * (middles < (reaches.shape[1] - 1) / 2)
    return np.where(counts == 1, middles, np.floor(middles - leftwards) + 0.5)


def _rows(heights: Floats) -> list[Ints]:
    """The states that are at about one height, from the bottom up."""
    rows, left = [], heights.argsort(kind="stable")
    while len(left):
        row, left = np.split(left, [heights[left].searchsorted(heights[left[0]] + 1)])
        rows.append(row)
    return rows


def _arrange(lanes: Floats, heights: Floats, edges: Ints) -> Floats:
    """Within its lane, each state moves towards its neighbours, which undoes crossings."""
    ranks, rows = np.unique(lanes, return_inverse=True)[1], _rows(heights)
    counts = np.array([np.bincount(ranks[row], minlength=ranks.max() + 1) for row in rows])
    widths = counts.max(axis=0)
    centres = (widths.cumsum() - widths / 2)[ranks]
    centres *= min(1, 1.5 * max(map(len, rows)) / widths.sum())  # lanes may overlap, to save room
    own, other = np.concatenate([edges, edges[:, ::-1]]).T
    weights = np.where(heights[own] == heights[other], 0.1, 1)  # level moves cause few crossings
    totals, x = np.bincount(own, weights, len(lanes)), centres.copy()
    for sweep in range(_SWEEPS):
        for row in rows[:: -1 if sweep % 2 else 1]:
            barycentres = (np.bincount(own, weights * x[other], len(x)) + 1e-3 * centres) / (
                totals + 1e-3
            )
            row = row[np.lexsort((barycentres[row].round(6), lanes[row]))]
            steps = np.arange(len(row))
            wanted = 0.75 * centres[row] + 0.25 * barycentres[row]
            x[row] = isotonic_regression(wanted - steps).x + steps  # the nearest that are 1 apart
    return x


def _nearness(points: Floats, tails: Floats, heads: Floats) -> Floats:
    """How nearly each line touches each point, from 0 to 1. Places are complex numbers."""
    lines = heads - tails
    along = ((points - tails) * lines.conj()).real / (np.abs(lines) ** 2 + 1e-12)
    return (1 - np.abs(tails + along.clip(0, 1) * lines - points) / 0.4).clip(0)


def _nudge(x: Floats, heights: Floats, edges: Ints) -> None:
    """Shift states sideways, so that they cover neither each other nor other states' arrows."""
    origins, up = x.copy(), 1j * heights * max(np.ptp(x), 6) / _ROWS / 2
    for state in np.tile(np.arange(len(x)), 3):
        points, others = x + up, np.arange(len(x)) != state
        tried = x[state] + _NUDGES
        spots, touches = (tried + up[state])[:, None], (edges == state).any(axis=1)
        costs = 0.1 * (tried - origins[state]) ** 2
        costs += _nearness(spots, *points[edges[~touches].T]).sum(axis=1)
        neighbours = np.setdiff1d(edges[touches], state)
        is_third = others & (np.arange(len(x)) != neighbours[:, None])
        costs += (_nearness(points, spots[:, None], points[neighbours, None]) * is_third).sum(
            (1, 2)
        )
        beside = x[others & (np.abs(heights - heights[state]) < 1)]
        costs += 100 * (np.abs(tried[:, None] - beside) < 1 - 1e-9).sum(axis=1)
        level = x[others & (heights == heights[state])]
        is_barred = np.abs(tried[:, None] - level) < 1 - 1e-9
        is_barred |= (tried[:, None] < level) != (x[state] < level)
        x[state] = tried[np.where(is_barred.any(axis=1), np.inf, costs).argmin()]
