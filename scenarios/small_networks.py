"""Why does a network settle, and can it compute on the way?

Two neurons that prefer opposite values settle if they update one at a time. Three neurons compute
OR, if ties go high.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/small_networks")
CLOCKS = {"one at a time": ns.Poisson(), "both at once": ns.Synchronous()}
INPUTS = ["--", "-+", "+-", "++"]
GATES = {"-+++": "OR", "---+": "AND"}

figure, (*panels, last) = ns.plot.figure(columns=3, panel=(3.9, 3.4))

pair = ns.Network([[0, -1], [-1, 0]])
runs = {name: ns.simulate(pair, "++", clock=clock, seed=0) for name, clock in CLOCKS.items()}
for ax, (name, run) in zip(panels, runs.items(), strict=True):
    steps = [f"{step.state} (E = {step.energy:+g})" for step in run.trajectory.itertuples()]
    print(f"Two neurons, {name}: {' -> '.join(steps)}, a {run.outcome}")
    ns.plot.state_graph(ns.exact(pair, clock=run.clock), ax=ax).set_title(f"two neurons, {name}")
flip = runs["one at a time"].flips.iloc[0]
predicted = 2 * -flip["value"] * flip["field"]
print(
    f"The single flip changes the energy by {flip['delta']:+g}, and 2 s_old h = {predicted:+g}.\n"
)

weights = np.array([[0, -1, 1], [-1, 0, 1], [1, 1, 0]]) / 3
print(f"Neuron 2's answers to {' '.join(INPUTS)}, as it starts low and as it starts high:")
gates = {}
for threshold in (0, -1 / 3):
    for tie in ("high", "low", "keep"):
        network = ns.Network(weights, [0, 0, threshold], tie=tie)
        starts = [inputs + output for output in "-+" for inputs in INPUTS]
        ends = ns.ensemble(network, starts, clamp=[0, 1], seed=0).runs["end"]
        low, high = "".join(ends.str[2][:4]), "".join(ends.str[2][4:])
        gate = gates[threshold, tie] = GATES[low] if low == high else "it depends on the start"
        print(f"  threshold {threshold:5.2f}, ties {tie:4}  {low} {high}  {gate}")

free = ns.exact(ns.Network(weights))
print(f"Without clamps, every run ends in {' or '.join(free.attractors.index)}.")
ns.plot.state_graph(free, ax=last).set_title("the OR network, without clamps")
ns.plot.save(figure, OUT / "small_networks.png")
ns.plot.replay(runs, OUT / "small_networks.html", title="Two neurons that want to differ")
print(f"The figure and a page that replays the two neurons are in {OUT}")
