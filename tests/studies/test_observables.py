"""`sample(observe=)`, its summary, and saved samples."""

import json

import numpy as np
import pandas as pd
import pytest
from own_neurons import Leaky, Tired
from support import SAVED

import neurosim as ns
from neurosim.boltzmann import distance

PAIR = ns.Network([[0, 1], [1, 0]], labels=["left", "right"])
OBSERVE = {"first": lambda s: s[:, 0], "same": lambda s: s[:, 0] == s[:, 1]}
TABLES = ["means", "mean_errors", "correlations", "correlation_errors"]


@pytest.mark.parametrize("runs", [1, 5, 64])
def test_means_match_boltzmanns_law(runs):
    table = ns.sample(PAIR, observe=OBSERVE, runs=runs, until=200_000 / runs, seed=0).summary()
    assert list(table) == ["mean", "error", "autocorrelation_time", "r_hat"]
    assert (abs(table["mean"] - [0, (1 + np.tanh(1)) / 2]) < 4 * table["error"]).all()
    assert (table["error"] < 0.02).all() and (table["r_hat"] < 1.1).all()


@pytest.mark.parametrize("rate", [0.25, 1, 4])
def test_autocorrelation_times_match_glaubers_solution(rate):
    observe = {"sum": lambda s: 1e6 + s.sum(axis=1), "constant": lambda s: np.full(len(s), 0.1)}
    found = ns.sample(PAIR, temperature=2, clock=ns.Poisson(rate), observe=observe, seed=0)
    table, expected = found.summary(), 1 / (rate * (1 - np.tanh(1 / 2)))
    # A variance from n batches has a relative error of sqrt(2 / n). Binning takes off up to 5%.
    batches = 32 * 900 / (40 * expected)
    allowed = 3 * np.sqrt(2 / batches) + 0.05
    assert table.loc["sum", "autocorrelation_time"] == pytest.approx(expected, rel=allowed)
    assert np.isnan(table.loc["constant", "autocorrelation_time"])
    assert table.loc["constant", "r_hat"] == pytest.approx(1) and found.runs_agree


def test_without_observables_the_summary_is_of_the_energy():
    found = ns.sample(ns.Network([[0]], [1e200]), temperature=1e200, seed=0)
    row = found.summary().loc["energy"]
    assert (row["mean"], row["error"]) == (found.energy, found.energy_error)
    assert row["autocorrelation_time"] == pytest.approx(1, rel=3 * np.sqrt(2 / 1024) + 0.05)


def test_looks_do_not_fall_into_step_with_a_clock():
    # The two neurons differ for only a tenth of each period, which is less than a look's interval.
    flippers = ns.Network(-np.eye(2), strict=False)
    options = {"start": "++", "temperature": 0, "clock": ns.Periodic(phase=[0.5, 0.6])}
    found = ns.sample(flippers, observe=OBSERVE, runs=1, **options)
    assert found.summary().loc["same", "mean"] == pytest.approx(0.9, abs=0.005)


def test_observing_changes_nothing_else_and_threads_change_nothing():
    options = {"until": 20_000, "seed": 0}
    found = ns.sample(PAIR, observe=OBSERVE, **options)
    assert found.means.equals(ns.sample(PAIR, **options).means)
    assert found.summary().equals(ns.sample(PAIR, observe=OBSERVE, jobs=2, **options).summary())


def test_runs_that_are_clamped_differently_are_not_an_error():
    found = ns.sample(PAIR, observe=OBSERVE, clamp="left", start=["++", "-+"] * 4, seed=0)
    assert found.summary().loc["first", ["mean", "error", "r_hat"]].tolist() == [0, 0, 1]


def test_runs_must_agree_on_an_observable_too():
    # Two neurons that flip together keep their product, though each has a mean of 0.
    flippers, options = ns.Network(-50 * np.eye(2), strict=False), {"clock": ns.Synchronous()}
    assert ns.sample(flippers, until=100, seed=0, **options).runs_agree
    found = ns.sample(flippers, until=100, observe=OBSERVE, seed=0, **options)
    assert not found.runs_agree
    assert (found.summary()["r_hat"] > 1.1).to_dict() == {"first": False, "same": True}


@pytest.mark.parametrize(
    ("observe", "error", "message"),
    [
        (np.mean, TypeError, "observe must be a dict"),
        ({"m": 1}, TypeError, "observe must be a dict"),
        ({"m": np.mean}, ValueError, "'m' must give one real number for each row"),
        ({"m": lambda s: s}, ValueError, "'m' must give one real number for each row"),
        ({"m": lambda s: s[:, 0] * np.nan}, ValueError, "'m' must be finite"),
        ({"m": lambda s: s.fill(0)}, ValueError, "read-only"),
    ],
)
def test_bad_observables_are_named(observe, error, message):
    with pytest.raises(error, match=message):
        ns.sample(PAIR, observe=observe, until=10)


def assert_same_sample(first, second, tables):
    for name in tables:
        assert getattr(first, name).equals(getattr(second, name)), name
    pd.testing.assert_frame_equal(first.summary(), second.summary())
    assert np.array_equal(first.seeds, second.seeds)
    assert (first.energy, first.energy_error) == (second.energy, second.energy_error)
    assert (repr(first), first._repr_html_()) == (repr(second), second._repr_html_())


@pytest.mark.parametrize("observe", [None, OBSERVE])
@pytest.mark.parametrize("neurons", [ns.Neuron(), Tired(1.2, 0.5), Leaky()])
def test_a_saved_sample_opens_whole_without_any_code(neurons, observe, tmp_path):
    # These 33 neurons, of which 11 are free, have tables that are made only on demand.
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (3, 33)))
    options = {"clamp": range(22), "start": np.ones(33), "until": 20, "runs": 2, "seed": 0}
    found = ns.sample(network, neurons=neurons, observe=observe, **options)
    found.save(tmp_path / "first")
    ns.load(tmp_path / "first").save(tmp_path / "second")
    tables = TABLES + ([] if neurons.graded else ["frequencies", "frequency_errors"])
    assert_same_sample(found, ns.load(tmp_path / "second"), tables)
    means = pd.read_parquet(tmp_path / "second" / "means.parquet")
    assert means["mean"].tolist() == found.means.tolist()


def test_a_sample_in_format_version_1_opens():
    folder = SAVED / "version-1-sample"
    manifest = json.loads((folder / "run.json").read_text())
    assert (manifest["format"], manifest["version"]) == ("neurosim sample", 1)
    saved, found = ns.load(folder), ns.sample(PAIR, observe=OBSERVE, until=100, seed=1)
    for name in [*TABLES, "frequencies", "frequency_errors"]:
        assert np.allclose(getattr(saved, name), getattr(found, name))
    pd.testing.assert_frame_equal(saved.summary(), found.summary())
    assert repr(saved) == repr(found)
    assert distance(saved) == pytest.approx(distance(found))
