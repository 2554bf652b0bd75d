"""Extreme input gives the right run, and input past a limit is refused before it takes memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import assert_same_run

import neurosim as ns
from neurosim._support import limits
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.results import logs

PAIR = ns.Network([[0, -1], [-1, 0]])


class Repeater(ns.Neuron):
    def life(self):
        while True:
            yield self.next_wake()
            self.send(self.value)


def warm(**options):
    return ns.simulate(PAIR, "++", temperature=9, until=300, seed=0, **options)


@pytest.mark.parametrize(
    ("limit", "call", "message"),
    [
        ("WAKES", lambda: warm(record="wakes"), "may record 3 wakes"),
        ("MESSAGES", lambda: warm(record="messages"), "may record 3 messages"),
        ("SENDS", lambda: warm(neurons=Repeater()), "may log 3 sends"),
        ("TIMED_LINKS", lambda: warm(links=ns.Links(np.eye(2))), "at most 3 links"),
        ("TIMED_LINKS", lambda: warm(links=ns.Links(ns.Exponential(1))), "at most 3 links"),
        ("PATHWAYS", lambda: warm(pathways=[ns.Pathway(np.eye(2))] * 4), "at most 3 pathways"),
        ("KEPT_WEIGHTS", lambda: ns.Simulation(PAIR, "++").set_thresholds(1), "at most 3 weights"),
        ("VALUES_OVER_TIME", lambda: warm().states([1, 2]), "3 values over time; got 4"),
        (
            "VALUES_OVER_TIME",
            lambda: warm().overlaps("++", [1, 2]),
            "1 values over time; got 2",
        ),
        ("BLAME_ROWS", lambda: ns.blame(warm()), "at most 3 rows"),
        (
            "TRACED_WAKES",
            lambda: ns.blame(warm(links=ns.Links(announce="wake"))),
            "through 3 wakes",
        ),
        ("memory.learning.MAX_VALUES", lambda: ns.hebb(["++", "+-"]), "got 2 of 2 each"),
        ("memory.learning.MAX_REAL_VALUES", lambda: ns.storkey(["++", "+-"]), "3 values in all"),
    ],
)
def test_each_limit_is_held(limit, call, message, monkeypatch):
    call()
    monkeypatch.setattr(
        f"neurosim.{limit}" if "." in limit else f"{limits.__name__}.{limit}.most", 3
    )
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.Network(sparse.coo_array((2**32, 2**32))), "at most 50,000,000 neurons"),
        (lambda: ns.capacity(ns.hebb, 10, [0.1], trials=10**12), "at most 1,000,000 trials"),
        (lambda: ns.capacity(ns.hebb, 10**12, [0.1]), "200,000,000 values"),
        (lambda: ns.ensemble(PAIR, "++", runs=10**12), "at most 20,000,000 runs"),
    ],
)
def test_a_size_that_no_memory_holds_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_trajectory_too_long_for_memory_can_still_be_saved(tmp_path, monkeypatch):
    run, expected = warm(), warm().trajectory
    monkeypatch.setattr(limits.TRAJECTORY_ROWS, "most", 10)
    with pytest.raises(ValueError, match=f"may have 10 rows; got {len(expected)}"):
        _ = run.trajectory
    run.save(tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "trajectory.parquet"), expected)


def test_a_growing_log_never_holds_much_more_than_its_limit(monkeypatch):
    monkeypatch.setattr(limits.FLIPS, "most", 1000)
    log, rooms = logs.FlipLog(np.int8), set()
    for tick in range(1000):
        log.add(logs.flips_of([(tick, 0, 1, 0.0)], np.int8))
        rooms.add(log.so_far().ticks.base.size)
    assert sorted(rooms)[-2:] == [250, 1000]
    assert log.so_far().ticks.tolist() == list(range(1000))


def test_weights_from_tiny_to_huge_in_one_network(simulate):
    strengths = 10.0 ** np.arange(-12, 13, 3)
    pairs = sparse.block_diag(
        [sparse.coo_array([[0, strength], [strength, 0]]) for strength in strengths]
    )
    network = ns.Network(pairs)
    run = simulate(network, "+-" * len(strengths), clock=ns.Sweep())
    assert (run.outcome, set(run.state)) == ("fixed_point", {-1})
    np.testing.assert_allclose(run.flips["delta"], -2 * strengths, rtol=1e-15)


@pytest.mark.parametrize(
    ("clock", "delay", "until"),
    [
        (ns.Poisson(5e7), 1e-9, 1e-6),
        (ns.Poisson(5e7), 1e9, 1e-6),
        (ns.Poisson([1e-7, 1e-300]), ns.Exponential(1e9), 1e9),
        (ns.Periodic(1e-9, jitter=0.9), ns.Uniform(0, 1e9), 1e-7),
        (ns.Periodic([1e7, 1e9], jitter=0.9), [[0, 1e9], [1e-300, 0]], 1e9),
        (ns.Order([0, 1], [1e-9, 1e8], repeat=True), 1e9, 1e9),
    ],
)
def test_extreme_rates_delays_and_times_wrap_no_tick(clock, delay, until):
    options = {"clock": clock, "links": ns.Links(delay), "temperature": 9, "until": until}
    run = ns.simulate(PAIR, "++", **options, seed=0, engine="compiled")
    # Python's integers cannot overflow.
    assert_same_run(run, ns.simulate(**run.settings | {"engine": "simpy"}))
    ticks = [0, *run._flip_log.ticks.tolist(), round(until * TICKS_PER_UNIT)]
    assert len(ticks) > 3 and ticks == sorted(ticks)
