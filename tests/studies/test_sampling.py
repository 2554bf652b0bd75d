"""`sample` against exact laws, and against the flips of the same runs."""

import _thread
import itertools
import pickle
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from support import SIGMAS

import neurosim as ns
from neurosim.engines.compiled.engine import CompiledEngine

WEIGHTS = np.array([[0, 0.7, -0.4], [0.7, 0, 0.3], [-0.4, 0.3, 0]])
THRESHOLDS = np.array([0.2, -0.1, 0.3])
THREE = ns.Network(WEIGHTS, THRESHOLDS, labels=list("abc"))
WELLS = ns.Network(1 - np.eye(4))
# An error is itself estimated, from 32 values, so Student's t sets the reach.
REACH = stats.t.isf(stats.norm.sf(SIGMAS), 31)


def assert_near(found, errors, expected):
    assert np.all(np.abs(np.asarray(found) - expected) <= REACH * np.asarray(errors) + 1e-12)


def values_of(strings, network):
    return np.array([[1 if c in "+1" else network._coding.low for c in s] for s in strings])


def stays(run, begin, end):
    """The share of the window that a logged run spends in each state."""
    steps = run.trajectory
    edges = np.append(steps["time"], end).clip(begin, end)
    return pd.Series(np.diff(edges) / (end - begin)).groupby(steps["state"]).sum()


def assert_averages(found, shares):
    """Everything in a sample follows from these shares of time."""
    network, close = found.network, {"rtol": 0, "atol": 1e-8}
    states = values_of(shares.index, network)
    listed = shares.reindex(found.frequencies.index, fill_value=0)
    np.testing.assert_allclose(found.frequencies, listed, **close)
    np.testing.assert_allclose(found.means, shares @ states, **close)
    np.testing.assert_allclose(found.correlations, states.T * shares.to_numpy() @ states, **close)
    energies = network.energy(states)
    assert abs(found.energy - shares @ energies) <= 1e-8 * (1 + np.abs(energies).max())


