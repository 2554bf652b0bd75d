import io
import os
import sys
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest

import neurosim as ns

GRID = {"delay": [0, 0.5, 2], "tie": ["high", "low"]}


@pytest.fixture
def experiment():
    def experiment(delay, tie, seed):  # local, so that it travels to workers by value
        run = ns.simulate(ns.hebb(["-+-"], tie=tie), "---", links=ns.Links(delay), seed=seed)
        return {"first_flip": run.flips["time"][0], "outcome": run.outcome}

    return experiment


def test_a_tidy_frame_with_paired_seeds(experiment):
    table = ns.sweep(experiment, GRID, seed=0, repeats=2)
    assert list(table) == ["delay", "tie", "seed", "first_flip", "outcome"]
    assert table["delay"].tolist() == [0] * 4 + [0.5] * 4 + [2] * 4
    seeds = table["seed"].tolist()
    assert seeds == seeds[:2] * 6
    assert seeds[0] != seeds[1] < 2**48
    assert table.iloc[7, 3:].to_dict() == experiment(*table.iloc[7, :3])
    assert ns.sweep(experiment, GRID, seed=0, repeats=3)["seed"].tolist()[:2] == seeds[:2]
    assert ns.sweep(experiment, GRID, seed=1)["seed"][0] not in seeds


def test_frames_and_objects(three, tmp_path):
    def ends(clock, seed):
        return ns.ensemble(three, "---", clock=clock, runs=50, seed=seed).summary()[["runs"]]

    grid = {"clock": [ns.Poisson(), ns.Sweep()]}
    for store in (None, tmp_path, tmp_path):
        table = ns.sweep(ends, grid, seed=0, store=store)
        assert list(table) == ["clock", "seed", "end", "runs"]
        assert table["clock"].tolist() == [ns.Poisson(), ns.Poisson(), ns.Sweep()]
    table = ns.sweep(lambda seed: ns.ensemble(three, "---", runs=2, seed=seed).runs, {})
    assert list(table)[:2] == ["seed", "result_seed"]


