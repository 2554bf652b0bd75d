"""Storkey's rule, the projection rule, stability and masks."""

import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import all_states, assert_share, end_of

import neurosim as ns

PATTERNS = st.tuples(st.integers(1, 7), st.integers(1, 6)).flatmap(
    lambda shape: strategies.arrays([-1, 1], *shape)
)


def storkey_by_the_book(patterns):
    size = patterns.shape[1]
    weights = np.full((size, size), Fraction(0))
    for x in patterns.tolist():
        old = weights.copy()
        for i, j in itertools.permutations(range(size), 2):
            h_ij, h_ji = (
                sum(old[a, k] * x[k] for k in range(size) if k not in (i, j)) for a in (i, j)
            )
            weights[i, j] += Fraction(x[i] * x[j] - x[i] * h_ji - h_ij * x[j], size)
    return weights


def projector_in_fractions(patterns):
    projector = np.full((patterns.shape[1],) * 2, Fraction(0))
    for x in patterns.astype(object):
        if (rest := x - projector @ x).any():
            projector += np.outer(rest, rest) / (rest @ rest)
    np.fill_diagonal(projector, 0)
    return projector


@pytest.mark.parametrize(
    ("rule", "oracle"), [(ns.storkey, storkey_by_the_book), (ns.projection, projector_in_fractions)]
)
@given(PATTERNS)
def test_weights_are_right_and_rounding_decides_no_tie(rule, oracle, patterns):
    network, weights = rule(patterns), oracle(patterns)
    np.testing.assert_allclose(network.weights, weights.astype(float), atol=1e-12)
    states = np.array(list(itertools.product([-1, 1], repeat=network.size)))
    assert (np.sign(network.field(states)) == np.sign((states @ weights).astype(float))).all()


def test_a_full_span_leaves_no_weights_at_all():
    patterns = np.random.default_rng(0).choice([-1, 1], (300, 300))
    assert not ns.projection(patterns).weights.any()


@given(PATTERNS)
def test_projection_holds_any_patterns(patterns):
    assert ns.stability(ns.projection(patterns, tie="keep"), patterns)["stable"].all()


def test_projection_keeps_what_hebb_loses():
    patterns = ["++++++", "++++--", "+++-+-"]
    assert ns.stability(ns.hebb(patterns), patterns).iloc[0].tolist() == [False, 1, -1 / 6]
    assert ns.projection(patterns).is_stable(patterns).all()


def test_crosstalk_can_make_a_stored_pattern_unstable(simulate):
    patterns = ["++++++", "++++--", "+++-+-"]
    network = ns.hebb(patterns)
    assert network.field(patterns[0])[5] == -1 / 6  # overlaps 6 - 2 - 2, less the diagonal's 3
    assert not network.is_stable(patterns)[0]
    assert end_of(simulate(network, patterns[0], seed=0)) != patterns[0]


def test_a_ridge_widens_the_basins_of_similar_patterns():
    random = np.random.default_rng(0)
    patterns = np.where(random.random((20, 200)) < np.repeat([0.3, 0], [60, 140]), 1, -1)
    weights = patterns.T @ np.linalg.solve(patterns @ patterns.T + 8 * np.eye(20), patterns)
    softened = ns.projection(patterns, ridge=0.04)
    np.testing.assert_allclose(softened.weights, weights - np.diag(weights.diagonal()), atol=1e-12)
    wanted = np.tile(patterns, (30, 1))
    cues = [ns.corrupt(pattern, 0.15, seed=k) for k, pattern in enumerate(wanted)]
    plain, wider = (
        (ns.ensemble(network, cues, seed=0).states == wanted).all(axis=1).mean()
        for network in (ns.projection(patterns), softened)
    )
    assert wider > plain + 0.05


