"""Which of three stored pictures does a four-pixel network recall?

This classic exercise is small enough to do on paper: find the weights, then the energy at each
step.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/four_pixels")
STORED, CUE = ["++--", "+-+-", "+--+"], "+++-"

network = ns.hebb(STORED)
exact = ns.exact(network)
print(f"Weights:\n{network.weights}\nStable states: {' '.join(exact.attractors.index)}")
print(f"The cue {CUE} has the fields {network.field(CUE)}.\n")

runs = {}
for first in range(4):
    order = np.roll(range(4), -first)
    run = runs[first] = ns.simulate(network, CUE, clock=ns.Order(order))
    energies = network.energy(run.states(range(5)))
    end = f"{network.format(run.state)}, {ns.describe_end(run, STORED)}"
    print(f"Waking {order}: the energy goes {' '.join(f'{e:4g}' for e in energies)}  to {end}")

odds = exact.absorption(CUE)
print(f"\nIn a random order, {odds[odds.index.isin(STORED)].sum():.0%} of runs end in a memory.")

pictures = {f"stored {state}": state for state in STORED} | {f"cue {CUE}": CUE}
pictures |= {f"end, if {first} is first": run for first, run in runs.items()}
figure, grid = ns.plot.figure(2, 4, panel=(1.9, 1.9))
for ax, (title, picture) in zip(grid.flat, pictures.items(), strict=True):
    ns.plot.state(picture, shape=(2, 2), ax=ax).set_title(title)
    for neuron, (row, column) in enumerate(np.ndindex(2, 2)):
        ax.text(column, row, neuron, ha="center", va="center", bbox={"fc": "white", "lw": 0})
ns.plot.save(figure, OUT / "four_pixels.png")
ns.plot.save(ns.plot.state_graph(exact, walk=runs[0]), OUT / "state_graph.png")
print(f"The figures are in {OUT}")
