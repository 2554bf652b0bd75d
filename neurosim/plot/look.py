"""The look that all figures share. It is set on each set of axes, and never in `rcParams`.

Panels are small and saved at a fine resolution, so that their text is large on a projector.
"""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from neurosim._support import checks
from neurosim.plot.palette import COLOURS
from neurosim.results.storage import PathLike, replacing

DASHES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))
MARKERS = ("o", "s", "^", "D", "v", "P", "X")  # with six colours, 42 different pairs
LOW_HIGH = LinearSegmentedColormap.from_list("low_high", ["#F2F2F2", "#1A1A1A"])
SHADES = LinearSegmentedColormap.from_list("shades", ["#F4F9FD", "#56B4E9", "#003A66"])

PANEL = (5.0, 3.5)  # inches
_DPI = 150


def figure(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = PANEL, **options: Any
) -> tuple[Figure, Any]:
    """Make a figure and its axes in the style of these plots, as `plt.subplots` does.

    Each new line takes the next colour and the next dash pattern. `rcParams` is not changed.

    Parameters
    ----------
    rows, columns : int, default 1
        The grid of axes.
    panel : (width, height), default (5.0, 3.5)
        The size of each set of axes, in inches.
    **options
        Passed to `plt.subplots`, such as `sharey=True`.

    Returns
    -------
    figure : matplotlib.figure.Figure
    axes : matplotlib.axes.Axes, or an array of them

    Examples
    --------
    >>> figure, (left, right) = ns.plot.figure(columns=2)
    >>> figure.get_size_inches().tolist()
    [10.0, 3.5]
    """
    import matplotlib.pyplot as plt  # late, as pyplot picks a backend and keeps figures alive

    rows = checks.whole_number("rows", rows, least=1)
    columns = checks.whole_number("columns", columns, least=1)
    inches = checks.numbers_within("panel", panel, positive=True)
    if inches.shape != (2,):
        raise ValueError(f"panel must be a width and a height in inches; got {checks.show(panel)}")
    defaults: dict[str, Any] = {"figsize": inches * (columns, rows), "layout": "constrained"}
    made, axes = plt.subplots(rows, columns, **defaults | options)
    for ax in made.axes:
        _apply_style(ax).set_prop_cycle(color=COLOURS, linestyle=DASHES)
    return made, axes


def save(drawing: Figure | Axes, path: PathLike) -> None:
    """Write a figure to a file.

    Missing folders are made. If writing fails, an earlier file of that name stays as it was.

    Parameters
    ----------
    drawing : matplotlib.figure.Figure or matplotlib.axes.Axes
        For axes, the whole figure that holds them is written.
    path : str or path
        Its suffix, such as .png, .svg or .pdf, chooses the format.

    Examples
    --------
    >>> ns.plot.save(ns.plot.state("+--+"), "figures/state.png")
    """
    whole = drawing.figure.figure if isinstance(drawing, Axes) else drawing
    whole = checks.instance("drawing", whole, Figure, "what a plot returns")
    file = Path(path)
    kind = file.suffix[1:] or whole.canvas.get_default_filetype()
    with replacing(file if file.suffix else file.with_suffix(f".{kind}")) as stream:
        whole.savefig(stream, format=kind, dpi=_DPI)


def _apply_style(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize("large")
    return ax


def prepare_axes(
    ax: Axes | None, panel: tuple[float, float] = PANEL, *, framed: bool = False
) -> Axes:
    """The axes that a plot was given, or new ones."""
    if ax is None:
        ax = figure(panel=panel)[1]
    ax = _apply_style(checks.instance("ax", ax, Axes, "ns.plot.figure()[1]"))
    ax.spines[["top", "right"]].set_visible(framed)
    return ax


def series(number: int) -> dict[str, Any]:
    """The colour of a curve, and a dash pattern for readers who cannot tell the colours apart."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def legend(ax: Axes, entries: dict[str, Any] | None = None, **options: Any) -> None:
    """A legend of these entries, or else of what has a label. A `$` is not read as mathematics."""
    handles, labels = ax.get_legend_handles_labels()
    if entries is not None:
        handles, labels = list(entries.values()), list(entries)
    if handles:
        for text in ax.legend(handles, labels, frameon=False, **options).get_texts():
            text.set_parse_math(False)


def legend_above(ax: Axes, entries: dict[str, Any] | None = None, columns: int = 3) -> None:
    """A legend between the axes and their title, where it can hide nothing."""
    if not (count := len(entries or ax.get_legend_handles_labels()[1])):
        return
    legend(
        ax,
        entries,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=columns,
        borderaxespad=0,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    # A title makes way for an axis label but not for a legend, so a blank label keeps the room.
    lines = -(-count // columns)
    earlier = ax.findobj(lambda artist: artist.get_gid() == "legend room")
    above: Any = earlier[0] if earlier else ax.secondary_xaxis("top", gid="legend room")
    above.set_ticks([])
    above.spines[:].set_visible(False)
    above.set_xlabel("\n".join(" " * lines), fontsize="large", linespacing=1.3)


def size_in_points(ax: Axes) -> tuple[float, float]:
    """About how wide and how high the axes will be, in points."""
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi
