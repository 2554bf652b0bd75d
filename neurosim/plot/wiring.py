"""A small network as a diagram of neurons and links."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import pdist

from neurosim._support import checks, limits
from neurosim._support.arrays import Flags, Floats
from neurosim.model.network import Network, check_network
from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.inputs import captions, number_text

_MOST_WRITTEN_WEIGHTS = 20
_MOST_WITH_ROOM = 12  # neurons, for level captions round a circle
_LOOP_REACH = 3.9  # from a neuron's centre to beyond its link to itself, in radii
_BEND = 0.16  # of a one-way link that has a partner in the other direction
_SPOTS = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.27, 0.73])  # along a link, for its weight
_SIGNS: dict[str, dict[str, Any]] = {
    "positive": {"color": palette.COLOURS[0], "linestyle": "-"},
    "negative": {"color": palette.ACCENT, "linestyle": "--"},
}


class _Scene(NamedTuple):
    """Places and directions are complex numbers. The drawing is about 2 units wide."""

    places: Any
    outwards: Any  # from each neuron, the direction in which its name and threshold go
    radius: float
    font: float


def network(
    network: Network,
    state: StateLike | None = None,
    *,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a network as a weighted graph, with its thresholds.

    A link is thicker the stronger it is, and dashed if its weight is negative. An arrow from j to
    i shows `weights[i, j]` where the two directions differ. Up to 20 links have their weights
    written on them. Each threshold stands beside its neuron, or in the legend if all are the same.

    Parameters
    ----------
    network : Network
        Of at most 64 neurons.
    state : array_like or str, optional
        The neurons that are high in this state are drawn dark. Graded values are grey levels.
    positions : (N, 2) array_like, optional
        The x and y of each neuron. By default the neurons stand on a circle, or in the network's
        `shape` if no link would then pass through a neuron.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TooLargeError
        If there are more than 64 neurons.

    Examples
    --------
    >>> ax = ns.plot.network(ns.Network([[0, 2], [2, 0]], thresholds=[1, 0]), "+-")
    >>> sorted(text.get_text() for text in ax.texts)
    ['0', '1', '2', 'θ = 0', 'θ = 1']
    """
    check_network(network)._require_matrix("plot.network")
    size = check_network(network).size
    limits.DIAGRAM_NEURONS.check(size)
    levels = None
    if state is not None:
        is_graded = network._coding.are_graded("state", state)
        levels = (network._coding.spins(network._bits("state", state, real=is_graded)) + 1) / 2
    weights = sparse.csr_array(network.weights).toarray()
    places, outwards = _layout(network, weights, positions)
    # A threshold that all neurons share goes in the legend.
    is_shared = not np.ptp(network.thresholds)
    lines = [captions("labels", network.labels, size)] if network.labels else []
    lines += [] if is_shared else [list(map(_threshold_text, network.thresholds))]
    side = float(np.clip(3.6 + 0.16 * size, 4.2, 8))
    ax = look.prepare_axes(ax, (side + 0.8 + bool(lines), side))
    gap = pdist(np.column_stack([places.real, places.imag])).min(initial=2)
    font = np.clip(0.09 * gap * min(look.size_in_points(ax)), 7, 12)
    scene = _Scene(places, outwards, min(0.15, 0.3 * gap), font)

    entries = _draw_links(ax, scene, weights, _draw_neurons(ax, scene, levels))
    if levels is not None:
        entries["high"] = Line2D([], [], ls="", marker="o", ms=10, color="black")
    if is_shared and network.thresholds[0]:
        entries[f"every {_threshold_text(network.thresholds[0])}"] = Line2D([], [], ls="")
    _write_captions(ax, scene, lines, has_loop=weights.diagonal() != 0)
    _frame(ax, scene, margin=scene.radius * (_LOOP_REACH if weights.diagonal().any() else 1.5))
    columns = 2 if len(entries) == 4 else 3
    look.legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns)
    return ax


def _threshold_text(threshold: float) -> str:
    return f"θ = {number_text(threshold)}"


