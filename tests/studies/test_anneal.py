"""`anneal` makes the general engine's runs, and its default schedule finds low states."""

import itertools

import numba
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import neurosim as ns
from neurosim import kernels
from neurosim.discrete import seeds
from neurosim.engines import lanes
from neurosim.kernels.vectorised.lanes import LANES, ROUGHNESS, rough_logistic
from neurosim.kernels.vectorised.vectors import load, store
from neurosim.studies.annealing import best_states


def glass(size, *, density=1.0, real=False, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(size, size)) if real else rng.choice([-1, 1], (size, size))
    upper = np.triu(values * (rng.random((size, size)) < density), 1)
    return upper + upper.T


def lowest_energy(network):
    low = network._coding.low
    return network.energy(list(itertools.product([low, 1], repeat=network.size))).min()


def assert_matches_simulate(result, rows):
    for k in rows:
        ends = result.run(k).states(range(1, result.sweeps + 1)).to_numpy()
        energies = result.network.energy(ends)
        assert (result.final_states[k] == ends[-1]).all()
        assert result.final_energies[k] == pytest.approx(energies[-1], rel=1e-12, abs=1e-12)
        first_best = np.isclose(energies, energies.min(), rtol=1e-14, atol=1e-14).argmax()
        assert (result.states[k] == ends[first_best]).all()
        assert result.energies[k] == pytest.approx(energies.min(), rel=1e-12, abs=1e-12)


@given(
    strategies.settings(clocks=lambda _: st.just(ns.Sweep()), links=lambda _: st.just(ns.Links())),
    st.sampled_from([1, 3, 33]),
)
def test_a_lane_is_the_run_that_simulate_makes(options, runs):
    del options["until"], options["stop_early"]
    if isinstance(options["start"], str) and options["start"] == "random":
        options["clamp"] = ()  # clamped neurons need given values
    assert_matches_simulate(ns.anneal(**options, runs=runs, sweeps=7), {0, runs - 1})


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("density", "real", "scale"),
    [(0.05, False, 1), (1, False, 1), (0.2, False, 9), (0.2, False, 3000), (0.2, True, 1e-200)],
)
def test_lanes_agree_with_the_general_engine_over_a_million_wakes(
    monkeypatch, units, stored, density, real, scale
):
    """So many draws include thousands that single precision cannot decide."""
    thresholds = scale * np.resize([0, 1, -1 / 3 if real else -2], 150)
    weights = stored(scale * glass(150, density=density, real=real))
    network = ns.Network(weights, thresholds, units=units, tie="keep")
    monkeypatch.setattr(lanes, "_LINKS_PER_CALL", 300_000)
    fast = ns.anneal(network, runs=35, sweeps=200, seed=1)
    monkeypatch.setattr(best_states, "fits_lanes", lambda _: False)
    general = ns.anneal(network, runs=35, sweeps=200, seed=1)
    assert fast.temperature == general.temperature
    assert (fast.final_states == general.final_states).all()
    assert (fast.states == general.states).all()
    assert (fast.energies == general.energies).all()


def test_the_rough_draw_is_as_close_as_the_lanes_assume():
    @numba.njit
    def fill(keys, rough):
        for wake in range(len(rough)):
            store(rough, wake * LANES, rough_logistic(load(keys, 0, LANES), wake))

    keys, rough = seeds.streams(range(LANES)).noise, np.empty((200_000, LANES), np.float32)
    exact = np.empty(rough.T.shape)
    fill(keys, rough)
    kernels.fill_logistic(keys, np.zeros(LANES, np.int64), exact)
    is_tail = np.isnan(rough.T)
    assert np.abs(rough.T - exact)[~is_tail].max() < ROUGHNESS / 2
    assert is_tail.any()
    assert np.abs(exact[is_tail]).min() > 13.9


@pytest.mark.parametrize(
    "options",
    [{"clock": ns.Poisson()}, {"clock": ns.Synchronous()}, {"links": ns.Links(0.7, loss=0.1)}],
)
def test_other_clocks_and_links_run_on_the_general_engine(options):
    result = ns.anneal(ns.Network(glass(12)), runs=4, sweeps=30, seed=2, **options)
    assert_matches_simulate(result, range(4))
    assert (result.run(0).clock, result.run(0).links) != (ns.Sweep(), ns.Links())


def test_jobs_and_more_runs_change_no_run():
    network = ns.Network(glass(30))
    few, many = (
        ns.anneal(network, runs=n, sweeps=20, seed=3, jobs=j) for n, j in [(5, 1), (99, 2)]
    )
    assert (few.states == many.states[:5]).all()
    assert few.runs.equals(many.runs[:5])
    assert len(np.unique(many.final_states, axis=0)) > 5


@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1, 1e200])
@pytest.mark.parametrize("units", ["spin", "binary"])
def test_the_default_schedule_finds_the_lowest_state_at_any_scale(scale, units):
    network = ns.Network(scale * glass(14, real=True), scale / 3, units=units)
    result = ns.anneal(network, seed=4)
    assert result.states.shape == (32, 14)
    assert np.isclose(result.energies, lowest_energy(network), atol=0).mean() > 0.9
    assert network.is_stable(result.final_states).all()
    assert network.energy(result.state) == result.energy


def test_a_schedule_is_not_blind_to_scale():
    network = ns.Network(np.zeros((100, 100)), np.resize([0.001, -0.001], 100))
    assert ns.anneal(network, sweeps=10, seed=0).energies == pytest.approx(-0.1)


