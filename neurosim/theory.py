"""What theory expects of memories that hold random patterns. A load is patterns per neuron."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from neurosim._support import checks
from neurosim._support.arrays import Floats


def gaussian_error(load: ArrayLike) -> Floats:
    """The chance that crosstalk makes a stored bit unstable under Hebb's rule, for large N."""
    return special.erfc(np.sqrt(0.5 / checks.numbers_within("load", load, positive=True))) / 2


def binomial_error(size: int, patterns: ArrayLike) -> Floats:
    """The same exactly, for `size` neurons. A tie counts as half an error.

    The signal is N - 1, and the crosstalk is a sum of (N - 1)(P - 1) fair signs.
    """
    others = checks.whole_number("size", size, least=2) - 1
    terms = others * (np.rint(checks.numbers_within("patterns", patterns, least=1)) - 1)
    balance = (terms - others) / 2  # so many helpful terms leave a field of zero
    below, at = stats.binom.cdf(balance, terms, 0.5), stats.binom.pmf(balance, terms, 0.5)
    return np.asarray(below - at / 2)[()]


def _load_at(y: float) -> float:
    """The replica-symmetric solution at temperature 0, whose overlap is erf(y)."""
    return float((special.erf(y) / y - 2 / np.sqrt(np.pi) * np.exp(-y * y)) ** 2 / 2)


@cache
def _turning_point() -> float:
    return float(optimize.minimize_scalar(lambda y: -_load_at(y), bracket=(1, 1.5, 3)).x)


def critical_load() -> float:
    """The load, about 0.138, at which recall collapses under Hebb's rule for large N."""
    return _load_at(_turning_point())


def retrieval_overlap(load: ArrayLike) -> Floats:
    """The overlap at which a run from a memory settles, after Amit, Gutfreund and Sompolinsky.

    It is 0 past the critical load.
    """

    def overlap(load: float) -> float:
        if load > critical_load():
            return 0.0
        return special.erf(
            optimize.brentq(lambda y: _load_at(y) - load, _turning_point(), load**-0.5)
        )

    return np.vectorize(overlap, [float])(checks.numbers_within("load", load, positive=True))[()]


def willshaw_connectivity(
    size: int, active: int, patterns: ArrayLike, *, auto: bool = False
) -> Floats:
    """The expected share of ones among the weights, if patterns have exactly `active` ones.

    With `auto`, each pattern is its own output, and the diagonal counts.
    """
    size = checks.whole_number("size", size, least=2)
    share = checks.whole_number("active", active, least=0, most=size) / size
    count = checks.numbers_within("patterns", patterns, least=0)
    if not checks.flag("auto", auto):
        return 1 - (1 - share**2) ** count
    off_diagonal = 1 - (1 - share * (active - 1) / (size - 1)) ** count
    return (1 - (1 - share) ** count + (size - 1) * off_diagonal) / size


def willshaw_information(connectivity: ArrayLike) -> Floats:
    """Bits held per weight, for large N and well-chosen sparsity: at most ln 2, at a half."""
    share = checks.numbers_within("connectivity", connectivity, least=0, most=1)
    inside = np.where((share > 0) & (share < 1), share, np.nan)
    return np.nan_to_num(np.log(inside) * np.log2(1 - inside))[()]
