"""The quick forms of the update rule agree with the plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.kernels.rule import Rule, field_at, goes_high, surely_stays

REALS = st.floats(-1e18, 1e18)


@given(
    total=st.integers(-(2**60), 2**60),
    scale=st.sampled_from([1.0, 3.0, 1000.0, 2.0**55]),
    threshold=REALS,
    margin=st.sampled_from([0.0, 1e-12, 0.25]),
    other_noise=REALS,
)
def test_a_neuron_that_surely_stays_does_stay(total, scale, threshold, margin, other_noise):
    rule = Rule(*np.array([[scale], [threshold], [margin], [0]]), low=-1, tie=0)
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
