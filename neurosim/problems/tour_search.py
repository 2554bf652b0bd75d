"""How `solve` cools a tour board: all of it, and then stretches of stops with the rest clamped.

The whole board settles the route's outline. A stretch is cooled at the scale of its own cities,
which in a tight cluster is far below that of the outline.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from neurosim._support.arrays import Floats, Ints
from neurosim.engines.boards import BoardRun
from neurosim.kernels import draw
from neurosim.kernels.vectorised.boards import Costs, Stage
from neurosim.problems import boards

# Temperature, inhibition within a city and within a stop, and the rates of their lifts, in units of
# the distance between near cities. On a clustered map they start as many times larger as it is
# clustered, so that whole clusters move as cities would, and end at these powers of that. They were
# fitted on random maps: even, clustered, and with outliers.
_FIRST, _LAST = [0.22, 0.77, 2.0, 0.012, 0.55], [0.145, 4.2, 2.5, 0.012, 0.55]
_LAST_POWERS = [0.5, 1, 1, 0.7, 0.7]
_STAYING = 2.1  # the distance felt from a city to itself at the next stop
_SHORTEST, _LONGEST = 6, 30  # stops in a stretch
_PATIENCE = 2.0  # sweeps of its own for a stretch of 16
_WIDE_GAP = 4  # a gap between distances is wide if it is this many times the range below it
_LARGEST_REWARD = 3  # for taking a leg, in the same units as _FIRST
_MOST_CLUSTERED = 100  # beyond it, single precision would lose the finer scale


def _without_huge_entries(distances: Floats) -> Floats:
    """Lower the entries that mean "no road", so that they do not set the scale of the search.

    They are the entries above a wide gap, if the roads below that gap join nearly all cities.
    They stay well above every road, and keep their order.
    """
    size = len(distances)
    is_leg = ~np.eye(size, dtype=bool)
    values, places = np.unique(distances[is_leg], return_inverse=True)
    gaps, spans = np.diff(values), values[:-1] - values[0]
    for wide in np.flatnonzero((gaps > _WIDE_GAP * spans) & (spans > 0)):
        _, components = connected_components(distances <= values[wide], connection="weak")
        if 2 * np.bincount(components).max() > size:
            gaps[wide:] = gaps[wide:].clip(max=spans[wide])
            lowered = np.zeros_like(distances)
            lowered[is_leg] = np.append(0, gaps).cumsum()[places]
            return lowered
    return distances


def _scales(distances: Floats) -> tuple[Floats, float, float]:
    """Distances counted from where the nearest would begin on an even map; the distance between
    near cities; and how many times longer the legs between clusters are."""
    others = distances + np.diag(np.full(len(distances), np.inf))
    ranked = np.sort(others, axis=1)[:, : min(8, len(others) - 1)]
    # Every tour pays for a lone, far city, so it must set neither scale.
    nearest = np.minimum(ranked, np.sort(ranked, axis=0)[len(ranked) * 9 // 10 - 1]).mean(axis=0)
    closest = 0.8 * (nearest.mean() - nearest[0])  # as the spacing of the next ones implies
    others -= nearest[0] - closest
    near = closest + nearest[:4].mean() - nearest[0]
    pairs = squareform(np.minimum(others, others.T), checks=False)
    joins = linkage(pairs.clip(0), "single")  # the shortest tree that joins the cities
    is_lone = joins[:, :2].min(axis=1) < len(others)
    bridges = np.where(is_lone, np.minimum(joins[:, 2], 2 * near), joins[:, 2])
    long = np.average(bridges, weights=(bridges / bridges.max()) ** 2) if bridges.any() else 0
    near = max(near, long / _MOST_CLUSTERED) or np.ptp(pairs) or 1
    return others, near, max(1, long / near)


def _prepare(true: Costs, seed: int, start: Ints | None = None) -> tuple[BoardRun, list[Stage]]:
    """What the neurons feel differs from the true costs by the same amount for every tour."""
    others, near, clustering = _scales(_without_huge_entries(true.steps))
    kept = min(2, len(others) - 1)
    leaving = np.sort(others, axis=1)[:, :kept].mean(axis=1)
    arriving = np.sort(others, axis=0)[:kept].mean(axis=0)
    steps, cells = (others - leaving[:, None] - arriving) / near, true.cells.copy()
    # A city with a single road would make that road worth more than any penalty.
    steps = steps.clip(min=-_LARGEST_REWARD * clustering)
    np.fill_diagonal(steps, _STAYING * clustering**0.6)
    if not true.wraps:
        cells[0] -= arriving
        cells[-1] -= leaving
    cells = (cells - cells.min(axis=1, keepdims=True)) / near
    first = np.multiply(_FIRST, clustering)
    last = np.multiply(_LAST, clustering ** np.array(_LAST_POWERS))
    run = BoardRun(true, Costs(cells, steps, true.wraps), seed, start)
    return run, boards.stages(first, last, is_square=True)


def _length(distances: Floats, tour: Ints) -> float:
    return math.fsum(distances[tour, np.roll(tour, -1)])


def _recool(distances: Floats, tour: Ints, stops: Ints, seed: int, sweeps: int) -> Ints:
    """The shortest tour met while these stops are warmed and cooled."""
    cities, cells = tour[stops], np.zeros((len(stops), len(stops)))
    cells[0] = distances[tour[stops[0] - 1], cities]
    cells[-1] = distances[cities, tour[(stops[-1] + 1) % len(tour)]]
    costs = Costs(cells, distances[np.ix_(cities, cities)], False)
    run, schedule = _prepare(costs, seed, np.arange(len(stops)))
    for _ in boards.cool(run, schedule, sweeps, sweeps):
        pass
    result = tour.copy()
    result[stops] = cities[run.best]
    return result


def attempt(
    distances: Floats, seed: int, length: int, until: int
) -> Iterator[tuple[int, float, Ints]]:
    """Now and then: the sweeps played, the length of the best tour, and its city at each stop."""
    size = len(distances)
    outline = -(-length // 2) if size > _SHORTEST else length
    run, schedule = _prepare(Costs(np.zeros_like(distances), distances, True), seed)
    for sweeps in boards.cool(run, schedule, outline, min(outline, until)):
        tour = run.best.copy()
        least = _length(distances, tour) if run.least < np.inf else np.inf
        yield sweeps, least, tour
    if until <= outline:
        return

    work = outline * size  # in sweeps of a single stop
    for number in count(0, 3):
        longest = _SHORTEST + draw(seed, number) % (min(_LONGEST, size - 1) - _SHORTEST + 1)
        stops = _SHORTEST + draw(seed, number + 1) % (longest - _SHORTEST + 1)
        effort = math.ceil(_PATIENCE * (stops / 16) ** 2)
        work += effort * stops
        if (done := min(until, (work - 1) // size)) > sweeps:
            sweeps = done
            yield sweeps, least, tour
        if sweeps >= until:
            return
        key = draw(seed, number + 2)
        other = _recool(distances, tour, (key % size + np.arange(stops)) % size, key, effort)
        if (cost := _length(distances, other)) <= least:
            tour, least = other, cost
