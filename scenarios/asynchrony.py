"""Does it matter who updates when, and how fresh their news is?

The same network gets the same noisy cue five times. Only the timing differs.
"""

from collections import Counter
from pathlib import Path

import neurosim as ns

SEED = 0
ORDERS = 100
DELAY, LOSS = 1, 0.9
OUT = Path("results/asynchrony")

heart, _, cross, *_ = ns.example_patterns()
patterns = [heart, cross]
network = ns.hebb(patterns)

# Deep inside a basin of attraction, timing has little effect. So put the cue on the border: flip
# exactly half of the pixels in which the heart and the cross differ, and a fifth of the others.
cue, differing = heart.copy(), heart != cross
cue[differing] = ns.corrupt(heart[differing], 0.5, seed=SEED)
cue[~differing] = ns.corrupt(heart[~differing], 0.2, seed=SEED)

# Under Poisson clocks, a different seed changes only the times at which neurons wake.
orders = [ns.simulate(network, cue, seed=SEED + k) for k in range(ORDERS)]
ends = [ns.describe_end(run, patterns) for run in orders]
recall = orders[ends.index("pattern 0")]

runs = {
    "poisson": recall,
    "reordered": next(run for run in orders if (run.state != recall.state).any()),
    "synchronous": ns.simulate(network, cue, clock=ns.Synchronous(), seed=SEED),
    # The same seed gives the same wake times, so these two differ from the first only in links.
    "delayed": ns.simulate(network, cue, links=ns.Links(delay=DELAY), seed=recall.seed),
    "lossy": ns.simulate(network, cue, links=ns.Links(loss=LOSS), seed=recall.seed),
}

table = ns.recall_table(runs, patterns)
rises, together = table["rises"], runs["synchronous"]
tally = ", ".join(f"{count} in {end}" for end, count in Counter(ends).most_common())
print(f"The cue differs from pattern 0 in {(cue != heart).sum()} pixels, ", end="")
print(f"and from pattern 1 in {(cue != cross).sum()}: it lies on the border between them.\n")
print(table.to_string(float_format="{:.4g}".format, na_rep="-"))
print(f"""
Recall: one neuron at a time, the cue can become {table["end"]["poisson"]}.
Order:  of {ORDERS} orders of waking, the ends are {tally}.
Cycle:  all at once, the outcome is a {together.outcome} of period {together.period:g}.
Energy: it rises {rises["poisson"]} times without delay, {rises["delayed"]} with a delay \
of {DELAY}, and {rises["lossy"]} with {LOSS:.0%} loss.
""")

for name, run in runs.items():
    run.save(OUT / name)
ns.plot.save(ns.plot.comparison(runs, patterns), OUT / "asynchrony.png")
two = {name: runs[name] for name in ("poisson", "delayed")}
ns.plot.replay(two, OUT / "asynchrony.html", title="The same wakes, on fresh news and on old")
print(f"The runs, asynchrony.png and the replay asynchrony.html are in {OUT}")
