from collections import defaultdict

import numpy as np
import own_neurons
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import neurosim as ns


def rows(frame):
    return list(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("times", "links", "cause"),
    [
        ([1, 2], ns.Links(delay=2), "in_flight"),
        ([1, 2], ns.Links(delay=2, loss=1), "lost"),
        ([2, 2], ns.Links(delay=2), "simultaneous"),
    ],
)
def test_the_three_ways_to_be_misled(simulate, pair, times, links, cause):
    run = simulate(pair, "++", clock=ns.Order([0, 1], times), links=links)
    assert rows(ns.blame(run)) == [(2, 1, "own", 1, -2), (2, 1, cause, 0, 4)]


def test_without_a_rise_there_is_no_blame(three):
    frame = ns.blame(ns.simulate(three, "---"))
    assert (len(frame), list(frame)) == (0, ["time", "neuron", "cause", "source", "delta"])


def from_the_message_log(run, until):
    """The definition, followed to the letter."""
    weights, messages = sparse.csr_array(run.network.weights).toarray(), defaultdict(list)
    for message in rows(run.messages):
        messages[message[2:4]].append(message)
    state, now, result = run.start.copy(), None, []
    for flip in run.flips[run.flips["time"] <= until].itertuples():
        if flip.time != now:
            now, earlier = flip.time, state.copy()
        i, change = flip.neuron, flip.value - state[flip.neuron]
        if flip.delta > 0 and np.isnan(flip.field):
            result.append((now, i, "external", i, flip.delta))
        elif flip.delta > 0:
            result.append((now, i, "own", i, -change * flip.field))
            for j in np.flatnonzero(weights[i]):
                sent = [m for m in messages[j, i] if m[0] < now and m[5] != "lost"]
                heard = [k for k, m in enumerate(sent) if m[1] <= now]
                view = sent[heard[-1]][4] if heard else run.start[j]
                travelling = sent[heard[-1] + 1 :] if heard else sent
                corrects = any(
                    m[4] == earlier[j] and not any(n[1] < m[1] for n in travelling[k:])
                    for k, m in enumerate(travelling)
                )
                errors = {"simultaneous": state[j] - earlier[j]}
                errors["in_flight" if corrects else "lost"] = earlier[j] - view
                result += [
                    (now, i, c, j, -change * weights[i, j] * e) for c, e in errors.items() if e
                ]
        state[i] = flip.value
    return result


@settings(max_examples=2 * settings().max_examples)
@given(
    strategies.settings(strict=True, temperatures=st.sampled_from([0, 3, 3000])), strategies.acts()
)
def test_blame_agrees_with_the_message_log_and_adds_up(options, acts):
    options |= {"processes": strategies.meddler(options["network"], acts), "stop_early": False}
    run = ns.simulate(**options | {"until": 6})
    # Played on until all the messages in question have arrived.
    longer = ns.simulate(**options | {"until": 60}, record="messages")
    expected, shares = from_the_message_log(longer, until=6), ns.blame(run)
    assert [row[:4] for row in rows(shares)] == [row[:4] for row in expected]
    np.testing.assert_allclose(shares["delta"], [row[4] for row in expected])
    assert_adds_up(run)


@pytest.mark.parametrize("announce", ["change", "wake"])
def test_a_large_saved_run_adds_up(tmp_path, announce):
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (30, 300)))
    links = ns.Links(ns.Exponential(0.5), 0.1, announce)
    ns.simulate(network, "random", links=links, temperature=1, until=120, seed=0).save(tmp_path)
    run = ns.load(tmp_path)
    shares = ns.blame(run)
    assert set(shares["cause"]) == {"own", "in_flight", "lost"}
    totals = shares.groupby(["time", "neuron"])["delta"].sum()
    np.testing.assert_allclose(totals, run.flips.query("delta > 0")["delta"], atol=1e-10)


def test_blame_needs_a_strict_network_and_flips(pair):
    with pytest.raises(ValueError, match="strict"):
        ns.blame(ns.simulate(ns.Network([[1]], strict=False), "+"))
    with pytest.raises(ns.NotRecordedError, match="flips"):
        ns.blame(ns.simulate(pair, "++", record=()))


def assert_adds_up(run):
    shares = ns.blame(run)
    flips = shares["cause"].isin(["own", "external"]).cumsum()
    rises = run.flips.query("delta > 0")["delta"]
    np.testing.assert_allclose(shares["delta"].groupby(flips).sum(), rises, atol=1e-8)


SPLIT = strategies.split(strategies.links)
WARM = strategies.settings(links=SPLIT, strict=True, temperatures=st.sampled_from([0, 3]))


@settings(max_examples=3 * settings().max_examples)
@given(
    strategies.with_pathways(WARM, SPLIT),
    st.data(),
    st.just([]) | strategies.acts("set_weights", "set_weights", "set_thresholds"),
)
def test_blame_adds_up_for_any_neurons_links_and_changes(options, data, acts):
    options |= data.draw(own_neurons.populations(options, own_neurons.ALL))
    options |= {"processes": [strategies.meddler(options["network"], acts)] * bool(acts)}
    assert_adds_up(ns.simulate(**options | {"until": 6}, engine="simpy"))


@pytest.mark.parametrize(
    "options",
    [
        {"neurons": {0: own_neurons.Mute()}},
        {"neurons": {0: own_neurons.Liar()}},
        {"links": ns.Links(every=5)},
    ],
)
def test_a_value_that_was_never_sent_is_not_called_lost(pair, options, tmp_path):
    ns.simulate(pair, "++", clock=ns.Order([0, 1]), **options).save(tmp_path)
    assert rows(ns.blame(ns.load(tmp_path))) == [(2, 1, "own", 1, -2), (2, 1, "unsent", 0, 4)]


def test_a_pathway_has_a_cause_of_its_own(pair):
    push = ns.Pathway([[0, 0], [3, 0]])
    run = ns.simulate(pair, "+-", clock=ns.Order([1]), pathways=[push])
    assert rows(ns.blame(run)) == [(1, 1, "own", 1, -4), (1, 1, "pathway", 1, 6)]
