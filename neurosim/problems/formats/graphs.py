"""Weighted graphs from Gset's format, a list of edges or an adjacency table."""

import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neurosim._support.arrays import Flags, Floats
from neurosim.problems.formats import matrices
from neurosim.problems.formats.files import (
    MAX_EDGES,
    MAX_GRAPH_BYTES,
    MAX_VERTICES,
    check_limit,
    lines_of,
)
from neurosim.problems.formats.labels import (
    SETTLE,
    empty_triangle,
    is_consecutive,
    is_mirrored,
    labelled,
)
from neurosim.problems.formats.layout import below_header, read_sheet
from neurosim.problems.formats.matrices import Names
from neurosim.problems.formats.numerals import LARGEST
from neurosim.problems.formats.sheet import Indices, Sheet
from neurosim.problems.formats.titles import FROM, ID, TO, WEIGHT, ends_in_id, titles_like
from neurosim.results.storage import PathLike

_SETTLE = SETTLE["edges"]
_LINK = re.compile(r"<?[-\u2013\u2014]+>?|[→↔]")


class Graph(NamedTuple):
    weights: "sparse.csr_array[np.float64]"  # (n, n), symmetric, with nothing on the diagonal
    names: Names


def read_graph(path: PathLike) -> Graph:
    """Read Gset, a list of edges or a square table of weights.

    Repeats of an edge add up, but an edge given in both directions counts once, and must weigh the
    same in both. Loops are dropped, as no cut holds them.
    """
    with lines_of(path, MAX_GRAPH_BYTES) as lines:
        if graph := _plain_gset(lines):
            return graph
        sheet = read_sheet(lines, lambda titles: bool(_end_columns(titles)))
        if _has_links(sheet):
            return _from_edge_list(sheet.part(columns=np.arange(sheet.width) != 1))
        if _is_gset(sheet):
            return _from_gset(sheet)
        if _is_adjacency(sheet):
            return _from_adjacency(sheet)
        return _from_edge_list(sheet)


def _plain_gset(lines: list[str]) -> Graph | None:
    """A faultless file at NumPy's speed. Any other takes the way that can say what is wrong."""
    counts = re.fullmatch(r"\s*(\d{1,18})\s+(\d{1,18})\s*", lines[0]) if len(lines) > 1 else None
    if not counts or len(lines[1].split()) != 3:
        return None
    size, count = map(int, counts.groups())
    _check_size(size, count)
    try:
        rows = np.loadtxt(lines[1:], ndmin=2, comments=None)
    except ValueError:
        return None
    is_whole = len(rows) == count and not any(map(str.strip, lines[count + 1 :]))
    if not is_whole or not (np.abs(rows) <= LARGEST).all() or _strays(rows[:, :2], size).any():
        return None
    ends = rows[:, :2].astype(np.intp) - 1
    return _graph(ends, rows[:, 2], matrices.numbered(size), np.arange(count) + 2)


def _check_size(vertices: float, edges: float) -> None:
    check_limit(vertices, MAX_VERTICES, "vertices")
    check_limit(edges, MAX_EDGES, "edges")


def _strays(ends: Floats, size: int) -> Flags:
    return (ends < 1) | (ends > size) | (ends != np.floor(ends))


def _has_links(sheet: Sheet) -> bool:
    """As in 1 - 2 or a -> b."""
    if sheet.width not in (3, 4) or sheet.part(columns=[0, 2]).is_blank.any():
        return False
    return all(_LINK.fullmatch(sheet.vocabulary.texts[k]) for k in np.unique(sheet.codes[:, 1]))


def _is_gset(sheet: Sheet) -> bool:
    top = sheet.part(slice(2))
    counts = top.rough_values[0, :2]
    if sheet.width < 2 or top.codes[0, 2:].any() or not ((counts % 1 == 0) & (counts >= 0)).all():
        return False
    if sheet.width == 2 and sheet.height > 1:
        if sheet.height in (2, counts[1] + 1) and (sheet.rough_values[1:] <= counts[0]).all():
            raise ValueError(
                f"line {sheet.lines[0]} may count the vertices and edges, or be an edge. "
                f"Give each edge a weight, or: {_SETTLE.lower()}"
            )
        return False
    return counts[0] > 0 and (sheet.height == 1 or bool(top.codes[1, 2]))


def _from_gset(sheet: Sheet) -> Graph:
    size, count = map(int, sheet.rough_values[0, :2])
    _check_size(size, count)
    if sheet.height - 1 != count:
        raise ValueError(
            f"line {sheet.lines[0]} promises {count:,} edges, but {sheet.height - 1:,} follow. "
            f"Is it cut short? If it is no Gset file: {_SETTLE.lower()}"
        )
    extra, cells = sheet.part(columns=slice(3, None)), sheet.part(slice(1, None), slice(2))
    extra.forbid(extra.codes != 0, "an edge is two vertices and a weight")
    ends = cells.numbers()
    cells.forbid(_strays(ends, size), f"the vertices are numbered from 1 to {size}")
    weights = sheet.part(slice(1, None), slice(2, 3)).numbers().ravel()
    return _graph(ends.astype(np.intp) - 1, weights, matrices.numbered(size), cells.lines)


def _end_columns(titles: list[str]) -> list[int]:
    starts, ends = titles_like(titles, FROM), titles_like(titles, TO)
    return [starts[0], ends[0]] if starts and ends else []


def _titled_ends(sheet: Sheet) -> list[int]:
    """Vertices may be called u and v as well, but then they come up again."""
    ends = _end_columns(sheet.row(0))
    if not ends or sheet.height == 1:
        return ends
    below = below_header(sheet).codes[:, [0, *ends]]
    return [] if np.isin(sheet.codes[0, ends], below).any() else ends


