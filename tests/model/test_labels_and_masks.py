"""pandas objects meet a network by their labels, and masks are read as masks."""

import pickle

import numpy as np
import pandas as pd
import pytest

import neurosim as ns

WEIGHTS = np.array([[0, 1, -2], [1, 0, 4], [-2, 4, 0]])
FRAME = pd.DataFrame(WEIGHTS, list("abc"), list("abc"))
ABC = ns.Network(WEIGHTS, labels="abc")


def shuffled(*values):
    return pd.Series(values, list("abc"))[list("cab")]


def test_a_frame_of_weights_is_aligned_and_gives_its_labels():
    network = ns.Network(FRAME[list("cab")], shuffled(1, 2, 3))
    assert (network.labels, network.thresholds.tolist()) == (("a", "b", "c"), [1, 2, 3])
    assert (network.weights == WEIGHTS).all()
    assert ns.Network(FRAME.reset_index(drop=True)).labels == ("a", "b", "c")
    assert ns.Network(pd.DataFrame(WEIGHTS)).labels is None
    assert (ns.Network(pd.DataFrame(WEIGHTS).iloc[[2, 0, 1]]).weights == WEIGHTS).all()
    assert ns.Network(FRAME, labels="cab").weights[0].tolist() == [0, -2, 4]
    assert (ns.Network(FRAME[list("cab")], labels="xyz").weights == WEIGHTS).all()


def test_states_and_patterns_are_aligned():
    state = shuffled(-1, -1, 1)
    assert ABC.energy(state) == ABC.energy("--+") == 1
    assert ABC.energy(pd.DataFrame([state, -state])).tolist() == [1, 1]
    assert ns.Network(WEIGHTS).format(pd.Series({2: 1, 0: -1, 1: -1})) == "--+"
    run = ns.simulate(ABC, state, until=0)
    assert run.start.tolist() == [-1, -1, 1]
    assert run.overlaps(state).iloc[0, 0] == 1
    many = ns.ensemble(ABC, shuffled(-1, 1, 1), runs=2)
    assert many.summary(shuffled(-1, 1, 1))["kind"].tolist() == ["memory"]


def test_a_learning_rule_keeps_the_columns_of_its_patterns():
    network = ns.hebb(pd.DataFrame([[1, -1, -1]], columns=list("abc")))
    assert network.labels == ("a", "b", "c")
    assert network.is_stable(shuffled(1, -1, -1))


def test_clocks_and_links_are_aligned(tmp_path):
    delays = np.array([[0, 1, 2], [3, 0, 4], [5, 6, 0]])
    links = ns.Links(pd.DataFrame(delays, list("abc"), list("abc")).loc[list("bca"), list("cab")])
    assert pickle.loads(pickle.dumps(links)) == links
    for clock, plain in [
        (ns.Poisson(shuffled(1, 2, 3)), ns.Poisson([1, 2, 3])),
        (ns.Periodic(shuffled(1, 2, 3), shuffled(3, 1, 2)), ns.Periodic([1, 2, 3], [3, 1, 2])),
    ]:
        for result in (
            ns.simulate(ABC, "+++", clock=clock, links=links),
            ns.ensemble(ABC, "+++", clock=clock, links=links, runs=2),
        ):
            result.save(tmp_path / "saved")
            settings = ns.load(tmp_path / "saved").settings
            assert (settings["clock"], settings["links"]) == (plain, ns.Links(delays))
    exact = [ns.exact(ABC, clock=ns.Poisson(rate)) for rate in (shuffled(1, 2, 3), [1, 2, 3])]
    assert exact[0].absorption("++-").equals(exact[1].absorption("++-"))


def test_values_for_chosen_neurons_are_aligned():
    sim = ns.Simulation(ABC, "+++")
    sim.set(["a", "c"], pd.Series({"c": -1, "a": 1}))
    assert sim.state.tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ABC.energy(pd.Series(1, list("abx"))), "label 'x', but the labels to match"),
        (lambda: ABC.energy(pd.Series(1, list("aab"))), "got 'a' 2 times"),
        (lambda: ns.Network(FRAME.set_axis(list("abx"), axis=1)), "same labels"),
        (lambda: ns.simulate(ABC, "+++", clamp=pd.Series({"c": -1})), "gives them no values"),
        (lambda: ns.simulate(ABC, "+++", clamp=pd.Series({"c": 0})), "gives them no values"),
        (lambda: ns.simulate(ABC, "+++", clamp=[0, 1, 1, 0]), "looks like a mask"),
        (lambda: ns.simulate(ABC, "+++", clamp=[True, False]), "looks like a mask"),
    ],
)
def test_what_cannot_be_aligned_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "clamp",
    [
        *([0, 0, 1], np.array([0, 0, 1]), [0.0, 0.0, 1.0], [False, False, True], [2], "c"),
        *(pd.Series({"c": 1}), pd.Series({"c": True, "a": False}), shuffled(0, 0, 1)),
        *(pd.Series([0, 0, 1]), pd.Series([2]), pd.Series(["c"]), pd.Series({2: True})),
        *(pd.DataFrame([0, 0, 1]), pd.DataFrame([[0, 0, 1]]), shuffled(0, 0, 1).to_frame()),
    ],
)
def test_every_way_to_choose_the_last_neuron(clamp):
    assert ns.simulate(ABC, "+++", clamp=clamp).clamp == (2,)


def test_a_mask_may_have_the_shape_of_the_picture():
    network, mask = ns.hebb([[[1, -1], [-1, -1]]]), [[0, 0], [1, 1]]
    for form in (mask, np.array(mask, bool), pd.DataFrame(mask)):
        assert ns.simulate(network, "++++", clamp=form).clamp == (2, 3)


def test_zero_and_one_are_neurons_in_an_order_and_where_neither_repeats(pair):
    assert ns.simulate(pair, "++", clamp=[0, 1]).clamp == (0, 1)
    run = ns.simulate(ABC, "+++", clock=ns.Order([0, 0, 1]), record="wakes", stop_early=False)
    assert run.wake_log["neuron"].tolist() == [0, 0, 1]


def test_a_list_of_series_is_aligned():
    state = shuffled(-1, -1, 1)
    assert ABC.energy([state, state.sort_index()]).tolist() == [1, 1]
    network = ns.hebb([state, state.sort_index()])
    assert network.labels == ("c", "a", "b")
    assert (network.weights == 2 * ns.hebb(state).weights).all()


def test_labels_that_are_numbers_never_choose_the_wrong_neuron():
    network, state = (
        ns.Network(pd.DataFrame(WEIGHTS, [1, 2, 3], [1, 2, 3])),
        pd.Series([1, -1, -1], [1, 2, 3]),
    )
    assert ns.simulate(network, state, clamp=state > 0).clamp == (0,)
    assert ns.simulate(network, state, clamp=pd.Series({3: 1})).clamp == (2,)
    with pytest.raises(ValueError, match="labels or the numbers"):
        ns.simulate(network, state, clamp=state[state > 0].index)
    with pytest.raises(ValueError, match="label '21'"):
        network.energy(pd.Series(1, [3, 1, 21]))
