"""Where can one start end, and how likely is each end?

With three neurons the answer hangs on the rule for ties. With four pixels there are no ties, and
the order still decides.
"""

from pathlib import Path

import matplotlib.pyplot as plt

import neurosim as ns

OUT = Path("results/order_dependence")
EXAMPLES = {"three neurons": (["-+-"], "---"), "four pixels": (["++--", "+-+-", "+--+"], "+++-")}

figure, grid = plt.subplots(2, 3, figsize=(10, 6), sharey=True, layout="constrained")
for row, (name, (patterns, start)) in zip(grid, EXAMPLES.items(), strict=True):
    print(f"{name}, from {start}")
    for ax, tie in zip(row, ["high", "low", "keep"], strict=True):
        network = ns.hebb(patterns, tie=tie)
        exact = ns.exact(network).absorption(start)
        sampled = ns.ensemble(network, start, runs=2000, seed=0).summary().loc[exact.index]
        odds = [
            f"{end} {exact[end]:.3f} (simulated {sampled['share'][end]:.3f})" for end in exact.index
        ]
        print(f"  ties {tie}:".ljust(13), ", ".join(odds))

        ax.bar(exact.index, exact, width=0.6, color="#9CC9E8", label="exact")
        errors = sampled["share"] - sampled["low"], sampled["high"] - sampled["share"]
        ax.errorbar(exact.index, sampled["share"], errors, fmt="k.", capsize=5, label="2,000 runs")
        ax.set(title=f"{name}, ties {tie}", xlabel="end", xlim=(-0.6, 2.6))
        ax.set_xticks(range(len(exact)), exact.index, family="monospace", size="x-large")
    row[0].set_ylabel(f"probability from {start}")

    network = ns.hebb(patterns)
    orders = ns.witnesses(network, start)
    for end, order in orders.items():
        print(f"  waking {list(order.neurons)} leads to {end}")
    one, other, *_ = (ns.simulate(network, start, clock=order) for order in orders.values())
    fork = ns.parting(one, other)
    (left,), (right,) = fork.neurons
    print(f"  the first two part at {fork.state}, by waking neuron {left} or {right}\n")

grid[0, 0].legend(frameon=False)
OUT.mkdir(parents=True, exist_ok=True)
figure.savefig(OUT / "order_dependence.png", dpi=120)
print(f"The figure is in {OUT}")
