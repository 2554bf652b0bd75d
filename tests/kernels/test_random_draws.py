"""Draws are right, and the same bits whether Python or compiled code makes them."""

import math

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import assert_same_run

import neurosim as ns
from neurosim import kernels
from neurosim.discrete import seeds, ticks
from neurosim.kernels import jit

UNLIKELY = 1e-5


def test_draw_is_splitmix64():
    # The generator's published first outputs for the seed 0.
    assert [kernels.draw(0, k) for k in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@given(st.floats(1e-300, 1e300))
def test_log_is_accurate(number):
    assert kernels.log(number) == pytest.approx(math.log(number), rel=1e-15, abs=1e-300)


@given(strategies.settings())
def test_interpreted_and_compiled_kernels_give_the_same_run(monkeypatch, options):
    def run(steps):
        monkeypatch.setattr(jit, "INTERPRETED_STEPS", steps)
        result = ns.simulate(**options, engine="simpy")
        result.flips, result.trajectory, result.energy  # noqa: B018 (they are computed on demand)
        return result

    assert_same_run(run(math.inf), run(-1))


def test_interpreted_and_compiled_noise_agree_in_every_bit():
    keys, firsts, (slow, fast) = (
        seeds.streams([7]).noise,
        np.array([2**40]),
        np.empty((2, 1, 20_000)),
    )
    kernels.fill_logistic.__wrapped__(keys, firsts, slow)
    kernels.fill_logistic.compiled(keys, firsts, fast)
    assert (slow == fast).all()
    assert stats.kstest(fast[0], "logistic").pvalue > UNLIKELY


@pytest.mark.parametrize("gap", [0.3, 1e7, 2.0**51, 2.0**53, 1e19])
def test_interpreted_and_compiled_poisson_wakes_are_the_same(gap):
    """From gaps of under a tick to gaps whose sums would overflow."""
    rates, until = kernels.Rates(7, gap, np.empty(0), np.empty(0, int)), int(min(3000 * gap, 9e18))
    found = []
    for fill in (kernels.fill_poisson.__wrapped__, kernels.fill_poisson.compiled):
        counts, ticks, neurons = (
            np.zeros(1, int),
            np.zeros((1, 4000), int),
            np.zeros((1, 4000), "i4"),
        )
        start = seeds.streams([7]).clock, np.array([5]), np.array([0])
        assert fill(rates, *start, until, counts, ticks, neurons)
        found.append((ticks[0, : counts[0]].tolist(), neurons[0, : counts[0]].tolist()))
    assert found[0] == found[1]
    assert np.all(np.diff([0, *found[0][0], until + 1]) > 0)


def test_neighbouring_seeds_and_streams_are_unrelated():
    firsts = np.hstack([seeds.uniforms(keys, 2) for keys in seeds.streams(range(20_000))])
    assert stats.kstest(firsts.ravel(), "uniform").pvalue > UNLIKELY
    correlations = np.corrcoef(np.hstack([firsts[:-1], firsts[1:]]).T)
    assert np.abs(np.triu(correlations, 1)).max() < 5.5 / math.sqrt(len(firsts))


def test_shuffles_are_uniform():
    orders = seeds.shuffles(seeds.streams([0]).clock, 4, rounds=12_000).reshape(-1, 4)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > UNLIKELY


@given(st.integers(0, 10**15))
def test_six_place_decimals_are_exact_up_to_the_last_time(millionths):
    time, tick = millionths / 10**6, millionths * ticks.TICKS_PER_UNIT // 10**6
    assert ticks.to_tick(time) == ticks.to_ticks([time])[0] == tick
    assert ticks.to_time(tick) == ticks.to_times(np.array([tick]))[0] == time


@given(st.floats(0, 1e9))
def test_one_time_and_many_round_alike(time):
    assert ticks.to_tick(time) == ticks.to_ticks([time])[0]
