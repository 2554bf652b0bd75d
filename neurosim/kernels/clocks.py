"""The inner loops of the two clocks whose wakes follow from the wakes before them."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import NEVER, Floats, Ints, Keys, Neurons
from neurosim.kernels.jit import compiled_form_of, compiled_when_busy, shared, size_of_last
from neurosim.kernels.random import draw, take_logs, uniform
from neurosim.kernels.vectorised.vectors import element, load, running_total, store

_WIDTH = 16
_SHORT_GAP = 2.0**52  # no gap is over 37 times the mean, so a vector of them cannot overflow
_BLOCK = 1024  # wakes; the passes over them stay in the fastest cache


@shared
def nearest_tick(ticks: float) -> int:
    return int(min(ticks + 0.5, 9.2e18))


@shared
def later(tick: int, wait: int) -> int:
    """`tick + wait`, or NEVER where that would overflow."""
    return tick + min(wait, NEVER - tick)


class Rates(NamedTuple):
    size: int
    mean_gap: float  # ticks between two wakes anywhere in the network
    cumulative: Floats  # share of the wakes that go to neurons 0..i; empty if rates are equal
    guide: Ints  # guide[b] is the first neuron with a cumulative share above b / size


@shared
def _add_up_one_by_one(gaps: Ints, tick: int, until: int) -> int:
    for k in range(len(gaps)):
        if gaps[k] > until - tick:
            return k
        gaps[k] = tick = tick + int(gaps[k])
    return len(gaps)


def _add_up(gaps: Ints, tick: int, until: int, mean_gap: float) -> int:
    """Turn gaps into the ticks that follow `tick`. Returns how many of those are by `until`."""
    return _add_up_one_by_one(gaps, tick, until)


@compiled_form_of(_add_up)
def _add_up_in_vectors(gaps: Ints, tick: int, until: int, mean_gap: float) -> int:
    done = 0
    while done + _WIDTH <= len(gaps) and mean_gap < _SHORT_GAP:
        waits = running_total(load(gaps, done, _WIDTH))
        if element(waits, _WIDTH - 1) > until - tick:
            break
        store(gaps, done, waits + tick)
        done, tick = done + _WIDTH, tick + element(waits, _WIDTH - 1)
    return done + _add_up_one_by_one(gaps[done:], tick, until)


@compiled_when_busy(size_of_last)
def fill_poisson(
    rates: Rates,
    keys: Keys,
    firsts: Ints,
    previous: Ints,
    until: int,
    counts: Ints,
    ticks: Ints,
    neurons: Neurons,
) -> bool:
    """The wakes from number `firsts[run]` up to `until`; False if a row is too short for them.

    Independent Poisson clocks add up to a single one. `previous` is the tick of the wake before.
    """
    for run in range(len(keys)):
        key, tick, count, is_done = keys[run], int(previous[run]), 0, False
        while not is_done:
            # As many as are expected, in whole vectors.
            last = count + min(32 * (1 + int((until - tick) / rates.mean_gap) // 32), _BLOCK)
            first = int(firsts[run]) + count
            when, who = ticks[run, count:last], neurons[run, count:last]
            if not len(when):
                return False
            logs = when.view(np.float64)
            for k in range(len(when)):
                logs[k] = uniform(key, 2 * (first + k))
                who[k] = int(uniform(key, 2 * (first + k) + 1) * rates.size)
            take_logs(logs)
            for k in range(len(when)):
                when[k] = max(1, nearest_tick(-logs[k] * rates.mean_gap))
            done = _add_up(when, tick, until, rates.mean_gap)
            count, is_done = count + done, done < len(when)
            tick = int(when[-1])
            for k in range(len(who) if len(rates.cumulative) else 0):
                share, neuron = uniform(key, 2 * (first + k) + 1), rates.guide[who[k]]
                while rates.cumulative[neuron] <= share:
                    neuron += 1
                who[k] = neuron
        counts[run] = count
    return True


@compiled_when_busy(size_of_last)
def fill_periodic(
    periods: Ints, jitter: float, keys: Keys, after: int, until: int, due: Ints, codes: Ints
) -> bool:
    """Write `(tick - after) * size + neuron` for each wake up to `until`; False if out of room.

    `due` holds each neuron's next wake, and is moved past `until`.
    """
    size = len(periods)
    for run in range(len(keys)):
        count = 0
        for neuron in range(size):
            tick, period = int(due[run, neuron]), int(periods[neuron])
            while tick <= until:
                if tick > after:
                    if count == codes.shape[1]:
                        return False
                    codes[run, count] = (tick - after) * size + neuron
                    count += 1
                wait = period
                if jitter:
                    stretch = 1.0 + jitter * (2.0 * uniform(draw(keys[run], neuron), tick) - 1.0)
                    wait = max(1, nearest_tick(period * stretch))
                tick = later(tick, wait)
            due[run, neuron] = tick
    return True
