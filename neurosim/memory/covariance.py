"""The covariance rule, for patterns in which high and low values are not equally common."""

from neurosim._support import checks
from neurosim._support.chunks import product
from neurosim.memory.learning import MAX_REAL_NEURONS, MAX_REAL_VALUES, _real_network, _signs
from neurosim.model.network import Network
from neurosim.model.states import StateLike


def covariance(patterns: StateLike, *, activity: float | None = None, tie: str = "high") -> Network:
    """Store sparse or biased patterns by the covariance rule of Tsodyks and Feigelman.

    Let x be 0 or 1, and let a be the share of ones. Then w_ij is the sum of (x_i - a)(x_j - a) over
    the patterns, divided by N a (1 - a). Subtracting a removes what all patterns have in common,
    which is what makes Hebb's rule fail on them.

    The threshold of neuron i is 1/2 - a, plus a times the sum of its weights. In a stored pattern,
    the local field is then about +1/2 at the high neurons, and about -1/2 at the low ones.

    Parameters
    ----------
    patterns : (P, N) or (P, rows, columns) array, or a list of strings such as "0100"
        Of -1 and 1, 0 and 1, or bools, as for `hebb`.
    activity : float, optional
        The share a, above 0 and below 1. By default it is measured over all the patterns.
    tie : "high", "low" or "keep"
        As for `Network`.

    Returns
    -------
    Network
        It has binary units, and takes cues in either units.

    Examples
    --------
    >>> sparse = np.random.default_rng(0).random((20, 500)) < 0.1
    >>> int(ns.hebb(sparse).is_stable(sparse).sum())
    0
    >>> int(ns.covariance(sparse).is_stable(sparse).sum())
    20
    """
    signs, layout = _signs(patterns, "covariance", MAX_REAL_NEURONS, MAX_REAL_VALUES)
    highs, size = signs == 1, signs.shape[1]
    if activity is None:
        activity = float(highs.mean())
    elif not 0 < (activity := checks.number("activity", activity)) < 1:
        raise ValueError(f"activity must be above 0 and below 1; got {activity:g}")
    # If all values are equal, there is no variance, and the thresholds alone store the pattern.
    scale = size * activity * (1 - activity) or 1
    deviations = highs - activity
    half = product(deviations.T / (2 * scale), deviations)
    # A neuron's weights add up to its row of the whole product, less the diagonal.
    totals = 2 * (half.sum(axis=1) - half.diagonal())
    thresholds = 0.5 - activity + activity * totals
    return _real_network(half, layout | {"thresholds": thresholds}, "binary", tie)
