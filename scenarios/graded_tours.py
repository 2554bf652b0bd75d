"""How often do Hopfield and Tank's graded neurons find a tour of their ten cities?

Hopfield and Tank (1985) reported 16 valid tours in 20 runs. Wilson and Pawley (1988) repeated the
experiment, and found 15 in 100. The cities and these figures are as they are usually quoted.
"""

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import neurosim as ns

RUNS = 200
X = [0.4000, 0.2439, 0.1707, 0.2293, 0.5171, 0.8732, 0.6878, 0.8488, 0.6683, 0.6195]
Y = [0.4439, 0.1463, 0.2293, 0.7610, 0.9414, 0.6536, 0.5219, 0.3609, 0.2536, 0.2634]

cities = ns.problems.TSP.from_coordinates(np.column_stack([X, Y]))
model = ns.problems.HopfieldTank(cities)
starts = model.starts(RUNS, seed=0)
options = {"neurons": model.neurons, "until": 3000}
clocks = {"all together": ns.Synchronous(), "at random times": ns.Poisson()}

counts = {"Hopfield and Tank": (16, 20), "Wilson and Pawley": (15, 100)}
lengths = pd.DataFrame()  # NaN where a run ends on no tour
for name, clock in clocks.items():
    many = ns.ensemble(model.network, starts, clock=clock, seed=0, **options)
    lengths[name] = cities.costs_of(model.rounded(many.states))
    counts[name] = lengths[name].count(), RUNS
for name, (valid, runs) in counts.items():
    print(f"{name}: {valid} of {runs} runs end on a tour ({valid / runs:.0%})")
print("\nThe lengths of the tours:", lengths.agg(["min", "mean"]).round(3), sep="\n")

# Play the best synchronous run again, and keep its states.
best = starts[lengths["all together"].idxmin()]
record = ns.Samples(every=10)
run = ns.simulate(model.network, best, clock=ns.Synchronous(), record=record, **options)

figure, (boards, (shares, spread, tour)) = ns.plot.figure(2, 3, panel=(3.9, 3.3))
for ax, time in zip(boards, [20, 50, run.time], strict=True):
    ax.imshow(run.states([time]).to_numpy().reshape(10, 10), cmap="Greys", vmin=0, vmax=1)
    ax.set(title=f"outputs at t = {time:g}", xlabel="stop", ylabel="city")
for name, (valid, runs) in counts.items():
    shares.plot(binomtest(valid, runs).proportion_ci(), [name, name], "k-")
    shares.plot(valid / runs, name, "ko")
shares.set(xlim=(0, 1), xlabel="share of tours, with 95% interval")
shares.invert_yaxis()
spread.hist([lengths[name].dropna() for name in clocks], label=list(clocks))
spread.set(xlabel="length of the tour", ylabel="runs")
spread.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
ns.plot.tour(cities, cities.decode(model.rounded(run.state)), ax=tour)
ns.plot.save(figure, "results/graded_tours/graded_tours.png")
