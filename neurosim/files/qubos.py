"""The matrix of a quadratic function of bits: from a square table, or from a list of terms."""

from typing import Any

import numpy as np

from neurosim.files.contents import Array, Entries, check_square
from neurosim.files.loading import Readable, loaded
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, pairs, squares
from neurosim.files.tables.sheet import Sheet, is_numbering


def read_qubo(given: Readable, options: Options) -> tuple[Any, Array | Entries]:
    """The matrix Q, dense or sparse, and the content that it was made from."""
    with loaded(given, "qubo", options) as (content, options):
        if isinstance(content, Sheet):
            content = _from_table(content, options)
        check_square(content, "a QUBO")
        return content.values if isinstance(content, Array) else content.summed(), content


def _from_table(sheet: Sheet, options: Options) -> Array | Entries:
    sheet, options, size = margins.without_size_line(sheet, options)
    # dimod writes its terms with spaces and no header. Over four rows of three are not a square.
    is_plain = sheet.separator == " " and not size and options.format is None
    is_coo = is_plain and sheet.width == 3 < sheet.height - 1 and _are_indices(sheet)
    if is_coo or pairs.is_list(sheet, options, {"matrix": "a matrix"}, _may_be_terms):
        return pairs.read(sheet, options)
    table = labels.labelled(sheet, "square", options)
    if terms := squares.unpivoted(table):
        return terms
    body, names = squares.squared(table, "a QUBO")
    margins.check_size(size, body.height, body.width)
    matrix = np.nan_to_num(body.numbers(optional=labels.empty_triangle(body.is_blank)))
    return Array(matrix, sheet.origin("a square table"), names, names)


def _are_indices(body: Sheet) -> bool:
    return bool(((body.values[:, :2] >= 0) & (body.values[:, :2] % 1 == 0)).all())


def _may_be_terms(body: Sheet) -> bool:
    """Three terms look like a 3 x 3 matrix. Terms have i <= j, and skip no variable."""
    indices = body.values[:, :2]
    is_ordered = bool((indices[:, 0] <= indices[:, 1]).all())
    return body.height > 2 and is_ordered and is_numbering(np.unique(indices))
