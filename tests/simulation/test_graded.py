"""Graded neurons, against Hopfield's differential equation and its closed forms."""

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize

import neurosim as ns


def random_network(units):
    generator = np.random.default_rng(0)
    weights = np.triu(generator.normal(size=(8, 8)), 1)
    return ns.Network(weights + weights.T, generator.normal(size=8) / 2, units=units)


@pytest.mark.parametrize("units", ["spin", "binary"])
def test_faster_clocks_tend_to_the_solution_of_the_equation(units):
    network, gains, taus = random_network(units), np.linspace(1, 2, 8), np.linspace(2, 0.5, 8)
    inputs = np.linspace(-0.5, 0.5, 8)

    def values(u):
        return np.tanh(gains * u) if units == "spin" else (1 + np.tanh(gains * u)) / 2

    def slope(_, u):
        return (network.weights @ values(u) - network.thresholds - u) / taus

    solution = values(integrate.solve_ivp(slope, (0, 3), inputs, rtol=1e-11, atol=1e-12).y[:, -1])
    errors = []
    for rate in (20, 200, 2000):
        options = {"clock": ns.Periodic(1 / rate), "until": 3, "record": (), "seed": 0}
        run = ns.simulate(network, values(inputs), neurons=ns.Graded(gains, taus), **options)
        errors.append(np.abs(run.state - solution).max())
    assert errors[0] > 5 * errors[1] > 25 * errors[2]  # the method is of first order
    assert errors[2] < 1e-3


@given(
    strategies.networks(strict=True),
    st.sampled_from([0.3, 2, 50]),
    st.sampled_from([0, 0.2, 3]),
    st.sampled_from([ns.Poisson(), ns.Sweep()]),
)
def test_the_energy_never_rises_on_fresh_news(network, gain, tau, clock):
    options = {"neurons": ns.Graded(gain, tau), "clock": clock, "until": 80, "stop_early": False}
    run = ns.simulate(network, "random", **options, seed=0)
    assert (run.flips["delta"] <= 0).all()
    assert run.trajectory["energy"].is_monotonic_decreasing
    assert run.trajectory["energy"].iloc[-1] == pytest.approx(run.energy, abs=1e-9)


@pytest.mark.parametrize(("units", "middle"), [("spin", 0), ("binary", 0.5)])
def test_the_energy_includes_the_integral_of_the_inverse_activation(units, middle):
    network, state = random_network(units), np.linspace(0.05, 0.95, 8)
    run = ns.simulate(network, state, neurons=ns.Graded(3), until=0, record=ns.Samples())

    def inverse(value):
        return np.arctanh((value - middle) / (1 - middle)) / 3

    own = sum(integrate.quad(inverse, middle, value)[0] for value in state)
    expected = own - state @ network.weights @ state / 2 + network.thresholds @ state
    assert run.energy == run.samples["energy"][0] == pytest.approx(expected)
    np.testing.assert_allclose(network.field(state), network.weights @ state - network.thresholds)


def test_ten_rivals_oscillate_beyond_the_critical_delay():
    rivals, neurons = ns.Network((np.eye(10) - 1) / 9), ns.Graded(gain=4, tolerance=0)

    def growth(delay):
        options = {"clock": ns.Poisson(500), "links": ns.Links(delay), "until": 6, "seed": 0}
        run = ns.simulate(rivals, np.full(10, 1e-5), neurons=neurons, **options)
        mean = run.states(np.linspace(0, 6, 1200)).mean(axis=1).to_numpy()
        peaks = np.abs(mean)[1:-1][
            (np.diff(mean)[:-1] > 0) & (np.diff(mean)[1:] <= 0) & (mean[1:-1] > 0)
        ]
        return np.log(peaks[-1] / peaks[0])

    frequency = np.sqrt(4**2 - 1)
    critical = (np.pi - np.arctan(frequency)) / frequency
    # A message also waits 1/500 on average for its listener to wake.
    assert optimize.brentq(growth, 0.4, 0.55, xtol=1e-3) == pytest.approx(critical, abs=0.006)


@pytest.mark.parametrize("links", [ns.Links(), ns.Links(2), ns.Links(ns.Exponential(1), 0.3)])
def test_a_fixed_point_is_within_the_tolerance_and_stays_there(simulate, links):
    patterns = ns.example_patterns()[:2, :4]
    network, neurons = ns.hebb(patterns), ns.Graded(3, tolerance=1e-5)
    run = simulate(network, patterns[0] * 0.3, neurons=neurons, links=links, seed=0)
    assert (run.outcome, ns.describe_end(run, patterns)) == ("fixed_point", "pattern 0")
    assert np.abs(run.state - np.tanh(3 * network.field(run.state))).max() <= 1e-5
    np.testing.assert_allclose(
        run.overlaps(patterns).iloc[-1], patterns.reshape(2, -1) @ run.state / 48
    )


