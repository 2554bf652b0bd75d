"""The inner loops of the two clocks whose wakes follow from the wakes before them."""

from typing import NamedTuple

from neurosim._support.arrays import NEVER, Floats, Ints, Keys, Neurons
from neurosim.kernels.jit import compiled_when_busy, shared, size_of_last
from neurosim.kernels.random import draw, log, uniform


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
            last = count + 16 * (1 + int((until - tick) / rates.mean_gap) // 16)
            first = int(firsts[run]) + count
            when, who = ticks[run, count:last], neurons[run, count:last]
            if not len(when):
                return False
            for k in range(len(when)):
                when[k] = max(1, nearest_tick(-log(uniform(key, 2 * (first + k))) * rates.mean_gap))
                who[k] = int(uniform(key, 2 * (first + k) + 1) * rates.size)
            for k in range(len(when)):
                if when[k] > until - tick:
                    is_done = True
                    break
                when[k] = tick = tick + int(when[k])
                count += 1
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
