"""Ensembles beside hopfieldkit, exact answers, and their goals. Exits with 1 if one is missed."""

import sys
import time
from functools import partial

import timing  # isort: split

import hopfieldkit
import inputs
import numpy as np

import neurosim as ns

CUES = 1000
PEER_CUES = {100: 1000, 1000: 200, 4000: 20}  # it takes them one by one, so fewer tell as much
TWENTY = {
    "Hebb, 3 patterns": "ns.hebb(random.choice([-1, 1], (3, 20)))",
    "Gaussian weights": "ns.Network(noise + noise.T)",
    "weights of -1 and 1, ties kept": "ns.Network(np.sign(noise + noise.T), tie='keep')",
}
PREAMBLE = """
import numpy as np, neurosim as ns
random = np.random.default_rng(0)
noise = np.triu(random.normal(size=(20, 20)), 1)
"""


def frame_and_states(ensemble):
    return ensemble.runs, ensemble.states


def recall(size):
    """Load 0.1 and 10% noise, with each library's default clock. Storing is not timed."""
    patterns = inputs.memories(size)
    wanted = patterns[np.arange(CUES) % len(patterns)]
    cues = np.array([ns.corrupt(pattern, 0.1, seed=k) for k, pattern in enumerate(wanted)])
    network, peer = ns.hebb(patterns), hopfieldkit.HopfieldNetwork(size).fit(patterns)
    jobs = {
        "hopfieldkit": lambda: [peer.recall(cue, seed=0) for cue in cues[: PEER_CUES[size]]],
        "neurosim": lambda: frame_and_states(ns.ensemble(network, cues, seed=0))[1],
    }
    seconds = timing.best_seconds(jobs)
    print(f"Recall, N = {size:,}")
    cost = {}
    for name, job in jobs.items():
        ends = np.array(job())
        cost[name] = 1e6 * seconds[name] / len(ends)
        right = (ends == wanted[: len(ends)]).mean()
        print(f"  {name:12}{cost[name]:10,.1f} us a cue, {right:.2%} of bits right")
    faster = cost["hopfieldkit"] / cost["neurosim"]
    return timing.verdict(
        f"{faster:.0f} times hopfieldkit's speed", faster >= (120 if size >= 1000 else 30)
    )


def tiny_runs():
    job = partial(ns.ensemble, ns.hebb(["-+-"]), "---", runs=100_000, seed=0)
    seconds = timing.best_seconds({"runs": job})["runs"]
    print("100,000 runs of three neurons")
    return timing.verdict(f"{seconds:.3f} s", seconds <= 0.2)


def all_starts(name, network):
    """In a new process, with its start-up."""
    code = f"{PREAMBLE}\nanswers = ns.exact({network}); answers.starts, answers.basins"
    timing.peak_megabytes(code)  # compiling
    began = time.perf_counter()
    peak = timing.peak_megabytes(code)
    seconds = time.perf_counter() - began
    print(f"All starts of 20 neurons: {name}")
    return timing.verdict(f"{seconds:.1f} s, {peak:,.0f} MB", seconds < 10 and peak < 2000)


def refusals():
    patterns = np.random.default_rng(0).choice([-1, 1], (50, 1000))
    hundred, thousand = ns.hebb(patterns[:5, :100]), ns.hebb(patterns)
    cue = ns.corrupt(patterns[0, :100], 0.3, seed=0)
    questions = {
        "all starts of 100": lambda: ns.exact(hundred).attractors,
        "a 30% cue of 100": lambda: ns.exact(hundred).absorption(cue),
        "the same, half synchronous": lambda: ns.exact(
            hundred, clock=ns.Synchronous(0.5)
        ).absorption(cue),
        "a random start of 1,000": lambda: ns.exact(thousand).absorption([1] * 1000),
    }

    def refused(question):
        try:
            question()
        except ns.TooLargeError:
            return
        raise AssertionError("it was answered")

    print("Refusals")
    seconds = timing.best_seconds({name: partial(refused, ask) for name, ask in questions.items()})
    return [timing.verdict(f"{name}: {taken:.2f} s", taken <= 2) for name, taken in seconds.items()]


if __name__ == "__main__":
    timing.print_machine()
    met = [*map(recall, PEER_CUES), tiny_runs(), *refusals()]
    met += [all_starts(name, network) for name, network in TWENTY.items()]
    sys.exit(not all(met))
