"""Networks that are split over chips, news that is held back, and further synapses."""

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import assert_same_run

import neurosim as ns

DELAYS = st.sampled_from([0, *strategies.TIMES])


@given(strategies.settings(), st.data(), DELAYS, DELAYS, st.sampled_from([0, 0.3]))
def test_groups_equal_their_matrix_of_delays(options, data, inside, between, loss):
    size = options["network"].size
    groups = data.draw(strategies.arrays([0, 1, 2], size))
    delays = np.where(groups[:, None] == groups, inside, between) * (1 - np.eye(size))
    split = ns.Groups(groups, ns.Links(inside, loss), ns.Links(between, loss))
    options |= {"stop_early": False, "engine": "simpy"}
    runs = [ns.simulate(**options | {"links": links}) for links in (split, ns.Links(delays, loss))]
    assert runs[0].flips.equals(runs[1].flips)


@pytest.mark.parametrize("neurons", [ns.Neuron(), ns.Graded(3)], ids=repr)
def test_compiled_engines_agree_on_groups_with_a_pathway_and_the_run_is_saved(neurons, tmp_path):
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 30))
    between = ns.Links(ns.Exponential(1), 0.1, "wake", every=0.5)
    options = {"links": ns.Groups(list("abc") * 10, ns.Links(9, every=0.1), between), "until": 40}
    options |= {"pathways": [ns.sequence(patterns, strength=2, delay=3)], "seed": 0}
    run = ns.simulate(ns.hebb(patterns), patterns[0], neurons=neurons, **options, engine="compiled")
    assert len(run.flips) > 50
    run.save(tmp_path)
    loaded = ns.load(tmp_path)
    assert (loaded.links, loaded.pathways) == (run.links, run.pathways)
    assert_same_run(run, loaded)
    assert_same_run(run, ns.simulate(**loaded.settings | {"engine": "simpy"}))


def messages_of_a_blinker(times, announce):
    blinker = ns.Network([[-1, 0], [1, 0]], strict=False)
    options = {"links": ns.Links(0.5, announce=announce, every=5), "record": "messages"}
    run = ns.simulate(blinker, "++", clock=ns.Order([0] * len(times), times), **options)
    return run.messages[["sent", "arrived", "value"]].to_numpy().tolist()


def test_only_the_latest_value_goes_and_only_if_it_is_news():
    assert messages_of_a_blinker([1, 2, 5], "change") == [[5, 5.5, -1]]
    assert messages_of_a_blinker([1, 2, 6], "change") == [[10, 10.5, -1]]
    assert messages_of_a_blinker([1, 2, 6], "wake") == [[5, 5.5, 1], [10, 10.5, -1]]


def test_the_messages_of_a_pathway_are_marked_and_have_fates_of_their_own(pair):
    lossy = ns.Links(loss=0.5, announce="wake")
    options = {"links": lossy, "pathways": [ns.Pathway(pair.weights, lossy)], "temperature": 9}
    messages = ns.simulate(pair, "++", **options, record="messages", until=30, seed=0).messages
    own, added = (
        messages.loc[messages["pathway"].isna() == is_own, "fate"] for is_own in (True, False)
    )
    assert len(own) == len(added) > 30
    assert own.tolist() != added.tolist()


@pytest.mark.parametrize("strength", [0.8, 1.2, 2])
def test_a_sequence_stays_put_or_steps_once_a_delay(strength):
    patterns = np.random.default_rng(0).choice([-1, 1], (5, 1000))
    onward = ns.sequence(patterns, strength=strength, delay=40)
    run = ns.simulate(ns.hebb(patterns), patterns[0], pathways=[onward], until=500, seed=0)
    nearest = run.overlaps(patterns, np.arange(0, 500, 0.1)).idxmax(axis=1)
    steps = nearest[nearest != nearest.shift()]
    if strength < 1:
        assert (run.outcome, steps.tolist()) == ("fixed_point", [0])
    else:
        assert steps.tolist() == [k % 5 for k in range(len(steps))]
        assert 1.01 < np.diff(steps.index[1:]).mean() / 40 < 1.07


def test_groups_need_no_table_of_all_pairs():
    size = 300_000
    ring = ns.Network(sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(size, size)))
    chips = ns.Groups(np.arange(size) * 4 // size, between=ns.Links(0.5, 0.1, every=5))
    run = ns.simulate(ring, "random", links=chips, until=1, seed=0)
    assert run.energy < ring.energy(run.start) - size / 4


def test_groups_and_pathways_follow_labels():
    network = ns.Network(np.zeros((3, 3)), labels="abc")
    links = ns.Groups(pd.Series({"c": "far", "a": "near", "b": "near"}))
    onward = ns.sequence(pd.DataFrame([[1, 1, -1]], columns=list("cba")), strength=3, delay=1)
    run = ns.simulate(network, "+++", links=links, pathways=onward, until=0)
    assert run.links.groups.tolist() == ["near", "near", "far"]
    assert run.pathways[0].weights[0].tolist() == [1, -1, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pair: ns.Groups(2), "a name for each neuron"),
        (lambda pair: ns.Groups([0, 1], between=0.5), "between must be a Links"),
        (lambda pair: ns.simulate(pair, "++", links=ns.Groups([0, 1, 2])), "each of the 2"),
        (lambda pair: ns.Links(every=0), "every must be"),
        (lambda pair: ns.simulate(pair, "++", pathways=[ns.Pathway([[1]])]), "must be 2 x 2"),
        (lambda pair: ns.simulate(pair, "++", pathways=[np.eye(2)]), "must be a Pathway"),
        (lambda pair: ns.exact(pair, links=ns.Groups([0, 1])), "cannot model Groups"),
        (lambda pair: ns.exact(pair, links=ns.Links(every=2)), "every"),
        (lambda pair: ns.exact(pair, pathways=[ns.Pathway(np.eye(2))]), "cannot model pathways"),
    ],
)
def test_misuse_is_explained(pair, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(pair)