def test_a_saturated_neuron_on_its_way_back_is_not_at_rest():
    def pull(sim):
        yield sim.env.timeout(20)
        sim.set_thresholds(1)

    alone, neurons = ns.Network([[0]], -1000), ns.Graded(tau=5)
    run = ns.simulate(alone, "+", neurons=neurons, processes=pull, clock=ns.Synchronous())
    assert run.states([21, 30])[0].tolist() == [1, 1]
    assert (run.outcome, run.state[0]) == ("fixed_point", pytest.approx(np.tanh(-1), abs=1e-6))


def test_old_news_in_flight_puts_the_fixed_point_off(simulate):
    follower, neurons = ns.Network([[0, 0], [1, 0]], [-1, 0], strict=False), ns.Graded(tau=0)
    run = simulate(follower, [0, 0], neurons=neurons, links=ns.Links(30), clock=ns.Synchronous())
    assert (run.outcome, run.time) == ("fixed_point", 31)
    assert run.state.tolist() == pytest.approx([np.tanh(1), np.tanh(np.tanh(1))])
    lost = simulate(follower, [0, 0], neurons=neurons, links=ns.Links(loss=1))
    assert lost.outcome == "stale"


def test_zero_is_a_value_and_the_extremes_are_moved_just_inside(three):
    run = ns.simulate(three, [1, 0, -1], neurons=ns.Graded(), until=0)
    assert run.start.tolist() == [1 - 1e-9, 0, -1 + 1e-9]
    assert ns.simulate(**run.settings).start.tolist() == run.start.tolist()


def test_the_default_limit_allows_for_the_time_constant(three):
    run = ns.simulate(three, "-+-", neurons=ns.Graded(), clock=ns.Poisson(500), record=(), seed=0)
    assert run.outcome == "fixed_point"


def test_a_process_sets_a_value_and_the_input_follows():
    sim = ns.Simulation(ns.Network([[0]]), [0.1], neurons=ns.Graded(2), clock=ns.Synchronous())
    sim.set(0, 0.5)
    sim.flip(0)
    sim.advance(1)
    assert sim.state[0] == pytest.approx(np.tanh(np.arctanh(-0.5) / np.e))


def test_samples_alone_give_the_states_of_the_flips(simulate, three, tmp_path):
    options = {"neurons": ns.Graded(4), "links": ns.Links(1), "until": 9, "seed": 0}
    simulate(three, "random", record=ns.Samples(1), **options).save(tmp_path)
    sampled, full = ns.load(tmp_path), simulate(three, "random", **options)
    assert sampled.states().equals(full.states(range(10)))
    np.testing.assert_allclose(sampled.overlaps("-+-"), full.overlaps("-+-", range(10)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: ns.simulate(net, "+-+", neurons=ns.Graded(), temperature=1), "temperature=0"),
        (lambda net: ns.Simulation(net, "+-+", neurons=ns.Graded()).set_temperature(1), "no noise"),
        (lambda net: ns.simulate(net, [0, 2, 0], neurons=ns.Graded()), "at most 1; got 2"),
        (lambda net: ns.simulate(net, [0, 0.5, 1], neurons={0: ns.Graded()}), "1 the value 0.5"),
        (lambda net: ns.simulate(net, [1, 0.5, 1]), "need graded neurons"),
        (lambda net: ns.Graded(gain=0), "gain must be"),
    ],
)
def test_misuse_is_explained(three, call, message):
    with pytest.raises(ValueError, match=message):
        call(three)


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("record", ["flips", ns.Samples(1)])
@pytest.mark.parametrize("options", [{}, {"centred": True}, {"neurons": [0, 5, 6]}])
def test_overlaps_over_time_are_those_of_the_states(units, record, options):
    patterns, network = np.random.default_rng(0).choice([-1, 1], (2, 8)), random_network(units)
    for neurons in (ns.Neuron(), ns.Graded()):
        run = ns.simulate(network, "random", neurons=neurons, record=record, until=3, seed=0)
        states = run.states([0, 2]).to_numpy()
        expected = [ns.overlap(state, patterns, units=units, **options) for state in states]
        np.testing.assert_allclose(run.overlaps(patterns, [0, 2], **options), expected, atol=1e-12)


def test_the_units_of_a_graded_state_are_told_from_its_values_or_asked_for():
    assert ns.overlap([0.5, -0.25], "+-").tolist() == [0.375]
    assert ns.overlap([0.75, 0.25], "10").tolist() == [0.5]
    assert ns.overlap([0.75, 0.25], "+-", units="spin").tolist() == [0.25]
    with pytest.raises(ValueError, match="Pass units="):
        ns.overlap([0.75, 0.25], "+-")


def test_a_state_that_has_faded_is_not_called_a_pattern(three):
    run = ns.simulate(three, "-+-", neurons=ns.Graded(gain=0.5), seed=0)
    assert ns.describe_end(run, ["-+-"]) == "3 undecided"
