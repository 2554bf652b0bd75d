"""A grid of cells that know their place in the file, and the numbers in them."""

import re
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Flags, Floats
from neurosim._support.checks import show
from neurosim.problems.formats.numerals import CURRENCY, read_number

Indices = NDArray[np.intp]

_NO_VALUE = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "na", "nan", "inf", "∞"}


class Vocabulary:
    """The distinct cells of a file, each read once. The first is the empty cell."""

    def __init__(self, texts: list[str], separator: str) -> None:
        self.texts, self.separator = texts, separator
        self.with_point = np.fromiter(map(read_number, texts), float, len(texts))
        self.with_comma = self.with_point.copy()
        # A point can only group thousands if three digits follow it.
        may_differ = re.compile(r",|\.\d{3}(?!\d)").search
        self.has_point = np.fromiter(("." in text for text in texts), bool, len(texts))
        self.with_comma[self.has_point] = np.nan
        for code, text in enumerate(texts):
            if may_differ(text):
                self.with_comma[code] = read_number(text, ",")
        self.is_number = ~(np.isnan(self.with_point) & np.isnan(self.with_comma))
        self.is_blank = np.zeros(len(texts), bool)
        for code in np.flatnonzero(~self.is_number).tolist():
            self.is_blank[code] = texts[code].lower() in _NO_VALUE


@dataclass(frozen=True)
class Sheet:
    vocabulary: Vocabulary
    codes: NDArray[np.int32]  # (rows, columns) of places in the vocabulary
    lines: Indices  # of each row in the file, from 1
    columns: Indices  # likewise

    def part(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Sheet":
        codes = self.codes[rows][:, columns]
        return replace(self, codes=codes, lines=self.lines[rows], columns=self.columns[columns])

    @property
    def transposed(self) -> "Sheet":
        """So that what is done to rows can be done to columns. Not for describing cells."""
        return replace(self, codes=self.codes.T, lines=self.columns, columns=self.lines)

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def is_number(self) -> Flags:
        return self.vocabulary.is_number[self.codes]

    @property
    def is_blank(self) -> Flags:
        """Empty, or a mark such as a dash that stands for no value."""
        return self.vocabulary.is_blank[self.codes]

    @property
    def is_word(self) -> Flags:
        return ~(self.vocabulary.is_number | self.vocabulary.is_blank)[self.codes]

    @property
    def rough_values(self) -> Floats:
        """Good enough to find the layout by; NaN where there is no number."""
        return np.fmin(self.vocabulary.with_point, self.vocabulary.with_comma)[self.codes]

    def row(self, row: int) -> list[str]:
        return [self.vocabulary.texts[code] for code in self.codes[row].tolist()]

    def column(self, column: int) -> list[str]:
        return [self.vocabulary.texts[code] for code in self.codes[:, column].tolist()]

    def describe(self, row: int, column: int) -> str:
        text = self.vocabulary.texts[self.codes[row, column]]
        content = f"holds {show(text)}" if text else "is empty"
        return f"line {self.lines[row]}, column {self.columns[column]} {content}"

    def forbid(self, wrong: Flags, rule: str) -> None:
        if wrong.any():
            raise ValueError(f"{self._first(wrong)}, but {rule}")

    def numbers(self, optional: Flags | bool = False, *, small: bool = False) -> Floats:
        """The values, all read with one decimal mark. `optional` cells with none give NaN.

        `small` numbers, such as degrees, have no thousands to separate.
        """
        is_number = self.is_number
        self.forbid(~(is_number | optional), "a finite number must stand there")
        point, comma = (
            self.vocabulary.with_point[self.codes],
            self.vocabulary.with_comma[self.codes],
        )
        needs_comma, needs_point = is_number & np.isnan(point), is_number & np.isnan(comma)
        if needs_comma.any():
            self.forbid(needs_point, f"{self._first(needs_comma)}. Use one decimal mark throughout")
            return comma
        unsure = is_number & (point != comma)
        if small and not needs_point.any():
            return np.where(np.abs(comma) < np.abs(point), comma, point)
        if unsure.any() and not needs_point.any() and not self._point_is_meant(unsure, point):
            self._refuse_thousands(unsure, point, comma)
        return point

    def _first(self, cells: Flags) -> str:
        return self.describe(*divmod(int(cells.argmax()), self.width))

    def _point_is_meant(self, unsure: Flags, values: Floats) -> bool:
        """For 1.234 and 1,234 where no other cell shows which mark is the decimal one."""
        code, separator = self.codes[unsure][0], self.vocabulary.separator
        # Three decimals would be on every number, and not on money.
        is_money = bool(CURRENCY.search(self.vocabulary.texts[code]))
        looks_grouped = is_money or bool((np.abs(values[~unsure]) > 0).any())
        if self.vocabulary.has_point[code]:
            return separator in ", " or (separator != ";" and not looks_grouped)
        return separator == "," and looks_grouped

    def _refuse_thousands(self, unsure: Flags, point: Floats, comma: Floats) -> NoReturn:
        small, large = sorted([point[unsure][0], comma[unsure][0]], key=abs)
        raise ValueError(
            f"{self._first(unsure)}, which may mean {large:.0f} or {small:g}. Save the numbers "
            "without thousands separators, or give one of them a fourth decimal"
        )