@settings(max_examples=settings().max_examples // 3)
@given(strategies.settings(kinds=("decimal", "real")), st.sampled_from([1, 3]), st.data())
def test_averages_are_those_of_the_simpy_engines_flips(options, runs, data):
    network, until = options.pop("network"), options.pop("until") or 1
    del options["stop_early"]
    if options["clamp"]:
        options["start"] = data.draw(strategies.states(network))
    begin = data.draw(st.sampled_from([0, 0.5, 1 / 3]))
    found = ns.sample(network, until=until, burn_in=begin, runs=runs, **options)
    options |= {"until": until, "stop_early": False, "engine": "simpy"}
    logs = [ns.simulate(network, **(options | {"seed": seed})) for seed in found.seeds]
    shares = pd.concat([stays(run, begin, until) for run in logs]).groupby(level=0).sum()
    assert_averages(found, shares / runs)


@pytest.mark.parametrize("runs", [1, 5, 32])
@pytest.mark.parametrize(
    "clock", [ns.Poisson([1, 3, 0.5]), ns.Synchronous(), ns.Synchronous(0.6), ns.Sweep()], ids=str
)
def test_everything_is_within_its_error_of_the_exact_law(clock, runs):
    found = ns.sample(THREE, temperature=0.9, clock=clock, until=64_000 / runs, runs=runs, seed=0)
    law = ns.exact(THREE, temperature=0.9, clock=clock).stationary()
    pd.testing.assert_index_equal(found.frequencies.index, law.index)
    states = values_of(law.index, THREE)
    assert_near(found.frequencies, found.frequency_errors, law.to_numpy())
    assert_near(found.means, found.mean_errors, law @ states)
    assert_near(found.correlations, found.correlation_errors, states.T * law.to_numpy() @ states)
    assert_near(found.energy, found.energy_error, law @ THREE.energy(states))
    assert found.frequency_errors.max() < 0.01


def test_synchronous_updates_give_perettos_law_and_not_boltzmanns():
    found = ns.sample(THREE, temperature=0.9, clock=ns.Synchronous(), seed=0)
    states = np.array(list(itertools.product([-1, 1], repeat=3)))
    peretto = np.exp(-states @ THRESHOLDS / 0.9) * np.cosh(THREE.field(states) / 0.9).prod(axis=1)
    assert_near(found.frequencies, found.frequency_errors, peretto / peretto.sum())
    assert ns.boltzmann.distance(found) > REACH * found.frequency_errors.sum() / 2


def test_clamped_neurons_are_in_the_index():
    found = ns.sample(THREE, clamp="b", start="-+-", seed=0)
    law = ns.exact(THREE, temperature=1, clamp="b").stationary("-+-")
    pd.testing.assert_index_equal(found.frequencies.index, law.index)
    assert_near(found.frequencies, found.frequency_errors, law.to_numpy())
    assert (found.means["b"], found.mean_errors["b"]) == (1, 0)


def test_each_run_may_have_its_own_clamped_values():
    starts = ["-+-", "---", "+++"]
    options = {"temperature": 1, "clamp": "b", "until": 20}
    found = ns.sample(THREE, start=starts, burn_in=0, seed=0, **options)
    logs = [
        ns.simulate(THREE, start, seed=seed, **options)
        for start, seed in zip(starts, found.seeds, strict=True)
    ]
    assert_averages(found, pd.concat(stays(run, 0, 20) for run in logs).groupby(level=0).sum() / 3)


def test_the_error_of_many_runs_is_that_of_their_averages():
    """There are enough of them to be played in several parts."""
    network = ns.Network(np.zeros((30, 30)))
    found = ns.sample(network, runs=700, until=0.5, clock=ns.Synchronous(), seed=0)
    starts = ns.ensemble(network, "random", runs=700, until=0, seed=0).states
    np.testing.assert_allclose(found.means, starts.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(found.mean_errors, stats.sem(starts))


@pytest.mark.parametrize("runs", [1, 2, 32])
def test_errors_match_the_scatter_between_seeds_although_states_linger(runs):
    options = {"temperature": 2, "until": 6400 / runs, "runs": runs}
    samples = [ns.sample(WELLS, seed=seed, **options) for seed in range(60)]
    scatter = np.sqrt(np.mean([found.means[0] ** 2 for found in samples]))  # the truth is 0
    stated = np.mean([found.mean_errors[0] for found in samples])
    assert abs(np.log(scatter / stated)) < SIGMAS / np.sqrt(2 * 60)
    assert scatter > 3 / np.sqrt(6400)  # far more than independent draws would give


@pytest.mark.parametrize("repeats", [1, 16])
def test_runs_that_are_clamped_apart_add_no_error(repeats):
    pair, starts = ns.Network([[0, 1], [1, 0]]), ["++", "--"] * repeats
    samples = [ns.sample(pair, clamp=[0], start=starts, until=200, seed=k) for k in range(60)]
    stated = np.mean([found.mean_errors[1] for found in samples])
    scatter = np.std([found.means[1] for found in samples], ddof=1)
    assert abs(np.log(stated / scatter)) < SIGMAS / np.sqrt(2 * 59)
    assert samples[0].mean_errors[0] == pytest.approx(0)


def test_runs_that_are_stuck_apart_have_a_large_error():
    found = ns.sample(WELLS, temperature=0.1, start=["++++", "----"], seed=0)
    assert (found.means == 0).all()
    assert (found.mean_errors == 1).all()


def test_one_run_that_drifts_has_a_large_error():
    halfway = ns.Order([0], [50])
    found = ns.sample(
        ns.Network([[0]], -1), temperature=0, start="-", clock=halfway, runs=1, burn_in=0, until=100
    )
    assert found.mean_errors[0] == pytest.approx(stats.sem([-1, -1, 1, 1]))


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**900])
def test_the_scale_of_the_weights_only_scales_the_energy(scale):
    plain = ns.sample(THREE, until=20, seed=0)
    network = ns.Network(scale * WEIGHTS, scale * THRESHOLDS)
    scaled = ns.sample(network, temperature=scale, until=20, seed=0)
    assert scaled.energy / scale == pytest.approx(plain.energy)
    assert scaled.energy_error / scale == pytest.approx(plain.energy_error)


