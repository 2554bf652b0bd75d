"""The ways in which a network can be drawn: as a graph, a grid or a map."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import NEVER, Floats
from neurosim.discrete.ticks import to_times
from neurosim.model.links import Groups
from neurosim.model.network import Network
from neurosim.results.run import Run

LARGEST_GRAPH = 36
MOST_NEURONS, MOST_GRADED_NEURONS = 1_000_000, 100_000
_MOST_WEIGHTS = 100_000  # of a graph, over all its changes
_LARGEST_CLEAR_GRAPH = 20  # beyond it, the grid is shown first
MOST_LABELS, _LONGEST_LABEL = 10_000, 40
_LONGEST_STRIP = 12  # in multiples of its width


def check_size(size: int, is_graded: bool = False) -> None:
    if size > (most := MOST_GRADED_NEURONS if is_graded else MOST_NEURONS):
        raise ValueError(
            f"a replay shows at most {most:,} {'graded ' * is_graded}neurons; got {size:,}. "
            "plot.state, plot.energy and plot.solution draw results of any size"
        )


def layouts(network: Network, cities: Any, is_graded: bool = False) -> dict[str, dict[str, Any]]:
    """What each drawing needs, with the one to show first in front."""
    check_size(network.size, is_graded)
    drawings = {} if cities is None else {"map": _map(network, cities)}
    is_flat = len(network.shape) == 1
    if not is_flat or network.size > _LARGEST_CLEAR_GRAPH or not network._has_matrix:
        drawings["grid"] = _grid(network)
    if network.size <= LARGEST_GRAPH and network._has_matrix:
        drawings["graph"] = _graph(network)
    return drawings


def labels_of(network: Network, drawings: dict[str, dict[str, Any]]) -> list[str] | None:
    """The names of the neurons on the page, or None if it uses their numbers."""
    if network.size > MOST_LABELS:
        return None
    if network.labels is None and "map" in drawings:
        cities = drawings["map"]["names"]
        return [f"{city} at stop {stop}" for city in cities for stop in range(len(cities))]
    return None if network.labels is None else shortened(network.labels)


def groups_of(run: Run) -> dict[str, Any] | None:
    if not isinstance(run.links, Groups):
        return None
    names, numbers = np.unique(run.links.groups, return_inverse=True)
    shown = shortened(map(str, names)) if len(names) <= MOST_LABELS else None
    return {"count": len(names), "names": shown, "numbers": numbers.astype(np.int32)}


def graph_weights(run: Run) -> tuple[dict[str, Any] | None, int]:
    """The weights of each time and of each pathway, and the last tick that they cover."""
    if (size := run.network.size) > LARGEST_GRAPH or not run.network._has_matrix:
        return None, NEVER
    ticks, matrices, until = [], [_dense(run.network.weights)], NEVER
    for tick, _, network in run._changes:
        if np.array_equal(weights := _dense(network.weights), matrices[-1]):
            continue
        if len(matrices) * size**2 > _MOST_WEIGHTS:
            until = tick - 1
            break
        ticks.append(tick)
        matrices.append(weights)
    return {
        "times": to_times(np.array(ticks, np.int64)),
        "values": np.array(matrices),
        "pathways": [_dense(pathway.weights).tolist() for pathway in run.pathways],
    }, until


def fixed_weights(network: Network) -> dict[str, Any]:
    """As `graph_weights` gives them, for a network that never changes."""
    return {"times": [], "values": _dense(network.weights), "pathways": []}


def _dense(weights: Any) -> Floats:
    return np.asarray(weights.toarray() if hasattr(weights, "toarray") else weights, float)


def shortened(labels: Iterable[str]) -> list[str]:
    """A long label loses its middle. If two then read the same, they get their numbers too."""
    half = _LONGEST_LABEL // 2
    short = [
        label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"
        for label in labels
    ]
    counts = Counter(short)
    return [label if counts[label] == 1 else f"{label} ({k})" for k, label in enumerate(short)]


def _grid(network: Network) -> dict[str, Any]:
    size, columns = network.size, network.shape[-1]
    rows = size // columns
    is_strip = size > LARGEST_GRAPH and max(rows, columns) > _LONGEST_STRIP * min(rows, columns)
    if folded := len(network.shape) == 1 or is_strip:
        side = math.ceil(math.sqrt(size))
        columns = next((width for width in range(side, 2 * side) if size % width == 0), side)
    return {"rows": math.ceil(size / columns), "columns": columns, "folded": folded}


def _graph(network: Network) -> dict[str, Any]:
    """Positions fill the unit square: a board keeps its places, and other neurons form a ring."""
    neurons = np.arange(network.size)
    if is_board := len(network.shape) == 2 and min(network.shape) > 1:
        places = np.column_stack(np.divmod(neurons, network.shape[1]))[:, ::-1].astype(float)
    else:
        first = math.pi if network.size == 2 else -math.pi / 2 - math.pi / 4 * (network.size == 4)
        angles = first + 2 * math.pi * neurons / network.size
        places = np.column_stack([np.cos(angles), np.sin(angles)])
    return {"places": _fitted(places), "isBoard": is_board}


def _map(network: Network, cities: Any) -> dict[str, Any]:
    given = getattr(cities, "coordinates", cities)
    if given is None:
        raise ValueError("a map needs the cities' coordinates; got a problem with only distances")
    places = checks.numbers_within("cities", given, least=-1e300, most=1e300)
    if places.ndim != 2 or places.shape[1] != 2:
        raise ValueError(f"cities must have a row of x, y for each city; got shape {places.shape}")
    count = len(places)
    if network.shape != (count, count) or network.units != "binary":
        raise ValueError(
            f"a tour of {count} cities needs binary units of shape {(count, count)}, a row for "
            f"each city and a column for each stop; got {network.units} units of shape "
            f"{network.shape}. Give this network's cities, or none"
        )
    listed = getattr(cities, "names", None)
    names = shortened(map(str, range(count) if listed is None else listed))
    if len(names) != count:
        raise ValueError(f"cities.names must name each of the {count} cities; got {len(names)}")
    return {"places": _fitted(places * [1, -1]), "names": names}  # a page's y runs downwards


def _fitted(places: Any) -> list[list[float]]:
    """Moved and scaled to start at 0, with a longer side of 1."""
    moved = places - places.min(axis=0)
    return (moved / (moved.max() or 1)).round(6).tolist()
