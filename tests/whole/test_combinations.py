"""Any two parts of the model work together, or are refused by name. What they make can be saved."""

import itertools
import json
import math
import os
import pickle
import zlib

import numpy as np
import pandas as pd
import pytest
from mishaps import full_disk
from own_neurons import Reactive, Tired
from support import SAVED, assert_same_run, listing, spy

import neurosim as ns
from neurosim import kernels
from neurosim._support import chunks, limits
from neurosim.kernels import jit
from neurosim.memory import learning
from neurosim.results import storage
from neurosim.studies import ensembles, plan

SIZE = 10
PATTERNS = np.random.default_rng(0).choice([-1, 1], (3, SIZE))


@pytest.fixture(autouse=True)
def without_the_compiler(interpreted, monkeypatch):
    """Only the neurons' own methods are compiled."""
    monkeypatch.setattr(jit, "INTERPRETED_STEPS", math.inf)


def held_as_patterns(rule):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "MAX_HEBB_MATRIX", 0)
        patch.setattr(learning, "MAX_REAL_NEURONS", 0)
        return rule(PATTERNS)


def flip_and_silence(sim):
    yield sim.env.timeout(1)
    sim.flip([1, 2])
    sim.silence(2)
    sim.clamp(3)
    yield sim.env.timeout(1)
    sim.unsilence(2)
    sim.release(3)


def cut(sim):
    yield sim.env.timeout(1)
    sim.cut(0, 1)  # with an odd number of patterns, no weight is zero
    sim.flip(0)
    yield sim.env.timeout(1)
    sim.mend(0, 1)


def set_weights(sim):
    yield sim.env.timeout(1.5)
    sim.set_weights(ns.hebb(PATTERNS[1:]))


# Each part is an option and its value. Two values of one option do not make a pair.
PARTS = {
    "hebb": ("network", held_as_patterns(ns.hebb)),
    "projection": ("network", held_as_patterns(ns.projection)),
    "cubic": ("network", ns.dense_memory(PATTERNS, 3)),
    "exponential": ("network", ns.dense_memory(PATTERNS, "exp")),
    "wake": ("neurons", Tired()),
    "Metropolis": ("neurons", ns.Metropolis()),
    "graded": ("neurons", ns.Graded(3)),
    "life": ("neurons", {(0, 1, 2, 3): Reactive()}),
    "Groups": ("groups", np.arange(SIZE) % 3),
    "every": ("every", 0.5),
    "delay that differs": ("delay", ns.Exponential(0.7)),
    "loss": ("loss", 0.3),
    "Pathway": ("pathways", 0.5),
    "flip": ("processes", flip_and_silence),
    "cut": ("processes", cut),
    "set_weights": ("processes", set_weights),
}
WITHOUT_A_MATRIX = {"projection", "cubic", "exponential"}
NEED_A_MATRIX = {"graded", "Groups", "delay that differs", "loss", "Pathway", "cut", "set_weights"}
ONLY_ON_SIMPY = {"life": "life", **dict.fromkeys(["flip", "cut", "set_weights"], "processes")}


def mixes(count):
    every_mix = itertools.combinations(PARTS, count)
    return [mix for mix in every_mix if len({PARTS[name][0] for name in mix}) == count]


def model_of(mix):
    options = {"network": ns.hebb(PATTERNS), "start": "random", "delay": 0.7}
    options |= dict(PARTS[name] for name in mix)
    options["temperature"] = 0 if "graded" in mix else 0.8
    options["seed"] = zlib.crc32(" ".join(mix).encode())
    news = {name: options.pop(name) for name in ("delay", "loss", "every") if name in options}
    options["links"] = links = ns.Links(**news)
    if "Groups" in mix:
        options["links"] = ns.Groups(options.pop("groups"), between=links)
    if "Pathway" in mix:
        options["pathways"] = [ns.Pathway(options["pathways"] * np.eye(SIZE, k=1), links)]
    return options


def assert_same_story(first, second):
    assert_same_run(first, second)
    if first.network._is_pairwise:
        pd.testing.assert_frame_equal(ns.blame(first), ns.blame(second), check_exact=True)


@pytest.mark.parametrize("mix", mixes(2), ids=" + ".join)
def test_two_parts_give_one_run_everywhere_or_are_refused_by_name(tmp_path, mix):
    options = model_of(mix) | {"until": 6, "record": ["flips", ns.Samples(1)]}
    if WITHOUT_A_MATRIX & set(mix) and (features := NEED_A_MATRIX & set(mix)):
        for engine in ["simpy"] if "processes" in options else ["simpy", "compiled"]:
            with pytest.raises(ValueError, match=f"({'|'.join(features)}).* needs"):
                ns.simulate(**options, engine=engine)
        return

    run = ns.simulate(**options, engine="simpy")
    assert len(run.flips)
    if reasons := [ONLY_ON_SIMPY[name] for name in mix if name in ONLY_ON_SIMPY]:
        with pytest.raises(ValueError, match="|".join(reasons)):
            ns.simulate(**options, engine="compiled")
    else:
        twin = ns.simulate(**options, engine="compiled")
        assert_same_story(pickle.loads(pickle.dumps(twin)), run)
    if run.network._is_pairwise:
        rises = run.flips["delta"].clip(lower=0).sum()
        assert ns.blame(run)["delta"].sum() == pytest.approx(rises)

    run.save(tmp_path / "run")
    loaded = ns.load(tmp_path / "run")
    assert_same_story(loaded, run)
    code = {name: options[name] for name in ("neurons", "processes") if name in options}
    assert_same_run(ns.simulate(**loaded.settings | code), run)


