"""Patterns in a table, one to a row, as people and spreadsheets save them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Flags
from neurosim.files.text import SEPARATORS, plain_signs, split_cells

_PIXELS = frozenset({-1.0, 0.0, 1.0})
WIDEST_PICTURE = 6  # times its height; anything wider is taken for flat patterns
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
        return float(plain_signs(cell).replace(",", "."))
    except ValueError:
        return _WORDS.get(cell.lower())


def _split(line: str, separator: str) -> list[str]:
    """The cells of a line, less any empty ones at its end."""
    cells = split_cells(line, separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: list[str]) -> str | None:
    """What separates the cells, or None if this is not a table."""
    sample = [line.strip() for line in lines if line.strip()][:50]
    for separator in SEPARATORS:
        rows = [_split(line, separator) for line in sample]
        numbers = [_numbers_in(list(map(_number, row))) for row in rows]
        tabular = [
            values
            for values, row in zip(numbers, rows, strict=True)
            if len(values) > 1 and (separator != " " or 2 * len(values) > len(row))
        ]
        if separator == " ":
            # Text art of ones and spaces has no low values, and a header line is no proof.
            if any({0, -1} & {*values} and {*values} <= _PIXELS for values in tabular):
                return separator
        elif tabular and 4 * sum(separator in line for line in sample) >= len(sample):
            return separator
    return None


def _numbers_in(values: list[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _is_numbering(values: Sequence[float | None]) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ..., and long enough not to be pixels."""
    return 2 in values and any(values == [*range(k, k + len(values))] for k in (0, 1))


def _pixel_words(text: str) -> list[bool]:
    """For each word, however they are separated, whether it is a pixel's value."""
    return [_number(word) in _PIXELS for word in re.findall(r"[^\s,;|:\"()\[\]{}]+", text)]


def _is_data(row: _Row, width: int) -> bool:
    """Lenient, so that a faulty pattern gets an error and is not skipped as a heading."""
    numbers = _numbers_in(row.values)
    is_like_the_rest = len(row.cells) == width and bool(numbers)
    return not _is_numbering(numbers) and (2 * row.pixels > row.filled or is_like_the_rest)


def _check_skippable(row: _Row, header: _Row | None, width: int, first_line: int) -> None:
    """Titles, headings and remarks may be skipped, but nothing that might be a pattern."""
    words = _pixel_words(" ".join(row.cells))
    if sum(words) > max(1, len(words) / 2) and not _is_numbering(_numbers_in(row.values)):
        raise ValueError(f"line {row.line} has other separators or quotes than the other patterns")
    is_remark = row.cells[0].startswith("#") or (row.filled < width and not row.pixels)
    if row.line > first_line and not is_remark and (not header or row.cells != header.cells):
        raise ValueError(f"line {row.line} is neither a pattern nor a heading above them")


def _pixel_columns(rows: list[_Row], header: _Row | None) -> list[int]:
    """All but a margin, and the names or numbers that people put at either end."""
    columns = list(range(len(rows[0].cells)))
    titles = header.cells if header else []
    if header and len(titles) == len(columns) - 1 and _is_numbering(header.values):
        titles = ["", *titles]  # as pandas prints a frame

    def is_label(column: int) -> bool:
        cells, values = [row.cells[column] for row in rows], [row.values[column] for row in rows]
        is_titled = len(titles) == len(rows[0].cells) and titles[column].lower() in _NOT_PIXELS
        # Names differ, and are not pixels with something stuck to them, such as "[1" or "A: 0".
        are_names = not _numbers_in(values) and len(set(cells)) > 1
        are_names = are_names and not all(any(_pixel_words(cell)) for cell in cells)
        return is_titled or are_names or not any(cells) or _is_numbering(values)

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

    header = next((row for row in reversed(everything) if row.line < rows[0].line), None)
    kept = {row.line for row in rows}
    for row in everything:
        if row.line not in kept:
            _check_skippable(row, header, width, rows[0].line)
        elif len(row.cells) != width:
            raise ValueError(
                f"the file is ragged: line {row.line} has {len(row.cells)} values, "
                f"but other lines have {width}"
            )
    return _as_pictures_if_meant(_marks(rows, _pixel_columns(rows, header)), rows, shape)


def _as_pictures_if_meant(marks: Flags, rows: list[_Row], shape: tuple[int, ...] | None) -> Flags:
    """Gaps between rows may be stray empty lines, or may part pictures."""
    breaks = [k for k, (row, below) in enumerate(pairwise(rows), 1) if below.line > row.line + 1]
    heights = np.diff([0, *breaks, len(rows)])
    height, width = int(heights.max()), marks.shape[1]
    if shape == (height, width) and (heights == height).all():
        return marks.reshape(-1, height, width)
    if shape is None and (heights > 1).sum() > 1 and width <= WIDEST_PICTURE * height:
        raise ValueError(
            f"the gap after line {rows[breaks[0] - 1].line} may part pictures, or each row may be "
            f"a pattern. Say which with the shape ({height}, {width}) or ({width},)"
        )
    return marks
