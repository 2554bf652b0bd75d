"""Oscillation in a signal from a random run, where no state recurs exactly."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage, signal, special

from neurosim._support import checks
from neurosim._support.arrays import Floats

_FALSE_ALARMS = 1e-4  # the chance that noise passes the first of the two tests
_PLAIN_TO_SEE = 0.8
_LEAST_POINTS, _MOST_POINTS = 12, 1 << 20


class Oscillation(NamedTuple):
    period: float
    amplitude: float  # half the distance from trough to peak of the average cycle
    regularity: float  # the correlation between the signal and itself a period later


def oscillation(
    values: "ArrayLike | pd.Series[float]", times: ArrayLike | None = None, *, skip: float = 0
) -> Oscillation | None:
    """The period and amplitude of a signal, or None if it is noise, constant, or merely settles.

    A signal oscillates if it resembles itself one period later more than noise would, and at least
    half as much two periods later. That needs three periods of a clean signal, and more of a noisy
    one.

    Parameters
    ----------
    values : Series indexed by time, or array
        Such as `run.overlaps(patterns)[0]`. Each value holds until the next.
    times : array, optional
        By default the Series' index, or 0, 1, 2, ...
    skip : number
        Ignore the signal before this time, while it approaches its cycle.
    """
    if (sampled := _on_a_grid(*_checked_signal(values, times, skip))) is None:
        return None
    levels, step = sampled
    waves = signal.detrend(levels)
    if waves.std() <= 1e-9 * np.abs(levels).max():
        return None
    if (found := _self_resemblance(waves)) is None:
        return None
    lag, regularity = found

    # The spectrum's peak gives the period to a fraction of a step.
    band = [0.8 / lag, min(0.5, 1.25 / lag)]
    points = 4096 + 4 * len(waves) // lag
    power = np.abs(
        signal.zoom_fft(waves * np.hanning(len(waves)), band, points, fs=1, endpoint=True)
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


def _on_a_grid(levels: Floats, when: Floats) -> tuple[Floats, float] | None:
    """Evenly spaced values and their step; None if there are too few to judge."""
    if len(when) < _LEAST_POINTS or when[0] == when[-1]:
        return None
    gaps = np.diff(when)
    if np.ptp(gaps) <= 1e-6 * gaps.mean():
        return levels, float(gaps.mean())
    grid, step = np.linspace(
        when[0], when[-1], min(max(4 * len(when), 4096), _MOST_POINTS), retstep=True
    )
    return levels[when.searchsorted(grid, "right") - 1], float(step)


def _self_resemblance(waves: Floats) -> tuple[int, float] | None:
    """The first lag at which the signal clearly comes back, and its correlation there."""
    count = len(waves)
    overlaps = np.arange(count, 0, -1)
    correlations = signal.correlate(waves, waves)[count - 1 :] / overlaps / waves.var()
    fallen = int(np.argmax(correlations < 0))
    later = correlations[fallen : count // 3 + 2]
    if not later.size or later.max() <= 0:
        return None
    # Multiples of the period correlate about as well, so take the first hump that comes close.
    rising = int(np.argmax(later >= 0.8 * later.max()))
    width = int(np.argmax(np.append(later[rising:], -1) < 0))
    lag = fallen + rising + int(later[rising : rising + width].argmax())
    regularity = min(float(correlations[lag]), 1.0)

    memory = 2 * (correlations[:fallen] ** 2).sum() - 1  # the steps that it takes to forget
    sigmas = -special.ndtri(_FALSE_ALARMS * memory / count)
    if regularity >= _PLAIN_TO_SEE:
        # Bartlett's formula gives the correlation that noise with this memory has by chance.
        evidence = np.arctanh(min(regularity, 0.999)) * np.sqrt(overlaps[lag] / memory)
    else:
        # A weak resemblance has to hold all along, as a few rare spikes can line up by chance.
        products = waves[lag:] * waves[:-lag]
        stretches = np.add.reduceat(products, np.arange(0, len(products), math.ceil(2 * memory)))
        evidence = stretches.sum() / np.linalg.norm(stretches)
    is_sustained = correlations[3 * lag // 2 : 5 * lag // 2 + 1].max() > regularity / 2
    return (lag, regularity) if evidence > sigmas and is_sustained and lag <= count / 3 else None


def _amplitude(levels: Floats, frequency: float) -> float:
    """Average the cycles by phase, following the phase as it drifts, so that noise cancels."""
    turns = frequency * np.arange(len(levels))
    beat = (levels - levels.mean()) * np.exp(-2j * np.pi * turns)
    beat = ndimage.uniform_filter1d(beat, round(4 / frequency), mode="constant")
    bins = int(np.clip(np.sqrt(len(levels)) / 2, 8, 64))
    phases = np.rint((turns + np.angle(beat) / (2 * np.pi)) * bins).astype(int) % bins
    weights = np.abs(beat)  # a lull has no phase to speak of
    totals = np.bincount(phases, weights)
    is_filled = totals >= np.average(totals, weights=totals) / 4
    return float(np.ptp(np.bincount(phases, weights * levels)[is_filled] / totals[is_filled]) / 2)
