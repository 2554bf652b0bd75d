"""Hypothesis strategies for networks and everything else that `simulate` takes."""

import dataclasses
import functools

import numpy as np
from hypothesis import strategies as st
from scipy import sparse, stats

import neurosim as ns

# Times that coincide on paper but not in floating point.
TIMES = [0.1, 0.2, 0.3, 1 / 3, 0.5, 2 / 3, 1, 1.5, 2]
WEIGHTS = {
    "whole": [-2, -1, 0, 1, 2],
    "decimal": [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3],
    "wide": [-3000, -7, 0, 7, 3000],
    "real": [-np.pi, -(2**0.5), 0, 1e-30, 2**0.5, np.e],
}


def built_once(make):
    """Hypothesis validates each new strategy, and that takes longer than drawing from it."""
    built = {}

    @functools.wraps(make)
    def strategy(*arguments):
        key = repr(arguments)  # which takes lists, and tells 1 from 1.0
        if key not in built:
            built[key] = make(*arguments)
        return built[key]

    return strategy


@built_once
def arrays(values, *shape):
    count = int(np.prod(shape))
    lists = st.lists(st.sampled_from(values), min_size=count, max_size=count)
    return lists.map(lambda items: np.reshape(items, shape))


@st.composite
def networks(draw, kinds=tuple(WEIGHTS), strict=None, max_size=6):
    size = draw(st.integers(1, max_size))
    values = WEIGHTS[draw(st.sampled_from(kinds))]
    weights = draw(arrays(values, size, size))
    strict = draw(st.booleans()) if strict is None else strict
    if strict:
        weights = np.triu(weights, 1) + np.triu(weights, 1).T
    return ns.Network(
        sparse.csr_array(weights) if draw(st.booleans()) else weights,
        draw(st.just(0) | arrays(values, size)),
        units=draw(st.sampled_from(["spin", "binary"])),
        tie=draw(st.sampled_from(["high", "low", "keep"])),
        strict=strict,
    )


def states(network):
    return arrays([-1 if network.units == "spin" else 0, 1], network.size)


@st.composite
def orders(draw, size):
    wake = st.tuples(st.sampled_from(TIMES), st.integers(0, size - 1))
    wakes = draw(st.lists(wake, max_size=10, unique=True))
    times = [time for time, _ in wakes] if draw(st.booleans()) else None
    return ns.Order([neuron for _, neuron in wakes], times, repeat=draw(st.booleans()))


def one_or_each(values, *shape):
    return st.sampled_from(values) | arrays(values, *shape)


@built_once
def fixed_clocks(size):
    periods, phases = one_or_each([1 / 3, 0.5, 1, 2], size), one_or_each([-0.2, 0, *TIMES], size)
    simple = st.sampled_from([ns.Synchronous(), ns.Sweep()])
    return simple | st.builds(ns.Periodic, periods, phases) | orders(size)


RENEWALS = [ns.Renewal(stats.gamma(2, scale=0.5)), ns.Renewal(stats.randint(1, 3))]


@built_once
def clocks(size):
    return st.one_of(
        fixed_clocks(size),
        st.builds(ns.Poisson, one_or_each([1, 0, 0.3, 4], size)),
        st.builds(ns.Periodic, one_or_each(TIMES, size), jitter=st.sampled_from([0, 0.1, 0.9])),
        st.sampled_from([ns.Synchronous(0.5), ns.Synchronous(0.02), ns.Sweep(shuffle=True)]),
        st.sampled_from(RENEWALS),
    )


@built_once
def fixed_delays(size):
    matrices = arrays([0, *TIMES], size, size)
    matrices = matrices.map(lambda delays: delays * (1 - np.eye(size)))  # no self-link has one
    return st.sampled_from([0, *TIMES, 7]) | matrices | matrices.map(sparse.coo_array)


ANNOUNCE = st.sampled_from(["change", "wake"])


@built_once
def fixed_links(size):
    return st.builds(ns.Links, fixed_delays(size), st.sampled_from([0, 0, 0, 1]), ANNOUNCE)


@built_once
def links(size):
    drawn = [ns.Exponential(0.3), ns.Exponential(4), ns.Uniform(0, 3), ns.Uniform(0.5, 0.5)]
    delays = fixed_delays(size) | st.sampled_from(drawn)
    return st.builds(ns.Links, delays, st.sampled_from([0, 0, 0.2, 0.7, 1]), ANNOUNCE)


def split(plain):
    """From a strategy for plain links to one that also holds news back and forms groups."""

    @built_once
    def links(size):
        every = st.sampled_from([None, None, 0.3, 1, 2])
        held = st.builds(
            lambda each, time: dataclasses.replace(each, every=time), plain(size), every
        )
        return held | st.builds(ns.Groups, arrays([0, 1, 2], size), held, held)

    return links


@st.composite
def with_pathways(draw, options, links):
    options = draw(options)
    size = options["network"].size
    matrices = arrays([-1, -0.5, 0, 0, 0.3, 2], size, size)
    pathway = st.builds(ns.Pathway, matrices | matrices.map(sparse.csr_array), links(size))
    return options | {"pathways": draw(st.lists(pathway, max_size=2))}


TEMPERATURES = st.sampled_from(
    [
        *(0, 0, 0, 0.5, 3),
        ns.Geometric(2, 0.5, 0.5, 0.1),
        ns.Linear(3, 0.1, 5, 1 / 3),
        ns.Steps([0, 2, 4], [0, 2, 0]),
    ]
)


_VERBS = ["flip", "flip", "silence", "unsilence", "cut", "mend"]


def acts(*more_verbs):
    """Lists of (wait, verb, whom) for `meddler`."""
    verbs = st.sampled_from([*_VERBS, *more_verbs])
    return st.lists(
        st.tuples(st.sampled_from([0, 0, 0.5, 1]), verbs, st.integers(0, 5)), max_size=8
    )


def meddler(network, acts):
    """A process that does the acts to neurons and links of this network."""
    weights = sparse.csr_array(network.weights).toarray()
    links = np.argwhere(weights * (1 - np.eye(network.size)))[:, ::-1]

    def meddle(sim):
        for wait, verb, whom in acts:
            yield sim.env.timeout(wait)
            if verb == "set_weights":
                kept = np.random.default_rng(whom).choice([0, 1, -2], weights.shape)
                sim.set_weights(
                    [np.array, sparse.csr_array][whom % 2](np.triu(kept, 1) + np.triu(kept, 1).T)
                )
            elif verb in ("set_thresholds", "set_temperature"):
                getattr(sim, verb)(whom / 2)
            elif verb not in ("cut", "mend"):
                getattr(sim, verb)(whom % network.size)
            elif len(links) and sim.network.weights[tuple(links[whom % len(links)])[::-1]]:
                getattr(sim, verb)(*links[whom % len(links)], both_ways=False)

    return meddle


@st.composite
def settings(draw, clocks=clocks, links=links, temperatures=TEMPERATURES, **network_options):
    network = draw(networks(**network_options))
    return {
        "network": network,
        "start": draw(states(network) | st.just("random")),
        "clock": draw(clocks(network.size)),
        "links": draw(links(network.size)),
        "temperature": draw(temperatures),
        "clamp": draw(st.lists(st.integers(0, network.size - 1), max_size=1)),
        "until": draw(st.sampled_from([30, 12, 4.5, 2, 0])),
        "stop_early": draw(st.sampled_from([True, True, False])),
        "seed": draw(st.integers(0, 2**70)),
    }
