"""Why the energy rose."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import limits
from neurosim._support.arrays import Floats, Ints
from neurosim._support.chunks import blocks, run_in_thread
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.discrete.ticks import to_times
from neurosim.results.message_history import MessageHistory, Period
from neurosim.results.run import Run, check_run

CAUSES = ("own", "external", "simultaneous", "in_flight", "lost", "unsent", "pathway")
OWN, EXTERNAL, SIMULTANEOUS, IN_FLIGHT, NEVER_HEARD, UNSENT, PATHWAY = range(7)


_Shares = tuple[Ints, Ints, Ints, Floats]  # flip, cause, source, delta


def blame(run: Run) -> pd.DataFrame:
    """Split each flip that raised the energy among its causes.

    When neuron i changes by D, the causes are these. Shares of zero are left out, except "own".

    - "own" is the change of energy as the neuron saw it: -D times its field, plus the change in a
      graded neuron's own term. For the ordinary neuron, only heat makes it positive.
    - Each neighbour j adds -D * w_ij * (s_j - the view of j). The part from a flip of j in the same
      instant is "simultaneous". The rest is "in_flight" if a message that would correct the view
      was on its way. It is "unsent" if j held the news back, did not send it, or sent another
      value. Otherwise it is "lost".
    - "pathway" is D times what the pathways added to the field, which the energy does not include.
    - "external" is a flip by one of your processes.

    Parameters
    ----------
    run : Run
        Of a strict network, with its flips recorded.

    Returns
    -------
    DataFrame
        Columns: time, neuron, cause, source, delta. The rows of a flip add up to its `delta` in
        `run.flips`. `source` is the neighbour, or else the neuron itself.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.blame(ns.simulate(rivals, "++", clock=ns.Order([0, 1]), links=ns.Links(delay=2)))
       time  neuron      cause  source  delta
    0   2.0       1        own       1   -2.0
    1   2.0       1  in_flight       0    4.0
    """
    log, states = check_run(run)._flip_log, run._history
    if not run.network.strict:
        raise ValueError(
            "blame needs a strict network, in which only heat or old news can raise the energy; "
            "got one with strict=False"
        )
    if not run.network._is_pairwise:
        run.network._require_matrix("blame")
    deltas = states.replay().deltas
    rises = np.flatnonzero(deltas > 0)
    limits.BLAME_ROWS.check(len(rises))
    values, neurons = run.network._coding.values, log.neurons[rises].astype(np.int64)
    new, old = values(log.states), values(states.earlier_states())
    own_shares = -(new - old)[rises] * log.fields[rises] + 0.0
    if states.population.is_graded:
        own_energies = states.population.own_energies
        own_shares += own_energies(new[rises], neurons) - own_energies(old[rises], neurons)
    is_own = ~np.isnan(own_shares)
    parts: list[_Shares] = [
        (
            rises,
            np.where(is_own, OWN, EXTERNAL),
            neurons,
            np.where(is_own, own_shares, deltas[rises]),
        )
    ]
    if is_own.any():
        history, rows = MessageHistory(run, int(log.ticks[rises[is_own][-1]])), len(rises)
        for period in history.periods():
            flips = rises[is_own][
                slice(*rises[is_own].searchsorted([period.flips.start, period.flips.stop]))
            ]
            for part in blocks(len(flips), 1 + period.routing.link_count // run.network.size):
                for found in _shares_of_others(
                    history, period, flips[part], new[flips[part]] - old[flips[part]]
                ):
                    parts.append(found)
                    limits.BLAME_ROWS.check(rows := rows + len(found[0]))

    flips, causes, sources, shares = (np.concatenate(column) for column in zip(*parts, strict=True))
    keys = causes, np.where(np.isin(causes, (OWN, EXTERNAL, PATHWAY)), -1, sources), flips
    order = run_in_thread(lambda: np.lexsort(keys), len(flips))
    columns = {
        "time": to_times(log.ticks[flips[order]]),
        "neuron": log.neurons[flips[order]].astype(np.int64),
        "cause": pd.Index(CAUSES).take(causes[order]),
        "source": sources[order],
        "delta": shares[order],
    }
    return pd.DataFrame(columns)


def _shares_of_others(
    history: MessageHistory, period: Period, flips: Ints, steps: Floats
) -> Iterator[_Shares]:
    log, heard = history.states.flips, history.heard_by(flips)
    ticks, neurons = log.ticks[flips], log.neurons[flips].astype(np.int64)
    added = np.zeros(len(flips))  # to the field, by the pathways
    for route in history.routes:
        views = route.views(period, ticks, neurons, heard, flips)
        wakes, senders = views.wakes, views.senders
        if not wakes.size:
            continue
        weights = _weights(history, period, route.route.pathway, neurons[wakes], senders)
        if route.route.pathway:
            np.add.at(added, wakes, weights * views.values)
            continue
        earlier = history.states.values_before(senders, heard[wakes])
        latest = history.states.values_before(senders, flips[wakes])
        for errors, causes in (
            (latest - earlier, np.full(len(wakes), SIMULTANEOUS)),
            (
                earlier - views.values,
                np.select([views.is_coming, views.is_unsent], [IN_FLIGHT, UNSENT], NEVER_HEARD),
            ),
        ):
            wrong = np.flatnonzero(errors)
            shares = -steps[wakes[wrong]] * weights[wrong] * errors[wrong]
            yield flips[wakes[wrong]], causes[wrong], senders[wrong], shares
    felt = np.flatnonzero(np.abs(added) > period.routing.rule.margins[neurons])
    yield flips[felt], np.full(len(felt), PATHWAY), neurons[felt], steps[felt] * added[felt]


def _weights(
    history: MessageHistory, period: Period, pathway: int, listeners: Ints, senders: Ints
) -> Floats:
    if isinstance(integers := period.routing.first, OverlapNetwork):
        return integers.weights_of(listeners, senders)
    matrix: Any = (
        history.run.pathways[pathway - 1].weights if pathway else period.network._numerators
    )
    return np.ravel(matrix[listeners, senders]) / (1 if pathway else period.network.divisor)
