"""Witnesses, and where runs part."""

import naive_chain
import naive_orders
import networkx
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import end_of

import neurosim as ns


@given(st.data())
def test_each_reachable_fixed_point_has_a_shortest_witness(data):
    network = data.draw(strategies.networks(kinds=("whole", "decimal"), max_size=4))
    clamp = data.draw(st.lists(st.integers(0, network.size - 1), max_size=1))
    chain = naive_chain.Chain(network, ns.Poisson(), clamp=clamp)
    start = data.draw(st.integers(0, len(chain.names) - 1))
    lengths = networkx.single_source_shortest_path_length(networkx.DiGraph(chain.step), start)

    orders = ns.witnesses(network, chain.names[start], clamp=clamp)
    expected = {chain.names[k]: length for k, length in lengths.items() if chain.is_fixed[k]}
    assert {end: len(order.neurons) for end, order in orders.items()} == expected
    for end, order in orders.items():
        run = ns.simulate(network, chain.names[start], clock=order, clamp=clamp)
        assert (run.outcome, end_of(run)) == ("fixed_point", end)


@given(st.data(), st.integers(1, 4))
def test_witnesses_under_delay_are_complete_and_shortest_and_they_play(data, delay):
    network = data.draw(strategies.networks(kinds=("whole", "decimal"), max_size=4))
    start = data.draw(strategies.states(network))
    clamp = data.draw(st.lists(st.integers(0, network.size - 1), max_size=1))

    last_wakes = {}
    for end, order in ns.witnesses(network, start, delay=delay, clamp=clamp).items():
        run = ns.simulate(network, start, clock=order, links=ns.Links(delay), clamp=clamp)
        assert (run.outcome, end_of(run)) == ("fixed_point", end)
        last_wakes[end] = run.time
    assert last_wakes == naive_orders.earliest_ends(network, start, delay, clamp)
    assert list(last_wakes.values()) == sorted(last_wakes.values())


def test_late_news_reaches_an_end_that_fresh_news_cannot():
    rivals = ns.Network(np.eye(3) - 1)
    fresh = set(ns.witnesses(rivals, "--+"))
    assert fresh == set(ns.witnesses(rivals, "--+", delay=1)) == {"+-+", "-++"}
    assert set(ns.witnesses(rivals, "--+", delay=2)) == fresh | {"++-"}


@pytest.mark.parametrize("delay", [-1, 1.5, ns.Exponential(1), 10**9])
def test_a_delay_must_be_a_small_whole_number(pair, delay):
    with pytest.raises((TypeError, ValueError), match="delay"):
        ns.witnesses(pair, "++", delay=delay)


def test_too_many_orders_are_refused():
    with pytest.raises(ns.TooLargeError, match=r"at least [\d,]+ .*ns\.guarantee"):
        ns.witnesses(ns.hebb(["+" * 400]), "+-" * 200, delay=3)


def test_runs_that_meet_again_have_not_yet_parted():
    # Neurons 0 and 1 go low in either order. Then the first of 2 and 3 to wake decides.
    network = ns.Network([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, -1], [0, 0, -1, 0]], [1, 1, 0, 0])

    def run(*order):
        return ns.simulate(network, "++++", clock=ns.Order(order))

    assert ns.parting(run(0, 1, 2), run(1, 0, 0, 3)) == ("--++", (3, 4), ((2,), (3,)))
    assert ns.parting(run(2, 0, 1), run(0, 1, 3)) == ("++++", (1, 1), ((2,), (0,)))
    assert ns.parting(run(0), run(0, 3)) == ("-+++", (None, 2), ((), (3,)))
    assert ns.parting(run(0, 1, 2), run(2, 1, 0)) is None


def test_runs_without_a_common_state_do_not_part(pair, three):
    with pytest.raises(ValueError, match="share no state"):
        ns.parting(ns.simulate(pair, "+-"), ns.simulate(pair, "-+"))
    with pytest.raises(ValueError, match="one network"):
        ns.parting(ns.simulate(pair, "+-"), ns.simulate(three, "-+-"))


def test_a_cycling_run_never_stays_put(pair):
    even, odd = (
        ns.simulate(pair, "++", clock=ns.Synchronous(), until=until, stop_early=False)
        for until in (10, 11)
    )
    assert ns.parting(even, odd) is None
    assert ns.parting(even, ns.simulate(pair, "++", clock=ns.Order([0]))) == (
        "++",
        (9, 1),
        ((0, 1), (0,)),
    )
