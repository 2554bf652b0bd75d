"""Cities from TSPLIB, a list of coordinates or a table of distances."""

import numpy as np

from neurosim.problems.formats import matrices, tsplib
from neurosim.problems.formats.files import MAX_CITIES, check_limit, lines_of
from neurosim.problems.formats.geometry import EARTH_RADIUS, Cities, central_angles, euclidean
from neurosim.problems.formats.labels import (
    SETTLE,
    Table,
    empty_triangle,
    is_consecutive,
    is_mirrored,
    labelled,
)
from neurosim.problems.formats.layout import below_header, read_sheet
from neurosim.problems.formats.sheet import Sheet
from neurosim.problems.formats.titles import ID, NAME, ends_in_id, titles_like, words_of
from neurosim.results.storage import PathLike

_GLOBE = [
    rf"(gps|geo|city)?({title})(dd|deg|degrees)?"
    for title in (
        "lon|lng|long|.*longitud(e|ine)?|l(ä|ae)nge(ngrad)?",
        "lat|.*latitud(e|ine)?|breite(ngrad)?",
    )
]
_SPACE = [
    rf"(coord|coordinate|pos)?({title})(coord|coordinate|pos|km|m)?"
    for title in ("x|east|easting", "y|north|northing", "z")
]
_SETTLE = SETTLE["points"]


def read_cities(path: PathLike) -> Cities:
    """Read TSPLIB, a table of coordinates or a table of distances, whatever the file's suffix."""
    with lines_of(path) as lines:
        if tsplib.is_tsplib(lines):
            return tsplib.parse(lines)
        sheet = read_sheet(
            lines, lambda titles: bool(_axes(titles, _GLOBE) or _axes(titles, _SPACE))
        )
        if not _starts_with_size(sheet):
            return _from_sheet(sheet)
        rest = sheet.part(slice(1, None))
        cities = _from_sheet(rest.part(columns=rest.codes.any(axis=0)))
        if len(cities.names) != sheet.rough_values[0, 0]:
            raise ValueError(
                f"{sheet.describe(0, 0)}, but {len(cities.names):,} cities follow. "
                "Is it cut short? If not, correct or remove that line"
            )
        return cities


def _starts_with_size(sheet: Sheet) -> bool:
    """A whole number alone in the first line, unless it is the tip of a triangle."""
    size, lengths = sheet.rough_values[0, 0], (sheet.codes != 0).sum(axis=1)
    return size > 1 and size % 1 == 0 and lengths[0] == 1 and (np.diff(lengths) != 1).any()


def _from_sheet(sheet: Sheet) -> Cities:
    if not _names_recur(sheet):
        for patterns in (_GLOBE, _SPACE):
            if axes := _axes(sheet.row(0), patterns):
                return _from_titled_columns(sheet, axes, on_globe=patterns is _GLOBE)
    if sheet.width <= 5 and not _is_distances(sheet):
        return _from_untitled_columns(labelled(sheet, "points"))
    return _from_distances(labelled(sheet, "square"))


def _axes(titles: list[str], patterns: list[str]) -> list[int]:
    """The columns of x, y and any z; none unless the first two are there."""
    found = [_axis(titles, pattern) for pattern in patterns]
    if not (found[0] and found[1]) or found[0] == found[1]:
        return []
    if twice := next((columns for columns in found if len(columns) > 1), None):
        raise ValueError(
            f"the columns {titles[twice[0]]!r} and {titles[twice[1]]!r} give the same coordinate. "
            "Rename or remove one"
        )
    return [columns[0] for columns in found if columns]


def _axis(titles: list[str], pattern: str) -> list[int]:
    """Failing a whole title, one word shows degrees, as in stop_lat."""
    if (whole := titles_like(titles, pattern)) or pattern not in _GLOBE:
        return whole
    return [k for k, title in enumerate(titles) if titles_like(words_of(title), pattern)]


def _names_recur(sheet: Sheet) -> bool:
    """Whether most of the rows' names also stand over columns."""
    above = {name.casefold() for name in sheet.row(0)[1:] if name}
    recur = np.array([name.casefold() in above for name in sheet.column(0)[1:]], bool)
    return 2 * int((recur & sheet.is_word[1:, 0]).sum()) > sheet.height - 1


