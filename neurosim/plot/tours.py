"""A round trip on a map."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.plot import look, palette
from neurosim.plot.inputs import captions, indices

_MOST_NAMED = 80
_FONT, _GAP = 10, 4  # points


def tour(
    cities: Any, order: ArrayLike, *, names: Iterable[object] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw cities on a map, with a round trip through them.

    An arrow shows the direction. A city that the trip misses, or visits again, is marked.

    Parameters
    ----------
    cities : (n, 2) array_like, or an object with `coordinates` and `names`
        The x and y of each city. A `problems.TSP` is such an object.
    order : list of int
        The cities in the order of the trip, counted from 0.
    names : list, optional
        A name for each city. Names are written where they fit, for up to 80 cities.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ns.plot.tour([[0, 0], [4, 0], [2, 1]], [0, 2, 1], names=["A", "B", "C"])
    >>> ax.lines[0].get_xdata().tolist()
    [0.0, 2.0, 4.0, 0.0]
    """
    given = getattr(cities, "coordinates", cities)
    if given is None:
        raise ValueError(
            "a map needs coordinates, and these cities have none. Pass an (n, 2) array"
        )
    places = checks.numbers_within("cities", given)
    if places.ndim != 2 or places.shape[1] != 2 or not len(places):
        raise ValueError(f"cities must have a row of x and y for each; got shape {places.shape}")
    stops = indices("order", order, 0, len(places))
    labels = captions(
        "names", getattr(cities, "names", None) if names is None else names, len(places)
    )

    ax = look.prepare_axes(ax, (5.6, 5))
    size = np.clip(60 / len(places) ** 0.5, 1, 7)
    route = places[np.append(stops, stops[:1])]
    ax.plot(*route.T, "-", color=palette.COLOURS[0], lw=np.clip(size / 3, 0.6, 2))
    ax.plot(*places.T, "o", color="black", ms=size)
    visits = np.bincount(stops, minlength=len(places))
    for label, marked, marker, colour in [
        ("start", stops[:1], "s", palette.COLOURS[2]),
        ("missed", visits == 0, "X", palette.ACCENT),
        ("visited again", visits > 1, "D", palette.COLOURS[1]),
    ]:
        if len(spots := places[marked]):
            ax.plot(*spots.T, marker, color=colour, mec="black", ms=9, label=label)
    _point_the_way(ax, route)
    # `ax.margins` would not do: setting an equal aspect removes the margins again.
    spare = 0.05 * np.ptp(places, axis=0).max()
    ax.update_datalim([places.min(axis=0) - spare, places.max(axis=0) + spare])
    ax.autoscale_view()
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xlabel="x", ylabel="y")
    look.legend_above(ax)
    if len(places) <= _MOST_NAMED:
        _write_names(ax, places, labels, route)
    return ax


def _point_the_way(ax: Axes, route: Floats) -> None:
    """An arrowhead on the longest leg, since distances need not be the same both ways."""
    legs = np.diff(route, axis=0)
    if legs.any():
        longest = np.hypot(*legs.T).argmax()
        tail, head = (tuple(route[longest] + share * legs[longest]) for share in (0.3, 0.55))
        slender = "-|>,head_length=15,head_width=4"  # a wide head has no clear direction
        arrow = FancyArrowPatch(tail, head, arrowstyle=slender, lw=0)
        ax.add_artist(arrow).set(color=palette.COLOURS[0])


def _write_names(ax: Axes, places: Floats, labels: list[str], route: Floats) -> None:
    """Put each name at a corner of its city, clear of cities, names and, if possible, legs."""
    room = np.array(look.size_in_points(ax))
    scale = 1 / ((1.2 * np.ptp(places, axis=0) / room).max() or 1)  # points per unit
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    points, stops = (places - middle) * scale, (route - middle) * scale
    roads = np.linspace(stops[:-1], stops[1:], 60).reshape(-1, 2)
    taken = [Bbox([point - 2, point + 2]) for point in points]
    corners = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
    for place, point, label in zip(places, points, labels, strict=True):
        extent = np.array([0.62 * len(label), 1]) * _FONT + _GAP
        boxes = [Bbox(np.sort([point + c * _GAP, point + c * extent], axis=0)) for c in corners]
        free = [k for k, box in enumerate(boxes) if not box.count_overlaps(taken)]
        if not free:
            continue
        spills = [(np.abs(box.get_points()) > room / 2).any() for box in boxes]
        best = min(free, key=lambda k: (spills[k], boxes[k].count_contains(roads)))
        taken.append(boxes[best])
        right, above = corners[best] > 0
        ax.annotate(
            label,
            tuple(place),
            tuple(corners[best] * _GAP),
            textcoords="offset points",
            ha="left" if right else "right",
            va="bottom" if above else "top",
            size=_FONT,
            parse_math=False,
        )
