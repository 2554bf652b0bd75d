import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import end_of

import neurosim as ns


def dense(network):
    return sparse.csr_array(network.weights).toarray()


@given(st.data())
def test_field_energy_and_shares_follow_their_formulas(data):
    network = data.draw(strategies.networks())
    state, weights = data.draw(strategies.states(network)), dense(network)
    close = {"atol": 1e-9, "rtol": 0}
    np.testing.assert_allclose(network.field(state), weights @ state - network.thresholds, **close)
    shares = -state * ((weights + weights.T) @ state) / 4 + network.thresholds * state
    np.testing.assert_allclose(network.energy_shares(state), shares, **close)
    energy = -state @ weights @ state / 2 + network.thresholds @ state
    np.testing.assert_allclose(network.energy(state), energy, **close)


def test_a_rook_has_its_share_of_the_energy():
    attacks = np.kron(np.eye(4), 1 - np.eye(4)) + np.kron(1 - np.eye(4), np.eye(4))
    board = ns.Network(-2 * attacks, -1, units="binary", shape=(4, 4))
    assert board.energy(np.ones((4, 4))) == 80
    assert board.energy_shares("1" * 16).tolist() == [5] * 16


def test_rows_are_listeners_and_columns_are_senders(simulate):
    follower = ns.Network([[0, 1], [0, 0]], strict=False, tie="keep")
    assert end_of(simulate(follower, "-+", seed=0)) == "++"
    assert end_of(simulate(follower, "+-", seed=0)) == "--"


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", [1, 1e-12, np.pi, 1e12])
@pytest.mark.parametrize(("tie", "ends"), [("high", "++"), ("low", "--"), ("keep", "-+")])
def test_a_field_that_is_zero_on_paper_is_a_tie(simulate, storage, scale, tie, ends):
    weights = np.zeros((4, 4))
    weights[0, 1:] = weights[1:, 0] = np.array([0.1, 0.2, -0.3]) * scale
    network = ns.Network(storage(weights), tie=tie)
    runs = [simulate(network, first + "+++", clock=ns.Order([0])) for first in "-+"]
    assert "".join(end_of(run)[0] for run in runs) == ends
    assert network.field("++++")[0] == 0


def test_ties_survive_a_long_hot_run(simulate):
    weights = np.zeros((4, 4))
    weights[0, 1:] = weights[1:, 0] = np.array([0.1, 0.2, -0.3]) * np.e
    run = simulate(ns.Network(weights), "++++", temperature=5, until=5000, seed=0)
    fields = run.flips.query("neuron == 0")["field"].abs()
    assert (fields == 0).sum() > 100
    assert ((fields == 0) | (fields > 0.5)).all()


def test_tiny_weights_count_beside_huge_ones(simulate):
    weights = sparse.csr_array(np.kron(np.diag([1e12, 1e-12]), [[0, 1], [1, 0]]))
    run = simulate(ns.Network(weights), "+-+-", clock=ns.Order([0, 2]))
    assert end_of(run) == "----"
    assert run.flips["delta"].tolist() == pytest.approx([-2e12, -2e-12], rel=1e-12, abs=0)


@pytest.mark.parametrize("size", [258, 259, 260])
def test_sums_at_the_edge_of_sixteen_bits_do_not_overflow(simulate, size):
    network = ns.Network(127 * (1 - np.eye(size, dtype=np.int8)))
    run = simulate(network, "-" + "+" * (size - 1), clock=ns.Order([0]))
    assert run.flips["field"].tolist() == [127 * (size - 1)]


def test_tiny_thresholds_are_not_mistaken_for_ties(simulate):
    network = ns.Network(np.zeros((100, 100)), np.resize([0.001, -0.001], 100))
    run = simulate(network, "random", temperature=ns.Geometric(0.01, 0.7), seed=0)
    assert (run.outcome, run.energy) == ("fixed_point", pytest.approx(-0.1))


def test_energy_includes_thresholds(simulate):
    run = simulate(ns.Network([[0]], 1), "+", seed=0)
    assert run.trajectory[["energy", "state"]].to_numpy().tolist() == [[1, "+"], [-1, "-"]]


def test_a_self_connection_is_seen_at_once_whatever_the_links(simulate):
    contrary = ns.Network([[-1]], strict=False)
    run = simulate(contrary, "+", clock=ns.Synchronous(), links=ns.Links(delay=5, loss=1))
    assert (run.outcome, run.period) == ("cycle", 2)


