"""Time as whole ticks, so that times which are equal on paper are one instant."""

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints

# Divisible by a million and by every number up to 16, and 1e9 units still fit in 64 bits.
TICKS_PER_UNIT = 9_009_000_000
MAX_TIME = 1e9
MAX_TICK = int(MAX_TIME) * TICKS_PER_UNIT
SHORTEST_TIME = 1e-9  # of a period or an interval

_MILLION = 10**6
_EXACT_BELOW = 2**53


def to_ticks(times: ArrayLike) -> Ints:
    """The ticks nearest to times from 0 to MAX_TIME."""
    fractions, units = np.modf(np.asarray(times, float))
    # Past t = 500,000 a float is coarser than a tick; take the decimal that it stands for.
    millionths = np.rint(fractions * _MILLION)
    is_decimal = (units * _MILLION + millionths) / _MILLION == np.asarray(times)
    ticks = np.where(is_decimal, millionths / _MILLION, fractions) * TICKS_PER_UNIT
    return units.astype(np.int64) * TICKS_PER_UNIT + np.rint(ticks).astype(np.int64)


def to_tick(time: float) -> int:
    if time > 1e5:
        return int(to_ticks(time))
    return int(time) * TICKS_PER_UNIT + round(time % 1 * TICKS_PER_UNIT)  # the same, but quicker


def delay_ticks(delays: ArrayLike) -> Ints:
    """Rounded down, so that a message due at a wake on paper is not a tick late for it."""
    ticks, times = to_ticks(delays), np.asarray(delays, float)
    return ticks - (to_times(ticks) > times + 4 * np.spacing(times))


def to_times(ticks: Ints) -> Floats:
    """The floats nearest to the times of `ticks`."""
    if ticks.max(initial=0) < _EXACT_BELOW:
        return ticks / TICKS_PER_UNIT
    units, rest = np.divmod(ticks, TICKS_PER_UNIT)
    return np.where(ticks < _EXACT_BELOW, ticks / TICKS_PER_UNIT, units + rest / TICKS_PER_UNIT)


def to_time(tick: int) -> float:
    return int(tick) / TICKS_PER_UNIT


def duration(name: str, value: object, *, least: float = 0) -> float:
    """A user's time or length of time, checked."""
    return checks.number(name, value, least=least, most=MAX_TIME)


def checked_times(times: object) -> Floats:
    """A user's time or list of times."""
    return np.atleast_1d(checks.number_or_list("times", times, least=0, most=MAX_TIME))
