"""`anneal` makes the general engine's runs, and its default schedule finds low states."""

import itertools

import numba
import numpy as np
import own_neurons
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import ROOT

import neurosim as ns
from neurosim import kernels
from neurosim._support import chunks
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


def assert_matches_simulate(result, rows, **changes):
    for k in rows:
        ends = result.run(k, **changes).states(range(1, result.sweeps + 1)).to_numpy()
        energies = result.network.energy(ends)
        assert (result.final_states[k] == ends[-1]).all()
        assert result.final_energies[k] == pytest.approx(energies[-1], rel=1e-12, abs=1e-12)
        rounding = result.network._integers.energy_rounding  # weights may be as small as 1e-30
        first_best = np.isclose(energies, energies.min(), rtol=1e-14, atol=rounding).argmax()
        assert (result.states[k] == ends[first_best]).all()
        assert result.energies[k] == pytest.approx(energies.min(), rel=1e-12, abs=1e-12)
        if result.target is not None:
            hits = 1 + np.flatnonzero(energies <= result.target + 1e-12)
            np.testing.assert_equal(result.runs["hit_time"][k], hits[0] if len(hits) else np.nan)


def for_anneal(options):
    """Drawn options of `simulate`, without those that `anneal` does not take."""
    del options["until"], options["stop_early"]
    if isinstance(options["start"], str) and options["start"] == "random":
        options["clamp"] = ()  # clamped neurons need given values
    return options


@given(
    strategies.settings(clocks=lambda _: st.just(ns.Sweep()), links=lambda _: st.just(ns.Links())),
    st.sampled_from([1, 3, 33]),
)
def test_a_lane_is_the_run_that_simulate_makes(options, runs):
    result = ns.anneal(**for_anneal(options), runs=runs, sweeps=7, target=-0.6)
    assert_matches_simulate(result, {0, runs - 1})


def lane_links(size):
    times = [1 / size, 2 / size, *strategies.TIMES, 2.5, 7]  # some end exactly on a wake
    delay, every = st.sampled_from([0, *times]), st.none() | st.sampled_from(times)
    plain = st.builds(ns.Links, delay, announce=strategies.ANNOUNCE, every=every)
    return plain | st.builds(ns.Groups, strategies.arrays([0, 1, 2], size), plain, plain)


@given(
    strategies.settings(
        lambda _: st.just(ns.Sweep()), lane_links, strict=True, kinds=("decimal", "real")
    ),
    st.sampled_from([1, 32]),
)
def test_a_lane_with_late_news_is_the_run_that_simulate_makes(options, runs):
    result = ns.anneal(**for_anneal(options), runs=runs, sweeps=20, target=-0.6)
    assert lanes.fits_lanes(result._plan.batch(np.arange(1)))
    assert_matches_simulate(result, {0, runs - 1}, engine="simpy")


@pytest.mark.parametrize("density", [0.05, 1])
@pytest.mark.parametrize("every", [None, 3])
def test_lanes_with_late_news_agree_with_the_general_engine(monkeypatch, density, every):
    """The run takes many calls, and the ring of future sums wraps round many times."""
    network = ns.Network(sparse.csr_array(glass(150, density=density)))
    links = ns.Groups(np.arange(150) % 4, ns.Links(0.1), ns.Links(0.7, every=every))
    target = ns.anneal(network, sweeps=10, seed=0).energies.mean()
    options = {"runs": 35, "sweeps": 100, "links": links, "target": target, "seed": 1}
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 300_000)
    fast = ns.anneal(network, **options)
    monkeypatch.setattr(best_states, "fits_lanes", lambda _: False)
    general = ns.anneal(network, **options)
    assert fast.runs.equals(general.runs)
    assert fast.runs["hit_time"].nunique() > 3
    assert (fast.states == general.states).all()
    assert (fast.final_states == general.final_states).all()


def test_news_that_is_too_late_for_the_lanes_runs_on_the_general_engine(pair):
    result = ns.anneal(pair, links=ns.Links(1e9, every=1e9), start="++", temperature=0, sweeps=3)
    assert (result.final_states == -1).all()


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
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 900_000)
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


@pytest.mark.parametrize(
    "options",
    [
        {"neurons": ns.Metropolis()},
        {"neurons": {(0, 5): own_neurons.Tired(1.2)}},
        {"neurons": own_neurons.Liar()},
        {"neurons": own_neurons.Reactive(), "clock": ns.Order([])},
        {"pathways": [ns.Pathway(np.roll(3 * np.eye(12), 1, axis=0), ns.Links(2))]},
        {"links": ns.Groups(np.arange(12) % 2, between=ns.Links(loss=0.5, every=2))},
    ],
)
def test_neurons_pathways_and_lossy_groups_make_the_runs_of_simulate(options):
    network, usual = ns.Network(glass(12)), {"runs": 3, "sweeps": 12, "target": -22, "seed": 2}
    result = ns.anneal(network, **usual, **options)
    assert_matches_simulate(result, range(3), engine="simpy", **options)
    assert (result.final_states != ns.anneal(network, **usual).final_states).any()


def test_a_neuron_that_cannot_be_compiled_anneals_like_its_compiled_twin():
    class Wordy(ns.Neuron):
        def wake(self, field):
            return super().wake(float(repr(float(field))))

    network, options = ns.Network(glass(12)), {"runs": 5, "sweeps": 12, "target": -22, "seed": 2}
    slow = ns.anneal(network, neurons=Wordy(), jobs=2, **options)
    assert slow.run(0).engine == "simpy"
    assert slow.runs.equals(ns.anneal(network, **options).runs)


