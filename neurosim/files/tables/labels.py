"""Separates a table's header, names and IDs from its data.

Words are labels. Numbers are labels only if a title, the corner or the table's shape shows it.
Where numbers could be either, the user is asked to say which with an option.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from neurosim._support.arrays import Flags
from neurosim._support.checks import show
from neurosim.files.options import Options
from neurosim.files.tables.numerals import is_number
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.tables.titles import ID, NAME, is_id, is_like
from neurosim.files.wording import ambiguous, option

Layout = Literal["square", "costs", "points", "patterns"]

_SURE = 8  # this many cells do not fit a rule by chance
_TWO_TITLES = re.compile(r"[^\W\d][\w ]*[/\\] ?[^\W\d][\w ]*")  # such as from/to


class Table(NamedTuple):
    body: Sheet
    rows: list[str] | None
    columns: list[str] | None


def labelled(sheet: Sheet, layout: Layout, options: Options) -> Table:
    """The data, and the names of its rows and columns if it has any."""
    titles, rest = split_header(sheet, layout, options)
    labels = chosen_column(sheet, titles, options)
    if labels is None:
        labels = _name_columns(rest, titles, layout)
        labels += _id_columns(rest, titles, labels, layout)
    elif labels:
        labels += [k for k in _titled_ids(rest, titles) if k not in labels]
    elif titles and not titles[0]:
        labels = [0] * (sheet.container == "a DataFrame")  # its index is never data
    data = [column for column in range(sheet.width) if column not in labels]
    if not data:
        raise ValueError(
            f"{rest.describe(0, 0)}, and no numbers stand beside it. "
            "Separate cells by commas, semicolons, tabs or spaces"
        )
    if titles and options.header is None:
        header = sheet.part([0], data)
        header.forbid(~header.is_filled, "there are cells below it. Is a row too long?")
    columns = [titles[column] for column in data] if titles else None
    return Table(rest.part(columns=data), rest.column(labels[0]) if labels else None, columns)


def split_header(sheet: Sheet, layout: Layout, options: Options) -> tuple[list[str], Sheet]:
    """The titles, or an empty list if there are none, and the rows below them."""
    has_header = _has_header(sheet, layout) if options.header is None else options.header
    return (sheet.row(0), below_header(sheet)) if has_header else ([], sheet)


def below_header(sheet: Sheet) -> Sheet:
    """Also drops repeats of the header, as in files that were joined or printed in pages."""
    is_repeat = (sheet.codes == sheet.codes[0]).all(axis=1) & sheet.is_word[0, 1:].any()
    is_repeat[0] = True
    if is_repeat.all():
        raise ValueError(f"there is nothing below the header in {sheet.line(0)}")
    return sheet.part(~is_repeat)


def chosen_column(sheet: Sheet, titles: list[str], options: Options) -> list[int] | None:
    """The column of names that the user gave, in a list. The list is empty if there is none."""
    if (chosen := options.name_column) is None or chosen is False:
        return None if chosen is None else []
    for names in (titles, list(map(str, sheet.columns))):
        if str(chosen) in names:
            return [names.index(str(chosen))]
    known = f"its titles are {show(titles)}" if titles else "it has no header"
    raise ValueError(f"{option('name_column', chosen)} is not one of its columns; {known}")


def worded(sheet: Sheet) -> Flags:
    """Which columns hold mostly words. One mistyped number does not make a column of names."""
    return np.asarray(sheet.is_word.sum(axis=0) > sheet.is_number.sum(axis=0))


def is_mirrored(body: Sheet) -> bool:
    """Whether it is square, has nothing on its diagonal, and is symmetric or one triangle."""
    if body.height != body.width:
        return False
    values = np.nan_to_num(body.values)
    is_symmetric = (values == values.T).all() or empty_triangle(body.is_blank).any()
    return bool(is_symmetric and not values.diagonal().any())


def empty_triangle(is_empty: Flags) -> Flags:
    """Marks the cells below the diagonal, or those above it, if all of them are empty."""
    below = np.tri(len(is_empty), k=-1, dtype=bool)
    return next((half for half in (below, below.T) if is_empty[half].all()), below & False)


def header_or_data(doubt: str) -> ValueError:
    return ambiguous(doubt, "header", {True: "a header", False: "data"})


def names_or_data(sheet: Sheet, column: int, reason: str) -> ValueError:
    number = int(sheet.columns[column])
    doubt = f"column {number} {reason}, so it may hold names or data"
    return ambiguous(doubt, "name_column", {number: "names", False: "data"})


def _has_header(sheet: Sheet, layout: Layout) -> bool:
    words = worded(sheet.part(slice(int(sheet.height > 1), None)))
    has_names = bool(words[0] and not sheet.is_number[0, 0])
    if layout == "patterns":  # a header has no pixels in it, or it counts to 2 or beyond
        top = sheet.values[0][sheet.is_number[0]]
        is_titled = sheet.is_word[0].any() and not np.isin(top, (-1, 0, 1)).any()
        return bool(is_titled or (is_numbering(top) and top[-1] > 1))
    if _has_titles(sheet, words) or _has_corner(sheet, has_names, layout):
        return True
    numbers = sheet.part(columns=slice(int(has_names and layout != "points"), None))
    is_count = not (has_names and numbers.width < 3) and counts_as_labels(numbers, layout)
    if is_count is None:
        raise header_or_data(f"{sheet.line(0)} counts up, so it may hold column names or data")
    return is_count


def _has_titles(sheet: Sheet, words: Flags) -> bool:
    """Whether the first row has words where the other rows have numbers."""
    top, over_numbers = sheet.part([0]), ~words & (np.arange(sheet.width) > 0)
    titles = top.part(columns=over_numbers if over_numbers.any() else slice(-1, None))
    if top.is_number[0, 0] and not words[0]:  # then its words are mistyped numbers
        return False
    are_marks = top.is_number.any() or len(set(titles.row(0))) == 1 < titles.width
    if words[0] and top.is_word[0, 0] and are_marks:  # such as x for a forbidden pairing
        return False
    return bool(worded(titles.transposed)[0])


def _has_corner(sheet: Sheet, has_names: bool, layout: Layout) -> bool:
    """Whether the first cell is the corner between numeric column labels and row labels."""
    if min(sheet.codes.shape) < 2 or not sheet.codes[0, 1:].all():
        return False
    corner, top, rest = sheet.row(0)[0], sheet.values[0, 1:], sheet.values[1:, 1:]
    top_counts, is_square = is_numbering(top), layout == "square"
    both_count = top_counts and is_numbering(sheet.values[1:, 0])
    # The first cell may instead be part of a diagonal of dashes, or of a letter such as M.
    marks = {text.casefold() for text in sheet.texts[sheet.codes.diagonal()]}
    is_on_diagonal = is_square and (len(marks) == 1 or sheet.is_blank.diagonal().all())
    if sheet.is_number[0, 0] or (corner and is_on_diagonal):
        if both_count and sheet.height == sheet.width > 2 + is_square:
            raise header_or_data(f"{sheet.line(0)} and column {sheet.columns[0]} both count up")
        return False
    if is_on_diagonal:
        return has_names or (top_counts and sheet.width > 3)
    if both_count or (is_square and sorted(sheet.row(0)[1:]) == sorted(sheet.column(0)[1:])):
        return True
    is_title = not corner or (sheet.is_word[0, 0] and _is_corner_title(corner))
    if is_title and (top_counts or has_names != bool(corner)):
        return top_counts or layout != "points"
    if not has_names or not (is_title or layout == "costs"):
        return False
    if top_counts and rest.shape == (len(top), len(top)) and (rest > len(top)).any():
        return len(top) > 2  # the rest is a square, and its rows are not rankings like the first
    low, high = rest.min(axis=0), rest.max(axis=0)  # titles such as 50, 100 lie far from the data
    is_far = (np.maximum(low - top, top - high) > high - low) & (top % 1 == 0)
    if is_title or (min(rest.shape) > 1 and is_far.all() and (np.diff(top) > 0).all()):
        raise header_or_data(f"{sheet.describe(0, 0)}, so that line may be a header or data")
    return False


def _is_corner_title(title: str) -> bool:
    return is_like(title, f"{NAME}|{ID}") or is_id(title) or bool(_TWO_TITLES.fullmatch(title))


def counts_as_labels(sheet: Sheet, layout: Layout | Literal["pairs"]) -> bool | None:
    """Whether the first row holds labels that count up, such as 0, 1, 2. None means unsure."""
    values, rest = sheet.part([0]).values[0], sheet.part(slice(1, None))
    if not (rest.height and is_consecutive(values)):
        return False
    from_zero, leaves_square = values[0] == 0, rest.height == rest.width
    if layout == "square":
        return leaves_square and is_numbering(values)
    # pandas counts from 0, and writes a point in every number of a column of floats.
    is_whole = np.array([text.lstrip("-").isdigit() for text in sheet.texts])
    if from_zero and rest.height * (~is_whole[rest.codes].any(axis=0)).sum() >= _SURE:
        return True
    if layout != "costs":  # a list with spaces does not come from pandas, and often begins 0 1
        spaces = (" ", "\t") if layout == "pairs" else (" ",)
        return None if from_zero and sheet.separator not in spaces else False
    if from_zero and leaves_square and (len(values) >= _SURE or is_mirrored(rest)):
        return True
    is_long = len(values) > 4 or (len(values) > 2 and leaves_square)
    is_serial = from_zero or (is_long and (values[0] == 1 or values[0] > 99))
    return None if is_serial and sheet.height != sheet.width else False


def _name_columns(rest: Sheet, titles: list[str], layout: Layout) -> list[int]:
    if layout == "points":
        return np.flatnonzero(worded(rest)).tolist()
    may_have_corner = not titles and rest.height > 1
    if worded(rest.part(slice(int(may_have_corner), None), [0]))[0]:
        return [] if may_have_corner and rest.is_number[0, 0] else [0]
    # In other columns, a word that repeats is a mark that stands for a number.
    words = np.flatnonzero(rest.is_word.all(axis=0)).tolist()
    return [k for k in words if (titles and is_like(titles[k], NAME)) or is_distinct(rest, k)][:1]


def is_distinct(rest: Sheet, column: int) -> bool:
    return len(np.unique(rest.codes[:, column])) == rest.height > 1


def _titled_ids(rest: Sheet, titles: list[str]) -> list[int]:
    if not titles:
        return []
    is_corner = not is_number(titles[0]) and all(map(is_number, titles[1:]))
    first = [0] * bool(is_corner or is_like(titles[0], ID) or is_id(titles[0]))
    return first + [k for k in range(1, len(titles)) if is_id(titles[k]) and is_distinct(rest, k)]


def _id_columns(rest: Sheet, titles: list[str], names: list[int], layout: Layout) -> list[int]:
    """The columns of numbers that serve only to tell the rows apart."""
    free = [column for column in range(rest.width) if column not in names]
    spare = len(free) - {"square": rest.height, "costs": 1, "points": 2}[layout]
    if spare <= 0:
        return [0] if titles and not titles[0] and 0 in free else []
    if titled := [column for column in _titled_ids(rest, titles) if column in free]:
        return titled[:spare]
    first = free[0]
    values = rest.part(columns=[first]).values[:, 0]
    counts = is_consecutive(values)
    if layout == "points":
        is_named = bool(titles) and is_like(titles[first], NAME)
        return [first] * (is_named or is_consecutive(np.sort(values)))
    if titles and not names and _is_corner_title(titles[0]):  # a "driver" may be a person or a job
        if rest.height == rest.width - 1 or counts:
            return [0]
        raise names_or_data(rest, 0, f"is titled {titles[0]!r}")
    if titles and not names and layout == "costs" and counts and titles[0] != "0":
        raise names_or_data(rest, 0, "counts up")
    if names and titles and not (counts and values[0] > 99):
        return []
    is_count = counts_as_labels(rest.part(columns=free).transposed, layout)
    if is_count is None:
        raise names_or_data(rest, first, "counts up")
    return [first] * is_count
