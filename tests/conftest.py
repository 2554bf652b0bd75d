import ctypes
import functools
import gc
import os

# Every core has a worker of its own. So BLAS threads would find none free, and each small product
# would spin while it waits for them. NumPy reads these as it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MKL_NUM_THREADS", "1")

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import neurosim as ns
from neurosim import kernels
from neurosim.engines.compiled import neurons
from neurosim.kernels import agents, pending

pytest_plugins = ["browser"]
matplotlib.use("agg")

# Seeded, so that a failure repeats. NEUROSIM_EXAMPLES=5000 makes a longer search.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("NEUROSIM_EXAMPLES", "150")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The modules and tests stay to the end, so the garbage collector need not go through them."""
    gc.collect()
    gc.freeze()


@pytest.fixture(params=["simpy", "compiled"])
def simulate(request):
    """`ns.simulate` on each engine in turn."""
    return functools.partial(ns.simulate, engine=request.param)


@pytest.fixture
def pair():
    """Two neurons that want to differ."""
    return ns.Network([[0, -1], [-1, 0]])


@pytest.fixture
def overshoot(pair):
    """Flips at t = 1, 2 and 5, heard at 3, 4 and 7. The second, on old news, raises the energy."""
    return ns.simulate(pair, "++", clock=ns.Order([0, 1, 0], [1, 2, 5]), links=ns.Links(delay=2))


@pytest.fixture
def three():
    return ns.hebb(["-+-"])


@pytest.fixture
def interpreted(monkeypatch):
    """The compiled engine's own source, run as Python.

    Each mix of routes is compiled separately, so a search over all mixes would take many minutes.
    """

    def call(address, record, field):
        kind = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_double)
        return kind(int(address))(record.ctypes.data, field)

    monkeypatch.setattr(agents, "_call", call)
    monkeypatch.setattr(kernels, "play", kernels.play.py_func)
    monkeypatch.setattr(neurons, "find_settled", agents.find_settled.py_func)
    for name in ("check_pending_messages", "measure_pending_changes"):
        monkeypatch.setattr(pending, name, getattr(pending, name).py_func)
