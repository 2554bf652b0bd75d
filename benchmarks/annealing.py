"""What late news costs `anneal` on its default clock, in CPU time. It needs no peer.

Exits with 1 if a goal is missed.
"""

import sys
import time
from functools import partial

import timing  # isort: split

import inputs
import numpy as np
from scipy import sparse

import neurosim as ns

MOST_COST = 4  # times that of instant links


def networks(size=800):
    """The first two have the size and density of the Gset graphs G14 and G1."""
    random = inputs.random()
    for name, density in [("sparse cut", 0.015), ("denser cut", 0.06)]:
        edges = np.triu(random.random((size, size)) < density, 1)
        yield name, ns.problems.MaxCut(sparse.csr_array(edges * 1)).network()
    signs = np.triu(random.choice([-1, 1], (size, size)), 1)
    yield "dense spin glass", ns.Network(signs + signs.T)


def late_news(name, network):
    chip = np.arange(network.size) * 4 // network.size
    kinds = {
        "instant": ns.Links(),
        "delay 0.25": ns.Links(0.25),
        "delay 1": ns.Links(1),
        "4 groups, every 1": ns.Groups(chip, between=ns.Links(every=1)),
        "4 groups, every 5, delay 0.5": ns.Groups(chip, between=ns.Links(0.5, every=5)),
    }
    jobs = {kind: partial(ns.anneal, network, links=links, seed=0) for kind, links in kinds.items()}
    taken = timing.best_seconds(jobs, repeats=3, clock=time.process_time)
    instant = taken.pop("instant")
    print(f"{name}: 32 runs of 1,000 sweeps take {1000 * instant:.0f} ms on instant links")
    for kind, seconds in taken.items():
        ratio = seconds / instant
        yield timing.verdict(f"{kind:30}{ratio:5.1f} times", ratio <= MOST_COST)


if __name__ == "__main__":
    timing.print_machine()
    verdicts = [is_met for each in networks() for is_met in late_news(*each)]
    sys.exit(not all(verdicts))
