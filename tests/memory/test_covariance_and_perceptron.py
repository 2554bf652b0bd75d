"""The rules for sparse patterns and for many or similar ones."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from support import all_states

import neurosim as ns
from neurosim.cli import main

PATTERNS = st.tuples(st.integers(1, 8), st.integers(2, 6)).flatmap(
    lambda shape: strategies.arrays([-1, 1], *shape)
)
RULES = pytest.mark.parametrize("rule", [ns.covariance, ns.perceptron])


@given(PATTERNS, st.sampled_from([None, 0.1, 0.5]))
def test_covariance_follows_its_formula(patterns, activity):
    highs, size = patterns == 1, patterns.shape[1]
    network, a = ns.covariance(patterns, activity=activity), activity or highs.mean()
    if a in (0, 1):
        assert network.is_stable(patterns).all()
        return
    weights = sum(np.outer(x - a, x - a) for x in highs) / (size * a * (1 - a)) * (1 - np.eye(size))
    states = all_states(size)
    assert network.units == "binary"
    assert network.weights == pytest.approx(weights, abs=1e-12)
    assert network.field(states) == pytest.approx((states - a) @ weights - (0.5 - a), abs=1e-9)


@given(PATTERNS)
def test_covariance_at_half_activity_decides_as_hebb_does_even_at_ties(patterns):
    states = all_states(patterns.shape[1])
    fields = ns.covariance(patterns, activity=0.5).field(states)
    assert (np.sign(fields) == np.sign(ns.hebb(patterns).field(states))).all()


@pytest.mark.parametrize("active", [25, 475])
def test_covariance_recalls_biased_patterns_that_hebb_loses(active):
    options = {"active": active, "noise": 0.2, "trials": 2, "seed": 0}
    assert ns.capacity(ns.covariance, 500, 0.04, **options)["exact"].item() == 1
    assert ns.capacity(ns.hebb, 500, 0.04, **options)["recalled"].item() == 0


def can_be_stored(patterns):
    """By linear programming, with an unknown for each pair of neurons."""
    size = patterns.shape[1]
    pairs = list(itertools.combinations(range(size), 2))
    rows = [[-x[i] * x[j] * (k in (i, j)) for i, j in pairs] for x in patterns for k in range(size)]
    return optimize.linprog([0] * len(pairs), rows, [-1] * len(rows), bounds=(None, None)).success


@given(PATTERNS, st.sampled_from([0, 0.3, 1, 1000]), st.sampled_from(["spin", "binary"]))
def test_the_perceptron_reaches_its_margin_whenever_that_is_possible(patterns, margin, units):
    if not can_be_stored(patterns):
        with pytest.raises(ns.NotStorableError, match="no symmetric weights"):
            ns.perceptron(patterns, margin=margin, units=units)
        return
    network = ns.perceptron(patterns, margin=margin, units=units)
    least = ns.stability(network, patterns)["margin"].min()
    assert (network.units, network.strict) == (units, True)
    assert least >= margin and least > 0


def test_the_perceptron_holds_more_patterns_than_neurons_and_capacity_goes_past_its_limit():
    table = ns.capacity(ns.perceptron, 60, [0.5, 1.1, 3], trials=2, seed=0)
    assert table["exact"].tolist()[:2] == [1, 1]
    assert table["exact"].iloc[2] < 0.1


def test_a_failure_names_the_neuron_and_keeps_the_network():
    with pytest.raises(ns.NotStorableError, match="at neuron 3 of") as caught:
        ns.perceptron(["+++++", "+++-+"])
    network = pickle.loads(pickle.dumps(caught.value)).network
    assert (network.field("+++++")[[0, 1, 2, 4]] > 1).all()


def test_running_out_of_epochs_is_not_called_impossible(monkeypatch):
    monkeypatch.setattr("neurosim.memory.perceptron.MAX_EPOCHS", 1)
    with pytest.raises(ns.NotStorableError, match="not learnt in 1 epochs"):
        ns.perceptron(["++++++", "++++--", "+++-+-"])


@RULES
def test_networks_keep_labels_and_shapes_and_take_either_units(rule):
    pictures = ns.example_patterns()[:2]
    assert rule(pictures, tie="keep").shape == (12, 12)
    assert rule(pictures, tie="keep").tie == "keep"
    frame = pd.DataFrame(pictures.reshape(2, -1)).add_prefix("p")
    network, backwards = rule(frame), frame.iloc[0, ::-1]
    assert network.labels == tuple(frame)
    for cue in (backwards, (backwards + 1) // 2):
        assert ns.describe_end(ns.simulate(network, cue, seed=0), frame) == "pattern 0"


@RULES
def test_the_command_takes_the_rule(rule, tmp_path, capsys):
    np.save(tmp_path / "sparse.npy", np.random.default_rng(0).random((8, 16, 16)) < 0.15)
    options = ["--rule", rule.__name__, "--out", str(tmp_path / "out"), "--seed", "0"]
    assert main(["recall", str(tmp_path / "sparse.npy"), "--noise", "0.05", *options]) == 0
    printed = capsys.readouterr().out
    assert f"Rule: {rule.__name__}, which holds every pattern" in printed
    assert "pattern 0 (50)" in printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.covariance("10", activity=1), "activity must be above 0 and below 1"),
        (lambda: ns.covariance(np.ones((1, 10_001))), "at most 10,000"),
        (lambda: ns.perceptron(np.ones((1, 10_001))), "at most 10,000"),
        (lambda: ns.perceptron("++", margin=-1), "margin must be at least 0"),
        (lambda: ns.perceptron("++", units="spins"), "did you mean 'spin'"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
