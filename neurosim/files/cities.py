"""Cities: from a list of coordinates, a table of distances, or a list of roads."""

from dataclasses import replace

import numpy as np

from neurosim._support.arrays import Flags, Floats
from neurosim.files.contents import Array, Entries, check_square, distinct
from neurosim.files.geometry import METRICS
from neurosim.files.limits import MAX_CITIES, check_limit
from neurosim.files.loading import Readable, loaded
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, pairs, squares
from neurosim.files.tables.sheet import Sheet, is_consecutive
from neurosim.files.tables.titles import GLOBE, ID, NAME, PLANE, axis_columns, is_id, titles_like
from neurosim.files.wording import ambiguous, option

_DEGREES = "latitudes lie within 90 degrees, and longitudes within 360"
_POINTS = {"coordinates": "points"}


def read_cities(given: Readable, options: Options) -> Array:
    """The distance from each row to each column. It is infinite where there is no road."""
    with loaded(given, "cities", options) as (content, options):
        if isinstance(content, Sheet):
            sheet, options, size = margins.without_size_line(content, options)
            content = _from_table(sheet, options)
            margins.check_size(size[:1], content.shape[0])
        else:
            options.refuse("metric", because="it gives the distances themselves")
        check_square(content, "a table of distances")
        cities = _from_roads(content, options) if isinstance(content, Entries) else content
        check_limit(len(cities.values), MAX_CITIES, "cities")
        distances = np.array(cities.values, float)
        np.fill_diagonal(distances, 0)
        distances = np.where(labels.empty_triangle(distances == 0), distances.T, distances)
        return replace(cities, values=_without_negatives(distances, options))


def from_graph(edges: Entries) -> Array:
    """Of several edges between the same two cities, a tour takes the shortest."""
    order = np.argsort(edges.values)
    kept = order[np.unique(edges.pairs[order], axis=0, return_index=True)[1]]
    return _from_roads(
        replace(edges, pairs=edges.pairs[kept], values=edges.values[kept]), Options()
    )


def _from_roads(roads: Entries, options: Options) -> Array:
    """A road that is listed in one direction can be used in both, unless the list is directed."""
    check_limit(roads.shape[0], MAX_CITIES, "cities")
    distances = roads.filled()
    np.fill_diagonal(distances, np.nan)
    is_listed = ~np.isnan(distances)
    if not roads.is_directed and not (is_listed & is_listed.T).any():
        distances = np.fmin(distances, distances.T)
    elif not (roads.is_directed or roads.is_matrix) and (is_listed != is_listed.T).any():
        raise ValueError(
            f"{roads.name(*np.argwhere(is_listed & ~is_listed.T)[0])} is listed in one direction, "
            "but other pairs are listed in both. Add the way back, with the distance inf if the "
            "road is one-way"
        )
    np.fill_diagonal(distances, 0)
    if np.isnan(distances).any():
        distances[np.isnan(distances)] = roads.gap_value(options, "no road there")
    return Array(distances, roads.origin, roads.rows, roads.rows)


def _without_negatives(distances: Floats, options: Options) -> Floats:
    if options.negative is None and (distances < 0).any() and (distances > 0).any():
        doubt = f"it has the distance {distances.min():.12g} among positive ones"
        readings = {"no-road": "a missing road", "distance": "a real distance"}
        raise ambiguous(doubt, "negative", readings)
    return (
        np.where(distances < 0, np.inf, distances) if options.negative == "no-road" else distances
    )


def _from_table(sheet: Sheet, options: Options) -> Array | Entries:
    is_open = options.format is None and not _names_recur(sheet)
    is_headed_square = is_open and labels.is_mirrored(sheet.part(slice(1, None)))
    if (
        (is_open and not is_headed_square) or options.format == "coordinates"
    ) and options.header is not False:
        for patterns in (GLOBE, PLANE):
            if axes := _axes(sheet.row(0), patterns):
                return _from_titled_points(sheet, axes, options, on_globe=patterns is GLOBE)
    is_list = is_open and pairs.is_list(sheet, options, _POINTS, _may_be_roads)
    if options.format == "coordinates" or (is_open and not is_list and _are_points(sheet, options)):
        return _from_untitled_points(labels.labelled(sheet, "points", options), options)
    options.refuse("metric", because="it gives the distances themselves")
    if is_list or options.format == "pairs":
        return pairs.read(sheet, options)
    table = labels.labelled(sheet, "square", options)
    return squares.unpivoted(table) or _from_distances(table)


def _may_be_roads(body: Sheet) -> bool:
    """On a tour each city has two roads, and the way from a city to itself has no length."""
    starts, ends, lengths = body.values.T
    counts = np.unique(body.codes[:, :2], return_counts=True)[1]
    return counts.min() > 1 and not lengths[starts == ends].any() and not labels.is_mirrored(body)


def _names_recur(sheet: Sheet) -> bool:
    """Whether most of the rows' names also stand over columns."""
    above = {name.casefold() for name in sheet.row(0)[1:] if name}
    recur = np.array([name.casefold() in above for name in sheet.column(0)[1:]], bool)
    return 2 * int((recur & sheet.is_word[1:, 0]).sum()) > sheet.height - 1


def _are_points(sheet: Sheet, options: Options) -> bool:
    """Tells untitled coordinates from the distances between a few cities."""
    if sheet.width > 5 or options.metric:
        return sheet.width <= 5
    table = labels.labelled(sheet, "square", options)
    body = table.body
    if body.height != body.width or body.height == 1:
        return not squares.unpivoted(table)
    is_triangle = labels.empty_triangle(body.is_blank).any() and body.width > 2
    is_hollow = not np.nan_to_num(body.values).diagonal().any()
    is_unlike_points = body.width > 3 or sheet.is_word[0, -1]
    if labels.is_mirrored(body) or is_triangle or (is_hollow and is_unlike_points):
        return False
    if body.width > 3:
        return is_consecutive(np.sort(body.values[:, 0]))
    if table.columns and not table.rows and (sheet.is_number[0].all() or is_id(table.columns[0])):
        return True  # the first line is a point such as (0, 1), or a header that begins with id
    doubt = f"its {body.height} rows of {body.width} numbers may be coordinates or distances"
    raise ambiguous(doubt, "format", {**_POINTS, "matrix": "distances"})


