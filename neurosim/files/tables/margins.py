"""Removes what lies around a table: titles above it, notes below it, and a line with its size."""

from dataclasses import replace

import numpy as np

from neurosim.files.options import Options
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.tables.totals import without_totals
from neurosim.files.wording import ambiguous

_MOST_TITLES = 12


def without_margins(sheet: Sheet) -> Sheet:
    sheet = with_header_aligned(_without_prose(sheet.trimmed()).trimmed())
    is_hashed = np.array([[text.startswith("#")] for text in sheet.column(0)[1:]], bool)
    if not is_hashed.all():
        rule = "that may be a name or a comment. Put a space after the # of a comment"
        sheet.part(slice(1, None), [0]).forbid(is_hashed, rule)
    return without_totals(sheet).trimmed()


def usual_width(sheet: Sheet) -> int:
    """The commonest extent of a row. Of equally common ones, it is the largest."""
    return sheet.width - int(np.bincount(sheet.extents, minlength=sheet.width + 1)[::-1].argmax())


def _without_prose(sheet: Sheet) -> Sheet:
    """Drops titles and notes, but nothing that might be a faulty row of the table."""
    is_filled, is_word, is_number = sheet.is_filled, sheet.is_word, sheet.is_number
    extents, width = sheet.extents, usual_width(sheet)
    starts_with_word = is_word[np.arange(sheet.height), is_filled.argmax(axis=1)]
    is_lone = starts_with_word & (sheet.lengths == 1)
    is_wordy = is_word.sum(axis=1) > is_number.sum(axis=1) + 1
    # A row that ends in two numbers has a long name, and is not a sentence.
    is_wordy &= ~np.take_along_axis(is_number, extents[:, None] - np.array([1, 2]), 1).all(axis=1)
    gap_below = np.diff(sheet.lines, append=0) > 1

    def is_title(row: int) -> bool:
        if is_lone[row]:
            below = sheet.part([row + 1], slice(1, None))
            is_named_row = is_word[row + 1, 0] and below.width and below.is_number.all()
            is_name = is_named_row and is_word[row, 0] and len(sheet.row(row)[0].split()) < 3
            if is_name and not (gap_below[row] or is_numbering(below.values[0])):
                raise ValueError(
                    f"{sheet.describe(row, 0)}, which may be a title or a name that has lost its "
                    "numbers. Put an empty line below a title"
                )
            return True
        if is_wordy[row] and extents[row] not in (width, width - 1):
            return sheet.separator == " " or gap_below[row] or is_wordy[row + 1]
        if is_wordy[row] and is_wordy[row + 1] and gap_below[row] and is_number[-1].any():
            return not is_number[row + 1].any()
        # A remark such as "Week,12" is narrower than the header that follows it.
        full = row + int((extents[row : row + _MOST_TITLES] >= width).argmax())
        return full > row and is_wordy[full] and starts_with_word[row:full].all()

    def is_note(row: int) -> bool:
        text = " ".join(sheet.row(row)).strip()
        is_sentence = ":" in text or len(text.split()) > 3
        is_apart = gap_below[row - 1] and (is_sentence or " " in text)
        is_prose = is_lone[row] or (is_wordy[row] and extents[row] != width)
        return is_prose and (is_apart or (is_sentence and not is_number[row].any()))

    top, end = 0, sheet.height
    while top < min(end - 1, _MOST_TITLES) and is_title(top):
        top += 1
    while end > max(top + 1, sheet.height - _MOST_TITLES) and is_note(end - 1):
        end -= 1
    return sheet.part(slice(top, end))


def with_header_aligned(sheet: Sheet) -> Sheet:
    """R and pandas print no title over the names, so their header is one cell too short."""
    if sheet.height < 2 or sheet.width < 3 or sheet.codes[0, -1] or not sheet.codes[0, :-1].all():
        return sheet
    header, body = sheet.part([0], slice(-1)), sheet.part(slice(1, None))
    top, side = header.values[0], body.part(columns=[0]).values[:, 0]
    has_names = body.is_word[:, 0].all()
    # The line "1 2" over three columns begins a Gset file, and is not a header.
    is_count = is_numbering(top) and (has_names or sheet.width > 3 or top[0] == 0)
    is_numbered = is_consecutive(side) and (side[0] == 0 or max(sheet.width, body.height) > 3)
    is_labelled = is_numbered or (has_names and not body.is_word[:, 1].any())
    if (header.is_word.all() or is_count) and is_labelled and body.codes[:, -1].all():
        return replace(sheet, codes=np.vstack([np.roll(sheet.codes[0], 1), body.codes]))
    return sheet


def without_size_line(sheet: Sheet, options: Options) -> tuple[Sheet, Options, list[int]]:
    """Removes a first line that gives the number of rows, and perhaps of columns."""
    sizes, lengths = sheet.part([0]).values[0, : sheet.lengths[0]], sheet.lengths
    is_triangle = (np.diff(lengths) == 1).all()
    if (
        len(sizes) > 2
        or sheet.height < 3
        or is_triangle
        or not ((sizes > 1) & (sizes % 1 == 0)).all()
    ):
        return sheet, options, []
    if len(sizes) == sheet.width:  # then it also fits as a row of the table
        if sizes.tolist() != [sheet.height - 1, 2] or options.header is False:
            return sheet, options, []
        if options.header is None:
            doubt = f"{sheet.line(0)} may give the size of the table, or be its first row"
            raise ambiguous(doubt, "header", {True: "a size", False: "a row"})
        options = replace(options, header=False)
    return sheet.part(slice(1, None)).trimmed(), options, [int(size) for size in sizes]


def check_size(stated: list[int], *found: int) -> None:
    if stated != list(found[: len(stated)]):
        first, second = (" x ".join(map(str, sizes)) for sizes in (stated, found[: len(stated)]))
        raise ValueError(
            f"its first line gives the size {first}, but what follows has the size {second}. "
            "Is it cut short? If not, correct or remove that line"
        )
