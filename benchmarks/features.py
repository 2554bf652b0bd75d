"""What each feature costs, on small and large inputs. It needs no peer."""

import subprocess
import sys
import tempfile
from functools import partial

import timing  # isort: split

import numpy as np
from scipy import sparse

import neurosim as ns

RANDOM = np.random.default_rng(0)
LATTICE = """
import numpy as np, neurosim as ns
from scipy import sparse
ring = sparse.diags_array([1.0] * 4, offsets=[1, -1, 999, -999], shape=(1000, 1000))
lattice = ns.Network(sparse.kronsum(ring, ring))
job = lambda: ns.simulate(lattice, np.ones(10**6), temperature=2, until=30, seed=0).flips
"""


def memories(size):
    return RANDOM.choice([-1, 1], (max(1, size // 10), size))


def hot_runs(size=1000, until=200):
    """One thing at a time is changed in the work of engines.py."""
    network, noise = ns.hebb(memories(size)), np.triu(RANDOM.normal(0, 0.03, (size, size)), 1)
    clocks = ns.Periodic(jitter=0.3), ns.Synchronous(), ns.Sweep(shuffle=True)
    changes = {
        "nothing changed": {},
        "a Poisson rate per neuron": {"clock": ns.Poisson(RANDOM.uniform(0.5, 1.5, size))},
        **{repr(clock): {"clock": clock} for clock in clocks},
        "real weights": {"network": ns.Network(noise + noise.T)},
        "sparse storage": {"network": ns.Network(sparse.csr_array(network.weights))},
        "samples in place of flips": {"record": ns.Samples(1)},
        "announcing at every wake": {"links": ns.Links(0.5, announce="wake")},
        "loss 0.1": {"links": ns.Links(0.5, loss=0.1)},
        "a delay per link": {"links": ns.Links(RANDOM.uniform(0.1, 0.9, (size, size)))},
        "a delay per message": {"links": ns.Links(ns.Exponential(0.5))},
    }
    base = {"network": network, "start": "random", "links": ns.Links(0.5), "temperature": 0.8}
    run = partial(ns.simulate, until=until, seed=0)
    jobs = {name: partial(run, **base | change) for name, change in changes.items()}
    for name, taken in timing.best_seconds(jobs).items():
        print(f"{name:40}{1e9 * taken / (size * until):10,.0f} ns a wake")


def whole_calls(folder):
    def recall(size):
        patterns = memories(size)
        network, cue = ns.hebb(patterns), ns.corrupt(patterns[0], 0.1, seed=0)
        for seed in range(500):  # as in a program that makes many such runs
            ns.simulate(network, cue, seed=seed)
        return partial(ns.simulate, network, cue, seed=0)

    def python(*arguments):
        command = [sys.executable, *arguments]
        return partial(subprocess.run, command, capture_output=True, check=True)

    scope = {}
    exec(LATTICE, scope)
    long = ns.simulate(ns.hebb(memories(200)), "random", temperature=0.8, until=20_000, seed=0)
    tiny = "import neurosim as ns; ns.simulate(ns.hebb(['-+-']), '---').flips"
    jobs = {
        **{f"one recall, N = {size:,}": recall(size) for size in (3, 100, 1000, 4000)},
        "hebb, 400 patterns of 4,000": partial(ns.hebb, memories(4000)),
        "a million neurons for 30 units": scope["job"],
        f"saving {len(long.flips):,} flips": partial(long.save, f"{folder}/run"),
        "loading them": partial(ns.load, f"{folder}/run"),
        "a three-neuron run in a new process": python("-c", tiny),
        "neurosim --help": python("-m", "neurosim", "--help"),
        "neurosim recall": python("-m", "neurosim", "recall", "--seed=0", f"--out={folder}/out"),
    }
    for name, job in jobs.items():
        print(f"{name:40}{1e3 * timing.best_seconds({name: job})[name]:10,.2f} ms")
    peak = timing.peak_megabytes(LATTICE + "job()")
    print(f"{'the million neurons, at their peak':40}{peak:10,.0f} MB")


if __name__ == "__main__":
    timing.print_machine()
    hot_runs()
    with tempfile.TemporaryDirectory() as scratch:
        whole_calls(scratch)
