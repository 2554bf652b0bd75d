"""Finds the table in a file: its separator, and what lies around it that is not data."""

import re
import unicodedata
from array import array
from collections.abc import Callable
from dataclasses import replace
from itertools import repeat

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.files.text import SEPARATORS, split_cells
from neurosim.problems.formats.files import MAX_CELLS, check_limit
from neurosim.problems.formats.numerals import is_number
from neurosim.problems.formats.sheet import Sheet, Vocabulary
from neurosim.problems.formats.totals import without_totals

_COMMENT = re.compile(
    r"""[\s"]*(?:
        \#(?![\d,;|\t"]|N/A|[A-Z/0]+[!?])  # not the name #1, the title #, or the fault #REF!
        | % | // | ```
        | (?=.*[-=]{3})[-=+|: ]+$  # a ruled line
    )""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")
_OPEN_QUOTE = re.compile(r'(?:^|[\t;|, ])"[^"]*$')
_R_ROW = re.compile(r'"\d+"(?!."[-\d.]+")')  # R quotes a row's number, and no other number
_MOST_TITLES = 12


class _Codes(dict[str, int]):
    """Numbers the cells as they come, taking no notice of white space around them."""

    def __init__(self) -> None:
        self.texts = [""]
        self[""] = 0

    def __missing__(self, cell: str) -> int:
        # Names get printed, so they must not be able to steer a terminal.
        text = cell if cell.isprintable() else _CONTROL.sub(" ", cell)
        if (text := unicodedata.normalize("NFC", text).strip()) != cell:
            code = self[text]
        else:
            code = len(self.texts)
            self.texts.append(text)
        self[cell] = code
        return code


def read_sheet(
    lines: list[str],
    is_header: Callable[[list[str]], bool] | None = None,
    *,
    distrust_sums: bool = False,
) -> Sheet:
    """The table, with its header and names. `is_header` knows one that is written as a comment."""
    lines = _without_comments(lines, is_header)
    sheet = _grid(lines, _separator(lines))
    sheet = _trimmed(_without_prose(_trimmed(sheet)))
    sheet = _trimmed(
        without_totals(_with_header_aligned(sheet, lines), distrust_sums=distrust_sums)
    )
    is_hashed = np.array([text.startswith("#") for text in sheet.vocabulary.texts])
    if not (hashed := is_hashed[sheet.codes[1:, :1]]).all():
        sheet.part(slice(1, None), [0]).forbid(
            hashed, "that may be a name or a comment. Put a space after the # of a comment"
        )
    return sheet


def _without_comments(lines: list[str], is_header: Callable[[list[str]], bool] | None) -> list[str]:
    kept = ["" if _COMMENT.match(line) else line for line in lines]
    first = next((k for k, line in enumerate(kept) if line.strip()), 0)
    if first and is_header:
        separator, above = _separator(kept), lines[first - 1].lstrip("#%/ ")
        titles, below = split_cells(above, separator), split_cells(kept[first], separator)
        if is_header(titles) and not is_header(below) and len(titles) == len(below):
            kept[first - 1] = above  # as numpy.savetxt writes it
    return kept


def _separator(lines: list[str]) -> str:
    """The first that splits most lines, unless a later one leaves fewer cells unread."""
    filled = [line[:2000] for line in filter(str.strip, lines[:1000])][:40]
    best, best_numbers, best_words = " ", 0, None
    for separator in SEPARATORS:
        rows = [split_cells(line, separator) for line in filled]
        split = [row for row in rows if len(row) > 1]
        if split and (2 * len(split) >= len(rows) or all(len(row) > 1 for row in rows[-2:])):
            # Titles lie at the top, and say little about the separator.
            cells = [cell for row in rows[len(rows) // 2 :] for cell in row if cell]
            numbers = sum(map(is_number, cells))
            # Several numbers in one cell are as many signs of a wrong separator.
            unread = (cell.split() for cell in cells if not is_number(cell))
            words = sum(max(1, sum(map(is_number, parts))) for parts in unread)
            if best_words is None or (numbers >= max(1, best_numbers) and words < best_words):
                best, best_numbers, best_words = separator, numbers, words
    return best


def _grid(lines: list[str], separator: str) -> Sheet:
    text = "\n".join(lines)
    check_limit(text.count(separator) * (separator != " "), MAX_CELLS, "cells")
    if '"' in text or "[" in text:
        for number, line in enumerate(lines, 1):
            if line.count('"') % 2 and _OPEN_QUOTE.search(line):
                raise ValueError(
                    f"line {number} opens a quote that it does not close. Keep a cell on one line"
                )
        rows = map(split_cells, lines, repeat(separator))
    else:  # the same, several times faster
        rows = map(str.split, lines, repeat(separator.strip(" ") or None))
    codes, cells, lengths = _Codes(), array("i"), array("i")
    for row in rows:
        cells.extend(map(codes.__getitem__, row))
        lengths.append(len(row))
    used = np.flatnonzero(lengths)
    width = max(lengths, default=0)
    check_limit(len(used) * width, MAX_CELLS, "cells")
    grid = np.zeros((len(used), width), np.int32)
    grid[np.arange(width) < np.asarray(lengths)[used, None]] = cells
    return Sheet(Vocabulary(codes.texts, separator), grid, used + 1, np.arange(1, width + 1))


def _trimmed(sheet: Sheet) -> Sheet:
    if not sheet.codes.any():
        raise ValueError("there is no table in it")
    return sheet.part(sheet.codes.any(axis=1), sheet.codes.any(axis=0))


def _without_prose(sheet: Sheet) -> Sheet:
    """Drops titles above and notes below, but nothing that might be a faulty row."""
    is_filled, is_word, numeric = sheet.codes != 0, sheet.is_word, sheet.is_number
    extents = sheet.width - is_filled[:, ::-1].argmax(axis=1)
    width = sheet.width - np.bincount(extents, minlength=sheet.width + 1)[::-1].argmax()
    starts_with_word = is_word[np.arange(sheet.height), is_filled.argmax(axis=1)]
    is_lone = starts_with_word & (is_filled.sum(axis=1) == 1)
    is_wordy = is_word.sum(axis=1) > numeric.sum(axis=1) + 1
    # A long name before its numbers is no sentence.
    is_wordy &= ~np.take_along_axis(numeric, extents[:, None] - [1, 2], 1).all(axis=1)
    gap_below = np.diff(sheet.lines, append=0) > 1
    is_spaced = sheet.vocabulary.separator == " "

    def is_title(row: int) -> bool:
        if is_lone[row]:
            below = sheet.part([row + 1], slice(1, None))
            is_named_row = is_word[row + 1, 0] and below.width and below.is_number.all()
            is_name = is_named_row and is_word[row, 0] and len(sheet.row(row)[0].split()) < 3
            if is_name and not (gap_below[row] or is_numbering(below.rough_values[0])):
                raise ValueError(
                    f"{sheet.describe(row, 0)}, which may be a title or a name that has lost its "
                    "numbers. Put an empty line below a title"
                )
            return True
        if is_wordy[row] and extents[row] not in (width, width - 1):
            return is_spaced or gap_below[row] or is_wordy[row + 1]
        if is_wordy[row] and is_wordy[row + 1] and gap_below[row] and numeric[-1].any():
            return not numeric[row + 1].any()
        # Remarks such as "Week,12" are narrower than the header that follows them.
        full = row + int((extents[row : row + _MOST_TITLES] >= width).argmax())
        return full > row and is_wordy[full] and starts_with_word[row:full].all()

    def is_note(row: int) -> bool:
        text = " ".join(sheet.row(row)).strip()
        is_sentence = ":" in text or len(text.split()) > 3
        is_apart = gap_below[row - 1] and (is_sentence or " " in text)
        is_prose = is_lone[row] or (is_wordy[row] and extents[row] != width)
        return is_prose and (is_apart or (is_sentence and not numeric[row].any()))

    top, end = 0, sheet.height
    while top < min(end - 1, _MOST_TITLES) and is_title(top):
        top += 1
    while end > max(top + 1, sheet.height - _MOST_TITLES) and is_note(end - 1):
        end -= 1
    return sheet.part(slice(top, end))


def _with_header_aligned(sheet: Sheet, lines: list[str]) -> Sheet:
    """R and pandas print no title over the names, so that the header is one cell short."""
    if sheet.height < 2 or sheet.width < 3 or sheet.codes[0, -1] or not sheet.codes[0, :-1].all():
        return sheet
    header, body = sheet.part([0], slice(-1)), sheet.part(slice(1, None))
    top, side = header.rough_values[0], body.rough_values[:, 0]
    has_names = body.is_word[:, 0].all()
    is_numbered = is_numbering(side) and (side[0] == 0 or sheet.height == sheet.width > 3)
    # Two numbers over three are the first line of a Gset file, unless they count no vertices.
    is_header = header.is_word.all() or (
        is_numbering(top) and (has_names or sheet.width > 3 or top[0] == 0)
    )
    is_labelled = (has_names or is_numbered) and not body.is_word[:, 1].any()
    is_from_r = _R_ROW.match(lines[body.lines[0] - 1]) and header.is_word.all()
    if not (is_header and body.codes[:, -1].all() and (is_labelled or is_from_r)):
        return sheet
    return replace(sheet, codes=np.vstack([np.roll(sheet.codes[0], 1), body.codes]))


def is_numbering(values: Floats) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def below_header(sheet: Sheet) -> Sheet:
    """Less any repeat of the header, as in files that were joined or printed in pages."""
    is_repeat = (sheet.codes == sheet.codes[0]).all(axis=1) & sheet.is_word[0, 1:].any()
    is_repeat[0] = True
    if is_repeat.all():
        raise ValueError(f"there is nothing below the header in line {sheet.lines[0]}")
    return sheet.part(~is_repeat)
