"""The fitting picture for what `solve` found."""

import numpy as np
from matplotlib.axes import Axes

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.plot.cuts import cut
from neurosim.plot.grids import assignment
from neurosim.plot.look import LOW_HIGH, canvas
from neurosim.plot.tours import tour
from neurosim.problems import TSP, Assignment, MaxCut, Rooks
from neurosim.problems.solving import Solution


def _sketch(distances: Floats) -> Floats:
    """Points whose distances are near the given ones, by classical scaling."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ (distances + distances.T) ** 2 @ centring / 8)
    return vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0))


def solution(found: Solution, *, ax: Axes | None = None) -> Axes:
    """A tour, a table of costs, a cut, a board or bits, whichever `solve` was given.

    Cities without coordinates are placed from their distances, and the axes say so.
    """
    problem = checks.instance("found", found, Solution, "what ns.solve returns").problem
    if isinstance(problem, TSP):
        is_sketch = problem.coordinates is None
        places = _sketch(problem.distances) if is_sketch else problem.coordinates
        ax = tour(places, found.answer, names=problem.names, ax=ax)
        if is_sketch:
            ax.set(xlabel="x, estimated from the distances", ylabel="y, estimated")
        ax.set_title(f"length {found.cost:,.10g}")
        return ax
    if isinstance(problem, Assignment):
        return assignment(
            problem.costs, found.answer, people=problem.people, tasks=problem.tasks, ax=ax
        )
    if isinstance(problem, MaxCut):
        return cut(problem.weights, found.state, names=problem.names, ax=ax)

    ax, width = canvas(ax, framed=True), int(np.ceil(np.sqrt(found.state.size)))
    grid = np.full(-(-found.state.size // width) * width, np.nan)
    grid[: found.state.size] = found.state
    ax.imshow(grid.reshape(-1, width), cmap=LOW_HIGH, vmin=0, vmax=1)
    ax.patch.set(hatch="///", edgecolor="#BBBBBB")  # or a cell past the last bit would pass for a 0
    ax.locator_params(integer=True, min_n_ticks=1)
    if isinstance(problem, Rooks):
        ax.set(xlabel="column", ylabel="row", title=f"{width} rooks")
    else:
        ax.set(xlabel=f"bit mod {width}", ylabel=f"bit // {width}")
        ax.set_title(f"value {found.cost:,.10g}; dark bits are 1")
    return ax
