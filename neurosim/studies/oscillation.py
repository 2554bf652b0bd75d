"""Detect oscillation in a signal from a random run, in which no state repeats exactly."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage, signal, special

from neurosim._support import checks
from neurosim._support.arrays import Floats

_FALSE_ALARM_RATE = 1e-4  # the probability that noise passes the test of significance
_STRONG_CORRELATION = 0.8
_LEAST_POINTS, _MOST_POINTS = 12, 1 << 20


class Oscillation(NamedTuple):
    """What `oscillation` measures. That function has an example.

    Attributes
    ----------
    period : float
    amplitude : float
        Half the distance from the lowest to the highest point of the average cycle.
    regularity : float
        The correlation between the signal and the same signal one period later.
    """

    period: float
    amplitude: float
    regularity: float


def oscillation(
    values: "ArrayLike | pd.Series[float]", times: ArrayLike | None = None, *, skip: float = 0
) -> Oscillation | None:
    """Measure the period and amplitude of a signal, or return None if it does not oscillate.

    The test uses the autocorrelation. One period later, the signal must correlate with itself more
    strongly than noise would. Two periods later, the correlation must still be at least half as
    strong. This needs three periods of a clean signal, and more of a noisy one. The peak of the
    spectrum then gives the period.

    Parameters
    ----------
    values : Series indexed by time, or array
        The signal, such as `run.overlaps(patterns)[0]`. Each value holds until the next.
    times : array, optional
        The time of each value. The default is the index of a Series, and otherwise 0, 1, 2, ...
    skip : float
        Ignore the signal before this time, while it is still approaching its cycle.

    Returns
    -------
    Oscillation or None
        The `period`, `amplitude` and `regularity`. None if the signal is noise, is constant, or
        only settles towards a value.

    Examples
    --------
    >>> times = np.arange(0, 100, 0.1)
    >>> wave = ns.oscillation(np.sin(2 * np.pi * times / 8), times)
    >>> round(wave.period, 1), round(wave.amplitude, 1)
    (8.0, 1.0)
    >>> ns.oscillation(np.exp(-times), times) is None
    True
    """
    if (sampled := _resample(*_checked_signal(values, times, skip))) is None:
        return None
    levels, step = sampled
    detrended = signal.detrend(levels)
    if detrended.std() <= 1e-9 * np.abs(levels).max():
        return None
    if (found := _autocorrelation_peak(detrended)) is None:
        return None
    lag, regularity = found

    # The spectrum's peak gives the period to a fraction of a step.
    band = [0.8 / lag, min(0.5, 1.25 / lag)]
    points = 4096 + 4 * len(detrended) // lag
    power = np.abs(
        signal.zoom_fft(detrended * np.hanning(len(detrended)), band, points, fs=1, endpoint=True)
    )
    frequency = np.linspace(band[0], band[1], points)[power.argmax()]
    return Oscillation(float(step / frequency), _amplitude(levels, frequency), regularity)


def _checked_signal(values: object, times: object, skip: float) -> tuple[Floats, Floats]:
    if isinstance(values, pd.DataFrame):
        raise TypeError("values must be one signal; pick a column, as in run.overlaps(patterns)[0]")
    levels = checks.numbers_within("values", values)
    index = values.index if times is None and isinstance(values, pd.Series) else None
    if isinstance(index, pd.RangeIndex) and index.name is None:
        raise ValueError(
            "this Series is indexed by row number, not by time. Pass times, or use "
            'set_index("time") on its frame; for evenly spaced values, pass an array'
        )
    if times is None:
        times = np.arange(levels.size) if index is None else index
    when = checks.numbers_within("times", times)
    if levels.ndim != 1 or when.shape != levels.shape or (np.diff(when) < 0).any():
        raise ValueError(
            "values and times must be flat and of one length, and times must not fall; "
            f"got shapes {levels.shape} and {when.shape}"
        )
    if checks.number("skip", skip):
        first = max(0, int(when.searchsorted(skip, "right")) - 1)
        return levels[first:], np.maximum(when[first:], skip)
    return levels, when


def _resample(levels: Floats, when: Floats) -> tuple[Floats, float] | None:
    """The signal at evenly spaced times, and their spacing. None if it is too short to judge."""
    if len(when) < _LEAST_POINTS or when[0] == when[-1]:
        return None
    gaps = np.diff(when)
    if np.ptp(gaps) <= 1e-6 * gaps.mean():
        return levels, float(gaps.mean())
    grid, step = np.linspace(
        when[0], when[-1], min(max(4 * len(when), 4096), _MOST_POINTS), retstep=True
    )
    return levels[when.searchsorted(grid, "right") - 1], float(step)


def _autocorrelation_peak(detrended: Floats) -> tuple[int, float] | None:
    """The lag and height of the first clear peak of the autocorrelation, or None if it has none."""
    count = len(detrended)
    pair_counts = np.arange(count, 0, -1)
    correlations = (
        signal.correlate(detrended, detrended)[count - 1 :] / pair_counts / detrended.var()
    )
    first_negative = int(np.argmax(correlations < 0))
    later = correlations[first_negative : count // 3 + 2]
    if not later.size or later.max() <= 0:
        return None
    # Multiples of the period correlate about as strongly as the period itself, so take the first
    # peak that is nearly as high as the highest.
    rising = int(np.argmax(later >= 0.8 * later.max()))
    width = int(np.argmax(np.append(later[rising:], -1) < 0))
    lag = first_negative + rising + int(later[rising : rising + width].argmax())
    regularity = min(float(correlations[lag]), 1.0)

    correlation_time = 2 * (correlations[:first_negative] ** 2).sum() - 1  # in steps
    sigmas = -special.ndtri(_FALSE_ALARM_RATE * correlation_time / count)
    if regularity >= _STRONG_CORRELATION:
        # Bartlett's formula gives the correlation that such noise would show by chance.
        evidence = np.arctanh(min(regularity, 0.999)) * np.sqrt(pair_counts[lag] / correlation_time)
    else:
        # A few rare spikes can line up by chance, so a weak correlation must hold in every part.
        products = detrended[lag:] * detrended[:-lag]
        stretches = np.add.reduceat(
            products, np.arange(0, len(products), math.ceil(2 * correlation_time))
        )
        evidence = stretches.sum() / np.linalg.norm(stretches)
    is_sustained = correlations[3 * lag // 2 : 5 * lag // 2 + 1].max() > regularity / 2
    return (lag, regularity) if evidence > sigmas and is_sustained and lag <= count / 3 else None


def _amplitude(levels: Floats, frequency: float) -> float:
    """The amplitude of the average cycle. Averaging over the cycles cancels the noise.

    The phase may drift, so it is tracked by complex demodulation, and values are binned by phase.
    """
    turns = frequency * np.arange(len(levels))
    demodulated = (levels - levels.mean()) * np.exp(-2j * np.pi * turns)
    demodulated = ndimage.uniform_filter1d(demodulated, round(4 / frequency), mode="constant")
    bins = int(np.clip(np.sqrt(len(levels)) / 2, 8, 64))
    phases = np.rint((turns + np.angle(demodulated) / (2 * np.pi)) * bins).astype(int) % bins
    weights = np.abs(demodulated)  # where the signal is weak, its phase is unreliable
    totals = np.bincount(phases, weights)
    is_filled = totals >= np.average(totals, weights=totals) / 4
    return float(np.ptp(np.bincount(phases, weights * levels)[is_filled] / totals[is_filled]) / 2)
