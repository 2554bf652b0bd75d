import math

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import neurosim as ns

TIMES = np.arange(0, 200, 0.05)


@pytest.mark.parametrize("shape", [np.sin, signal.square, lambda x: signal.sawtooth(x, 0.5)])
@pytest.mark.parametrize("period", [1.7, 7.3, 45])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_period_and_amplitude_of_known_waves(shape, period, noise):
    wave = 3 * shape(2 * np.pi * TIMES / period) + 10
    found = ns.oscillation(wave + np.random.default_rng(0).normal(0, noise, len(TIMES)), TIMES)
    assert found.period == pytest.approx(period, rel=0.01)
    assert found.amplitude == pytest.approx(3, rel=0.07)


def test_a_wave_weaker_than_its_noise_is_found():
    noise = np.random.default_rng(0).normal(0, 1, len(TIMES))
    assert ns.oscillation(np.sin(TIMES) + noise, TIMES).period == pytest.approx(2 * np.pi, rel=0.01)


def test_the_shortest_period():
    assert ns.oscillation([1, -1] * 20) == pytest.approx((2, 1, 1), rel=0.01)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9, 0.99, 1])
@pytest.mark.parametrize("length", [30, 300, 5000])
def test_noise_is_none(memory, length):
    noises = signal.lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(200, length)))
    assert sum(ns.oscillation(noise) is not None for noise in noises) <= 1


@pytest.mark.parametrize(
    "values",
    [np.ones(50), np.zeros(50), [1], [], TIMES, np.exp(-TIMES), TIMES > 70, np.sin(TIMES / 20)],
)
def test_what_is_constant_settles_or_is_too_short_is_none(values):
    assert ns.oscillation(values) is None


@pytest.mark.parametrize("delay", [0.5, 1, 2])
def test_delayed_inhibition_has_its_closed_form(delay):
    size = 2000
    network = ns.Network(np.eye(size, dtype=np.int8) - 1, divisor=size)
    run = ns.simulate(network, np.ones(size), links=ns.Links(delay), until=100, seed=0)
    period = 2 * delay + 2 * math.log(2 - math.exp(-delay))
    found = ns.oscillation(run.overlaps(np.ones(size))[0], skip=10)
    assert found.period == pytest.approx(period, rel=0.02)
    assert found.amplitude == pytest.approx(1 - math.exp(-delay), rel=0.06)
    energy = run.trajectory.set_index("time")["energy"]  # the square of the mean state
    assert ns.oscillation(energy, skip=10).period == pytest.approx(period / 2, rel=0.02)


def test_thermal_fluctuation_is_none(three):
    for seed in range(10):
        run = ns.simulate(three, "---", temperature=1, until=500, seed=seed)
        assert ns.oscillation(run.trajectory["energy"], run.trajectory["time"]) is None


def test_bad_input():
    with pytest.raises(TypeError, match="pick a column"):
        ns.oscillation(pd.DataFrame({"a": [1]}))
    with pytest.raises(ValueError, match="one length"):
        ns.oscillation([1, 2], [1])
    with pytest.raises(ValueError, match=r"values\[1\].*nan"):
        ns.oscillation([1, np.nan])


def test_row_numbers_are_not_taken_for_times(three):
    with pytest.raises(ValueError, match="row number"):
        ns.oscillation(ns.simulate(three, "---").trajectory["energy"])


def test_rare_spikes_are_none(three):
    spikes = np.random.default_rng(0).random((300, 1000)) < 0.01
    assert sum(ns.oscillation(row) is not None for row in spikes) <= 1
    runs = (ns.simulate(three, "-+-", temperature=0.3, until=300, seed=k) for k in range(200))
    energies = (run.trajectory.set_index("time")["energy"] for run in runs)
    assert sum(ns.oscillation(energy) is not None for energy in energies) <= 1


def test_lulls_do_not_hide_the_amplitude(pair):
    run = ns.simulate(pair, "++", clock=ns.Synchronous(), temperature=0.4, until=1000, seed=0)
    assert ns.oscillation(run.overlaps("++")[0])[:2] == pytest.approx((2, 1), rel=0.1)
