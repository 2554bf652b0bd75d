"""The frames of a run."""

import pickle
import tracemalloc

import numpy as np
import pytest
import strategies
from hypothesis import given
from scipy import sparse
from support import assert_same_run

import neurosim as ns


@given(strategies.settings())
def test_what_is_kept_incrementally_equals_its_recomputation(options):
    run = ns.simulate(**options, record=["flips", ns.Samples(1 / 3)])
    network, state = run.network, run.start.copy()
    weights = sparse.csr_array(network.weights).toarray()

    def energy(state):
        return pytest.approx(-state @ weights @ state / 2 + network.thresholds @ state, abs=1e-8)

    before, history = network.energy(state), {0: network.format(state)}
    for flip in run.flips.itertuples():
        assert flip.value != state[flip.neuron]
        true_field = weights[flip.neuron] @ state - network.thresholds[flip.neuron]
        assert flip.true_field == pytest.approx(true_field, abs=1e-8)
        state[flip.neuron] = flip.value
        assert flip.energy == energy(state) == before + flip.delta
        before, history[flip.time] = flip.energy, network.format(state)

    assert (run.state == state).all()
    assert run.energy == energy(state)
    assert dict(run.trajectory[["time", "state"]].to_numpy()) == history
    assert run.trajectory["flips"].sum() == len(run.flips)
    np.testing.assert_allclose(
        run.trajectory["delta"][1:], np.diff(run.trajectory["energy"]), atol=1e-8
    )
    for frame in (run.trajectory, run.samples):
        states = run.states(frame["time"]).to_numpy()
        assert [network.format(row) for row in states] == frame["state"].tolist()
        assert frame["energy"].tolist() == [energy(row) for row in states]


def test_an_instant_is_one_row_of_the_trajectory_and_several_of_the_flips(simulate, pair):
    run = simulate(pair, "++", clock=ns.Synchronous(), until=1)
    assert run.trajectory.to_dict("list") == {
        "time": [0, 1],
        "energy": [1, 1],
        "delta": [0, 0],
        "flips": [0, 2],
        "state": ["++", "--"],
    }
    assert run.flips.to_dict("list") == {
        "time": [1, 1],
        "neuron": [0, 1],
        "value": [-1, -1],
        "field": [-1, -1],
        "true_field": [-1, 1],
        "delta": [-2, 2],
        "energy": [-1, 1],
    }


def test_hebbian_energies_never_drift():
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (5, 70)))
    run = ns.simulate(network, "random", temperature=1, until=5000, seed=0)
    assert "state" not in run.trajectory
    assert run.trajectory["energy"].iloc[-1] == run.flips["energy"].iloc[-1] == run.energy


def test_states_past_the_end(simulate, pair):
    frozen = simulate(pair, "++", clock=ns.Order([0]))
    assert frozen.states([1e9, 0.9, 1]).to_numpy().tolist() == [[-1, 1], [1, 1], [-1, 1]]
    cycle = simulate(pair, "++", clock=ns.Periodic(0.1, phase=0))
    assert cycle.states([0.3, 0.1 * 3, 100.0, 100.09, 100.1])[0].tolist() == [-1, -1, 1, 1, -1]
    cut_short = simulate(pair, "++", clock=ns.Synchronous(), until=1.5)
    assert cut_short.states(1.5).shape == (1, 2)
    with pytest.raises(ValueError, match=r"stopped at t = 1\.5.*t = 1\.6 is unknown"):
        cut_short.states([1, 1.6])


def test_states_are_wide_enough_for_dot_products(simulate):
    pattern = np.ones(300, np.int8)
    run = simulate(ns.hebb(pattern), ns.corrupt(pattern, 0.1, seed=0), seed=0)
    assert run.state @ pattern == (run.states().to_numpy() @ pattern)[-1] == 300
    assert run.start @ pattern == ns.corrupt(pattern, 0.1, seed=0) @ pattern == 240


def test_a_run_of_length_zero_is_its_start(simulate, three):
    run = simulate(three, "---", until=0, record=["flips", ns.Samples(1)])
    assert (run.outcome, run.time, run.wakes, run.energy) == ("limit", 0, 0, 1 / 3)
    assert run.trajectory.to_numpy().tolist() == [[0, 1 / 3, 0, 0, "---"]]
    assert run.samples.to_numpy().tolist() == [[0, 1 / 3, "---"]]
    assert run.flips.empty


