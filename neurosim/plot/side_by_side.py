"""Several runs from one cue, side by side."""

import textwrap
from collections.abc import Mapping
from itertools import zip_longest

import numpy as np
from matplotlib.figure import Figure, SubFigure

from neurosim.memory.patterns import overlap
from neurosim.memory.report import check_named_runs, describe_end
from neurosim.model.states import StateLike
from neurosim.plot.inputs import limits_of
from neurosim.plot.panels import energy, last_change, raster, state
from neurosim.results.run import Run

_MOST_PATTERNS = 10


def _show_stored(figure: SubFigure, patterns: StateLike, runs: list[Run]) -> None:
    network = runs[0].network
    rows = network._pattern_rows("patterns", patterns)
    ends = [
        run.network._coding.nearest_bits(run._as_engines_keep(seen))
        for run in runs
        for seen in (run.start, run.state)
    ]
    closeness = np.abs([overlap(bits == 1, rows) for bits in ends])
    closeness -= closeness.max(axis=1, keepdims=True)  # so that the nearest to each state is in
    shown = np.sort(np.argsort(-closeness.max(axis=0), kind="stable")[:_MOST_PATTERNS])
    for ax, index in zip_longest(figure.subplots(1, _MOST_PATTERNS), shown):
        if index is None:
            ax.set_axis_off()
        else:
            state(rows[index].reshape(network.shape), ax=ax).set_title(f"pattern {index}")
    heading = (
        "stored" if len(rows) <= _MOST_PATTERNS else f"nearest\n{_MOST_PATTERNS} of {len(rows)}"
    )
    figure.axes[0].set_ylabel(heading, fontsize="large", fontweight="bold")


def _common_time(runs: list[Run]) -> float:
    """Long enough for the runs that settled. A long unsettled run would make them tiny."""
    settled = [
        1.1 * (last_change(run) + (run.period or 0)) for run in runs if run.outcome != "limit"
    ]
    unsettled = max((run.time for run in runs if run.outcome == "limit"), default=0)
    return max([*settled, min(unsettled, 20) if settled else unsettled]) or 1.0


def comparison(
    runs: Mapping[str, Run], patterns: StateLike | None = None, *, until: float | None = None
) -> Figure:
    """Compare several runs, with a row for each: its start, raster plot, energy and end.

    Parameters
    ----------
    runs : dict from name to Run
        The runs to compare.
    patterns : array_like or list of str, optional
        The stored patterns. They are drawn above the runs, and used to name each run's end.
    until : float, optional
        The last time to show. By default it is long enough for the runs that settled.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> clocks = {"in turn": ns.Sweep(), "together": ns.Synchronous()}
    >>> runs = {name: ns.simulate(rivals, "++", clock=clock) for name, clock in clocks.items()}
    >>> ns.plot.comparison(runs).axes[-1].get_xlabel()
    'cycle of period 2'
    """
    listed = check_named_runs(runs)
    until = _common_time(listed) if until is None else until
    heights = [0 if patterns is None else 1.3, 0.4 + 1.85 * len(runs)]
    figure = Figure(figsize=(12, sum(heights)), layout="constrained")
    body: Figure | SubFigure = figure
    if patterns is not None:
        top, body = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
        _show_stored(top, patterns, listed)
    grid = body.subplots(len(runs), 4, squeeze=False, width_ratios=[1, 2.6, 2.6, 1])

    for (name, run), (first, neurons, energies, last) in zip(runs.items(), grid, strict=True):
        state(run.start.reshape(run.network.shape), limits=limits_of(run), ax=first)
        first.set_ylabel(
            textwrap.fill(str(name), 14), fontsize="large", fontweight="bold", parse_math=False
        )
        raster(run, until=until, ax=neurons)
        energy(run, until=until, ax=energies).sharey(grid[0, 2])
        state(run, ax=last)
        ending = f"{run.verdict}\nat t = {run.time:g}" if run.time > until else run.verdict
        last.set_xlabel(ending if patterns is None else f"{ending}\n{describe_end(run, patterns)}")
        for timed in (neurons, energies):
            timed.set(xlim=(0, until), xlabel="time" if first is grid[-1, 0] else "")
    grid[0, 2].autoscale(axis="y")
    for ax, title in zip(grid[0], ["start", "states (dark is high)", "energy", "end"], strict=True):
        ax.set_title(title)
    return figure
