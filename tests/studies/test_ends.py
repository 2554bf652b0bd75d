"""Which states count as memories, inverses and mixtures."""

import numpy as np
import pytest

import neurosim as ns


def kinds(states, patterns, tolerance):
    size = np.shape(states)[1]
    many = ns.ensemble(ns.hebb(patterns), np.array(states) == 1, clamp=range(size))
    return many.summary(patterns, tolerance=tolerance).loc[many.runs["end"], "kind"].tolist()


@pytest.mark.parametrize("tolerance", [0, 0.05, 0.5])
@pytest.mark.parametrize("rare", [True, False])
def test_a_blank_state_is_spurious_among_sparse_patterns(tolerance, rare):
    patterns = np.random.default_rng(0).permuted([np.arange(200) < 8] * 5, axis=1) == rare
    states = [np.zeros(200), np.ones(200), patterns[0], ~patterns[1]]
    assert kinds(states, patterns, tolerance) == ["spurious", "spurious", "memory", "inverse"]


def test_a_sparse_memory_needs_most_of_its_ones():
    neurons = np.arange(200)
    states = [neurons < 5, neurons < 4, neurons < 18, neurons < 19, (neurons >= 8) & (neurons < 10)]
    expected = ["memory", "spurious", "memory", "spurious", "spurious"]
    assert kinds(states, [neurons < 8], 0.05) == expected


def test_a_dense_memory_or_mixture_has_the_whole_tolerance():
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 200))
    for state, kind in [(patterns[0], "memory"), (np.sign(patterns.sum(axis=0)), "mixture")]:
        near = [ns.corrupt(state, share, seed=0) for share in (0.05, 0.055)]
        assert kinds(near, patterns, 0.05) == [kind, "spurious"]
