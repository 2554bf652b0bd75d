"""Several runs from one cue, side by side."""

from collections.abc import Mapping

from matplotlib.figure import Figure, SubFigure

from neurosim.memory.report import describe_end
from neurosim.model.network import Network
from neurosim.model.states import StateLike, pattern_rows
from neurosim.plot.panels import energy, raster, state
from neurosim.run import Run

_MOST_PATTERNS = 10


def _show_stored(figure: SubFigure, patterns: StateLike, network: Network) -> None:
    rows = pattern_rows("patterns", patterns, network.size)
    for index, ax in enumerate(figure.subplots(1, _MOST_PATTERNS)):
        if index < len(rows):
            state(rows[index].reshape(network.shape), ax=ax).set_title(f"pattern {index}")
        else:
            ax.set_axis_off()
    shown = "stored" if len(rows) <= _MOST_PATTERNS else f"{_MOST_PATTERNS} of {len(rows)}"
    figure.axes[0].set_ylabel(shown, fontsize="large", fontweight="bold")


def comparison(runs: Mapping[str, Run], patterns: StateLike | None = None) -> Figure:
    """A row for each named run: its start, its states and energy over time, and its end.

    Given the stored `patterns`, it shows them and names each end. Save it with `.savefig(path)`.
    """
    if not isinstance(runs, Mapping) or not runs:
        raise TypeError("runs must be a dict from names to runs, with at least one in it")
    heights = [0 if patterns is None else 1.3, 0.4 + 1.85 * len(runs)]
    figure = Figure(figsize=(12, sum(heights)), layout="constrained")
    body: Figure | SubFigure = figure
    if patterns is not None:
        top, body = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
        _show_stored(top, patterns, next(iter(runs.values())).network)
    grid = body.subplots(len(runs), 4, squeeze=False, width_ratios=[1, 2.6, 2.6, 1])
    # One time axis for all. A run that never settled would squeeze the others out of sight.
    settled = [run.time + (run.period or 0) for run in runs.values() if run.outcome != "limit"]
    until = 1.1 * max(settled or [run.time for run in runs.values()]) or 1.0
    if any(run.outcome == "limit" for run in runs.values()):
        until = min(max(run.time for run in runs.values()), max(until, 20)) or until

    for (name, run), (first, neurons, energies, last) in zip(runs.items(), grid, strict=True):
        state(run.start.reshape(run.network.shape), ax=first)
        first.set_ylabel(name, fontsize="large", fontweight="bold", parse_math=False)
        raster(run, until=until, ax=neurons)
        energy(run, until=until, ax=energies).sharey(grid[0, 2])
        state(run, ax=last)
        ending = f"cycle of period {run.period:g}" if run.period else run.outcome.replace("_", " ")
        last.set_xlabel(ending if patterns is None else f"{ending}\n{describe_end(run, patterns)}")
        for timed in (neurons, energies):
            timed.set(xlim=(0, until), xlabel="time" if first is grid[-1, 0] else "")
    grid[0, 2].autoscale(axis="y")
    for ax, title in zip(grid[0], ["start", "states (dark is high)", "energy", "end"], strict=True):
        ax.set_title(title)
    return figure
