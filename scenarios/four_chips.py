"""How often must four chips exchange their boundaries to be as good as one?

A random graph is split over four chips. News inside a chip is instant, and between chips it is old.
"""

import numpy as np
import pandas as pd

import neurosim as ns

RUNS = 96
SEED = 0
UNTIL = 1000  # the length of a sampling run
SWEEPS, TEMPERATURE = 200, 3
INTERVALS = 2.0 ** np.arange(-5, 4)  # between exchanges, in mean waits between a neuron's wakes
DELAYS = np.arange(1, 13) / 8
CLOCKS = {"Poisson clocks": ns.Poisson(), "a fixed order": ns.Sweep()}

edges = np.triu(np.random.default_rng(SEED).random((200, 200)) < 0.06, 1).astype(int)
problem = ns.problems.MaxCut(edges)
network, chip = problem.network(), np.arange(200) // 50


def annealed(clock, **between):
    links = ns.Groups(chip, between=ns.Links(**between))
    found = ns.anneal(network, runs=RUNS, sweeps=SWEEPS, clock=clock, links=links, seed=SEED)
    cuts = pd.Series(problem.costs_of(found.states))
    return {"mean": cuts.mean(), "error": cuts.sem()}


def sampled(clock, **between):
    model = {"clock": clock, "links": ns.Groups(chip, between=ns.Links(**between))}
    found = ns.sample(network, temperature=TEMPERATURE, until=UNTIL, runs=RUNS, seed=SEED, **model)
    return {"mean": found.energy, "error": found.energy_error}


STUDIES = {
    "Annealing, periodic exchange": (annealed, "every", INTERVALS),
    f"Sampling at T = {TEMPERATURE}, periodic exchange": (sampled, "every", INTERVALS),
    "Annealing, fixed delay": (annealed, "delay", DELAYS),
}
figure, axes = ns.plot.figure(columns=3, panel=(4.2, 3.6))
tables = []
for ax, (title, (measure, option, values)) in zip(axes, STUDIES.items(), strict=True):
    quantity, gaps = "edges cut" if measure is annealed else "mean energy", {}
    for name, clock in CLOCKS.items():
        rows = pd.DataFrame([measure(clock, **{option: value}) for value in values], values)
        one_chip = measure(clock)
        gaps[name] = 100 * (1 - rows["mean"] / one_chip["mean"])
        bars = ax.errorbar(values, rows["mean"], 2 * rows["error"], marker="o", ms=4, label=name)
        ax.axhline(one_chip["mean"], color=bars[0].get_color(), ls=":", lw=1)
    tables.append(pd.DataFrame(gaps).rename_axis(option))
    print(f"\n{title}: {quantity}, in % worse than on one chip\n{tables[-1].round(1)}")
    ax.set(title=title, ylabel=quantity, xlabel="delay between chips")
    if option == "every":
        ax.set(xscale="log", xlabel="time between exchanges")
        ax.set_xticks(INTERVALS[1::2], ["1/16", "1/4", "1", "4"])
        ax.minorticks_off()
axes[0].legend(frameon=False, title="dotted: one chip")
ns.plot.save(figure, "results/four_chips/four_chips.png")
