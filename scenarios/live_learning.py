"""Can a network learn by Hebb's rule while it runs, and what does it forget?

One process shows patterns to the neurons, as an input. Another moves the weights towards the
products of the neurons' present values. The weights see only the neurons, and never the patterns.
"""

import numpy as np
import pandas as pd

import neurosim as ns

SIZE = 100
SHOWN = 20  # patterns
DURATION = 8  # of each showing

patterns = np.random.default_rng(0).choice([-1, 1], (SHOWN, SIZE))


def learn(rate, strength):
    def teacher(sim):
        for pattern in patterns:
            sim.set_thresholds(-strength * pattern)  # an input is minus a threshold
            yield sim.env.timeout(DURATION)

    def synapses(sim):
        while True:
            yield sim.env.timeout(2)
            products = (np.outer(sim.state, sim.state) - np.eye(SIZE)) / SIZE
            sim.set_weights((1 - rate) * sim.network.weights + rate * products)

    sim = ns.Simulation(ns.Network(np.zeros((SIZE, SIZE))), "random", seed=0)
    sim.process(teacher)
    sim.process(synapses)
    run = sim.run(until=SHOWN * DURATION)
    return run, ns.Network(sim.network.weights)  # the learnt weights, without the input


def recall_by_age(network):
    """The final overlap from a cue with 10% noise. The last pattern shown has the age 0."""
    newest_first = patterns[::-1]
    cues = [ns.corrupt(pattern, 0.1, seed=age) for age, pattern in enumerate(newest_first)]
    return (ns.ensemble(network, cues, seed=0).states * newest_first).mean(axis=1)


SETTINGS = {"slow": (0.004, 2), "medium": (0.04, 2), "fast": (0.2, 2), "weak input": (0.04, 0.05)}
learnt = {name: learn(*setting) for name, setting in SETTINGS.items()}
recall = pd.DataFrame({name: recall_by_age(network) for name, (_, network) in learnt.items()})
for name, (rate, strength) in SETTINGS.items():
    ages = recall.index[recall[name] >= 0.9].tolist()
    print(f"{name} (rate {rate}, input {strength}) recalls the patterns of age {ages}")

figure, (trace, ages) = ns.plot.figure(columns=2)
times = np.arange(0, SHOWN * DURATION, 0.25)
for name in ("medium", "weak input"):
    overlaps = learnt[name][0].overlaps(patterns, times).to_numpy()
    trace.plot(times, overlaps[np.arange(len(times)), (times // DURATION).astype(int)], label=name)
trace.set(xlim=(0, 80), xlabel="time", ylabel="overlap with the input")
trace.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
ages.imshow(recall.T, cmap="Greys", vmin=0, vmax=1, aspect="auto")
ages.set_yticks(range(len(SETTINGS)), SETTINGS)
ages.set(xticks=range(0, SHOWN, 2), xlabel="age of the pattern")
figure.colorbar(ages.images[0], label="overlap after recall")
ns.plot.save(figure, "results/live_learning/live_learning.png")
