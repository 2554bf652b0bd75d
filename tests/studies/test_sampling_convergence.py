"""A default sample is at equilibrium, or is refused."""

import itertools

import numpy as np
import pytest
from scipy import sparse, stats
from support import SIGMAS

import neurosim as ns
from neurosim.boltzmann import bias, distance, law
from neurosim.studies.sampling import convergence

REACH = stats.t.isf(stats.norm.sf(SIGMAS), 31)  # errors are themselves estimated, from 32 values
RESOLUTION = 0.002  # a thousandth of the time, for a spin
THREE = ns.Network([[0, 0.7, -0.4], [0.7, 0, 0.3], [-0.4, 0.3, 0]], [0.2, -0.1, 0.3], labels="abc")
WRONG_WELL = {"clamp": [0], "start": "+-------", "seed": 0}


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    """A refusal uses up the whole budget, which takes seconds."""
    monkeypatch.setattr(convergence, "MAX_WAKES", 10_000_000)


def magnet(size, thresholds=0):
    return ns.Network(1 - np.eye(size), thresholds)


def lattice(side):
    ring = sparse.diags_array([1.0] * 4, offsets=[1, -1, side - 1, 1 - side], shape=(side, side))
    return ns.Network(sparse.kronsum(ring, ring))


def assert_follows(found, chances):
    spins = np.array([[1 if sign == "+" else -1 for sign in state] for state in chances.index])
    assert found.runs_agree
    # A neuron that seldom flips may not flip at all, and then has an error of 0.
    one_flip = 2 / (len(found.seeds) * (found.until - found.burn_in))
    allowed = REACH * (found.mean_errors + one_flip) + RESOLUTION
    assert (abs(found.means - chances @ spins) <= allowed).all()
    energies = found.network.energy(spins)
    allowed = REACH * found.energy_error + RESOLUTION * np.ptp(energies)
    assert abs(found.energy - chances @ energies) <= allowed


@pytest.mark.parametrize("call", [ns.sample, bias])
@pytest.mark.parametrize("runs", [None, 1])
def test_a_clamped_start_in_the_wrong_well_is_refused(call, runs):
    with pytest.raises(
        ns.NotConvergedError, match=r"budget.*the energy \(R-hat.*own until"
    ) as info:
        call(magnet(8), runs=runs, **WRONG_WELL)
    assert isinstance(info.value, RuntimeError)


def test_runs_go_on_until_they_have_left_the_wrong_well():
    options = {"clamp": [0], "start": "+-------", "temperature": 2}
    found = ns.sample(magnet(8), seed=0, **options)
    assert_follows(found, law(magnet(8), **options))
    assert found.burn_in * 10 == found.until > 1000
    again = ns.sample(magnet(8), until=found.until, seed=0, **options)
    assert again.means.equals(found.means)


def test_a_lattice_with_domain_walls_is_refused():
    """Two runs keep it quick. Some runs keep a stripe, and the rest choose a sign."""
    with pytest.raises(ns.NotConvergedError, match="4,096 of the means"):
        ns.sample(lattice(64), temperature=2, runs=2, seed=0)


def test_a_lattice_that_delay_slows_down_is_refused():
    options = {"temperature": 2.5, "links": ns.Links(3), "seed": 0}
    with pytest.raises(ns.NotConvergedError, match="144 of the means"):
        ns.sample(lattice(12), **options)
    assert not ns.sample(lattice(12), until=1000, **options).runs_agree


def test_runs_that_agree_on_the_energy_but_not_on_the_sign_are_refused():
    with pytest.raises(ns.NotConvergedError, match=r"disagree on 8 of the means.*two signs"):
        ns.sample(magnet(8), seed=0)


