"""Lists of pairs, such as `from,to,distance` or `worker,task,cost`."""

import re
from dataclasses import replace

import numpy as np

from neurosim.files.contents import Entries, Indices, Kind, Names
from neurosim.files.options import Options
from neurosim.files.tables import labels, titles
from neurosim.files.tables.sheet import Sheet, is_consecutive

_ARROW = re.compile(r"<?[-\u2013\u2014]+>?|[→↔]")
_ENDS = [(titles.FROM, titles.TO), (f"({titles.PERSON})(id|name)?", f"({titles.TASK})(id|name)?")]


def titled_ends(sheet: Sheet) -> list[int]:
    """The two columns that the first row titles as the ends of a pair, or else an empty list."""
    for patterns in _ENDS:
        ends = [found[0] for pattern in patterns if (found := titles.like(sheet.row(0), pattern))]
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


def read(sheet: Sheet, kind: Kind, options: Options) -> Entries:
    if ids := labels.chosen_column(sheet, sheet.row(0), options):  # they name the pairs themselves
        sheet = sheet.part(columns=np.arange(sheet.width) != ids[0])
    if has_arrows(sheet):
        sheet = sheet.part(columns=np.arange(sheet.width) != 1)
    if sheet.width < 2:
        raise ValueError(f"{sheet.describe(0, 0)}, but a pair needs two names")
    if ends := [] if options.header is False else titled_ends(sheet):
        options = replace(options, header=True)
    header, body = labels.split_header(sheet, "pairs", options)
    ends, others = (
        _columns(body, header, ends, options) if header else ([0, 1], [*range(2, sheet.width)])
    )
    if len(others) > 1 or (kind != "graph" and not others):
        advice = ". Title the column of values weight" * bool(header and others)
        raise ValueError(
            f"a list of pairs needs two names and one value; got {2 + len(others)} columns{advice}"
        )
    cells = body.part(columns=others)
    values = cells.numbers(infinite=kind != "graph")[:, 0] if others else np.ones(body.height)
    if kind == "costs":  # people and tasks are different things, even if their names agree
        (first, rows), (second, columns) = (_numbered(body.part(columns=[end])) for end in ends)
        pairs = np.hstack([first, second])
    else:
        pairs, rows = _numbered(body.part(columns=ends))
        columns = rows
    origin = sheet.origin("a list of pairs")
    return Entries(pairs, values, (len(rows), len(columns)), origin, rows, columns, body.lines)


def _columns(
    body: Sheet, header: list[str], ends: list[int], options: Options
) -> tuple[list[int], list[int]]:
    """The two columns of names, and those that may hold the values."""
    ids = titles.like(header, f"{titles.ID}|edge(id|no)?") + titles.ids(header)
    named = titles.like(header, titles.WEIGHT) or titles.like(header, titles.VALUE)
    if not ends:
        # In id,friend,weight the IDs are vertices, but in id,a,b they number the edges.
        has_index = body.width > 2 and 0 in ids and not titles.is_like(header[2], titles.AMOUNT)
        is_untitled = body.width > 2 and not header[0]
        ends = [1, 2] if is_untitled or (has_index and body.is_distinct(0)) else [0, 1]
    others = [column for column in range(body.width) if column not in ends]
    beyond = body.part(columns=[column for column in others if column and not header[column]])
    beyond.forbid(beyond.is_filled, "it has no title. Quote cells that hold a separator")
    if titles.like([header[end] for end in ends], titles.WEIGHT):
        raise ValueError("its header does not title a pair. Title two columns from and to")
    numeric = [k for k in others if k not in ids and body.is_number[:, k].any()]
    if numeric and not named and {options.format, options.name_column} == {None}:
        untitled = [] if titles.is_like(header[0], titles.FROM) or 0 in ids else [0]
        for column in untitled + numeric:
            if is_consecutive(body.values[:, column]) and body.height > 2:
                raise labels.names_or_data(body, column, "counts up")
    return ends, [k for k in named if k in others] or numeric


def _numbered(cells: Sheet) -> tuple[Indices, Names]:
    """Each cell's position among the names. Numbers are sorted; other names keep their order."""
    used, first, places = np.unique(cells.codes, return_index=True, return_inverse=True)
    # NA may be a name, but a dash is not. Nor is the first word of a note such as "Source: me".
    is_mark = np.array(
        [not text.strip("-?\N{EN DASH}\N{EM DASH}") or text[-1] == ":" for text in cells.texts]
    )
    cells.forbid(is_mark[cells.codes], "a pair needs two names")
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
