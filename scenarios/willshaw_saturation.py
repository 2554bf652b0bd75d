"""When does Willshaw's memory fill up?

Storing a pattern switches weights on, and never off. Patterns with more ones switch on more
weights, until every cue returns all ones. Here, eight patterns of sixteen bits are stored, each as
its own output.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/willshaw_saturation")
SIZE, PATTERNS = 16, 8


def trial(active, seed):
    one = np.arange(SIZE) < active
    patterns = np.random.default_rng(seed).permuted(np.tile(one, (PATTERNS, 1)), axis=1)
    memory = ns.Willshaw(patterns)
    exact = (memory.recall(patterns) == patterns).all(axis=1).mean()
    return {"connectivity": memory.connectivity, "exact": exact, "saturated": memory.saturated}


trials = ns.sweep(trial, {"active": range(1, SIZE)}, repeats=300, seed=0)
table = trials.drop(columns="seed").groupby("active").mean()
table["theory"] = [
    ns.theory.willshaw_connectivity(SIZE, m, PATTERNS, auto=True) for m in table.index
]
failing = table.query("exact < 0.5").iloc[0]
columns = ["connectivity", "theory", "saturated", "exact"]
print(table[columns].to_string(float_format="{:.3f}".format))
print(f"\nMost cues fail at {failing.name} ones, with {failing.connectivity:.0%} of weights set.")

figure, ax = ns.plot.figure(panel=(6, 3.6))
ax.plot(table["theory"], label="weights set, in theory")
ax.plot(table["connectivity"], "ko", label="weights set")
ax.plot(table["exact"], marker="s", label="patterns recalled exactly")
ax.set(xlabel=f"ones in a pattern of {SIZE}", ylabel="share")
ax.legend(frameon=False, loc="center right")
ns.plot.save(figure, OUT / "willshaw_saturation.png")
print(f"The figure is in {OUT}")
