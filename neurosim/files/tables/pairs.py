"""Lists of pairs, such as `from,to,distance` or `worker,task,cost`."""

import re
from collections.abc import Callable

import numpy as np

from neurosim.files.contents import Entries, Indices, Names
from neurosim.files.options import Options
from neurosim.files.tables import labels
from neurosim.files.tables.sheet import Sheet, is_consecutive
from neurosim.files.tables.titles import (
    FROM,
    ID,
    NAME,
    PERSON,
    ROW_NUMBER,
    TASK,
    TO,
    WEIGHT,
    is_id,
    is_like,
    titles_like,
)
from neurosim.files.wording import ambiguous

_ARROW = re.compile(r"<?[-\u2013\u2014]+>?|[→↔]")
_VALUE = rf"{WEIGHT}|q|bias|coeff?(icient)?|time|dist|km|miles"


def titled_ends(sheet: Sheet) -> list[int]:
    """The two columns that the first row titles as the ends of a pair, or else an empty list."""
    for patterns in ((FROM, TO), (f"({PERSON})(id|name)?", f"({TASK})(id|name)?")):
        ends = [found[0] for pattern in patterns if (found := titles_like(sheet.row(0), pattern))]
        # Vertices may also be called u and v, but then those names come up again.
        if len(ends) == 2:
            below = sheet.codes[(sheet.codes != sheet.codes[0]).any(axis=1)][:, [0, *ends]]
            return [] if np.isin(sheet.codes[0, ends], below).any() else ends
    return []


def has_arrows(sheet: Sheet) -> bool:
    """As in 1 - 2 or a -> b."""
    if sheet.width not in (3, 4) or sheet.part(columns=[0, 2]).is_blank.any():
        return False
    return all(map(_ARROW.fullmatch, sheet.texts[np.unique(sheet.codes[:, 1])]))


def is_list(
    sheet: Sheet, options: Options, other: dict[str, str], may_be: Callable[[Sheet], bool]
) -> bool:
    """Whether a table of distances, costs or terms is a list of pairs with a value each.

    Titles or two columns of names show a list. Plain numbers in three columns leave a doubt, if
    `may_be` holds for them. Then the user is offered the `other` format too.
    """
    if options.format is not None:
        return options.format == "pairs"
    titles, ends = sheet.row(0), titled_ends(sheet)
    if sheet.width == 4 and is_like(titles[0], ROW_NUMBER) and sheet.is_word[0, 1:].all():
        sheet, titles = sheet.part(columns=slice(1, None)), titles[1:]
    values = [
        titles[k] for k in titles_like(titles, _VALUE) if titles[k] not in sheet.column(0)[1:]
    ]
    is_valued = any(len(title) > 1 for title in values)  # u, v and w may also be three names
    if sheet.width != 3 or sheet.height < 2:
        return bool(ends) and is_valued
    has_header = sheet.is_word[0, 2] if options.header is None else options.header
    body = sheet.part(slice(int(has_header), None))
    is_titled = bool(ends) or is_like(titles[1], f"{NAME}|{ID}|col(umn)?")
    if labels.worded(body).tolist() == [True, True, False]:
        return True
    if is_titled and is_valued and not labels.is_mirrored(body):
        return True
    pairs = body.part(columns=slice(2))
    are_names = (pairs.is_word | (pairs.values % 1 == 0)).all()
    fits = are_names and len(np.unique(pairs.codes, axis=0)) == body.height and may_be(body)
    if (fits or (is_titled and values)) and not (options.metric or options.name_column):
        doubt = f"each of its {body.height:,} rows may give a pair and its value"
        raise ambiguous(doubt, "format", {"pairs": "a list of pairs", **other})
    return False


def read(
    sheet: Sheet, options: Options, *, two_sided: bool = False, weighted: bool = True
) -> Entries:
    """With `two_sided`, the two columns name different things, such as people and tasks."""
    if ids := labels.chosen_column(sheet, sheet.row(0), options):  # they name the pairs themselves
        sheet = sheet.part(columns=np.arange(sheet.width) != ids[0])
    if has_arrows(sheet):
        sheet = sheet.part(columns=np.arange(sheet.width) != 1)
    if sheet.width < 2:
        raise ValueError(f"{sheet.describe(0, 0)}, but a pair needs two names")
    ends = [] if options.header is False else titled_ends(sheet)
    has_header = bool(ends) or (_has_header(sheet) if options.header is None else options.header)
    titles = sheet.row(0) if has_header else [""] * sheet.width
    body = labels.below_header(sheet) if has_header else sheet
    ends = ends or _untitled_ends(body, titles if has_header else [], options)
    value = _value_column(sheet, body, titles, ends) if has_header else list(range(2, sheet.width))
    if len(value) > 1 or (weighted and not value):
        raise ValueError(
            f"a list of pairs needs two names and one value; got {sheet.width} columns"
        )
    values = (
        body.part(columns=value).numbers(infinite=weighted)[:, 0] if value else np.ones(body.height)
    )
    if two_sided:
        (first, rows), (second, columns) = (_numbered(body.part(columns=[end])) for end in ends)
        pairs = np.hstack([first, second])
    else:
        pairs, rows = _numbered(body.part(columns=ends))
        columns = rows
    origin = sheet.origin("a list of pairs")
    return Entries(pairs, values, (len(rows), len(columns)), origin, rows, columns, body.lines)