@pytest.mark.parametrize("runs", [32, 320])
def test_a_deep_well_that_random_starts_miss_is_noticed(runs):
    """Twenty neurons hold each other on, once the other twenty are off."""
    assembly = np.arange(40) % 2 == 0
    weights = np.where(np.outer(assembly, assembly), 1.0, -1.0)
    np.fill_diagonal(weights, 0)
    network = ns.Network(weights, 8, units="binary")
    assert network.energy(assembly) == -30
    short = ns.sample(network, until=1000, seed=0)
    assert short.runs_agree and short.energy > -1
    with pytest.raises(ns.NotConvergedError, match="the energy"):
        ns.sample(network, runs=runs, seed=0)


def test_every_setting_of_the_clamps_has_to_mix():
    """With neuron 0 low, the others are all low. With it high, they are a magnet with two wells."""
    network = magnet(7).weights.copy()
    network[0, 1:] = network[1:, 0] = 4
    network = ns.Network(network, 4)
    easy = ["-+-+-+-"] * 31
    assert ns.sample(network, clamp=0, start=easy, seed=0).until == 1000
    with pytest.raises(ns.NotConvergedError):
        ns.sample(network, clamp=0, start=[*easy, "+++++++"], seed=0)


def test_runs_that_are_clamped_apart_need_not_agree():
    options = {"clamp": "a", "start": ["+++", "---", "-+-"]}
    found = ns.sample(THREE, seed=0, **options)
    assert found.until == 1000
    assert_follows(found, law(THREE, **options))


@pytest.mark.parametrize("runs", [1, 2, 32])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"burn_in": 30},
        {"clamp": "b", "start": "-+-"},
        {"clamp": list("abc"), "start": "-+-"},
        {"clock": ns.Sweep()},
        {"clock": ns.Synchronous()},
        {"clock": ns.Periodic()},
        {"clock": ns.Order(list("abcb"), repeat=True)},
        {"links": ns.Links(ns.Exponential(0.5), loss=0.1)},
    ],
    ids=str,
)
def test_a_question_that_mixes_well_has_the_numbers_of_the_plain_time_average(options, runs):
    found = ns.sample(THREE, runs=runs, seed=0, **options)
    plain = ns.sample(THREE, runs=runs, seed=0, until=1000, **options)
    assert (found.energy, found.energy_error) == (plain.energy, plain.energy_error)
    assert found.frequencies.equals(plain.frequencies)
    assert found.runs_agree and plain.runs_agree


@pytest.mark.parametrize(
    "thresholds", [0, 3, 4.5, 50], ids=["even", "seldom", "hardly ever", "never"]
)
def test_thousands_of_means_raise_no_false_alarm(thresholds):
    network = ns.Network(sparse.csr_array((2000, 2000)), thresholds)
    assert ns.sample(network, runs=4, seed=0).until == 1000


@pytest.mark.parametrize("scale", [2.0**-700, 1, 2.0**900])
def test_the_scale_of_the_weights_does_not_change_r_hat(scale):
    network = ns.Network(scale * THREE.weights, scale * THREE.thresholds)
    found = ns.sample(network, temperature=scale, seed=0)
    assert found.r_hat == pytest.approx(ns.sample(THREE, seed=0).r_hat)


def test_r_hat_is_that_of_the_textbook():
    options = {"temperature": 0.4, "until": 320, "clock": ns.Synchronous(0.9)}
    found = ns.sample(THREE, runs=3, burn_in=0, seed=0, **options)
    runs = [ns.simulate(THREE, "random", seed=seed, **options) for seed in found.seeds]
    states = np.array([run.states(np.arange(320)) for run in runs])
    energies = THREE.energy(states.reshape(-1, 3)).reshape(3, 320, 1)
    draws = np.concatenate([energies, states], axis=2).reshape(6, 16, 10, 4).mean(axis=2)
    within, between = draws.var(axis=1, ddof=1).mean(axis=0), draws.mean(axis=1).var(axis=0, ddof=1)
    expected = np.sqrt((15 / 16 * within + between) / within).max()
    assert found.r_hat - 1 == pytest.approx(expected - 1, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clock": ns.Order([0, 1, 2])}, "last wake is at t = 3.*repeat=True"),
        ({"clock": ns.Order([0, 1], repeat=True)}, "neuron 'c' never wakes"),
        ({"clock": ns.Poisson([1, 0, 1])}, "neuron 'b' never wakes"),
        ({"clock": ns.Synchronous(0)}, "neuron 'a' never wakes"),
        ({"links": ns.Links(loss=1)}, "every message is lost"),
        ({"links": ns.Links(loss=1), "clamp": "a", "start": "+++"}, "every message is lost"),
    ],
)
def test_runs_that_can_never_forget_their_start_are_refused_by_name(options, message):
    with pytest.raises(ns.NotConvergedError, match=message):
        ns.sample(THREE, seed=0, **options)


