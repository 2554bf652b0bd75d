"""The quick forms of the update rule agree with the plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import spy

import neurosim as ns
from neurosim.kernels.rule import Rule, field_at, goes_high, refuges_of, surely_stays
from neurosim.kernels.vectorised import tiles

REALS = st.floats(-1e18, 1e18)


@given(
    total=st.integers(-(2**60), 2**60),
    scale=st.sampled_from([1.0, 3.0, 1000.0, 2.0**55]),
    threshold=REALS,
    margin=st.sampled_from([0.0, 1e-12, 0.25]),
    other_noise=REALS,
)
def test_a_neuron_that_surely_stays_does_stay(total, scale, threshold, margin, other_noise):
    settings = np.array([[scale], [threshold], [margin]])
    rule = Rule(*settings, refuges_of(*settings, abs(total)), np.zeros(1), low=-1, tie=0)
    sums = np.array([total])
    field = field_at(rule, sums, 0)
    for noise in (0.0, other_noise, field, *np.nextafter(field, [-np.inf, np.inf])):
        for high, tie in ((0, 1), (1, -1)):  # a tie would flip it
            if goes_high(field, noise, high, tie) != high:
                assert not surely_stays(rule, sums, 0, noise, high)


@pytest.mark.parametrize("size", [31, 32, 33, 64, 95])
def test_rows_of_any_length_are_added_whole(size):
    network = ns.hebb(np.random.default_rng(size).choice([-1, 1], (5, size)))
    run = ns.simulate(network, "random", temperature=2, until=200, seed=0, engine="compiled")
    assert run.flips["energy"].iloc[-1] == pytest.approx(network.energy(run.state))
    assert run.flips["field"].iloc[-1] == pytest.approx(
        network.weights[run.flips["neuron"].iloc[-1]] @ run.state
    )


@pytest.mark.parametrize("size", [128, 257, 320])
@pytest.mark.parametrize("largest", [3, 127, 5000, 10**12])
@pytest.mark.parametrize("units", ["spin", "binary"])
def test_sums_added_in_tiles_are_those_of_a_matrix_product(monkeypatch, size, largest, units):
    random = np.random.default_rng(size)
    weights = random.integers(-largest, largest + 1, (size, size))
    weights[:, 0] = weights[0] = largest  # the widest total that a tile can have
    network = ns.Network(weights, units=units, strict=False)
    states = random.integers(2, size=(1100, size), dtype=np.int8)
    states[5], states[6], states[7] = 0, 1, 0
    calls = spy(monkeypatch, tiles, "fill_later_sums")
    sums = network._integers.sums(states)
    np.testing.assert_array_equal(sums, network._coding.values(states) @ weights.T)
    assert len(calls) > 1
