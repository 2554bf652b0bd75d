"""Every stable state, found by search."""

import naive_orders
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse
from support import all_states

import neurosim as ns

# A to J in 5 x 7 pixels, with a byte for each row.
FONT = """0e11111f111111 1e11111e11111e 0e11101010110e 1e11111111111e 1f10101e10101f
    1f10101e101010 0e11101711110f 1111111f111111 0e04040404040e 0702020202120c"""


def random_weights(size, seed=0):
    upper = np.triu(np.random.default_rng(seed).choice([-1, 1], (size, size)), 1)
    return upper + upper.T


@given(strategies.networks(kinds=("whole", "decimal", "wide")), st.data())
def test_they_are_the_states_that_no_update_changes(network, data):
    clamp = data.draw(st.lists(st.integers(0, network.size - 1), max_size=2, unique=True))
    start, update = data.draw(strategies.states(network)), naive_orders.rule_of(network)
    free = [i for i in range(network.size) if i not in clamp]
    expected = {
        network.format(state): network.energy(state)
        for state in all_states(network.size, -1 if network.units == "spin" else 0)
        if (state == start)[clamp].all() and all(update(i, tuple(state)) == state[i] for i in free)
    }
    table = ns.fixed_points(network, start if clamp else None, clamp=clamp)
    assert table["energy"].to_dict() == expected
    assert table.index.is_unique
    assert table["energy"].is_monotonic_increasing


def larger_networks(seed, size=16):
    random = np.random.default_rng(seed)
    options = {"tie": ["high", "low", "keep"][seed % 3], "units": ["spin", "binary"][seed % 2]}
    for rule in (ns.hebb, ns.storkey, ns.projection):  # with few patterns, neurons have twins
        yield rule(random.choice([-1, 1], (2 + seed, size)), **options)
    yield ns.Network(random_weights(size, seed), random.integers(-1, 2, size), **options)
    few = random_weights(size, seed) * (random.random((size, size)) < 0.2)
    yield ns.Network(sparse.csr_array(few), strict=False, **options)
    uneven = random.normal(size=(size, size)) * 10.0 ** random.integers(-30, 30, (size, 1))
    yield ns.Network(uneven + np.diag(np.abs(uneven).mean(axis=1) * 3), strict=False, **options)


@pytest.mark.parametrize("seed", range(6))
def test_larger_networks_agree_with_trying_every_state(seed):
    bits = np.arange(2**16)[:, None] >> np.arange(16) & 1 == 1
    for network in larger_networks(seed):
        stable = bits[network.is_stable(bits)]
        assert sorted(ns.fixed_points(network).index) == sorted(map(network.format, stable))


def test_separate_networks_combine_their_fixed_points():
    blocks = [random_weights(12, seed) for seed in range(3)]
    parts = [ns.exact(ns.Network(block)).attractors.index for block in blocks]
    expected = {a + b + c for a in parts[0] for b in parts[1] for c in parts[2]}
    assert set(ns.fixed_points(ns.Network(linalg.block_diag(*blocks))).index) == expected


def test_three_patterns_have_the_eight_mixtures_and_no_other_false_memory():
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 500))
    network = ns.hebb(patterns)
    states = [*patterns, *-patterns, *np.sign(all_states(3, -1) @ patterns)]
    assert set(ns.fixed_points(network).index) == set(map(network.format, states))


@pytest.mark.parametrize("rule", [ns.hebb, ns.storkey, ns.projection])
def test_every_end_of_a_network_of_letters_is_listed(rule):
    rows = np.frombuffer(bytes.fromhex(FONT), np.uint8).reshape(-1, 7, 1)
    network = rule(np.unpackbits(rows, axis=2)[:, :, 3:])
    listed = ns.fixed_points(network).index.tolist()
    assert network.is_stable(listed).all()
    assert set(ns.ensemble(network, "random", runs=2000, seed=0).summary().index) <= set(listed)


def test_a_huge_weight_does_not_hide_a_small_one():
    weights = random_weights(12)
    weights[0, 1:3] = weights[1:3, 0] = 2**57
    network, states = ns.Network(weights), all_states(12, -1)
    stable = states[((states @ weights >= 0) == (states > 0)).all(axis=1)]
    assert set(ns.fixed_points(network).index) == set(map(network.format, stable))


def test_a_long_search_goes_on_in_pieces_and_may_change_its_method(monkeypatch):
    networks = ns.Network(random_weights(22)), ns.hebb(random_weights(40)[:7, 7:])
    expected = [ns.fixed_points(network) for network in networks]
    monkeypatch.setattr("neurosim.studies.exact.stable_search._WORK_PER_CALL", 5000)
    for network, table in zip(networks, expected, strict=True):
        assert ns.fixed_points(network).equals(table)


def test_ties_are_not_tried_both_ways():
    assert ns.fixed_points(ns.Network(np.zeros((200, 200)))).index.tolist() == ["+" * 200]


def test_a_network_may_have_no_fixed_point():
    table = ns.fixed_points(ns.Network([[0, 1], [-1, 0]], strict=False))
    assert (len(table), list(table.columns)) == (0, ["energy"])


def test_a_start_and_a_clamp_go_together(pair):
    with pytest.raises(ValueError, match="needs a start"):
        ns.fixed_points(pair, clamp=[0])
    with pytest.raises(ValueError, match="witnesses"):
        ns.fixed_points(pair, "++")


@pytest.mark.parametrize(
    ("network", "size"),
    [
        (ns.Network(random_weights(70)), "fixed points|steps"),
        (ns.Network(np.zeros((40, 40)), tie="keep"), r"1.1e\+12 fixed points"),
        (ns.Network(sparse.csr_array((10**4, 10**4))), "10,000 free neurons"),
    ],
)
def test_a_search_that_cannot_finish_is_refused(network, size):
    with pytest.raises(ns.TooLargeError, match=rf"({size}).*ns\.ensemble"):
        ns.fixed_points(network)
