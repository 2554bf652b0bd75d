"""Where can one start end, and how likely is each end?

Three neurons store one pattern. Whether the order of waking matters depends on the tie rule.
"""

from pathlib import Path

import neurosim as ns

OUT = Path("results/order_dependence")
STORED, START = "-+-", "---"

figure, grid = ns.plot.figure(2, 3, panel=(4.6, 2.9), height_ratios=[5, 2])
for (top, bottom), tie in zip(grid.T, ["high", "low", "keep"], strict=True):
    network = ns.hebb([STORED], tie=tie)
    exact, many = ns.exact(network), ns.ensemble(network, START, runs=2000, seed=0)
    odds, sampled = exact.absorption(START), many.summary()["share"]
    ends = [f"{end} {odds[end]:.3f} (simulated {sampled[end]:.3f})" for end in odds.index]
    print(f"From {START}, ties {tie}:".ljust(20), ", ".join(ends))
    ns.plot.state_graph(exact, ax=top).set_title(f"ties {tie}")
    ns.plot.outcomes(many, exact, ax=bottom).set_title(f"ends from {START}")
    bottom.set(xlim=(0, 1.25), xticks=[0, 0.5, 1])

network = ns.hebb([STORED])
runs = {}
for order in ([1], [0, 1, 2, 1]):
    clock, name = ns.Order(order), f"waking {order}"
    run = runs[name] = ns.simulate(network, START, clock=clock, record="wakes")
    print(f"\nTies high, {name} ends in {network.format(run.state)}:")
    print(run.wake_log.to_string(index=False, float_format="{:.3g}".format))

fork = ns.parting(*runs.values())
(left,), (right,) = fork.neurons
print(f"\nThe two part at {fork.state}, by waking neuron {left} or {right}.")
ns.plot.save(figure, OUT / "order_dependence.png")
ns.plot.replay(runs, OUT / "order_dependence.html", title="One start, two orders")
print(f"The figure and a page that replays both orders are in {OUT}")
