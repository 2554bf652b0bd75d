"""Plots of one run. Each draws on `ax`, or on a new figure, and returns the axes."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.discrete.ticks import to_tick, to_time, to_times
from neurosim.model.network import picture_shape
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.inputs import grey_levels, limits_of, named_patterns
from neurosim.results.run import Run, check_run

_MOST_RISES_MARKED = 200
_RASTER_SIDE, _SAMPLES_PER_COLUMN, _RASTER_VALUES = 400, 8, 30_000_000
_GOLDEN = (5**0.5 - 1) / 2
_MOST_LABELS = 30
_MOST_TIMES = 4000


def last_change(run: Run) -> float:
    """The end of a run. New weights can still change the energy after the last flip."""
    return max([run.time, *(to_time(change.tick) for change in run._changes)])


def _last_time(run: Run, until: float | None) -> float:
    """The last time to show. By default it is just after a frozen run ends, to show its end."""
    if until is not None:
        return checks.number("until", until, positive=True)
    return (1.1 * last_change(run) or 1.0) if run.frozen else run.time


def _known_until(run: Run, last: float) -> float:
    return min(last, run.time) if run.outcome == "limit" else last


def _drawstyle(run: Run) -> dict[str, Any]:
    """Flips are joined by steps. Samples are joined by lines, as the time between is unknown."""
    return {"drawstyle": "default" if run._has_only_samples else "steps-post"}


def _energies(run: Run, last: float) -> tuple[Floats, Floats, Floats]:
    """Time, energy and change at each step up to `last`, with a cycle repeated as needed."""
    run = dataclasses.replace(run)  # without the cached frames, which their owner may have edited
    if run._has_only_samples:
        steps = run.samples.assign(delta=0.0)[["time", "energy", "delta"]].to_numpy()
        end = to_tick(run.time)
        ticks = np.unique([end, *(change.tick for change in run._changes if change.tick > end)])
        ends = np.tile(run._as_engines_keep(run.state), (len(ticks), 1))
        later = np.column_stack([to_times(ticks), run._history.energies_at(ticks, ends), 0 * ticks])
        steps = np.vstack([steps[steps[:, 0] < run.time], later])
    else:
        steps = run.trajectory[["time", "energy", "delta"]].to_numpy()
    if not run._has_only_samples and run.period and last > run.time:
        cycle = steps[steps[:, 0] > run.time - run.period]
        shifts = run.period * np.arange(1, math.ceil((last - run.time) / run.period) + 1)
        steps = np.concatenate([steps, *(cycle + np.array([shift, 0, 0]) for shift in shifts)])
    times, energies, deltas = steps[steps[:, 0] <= last].T
    return times, energies, deltas


def energy(run: Run, *, until: float | None = None, ax: Axes | None = None, **style: Any) -> Axes:
    """Plot the energy of a run over time.

    A triangle marks each rise in energy, if there are at most 200.

    Parameters
    ----------
    run : Run
        The run to draw.
    until : float, optional
        The last time to show. By default the whole run is shown.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.
    **style
        Passed to matplotlib's `plot`, such as `label=` or `color=`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> run = ns.simulate(ns.hebb(["-+-"]), "---", clock=ns.Order([1]))
    >>> ns.plot.energy(run, label="one flip").lines[0].get_ydata().round(2).tolist()
    [0.33, -1.0, -1.0]
    """
    check_run(run)
    last = _last_time(run, until)
    times, energies, deltas = _energies(run, last)
    ax = look.prepare_axes(ax)
    style = look.series(len(ax.lines)) | _drawstyle(run) | normalize_kwargs(style, Line2D)
    ax.plot(np.append(times, _known_until(run, last)), np.append(energies, energies[-1]), **style)
    rises = deltas > 0
    if 0 < rises.sum() <= _MOST_RISES_MARKED:
        is_first = "energy rose" not in ax.get_legend_handles_labels()[1]
        label = "energy rose" if is_first else None
        ax.scatter(
            times[rises], energies[rises], s=24, c=palette.ACCENT, marker="^", zorder=3, label=label
        )
    longest = max(map(len, ax.get_legend_handles_labels()[1]), default=0)
    look.legend_above(ax, columns=max(1, int(look.size_in_points(ax)[0] // (35 + 5.5 * longest))))
    ax.set(xlabel="time", ylabel="energy")
    return ax


def overlaps(
    run: Run,
    patterns: StateLike | Mapping[str, StateLike],
    *,
    until: float | None = None,
    centred: bool | float = False,
    neurons: NeuronsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the overlap of a run's state with each pattern, over time.

    The overlap is also called the Mattis magnetisation. It is 1 when the state equals the pattern,
    and -1 when it equals the inverse. At most 4,000 instants are drawn.

    Parameters
    ----------
    run : Run
        The run to draw.
    patterns : array_like, list of str, or dict from name to pattern
        If there are more than six, the legend names the five that the run comes nearest to, and
        the others are grey.
    until : float, optional
        The last time to show. By default the whole run is shown.
    centred, neurons
        As for `ns.overlap`: for biased patterns, and to compare only some of the neurons.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> run = ns.simulate(ns.hebb(["-+-"]), "---", clock=ns.Order([1]))
    >>> ns.plot.overlaps(run, {"memory": "-+-"}).lines[0].get_ydata().round(2).tolist()
    [0.33, 1.0, 1.0]
    """
    names, rows = named_patterns(patterns, check_run(run).network)
    last = _last_time(run, until)
    times = _energies(run, last)[0]
    if len(times) > _MOST_TIMES:  # at random, as even steps could alias with a cycle
        inner = np.random.default_rng(0).choice(times, _MOST_TIMES, replace=False)
        times = np.union1d(inner, times[[0, -1]])
    values = run.overlaps(rows, times, centred=centred, neurons=neurons).to_numpy()
    times, values = np.append(times, _known_until(run, last)), np.vstack([values, values[-1]])
    nearness = np.abs(values).max(axis=0) + np.abs(values[-1])
    most = len(palette.COLOURS) - (len(rows) > len(palette.COLOURS))
    named, others = np.split(np.argsort(-nearness, kind="stable"), [most])

    ax, style = look.prepare_axes(ax, (6.4, 3.5)), _drawstyle(run)
    entries = {}
    for number, k in enumerate(named if len(others) else np.sort(named)):
        (entries[names[k]],) = ax.plot(times, values[:, k], lw=2, **style | look.series(number))
    if len(others):
        faint: dict[str, Any] = {"color": "#C8C8C8", "linestyle": "-", "lw": 0.8, "zorder": 1}
        entries[f"{len(others):,} others"] = ax.plot(times, values[:, others], **style | faint)[0]
    look.legend(ax, entries, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(xlabel="time", ylabel="centred overlap" if centred is not False else "overlap")
    ax.set_ylim(1.06 * min(-1, values.min()), 1.06 * max(1, values.max()))
    if np.abs(values).max() <= 1:  # a centred overlap can be larger
        ax.set_yticks([-1, -0.5, 0, 0.5, 1])
    return ax


def raster(run: Run, *, until: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw a raster plot: a row for each neuron, dark at the times when it is high.

    A pixel that covers several flips or several neurons shows their average, in grey. The
    value of a graded neuron is a grey level too.

    Parameters
    ----------
    run : Run
        The run to draw.
    until : float, optional
        The last time to show. By default the whole run is shown.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> run = ns.simulate(ns.hebb(["-+-"]), "---", clock=ns.Order([1]))
    >>> ns.plot.raster(run, until=2).get_xlim() == (0, 2)
    True
    """
    check_run(run)
    size, last = run.network.size, _known_until(run, _last_time(run, until))
    columns = max(1, min(_RASTER_SIDE, _RASTER_VALUES // (size * _SAMPLES_PER_COLUMN)))
    # Evenly spaced samples could have the period of a cycle and make it look still (aliasing).
    slots = np.arange(columns * _SAMPLES_PER_COLUMN)
    times = (slots + (slots**2 * _GOLDEN + 0.5) % 1) * last / len(slots)
    if run._has_only_samples:
        known = np.union1d(run.samples["time"], run.time)
        times = known[known.searchsorted(times, "right") - 1]
    low = run.network._coding.low
    means = run.states(times).to_numpy().reshape(columns, -1, size).mean(axis=1).T
    shares = (means - low) / (1 - low)
    if size > _RASTER_SIDE:
        firsts = np.arange(_RASTER_SIDE) * size // _RASTER_SIDE
        shares = np.add.reduceat(shares, firsts) / np.diff(firsts, append=size)[:, None]
    ax = look.prepare_axes(ax, framed=True)
    extent = (0, last or 1, size - 0.5, -0.5)
    ax.imshow(
        shares, look.LOW_HIGH, vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest"
    )
    if run.network.labels and size <= _MOST_LABELS:
        ax.set_yticks(range(size), run.network.labels, parse_math=False)
    else:
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="time", ylabel="neuron")
    return ax


def state(
    what: Run | StateLike,
    *,
    shape: Sequence[int] | None = None,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one state as a picture, dark where a neuron is high.

    Parameters
    ----------
    what : Run, array_like or str
        A state or a pattern. For a run, its last state is drawn. Real values are grey levels.
    shape : (rows, columns), optional
        By default, the shape of the array or of the run's network. A flat state is drawn as a
        square if its size is a square number, and otherwise as one row.
    limits : (low, high), optional
        The values that are white and black. For a run they are those of its units. Otherwise they
        are -1 and 1, or 0 and 1 if no value is negative, widened to fit the largest value.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ns.plot.state("+--+").images[0].get_array().tolist()
    [[1, 0], [0, 1]]
    """
    values = what.state.reshape(what.network.shape) if isinstance(what, Run) else what
    if limits is None and isinstance(what, Run):
        limits = limits_of(what)
    return draw_levels(grey_levels("state", values, limits), shape, ax)


def draw_levels(levels: Floats, shape: Sequence[int] | None, ax: Axes | None) -> Axes:
    layout = levels.shape if shape is None else picture_shape(shape)
    if math.prod(layout) != levels.size or len(layout) > 2:
        raise ValueError(
            f"a picture of one state needs a shape of (rows, columns) that multiplies out to its "
            f"{levels.size} values; got {layout}"
        )
    if len(layout) == 1:
        side = math.isqrt(levels.size)
        layout = (side, side) if side * side == levels.size and shape is None else (1, levels.size)
    ax = look.prepare_axes(ax, (3, 3), framed=True)
    aspect = max(1, layout[1] / layout[0] / 6)  # a long strip would be too thin to see
    ax.imshow(
        levels.reshape(layout),
        look.LOW_HIGH,
        vmin=0,
        vmax=1,
        aspect=aspect,
        interpolation="nearest",
    )
    ax.set(xticks=[], yticks=[])
    return ax
