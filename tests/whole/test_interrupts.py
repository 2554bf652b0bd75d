"""Long work is cut into calls between which Ctrl-C is heard, and the cuts change no result.

benchmarks/interrupts.py measures the waits.
"""

import _thread
import signal
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_run, spy

import neurosim as ns
from neurosim import kernels
from neurosim._support import chunks
from neurosim.kernels import jit
from neurosim.memory import capacity
from neurosim.results import frames as run_frames
from neurosim.results import state_history
from neurosim.simulation import cycles
from neurosim.studies.exact import moves


@settings(max_examples=40)
@given(strategies.settings(), st.integers(1, 7), st.sampled_from(["flips", ()]))
def test_cutting_work_finely_changes_no_bit(tmp_path, options, block, flips):
    options |= {"record": [*np.ravel(flips), ns.Samples(0.5)], "until": min(options["until"], 4.5)}
    whole = ns.simulate(**options)
    names = ["flips", "trajectory", "samples"] if flips else ["samples"]
    frames = {name: getattr(whole, name) for name in names}
    times = whole.samples["time"].to_numpy()[::-1]
    states = whole.states(times)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "_BLOCK", block)
        patch.setattr(chunks, "LINKS_PER_CALL", 20 * block)
        patch.setattr(run_frames, "_VALUES_PER_PIECE", 5 * block)
        cut = ns.simulate(**options)
        assert_same_run(whole, cut)
        pd.testing.assert_frame_equal(cut.states(times), states)
        cut.save(tmp_path / "run")
    for name, frame in frames.items():
        saved = pd.read_parquet(tmp_path / "run" / f"{name}.parquet")
        pd.testing.assert_frame_equal(saved, frame, check_exact=True)


def test_saving_replays_each_flip_once_and_few_in_a_call(pair, tmp_path, monkeypatch):
    run = ns.simulate(pair, "++", temperature=9, until=300, seed=0)
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 1000)
    monkeypatch.setattr(chunks, "_BLOCK", 50)
    summing = spy(monkeypatch, state_history, "fill_true_sums")
    replaying = spy(monkeypatch, kernels, "replay")
    run.save(tmp_path / "run")
    for counts in ([len(call[-1]) for call in summing], [len(call[2]) for call in replaying]):
        assert max(counts) < sum(counts) / 4
        assert sum(counts) == len(run._flip_log.ticks)


def test_the_sums_of_many_states_take_many_calls(three, monkeypatch):
    states = np.random.default_rng(0).choice([-1, 1], (100, 3))
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 120)
    calls = spy(monkeypatch, kernels, "fill_sums")
    np.testing.assert_allclose(three.field(states), states @ three.weights, atol=1e-15)
    assert len(calls) == 10


@pytest.mark.parametrize("shape", [(50, 7, 40), (1, 7, 400), (400, 7, 1), (3, 0, 2), (0, 2, 3)])
def test_a_product_keeps_each_call_within_its_allowance(shape, monkeypatch):
    rng = np.random.default_rng(0)
    left, right = rng.integers(9, size=shape[:2]), rng.integers(9, size=shape[1:])
    monkeypatch.setattr(chunks, "MULTIPLICATIONS_PER_CALL", 500)
    calls = spy(monkeypatch, np, "matmul")
    np.testing.assert_array_equal(chunks.product(left, right), left @ right)
    costs = [len(rows) * columns.size for rows, columns in calls]
    assert sum(costs) == np.prod(shape)
    assert max(costs, default=0) <= 500


@pytest.mark.parametrize(
    ("call", "routine"),
    [(ns.projection, "svd"), (ns.OLAM, "pinv"), (ns.orthogonalize, "qr")],
)
def test_ctrl_c_is_heard_in_the_middle_of_a_factorisation(call, routine, monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def endless(*_, **__):
        assert threading.current_thread() is not threading.main_thread()
        _thread.interrupt_main()
        released.wait()
        ended.set()

    monkeypatch.setattr(chunks, "_SMALL", 0)
    monkeypatch.setattr(np.linalg, routine, endless)
    with pytest.raises(KeyboardInterrupt):
        call(["+-+", "++-"])
    assert not ended.is_set()
    released.set()


def test_ctrl_c_is_not_lost_while_llvm_calls_back():
    def press(frame, event, _):
        if frame.f_code.co_name == "_raw_object_cache_notify":
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    kernel = jit.compiled(eval("lambda number: number + 1"))  # without a file, it has no cache
    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(press)
        kernel(1)
        for _ in range(1000):  # it may arrive just after so short a compilation
            time.sleep(0.01)
    assert kernel(1) == 2
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_call_made_aside_gives_its_result_or_its_error():
    assert chunks.run_in_thread(lambda: 5, 10**9) == 5
    with pytest.raises(ZeroDivisionError):
        chunks.run_in_thread(lambda: 1 / 0, 10**9)


def test_a_long_delay_is_not_waited_out_one_period_at_a_time(pair, monkeypatch):
    looks = spy(monkeypatch, cycles.CycleFinder, "look")
    run = ns.simulate(pair, "++", clock=ns.Synchronous(), links=ns.Links(1e5), engine="compiled")
    assert (run.outcome, run.period) == ("cycle", 2e5)
    assert len(looks) < run.time / 1000


@pytest.mark.parametrize("seed", range(settings().max_examples // 12))
def test_looks_that_are_left_out_change_no_run(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 5)
    delay = rng.choice([5, 7.5, 11, 23], (size, size) if seed % 2 else None)
    options = {
        "network": ns.Network(
            rng.choice([-2, -1, 1], (size, size)) * (1 - np.eye(size)), strict=False
        ),
        "start": "random",
        "clock": [ns.Synchronous(), ns.Sweep(), ns.Periodic(0.5)][seed % 3],
        "links": ns.Links(delay, announce=rng.choice(["change", "wake"])),
        "until": 300,
        "seed": seed,
    }

    def play():
        return ns.simulate(**options), ns.ensemble(**options, runs=3).runs

    run, runs = play()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cycles, "_LONG_DELAY", np.inf)
        watched, watched_runs = play()
    assert_same_run(run, watched)
    pd.testing.assert_frame_equal(runs, watched_runs, check_exact=True)


def test_basin_size_recalls_each_cue_once(monkeypatch):
    calls = spy(monkeypatch, capacity, "ensemble")
    ns.basin_size(ns.hebb, 20, [0.1], trials=2, cues=2, seed=0)
    assert len(calls) == 2 * (capacity._BASIN_STEPS + 1)


def test_a_state_graph_is_refused_before_its_states_are_explored(monkeypatch):
    calls = spy(monkeypatch, moves.PoissonDynamics, "moves")
    with pytest.raises(ns.TooLargeError, match="can reach more"):
        ns.plot.state_graph(ns.exact(ns.hebb(["+" * 40])), start="-" * 16 + "+" * 24)
    assert sum(len(states) for _, states in calls) <= 1024