def test_processes_give_the_same_frame(experiment):
    alone, together = (ns.sweep(experiment, GRID, seed=0, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone, together)


@pytest.mark.filterwarnings("default")
def test_a_dask_cluster_gives_the_same_frame(experiment, tmp_path):
    distributed = pytest.importorskip("distributed")

    def on_a_worker(**point):
        return experiment(**point) | {"worker": distributed.get_worker().address}

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        table = ns.sweep(on_a_worker, GRID, seed=0, store=tmp_path / "store")
    assert table.pop("worker").str.startswith("tcp://127.0.0.1").all()
    pd.testing.assert_frame_equal(table, ns.sweep(experiment, GRID, seed=0))


def test_the_progress_bar_shows_on_a_terminal_only(capsys, monkeypatch):
    ns.sweep(lambda a, seed: {}, {"a": [1, 2]})
    assert not capsys.readouterr().err

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    ns.sweep(lambda a, seed: {}, {"a": [1, 2]})
    assert "0/2" in sys.stderr.getvalue()


def test_a_failure_names_its_point():
    with pytest.raises(ZeroDivisionError) as caught:
        ns.sweep(lambda x, seed: {"y": 1 / x}, {"x": [1, 0]})
    assert "{'x': 0}" in caught.value.__notes__[0]


def shifted(x, seed, shift=0):
    return {"y": x + shift}


@pytest.mark.parametrize(
    ("function", "grid", "message"),
    [
        (shifted, {"x": 1}, r"grid\['x'\] must be a list"),
        (shifted, {"x": "high"}, "must be a list"),
        (shifted, {"x": []}, "is empty"),
        (shifted, {"seed": [1]}, "repeats="),
        (shifted, [1, 2], "dict from names to lists"),
        (shifted, {"x": range(2000), "shift": range(2000)}, "at most 1,000,000 calls"),
        (lambda x, seed: x, {"x": [1]}, "a dict or a DataFrame; got 1"),
    ],
)
def test_bad_input(function, grid, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.sweep(function, grid)


def test_points_that_hold_functions_and_results_that_are_empty_come_back(tmp_path):
    grid = {"x": [SimpleNamespace(g=lambda: {}), SimpleNamespace(g=lambda: {"y": 2})]}
    for _ in range(2):
        table = ns.sweep(lambda x, seed: x.g(), grid, store=tmp_path)
        assert table["y"].fillna(0).tolist() == [0, 2]


def test_no_kind_of_failure_in_a_worker_stops_the_other_calls(tmp_path):
    class AwkwardError(Exception):
        def __init__(self, first, second):
            super().__init__(first)

    def fragile(x, seed):
        if x == 0:
            raise AwkwardError("out of luck", 2)
        return {"y": np.eye(2) if x == 1 else x}

    with pytest.raises((RuntimeError, ValueError)) as caught:
        ns.sweep(fragile, {"x": range(8)}, jobs=2, store=tmp_path)
    assert "2 of 8 calls failed" in caught.value.__notes__[-1]
    assert len(list(tmp_path.glob("*.parquet"))) == 6
    with pytest.raises(RuntimeError, match="out of luck") as caught:
        ns.sweep(fragile, {"x": [0, 2]}, jobs=2)
    assert "in fragile" in caught.value.__notes__[0]


def test_a_call_cannot_change_what_another_call_gets_or_gave(tmp_path):
    shared = []

    def spoil(values, k, seed):
        values += k
        shared[:] = [k]
        return {"total": values.sum(), "last": shared}

    grid = {"values": [np.zeros(200_000)], "k": [1, 2, 3]}  # joblib maps one so large read-only
    for options in ({}, {"jobs": 2}, {"store": tmp_path}, {"store": tmp_path}):
        table = ns.sweep(spoil, grid, seed=0, **options)
        assert table["total"].tolist() == [200_000, 400_000, 600_000]
        assert table["last"].tolist() == [[1], [2], [3]]
    assert not grid["values"][0].any()


def test_workers_see_the_present_environment(monkeypatch):
    for value in "12":
        monkeypatch.setenv("LOAD", value)
        table = ns.sweep(lambda seed: {"load": os.environ["LOAD"]}, {}, repeats=2, jobs=2)
        assert table["load"].tolist() == [value] * 2


CELLS = [
    [1, 2],
    [],
    (0.5, float("nan")),
    [[1], [2, None]],
    [("a", "b")],
    {3},
    {"k": [1], "s": "text"},
    np.array([1, -1], np.int8),
    np.float32(0.1),
    float("nan"),
    None,
    True,
    2**63,
    b"bytes",
]
FRAME = pd.DataFrame(
    {
        "lists": [[1], [2, 3]],
        "gaps": pd.Series([1, None], dtype=object),
        "levels": pd.Categorical([2, 1], [2, 1, 0], ordered=True),
        "names": pd.Categorical(["a", "b"]),
        "counts": pd.array([1, None], "Int64"),
    }
)


@pytest.mark.parametrize(
    "results",
    [
        [dict(enumerate(CELLS))],
        [{"y": cell} for cell in CELLS],
        [{"y": 1}, {"y": None}, {"z": "a"}],
        [FRAME, FRAME[:1], FRAME[:0]],
        [FRAME, {"lists": [4]}],
    ],
)
def test_a_store_changes_no_value_and_no_type(tmp_path, results):
    sweep = partial(ns.sweep, lambda k, seed: results[k], {"k": range(len(results))}, seed=0)
    plain = sweep()
    for _ in range(2):
        table = sweep(store=tmp_path)
        # pandas cannot compare such cells, and their reprs show the types too.
        assert table.dtypes.equals(plain.dtypes)
        assert repr(table.to_dict("list")) == repr(plain.to_dict("list"))
