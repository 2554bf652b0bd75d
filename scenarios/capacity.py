"""How many patterns can a network hold?

At a low load, crosstalk makes only a few bits wrong. Above a load of about 0.138, each wrong bit
causes more, and recall under Hebb's rule fails. Other rules work up to higher loads.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/capacity")
SIZE = 1000
RULES = {"Hebb": ns.hebb, "Storkey": ns.storkey, "projection": ns.projection}

figure, ((errors, collapse), (rules, basins)) = ns.plot.figure(2, 2)

hebb = ns.capacity(ns.hebb, SIZE, np.arange(0.06, 0.25, 0.015), seed=0)
ns.plot.capacity(hebb, "step_error", ax=errors).set_title(f"Hebb, {SIZE:,} neurons")
ns.plot.capacity(hebb, "bit_error", ax=collapse).set_title(f"Hebb, {SIZE:,} neurons")
collapse.get_legend().remove()  # the panel beside it has the same lines
print(f"Under Hebb's rule, half the memories of {SIZE:,} neurons are lost at a load of ", end="")
print(f"{ns.half_load(hebb):.3f}.\nFor large N, theory says {ns.theory.critical_load():.3f}.\n")

halves = {}
for name, rule in RULES.items():
    table = ns.capacity(rule, 200, np.arange(0.05, 0.8, 0.05), noise=0.1, seed=0)
    radii = ns.basin_size(rule, 200, np.arange(0.05, 0.8, 0.1), trials=5, seed=0)
    ns.plot.capacity({name: table}, theory=False, ax=rules).set_title("200 neurons, 10% noise")
    ns.plot.capacity({name: radii}, theory=False, ax=basins).set_title("200 neurons")
    halves[name] = ns.half_load(table)
    print(f"{name:11} recalls half its cues with 10% noise up to a load of {halves[name]:.2f}")

ns.plot.save(figure, OUT / "capacity.png")
print(f"The figure is in {OUT}")
