"""Does a dense memory bear delay better than Hebb's?

Every memory gets the same cues, starts and wake times.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/dense_under_delay")
SIZE = 100
SETS = 10  # of patterns
DELAYS = [0, 1, 2, 4, 8, 16]
MEMORIES = {  # the power, and how many patterns are stored; a power of 2 is Hebb's rule
    "Hebb, 10 patterns": (2, 10),
    "power 3, 10 patterns": (3, 10),
    "exponential, 10 patterns": ("exp", 10),
    "power 3, 330 patterns": (3, 330),
}


def measure(seed, rule, delay):
    power, count = MEMORIES[rule]
    patterns = np.random.default_rng(seed).choice([-1, 1], (count, SIZE))
    network, wanted = ns.dense_memory(patterns, power), patterns[:10].repeat(4, axis=0)
    cues = [ns.corrupt(pattern, 0.25, seed=k) for k, pattern in enumerate(wanted)]
    timing = {"links": ns.Links(delay=delay), "until": 40 * (1 + delay), "seed": seed}
    ends = ns.ensemble(network, cues, **timing).states
    outcomes = ns.ensemble(network, "random", runs=40, **timing).runs["outcome"]
    return {
        "recalled": (ends == wanted).all(axis=1).mean(),
        "unsettled": (outcomes == "limit").mean(),
    }


table = ns.sweep(measure, {"rule": list(MEMORIES), "delay": DELAYS}, repeats=SETS, seed=0)
titles = {"recalled": "cues with 25% noise", "unsettled": "random starts"}
figure, axes = ns.plot.figure(columns=2, sharey=True)
shares = {}
for ax, (column, title) in zip(axes, titles.items(), strict=True):
    groups = table.groupby(["delay", "rule"])[column]
    shares[column], errors = groups.mean().unstack()[list(MEMORIES)], groups.sem().unstack()
    print(f"The share of {title} that end {column}:\n{shares[column].T.round(2)}\n")
    for rule in MEMORIES:
        ax.errorbar(DELAYS, shares[column][rule], errors[rule], marker="o", label=rule)
    ax.set(xlabel="delay", ylabel=f"share {column}", title=title)
axes[1].legend()
ns.plot.save(figure, OUT / "dense_under_delay.png")
print(f"The figure is in {OUT}")
