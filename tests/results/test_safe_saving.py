"""A save that fails loses nothing, and a damaged result is never misread."""

import os
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from mishaps import RANDOM, full_disk, mangled
from support import SAVED, assert_same_run, listing

import neurosim as ns
from neurosim.results import run, storage
from neurosim.studies import ensembles


def warm_run(seed):
    return ns.simulate(ns.hebb(["-+-"]), "---", temperature=2, until=20, seed=seed)


def line(seed):
    figure = Figure((1, 1))
    figure.add_subplot().plot([0, seed])
    return figure


SAVERS = {
    "run": lambda seed: warm_run(seed).save,
    "ensemble": lambda seed: ns.ensemble(ns.hebb(["-+-"]), "random", runs=9, seed=seed).save,
    "sample": lambda seed: ns.sample(ns.hebb(["-+-"]), until=9, seed=seed).save,
    "annealing": lambda seed: ns.anneal(ns.hebb(["-+-"]), sweeps=0, seed=seed).save,
    "graded": lambda seed: (
        ns.simulate(ns.hebb(["-+-"]), "---", neurons=ns.Graded(), seed=seed).save
    ),
    "page.html": lambda seed: ns.plot.replay(warm_run(seed)).save,
    **{
        f"line.{kind}": lambda seed: partial(ns.plot.save, line(seed))
        for kind in ("png", "svg", "pdf")
    },
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_full_disk_leaves_the_earlier_result_whole(name, tmp_path):
    SAVERS[name](1)(tmp_path / name)
    before, save = listing(tmp_path), SAVERS[name](2)
    for room in {len(content) // 2 for content in before.values()}:
        with pytest.raises(OSError, match="too large"), full_disk(room):
            save(tmp_path / name)
        assert listing(tmp_path) == before
    save(tmp_path / name)
    assert listing(tmp_path) != before


def test_a_kill_at_any_step_of_a_save_leaves_one_whole_run(tmp_path, monkeypatch):
    home, old, new, scenes = tmp_path / "home", warm_run(1), warm_run(2), []
    old.save(home / "run")
    (home / "run" / "mine.txt").write_text("mine")

    def after_a_copy(step, *arguments, **options):
        """A kill runs no clean-up, so it leaves what a copy taken at that moment holds."""
        scenes.append(shutil.copytree(home, tmp_path / str(len(scenes))) / "run")
        return step(*arguments, **options)

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "unlink", "rmdir"):
            patch.setattr(os, name, partial(after_a_copy, getattr(os, name)))
        new.save(home / "run")
    assert {ns.load(scene).seed for scene in scenes} == {1, 2}
    for scene in scenes:
        assert_same_run((old, new)[ns.load(scene).seed - 1], ns.load(scene))
        new.save(scene)
        assert (scene / "mine.txt").read_text() == "mine"


def assert_same_content(first, second, where="result"):
    """Equal in every field, array and frame, however deep it lies."""
    assert type(first) is type(second), where
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True, obj=where)
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True, err_msg=where)
    elif isinstance(first, dict):
        assert first.keys() == second.keys(), where
        for key in first:
            assert_same_content(first[key], second[key], f"{where}.{key}")
    elif isinstance(first, list | tuple):
        assert_same_content(dict(enumerate(first)), dict(enumerate(second)), where)
    elif hasattr(first, "__dict__"):
        assert_same_content(vars(first), vars(second), where)
    else:
        assert first == second, where


@pytest.mark.parametrize("name", ["version-1-dense", "version-1-ensemble"])
def test_the_comparison_of_contents_sees_a_change_in_any_array_or_frame(name):
    def restored(contents):
        return {"run": run, "ensemble": ensembles}[contents.kind].restore(contents)

    contents = storage.read(SAVED / name, {"run": run.KEPT_FRAMES})
    for key, array in contents.arrays.items():
        changed = contents._replace(arrays=contents.arrays | {key: np.roll(array, 1)})
        if not np.array_equal(changed.arrays[key], array):
            with pytest.raises((AssertionError, ValueError)):
                assert_same_content(restored(changed), restored(contents))
    for key, frame in contents.frames.items():
        changed = contents._replace(frames=contents.frames | {key: frame[::-1]})
        with pytest.raises(AssertionError, match=key):
            assert_same_content(restored(changed), restored(contents))


@settings(max_examples=settings().max_examples // 2)
@given(st.sampled_from(["version-1-dense", "version-1-ensemble"]), RANDOM)
def test_a_mangled_saved_result_is_right_or_its_file_is_named(tmp_path, name, random):
    folder = shutil.copytree(SAVED / name, tmp_path / name, dirs_exist_ok=True)
    file = random.choice([*sorted(folder.iterdir()), *[folder / "run.json"] * 5])
    file.write_bytes(mangled(file.read_bytes(), random))
    try:
        loaded = ns.load(folder)
    except ns.SavedRunError as error:
        assert file.name in str(error) or "format version" in str(error)
    else:
        assert_same_content(loaded, ns.load(SAVED / name))


@pytest.mark.parametrize(
    "change",
    [
        {"flips.neurons": lambda neurons: neurons + 3},
        {"flips.neurons": lambda neurons: np.tile(neurons, 1000)},
        {"flips.highs": lambda highs: highs[:-1]},
        {"flips.ticks": lambda ticks: ticks.astype(float)},
        {"start": lambda start: start[:-1]},
    ],
)
def test_arrays_that_another_program_wrote_reach_no_kernel_unchecked(tmp_path, change):
    warm_run(1).save(tmp_path / "run")
    contents = storage.read(tmp_path / "run", {})
    contents.arrays.update({name: alter(contents.arrays[name]) for name, alter in change.items()})
    storage.write(tmp_path / "run", contents)
    with pytest.raises(ns.SavedRunError, match=r"damaged: (its flips|start must)"):
        ns.load(tmp_path / "run")
