"""Rounding decides nothing: whole numbers are exact, and other margins follow the precision."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import all_states, end_of

import neurosim as ns

STORAGES = pytest.mark.parametrize("storage", [np.array, sparse.csr_array])


def rivals(weight, thresholds, storage=np.array):
    return ns.Network(storage([[0, -weight], [-weight, 0]]), thresholds, units="binary")


@STORAGES
def test_hebb_weights_in_single_precision_give_the_same_ends(storage, tmp_path):
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (4, 45)))
    narrow = ns.Network(storage(network.weights.astype(np.float32)))
    many = ns.ensemble(narrow, "random", runs=300, seed=0)
    many.save(tmp_path / "many")
    expected = ns.ensemble(network, "random", runs=300, seed=0).states
    assert (network.field(np.random.default_rng(0).random((20, 45)) < 0.5) == 0).any()
    for copy in (narrow, pickle.loads(pickle.dumps(narrow)), ns.load(tmp_path / "many").network):
        assert (ns.ensemble(copy, "random", runs=300, seed=0).states == expected).all()


@pytest.mark.parametrize("time", [0.1, 0.3, 1 / 3, 1 / 144, 12.34])
@pytest.mark.parametrize(
    "form", [np.float32, lambda t: np.float32(t) * (1 - np.eye(2, dtype="f4"))]
)
def test_a_delay_in_single_precision_reaches_the_wake_that_it_should(simulate, pair, time, form):
    for delay in (form(time), sparse.csr_array(form(time) * (1 - np.eye(2, dtype="f4")))):
        for times in ([time, 2 * time], np.float32([time, 2 * time])):
            run = simulate(pair, "++", clock=ns.Order([0, 1], times), links=ns.Links(delay))
            assert end_of(run) == "-+"


@STORAGES
@pytest.mark.parametrize("weight", [1e13, 10**17, 1e13 + 0.5])
@pytest.mark.parametrize("threshold", [5, 0.5])
def test_a_huge_weight_hides_no_threshold(simulate, storage, weight, threshold):
    network = rivals(weight, threshold, storage)
    assert network.field("00").tolist() == [-threshold] * 2
    run = simulate(network, "11", seed=0)
    assert (end_of(run), (run.trajectory["delta"] > 0).sum()) == ("00", 0)


@STORAGES
@given(st.lists(st.sampled_from([2**57, -(2**57), 2**57 + 1, 1, -1, 0]), min_size=4, max_size=4))
def test_whole_numbers_are_added_up_exactly(storage, row):
    weights = np.zeros((5, 5), np.int64)
    weights[0, 1:] = weights[1:, 0] = row
    states = all_states(5, -1)
    fields = ns.Network(storage(weights), 1).field(states)
    assert (np.sign(fields) == np.sign(states @ weights - 1)).all()


def test_a_small_rise_shows_beside_huge_changes_in_the_same_instant(simulate):
    network = rivals(10**13, [-(10**13) - 1, -1])
    run = simulate(network, "00", clock=ns.Synchronous(), until=1)
    assert run.trajectory["delta"].tolist() == [0, -2]


def test_annealing_tells_small_costs_apart_beside_huge_penalties():
    costs = np.array([3, 1, 4, 2, 5])
    one_hot = ns.Network(-2e14 * (1 - np.eye(5)), costs - 1e14, units="binary")
    found = ns.anneal(one_hot, temperature=1e14, sweeps=300, runs=4, seed=0)
    assert (found.states == [0, 1, 0, 0, 0]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rivals(1e30, 5), "would hide its threshold of 5"),
        (lambda: rivals(np.float32(1e9 / 7), 0.5), None),
        (lambda: ns.Network(np.float32([[0, 1e6 + 0.5], [1e6 + 0.5, 0]]), 0.1), "would hide"),
        (lambda: ns.Network([[0, 1e30, 1], [1e30, 0, 0], [1, 0, 0]]), "smallest weight"),
        (lambda: rivals(1, 2**55 + 1), "too many digits"),
        (lambda: ns.Network([[0, 1e13], [1e13 + 1, 0]]), "symmetric"),
    ],
)
def test_only_what_rounding_would_hide_is_refused(call, message):
    if message is None:
        assert call().field("00").tolist() == [-0.5, -0.5]
    else:
        with pytest.raises(ValueError, match=message):
            call()


def test_small_weights_and_the_remains_of_a_zero_are_not_refused():
    weights = np.zeros((4, 4))
    weights[0, 1:] = weights[1:, 0] = 0.1, 0.2, -0.3
    assert ns.Network(weights, weights.sum(axis=1)).field("++++")[0] == 0
    weights[0, 3] = weights[3, 0] = 1e-30
    assert ns.Network(weights, 1).field("++++")[0] == pytest.approx(-0.7)
    assert rivals(np.pi * 1e4, 5e-9).field("00").tolist() == [-5e-9] * 2


def test_the_margin_of_narrow_floats_hides_no_weight():
    weights = np.float32([[0, -1e5, -0.01], [-1e5, 0, 0], [-0.01, 0, 0]])
    assert ns.Network(weights, units="binary").field("001")[0] == pytest.approx(-0.01)
    random = np.random.default_rng(0).normal(size=(101, 100))
    network = ns.Network(np.float16(random[1:]), random[0], strict=False)
    assert network.field("+" * 100).all()
