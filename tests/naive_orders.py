"""All that some order of waking can do, found by waking every neuron in every situation.

It shares no code with the package. A situation is the true state, the state that the others have
heard of, and the news in flight.
"""

import functools

import networkx
from naive import exact


def rule_of(network):
    """A function from a neuron and its view to its new value, in exact fractions."""
    weights, thresholds = exact(network.weights), exact(network.thresholds)
    low = -1 if network.units == "spin" else 0

    @functools.cache
    def update(neuron, view):
        field = weights[neuron] @ view - thresholds[neuron]
        if field == 0:
            return {"high": 1, "low": low, "keep": view[neuron]}[network.tie]
        return 1 if field > 0 else low

    return update


def changed(state, neuron, value):
    return (*state[:neuron], value, *state[neuron + 1 :])


def situations(network, start, delay, clamp):
    """A graph with an edge for each choice of who wakes next, and its first node."""
    update, start = rule_of(network), tuple(map(int, start))
    first = start, start, (None,) * (delay - 1)
    graph, todo = networkx.MultiDiGraph(), [first]
    while todo:
        state, heard, in_flight = here = todo.pop()
        for neuron in [None, *(i for i in range(network.size) if i not in clamp)]:
            news = None
            if neuron is not None:
                value = update(neuron, changed(heard, neuron, state[neuron]))
                news = (neuron, value) if value != state[neuron] else None
            due, *rest = *in_flight, news
            there = (
                changed(state, *news) if news else state,
                changed(heard, *due) if due else heard,
                tuple(rest),
            )
            if there not in graph and there != here:
                todo.append(there)
            graph.add_edge(here, there, neuron=neuron)
    return graph, first


def earliest_ends(network, start, delay, clamp):
    """For each fixed point within reach, the earliest time of the last flip."""
    graph, first = situations(network, start, delay, clamp)
    return {
        network.format(node[0]): max(0, time - (delay - 1))
        for node, time in networkx.single_source_shortest_path_length(graph, first).items()
        if set(graph[node]) == {node}
    }


def can_go_on_for_ever(network, start, delay, clamp):
    """Whether some loop has a flip and wakes every free neuron."""
    graph, _ = situations(network, start, delay, clamp)
    for nodes in networkx.strongly_connected_components(graph):
        if len(nodes) > 1:
            woken = {neuron for *_, neuron in graph.subgraph(nodes).edges(data="neuron")}
            if woken | set(clamp) >= set(range(network.size)):
                return True
    return False
