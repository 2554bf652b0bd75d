"""A sweep's store keeps finished calls, and returns none that is damaged or out of date."""

import itertools
import os
import shutil
import subprocess
import sys
import textwrap
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from mishaps import RANDOM, full_disk, mangled
from support import SAVED, listing

import neurosim as ns
from neurosim.studies.sweep import recheck
from neurosim.studies.sweep.fingerprint import PYTHON


def draw(seed, x):
    return {"draw": seed % 97 + x}


def test_a_full_disk_leaves_a_sweeps_points_whole(tmp_path):
    sweep = partial(ns.sweep, draw, seed=0)
    sweep({"x": [1, 2]}, store=tmp_path)
    before = listing(tmp_path)
    for content in before.values():
        with pytest.raises(OSError, match="too large"), full_disk(len(content) // 2):
            sweep({"x": [1, 2, 3]}, store=tmp_path)
        assert listing(tmp_path) == before
    assert sweep({"x": [1, 2, 3]}, store=tmp_path).equals(sweep({"x": [1, 2, 3]}))


@settings(max_examples=settings().max_examples // 3)
@given(RANDOM)
def test_a_mangled_store_gives_the_right_points_or_is_named(tmp_path, random):
    store, sweep = tmp_path / "store", partial(ns.sweep, draw, {"x": [1]}, seed=0)
    right = sweep(store=tmp_path / "whole")
    shutil.copytree(tmp_path / "whole", store, dirs_exist_ok=True)
    file = random.choice(sorted(store.iterdir()))
    file.write_bytes(mangled(file.read_bytes(), random))
    try:
        table = sweep(store=store)
    except ValueError as error:
        assert str(store) in str(error)
    else:
        pd.testing.assert_frame_equal(table, right)


@pytest.mark.parametrize("change", [(b"draw", b"drew"), (b"neurosim sha256", b"neurosim sha255")])
def test_a_point_is_not_used_if_even_a_name_in_its_file_has_changed(tmp_path, change):
    sweep = partial(ns.sweep, draw, {"x": [1]}, store=tmp_path, trust_store=True)
    sweep()
    (file,) = tmp_path.glob("*.parquet")
    file.write_bytes(file.read_bytes().replace(*change))
    with pytest.raises(FileExistsError, match="it has changed"):
        sweep()


@pytest.mark.parametrize(
    ("trouble", "checked", "missing"),
    [(KeyboardInterrupt, [0, 1], [2, 3]), (KeyError, [0, 3], [2])],
)
def test_finished_points_survive_and_only_two_are_computed_again(
    tmp_path, trouble, checked, missing
):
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
    assert calls[done:] == [*checked, *missing, 4]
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
    assert run("# A comment changes nothing.\n" + script) == ["0", "1", "2", "3", "4"]
    assert run(script) == ["0", "3", "4"]  # the two checks, and the length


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
    "an exact answer": "e = ns.exact(ns.Network([[0]], 1), clock=ns.Poisson(K))"
    + F.format("e.mean_time('+')"),
    "a callable object": "class C:\n def __call__(self, x, seed): return dict(y=K)\nf = C()",
}


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Sweeps the `f` of a script that has no file, with a constant in the place of each K."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "lab").mkdir()

    def run(source, constant, points=(1,)):
        (tmp_path / "lab" / "model.py").write_text(f"def g(): return {constant}")
        for module in ("lab", "lab.model"):
            sys.modules.pop(module, None)
        scope = {"__name__": "__main__", "np": np, "ns": ns}
        exec(source.replace("K", str(constant)), scope)
        first, again = (ns.sweep(scope["f"], {"x": points}, store="store") for _ in "12")
        assert first.equals(again)
        return first

    return run


@pytest.mark.parametrize("source", EDITS.values(), ids=list(EDITS))
def test_an_edit_anywhere_in_the_users_code_is_noticed(script, source):
    assert script(source, 1).equals(script(source, 1))
    with pytest.raises(ValueError, match="another function"):
        script(source, 2)


def test_a_docstring_is_no_part_of_the_function(script):
    source = "def f(x, seed):\n {}\n return dict(y=x + 1)"
    assert script(source.format(""), 1).equals(script(source.format("'Adds one.'"), 1))


def test_a_variable_named_like_an_attribute_is_no_part_of_the_function(tmp_path):
    scope = {"__name__": "__main__"}
    exec("def f(x, seed): return {'y': x.real}", scope)
    table = scope["real"] = ns.sweep(scope["f"], {"x": [1]}, store=tmp_path)
    assert ns.sweep(scope["f"], {"x": [1]}, store=tmp_path).equals(table)


def test_a_store_of_the_first_release_is_still_read(tmp_path):
    store = shutil.copytree(SAVED / "version-1-store", tmp_path / "store")
    grid = {"x": [1, 0.5, 7], "tie": ["low"]}
    table = ns.sweep(lambda **_: {"y": -1}, grid, store=store, trust_store=True)
    assert table["y"].tolist() == [2, 1, -1]


@pytest.mark.parametrize("name", ["version-1-store-of-settings", "version-2-store"])
def test_saved_stores_resume_without_trust_and_are_still_checked(tmp_path, name, caplog):
    def describe(x, seed):
        return {"kind": type(x).__name__, "pair": [1, 2]}

    store = shutil.copytree(SAVED / name, tmp_path / "store")
    points = [0.5, ns.Links(ns.Exponential(1)), ns.Sweep(), ns.hebb(["-+-"]), ns.storkey]
    before = listing(store)
    with pytest.raises(ValueError, match="another function"):
        ns.sweep(lambda x, seed: {"kind": "?", "pair": [1, 2]}, {"x": points}, store=store)
    assert listing(store) == before
    for reused in (5, 6):
        table = ns.sweep(describe, {"x": [*points, 7]}, store=store)
        assert f"reusing {reused} of 6 calls" in caplog.messages[-1]
        assert table["kind"].tolist() == ["float", "Links", "Sweep", "Network", "function", "int"]


UNSEEN = {
    "a global in a query": (
        "CUT = K",
        "len(pd.DataFrame({'time': range(5)}).query('time > @CUT'))",
    ),
    "a setting in an installed module": ("np.set_printoptions(precision=K)", "str(np.ones(1) / 3)"),
    "a setting behind getattr": ("import lab.model", "getattr(lab.model, 'g')()"),
    "a library's partial": ("g = functools.partial(round, ndigits=K)", "g(1 / 3)"),
    "an environment variable": ("os.environ['LOAD'] = 'K'", "os.environ['LOAD']"),
    "a file": ("Path('cue.txt').write_text('#' * K + '.')", "ns.read_patterns('cue.txt').size"),
    "a setting that the first point ignores": ("os.environ['LOAD'] = 'K'", "x * os.getenv('LOAD')"),
}
ONE_POINT = {
    "its code": ("", "K if x == 2 else 0"),
    "a keyword": ("", "dict(aK=1).get('a1', 0) if x == 2 else 0"),
    "a helper": ("def g(x): return K if x == 2 else 0", "g(x)"),
    "a cached helper": ("@functools.cache\ndef g(x): return K if x == 2 else 0", "g(x)"),
    "a module": ("import lab.model", "lab.model.g() if x == 2 else 0"),
    "a table": ("T = {2: [K]}", "T.get(x, [0])[0]"),
    "an array": ("A = np.array([0, 0, K, 0, 0])", "A[x]"),
    "a sparse network": (
        "N = ns.Network(sparse.csr_array([[0, K], [K, 0]]))",
        "N.energy('++') if x == 2 else 0",
    ),
    "a dataclass": ("@dataclasses.dataclass\nclass C: k: int\nc = C(K)", "c.k if x == 2 else 0"),
}


@pytest.mark.parametrize(("setup", "value"), (UNSEEN | ONE_POINT).values(), ids=UNSEEN | ONE_POINT)
def test_a_change_is_noticed_wherever_it_comes_from(script, monkeypatch, setup, value):
    monkeypatch.setenv("LOAD", "")
    imports = "import dataclasses, functools, os, pandas as pd\nfrom pathlib import Path\n"
    source = f"{imports}from scipy import sparse\n{setup}{F.format(value)}"
    with np.printoptions():
        first = script(source, 1, range(5))
        assert script(f"# A comment.\n{source}  # Another.", 1, range(5)).equals(first)
        with pytest.raises(ValueError, match="another function"):
            script(source, 2, range(5))


def test_a_file_that_only_one_point_names_is_checked_after_an_edit(tmp_path):
    files = [tmp_path / f"{name}.txt" for name in "abc"]
    for file in files:
        file.write_text("#.")
    sweep = partial(ns.sweep, lambda file, seed: {"text": file.read_text()}, {"file": files})
    table = sweep(store=tmp_path / "store")
    later = (time.time() + 5,) * 2
    os.utime(files[1], later)
    assert sweep(store=tmp_path / "store").equals(table)
    files[1].write_text(".#")
    os.utime(files[1], later)
    with pytest.raises(ValueError, match="other results for text"):
        sweep(store=tmp_path / "store")


def test_columns_that_vary_by_themselves_neither_block_nor_blind_the_check(tmp_path, monkeypatch):
    ticks = itertools.count()

    def timed(x, seed):
        return {"y": os.environ["LOAD"], "took": next(ticks), "host": os.environ["MACHINE"]}

    sweep = partial(ns.sweep, timed, {"x": range(4)}, store=tmp_path)
    monkeypatch.setenv("LOAD", "1")
    monkeypatch.setenv("MACHINE", "a")
    table = sweep()
    monkeypatch.setenv("MACHINE", "b")
    assert sweep().equals(table)
    monkeypatch.setenv("LOAD", "2")
    with pytest.raises(ValueError, match=r"other results for y\."):
        sweep()


def test_the_calls_that_are_checked_are_cheap_and_far_apart():
    assert recheck.choose_calls({0: 0.1, 1: 0.001, 2: 0.5, 3: 60}) == {0, 2}
    assert recheck.choose_calls({0: 900, 1: 30, 2: 20, 3: 50, 4: 900}) == {1, 3}
    assert recheck.choose_calls({}) == set()


def test_another_version_of_python_is_judged_by_results(tmp_path):
    table = ns.sweep(lambda x, seed: {"y": 2 * x}, {"x": [1, 2]}, store=tmp_path)
    manifest = tmp_path / "sweep.json"
    manifest.write_text(manifest.read_text().replace(PYTHON, "cpython 3.0"))
    with pytest.raises(ValueError, match="other results for y"):
        ns.sweep(lambda x, seed: {"y": 3 * x}, {"x": [1, 2]}, store=tmp_path)
    assert ns.sweep(lambda x, seed: {"y": x + x}, {"x": [1, 2]}, store=tmp_path).equals(table)


def test_installed_code_and_deep_data_do_not_block_resuming(script, tmp_path, monkeypatch):
    (packages := tmp_path / ".local/lib/site-packages").mkdir(parents=True)
    (packages / "tally.py").write_text("import os\nn = [os.urandom(8)]\ndef g(): return len(n)")
    monkeypatch.syspath_prepend(packages)
    source = "from tally import g\nd = []\nfor _ in range(5000): d = [d]" + F.format("g() + len(d)")
    first = script(source, 1)
    del sys.modules["tally"]
    assert script(source, 1).equals(first)
    del sys.modules["tally"]


def test_a_read_only_store_that_is_complete_can_be_read(tmp_path):
    table = ns.sweep(shifted, {"x": [1]}, store=tmp_path)
    for path in (*tmp_path.iterdir(), tmp_path):
        path.chmod(0o555)
    before = listing(tmp_path)
    assert ns.sweep(draw, {"x": [1]}, store=tmp_path, trust_store=True).equals(table)
    assert listing(tmp_path) == before
