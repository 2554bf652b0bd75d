"""`sample` and the studies that rest on it, with other neurons, groups and pathways."""

import numpy as np
import pandas as pd
import pytest
from own_neurons import Leaky, Liar, Mute, Tired

import neurosim as ns
from neurosim.boltzmann import bias, distance, law, learn
from neurosim.studies.sampling import convergence

WEIGHTS = np.array([[0, 1, -0.5], [1, 0, 0.25], [-0.5, 0.25, 0]])
PAIR = ns.Network([[0, 1], [1, 0]])
RING = ns.Network(np.roll(np.eye(24), 1, axis=0) + np.roll(np.eye(24), -1, axis=0))


class Eager(ns.Neuron):
    """Goes high at t = 0, and then wakes without a clock."""

    def life(self):
        self.set(self.high)
        while True:
            yield self.env.timeout(0.1 + self.random())
            self.set(self.wake(self.field))


MODELS = {
    "tired": {"neurons": Tired()},
    "graded": {"neurons": ns.Graded(2, tau=3), "temperature": 0},
    "mixed": {"neurons": {(0, 2): Leaky()}},
    "lives": {"neurons": {1: Liar()}},
    "no clock": {"neurons": Eager(), "clock": ns.Order([0])},
    "groups": {"links": ns.Groups([0, 0, 1], between=ns.Links(every=2))},
    "pathway": {"pathways": [ns.Pathway(np.eye(3)[::-1], ns.Links(delay=1))]},
}


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("name", MODELS)
def test_averages_equal_those_of_the_logged_runs(name, units, interpreted):
    network = ns.Network(WEIGHTS, [0.1, 0, -0.3], units=units)
    model = {"temperature": 1, "until": 12} | MODELS[name]
    found = ns.sample(network, burn_in=2, runs=3, seed=0, **model)
    means, products, energy = 0, 0, 0
    for seed in found.seeds:
        run = ns.simulate(network, "random", seed=seed, stop_early=False, **model)
        steps = run.trajectory
        shares = np.diff(steps["time"].clip(2), append=12) / 10 / 3
        states = run.states(steps["time"]).to_numpy()
        means, energy = means + shares @ states, energy + shares @ steps["energy"]
        products = products + states.T * shares @ states
    assert np.allclose(found.means, means)
    assert np.allclose(found.correlations, products)
    assert np.isclose(found.energy, energy)


@pytest.mark.parametrize("units", ["spin", "binary"])
def test_metropolis_follows_boltzmanns_law(units):
    network = ns.Network(WEIGHTS, [0.1, 0, -0.3], units=units)
    found = ns.sample(network, neurons=ns.Metropolis(), temperature=0.8, seed=0)
    gaps = found.frequencies - law(network, temperature=0.8)
    assert (gaps.abs() < 4 * found.frequency_errors).all()
    assert found.frequency_errors.max() < 0.01
    assert "neurons=Metropolis()" in repr(found)


def test_graded_neurons_reach_equilibrium_for_each_clamped_value():
    starts = np.array([[0.25, 0]] * 4 + [[0.5, 0]] * 4)
    found = ns.sample(PAIR, neurons=Leaky(), clamp=[0], start=starts, seed=0)
    assert found.runs_agree and found.mean_errors[0] == 0
    assert found.means[0] == pytest.approx(0.375)
    assert found.means[1] == pytest.approx(np.tanh([0.25, 0.5]).mean(), abs=0.01)


def test_graded_runs_in_different_wells_disagree():
    found = ns.sample(PAIR, neurons=ns.Graded(3), temperature=0, until=100, seed=0)
    assert not found.runs_agree
    for refused in (lambda: found.frequencies, lambda: found.frequency_errors):
        with pytest.raises(ValueError, match="graded neurons have real values"):
            refused()
    with pytest.raises(ValueError, match="graded neurons have real values"):
        distance(ns.sample(PAIR, neurons=Leaky(), until=10))
    with pytest.raises(ValueError, match="need temperature=0"):
        ns.sample(PAIR, neurons=ns.Graded())


def test_the_budget_allows_for_the_slowness_of_simpy(monkeypatch):
    monkeypatch.setattr("neurosim.studies.sampling.sample.DEFAULT_UNTIL", 10)
    monkeypatch.setattr(convergence, "MAX_WAKES", 1_000_000)
    with pytest.raises(ns.NotConvergedError, match="no equilibrium by t = 10,"):
        ns.sample(PAIR, neurons=Mute(), temperature=0.01, runs=8, seed=0)


