"""Plots that fill one set of axes. Each draws on `ax`, or on a new figure, and returns the axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from neurosim.kernels import Floats
from neurosim.model import checks
from neurosim.model.network import picture_shape
from neurosim.model.states import StateLike, pattern_bits
from neurosim.run import Run, check_run

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LINES, RISE = ("#0072B2", "#CC79A7", "#009E73", "#E69F00", "#56B4E9", "#000000"), "#D55E00"
LOW_HIGH = LinearSegmentedColormap.from_list("low_high", ["#F2F2F2", "#1A1A1A"])

_MOST_RISES_MARKED = 200
_RASTER_SIDE, _LOOKS_PER_COLUMN, _RASTER_VALUES = 400, 8, 30_000_000
_GOLDEN = (5**0.5 - 1) / 2
_MOST_LABELS = 30


def _axes(ax: Axes | None, size: tuple[float, float] = (6.4, 3.6)) -> Axes:
    if ax is not None:
        return checks.instance("ax", ax, Axes, "plt.subplots()[1]")
    import matplotlib.pyplot as plt  # only now, as it picks a backend and keeps figures alive

    return plt.subplots(figsize=size, layout="constrained")[1]


def _last_time(run: Run, until: float | None) -> float:
    """By default a little past a frozen run's last flip, so that its end can be seen."""
    if until is not None:
        return checks.number("until", until, positive=True)
    return (1.1 * run.time or 1.0) if run.frozen else run.time


def _energies(run: Run, last: float) -> tuple[Floats, Floats, Floats]:
    """Time, energy and change at each step up to `last`, with a cycle repeated as needed."""
    if run.has_only_samples:
        steps = run.samples.assign(delta=0.0)[["time", "energy", "delta"]].to_numpy()
        steps = np.vstack([steps[steps[:, 0] < run.time], [run.time, run.energy, 0]])
    else:
        steps = run.trajectory[["time", "energy", "delta"]].to_numpy()
    if not run.has_only_samples and run.period and last > run.time:
        cycle = steps[steps[:, 0] > run.time - run.period]
        shifts = run.period * np.arange(1, math.ceil((last - run.time) / run.period) + 1)
        steps = np.concatenate([steps, *(cycle + np.array([shift, 0, 0]) for shift in shifts)])
    times, energies, deltas = steps[steps[:, 0] <= last].T
    return times, energies, deltas


def energy(run: Run, *, until: float | None = None, ax: Axes | None = None, **style: Any) -> Axes:
    """The energy over time, with a mark at each rise (unless there are hundreds).

    `until` sets the last time shown, and `style` goes to matplotlib's `plot`: `label=`, `color=`.
    """
    check_run(run)
    last = _last_time(run, until)
    times, energies, deltas = _energies(run, last)
    ax = _axes(ax)
    held_to = min(last, run.time) if run.outcome == "limit" else last
    defaults: dict[str, Any] = {"drawstyle": "default" if run.has_only_samples else "steps-post"}
    if "c" not in style:
        defaults["color"] = LINES[len(ax.lines) % len(LINES)]
    ax.plot(np.append(times, held_to), np.append(energies, energies[-1]), **defaults | style)
    rises = deltas > 0
    if 0 < rises.sum() <= _MOST_RISES_MARKED:
        is_first = "energy rose" not in ax.get_legend_handles_labels()[1]
        label = "energy rose" if is_first else None
        ax.scatter(times[rises], energies[rises], s=24, c=RISE, marker="^", zorder=3, label=label)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, loc="upper right")
    ax.set(xlabel="time", ylabel="energy")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def raster(run: Run, *, until: float | None = None, ax: Axes | None = None) -> Axes:
    """Every neuron's state over time: a row per neuron, dark where it is high.

    Grey is an average, where a pixel covers many flips or many neurons.
    """
    check_run(run)
    size, last = run.network.size, _last_time(run, until)
    last = min(last, run.time) if run.outcome == "limit" else last
    columns = max(1, min(_RASTER_SIDE, _RASTER_VALUES // (size * _LOOKS_PER_COLUMN)))
    # Evenly spaced looks could fall in step with a cycle, and show it standing still.
    looks = np.arange(columns * _LOOKS_PER_COLUMN)
    times = (looks + (looks**2 * _GOLDEN + 0.5) % 1) * last / len(looks)
    if run.has_only_samples:
        known = np.union1d(run.samples["time"], run.time)
        times = known[known.searchsorted(times, "right") - 1]
    shares = (run.states(times).to_numpy() == 1).reshape(columns, -1, size).mean(axis=1).T
    if size > _RASTER_SIDE:
        firsts = np.arange(_RASTER_SIDE) * size // _RASTER_SIDE
        shares = np.add.reduceat(shares, firsts) / np.diff(firsts, append=size)[:, None]
    ax = _axes(ax)
    extent = (0, last or 1, size - 0.5, -0.5)
    ax.imshow(
        shares, LOW_HIGH, vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest"
    )
    if run.network.labels and size <= _MOST_LABELS:
        ax.set_yticks(range(size), run.network.labels, parse_math=False)
    else:
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="time", ylabel="neuron")
    return ax


def state(
    what: Run | StateLike, *, shape: Sequence[int] | None = None, ax: Axes | None = None
) -> Axes:
    """A state, a pattern or a run's last state as a picture, dark where a neuron is high.

    A flat state with no `shape` (and none from its run's network) is drawn as a square if its size
    allows, and otherwise as a strip.
    """
    values = what.state.reshape(what.network.shape) if isinstance(what, Run) else what
    bits = pattern_bits("state", values)[0]
    layout = bits.shape if shape is None else picture_shape(shape)
    if math.prod(layout) != bits.size or len(layout) > 2:
        raise ValueError(
            f"a picture of one state needs a shape of (rows, columns) that multiplies out to its "
            f"{bits.size} values; got {layout}"
        )
    if len(layout) == 1:
        side = math.isqrt(bits.size)
        layout = (side, side) if side * side == bits.size and shape is None else (1, bits.size)
    ax = _axes(ax, (3, 3))
    aspect = max(1, layout[1] / layout[0] / 6)  # a long strip would be too thin to see
    ax.imshow(
        bits.reshape(layout), LOW_HIGH, vmin=0, vmax=1, aspect=aspect, interpolation="nearest"
    )
    ax.set(xticks=[], yticks=[])
    return ax
