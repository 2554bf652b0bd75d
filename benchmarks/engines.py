"""Both engines beside NEST, and their goals. Exits with 1 if a goal is missed.

The work: a Hebbian network at load 0.1, T = 0.8, Poisson clocks, delay 0.5, every flip logged.
The goals count the building of `run.flips`.
"""

import sys
from functools import partial

import timing  # isort: split

import inputs
import nest
import numpy as np
import simpy
from scipy import sparse

import neurosim as ns

TEMPERATURE, DELAY, GRID = 0.8, 0.5, 0.1
SPEED_GOALS = {250: 50, 1000: 150}  # times NEST's speed
SIMPY_GOAL = 5  # empty wakes
WAKES = {
    "NEST": 400_000,
    "compiled": 4_000_000,
    "compiled + frame": 4_000_000,
    "SimPy + frame": 200_000,
    "empty SimPy": 200_000,
}


def nest_job(network, until, delay=DELAY):
    """Building the network is not timed, and each call simulates on from the last."""
    nest.ResetKernel()
    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.set(resolution=GRID, local_num_threads=1)
    # A ginzburg_neuron is 0 or 1, and goes high with probability (1 + tanh(c_3 (h - theta))) / 2.
    gain = {"tau_m": 1.0, "c_1": 0.0, "c_2": 1.0, "c_3": 1 / TEMPERATURE}
    neurons = nest.Create("ginzburg_neuron", network.size, gain)
    neurons.theta = network.weights.sum(axis=1)
    links = sparse.coo_array(network.weights)
    listeners, senders = (part.astype(int) for part in links.coords)
    # NEST's manual asks for one step more than the delay wanted.
    delays = np.broadcast_to(delay, links.shape)[listeners, senders] + GRID
    synapses = {"weight": 2 * links.data, "delay": delays}
    nest.Connect(senders + 1, listeners + 1, "one_to_one", synapses)
    detector = nest.Create("spin_detector")
    nest.Connect(neurons, detector, syn_spec={"delay": DELAY + GRID})

    def job():
        detector.n_events = 0
        nest.Simulate(until)

    return job


def neurosim_job(network, until, engine, makes_frame=True, delay=DELAY):
    """The whole call is timed. The frame adds true fields and energies, which NEST does not log."""
    options = {"links": ns.Links(delay), "temperature": TEMPERATURE, "until": until, "seed": 0}

    def job():
        run = ns.simulate(network, "-" * network.size, **options, engine=engine)
        return run.flips if makes_frame else run

    return job


def empty_job(size, until):
    def sleeper(env, phase):
        yield env.timeout(phase)
        while True:
            yield env.timeout(1)

    def job():
        env = simpy.Environment()
        for neuron in range(size):
            env.process(sleeper(env, neuron / size))
        env.run(until)

    return job


def speed(size):
    network = ns.hebb(inputs.memories(size))
    until = {name: wakes / size for name, wakes in WAKES.items()}
    jobs = {
        "NEST": nest_job(network, until["NEST"]),
        "compiled": neurosim_job(network, until["compiled"], "compiled", makes_frame=False),
        "compiled + frame": neurosim_job(network, until["compiled + frame"], "compiled"),
        "SimPy + frame": neurosim_job(network, until["SimPy + frame"], "simpy"),
        "empty SimPy": empty_job(size, until["empty SimPy"]),
    }
    cost = timing.best_nanoseconds(jobs, WAKES)
    print(f"N = {size}")
    for name, each in cost.items():
        print(f"  {name:18}{each:8,.0f} ns a wake {cost['NEST'] / each:8.1f} times NEST's speed")
    faster = cost["NEST"] / cost["compiled + frame"]
    heavier = cost["SimPy + frame"] / cost["empty SimPy"]
    return [
        timing.verdict(f"compiled is {faster:.0f} times NEST's speed", faster >= SPEED_GOALS[size]),
        timing.verdict(f"a SimPy wake costs {heavier:.1f} empty ones", heavier <= SIMPY_GOAL),
    ]


def beside_nest(name, network, delay, nest_until, until, goal):
    jobs = {
        "NEST": nest_job(network, nest_until, delay),
        "compiled": neurosim_job(network, until, "compiled", delay=delay),
    }
    taken = timing.best_seconds(jobs)
    theirs = 1e9 * taken["NEST"] / (nest_until * network.size)
    ours = 1e9 * taken["compiled"] / (until * network.size)
    finding = f"{ours:,.0f} ns a wake against {theirs:,.0f}: {theirs / ours:.1f} times NEST's speed"
    print(name)
    return timing.verdict(finding, theirs >= goal * ours)


def hard_cases():
    rng = inputs.random()
    delays = GRID * rng.integers(1, 10, (1000, 1000))  # on NEST's grid, with a mean of 0.5
    dense = ns.hebb(inputs.memories(1000))
    yield beside_nest("A delay per link, N = 1,000", dense, delays, 200, 1000, goal=10)
    wide = ns.Network(inputs.graph(100_000, 100, [-0.1, 0.1]))
    yield beside_nest("N = 100,000 of degree 100", wide, DELAY, 5, 20, goal=3)
    # NEST cannot draw a delay for each message, so this goal is in nanoseconds.
    jobs = {"compiled": neurosim_job(dense, 300, "compiled", delay=ns.Exponential(DELAY))}
    cost = timing.best_nanoseconds(jobs, {"compiled": 300 * dense.size})["compiled"]
    print("A delay per message, N = 1,000")
    yield timing.verdict(f"{cost:,.0f} ns a wake", cost <= 754)


def long_delay():
    rivals, links = ns.Network([[0, -1], [-1, 0]]), ns.Links(1e5)
    job = partial(ns.simulate, rivals, "++", clock=ns.Synchronous(), links=links)
    seconds = timing.best_seconds({"job": job})["job"]
    print("Two synchronous neurons with a delay of 100,000")
    return timing.verdict(f"a cycle of {job().period:,.0f} in {seconds:.3f} s", seconds <= 1)


def memory(engine, until):
    """Ten times the wakes and messages should cost nothing, if there are no more flips."""

    def peak(until, temperature, announce):
        return timing.peak_megabytes(f"""
import neurosim as ns
links = ns.Links({DELAY}, announce={announce!r})
options = dict(links=links, temperature={temperature}, until={until}, engine={engine!r}, seed=0)
ns.simulate(ns.hebb(["+" * 200]), "+" * 200, **options)""")

    peak(until, 0.1, "wake")  # compiling
    quiet = [peak(length, 0.1, "wake") for length in (until, 10 * until)]
    busy = peak(10 * until, 1e9, "change")  # half of all wakes are flips
    print(f"{engine}: {quiet[0]:.0f} MB for {200 * until:,} wakes that send but do not flip")
    print(f"  {1e6 * (busy - quiet[1]) / (1000 * until):.0f} bytes a flip")
    return timing.verdict(f"{quiet[1]:.0f} MB for ten times as many", quiet[1] < 1.02 * quiet[0])


if __name__ == "__main__":
    timing.print_machine()
    met = [
        *speed(250),
        *speed(1000),
        *hard_cases(),
        long_delay(),
        memory("compiled", 20_000),
        memory("simpy", 1000),
    ]
    sys.exit(not all(met))
