"""A graph split into two sides."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.discrete.matrices import LARGEST, square_matrix
from neurosim.model.states import StateLike, pattern_bits
from neurosim.plot import look, palette
from neurosim.plot.inputs import captions

_MOST_VERTICES, _MOST_EDGES = 50, 400  # drawn one by one
_BINS = 60


class _Edges(NamedTuple):
    tails: Ints
    heads: Ints
    weights: Floats
    is_cut: Flags


def cut(
    weights: Any, sides: StateLike, *, names: Iterable[object] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a cut of a graph: its two sides, and the edges between them.

    Above 50 vertices or 400 edges, the plot shows the adjacency matrix, sorted by side and shaded
    by the density of edges. A large cut then leaves the two blocks on the diagonal pale.

    Parameters
    ----------
    weights : (n, n) array_like or sparse matrix
        A symmetric matrix, or one triangle of it.
    sides : array_like or str
        A state with a value for each vertex. The high vertices form one side.
    names : list, optional
        A name for each vertex. By default they are numbered from 0.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ns.plot.cut([[0, 2, 1], [2, 0, 4], [1, 4, 0]], "+-+").get_title()
    '2 of 3 edges cut, of weight 6'
    """
    matrix = square_matrix("weights", weights, -LARGEST, LARGEST)
    is_high = pattern_bits("sides", sides)[0].ravel() == 1
    if len(is_high) != (count := matrix.shape[0]):
        raise ValueError(
            f"sides must have a value for each of {count:,} vertices; got {len(is_high):,}"
        )
    labels, edges = captions("names", names, count), _edges(matrix, is_high)
    if count <= _MOST_VERTICES and len(edges.weights) <= _MOST_EDGES:
        tallest = max(is_high.sum(), (~is_high).sum())
        ax = look.prepare_axes(ax, (6, np.clip(1.5 + 0.25 * tallest, 4, 9)))
        _draw_graph(ax, edges, is_high, labels)
    else:
        ax = look.prepare_axes(ax, (6, 5), framed=True)
        _draw_matrix(ax, edges, is_high)
    ax.set_title(
        f"{edges.is_cut.sum():,} of {len(edges.weights):,} edges cut, "
        f"of weight {edges.weights[edges.is_cut].sum():,.7g}"
    )
    return ax


def _edges(matrix: Any, is_high: Flags) -> _Edges:
    matrix = sparse.csr_array(matrix).astype(float)
    upper, lower = sparse.triu(matrix, 1, "csr"), sparse.triu(matrix.T, 1, "csr")
    if upper.nnz and lower.nnz and abs(upper - lower).max() > 1e-9 * abs(upper).max():
        raise ValueError(
            "weights must be symmetric, or one triangle; got two triangles that differ. "
            "Pass weights + weights.T to count both directions"
        )
    half = (upper if upper.nnz else lower).tocoo()
    return _Edges(half.row, half.col, half.data, is_high[half.row] != is_high[half.col])


def _side_names(is_high: Flags, separator: str) -> list[str]:
    return [f"low{separator}({(~is_high).sum():,})", f"high{separator}({is_high.sum():,})"]


