"""The matrix of a quadratic function of bits, from a square table."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.problems.formats import matrices
from neurosim.problems.formats.files import MAX_SIDE, check_limit, lines_of
from neurosim.problems.formats.labels import empty_triangle, labelled
from neurosim.problems.formats.layout import read_sheet
from neurosim.results.storage import PathLike


class Quadratic(NamedTuple):
    matrix: Floats  # (n, n), as written
    names: tuple[str, ...]


def read_qubo(path: PathLike) -> Quadratic:
    """Read a square table. One triangle may be left empty, which stands for zeros."""
    with lines_of(path) as lines:
        table = labelled(read_sheet(lines), "square")
        check_limit(table.body.height, MAX_SIDE, "variables")
        body, names = matrices.squared(table, "a QUBO")
        matrix = body.numbers(optional=empty_triangle(body.is_blank))
        return Quadratic(np.nan_to_num(matrix), names)
