"""Networks that are held as patterns: `dense_memory`, and `hebb` and `projection` when large."""

import math
import pickle
from fractions import Fraction
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from own_neurons import Tired
from scipy import special
from support import all_states, assert_same_run, assert_share

import neurosim as ns
from neurosim.memory import learning
from neurosim.model import pattern_network
from neurosim.model.pattern_network import PatternNetwork
from neurosim.studies.sweep.keys import key_of

SAVED = Path(__file__).parents[1] / "saved"
SIZE = 8
PATTERNS = np.random.default_rng(3).choice([-1, 1], (4, SIZE))
LINKED = 1 + int(np.flatnonzero(PATTERNS.T[1:] @ PATTERNS[:, 0])[0])  # to neuron 0
CUE = "++-+--+-"
LATE = {"links": ns.Links(delay=1.5), "temperature": 0.3, "until": 12, "seed": 1}


def random_patterns(count, size, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, size))


def held_as_patterns(rule, patterns, **options):
    """What the rule gives for large patterns, at a size where the matrix can check it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learning, "MAX_HEBB_MATRIX", 0)
        patch.setattr(learning, "MAX_REAL_NEURONS", 0)
        network = rule(patterns, **options)
    assert isinstance(network, PatternNetwork)
    return network


# The definitions, in exact arithmetic where there is any


def energy_on_paper(patterns, power, state):
    overlaps, size = (patterns @ state).tolist(), len(state)
    if power == "exp":
        return -special.logsumexp(overlaps)
    return -Fraction(sum(m**power for m in overlaps), power * size ** (power - 1))


def fields_on_paper(patterns, power, state):
    def energy(neuron, value):
        return energy_on_paper(
            patterns, power, np.where(np.arange(len(state)) == neuron, value, state)
        )

    return [(energy(i, -1) - energy(i, 1)) / 2 for i in range(len(state))]


@pytest.mark.parametrize("power", [2, 3, 4, 7, 30, 31, 2000, "exp"])
@pytest.mark.parametrize(("count", "size"), [(1, 1), (2, 4), (7, 9), (150, 70), (1100, 19)])
def test_fields_and_energies_follow_the_definition(power, count, size):
    patterns = random_patterns(count, size)
    network = ns.dense_memory(patterns, power)
    states = np.vstack([patterns[:1], -patterns[:1], random_patterns(4, size, seed=1)])
    for state in states if size < 20 or power != 2000 else states[1:3]:
        energy = float(energy_on_paper(patterns, power, state))
        assert network.energy(state) == pytest.approx(energy, rel=1e-9, abs=1e-14)
        exact, fields = fields_on_paper(patterns, power, state), network.field(state)
        assert fields == pytest.approx([float(each) for each in exact], rel=1e-9, abs=1e-12)
        if power != "exp":  # also where a field is too small for a float
            assert np.sign(fields).tolist() == [(each > 0) - (each < 0) for each in exact]


@pytest.mark.parametrize("power", [3, 100, 1_000_000, "exp"])
def test_no_power_overflows_on_large_patterns(power):
    patterns = random_patterns(3, 40_000)
    network, cue = ns.dense_memory(patterns, power), ns.corrupt(patterns[1], 0.3, seed=0)
    assert (np.sign(network.field(cue)) == patterns[1]).all()
    depth = 40_000 if power == "exp" else 40_000 / power
    assert network.energy(patterns[1]) == pytest.approx(-depth, rel=1e-3)


@pytest.mark.parametrize("power", [3, 12, 13, "exp"])
def test_many_copies_of_a_pattern_do_not_overflow(power):
    pattern = random_patterns(1, 12)
    one, many = (ns.dense_memory(pattern.repeat(count, 0), power) for count in (1, 300_000))
    factor = 1 if power == "exp" else 300_000
    assert many.field(pattern[0]) == pytest.approx(factor * one.field(pattern[0]))


@pytest.mark.parametrize("power", [3, 40, "exp"])
@pytest.mark.parametrize(("tie", "end"), [("high", "+++++"), ("low", "-++++"), ("keep", None)])
def test_a_neuron_in_which_two_patterns_differ_has_a_tie(power, tie, end):
    twins = ["+++++", "-++++"]
    network = ns.dense_memory(twins, power, tie=tie)
    for start in twins:
        assert network.format(ns.simulate(network, start, seed=0).state) == (end or start)


@pytest.mark.parametrize("power", [1, 2.5, True, "cubic", 10**7, None])
def test_other_powers_are_refused(power):
    with pytest.raises((TypeError, ValueError), match="power"):
        ns.dense_memory(PATTERNS, power)


# The same runs as a matrix gives, on both engines

TIMINGS = [
    {},
    {"clock": ns.Synchronous()},
    {"clock": ns.Synchronous(0.5), "clamp": [0, 3]},
    {"clock": ns.Sweep(), "links": ns.Links(delay=2.5)},
    {"clock": ns.Sweep(True), "links": ns.Links(every=2)},
    {"clock": ns.Periodic(), "links": ns.Links(delay=1, announce="wake")},
    {"clock": ns.Order([*range(30), 3, 1, 4]), "links": ns.Links(delay=2)},
    {"links": ns.Links(delay=0.7), "temperature": ns.Steps([0, 5], [0.8, 0])},
    {"neurons": ns.Metropolis(), "temperature": 0.5},
]


@pytest.mark.parametrize("timing", TIMINGS, ids=str)
def test_overlaps_give_the_runs_of_the_matrix(timing):
    patterns = random_patterns(6, 30)

    def run(network):
        """Overlaps are played by both engines."""
        model = {"start": "random", "until": 25, "seed": 2} | timing
        first = ns.simulate(network, **model, engine="simpy")
        if isinstance(network, PatternNetwork):
            assert_same_run(first, ns.simulate(network, **model, engine="compiled"))
        return first

    for options in ({}, {"units": "binary", "tie": "keep"}):
        matrix = run(ns.hebb(patterns, **options))
        assert len(matrix.flips)
        assert_same_run(matrix, run(held_as_patterns(ns.hebb, patterns, **options)))

    matrix, square = run(ns.hebb(patterns)), run(ns.dense_memory(patterns, 2))
    assert square.flips.drop(columns="energy").equals(matrix.flips.drop(columns="energy"))
    assert square.trajectory["energy"].values == pytest.approx(matrix.trajectory["energy"] - 3)

    for ridge in (0, 0.04):
        matrix = run(ns.projection(patterns, ridge=ridge))
        held = run(held_as_patterns(ns.projection, patterns, ridge=ridge))
        pd.testing.assert_frame_equal(held.flips, matrix.flips, atol=1e-12)
        assert (held.outcome, held.wakes) == (matrix.outcome, matrix.wakes)


@pytest.mark.parametrize("power", [3, 40, "exp"])
@pytest.mark.parametrize("timing", TIMINGS, ids=str)
def test_both_engines_give_the_same_run_of_a_dense_memory(timing, power):
    network = ns.dense_memory(random_patterns(90, 30), power)
    many = ns.ensemble(network, "random", runs=3, **timing, until=15, seed=2)
    run = many.run(2, engine="simpy")
    assert_same_run(run, many.run(2, engine="compiled"))
    assert (run.state == many.states[2]).all()
    assert run.trajectory["energy"].values == pytest.approx(network.energy(run.states().values))
    if not timing:
        assert (run.flips["delta"] <= 0).all()


@pytest.mark.parametrize("clock", [ns.Poisson(), ns.Synchronous()], ids=repr)
@pytest.mark.parametrize("delay", [0, 1.5])
def test_the_short_cut_of_the_exponential_memory_misses_no_flip(clock, delay):
    """So many short patterns often share the top, or come close to it. SimPy takes no short cut."""
    network = ns.dense_memory(random_patterns(700, 16), "exp")
    options = {"clock": clock, "links": ns.Links(delay), "until": 10}
    many = ns.ensemble(network, "random", runs=25, **options, seed=0)
    for k in range(25):
        assert_same_run(many.run(k, engine="simpy"), many.run(k, engine="compiled"))
    stays = (network.field(many.states) >= 0) == (many.states == 1)
    assert (network.is_stable(many.states) == stays.all(axis=1)).all()


def test_projection_has_a_tie_where_two_large_patterns_differ_in_one_neuron():
    patterns = random_patterns(5, 50_000)
    patterns[1], patterns[4] = patterns[0], -patterns[2]
    patterns[1, 7] *= -1
    network = ns.projection(patterns, tie="keep")
    assert network.is_stable(patterns).all()
    assert np.flatnonzero(network.field(patterns[0]) == 0).tolist() == [7]


def test_a_picture_is_recalled_without_a_matrix():
    pictures = random_patterns(5, 256 * 256).reshape(5, 256, 256)
    for rule in (ns.hebb, ns.projection):
        cue = ns.corrupt(pictures[2], 0.3, seed=0)
        run = ns.simulate(rule(pictures), cue, links=ns.Links(delay=1), seed=0)
        assert (run.outcome, ns.describe_end(run, pictures)) == ("fixed_point", "pattern 2")
        assert run.trajectory["energy"].iloc[-1] == pytest.approx(run.energy)


@pytest.mark.parametrize("power", [3, "exp"])
def test_a_dense_memory_follows_boltzmanns_law(power):
    network, states = ns.dense_memory(PATTERNS[:3, :4], power), all_states(4, -1)
    energies = [float(energy_on_paper(PATTERNS[:3, :4], power, state)) for state in states]
    law = special.softmax(np.divide(energies, -1.5))
    for clock in (ns.Poisson(), ns.Sweep(), ns.Sweep(True)):
        exact = ns.exact(network, clock=clock, temperature=1.5).stationary()
        assert exact[list(map(network.format, states))].values == pytest.approx(law)
    ends = ns.ensemble(network, "random", runs=4000, temperature=1.5, until=40, seed=0).states
    assert_share((ends == states[law.argmax()]).all(axis=1).sum(), 4000, law.max())


# Every other feature


class Whisperer(ns.Neuron):
    def life(self):
        while True:
            yield self.next_wake()
            self.set(self.wake(self.field), announce=False)
            self.send(self.value, to=[] if self.index else None)


def flips(network, **options):
    return ns.simulate(network, CUE, **LATE | options).flips


def live(act):
    def play(network):
        sim = ns.Simulation(network, CUE, links=ns.Links(delay=1.5), temperature=0.5, seed=1)
        sim.run(3)
        act(sim)
        seen = [sim.view(2), sim.fields]
        return pd.concat([sim.run(10).flips, pd.DataFrame(seen)], axis=1)

    return play


def drawn(plot):
    def draw(network):
        plot(network)
        plt.close("all")
        return 0

    return draw


def saved(network):
    ns.simulate(network, CUE, **LATE).save("run")
    ns.ensemble(network, CUE, runs=2, **LATE).save("many")
    assert ns.load("many").run(1).network._storage == network._storage
    return ns.simulate(**ns.load("run").settings).flips


def swept(network):
    def table(network):
        return ns.sweep(energy_of, {"network": [network]}, seed=0, store="store")

    other = ns.dense_memory(PATTERNS, 5)
    assert table(other)["energy"].item() == other.energy(CUE)
    return table(network)["energy"]


def energy_of(network, seed):
    return {"energy": network.energy(CUE)}


def hot_run(network):
    return ns.simulate(network, CUE, **LATE)


# What each feature needs: nothing, weights between pairs (not stored), or the whole matrix.
FEATURES = {
    "own neurons": (None, lambda n: flips(n, neurons=Tired(), engine="simpy")),
    "messages": (None, lambda n: ns.simulate(n, CUE, **LATE, record="messages").messages),
    "samples": (None, lambda n: ns.simulate(n, CUE, **LATE, record=ns.Samples(1)).samples),
    "flip": (None, live(lambda sim: sim.flip([1, 2]))),
    "silence": (None, live(lambda sim: sim.silence(1))),
    "set_temperature": (None, live(lambda sim: sim.set_temperature(2))),
    "ensemble": (None, lambda n: ns.ensemble(n, CUE, runs=9, **LATE).over_time([1, 5])),
    "sample": (None, lambda n: ns.sample(n, temperature=2, seed=0).frequencies),
    "anneal": (None, lambda n: ns.anneal(n, runs=4, sweeps=30, seed=0).energy),
    "stability": (None, lambda n: ns.stability(n, PATTERNS)),
    "exact": (None, lambda n: ns.exact(n).absorption(CUE)),
    "exact sweep": (None, lambda n: ns.exact(n, clock=ns.Sweep()).attractors["energy"].sum()),
    "exact clamped": (
        None,
        lambda n: ns.exact(n, temperature=1, clamp=[0], clock=ns.Synchronous()).stationary(CUE),
    ),
    "witnesses": (None, lambda n: sorted(ns.witnesses(n, CUE, delay=2))),
    "worst_case": (None, lambda n: ns.worst_case(n, CUE, max_delay=2).delay or 0),
    "plot.comparison": (None, drawn(lambda n: ns.plot.comparison({"a": hot_run(n)}, PATTERNS))),
    "plot.landscape": (None, drawn(ns.plot.landscape)),
    "replay": (None, lambda n: "<html" in ns.plot.replay(hot_run(n)).html),
    "card": (None, lambda n: "Network" in n._repr_html_() and "Run" in hot_run(n)._repr_html_()),
    "save": (None, saved),
    "pickle": (None, lambda n: flips(pickle.loads(pickle.dumps(n)))),
    "sweep store": (None, swept),
    "blame": ("pairs", lambda n: ns.blame(hot_run(n))),
    "energy_shares": ("pairs", lambda n: n.energy_shares(CUE)),
    "network.weights": ("matrix", lambda n: n.weights),
    "to_networkx": ("matrix", lambda n: n.to_networkx().size("weight")),
    "loss": ("matrix", lambda n: flips(n, links=ns.Links(loss=0.3))),
    "delay that differs": ("matrix", lambda n: flips(n, links=ns.Links(ns.Exponential(1)))),
    "Groups": ("matrix", lambda n: flips(n, links=ns.Groups([0, 1] * 4, between=ns.Links(1)))),
    "Pathway": (
        "matrix",
        lambda n: flips(n, pathways=[ns.sequence(PATTERNS, strength=1, delay=2)]),
    ),
    "graded": ("matrix", lambda n: flips(n, neurons=ns.Graded(4), temperature=0, engine="simpy")),
    "sending to chosen": (
        "matrix",
        lambda n: ns.ensemble(n, CUE, runs=2, neurons=Whisperer(), **LATE).states,
    ),
    "cut": (
        "matrix",
        live(lambda sim: sim.cut(0, LINKED)),
    ),
    "set_weights": ("matrix", live(lambda sim: sim.set_weights(1 - np.eye(SIZE)))),
    "set_thresholds": ("matrix", live(lambda sim: sim.set_thresholds(0.5))),
    "exact with delay or loss": (
        "matrix",
        lambda n: ns.exact(n, clock=ns.Synchronous(), links=ns.Links(2)).absorption(CUE),
    ),
    "guarantee": ("matrix", lambda n: ns.guarantee(n, CUE).certain),
    "fixed_points": ("matrix", ns.fixed_points),
    "plot.weights": ("matrix", drawn(ns.plot.weights)),
    "plot.network": ("matrix", drawn(ns.plot.network)),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_works_or_uses_the_matrix_or_is_refused_by_name(feature, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    need, use = FEATURES[feature]

    def table(network):
        return pd.DataFrame(found if np.ndim(found := use(network)) else [found])

    expected = table(ns.hebb(PATTERNS))
    assert len(expected)
    pd.testing.assert_frame_equal(table(held_as_patterns(ns.hebb, PATTERNS)), expected)

    monkeypatch.setattr(pattern_network, "MAX_HEBB_MATRIX", 0)
    too_large, dense = held_as_patterns(ns.hebb, PATTERNS), ns.dense_memory(PATTERNS, "exp")
    if need == "matrix":
        with pytest.raises(ValueError, match=f"{feature}.* needs the matrix of weights"):
            use(too_large)
    elif feature in ("sample", "anneal"):  # they choose their own lengths and temperatures
        pd.testing.assert_frame_equal(table(too_large), expected, atol=0.02)
    else:
        pd.testing.assert_frame_equal(table(too_large), expected)
    if need:
        with pytest.raises(ValueError, match=f"{feature}.* a dense memory has none"):
            use(dense)
    else:
        assert len(table(dense))


def test_a_store_knows_hebbs_network_by_its_matrix_as_it_always_did():
    networks = held_as_patterns(ns.hebb, PATTERNS), ns.hebb(PATTERNS)
    assert len({key_of({"network": network}, 0) for network in networks}) == 1


@pytest.mark.parametrize("name", ["version-2-dense-memory", "version-2-projection"])
def test_saved_runs_open_and_repeat(name):
    run = ns.load(SAVED / name)
    assert isinstance(run.network, PatternNetwork)
    assert len(run.flips) > 5
    for flips_now in (run.flips, ns.simulate(**run.settings).flips):
        pd.testing.assert_frame_equal(flips_now, pd.read_parquet(SAVED / name / "flips.parquet"))


# Published results


@pytest.mark.parametrize(("power", "count"), [(3, 362), (4, 7238)])
def test_the_capacity_of_krotov_and_hopfield(power, count):
    assert round(ns.theory.dense_capacity(100, power)) == count
    loads = np.array([0.5, 1, 2]) * count / 100
    rule = partial(ns.dense_memory, power=power)
    half, full, double = ns.capacity(rule, 100, loads, trials=3, cues=100, until=0.0, seed=0)[
        "step_error"
    ]
    assert half < 1e-4 < full < double
    assert 0.75 < math.exp(-100 * full) < 0.95  # the share of patterns that are stable
    assert 0.1 < math.exp(-100 * double) < 0.35


def test_one_step_of_the_exponential_memory_corrects_nearly_every_cue():
    rule = partial(ns.dense_memory, power="exp")
    step = {"clock": ns.Synchronous(), "until": 1}
    table = ns.capacity(rule, 40, [1573 / 40], noise=0.1, trials=4, cues=500, seed=0, **step)
    assert_share(round(table["exact"].item() * 2000), 2000, 0.998)