def _draw_graph(ax: Axes, edges: _Edges, is_high: Flags, labels: list[str]) -> None:
    """The sides are two columns. Cut edges run between them, and the others arch outside."""
    places = np.zeros((len(is_high), 2))
    is_inside = max(map(len, labels)) <= 2
    for sign, side, marker in [(-1, ~is_high, "o"), (1, is_high, "s")]:
        places[side, 0], places[side, 1] = 0.6 * sign, np.linspace(1, -1, side.sum() + 2)[1:-1]
        colour = "#A6D4F2" if sign > 0 else "white"
        ax.plot(*places[side].T, marker, ms=15 if is_inside else 10, mfc=colour, mec="k", zorder=3)
        for vertex in np.flatnonzero(side):
            ax.annotate(
                labels[vertex],
                tuple(places[vertex]),
                (0 if is_inside else 10 * sign, 0),
                textcoords="offset points",
                ha="center" if is_inside else "left" if sign > 0 else "right",
                va="center_baseline",
                bbox=None if is_inside else {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 1},
                parse_math=False,
            )
    tails, heads = places[edges.tails], places[edges.heads]
    along = np.linspace(0, 1, 33)
    lines = tails[:, None] + along[:, None] * (heads - tails)[:, None]
    bulges = ~edges.is_cut * tails[:, 0] * (0.2 + 0.5 * np.abs(heads - tails)[:, 1])
    lines[..., 0] += np.outer(bulges, 4 * along * (1 - along))
    strengths = np.abs(edges.weights) / np.abs(edges.weights).max(initial=0)
    widths = (0.4 + 0.6 * strengths) * np.clip(14 / (1 + len(lines)) ** 0.5, 0.8, 2.6)
    entries = {}
    for name, kind, colour in [
        ("cut", edges.is_cut, palette.ACCENT),
        ("not cut", ~edges.is_cut, "0.4"),
    ]:
        for note, signed, dash in [
            ("", edges.weights > 0, "-"),
            (", negative", edges.weights < 0, "--"),
        ]:
            if (chosen := kind & signed).any():
                style: dict[str, Any] = {"color": colour, "linestyle": dash}
                ax.add_collection(LineCollection(list(lines[chosen]), lw=widths[chosen], **style))
                entries[name + note] = Line2D([], [], **style)
    ax.axvline(0, color="black", linestyle=":", lw=1)
    ax.set_xticks([-0.6, 0.6], _side_names(is_high, " "), size="large")
    ax.set(xlim=(-1.35, 1.35), ylim=(-1, 1), yticks=[], xlabel="side (vertices)")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    look.legend_above(ax, entries, 2)


def _draw_matrix(ax: Axes, edges: _Edges, is_high: Flags) -> None:
    count, lows = len(is_high), int((~is_high).sum())
    ranks = is_high.argsort(kind="stable").argsort()
    # A border falls between the sides, so that no bin mixes cut edges with others.
    bins = np.clip(len(edges.weights) ** 0.5 / 2, 20, _BINS) if count > 2 * _BINS else count
    spans = [(0, lows), (lows, count)]
    parts = [np.linspace(a, b, 2 + int(bins * (b - a) / count)).round() for a, b in spans]
    borders = np.unique(np.concatenate(parts))
    found = np.histogram2d(ranks[edges.tails], ranks[edges.heads], (borders, borders))[0]
    sizes = np.diff(borders)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    density = (found + found.T) / pairs.clip(1)
    mesh = ax.pcolormesh(
        borders, borders, density, cmap=look.SHADES, vmin=0, vmax=density.max() or 1
    )
    bar = ax.figure.colorbar(mesh, ax=ax, ticks=MaxNLocator(5))
    bar.set_label("share of pairs that have an edge", size="large")

    highs_joined = is_high[edges.tails].astype(int) + is_high[edges.heads]
    for row, column in np.ndindex(2, 2):
        (top, bottom), (left, right) = spans[row], spans[column]
        if row != column:
            frame = Rectangle((left, top), right - left, bottom - top, fill=False, clip_on=False)
            ax.add_patch(frame).set(edgecolor=palette.ACCENT, linewidth=2.5, zorder=3)
        if min(right - left, bottom - top) > 0.2 * count:
            weights = edges.weights[highs_joined == row + column]
            words = f"{len(weights):,}\n{'not cut' if row == column else 'cut'}"
            if (edges.weights != 1).any():
                words += f"\nweight {weights.sum():,.7g}"
            ax.text(
                (left + right) / 2,
                (top + bottom) / 2,
                "the same,\nmirrored" if row > column else words,
                ha="center",
                va="center",
                bbox={"boxstyle": "round", "fc": "white", "ec": "none", "alpha": 0.85},
            )
    middles = np.mean(spans, axis=1)
    ax.set_xticks(middles, _side_names(is_high, " "))
    ax.set_yticks(middles, _side_names(is_high, "\n"))
    ax.set(xlim=(0, count), ylim=(count, 0), xlabel="vertices, by side", ylabel="vertices, by side")
    ax.tick_params(length=0)