def test_states_may_be_strings_lists_pictures_bools_or_series():
    network = ns.hebb([[[1, -1], [-1, -1]]])
    forms = "+---", [1, -1, -1, -1], [[1.0, -1], [-1, -1]], [True, False, False, False]
    for form in (*forms, pd.Series(forms[1], index=list("abcd"))):
        assert network.format(form) == "+---"
    assert network.shape == (2, 2)
    assert network.energy(pd.Series(["+---", "++--"])).tolist() == [-1.5, 0]


def test_labels_name_neurons(simulate):
    network = ns.Network([[0, -1], [-1, 0]], labels=["left", "right"])
    run = simulate(network, "++", clock=ns.Order(["left", "right"]), clamp="left")
    assert run.states([2]).to_dict("records") == [{"left": 1, "right": -1}]
    assert run.clamp == (0,)


def test_rounding_is_not_asymmetry():
    network = ns.Network([[0, 0.1 + 0.2], [0.3, 0]])
    assert (network.weights == network.weights.T).all()
    assert ns.Network([[0, Fraction(1, 3)], [Fraction(1, 3), 0]]).weights[0, 1] == 1 / 3


def test_sparse_duplicates_add_up_and_stored_zeros_are_no_links():
    data = np.array([100, 100, 100, 100, 0, 0], np.int8)
    network = ns.Network(sparse.coo_array((data, ([0, 0, 1, 1, 0, 2], [1, 1, 0, 0, 2, 0]))))
    assert network.field("+++").tolist() == [200, 200, 0]
    assert ns.simulate(network, "-++", clock=ns.Order([0]), record="messages").messages[
        "receiver"
    ].tolist() == [1]


def test_a_network_is_immutable(three):
    with pytest.raises(AttributeError, match="immutable"):
        three.tie = "low"
    with pytest.raises(AttributeError, match="immutable"):
        del three.tie
    for array in (three.weights, three.thresholds, pickle.loads(pickle.dumps(three))._numerators):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    network = ns.Network(sparse.csr_array(three.weights))
    network.weights.data[:] = 0
    assert (dense(network) == three.weights).all()


@pytest.mark.parametrize("rule", [ns.hebb, ns.storkey, ns.projection])
@pytest.mark.parametrize(("units", "low"), [("spin", 0), ("binary", -1)])
def test_a_learnt_network_takes_cues_in_either_units(simulate, rule, units, low, tmp_path):
    patterns = np.where(ns.example_patterns()[:2] > 0, 1, low)
    network, cue = rule(patterns, units=units), ns.corrupt(patterns[0], 0.1, seed=0)
    run = simulate(network, cue, seed=0)
    assert run.flips.equals(simulate(network, cue > 0, seed=0).flips)
    run.save(tmp_path / "run")
    for copy in (ns.load(tmp_path / "run").network, pickle.loads(pickle.dumps(network))):
        assert copy.energy(cue) == network.energy(cue > 0)
    with pytest.raises(ValueError, match="must hold only"):
        ns.Network(network.weights, units=units).energy(cue.ravel())
    with pytest.raises(ValueError, match="must hold only"):
        simulate(network, np.resize([-1, 0, 1], network.size))


@given(strategies.networks())
def test_a_network_survives_a_trip_through_networkx(network):
    again = ns.Network.from_networkx(network.to_networkx())
    assert (dense(again) == dense(network)).all()
    assert (again.thresholds == network.thresholds).all()
    assert (again.units, again.tie, again.labels) == (network.units, network.tie, None)


def test_an_edge_from_j_to_i_means_that_i_hears_j():
    graph = nx.MultiDiGraph([((0, 1), "b", {"weight": 2}), ((0, 1), "b", {"weight": 3})])
    graph.add_node(7, threshold=0.5)
    network = ns.Network.from_networkx(graph, strict=False)
    assert network.labels == ("(0, 1)", "b", "7")
    assert network.field("+++").tolist() == [0, 5, -0.5]
    assert list(network.to_networkx().edges(data="weight")) == [("(0, 1)", "b", 5)]


def test_numbered_nodes_keep_their_numbers_and_bare_edges_weigh_one():
    network = ns.Network.from_networkx(nx.Graph([(2, 0), (0, 1)]))
    assert (network.labels, dense(network).tolist()) == (None, [[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    with pytest.raises(ValueError, match=r"\(1, 2\) has no attribute 'weight'"):
        ns.Network.from_networkx(nx.Graph([(0, 1, {"weight": -1}), (1, 2)]))
    with pytest.raises(ValueError, match="no attribute 'J'"):
        ns.Network.from_networkx(nx.path_graph(3), weight="J")