def _is_distances(sheet: Sheet) -> bool:
    """For a table that is narrow enough to be coordinates."""
    if _names_recur(sheet):
        return True
    table = labelled(sheet, "square")
    body = table.body
    if body.height != body.width or body.height == 1:
        return False
    is_triangle = empty_triangle(body.is_blank).any() and body.width > 2
    is_hollow = not np.nan_to_num(body.rough_values).diagonal().any()
    is_unlike_points = body.width > 3 or bool(sheet.is_word[0, -1])
    if is_mirrored(body) or is_triangle or (is_hollow and is_unlike_points):
        return True
    if body.width > 3:
        return not is_consecutive(np.sort(body.rough_values[:, 0]))
    if table.columns and not table.rows and sheet.is_number[0].all():
        return False  # what looked like a header is a point such as (0, 1)
    if table.columns and ends_in_id(table.columns[0]):
        return False
    raise ValueError(
        f"its {body.height} rows of {body.width} numbers may be coordinates or distances. {_SETTLE}"
    )


def _from_titled_columns(sheet: Sheet, axes: list[int], *, on_globe: bool) -> Cities:
    titles, body = sheet.row(0), below_header(sheet)
    last = max(column for column, text in enumerate(titles) if text)
    beyond = body.part(columns=slice(last + 1, None))
    beyond.forbid(beyond.codes != 0, "the header ends before it. Quote cells that hold a separator")
    worded = np.flatnonzero(body.is_word.all(axis=0)).tolist()
    ids = [k for k, title in enumerate(titles) if ends_in_id(title)]
    naming = [*titles_like(titles, NAME), *worded, *titles_like(titles, ID), *ids]
    names = next((body.column(column) for column in naming if column not in axes), None)
    return _from_points(body.part(columns=axes), names, on_globe=on_globe)


def _from_untitled_columns(table: Table) -> Cities:
    points, titles = table.body, [title for title in table.columns or [] if not title.isdigit()]
    if points.width > 2:
        values = points.numbers()
        is_whole = (values % 1 == 0).all(axis=0)
        rises = len(values) > 3 and (np.diff(values[:, 0]) > 0).all()
        if titles or (is_whole[0] and (rises or not is_whole[1:].any())):
            raise ValueError(f"column {points.columns[0]} may be a coordinate or not. {_SETTLE}")
    if points.width not in (2, 3):
        raise _neither(points)
    if any(_axis(titles, pattern) for pattern in _GLOBE):
        raise ValueError("the header must title both a latitude and a longitude, or neither")
    return _from_points(points, table.rows, on_globe=False)


def _neither(body: Sheet) -> ValueError:
    return ValueError(
        f"lines {body.lines[0]} to {body.lines[-1]} hold {body.height} rows of {body.width} "
        f"values, which are neither coordinates nor a square of distances. {_SETTLE}"
    )


def _from_points(cells: Sheet, names: list[str] | None, *, on_globe: bool) -> Cities:
    check_limit(cells.height, MAX_CITIES, "cities")
    points = cells.numbers(small=on_globe)
    if on_globe:
        cells.forbid(
            np.abs(points) > [360, 90], "latitudes lie within 90 degrees, and longitudes within 360"
        )
        distances = EARTH_RADIUS * central_angles(*np.radians(points[:, ::-1]).T)
    else:
        distances = euclidean(points)
    return Cities(distances, matrices.distinct_names(names, len(points)), points[:, :2])


def _from_distances(table: Table) -> Cities:
    check_limit(table.body.height, MAX_CITIES, "cities")
    if table.body.height != table.body.width and not (table.rows and table.columns):
        raise _neither(table.body)
    body, names = matrices.squared(table, "a table of distances")
    left_out = empty_triangle(body.is_blank | (body.rough_values == 0))
    distances = body.numbers(optional=left_out | np.eye(len(names), dtype=bool))
    diagonal = np.nan_to_num(distances.diagonal())
    if body.is_blank[left_out].any() and diagonal.any() and not (table.rows and table.columns):
        # A triangle without its diagonal has lost an empty row and an empty column.
        if table.rows or table.columns or (diagonal == diagonal[0]).all():
            body.forbid(np.diag(diagonal != 0), "the diagonal of a triangle must be 0 or empty")
        padding = ((0, 1), (1, 0)) if left_out[1, 0] else ((1, 0), (0, 1))
        distances = np.pad(np.where(left_out, 0, distances), padding)
        check_limit(len(distances), MAX_CITIES, "cities")
        return Cities(distances + distances.T, matrices.numbered(len(distances)), None)
    distances = np.where(left_out, distances.T, distances)
    np.fill_diagonal(distances, 0)
    return Cities(distances, names, None)