def test_jobs_change_nothing_and_a_seed_is_kept():
    one = ns.sample(THREE, until=10_000)
    other = pickle.loads(pickle.dumps(ns.sample(THREE, until=10_000, seed=one.seed, jobs=2)))
    assert one.frequencies.equals(other.frequencies)
    assert one.correlation_errors.equals(other.correlation_errors)
    assert repr(one) == repr(other)
    assert repr(one).startswith("<Sample of 32 runs of 3 neurons, t = 1,000 to 10,000, temp")


def test_changing_a_table_leaves_the_sample_alone():
    found = ns.sample(THREE, until=10, seed=0)
    for name in ("means", "frequencies", "correlations"):
        table = getattr(found, name)
        table.iloc[0] = 7
        assert (getattr(found, name).to_numpy() != 7).all()


def test_large_tables_come_on_demand_from_the_same_runs():
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (3, 40)))
    options = {"temperature": 1, "until": 9, "clamp": range(28), "start": np.ones(40)}
    found = ns.sample(network, runs=1, burn_in=1, seed=0, **options)
    assert_averages(found, stays(ns.simulate(network, seed=found.seeds[0], **options), 1, 9))


def test_a_large_lattice_has_onsagers_energy_and_refuses_tables_that_cannot_fit():
    side = 50
    ring = sparse.diags_array([1.0] * 4, offsets=[1, -1, side - 1, 1 - side], shape=(side, side))
    lattice = ns.Network(sparse.kronsum(ring, ring))
    found = ns.sample(
        lattice, temperature=2, start=np.ones(side**2), until=200, burn_in=100, seed=0
    )
    assert_near(found.energy / side**2, found.energy_error / side**2, -1.745565)
    with pytest.raises(ns.TooLargeError, match=r"2\^2500. Clamp some"):
        _ = found.frequencies
    with pytest.raises(ns.TooLargeError, match="at most 2,000 neurons; got 2,500"):
        _ = found.correlation_errors


def test_a_longer_run_takes_no_more_memory():
    def peak(until):
        tracemalloc.start()
        ns.sample(THREE, until=until, runs=1, seed=0)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    ns.sample(THREE, seed=0)  # compiling takes memory too
    assert peak(4e6) < 1.5 * peak(5e5)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_the_work(jobs, monkeypatch):
    advance, calls, threads = CompiledEngine.advance, itertools.count(), set(threading.enumerate())

    def interrupted(engine, runs, until):
        if next(calls) == 20:
            _thread.interrupt_main()
        return advance(engine, runs, until)

    monkeypatch.setattr(CompiledEngine, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ns.sample(THREE, until=1e9, burn_in=0, jobs=jobs)
    for thread in set(threading.enumerate()) - threads:
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"clamp": "a"}, ValueError, "Pass a state as start"),
        ({"until": 0}, ValueError, "later than burn_in"),
        ({"until": 5, "burn_in": 7}, ValueError, "burn_in=7 and until=5"),
        ({"until": "long"}, TypeError, "until must be a number"),
        ({"burn_in": -1}, ValueError, "burn_in must be at least 0"),
        ({"runs": 0}, ValueError, "at least 1"),
        ({"runs": 10**12}, ValueError, "at most 20,000,000 runs"),
        ({"runs": 3, "start": ["---", "+++"]}, ValueError, "match the 2 starts"),
        ({"temperature": -1}, ValueError, "temperature must be"),
        ({"clock": "poisson"}, TypeError, "clock must be"),
        ({"jobs": 0}, ValueError, "jobs must be"),
    ],
)
def test_bad_input_is_explained(options, error, message):
    with pytest.raises(error, match=message):
        ns.sample(THREE, **options)
