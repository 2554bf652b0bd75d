"""Learning rules: from patterns to a network without self-connections or thresholds."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from neurosim._support import checks, limits
from neurosim._support.arrays import Bits, Floats
from neurosim._support.chunks import blocks, product, run_in_thread
from neurosim.files.limits import shape_that_fits
from neurosim.files.wording import option
from neurosim.model.labels import labels_of
from neurosim.model.links import Links
from neurosim.model.network import Network
from neurosim.model.pathways import Pathway
from neurosim.model.pattern_network import MAX_HEBB_MATRIX, PatternNetwork, hebb_matrix
from neurosim.model.states import StateLike, pattern_bits

# For a matrix of real weights, which takes about 2.4 GB at its peak.
MAX_REAL_NEURONS = 10_000
# Patterns times neurons. Hebb's rule takes about 6 bytes for each, and the others up to 30.
MAX_VALUES, MAX_REAL_VALUES = 1_000_000_000, 200_000_000

_MOST_PROJECTED = 5000  # patterns, whose matrix of overlaps has to be inverted
_ROUNDING_NOISE = 1e-13
# Hebb's matrix is the faster form if it is small, or if there are many patterns for its size.
_SMALL_MATRIX, _NEURONS_PER_PATTERN = 4096, 64


def _signs(
    patterns: StateLike, rule: str, most: int, most_values: int
) -> tuple[Bits, dict[str, Any]]:
    """A row of -1 and 1 for each pattern, and what the network takes over from the patterns."""
    bits = np.atleast_2d(pattern_bits("patterns", patterns)[0])
    shape = bits.shape[1:]
    if bits[0].size > most:
        raise ValueError(
            f"{rule} links every pair of neurons, and has memory for at most {most:,}; got "
            f"patterns of {' x '.join(map(str, shape))} = {bits[0].size:,} values. Use smaller "
            f"ones: pictures fit if read with {option('shape', shape_that_fits(shape, most))}"
        )
    if bits.size > most_values:
        raise ValueError(
            f"{rule} has memory for patterns of {most_values:,} values in all; got {len(bits):,} "
            f"of {bits[0].size:,} each. Use fewer or smaller ones"
        )
    layout = {"shape": shape, "labels": labels_of(patterns), "reads_both_units": True}
    return 2 * bits.reshape(len(bits), -1) - 1, layout


def hebb(patterns: StateLike, *, units: str = "spin", tie: str = "high") -> Network:
    """Store patterns by Hebb's rule: w_ij is the sum of x_i * x_j over the patterns, divided by N.

    It holds about 0.138 N random patterns, and far fewer that resemble each other. A large network
    is held as its patterns, and builds its matrix only if something needs it.

    Parameters
    ----------
    patterns : (P, N) or (P, rows, columns) array, or a list of strings such as "+-+"
        Of -1 and 1, 0 and 1, or bools; a low value counts as -1 in the sum. A flat list is one
        pattern. Pictures give the network their `shape`.
    units, tie
        As for `Network`.

    Returns
    -------
    Network

    Examples
    --------
    >>> network = ns.hebb(["++++----", "+-+-+-+-"])
    >>> ns.simulate(network, "-+++----", seed=0).state.tolist()
    [1, 1, 1, 1, -1, -1, -1, -1]
    """
    signs, layout = _signs(patterns, "hebb", limits.NEURONS.most, MAX_VALUES)
    count, size = signs.shape
    if size > min(MAX_HEBB_MATRIX, max(_SMALL_MATRIX, _NEURONS_PER_PATTERN * count)):
        return PatternNetwork._of_patterns(signs, "hebb", units=units, tie=tie, **layout)
    return Network._of(hebb_matrix(signs), units=units, tie=tie, divisor=size, **layout)


def dense_memory(patterns: StateLike, power: int | str = 3, *, tie: str = "high") -> Network:
    """Store patterns in a dense associative memory, also called a modern Hopfield network.

    With m as the dot product of a pattern and the state, the energy is minus the sum of
    m^n / (n N^(n-1)) over the patterns (Krotov and Hopfield). With `power="exp"`, it is minus the
    logarithm of the sum of exp(m) (Demircigil and others). A neuron's local field is half of its
    energy gap: the energy with that neuron low, minus the energy with it high.

    Parameters
    ----------
    patterns : patterns
        As for `hebb`.
    power : int or "exp"
        The power n, from 2 up. A higher power holds more patterns. A power of 2 makes the same
        flips as `hebb`.
    tie : "high", "low" or "keep"
        As for `Network`.

    Returns
    -------
    Network
        With spin units. It has no matrix of weights, so whatever needs one is refused.

    Examples
    --------
    >>> patterns = np.random.default_rng(0).choice([-1, 1], (100, 100))
    >>> [int(ns.dense_memory(patterns, n).is_stable(patterns).sum()) for n in (2, 3, "exp")]
    [0, 100, 100]
    """
    signs, layout = _signs(patterns, "dense_memory", limits.NEURONS.most, MAX_VALUES)
    return PatternNetwork._of_patterns(signs, "dense_memory", power=power, tie=tie, **layout)


def storkey(patterns: StateLike, *, units: str = "spin", tie: str = "high") -> Network:
    """Store patterns one after another by Storkey's rule.

    Each adds (x_i x_j - x_i h_ji - h_ij x_j) / N to w_ij, where h_ij is the field at i from all
    neurons but i and j. Taking out what the network knows already makes room for more patterns.

    Parameters
    ----------
    patterns, units, tie
        As for `hebb`.

    Returns
    -------
    Network

    Examples
    --------
    >>> patterns = np.random.default_rng(0).choice([-1, 1], (20, 100))
    >>> bool(ns.storkey(patterns).is_stable(patterns).all())
    True
    """
    signs, layout = _signs(patterns, "storkey", MAX_REAL_NEURONS, MAX_REAL_VALUES)
    (count, size), seen = signs.shape, signs.astype(float)
    if count > 100 * size:
        raise ValueError(
            "Storkey's weights grow without bound, so it takes at most 100 patterns a neuron; "
            f"got {count:,} for {size:,}"
        )
    # A step is W <- (1 + 2/N) W + (x g' + g x') / N with g = x/2 - Wx, less its diagonal. Keeping
    # the vectors x and g, and multiplying out once, spares a pass over W for each pattern.
    partners, diagonal = np.zeros((count, size)), np.zeros(size)
    for index, pattern in enumerate(seen):
        old, old_partners = seen[:index], partners[:index]
        fields = (
            (old_partners @ pattern) @ old + (old @ pattern) @ old_partners - diagonal * pattern
        )
        old_partners *= 1 + 2 / size
        partners[index] = (pattern / 2 - fields) / size
        diagonal = (1 + 2 / size) * diagonal + 2 * pattern * partners[index]
    return _real_network(product(seen.T, partners), layout, units, tie)


def projection(
    patterns: StateLike, *, units: str = "spin", tie: str = "high", ridge: float = 0
) -> Network:
    """Store patterns by the projection (pseudoinverse) rule.

    The weights project a state onto the span of the patterns, so however alike they are, no field
    opposes one of them, if units are spins. Where two differ in a single neuron, its field is zero:
    use `tie="keep"`.

    Parameters
    ----------
    patterns, units, tie
        As for `hebb`.
    ridge : number
        The plain rule magnifies noise along the small differences between patterns. A ridge of a
        few hundredths, in W = X'(XX' + ridge * N)^-1 X, gives up the guarantee for wider basins.

    Returns
    -------
    Network
        Above 10,000 neurons, it is held as its patterns and has no matrix.

    Examples
    --------
    >>> patterns = np.random.default_rng(0).choice([-1, 1], (50, 100))
    >>> bool(ns.projection(patterns).is_stable(patterns).all())
    True
    """
    signs, layout = _signs(patterns, "projection", limits.NEURONS.most, MAX_REAL_VALUES)
    if signs.shape[1] > MAX_REAL_NEURONS:
        if not fits_projection(*signs.shape):
            raise ValueError(
                f"above {MAX_REAL_NEURONS:,} neurons, projection takes at most "
                f"{_MOST_PROJECTED:,} patterns; got {len(signs):,}. Use fewer or smaller ones"
            )
        options: Any = {"ridge": ridge, "units": units, "tie": tie} | layout
        return PatternNetwork._of_patterns(signs, "projection", **options)
    damping = checks.number("ridge", ridge, least=0, most=1e6) * signs.shape[1]
    floats = signs.astype(float)
    _, strengths, directions = run_in_thread(
        lambda: np.linalg.svd(floats, full_matrices=False), signs.size
    )
    spanning = strengths > strengths[0] * max(signs.shape) * np.finfo(float).eps
    gains, basis = 1 / (1 + damping / strengths[spanning] ** 2), directions[spanning]
    return _real_network(product(basis.T * gains / 2, basis), layout, units, tie)


def fits_projection(count: int, size: int) -> bool:
    is_small = size <= MAX_REAL_NEURONS or count <= _MOST_PROJECTED
    return is_small and count * size <= MAX_REAL_VALUES


def sequence(patterns: StateLike, *, strength: float, delay: float) -> Pathway:
    """The pathway that leads from each pattern to the next, and from the last to the first.

    These are the delayed synapses of Sompolinsky and Kanter, and of Kleinfeld. The weight from j to
    i is `strength / N` times the sum of x_i in the next pattern times x_j in this one.

    Parameters
    ----------
    patterns : patterns
        As for `hebb`, in the order in which to play them.
    strength : number
        Beside Hebb's weights, the network moves on if this is above about 1.
    delay : number
        It is about the time for which each pattern lasts.

    Returns
    -------
    Pathway

    Examples
    --------
    >>> patterns = np.random.default_rng(0).choice([-1, 1], (3, 200))
    >>> onward = ns.sequence(patterns, strength=2, delay=20)
    >>> run = ns.simulate(ns.hebb(patterns), patterns[0], pathways=[onward], until=60, seed=0)
    >>> run.overlaps(patterns, [15, 35, 55]).idxmax(axis=1).tolist()
    [1, 2, 0]
    """
    signs, layout = _signs(patterns, "sequence", MAX_REAL_NEURONS, MAX_REAL_VALUES)
    floats, factor = signs.astype(float), checks.number("strength", strength) / signs.shape[1]
    weights: Any = product(np.roll(floats, -1, axis=0).T, floats) * factor
    if labels := layout["labels"]:
        import pandas as pd  # slow to load, but labels mean that it is loaded already

        weights = pd.DataFrame(weights, labels, labels)
    return Pathway(weights, Links(delay=delay))


def _real_network(half: Floats, layout: dict[str, Any], units: str, tie: str) -> Network:
    """The network with the weights `half + half.T`, off the diagonal."""
    tiles = list(blocks(len(half), 512))  # all at once, NumPy would copy the whole matrix
    for rows, columns in combinations_with_replacement(tiles, 2):
        tile = half[rows, columns] + half[columns, rows].T
        # The margin for ties is relative to a neuron's weights, and cannot help if all are noise.
        tile[np.abs(tile) < _ROUNDING_NOISE] = 0
        half[rows, columns], half[columns, rows] = tile, tile.T
    np.fill_diagonal(half, 0)
    return Network._of(half, units=units, tie=tie, **layout)
