"""Hopfield and Tank's network follows the differential equation of their paper."""

import numpy as np
import pytest

import neurosim as ns
from neurosim.problems import TSP, HopfieldTank

CITIES = TSP.from_coordinates(np.random.default_rng(0).random((10, 2)))


def test_a_synchronous_run_is_eulers_method_on_the_published_equation():
    model = HopfieldTank(CITIES)
    start = model.starts(1, seed=0)[0]
    run = ns.simulate(model.network, start, neurons=model.neurons, clock=ns.Synchronous(), until=40)

    outputs = start.reshape(10, 10)
    inputs = 0.02 * np.arctanh(2 * outputs - 1)
    for _ in range(40):
        inputs += 1e-5 * (
            -inputs
            - 500 * (outputs.sum(axis=1, keepdims=True) - outputs)
            - 500 * (outputs.sum(axis=0) - outputs)
            - 200 * (outputs.sum() - 15)
            - 500 * CITIES.distances @ (np.roll(outputs, 1, axis=1) + np.roll(outputs, -1, axis=1))
        )
        outputs = (1 + np.tanh(inputs / 0.02)) / 2
    assert np.abs(outputs.ravel() - start).max() > 0.2
    np.testing.assert_allclose(run.state, outputs.ravel(), atol=1e-3)


def test_starts_are_seeded_and_give_each_city_about_one_stop():
    model = HopfieldTank(CITIES)
    starts = model.starts(50, seed=0)
    assert (starts == model.starts(50, seed=0)).all()
    assert len(np.unique(starts)) == 5000
    assert starts.mean() == pytest.approx(0.1, abs=0.002)


def test_rounded_outputs_decode_to_their_tour():
    model, tour = HopfieldTank(CITIES), [0, 3, 1, 2, 9, 8, 7, 4, 5, 6]
    outputs = 0.4 + 0.2 * CITIES.encode(tour)
    assert CITIES.decode(model.rounded(outputs)).tolist() == tour
    lengths = CITIES.costs_of(model.rounded([outputs, outputs / 2]))
    np.testing.assert_array_equal(lengths, [CITIES.length(tour), np.nan])


def test_bad_arguments_are_refused_by_name():
    with pytest.raises(TypeError, match="problem"):
        HopfieldTank(ns.problems.Rooks(3))
    with pytest.raises(ValueError, match="gain"):
        HopfieldTank(CITIES, gain=0)
    with pytest.raises(ValueError, match="runs"):
        HopfieldTank(CITIES).starts(0)
