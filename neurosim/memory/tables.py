"""Patterns in a table, one to a row, as people and spreadsheets save them."""

import csv
import math
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurosim.kernels import Flags

_PIXELS = frozenset({-1.0, 0.0, 1.0})
_WORDS = {"true": 1.0, "false": 0.0}
_NOT_PIXELS = {"", "id", "index", "name", "label", "class", "pattern", "unnamed: 0"}


class _Row(NamedTuple):
    line: int
    cells: list[str]
    values: list[float | None]

    @property
    def pixels(self) -> int:
        return sum(map(self.values.count, _PIXELS))

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@lru_cache(maxsize=1024)
def _number(cell: str) -> float | None:
    try:
        return float(cell.lstrip("'").replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        return _WORDS.get(cell.lower())


def _split(line: str, separator: str) -> list[str]:
    """The cells of a line, less any empty ones at its end."""
    try:
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
        cells = line.split() if separator == " " else list(map(str.strip, next(reader)))
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: list[str]) -> str | None:
    """What separates the cells, or None if this is not a table."""
    sample = [line.strip() for line in lines if line.strip()][:50]
    # Commas come after the others, as they may be decimal commas.
    for separator in "\t;|, ":
        rows = [_split(line, separator) for line in sample]
        numbers = [[value for value in map(_number, row) if value is not None] for row in rows]
        rows_of_numbers = [values for values in numbers if len(values) > 1]
        if separator == " ":
            # Text art of ones and spaces has no low values, and a header line is no proof.
            if any({0, -1} & {*values} and {*values} <= _PIXELS for values in rows_of_numbers):
                return separator
        elif rows_of_numbers and 4 * sum(separator in line for line in sample) >= len(sample):
            return separator
    return None


def _is_numbering(values: list[float | None]) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ..., and long enough not to be pixels."""
    return 2 in values and any(values == [*range(k, k + len(values))] for k in (0, 1))


def _is_data(row: _Row, width: int) -> bool:
    """Lenient, so that a faulty pattern gets an error and is not skipped as a heading."""
    if _is_numbering(row.values) or (row.values[0] is None and _is_numbering(row.values[1:])):
        return False
    numbers = len(row.values) - row.values.count(None)
    return 2 * row.pixels > row.filled or (len(row.cells) == width and numbers > 0)


def _pixel_columns(rows: list[_Row], header: _Row | None) -> list[int]:
    """All but a margin, and the names or numbers that people put at either end."""
    width = len(rows[0].cells)
    titles = header.cells if header and len(header.cells) == width else ["?"] * width
    columns = list(range(width))

    def is_label(column: int) -> bool:
        values = [row.values[column] for row in rows]
        is_text = values.count(None) == len(rows) and (len(rows) > 1 or not rows[0].cells[column])
        return titles[column].lower() in _NOT_PIXELS or is_text or _is_numbering(values)

    for end in (0, -1):
        while len(columns) > 1 and is_label(columns[end]):
            columns.pop(end)
    return columns


def _marks(rows: list[_Row], columns: list[int]) -> Flags:
    values = np.array([row.values for row in rows], float)[:, columns]
    lows = values[(values == 0) | (values == -1)]
    low = lows[0] if lows.size else -1
    if (wrong := np.argwhere((values != 1) & (values != low))).size:
        row, column = rows[wrong[0, 0]], columns[wrong[0, 1]]
        cell, value = row.cells[column], row.values[column]
        is_grey = value is not None and math.isfinite(value) and value not in _PIXELS
        content = f"holds {cell!r}" if cell else "is empty"
        raise ValueError(
            f"line {row.line}, column {column + 1} {content}, but "
            "patterns must hold either -1 and 1, or 0 and 1"
            + (". Binarise grey levels first" if is_grey else "")
        )
    return values == 1


def parse(lines: list[str], separator: str, shape: tuple[int, ...] | None) -> Flags:
    """(P, N) marks; or (P, rows, columns) where `shape` says that the rows make up pictures."""
    split = ((number, _split(line, separator)) for number, line in enumerate(lines, 1))
    everything = [
        _Row(number, cells, list(map(_number, cells))) for number, cells in split if cells
    ]
    widths = Counter(len(row.cells) for row in everything if row.values.count(None) < row.filled)
    width = max(widths or [0], key=lambda width: (widths[width], width))
    rows = [row for row in everything if _is_data(row, width)]
    if not rows:
        raise ValueError("there are no patterns in it: no row holds -1 and 1, or 0 and 1")

    above = [row for row in everything if row.line < rows[0].line]
    header = above[-1] if above else None
    kept = {row.line for row in rows}
    for row in everything[len(above) :]:
        is_remark = row.cells[0].startswith("#") or (row.filled < width and not row.pixels)
        if row.line not in kept and not is_remark and (not header or row.cells != header.cells):
            raise ValueError(f"line {row.line} is neither a pattern nor a heading above them")
        if row.line in kept and len(row.cells) != width:
            raise ValueError(
                f"the file is ragged: line {row.line} has {len(row.cells)} values, "
                f"but other lines have {width}"
            )

    marks = _marks(rows, _pixel_columns(rows, header))
    breaks = [k for k, (row, below) in enumerate(pairwise(rows), 1) if below.line > row.line + 1]
    heights = set(np.diff([0, *breaks, len(rows)]).tolist())
    height, columns = max(heights), marks.shape[1]
    if shape == (height, columns) and len(heights) == 1:
        return marks.reshape(-1, height, columns)
    if shape is None and breaks and len(heights) == 1 and height > 1 and columns <= 3 * height:
        raise ValueError(
            f"the gap after line {rows[height - 1].line} may part pictures of {height} rows, "
            f"or each row may be a pattern. Say which with the shape ({height}, {columns}) or "
            f"({columns},)"
        )
    return marks