@pytest.mark.parametrize("rule", [ns.hebb, ns.storkey, ns.projection])
def test_a_masked_cue_is_completed_and_keeps_its_shape(simulate, rule):
    patterns = ns.example_patterns()
    network = rule(patterns)
    for pattern in patterns:
        cue, known = ns.mask(pattern, 0.4, seed=0)
        run = simulate(network, cue, clamp=known, seed=0)
        assert (run.state.reshape(network.shape) == pattern).all()


@pytest.mark.parametrize(
    ("pattern", "hidden", "known"),
    [
        ("++++", [0, 1], [2, 3]),
        ("++++", [1], [0, 2, 3]),
        ("++++", [], [0, 1, 2, 3]),
        ("++++", [3, 2, 1, 0], []),
        ("++++", [0, 0, 0, 0], [0, 1, 2, 3]),
        ("++", [1, 1], []),
        ("++", [False, True], [0]),
        ("++", (False, True), [0]),
        ("++", np.s_[[0, 1], ...], []),
        (["++", "++"], np.s_[0, 1], [0, 2, 3]),
    ],
)
def test_mask_tells_positions_from_masks(pattern, hidden, known):
    assert ns.mask(pattern, hidden).known.tolist() == known


@pytest.mark.parametrize(
    ("pattern", "hidden", "message"),
    [
        ("++", [0, 1], r"bools: \[False, True\].*np.s_\[\[0, 1\], ...\]"),
        (["+++", "+++"], [1, 0], "a mask or a list of positions"),
        ("+++++", [0, 0, 1, 1], r"shape \(5,\); got shape \(4,\)"),
        (["+++", "+++"], np.ones((3, 2), int), "looks like a mask"),
        (["+++"] * 3, 2 * np.eye(3, dtype=int), "0 and 1"),
    ],
)
def test_mask_refuses_what_it_would_have_to_guess(pattern, hidden, message):
    with pytest.raises(ValueError, match=message):
        ns.mask(pattern, hidden)


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("tie", ["high", "low", "keep"])
def test_stability_counts_the_flips_of_a_synchronous_step(units, tie):
    network, states = ns.hebb(["+-+-+", "++--+"], units=units, tie=tie), all_states(5) == 1
    stepped = ns.ensemble(network, states, clock=ns.Synchronous(), until=1).states == 1
    assert (network.field(states) == 0).any()
    assert (ns.stability(network, states)["flipping"] == (stepped != states).sum(axis=1)).all()


LOWER = np.arange(2000).reshape(40, 50) >= 500
MASKS = [LOWER, 1 * LOWER, 2 * LOWER - 1, 1.0 * LOWER]
MASKS += [form for one in MASKS for form in (one.ravel(), one[:, 0], pd.DataFrame(one))]
FLAT = (1 * LOWER).ravel().tolist()
MASKS += [FLAT, tuple(FLAT), pd.Series(FLAT), "".join(map(str, FLAT))]


@pytest.mark.parametrize("hidden", [0.75, np.s_[10:], range(10, 40), LOWER.nonzero(), *MASKS])
@pytest.mark.parametrize("background", [0, 1])
def test_a_mask_hides_what_it_is_told_to(hidden, background):
    pattern = np.where(np.arange(40)[:, None] < np.full(50, 6), background, 1 - background)
    cue, known = ns.mask(pattern, hidden, fill="blank")
    tossed = ns.mask(pattern, hidden, seed=0).cue
    assert (tossed == pattern)[~LOWER].all()
    assert_share(tossed[LOWER].sum(), 1500, 0.5)
    assert known.tolist() == list(range(500))
    assert (cue == np.where(LOWER, background, pattern)).all()
    with pytest.raises(ValueError, match="index the pattern"):
        ns.mask("+-+", [5])


@pytest.mark.parametrize("rule", [ns.storkey, ns.covariance])
def test_a_picture_too_large_is_refused_with_a_shape_that_fits(rule):
    with pytest.raises(ValueError, match=r"300 x 400 = 120,000.*shape=\(86, 115\)"):
        rule(np.ones((2, 300, 400)))
