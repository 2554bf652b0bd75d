"""Closed forms for delay, loss and temperature, on both engines."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse
from support import SIGMAS, assert_mean, assert_share

import neurosim as ns

RUNS = 1500


@pytest.mark.parametrize("delay", [0, 0.5, 2])
def test_two_neurons_flip_once_unless_the_second_wakes_within_the_delay(simulate, pair, delay):
    runs = (simulate(pair, "++", links=ns.Links(delay), seed=seed) for seed in range(RUNS))
    assert_share(sum(len(run.flips) == 1 for run in runs), RUNS, math.exp(-delay))


@pytest.mark.parametrize("loss", [0, 0.3, 0.7, 1])
def test_two_neurons_end_stale_if_both_messages_are_lost(simulate, pair, loss):
    runs = (simulate(pair, "++", links=ns.Links(loss=loss), seed=seed) for seed in range(RUNS))
    assert_share(sum(run.outcome == "stale" for run in runs), RUNS, loss**2)


def test_announcing_at_every_wake_heals_losses(simulate, pair):
    links = ns.Links(loss=0.7, announce="wake")
    assert {simulate(pair, "++", links=links, seed=s).outcome for s in range(100)} == {
        "fixed_point"
    }


@pytest.mark.parametrize(
    ("delay", "period"), [(0, 2), (0.3, 2), (1, 2), (1.000001, 4), (1.5, 4), (2, 4), (40.5, 82)]
)
def test_delay_lengthens_the_synchronous_cycle(simulate, pair, delay, period):
    run = simulate(pair, "++", clock=ns.Synchronous(), links=ns.Links(delay))
    assert (run.outcome, run.period) == ("cycle", period)


def mean_state(simulate, size, delay, temperature, until):
    """The mean state, ten times per unit of time, when every neuron inhibits every other."""
    network = ns.Network(np.eye(size, dtype=np.int8) - 1, divisor=size)
    options = {"links": ns.Links(delay), "temperature": temperature, "until": until, "seed": 0}
    run = simulate(network, np.ones(size), **options)
    return run.overlaps(np.ones(size), np.arange(0, until, 0.1))[0]


@pytest.mark.parametrize(("delay", "period"), [(0.5, 1.664), (1, 2.980), (2, 5.246)])
def test_delayed_inhibition_oscillates_with_the_closed_form_period(simulate, delay, period):
    assert 2 * delay + 2 * math.log(2 - math.exp(-delay)) == pytest.approx(period, abs=1e-3)
    size, cycles = 1000, 10
    mean = mean_state(simulate, size, delay, 0, (cycles + 2) * period)
    falls = mean.index[1:][np.diff((mean > 0).astype(int)) < 0]
    # The mean crosses zero at unit speed with noise 1/sqrt(N), twice a cycle; the grid adds 0.1.
    tolerance = (SIGMAS * math.sqrt(2 * cycles / size) + 0.1) / cycles
    assert (falls[cycles + 1] - falls[1]) / cycles == pytest.approx(period, abs=tolerance)


def test_warm_inhibition_oscillates_only_beyond_the_critical_delay(simulate):
    size, gain = 1000, 2
    critical = math.acos(-1 / gain) / math.sqrt(gain**2 - 1)
    assert critical == pytest.approx(1.209, abs=1e-3)
    below, beyond = (
        mean_state(simulate, size, factor * critical, 1 / gain, 60).loc[30:].std()
        for factor in (0.7, 1.3)
    )
    assert below < SIGMAS / math.sqrt(size) < beyond / 2  # finite-size noise, and well above it


WEIGHTS = np.array([[0, 0.7, -0.4], [0.7, 0, 0.2], [-0.4, 0.2, 0]])
THRESHOLDS = np.array([0.3, -0.1, 0.2])


def assert_law(run, states, weights):
    """Time shares match, judged by the spread between long stretches of the run."""
    sampled = run.samples["state"].to_numpy()[1:].reshape(40, -1)
    for state, probability in zip(states, weights / weights.sum(), strict=True):
        assert_mean((sampled == run.network.format(state)).mean(axis=1), probability)


@pytest.mark.parametrize(("units", "low"), [("spin", -1), ("binary", 0)])
@pytest.mark.parametrize("clock", [ns.Poisson([1, 2, 0.5]), ns.Sweep()], ids=repr)
def test_single_updates_sample_boltzmanns_law(simulate, units, low, clock):
    states = np.array(list(itertools.product([low, 1], repeat=3)))
    energies = -((states @ WEIGHTS) * states).sum(axis=1) / 2 + states @ THRESHOLDS
    options = {"clock": clock, "temperature": 0.9, "until": 16_000, "record": ns.Samples(2)}
    run = simulate(ns.Network(WEIGHTS, THRESHOLDS, units=units), "random", **options, seed=0)
    assert_law(run, states, np.exp(-energies / 0.9))


def test_synchronous_updates_sample_perettos_law(simulate):
    states = np.array(list(itertools.product([-1, 1], repeat=3)))
    fields = states @ WEIGHTS - THRESHOLDS
    options = {"clock": ns.Synchronous(), "temperature": 0.9, "until": 16_000, "seed": 0}
    run = simulate(ns.Network(WEIGHTS, THRESHOLDS), "random", **options, record=ns.Samples(2))
    assert_law(run, states, np.exp(-states @ THRESHOLDS / 0.9) * np.cosh(fields / 0.9).prod(axis=1))


def test_a_sparse_lattice_has_onsagers_energy_and_magnetisation():
    side = 100
    ring = sparse.diags_array([1.0] * 4, offsets=[1, -1, side - 1, 1 - side], shape=(side, side))
    network = ns.Network(sparse.kronsum(ring, ring))
    options = {"temperature": 2, "until": 2100, "record": ns.Samples(100), "seed": 0}
    run = ns.simulate(network, np.ones(side**2), **options)
    assert_mean(run.samples["energy"][1:] / side**2, -1.745565)
    assert_mean(run.states().mean(axis=1).iloc[1:], 0.911319)
