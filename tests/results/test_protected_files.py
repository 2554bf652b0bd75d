"""Saving refuses what is read-only or edited, before it touches anything.

Root may write anywhere, so a test that runs as root repeats the checks as an ordinary user.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import ROOT, listing

import neurosim as ns
from neurosim.cli import main

NOBODY = 65534


def warm_run(seed):
    return ns.simulate(ns.hebb(["-+-"]), "---", temperature=2, until=9, seed=seed, engine="simpy")


def savers(seed):
    return {
        "run": warm_run(seed).save,
        "ensemble": ns.ensemble(ns.hebb(["-+-"]), "random", runs=9, seed=seed).save,
        "page.html": ns.plot.replay(warm_run(seed)).save,
        "figure.png": partial(ns.plot.save, Figure((seed, 1))),
        "store": lambda path: ns.sweep(lambda x, seed: {"y": x}, {"x": range(seed)}, store=path),
    }


def snapshot(folder):
    return listing(folder), {path: path.stat().st_mode for path in folder.rglob("*")}


def assert_refused(save, target, protected, home):
    mode = protected.stat().st_mode
    protected.chmod(mode & ~0o222)
    before = snapshot(home)
    with pytest.raises(PermissionError, match="read-only") as caught:
        save(target)
    assert (caught.value.filename, snapshot(home)) == (str(protected), before)
    protected.chmod(mode)


def check_read_only_results(home):
    first, second = savers(1), savers(2)
    for name, save in second.items():
        first[name](target := home / name)
        protected = [target, *target.glob("*.json")]
        if name in ("run", "ensemble"):
            (target / "figures").mkdir()
            protected = [target, *target.iterdir()]
            (target / "notes.txt").write_text("mine")
            (target / "notes.txt").chmod(0o444)  # it is kept, so it need not be writable
        for path in protected:
            assert_refused(save, target, path, home)
        if os.geteuid():
            assert_refused(save, home / "new" / name, home, home)
            if name != "store":
                assert_refused(save, target, home, home)
        before = listing(home)
        save(target)
        assert listing(home) != before
    assert (home / "run" / "notes.txt").read_text() == "mine"


def half_swapped(home):
    """The new run is in place, and the earlier one is hidden with the user's files."""
    folder, hidden = home / "run", home / ".run.neurosim-previous"
    warm_run(1).save(home / "earlier")
    warm_run(2).save(folder)
    (home / "earlier").rename(hidden)
    (hidden / "notes.txt").write_text("mine")
    (hidden / "figures").mkdir(0o555)
    return folder, hidden


def check_recovery_of_a_protected_run(home):
    folder, hidden = half_swapped(home)
    for path in (folder, hidden):  # as release 0.1 leaves a read-only run that was saved over
        path.chmod(0o555)
    with pytest.raises(PermissionError, match="read-only"):
        warm_run(3).save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert {path.stat().st_mode & 0o777 for path in (folder / "figures", *home.iterdir())} == {
        0o555
    }
    assert {path.name: ns.load(path).seed for path in home.iterdir()} == {
        "run": 2,
        "run-recovered-1": 1,
    }
    for path in (folder, folder / "figures"):
        path.chmod(0o755)
    warm_run(3).save(folder)
    assert ns.load(folder).seed == 3


CHECKS = [check_read_only_results, check_recovery_of_a_protected_run]


@pytest.mark.parametrize("check", CHECKS)
def test_read_only_results_are_safe(check, tmp_path):
    check(tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="the test above has run as an ordinary user")
def test_read_only_results_are_safe_from_an_ordinary_user():
    paths = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    subprocess.run([sys.executable, __file__], env=os.environ | {"PYTHONPATH": paths}, check=True)


@pytest.mark.parametrize("trouble", [None, "edited", "same name"])
def test_an_unfinished_save_is_finished_and_loses_nothing(tmp_path, trouble):
    folder, hidden = half_swapped(tmp_path)
    (hidden / "figures").chmod(0o755)
    if trouble:
        (hidden / "flips.parquet" if trouble == "edited" else folder / "notes.txt").write_text("2")
    warm_run(3).save(folder)
    assert ns.load(folder).seed == 3
    assert {b"mine", b"2" if trouble else b"mine"} <= set(listing(tmp_path).values())
    names = {path.name for path in tmp_path.iterdir()}
    assert names == ({"run", "run-recovered-1"} if trouble else {"run"})


def test_an_empty_folder_in_the_place_of_a_hidden_run_does_not_cost_that_run(tmp_path, pair):
    folder, _ = half_swapped(tmp_path)
    shutil.rmtree(folder)
    folder.mkdir()
    (folder.with_name(".run.neurosim-previous") / "figures").rmdir()
    sim = ns.Simulation(pair, "+-")
    sim.note(thing=object())
    with pytest.raises(ValueError, match="cannot save the run's notes"):
        sim.run().save(folder)
    assert ns.load(folder).seed == 1


@pytest.mark.parametrize("name", ["run", "ensemble", "store"])
def test_an_edited_frame_is_not_overwritten(tmp_path, name):
    savers(1)[name](tmp_path)
    file = min(tmp_path.glob("*.parquet"))
    pd.read_parquet(file).assign(remark="mine").to_parquet(file)
    before, save = listing(tmp_path), savers(2)[name]
    with pytest.raises(FileExistsError, match=f"{file.name}: it has changed"):
        save(tmp_path)
    assert listing(tmp_path) == before
    file.unlink()
    save(tmp_path)
    assert "remark" not in pd.read_parquet(file)


def test_a_remark_in_the_manifest_is_not_overwritten(tmp_path):
    warm_run(1).save(tmp_path)
    file = tmp_path / "run.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"remark": "mine"}))
    with pytest.raises(FileExistsError, match=r"run\.json: it has changed"):
        warm_run(2).save(tmp_path)


def test_a_pipe_is_not_replaced_by_a_figure(tmp_path):
    os.mkfifo(pipe := tmp_path / "figure.png")
    with pytest.raises(FileExistsError, match="not an ordinary file"):
        ns.plot.save(Figure(), pipe)
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("recall --out .", "recall.png"),
        ("solve rooks 4 --picture board.png", "board.png"),
        ("replay run --out page.html", "page.html"),
    ],
)
def test_a_command_refuses_before_it_starts(tmp_path, monkeypatch, capsys, command, name):
    monkeypatch.chdir(tmp_path)
    warm_run(1).save("run")
    Path(name).touch(0o444)
    before = snapshot(tmp_path)
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert f"{name}: This is read-only" in printed.err
    assert (printed.out, snapshot(tmp_path)) == ("", before)


if __name__ == "__main__":
    # The turn as root imports all that is needed, which the other user may be unable to read.
    os.chdir(tempfile.gettempdir())
    for user in (0, NOBODY):
        os.setgid(user)
        os.setuid(user)
        for check in CHECKS:
            with tempfile.TemporaryDirectory() as home:
                check(Path(home).resolve())
