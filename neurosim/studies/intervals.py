"""Confidence intervals for proportions."""

from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Floats


def tail_of(confidence: object) -> float:
    """The probability that a two-sided interval with this confidence leaves out on each side."""
    return (1 - checks.number("confidence", confidence, positive=True, most=1)) / 2


def clopper_pearson(hits: Any, total: Any, tail: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's exact interval for a probability, from `hits` in `total` trials."""
    from scipy.special import betaincinv  # slow to import, and most ensembles do not need it

    misses = total - hits
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, tail), 0)
    return low, np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1e-9), 1 - tail), 1)
