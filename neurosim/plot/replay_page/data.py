"""Everything that the page knows of its runs, as plain values and arrays."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim.discrete.ticks import TICKS_PER_UNIT, to_tick, to_time, to_times
from neurosim.engines.batch import Batch
from neurosim.model.network import Network
from neurosim.plot.replay_page import extent, wakes
from neurosim.plot.replay_page.layout import graph_weights, groups_of, labels_of, layouts
from neurosim.plot.replay_page.mail import Mail, most_broadcasts, page_values
from neurosim.plot.replay_page.rises import explained_rises
from neurosim.plot.replay_page.settings import settings_in_words
from neurosim.plot.replay_page.snapshots import snapshots
from neurosim.results.run import Run

Data = dict[str, Any]

_MOST_TEMPERATURES = 10_000
_ACTS_THAT_KEEP_VIEWS = {"flip", "set_thresholds", "set_temperature"}
# The page fills in {time}, so that all its times are rounded in the same way.
_ENDINGS = {
    "fixed_point": "A fixed point: no neuron will ever flip again.",
    "stale": "Stuck on stale news: a neuron would flip if it knew the truth, but it never will.",
    "cycle": "A {run.verdict}: this repeats for ever.",
    "limit": "The run was stopped at t = {{time}}, without having settled.",
}


def page_data(runs: dict[str, Run], cities: Any = None) -> Data:
    drawings = {
        name: layouts(run.network, cities, run._population.is_graded) for name, run in runs.items()
    }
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


def symbols_of(network: Network) -> list[str]:
    return ["0", "1"] if network.units == "binary" else ["\N{MINUS SIGN}", "+"]


def _facts(run: Run, batch: Batch, end: int) -> Data:
    network, levels = run.network, batch.levels
    count = levels.ticks.searchsorted(end, "right")
    is_told = bool(levels.temperatures.any()) and count <= _MOST_TEMPERATURES
    has_own_lives = bool(wakes.with_own_life(run).any())
    return {
        "size": network.size,
        "symbols": symbols_of(network),
        "settings": settings_in_words(run, batch),
        "start": page_values(run, run.start),
        "isGraded": run._population.is_graded,
        "low": network._coding.low,
        "hasOwnLives": has_own_lives,
        "groups": groups_of(run),
        "pathwayCount": len(run.pathways),
        "clamp": np.isin(np.arange(network.size), run.clamp).astype(np.uint8),
        "wait": extent.mean_wait(batch) / TICKS_PER_UNIT,
        "viewsAreTrue": batch.routing.is_perfect
        and not has_own_lives
        and not any(cls._is_missing and not run.has("flips") for cls in run._population.classes)
        and set(_acts(run)["actionNames"]) <= _ACTS_THAT_KEEP_VIEWS,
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
    if run.outcome == "fixed_point" and run._population.is_graded:
        return "A fixed point: the values have settled."
    return _ENDINGS[run.outcome].format(run=run)


def _events(original: Run, batch: Batch, end: int, labels: list[str] | None) -> Data:
    run, known = extent.logged(original, batch, end)
    wake_ticks, wakers = extent.first_wakes(batch, known)
    weights, weights_until = graph_weights(run)
    same_links_until = extent.last_tick_with_first_links(run)
    longest = min(known, weights_until, same_links_until)
    full = extent.last_full_tick(run, batch, longest, wake_ticks, most_broadcasts(batch))
    start, wakes_until = run._up_to(full), min(full, wakes.last_wake_shown(run, wake_ticks))
    flips, steps, mail = start.flips, start.trajectory, Mail(start, full)
    rise_times, sentences = explained_rises(start, labels)
    acts_until = min(known, extent.within(extent.act_ticks(run), extent.MOST_ACTS))
    # The neurons whose views matter most are those that went uphill, and then those that flipped.
    favourites = flips["neuron"].to_numpy()[np.argsort(flips["delta"] <= 0, kind="stable")]
    return {
        "knownUntil": to_time(known),
        "fullUntil": to_time(full),
        "wakesUntil": to_time(wakes_until),
        "weightsUntil": to_time(min(known, weights_until)),
        "linksChange": full == same_links_until,
        "lacksOwnWakes": bool(wakes.with_own_life(run).any()) and not run.has("wake_log"),
        "weights": weights,
        "actsUntil": to_time(acts_until),
        "hasFlips": run.has("flips"),
        "flips": {
            "times": flips["time"].to_numpy(),
            "neurons": flips["neuron"].to_numpy(np.int32),
            "values": page_values(run, flips["value"].to_numpy()),
            "fields": flips["field"].to_numpy(),
            "trueFields": flips["true_field"].to_numpy(),
        },
        "energies": {"times": steps["time"].to_numpy(), "values": steps["energy"].to_numpy()},
        "rises": {"times": rise_times, "sentences": sentences},
        "idleWakes": wakes.idle_wakes(run, mail, wake_ticks, wakers, wakes_until),
        "acts": _acts(run._up_to(acts_until)),
        "mail": mail.columns(favourites),
        "snapshots": snapshots(run, full, known),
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
        "neurons": acts["neuron"].to_numpy(np.int32, na_value=-1),
        "values": acts["value"].to_numpy(np.float64) if "value" in acts else None,
        "targets": acts["to"].to_numpy(np.int32, na_value=-1),
    }
