"""All the links of a run, sorted into routes: sets of links that treat their messages alike."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from neurosim._support.arrays import Flags, Floats, Keys, States, Sums
from neurosim.discrete import margins as tie_margins
from neurosim.discrete import seeds
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.kernels import Channel, Rule
from neurosim.kernels.rule import add_sum_ranges
from neurosim.model import links as channels
from neurosim.model.links import AnyLinks, Groups, Links
from neurosim.model.network import Network
from neurosim.model.pathways import Pathway
from neurosim.model.pattern_network import PatternNetwork


class Route(NamedTuple):
    integers: IntegerNetwork  # only the first route has the network's self-connections
    links: Links
    channel: Channel
    pathway: int  # counted from 1, or 0 for the network's own links

    def keys(self, run_keys: Keys) -> Keys:
        """A pathway's messages have fates of their own. Groups share out one set of links."""
        return seeds.branch(run_keys, self.pathway) if self.pathway else run_keys


class Routing:
    """The routes share the scale of each listener, so their sums simply add up."""

    def __init__(
        self,
        network: Network,
        links: AnyLinks,
        pathways: tuple[Pathway, ...],
        real: bool,
        per_link: bool = False,
    ) -> None:
        """With `per_link`, a network that is held as its patterns uses its matrix in any case."""
        if feature := _feature_that_needs_links(links, pathways):
            network._require_matrix(feature)
        shares_a_view = not (feature or real or per_link)
        bundles = zip(
            [network._arithmetic] if shares_a_view else _joint_integers(network, pathways, real),
            [links, *(pathway.links for pathway in pathways)],
            strict=True,
        )
        self.routes = tuple(
            Route(part, plain, plain._channel(part), number)
            for number, (integers, given) in enumerate(bundles)
            for part, plain in _split(integers, given)
        )
        self.first = self.routes[0].integers
        self.rule, self.size = self.first.rule, network.size

        each = [route.channel for route in self.routes]
        self.link_count = sum(route.integers.link_count for route in self.routes)
        self.flip_cost = sum(route.integers.flip_cost for route in self.routes)
        self.is_perfect = all(map(channels.is_perfect, each))
        self.is_random = any(map(channels.is_random, each))
        self.is_lossy = any(channel.loss for channel in each)
        self.fates_differ = any(map(channels.fates_differ, each))
        self.delays_differ = any(map(channels.delays_differ, each))
        self.typical_delay = max(map(channels.typical_delay, each))
        self.intervals = [channel.every for channel in each if channel.every]

    @property
    def replays_flips(self) -> bool:
        """Whether the views go through the true states, one flip after another.

        Then a neuron's sum, just as the news of its flip arrives, is its true sum at that flip.
        """
        channel, others = self.routes[0].channel, self.routes[1:]
        is_plain = not (others or self.fates_differ or channel.every or channel.every_wake)
        return is_plain and isinstance(self.rule, Rule) and not self.rule.own.any()

    def sums(self, states: States) -> Sums:
        """Every neuron's sum on each row of `states`, if all its views are true."""
        sums = self.first.sums(states)
        for route in self.routes[1:]:
            sums += route.integers.sums(states)
        return sums

    def fields(self, sums: Sums) -> Floats:
        return self.first.fields(sums)

    def has_unstable_neuron(self, states: States, sums: Sums, free: Flags) -> Flags:
        return self.first.has_unstable_neuron(states, sums, free)

    def sum_ranges(self, changes: Floats) -> Floats:
        """How far each sum can move, if the views of each sender move by at most its change."""
        ranges = np.zeros_like(changes)
        for route in self.routes:
            add_sum_ranges(route.integers.wiring, changes, ranges)
        return ranges

    def released_by(self, tick: int) -> int:
        """When all the news that is held back at this tick has been sent."""
        return max((tick + -tick % every for every in self.intervals), default=tick)

    def common_period(self, period: int) -> int:
        """After how long both a clock and the holding back of news repeat."""
        return math.lcm(period, *self.intervals)


# Splitting links, or listing their delays, takes as long as a short run. So the last one is kept.
_LAST: WeakKeyDictionary[Network, tuple[tuple[Any, ...], Routing]] = WeakKeyDictionary()


def routing_of(
    network: Network,
    links: AnyLinks,
    pathways: tuple[Pathway, ...] = (),
    real: bool = False,
    per_link: bool = False,
) -> Routing:
    per_link = per_link and isinstance(network, PatternNetwork) and network._has_matrix
    arguments, last = (links, real, per_link, *pathways), _LAST.get(network)
    if last is None or list(map(id, last[0])) != list(map(id, arguments)):
        _LAST[network] = last = arguments, Routing(network, links, pathways, real, per_link)
    return last[1]


def _feature_that_needs_links(links: AnyLinks, pathways: tuple[Pathway, ...]) -> str | None:
    """What gives neurons different views of one sender, if anything does."""
    if pathways:
        return "a Pathway"
    if isinstance(links, Groups):
        return "Groups"
    if links.loss:
        return "loss of messages"
    return None if isinstance(links.delay, float) else "a delay that differs between messages"


def _joint_integers(
    network: Network, pathways: tuple[Pathway, ...], real: bool
) -> list[IntegerNetwork]:
    if not pathways:
        return [network._real_integers if real else network._integers]
    matrices, margins = [], network._margins
    for pathway in pathways:
        given: Any = pathway.weights
        weights = given.astype(float)
        precisions = (tie_margins.precision_of(given), tie_margins.DOUBLE_PRECISION)
        own = tie_margins.margins_of(weights, 1, np.zeros(network.size), precisions)
        tie_margins.check_margins(weights, 1, network.thresholds, own, precisions[0])
        matrices.append(weights * network.divisor)
        margins = margins + own
    return network._to_integers([network._numerators, *matrices], margins, real)


def _split(integers: IntegerNetwork, links: AnyLinks) -> list[tuple[IntegerNetwork, Links]]:
    if not isinstance(links, Groups):
        return [(integers, links)]
    inside, between = integers.split(links._numbers(integers.size))
    return [(inside, links.inside), (between, links.between)]
