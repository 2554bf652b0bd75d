"""Everything that the page knows of its runs, as plain values and arrays."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support.arrays import Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT, to_tick, to_time, to_times
from neurosim.engines.batch import Batch
from neurosim.plot.replay_page import extent
from neurosim.plot.replay_page.layout import LARGEST_GRAPH, labels_of, layouts
from neurosim.plot.replay_page.mail import Mail, most_broadcasts
from neurosim.plot.replay_page.rises import explained_rises
from neurosim.plot.replay_page.settings import settings_in_words
from neurosim.plot.replay_page.snapshots import snapshots
from neurosim.results.run import Run

Data = dict[str, Any]

_MOST_TEMPERATURES = 10_000
# The page fills in {time}, so that all its times are rounded in the same way.
_ENDINGS = {
    "fixed_point": "A fixed point: no neuron will ever flip again.",
    "stale": "Stuck on stale news: a neuron would flip if it knew the truth, but it never will.",
    "cycle": "A {run.verdict}: this repeats for ever.",
    "limit": "The run was stopped at t = {{time}}, without having settled.",
}


def page_data(runs: dict[str, Run], cities: Any = None) -> Data:
    drawings = {name: layouts(run.network, cities) for name, run in runs.items()}
    labels = {name: labels_of(run.network, drawings[name]) for name, run in runs.items()}
    batches = {name: extent.batch_of(run) for name, run in runs.items()}
    end = max(extent.last_tick(run, batches[name]) for name, run in runs.items()) or TICKS_PER_UNIT
    return {
        "end": to_time(end),
        "runs": [
            {"name": name, "layouts": drawings[name], "labels": labels[name]}
            | _facts(run, batches[name], end)
            | _events(run, batches[name], end, labels[name])
            for name, run in runs.items()
        ],
    }


def _facts(run: Run, batch: Batch, end: int) -> Data:
    network, levels = run.network, batch.levels
    count = levels.ticks.searchsorted(end, "right")
    is_told = bool(run.temperature) and count <= _MOST_TEMPERATURES
    return {
        "size": network.size,
        "symbols": ["0", "1"] if network.units == "binary" else ["\N{MINUS SIGN}", "+"],
        "settings": settings_in_words(run, batch),
        "start": run._history.start.astype(np.uint8),
        "clamp": np.isin(np.arange(network.size), run.clamp).astype(np.uint8),
        "wait": extent.mean_wait(batch) / TICKS_PER_UNIT,
        "delay": batch.routing.typical_delay / TICKS_PER_UNIT,
        "viewsAreTrue": batch.routing.is_perfect and set(_acts(run)["actionNames"]) <= {"flip"},
        "temperatures": {
            "times": to_times(levels.ticks[: count * is_told]),
            "values": levels.temperatures[: count * is_told].astype(np.float64),
        },
        "ending": {"time": run.time, "text": _ending(run, batch)},
    }


def _ending(run: Run, batch: Batch) -> str:
    if run.frozen and to_tick(run.time) < batch.cold_from:
        end = "stuck on stale news" if run.outcome == "stale" else "at a fixed point"
        return f"The heat happens to flip nothing more, and the run ends {end}."
    return _ENDINGS[run.outcome].format(run=run)


def _events(original: Run, batch: Batch, end: int, labels: list[str] | None) -> Data:
    run, known = extent.logged(original, batch, end)
    wake_ticks, wakers = extent.first_wakes(run, known)
    full = extent.last_full_tick(run, batch, known, wake_ticks, most_broadcasts(batch))
    start, wakes_until = run._up_to(full), extent.within(wake_ticks, extent.MOST_WAKES)
    flips, steps, mail = start.flips, start.trajectory, Mail(start, full)
    rise_times, sentences = explained_rises(start, labels)
    acts_until = min(known, extent.within(extent.act_ticks(run), extent.MOST_ACTS))
    kept = wake_ticks <= min(full, wakes_until)
    # The neurons whose views matter most are those that went uphill, and then those that flipped.
    favourites = flips["neuron"].to_numpy()[np.argsort(flips["delta"] <= 0, kind="stable")]
    return {
        "knownUntil": to_time(known),
        "fullUntil": to_time(full),
        "wakesUntil": to_time(min(full, wakes_until)),
        "actsUntil": to_time(acts_until),
        "hasFlips": run.has("flips"),
        "flips": {
            "times": flips["time"].to_numpy(),
            "neurons": flips["neuron"].to_numpy(np.int32),
            "fields": flips["field"].to_numpy(),
            "trueFields": flips["true_field"].to_numpy(),
        },
        "energies": {"times": steps["time"].to_numpy(), "values": steps["energy"].to_numpy()},
        "rises": {"times": rise_times, "sentences": sentences},
        "idleWakes": _idle_wakes(start, mail, wake_ticks[kept], wakers[kept]),
        "acts": _acts(run._up_to(acts_until)),
        "mail": mail.columns(favourites),
        "snapshots": snapshots(run, full, known),
    }


def _idle_wakes(run: Run, mail: Mail, ticks: Ints, neurons: Ints) -> Data:
    log = run._flip_log
    is_own = ~np.isnan(log.fields)
    own_flips = pd.MultiIndex.from_arrays([log.ticks[is_own], log.neurons[is_own]])
    is_idle = ~pd.MultiIndex.from_arrays([ticks, neurons]).isin(own_flips)
    ticks, neurons = ticks[is_idle], neurons[is_idle]
    return {
        "times": to_times(ticks),
        "neurons": neurons.astype(np.int32),
        "fields": mail.fields(ticks, neurons) if run.network.size <= LARGEST_GRAPH else None,
    }


def _acts(run: Run) -> Data:
    """What processes did, in the order in which they did it."""
    none = pd.DataFrame(columns=["time", "action", "neuron", "to"])
    acts = run.interventions if run.has("interventions") else none
    actions, names = pd.factorize(acts["action"])
    return {
        "times": acts["time"].to_numpy(np.float64),
        "actions": actions.astype(np.uint8),
        "actionNames": list(names),
        "neurons": acts["neuron"].to_numpy(np.int32),
        "targets": acts["to"].to_numpy(np.int32, na_value=-1),
    }
