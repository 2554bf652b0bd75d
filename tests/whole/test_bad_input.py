"""Bad input is refused with its cause, before any kernel sees it."""

import numpy as np
import pytest
from scipy import sparse

import neurosim as ns
from neurosim._support import limits

PAIR = [[0, 1], [1, 0]]
NAN = float("nan")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.Network([[0, NAN], [1, 0]]), r"weights\[0, 1\] must be .*; got nan"),
        (lambda: ns.Network(sparse.csr_array([[0, 1], [np.inf, 0]])), r"weights\[1, 0\].*got inf"),
        (lambda: ns.Network([[0, 1], [1]]), "weights is ragged"),
        (lambda: ns.Network([[0, 1, 2]]), r"square.*\(1, 3\)"),
        (lambda: ns.Network([]), r"square.*\(0,\)"),
        (lambda: ns.Network([[0, 1j], [1j, 0]]), "real numbers"),
        (lambda: ns.Network([[0, None], [1, 0]]), "real numbers"),
        (
            lambda: ns.Network([[0, 1], [2, 0]]),
            r"\[0, 1\] = 1.0 but weights\[1, 0\] = 2.*strict=False",
        ),
        (lambda: ns.Network(sparse.csr_array([[0, 1], [0, 0]])), r"symmetric.*\[0, 1\]"),
        (lambda: ns.Network([[0, 1], [1, 3]]), r"zero diagonal; got weights\[1, 1\] = 3"),
        (lambda: ns.Network(PAIR, [0, NAN]), r"thresholds\[1\].*nan"),
        (lambda: ns.Network(PAIR, [0, 0, 0]), r"2 neurons; got shape \(3,\)"),
        (lambda: ns.Network(PAIR, units="spins"), "did you mean 'spin'"),
        (lambda: ns.Network(PAIR, shape=(2, 2)), r"multiply out to the 2 neurons; got \(2, 2\)"),
        (lambda: ns.Network(PAIR, labels=["a", "a"]), "'a' 2 times"),
        (lambda: ns.Network(PAIR, labels=[1, 0]), "strings; got 1"),
        (lambda: ns.Network(PAIR, strict="no"), "True or False"),
        (lambda: ns.Links(delay=-0.5), "delay must be at least 0.*got -0.5"),
        (lambda: ns.Links(delay=NAN), "delay .*got nan"),
        (lambda: ns.Links(delay=[[0, -1], [1, 0]]), r"delay\[0, 1\] must be at least 0"),
        (lambda: ns.Links(delay=[1, 2]), "delay must be a square matrix"),
        (lambda: ns.Links(loss=5), "loss must be at least 0 and at most 1; got 5"),
        (lambda: ns.Links(announce="always"), "'change', 'wake'; got 'always'"),
        (lambda: ns.Exponential(-1), "mean"),
        (lambda: ns.Uniform(2, 1), "high must be at least 2"),
        (lambda: ns.Poisson([1, -1]), r"rate\[1\]"),
        (lambda: ns.Periodic(0), "period must be at least 1e-09"),
        (lambda: ns.Periodic(jitter=1), "jitter must be below 1"),
        (lambda: ns.Periodic(phase="rnd"), "'random'; got 'rnd'"),
        (lambda: ns.Synchronous(1.5), "probability"),
        (lambda: ns.Order([0, 1], [0, 1]), r"times\[0\]"),
        (lambda: ns.Order([0, 1], [1]), "each of the 2 wakes"),
        (lambda: ns.Order([0.5]), "number or label; got 0.5"),
        (lambda: ns.Geometric(1, 1), "factor must be below 1"),
        (lambda: ns.Geometric(1, 1 - 1e-12), "10,000,000 steps"),
        (lambda: ns.Steps([1, 2], [1, 0]), "start at 0"),
        (lambda: ns.Samples(0), "every"),
        (lambda: ns.hebb([[1, -1], [1]]), "patterns is ragged"),
        (lambda: ns.hebb([[1, 0, -1]]), "either -1 and 1, or 0 and 1"),
        (lambda: ns.hebb([[1, NAN]]), "nan"),
        (lambda: ns.hebb([]), "at least one"),
        (lambda: ns.storkey(np.ones((1, 500, 500))), r"500 x 500 = 250,000.*shape=\(100, 100\)"),
        (lambda: ns.overlap(np.ones((2, 3)), np.ones((4, 3, 2))), "shaped like a pattern"),
        (lambda: ns.Network(1e-290 * np.array(PAIR)).field("++"), "Scale the weights up"),
        (lambda: ns.recall_table([], "++"), "dict from names to runs"),
        (lambda: ns.corrupt("+-", 20), "fraction .*got 20"),
        (lambda: ns.overlap("+-", ["+-+"]), "2 values each"),
    ],
)
def test_values_are_checked_when_they_are_made(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": PAIR}, "network must be a Network"),
        ({"start": "+"}, r"each of the 2 neurons; got shape \(1,\)"),
        ({"start": "01"}, r"only '-' and '\+'"),
        ({"start": [1, NAN]}, r"got nan at \[1\]"),
        ({"start": ["++", "--"]}, "one state; got a list of 2"),
        ({"start": None}, "start must hold real numbers"),
        ({"clamp": [2]}, "clamp names neuron 2, but the neurons are numbered 0 to 1"),
        ({"clamp": -1}, "names neuron -1"),
        ({"clamp": [10**30]}, "names neuron 1000"),
        ({"clamp": "x"}, "'x', which is no label"),
        ({"clamp": np.array([True, False, True])}, "looks like a mask"),
        ({"clamp": {0: 1}}, "keep their start value"),
        ({"clock": ns.Order([0, 2])}, "Order names neuron 2"),
        ({"clock": ns.Order([0, 0], [1, 1])}, "twice at t = 1"),
        ({"clock": ns.Poisson([1, 1, 1])}, "each of the 2 neurons; got 3"),
        ({"clock": ns.Poisson(1e8)}, "add up to at most"),
        ({"clock": ns.Poisson}, r"clock must be a Clock, such as ns.Poisson\(\)"),
        ({"links": ns.Links(np.ones((3, 3)))}, "must be 2 x 2"),
        ({"links": 0.5}, "links must be"),
        ({"temperature": -1}, "temperature must be at least 0"),
        ({"temperature": lambda time: 1}, "number or a schedule"),
        ({"temperature": 1}, "needs until"),
        ({"until": -1}, "until must be at least 0"),
        ({"until": float("inf")}, r"at most 1e\+09; got inf"),
        ({"seed": 0.5}, "seed must be an integer"),
        ({"record": "flip"}, "did you mean 'flips'"),
        ({"record": ns.Samples(1e-9), "temperature": 1, "until": 1e6}, "Use a larger every"),
        ({"stop_early": "no"}, "True or False"),
    ],
)
def test_arguments_are_checked_against_each_other(simulate, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        simulate(**{"network": ns.Network(PAIR), "start": "+-"} | options)


def test_a_misspelt_option_is_refused(three):
    with pytest.raises(ValueError, match="'high', 'low', 'keep'; got 'hihg'"):
        ns.Network([[0]], tie="hihg")
    with pytest.raises(TypeError, match="temprature"):
        ns.simulate(three, "---", temprature=1)


def test_logs_and_queues_stop_at_their_limits(pair, monkeypatch):
    monkeypatch.setattr(limits.FLIPS, "most", 100)
    monkeypatch.setattr(limits.IN_FLIGHT, "most", 100)
    options = {"temperature": 9, "until": 1000, "engine": "compiled", "seed": 0}
    with pytest.raises(ValueError, match="may log 100 flips"):
        ns.simulate(pair, "++", **options)
    for delay in (500, ns.Uniform(500, 600)):
        with pytest.raises(ValueError, match="must fit in 100 slots"):
            ns.simulate(pair, "++", links=ns.Links(delay), record=(), **options)
