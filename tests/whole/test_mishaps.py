"""A full disk, a kill, a shared cache, a read-only install and mangled files lose nothing."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from support import SAVED, assert_same_run, listing

import neurosim as ns
from neurosim.results import storage

resource = pytest.importorskip("resource")

RANDOM = st.randoms(use_true_random=False)


@contextlib.contextmanager
def full_disk(room):
    """The system fails every write that takes a file past so many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def warm_run(seed):
    return ns.simulate(ns.hebb(["-+-"]), "---", temperature=2, until=20, seed=seed)


def line(seed):
    figure = Figure((1, 1))
    figure.add_subplot().plot([0, seed])
    return figure


def draw(seed, x):
    return {"draw": seed % 97 + x}


SAVERS = {
    "run": lambda seed: warm_run(seed).save,
    "ensemble": lambda seed: ns.ensemble(ns.hebb(["-+-"]), "random", runs=9, seed=seed).save,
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


def test_a_full_disk_leaves_a_sweeps_points_whole(tmp_path):
    sweep = partial(ns.sweep, draw, seed=0)
    sweep({"x": [1, 2]}, store=tmp_path)
    before = listing(tmp_path)
    for content in before.values():
        with pytest.raises(OSError, match="too large"), full_disk(len(content) // 2):
            sweep({"x": [1, 2, 3]}, store=tmp_path)
        assert listing(tmp_path) == before
    assert sweep({"x": [1, 2, 3]}, store=tmp_path).equals(sweep({"x": [1, 2, 3]}))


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


def mangled(content, random):
    start = random.randrange(len(content))
    junk = random.choice([b"", bytes([content[start] ^ 1 << random.randrange(8)]), b"\0" * 8, b"7"])
    return content[:start] + junk + content[start + random.choice([0, 1, 1, 8, len(content)]) :]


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
        assert repr(loaded) == repr(ns.load(SAVED / name))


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
    contents = storage.read(tmp_path / "run", ())
    contents.arrays.update({name: alter(contents.arrays[name]) for name, alter in change.items()})
    storage.write(tmp_path / "run", contents)
    with pytest.raises(ns.SavedRunError, match=r"damaged: (its flips|start must)"):
        ns.load(tmp_path / "run")


@settings(max_examples=settings().max_examples // 3)
@given(RANDOM)
def test_a_mangled_store_gives_the_right_points_or_is_named(tmp_path, random):
    store = tmp_path / "store"
    shutil.rmtree(store, ignore_errors=True)
    sweep = partial(ns.sweep, draw, {"x": [1]}, seed=0, store=store)
    right = sweep()
    file = random.choice(sorted(store.iterdir()))
    file.write_bytes(mangled(file.read_bytes(), random))
    try:
        table = sweep()
    except ValueError as error:
        assert str(store) in str(error)
    else:
        pd.testing.assert_frame_equal(table, right)


def test_a_stored_point_is_used_unless_even_the_name_of_a_column_has_changed(tmp_path, capsys):
    sweep = partial(ns.sweep, lambda x, seed: {"draw": print(x) or x}, {"x": [1]}, store=tmp_path)
    assert sweep().equals(sweep())
    assert capsys.readouterr().out == "1\n"
    (file,) = tmp_path.glob("*.parquet")
    file.write_bytes(file.read_bytes().replace(b"draw", b"drew"))
    assert "draw" in sweep()


def pattern_files():
    marks = np.random.default_rng(0).integers(2, size=(4, 6))
    files = {
        "art.txt": b"#..#\n.##.\n#...\n\n..##\n#..#\n.#.#\n",
        "table.csv": pd.DataFrame(marks).to_csv().encode(),
        "plain.csv": b"1;-1;-1;1\r\n-1;1;1;-1\r\n1;-1;-1;-1\r\n",
    }
    np.save(stream := io.BytesIO(), marks)
    files["array.npy"] = stream.getvalue()
    for kind in ("png", "gif", "bmp", "jpeg", "tiff", "ppm"):
        Image.fromarray(255 * marks.astype(np.uint8)).save(stream := io.BytesIO(), kind)
        files[f"picture.{kind}"] = stream.getvalue()
    return files


@given(st.sampled_from(list(pattern_files().items())), RANDOM)
def test_a_mangled_file_of_patterns_gives_patterns_or_is_named(tmp_path, sample, random):
    file = tmp_path / sample[0]
    file.write_bytes(mangled(sample[1], random))
    try:
        patterns = ns.read_patterns(file)
    except ValueError as error:
        assert str(error).startswith(f"{file}: ")
    else:
        assert patterns.size and set(patterns.flat) <= {-1, 1}


def test_a_png_with_any_byte_changed_is_never_misread(tmp_path):
    file, content = tmp_path / "picture.png", pattern_files()["picture.png"]
    file.write_bytes(content)
    right = ns.read_patterns(file)
    for place, bit in np.ndindex(len(content), 8):
        file.write_bytes(
            content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :]
        )
        with contextlib.suppress(ValueError):
            assert np.array_equal(ns.read_patterns(file), right)


KERNEL = """
import json, sys
import numpy as np
from neurosim.kernels import jit

@jit.compiled
def first(values):
    return values[0]

values = [first(np.full(1, -2.5).astype(kind)) for kind in sys.argv[1:]]
print(json.dumps([values, sum(first.stats.cache_hits.values())]))
"""


@pytest.fixture
def kernel(tmp_path):
    """Calls a small kernel on these types, in a new process. Gives its values and cache hits."""
    (tmp_path / "kernel.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def call(*kinds):
        command = [sys.executable, tmp_path / "kernel.py", *kinds]
        return json.loads(subprocess.check_output(command, env=environment))

    return call


def test_processes_that_crossed_their_files_in_the_cache_get_the_right_code(kernel, tmp_path):
    assert kernel("int64", "float64") == [[-2, -2.5], 0]
    # As two processes leave it if they both take the same number for their files.
    shutil.copy(*sorted(tmp_path.glob("cache/*/*.nbc")))
    assert kernel("float64", "int64") == [[-2.5, -2], 1]


def test_a_full_disk_costs_only_the_cache(kernel):
    with full_disk(1000):
        assert kernel("float64") == [[-2.5], 0]


def test_an_install_that_can_keep_no_cache_works(tmp_path):
    package = Path(ns.__file__).parent
    copy = shutil.copytree(package, tmp_path / "neurosim", ignore=lambda *_: ["__pycache__"])
    # Permissions do not stop root, but a file in the place of a folder stops everyone.
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / "__pycache__").touch()
    script = """if True:
        import neurosim as ns
        from neurosim import kernels
        assert ns.hebb([[1] * 500]).energy([1] * 500) == -249.5
        assert kernels.fill_sums.compiled.signatures
        print(kernels.fill_sums.compiled.stats.cache_path)
    """
    options = {"cwd": tmp_path, "env": {"HOME": str(copy / "__pycache__")}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", script], **options) == "None\n"
