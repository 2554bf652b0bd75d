"""True states at chosen times, for the part of a run that a page has no room to show in full."""

from typing import Any

import numpy as np

from neurosim._support.arrays import Ints
from neurosim.discrete.ticks import to_tick, to_times
from neurosim.model.recording import check_record
from neurosim.plot.replay_page.extent import act_ticks
from neurosim.results.run import Run

_MOST_SNAPSHOTS, _MOST_BITS = 1000, 4_000_000


def snapshots(run: Run, after: int, until: int) -> dict[str, Any]:
    """Times in (`after`, `until`], with their packed states and their energies."""
    network = run.network
    ticks = _ticks(run, after, until, min(_MOST_SNAPSHOTS, _MOST_BITS // network.size))
    times = to_times(ticks)
    bits = (run.states(times).to_numpy() == 1).view(np.int8)
    if run.has("flips") and 0 < len(run._flip_log.ticks) < bits.size:  # the cheaper way
        energies = run._history.replay().energies
        done = run._flip_log.ticks.searchsorted(ticks, "right")
        energies = np.append(network.energy(run.start), energies)[done]
    else:
        energies = network._energies(np.ascontiguousarray(bits))
    return {"times": times, "states": np.packbits(bits, axis=1), "energies": energies}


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
        acts = choices[:0]  # the state is known only at the samples
    choices = np.append(acts, _spread(choices, most - 1 - len(acts)))
    return np.union1d(choices, [stop if stop > after else until])


def _spread(ticks: Ints, most: int) -> Ints:
    """At most so many of these ticks, from all parts of the list."""
    if len(ticks) <= most:
        return ticks
    # Evenly spaced snapshots could fall in step with a cycle, and show it standing still.
    shifts = np.random.default_rng(0).random(most)
    return ticks[((np.arange(most) + shifts) * len(ticks) / most).astype(int)]
