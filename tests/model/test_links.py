import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from scipy import sparse, stats
from support import assert_share, end_of

import neurosim as ns


def chatter(links, until=1500):
    """Messages between three hot neurons."""
    options = {"links": links, "temperature": 5, "until": until, "record": "messages", "seed": 0}
    return ns.simulate(ns.hebb(["-+-"]), "---", **options).messages


@pytest.mark.parametrize(("delay", "end"), [(0, "-+"), (1, "-+"), (1.000001, "--")])
def test_a_message_due_at_a_wake_is_read_in_it(simulate, pair, delay, end):
    assert end_of(simulate(pair, "++", clock=ns.Order([0, 1]), links=ns.Links(delay))) == end


@pytest.mark.parametrize("storage", [list, sparse.csr_array])
def test_a_delay_matrix_is_indexed_by_listener_and_then_sender(simulate, pair, storage):
    slow_from_0_to_1 = ns.Links(storage([[0, 0], [5, 0]]))
    assert end_of(simulate(pair, "++", clock=ns.Order([0, 1]), links=slow_from_0_to_1)) == "--"
    assert end_of(simulate(pair, "++", clock=ns.Order([1, 0]), links=slow_from_0_to_1)) == "+-"


@pytest.mark.parametrize(
    ("delay", "law"),
    [(ns.Exponential(0.7), stats.expon(0, 0.7)), (ns.Uniform(1, 3), stats.uniform(1, 2))],
)
def test_drawn_delays_follow_their_distribution(delay, law):
    messages = chatter(ns.Links(delay, loss=0.3)).query("sent < 1400")
    assert stats.kstest((messages["arrived"] - messages["sent"]).dropna(), law.cdf).pvalue > 1e-5


def test_each_message_is_lost_on_its_own():
    lost = (chatter(ns.Links(loss=0.3))["fate"] == "lost").to_numpy()
    assert_share(lost.sum(), len(lost), 0.3)
    assert_share(lost.reshape(-1, 2).all(axis=1).sum(), len(lost) // 2, 0.3**2)


def test_a_message_is_overtaken_when_a_newer_one_arrives_first():
    messages = chatter(ns.Links(ns.Exponential(3), loss=0.1), until=300)
    assert set(messages["fate"]) == {"arrived", "overtaken", "lost", "in_flight"}
    assert (messages["arrived"].isna() == messages["fate"].isin(["lost", "in_flight"])).all()
    for _, link in messages.dropna().groupby(["sender", "receiver"]):
        first_from_here_on = link["arrived"][::-1].cummin()[::-1]
        assert ((link["fate"] == "overtaken") == (first_from_here_on < link["arrived"])).all()


@given(strategies.settings(max_size=4))
def test_every_field_follows_from_the_messages_that_had_arrived(options):
    run = ns.simulate(**options | {"until": min(options["until"], 5)}, record=["wakes", "messages"])
    weights = sparse.csr_array(run.network.weights).toarray()
    heard = run.messages.query("fate == 'arrived'").sort_values(["arrived", "sent"], kind="stable")
    heard, flips = list(heard.itertuples()), list(run.flips.itertuples())
    for wake in run.wake_log.itertuples():
        view = run.start.copy()
        for news in heard:
            if news.receiver == wake.neuron and news.sent < wake.time >= news.arrived:
                view[news.sender] = news.value
        for flip in flips:
            if flip.neuron == wake.neuron and flip.time < wake.time:
                view[flip.neuron] = flip.value
        expected = weights[wake.neuron] @ view - run.network.thresholds[wake.neuron]
        assert wake.field == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("announce", "sent"), [("change", [1]), ("wake", [1, 2, 3])])
def test_who_sends(pair, announce, sent):
    options = {"links": ns.Links(0.5, announce=announce), "record": "messages", "stop_early": False}
    messages = ns.simulate(pair, "++", clock=ns.Order([0, 1, 0]), **options).messages
    expected = {"sent": sent, "arrived": np.add(sent, 0.5), "sender": [0, 1, 0][: len(sent)]}
    pd.testing.assert_frame_equal(
        messages[list(expected)], pd.DataFrame(expected), check_dtype=False
    )


@pytest.mark.parametrize("size", [19, 27, 43, 49])
def test_a_message_due_at_the_next_wake_on_paper_is_not_late(simulate, size):
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (6, size)))
    options = {"clock": ns.Sweep(), "temperature": 1, "until": 10, "seed": 0}
    delayed = simulate(network, "random", links=ns.Links(1 / size), **options)
    assert delayed.flips.equals(simulate(network, "random", **options).flips)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_delay_on_a_self_link_is_refused_only_where_there_is_such_a_link(simulate, storage):
    network = ns.Network([[0, 1], [1, -3]], strict=False)
    with pytest.raises(ValueError, match=r"delay\[1, 1\] = 2"):
        simulate(network, "++", links=ns.Links(storage([[0, 1], [1, 2]])))
    runs = [
        simulate(network, "++", links=ns.Links(delay), until=9, seed=0)
        for delay in (storage([[2, 1], [1, 0]]), 1)
    ]
    assert runs[0].flips.equals(runs[1].flips)
