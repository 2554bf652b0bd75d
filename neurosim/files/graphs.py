"""Weighted graphs: from a list of edges, an adjacency table, or a networkx graph."""

import numbers
from typing import Any

import numpy as np

from neurosim._support.checks import show
from neurosim.files.contents import Array, Entries, distinct
from neurosim.files.limits import MAX_EDGES, check_limit
from neurosim.files.loading import Readable, loaded_problem
from neurosim.files.options import Options


def read_graph(given: Readable, options: Options) -> tuple[Any, Array | Entries]:
    """The symmetric matrix of weights, and the content that it was made from."""
    with loaded_problem(given, "graph", options) as content:
        if isinstance(content, Array):
            return content.values, content
        return undirected(content), content


def undirected(edges: Entries) -> Any:
    """Repeats of an edge add up, but an edge that is given in both directions counts once."""
    weights = edges.symmetric()
    check_limit((weights.nnz - np.count_nonzero(weights.diagonal())) / 2, MAX_EDGES, "edges")
    return weights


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
