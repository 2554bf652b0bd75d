"""Lists of coordinates, with a city in each row."""

from dataclasses import replace

import numpy as np

from neurosim.files import geometry
from neurosim.files.contents import Array, distinct
from neurosim.files.limits import MAX_CITIES, check_limit
from neurosim.files.options import Options
from neurosim.files.tables import labels, titles
from neurosim.files.tables.sheet import Sheet


def read(sheet: Sheet, options: Options) -> Array:
    metric, header = options.metric, [] if options.header is False else sheet.row(0)
    axes = titles.axes(header)
    if titles.axes(header, [titles.GLOBE]):
        metric = "lon-lat" if metric in (None, "lat-lon") else metric  # the titles give the order
    elif metric in ("lat-lon", "lon-lat"):
        axes.sort()
    cells, names = _titled(sheet, axes, options) if axes else _untitled(sheet, options)
    check_limit(cells.height, MAX_CITIES, "cities")
    is_on_globe = geometry.METRICS[metric or "euclidean"].is_on_globe
    points = cells.numbers(small=is_on_globe)
    if is_on_globe and cells.width == 2:
        cells.forbid(geometry.is_off_globe(points, metric), geometry.DEGREES)
    cities = geometry.measured(points, metric, cells.origin("a list of coordinates"))
    rows = distinct(names) if names else None
    return replace(cities, rows=rows, columns=rows)


def _titled(sheet: Sheet, axes: list[int], options: Options) -> tuple[Sheet, list[str] | None]:
    header, body = labels.split_header(sheet, "points", replace(options, header=True))
    beyond = body.part(columns=slice(sheet.extents[0], None))
    beyond.forbid(beyond.is_filled, "the header ends before it. Quote cells that hold a separator")
    naming = labels.chosen_column(sheet, header, options)
    if naming is None:
        words = np.flatnonzero(body.is_word.all(axis=0)).tolist()
        naming = titles.like(header, titles.NAME) + words + titles.ids(header)
        naming += titles.like(header, titles.ID)
    return body.part(columns=axes), next((body.column(k) for k in naming if k not in axes), None)


def _untitled(sheet: Sheet, options: Options) -> tuple[Sheet, list[str] | None]:
    cells, names, header = labels.labelled(sheet, "points", options)
    header = [title for title in header or [] if not title.isdigit()]
    if cells.width not in (2, 3):
        raise ValueError(
            f"it has {cells.height} rows of {cells.width} values, which are neither coordinates "
            "nor a square of distances. If some columns are coordinates, title them x and y"
        )
    if cells.width == 3 and options.name_column is None:
        values = cells.numbers()
        is_whole = (values % 1 == 0).all(axis=0)
        rises = len(values) > 3 and (np.diff(values[:, 0]) > 0).all()
        if header or (is_whole[0] and (rises or not is_whole[1:].any())):
            raise labels.names_or_data(cells, 0, "is one of three without the titles x, y and z")
    if not options.metric and any(titles.axis_columns(header, axis) for axis in titles.GLOBE):
        raise ValueError("the header must title both a latitude and a longitude, or neither")
    return cells, names
