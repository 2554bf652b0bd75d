"""A sweep's store keeps finished calls, and returns none that is damaged or out of date."""

import shutil
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from mishaps import RANDOM, full_disk, mangled
from support import listing

import neurosim as ns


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
