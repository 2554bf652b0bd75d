"""Checks on a matrix of weights, dense or sparse."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim._support import checks, limits
from neurosim._support.arrays import Floats
from neurosim._support.chunks import blocks

Matrix: TypeAlias = "NDArray[Any] | sparse.csc_array[Any]"

ROUNDING = 1e-12  # of a neuron's total weight: smaller differences are zero on paper
LARGEST = 1e290  # leaves room to add up weights without overflow


def entries(matrix: Matrix) -> NDArray[Any]:
    """The stored numbers, flat."""
    return matrix.ravel(order="K") if isinstance(matrix, np.ndarray) else matrix.data


def square_matrix(name: str, values: Any, least: float, most: float) -> Matrix:
    """A private, read-only copy: an array or a CSC matrix, of floats or signed integers."""
    given: Any = values if sparse.issparse(values) else checks.numeric_array(name, values)
    if given.ndim != 2 or given.shape[0] != given.shape[1] or not given.shape[0]:
        raise ValueError(
            f"{name} must be a square matrix, a row per neuron; got shape {given.shape}"
        )
    limits.NEURONS.check(given.shape[0])
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers; got {given.dtype}")
    matrix: Matrix
    if isinstance(given, np.ndarray):
        matrix = np.empty(given.shape, given.dtype if given.dtype.kind == "i" else float)
        for rows in blocks(len(given), len(given)):  # one copy of gigabytes would hold off Ctrl-C
            matrix[rows] = given[rows]
    else:
        # Entries given twice add up, which narrow integers might not survive.
        twice: Any = sparse.coo_array(given)
        is_wide = twice.dtype == np.int64 and np.abs(twice.data, dtype=float).sum() < 2**62
        data = twice.data if is_wide else twice.data.astype(float)
        matrix = sparse.csc_array((data, twice.coords), shape=twice.shape)
        matrix.eliminate_zeros()
    stored = entries(matrix)
    if stored.size and not least <= float(stored.min()) <= float(stored.max()) <= most:
        bad = ~((least <= stored) & (stored <= most))
        i, j = _position(matrix, int(bad.argmax()))
        checks.number(f"{name}[{i}, {j}]", matrix[i, j], least=least, most=most)
    return freeze(matrix)


def freeze(matrix: Matrix) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return checks.read_only(matrix)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        checks.read_only(array)
    return matrix


def _position(matrix: Matrix, entry: int) -> tuple[int, int]:
    if isinstance(matrix, np.ndarray):
        return divmod(entry, len(matrix))
    return int(matrix.indices[entry]), int(np.searchsorted(matrix.indptr, entry, "right")) - 1


def total_weights(matrix: Matrix) -> Floats:
    """Each neuron's sum of |w|."""
    size = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        parts = [np.abs(matrix[rows], dtype=float).sum(axis=1) for rows in blocks(size, size)]
        return np.concatenate(parts)
    return np.bincount(matrix.indices, np.abs(matrix.data, dtype=float), size).astype(float)


def is_symmetric(matrix: Matrix) -> bool:
    if not isinstance(matrix, np.ndarray):
        return not (matrix - matrix.T).count_nonzero()
    tiles = list(blocks(len(matrix), 512))  # reading whole columns would be several times slower
    return all(
        np.array_equal(matrix[rows, columns], matrix[columns, rows].T)
        for index, rows in enumerate(tiles)
        for columns in tiles[index:]
    )


def symmetric_part(matrix: Matrix) -> Matrix:
    floats: Any = matrix.astype(float)
    return square_matrix("weights", (floats + floats.T) / 2, -LARGEST, LARGEST)


def enforce_strict(matrix: Matrix, divisor: int, margins: Floats) -> Matrix:
    """Refuse weights that break the convergence theorems."""
    allow = "or pass strict=False to break the convergence theorems on purpose"
    if (looped := np.flatnonzero(matrix.diagonal())).size:
        i = looped[0]
        raise ValueError(
            f"weights must have a zero diagonal; got weights[{i}, {i}] = {matrix[i, i] / divisor}. "
            f"Set the diagonal to 0, {allow}"
        )
    return even_out(matrix, divisor, f"Use (w + w.T) / 2, {allow}", margins)


def even_out(matrix: Matrix, divisor: int, advice: str, margins: Floats | None = None) -> Matrix:
    """A matrix that is symmetric but for rounding, made exactly so. Any other is refused."""
    if is_symmetric(matrix):
        return matrix
    margins = ROUNDING * total_weights(matrix) if margins is None else margins * divisor
    wide = matrix.astype(np.int64) if matrix.dtype.kind == "i" else matrix
    gaps = sparse.coo_array(wide - wide.T)
    rows, columns = gaps.coords
    beyond = np.abs(gaps.data) > np.minimum(margins[rows], margins[columns])
    if beyond.any():
        i, j = sorted((rows[beyond.argmax()], columns[beyond.argmax()]))
        raise ValueError(
            f"weights must be symmetric; got weights[{i}, {j}] = {matrix[i, j] / divisor} but "
            f"weights[{j}, {i}] = {matrix[j, i] / divisor}. {advice}"
        )
    return symmetric_part(matrix)
