"""If you choose who wakes when, how little delay do you need to keep a network from settling?

Random orders always settle here. But an adversary picks the worst order, and any delay is enough.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/adversary")
RUNS = 100000
SHORT_DELAY = 0.01

rivals = ns.Network([[0, -1], [-1, 0]])
questions = {
    "two rivals": (rivals, "++"),
    "one memory": (ns.hebb(["-+-"]), "---"),
    "a harder one": (ns.Network([[0, 3, 3], [3, 0, -2], [3, -2, 0]], [0, 2, 1], tie="keep"), "-++"),
}

figure, grid = ns.plot.figure(2, 3, panel=(3.8, 2.2), sharex=True)
runs = {}
for (top, bottom), (name, (network, start)) in zip(grid.T, questions.items(), strict=True):
    worst = ns.worst_case(network, start)
    run = runs[name] = worst.run(until=24, stop_early=False, record="wakes")
    print(f"{name}, from {start}: the least delay is {worst.delay}\n  {worst.order}")
    ns.plot.raster(run, ax=top).images[0].set_alpha(0.3)
    top.plot(run.wake_log["time"], run.wake_log["neuron"], "k.")
    top.set(xlabel="", title=f"{name}: delay {worst.delay}")
    ns.plot.energy(run, ax=bottom)

# Only the ratio of the delay to the time between wakes matters, so the order can be sped up.
links = ns.Links(SHORT_DELAY)
worst = ns.worst_case(rivals, "++")
step = SHORT_DELAY / worst.delay
times = step * np.arange(1, len(worst.order.neurons) + 1)
hurried = ns.Order(worst.order.neurons, times, repeat=True, period=step * worst.order.period)
attacked = ns.simulate(rivals, "++", clock=hurried, links=links)
outcomes = ns.ensemble(rivals, "++", runs=RUNS, links=links, seed=0).runs["outcome"]
settled = (outcomes == "fixed_point").sum()
print(f"\nTwo rivals with a delay of {SHORT_DELAY}: {settled:,} of {RUNS:,} random runs settle.")
print(f"The worst order, sped up to fit that delay, ends as a {attacked.outcome}.")

ns.plot.save(figure, OUT / "adversary.png")
ns.plot.replay(runs["two rivals"], OUT / "adversary.html", title="An order that never settles")
print(f"The figure and a page that replays the first order are in {OUT}")