def _has_header(sheet: Sheet) -> bool:
    """Words are data in a list of pairs. They are titles if they never come up again."""
    top, rest = sheet.part([0]), sheet.part(slice(1, None))
    if rest.height and not top.is_number.any() and top.is_word[0, 1:].all():
        if np.isin(top.codes[0, :2], rest.codes[:, :2]).any():
            return False
        if labels.worded(rest).all() and len(np.unique(sheet.codes)) < sheet.codes.size:
            raise labels.header_or_data(f"the names in {sheet.line(0)} do not come up again")
        return not labels.worded(rest).all()
    if not top.codes[0, 0]:  # pandas leaves the title of its index empty
        return is_consecutive(top.values[0, 1:])
    if (is_count := labels.counts_as_labels(sheet, "pairs")) is None:
        raise labels.header_or_data(
            f"{sheet.line(0)} counts up, so it may hold column names or a pair"
        )
    return is_count


def _untitled_ends(body: Sheet, titles: list[str], options: Options) -> list[int]:
    if titles and titles_like(titles[:2], WEIGHT):
        raise ValueError("its header does not title a pair. Title two columns from and to")
    if not titles or body.width < 3 or (titles[0] and is_like(titles[2], _VALUE)):
        return [0, 1]
    is_row_title = is_like(titles[0], f"{ROW_NUMBER}|edge(id|no)?")
    if is_row_title and (body.height == 1 or labels.is_distinct(body, 0)):
        return [1, 2]
    if is_consecutive(body.values[:, 0]) and {options.format, options.name_column} == {None}:
        raise labels.names_or_data(body, 0, "counts up")
    return [0, 1]


def _value_column(sheet: Sheet, body: Sheet, titles: list[str], ends: list[int]) -> list[int]:
    """A list of one column, or of none."""
    others = [column for column in range(sheet.width) if column not in ends]
    beyond = body.part(columns=[column for column in others if column and not titles[column]])
    beyond.forbid(beyond.is_filled, "it has no title. Quote cells that hold a separator")
    titled, ids = titles_like(titles, WEIGHT), titles_like(titles, f"{ID}|edge")
    numeric = body.is_number.sum(axis=0)
    found = titled or [k for k in others if numeric[k] and k not in ids and not is_id(titles[k])]
    if len(found) > 1:
        raise ValueError(
            f"the columns {titles[found[0]]!r} and {titles[found[1]]!r} may both be the values. "
            "Title just one of them weight"
        )
    if found and not is_like(titles[found[0]], _VALUE) and body.height > 2:
        is_serial = is_consecutive(body.part(columns=found).values[:, 0])
        rule = "the numbers below it count up. Title them id or weight"
        sheet.part([0], found).forbid(np.array([[is_serial]]), rule)
    return found


def _numbered(cells: Sheet) -> tuple[Indices, Names]:
    """Each cell's position among the names. Numbers are sorted; other names keep their order."""
    used, first, places = np.unique(cells.codes, return_index=True, return_inverse=True)
    gaps = [
        code for code in np.unique(cells.codes[cells.is_blank]) if not cells.texts[code].isalpha()
    ]
    cells.forbid(np.isin(cells.codes, gaps), "a pair needs two names")
    values = cells.with_point[used]
    are_numbers = not np.isnan(values).any()
    order = np.argsort(values if are_numbers else first)
    spellings: dict[str, str] = {}
    for code in used[order].tolist():
        name = cells.texts[code]
        key = name.removesuffix(".0").lstrip("0") if are_numbers else name.casefold()
        if (other := spellings.setdefault(key, name)) != name:
            rule = f"there is also {other!r}. Spell one name the same way everywhere"
            cells.forbid(cells.codes == code, rule)
    return np.argsort(order)[places].reshape(cells.codes.shape), tuple(spellings.values())
