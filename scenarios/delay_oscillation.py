"""Can delay alone keep a network from ever settling?

Every neuron takes the value opposite to the majority, but sees the majority with a delay d. So the
mean state m(t) moves towards -sign(m(t - d)). It oscillates with the amplitude 1 - exp(-d) and the
period 2d + 2 ln(2 - exp(-d)).
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/delay_oscillation")
SIZE = 1000

network = ns.Network((np.eye(SIZE) - 1) / SIZE)
all_high = np.ones(SIZE)


def mean_state(delay, seed):
    run = ns.simulate(network, all_high, links=ns.Links(delay), until=100, seed=seed)
    return run.overlaps(all_high)[0]


def measure(delay, seed):
    return ns.oscillation(mean_state(delay, seed), skip=10) or {}


def closed_form(delay):
    return {"period": 2 * delay + 2 * np.log(2 - np.exp(-delay)), "amplitude": 1 - np.exp(-delay)}


table = ns.sweep(measure, {"delay": [0, 0.25, 0.5, 1, 1.5, 2, 3]}, seed=0)
table = table.assign(**{f"{name} in theory": x for name, x in closed_form(table["delay"]).items()})
columns = ["delay", "period", "period in theory", "amplitude", "amplitude in theory"]
print(table[columns].to_string(index=False, float_format="{:.3f}".format, na_rep="none"))
worst = (table["period"] / table["period in theory"] - 1).abs().max()
print(f"\nThe measured periods are within {worst:.1%} of the closed form.")

figure, (trace, *panels) = ns.plot.figure(columns=3, panel=(3.8, 3.3))
for delay in (2, 0.5, 0):
    signal = mean_state(delay, seed=0)
    trace.plot([*signal.index, 100], [*signal, signal.iloc[-1]], label=f"d = {delay}")
trace.set(xlim=(0, 15), xlabel="time", ylabel="mean state")
trace.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
delays = np.linspace(0, 3, 100)
for ax, (name, curve) in zip(panels, closed_form(delays).items(), strict=True):
    ax.plot(delays, curve, label="closed form")
    ax.plot(table["delay"], table[name], "ko", label=f"{SIZE:,} neurons")
    ax.set(xlabel="delay d", ylabel=name)
    ax.legend(frameon=False)
ns.plot.save(figure, OUT / "delay_oscillation.png")
print(f"The figure is in {OUT}")
