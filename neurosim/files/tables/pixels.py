"""Tables of patterns: one pattern in each row, or a picture drawn in the cells."""

import re

import numpy as np

from neurosim._support.arrays import Flags
from neurosim.files.contents import Indices
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, text
from neurosim.files.tables.numerals import read_number
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.tables.titles import is_like

_PIXELS = (-1, 0, 1)
_LABEL = r"|unnamed0|id|index|(name|label|class|pattern|target|digit|letter|category)s?"


def is_table(lines: list[str]) -> bool:
    """Whether a text of patterns has cells, and so is not text art."""
    sample = text.first_lines(lines)
    separator = text.find_separator(sample)
    sheet = Sheet.of(enumerate((text.cells(line, separator) for line in sample), 1), separator)
    numbers, values = sheet.is_number.sum(axis=1), sheet.values
    if separator != " ":
        is_everywhere = separator != "\t" and all(separator in line for line in sample)
        return bool((numbers > 1).any() or is_everywhere or drawing(sheet))
    # Text art of ones on spaces has no low values.
    is_row = (numbers > 1) & (2 * numbers > sheet.lengths) & np.isin(values, (-1, 0)).any(axis=1)
    return bool((is_row & (np.isin(values, _PIXELS).sum(axis=1) >= numbers - 1)).any())


def drawing(sheet: Sheet, shape: tuple[int, ...] | None = None) -> list[str] | None:
    """Cells that hold single marks, such as 1 or x among empty cells, as lines of text art."""
    is_short = np.array([len(cell) < 2 for cell in sheet.texts])[sheet.codes].all(axis=1)
    drawn = sheet.part(is_short & sheet.is_filled.any(axis=1))
    if (
        2 * drawn.height <= sheet.is_filled.any(axis=1).sum()
        or (drawn.is_number & (drawn.values != 1)).any()
    ):
        return None
    if drawn.is_number.any() and drawn.trimmed().is_number.all():  # it may be a row of ones
        return None
    left, *_, right = np.repeat(drawn.trimmed().columns, 2)
    if not shape or right > shape[-1]:  # then the empty columns at the left are a margin
        sheet = sheet.part(columns=sheet.columns >= left)
    lines = [""] * int(sheet.lines[-1])
    for row, line in enumerate(sheet.lines):
        lines[line - 1] = "".join(cell or " " for cell in sheet.row(row))
    return lines


def read(sheet: Sheet, options: Options) -> tuple[Flags, Indices]:
    """A row of flags for each pattern, and the line that it stands in."""
    sheet = _without_remarks(sheet.trimmed(keep_gaps=True))
    sheet = margins.with_header_aligned(sheet.trimmed(keep_gaps=True))
    titles, body = labels.split_header(sheet, "patterns", options)
    body = body.part(columns=_pixel_columns(body, titles, options))
    values = body.values
    lows = values[(values == 0) | (values == -1)]
    wrong = (values != 1) & (values != (lows[0] if lows.size else -1))
    is_grey = (body.is_number & ~np.isin(values, _PIXELS))[wrong][:1].any()
    advice = ". Binarise grey levels first" if is_grey else ""
    body.forbid(wrong, f"patterns must hold either -1 and 1, or 0 and 1{advice}")
    return values == 1, body.lines


def _pixel_words(cell: str) -> list[bool]:
    """For each word of a text, however they are separated, whether it is a pixel's value."""
    return [read_number(word) in _PIXELS for word in re.findall(r"[^\s,;|:\"()\[\]{}]+", cell)]


def _without_remarks(sheet: Sheet) -> Sheet:
    """A row that has the wrong width, and is mostly not pixels, is a remark wherever it stands."""
    if not (has_numbers := sheet.is_number.sum(axis=1) > 0).any():
        raise ValueError(
            f"there are no patterns in it: {sheet.describe(0, 0)}, and no cell is a number"
        )
    width = margins.usual_width(sheet.part(has_numbers))
    # Of the rows of words at the top, only the last can be the header.
    is_title = np.arange(sheet.height) < has_numbers.argmax() - 1
    is_kept = (sheet.extents == width) & ((sheet.lengths > 1) | has_numbers) & ~is_title
    for row in np.flatnonzero(~is_kept).tolist():
        words = _pixel_words(" ".join(sheet.row(row)))
        is_short_header = sheet.lengths[row] == width - 1 and is_consecutive(
            sheet.part([row]).values[0, : width - 1]
        )
        is_kept[row] = sum(words) > len(words) / 2 or is_short_header
        if is_kept[row] and not has_numbers[row]:
            raise ValueError(f"{sheet.line(row)} has other separators or quotes than the patterns")
    return sheet.part(is_kept)


def _pixel_columns(body: Sheet, titles: list[str], options: Options) -> list[int]:
    """All columns but the names or numbers that people put at either end."""
    columns = list(range(body.width))
    if (chosen := labels.chosen_column(body, titles, options)) is not None:
        return [column for column in columns if column not in chosen]
    # A column y is a label beside x1, x2, ..., but a pixel among w, x, y.
    has_letters = sum(len(title) == 1 and title.isalpha() for title in titles) > 1

    def is_label(column: int) -> bool:
        cells = body.part(columns=[column])
        names, values = set(cells.column(0)), cells.values[:, 0]
        is_titled = bool(titles) and is_like(titles[column], _LABEL + "|y" * (not has_letters))
        # Names differ, and are not pixels with something stuck to them, such as "[1" or "A: 0".
        are_names = not cells.is_number.any() and len(names) > 1
        are_names = are_names and not all(any(_pixel_words(name)) for name in names)
        return is_titled or are_names or (is_numbering(values) and values[-1] > 1)

    for end in (0, -1):
        while len(columns) > 1 and is_label(columns[end]):
            columns.pop(end)
    return columns
