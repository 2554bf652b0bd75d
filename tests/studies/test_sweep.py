import io
import shutil
import subprocess
import sys
import textwrap
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from support import SAVED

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


@pytest.mark.parametrize(("trouble", "missing"), [(KeyboardInterrupt, [2, 3]), (KeyError, [2])])
def test_finished_points_survive_and_only_the_missing_are_computed(tmp_path, trouble, missing):
    calls, broken = [], tmp_path / "broken"

    def square(x, seed):
        calls.append(x)
        if x == 2 and broken.exists():
            raise trouble
        return {"square": x * x}

    broken.touch()
    with pytest.raises(trouble):
        ns.sweep(square, {"x": range(4)}, store=tmp_path / "store")
    broken.unlink()
    done = len(calls)
    table = ns.sweep(square, {"x": np.arange(5)}, store=tmp_path / "store")
    assert calls[done:] == [*missing, 4]
    pd.testing.assert_frame_equal(
        table.drop(columns="seed"), ns.sweep(square, {"x": range(5)}).drop(columns="seed")
    )


def test_finished_points_survive_a_kill(tmp_path):
    script = textwrap.dedent("""
        import os, neurosim as ns
        network = ns.hebb(["-+-"])
        def point(x, seed):
            print(x, flush=True)
            if x == 2 and "DIE" in os.listdir():
                os._exit(9)
            return {"energy": ns.simulate(network, "---", seed=seed).energy}
        print(len(ns.sweep(point, {"x": range(4)}, seed=0, store="store")))
    """)

    def run(text):
        (tmp_path / "script.py").write_text(text)
        options = {"cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "script.py"], **options).stdout.split()

    (tmp_path / "DIE").touch()
    assert run(script) == ["0", "1", "2"]
    (tmp_path / "DIE").unlink()
    assert run("# A comment changes nothing.\n" + script) == ["2", "3", "4"]


def test_a_failure_names_its_point():
    with pytest.raises(ZeroDivisionError) as caught:
        ns.sweep(lambda x, seed: {"y": 1 / x}, {"x": [1, 0]})
    assert "{'x': 0}" in caught.value.__notes__[0]


def scaled(factor):
    def helper(x):
        return np.sum(factor) * x

    return lambda x, seed: {"y": helper(x)}


def shifted(x, seed, shift=0):
    return {"y": x + shift}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda x, seed: {"y": x + 1}, lambda x, seed: {"y": x + 2}),
        (lambda x, seed: {"y": np.sin(x)}, lambda x, seed: {"y": np.cos(x)}),
        (scaled(1), scaled(2)),
        (scaled([1]), scaled([2])),
        (scaled(np.ones(5000)), scaled(np.append(np.ones(4999), 2))),
        (partial(shifted, shift=1), partial(shifted, shift=2)),
    ],
)
def test_a_store_of_another_function_or_seed_is_refused(tmp_path, first, second):
    options = {"grid": {"x": [1]}, "store": tmp_path}
    table = ns.sweep(first, **options, seed=0)
    with pytest.raises(ValueError, match="another function; these differ"):
        ns.sweep(second, **options, seed=0)
    with pytest.raises(ValueError, match="made with seed=0; got 1"):
        ns.sweep(first, **options, seed=1)
    assert ns.sweep(first, **options).equals(table)
    assert ns.sweep(second, **options, trust_store=True).equals(table)


def test_a_damaged_point_is_computed_again_and_a_foreign_folder_is_left_alone(tmp_path):
    table = ns.sweep(shifted, {"x": [1, 2]}, store=tmp_path / "store")
    next(tmp_path.glob("store/*.parquet")).write_text("damaged")
    assert ns.sweep(shifted, {"x": [1, 2]}, store=tmp_path / "store").equals(table)
    with pytest.raises(FileExistsError, match="not a sweep's store"):
        ns.sweep(shifted, {"x": [1]}, store=tmp_path)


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


F = "\ndef f(x, seed): return dict(y={})"
EDITS = {
    "a submodule": "import lab.model" + F.format("lab.model.g()"),
    "an import inside": "def f(x, seed):\n from lab.model import g\n return dict(y=g())",
    "a property": "class C:\n @property\n def k(self): return K\nc = C()" + F.format("c.k"),
    "a private constant": "class C: _k = K" + F.format("C._k"),
    "a decorated helper": "@np.errstate(all='ignore')\ndef g(): return K" + F.format("g()"),
    "a vectorised lambda": "g = np.vectorize(lambda v: v * K)" + F.format("float(g(1))"),
    "a helper with a memo": "m = {}\ndef g(x): return m.setdefault(x, K)" + F.format("g(x)"),
    "a dict that it writes to": "p = {'k': K}" + F.format("p.update(x=x) or p['k']"),
    "a generator": "r = np.random.default_rng(K)" + F.format("r.random()"),
    "an exact answer": "e = ns.exact(ns.Network([[0]], K))" + F.format("e.mean_time('+')"),
    "a callable object": "class C:\n def __call__(self, x, seed): return dict(y=K)\nf = C()",
}


@pytest.mark.parametrize("source", EDITS.values(), ids=list(EDITS))
def test_an_edit_anywhere_in_the_users_code_is_noticed(tmp_path, monkeypatch, source):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "lab").mkdir()

    def run_script(constant):
        (tmp_path / "lab" / "model.py").write_text(f"def g(): return {constant}")
        for module in ("lab", "lab.model"):
            sys.modules.pop(module, None)
        scope = {"__name__": "__main__", "np": np, "ns": ns}
        exec(source.replace("K", str(constant)), scope)
        first, again = (ns.sweep(scope["f"], {"x": [1]}, store=tmp_path / "store") for _ in "12")
        assert first.equals(again)
        return first

    assert run_script(1).equals(run_script(1))
    with pytest.raises(ValueError, match="another function"):
        run_script(2)


def test_a_variable_named_like_an_attribute_is_no_part_of_the_function(tmp_path):
    scope = {"__name__": "__main__"}
    exec("def f(x, seed): return {'y': x.real}", scope)
    table = scope["real"] = ns.sweep(scope["f"], {"x": [1]}, store=tmp_path)
    assert ns.sweep(scope["f"], {"x": [1]}, store=tmp_path).equals(table)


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


def test_a_store_of_the_first_release_is_still_read(tmp_path):
    store = shutil.copytree(SAVED / "version-1-store", tmp_path / "store")
    grid = {"x": [1, 0.5, 7], "tie": ["low"]}
    table = ns.sweep(lambda **_: {"y": -1}, grid, store=store, trust_store=True)
    assert table["y"].tolist() == [2, 1, -1]