def test_a_finite_order_is_never_averaged_past_its_end():
    clock = ns.Order(list(range(8)) * 200)
    with pytest.raises(ns.NotConvergedError, match="t = 1,600, where time ends"):
        ns.sample(magnet(8), clock=clock, seed=0)


@pytest.mark.parametrize("clock", [ns.Poisson(0.002), ns.Periodic(2000)], ids=str)
def test_a_slow_clock_gets_the_time_that_it_needs(clock):
    assert_follows(ns.sample(THREE, clock=clock, seed=0), law(THREE))


@pytest.mark.parametrize(
    "options",
    [
        {"until": 1000},
        {"temperature": 0},
        {"temperature": ns.Steps([0], [1])},
        {"start": ["+" * 8, "-" * 8]},
    ],
    ids=str,
)
def test_a_time_average_is_returned_and_shows_that_its_runs_disagree(options):
    found = ns.sample(magnet(8), seed=0, **options)
    assert (found.until, found.runs_agree) == (1000, False)
    assert found.r_hat > 2
    assert "runs disagree" in repr(found) and "runs disagree" in found._repr_html_()


def test_a_burn_in_alone_keeps_the_promise():
    with pytest.raises(ns.NotConvergedError):
        ns.sample(magnet(8), burn_in=200, **WRONG_WELL)
    found = ns.sample(THREE, burn_in=3000, seed=0)
    assert (found.burn_in, found.until) == (3000, 6000)


def test_jobs_do_not_change_how_long_it_goes_on():
    one, other = (ns.sample(magnet(5), temperature=1.5, seed=0, jobs=jobs) for jobs in (1, 3))
    assert one.until == other.until > 1000
    assert one.r_hat == other.r_hat
    assert one.frequencies.equals(other.frequencies)


def test_generated_magnets_are_within_their_errors_or_refused():
    """A field makes one well rare. One run then often misses it, and has too small an error."""
    returned = 0
    for seed, runs in itertools.product(range(30), [1, 32]):
        random = np.random.default_rng(seed)
        size, temperature = random.integers(3, 9), random.uniform(0.4, 1.2)
        signs = random.choice([-1, 1], size)
        weights = 2 / size * (np.outer(signs, signs) - np.eye(size))
        network = ns.Network(weights, signs * random.uniform(0, 0.6))
        try:
            found = ns.sample(network, temperature=temperature, runs=runs, seed=seed)
        except ns.NotConvergedError:
            continue
        assert_follows(found, law(network, temperature=temperature))
        returned += 1
    assert returned > 45


def test_bias_asks_for_equilibrium_from_any_start_and_marks_a_short_until():
    with pytest.raises(ns.NotConvergedError, match=r"delay=0\.0 and synchrony=0, no equilibrium"):
        bias(magnet(8), start="+" * 8, seed=0)
    assert not bias(magnet(8), until=1000, **WRONG_WELL)["runs_agree"].any()
    assert bias(THREE, delay=[0, 1], until=1000, seed=0)["runs_agree"].all()


def test_a_row_of_bias_that_goes_on_has_an_equally_long_floor():
    found = ns.sample(THREE, temperature=0.5, links=ns.Links(100), seed=0)
    assert found.until > 1000
    row = bias(THREE, temperature=0.5, delay=100, seed=0).iloc[0]
    assert row["distance"] == distance(found)
    assert row["floor"] == distance(ns.sample(THREE, temperature=0.5, until=found.until, seed=0))
