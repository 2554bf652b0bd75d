"""How do you write your own neuron, and what does a network of tiring neurons do?

A neuron's fatigue follows its value slowly, and works against its field. If the fatigue is strong
enough, the network leaves its memory and swings between the pattern and its inverse.
"""

import math

import numpy as np

import neurosim as ns

SIZE = 200
TAU = 50.0


class Tired(ns.Neuron):
    strength: float = 1.0
    fatigue: float = 0.0

    def wake(self, field):
        self.fatigue += (self.value - self.fatigue) * (1 - math.exp(-self.elapsed / TAU))
        return self.high if field >= self.strength * self.fatigue else self.low


pattern = np.random.default_rng(0).choice([-1, 1], SIZE)
network = ns.hebb([pattern])


def play(strength, seed):
    record = ["flips", ns.Samples(every=2, variables=["fatigue"])]
    neurons = Tired(strength=strength)
    return ns.simulate(network, pattern, neurons=neurons, until=1500, record=record, seed=seed)


def measure(strength, seed):
    run = play(strength, seed)
    wave = ns.oscillation(run.overlaps(pattern)[0], skip=200)
    return {"flips": len(run.flips), "period": wave.period if wave else np.nan}


def closed_form(strength):
    return 2 * TAU * np.log((strength + 1) / (strength - 1))


table = ns.sweep(measure, {"strength": [0.5, 0.9, 1.1, 1.25, 1.5, 2, 3]}, seed=0)
table["in theory"] = closed_form(table["strength"].where(table["strength"] > 1))
columns = ["strength", "flips", "period", "in theory"]
print(table[columns].round(2).to_string(index=False, na_rep="none"))

figure, (trace, periods) = ns.plot.figure(columns=2)
run = play(1.5, seed=0)
fatigue = run.variables.pivot(index="time", columns="neuron", values="fatigue")
trace.plot(run.overlaps(pattern, fatigue.index)[0], label="overlap")
trace.plot(1.5 * fatigue @ pattern / SIZE, label="strength x fatigue")
trace.set(xlim=(0, 400), xlabel="time", ylabel="along the pattern")
trace.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
strengths = np.linspace(1.05, 3, 100)
periods.plot(strengths, closed_form(strengths), label="closed form")
periods.plot(table["strength"], table["period"], "ko", label=f"{SIZE} neurons")
periods.set(xlabel="strength", ylabel="period", ylim=0)
periods.legend(frameon=False)
ns.plot.save(figure, "results/own_neuron/own_neuron.png")
