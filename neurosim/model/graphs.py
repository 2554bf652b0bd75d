"""Weights to and from networkx graphs. networkx is slow to load, so only these calls load it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.model.labels import Labels, labels_in

if TYPE_CHECKING:
    import networkx as nx

OPTIONS = ("units", "tie", "strict")


def network_arguments(graph: "nx.Graph[Any]", weight: str) -> dict[str, Any]:
    """What a graph says of the arguments of `Network`."""
    import networkx as nx

    checks.instance("graph", graph, nx.Graph, "networkx.cycle_graph(4)")
    if not len(graph):
        raise ValueError("graph must have at least one node; got an empty one")
    nodes = list(range(len(graph)) if set(graph) == set(range(len(graph))) else graph)
    numbers = {node: number for number, node in enumerate(nodes)}
    edges = list(graph.edges(data=weight))
    bare = [edge[:2] for edge in edges if edge[2] is None]
    if bare and (len(bare) < len(edges) or weight != "weight"):
        raise ValueError(
            f"the edge {checks.show(bare[0])} has no attribute {weight!r}. "
            "Give every edge one, or name the right attribute with weight=..."
        )
    if not graph.is_directed():
        edges += [(end, start, value) for start, end, value in edges if start != end]
    values = checks.numeric_array(weight, [1 if bare else value for *_, value in edges])
    ends = np.array([(numbers[end], numbers[start]) for start, end, _ in edges], int).reshape(-1, 2)
    arguments = {
        "weights": sparse.coo_array((values, tuple(ends.T)), shape=(len(nodes),) * 2),
        "thresholds": [graph.nodes[node].get("threshold", 0) for node in nodes],
        "labels": labels_in(nodes),
    }
    # `to_networkx` leaves these. Other programs use "units" too, so all must be there.
    is_ours = set(OPTIONS) <= set(graph.graph)
    return arguments | {name: graph.graph[name] for name in OPTIONS if is_ours}


def graph_of(
    weights: Any, thresholds: Floats, labels: Labels, options: dict[str, Any]
) -> "nx.Graph[Any]":
    import networkx as nx

    links = sparse.coo_array(weights)
    graph = nx.DiGraph() if (links - links.T).count_nonzero() else nx.Graph()
    if not graph.is_directed():
        links = sparse.coo_array(sparse.triu(links))
    names = labels or range(len(thresholds))
    for name, threshold in zip(names, thresholds.tolist(), strict=True):
        graph.add_node(name, threshold=threshold)
    columns = links.col.tolist(), links.row.tolist(), links.data.tolist()
    graph.add_weighted_edges_from((names[j], names[i], w) for j, i, w in zip(*columns, strict=True))
    graph.graph.update(options)
    return graph
