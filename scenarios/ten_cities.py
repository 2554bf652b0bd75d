"""Does the textbook network find a tour of ten cities, and is the tour short?

The cities are those of Hopfield and Tank, "'Neural' computation of decisions in optimization
problems" (1985), as they are usually quoted.
"""

import numpy as np
import pandas as pd

import neurosim as ns

RUNS = 100
SEED = 0
X = [0.4000, 0.2439, 0.1707, 0.2293, 0.5171, 0.8732, 0.6878, 0.8488, 0.6683, 0.6195]
Y = [0.4439, 0.1463, 0.2293, 0.7610, 0.9414, 0.6536, 0.5219, 0.3609, 0.2536, 0.2634]
GRID = {"A": [1, 2, 4, 8], "B": [1, 2, 4, 8], "C": [1, 2, 3, 4, 8], "D": [0.5, 0.75, 1, 1.25, 2]}

cities = ns.problems.TSP.from_coordinates(np.column_stack([X, Y]))
networks = {
    "self-connection": cities.course_network(self_connection=True),
    "corrected": cities.course_network(),
}
attempts = {name: ns.problems.restart(cities, each, seed=SEED) for name, each in networks.items()}
for name, tries in attempts.items():
    cycles, settled = (tries["outcome"] == "cycle").sum(), tries["valid"].sum()
    print(f"{name}: attempts {len(tries)}, cycles {cycles}, settled on a tour {settled};", end=" ")
    print(f"the shortest tour kept is {tries['cost'].min():.2f} long")


def descend(A, B, C, D, seed):
    many = ns.ensemble(cities.course_network(A, B, C, D), "random", runs=RUNS, seed=seed)
    lengths = pd.Series(cities.costs_of(many.states))  # NaN where a state is no tour
    return {"valid": lengths.notna().mean(), "length": lengths.mean()}


table = ns.sweep(descend, GRID, seed=SEED)
bands = pd.cut(table["valid"], [0, 0.1, 0.9, 1]).rename("share of runs that end on a tour")
print(f"\nOf {len(table)} settings of A, B, C and D, {bands.isna().sum()} gave no tour. The rest:")
summary = table.groupby(bands, observed=True)["length"].agg(settings="size", length="mean")
print(summary.round(2).to_string())
solution = ns.solve(cities, seed=SEED)
print(f"\nsolve finds a tour of length {solution.cost:.6f}")

figure, ((steps, pairs, sizes), (trade, first, best)) = ns.plot.figure(2, 3, panel=(4.3, 3.8))
for name, network in networks.items():
    run = ns.simulate(network, "random", clock=ns.Sweep(), until=30, stop_early=False, seed=SEED)
    steps.plot(run.flips["time"].searchsorted(range(31), side="right"), label=name)
steps.set(xlabel="sweeps", ylabel="flips so far", title="Does a run come to rest?")
steps.legend(frameon=False, loc="upper left")
for ax, x, y, fixed in [(pairs, "A", "B", "C == 4 and D == 1"), (sizes, "C", "D", "A == B == 4")]:
    ns.plot.phase_diagram(table.query(fixed), x, y, "valid", limits=(0, 1), ax=ax)
    ax.set_title(f"Share of tours at {fixed.replace('==', '=')}")
trade.plot(table["valid"], table["length"], "o", alpha=0.5, label="a setting of A, B, C and D")
trade.axhline(solution.cost, color="black", ls="--", label="solve")
trade.set(xlabel="share of runs that end on a tour", ylabel="mean length of those tours")
trade.legend(frameon=False, loc=(0.27, 0.08))
settled = attempts["corrected"].iloc[-1]
ns.plot.tour(cities, settled["answer"], ax=first).set_title(f"corrected: {settled['cost']:.2f}")
ns.plot.tour(cities, solution.answer, ax=best).set_title(f"solve: {solution.cost:.2f}")
ns.plot.save(figure, "results/ten_cities/ten_cities.png")
