"""The state graph, with each state at the height of its energy."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.transforms import Affine2D, ScaledTranslation

from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.graph_layout import MAX_NEURONS, Landscape, check_exact, landscape
from neurosim.plot.inputs import visited_states
from neurosim.results.run import Run
from neurosim.studies.exact.answers import Exact

_MOST_BOXES, _MOST_ARROWS, _MOST_NUMBERED_STEPS, _MOST_NAMED_ENDS = 64, 250, 20, 12
_HIGHEST_ARCH = 48  # points
_FONTS = (7, 12)  # the least and the most, in points
_LETTER = 0.61  # the width of a monospaced letter, as a share of the font's size


def state_graph(
    exact: Exact,
    *,
    start: StateLike | None = None,
    walk: Run | Sequence[StateLike] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the state transition graph, with each state at the height of its energy.

    An arrow shows each possible move. Each end (attractor) has a letter and a colour, which also
    mark the states in its basin. A state that can reach several ends is white.

    Parameters
    ----------
    exact : Exact
        The result of `ns.exact`.
    start : array_like or str, optional
        Draw only the states that this state can reach. Above 10 neurons, `start` or `walk` is
        required.
    walk : Run or list of states, optional
        A path to draw over the graph. A step that is not a move of the graph, such as a flip
        caused by a delayed message, is dotted.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TooLargeError
        If there are more than 1,024 states to draw.

    Examples
    --------
    >>> exact = ns.exact(ns.hebb(["-+-"]))
    >>> ns.plot.state_graph(exact, walk=["---", "-+-"]).get_ylabel()
    'energy'
    """
    network = check_exact(exact).network
    visited = [] if walk is None else visited_states(network, walk)
    if start is None and visited and network.size > MAX_NEURONS:
        start = visited[0]
    scene = landscape(exact, start)
    if outside := [state for state in visited if state not in scene.graph]:
        raise ValueError(
            f"walk must stay among the states that the start can reach; it visits {outside[0]}. "
            "Give exact the run's clock and temperature, or leave out start="
        )
    x, energies = scene.places.to_numpy().T
    span, letters = np.ptp(x) + 1.4, max(network.size, 3) + 3
    width = np.clip(span * letters * _LETTER * _FONTS[1] / 72 + 1, 5.6, 12)
    ax = look.prepare_axes(ax, (width, np.clip(2.6 + 0.55 * len(np.unique(energies)), 4, 7)))
    font = min(_FONTS[1], look.size_in_points(ax)[0] / span / letters / _LETTER)
    if font >= _FONTS[0] and len(x) <= _MOST_BOXES:
        boxes, entries = _draw_boxes(ax, scene, font)
    else:
        boxes, entries = {}, _draw_dots(ax, scene)
    side = max(0.7, 0.03 * span)
    ax.set(xlim=(-side, x.max() + side), ylim=_energy_limits(ax, scene, visited))
    _draw_moves(ax, scene, boxes, is_warm=bool(exact.temperature))
    entries |= _draw_walk(ax, scene, boxes, visited)
    look.legend_above(ax, entries, max(2, int(look.size_in_points(ax)[0] // 105)))

    note = "; moves uphill are left out" if exact.temperature else ""
    ax.set(xticks=[], xlabel=f"states, by basin{note}", ylabel="energy")
    ax.spines["bottom"].set_visible(False)
    return ax


def _arch(scene: Landscape, move: tuple[str, str]) -> float:
    """The height in points of a move between equal energies. It arches up only if it goes right.

    The arch passes the states in between. It also keeps the head of one arrow away from the tail
    of another.
    """
    places, row = scene.places.to_numpy(), scene.places.index.get_loc
    across, up = places[row(move[1])] - places[row(move[0])]
    if abs(up) > 0.03 * np.ptp(places[:, 1]):
        return 0
    return float(np.sign(across) * min(_HIGHEST_ARCH, 11 * abs(across) + 3 * (abs(across) > 1.5)))


def _energy_limits(ax: Axes, scene: Landscape, visited: list[str]) -> tuple[float, float]:
    """With room for the boxes, and for the arches over the top row and under the bottom one."""
    energy = scene.places["energy"]
    least, most = energy.min(), energy.max()
    if least == most:
        return least - 1, most + 1
    moves = list(scene.graph.edges) if len(scene.graph.edges) <= _MOST_ARROWS else []
    moves += dict.fromkeys(pairwise(visited))
    shares = []
    for edge, sign in [(least, -1), (most, 1)]:
        near = [move for move in moves if abs(energy[move[0]] - edge) < 0.1 * (most - least)]
        points = max((sign * _arch(scene, move) for move in near), default=0)
        shares.append(np.clip(1.15 * (points + 6) / look.size_in_points(ax)[1], 0.11, 0.3))
    whole = (most - least) / (1 - sum(shares))
    return least - shares[0] * whole, most + shares[1] * whole


def _letter(end: int) -> str:
    rounds, place = divmod(end, len(ascii_uppercase))
    return f"{ascii_uppercase[place]}{rounds or ''}"


def _colour(end: int) -> str:
    return palette.COLOURS[end % (len(palette.COLOURS) - 1)]  # not black


def _draw_boxes(ax: Axes, scene: Landscape, font: float) -> tuple[dict[str, Patch], dict[str, Any]]:
    """Each state in a box, over the letters of the ends that it can reach."""
    boxes: dict[str, Patch] = {}
    final = {state for states in scene.ends.values() for state in states}
    kinds: dict[str, dict[str, Any]] = {
        "end": {"lw": 2.4},
        "has one end": {"lw": 0.8},
        "can reach several": {"lw": 0.9, "ls": "--"},
    }
    used = set()
    for (state, x, energy), reach in zip(scene.places.itertuples(), scene.reaches, strict=True):
        ends, letters = np.flatnonzero(reach).tolist(), max(len(state), 3) + 1
        kind = "end" if state in final else "has one end" if len(ends) == 1 else "can reach several"
        used.add(kind)
        fill = 0.6 + 0.4 * np.array(to_rgb(_colour(ends[0]) if len(ends) == 1 else "white"))
        # Sized in points and pinned to the data, so that arrows stop at its edge in any layout.
        pinned = Affine2D().scale(font / 72) + ax.figure.dpi_scale_trans
        pinned += ScaledTranslation(x, energy, ax.transData)  # type: ignore[arg-type]
        width = letters * _LETTER
        box = FancyBboxPatch(
            (-width / 2, -1.15), width, 2.3, "round,pad=0,rounding_size=0.4", transform=pinned
        )
        box.set(facecolor=tuple(fill), edgecolor="black", zorder=3, clip_on=False, **kinds[kind])
        ax.add_artist(box)
        boxes[state] = box
        named = "".join(map(_letter, ends))
        named = named if len(named) <= letters + 1 else f"{len(ends)} ends"
        centred: dict[str, Any] = {"transform": pinned, "ha": "center", "va": "center", "zorder": 4}
        ax.text(0, 0.45, state, size=font, family="monospace", weight="bold", **centred)
        ax.text(0, -0.6, named, size=0.72 * font, **centred)
    return boxes, {
        kind: Patch(fc="white" if "ls" in style else "#DDDDDD", ec="black", **style)
        for kind, style in kinds.items()
        if kind in used
    }


def _draw_dots(ax: Axes, scene: Landscape) -> dict[str, Any]:
    """For states too small to name. Each basin has a marker, and the legend names its end."""
    places, is_shared = scene.places, scene.reaches.sum(axis=1) > 1
    size = np.clip(0.8 * look.size_in_points(ax)[0] / (np.ptp(places["x"]) + 1), 4, 9)
    entries: dict[str, Any] = {}
    for end, states in enumerate(scene.ends.values()):
        marker = look.MARKERS[end % len(look.MARKERS)]
        style: dict[str, Any] = {"ls": "", "marker": marker, "color": _colour(end)}
        ax.plot(*places[scene.reaches[:, end] & ~is_shared].to_numpy().T, ms=size, **style)
        (mark,) = ax.plot(*places.loc[states].to_numpy().T, ms=10, mec="black", zorder=4, **style)
        if len(scene.ends) <= _MOST_NAMED_ENDS:
            name = f" {states[0]}" if len(states[0]) <= 12 else ""
            more = f" and {len(states) - 1} more" if name and len(states) > 1 else ""
            entries[f"{_letter(end)}{name}{more}"] = mark
            lowest = places.loc[states].sort_values("energy").to_numpy()[0]
            ax.annotate(_letter(end), lowest, (0, -18), textcoords="offset points", ha="center")
    if not entries:
        entries[f"{len(scene.ends):,} ends"] = Line2D([], [], ls="", marker="o", mfc="0.8", mec="k")
    if is_shared.any():
        hollow: dict[str, Any] = {"ls": "", "marker": "o", "mfc": "white", "mec": "#555555"}
        (entries["can reach several"],) = ax.plot(
            *places[is_shared].to_numpy().T, ms=size, mew=0.7, zorder=1.9, **hollow
        )
    return entries


def _arrow(
    ax: Axes, scene: Landscape, boxes: dict[str, Patch], move: tuple[str, str], **style: Any
) -> FancyArrowPatch:
    tail, head = scene.places.loc[list(move)].to_numpy()
    if arch := _arch(scene, move):
        length = (head[0] - tail[0]) * look.size_in_points(ax)[0] / np.ptp(ax.get_xlim())
        bend = -min(0.7, 2 * arch / length)
    else:  # bend a move away from its reverse
        bend = 0.1 * (scene.graph.has_edge(*move[::-1]) or not scene.graph.has_edge(*move))
    gap = 1 if boxes else 5
    style = {"mutation_scale": 11, "zorder": 1.5, "clip_on": False} | style
    arrow = FancyArrowPatch(
        tuple(tail),
        tuple(head),
        arrowstyle="-|>",
        connectionstyle=f"arc3,rad={bend}",
        patchA=boxes.get(move[0]),
        patchB=boxes.get(move[1]),
        shrinkA=gap,
        shrinkB=gap,
        **style,
    )
    ax.add_artist(arrow)
    return arrow


def _draw_moves(ax: Axes, scene: Landscape, boxes: dict[str, Patch], *, is_warm: bool) -> None:
    energy = scene.places["energy"].to_dict()
    final = {state for states in scene.ends.values() for state in states}
    moves = [(a, b) for a, b in scene.graph.edges if not is_warm or energy[b] <= energy[a]]
    within_ends = [move for move in moves if move[0] in final and not is_warm]
    if len(within_ends) > _MOST_ARROWS:
        within_ends = []
    for move in within_ends:
        _arrow(ax, scene, boxes, move, color="black", lw=1.8, zorder=1.7)
    moves = sorted(set(moves) - set(within_ends))
    if len(moves) <= _MOST_ARROWS:
        for move in moves:
            colour = "0.25" if _arch(scene, move) else palette.GREY  # to stand out where they cross
            _arrow(ax, scene, boxes, move, color=colour, lw=0.9)
    else:
        lines = scene.places.loc[np.ravel(moves)].to_numpy().reshape(-1, 2, 2)
        alpha = np.clip(150 / len(moves), 0.04, 0.5)
        ax.add_collection(LineCollection(list(lines), color="0.3", lw=0.6, alpha=alpha, zorder=1))


def _draw_walk(
    ax: Axes, scene: Landscape, boxes: dict[str, Patch], visited: list[str]
) -> dict[str, Any]:
    steps = [(a, b) for a, b in pairwise(visited) if a != b]
    entries: dict[str, Any] = {}
    for step in dict.fromkeys(steps):
        is_move = scene.graph.has_edge(*step)
        style: dict[str, Any] = {"color": palette.ACCENT, "lw": 2.6, "ls": "-" if is_move else ":"}
        entries["walk" if is_move else "step off the graph"] = Line2D([], [], **style)
        arrow = _arrow(ax, scene, boxes, step, mutation_scale=17, zorder=2.5, **style)
        if len(steps) <= _MOST_NUMBERED_STEPS:
            numbers = [str(k) for k, each in enumerate(steps, 1) if each == step]
            ax.annotate(
                ", ".join(numbers if len(numbers) < 4 else [*numbers[:2], "…"]),
                (0.5, 0.5 + 0.5 * np.sign(_arch(scene, step))),
                xycoords=arrow,
                ha="center",
                va="center",
                size="small",
                bbox={"boxstyle": "round,pad=0.15", "fc": "white", "ec": palette.ACCENT},
                zorder=5,
            )
    if visited and boxes:
        boxes[visited[0]].set(edgecolor=palette.ACCENT, linewidth=2.4)
    elif visited:
        ax.plot(*scene.places.loc[visited[0]], "o", ms=14, mfc="none", mec=palette.ACCENT, mew=2)
    return entries
