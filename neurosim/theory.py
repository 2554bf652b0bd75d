"""Theoretical results for memories that store random patterns.

The *load* is the number of stored patterns divided by the number of neurons, N. Textbooks call it
alpha.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from neurosim._support import checks
from neurosim._support.arrays import Floats

_COLD = 1e-12  # a lower temperature changes no digit of a result
_LEAST_OVERLAP = 1e-6
# The trapezoid rule for means over the normal density, and over the density sech^2(x) / 2.
_NODES = np.linspace(-20, 20, 161)
_GAUSSIAN = special.softmax(-(_NODES**2) / 2)
_LOGISTIC = special.softmax(-2 * np.log(np.cosh(_NODES)))


def dense_capacity(size: int, power: int) -> float:
    """How many random patterns a dense associative memory holds with hardly any wrong bit.

    This is Krotov and Hopfield's N^(n-1) / (2 (2n - 3)!! ln N). At 100 neurons, about nine in ten
    of that many patterns are stable.

    Parameters
    ----------
    size : int
        The number of neurons, N.
    power : int
        The power n of `dense_memory`.

    Returns
    -------
    float
        It is infinite if it is too large for a float.

    Examples
    --------
    >>> [round(ns.theory.dense_capacity(100, power)) for power in (2, 3, 4)]
    [11, 362, 7238]
    """
    log_size = np.log(float(checks.whole_number("size", size, least=2)))
    n = checks.whole_number("power", power, least=2)
    log_double_factorial = special.gammaln(2 * n - 1) - special.gammaln(n) - (n - 1) * np.log(2)
    with np.errstate(over="ignore"):
        return float(np.exp((n - 1) * log_size - log_double_factorial) / (2 * log_size))


def gaussian_error(load: ArrayLike) -> Floats:
    """The probability that a stored bit is unstable under Hebb's rule, for large N.

    This is the signal-to-noise analysis, which takes the crosstalk to be Gaussian. It gives
    erfc(sqrt(1 / (2 * load))) / 2.

    Parameters
    ----------
    load : float or array
        Patterns per neuron.

    Returns
    -------
    float or array
        The expected `step_error` of `capacity`, for cues without noise.

    Examples
    --------
    >>> ns.theory.gaussian_error([0.138, 0.185]).round(4).tolist()
    [0.0036, 0.01]
    """
    return special.erfc(np.sqrt(0.5 / checks.numbers_within("load", load, positive=True))) / 2


def binomial_error(size: int, patterns: ArrayLike) -> Floats:
    """The exact probability that a stored bit is unstable under Hebb's rule, for `size` neurons.

    With N neurons and P patterns, the signal in a neuron's local field is N - 1. The crosstalk is
    a sum of (N - 1)(P - 1) random signs, so it has a binomial distribution. A field of zero counts
    as half an error.

    Parameters
    ----------
    size : int
        The number of neurons.
    patterns : int or array
        The number of stored patterns.

    Returns
    -------
    float or array

    Examples
    --------
    >>> print(ns.theory.binomial_error(100, 14).round(5))
    0.00289
    """
    others = checks.whole_number("size", size, least=2) - 1
    terms = others * (np.rint(checks.numbers_within("patterns", patterns, least=1)) - 1)
    balance = (terms - others) / 2  # with this many positive terms, the field is exactly zero
    below, at = stats.binom.cdf(balance, terms, 0.5), stats.binom.pmf(balance, terms, 0.5)
    return np.asarray(below - at / 2)[()]


def _load_at(y: float) -> float:
    """The load at which the replica-symmetric solution at temperature 0 has the overlap erf(y)."""
    return float((special.erf(y) / y - 2 / np.sqrt(np.pi) * np.exp(-y * y)) ** 2 / 2)


@cache
def _turning_point() -> float:
    return float(optimize.minimize_scalar(lambda y: -_load_at(y), bracket=(1, 1.5, 3)).x)


def _response(overlap: float, noise: float, temperature: float) -> tuple[float, float]:
    """A neuron's mean value in the field overlap + noise * z, for Gaussian z, and its slope.

    The mean is an integral over Gaussian crosstalk and logistic thermal noise. The wider of the two
    is integrated in closed form. What remains is smooth, so the trapezoid rule is very accurate.
    """
    if temperature >= noise:
        values = np.tanh((overlap + noise * _NODES) / temperature)
        return float(_GAUSSIAN @ values), float(_GAUSSIAN @ (1 - values**2) / temperature)
    scaled = (overlap + temperature * _NODES) / (noise * np.sqrt(2))
    slopes = np.sqrt(2 / np.pi) / noise * np.exp(-(scaled**2))
    return float(_LOGISTIC @ special.erf(scaled)), float(_LOGISTIC @ slopes)


def _warm_solution(noise: float, temperature: float) -> tuple[float, float]:
    """The overlap and the load of the retrieval state whose crosstalk has this standard deviation.

    The equations are m = <tanh((m + noise * z) / T)>, q = <tanh^2> and
    noise^2 = load q / (1 - C)^2, where C = (1 - q) / T is the slope of the first.
    """

    def excess(overlap: float) -> float:
        return _response(overlap, noise, temperature)[0] - overlap

    if excess(_LEAST_OVERLAP) <= 0:
        return 0.0, 0.0
    overlap = min(1.0, optimize.brentq(excess, _LEAST_OVERLAP, 2, xtol=1e-15))
    slope = _response(overlap, noise, temperature)[1]
    return overlap, (noise * (1 - slope)) ** 2 / (1 - temperature * slope)


@lru_cache(1024)
def _warm_turning_point(temperature: float) -> tuple[float, float]:
    """The crosstalk at the greatest load that has a retrieval state, and that load."""
    if temperature >= 1:
        return 0.0, 0.0
    # With more crosstalk than this, the only solution is m = 0.
    most = optimize.brentq(lambda noise: _response(0, noise, temperature)[1] - 1, 0, 1)
    best = optimize.minimize_scalar(
        lambda noise: -_warm_solution(noise, temperature)[1],
        bounds=(0, most),
        options={"xatol": 1e-9},
    )
    return float(best.x), -float(best.fun)


def critical_load(temperature: float = 0) -> float:
    """The load above which recall fails under Hebb's rule, for large N: about 0.138 at T = 0.

    This is the storage capacity in the replica-symmetric theory of Amit, Gutfreund and Sompolinsky.

    Parameters
    ----------
    temperature : float
        The capacity falls to 0 at a temperature of 1.

    Returns
    -------
    float

    Examples
    --------
    >>> round(ns.theory.critical_load(), 4), round(ns.theory.critical_load(0.4), 3)
    (0.1379, 0.081)
    """
    temperature = checks.number("temperature", temperature, least=0)
    if temperature < _COLD:
        return _load_at(_turning_point())
    return _warm_turning_point(temperature)[1]


def retrieval_overlap(load: ArrayLike, temperature: ArrayLike = 0) -> Floats:
    """The overlap at which a run from a stored pattern settles under Hebb's rule, for large N.

    It solves the replica-symmetric equations of Amit, Gutfreund and Sompolinsky. At a load of 0,
    which means a few patterns in a large network, they become m = tanh(m / T).

    Parameters
    ----------
    load : float or array
        Patterns per neuron.
    temperature : float or array
        As for `simulate`, with spins. Arrays of loads and temperatures are broadcast together.

    Returns
    -------
    float or array
        The overlap with the pattern, averaged over time. It is 0 above the critical load.

    Examples
    --------
    >>> ns.theory.retrieval_overlap([0.1, 0.137, 0.14]).round(2).tolist()
    [1.0, 0.98, 0.0]
    >>> ns.theory.retrieval_overlap(0, temperature=[0.5, 0.8, 1]).round(4).tolist()
    [0.9575, 0.7104, 0.0]
    """
    loads = checks.numbers_within("load", load, least=0)
    temperatures = checks.numbers_within("temperature", temperature, least=0)
    return np.vectorize(_retrieval_overlap, [float])(loads, temperatures)[()]


def _retrieval_overlap(load: float, temperature: float) -> float:
    if load > critical_load(temperature) or temperature >= 1:
        return 0.0
    if temperature >= _COLD:
        most = _warm_turning_point(temperature)[0]
        noise = optimize.brentq(lambda each: _warm_solution(each, temperature)[1] - load, 0, most)
        return _warm_solution(noise, temperature)[0]
    if not load:
        return 1.0
    return special.erf(optimize.brentq(lambda y: _load_at(y) - load, _turning_point(), load**-0.5))


def willshaw_connectivity(
    size: int, active: int, patterns: ArrayLike, *, auto: bool = False
) -> Floats:
    """The expected share of the weights that are 1 in a Willshaw memory of random patterns.

    Parameters
    ----------
    size : int
        The number of values in each input, and in each output.
    active : int
        The exact number of ones in each input, and in each output.
    patterns : int or array
        The number of stored pairs.
    auto : bool
        Whether each pattern is its own output (autoassociation). The diagonal is then counted too.

    Returns
    -------
    float or array

    Examples
    --------
    >>> print(ns.theory.willshaw_connectivity(256, 8, 710).round(2))
    0.5
    """
    size = checks.whole_number("size", size, least=2)
    share = checks.whole_number("active", active, least=0, most=size) / size
    count = checks.numbers_within("patterns", patterns, least=0)
    if not checks.flag("auto", auto):
        return 1 - (1 - share**2) ** count
    off_diagonal = 1 - (1 - share * (active - 1) / (size - 1)) ** count
    return (1 - (1 - share) ** count + (size - 1) * off_diagonal) / size


def willshaw_information(connectivity: ArrayLike) -> Floats:
    """The information that a Willshaw memory stores, in bits per weight.

    The formula, ln(c) * log2(1 - c), holds for large N and the best number of ones per pattern.
    Its maximum is ln 2, at a connectivity c of one half.

    Parameters
    ----------
    connectivity : float or array
        The share of the weights that are 1.

    Returns
    -------
    float or array

    Examples
    --------
    >>> print(ns.theory.willshaw_information(0.5).round(3))
    0.693
    """
    share = checks.numbers_within("connectivity", connectivity, least=0, most=1)
    inside = np.where((share > 0) & (share < 1), share, np.nan)
    return np.nan_to_num(np.log(inside) * np.log2(1 - inside))[()]