def test_nothing_aliases_the_callers_arrays(simulate):
    weights, thresholds, start = np.array([[0.0, -1], [-1, 0]]), np.zeros(2), np.ones(2, np.int32)
    rates, delays = np.ones(2), np.ones((2, 2))
    options = {"clock": ns.Poisson(rates), "links": ns.Links(delays), "seed": 0}
    run = simulate(ns.Network(weights, thresholds), start, **options)
    assert start.tolist() == [1, 1]
    for array in (weights, thresholds, start, rates, delays):
        array[...] = 7
    assert run.trajectory.loc[0, ["state", "energy"]].tolist() == ["++", 1]
    assert_same_run(run, ns.simulate(**run.settings))


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({}, [0, 2, 4]),
        ({"until": 3.5}, [0, 2]),
        ({"until": 6, "stop_early": False}, [0, 2, 4, 6]),
    ],
)
def test_samples_of_a_frozen_run_reach_its_end(simulate, pair, options, times):
    run = simulate(
        pair, "++", clock=ns.Periodic(3, phase=[0, 1.5e3]), record=ns.Samples(2), **options
    )
    assert run.samples["time"].tolist() == times
    assert run.samples["state"].tolist() == ["++", "++", "-+", "-+"][: len(times)]


def test_a_run_of_samples_alone_knows_its_states_only_there(simulate, three):
    options = {"temperature": 1, "until": 10.25, "seed": 0}
    sampled = simulate(three, "---", record=ns.Samples(0.5), **options)
    full, times = simulate(three, "---", **options), np.arange(21) / 2
    assert sampled.states().equals(full.states(times))
    assert sampled.states([10.25, 3]).equals(full.states([10.25, 3]))
    assert sampled.overlaps(["-+-", "+++"]).equals(full.overlaps(["-+-", "+++"], times))
    with pytest.raises(ns.NotRecordedError, match=r"t = 0\.7 is unknown"):
        sampled.states(0.7)
    with pytest.raises(ns.NotRecordedError, match="add 'flips'"):
        _ = sampled.trajectory


@pytest.mark.parametrize("log", ["samples", "wake_log", "messages", "notes", "interventions"])
def test_a_log_that_was_not_kept_says_how_to_get_it(three, log):
    with pytest.raises(ns.NotRecordedError, match=f"no {log}; that needs"):
        getattr(ns.simulate(three, "---"), log)


@given(strategies.settings())
def test_the_wake_log_holds_the_wakes_that_are_counted(options):
    run = ns.simulate(**options | {"stop_early": True}, record="wakes")
    columns = ["time", "neuron", "value", "field"]
    assert len(run.wake_log) == run.wakes
    assert run.wake_log.query("flipped")[columns].reset_index(drop=True).equals(run.flips[columns])


@pytest.mark.parametrize("units", ["spin", "binary"])
def test_overlaps_follow_the_states(simulate, units):
    patterns = ns.example_patterns()
    run = simulate(ns.hebb(patterns, units=units), "random", temperature=0.5, until=5, seed=0)
    expected = np.where(run.states() == 1, 1, -1) @ patterns.reshape(5, -1).T / 144
    assert (run.overlaps(patterns).to_numpy() == expected).all()
    assert run.overlaps(patterns).index.tolist() == run.trajectory["time"].tolist()
    assert (run.overlaps(patterns[1], [5]).to_numpy() == expected[-1, 1]).all()
    assert (ns.overlap(run.state, patterns) == expected[-1]).all()


def test_repr_tells_the_story(pair):
    run = ns.simulate(pair, "++", clock=ns.Synchronous(), links=ns.Links(delay=0.5), seed=3)
    assert repr(run) == (
        "<Run: cycle of period 2 at t = 3, --, energy 1\n"
        " wakes=6, flips=6; Synchronous(), Links(delay=0.5), seed=3>"
    )


def test_a_run_can_be_sent_to_another_process(three):
    run = ns.simulate(three, "---", temperature=ns.Geometric(1, 0.5), seed=0)
    assert_same_run(run, pickle.loads(pickle.dumps(run)))


@pytest.mark.parametrize(
    "links", [ns.Links(0.5, announce="wake"), ns.Links(ns.Exponential(0.5), 0.1, "wake")], ids=repr
)
def test_memory_does_not_grow_with_wakes_or_messages(links):
    def peak(until):
        tracemalloc.start()
        options = {"temperature": 0.05, "links": links, "engine": "compiled", "seed": 0}
        ns.simulate(ns.hebb(["+" * 10]), "+" * 10, until=until, **options)
        bytes_used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_used

    peak(10_000)  # compiling
    assert peak(100_000) < 1.2 * peak(10_000)
