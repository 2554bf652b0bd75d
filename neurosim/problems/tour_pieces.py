"""Anneal the order of a few pieces of a tour, while the legs inside each piece stay as they are.

On the board of cities and stops, a row of close cities can move only if all of its neurons flip
together, which almost never happens. On this small board, one neuron stands for a whole piece,
taken in one direction, at one place in the tour. Rows 2k and 2k + 1 are the two directions of piece
k, and they inhibit each other like the neurons of a single row.
"""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import seeds
from neurosim.engines.boards import BoardRun
from neurosim.kernels import draw
from neurosim.kernels.vectorised.boards import Costs, Stage

FEWEST_PIECES, MOST_PIECES = 6, 14
# The unit of these settings is the typical step from a good leg to a worse one; see `_felt_costs`.
_STAGES = [
    Stage(temperature, penalties=(2.0, 2.0), biases=(1.0, 1.0), rates=(0.05, 0.4))
    for temperature in (0.3, 0.25, 0.21)
]
_SELF_DISTANCE = 1.5  # what the neurons feel between a piece and itself at the next place
_FELT_RANGE = -3, 20
_REDUCTIONS = 3
_ONWARD = 0.7  # the probability that a cut is made near the last one, and not near an earlier one


def flips_for(pieces: int) -> int:
    """The number of flips in the cooling of so many pieces."""
    return len(_STAGES) * pieces**3


def _cuts(distances: Floats, tour: Ints, count: int, seed: int) -> Ints:
    """Choose legs at random, each near one that is already chosen. Leg k starts at stop k.

    The distances must be positive. A random power decides how strongly long legs are preferred,
    so some boards work inside a cluster, and others work between the clusters.
    """
    draws = seeds.uniforms(np.array([seed], np.uint64), count * (len(tour) + 3)).reshape(count, -1)
    ends = np.array([tour, np.roll(tour, -1)])
    preferences = distances[ends[0], ends[1]] ** draws[0, 0]
    handicaps = (1 + draws[:, 3:]) / preferences
    cuts = [int(preferences.cumsum().searchsorted(draws[0, 1] * preferences.sum()) % len(tour))]
    for number, (onward, earlier, side) in enumerate(draws[1:, :3].tolist(), 1):
        handicaps[:, cuts[-1]] = np.inf
        city = ends[int(2 * side), cuts[-1 if onward < _ONWARD else int(earlier * number)]]
        cuts.append(int((distances[city][ends].sum(axis=0) * handicaps[number]).argmin()))
    return np.sort(cuts)


def _costs(distances: Floats, tour: Ints, starts: Ints) -> Costs:
    """The costs of the board whose pieces begin at the stops `starts`, the first of which is 0."""
    following, lasts = np.roll(tour, -1), np.append(starts[1:], len(tour)) - 1
    entries = tour[np.array([starts, lasts]).T]
    # On one-way roads a piece has another length when it is taken backwards.
    backwards = distances[following, tour] - distances[tour, following]
    backwards[lasts] = 0
    cells = np.zeros((len(starts), 2 * len(starts)))
    cells[:, 1::2] = np.add.reduceat(backwards, starts)
    return Costs(cells, distances[entries[:, ::-1].reshape(-1, 1), entries.ravel()], True)


def _felt_costs(costs: Costs) -> tuple[Costs, float]:
    """Reduced costs, which rank the tours in the same way, and the unit that they are given in."""
    rows = np.arange(len(costs.steps))
    is_same_piece = rows[:, None] // 2 == rows // 2
    steps, cells = np.where(is_same_piece, np.inf, costs.steps), costs.cells[0].copy()
    for _ in range(_REDUCTIONS):
        leaving = np.sort(steps, axis=1)[:, :2].sum(axis=1) / 4
        arriving = np.sort(steps, axis=0)[:2].sum(axis=0) / 4
        steps -= leaving[:, None] + arriving
        cells += leaving + arriving
    cells -= np.minimum(cells, cells[rows ^ 1])
    ranked, forwards = np.sort(steps, axis=1), rows[::2]
    excess = steps[forwards, (forwards + 2) % len(rows)] - ranked[forwards, 0]
    unit = (ranked[:, 3] - ranked[:, 0]).mean() + excess.mean() / 2 + excess.max() / 20 or 1.0
    steps = np.where(is_same_piece, _SELF_DISTANCE, (steps / unit).clip(*_FELT_RANGE))
    cells = np.broadcast_to((cells / unit).clip(*_FELT_RANGE), costs.cells.shape)
    return Costs(cells, steps, True), float(unit)


class Reordering(NamedTuple):
    """The shortest tour that the board passed through."""

    tour: Ints
    pieces: int
    temperature: float  # at which it was found, in units of length


def reorder(true: Floats, felt: Floats, tour: Ints, pieces: int, seed: int) -> Reordering | None:
    """Cut the tour into pieces and anneal their order. It returns None if no order was shorter.

    Tours are compared by the distances `true`. The neurons feel `felt`, which must be positive.
    """
    cuts = _cuts(felt, tour, pieces, draw(seed, 0))
    tour, starts = np.roll(tour, -cuts[0] - 1), cuts - cuts[0]
    costs, unit = _felt_costs(_costs(felt, tour, starts))
    start = 2 * np.arange(pieces)  # the present order, with every piece forwards
    run = BoardRun(_costs(true, tour, starts), costs, draw(seed, 1), start, rows_per_line=2)
    run.play(_STAGES[0], 0, pieces)  # this measures the tour that it starts from
    temperature = None
    for stage in _STAGES:
        least = run.least
        run.play(stage, pieces**2, pieces)
        temperature = stage.temperature * unit if run.least < least else temperature
    if temperature is None:
        return None
    paths = np.split(tour, starts[1:])
    shortest = np.concatenate([paths[row // 2][:: -1 if row % 2 else 1] for row in run.best])
    return Reordering(shortest, pieces, temperature)
