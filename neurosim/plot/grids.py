"""Tables of shaded cells: a sweep's phase diagram, and the costs of an assignment."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from neurosim._support import checks, limits
from neurosim._support.arrays import Floats, Ints
from neurosim.plot import look, palette
from neurosim.plot.inputs import caption, captions, check_limits, columns_of, indices

_MOST_FRAMED = 40  # rows or columns; past that, a frame would fill its cell
_PALE = ListedColormap(look.SHADES(np.linspace(0, 0.45, 128)))  # so that the marks stand out
_DIGIT = 0.64  # its width, as a share of the font's size


def phase_diagram(
    table: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    *,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a phase diagram: a cell for each point of a sweep over two parameters.

    The cells are evenly spaced, even if the parameters' values are not. A cell without a value is
    hatched.

    Parameters
    ----------
    table : pandas.DataFrame
        The result of `ns.sweep`. It is refused if a third parameter varies.
    x, y : str
        The columns of the two parameters.
    value : str
        The column to show. For numbers, a cell shows the mean over the repeats. For words, such as
        outcomes, it shows the most common one. There may be up to six different words.
    limits : (low, high), optional
        The ends of the colour scale. It is refused for a column of words.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = pd.DataFrame({"delay": [0, 1, 0, 1], "loss": [0, 0, 1, 1], "share": [4, 3, 2, 1]})
    >>> ns.plot.phase_diagram(table, "delay", "loss", "share").images[0].get_array().tolist()
    [[4.0, 3.0], [2.0, 1.0]]
    """
    across, up, values = columns_of(table, "ns.sweep", x=x, y=y, value=value)
    (columns, x_names), (rows, y_names) = _levels(across), _levels(up)
    shape, cells = _check_cells(len(y_names), len(x_names)), rows * len(x_names) + columns
    _check_nothing_else_varies(table, cells)
    if limits is not None:
        check_limits(limits)
    values, grid = values.infer_objects(), np.full(shape, np.nan)
    if pd.api.types.is_numeric_dtype(values):
        means = values.astype(float).groupby(cells).mean()
        grid.flat[means.index] = means.to_numpy()
        ax = look.prepare_axes(ax, (5.6, 4.2), framed=True)
        _shade(ax, grid, value, cmap=look.SHADES, origin="lower", clim=limits)
    elif limits is not None:
        raise ValueError(
            f"limits sets a colour scale for numbers, but {value!r} holds words. Leave out limits"
        )
    else:
        codes, kinds = pd.factorize(values, sort=True)
        if len(kinds) > len(palette.COLOURS):
            raise ValueError(
                f"value must hold numbers, or at most {len(palette.COLOURS)} different words; "
                f"{value!r} has {len(kinds):,}"
            )
        votes = pd.DataFrame({"cell": cells, "code": codes})[codes >= 0].value_counts()
        winners = votes.reset_index().drop_duplicates("cell")
        grid.flat[winners["cell"]] = winners["code"].to_numpy()
        ax = look.prepare_axes(ax, (6.4, 4.2), framed=True)
        _colour_kinds(ax, grid, list(map(caption, kinds)))
    _name_cells(ax, x_names, y_names)
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    return ax


