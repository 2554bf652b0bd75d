"""Learning rules: from patterns to a network."""

import numpy as np

from neurosim.model.network import Network
from neurosim.model.states import StateLike, pattern_bits
from neurosim.model.weights import blocks

MAX_NEURONS = 32_768  # 1 GB of one-byte weights


def hebb(patterns: StateLike, *, units: str = "spin", tie: str = "high") -> Network:
    """Store patterns by Hebb's rule: w_ij is the sum of x_i * x_j over the patterns, divided by N.

    Parameters
    ----------
    patterns : (P, N) or (P, rows, columns) array, or a list of strings such as "+-+"
        Of -1 and 1, 0 and 1, or bools; a low value counts as -1 in the sum. A flat list is one
        pattern. Pictures give the network their `shape`.
    units, tie
        As for `Network`. The diagonal and the thresholds are zero.
    """
    bits = np.atleast_2d(pattern_bits("patterns", patterns)[0])
    count, size = len(bits), bits[0].size
    if size > MAX_NEURONS:
        raise ValueError(
            f"hebb links every pair of neurons, and takes at most {MAX_NEURONS:,}; got patterns of "
            f"{size:,} values. Use smaller patterns, or a sparse Network"
        )
    # Floats, because only they get a fast matrix product; these sums are exact in them.
    signs = (2 * bits.reshape(count, size) - 1).astype(np.float32 if count < 2**24 else float)
    sums = np.empty((size, size), np.min_scalar_type(-count - 1))
    for rows in blocks(size, size // 16):
        sums[rows] = signs[:, rows].T @ signs
    np.fill_diagonal(sums, 0)
    return Network(sums, units=units, tie=tie, shape=bits.shape[1:], divisor=size)