def test_neurons_with_their_own_life_go_on_after_their_clock_stops(pair):
    result = ns.anneal(pair, neurons=own_neurons.Reactive(), clock=ns.Order([0]), runs=1, seed=0)
    assert result.sweeps == 1000


@pytest.mark.parametrize(
    "options", [{"neurons": ns.Graded(2), "temperature": 0}, {"neurons": own_neurons.Leaky()}]
)
def test_graded_neurons_keep_their_real_values_and_their_own_energy(options):
    network, start = ns.Network(glass(6) / 2), [-0.5, 0.1, 0.2, -0.1, 0, 0.3]
    result = ns.anneal(network, start=start, clamp=[0], runs=2, sweeps=9, seed=0, **options)
    run = result.run(1, record=ns.Samples(1))
    assert (result.final_states[1] == run.state).all()
    assert result.states[1, 0] == -0.5
    assert result.energies[1] == pytest.approx(run.samples["energy"][1:].min())
    assert result.final_energies[1] == pytest.approx(run.energy)


def test_a_slow_graded_neuron_gets_time_to_settle(pair):
    assert ns.anneal(pair, neurons=ns.Graded(tau=3), temperature=0, runs=1).sweeps == 3000


def test_time_to_solution():
    pair = ns.Network([[0, 1], [1, 0]], thresholds=-0.5)  # "--" is a local minimum, at energy 0

    def quench(starts, target=-2, sweeps=10):
        return ns.anneal(pair, start=starts, temperature=0, sweeps=sweeps, target=target)

    half = quench(["-+", "--"])
    np.testing.assert_equal(half.runs["hit_time"].to_numpy(), [1, np.nan])
    assert half.success_probability == 0.5
    assert half.time_to_solution(0.75) == pytest.approx(20)
    assert 0.5 ** (half.time_to_solution() / 10) == pytest.approx(0.01)
    assert half.time_to_solution(0.1) == quench(["++"]).time_to_solution() == 10
    assert quench(["++"], target=-2.001).time_to_solution() == np.inf
    np.testing.assert_equal(quench(["++", "-+"], sweeps=0).runs["hit_time"].to_numpy(), [0, np.nan])
    with pytest.raises(ValueError, match="above 0 and below 1; got 99"):
        half.time_to_solution(99)
    with pytest.raises(ValueError, match="Pass target="):
        quench(["++"], target=None).time_to_solution()


@pytest.mark.parametrize("clock", [ns.Sweep(), ns.Sweep(shuffle=True)])
@pytest.mark.parametrize("real", [False, True])
def test_a_run_reaches_a_target_that_is_its_own_best_energy(real, clock):
    network = ns.Network(glass(150, real=real) / 10, 0.3)
    options = {"runs": 8, "sweeps": 5, "clock": clock, "seed": 0}
    for target in (energies := ns.anneal(network, **options).energies):
        hit_times = ns.anneal(network, target=target, **options).runs["hit_time"]
        assert (hit_times.notna() == (energies <= target + 1e-9)).all()


def test_a_result_shows_its_clock_and_whatever_is_unusual(pair):
    plain = ns.anneal(pair, sweeps=2)
    unusual = ns.anneal(pair, sweeps=2, neurons=ns.Metropolis(), links=ns.Links(2), target=-1)
    for show in (repr, ns.Annealing._repr_html_):
        assert "Sweep()" in show(plain)
        for words in ("Links(delay=2)", "Metropolis()"):
            assert words in show(unusual)
        assert not any(word in show(plain) for word in ("links", "neurons", "pathways", "target"))


def assert_same_result(first, second):
    assert repr(first) == repr(second)
    assert first.runs.equals(second.runs)
    assert first.temperature == second.temperature
    assert (first.states == second.states).all()
    assert (first.final_states == second.final_states).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"links": ns.Groups(np.arange(12) % 2, between=ns.Links(every=2)), "target": -22},
        {"start": ["+-" * 6, "-+" * 6], "clamp": [1], "clock": ns.Poisson(2)},
        {"neurons": ns.Graded(2), "temperature": 0},
    ],
)
def test_a_saved_result_opens_whole_and_can_be_repeated(tmp_path, options):
    result = ns.anneal(ns.Network(glass(12)), runs=2, sweeps=9, **options)
    result.save(tmp_path / "saved")
    loaded = ns.load(tmp_path / "saved")
    assert_same_result(loaded, result)
    assert_same_result(ns.anneal(**loaded.settings), result)
    assert (loaded.run(1).state == result.final_states[1]).all()


def test_a_saved_result_opens_without_its_class_of_neuron(tmp_path, pair):
    result = ns.anneal(pair, neurons=own_neurons.Mute(), runs=2, sweeps=3)
    result.save(tmp_path / "saved")
    loaded = ns.load(tmp_path / "saved")
    assert_same_result(loaded, result)
    with pytest.raises(ValueError, match="Mute cannot run again"):
        loaded.run(0)
    assert (loaded.run(0, neurons=own_neurons.Mute()).state == result.final_states[0]).all()


def test_format_version_1_opens():
    loaded = ns.load(ROOT / "tests/saved/version-1-annealing")
    assert (loaded.sweeps, loaded.target, loaded.links.between.every) == (6, -22, 2)
    assert loaded.network.energy(loaded.states).tolist() == loaded.runs["energy"].tolist()
    assert_same_result(ns.anneal(**loaded.settings), loaded)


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
        ({"target": np.nan}, "target must be"),
        ({"neurons": {0: ns.Graded()}}, "Graded neurons have no noise, so anneal cannot cool"),
        ({"neurons": ns.Graded(), "temperature": 1}, "Graded neurons have no noise"),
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
