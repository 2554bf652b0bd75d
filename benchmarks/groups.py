"""Networks split into groups, beside one delay for all links. Exits with 1 if a goal is missed.

News inside a group arrives at once, and news between groups takes 0.5. The clocks are Poisson.
"""

import copy
import sys

import timing  # isort: split

import inputs
import numpy as np

import neurosim as ns

DELAYED = ns.Links(0.5)
WAKES = 2_000_000
MILLION = """
import inputs, numpy as np, neurosim as ns
lattice = inputs.lattice(1000, 1000)
links = ns.Groups(np.arange(10**6) * 16 // 10**6, between=ns.Links(0.5))
ns.simulate(lattice, np.ones(10**6), links=links, temperature=2, until=10, seed=0).flips
"""


def job(network, links, temperature):
    options = {"links": links, "temperature": temperature, "until": WAKES / network.size}
    return lambda: ns.simulate(network, "random", **options, seed=0).flips


def beside_one_delay(name, network, temperature, counts, goal):
    size, links = network.size, {"one delay": DELAYED}
    for count in counts:
        links[count] = ns.Groups(np.arange(size) * count // size, between=DELAYED)
    # A network remembers only the links that it last ran with, so each job has a copy of its own.
    jobs = {key: job(copy.copy(network), each, temperature) for key, each in links.items()}
    cost = timing.best_nanoseconds(jobs, dict.fromkeys(jobs, WAKES))
    print(f"{name}: {cost['one delay']:.0f} ns a wake with one delay")
    for count in counts:
        ratio = cost[count] / cost["one delay"]
        yield timing.verdict(f"{count} groups cost {ratio:.2f} times as much", ratio <= goal)


def million():
    peak = timing.peak_megabytes(MILLION)
    print("A lattice of 1,000 x 1,000 in 16 groups for 10 units, with its frame of flips")
    return timing.verdict(f"{peak:,.0f} MB", peak < 1000)


if __name__ == "__main__":
    timing.print_machine()
    dense = ns.hebb(inputs.memories(1000))
    like_g22 = ns.Network(-inputs.graph(2000, 20, [1]))
    like_g55 = ns.Network(-inputs.graph(5000, 5, [1]))
    met = [
        *beside_one_delay("Dense, N = 1,000", dense, 0.8, (2, 4, 8, 16), goal=2),
        *beside_one_delay("A cut like Gset's G22, N = 2,000", like_g22, 3, (4,), goal=1.3),
        *beside_one_delay("A cut like Gset's G55, N = 5,000", like_g55, 1.5, (4,), goal=1.3),
        million(),
    ]
    sys.exit(not all(met))
