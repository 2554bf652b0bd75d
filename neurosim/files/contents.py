"""What a format gives: a full array, or a list of entries. A table gives a `Sheet` first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim._support.arrays import Floats
from neurosim.files.limits import MAX_CELLS, MAX_EDGES, MAX_VERTICES, check_limit
from neurosim.files.options import Options
from neurosim.files.wording import ambiguous

Kind = Literal["cities", "costs", "graph", "qubo", "patterns"]  # what the user wants to read
Names = tuple[str, ...]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Array:
    values: NDArray[Any]
    origin: str  # completes "read from ...", as in "a NumPy array"
    rows: Names | None = None
    columns: Names | None = None
    coordinates: Floats | None = None  # of cities, for drawing
    hint: str = ""  # tells of another reading that the user may have meant

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape


@dataclass(frozen=True)
class Entries:
    """Some entries of a matrix, such as the edges of a graph or the terms of a QUBO."""

    pairs: Indices  # (entries, 2): the row and the column of each, from 0
    values: Floats
    shape: tuple[int, int]
    origin: str
    rows: Names | None = None
    columns: Names | None = None
    lines: Indices | None = None  # where each entry stands in the file
    is_matrix: bool = False  # a sparse matrix, in which an absent entry usually means 0
    is_directed: bool = False  # an entry says nothing about the opposite direction
    maximize: bool = False  # of a QUBO
    offset: float = 0.0  # the constant term of a QUBO

    def __post_init__(self) -> None:
        check_limit(max(self.shape), MAX_VERTICES, "vertices or variables")
        check_limit(len(self.values), 2 * MAX_EDGES, "entries")

    def check_finite(self) -> None:
        if (wrong := ~np.isfinite(self.values)).any():
            raise ValueError(f"{self.name(*self.pairs[wrong.argmax()])} must have a finite value")

    def summed(self) -> "sparse.csr_array[np.float64]":
        """As a sparse matrix, in which repeated entries add up."""
        self.check_finite()
        return sparse.csr_array((self.values, tuple(self.pairs.T)), self.shape)

    def name(self, row: int, column: int) -> str:
        """Names an entry for a message, with its line if that is known."""
        first = self.rows[row] if self.rows else str(row + 1)
        second = self.columns[column] if self.columns else str(column + 1)
        if self.lines is None:
            return f"the pair {first!r}, {second!r}"
        line = self.lines[(self.pairs == (row, column)).all(axis=1)][-1]
        return f"the pair {first!r}, {second!r} (line {line})"

    def symmetric(self) -> "sparse.csr_array[np.float64]":
        """Each entry on both sides of the diagonal. One that is given both ways counts once."""
        given = self.summed()
        given.eliminate_zeros()
        back = given.T.tocsr()
        echoed = back.multiply(given.astype(bool))
        if (clashes := abs(echoed - echoed.T) > 1e-9 * abs(echoed)).nnz:
            start, end = (int(side[0]) for side in clashes.nonzero())
            raise ValueError(
                f"{self.name(start, end)} has the value {given[start, end]:.12g}, but "
                f"{self.name(end, start)} has {given[end, start]:.12g}. "
                "Both directions need the same value"
            )
        upper = sparse.triu(given + (back - echoed), format="csr")
        return sparse.csr_array(upper + sparse.triu(upper, 1).T)

    def filled(self) -> Floats:
        """As a full table of costs or distances, with NaN for each pair that is not listed."""
        if np.isnan(self.values).any():
            self.check_finite()
        table = np.full(self.shape, np.nan)
        table[*self.pairs.T] = self.values
        if (differs := table[*self.pairs.T] != self.values).any():
            pair = self.name(*self.pairs[differs.argmax()])
            raise ValueError(f"{pair} is listed twice, with different values. Keep one of them")
        return table

    def gap_value(self, options: Options, meaning: str) -> float:
        """What an absent cost or distance stands for. In a sparse matrix, the user must say."""
        if self.is_matrix and options.format not in ("matrix", "pairs"):
            doubt = "this sparse matrix leaves out some entries"
            raise ambiguous(doubt, "format", {"matrix": "zeros there", "pairs": meaning})
        return 0.0 if options.format == "matrix" else np.inf


def from_library(matrix: Any, origin: str) -> Array | Entries:
    """The content of a NumPy array or a SciPy sparse matrix."""
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"the array must hold real numbers or bools; got {matrix.dtype}")
    if not sparse.issparse(matrix):
        return Array(matrix, origin)
    listed = sparse.coo_array(cast(Any, matrix), dtype=float)
    listed.sum_duplicates()
    pairs = np.column_stack(listed.coords).astype(np.intp)
    return Entries(pairs, listed.data, (listed.shape[0], listed.shape[1]), origin, is_matrix=True)


def in_full(content: Array | Entries) -> Array:
    """With a zero for each absent entry."""
    if isinstance(content, Array):
        return content
    check_limit(content.shape[0] * content.shape[1], MAX_CELLS, "cells")
    return Array(content.summed().toarray(), content.origin, content.rows, content.columns)


def numbered(count: int, first: int = 1) -> Names:
    return tuple(map(str, range(first, first + count)))


def distinct(names: Iterable[str]) -> Names:
    """A missing name becomes its position, from 1. A second Ann becomes "Ann (2)"."""
    given = [name or str(number) for number, name in enumerate(names, 1)]
    taken, seen, result = set(given), Counter[str](), []
    for name in given:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return tuple(result)
