"""How runs end, and schedules and seeds."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import strategies
from hypothesis import given
from scipy import sparse
from support import assert_same_run, assert_share, end_of

import neurosim as ns


def summary(run):
    return run.outcome, run.time, run.wakes


def test_a_stable_start_ends_at_once(simulate, three):
    assert summary(simulate(three, "-+-")) == ("fixed_point", 0, 0)


def test_one_quiet_update_is_not_the_end(simulate):
    run = simulate(ns.hebb(["+++"]), "++-", clock=ns.Order([0, 1, 2]))
    assert (run.outcome, end_of(run), run.wakes) == ("fixed_point", "+++", 3)


def test_a_run_is_not_frozen_while_news_is_in_flight(simulate, pair):
    options = {"clock": ns.Order([0]), "links": ns.Links(delay=3)}
    assert summary(simulate(pair, "++", **options, until=3.9)) == ("limit", 3.9, 1)
    assert summary(simulate(pair, "++", **options, until=4)) == ("fixed_point", 1, 1)


def test_a_finite_order_ends_when_its_messages_have_arrived(simulate, pair):
    options = {"clock": ns.Order([0, 1], [1, 1]), "until": 50}
    assert summary(simulate(pair, "++", **options)) == ("limit", 1, 2)
    assert summary(simulate(pair, "++", **options, links=ns.Links(2.5))) == ("limit", 3.5, 2)
    assert summary(simulate(pair, "++", **options, stop_early=False)) == ("limit", 50, 2)
    assert summary(simulate(pair, "++", clock=ns.Order([]))) == ("limit", 0, 0)
    assert summary(simulate(pair, "++", clock=ns.Order([0]), temperature=1)) == ("limit", 1, 1)


@pytest.mark.parametrize("announce", ["change", "wake"])
def test_total_loss_is_stale(simulate, pair, announce):
    run = simulate(pair, "++", clock=ns.Sweep(), links=ns.Links(loss=1, announce=announce))
    assert (*summary(run), end_of(run)) == ("stale", 1, 2, "--")


def test_clamped_neurons_are_not_asked_whether_they_are_content(simulate, pair):
    assert summary(simulate(pair, "++", clamp=[0, 1])) == ("fixed_point", 0, 0)
    run = simulate(pair, "++", clamp=0, temperature=9, until=50, seed=0)
    assert set(run.flips["neuron"]) == {1}


def test_a_random_run_that_revisits_states_is_no_cycle(simulate):
    chase = ns.Network([[0, 1], [-1, 0]], strict=False)
    assert summary(simulate(chase, "++", seed=0))[:2] == ("limit", 1000)
    assert simulate(chase, "++", links=ns.Links(2), seed=0).time == 3000
    assert simulate(chase, "++", clock=ns.Periodic(), seed=0).period == 2


def test_a_neuron_that_never_wakes_makes_no_cycle(simulate):
    run = simulate(
        ns.Network(np.zeros((2, 2)), 1), "++", clock=ns.Order([0], repeat=True), until=40
    )
    assert (*summary(run), run.period) == ("limit", 40, 40, None)


def test_a_long_cycle_after_a_long_approach_gets_its_least_period(simulate):
    # A twisted ring of 30 turns in 60 steps. A chain of 200 takes that long to follow it.
    weights = sparse.eye_array(230, k=-1).tolil()
    weights[0, 29] = -1
    run = simulate(ns.Network(weights, strict=False), "+" * 230, clock=ns.Synchronous())
    assert (run.outcome, run.period) == ("cycle", 60)
    assert run.time <= 200 + 2 * 60


def test_cycles_begin_only_once_cooling_has_ended(simulate):
    contrary = ns.Network([[-1]], strict=False)
    run = simulate(contrary, "+", clock=ns.Synchronous(), temperature=ns.Steps([0, 9], [1e-9, 0]))
    assert (run.period, run.time) == (2, 11)


def test_events_at_until_happen(simulate, pair):
    run = simulate(pair, "++", clock=ns.Periodic(0.1, phase=0), links=ns.Links(0.15), until=0.3)
    assert (run.wakes, run.flips["time"].max()) == (6, 0.3)


def test_schedules():
    assert ns.Geometric(8, 0.5, 2, 1)([0, 1.9, 2, 6, 7.9, 8]).tolist() == [8, 8, 4, 1, 1, 0]
    assert ns.Geometric(1, 0.7, stop=0.49)([2, 3]).tolist() == [pytest.approx(0.49), 0]
    assert ns.Geometric(1, every=0.1)(0.3) == pytest.approx(0.97**3)
    assert (ns.Geometric(5)([226, 227]) > 0).tolist() == [True, False]  # 0.97 ** 227 < 0.001
    assert ns.Linear(3, 1, steps=3)([0, 1, 2.5, 3]).tolist() == [3, 2, 1, 0]
    assert ns.Steps([0, 2], [20, 10])([1, 2, 1e9]).tolist() == [20, 10, 10]


def test_a_wake_at_a_step_of_the_schedule_gets_the_new_temperature(simulate):
    size, options = 2000, {"clock": ns.Synchronous(), "until": 3, "seed": 0}
    network = ns.Network(sparse.csr_array((size, size)), -1, units="binary")
    run = simulate(network, "0" * size, temperature=ns.Steps([0, 2, 3], [2, 0.5, 0]), **options)
    highs = run.states([1, 2, 3]).sum(axis=1)
    for count, probability in zip(
        highs, [1 / (1 + np.exp(-0.5)), 1 / (1 + np.exp(-2)), 1], strict=True
    ):
        assert_share(count, size, probability)
    assert run.outcome == "fixed_point"


def test_a_cold_spell_is_not_the_end(simulate, three):
    run = simulate(three, "-+-", temperature=ns.Steps([0, 50, 60], [0, 9, 0]), seed=0)
    assert run.outcome == "fixed_point"
    assert run.flips["time"].min() > 50


@pytest.mark.parametrize("temperature", [1e-300, 1e-3])
def test_a_tiny_temperature_does_not_overflow(simulate, temperature):
    run = simulate(ns.Network([[0]], -1), "-", temperature=temperature, until=50, seed=0)
    assert (end_of(run), len(run.flips)) == ("+", 1)


def test_a_tie_is_a_fair_coin_at_any_temperature_above_zero(simulate):
    network = ns.Network([[0, 0.1, 0.2], [0.1, 0, 0], [0.2, 0, 0]], [0.3, 0, 0])
    options = {"clock": ns.Synchronous(), "clamp": [1, 2], "until": 2000, "seed": 0}
    assert_share(len(simulate(network, "+++", temperature=1e-300, **options).flips), 2000, 0.5)


@given(strategies.settings())
def test_a_longer_run_extends_the_same_run(options):
    short, long = (ns.simulate(**options | {"until": until}).flips for until in (3, 40))
    assert short.equals(long.head(len(short)))
    assert (long["time"] <= 3).sum() == len(short)


@given(strategies.settings())
def test_what_is_recorded_changes_nothing(options):
    records = "flips", (), ns.Samples(0.7), "messages"
    assert (
        len(
            {
                (*summary(run), run.period, end_of(run))
                for run in (ns.simulate(**options, record=r) for r in records)
            }
        )
        == 1
    )


def test_a_drawn_seed_is_kept_and_survives_a_float(simulate, three):
    run = simulate(three, "random", temperature=1, until=30)
    assert 0 <= run.seed < 2**48
    assert run.seed != simulate(three, "---").seed
    assert_same_run(run, simulate(three, "random", temperature=1, until=30, seed=float(run.seed)))
    assert_same_run(run, ns.simulate(**run.settings))


def test_seed_zero_is_a_seed_in_any_process(simulate):
    options = {"temperature": 1, "until": 20, "seed": 0, "engine": simulate.keywords["engine"]}
    code = f"ns.simulate(ns.hebb(['-+-']), 'random', **{options}).flips.to_csv()"
    command = [sys.executable, "-c", f"import neurosim as ns; print({code}, end='')"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    run = simulate(ns.hebb(["-+-"]), "random", **options)
    assert len(run.flips) > 3
    assert printed.split() == run.flips.to_csv().split()


def test_runs_work_in_worker_threads(simulate, three):
    def job(seed):
        return simulate(three, "---", temperature=1, until=200, seed=seed)

    with ThreadPoolExecutor(2) as pool:
        for seed, run in enumerate(pool.map(job, range(4))):
            assert_same_run(run, job(seed))


def test_seeds_of_any_size_differ(simulate, three):
    seeds = 0, 1, -1, 2**32, 2**64, 2**64 + 1, 2**200, np.uint64(2**63)
    assert len({simulate(three, "---", seed=seed).time for seed in seeds}) == len(seeds)


def test_random_starts_are_fair():
    network = ns.Network(sparse.csr_array((5000, 5000)), units="binary")
    assert_share(ns.simulate(network, "random", until=0, seed=0).start.sum(), 5000, 0.5)
