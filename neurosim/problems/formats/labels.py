"""Parts a table's header, names and IDs from its data. Every reader's guesses are made here.

Words are labels. Numbers are labels only where a title, the corner, the way they are written or
the shape that the reader needs shows it. Numbers that merely look like labels are refused.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from neurosim._support.arrays import Flags, Floats
from neurosim.problems.formats.layout import below_header, is_numbering
from neurosim.problems.formats.numerals import is_number
from neurosim.problems.formats.sheet import Sheet
from neurosim.problems.formats.titles import (
    FROM,
    ID,
    NAME,
    ROW_NUMBER,
    TO,
    WEIGHT,
    ends_in_id,
    is_like,
)

Shape = Literal["square", "costs", "points", "edges"]

_NAME_BOTH = "Name both the rows and the columns, and leave the corner empty"
SETTLE: dict[Shape, str] = {
    "square": _NAME_BOTH,
    "costs": _NAME_BOTH,
    "points": "Put a header such as x,y or id,x,y or x,y,z over coordinates, "
    "or the cities' names over and beside distances",
    "edges": "Put the header from,to or from,to,weight over a list of edges",
}
_SURE = 8  # so many cells do not fit a pattern by chance
_TWO_TITLES = re.compile(r"[^\W\d][\w ]*[/\\] ?[^\W\d][\w ]*")  # such as from/to


class Table(NamedTuple):
    body: Sheet
    rows: list[str] | None
    columns: list[str] | None


def labelled(sheet: Sheet, shape: Shape) -> Table:
    """The data, and any names of its rows and columns."""
    has_header = _has_header(sheet, shape)
    rest = below_header(sheet) if has_header else sheet
    titles = sheet.row(0) if has_header else []
    if shape in ("square", "costs"):
        _refuse_pairs(rest, titles, shape)
    labels = _name_columns(rest, titles, shape)
    labels += _id_columns(rest, titles, labels, shape)
    data = [column for column in range(sheet.width) if column not in labels]
    if not data:
        raise ValueError(
            f"{rest.describe(0, 0)}, and no numbers stand beside it. "
            "Separate cells by commas, semicolons, tabs or spaces"
        )
    if has_header:
        header = sheet.part([0], data)
        header.forbid(header.codes == 0, "there are cells below it. Is a row too long?")
    return Table(
        rest.part(columns=data) if labels else rest,
        rest.column(labels[0]) if labels else None,
        [titles[column] for column in data] if has_header else None,
    )


def is_mirrored(body: Sheet) -> bool:
    """Square, with nothing on the diagonal, and symmetric or one triangle."""
    if body.height != body.width:
        return False
    values = np.nan_to_num(body.rough_values)
    is_symmetric = (values == values.T).all() or empty_triangle(body.is_blank).any()
    return bool(is_symmetric and not values.diagonal().any())


def empty_triangle(is_empty: Flags) -> Flags:
    """The cells below the diagonal, or those above it, if all of them are empty; else none."""
    below = np.tri(len(is_empty), k=-1, dtype=bool)
    return next((half for half in (below, below.T) if is_empty[half].all()), below & False)


def is_consecutive(values: Floats) -> bool:
    return len(values) > 1 and values[0] % 1 == 0 and bool((np.diff(values) == 1).all())


def _worded(sheet: Sheet) -> Flags:
    """For each column, by majority: a mistyped number is an error, and makes no names."""
    return np.asarray(sheet.is_word.sum(axis=0) > sheet.is_number.sum(axis=0))


def _has_header(sheet: Sheet, shape: Shape) -> bool:
    worded = _worded(sheet.part(slice(int(sheet.height > 1), None)))
    has_names = bool(worded[0] and not sheet.is_number[0, 0] and shape != "edges")
    if _has_titles(sheet, worded, shape) or _corner_is_label(sheet, has_names, shape):
        return True
    is_list = shape in ("points", "edges")
    numbers = sheet.part(columns=slice(int(has_names and not is_list), None))
    return not (has_names and numbers.width < 3) and _starts_with_count(numbers, "line", shape)


def _has_titles(sheet: Sheet, worded: Flags, shape: Shape) -> bool:
    """Whether the first row has words where the others have numbers."""
    top = sheet.part([0])
    if shape == "edges":  # where words are data, unless they never come up again
        if sheet.height == 1 or np.isin(top.codes[0, :2], sheet.codes[1:, :2]).any():
            return False
        is_text = not top.is_number.any() and bool(top.is_word[0, 1:].all())
        if is_text and worded.all() and len(np.unique(sheet.codes)) < sheet.codes.size:
            raise ValueError(
                f"line {sheet.lines[0]} may be a header or an edge, as its names do not come up "
                f"again. {SETTLE[shape]}"
            )
        return is_text and not worded.all()
    over_numbers = ~worded & (np.arange(sheet.width) > 0)
    titles = top.part(columns=over_numbers if over_numbers.any() else slice(-1, None))
    if top.is_number[0, 0] and not worded[0]:  # then its words are faulty numbers
        return False
    are_marks = top.is_number.any() or len(set(titles.row(0))) == 1 < titles.width
    if worded[0] and top.is_word[0, 0] and are_marks:  # such as x for a forbidden pairing
        return False
    return bool(_worded(titles.transposed)[0])


def _corner_is_label(sheet: Sheet, has_names: bool, shape: Shape) -> bool:
    """A corner that is empty, or a title such as "worker", stands between two lines of labels."""
    if min(sheet.codes.shape) < 2 or not sheet.codes[0, 1:].all():
        return False
    corner, top = sheet.row(0)[0], sheet.part([0], slice(1, None)).rough_values[0]
    top_counts = is_numbering(top)
    both_count = top_counts and is_numbering(sheet.part(slice(1, None), [0]).rough_values[:, 0])
    is_square = shape == "square"
    # The corner may be part of a diagonal of gaps, or of a letter such as M.
    marks = {sheet.vocabulary.texts[code].casefold() for code in sheet.codes.diagonal().tolist()}
    is_on_diagonal = is_square and (len(marks) == 1 or sheet.is_blank.diagonal().all())
    if sheet.is_number[0, 0] or (corner and is_on_diagonal):
        if both_count and sheet.height == sheet.width > 2 + is_square and shape != "edges":
            raise ValueError(
                f"line {sheet.lines[0]} and column {sheet.columns[0]} both count up, so they may "
                f"hold names or data. {SETTLE[shape]}"
            )
        return False
    if shape == "edges":
        return top_counts and not corner
    if is_on_diagonal:
        return has_names or (top_counts and sheet.width > 3)
    if both_count or (is_square and sorted(sheet.row(0)[1:]) == sorted(sheet.column(0)[1:])):
        return True
    if not corner:
        return top_counts or (has_names and shape != "points")
    is_title = sheet.is_word[0, 0] and _is_corner_title(corner)
    if is_title and (top_counts or not has_names):
        return top_counts or shape != "points"
    if has_names and (is_title or (shape == "costs" and _stands_apart(sheet))):
        raise ValueError(
            f"{sheet.describe(0, 0)}, so that line may be a header or a row like the others. "
            "If it is a header, empty that cell; if not, put a header above it"
        )
    return False


def _is_corner_title(title: str) -> bool:
    return is_like(title, f"{NAME}|{ID}") or ends_in_id(title) or bool(_TWO_TITLES.fullmatch(title))


def _stands_apart(sheet: Sheet) -> bool:
    """Whether the first row rises, and lies far from the others, as 50, 100, 200 over times."""
    top, rest = sheet.rough_values[0, 1:], sheet.rough_values[1:, 1:]
    low, high = rest.min(axis=0), rest.max(axis=0)
    is_far = np.maximum(low - top, top - high) > high - low
    return min(rest.shape) > 1 and bool((is_far & (top % 1 == 0)).all() & (np.diff(top) > 0).all())


def _starts_with_count(sheet: Sheet, line: str, shape: Shape) -> bool:
    """Whether 0, 1, 2, ... or the like in the first row are labels. `line` is what a row is."""
    values, rest = sheet.part([0]).rough_values[0], sheet.part(slice(1, None))
    if not (rest.height and is_consecutive(values)):
        return False
    from_zero, squares_it = values[0] == 0, rest.height == rest.width
    if shape == "square":
        return squares_it and is_numbering(values)
    # pandas counts from 0, and writes a point in every number of a column of floats.
    is_whole = np.array([text.lstrip("-").isdigit() for text in sheet.vocabulary.texts])
    is_unlike = ~is_whole[rest.codes].any(axis=0)
    if from_zero and rest.height * is_unlike.sum() >= _SURE:
        return True
    if shape != "costs":
        # Lists that are parted by white space do not come from pandas, and often start 0 1.
        spaces = " \t" if shape == "edges" else " "
        may_be_labels = from_zero and sheet.vocabulary.separator not in spaces
    elif from_zero and squares_it and (len(values) >= _SURE or is_mirrored(rest)):
        return True
    else:
        is_long = len(values) > 4 or (len(values) > 2 and squares_it)
        is_serial = values[0] == 1 or values[0] > 99
        may_be_labels = sheet.height != sheet.width and (from_zero or (is_long and is_serial))
    if may_be_labels:
        raise _may_be_labels(f"{line} {sheet.lines[0]}", values, SETTLE[shape])
    return False


def _may_be_labels(place: str, values: Floats, fix: str) -> ValueError:
    start = ", ".join(f"{value:.0f}" for value in values[:3])
    return ValueError(f"{place} counts {start}, so it may hold names or data. {fix}")


def _refuse_pairs(rest: Sheet, titles: list[str], shape: Shape) -> None:
    """Rows such as worker,task,cost show by their titles, or by listing every pair once."""
    has_index = bool(titles) and is_like(titles[0], ROW_NUMBER) and rest.width == 4
    if rest.width != 3 + has_index:
        return
    is_titled = bool(titles) and is_like(titles[-1], f"{WEIGHT}|q|coeff?(icient)?|time")
    is_titled = is_titled and is_like(titles[-2], f"{NAME}|{ID}|{FROM}|{TO}|col(umn)?")
    pairs = rest.codes[:, -3:-1]
    sides = [len(np.unique(side)) for side in pairs.T]
    is_grid = shape == "costs" and min(sides) > 1 and sides[0] * sides[1] == rest.height
    is_grid = is_grid and len(np.unique(pairs, axis=0)) == rest.height
    if is_grid or (is_titled and titles[-1] not in rest.column(0)):
        raise ValueError(
            f"lines {rest.lines[0]} to {rest.lines[-1]} seem to list a pair and its value each, "
            "but a table is needed. Pivot them, so that the first of a pair names a row and the "
            "second a column. If they are a table, give each row its own name"
        )


def _name_columns(rest: Sheet, titles: list[str], shape: Shape) -> list[int]:
    if shape == "edges":
        return []
    if shape == "points":
        return np.flatnonzero(_worded(rest)).tolist()
    has_corner = not titles and rest.height > 1
    if _worded(rest.part(slice(int(has_corner), None), [0]))[0]:
        return [] if has_corner and rest.is_number[0, 0] else [0]
    # Elsewhere, words that repeat are marks that stand for numbers.
    return [
        column
        for column in np.flatnonzero(rest.is_word.all(axis=0)).tolist()
        if (titles and is_like(titles[column], NAME)) or _is_distinct(rest, column)
    ][:1]


def _is_distinct(rest: Sheet, column: int) -> bool:
    return len(np.unique(rest.codes[:, column])) == rest.height > 1


def _id_columns(rest: Sheet, titles: list[str], names: list[int], shape: Shape) -> list[int]:
    """The columns of numbers that only tell the rows apart."""
    free = [column for column in range(rest.width) if column not in names]
    spare = len(free) - {"square": rest.height, "costs": 1, "points": 2, "edges": 2}[shape]
    is_index = bool(titles) and not titles[0] and 0 in free
    if spare <= 0 or (shape == "edges" and titles and is_like(titles[2], WEIGHT)):
        return [0] if is_index else []
    if titled := [k for k in free if titles and _is_titled_id(rest, titles, k, shape)]:
        return titled[:spare]
    first = free[0]
    values, place = rest.part(columns=[first]).rough_values[:, 0], f"column {rest.columns[first]}"
    if shape == "points":
        is_named = bool(titles) and is_like(titles[first], NAME)
        return [first] if is_named or is_consecutive(np.sort(values)) else []
    if shape == "edges":
        if titles and is_consecutive(values):
            raise _may_be_labels(place, values, f"{SETTLE[shape]}, or id,from,to")
        return []
    if titles and not names:
        fix = "If it holds names, title it id; if not, put a column of names before it"
        if _is_corner_title(titles[0]):  # a driver may be a person or a job
            if rest.height == rest.width - 1 or is_consecutive(values):
                return [0]
            raise ValueError(
                f"{place} is titled {titles[0]!r}, so it may hold names or data. {fix}"
            )
        if shape == "costs" and is_consecutive(values) and titles[0] != "0":
            raise _may_be_labels(place, values, fix)
    if names and titles and not (is_consecutive(values) and values[0] > 99):
        return []
    is_count = _starts_with_count(rest.part(columns=free).transposed, "column", shape)
    return [first] if is_count else []


def _is_titled_id(rest: Sheet, titles: list[str], column: int, shape: Shape) -> bool:
    title = titles[column]
    if shape == "edges":  # whose vertices have IDs too
        is_title = column == 0 and is_like(title, f"{ROW_NUMBER}|edge(id|no)?")
        return is_title and (rest.height == 1 or _is_distinct(rest, 0))
    # A word over a header of numbers is a corner.
    is_corner = not is_number(title) and all(map(is_number, titles[1:]))
    if column == 0 and (is_corner or is_like(title, ID) or ends_in_id(title)):
        return True
    return ends_in_id(title) and _is_distinct(rest, column)
