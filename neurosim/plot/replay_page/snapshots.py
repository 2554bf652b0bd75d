"""True states at chosen times, for the part of a run that a page has no room to show in full."""

from typing import Any

import numpy as np

from neurosim._support.arrays import Ints, States
from neurosim.discrete.ticks import to_tick, to_times
from neurosim.model.recording import check_record
from neurosim.plot.replay_page.extent import act_ticks
from neurosim.results.run import Run

_MOST_SNAPSHOTS, _MOST_BITS, _MOST_GRADED_VALUES = 1000, 4_000_000, 400_000


def snapshots(run: Run, after: int, until: int) -> dict[str, Any]:
    """Times in (`after`, `until`], with their packed states and their energies."""
    history, is_graded = run._history, run._population.is_graded
    ticks = _ticks(run, after, until, most_snapshots(run.network.size, is_graded))
    times = to_times(ticks)
    values = run.states(times).to_numpy()
    states = np.ascontiguousarray(values if is_graded else (values == 1).view(np.int8))
    is_cheaper_by_flips = 0 < len(history.flips.ticks) < states.size and not history.changes
    if is_cheaper_by_flips:
        first = history.population.energies(run.network, history.start[None])
        done = history.flips.ticks.searchsorted(ticks, "right")
        energies = np.append(first, history.replay().energies)[done]
    else:
        energies = history.energies_at(ticks, states)
    return {"times": times, "states": packed(states), "energies": energies}


def most_snapshots(size: int, is_graded: bool) -> int:
    return min(_MOST_SNAPSHOTS, (_MOST_GRADED_VALUES if is_graded else _MOST_BITS) // size)


def packed(states: States) -> States:
    return states.astype(np.float32) if states.dtype == float else np.packbits(states, axis=1)


def _ticks(run: Run, after: int, until: int, most: int) -> Ints:
    if after >= until:
        return np.empty(0, np.int64)
    stop = min(until, to_tick(run.time))
    if run.has("flips"):
        flips = run._flip_log.ticks
        flips = flips[flips.searchsorted(after, "right") :]
        choices = flips[np.diff(flips, prepend=-1) > 0]
        acts = np.unique(act_ticks(run))
        acts = _spread(acts[(acts > after) & (acts <= until)], most // 2)
    else:
        samples = check_record(run.record).samples
        assert samples is not None
        choices = np.arange(0, stop + 1, to_tick(samples.every))
        # The state is known only at the samples, and once it is frozen.
        acts = np.unique(act_ticks(run))
        acts = _spread(acts[(acts > stop) & (acts <= until)], most // 2)
    choices = np.append(acts, _spread(choices, most - 1 - len(acts)))
    return np.union1d(choices, [stop if stop > after else until])


def _spread(ticks: Ints, most: int) -> Ints:
    """At most so many of these ticks, from all parts of the list."""
    if len(ticks) <= most:
        return ticks
    # Evenly spaced snapshots could fall in step with a cycle, and show it standing still.
    shifts = np.random.default_rng(0).random(most)
    return ticks[((np.arange(most) + shifts) * len(ticks) / most).astype(int)]
