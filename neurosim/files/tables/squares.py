"""Square tables, whose columns are matched to their rows by name."""

import numpy as np

from neurosim.files.contents import Entries, Names, distinct, numbered
from neurosim.files.tables.labels import Table, is_mirrored
from neurosim.files.tables.sheet import Sheet
from neurosim.files.wording import option


def squared(table: Table, what: str) -> tuple[Sheet, Names | None]:
    """The body with its columns in the order of its rows, and their names."""
    body, size = table.body, table.body.height
    if body.width != size:
        advice = f". For a list of pairs, use {option('format', 'pairs')}" * (body.width <= 3)
        raise ValueError(f"{what} must be square, but it has {size} rows of {body.width}{advice}")
    names = table.rows or table.columns
    if table.rows and table.columns:
        fold = str if set(table.rows) == set(table.columns) else str.casefold
        rows, columns = (distinct(map(fold, side)) for side in (table.rows, table.columns))
        place = {name: column for column, name in enumerate(columns)}
        is_counted = [side in (numbered(size), numbered(size, 0)) for side in (rows, columns)]
        if is_counted[0] != is_counted[1] and not place.keys() & rows:  # only one side has names
            return body, distinct(table.columns if is_counted[0] else table.rows)
        for row, name in enumerate(rows):
            if name not in place:
                raise ValueError(
                    f"{body.line(row)} is named {table.rows[row]!r}, but no column is. "
                    f"The rows and columns of {what} must have the same names"
                )
        body = body.part(columns=[place[name] for name in rows])
    return body, distinct(names) if names else None


def unpivoted(table: Table) -> Entries | None:
    """The list of pairs that was pivoted into this table, or None if it is no such table.

    Its rows and columns share only some of their names. So do those of a square table with a
    misspelt name or a lost row. But that table has a pair in both directions, or a row
    or column without an entry.
    """
    body, rows, columns = table
    if not (rows and columns) or body.is_word.any() or is_mirrored(body):
        return None
    above, beside = ({name.casefold() for name in side} for side in (columns, rows))
    is_listed = np.nan_to_num(body.values) != 0
    is_used = is_listed.any(axis=0).all() and is_listed.any(axis=1).all()
    if above == beside or not is_used or not above & beside:
        return None
    place = {name: index for index, name in enumerate(dict.fromkeys(rows + columns))}
    starts, ends = (np.array([place[name] for name in side]) for side in (rows, columns))
    row, column = np.nonzero(is_listed)
    pairs, size = np.column_stack([starts[row], ends[column]]), len(place)
    if len(above | beside) < size or np.isin(pairs @ [size, 1], pairs @ [1, size]).any():
        return None
    values, names = body.numbers(optional=body.is_blank)[is_listed], tuple(place)
    origin = body.origin("a pivoted list of pairs")
    return Entries(pairs, values, (size, size), origin, names, names, body.lines[row])
