"""Report whether stored patterns are stable, and where runs from cues have ended."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim.memory.patterns import overlap
from neurosim.model.network import Network, check_network
from neurosim.model.states import StateLike, pattern_bits
from neurosim.results.run import Run
from neurosim.studies.ends import UNDECIDED, by_nearness, decided_bits


def stability(network: Network, patterns: StateLike) -> pd.DataFrame:
    """Test whether each pattern is a fixed point of the network, and by what margin.

    A pattern that is not stable cannot be recalled exactly, even from a cue without noise.

    Parameters
    ----------
    network : Network
    patterns : array or strings
        One pattern or many.

    Returns
    -------
    DataFrame
        A row per pattern, with three columns.

        - `stable`: whether no neuron would flip at temperature 0.
        - `flipping`: how many neurons would flip.
        - `margin`: the smallest aligned local field. A neuron's field counts as positive if it
          supports the neuron's value in the pattern, and as negative if it opposes that value.

    Examples
    --------
    >>> patterns = ["++--", "+-+-"]
    >>> ns.stability(ns.hebb(patterns), patterns)
             stable  flipping  margin
    pattern
    0          True         0     0.5
    1          True         0     0.5
    """
    highs = check_network(network)._pattern_rows("patterns", patterns) == 1
    supports = np.where(highs, 1, -1) * network.field(highs)
    flips_at_tie = {"high": ~highs, "low": highs, "keep": False}[network.tie]
    flipping = np.count_nonzero(np.where(supports == 0, flips_at_tie, supports < 0), axis=1)
    margins = supports.min(axis=1) + 0.0  # adding zero turns -0.0 into 0.0
    columns = {"stable": flipping == 0, "flipping": flipping, "margin": margins}
    return pd.DataFrame(columns).rename_axis("pattern")


def describe_end(run: Run | StateLike, patterns: StateLike) -> str:
    """Name a run's last state, or any state: "pattern 2", "inverse of 2" or "3 off pattern 2".

    The name refers to the pattern or inverse at the smallest Hamming distance. "3 off" means that
    three neurons differ from it.

    Parameters
    ----------
    run : Run or state
    patterns : array or strings
        The stored patterns. They are numbered from 0.

    Returns
    -------
    str
        A graded value counts as the nearer extreme. If some are within 1% of the middle, as at a
        low gain, the text counts those instead: "12 undecided".

    Examples
    --------
    >>> patterns = ["+++---", "+-+-+-"]
    >>> ns.describe_end(ns.simulate(ns.hebb(patterns), "+++---"), patterns)
    'pattern 0'
    >>> ns.describe_end("-+-+--", patterns)
    '1 off inverse of 1'
    """
    state: Any = run
    if not np.iterable(state) and hasattr(state, "state"):  # a Series may have the label "state"
        network, state = state.network, state.state
        patterns = network._pattern_rows("patterns", patterns)
        if state.dtype == float:
            bits = decided_bits(network._coding, state)
            if undecided := np.count_nonzero(bits == UNDECIDED):
                return f"{undecided} undecided"
            state = bits
    overlaps = overlap(state, patterns)
    nearest = int(by_nearness(overlaps)[0])
    name = f"pattern {nearest}" if overlaps[nearest] >= 0 else f"inverse of {nearest}"
    wrong = round(pattern_bits("state", state)[0].size * (1 - abs(overlaps[nearest])) / 2)
    return f"{wrong} off {name}" if wrong else name


def check_named_runs(runs: Mapping[str, Run]) -> list[Run]:
    listed = list(runs.values()) if isinstance(runs, Mapping) else []
    if not listed or not all(isinstance(run, Run) for run in listed):
        raise TypeError(f"runs must be a dict from names to runs; got {checks.show(runs)}")
    return listed


def recall_table(runs: Mapping[str, Run], patterns: StateLike) -> pd.DataFrame:
    """Compare named runs in a table: outcome, period, end, time, flips, energy and rises.

    Parameters
    ----------
    runs : dict
        From a name to a `Run` whose flips were recorded.
    patterns : array or strings
        The stored patterns.

    Returns
    -------
    DataFrame
        A row per run. `end` names the last state, as `describe_end` does. `flips` counts the flips,
        and `rises` counts the instants at which the energy went up.

    Examples
    --------
    >>> three = ns.hebb(["-+-"])
    >>> orders = {"middle first": ns.Order([1]), "outer first": ns.Order([0, 2])}
    >>> runs = {name: ns.simulate(three, "---", clock=order) for name, order in orders.items()}
    >>> ns.recall_table(runs, ["-+-"])[["end", "flips"]]
                           end  flips
    run
    middle first     pattern 0      1
    outer first   inverse of 0      2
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
