"""What a seed means never changes, so that a teacher's answer key stays right.

Each case gives some plain values, and tests/saved/answer-keys.json holds what they were when the
case was added. A difference is a fault in the product: never write an entry anew.
"""

import json
import zlib
from itertools import product

import numpy as np
import pytest
from support import SAVED

import neurosim as ns
from neurosim.model.clocks import NAMED_CLOCKS

KEYS = json.loads((SAVED / "answer-keys.json").read_text())

PATTERNS = ["++++----", "++--++--", "+-+-+--+"]
NETWORK = ns.hebb(PATTERNS)
CLOCKS = NAMED_CLOCKS | {
    "rates": ns.Poisson(np.arange(1, 9) / 4),
    "jitter": ns.Periodic(jitter=0.5),
    "half": ns.Synchronous(0.5),
    "order": ns.Order([3, 1, 4, 0, 5, 2, 6, 7], np.arange(1, 9) / 10, repeat=True),
}
LINKS = {
    "instant": ns.Links(),
    "delay": ns.Links(1.5),
    "matrix": ns.Links(np.arange(64).reshape(8, 8) % 7 / 3),
    "exponential": ns.Links(ns.Exponential(1)),
    "uniform": ns.Links(ns.Uniform(0.5, 2)),
    "loss": ns.Links(loss=0.3),
    "healing": ns.Links(0.5, 0.3, "wake"),
}


def story(network=NETWORK, seed=1, **options):
    run = ns.simulate(network, "random", seed=seed, **options)
    log = run._flip_log
    flips = zlib.crc32(str([log.ticks.tolist(), log.neurons.tolist()]).encode())
    return [run.outcome, run.period, run.time, run.wakes, network.format(run.state), flips]


def ensemble():
    runs = ns.ensemble(NETWORK, "random", runs=3, seed=1, links=LINKS["healing"]).runs
    return runs[["seed", "end", "time", "flips"]].to_numpy().tolist()


def sample():
    result = ns.sample(NETWORK, until=50, runs=4, seed=1)
    return np.round([result.energy, *result.means], 9).tolist()


RUNS = {
    f"{clock}, {links}": {
        "clock": CLOCKS[clock],
        "links": LINKS[links],
        "temperature": ns.Steps([0, 5], [0.8, 0]),
    }
    for clock, links in product(CLOCKS, LINKS)
} | {
    "cycle": {
        "network": ns.Network(np.eye(8) - 1),
        "clock": ns.Synchronous(),
        "links": ns.Links(40),
    },
    "binary": {"network": ns.hebb(PATTERNS, units="binary"), "temperature": ns.Geometric(1, 0.5)},
    "real weights": {
        "network": ns.Network(NETWORK.weights * np.pi),
        "temperature": ns.Linear(3, 1, 9),
    },
    "huge seed": {"seed": -(2**80), "temperature": 1, "until": 9},
}
OTHERS = {
    "ensemble": ensemble,
    "sample": sample,
    "anneal": lambda: [
        NETWORK.format(state) for state in ns.anneal(NETWORK, runs=4, sweeps=9, seed=1).final_states
    ],
    "corrupt": lambda: ns.corrupt("1" * 20, 0.3, seed=1).tolist(),
    "mask": lambda: ns.mask("1" * 20, 0.8, seed=1).cue.tolist(),
    "capacity": lambda: (
        ns.capacity(ns.hebb, 32, [0.25], trials=2, seed=1)["bit_error"].round(9).tolist()
    ),
    "basin_size": lambda: (
        ns.basin_size(ns.hebb, 32, [0.1], trials=2, seed=1)["radius"].round(9).tolist()
    ),
}


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_a_seed_gives_the_run_that_it_always_gave(engine):
    stories = {name: story(**options, engine=engine) for name, options in RUNS.items()}
    assert stories == {name: KEYS[name] for name in RUNS}


@pytest.mark.parametrize("name", OTHERS)
def test_a_seed_gives_the_study_that_it_always_gave(name):
    assert OTHERS[name]() == KEYS[name]