def test_the_default_schedule_serves_two_scales_in_one_network():
    part = glass(14, real=True)
    states = ns.anneal(
        ns.Network(sparse.block_diag([sparse.coo_array(part), 1e-6 * part])), seed=5
    ).states
    for half in np.split(states, 2, axis=1):
        assert (
            np.isclose(ns.Network(part).energy(half), lowest_energy(ns.Network(part))).mean() > 0.9
        )


def test_a_huge_penalty_does_not_hide_later_improvements():
    matrix = np.triu(glass(60, real=True))
    matrix[0, 1] = 1e18
    for options in ({}, {"clock": ns.Sweep(shuffle=True)}):
        result = ns.anneal(ns.problems.QUBO(matrix).network(), sweeps=100, seed=0, **options)
        assert (result.energies <= result.final_energies).all()


def test_a_few_free_neurons_among_many_pinned_ones_get_their_share_of_the_schedule():
    part = glass(14, real=True)
    network = ns.Network(
        sparse.block_diag([part, sparse.csr_array((2000, 2000))]), np.repeat([0, 1e4], [14, 2000])
    )
    free = ns.anneal(network, seed=0).states[:, :14]
    assert np.isclose(ns.Network(part).energy(free), lowest_energy(ns.Network(part))).mean() > 0.9


@pytest.mark.parametrize("sweeps", [1, 2, 3, 50, 5000])
def test_the_default_schedule_is_public_falls_and_ends_cold(sweeps):
    network = ns.Network(glass(10))
    schedule = ns.annealing_schedule(network, sweeps)
    assert schedule == ns.anneal(network, sweeps=sweeps, runs=1).temperature
    temperatures = schedule(range(sweeps))
    assert (np.diff(temperatures) <= 0).all()
    assert temperatures[-1] == 0
    assert (temperatures > 0).sum() == sweeps - 1 - sweeps // 200


def test_a_network_without_weights_or_free_neurons_anneals():
    assert ns.anneal(ns.Network([[0]]), sweeps=3).energy == 0
    held = ns.anneal(ns.Network(glass(3)), start="+-+", clamp=range(3), sweeps=3)
    assert (held.states == [1, -1, 1]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweeps": -1}, "sweeps must be at least 0"),
        ({"clamp": [0]}, "clamped neurons take their values from start"),
        ({"sweeps": 1e3}, "sweeps must be a whole number"),
        ({"sweeps": 10**10}, "sweeps must be at most"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"jobs": 0}, "jobs must be"),
        ({"temperature": -1}, "temperature must be"),
        ({"clock": "sweep"}, "clock must be"),
    ],
)
def test_bad_input(pair, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ns.anneal(pair, **options)


@pytest.mark.parametrize("options", [{}, {"clock": ns.Poisson()}, {"temperature": 3}])
def test_no_sweeps_return_the_start(options):
    network, starts = ns.Network(glass(4), 0.5), [[1, -1, 1, 1], [-1, -1, 1, -1]]
    result = ns.anneal(network, sweeps=0, start=starts, **options)
    assert result.states.tolist() == result.final_states.tolist() == starts
    assert result.energies.tolist() == result.final_energies.tolist()
    assert result.energies.tolist() == network.energy(starts).tolist()
    random = ns.anneal(network, sweeps=0, seed=0, **options)
    assert (random.states[5] == random.run(5).start).all()


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": ns.Geometric(10, 0.999)},
        {"temperature": ns.Linear(10, 5, steps=3, every=500)},
        {"temperature": ns.Steps([0, 1000], [10, 0])},
        {"temperature": ns.Steps([0, 200_000], [10, 0]), "clock": ns.Poisson(0.01)},
        {"clock": ns.Poisson(0.001)},
        {"clock": ns.Periodic(2000)},
        {"clock": ns.Synchronous(0.02)},
        {"clock": ns.Order(range(12), times=range(200, 2600, 200), repeat=True)},
        {"clock": ns.Order(list(range(12)) * 400)},
    ],
)
def test_by_default_a_run_lasts_until_it_is_cold_and_settled(options):
    network = ns.Network(glass(12, real=True))
    result = ns.anneal(network, runs=8, seed=0, **options)
    assert result.temperature(result.sweeps) == 0
    assert network.is_stable(result.final_states).all()
    assert result.energy == pytest.approx(lowest_energy(network))
    assert (result.run(0).state == result.final_states[0]).all()


@pytest.mark.parametrize(
    ("options", "sweeps"),
    [
        ({}, 1000),
        ({"temperature": ns.Geometric(10)}, 1000),
        ({"temperature": ns.Geometric(10, 0.999), "sweeps": 7}, 7),
        ({"clock": ns.Poisson(3), "links": ns.Links(2)}, 1000),
        ({"clock": ns.Poisson([1, 0.25])}, 4000),
        ({"clock": ns.Poisson([2, 1e-20])}, 100_000),
        ({"clock": ns.Order([0, 1, 0])}, 3),
    ],
)
def test_the_length_of_a_run(pair, options, sweeps):
    assert ns.anneal(pair, runs=1, **options).sweeps == sweeps


def test_the_default_schedule_is_measured_with_the_clamped_values():
    """The first neuron is clamped off, so its huge weights must not heat the others."""
    weights = glass(10)
    weights[0, 1:] = weights[1:, 0] = 10**6
    network, model = ns.Network(weights, units="binary"), {"start": "0" * 10, "clamp": [0]}
    schedule = ns.annealing_schedule(network, **model)
    assert 0 < schedule(0) < 9
    assert ns.anneal(network, **model).temperature == schedule
    with pytest.raises(ValueError, match="take their values from start"):
        ns.annealing_schedule(network, clamp=[0])
