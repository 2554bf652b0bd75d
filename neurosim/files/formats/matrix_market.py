"""NIST's Matrix Market: one matrix, full ("array") or sparse ("coordinate")."""

import io
import re

import scipy.io

from neurosim._support.checks import show
from neurosim.files.contents import Array, Entries, from_library
from neurosim.files.limits import MAX_CELLS, MAX_EDGES, MAX_VERTICES, check_limit
from neurosim.files.options import Options
from neurosim.files.source import Source, library_errors

_WHOLE = r"[-+]?\d+"
_REAL = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)"


def recognises(source: Source) -> bool:
    return source.suffix == ".mtx" or source.has_line("%%?MatrixMarket")


def read(source: Source, options: Options) -> Array | Entries:
    data = "\n".join([*map(str.strip, source.lines), ""]).lstrip().encode()
    data = data.replace(b"+", b"")  # the format allows +1.5, but SciPy does not
    with library_errors("Matrix Market file"):
        rows, columns, count, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
    check_limit(max(rows, columns), MAX_VERTICES, "rows or columns")
    check_limit(count, MAX_CELLS if layout == "array" else 2 * MAX_EDGES, "entries")
    if field == "complex" or not rows * columns:
        raise ValueError(f"it must hold real numbers; got a {field} matrix of {rows} x {columns}")
    _check_entries(source.lines, layout, field)
    with library_errors("Matrix Market file"):
        matrix = scipy.io.mmread(io.BytesIO(data))
    return from_library(matrix, "a Matrix Market file")


def _check_entries(lines: list[str], layout: str, field: str) -> None:
    """SciPy reads as much of a line as it understands, so it would take 1,5 for 1."""
    value = {"pattern": [], "integer": [_WHOLE]}.get(field, [_REAL])
    parts = [_WHOLE, _WHOLE, *value] if layout == "coordinate" else value
    is_entry = re.compile(r"\s+".join(parts), re.IGNORECASE).fullmatch
    texts = enumerate(map(str.strip, lines), 1)
    entries = ((number, text) for number, text in texts if text and text[0] != "%")
    next(entries)  # the sizes
    for number, text in entries:
        if not is_entry(text):
            raise ValueError(
                f"line {number} holds {show(text)}, which is no entry of a Matrix Market file "
                f"of the type '{layout} {field}'"
            )
