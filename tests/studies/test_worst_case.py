"""The least delay at which a fair order never settles."""

import naive_orders
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import neurosim as ns


def assert_never_settles(worst, free, **options):
    """The order is fair, wakes one neuron at a time, and makes the run go round for ever."""
    run = worst.run(**options)
    assert run.outcome == "cycle"
    assert run.links == ns.Links(worst.delay)
    until = run.time + run.period
    log = worst.run(until=until, stop_early=False, record="wakes").wake_log
    assert (log["time"] % 1 == 0).all()
    assert log["time"].is_unique
    assert set(log.loc[log["time"] > run.time, "neuron"]) == set(free)


def assert_agrees_with_naive_search(network, start, clamp):
    worst = ns.worst_case(network, start, max_delay=3, clamp=clamp)
    delays = (d for d in (1, 2, 3) if naive_orders.can_go_on_for_ever(network, start, d, clamp))
    assert worst.delay == next(delays, None)
    if worst.delay:
        assert_never_settles(worst, set(range(network.size)) - set(clamp))
    else:
        assert worst.order is None
    return worst.delay


@given(st.data())
def test_the_least_delay_is_that_of_a_naive_search(data):
    network = data.draw(strategies.networks(kinds=("whole", "decimal"), max_size=4))
    clamp = data.draw(st.lists(st.integers(0, network.size - 1), max_size=1))
    assert_agrees_with_naive_search(network, data.draw(strategies.states(network)), clamp)


def test_networks_with_many_links_agree_with_the_naive_search():
    random, delays = np.random.default_rng(0), set()
    for number in range(80):
        weights, strict = random.integers(-3, 4, (4, 4)), bool(number % 4)
        weights = np.triu(weights, 1) + np.triu(weights, 1).T if strict else weights
        network = ns.Network(weights, random.integers(-1, 2, 4), strict=strict)
        delays.add(assert_agrees_with_naive_search(network, random.choice([-1, 1], 4), []))
    assert delays >= {1, 2, None}


def test_some_networks_withstand_a_delay_of_two_but_not_of_three():
    network = ns.Network([[0, 3, 3], [3, 0, -2], [3, -2, 0]], [0, 2, 1], tie="keep")
    assert assert_agrees_with_naive_search(network, [-1, 1, 1], []) == 3


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_the_pair_and_the_three_need_a_delay_of_two(pair, three, engine):
    for network, start in [(pair, "++"), (three, "---")]:
        worst = ns.worst_case(network, start)
        assert worst.delay == 2
        assert_never_settles(worst, range(network.size), engine=engine)
        assert ns.worst_case(network, start, max_delay=1).delay is None


def test_the_loop_need_not_pass_through_the_start():
    worst = ns.worst_case(ns.Network([[0, -1, 0], [-1, 0, 0], [0, 0, 0]]), "++-")
    assert worst.order.lead_in > 0
    assert_never_settles(worst, range(3))
    assert (worst.run().flips["neuron"] == 2).sum() == 1


def test_a_loop_that_starves_a_neuron_does_not_count():
    # The rivals fight only until neuron 2 wakes, goes high and decides for neuron 0.
    network = ns.Network([[0, -2, 2], [-2, 0, 0], [2, 0, 0]], [-2, 0, -9])
    assert ns.worst_case(network, "++-").delay is None
    assert ns.worst_case(network, "++-", clamp=[2]).delay == 2


def test_neurons_that_never_flip_get_their_turns_too():
    network = ns.Network(linalg.block_diag([[0, -1], [-1, 0]], np.zeros((98, 98))))
    assert_never_settles(ns.worst_case(network, "+" * 100), range(100))


def test_the_replay_shows_the_lead_in_and_then_the_loop(page, tmp_path):
    worst = ns.worst_case(ns.Network([[0, -1, 0], [-1, 0, 0], [0, 0, 0]]), "++-")
    worst.run().save(tmp_path / "run")
    run = ns.load(tmp_path / "run")
    assert run.clock == worst.order

    ns.plot.replay(run, tmp_path / "worst.html")
    page.goto((tmp_path / "worst.html").as_uri())
    page.wait_for_selector("main:not([aria-busy])")
    times = np.arange(run.time) + 0.5
    for time, state in zip(times, run.states(times).to_numpy(), strict=True):
        page.fill("#time", str(time))
        page.dispatch_event("#time", "change")
        shown = page.locator(".truth .neuron > .value").all_text_contents()
        assert [symbol == "+" for symbol in shown] == (state == 1).tolist()


def test_without_an_order_there_is_nothing_to_play(pair):
    with pytest.raises(ValueError, match="every fair order settles"):
        ns.worst_case(pair, "+-").run()
    with pytest.raises(ValueError, match="max_delay"):
        ns.worst_case(pair, "++", max_delay=0)


def test_a_large_network_is_answered_by_a_guarantee_or_refused():
    network = ns.hebb(["+" * 400])
    assert ns.worst_case(network, "+" * 300 + "-" * 100).delay is None
    with pytest.raises(ns.TooLargeError, match=r"at least [\d,]+ .*delay 2.*ns\.guarantee"):
        ns.worst_case(network, "+-" * 200)