def _is_adjacency(sheet: Sheet) -> bool:
    if _titled_ends(sheet) or (sheet.width <= 3 and sheet.height > 4):
        return False
    if sheet.width > 3:
        return True
    if sheet.part(slice(1, None), slice(1, 2)).is_word.any() or not sheet.is_number.any():
        return False
    body = labelled(sheet, "square").body
    if body.height != body.width or np.nan_to_num(body.rough_values).diagonal().any():
        return False
    if body.height > 1 and not is_mirrored(body) and body.height == sheet.height:
        raise ValueError(
            f"its {body.height} rows may be edges or an adjacency table. {_SETTLE}, or the "
            "vertices' names over and beside a table"
        )
    return is_mirrored(body)


def _from_adjacency(sheet: Sheet) -> Graph:
    table = labelled(sheet, "square")
    body, names = matrices.squared(table, "a table with no header from,to")
    optional = empty_triangle(body.is_blank) | np.eye(len(names), dtype=bool)
    # Where "no edge" is written 0, or spaces part the cells, an empty cell is a lost one.
    if not (body.rough_values[~optional] == 0).any():
        optional |= body.is_blank & ((body.codes != 0) | (sheet.vocabulary.separator != " "))
    weights = np.nan_to_num(body.numbers(optional))
    ends = np.argwhere(weights)
    return _graph(ends, weights[weights != 0], names, body.lines[ends[:, 0]])


def _from_edge_list(sheet: Sheet) -> Graph:
    if ends := _titled_ends(sheet):
        body, others = below_header(sheet), _weight_columns(sheet, ends)
    else:
        body, _, titles = labelled(sheet, "edges")
        ends, others = [0, 1], list(range(2, body.width))
        if body.width < 2:
            raise ValueError(f"{body.describe(0, 0)}, but an edge needs two vertices")
        if titles and titles_like(titles[:2], WEIGHT):
            raise ValueError(f"line {sheet.lines[0]} does not title two vertices. {_SETTLE}")
    weights = body.part(columns=others).numbers().ravel() if others else np.ones(body.height)
    vertices, names = _vertices(body.part(columns=ends))
    return _graph(vertices, weights, names, body.lines)


def _weight_columns(sheet: Sheet, ends: list[int]) -> list[int]:
    """One, or none."""
    titles, body = sheet.row(0), below_header(sheet)
    others = [column for column in range(sheet.width) if column not in ends]
    beyond = body.part(columns=[column for column in others if column and not titles[column]])
    beyond.forbid(beyond.codes != 0, "it has no title. Quote cells that hold a separator")
    numeric, ids = body.is_number.sum(axis=0), titles_like(titles, f"{ID}|edge")
    found = titles_like(titles, WEIGHT) or [
        k for k in others if numeric[k] and k not in ids and not ends_in_id(titles[k])
    ]
    if len(found) > 1:
        raise ValueError(
            f"the columns {titles[found[0]]!r} and {titles[found[1]]!r} may both be the weights. "
            "Title just one of them weight"
        )
    if found and not titles_like(titles, WEIGHT) and body.height > 2:
        is_serial = is_consecutive(body.part(columns=found).rough_values[:, 0])
        sheet.part([0], found).forbid(
            np.array([[is_serial]]), "the numbers below it count up. Title them id or weight"
        )
    return found


def _vertices(cells: Sheet) -> tuple[Indices, Names]:
    """Numbers are put in order, and names stay in the order in which they first come."""
    gaps = [
        k for k in np.unique(cells.codes[cells.is_blank]) if not cells.vocabulary.texts[k].isalpha()
    ]
    cells.forbid(np.isin(cells.codes, gaps), "an edge needs two vertices")
    first = np.full(len(cells.vocabulary.texts), cells.codes.size)
    np.minimum.at(first, cells.codes.ravel(), np.arange(cells.codes.size))
    used = np.flatnonzero(first < cells.codes.size)
    values = cells.vocabulary.with_point[used]
    are_numbers = not np.isnan(values).any()
    used = used[np.argsort(values if are_numbers else first[used])]
    names = tuple(cells.vocabulary.texts[code] for code in used.tolist())
    spelt: dict[str, str] = {}
    for code, name in zip(used.tolist(), names, strict=True):
        key = name.removesuffix(".0").lstrip("0") if are_numbers else name.casefold()
        if (other := spelt.setdefault(key, name)) != name:
            cells.forbid(
                cells.codes == code,
                f"there is also {other!r}. Spell one vertex alike, and two more differently",
            )
    places = np.zeros(len(first), np.intp)
    places[used] = np.arange(len(used))
    return places[cells.codes], names


def _graph(ends: Indices, weights: Floats, names: Names, lines: Indices) -> Graph:
    kept = (ends[:, 0] != ends[:, 1]) & (weights != 0)
    given = sparse.csr_array((weights[kept], tuple(ends[kept].T)), (len(names), len(names)))
    back = given.T.tocsr()
    echoed = back.multiply(given.astype(bool))
    clashes = abs(echoed - echoed.T) > 1e-9 * abs(echoed)
    if clashes.nnz:
        start, end = (int(side[0]) for side in clashes.nonzero())
        there, here = (
            lines[(ends == pair).all(axis=1)][0] for pair in ([start, end], [end, start])
        )
        raise ValueError(
            f"line {there} gives the edge from {names[start]!r} to {names[end]!r} the weight "
            f"{given[start, end]:.12g}, but line {here} gives it {given[end, start]:.12g} the "
            "other way. A cut needs one weight for both directions"
        )
    upper = sparse.triu(given + (back - echoed), format="csr")
    _check_size(len(names), upper.nnz)
    return Graph(sparse.csr_array(upper + upper.T), names)