def _frame(ax: Axes, scene: _Scene, margin: float) -> None:
    """Texts keep their size as the limits widen, so it takes a few rounds to make room for them."""
    corners = np.column_stack(_xy(scene.places))
    corners = np.vstack([corners - margin, corners + margin])
    ax.set_aspect("equal")
    ax.set_axis_off()
    for _ in range(4):
        (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
        ax.set(xlim=(left, right), ylim=(bottom, top))
        ax.apply_aspect()
        boxes = np.vstack([text.get_window_extent().padded(3).get_points() for text in ax.texts])
        corners = np.vstack([corners, ax.transData.inverted().transform(boxes).clip(-3, 3)])


def _layout(network: Network, weights: Floats, positions: ArrayLike | None) -> tuple[Any, Any]:
    """Each neuron's place, and the direction in which there is most room beside it."""
    size, cells = network.size, np.arange(network.size)
    if positions is not None:
        given = checks.numbers_within("positions", positions)
        if given.shape != (size, 2) or len(np.unique(given, axis=0)) < size:
            raise ValueError(
                f"positions must hold a different x and y for each of the {size} neurons; "
                f"got {checks.show(positions)}"
            )
        places: Any = given @ [1, 1j]
    elif _fits_its_shape(network, weights):
        places = cells % network.shape[1] - 1j * (cells // network.shape[1])
    else:  # clockwise, with a level pair at the top if the number is even
        places = 1j * np.exp(-2j * np.pi * (cells - (size % 2 == 0) / 2) / size)
    places = places - places.mean()
    places /= np.abs(places).max() or 1

    # Of 24 directions, take the one farthest from the neuron's links, and then the most outward.
    # Among many neurons, all lean the same way, so that it is clear whose each caption is.
    directions = np.exp(2j * np.pi * np.arange(24) / 24)
    is_linked = ((weights != 0) | (weights.T != 0)) & ~np.eye(size, dtype=bool)
    angles = np.abs(np.angle((places - places[:, None])[..., None] / directions))
    room = angles.min(axis=1, where=is_linked[..., None], initial=np.pi / 4)
    wanted = places[:, None] if size <= _MOST_WITH_ROOM else 1 + 1j
    lean = (wanted / directions).real + 0.8 * np.abs(directions.imag) * (size <= 4)
    return places, directions[(room + 0.01 * lean).argmax(axis=1)]


def _fits_its_shape(network: Network, weights: Floats) -> bool:
    if len(network.shape) != 2 or 1 in network.shape:
        return False
    rows, columns = np.divmod(np.argwhere(weights).T, network.shape[1])
    return bool((np.gcd(rows[0] - rows[1], columns[0] - columns[1]) <= 1).all())


def _xy(place: Any) -> tuple[Any, Any]:
    return place.real, place.imag


def _draw_neurons(ax: Axes, scene: _Scene, levels: Floats | None) -> list[Circle]:
    circles = []
    for neuron, place in enumerate(scene.places):
        level = 0.0 if levels is None else levels[neuron]
        fill, ink = (1 - level,) * 3, "white" if level > 0.5 else "black"
        circles.append(Circle(_xy(place), scene.radius, fc=fill, ec="black", lw=1.3, zorder=3))
        ax.add_patch(circles[-1])
        centred: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 4}
        ax.text(*_xy(place), str(neuron), color=ink, size=scene.font, **centred)
    return circles


def _draw_links(ax: Axes, scene: _Scene, weights: Floats, circles: list[Circle]) -> dict[str, Any]:
    is_mutual = weights == weights.T
    links = np.argwhere(np.where(is_mutual, np.triu(weights), weights)).tolist()
    thickest, strongest = np.clip(20 / (1 + len(links)) ** 0.5, 0.8, 3.2), np.abs(weights).max()
    # A weight is written as far as possible from the neurons, the other weights and the middle.
    written = [*scene.places, *[0j] * (len(links) > 3)]
    for to, source in links:
        weight, tail, head = weights[to, source], scene.places[source], scene.places[to]
        style = _SIGNS["positive" if weight > 0 else "negative"] | {
            "lw": thickest * (0.25 + 0.75 * abs(weight) / strongest)
        }
        if to == source:
            reach = scene.radius * scene.outwards[to]
            ax.add_patch(Circle(_xy(head + 1.75 * reach), 1.05 * scene.radius, fill=False, **style))
            spots = np.array([head + 2.8 * reach])
        else:
            bend = 0 if is_mutual[to, source] or not weights[source, to] else _BEND
            ends: dict[str, Any] = {"patchA": circles[source], "patchB": circles[to], "shrinkA": 0}
            curve: dict[str, Any] = ends | {"connectionstyle": f"arc3,rad={bend}", "shrinkB": 0}
            ax.add_patch(FancyArrowPatch(_xy(tail), _xy(head), arrowstyle="-", **curve, **style))
            if not is_mutual[to, source]:  # a head of its own, as a dashed one would look broken
                tip = FancyArrowPatch(_xy(tail), _xy(head), arrowstyle="-|>", **curve)
                ax.add_patch(tip).set(color=style["color"], lw=0, mutation_scale=2 * scene.font)
            spots = tail + (head - tail) * (_SPOTS - 2j * bend * _SPOTS * (1 - _SPOTS))
        if len(links) <= _MOST_WRITTEN_WEIGHTS:
            clearance = np.abs(spots[:, None] - written).min(axis=1).clip(max=0.28)
            written.append(spots[clearance.argmax()])
            frame = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": style["color"], "lw": 0.7}
            centred: dict[str, Any] = {"ha": "center", "va": "center", "bbox": frame, "zorder": 5}
            ax.text(*_xy(written[-1]), number_text(weight), size=0.85 * scene.font, **centred)
    entries = {}
    for sign, extreme in zip(_SIGNS, (weights.max(initial=0), weights.min(initial=0)), strict=True):
        if extreme:
            scale = f", to {number_text(extreme)}" * (len(links) > _MOST_WRITTEN_WEIGHTS)
            entries[sign + scale] = Line2D([], [], **_SIGNS[sign])
    return entries


def _write_captions(ax: Axes, scene: _Scene, parts: list[list[str]], has_loop: Flags) -> None:
    """Each neuron's label and threshold. In a crowd, they point away from the centre."""
    is_crowded = len(scene.places) > _MOST_WITH_ROOM and np.allclose(np.abs(scene.places), 1)
    for neuron, lines in enumerate(zip(*parts, strict=True)):
        way = scene.places[neuron] if is_crowded else scene.outwards[neuron]
        across, up = (int(np.sign(part) * (abs(part) > 0.3)) for part in _xy(way))
        style: dict[str, Any] = {"ha": ("center", "left", "right")[across]}
        style["va"] = ("center", "bottom", "top")[up]
        if is_crowded:
            style = {"ha": "left" if way.real >= 0 else "right", "va": "center"}
            style["rotation"] = np.angle(way if way.real >= 0 else -way, deg=True)
        place = scene.places[neuron] + way * scene.radius * (
            _LOOP_REACH if has_loop[neuron] else 1.2
        )
        text = (", " if is_crowded else "\n").join(lines)
        ax.text(
            *_xy(place), text, size=scene.font, rotation_mode="anchor", parse_math=False, **style
        )
