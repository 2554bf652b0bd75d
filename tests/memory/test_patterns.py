"""Storing, corrupting and reading patterns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import end_of

import neurosim as ns


def test_hebb_is_the_sum_of_outer_products():
    patterns = np.random.default_rng(0).choice([-1, 1], (30, 2500))
    expected = patterns.T @ patterns.astype(float) - 30 * np.eye(2500)
    assert (ns.hebb(patterns).weights == expected / 2500).all()


@pytest.mark.parametrize("copies", [127, 128, 200, 40_000])
def test_hebb_sums_any_number_of_narrow_integers(simulate, copies):
    network = ns.hebb(np.ones((copies, 2), np.int8))
    assert network.weights[0, 1] == copies / 2
    run = simulate(network, "-+", clock=ns.Order([0]))
    assert run.flips[["field", "delta"]].to_numpy().tolist() == [[copies / 2, -copies]]


def test_zeros_and_ones_are_the_same_memory_as_spins(simulate):
    spins = ns.hebb([[1, -1, 1, -1]])
    for pattern in ([1, 0, 1, 0], [True, False, True, False], "1010"):
        assert (ns.hebb([pattern]).weights == spins.weights).all()
    binary = ns.hebb([[1, 0, 1, 0]], units="binary")
    assert end_of(simulate(binary, [1, 1, 1, 0], clock=ns.Order([1]))) == "1010"
    with pytest.raises(ValueError, match=r"got 0 at \[1\].*2 \* x - 1"):
        simulate(ns.Network(spins.weights), [1, 0, 1, 0])


def test_grey_values_are_refused():
    with pytest.raises(ValueError, match=r"255\. Binarise"):
        ns.hebb(np.array([[0, 128, 255, 255]], np.uint8))


def test_the_example_patterns_are_all_recalled(simulate):
    patterns = ns.example_patterns()
    network = ns.hebb(patterns)
    assert (patterns.shape, patterns.dtype) == ((5, 12, 12), np.int32)
    for index, pattern in enumerate(patterns):
        run = simulate(network, ns.corrupt(pattern, 0.1, seed=index), seed=index)
        assert ns.describe_end(run, patterns) == f"pattern {index}"


def test_a_state_is_named_like_a_run_that_ends_in_it():
    patterns = ns.example_patterns()
    cue = ns.corrupt(patterns[2], 3 / 144, seed=0)
    network = ns.hebb(patterns)
    forms = cue, cue.ravel().tolist(), cue == 1, network.format(cue), pd.Series(cue.ravel())
    for form in (*forms, ns.simulate(network, cue, until=0), ns.Simulation(network, cue)):
        assert ns.describe_end(form, patterns) == "3 off pattern 2"
    for neither in (None, network, ns.ensemble(network, cue, runs=2, seed=0)):
        with pytest.raises(TypeError, match="state"):
            ns.describe_end(neither, patterns)


def test_ends_are_named():
    patterns = ["++++++", "+++---"]
    names = [
        ns.describe_end(ns.simulate(ns.hebb(patterns), start, until=0), patterns)
        for start in ("+++---", "------", "-+++++", "---++-")
    ]
    assert names == ["pattern 1", "inverse of 0", "1 off pattern 0", "1 off inverse of 1"]


@pytest.mark.parametrize("low", [-1, 0])
@pytest.mark.parametrize(("fraction", "count"), [(0, 0), (0.2, 4), (0.33, 7), (1, 20)])
def test_corrupt_flips_an_exact_number_and_keeps_shape_and_values(low, fraction, count):
    pattern = np.resize([1, low, low], (5, 4)).T
    cue = ns.corrupt(pattern, fraction, seed=0)
    assert (cue.shape, (cue != pattern).sum(), set(cue.flat)) == ((4, 5), count, {low, 1})
    assert (cue == ns.corrupt(pattern, fraction, seed=0)).all()
    assert (pattern == np.resize([1, low, low], (5, 4)).T).all()


def test_corrupt_keeps_the_symbols_of_a_string():
    assert sorted(ns.corrupt("1111", 0.5, seed=0)) == [0, 0, 1, 1]


def test_corrupt_favours_no_pixel():
    hits = sum(ns.corrupt("+" * 8, 0.125, seed=seed) < 0 for seed in range(1000))
    assert stats.chisquare(hits).pvalue > 1e-5
