"""How late may news be before annealing gives worse answers?

The task is to split a random graph in two so that as many edges as possible cross.
"""

import numpy as np
import pandas as pd

import neurosim as ns

RUNS = 200
SEED = 0
DELAYS = [0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4]  # in mean waits between a neuron's wakes

edges = np.triu(np.random.default_rng(SEED).random((200, 200)) < 0.03, 1).astype(int)
problem = ns.problems.MaxCut(edges + edges.T)
network = problem.network()


def cut_by_annealing(sweeps, delay, seed):
    model = {"clock": ns.Poisson(), "links": ns.Links(delay)}
    found = ns.anneal(network, runs=RUNS, sweeps=sweeps, seed=seed, **model)
    cuts = pd.Series(problem.costs_of(found.states))
    return {"cut": cuts.mean(), "error": cuts.sem()}


table = ns.sweep(cut_by_annealing, {"sweeps": [30, 300], "delay": DELAYS}, seed=SEED)
figure, (whole, close) = ns.plot.figure(columns=2, panel=(5.5, 4))
print(f"Edges cut, of {edges.sum()}: the mean of {RUNS} runs, and two standard errors")
for sweeps, rows in table.groupby("sweeps"):
    undelayed = rows.iloc[0]
    lost, error = undelayed["cut"] - rows["cut"], np.hypot(undelayed["error"], rows["error"])
    print(f"\n{sweeps} sweeps")
    for row in rows.itertuples():
        print(f"  delay {row.delay:<4g} {row.cut:6.1f} +- {2 * row.error:.1f}")
    harmful_delays = rows["delay"][lost > 0.05 * undelayed["cut"]]
    print(f"  Over 5% is lost from a delay of {harmful_delays.min():g}.")

    style = {"marker": "o", "markersize": 4, "capsize": 3, "label": f"{sweeps} sweeps"}
    whole.errorbar(rows["delay"], rows["cut"], 2 * rows["error"], **style)
    short = rows["delay"].between(0, 1.5, inclusive="right")
    close.errorbar(rows["delay"][short], lost[short], 2 * error[short], **style)

whole.axhline(edges.sum() / 2, color="black", ls=":", label="a random split")
whole.set(ylabel="edges cut", title="Mean answer, with two standard errors")
close.axhline(0, color="black", lw=0.5)
close.set(ylabel="edges lost to delay", title="Short delays, close up", xlim=(0, None))
for ax in (whole, close):
    ax.set_xlabel("delay, in mean waits between a neuron's wakes")
    ax.legend(frameon=False)
ns.plot.save(figure, "results/quality_under_delay/quality_under_delay.png")
