"""Does it matter who updates when, and how fresh their news is?

One noisy cue goes to one network five times. Only the timing differs.
"""

import itertools
from collections import Counter
from pathlib import Path

import neurosim as ns

NOISE = 0.35
ORDERS = 200
OUT = Path("results/asynchrony")

patterns = ns.example_patterns()
network = ns.hebb(patterns)


def orders(cue):
    """The same cue under Poisson clocks, again and again: only the order of waking changes."""
    return [ns.simulate(network, cue, seed=seed) for seed in range(ORDERS)]


def is_recall(run):
    return ns.describe_end(run, patterns) == "pattern 0"


# Most cues lie deep in one basin, where timing changes little. Draw until one lies on a border.
for tries in itertools.count(1):
    cue = ns.corrupt(patterns[0], NOISE, seed=tries)
    together = ns.simulate(network, cue, clock=ns.Synchronous())
    if together.outcome == "cycle":
        poisson = orders(cue)
        if 0 < sum(map(is_recall, poisson)) < ORDERS:
            break

recall = next(filter(is_recall, poisson))
runs = {
    "poisson": recall,
    "reordered": next(run for run in poisson if not is_recall(run)),
    "synchronous": together,
    # The same seed gives the same wakes, so these differ from the first run in their links alone.
    "delayed": ns.simulate(network, cue, links=ns.Links(delay=1), seed=recall.seed),
    "lossy": ns.simulate(network, cue, links=ns.Links(loss=0.3), seed=recall.seed),
}

table = ns.recall_table(runs, patterns)
ends = Counter(ns.describe_end(run, patterns) for run in poisson)
rises = table["rises"]
print(f"The cue is pattern 0 with {NOISE:.0%} of its pixels flipped (draw {tries}: on a border).\n")
print(table.to_string(float_format="{:.4g}".format, na_rep="-"), end="\n\n")
print(f"Recall: one neuron at a time, the cue becomes {table.loc['poisson', 'end']}.")
print(f"Cycle:  all at once, it never settles, and repeats every {together.period:g} steps.")
print(f"Order:  {ORDERS} orders give", ", ".join(f"{e} ({n})" for e, n in ends.most_common(3)), end=".\n")
print(
    f"Energy: it rises {rises['poisson']} times on fresh news, {rises['delayed']} times with delay "
    f"and {rises['lossy']} times with loss."
)

for name, run in runs.items():
    run.save(OUT / name)
ns.plot.comparison(runs, patterns).savefig(OUT / "asynchrony.png", dpi=120)
print(f"\nThe runs and asynchrony.png are in {OUT}/")
