"""Tables with a value for each row and column: costs, distances, weights, or a QUBO's matrix."""

import numpy as np

from neurosim.files.contents import Array, Entries, Kind, Names, distinct, numbered
from neurosim.files.limits import MAX_CITIES, check_limit
from neurosim.files.options import Options
from neurosim.files.tables import labels, totals
from neurosim.files.tables.sheet import Sheet, empty_triangle
from neurosim.files.wording import option


def read(sheet: Sheet, kind: Kind, options: Options) -> Array | Entries:
    if kind == "costs":
        if options.format is None:
            totals.refuse_unnamed_sums(sheet)
        body, *sides = labels.labelled(sheet, "costs", options)
        people, tasks = (distinct(names) if names else None for names in sides)
        return Array(body.numbers(infinite=True), sheet.origin("a table of costs"), people, tasks)
    table = labels.labelled(sheet, "square", options)
    if options.format == "pivoted":
        return _unpivoted(table)
    body, names = _squared(table)
    if kind == "cities":
        return _distances(body, names, is_named_twice=bool(table.rows and table.columns))
    if kind == "graph":
        return _edges(body, names)
    matrix = np.nan_to_num(body.numbers(optional=empty_triangle(body.is_blank)))
    return Array(matrix, sheet.origin("a square table"), names, names)


def _squared(table: labels.Table) -> tuple[Sheet, Names | None]:
    """The body with its columns in the order of its rows, and their names."""
    body, size = table.body, table.body.height
    advice = f". For a list of pairs, use {option('format', 'pairs')}"
    if table.rows and table.columns:
        advice = f". For a pivoted list of pairs, use {option('format', 'pivoted')}"
    if body.width != size:
        raise ValueError(
            f"the table must be square, but it has {size} rows of {body.width}{advice}"
        )
    if not (table.rows and table.columns):
        names = table.rows or table.columns
        return body, distinct(names) if names else None
    fold = str if set(table.rows) == set(table.columns) else str.casefold
    rows, columns = (distinct(map(fold, side)) for side in (table.rows, table.columns))
    place = {name: column for column, name in enumerate(columns)}
    is_counted = [side in (numbered(size), numbered(size, 0)) for side in (rows, columns)]
    if is_counted[0] != is_counted[1] and not place.keys() & rows:  # only one side has names
        return body, distinct(table.columns if is_counted[0] else table.rows)
    for row, name in enumerate(rows):
        if name not in place:
            raise ValueError(
                f"{body.line(row)} is named {table.rows[row]!r}, but no column is{advice}"
            )
    return body.part(columns=[place[name] for name in rows]), distinct(table.rows)


def _distances(body: Sheet, names: Names | None, *, is_named_twice: bool) -> Array:
    check_limit(body.height, MAX_CITIES, "cities")
    origin = body.origin("a table of distances")
    left_out = empty_triangle(body.is_blank | (body.values == 0))
    distances = body.numbers(optional=left_out | np.eye(body.height, dtype=bool), infinite=True)
    diagonal = np.nan_to_num(distances.diagonal(), posinf=0)
    if body.is_blank[left_out].any() and diagonal.any() and not is_named_twice:
        # A triangle that was written without its diagonal has lost a row and a column.
        if names or (diagonal == diagonal[0]).all():
            body.forbid(np.diag(diagonal != 0), "the diagonal of a triangle must be 0 or empty")
        padding = ((0, 1), (1, 0)) if left_out[1, 0] else ((1, 0), (0, 1))
        return Array(np.pad(np.where(left_out, 0, distances), padding), origin)
    return Array(np.where(left_out, 0, distances), origin, names, names)


def _edges(body: Sheet, names: Names | None) -> Entries:
    optional = empty_triangle(body.is_blank) | np.eye(body.height, dtype=bool)
    # If the table writes 0 for no edge, or spaces separate its cells, an empty cell is a lost one.
    if not (body.values[~optional] == 0).any():
        optional |= body.is_blank & (body.is_filled | (body.separator != " "))
    weights = np.nan_to_num(body.numbers(optional))
    ends, origin = np.argwhere(weights), body.origin("an adjacency table")
    shape, lines = (body.height, body.height), body.lines[ends[:, 0]]
    return Entries(ends, weights[weights != 0], shape, origin, names, names, lines)


def _unpivoted(table: labels.Table) -> Entries:
    """A pair that was not listed has left an empty cell, or else a zero."""
    body, rows, columns = table
    if not (rows and columns):
        raise ValueError("a pivoted list of pairs needs names for both its rows and its columns")
    values = body.numbers(optional=body.is_blank, infinite=True)
    row, column = np.nonzero(~np.isnan(values) if np.isnan(values).any() else values)
    place = {name: index for index, name in enumerate(dict.fromkeys(rows + columns))}
    starts, ends = (np.array([place[name] for name in side]) for side in (rows, columns))
    pairs, names = np.column_stack([starts[row], ends[column]]), tuple(place)
    shape, origin = (len(names), len(names)), body.origin("a pivoted list of pairs")
    return Entries(pairs, values[row, column], shape, origin, names, names, body.lines[row])