def test_groups_that_never_hear_each_other_are_named(interpreted, monkeypatch):
    monkeypatch.setattr("neurosim.studies.sampling.sample.DEFAULT_UNTIL", 50)
    apart = ns.Groups([0, 0, 1], between=ns.Links(loss=1))
    with pytest.raises(ns.NotConvergedError, match="every message is lost on some links"):
        ns.sample(ns.Network(4 * WEIGHTS), links=apart, seed=0)


def test_bias_compares_observables_in_a_large_network():
    table = bias(RING, delay=[0, 1e-4, 2], temperature=2, seed=0)
    assert table["biased"].tolist() == [False, False, True]
    assert table["runs_agree"].all()
    late = table.iloc[2]
    assert late["observable"] == "energy"
    assert abs(late["fresh_mean"] + 24 * np.tanh(1 / 2)) < 4 * late["noise"]
    assert late["distance"] == pytest.approx(late["mean"] - late["fresh_mean"])


def test_bias_takes_observables_links_and_neurons():
    observe = {"same": lambda s: s[:, 0] == s[:, 1], "constant": lambda s: np.ones(len(s))}
    row = bias(PAIR, synchrony=1, observe=observe, seed=0).iloc[0]
    assert row["biased"] and row["observable"] == "same"
    assert abs(row["mean"] - 0.5) < 4 * row["noise"]
    links = [ns.Links(), ns.Links(delay=2)]
    table = bias(PAIR, links=links, seed=0)
    assert table["links"].tolist() == links
    pd.testing.assert_frame_equal(table.iloc[:, 1:], bias(PAIR, delay=[0, 2], seed=0).iloc[:, 1:])
    assert "observable" not in bias(PAIR, neurons=ns.Metropolis(), seed=0)
    assert "observable" in bias(PAIR, neurons=Tired(), until=50, seed=0)
    with pytest.raises(TypeError, match="delay or links"):
        bias(PAIR, delay=1, links=links)
    with pytest.raises(ValueError, match="bias needs a temperature above 0, and Graded"):
        bias(PAIR, neurons=ns.Graded())
    with pytest.raises(TypeError, match="no pathways"):
        bias(PAIR, pathways=[ns.Pathway(np.eye(2))])


def test_a_machine_learns_with_metropolis_neurons_but_not_with_graded_ones():
    patterns = ["++", "--"] * 3 + ["+-", "-+"]
    learnt = learn(patterns, neurons=ns.Metropolis(), cycles=100, seed=0)
    assert learnt.history["divergence"].iloc[-1] < 0.02
    assert not learnt.history.equals(learn(patterns, cycles=100, seed=0).history)
    with pytest.raises(ValueError, match="no graded neurons"):
        learn(patterns, neurons=Leaky())


def test_capacity_and_basins_use_the_given_neurons():
    def recalled(neurons, **options):
        options |= {"neurons": neurons, "trials": 2, "cues": 2, "seed": 0}
        return ns.capacity(ns.hebb, 30, 1 / 30, noise=0.1, **options)["recalled"][0]

    assert recalled(ns.Graded(gain=4)) == 1
    assert recalled(ns.Graded(gain=0.8)) == 0  # the values fade, although their signs stay right
    assert recalled(Eager(), until=0.05) == 0
    options = {"trials": 2, "cues": 2, "seed": 0}
    basins = (ns.basin_size(ns.hebb, 30, 1 / 30, neurons=ns.Graded(g), **options) for g in (0.8, 4))
    assert [table["radius"][0] > 0.3 for table in basins] == [False, True]
    with pytest.raises(TypeError, match="takes no neurons"):
        ns.capacity(ns.Willshaw, 30, 0.1, neurons=Tired())


def test_capacity_uses_pathways(interpreted):
    contrary = [ns.Pathway(-5 * np.eye(10), ns.Links(delay=1))]
    options = {"trials": 2, "cues": 1, "seed": 0, "clock": ns.Synchronous(), "until": 1}
    assert ns.capacity(ns.hebb, 10, 0.1, pathways=contrary, **options)["bit_error"][0] == 1
