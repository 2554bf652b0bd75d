"""Storing patterns beside hopfieldkit, and the goals for it. Exits with 1 if one is missed."""

import sys
import time

import timing  # isort: split

import hopfieldkit
import numpy as np

import neurosim as ns

RANDOM = np.random.default_rng(0)
PICTURES = """
import numpy as np, neurosim as ns
pictures = np.random.default_rng(0).choice([-1, 1], (10, 128, 128))
run = ns.simulate(ns.hebb(pictures), ns.corrupt(pictures[0], 0.25, seed=0), seed=0)
assert ns.describe_end(run, pictures) == "pattern 0"
"""


def ready(rule, patterns):
    """Asking for a field builds the integer form that the engines use."""
    return lambda: rule(patterns).field(patterns[0])


def hebb():
    patterns = RANDOM.choice([-1, 1], (400, 4000))
    began = time.perf_counter()
    hopfieldkit.HopfieldNetwork(4000).fit(patterns)  # once, as it is slow
    theirs = time.perf_counter() - began
    ours = timing.best_seconds({"hebb": ready(ns.hebb, patterns)})["hebb"]
    print(f"400 patterns of 4,000: hopfieldkit {theirs:.2f} s, neurosim {ours:.2f} s")
    return timing.verdict(f"{theirs / ours:.0f} times its speed", theirs / ours >= 30)


def real_rules():
    patterns = RANDOM.choice([-1, 1], (200, 1000))
    jobs = {rule.__name__: ready(rule, patterns) for rule in (ns.storkey, ns.projection)}
    print("200 patterns of 1,000")
    seconds = timing.best_seconds(jobs)
    return [timing.verdict(f"{name}: {taken:.2f} s", taken <= 2) for name, taken in seconds.items()]


def pictures():
    timing.peak_megabytes(PICTURES)  # compiling
    peak = timing.peak_megabytes(PICTURES)
    print("Ten pictures of 128 x 128 stored, and one recalled")
    return timing.verdict(f"{peak:,.0f} MB", peak < 1500)


if __name__ == "__main__":
    timing.print_machine()
    sys.exit(not all([hebb(), *real_rules(), pictures()]))
