"""The saved form of a `Sample`. It holds every table, so nothing has to be played again."""

from typing import Any

import pandas as pd

from neurosim.results import serial, storage
from neurosim.studies.plan import Plan
from neurosim.studies.sampling.convergence import Measurement
from neurosim.studies.sampling.moments import Estimate

KEPT_FRAMES = ("summary",)


def write(
    path: storage.PathLike,
    seed: int,
    plan: Plan,
    found: Measurement,
    frames: dict[str, pd.DataFrame],
) -> None:
    arrays: serial.Arrays = {"seeds": plan.seeds}
    arrays |= {"r_hats": found.r_hats, "disagreements": found.disagreements}
    for name, (mean, error) in found.estimates.items():
        arrays |= {f"{name}.mean": mean, f"{name}.error": error}
    facts: dict[str, Any] = {"network": plan.network, "start": plan.start, **plan.options}
    facts |= {"seed": seed, "burn_in": found.burn_in, "until": found.until}
    facts |= {"tables": tuple(found.estimates)}
    facts = {name: serial.encode(value, name, arrays) for name, value in facts.items()}
    columns = {name: frame.reset_index() for name, frame in frames.items()}
    storage.write(path, storage.Contents("sample", facts, arrays, columns))


def read(contents: storage.Contents) -> tuple[int, Plan, Measurement]:
    """The seed, the plan and the measurement that `write` was given."""
    arrays = contents.arrays
    options = {name: serial.decode(value, arrays) for name, value in contents.facts.items()}
    network, start, seed = (options.pop(name) for name in ("network", "start", "seed"))
    burn_in, until, tables = (options.pop(name) for name in ("burn_in", "until", "tables"))
    estimates = {name: Estimate(arrays[f"{name}.mean"], arrays[f"{name}.error"]) for name in tables}
    summary = contents.frames["summary"].set_index("observable")
    agreement = arrays["r_hats"], arrays["disagreements"]
    found = Measurement(burn_in, until, estimates, *agreement, summary)
    return seed, Plan(network, start, options, arrays["seeds"]), found
