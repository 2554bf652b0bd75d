"""A grid of cells that know their place in the file, and the numbers in them."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Flags, Floats
from neurosim._support.checks import show
from neurosim.files.contents import Indices
from neurosim.files.limits import MAX_CELLS, check_limit
from neurosim.files.tables.numerals import CURRENCY, read_number
from neurosim.files.wording import ambiguous

_INFINITY = ("inf", "∞", "infinity")
_NO_VALUE = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "na", "nan", *_INFINITY}
_CONTROL = re.compile(r"\s*[\x00-\x1f\x7f-\xa0\u202f\ufeff]")


class _Codes(dict[str, int]):
    """Gives each distinct cell a number, its code. The empty cell has the code 0."""

    def __init__(self) -> None:
        self.texts = [""]
        self[""] = 0

    def __missing__(self, cell: str) -> int:
        # Names get printed, so they must hold no control characters for a terminal.
        text = cell if cell.isprintable() else _CONTROL.sub(" ", cell)
        if (text := unicodedata.normalize("NFC", text).strip()) != cell:
            code = self[text]
        else:
            code = len(self.texts)
            self.texts.append(text)
        self[cell] = code
        return code


@dataclass(frozen=True)
class Sheet:
    """Each distinct cell is read only once. `codes` holds its position in the next four arrays."""

    codes: NDArray[np.int32]  # (rows, columns)
    texts: NDArray[np.object_]
    with_point: Floats  # the value if the decimal mark is a point, or NaN
    with_comma: Floats
    words: Flags  # whether it is neither a number nor a mark for no value, such as a dash
    lines: Indices  # the number of each row in the file, from 1
    columns: Indices
    separator: str  # empty if the cells were never text, as in a workbook
    container: str  # such as "a DataFrame"; empty for text

    @classmethod
    def of(
        cls, rows: Iterable[tuple[int, Sequence[str]]], separator: str, container: str = ""
    ) -> "Sheet":
        """From rows of cells, each with its line number. Short rows are padded."""
        codes, cells, lengths, lines = _Codes(), array("i"), array("i"), array("i")
        for line, row in rows:
            if row:
                cells.extend(map(codes.__getitem__, row))
                lengths.append(len(row))
                lines.append(line)
        width = max(lengths, default=0)
        check_limit(len(lines) * width, MAX_CELLS, "cells")
        grid = np.zeros((len(lines), width), np.int32)
        grid[np.arange(width) < np.asarray(lengths)[:, None]] = cells
        texts = np.array(codes.texts, object)
        point = np.fromiter(map(read_number, texts), float, len(texts))
        comma = np.where(["." in text for text in texts], np.nan, point)
        may_differ = re.compile(r",|\.\d{3}(?!\d)").search  # a point groups only three digits
        for code in [code for code, text in enumerate(texts) if may_differ(text)]:
            comma[code] = read_number(texts[code], ",")
        words = np.isnan(point) & np.isnan(comma)
        words[words] = [text.lower() not in _NO_VALUE for text in texts[words]]
        places = np.asarray(lines, np.intp), np.arange(1, width + 1)
        return cls(grid, texts, point, comma, words, *places, separator, container)

    def part(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Sheet":
        codes = self.codes[rows][:, columns]
        return replace(self, codes=codes, lines=self.lines[rows], columns=self.columns[columns])

    def trimmed(self) -> "Sheet":
        """Without its empty rows and columns."""
        if not self.codes.any():
            raise ValueError("there is no table in it")
        return self.part(self.codes.any(axis=1), self.codes.any(axis=0))

    def with_decimal_mark(self, mark: str | None) -> "Sheet":
        values = self.with_point if mark == "." else self.with_comma
        return replace(self, with_point=values, with_comma=values) if mark else self

    @property
    def transposed(self) -> "Sheet":
        """Lets a rule for rows work on columns. Do not use it to describe a cell."""
        return replace(self, codes=self.codes.T, lines=self.columns, columns=self.lines)

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def values(self) -> Floats:
        """NaN where there is no number. Use these to find the layout, and `numbers` for data."""
        point, comma = self.with_point[self.codes], self.with_comma[self.codes]
        return np.where(np.isnan(point), comma, point)

    @property
    def is_number(self) -> Flags:
        return ~(np.isnan(self.with_point) & np.isnan(self.with_comma))[self.codes]

    @property
    def is_word(self) -> Flags:
        return self.words[self.codes]

    @property
    def is_blank(self) -> Flags:
        """Empty, or a mark such as a dash that stands for no value."""
        return ~(self.is_number | self.is_word)

    @property
    def is_filled(self) -> Flags:
        return self.codes != 0

    @property
    def is_digits(self) -> Flags:
        return np.array([text.lstrip("-").isdigit() for text in self.texts])[self.codes]

    @property
    def worded(self) -> Flags:
        """Which columns hold mostly words. One mistyped number does not make a column of names."""
        return np.asarray(self.is_word.sum(axis=0) > self.is_number.sum(axis=0))

    @property
    def is_hollow(self) -> bool:
        """Whether it is square, with only zeros or gaps on its diagonal."""
        return self.height == self.width and not np.nan_to_num(self.values.diagonal()).any()

    @property
    def is_mirrored(self) -> bool:
        """Whether it is hollow, and is symmetric or one triangle."""
        if not self.is_hollow or (self.is_word & ~np.eye(self.height, dtype=bool)).any():
            return False
        values = np.nan_to_num(self.values)
        return bool((values == values.T).all() or empty_triangle(self.is_blank).any())

    def is_distinct(self, column: int) -> bool:
        return len(np.unique(self.codes[:, column])) == self.height > 1

    @property
    def lengths(self) -> Indices:
        """The number of filled cells in each row."""
        return self.is_filled.sum(axis=1)

    @property
    def extents(self) -> Indices:
        """The number of cells in each row, up to its last filled one."""
        return self.width - self.is_filled[:, ::-1].argmax(axis=1)

    def row(self, row: int) -> list[str]:
        return self.texts[self.codes[row]].tolist()

    def column(self, column: int) -> list[str]:
        return self.texts[self.codes[:, column]].tolist()

    def origin(self, layout: str) -> str:
        return f"{layout} in {self.container}" if self.container else layout

    def line(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def describe(self, row: int, column: int) -> str:
        text = self.texts[self.codes[row, column]]
        content = f"holds {show(text)}" if text else "is empty"
        return f"{self.line(row)}, column {self.columns[column]} {content}"

    def _first(self, cells: Flags) -> str:
        return self.describe(*divmod(int(cells.argmax()), self.width))

    def forbid(self, wrong: Flags, rule: str) -> None:
        if wrong.any():
            raise ValueError(f"{self._first(wrong)}, but {rule}")

    def numbers(
        self, optional: Flags | bool = False, *, small: bool = False, infinite: bool = False
    ) -> Floats:
        """The values, all read with the same decimal mark.

        An `optional` cell without a number gives NaN. `small` numbers, such as degrees, have no
        thousands to separate. With `infinite`, a cell may hold "inf".
        """
        is_number = self.is_number
        is_infinite = np.zeros_like(is_number)
        if infinite:
            is_infinite[~is_number] = [
                text.lower() in _INFINITY for text in self.texts[self.codes[~is_number]]
            ]
        self.forbid(~(is_number | optional | is_infinite), "a finite number must stand there")
        return np.where(is_infinite, np.inf, self._with_one_mark(is_number, small))

    def _with_one_mark(self, is_number: Flags, small: bool) -> Floats:
        point, comma = self.with_point[self.codes], self.with_comma[self.codes]
        needs_comma, needs_point = is_number & np.isnan(point), is_number & np.isnan(comma)
        if needs_comma.any():
            self.forbid(needs_point, f"{self._first(needs_comma)}. Use one decimal mark throughout")
            return comma
        unsure = is_number & (point != comma)  # such as 1.234 and 1,234
        if needs_point.any() or not unsure.any():
            return point
        if small:
            return np.where(np.abs(comma) < np.abs(point), comma, point)
        text = self.texts[self.codes[unsure][0]]
        # Three decimals would be on every number, and money does not have three.
        looks_grouped = bool(CURRENCY.search(text) or (np.abs(point[~unsure]) > 0).any())
        if "." in text:
            if self.separator in ("", ",", " ") or not (self.separator == ";" or looks_grouped):
                return point
        elif self.separator == "," and looks_grouped:
            return point
        doubt = f"{self._first(unsure)}, which has two meanings"
        readings = {".": f"{point[unsure][0]:.12g}", ",": f"{comma[unsure][0]:.12g}"}
        raise ambiguous(doubt, "decimal", readings)


def is_consecutive(values: Floats) -> bool:
    """Whether they are whole numbers such as 7, 8, 9."""
    return len(values) > 1 and bool(values[0] % 1 == 0 and (np.diff(values) == 1).all())


def is_numbering(values: Floats) -> bool:
    """Whether they are 0, 1, 2, ... or 1, 2, 3, ..."""
    return is_consecutive(values) and values[0] in (0, 1)


def empty_triangle(is_empty: Flags) -> Flags:
    """Marks the cells below the diagonal, or those above it, if all of them are empty."""
    below = np.tri(len(is_empty), k=-1, dtype=bool)
    return next((half for half in (below, below.T) if is_empty[half].all()), below & False)
