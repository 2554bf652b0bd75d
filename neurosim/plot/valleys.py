"""The energy landscape: every state at the height of its energy, in valleys side by side."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from scipy import sparse
from scipy.sparse import csgraph

from neurosim._support import limits
from neurosim._support.arrays import Floats, Ints
from neurosim.model.network import Network, check_network
from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.inputs import visited_states
from neurosim.results.run import Run

_MOST_NAMED, _MOST_DOTS, _MOST_ARROWS, _MOST_SHADED = 32, 128, 60, 64
_LETTER_POINTS = 6
_SHADES = ("#CFE6F5", "#E9EDF0")


def landscape(
    network: Network, walk: Run | Sequence[StateLike] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the energy landscape, and the path of a run on it.

    Each local minimum has a valley, which holds the states from which steepest descent leads to
    it. So the width of a valley is the size of that basin. Within a valley, states are sorted by
    energy. Neighbours on the curve therefore need not be one flip apart, and the height of a
    ridge is not the barrier between two minima.

    Parameters
    ----------
    network : Network
        Of at most 16 neurons.
    walk : Run or list of states, optional
        A path to draw on the landscape.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TooLargeError
        If there are more than 16 neurons.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ax = ns.plot.landscape(rivals, ns.simulate(rivals, "++", seed=0))
    >>> sorted(ax.lines[0].get_ydata().tolist())
    [-1.0, -1.0, 1.0, 1.0]
    """
    size = check_network(network).size
    limits.LANDSCAPE_NEURONS.check(size)
    visited = [] if walk is None else visited_states(network, walk)
    # A state's number has a binary digit for each neuron.
    bits = (np.arange(2**size)[:, None] >> np.arange(size)[::-1] & 1).astype(np.int8)
    energies = network.energy(network._coding.values(bits))
    levels = (energies / (np.abs(energies).max() or 1)).round(12)  # equal but for rounding
    minima = _minima_reached(levels, size)
    order = _in_valleys(levels, minima)
    energies, names = energies[order], network._coding.strings(bits[order])
    is_lowest = levels[order] == levels[minima[order]]

    ax = look.prepare_axes(ax, (7.5, 3.6 + 0.1 * size))
    room = 0.1 * (np.ptp(energies) or 1)
    floor = energies.min() - room
    ax.plot(energies, "o-" if len(order) <= _MOST_DOTS else "-", color="0.3", lw=1.2, ms=4)
    _shade(ax, energies, minima[order], floor)
    marks: dict[str, Any] = {"ls": "", "marker": "o", "color": palette.COLOURS[0], "zorder": 3}
    (lowest,) = ax.plot(
        np.flatnonzero(is_lowest),
        energies[is_lowest],
        ms=8 if is_lowest.sum() <= 64 else 3,
        **marks,
    )
    places = {name: (x, energies[x]) for x, name in enumerate(names)}
    entries = {"local minimum": lowest} | _draw_walk(ax, [places[state] for state in visited])
    look.legend_above(ax, entries, 4)

    named = np.arange(len(order))
    if len(named) > _MOST_NAMED:
        named = _spread_out(np.flatnonzero(minima[order] == order), energies)
    # Names that would touch are written as columns. Turned sideways, a minus would look like a 1.
    gap = np.diff(named).min(initial=len(order)) / len(order) * look.size_in_points(ax)[0]
    is_tight = gap < _LETTER_POINTS * (size + 1)
    ticks = [("\n" * bool(is_tight)).join(names[x]) for x in named]
    ax.set_xticks(named, ticks, family="monospace", linespacing=0.9)
    is_symmetric = network._symmetric is None
    ax.set(xlabel="states, by basin of steepest descent", ylim=(floor, energies.max() + room))
    ax.set_ylabel("energy" if is_symmetric else "energy of the symmetric part")
    ax.margins(x=0.02)
    return ax


def _minima_reached(levels: Floats, size: int) -> Ints:
    """For each state, where steepest descent ends. A flat minimum is named by one of its states."""
    states = np.arange(len(levels))
    neighbours = states[:, None] ^ 1 << np.arange(size)
    steepest = neighbours[states, levels[neighbours].argmin(axis=1)]
    can_descend = levels[steepest] < levels
    here, flip = np.nonzero(levels[neighbours] == levels[:, None])
    level_moves = np.ones(len(here)), (here, neighbours[here, flip])
    moves = sparse.csr_array(level_moves, shape=(len(states), len(states)))
    plateaus = csgraph.connected_components(moves, directed=False)[1]
    # A state with no way down crosses its plateau, to a state that has one if there is any.
    ranked = np.lexsort((~can_descend, plateaus))
    exits = ranked[np.unique(plateaus[ranked], return_index=True)[1]]
    reached = np.where(can_descend, steepest, exits[plateaus])
    while (reached != reached[reached]).any():
        reached = reached[reached]
    return reached


def _in_valleys(levels: Floats, minima: Ints) -> Ints:
    """The states from left to right. Those of one basin go to its two slopes in turn."""
    ranked = np.lexsort((levels, minima))
    valleys = np.split(ranked, np.flatnonzero(np.diff(minima[ranked])) + 1)
    return np.concatenate([np.append(states[1::2][::-1], states[::2]) for states in valleys])


def _spread_out(places: Ints, energies: Floats) -> Ints:
    """The places that have room for a name. Lower ones come first."""
    kept: list[int] = []
    for place in places[energies[places].argsort(kind="stable")].tolist():
        if all(abs(place - other) >= len(energies) / 40 for other in kept):
            kept.append(place)
    return np.sort(kept)


def _shade(ax: Axes, energies: Floats, minima: Ints, floor: float) -> None:
    """Neighbouring valleys get different shades, unless there are too many to tell apart."""
    borders = np.flatnonzero(np.diff(minima)) + 0.5
    ends = [0, *(borders if len(borders) < _MOST_SHADED else ()), len(energies) - 1]
    for valley, (left, right) in enumerate(pairwise(ends)):
        x = np.r_[left, np.arange(np.ceil(left), right), right]
        heights = np.interp(x, np.arange(len(energies)), energies)
        ax.fill_between(x, floor, heights, color=_SHADES[valley % 2], lw=0)


def _draw_walk(ax: Axes, path: list[tuple[int, float]]) -> dict[str, Any]:
    if not path:
        return {}
    steps = list(dict.fromkeys(step for step in pairwise(path) if step[0] != step[1]))
    style: dict[str, Any] = {"color": palette.ACCENT, "zorder": 4}
    if len(steps) <= _MOST_ARROWS:
        width = np.ptp(ax.get_xlim())
        for tail, head in steps:
            bend = 0.15 / max(
                1, 4 * abs(head[0] - tail[0]) / width
            )  # long arrows stay in the frame
            arrow = FancyArrowPatch(
                tail, head, arrowstyle="-|>", connectionstyle=f"arc3,rad={-bend}"
            )
            ax.add_artist(arrow).set(mutation_scale=15, lw=1.8, **style)
    else:
        alpha = np.clip(60 / len(steps), 0.03, 0.6)
        ax.add_collection(LineCollection(steps, lw=0.8, alpha=alpha, **style))
    hollow: dict[str, Any] = style | {"ls": "", "ms": 13, "mfc": "none", "mew": 2}
    (start,) = ax.plot(*path[0], marker="o", **hollow)
    (end,) = ax.plot(*path[-1], marker="s", **hollow)
    return {"start": start, "walk": Line2D([], [], lw=1.8, **style), "end": end}
