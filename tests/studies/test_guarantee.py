"""Proofs that timing cannot matter."""

import itertools

import naive_orders
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from naive import exact
from scipy import sparse

import neurosim as ns


@st.composite
def questions(draw, **options):
    network = draw(strategies.networks(**options))
    clamp = draw(st.lists(st.integers(0, network.size - 1), max_size=2, unique=True))
    return network, draw(strategies.states(network)), clamp


def naive_last_values(network, start, clamp):
    """Ternary simulation that tries every value of the unknown neurons."""
    update, both = naive_orders.rule_of(network), {-1 if network.units == "spin" else 0, 1}
    possible = [{int(value)} for value in start]
    free = [i for i in range(network.size) if i not in clamp]

    def results(neuron, own):
        choices = naive_orders.changed(possible, neuron, own)
        return {update(neuron, view) for view in itertools.product(*choices)}

    for neuron in free * network.size:
        possible[neuron] |= results(neuron, possible[neuron])
    for neuron in free * network.size:
        if possible[neuron] == both:
            possible[neuron] = results(neuron, both)
    return [min(values) if len(values) == 1 else np.nan for values in possible]


@given(questions(kinds=("whole", "decimal", "wide"), max_size=5))
def test_it_is_ternary_simulation(question):
    network, start, clamp = question
    proof, expected = ns.guarantee(network, start, clamp=clamp), naive_last_values(*question)
    np.testing.assert_array_equal(proof.state[proof.certain], np.array(expected)[proof.certain])
    if network.tie != "keep" or not network.weights.diagonal().any():
        np.testing.assert_array_equal(proof.state, expected)
    assert proof.certain.tolist() == np.isfinite(proof.state).tolist()
    assert proof.holds == all(proof.certain)


def fair_clocks(size):
    everyone = st.permutations(range(size))
    return st.one_of(
        st.sampled_from([ns.Synchronous(), ns.Synchronous(0.5), ns.Sweep(), ns.Sweep(True)]),
        st.builds(ns.Poisson, strategies.one_or_each([1, 0.3, 4], size)),
        st.builds(ns.Periodic, strategies.one_or_each([1 / 3, 1, 2], size)),
        st.builds(ns.Order, everyone, repeat=st.just(True)),
    )


@given(questions(), st.data())
def test_no_run_contradicts_it(question, data):
    network, start, clamp = question
    proof, links = (
        ns.guarantee(network, start, clamp=clamp),
        data.draw(strategies.links(len(start))),
    )
    if links.loss:
        links = ns.Links(links.delay, min(links.loss, 0.7), announce="wake")
    clock = data.draw(fair_clocks(network.size))
    many = ns.ensemble(
        network, start, runs=8, clock=clock, links=links, clamp=clamp, until=300, seed=0
    )
    assert (many.states == proof.state)[:, proof.certain].all()
    if proof.holds:
        assert (many.runs["outcome"] == "fixed_point").all()


@given(questions(max_size=4), st.integers(1, 3))
def test_no_order_contradicts_it(question, delay):
    network, start, clamp = question
    proof = ns.guarantee(network, start, clamp=clamp)
    ends = ns.witnesses(network, start, delay=delay, clamp=clamp)
    for end in ends:
        highs = np.array([symbol in "+1" for symbol in end])
        assert (highs == (proof.state == 1))[proof.certain].all()
    assert len(ends) == 1 or not proof.holds


def naive_radius(network, state, clamp):
    weights, thresholds = exact(network.weights), exact(network.thresholds)
    free = [i for i in range(network.size) if i not in clamp]
    opposite = -state if network.units == "spin" else 1 - state
    for count in range(len(free) + 1):
        for wrong in itertools.combinations(free, count):
            cue = np.where(np.isin(np.arange(len(state)), wrong), opposite, state)
            if any(((weights @ cue - thresholds) * (state - opposite))[free] <= 0):
                return max(0, count - 1)
    return len(free)


@given(questions(kinds=("whole", "decimal", "wide")))
def test_the_radius_is_that_of_trying_every_cue(question):
    network, start, clamp = question
    for state in (start, ns.simulate(network, start, clamp=clamp, until=20, seed=0).state):
        expected = naive_radius(network, state, clamp) if network.is_stable(state, clamp) else None
        assert ns.guarantee(network, state, clamp=clamp).radius == expected


@pytest.mark.parametrize("rule", [ns.hebb, ns.projection])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_the_radius_of_a_large_network_is_tight(rule, storage):
    random = np.random.default_rng(0)
    patterns = random.choice([-1, 1], (5, 700))
    kept = np.triu(random.random((700, 700)) < 0.7, 1)
    weights, state = rule(patterns).weights * (kept | kept.T), patterns[0]
    network = ns.Network(storage(weights))
    radius = ns.guarantee(network, state).radius

    harms = weights * np.outer(state, state)
    left = harms.sum(axis=1, keepdims=True) - 2 * np.sort(harms)[:, ::-1].cumsum(axis=1)
    assert left[:, radius - 1].min() > 1e-9 > left[:, radius].min()
    worst_cue = state.copy()
    worst_cue[np.argsort(-harms[left[:, radius].argmin()])[:radius]] *= -1
    assert (ns.guarantee(network, worst_cue).state == state).all()


@pytest.mark.parametrize(("count", "safe", "unproved"), [(10, 0.15, 0.25), (50, 0.05, 0.1)])
def test_light_noise_is_proved_safe_and_heavy_noise_is_not(count, safe, unproved):
    patterns = np.random.default_rng(0).choice([-1, 1], (count, 1000))
    network = ns.hebb(patterns)
    for seed, pattern in enumerate(patterns[:5]):
        assert (ns.guarantee(network, ns.corrupt(pattern, safe, seed=seed)).state == pattern).all()
        assert not ns.guarantee(network, ns.corrupt(pattern, unproved, seed=seed)).holds


def test_a_long_chain_is_followed_to_its_end():
    size = 100_000
    copies_the_last = sparse.diags_array(np.ones(size - 1), offsets=-1)
    start = np.where(np.arange(size) == 0, 1, -1)
    proof = ns.guarantee(ns.Network(copies_the_last, strict=False), start, clamp=[0])
    assert (proof.state == 1).all()


def test_loss_without_repeats_is_outside_the_proof():
    network = ns.Network([[0, 1], [1, 0]], [-2, 0])
    assert network.format(ns.guarantee(network, "--").state) == "++"
    assert ns.simulate(network, "--", links=ns.Links(loss=1)).outcome == "stale"
