"""The picture that suits what `solve` found."""

import numpy as np
from matplotlib.axes import Axes

from neurosim._support import checks
from neurosim.plot.cuts import cut
from neurosim.plot.grids import assignment
from neurosim.plot.inputs import city_places
from neurosim.plot.look import LOW_HIGH, prepare_axes
from neurosim.plot.tours import tour
from neurosim.problems import TSP, Assignment, MaxCut, Rooks
from neurosim.problems.solving import Solution


def solution(found: Solution, *, ax: Axes | None = None) -> Axes:
    """Draw what `ns.solve` found, in the way that suits its problem.

    The picture is a tour, a table of costs, a cut, a board of rooks, or the bits of a QUBO. Cities
    without coordinates are placed from their distances, by classical multidimensional scaling, and
    the axis labels say so.

    Parameters
    ----------
    found : Solution
        The result of `ns.solve`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> found = ns.solve(ns.problems.TSP([[0, 3, 5], [3, 0, 4], [5, 4, 0]]), sweeps=100, seed=0)
    >>> ns.plot.solution(found).get_title()
    'length 12'
    """
    problem = checks.instance("found", found, Solution, "what ns.solve returns").problem
    if isinstance(problem, TSP):
        is_estimated = problem.coordinates is None
        ax = tour(city_places(problem), found.answer, names=problem.names, ax=ax)
        if is_estimated:
            ax.set(xlabel="x, estimated from the distances", ylabel="y, estimated")
        ax.set_title(f"length {found.cost:,.10g}")
        return ax
    if isinstance(problem, Assignment):
        costs = np.where(problem.allowed, problem.costs, np.inf)
        return assignment(costs, found.answer, people=problem.people, tasks=problem.tasks, ax=ax)
    if isinstance(problem, MaxCut):
        return cut(problem.weights, found.state, names=problem.names, ax=ax)

    ax, width = prepare_axes(ax, framed=True), int(np.ceil(np.sqrt(found.state.size)))
    width = problem.shape[1] if len(problem.shape) == 2 else width
    grid = np.full(-(-found.state.size // width) * width, np.nan)
    grid[: found.state.size] = found.state > 0
    ax.imshow(grid.reshape(-1, width), cmap=LOW_HIGH, vmin=0, vmax=1)
    ax.patch.set(hatch="///", edgecolor="#BBBBBB")  # so that a spare cell does not look like a 0
    ax.locator_params(integer=True, min_n_ticks=1)
    if isinstance(problem, Rooks):
        ax.set(xlabel="column", ylabel="row", title=f"{width} rooks")
    elif len(problem.shape) == 2:
        ax.set(xlabel="column", ylabel="row", title=f"{problem.measure} {found.cost:,.10g}")
    else:
        ax.set(xlabel=f"bit mod {width}", ylabel=f"bit // {width}")
        ax.set_title(f"{problem.measure} {found.cost:,.10g}; dark bits are 1")
    return ax
