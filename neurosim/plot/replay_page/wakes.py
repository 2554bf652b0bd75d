"""The wakes that changed nothing. The log of flips lacks them, but the clock's seed gives them."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support.arrays import Flags, Ints
from neurosim.discrete.ticks import to_tick, to_ticks, to_times
from neurosim.model.population import leads_own_life
from neurosim.plot.replay_page import extent
from neurosim.plot.replay_page.layout import LARGEST_GRAPH
from neurosim.plot.replay_page.mail import Mail
from neurosim.results.run import Run


def with_own_life(run: Run) -> Flags:
    """The neurons that may not follow the clock. A class whose code is missing could be one."""
    classes = [type(kind.neuron) for kind in run._population.kinds]
    has_sends = run._sends is not None
    lives = [leads_own_life(cls) or (cls._is_missing and has_sends) for cls in classes]
    return np.array(lives)[run._population.kind_of]


def idle_wakes(run: Run, mail: Mail, ticks: Ints, neurons: Ints, until: int) -> dict[str, Any]:
    """Those of the clock's wakes through `until` that flipped nothing, with their fields."""
    is_living, log = with_own_life(run), run._history.flips
    if run._population.is_graded:  # at its fixed point, such a neuron still makes tiny steps
        until = min(until, to_tick(run.time))
    is_kept = (ticks <= until) & ~is_living[neurons]
    ticks, neurons = ticks[is_kept], neurons[is_kept]
    early = slice(log.ticks.searchsorted(until, "right"))
    is_own = ~np.isnan(log.fields[early])
    own_flips = pd.MultiIndex.from_arrays([log.ticks[early][is_own], log.neurons[early][is_own]])
    is_idle = ~pd.MultiIndex.from_arrays([ticks, neurons]).isin(own_flips)
    ticks, neurons = ticks[is_idle], neurons[is_idle]

    has_fields = run.network.size <= LARGEST_GRAPH
    fields = mail.fields(ticks, neurons) if has_fields else np.zeros(len(ticks))
    wakes = pd.DataFrame({"time": to_times(ticks), "neuron": neurons, "field": fields})
    if is_living.any() and run.has("wake_log"):
        logged = run.wake_log[is_living[run.wake_log["neuron"]] & ~run.wake_log["flipped"]]
        wakes = pd.concat([wakes, logged[to_ticks(logged["time"]) <= until]])
        wakes = wakes.sort_values("time", kind="stable")
    return {
        "times": wakes["time"].to_numpy(),
        "neurons": wakes["neuron"].to_numpy(np.int32),
        "fields": wakes["field"].to_numpy() if has_fields else None,
    }


def last_wake_shown(run: Run, clock_ticks: Ints) -> int:
    logged = to_ticks(run.wake_log["time"] if run.has("wake_log") else [])
    return min(extent.within(ticks, extent.MOST_WAKES) for ticks in (clock_ticks, logged))
