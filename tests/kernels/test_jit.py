"""Trouble with the cache of compiled code costs only the cache."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mishaps import full_disk

import neurosim as ns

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
