"""Decides whether the table of a problem is a matrix, a list of pairs or a list of coordinates.

The option `format` decides first, then the table's words, and then its shape.
"""

import numpy as np

from neurosim.files.contents import Array, Entries, Kind
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, matrices, pairs, points, titles
from neurosim.files.tables.sheet import Sheet, is_consecutive, is_numbering
from neurosim.files.wording import ambiguous

_MEANINGS = {"pairs": "a list of pairs", "coordinates": "points", "matrix": "a matrix"}


def read(sheet: Sheet, kind: Kind, options: Options) -> Array | Entries:
    size: list[int] = []
    if kind != "graph":  # there, a line of two numbers may be an edge
        sheet, options, size = margins.without_size_line(sheet, options)
    elif sheet.width == 2 and sheet.height > 1 and {options.format, options.header} == {None}:
        _refuse_counts(sheet)
    layout = options.format or _by_words(sheet, kind, options) or _by_shape(sheet, kind, options)
    content: Array | Entries
    if layout == "coordinates":
        options.refuse("negative", because="it gives coordinates")
        content, size = points.read(sheet, options), size[:1]
    else:
        options.refuse("metric", because="it gives the distances themselves")
        content = (pairs if layout == "pairs" else matrices).read(sheet, kind, options)
    margins.check_size(size[:1] if layout == "pairs" else size, content.shape)
    return content


def _by_words(sheet: Sheet, kind: Kind, options: Options) -> str | None:
    header, rest = sheet.row(0), sheet.part(slice(1, None))
    above = {name.casefold() for name in header[1:]}
    names = rest.part(rest.is_word[:, 0]).column(0) if rest.height < 2 * rest.width else []
    names_recur = 2 * sum(name.casefold() in above for name in names) > rest.height
    # Over a square of distances, x and y or u and v are just names.
    has_titles = options.header is not False and (kind == "graph" or not rest.is_mirrored)
    if kind == "cities" and has_titles and not names_recur and titles.axes(header):
        return "coordinates"
    # Alone, w is no evidence either: u, v and w may be three tasks.
    has_value = any(len(header[k]) > 1 for k in titles.like(header, titles.VALUE))
    if has_titles and pairs.titled_ends(sheet) and (has_value or kind == "graph"):
        return "pairs"
    has_two_names = sheet.width <= 4 and rest.worded[-3:].tolist() == [True, True, False]
    if has_two_names or (kind == "graph" and pairs.has_arrows(sheet)):
        return "pairs"
    if rest.is_mirrored and sheet.is_word[0].all():
        return "matrix"
    return "matrix" if names_recur and not rest.worded[1:].any() else None


def _by_shape(sheet: Sheet, kind: Kind, options: Options) -> str:
    is_matrix = kind in ("costs", "qubo") or _is_matrix(sheet, kind, options)
    fitting = {
        "pairs": not is_matrix if kind == "graph" else _may_be_pairs(sheet, kind, options),
        "coordinates": kind == "cities" and not is_matrix,
        "matrix": is_matrix is not False and not (kind == "qubo" and _is_coo(sheet)),
    }
    readings = {layout: _MEANINGS[layout] for layout, fits in fitting.items() if fits}
    if len(readings) > 1:
        doubt = f"its {sheet.height:,} rows of {sheet.width} cells can be read in more than one way"
        raise ambiguous(doubt, "format", readings)
    return next(iter(readings), "pairs")


def _is_matrix(sheet: Sheet, kind: Kind, options: Options) -> bool | None:
    """Tells a small square from a short list of points or edges. None means unsure."""
    if sheet.width > (5 if kind == "cities" else 3):
        return True
    if sheet.height > sheet.width + 1 or options.metric or not sheet.is_number.any():
        return False
    if kind == "graph" and sheet.is_word[1:, 1:2].any():
        return False
    body = labels.labelled(sheet, "square", options).body
    has_corner = not sheet.codes[0, 0] and sheet.is_word[1:, 0].all()
    if body.is_mirrored or (kind == "graph" and has_corner):
        return True
    if kind == "graph":
        return None if body.is_hollow and body.height == sheet.height > 1 else False
    if body.height != body.width or body.height == 1:
        return False
    if body.width > 3:  # then only the cities' numbers can make them points
        has_ids = is_consecutive(np.sort(body.values[:, 0]))
        return bool(body.is_hollow or body.is_blank.any() or not has_ids)
    return True if (body.is_hollow and sheet.is_word[0, -1]) or body.is_blank.any() else None


def _is_coo(sheet: Sheet) -> bool:
    """dimod writes its terms with spaces and no header. Four rows of three are not a square."""
    is_long = sheet.separator == " " and sheet.width == 3 < sheet.height
    may_have_header = sheet.height == 4 and is_numbering(sheet.values[0])
    return is_long and not may_have_header and bool(sheet.is_digits[:, :2].all())


def _refuse_counts(sheet: Sheet) -> None:
    """A Gset file without weights looks like a list of edges."""
    (size, count), ends = sheet.values[0], sheet.values[1:]
    if sheet.height in (2, count + 1) and (ends <= size).all() and not size % 1:
        doubt = f"{sheet.line(0)} may count the vertices and edges, or be an edge"
        raise ambiguous(doubt, "format", {"gset": "counts", "pairs": "an edge"})


def _may_be_pairs(sheet: Sheet, kind: Kind, options: Options) -> bool:
    """Whether three columns may give two names and a value, though no words show it for sure."""
    if sheet.width != 3 or sheet.height < 2 or options.metric or options.name_column:
        return False
    header = sheet.row(0)
    is_titled = pairs.titled_ends(sheet) or titles.is_like(header[1], titles.SECOND_NAME)
    has_header = sheet.is_word[0, 2] if options.header is None else options.header
    body = sheet.part(slice(int(has_header), None))
    if is_titled and titles.is_like(header[2], titles.VALUE) and not body.is_mirrored:
        return True
    ends, (starts, stops, values) = body.codes[:, :2], body.values.T
    are_names = (body.is_word | (body.values % 1 == 0))[:, :2].all()
    if not are_names or len(np.unique(ends, axis=0)) < body.height:
        return False
    if kind == "cities":  # each city has two roads, and the way to itself has no length
        has_two_roads = np.unique(ends, return_counts=True)[1].min() > 1
        return has_two_roads and not values[starts == stops].any() and not body.is_mirrored
    if kind == "qubo":  # terms have i <= j, and skip no variable
        return (
            body.height > 2 and (starts <= stops).all() and is_numbering(np.union1d(starts, stops))
        )
    people, tasks = (len(np.unique(side)) for side in ends.T)  # most of their pairs are listed
    return min(people, tasks) > 1 and max(people, tasks, 3) < body.height > people * tasks * 0.6