def _axes(titles: list[str], patterns: list[str]) -> list[int]:
    """The columns of x, y and any z. The list is empty unless x and y are both there."""
    found = [axis_columns(titles, pattern) for pattern in patterns]
    if not (found[0] and found[1]) or found[0] == found[1]:
        return []
    if twice := next((columns for columns in found if len(columns) > 1), None):
        raise ValueError(
            f"the columns {titles[twice[0]]!r} and {titles[twice[1]]!r} give the same coordinate. "
            "Rename or remove one"
        )
    return [columns[0] for columns in found if columns]


def _from_titled_points(
    sheet: Sheet, axes: list[int], options: Options, *, on_globe: bool
) -> Array:
    titles, body = sheet.row(0), labels.below_header(sheet)
    last = max(column for column, title in enumerate(titles) if title)
    beyond = body.part(columns=slice(last + 1, None))
    beyond.forbid(beyond.is_filled, "the header ends before it. Quote cells that hold a separator")
    naming = labels.chosen_column(sheet, titles, options)
    if naming is None:
        words = np.flatnonzero(body.is_word.all(axis=0)).tolist()
        ids = [column for column, title in enumerate(titles) if is_id(title)]
        naming = [*titles_like(titles, NAME), *words, *ids, *titles_like(titles, ID)]
    names = next((body.column(column) for column in naming if column not in axes), None)
    if on_globe and options.metric in (None, "lat-lon"):  # the titles give the order
        options = replace(options, metric="lon-lat")
    return _from_points(body.part(columns=axes), names, options.metric)


def _from_untitled_points(table: labels.Table, options: Options) -> Array:
    points, titles = table.body, [title for title in table.columns or [] if not title.isdigit()]
    if points.width not in (2, 3):
        raise ValueError(
            f"it has {points.height} rows of {points.width} values, which are neither coordinates "
            "nor a square of distances. If some columns are coordinates, title them x and y"
        )
    if points.width == 3 and options.name_column is None:
        values = points.numbers()
        is_whole = (values % 1 == 0).all(axis=0)
        rises = len(values) > 3 and (np.diff(values[:, 0]) > 0).all()
        if titles or (is_whole[0] and (rises or not is_whole[1:].any())):
            raise labels.names_or_data(points, 0, "is one of three without the titles x, y and z")
    if not options.metric and any(axis_columns(titles, pattern) for pattern in GLOBE):
        raise ValueError("the header must title both a latitude and a longitude, or neither")
    return _from_points(points, table.rows, options.metric)


def _from_points(cells: Sheet, names: list[str] | None, metric: str | None) -> Array:
    check_limit(cells.height, MAX_CITIES, "cities")
    is_on_globe = METRICS[metric or "euclidean"].is_on_globe
    points = cells.numbers(small=is_on_globe)
    if is_on_globe and cells.width == 2:
        cells.forbid(_is_off_globe(points, metric), _DEGREES)
    rows = distinct(names) if names else None
    return replace(
        measured(points, metric, cells.origin("a list of coordinates")), rows=rows, columns=rows
    )


def _is_off_globe(points: Floats, metric: str | None) -> Flags:
    return np.abs(points) > ([90, 360] if metric == "lat-lon" else [360, 90])


def measured(points: Floats, metric: str | None, origin: str) -> Array:
    """The distances between points, which are given in a row each."""
    measure, hint, is_flat = METRICS[metric or "euclidean"], "", points.shape[1] == 2
    if measure.is_on_globe and (not is_flat or _is_off_globe(points, metric).any()):
        raise ValueError(f"a place on the globe has two coordinates; {_DEGREES}")
    if metric is None and is_flat and (np.abs(points) <= 180).all() and (points % 1).any():
        orders = [
            order for order in ("lat-lon", "lon-lat") if not _is_off_globe(points, order).any()
        ]
        offers = " or ".join(option("metric", order) for order in orders)
        hint = f"If the coordinates are degrees, use {offers}." if orders else ""
    points = points[:, ::-1] if metric == "lat-lon" else points
    drawn = points[:, :2] if points.shape[1] > 1 else None
    origin = f"{origin}, with {measure.description}"
    return Array(measure.distances(points), origin, coordinates=drawn, hint=hint)


def _from_distances(table: labels.Table) -> Array:
    check_limit(table.body.height, MAX_CITIES, "cities")
    body, names = squares.squared(table, "a table of distances")
    origin = body.origin("a table of distances")
    left_out = labels.empty_triangle(body.is_blank | (body.values == 0))
    distances = body.numbers(optional=left_out | np.eye(body.height, dtype=bool), infinite=True)
    diagonal = np.nan_to_num(distances.diagonal(), posinf=0)
    if body.is_blank[left_out].any() and diagonal.any() and not (table.rows and table.columns):
        # A triangle that was written without its diagonal has lost a row and a column.
        if names or (diagonal == diagonal[0]).all():
            body.forbid(np.diag(diagonal != 0), "the diagonal of a triangle must be 0 or empty")
        padding = ((0, 1), (1, 0)) if left_out[1, 0] else ((1, 0), (0, 1))
        return Array(np.pad(np.where(left_out, 0, distances), padding), origin)
    return Array(np.where(left_out, 0, distances), origin, names, names)
