"""A measure of recall against the load, beside what theory expects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from neurosim import theory as expected
from neurosim._support import checks
from neurosim.plot import look
from neurosim.plot.inputs import caption, columns_of

_MEASURES = {
    "recalled": "share of cues recalled",
    "exact": "share of cues recalled exactly",
    "step_error": "wrong bits after one step",
    "bit_error": "wrong bits at the end",
    "radius": "basin radius (share of bits)",
}
_MOST_CURVES = 12


def capacity(
    table: pd.DataFrame | Mapping[str, pd.DataFrame],
    measure: str | None = None,
    *,
    by: str | None = None,
    theory: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Plot a measure of recall against the load P/N, with its confidence interval.

    Parameters
    ----------
    table : pandas.DataFrame, or dict from name to DataFrame
        The result of `ns.capacity` or `ns.basin_size`. A dict gives a curve for each table, up
        to 12.
    measure : str, optional
        The column to plot. By default it is "radius" if the table has one, or else "recalled".
    by : str, optional
        Draw a curve for each value of this column, such as a parameter of a sweep.
    theory : bool, default True
        Add what theory predicts for Hebb's rule. For "step_error" and "bit_error" this is the error
        when the cue has no noise. For other measures it is the critical load of Amit, Gutfreund and
        Sompolinsky.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = ns.capacity(ns.hebb, 30, [0.1, 0.3], trials=2, seed=0)
    >>> ns.plot.capacity(table).get_ylabel()
    'share of cues recalled'
    """
    curves, theory = _curves(table, by), checks.flag("theory", theory)
    if measure is None:
        measure = "radius" if all("radius" in part for part in curves.values()) else "recalled"
    for part in curves.values():
        if columns_of(part, "ns.capacity", load="load", measure=measure)[0].duplicated().any():
            raise ValueError(
                "a curve must have one row for each load; got several. Name the column that tells "
                "them apart with by=, or select some rows"
            )
    ax, entries = look.prepare_axes(ax), {}
    for number, (name, part) in enumerate(curves.items(), len(ax.collections)):
        part = part.sort_values("load")
        style = look.series(number)
        style["marker"] = look.MARKERS[number % len(look.MARKERS)]
        loads = part["load"].to_numpy(float)
        (entries[name],) = ax.plot(loads, part[measure], ms=5, label=name, **style)
        low, high = (part.get(f"{measure}_{side}", part[measure]) for side in ("low", "high"))
        if len(part) > 1:
            ax.fill_between(loads, low, high, color=style["color"], alpha=0.18, linewidth=0)
        else:
            ax.vlines(loads, low, high, color=style["color"], alpha=0.3, linewidth=8)
    if theory and not any(line.get_gid() == "theory" for line in ax.lines):
        _draw_theory(ax, pd.concat(curves.values()), measure)
    earlier = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    named = earlier | entries
    if measure == "bit_error" and theory:  # its curve leaves no corner free for the legend
        rows = -(-len(named) // 2)
        look.legend(ax, named, loc="upper left", ncols=2, columnspacing=1)
        highest = ax.dataLim.y1 or 1
        taken = min(0.7, (15 * rows + 18) / look.size_in_points(ax)[1])
        ax.set_ylim(-0.03 * highest, highest / (1 - taken))
    else:
        look.legend(ax, named)
    ax.set_xlabel("load (patterns per neuron)")
    ax.set_ylabel(_MEASURES.get(measure, measure), parse_math=False)
    if measure in ("recalled", "exact"):
        ax.set_ylim(-0.03, 1.03)
    return ax


def _curves(
    table: pd.DataFrame | Mapping[str, pd.DataFrame], by: str | None
) -> dict[str, pd.DataFrame]:
    curves = {}
    for name, whole in table.items() if isinstance(table, Mapping) else [("", table)]:
        columns_of(whole, "ns.capacity", **{} if by is None else {"by": by})
        if by is None:
            curves[str(name) or "measured"] = whole
            continue
        for value, part in whole.groupby(by, sort=False, dropna=False):
            curves[f"{name} {by} {caption(value)}".lstrip()] = part
    if not 1 <= len(curves) <= _MOST_CURVES:
        raise ValueError(
            f"a capacity plot shows from 1 to {_MOST_CURVES} curves; got {len(curves)}. For more, "
            "use ns.plot.phase_diagram"
        )
    return curves


def _draw_theory(ax: Axes, table: pd.DataFrame, measure: str) -> None:
    least, most = table["load"].min(), table["load"].max()
    loads = np.linspace(0.95 * least, 1.05 * most, 300)
    style: dict[str, Any] = {"color": "black", "linestyle": ":", "gid": "theory"}
    if measure == "step_error":
        ax.plot(loads, expected.gaussian_error(loads), label="Hebb in theory, large N", **style)
        sizes = (table.get("patterns", np.nan) / table["load"]).round().dropna().unique()
        if len(sizes) == 1:
            size, counts = int(sizes[0]), table["patterns"].unique()
            style |= {"linestyle": "", "marker": "+", "ms": 11}
            errors = expected.binomial_error(size, counts)
            ax.plot(counts / size, errors, label=f"Hebb in theory, N = {size:,}", **style)
    elif measure == "bit_error":
        errors = (1 - expected.retrieval_overlap(loads)) / 2
        ax.plot(loads, errors, label="Hebb in theory, large N", **style)
    elif least <= (critical := expected.critical_load()) <= most:
        ax.axvline(critical, label=f"Hebb's limit, {critical:.3f}", **style)
