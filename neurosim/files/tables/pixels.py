"""Tables of patterns: one pattern in each row, or a picture drawn in the cells."""

import re

import numpy as np

from neurosim._support.arrays import Flags
from neurosim.files.contents import Indices
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, text, totals
from neurosim.files.tables.sheet import Sheet
from neurosim.files.wording import option

_PIXELS = (-1, 0, 1)
_STUCK_PIXEL = re.compile(r"(.*[\s:=([{])?-?[01][])};,]*")  # such as "[1" or "A: 0"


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
    sheet = sheet.trimmed()
    if not sheet.is_number.any():
        raise ValueError(
            f"there are no patterns in it: {sheet.describe(0, 0)}, and no cell is a number"
        )
    is_remark = margins.remarks(sheet, np.isin(sheet.values, _PIXELS), are_names_data=False)
    sheet = margins.with_header_aligned(sheet.part(~is_remark).trimmed())
    body = labels.labelled(sheet, "patterns", options).body
    if not options.name_column:
        _check_labels(sheet.part(np.isin(sheet.lines, body.lines)), body)
    is_total = totals.is_named_total(sheet.row(-1)[0]) and body.height > 2
    if is_total and (body.values[:-1].sum(axis=0) == body.values[-1]).all():
        body = body.part(slice(-1))
    values = body.values
    is_unsplit = (body.lengths == 1) & body.is_word[:, 0] & (body.width > 1)
    if is_unsplit.any():
        line = body.line(int(is_unsplit.argmax()))
        raise ValueError(f"{line} has other separators or quotes than the patterns")
    lows = values[(values == 0) | (values == -1)]
    wrong = (values != 1) & (values != (lows[0] if lows.size else -1))
    is_grey = (body.is_number & ~np.isin(values, _PIXELS))[wrong][:1].any()
    advice = ". Binarise grey levels first" if is_grey else ""
    body.forbid(wrong, f"patterns must hold either -1 and 1, or 0 and 1{advice}")
    return values == 1, body.lines


def _check_labels(sheet: Sheet, body: Sheet) -> None:
    """A column that was left out must not have been one of pixels."""
    if (gaps := body.columns[:-1][np.diff(body.columns) > 1]).size:
        raise ValueError(f"column {gaps[0] + 1} lies among the pixels, but holds none")
    for column in np.flatnonzero(sheet.worded).tolist():
        if sheet.columns[column] not in body.columns and all(
            map(_STUCK_PIXEL.fullmatch, sheet.column(column))
        ):
            raise ValueError(
                f"{sheet.describe(0, column)}, which may have a pixel in it. If it is a name, use "
                + option("name_column", int(sheet.columns[column]))
            )
