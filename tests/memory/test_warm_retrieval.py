"""Amit, Gutfreund and Sompolinsky's theory above temperature 0."""

import numpy as np
import pytest
from scipy import special

import neurosim as ns
from neurosim.theory import critical_load, retrieval_overlap


def by_iteration(load, temperature):
    """The textbook equations, iterated from a stored pattern."""
    z = np.linspace(-8, 8, 2001)
    density, m, r = special.softmax(-(z**2) / 2), 1, 1
    for _ in range(1000):
        values = np.tanh((m + np.sqrt(load * r) * z) / temperature)
        m, q = density @ values, density @ values**2
        r = (r + q / (1 - (1 - q) / temperature) ** 2) / 2
    return m


@pytest.mark.parametrize(("temperature", "published"), [(0.2, 0.122), (0.4, 0.081), (0.6, 0.039)])
def test_the_greatest_load_that_retrieves(temperature, published):
    critical = critical_load(temperature)
    assert critical == pytest.approx(published, abs=0.001)
    loads = critical * np.array([0.1, 0.6, 0.99, 1.01])
    expected = [by_iteration(load, temperature) for load in loads]
    assert retrieval_overlap(loads, temperature) == pytest.approx(expected, abs=1e-6)
    assert retrieval_overlap(critical, temperature) > 0.7


def test_the_limits_of_the_theory():
    few = retrieval_overlap(0, [0, 0.5, 0.8, 1, 5])
    assert few == pytest.approx([1, 0.9575, 0.7104, 0, 0], abs=5e-5)
    cold = retrieval_overlap([0.05, 0.13], [[0], [1e-300], [1e-9]])
    assert np.ptp(cold, axis=0).max() < 1e-8
    assert critical_load(0.999) == pytest.approx(0.26 * 0.001**2, rel=0.02)
    with pytest.raises(ValueError, match="temperature must be"):
        retrieval_overlap(0.1, -1)


def test_runs_settle_at_the_predicted_overlap():
    """Between patterns, the overlap scatters by about 0.02. Without crosstalk it would be 0.957."""
    patterns = np.random.default_rng(0).choice([-1, 1], (80, 2000))
    runs = ns.ensemble(ns.hebb(patterns), patterns, temperature=0.5, until=20, seed=0)
    typical = np.median((runs.states * patterns).mean(axis=1))
    assert typical == pytest.approx(retrieval_overlap(0.04, 0.5), abs=0.01)
