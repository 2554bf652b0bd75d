"""How close to zero a field must be to count as a tie.

0.1 + 0.2 - 0.3 is zero on paper, but not in floating point. So each neuron has a margin, and a
field within it is zero. Whole numbers are added up exactly, and need no margin.
"""

from typing import Any

import numpy as np

from neurosim._support.arrays import Flags, Floats
from neurosim._support.chunks import blocks
from neurosim.discrete.matrices import ROUNDING, Matrix, total_weights

EXACT_SUMS = 2.0**60  # a neuron's weights must add up to less, to be summed in 64-bit integers
DOUBLE_PRECISION = 2.0**-49  # eight units in the last place

_EXACT_FLOATS = 2.0**53
_NEGLIGIBLE = 1e-6


def precision_of(values: Any) -> float:
    """The relative error that numbers of this type may have from being rounded."""
    dtype = np.dtype(values.dtype)
    return max(DOUBLE_PRECISION, float(np.finfo(dtype).eps) if dtype.kind == "f" else 0.0)


def rounding_allowance(sizes: Floats) -> Floats:
    """Room for the errors of a longer calculation, for sums of these sizes.

    It is cut off for huge sums, such as those with penalties, so as not to hide their small terms.
    """
    return np.minimum(ROUNDING * sizes, _NEGLIGIBLE)


def margins_of(
    matrix: Matrix,
    divisor: int,
    thresholds: Floats,
    precisions: tuple[float, float] = (DOUBLE_PRECISION, DOUBLE_PRECISION),
) -> Floats:
    """The margin of each neuron. `precisions` are those of the weights and of the thresholds."""
    is_whole, cutoffs = thresholds % 1 == 0, np.abs(thresholds)
    if matrix.dtype.kind == "i" and matrix.dtype.itemsize <= 2 and is_whole.all():
        return np.zeros(len(thresholds))  # spares a pass over Hebb's matrix, which can be huge

    totals = total_weights(matrix)
    # The sum is an integer, but it meets the threshold as a float. One of them must be small.
    is_exact = _has_whole_weights(matrix) & (totals < EXACT_SUMS)
    is_exact &= np.minimum(totals / divisor, cutoffs) < _EXACT_FLOATS / divisor
    inexact = totals / divisor * ~is_exact
    errors = DOUBLE_PRECISION * inexact
    if precisions[0] > DOUBLE_PRECISION:  # such a wide margin must leave every weight a say
        narrow = np.minimum(precisions[0] * inexact, _smallest_weights(matrix) / divisor / 2)
        errors = np.maximum(errors, narrow)
    errors += precisions[1] * cutoffs
    sizes = totals / divisor + cutoffs
    allowances = rounding_allowance(sizes)
    is_meant = cutoffs > 4 * DOUBLE_PRECISION * sizes  # and not what rounding left of a zero
    allowances[is_meant] = np.minimum(allowances, cutoffs / 2)[is_meant]
    return np.where(is_exact & is_whole, 0.0, np.maximum(errors, allowances))


def check_margins(
    matrix: Matrix, divisor: int, thresholds: Floats, margins: Floats, precision: float
) -> None:
    """Refuse weights so large that a margin would hide a threshold, or a whole-number weight."""
    # A tiny threshold is what rounding left of a zero, as in `weights.sum(axis=1)`.
    least = max(_NEGLIGIBLE, precision**0.5)
    hidden = np.flatnonzero((least < np.abs(thresholds)) & (np.abs(thresholds) <= margins))
    if hidden.size:
        i = hidden[0]
        raise ValueError(
            f"the weights of neuron {i} are so large that their rounding errors, up to "
            f"{margins[i]:.3g}, would hide its threshold of {thresholds[i]:g}. Use smaller weights "
            f"or penalties, or whole numbers that add up to less than {EXACT_SUMS:.3g}"
        )
    if margins.max() * divisor < 1:
        return
    is_hidden = _smallest_weights(matrix) <= margins * divisor
    if (hidden := np.flatnonzero(is_hidden & _has_whole_weights(matrix))).size:
        raise ValueError(
            f"the weights and the threshold of neuron {hidden[0]} are too large to be added up "
            "exactly, and its smallest weight would be lost. Use smaller weights or penalties: "
            f"whole numbers that add up to less than {_EXACT_FLOATS:.3g} are always exact"
        )


def _has_whole_weights(matrix: Matrix) -> Flags:
    size = matrix.shape[0]
    if matrix.dtype.kind == "i":
        return np.ones(size, bool)
    if isinstance(matrix, np.ndarray):
        parts = (matrix[rows] for rows in blocks(size, size))
        return np.concatenate([(part == np.rint(part)).all(axis=1) for part in parts])
    return np.bincount(matrix.indices[matrix.data != np.rint(matrix.data)], minlength=size) == 0


def _smallest_weights(matrix: Matrix) -> Floats:
    size = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        parts = (np.abs(matrix[rows], dtype=float) for rows in blocks(size, size))
        return np.concatenate([part.min(axis=1, where=part > 0, initial=np.inf) for part in parts])
    smallest = np.full(size, np.inf)
    np.minimum.at(smallest, matrix.indices, np.abs(matrix.data, dtype=float))
    return smallest
