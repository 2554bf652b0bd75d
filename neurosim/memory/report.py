"""What became of stored patterns and of cues, in words and in tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim.kernels import goes_high
from neurosim.memory.patterns import overlap
from neurosim.model.network import Network, check_network
from neurosim.model.states import StateLike, pattern_rows
from neurosim.results.run import Run
from neurosim.studies.ends import by_nearness


def stability(network: Network, patterns: StateLike) -> pd.DataFrame:
    """A row per pattern: whether it is `stable`, how many neurons would flip, and its `margin`.

    The margin is the least of its neurons' fields, each counted as positive if it supports the
    pattern. A memory that is not stable cannot be recalled even from itself.
    """
    size = check_network(network).size
    highs = pattern_rows("patterns", patterns, size)
    fields = network._integers.fields(network._integers.sums(highs))
    flipping = np.count_nonzero(
        goes_high(fields, 0.0, highs, network._integers.rule.tie) != highs, axis=1
    )
    margins = (fields * (2 * highs - 1)).min(axis=1) + 0.0
    columns = {"stable": flipping == 0, "flipping": flipping, "margin": margins}
    return pd.DataFrame(columns).rename_axis("pattern")


def describe_end(run: Run, patterns: StateLike) -> str:
    """Name the state in which a run stopped: "pattern 2", "inverse of 2" or "3 off pattern 2"."""
    overlaps = overlap(run.state, patterns)
    nearest = int(by_nearness(overlaps)[0])
    name = f"pattern {nearest}" if overlaps[nearest] >= 0 else f"inverse of {nearest}"
    wrong = round(run.network.size * (1 - abs(overlaps[nearest])) / 2)
    return f"{wrong} off {name}" if wrong else name


def check_named_runs(runs: Mapping[str, Run]) -> list[Run]:
    listed = list(runs.values()) if isinstance(runs, Mapping) else []
    if not listed or not all(isinstance(run, Run) for run in listed):
        raise TypeError(f"runs must be a dict from names to runs; got {checks.show(runs)}")
    return listed


def recall_table(runs: Mapping[str, Run], patterns: StateLike) -> pd.DataFrame:
    """A row for each named run: outcome, period, end, time, flips, energy and rises.

    `end` is as in `describe_end`, and `rises` counts the instants at which the energy went up.
    """
    rows = [
        {
            "outcome": run.outcome,
            "period": np.nan if run.period is None else run.period,
            "end": describe_end(run, patterns),
            "time": run.time,
            "flips": int(run.trajectory["flips"].sum()),
            "energy": run.energy,
            "rises": int((run.trajectory["delta"] > 0).sum()),
        }
        for run in check_named_runs(runs)
    ]
    return pd.DataFrame(rows, pd.Index(list(runs), name="run"))
