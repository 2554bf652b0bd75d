"""Who wakes when, read from the wake log of neurons that have nothing to decide."""

import numpy as np
import pytest
from scipy import stats
from support import assert_share

import neurosim as ns
from neurosim.studies.sweep.keys import key_of

UNLIKELY = 1e-5


def wake_log(clock, size, until, seed=0, **options):
    network = ns.Network(np.zeros((size, size)))
    options |= {"until": until, "stop_early": False, "record": "wakes", "seed": seed}
    return ns.simulate(network, "+" * size, clock=clock, **options).wake_log


def wakes(*arguments):
    return list(wake_log(*arguments)[["time", "neuron"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("rate", [1, [0.5, 0, 3, 1]])
def test_poisson_waits_are_exponential_and_never_coincide(rate):
    log = wake_log(ns.Poisson(rate), 4, 3000)
    assert (log["time"].diff().dropna() > 0).all()
    for neuron, own_rate in enumerate(np.broadcast_to(rate, 4)):
        waits = np.diff(log.loc[log["neuron"] == neuron, "time"], prepend=0)
        if own_rate:
            assert stats.kstest(waits * own_rate, "expon").pvalue > UNLIKELY
        else:
            assert not waits.size


def test_periodic_wakes_at_the_positive_times():
    expected = [(0.25, 2), (0.5, 0), (0.75, 2), (1, 0), (1.25, 1), (1.25, 2), (1.5, 0)]
    assert wakes(ns.Periodic([0.5, 1, 0.5], [0, 1.25, -0.25]), 3, 1.5) == expected


@pytest.mark.parametrize(("periods", "until"), [([0.1, 0.3], 0.3), ([1 / 3, 1], 1)])
def test_times_equal_on_paper_are_one_instant(periods, until):
    assert wakes(ns.Periodic(periods, phase=0), 2, until)[-2:] == [(until, 0), (until, 1)]


def test_random_phases_are_uniform_over_the_period():
    log = wake_log(ns.Periodic(2), 500, 4).groupby("neuron")["time"]
    assert stats.kstest(log.min() / 2, "uniform").pvalue > UNLIKELY
    np.testing.assert_allclose(log.max() - log.min(), 2)


def test_jitter_stretches_each_wait():
    log = wake_log(ns.Periodic(2, phase=0, jitter=0.25), 2, 3000)
    waits = log.groupby("neuron")["time"].diff().dropna()
    assert waits.between(1.5, 2.5).all()
    assert stats.kstest(waits, "uniform", (1.5, 1)).pvalue > UNLIKELY


def test_synchronous():
    assert wakes(ns.Synchronous(), 2, 2) == [(1, 0), (1, 1), (2, 0), (2, 1)]
    log = wake_log(ns.Synchronous(0.3), 2, 4000)
    assert (log["time"] % 1 == 0).all()
    assert_share(len(log), 8000, 0.3)
    assert_share(log["time"].duplicated().sum(), 4000, 0.3**2)


def test_sweep():
    assert wakes(ns.Sweep(), 3, 4 / 3) == [(1 / 3, 0), (2 / 3, 1), (1, 2), (4 / 3, 0)]
    log = wake_log(ns.Sweep(shuffle=True), 3, 600)
    assert log["time"].tolist() == [k / 3 for k in range(1, 1801)]
    orders, counts = np.unique(log["neuron"].to_numpy().reshape(-1, 3), axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_order():
    assert wakes(ns.Order([1, 1, 0]), 2, 9) == [(1, 1), (2, 1), (3, 0)]
    repeating = ns.Order([1, 0, 1], [0.5, 2, 2], repeat=True)
    assert wakes(repeating, 2, 4) == [(0.5, 1), (2, 0), (2, 1), (2.5, 1), (4, 0), (4, 1)]
    assert wakes(ns.Order([]), 2, 9) == wakes(ns.Order([], repeat=True), 2, 9) == []


def test_an_order_plays_its_lead_in_once_and_then_keeps_its_period():
    order = ns.Order([2, 0, 1], [1, 2.5, 3], repeat=True, lead_in=2)
    assert wakes(order, 3, 4) == [(1, 2), (2.5, 0), (3, 1), (3.5, 0), (4, 1)]
    order = ns.Order([2, 2, 0, 1], repeat=True, lead_in=2, period=3)
    assert wakes(order, 3, 9) == [(1, 2), (2, 2), (3, 0), (4, 1), (6, 0), (7, 1), (9, 0)]


def test_a_lead_in_is_no_part_of_a_cycle(simulate, pair, tmp_path):
    # The rivals flip together at first, in a way that would be a cycle if it went on.
    times = [*np.repeat(np.arange(1, 21), 2), 21, 22]
    order = ns.Order([0, 1] * 21, times, repeat=True, lead_in=20)
    run = simulate(pair, "++", clock=order)
    assert (run.outcome, run.time) == ("fixed_point", 21)
    run.save(tmp_path / "run")
    assert ns.load(tmp_path / "run").clock == order != ns.Order([0, 1] * 21, times, repeat=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lead_in": 1}, "repeat=True"),
        ({"period": 5}, "repeat=True"),
        ({"repeat": True, "lead_in": 3}, "no wake to repeat"),
        ({"repeat": True, "lead_in": 1, "period": 1.5}, "at least 2"),
        ({"repeat": True, "period": 0}, "period"),
        ({"repeat": True, "lead_in": -1}, "lead_in"),
    ],
)
def test_an_order_that_cannot_repeat_as_asked_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ns.Order([0, 1, 2], **options)


def test_a_neuron_that_wakes_only_in_the_lead_in_cannot_be_sampled():
    network, order = ns.Network(np.zeros((2, 2))), ns.Order([0, 1, 1], repeat=True, lead_in=1)
    with pytest.raises(ns.NotConvergedError, match="neuron 0 never wakes"):
        ns.sample(network, temperature=1, clock=order, seed=0)


def test_fields_added_later_leave_names_in_sweep_stores_alone():
    def name(*arguments, **options):
        return key_of({"clock": ns.Order([0, 1], None, True, *arguments, **options)}, 0)

    assert name() == name(0, None) == "888f76642fc5636d4d677c8e0a097036"  # from before `lead_in`
    assert len({name(), name(lead_in=1), name(period=2), name(1, 2)}) == 4


def test_clamped_neurons_still_wake():
    assert wake_log(ns.Sweep(), 2, 1, clamp=[0])["neuron"].tolist() == [0, 1]


@pytest.mark.parametrize(
    "clock", [ns.Poisson(), ns.Periodic(jitter=0.2), ns.Synchronous(0.5), ns.Sweep(True)], ids=repr
)
def test_links_and_temperature_leave_the_wakes_alone(clock):
    columns = ["time", "neuron"]
    plain = wake_log(clock, 5, 20)[columns]
    disturbed = wake_log(clock, 5, 20, links=ns.Links(ns.Exponential(1), 0.5), temperature=2)
    assert plain.equals(disturbed[columns])
    assert not plain.equals(wake_log(clock, 5, 20, seed=1)[columns])


@pytest.mark.parametrize(
    ("clock", "until"),
    [(ns.Poisson(1e-7), 1e9), (ns.Poisson(1e7), 1e-5), (ns.Periodic(1e7, jitter=0.5), 1e9)],
    ids=repr,
)
def test_extreme_rates_do_not_overflow(simulate, pair, clock, until):
    options = {"temperature": 1, "until": until, "links": ns.Links(ns.Exponential(1e9)), "seed": 0}
    run = simulate(pair, "++", clock=clock, **options)
    assert abs(run.wakes - 200) < 4.5 * 200**0.5
    assert run.flips["time"].is_monotonic_increasing
    assert 0 < run.flips["time"].min() < run.flips["time"].max() <= until


def test_settings_compare_by_value_and_print_as_they_are_written():
    assert ns.Poisson([1, 2]) == ns.Poisson(np.array([1.0, 2.0])) != ns.Poisson([1, 3])
    assert len({ns.Links(0.5), ns.Links(delay=0.5), ns.Links(np.ones((2, 2)))}) == 2
    assert (
        repr(ns.Links(ns.Uniform(0, 1), 0.25)) == "Links(delay=Uniform(low=0, high=1), loss=0.25)"
    )
    assert repr(ns.Order(["a", 1])) == "Order(neurons=['a', 1])"


def renewal_waits(distribution, **options):
    free, clock = ns.Network(np.zeros((5, 5))), ns.Renewal(distribution)
    run = ns.simulate(free, "+++++", clock=clock, record="wakes", stop_early=False, **options)
    times = run.wake_log.groupby("neuron")["time"]
    return run, times.diff().fillna(run.wake_log["time"])


def test_a_renewal_clock_draws_its_waits_from_the_distribution(tmp_path):
    distribution = stats.gamma(4, scale=0.25)
    run, waits = renewal_waits(distribution, until=1000, seed=0)
    for share in (0.1, 0.5, 0.9):
        assert_share((waits < distribution.ppf(share)).sum(), len(waits), share)
    run.save(tmp_path)
    assert ns.load(tmp_path).clock == run.clock != ns.Renewal(stats.gamma(4))
    assert ns.simulate(**ns.load(tmp_path).settings).wake_log.equals(run.wake_log)


def test_a_run_on_a_distribution_of_ones_own_is_saved_without_it(tmp_path):
    run, waits = renewal_waits(stats.rv_histogram(([1], [2, 3])), until=30, seed=0)
    assert waits.between(2, 3).all()
    run.save(tmp_path)
    assert ns.load(tmp_path).wake_log.equals(run.wake_log)
    with pytest.raises(ValueError, match="rv_histogram, which is not one of SciPy's named"):
        ns.simulate(**ns.load(tmp_path).settings)


@pytest.mark.parametrize("distribution", [stats.norm(1), stats.gamma, stats.expon(0, [1, 2]), 3])
def test_a_renewal_clock_needs_one_distribution_of_waits(distribution):
    with pytest.raises((TypeError, ValueError), match="distribution must be"):
        ns.Renewal(distribution)
