"""How many patterns can a network hold?

Crosstalk first spoils a bit here and there. Past a load of about 0.138, each error breeds more, and
recall under Hebb's rule collapses. Other rules last longer.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import neurosim as ns

OUT = Path("results/capacity")
SIZE = 1000
RULES = {"Hebb": ns.hebb, "Storkey": ns.storkey, "projection": ns.projection}


def draw(ax, table, column, **style):
    (line,) = ax.plot(table["load"], table[column], "o", markersize=4, **style)
    low, high = table[f"{column}_low"], table[f"{column}_high"]
    ax.fill_between(table["load"], low, high, color=line.get_color(), alpha=0.2, linewidth=0)


figure, grid = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
errors, collapse, rules, basins = grid.flat

hebb = ns.capacity(ns.hebb, SIZE, np.arange(0.06, 0.25, 0.015), seed=0)
loads = np.linspace(0.06, 0.24, 400)
errors.plot(loads, ns.theory.gaussian_error(loads), "k--", label="Gaussian theory")
errors.plot(
    hebb["load"],
    ns.theory.binomial_error(SIZE, hebb["patterns"]),
    "k+",
    ms=10,
    label="binomial theory",
)
draw(errors, hebb, "step_error", label=f"N = {SIZE:,}")
errors.set(title="Hebb, after one step", ylabel="share of wrong bits")
collapse.plot(
    loads, (1 - ns.theory.retrieval_overlap(loads)) / 2, "k--", label="theory for large N"
)
draw(collapse, hebb, "bit_error", label=f"N = {SIZE:,}")
collapse.set(title="Hebb, at the end", ylabel="share of wrong bits")
print(f"Under Hebb's rule, half the memories of {SIZE:,} neurons are lost at a load of ", end="")
print(f"{ns.half_load(hebb):.3f}.\nFor large N, theory says {ns.theory.critical_load():.3f}.\n")

halves = {}
for name, rule in RULES.items():
    table = ns.capacity(rule, 200, np.arange(0.05, 0.8, 0.05), noise=0.1, seed=0)
    draw(rules, table, "recalled", label=name, linestyle="-")
    radii = ns.basin_size(rule, 200, np.arange(0.05, 0.8, 0.1), trials=5, seed=0)
    draw(basins, radii, "radius", label=name, linestyle="-")
    halves[name] = ns.half_load(table)
    print(f"{name:11} recalls half its cues with 10% noise up to a load of {halves[name]:.2f}")
rules.set(title="200 neurons, cues with 10% noise", ylabel="share recalled")
basins.set(title="200 neurons", ylabel="basin radius (share of bits)")

for ax in grid.flat:
    ax.set_xlabel("load (patterns per neuron)")
    ax.legend(frameon=False)
OUT.mkdir(parents=True, exist_ok=True)
figure.savefig(OUT / "capacity.png", dpi=120)
print(f"The figure is in {OUT}")
