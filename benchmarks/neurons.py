"""Users' neurons beside the built-in one and Mesa, and their goals. Exits with 1 if one is missed.

The work: a Hebbian network at load 0.1, T = 0.8, Poisson clocks, instant links, every flip logged.
"""

import math
import sys
import time

import timing  # isort: split

import inputs
import mesa
import numba
import numpy as np

import neurosim as ns

TEMPERATURE = 0.8
WAKES, MESA_WAKES, GRADED_WAKES = 2_000_000, 50_000, 500_000


class Tiring(ns.Neuron):
    """The longer it has been high, the more field it needs to stay so."""

    fatigue: float = 0.0

    def wake(self, field):
        self.fatigue = 0.9 * self.fatigue + 0.02 * (self.value == self.high)
        return self.high if field - self.fatigue > self.thermal_noise else self.low


class MesaTiring(mesa.Agent):
    """The same neuron. As in neurosim, fields are kept up to date, and only a flip costs a row."""

    def __init__(self, model, index, weights):
        super().__init__(model)
        self.index, self.value, self.fatigue = index, -1, 0.0
        self.gains = {1: 2 * weights, -1: -2 * weights}

    def wake(self):
        model, share = self.model, self.random.random()
        noise = TEMPERATURE / 2 * math.log(share / (1 - share))
        self.fatigue = 0.9 * self.fatigue + 0.02 * (self.value == 1)
        value = 1 if model.fields[self.index] - self.fatigue > noise else -1
        if value != self.value:
            model.fields += self.gains[value]
            model.flips.append((model.steps, self.index, value))
            self.value = value


class MesaNetwork(mesa.Model):
    """It wakes its agents in shuffled sweeps, which spares Mesa a queue of events."""

    def __init__(self, weights):
        super().__init__(rng=0)
        self.fields, self.flips = -weights.sum(axis=1), []
        for index, row in enumerate(weights):
            MesaTiring(self, index, row)

    def step(self):
        self.agents.shuffle_do("wake")


def job(network, neurons, wakes, **options):
    options |= {"until": wakes / network.size, "stop_early": False, "engine": "compiled"}
    return lambda: ns.simulate(network, "-" * network.size, neurons=neurons, seed=0, **options)


def two_state(size):
    network = ns.hebb(inputs.memories(size))
    model = MesaNetwork(network.weights)
    jobs = {
        "built-in": job(network, ns.Neuron(), WAKES, temperature=TEMPERATURE),
        "own": job(network, Tiring(), WAKES, temperature=TEMPERATURE),
        "Mesa": lambda: [model.step() for _ in range(MESA_WAKES // size)],
    }
    cost = timing.best_nanoseconds(jobs, {"built-in": WAKES, "own": WAKES, "Mesa": MESA_WAKES})
    print(f"A two-state neuron, N = {size:,}")
    for name, each in cost.items():
        print(f"  {name:10}{each:8,.0f} ns a wake")
    dearer, faster = cost["own"] / cost["built-in"], cost["Mesa"] / cost["own"]
    return [
        timing.verdict(f"it costs {dearer:.1f} times the built-in one", dearer <= 3),
        timing.verdict(f"it is {faster:.0f} times Mesa's speed", faster >= 20),
    ]


@numba.njit
def add_rows(weights, senders, fields):
    for sender in senders:
        row = weights[sender]
        for listener in range(len(fields)):
            fields[listener] += 0.001 * row[listener]


def graded(size):
    """With so long a time constant every wake sends. As in a long run, those are not logged."""
    network = ns.hebb(inputs.memories(size))
    weights, senders = np.array(network.weights), inputs.random().integers(size, size=GRADED_WAKES)
    neurons = ns.Graded(gain=2, tau=GRADED_WAKES / size / 20)
    jobs = {
        "graded": job(network, neurons, GRADED_WAKES, record=()),
        "row": lambda: add_rows(weights, senders, np.zeros(size)),
    }
    run = job(network, neurons, GRADED_WAKES)()
    assert len(run.flips) > 0.99 * run.wakes
    cost = timing.best_nanoseconds(jobs, dict.fromkeys(jobs, GRADED_WAKES))
    print(f"A graded wake that sends, N = {size:,}")
    finding = f"{cost['graded']:.0f} ns, where adding a row of floats takes {cost['row']:.0f}"
    return timing.verdict(finding, cost["graded"] <= 2 * cost["row"] + 50)


def new_class():
    """The engine itself is compiled by now, as it is on any machine after its first use."""

    class Refractory(ns.Neuron):
        rest: float = 0.0

        def wake(self, field):
            self.rest -= self.elapsed
            if self.rest > 0:
                return self.low
            value = super().wake(field)
            self.rest = 2.0 * (value == self.high)
            return value

    first_run = job(ns.hebb(inputs.memories(100)), Refractory(), 1000, temperature=TEMPERATURE)
    began = time.perf_counter()
    first_run()
    seconds = time.perf_counter() - began
    print("Compiling a new class")
    return timing.verdict(f"{seconds:.1f} s", seconds < 5)


if __name__ == "__main__":
    timing.print_machine()
    met = [*two_state(100), *two_state(1000), graded(100), graded(1000), new_class()]
    sys.exit(not all(met))
