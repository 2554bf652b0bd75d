"""Separates a table's header, names and IDs from its data.

Words are labels. Numbers are labels only if a title, the corner or the table's shape shows it.
"""

from typing import Literal, NamedTuple

import numpy as np

from neurosim._support.checks import show
from neurosim.files.options import Options
from neurosim.files.tables import titles as titled
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.wording import ambiguous, option

Data = Literal["square", "costs", "points", "pairs", "patterns"]

_SURE = 8  # this many cells do not fit a rule by chance


class Table(NamedTuple):
    body: Sheet
    rows: list[str] | None
    columns: list[str] | None


def labelled(sheet: Sheet, data: Data, options: Options) -> Table:
    """The data, and the names of its rows and columns if it has any."""
    titles, rest = split_header(sheet, data, options)
    labels = chosen_column(rest, titles, options)
    if labels is None:
        labels = _label_columns(rest, titles, data)
    elif labels:
        labels += _titled_labels(rest, titles, data)
    elif titles[:1] == [""] and sheet.container == "a DataFrame":  # its index is never data
        labels = [0]
    kept = [column for column in range(sheet.width) if column not in labels]
    if not kept:
        raise ValueError(
            f"{rest.describe(0, 0)}, and no numbers stand beside it. "
            "Separate cells by commas, semicolons, tabs or spaces"
        )
    if titles and options.header is None:
        header = sheet.part([0], kept)
        header.forbid(~header.is_filled, "there are cells below it. Is a row too long?")
    columns = [titles[column] for column in kept] if titles else None
    return Table(rest.part(columns=kept), rest.column(labels[0]) if labels else None, columns)


def split_header(sheet: Sheet, data: Data, options: Options) -> tuple[list[str], Sheet]:
    """The titles, or an empty list if there are none, and the rows below them."""
    has_header = _has_header(sheet, data) if options.header is None else options.header
    if has_header is None:
        doubt = f"{sheet.line(0)} may be a header or data: it is {show(sheet.row(0))}"
        raise ambiguous(doubt, "header", {True: "a header", False: "data"})
    if not has_header:
        return [], sheet
    # The header comes up again in files that were joined, or printed in pages.
    is_header = (sheet.codes == sheet.codes[0]).all(axis=1) & sheet.is_word[0, 1:].any()
    is_header[0] = True
    if is_header.all():
        raise ValueError(f"there is nothing below the header in {sheet.line(0)}")
    return sheet.row(0), sheet.part(~is_header)


def chosen_column(sheet: Sheet, titles: list[str], options: Options) -> list[int] | None:
    """The column of names that the user gave, in a list. The list is empty if there is none."""
    if (chosen := options.name_column) is None or chosen is False:
        return None if chosen is None else []
    for names in (titles, list(map(str, sheet.columns))):
        if str(chosen) in names:
            return [names.index(str(chosen))]
    known = f"its titles are {show(titles)}" if titles else "it has no header"
    raise ValueError(f"{option('name_column', chosen)} is not one of its columns; {known}")


def names_or_data(sheet: Sheet, column: int, reason: str) -> ValueError:
    number = int(sheet.columns[column])
    doubt = f"column {number} {reason}, so it may hold names or data"
    return ambiguous(doubt, "name_column", {number: "names", False: "data"})


def _has_header(sheet: Sheet, data: Data) -> bool | None:
    """None means that the first row could be either."""
    top, rest = sheet.part([0]), sheet.part(slice(int(sheet.height > 1), None))
    if top.is_number.any():
        has_corner = data != "patterns" and _has_corner(sheet, data)
        numbers = sheet.part(columns=top.is_number[0])
        is_named_pair = top.is_word[0, 0] and numbers.width < 3
        return (
            has_corner
            if has_corner is not False
            else not is_named_pair and _is_count(numbers, data)
        )
    if data == "pairs":  # there words are data, if they come up again
        if np.isin(top.codes[0, :2], rest.codes[:, :2]).any():
            return False
        is_matching = len(np.unique(sheet.codes)) == sheet.codes.size  # no name comes up again
        return not rest.worded.all() or (False if is_matching else None)
    # After a name, one word throughout is a mark, such as x for a forbidden pairing.
    are_marks = (
        top.is_word[0, 0] and rest.worded[0] and len(set(top.row(0)[1:])) == 1 < top.width - 1
    )
    return bool(top.is_word[0, 1:].any() and not are_marks)


