"""Exact answers under loss and delay, by CPU time. Exits with 1 if a goal is missed."""

import sys
import time

import timing  # isort: split

import numpy as np

import neurosim as ns

HALF = ns.Synchronous(0.5)


def networks(size):
    """Fully linked networks, each with a start from which many neurons want to flip."""
    random = np.random.default_rng(0)
    noise = np.triu(random.normal(size=(size, size)), 1)
    others = ns.Network(noise + noise.T), ns.hebb(random.choice([-1, 1], (3, size)))
    candidates = random.choice([-1, 1], (200, size))
    rivals = ns.Network(np.eye(size) - 1), np.ones(size)
    return [rivals, *((one, candidates[one.energy(candidates).argmax()]) for one in others)]


def solve(size, temperature=0, **model):
    """The CPU time for the slowest of the networks."""
    slowest = 0
    for network, start in networks(size):
        began = time.process_time()
        answers = ns.exact(network, temperature=temperature, **model)
        if temperature:
            answers.stationary()
        else:
            answers.absorption(start), answers.mean_time(start)
        slowest = max(slowest, time.process_time() - began)
    return slowest


def quick(name, goal, size, **model):
    solve(size, **model)  # compiling
    seconds = solve(size, **model)
    return timing.verdict(f"{name}: {seconds:.2f} s", seconds <= goal)


def half_synchronous(size, delay, temperature=0):
    model = {"clock": HALF, "links": ns.Links(delay), "temperature": temperature}
    seconds = solve(size, **model)
    call = f"solve({size}, {temperature}, clock=HALF, links=ns.Links({delay}))"
    peak = timing.peak_megabytes(f"from exact_links import *; {call}")
    finding = f"{size} neurons, delay {delay}, T = {temperature}: {seconds:.2f} s, {peak:,.0f} MB"
    return timing.verdict(finding, seconds <= 10 and peak <= 2000)


def refusal(size, **model):
    network, start = networks(size)[0]
    began = time.process_time()
    try:
        ns.exact(network, **model).absorption(start)
    except ns.TooLargeError:
        seconds = time.process_time() - began
        return timing.verdict(f"{size} neurons, {model}: {seconds:.2f} s", seconds <= 2)
    raise AssertionError("it was answered")


if __name__ == "__main__":
    timing.print_machine()
    late, lossy = ns.Links(ns.Exponential(1)), ns.Links(loss=0.3)
    print("Poisson clocks: absorption and mean time, or the stationary distribution")
    met = [
        quick("loss, four neurons", 1, 4, links=lossy),
        quick("the same, announcing wakes", 1, 4, links=ns.Links(loss=0.3, announce="wake")),
        quick("the same, announcing changes at T = 1", 1, 4, links=lossy, temperature=1),
        quick("exponential delay of mean 1, three neurons", 2, 3, links=late),
    ]
    print("Synchronous(0.5), with neurons times delay of 16")
    met += [half_synchronous(16 // delay, delay) for delay in (8, 4, 2, 1)]
    met += [half_synchronous(16 // delay, delay, 1) for delay in (8, 4, 2)]
    print("Refusals")
    met += [refusal(size, links=links) for size in (5, 100) for links in (lossy, late)]
    met += [refusal(4, links=late), refusal(8, links=ns.Links(4), clock=HALF)]
    sys.exit(not all(met))