# For each kind of result: how to make a small one, and what it has to show after loading.
RESULTS = {
    "run": (lambda model: ns.simulate(**model, until=4), lambda run: run.flips),
    "ensemble": (
        lambda model: ns.ensemble(**model, runs=2, until=4),
        lambda many: pd.concat([many.runs, pd.DataFrame(many.states)], axis=1),
    ),
    "sample": (
        lambda model: ns.sample(**model, runs=2, until=4),
        lambda found: pd.concat([found.summary(), found.correlations, found.means]),
    ),
    "annealing": (
        lambda model: ns.anneal(**model, runs=2, sweeps=4),
        lambda best: pd.concat([best.runs, pd.DataFrame(best.states)], axis=1),
    ),
}
CROWDS = [
    ("hebb", "graded", "Groups", "every", "delay that differs", "loss", "Pathway"),
    ("exponential", "wake", "every"),
    ("projection", "life"),
]


@pytest.mark.parametrize("mix", CROWDS, ids=" + ".join)
@pytest.mark.parametrize("kind", RESULTS)
def test_a_full_disk_or_ctrl_c_loses_neither_result(monkeypatch, tmp_path, kind, mix):
    (make, table), folder = RESULTS[kind], tmp_path / kind
    old, new = (make(model_of(mix) | {"seed": seed}) for seed in (1, 2))
    old.save(folder)
    before = listing(tmp_path)
    sizes = sorted(map(len, before.values()))
    for room in (sizes[0] // 2, sizes[-1] // 2):
        with pytest.raises(OSError, match="too large"), full_disk(room):
            new.save(folder)
        assert listing(tmp_path) == before

    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    for step in ("fsync", "rename"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, step, press_ctrl_c)
            new.save(folder)
        assert listing(tmp_path) == before

    pd.testing.assert_frame_equal(table(ns.load(folder)), table(old), check_exact=True)
    new.save(folder)
    pd.testing.assert_frame_equal(table(ns.load(folder)), table(new), check_exact=True)


def test_every_version_of_every_format_has_a_saved_example():
    manifests = [json.loads(file.read_text()) for file in SAVED.glob(f"*/{storage.MANIFEST}")]
    formats = storage.FORMATS.items()
    versions = {(name, 1 + older) for name, newest in formats for older in range(newest)}
    assert {(each["format"], each["version"]) for each in manifests} == versions
    assert {f"neurosim {kind}" for kind in RESULTS} == storage.FORMATS.keys()


def test_a_run_gets_on_if_one_broadcast_is_more_than_a_call_may_do(monkeypatch):
    options = model_of(["exponential"]) | {"until": 3}
    expected = ns.simulate(**options, engine="simpy")
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 1)
    calls, play = spy(monkeypatch, kernels, "play"), kernels.play

    def play_unless_stuck(*arguments):
        assert len(calls) < 1000
        return play(*arguments)

    monkeypatch.setattr(kernels, "play", play_unless_stuck)
    assert_same_run(ns.simulate(**options, engine="compiled"), expected)


def test_larger_batches_leave_room_for_the_news_on_slow_links(monkeypatch):
    """The limit on messages in flight holds for a whole batch, so both are scaled down."""
    monkeypatch.setattr(plan, "_NEURONS_PER_BATCH", 2 * SIZE)
    monkeypatch.setattr(limits.IN_FLIGHT, "most", 2 * 512)
    options = model_of([]) | {"links": ns.Links(30, announce="wake"), "until": 31}
    assert len(ns.ensemble(**options, runs=8).runs) == 8

    batches = spy(monkeypatch, ensembles, "_play")
    ns.ensemble(**options | {"links": ns.Links(1), "until": 2}, runs=8)
    assert len(batches) == 1


def test_as_plain_python_a_narrow_sum_can_swing_further_than_its_type_reaches():
    others = 1 - np.eye(131, dtype=int)
    network, delays = ns.Network(-127 * others), np.where(np.tri(131), 0.25, 0.5) * others
    options = {"clock": ns.Synchronous(), "links": ns.Links(delays), "temperature": 1, "seed": 0}
    run = ns.simulate(network, [1] * 131, **options, until=2, engine="compiled")
    assert run.flips["field"].tolist() == [-127 * 130] * 131 + [127 * 130] * 131


def test_as_plain_python_heat_far_beyond_the_weights_gives_no_warning():
    options = {"network": ns.Network(1e-240 * (1 - np.eye(SIZE))), "start": "random", "seed": 0}
    options |= {"temperature": 1e90, "until": 3}
    assert_same_run(*(ns.simulate(**options, engine=each) for each in ("compiled", "simpy")))