def _has_corner(sheet: Sheet, data: Data) -> bool | None:
    """Whether the first cell is the corner between numeric column labels and row labels."""
    if min(sheet.codes.shape) < 2 or not sheet.codes[0, 1:].all():
        return False
    corner, top, rest = sheet.row(0)[0], sheet.values[0, 1:], sheet.values[1:, 1:]
    top_counts, is_square = is_numbering(top), data == "square"
    has_names = bool(sheet.part(slice(1, None), [0]).worded[0])
    both_count = top_counts and is_numbering(sheet.values[1:, 0])
    # The first cell may instead be part of a diagonal of dashes, or of a letter such as M.
    marks = {text.casefold() for text in sheet.texts[sheet.codes.diagonal()]}
    is_on_diagonal = is_square and (len(marks) == 1 or sheet.is_blank.diagonal().all())
    if sheet.is_number[0, 0] or (corner and is_on_diagonal):
        return None if both_count and sheet.height == sheet.width > 2 + (data != "costs") else False
    if is_on_diagonal:
        return has_names or (top_counts and sheet.width > 3)
    if data == "pairs":  # pandas leaves the title of its index empty
        return top_counts and not corner
    if both_count or (is_square and sorted(sheet.row(0)[1:]) == sorted(sheet.column(0)[1:])):
        return True
    if titled.is_corner(corner):
        return True if top_counts or (has_names and not corner and data != "points") else None
    if not has_names or data != "costs":
        return False
    if top_counts and rest.shape == (len(top), len(top)) and (rest > len(top)).any():
        return len(top) > 2  # the rest is a square, and its rows are not rankings like the first
    low, high = rest.min(axis=0), rest.max(axis=0)  # titles such as 50, 100 lie far from the data
    is_far = (np.maximum(low - top, top - high) > high - low) & (top % 1 == 0)
    return None if min(rest.shape) > 1 and is_far.all() and (np.diff(top) > 0).all() else False


def _is_count(sheet: Sheet, data: Data) -> bool | None:
    """Whether the first row holds labels that count up, such as 0, 1, 2. None means unsure."""
    values, rest = sheet.part([0]).values[0], sheet.part(slice(1, None))
    if not (is_consecutive(values) and (rest.height or data == "patterns")):
        return False
    from_zero, leaves_square = values[0] == 0, rest.height == rest.width
    if data == "patterns":
        return is_numbering(values) and bool(values[-1] > 1)
    if data == "square":
        return leaves_square and is_numbering(values)
    # pandas counts from 0, and writes a point in every number of a column of floats.
    if from_zero and rest.height * (~rest.is_digits.any(axis=0)).sum() >= _SURE:
        return True
    if data != "costs":  # a list with spaces does not come from pandas, and often begins 0 1
        spaces = (" ", "\t") if data == "pairs" else (" ",)
        return None if from_zero and sheet.separator not in spaces else False
    if from_zero and leaves_square and (len(values) >= _SURE or rest.is_mirrored):
        return True
    is_long = len(values) > 4 or (len(values) > 2 and leaves_square)
    is_serial = from_zero or (is_long and (values[0] == 1 or values[0] > 99))
    return None if is_serial and sheet.height != sheet.width else False


def _titled_labels(rest: Sheet, titles: list[str], data: Data) -> list[int]:
    if data == "patterns":
        return titled.pattern_labels(titles)
    return [k for k in titled.ids(titles) if k == 0 or rest.is_distinct(k)]


def _label_columns(rest: Sheet, titles: list[str], data: Data) -> list[int]:
    """The columns of words, and then those that their title or their counting shows."""
    # One word that fills a whole column is a mark that stands for a number, such as x.
    is_names = rest.worded & ~rest.is_number.any(axis=0) & (rest.codes != rest.codes[0]).any(axis=0)
    if data != "patterns":  # the first column may also have a few numbers as names
        is_names[0] = rest.worded[0] and not (rest.is_number[0, 0] and not titles)
    names = np.flatnonzero(is_names).tolist()[: None if data in ("points", "patterns") else 1]
    free = [column for column in range(rest.width) if column not in names]
    spare = len(free) - {"square": rest.height, "points": 2}.get(data, 1)
    if spare <= 0:
        return names + [0] * (titles[:1] == [""])
    ids = [column for column in _titled_labels(rest, titles, data) if column in free][:spare]
    if data == "patterns":
        ends = (free[0], free[-1])
        ids += [end for end in ends if _is_count(rest.part(columns=[end]).transposed, data)]
    elif not ids:
        numbers = rest.part(columns=free)
        is_id = _begins_with_ids(numbers, titles[free[0]] if titles else None, bool(names), data)
        if is_id is None:
            counts = is_consecutive(numbers.values[:, 0])
            raise names_or_data(numbers, 0, "counts up" if counts else f"is titled {titles[0]!r}")
        ids = [free[0]] if is_id else []
    return names + ids


def _begins_with_ids(numbers: Sheet, title: str | None, has_names: bool, data: Data) -> bool | None:
    values = numbers.values[:, 0]
    counts = is_consecutive(values)
    suits_names = title is not None and not has_names and titled.is_corner(title)
    if data == "points":
        return suits_names or is_consecutive(np.sort(values))
    if suits_names:  # but a "driver" may be a person or a job
        return True if counts or numbers.height == numbers.width - 1 else None
    if title and has_names and not (counts and values[0] > 99):
        return False
    if title and title != "0" and not has_names and counts and data == "costs":
        return None
    return _is_count(numbers.transposed, data)
