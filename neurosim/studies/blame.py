"""Why the energy rose."""

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support.arrays import Floats, Ints
from neurosim._support.chunks import blocks, run_in_thread
from neurosim.discrete.ticks import to_times
from neurosim.results import logs
from neurosim.results.message_history import MessageHistory, StateHistory
from neurosim.results.run import Run, check_run

CAUSES = ("own", "external", "simultaneous", "in_flight", "lost")
OWN, EXTERNAL, SIMULTANEOUS, IN_FLIGHT, NEVER_HEARD = range(5)

MAX_ROWS = 50_000_000

_Shares = tuple[Ints, Ints, Ints, Floats]  # flip, cause, source, delta


def blame(run: Run) -> pd.DataFrame:
    """Split every flip that raised the energy among its causes: time, neuron, cause, source, delta.

    The rows of a flip add up to its `delta` in `run.flips`. When a neuron changes by D:

    - "own" is -D times its field: the step as it saw it. It is positive only through heat.
    - Each neighbour j adds -D * w_ij * (s_j - its view of j). The part from a flip of j in the same
      instant is "simultaneous". The rest is "in_flight" if a message that would correct the view
      was travelling, and otherwise "lost". Shares of zero are left out.
    - A flip by a user's process is "external".
    """
    check_run(run)
    network, log = run.network, run._flip_log
    if not network.strict:
        raise ValueError(
            "blame needs a strict network, in which only heat or old news can raise the energy; "
            "got one with strict=False"
        )
    deltas = logs.replay(network, run._start_bits, log).deltas
    rises = np.flatnonzero(deltas > 0)
    _check_room(len(rises), len(rises))
    steps = (2.0 * log.highs - 1) * (1 - network._coding.low)
    is_own = ~np.isnan(log.fields[rises])
    own_shares = np.where(is_own, -steps[rises] * log.fields[rises] + 0.0, deltas[rises])
    parts: list[_Shares] = [
        (rises, np.where(is_own, OWN, EXTERNAL), log.neurons[rises].astype(np.int64), own_shares)
    ]
    if is_own.any():
        parts += _neighbours_shares(run, rises[is_own], steps)

    flips, causes, sources, shares = (np.concatenate(column) for column in zip(*parts, strict=True))
    keys = causes, np.where(causes <= EXTERNAL, -1, sources), flips
    order = run_in_thread(lambda: np.lexsort(keys), len(flips))
    columns = {
        "time": to_times(log.ticks[flips[order]]),
        "neuron": log.neurons[flips[order]].astype(np.int64),
        "cause": pd.Index(CAUSES).take(causes[order]),
        "source": sources[order],
        "delta": shares[order],
    }
    return pd.DataFrame(columns)


def _neighbours_shares(run: Run, rises: Ints, steps: Floats) -> list[_Shares]:
    network, log, truth = run.network, run._flip_log, StateHistory(run)
    history = MessageHistory(run, truth, int(log.ticks[rises[-1]]))
    wiring, gap = network._integers.wiring, 1 - network._coding.low
    parts: list[_Shares] = []
    for part in blocks(len(rises), 1 + len(wiring.weights) // network.size):
        heard = sparse.coo_array(
            network._integers.incoming(log.neurons[rises[part]].astype(np.int64))
        )
        flips, senders, links = rises[part][heard.row], heard.col.astype(np.int64), heard.data - 1
        ticks, listeners = log.ticks[flips], log.neurons[flips].astype(np.int64)
        earlier = truth.before(senders, log.ticks.searchsorted(ticks))
        views, is_coming = history.views(ticks, links, senders, listeners, earlier)
        for errors, causes in (
            (truth.before(senders, flips) - earlier, np.full(len(flips), SIMULTANEOUS)),
            (earlier - views, np.where(is_coming, IN_FLIGHT, NEVER_HEARD)),
        ):
            if (wrong := np.flatnonzero(errors)).size:
                weights = (
                    np.ravel(network._numerators[listeners[wrong], senders[wrong]])
                    / network.divisor
                )
                shares = -steps[flips[wrong]] * weights * errors[wrong] * gap
                parts.append((flips[wrong], causes[wrong], senders[wrong], shares))
        _check_room(len(rises) + sum(len(shares[0]) for shares in parts), len(rises))
    return parts


def _check_room(rows: int, rises: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(
            f"blame gives at most {MAX_ROWS:,} rows, and this run's {rises:,} rises have more. "
            "Simulate it with a smaller until"
        )
