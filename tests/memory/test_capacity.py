"""Quick versions of the published results; benchmarks/published.py has the full ones."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from support import assert_mean

import neurosim as ns

SURE = {"confidence": 1 - 1e-5, "seed": 0}


def assert_within(table, column, expected):
    assert (table[f"{column}_low"] <= expected).all(), table
    assert (expected <= table[f"{column}_high"]).all(), table


def test_theory_has_the_textbook_values():
    loads, errors = [0.105, 0.138, 0.185, 0.37, 0.61], [0.001, 0.0036, 0.01, 0.05, 0.1]
    np.testing.assert_allclose(ns.theory.gaussian_error(loads), errors, rtol=0.02)
    assert ns.theory.binomial_error(100, 0.14 * 100) == pytest.approx(0.00289, abs=5e-6)
    assert ns.theory.binomial_error(1000, [1, 138]) == pytest.approx([0, 0.00346], abs=5e-6)
    assert ns.theory.binomial_error(2, 2) == pytest.approx(0.25)  # half the time a tie
    critical = ns.theory.critical_load()
    assert critical == pytest.approx(0.138, abs=5e-4)
    overlaps = ns.theory.retrieval_overlap([1e-6, 0.01, critical, 0.139])
    assert overlaps == pytest.approx([1, 1, 0.967, 0], abs=5e-4)
    assert ns.theory.willshaw_information([0, 0.5, 1]) == pytest.approx([0, np.log(2), 0])


def test_the_first_step_has_the_binomial_error():
    table = ns.capacity(ns.hebb, 200, [0.105, 0.138, 0.185, 0.37, 0.61], trials=60, **SURE)
    assert_within(table, "step_error", ns.theory.binomial_error(200, table["patterns"]))
    assert (table["step_error_high"] < 2 * table["step_error"]).all()


def test_hopfields_own_figures():
    rule = partial(ns.hebb, units="binary", tie="keep")
    binary = ns.capacity(rule, 100, [0.05, 0.1], trials=150, cues=10, **SURE)
    assert binary["exact"][0] > 0.9
    assert_within(binary[1:], "exact", 0.6)
    assert_within(ns.capacity(ns.hebb, 100, 0.1, trials=150, cues=10, **SURE), "exact", 0.96)


def test_recall_collapses_soon_after_the_critical_load():
    table = ns.capacity(ns.hebb, 1500, [0.1, 0.12, 0.14, 0.16, 0.18, 0.22], trials=4, seed=0)
    assert table["recalled"][1] > 0.95 > 0.05 > table["recalled"][5]
    assert 0.138 < ns.half_load(table) < 0.175


@pytest.mark.parametrize("temperature", [0.5, 0.8])
def test_a_warm_memory_keeps_the_mean_field_overlap(temperature):
    run = ns.simulate(
        ns.hebb(np.ones(4000)), np.ones(4000), temperature=temperature, until=620, seed=0
    )
    expected = optimize.brentq(lambda m: m - np.tanh(m / temperature), 0.1, 1)
    assert_mean(run.overlaps(np.ones(4000), range(20, 620, 20))[0], expected)


def test_one_protocol_ranks_every_rule_and_memory():
    kinds = ns.hebb, ns.LinearMemory, ns.storkey, ns.projection, ns.OLAM
    tables = [ns.capacity(kind, 64, np.arange(1, 17) / 8, trials=4, seed=0) for kind in kinds]
    halves = [ns.half_load(table) for table in tables]
    assert halves == sorted(halves)
    assert (tables[-1].query("load < 1")["exact"] == 1).all()


def test_willshaws_errors_follow_its_connectivity():
    table = ns.capacity(ns.Willshaw, 256, [2, 4], active=4, noise=0.25, trials=20, **SURE)
    # By inclusion and exclusion: none of the other pairs leaves one of the cue's 3 links unset.
    misses = [np.prod([(252 - k) / (256 - k) for k in range(n)]) for n in range(4)]
    unset = [(1 - 4 / 256 * (1 - miss)) ** (table["patterns"] - 1) for miss in misses]
    assert_within(
        table, "bit_error", 252 / 256 * (unset[0] - 3 * unset[1] + 3 * unset[2] - unset[3])
    )


def test_intervals_cover_and_never_have_no_width():
    tables = [ns.capacity(ns.hebb, 50, [0.02, 0.3], trials=5, seed=seed) for seed in range(60)]
    assert all(table["exact"][0] == 1 > table["exact_low"][0] for table in tables)
    loaded, truth = pd.concat(table[1:] for table in tables), ns.theory.binomial_error(50, 15)
    covered = (loaded["step_error_low"] <= truth) & (truth <= loaded["step_error_high"])
    assert covered.mean() > 0.95 - 4.5 * (0.95 * 0.05 / 60) ** 0.5


def test_links_and_jobs():
    measure = partial(ns.capacity, ns.hebb, 100, [0.05, 0.1], noise=0.3, trials=4, seed=0)
    plain, lossy = measure(), measure(links=ns.Links(loss=1))
    assert plain.equals(measure(jobs=2))
    assert lossy["step_error"].equals(plain["step_error"])  # the same patterns and cues
    assert lossy["bit_error"].equals(lossy["step_error"])  # nobody hears of a second step


def test_basins_shrink_with_load():
    radii = ns.basin_size(ns.hebb, 101, [0.01, 0.1, 0.4], trials=4, seed=0)["radius"]
    # A single memory is sure to be recalled at every level of noise but the last, a half.
    assert 0.5 - 0.025 / 2 <= radii[0] <= 0.5
    assert radii[0] > radii[1] > 0.2 > 0.02 > radii[2]


@pytest.mark.parametrize(("active", "threshold"), [(4, 1), (96, -1)])
def test_a_blank_state_recalls_no_sparse_pattern(active, threshold):
    def blank(patterns):
        return ns.Network(np.zeros((100, 100)), threshold)

    options = {"active": active, "trials": 2, "cues": 2, "seed": 0}
    table = ns.capacity(blank, 100, [0.02], **options)
    assert table[["bit_error", "recalled"]].to_numpy().tolist() == [[0.04, 0]]
    assert ns.basin_size(blank, 100, [0.02], **options)["radius"].tolist() == [0]


def test_half_load():
    table = pd.DataFrame({"load": [0.3, 0.1, 0.2], "recalled": [0, 1, 0.75]})
    assert ns.half_load(table) == pytest.approx(0.2 + 0.1 / 3)
    assert np.isnan(ns.half_load(table[1:]))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("hebb", 10, 0.1), {}, "such as ns.hebb"),
        ((ns.hebb, 10, [0.1, -1]), {}, r"loads\[1\]"),
        ((ns.hebb, 10**4, 1000), {}, "patterns per neuron"),
        ((ns.hebb, 10, 0.1), {"trials": 1}, "trials must be at least 2"),
        ((ns.hebb, 10, 0.1), {"nois": 0.1}, "nois"),
        ((ns.OLAM, 10, 0.1), {"links": ns.Links()}, "takes no links"),
        ((len, 10, 0.1), {}, "must be a Network"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.capacity(*arguments, **options)


def test_rounding_decides_no_tie_in_a_linear_memory():
    rules = ns.LinearMemory, partial(ns.LinearMemory, normalize=True)
    plain, scaled = (ns.capacity(rule, 20, [0.05, 0.1], noise=0.5, seed=0) for rule in rules)
    assert plain.equals(scaled)


def test_a_radius_is_known_only_to_a_step_of_noise():
    table = ns.basin_size(ns.OLAM, 50, 1, trials=3, seed=0)
    assert table["radius_low"][0] == 0 < table["radius"][0] < table["radius_high"][0]
