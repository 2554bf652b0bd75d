"""Does a network hold fewer patterns when its news is late or lost?

Every point has the same patterns, cues and wake times, so the curves differ only in their links.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/capacity_under_delay")
TRIALS = 10


def curve(seed, delay=0, loss=0):
    options = {"noise": 0.25, "links": ns.Links(delay, loss), "until": 100 * (1 + delay)}
    return ns.capacity(
        ns.hebb, 200, np.arange(0.02, 0.21, 0.02), trials=TRIALS, seed=seed, **options
    )


figure, axes = ns.plot.figure(columns=2, sharey=True)
halves = {}
for ax, (name, values) in zip(
    axes, {"delay": [0, 0.5, 2, 8], "loss": [0, 0.3, 0.6, 0.9]}.items(), strict=True
):
    table = ns.sweep(curve, {name: values}, seed=0)
    halves[name] = {value: ns.half_load(part) for value, part in table.groupby(name)}
    found = ", ".join(f"{load:.3f} at {value:g}" for value, load in halves[name].items())
    print(f"The load at which half the cues are recalled, by {name}: {found}")
    ns.plot.capacity(table, by=name, theory=False, ax=ax).set_title("cues with 25% noise")
ns.plot.save(figure, OUT / "capacity_under_delay.png")
print(f"The figure is in {OUT}")
