"""How `solve` anneals a tour: first the whole board, then short stretches with the rest clamped.

Cooling the whole board decides the outline of the route. Each stretch of stops is then cooled at
the scale of its own distances. In a tight cluster, that scale is far below the outline's.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from neurosim._support.arrays import Floats, Ints
from neurosim.engines.boards import BoardRun
from neurosim.kernels import draw
from neurosim.kernels.vectorised.boards import Costs, Stage
from neurosim.problems import boards
from neurosim.problems.problem import Find
from neurosim.problems.searchable import Attempt, Snapshot

# The first and last settings of a cooling: the temperature, the inhibition within a city and within
# a stop, and the rates at which their biases adapt. The unit is the distance between near cities.
# On a clustered map the first settings are multiplied by the clustering (see `_scales`), so that
# whole clusters can move like single cities. The last are multiplied by _LAST_POWERS of it.
# All were fitted on random maps: even ones, clustered ones, and ones with outliers.
_FIRST, _LAST = [0.22, 0.77, 2.0, 0.012, 0.55], [0.145, 4.2, 2.5, 0.012, 0.55]
_LAST_POWERS = [0.5, 1, 1, 0.7, 0.7]
_SELF_DISTANCE = 2.1  # what the neurons feel between a city and itself at the next stop
_SHORTEST, _LONGEST = 6, 30  # stops in a stretch
_STRETCH_SWEEPS = 2.0  # for a stretch of 16 stops; it grows with the square of the length
_WIDE_GAP = 4  # a gap between distances is wide if it is this many times the range below it
_LARGEST_REWARD = 3  # for taking a leg, in the same units as _FIRST
_MOST_CLUSTERED = 100  # beyond it, single precision would lose the finer scale

_LOOKS_PER_STRETCH = 4

_Cooling = tuple[BoardRun, list[Stage], float]


def _without_huge_entries(distances: Floats) -> Floats:
    """Lower the entries that mean "no road", so that they do not set the scale of the search.

    They are the entries above a wide gap, if the roads below that gap join most of the cities.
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
    """Measure the scales of a map. It returns three things.

    - The distances, shifted so that the nearest cities are as far apart as on an even map.
    - The typical distance between near cities.
    - The clustering: how many times longer than that the legs between clusters are.
    """
    others = distances + np.diag(np.full(len(distances), np.inf))
    ranked = np.sort(others, axis=1)[:, : min(8, len(others) - 1)]
    # Every tour has to visit an outlier, so its long legs must not affect either scale.
    nearest = np.minimum(ranked, np.sort(ranked, axis=0)[len(ranked) * 9 // 10 - 1]).mean(axis=0)
    closest = 0.8 * (nearest.mean() - nearest[0])  # estimated from the spacing of the next nearest
    others -= nearest[0] - closest
    near = closest + nearest[:4].mean() - nearest[0]
    pairs = squareform(np.minimum(others, others.T), checks=False)
    joins = linkage(pairs.clip(0), "single")  # the minimum spanning tree
    is_lone = joins[:, :2].min(axis=1) < len(others)
    bridges = np.where(is_lone, np.minimum(joins[:, 2], 2 * near), joins[:, 2])
    long = np.average(bridges, weights=(bridges / bridges.max()) ** 2) if bridges.any() else 0
    near = max(near, long / _MOST_CLUSTERED) or np.ptp(pairs) or 1
    return others, near, max(1, long / near)


def _prepare(true: Costs, seed: int, start: Ints | None = None) -> _Cooling:
    """A board whose neurons feel reduced costs, the stages in which to cool it, and their unit.

    Subtracting an amount for leaving or reaching a city changes every tour's length equally.
    """
    others, near, clustering = _scales(_without_huge_entries(true.steps))
    kept = min(2, len(others) - 1)
    leaving = np.sort(others, axis=1)[:, :kept].mean(axis=1)
    arriving = np.sort(others, axis=0)[:kept].mean(axis=0)
    steps, cells = (others - leaving[:, None] - arriving) / near, true.cells.copy()
    # A city with a single road would make that road worth more than any penalty.
    steps = steps.clip(min=-_LARGEST_REWARD * clustering)
    np.fill_diagonal(steps, _SELF_DISTANCE * clustering**0.6)
    if not true.wraps:
        cells[0] -= arriving
        cells[-1] -= leaving
    cells = (cells - cells.min(axis=1, keepdims=True)) / near
    first = np.multiply(_FIRST, clustering)
    last = np.multiply(_LAST, clustering ** np.array(_LAST_POWERS))
    run = BoardRun(true, Costs(cells, steps, true.wraps), seed, start)
    return run, boards.stages(first, last, is_square=True), near


def _length(distances: Floats, tour: Ints) -> float:
    return math.fsum(distances[tour, np.roll(tour, -1)])


class _Stretch(NamedTuple):
    """Consecutive stops that are warmed and cooled, while the others are clamped."""

    stops: Ints
    seed: int
    sweeps: int  # of its own board
    end: float  # the attempt's sweeps when it is over

    def prepare(self, distances: Floats, tour: Ints) -> _Cooling:
        cities, cells = tour[self.stops], np.zeros((len(self.stops), len(self.stops)))
        cells[0] = distances[tour[self.stops[0] - 1], cities]
        cells[-1] = distances[cities, tour[(self.stops[-1] + 1) % len(tour)]]
        costs = Costs(cells, distances[np.ix_(cities, cities)], False)
        return _prepare(costs, self.seed, np.arange(len(cities)))

    def recool(self, distances: Floats, tour: Ints) -> Ints:
        """The shortest tour that the cooling passes through."""
        run, stages, _ = self.prepare(distances, tour)
        for _ in boards.cool(run, stages, self.sweeps, self.sweeps):
            pass
        result = tour.copy()
        result[self.stops] = tour[self.stops[run.best]]
        return result if _length(distances, result) <= _length(distances, tour) else tour

    def history(self, distances: Floats, tour: Ints) -> Iterator[Snapshot]:
        size, (run, stages, unit) = len(tour), self.prepare(distances, tour)
        clamped = np.delete(_neurons(tour), self.stops)
        for look in boards.watch(run, stages, self.sweeps, self.sweeps, _LOOKS_PER_STRETCH)[1:]:
            highs = np.append(
                clamped, tour[self.stops[look.rows]] * size + self.stops[look.columns]
            )
            sweeps = self.end - (self.sweeps - look.sweeps) * len(self.stops) / size
            yield Snapshot(sweeps, look.temperature * unit, highs, free=self.stops)


def _neurons(tour: Ints) -> Ints:
    return tour * len(tour) + np.arange(len(tour))


def _outline(distances: Floats, attempt: Attempt) -> tuple[_Cooling, int]:
    """The cooling of the whole board, and its length in sweeps."""
    length = -(-attempt.length // 2) if len(distances) > _SHORTEST else attempt.length
    return _prepare(Costs(np.zeros_like(distances), distances, True), attempt.seed), length


def _stretches(size: int, attempt: Attempt, outline: int) -> Iterator[_Stretch]:
    """Those that fit between the outline's sweeps and the end of the attempt."""
    work = outline * size  # in sweeps of a single stop
    for number in count(0, 3) if attempt.until > outline else ():
        first, second, key = (draw(attempt.seed, number + k) for k in range(3))
        longest = _SHORTEST + first % (min(_LONGEST, size - 1) - _SHORTEST + 1)
        stops = _SHORTEST + second % (longest - _SHORTEST + 1)
        sweeps = math.ceil(_STRETCH_SWEEPS * (stops / 16) ** 2)
        work += sweeps * stops
        if work > attempt.until * size:
            return
        yield _Stretch((key % size + np.arange(stops)) % size, key, sweeps, work / size)


def finds(distances: Floats, attempt: Attempt) -> Iterator[Find]:
    """Play an attempt, and report its shortest tour regularly."""
    (run, stages, _), outline = _outline(distances, attempt)
    for sweeps in boards.cool(run, stages, outline, min(outline, attempt.until)):
        tour = run.best.copy()
        least = _length(distances, tour) if run.least < np.inf else np.inf
        yield Find(sweeps, least, _neurons(tour))
    for stretch in _stretches(len(tour), attempt, outline):
        if (done := math.ceil(stretch.end) - 1) > sweeps:
            sweeps = done
            yield Find(sweeps, _length(distances, tour), _neurons(tour))
        tour = stretch.recool(distances, tour)
    if attempt.until > sweeps:
        yield Find(attempt.until, _length(distances, tour), _neurons(tour))


def history(distances: Floats, attempt: Attempt, looks: int) -> list[Snapshot]:
    """The cooling of the whole board up to its best tour, and the stretches that changed it."""
    size, ((run, stages, unit), outline) = len(distances), _outline(distances, attempt)
    seen = [
        Snapshot(look.sweeps, look.temperature * unit, look.rows * size + look.columns)
        for look in boards.watch(run, stages, outline, min(outline, attempt.until), looks)
    ]
    tour = run.best
    for stretch in _stretches(size, attempt, outline):
        before, tour = tour, stretch.recool(distances, tour)
        if (tour != before).any():
            seen += stretch.history(distances, before)
    return seen
