"""Removes what lies around a table: titles above it, notes below it, and a line with its size."""

import re
from dataclasses import replace

import numpy as np

from neurosim._support.arrays import Flags
from neurosim.files.options import Options
from neurosim.files.tables.numerals import is_number
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.tables.totals import without_totals
from neurosim.files.wording import ambiguous


def without_margins(sheet: Sheet) -> Sheet:
    """The table of a problem. A remark between its rows stays, as it may be a faulty row."""
    sheet = sheet.trimmed()
    kept = np.flatnonzero(~remarks(sheet, sheet.is_number))
    sheet = with_header_aligned(sheet.part(slice(kept[0], kept[-1] + 1)).trimmed())
    if sheet.height > 1 and sheet.lengths[0] == 1 < sheet.lengths[1] - 1 and sheet.is_word[0, 0]:
        raise ValueError(
            f"{sheet.describe(0, 0)}, which may be a title or a name that has lost its numbers. "
            "Put an empty line below a title"
        )
    is_hashed = np.array([text.startswith("#") for text in sheet.texts])[sheet.codes[1:, :1]]
    if not is_hashed.all():
        rule = "that may be a name or a comment. Put a space after the # of a comment"
        sheet.part(slice(1, None), [0]).forbid(is_hashed, rule)
    return without_totals(sheet).trimmed()


def remarks(sheet: Sheet, is_value: Flags, *, are_names_data: bool = True) -> Flags:
    """Marks the titles and notes: rows of prose that do not fit the table and stand apart from it.

    If names are not data, as in patterns, then no prose is a faulty row, wherever it stands.
    """
    texts, values = (~(is_value | sheet.is_blank)).sum(axis=1), is_value.sum(axis=1)
    extents, rows = sheet.extents, np.arange(sheet.height)
    width = np.bincount(extents, weights=1 + values).argmax()
    names = texts[extents == width].min()  # how many cells of text a row of data has
    top = int((extents >= width).argmax())  # the header, or else the first row of data
    is_lone = (sheet.lengths == 1) & (texts == 1)
    has_lost_values = (texts > 0) & (values == 0) & values[extents == width].any()
    is_prose = is_lone | has_lost_values | ((texts > names) & (texts >= values))
    is_gap = np.diff(sheet.lines, prepend=sheet.lines[0], append=sheet.lines[-1]) > 1
    is_apart = np.where(rows <= top, is_gap[1:], is_gap[:-1]) | (not are_names_data)
    is_header = is_prose & ~is_lone & (extents == width) & (values == 0)

    def is_remark(row: int) -> bool:
        words = re.findall(r"[^\s,;|\"()\[\]{}]+", " ".join(sheet.row(row)))
        has_long_name = names and is_value[row, : extents[row]][-2:].all()
        if has_long_name or sum(map(is_number, words)) > max(2, len(words) / 2):
            return False  # it is a row of data, perhaps with other separators
        if row == top - 1 and _is_short_header(sheet.part(slice(row, None)).trimmed()):
            return False
        if row == top and extents[row] == width + 1 and sheet.separator != " " and not values[row]:
            return False  # it is a header over a last column that has lost its values
        # Spaces split a sentence into cells. But a header may be one cell short.
        is_split = sheet.separator == " " and (row > top or extents[row] != width - 1)
        is_one_text = is_lone[row] or is_split
        if is_one_text and row < top and not (names and _is_named_row(sheet.part([row + 1]))):
            return True
        is_sentence = is_one_text and (len(words) > 2 + (row > top) or ":" in "".join(words))
        may_be_a_name = are_names_data and row > top and len(words) == 1
        return is_sentence or (is_apart[row] and not may_be_a_name)

    found = (rows < top) & (texts > 0) & is_header[top]
    found[top] = is_header[top] and is_apart[top] and is_header[top + 1 : top + 2].any()
    for row in np.flatnonzero(is_prose & (is_lone | (extents != width)) & ~found).tolist():
        found[row] = is_remark(row)
    return found & ~found.all()


def _is_named_row(row: Sheet) -> bool:
    has_numbers = row.is_number[0, 1:].all() and not is_numbering(row.values[0, 1:])
    return bool(row.is_word[0, 0] and has_numbers)


def _is_short_header(sheet: Sheet) -> bool:
    """R and pandas print no title over the names, so their header is one cell too short."""
    if sheet.height < 2 or sheet.width < 3 or sheet.codes[0, -1] or not sheet.codes[0, :-1].all():
        return False
    header, body = sheet.part([0], slice(-1)), sheet.part(slice(1, None))
    top, side = header.values[header.is_number], body.part(columns=[0]).values[:, 0]
    has_names = body.is_word[:, 0].all()
    # The line "1 2" over three columns begins a Gset file, and is not a header.
    is_count = is_numbering(top) and (has_names or sheet.width > 3 or top[0] == 0)
    is_numbered = is_consecutive(side) and (side[0] == 0 or max(sheet.width, body.height) > 3)
    is_labelled = is_numbered or (has_names and not body.is_word[:, 1].any())
    return bool((not top.size or is_count) and is_labelled and body.codes[:, -1].all())


def with_header_aligned(sheet: Sheet) -> Sheet:
    if not _is_short_header(sheet):
        return sheet
    return replace(sheet, codes=np.vstack([np.roll(sheet.codes[0], 1), sheet.codes[1:]]))


def without_size_line(sheet: Sheet, options: Options) -> tuple[Sheet, Options, list[int]]:
    """Removes a first line that gives the number of rows, and perhaps of columns."""
    sizes = sheet.part([0]).values[0, : sheet.lengths[0]]
    is_size = len(sizes) <= 2 and ((sizes > 1) & (sizes % 1 == 0)).all()
    is_triangle = (np.diff(sheet.lengths) == 1).all()
    if not is_size or is_triangle or sheet.height < 3:
        return sheet, options, []
    if len(sizes) == sheet.width:  # then it also fits as a row of the table
        if sizes.tolist() != [sheet.height - 1, 2] or options.header is False:
            return sheet, options, []
        if options.header is None:
            doubt = f"{sheet.line(0)} may give the size of the table, or be its first row"
            raise ambiguous(doubt, "header", {True: "a size", False: "a row"})
        options = replace(options, header=False)
    return sheet.part(slice(1, None)).trimmed(), options, [int(size) for size in sizes]


def check_size(stated: list[int], found: tuple[int, ...]) -> None:
    if stated != list(found[: len(stated)]):
        first, second = (" x ".join(map(str, sizes)) for sizes in (stated, found[: len(stated)]))
        raise ValueError(
            f"its first line gives the size {first}, but what follows has the size {second}. "
            "Is it cut short? If not, correct or remove that line"
        )
