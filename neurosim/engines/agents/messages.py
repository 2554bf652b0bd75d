"""Messages in the SimPy engine: each arrival is an event that updates its listeners' views."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
import simpy

from neurosim import kernels
from neurosim._support.arrays import Bits, Flags, Ints
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.engines.agents.environment import ARRIVE, ARRIVE_AT_ONCE, Environment, Feed
from neurosim.engines.batch import Batch
from neurosim.kernels import LOST
from neurosim.model.links import fates_differ

EVERYONE = slice(None)


class Axon:
    """The links from one neuron, and its listeners' views of it. Arrays follow the wiring."""

    def __init__(self, integers: IntegerNetwork, sender: int, high: int) -> None:
        wiring = integers.wiring
        self.sender = sender
        self.first, last = wiring.starts[sender : sender + 2]
        self.steps = wiring.weights[self.first : last].astype(integers.sum_type)
        self.steps *= 1 - integers.rule.low  # what each listener's sum gains when it hears "high"
        self.is_link = self.steps != 0
        self.has_links = bool(self.is_link.any())
        self._listeners = None if wiring.dense else wiring.listeners[self.first : last].astype(int)
        self.views = np.full(len(self.steps), high, np.int8)
        self.cut: Flags | None = None
        self.silent = False

    def listeners(self, places: Any) -> Any:
        return places if self._listeners is None else self._listeners[places]

    def place_of(self, listener: int) -> Ints:
        """Where the link to `listener` is in these arrays; empty if there is none."""
        places = np.flatnonzero(self.is_link)
        return places[self.listeners(places) == listener]

    def set_cut(self, listener: int, is_cut: bool) -> None:
        if self.cut is None:
            self.cut = np.zeros_like(self.is_link)
        self.cut[self.place_of(listener)] = is_cut

    def working(self) -> Flags:
        return self.is_link if self.cut is None else self.is_link & ~self.cut


class Arrival(simpy.Event):
    """The arrival of those messages of one broadcast that are due together, or their loss."""

    overtaken: Flags | bool = False

    def __init__(
        self,
        router: "MessageRouter",
        axon: Axon,
        high: int,
        number: int,
        sent: int,
        due: int,
        places: Any,
    ) -> None:
        self.env, self.callbacks = router.env, [router.arrive]
        self.axon, self.high, self.number = axon, high, number
        self.sent, self.due = sent, due
        self.places = places  # in the axon's arrays


class MessageRouter:
    def __init__(self, env: Environment, batch: Batch) -> None:
        self.sums = batch.integers.sums(batch.starts)[0]  # of each neuron's weights times its views
        self.sent: Feed[Arrival] = Feed(env)
        self.env, self._batch = env, batch
        self._channel, self._delay = batch.channel, batch.channel.delay
        self._fates_differ = fates_differ(batch.channel)
        self._axons: dict[int, Axon] = {}
        self._numbers = count()
        # For each link, the number of the last broadcast accepted, where one can overtake another.
        self._newest = np.full(
            len(batch.integers.wiring.weights) if self._channel.spread else 0, -1
        )

    def axon(self, sender: int) -> Axon:
        if sender not in self._axons:
            self._axons[sender] = Axon(self._batch.integers, sender, self._batch.starts[0, sender])
        return self._axons[sender]

    def send(self, sender: int, high: int) -> None:
        """Tell every listener the sender's state."""
        axon, now, number = self.axon(sender), self.env.tick, next(self._numbers)
        if axon.silent or not axon.has_links:
            return
        if self._fates_differ or axon.cut is not None:
            for due, places in self._fates(axon, now):
                self._dispatch(Arrival(self, axon, high, number, now, due, places))
        else:
            self._dispatch(Arrival(self, axon, high, number, now, now + self._delay, EVERYONE))

    def _dispatch(self, arrival: Arrival) -> None:
        if arrival.due != LOST:
            self.env.fire(
                arrival, arrival.due, ARRIVE if arrival.due > arrival.sent else ARRIVE_AT_ONCE
            )
        if self.sent.watched:
            self.sent.add(arrival)

    def _fates(self, axon: Axon, now: int) -> list[tuple[int, Any]]:
        """Each tick at which part of a broadcast arrives (or LOST), with the places it reaches."""
        places = np.flatnonzero(axon.is_link)
        due, key = np.empty_like(places), self._batch.streams.links[0]
        links, listeners = axon.first + places, axon.listeners(places)
        senders, ticks = np.full_like(due, axon.sender), np.full_like(due, now)
        kernels.fill_arrivals(self._channel, key, senders, ticks, links, listeners, due)
        if axon.cut is not None:
            due[axon.cut[places]] = LOST
        order = due.argsort(kind="stable")
        due, places = due[order], places[order]
        firsts = [0, *(np.flatnonzero(due[1:] != due[:-1]) + 1).tolist()]
        lasts = [*firsts[1:], len(due)]
        return [
            (due.item(first), places[first:last]) for first, last in zip(firsts, lasts, strict=True)
        ]

    def arrive(self, arrival: Arrival) -> None:
        axon, places, high = arrival.axon, arrival.places, arrival.high
        if places is not EVERYONE:
            if self._newest.size:
                arrival.overtaken = self._newest[axon.first + places] > arrival.number
                places = places[~arrival.overtaken]
                self._newest[axon.first + places] = arrival.number
            self.sums[axon.listeners(places)] += (high - axon.views[places]) * axon.steps[places]
            axon.views[places] = high
        elif axon.views.item(0) != high:  # all listeners have always heard the same
            self.sums[axon.listeners(EVERYONE)] += axon.steps if high else -axon.steps
            axon.views.fill(high)

    def in_flight(self) -> list[Arrival]:
        """In order of arrival."""
        return [event for event in self.env.scheduled() if isinstance(event, Arrival)]

    def has_pending_news(self, states: Bits) -> bool:
        """Whether a view would still change if nobody flipped again."""
        if self._channel.every_wake and self._channel.loss < 1:
            for axon in self._axons.values():
                if not axon.silent and (axon.views[axon.working()] != states[axon.sender]).any():
                    return True
        heard: dict[int, int] = defaultdict(int)  # by link, the newest broadcast to arrive
        for arrival in self.in_flight():
            axon, places = arrival.axon, arrival.places
            if self._newest.size:
                links = axon.first + places
                for link in links.tolist():
                    heard[link] = max(heard[link], self._newest[link], arrival.number)
                places = places[[heard[link] == arrival.number for link in links.tolist()]]
            if (axon.is_link[places] & (axon.views[places] != arrival.high)).any():
                return True
        return False

    def view(self, listener: int, states: Bits) -> Bits:
        """What a neuron believes; the truth for neurons to which it does not listen."""
        view = states.copy()
        for axon in self._axons.values():
            place = axon.place_of(listener)
            if place.size:
                view[axon.sender] = axon.views[place[0]]
        return view

    def all_views(self) -> bytes:
        axons = map(self.axon, range(len(self.sums)))
        return b"".join(axon.views[axon.is_link].tobytes() for axon in axons)
