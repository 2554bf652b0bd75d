"""Weighted graphs: from a list of edges, an adjacency table, or a networkx graph."""

import numbers
from typing import Any

import numpy as np

from neurosim._support.checks import show
from neurosim.files.contents import Array, Entries, check_square, distinct
from neurosim.files.limits import MAX_EDGES, check_limit
from neurosim.files.loading import Readable, loaded
from neurosim.files.options import Options
from neurosim.files.tables import labels, pairs, squares
from neurosim.files.tables.sheet import Sheet
from neurosim.files.wording import ambiguous


def read_graph(given: Readable, options: Options) -> tuple[Any, Array | Entries]:
    """The symmetric matrix of weights, and the content that it was made from."""
    with loaded(given, "graph", options) as (content, options):
        if isinstance(content, Sheet):
            content = _from_table(content, options)
        check_square(content, "an adjacency table")
        if isinstance(content, Array):
            return content.values, content
        return undirected(content), content


def undirected(edges: Entries) -> Any:
    """Repeats of an edge add up, but an edge that is given in both directions counts once."""
    weights = edges.symmetric()
    check_limit((weights.nnz - np.count_nonzero(weights.diagonal())) / 2, MAX_EDGES, "edges")
    return weights


def _from_table(sheet: Sheet, options: Options) -> Entries:
    is_list = options.format == "pairs" if options.format else _is_list(sheet, options)
    if is_list:
        return pairs.read(sheet, options, weighted=False)
    table = labels.labelled(sheet, "square", options)
    if edges := squares.unpivoted(table):
        return edges
    body, names = squares.squared(table, "a table without the header from,to")
    optional = labels.empty_triangle(body.is_blank) | np.eye(body.height, dtype=bool)
    # If the table writes 0 for no edge, or spaces separate its cells, an empty cell is a lost one.
    if not (body.values[~optional] == 0).any():
        optional |= body.is_blank & (body.is_filled | (sheet.separator != " "))
    weights = np.nan_to_num(body.numbers(optional))
    ends, origin = np.argwhere(weights), sheet.origin("an adjacency table")
    shape, lines = (body.height, body.height), body.lines[ends[:, 0]]
    return Entries(ends, weights[weights != 0], shape, origin, names, names, lines)


def _is_list(sheet: Sheet, options: Options) -> bool:
    if pairs.has_arrows(sheet) or pairs.titled_ends(sheet):
        return True
    if sheet.width == 2 and options.header is None and sheet.height > 1:
        (size, count), ends = sheet.values[0], sheet.values[1:]
        if sheet.height in (2, count + 1) and (ends <= size).all() and not size % 1:
            doubt = f"{sheet.line(0)} may count the vertices and edges, or be an edge"
            raise ambiguous(doubt, "format", {"gset": "counts", "pairs": "an edge"})
    if sheet.width > 3:  # only an index before two columns of names makes a list so wide
        return sheet.width == 4 and not sheet.codes[0, 0] and labels.worded(sheet)[2]
    if sheet.height > 4 or sheet.is_word[1:, 1:2].any() or not sheet.is_number.any():
        return True
    table = labels.labelled(sheet, "square", options)
    body = table.body
    if labels.is_mirrored(body) or (not sheet.codes[0, 0] and sheet.is_word[1:, 0].all()):
        return False
    if (
        1 < body.height == body.width == sheet.height
        and not np.nan_to_num(body.values).diagonal().any()
    ):
        doubt = f"its {body.height} rows may be edges or an adjacency table"
        raise ambiguous(doubt, "format", {"pairs": "edges", "matrix": "a table"})
    return not (table.rows and table.columns and squares.unpivoted(table))


def is_networkx(given: object) -> bool:
    """Checks the type without importing networkx, which takes a while."""
    return any(base.__module__.startswith("networkx.") for base in type(given).__mro__)


def from_networkx(graph: Any, weight: str | None, default: float | None) -> Entries:
    """The edges of a graph. An edge without the attribute `weight` gets the value `default`."""
    place = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    values = [1 if weight is None else data.get(weight, default) for *_, data in edges]
    for (start, end, data), value in zip(edges, values, strict=True):
        if not isinstance(value, numbers.Real):
            raise ValueError(
                f"the edge {show(start)}, {show(end)} needs a number as its {weight!r}; it has "
                f"{show(data)}. Name another attribute with weight=, or use weight=None to give "
                "every edge the weight 1"
            )
    ends = np.array([(place[start], place[end]) for start, end, _ in edges], np.intp).reshape(-1, 2)
    if not graph.is_directed():
        ends.sort(axis=1)
    names, shape = distinct(map(str, graph)), (len(place), len(place))
    origin = "a networkx graph"
    return Entries(
        ends, np.array(values, float), shape, origin, names, names, is_directed=graph.is_directed()
    )
