"""Trouble with numba's cache or its private names costs no result, and its debug switch works."""

import json
import os
import pickle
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
from neurosim.kernels import jit  # which imports all the general kernels

@jit.compiled
def first(values):
    return values[0]

values = [first(np.full(1, -2.5).astype(kind)) for kind in sys.argv[1:]]
print(json.dumps([values, sum(first.stats.cache_hits.values())]))
"""


@pytest.fixture
def kernel(tmp_path):
    """Calls a small kernel on these types, in a new process. Gives its values and cache hits."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def call(*kinds, change=""):
        (tmp_path / "kernel.py").write_text(change + KERNEL)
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


def test_a_damaged_cache_costs_only_a_compilation(kernel, tmp_path):
    kernel("float64")
    for file in tmp_path.glob("cache/*/*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert kernel("float64") == [[-2.5], 0]


@pytest.mark.parametrize(
    "change",
    [
        "del caching.FunctionCache, cpu.CPUTargetOptions",
        "caching.FunctionCache.__init__ = lambda self, function, new_argument: None",
        "caching.Cache.load_overload = caching.Cache.save_overload = lambda self: None",
    ],
)
def test_a_change_in_numbas_private_names_costs_only_the_cache(kernel, change):
    # numba itself must find the old names first, so one compilation comes before the change.
    imports = "import numba\nfrom numba.core import caching, cpu\nnumba.njit(lambda: 0)()"
    change = f"{imports}\n{change}\n"
    assert kernel("float64", change=change) == [[-2.5], 0]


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


STUDIES = """
import itertools, pickle, sys
import numpy as np
from scipy import sparse
import neurosim as ns

signs = np.triu(np.random.default_rng(0).choice([-1, 1], (5, 5)), 1)
signs += signs.T
delays = abs(signs) * np.arange(1, 6) / 4
links = [ns.Links(), ns.Links(1, 0.3), ns.Links(delays), ns.Links(ns.Exponential(1), 0.2, "wake")]
found = {}
# Python keeps a narrow integer narrow where numba widens it, so the weights fill their types.
for weight, k, engine in itertools.product([127, 32767, 0.1], range(4), ["simpy", "compiled"]):
    weights = sparse.csr_array(weight * signs) if k % 2 else weight * signs
    for temperature in (0, 2 * weight):
        options = {"links": links[k], "temperature": temperature, "until": 15, "engine": engine}
        run = ns.simulate(ns.Network(weights), "random", **options, seed=k)
        found[weight, k, engine, temperature] = run.flips.assign(outcome=run.outcome)
network = ns.Network(127 * signs)
found["ensemble"] = ns.ensemble(network, "random", links=links[1], runs=20, seed=0).runs
found["sample"] = ns.sample(network, temperature=200, burn_in=1, until=20, seed=0).means
found["exact"] = ns.exact(network).absorption("+++++")
found["anneal"] = ns.anneal(network, runs=3, sweeps=10, seed=0).runs
found["solve"] = ns.solve(ns.problems.MaxCut(abs(signs)), sweeps=10, seed=0).table
"""
REFUSALS = """
import pytest
with pytest.raises(RuntimeError, match="NUMBA_DISABLE_JIT is set"):
    ns.solve(ns.problems.TSP(1 + abs(signs)), seed=0)
pickle.dump(found, sys.stdout.buffer)
"""


def test_numbas_switch_for_debugging_changes_no_result():
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", STUDIES + REFUSALS]
    output = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    interpreted = pickle.loads(output)
    exec(STUDIES, scope := {})
    assert interpreted.keys() == scope["found"].keys()
    for name, result in scope["found"].items():
        assert result.equals(interpreted[name]), name