def assignment(
    costs: ArrayLike,
    answer: ArrayLike,
    *,
    people: Iterable[object] | None = None,
    tasks: Iterable[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a table of costs, with the assigned cells marked and their total as the title.

    Parameters
    ----------
    costs : (people, tasks) array_like
        At most 4,000,000 cells. A cost that is infinite or NaN is hatched.
    answer : list of int
        The task of each person, or -1 for a person without a task.
    people, tasks : list, optional
        Names for the rows and the columns. By default they are numbered from 0.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ns.plot.assignment([[4, 1], [2, 5]], [1, 0], people=["cook", "waiter"]).get_title()
    'total cost 3'
    """
    grid = checks.numeric_array("costs", costs)
    if grid.ndim != 2 or not grid.size:
        raise ValueError(
            f"costs must have a row per person and a column per task; got {grid.shape}"
        )
    height, width = _check_cells(*grid.shape)
    chosen = indices("answer", answer, -1, width)
    if len(chosen) != height:
        raise ValueError(
            f"answer must give a task, or -1, to each of the {height:,} people; got {len(chosen):,}"
        )
    names = captions("tasks", tasks, width), captions("people", people, height)
    rows = np.flatnonzero(chosen >= 0)
    columns = chosen[rows]

    inches = np.clip([2.6 + 0.5 * width, 1.6 + 0.4 * height], (5, 3), (8, 6.5))
    inches += [0.05 * max(map(len, side)) for side in names[::-1]]
    ax = look.prepare_axes(ax, tuple(inches), framed=True)
    _shade(ax, grid.astype(float), "cost", cmap=_PALE)
    if max(height, width) <= _MOST_FRAMED:
        frames = [Rectangle(corner, 0.9, 0.9) for corner in np.c_[columns, rows] - 0.45]
        line = 3 if max(height, width) <= 15 else 2
        ax.add_collection(PatchCollection(frames, fc="none", ec=palette.ACCENT, lw=line))
    else:
        area = np.clip(4000 / max(height, width), 9, 40)
        ax.scatter(columns, rows, area, palette.ACCENT, edgecolors="black", linewidths=0.5)
    _name_cells(ax, *names)
    facts = [f"total cost {sum(grid[rows, columns].tolist()):,.8g}"]
    if idle := height - len(rows):
        facts.append(f"{idle:,} without a task")
    if shared := int((np.bincount(columns) > 1).sum()):
        facts.append(f"{shared:,} task{'s' * (shared > 1)} shared")
    ax.set(xlabel="task", ylabel="person", title="; ".join(facts))
    return ax


def _check_cells(height: int, width: int) -> tuple[int, int]:
    limits.TABLE_CELLS.check(height * width)
    return height, width


def _levels(column: "pd.Series[Any]") -> tuple[Ints, list[str]]:
    """Each row's place along an axis, and the places' names. Only numbers are sorted."""
    is_numeric = pd.api.types.is_numeric_dtype(column)
    values = column if is_numeric else column.map(str)
    places, levels = pd.factorize(values, sort=is_numeric, use_na_sentinel=False)
    return places, [caption(level) for level in levels]


def _check_nothing_else_varies(table: pd.DataFrame, cells: Ints) -> None:
    """A mean over repeats is wanted, but one over a third parameter would mislead."""
    names = list(table)
    for name in names[: names.index("seed") if "seed" in names else 0]:
        if pd.Series(_levels(table[name])[0]).groupby(cells).nunique().max() > 1:
            raise ValueError(
                f"a phase diagram shows two parameters, but {name!r} varies too. Select the rows "
                "of one value, or drop that column to average over it"
            )


def _image(ax: Axes, grid: Floats, **options: Any) -> AxesImage:
    if not np.isfinite(grid).all():
        ax.patch.set(hatch="///", edgecolor="#BBBBBB")  # shows through the cells without a value
    return ax.imshow(grid, aspect="auto", interpolation="nearest", **options)


def _shade(ax: Axes, grid: Floats, label: str, **options: Any) -> None:
    image = _image(ax, grid, **options)
    bar = ax.figure.colorbar(image, ax=ax)
    bar.set_label(label, size="large", parse_math=False)
    _write_cells(ax, image, grid, _brief)


def _brief(number: float) -> str:
    if 100 <= abs(number) < 1e7:
        return f"{number:.0f}"
    return f"{number:.2g}" if abs(number) < 1 else f"{number:.3g}"


def _colour_kinds(ax: Axes, grid: Floats, kinds: list[str]) -> None:
    """Shades from light to dark, which colour-blind readers can tell apart, and a number each."""
    shades = look.SHADES(np.linspace(0.1, 1, max(2, len(kinds))))
    image = _image(ax, grid, cmap=ListedColormap(shades), origin="lower")
    image.set_clim(-0.5, len(shades) - 0.5)
    _write_cells(ax, image, grid, lambda code: f"{code + 1:g}")
    entries = {f"{k + 1}: {kind}": Patch(fc=shades[k], ec="black") for k, kind in enumerate(kinds)}
    look.legend(ax, entries, loc="center left", bbox_to_anchor=(1, 0.5))


def _write_cells(ax: Axes, image: AxesImage, grid: Floats, spell: Callable[[float], str]) -> None:
    """Each cell's value, if they all fit."""
    width, height = np.divide(look.size_in_points(ax), grid.shape[::-1])
    if min(width, height) < 10:
        return
    texts = {cell: spell(value) for cell, value in np.ndenumerate(grid) if np.isfinite(value)}
    longest = max(map(len, texts.values()), default=1)
    if (size := min(12, 0.7 * height, 0.85 * width / longest / _DIGIT)) < 7:
        return
    colours = image.to_rgba(grid)
    for (row, column), text in texts.items():
        ink = "white" if colours[row, column, 1] < 0.52 else "black"  # green is most of lightness
        ax.text(column, row, text, size=size, color=ink, ha="center", va="center")


def _name_cells(ax: Axes, columns: list[str], rows: list[str]) -> None:
    width, height = look.size_in_points(ax)
    shown = _name_axis(ax.xaxis, columns, width)
    if max(map(len, shown)) * 10 * _DIGIT > width / len(shown):
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
    _name_axis(ax.yaxis, rows, height)


def _name_axis(axis: Axis, names: list[str], points: float) -> list[str]:
    """Every name if there is room, or else some at round places."""
    places = list(range(len(names)))
    if points / len(names) < 12:
        rounded = MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]).tick_values(0, len(names) - 1)
        places = [int(place) for place in rounded if 0 <= place < len(names)]
    axis.set_ticks(places, shown := [names[place] for place in places], parse_math=False)
    return shown
