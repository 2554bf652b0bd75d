"""Cities: from a list of coordinates, a table of distances, or a list of roads."""

from dataclasses import replace

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.files.contents import Array, Entries
from neurosim.files.limits import MAX_CITIES, check_limit
from neurosim.files.loading import Readable, loaded_problem
from neurosim.files.options import Options
from neurosim.files.tables.sheet import empty_triangle
from neurosim.files.wording import ambiguous


def read_cities(given: Readable, options: Options) -> Array:
    """The distance from each row to each column. It is infinite where there is no road."""
    with loaded_problem(given, "cities", options) as content:
        cities = _from_roads(content, options) if isinstance(content, Entries) else content
        check_limit(len(cities.values), MAX_CITIES, "cities")
        distances = np.array(cities.values, float)
        np.fill_diagonal(distances, 0)
        distances = np.where(empty_triangle(distances == 0), distances.T, distances)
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
