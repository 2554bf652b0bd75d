"""How `solve` anneals a tour: first the whole board, then many small boards of its pieces.

Cooling the board of cities and stops gives the outline of a route. Each small board then anneals
the order of a few pieces of that route, at the scale of the distances between their ends.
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
from neurosim.problems import boards, tour_pieces
from neurosim.problems.problem import Find
from neurosim.problems.searchable import Attempt, Snapshot
from neurosim.problems.tour_pieces import Reordering

# The first and last settings of a cooling: the temperature, the inhibition within a city and within
# a stop, and the rates at which their biases adapt. The unit is the distance between near cities.
# On a clustered map the first settings are multiplied by the clustering (see `_scales`), so that
# whole clusters can move like single cities. The last are multiplied by _LAST_POWERS of it.
# All were fitted on random maps: even ones, clustered ones, and ones with outliers.
_FIRST, _LAST = [0.22, 0.77, 2.0, 0.012, 0.55], [0.145, 4.2, 2.5, 0.012, 0.55]
_LAST_POWERS = [0.5, 1, 1, 0.7, 0.7]
_SELF_DISTANCE = 2.1  # what the neurons feel between a city and itself at the next stop
_OUTLINE_CITIES = 30  # the outline's share of an attempt is this over the cities, and at most half
_WIDE_GAP = 4  # a gap between distances is wide if it is this many times the range below it
_LARGEST_REWARD = 3  # for taking a leg, in the same units as _FIRST
_MOST_CLUSTERED = 100  # beyond it, single precision would lose the finer scale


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


def _reduced(others: Floats, unit: float, clustering: float) -> Floats:
    """The distances that the neurons of the whole board feel.

    Subtracting an amount for leaving or reaching a city changes every tour's length equally.
    """
    leaving = np.sort(others, axis=1)[:, :2].mean(axis=1)
    arriving = np.sort(others, axis=0)[:2].mean(axis=0)
    steps = (others - leaving[:, None] - arriving) / unit
    # A city with a single road would make that road worth more than any penalty.
    steps = steps.clip(min=-_LARGEST_REWARD * clustering)
    np.fill_diagonal(steps, _SELF_DISTANCE * clustering**0.6)
    return steps


def _length(distances: Floats, tour: Ints) -> float:
    return math.fsum(distances[tour, np.roll(tour, -1)])


def _neurons(tour: Ints) -> Ints:
    return tour * len(tour) + np.arange(len(tour))


class TourSearch:
    """The attempts on one table of distances."""

    def __init__(self, distances: Floats) -> None:
        self._distances, self._size = distances, len(distances)
        others, self._unit, clustering = _scales(_without_huge_entries(distances))
        first = np.multiply(_FIRST, clustering)
        last = np.multiply(_LAST, clustering ** np.array(_LAST_POWERS))
        self._stages = boards.stages(first, last, is_square=True)
        self._felt_steps = _reduced(others, self._unit, clustering)
        self._positive = others - others.min() + self._unit / 10
        np.fill_diagonal(self._positive, 0)

    def _outline(self, attempt: Attempt) -> tuple[BoardRun, list[Stage], int, int]:
        """The whole board, its stages, the sweeps of its cooling, and how many of them to play."""
        cells = np.zeros_like(self._distances)
        costs = Costs(cells, self._distances, True), Costs(cells, self._felt_steps, True)
        length = attempt.length
        if self._size > tour_pieces.FEWEST_PIECES:
            length = math.ceil(length * min(1 / 2, _OUTLINE_CITIES / self._size))
        return BoardRun(*costs, attempt.seed), self._stages, length, min(length, attempt.until)

    def _small_boards(
        self, attempt: Attempt, tour: Ints, sweeps: int
    ) -> Iterator[tuple[float, Reordering | None]]:
        """Go on from the outline. For each board, yield when it ends, and any shorter tour."""
        flips_per_sweep = boards.STEPS_PER_SWEEP * self._size
        flips, least = sweeps * flips_per_sweep, _length(self._distances, tour)
        counts = range(tour_pieces.FEWEST_PIECES, min(tour_pieces.MOST_PIECES, self._size) + 1)
        for number in count(0, 2) if attempt.until > sweeps else ():
            pieces = counts[draw(attempt.seed, number) % len(counts)]
            flips += tour_pieces.flips_for(pieces)
            if flips > attempt.until * flips_per_sweep:
                return
            seed = draw(attempt.seed, number + 1)
            found = tour_pieces.reorder(self._distances, self._positive, tour, pieces, seed)
            if found and (length := _length(self._distances, found.tour)) < least:
                tour, least = found.tour, length
            else:
                found = None  # an equal tour may have looked shorter through rounding
            yield flips / flips_per_sweep, found

    def finds(self, attempt: Attempt) -> Iterator[Find]:
        """Play an attempt, and report its shortest tour regularly."""
        run, stages, length, until = self._outline(attempt)
        for sweeps in boards.cool(run, stages, length, until):
            tour = run.best.copy()
            least = _length(self._distances, tour) if run.least < np.inf else np.inf
            yield Find(sweeps, least, _neurons(tour))
        for end, found in self._small_boards(attempt, tour, sweeps):
            if (done := math.ceil(end) - 1) > sweeps:
                sweeps = done
                yield Find(sweeps, least, _neurons(tour))
            if found:
                tour, least = found.tour, _length(self._distances, found.tour)
        if attempt.until > sweeps:
            yield Find(attempt.until, least, _neurons(tour))

    def history(self, attempt: Attempt, looks: int) -> list[Snapshot]:
        """The cooling of the whole board up to its best tour, and then each shorter tour."""
        run, stages, length, until = self._outline(attempt)
        seen = [
            Snapshot(sweeps, temperature * self._unit, cities * self._size + stops)
            for sweeps, temperature, stops, cities in boards.watch(
                run, stages, length, until, looks
            )
        ]
        for end, found in self._small_boards(attempt, run.best, until):
            if found:
                highs = _neurons(found.tour)
                seen.append(Snapshot(end, found.temperature, highs, pieces=found.pieces))
        return seen
