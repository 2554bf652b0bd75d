"""Faults that users have met in other tools."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same_run, assert_share, end_of

import neurosim as ns


@pytest.mark.parametrize("copies", [127, 128, 200, 40_000])
def test_narrow_integers_do_not_overflow(simulate, copies):
    network = ns.hebb(np.ones((copies, 2), np.int8))
    assert network.weights[0, 1] == copies / 2
    run = simulate(network, "-+", clock=ns.Order([0]))
    assert run.flips[["field", "delta"]].to_numpy().tolist() == [[copies / 2, -copies]]


@pytest.mark.parametrize("size", [258, 259, 260])
def test_sums_at_the_edge_of_sixteen_bits_do_not_overflow(simulate, size):
    network = ns.Network(127 * (1 - np.eye(size, dtype=np.int8)))
    run = simulate(network, "-" + "+" * (size - 1), clock=ns.Order([0]))
    assert run.flips["field"].tolist() == [127 * (size - 1)]


def test_states_are_wide_enough_for_dot_products(simulate):
    pattern = np.ones(300, np.int8)
    run = simulate(ns.hebb(pattern), ns.corrupt(pattern, 0.1, seed=0), seed=0)
    assert run.state @ pattern == (run.states().to_numpy() @ pattern)[-1] == 300
    assert run.start @ pattern == ns.corrupt(pattern, 0.1, seed=0) @ pattern == 240


def test_zeros_and_ones_are_the_same_memory_as_spins(simulate):
    spins = ns.hebb([[1, -1, 1, -1]])
    for pattern in ([1, 0, 1, 0], [True, False, True, False], "1010"):
        assert (ns.hebb([pattern]).weights == spins.weights).all()
    binary = ns.hebb([[1, 0, 1, 0]], units="binary")
    assert end_of(simulate(binary, [1, 1, 1, 0], clock=ns.Order([1]))) == "1010"
    with pytest.raises(ValueError, match=r"got 0 at \[1\].*2 \* x - 1"):
        simulate(spins, [1, 0, 1, 0])


def test_grey_values_are_refused():
    with pytest.raises(ValueError, match=r"255\. Binarise"):
        ns.hebb(np.array([[0, 128, 255, 255]], np.uint8))


def test_one_quiet_update_is_not_the_end(simulate):
    run = simulate(ns.hebb(["+++"]), "++-", clock=ns.Order([0, 1, 2]))
    assert (run.outcome, end_of(run), run.wakes) == ("fixed_point", "+++", 3)


def test_energy_includes_thresholds(simulate):
    run = simulate(ns.Network([[0]], 1), "+", seed=0)
    assert run.trajectory[["energy", "state"]].to_numpy().tolist() == [[1, "+"], [-1, "-"]]


def test_a_lost_memory_shows(simulate):
    patterns = ["++++++", "++++--", "+++-+-"]
    network = ns.hebb(patterns)
    assert network.field(patterns[0])[5] == -1 / 6  # overlaps 6 - 2 - 2, less the diagonal's 3
    assert not network.is_stable(patterns)[0]
    assert end_of(simulate(network, patterns[0], seed=0)) != patterns[0]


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


def test_seed_zero_is_a_seed_in_any_process(simulate):
    options = {"temperature": 1, "until": 20, "seed": 0, "engine": simulate.keywords["engine"]}
    code = f"ns.simulate(ns.hebb(['-+-']), 'random', **{options}).flips.to_csv()"
    command = [sys.executable, "-c", f"import neurosim as ns; print({code}, end='')"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    run = simulate(ns.hebb(["-+-"]), "random", **options)
    assert len(run.flips) > 3
    assert printed.split() == run.flips.to_csv().split()


def test_a_misspelt_option_is_refused(three):
    with pytest.raises(ValueError, match="'high', 'low', 'keep'; got 'hihg'"):
        ns.Network([[0]], tie="hihg")
    with pytest.raises(TypeError, match="temprature"):
        ns.simulate(three, "---", temprature=1)


@pytest.mark.parametrize("temperature", [1e-300, 1e-3])
def test_a_tiny_temperature_does_not_overflow(simulate, temperature):
    run = simulate(ns.Network([[0]], -1), "-", temperature=temperature, until=50, seed=0)
    assert (end_of(run), len(run.flips)) == ("+", 1)


def test_a_tie_is_a_fair_coin_at_any_temperature_above_zero(simulate):
    network = ns.Network([[0, 0.1, 0.2], [0.1, 0, 0], [0.2, 0, 0]], [0.3, 0, 0])
    options = {"clock": ns.Synchronous(), "clamp": [1, 2], "until": 2000, "seed": 0}
    assert_share(len(simulate(network, "+++", temperature=1e-300, **options).flips), 2000, 0.5)


def test_a_run_of_length_zero_is_its_start(simulate, three):
    run = simulate(three, "---", until=0, record=["flips", ns.Samples(1)])
    assert (run.outcome, run.time, run.wakes, run.energy) == ("limit", 0, 0, 1 / 3)
    assert run.trajectory.to_numpy().tolist() == [[0, 1 / 3, 0, 0, "---"]]
    assert run.samples.to_numpy().tolist() == [[0, 1 / 3, "---"]]
    assert run.flips.empty


def test_tiny_thresholds_are_not_mistaken_for_ties(simulate):
    network = ns.Network(np.zeros((100, 100)), np.resize([0.001, -0.001], 100))
    run = simulate(network, "random", temperature=ns.Geometric(0.01, 0.7), seed=0)
    assert (run.outcome, run.energy) == ("fixed_point", pytest.approx(-0.1))


def test_runs_work_in_worker_threads(simulate, three):
    def job(seed):
        return simulate(three, "---", temperature=1, until=200, seed=seed)

    with ThreadPoolExecutor(2) as pool:
        for seed, run in enumerate(pool.map(job, range(4))):
            assert_same_run(run, job(seed))
