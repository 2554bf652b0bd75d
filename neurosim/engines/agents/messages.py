"""Messages in the SimPy engine: each arrival is an event that updates its listeners' views."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from neurosim import kernels
from neurosim._support.arrays import NEVER, Flags, Floats, Ints, Sums
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.engines.agents.environment import ARRIVE, ARRIVE_AT_ONCE
from neurosim.kernels import LOST
from neurosim.kernels.messages import sending_tick
from neurosim.kernels.overlap_rows import tell_all
from neurosim.kernels.rule import real_gain
from neurosim.model.links import fates_differ
from neurosim.model.routing import Route

if TYPE_CHECKING:
    from neurosim.engines.agents.engine import SimPyEngine

EVERYONE = slice(None)
FATES = ("arrived", "overtaken", "lost", "in_flight")


class Axon:
    """The links from one neuron on one route, and its listeners' views of it.

    Arrays follow the wiring, and a "place" is an index into them.
    """

    def __init__(self, route: Route, sender: int, value: float) -> None:
        integers, wiring = route.integers, route.integers.wiring
        self.sender = sender
        self.first, last = wiring.starts[sender : sender + 2]
        self.weights = wiring.weights[self.first : last].astype(integers.sum_type)
        self.is_real = self.weights.dtype == float
        rises = self.weights * (1 - integers.rule.low)
        self.steps = -rises, rises  # the gains on hearing "low" and "high"
        self.is_link = self.weights != 0
        self.has_links = np.count_nonzero(self.is_link) > 0
        self._listeners = None if wiring.dense else wiring.listeners[self.first : last].astype(int)
        self.views = np.full(len(self.weights), value, float if self.is_real else np.int8)
        self.views_agree = True
        # For each link, the number of the last broadcast accepted, where one can overtake another.
        self.newest = np.full(len(self.weights), -1) if route.channel.spread else None
        self.last_sent = value
        self.cut: set[int] = set()  # listeners

    def listeners(self, places: Any) -> Any:
        return places if self._listeners is None else self._listeners[places]

    def links(self, places: Any = EVERYONE) -> Ints:
        return np.flatnonzero(self.is_link) if places is EVERYONE else places

    def place_of(self, listener: int) -> int | None:
        place = listener if self._listeners is None else int(self._listeners.searchsorted(listener))
        is_there = place < len(self.weights) and self.listeners(place) == listener
        return place if is_there and self.is_link[place] else None

    def places_of(self, listeners: Any) -> Ints:
        """Where the links to these listeners are, for those that have one."""
        places = self.links()
        return places[np.isin(self.listeners(places), listeners)]

    def working(self) -> Ints:
        return (
            np.setdiff1d(self.links(), self.places_of(list(self.cut))) if self.cut else self.links()
        )

    def add_to(self, sums: Sums, gains: Sums) -> None:
        """Give every listener its gain."""
        if self._listeners is None:
            sums += gains
        else:
            sums[self._listeners] += gains

    def gains(self, places: Any, old: Any, new: Any) -> Any:
        weights = self.weights[places]
        return real_gain(weights, old, new) if self.is_real else (new - old) * weights

    def tell_all(self, value: float, sums: Sums) -> None:
        """Change all views, which agree, to the other of the two values."""
        self.add_to(sums, self.steps[value == 1])
        self.views.fill(value)

    def snapshot(self) -> bytes:
        return self.views[self.is_link].tobytes()

    def inherit(self, old: "Axon") -> Ints:
        """Take over the links that are still there. Gives the new place of each old one, or -1."""
        olds, news = old.links(), self.links()
        before, after = old.listeners(olds), self.listeners(news)
        if not np.array_equal(before, after):
            _, kept, places = np.intersect1d(before, after, return_indices=True)
            olds, news = olds[kept], news[places]
        self.views[news] = old.views[olds]
        if self.newest is not None and old.newest is not None:
            self.newest[news] = old.newest[olds]
        # A new link has begun with the present value, so it may differ from what the others heard.
        is_odd = len(news) < len(self.links()) and self.last_sent != old.last_sent
        self.last_sent = np.nan if is_odd else old.last_sent
        self.views_agree, self.cut = False, old.cut
        moved = np.full(len(old.weights), -1)
        moved[olds] = news
        return moved


class SharedAxon(Axon):
    """In a network that is held as its patterns, all listeners share one view of the sender."""

    def __init__(self, integers: OverlapNetwork, sender: int, value: float) -> None:
        self._integers, self.sender, self.last_sent, self.cut = integers, sender, value, set()
        self.is_real, self.has_links, self.views_agree = False, np.True_, True
        self.newest = self._listeners = None
        self._view = np.array([value], np.int8)
        self.views = np.broadcast_to(self._view, integers.size)

    def links(self, places: Any = EVERYONE) -> Ints:
        return self._integers.incoming(np.array([self.sender])).indices.astype(np.int64)

    def place_of(self, listener: int) -> int | None:
        return listener if self._integers.weights_of(np.array([listener]), self.sender) else None

    def working(self) -> Ints:
        return np.zeros(1, np.int64)  # one view stands for all

    def tell_all(self, value: float, sums: Sums) -> None:
        tell_all(self._integers.wiring, self.sender, self._view.item(), int(value), sums)
        self._view[0] = value

    def snapshot(self) -> bytes:
        return self._view.tobytes()


class Arrival(simpy.Event):
    """The arrival of those messages of one broadcast that are due together, or their loss."""

    fates: Ints | None = None  # of each message, if any is not simply to arrive
    rows: Ints | None = None  # which of the messages are left, if links have been removed

    def __init__(
        self, router: "MessageRouter", axon: Axon, value: float, number: int, due: int, places: Any
    ) -> None:
        self.env, self.callbacks = router.env, [router.arrive]
        self.router, self.news, self.number = router, value, number
        self.sent, self.due = router.env._now, due
        self.axon, self.places = self.as_sent = axon, places

    def receivers(self) -> Ints:
        axon, places = self.as_sent
        return axon.listeners(axon.links(places))

    def mark(self, which: Flags, fate: str) -> None:
        if self.fates is None:
            self.fates = np.zeros(len(self.receivers()), np.int64)
        self.fates[which if self.rows is None else self.rows[which]] = FATES.index(fate)

    def move(self, axon: Axon, moved: Ints) -> None:
        places = moved[self.axon.links(self.places)]
        self.mark(places < 0, "lost")
        self.rows = (np.arange(len(places)) if self.rows is None else self.rows)[places >= 0]
        self.axon, self.places = axon, places[places >= 0]


class MessageRouter:
    """Carries the messages of one route."""

    def __init__(self, engine: "SimPyEngine", number: int) -> None:
        self.env, self.number, self._engine = engine.env, number, engine
        self.route = route = engine.routing.routes[number]
        self._key, self._fates_differ = (
            route.keys(engine.batch.streams.links)[0],
            fates_differ(route.channel),
        )
        self._starts = engine.values.copy()
        self._axons: dict[int, Axon] = {}
        self._held: dict[int, dict[int | None, float]] = {}  # by sender and listener; None is all

    def axon(self, sender: int) -> Axon:
        if sender not in self._axons:
            integers, value = self.route.integers, self._starts[sender]
            self._axons[sender] = (
                SharedAxon(integers, sender, value)
                if isinstance(integers, OverlapNetwork)
                else Axon(self.route, sender, value)
            )
        return self._axons[sender]

    # Sending

    def send(self, sender: int, value: float, listeners: Ints | None = None) -> None:
        """Tell some listeners, or all of them. The channel may hold the news back."""
        channel = self.route.channel
        if not channel.every:
            self._transmit(sender, value, listeners)
        else:
            if not self._held:
                release = simpy.Event(self.env)
                release.callbacks.append(self._release)
                self.env.fire(
                    release, min(sending_tick(channel, self.env.tick), NEVER), ARRIVE_AT_ONCE
                )
            if listeners is None:
                self._held[sender] = {None: value}
            else:
                self._held.setdefault(sender, {}).update(dict.fromkeys(listeners.tolist(), value))

    def _release(self, _: simpy.Event) -> None:
        held, self._held = self._held, {}
        for sender, values in held.items():
            axon = self.axon(sender)
            for listener, value in values.items():
                if listener is not None:
                    self._transmit(sender, value, np.array([listener]))
                elif value != axon.last_sent or self.route.channel.every_wake:
                    self._transmit(sender, value, None)
                if sender not in self._engine.silent:
                    axon.last_sent = value if listener is None else np.nan

    def _transmit(self, sender: int, value: float, listeners: Ints | None) -> None:
        axon, now = self.axon(sender), self.env._now
        number = self._engine.note_broadcast(self.number, sender, value, listeners)
        if sender in self._engine.silent or not axon.has_links:
            return
        if self._fates_differ or axon.cut or listeners is not None:
            places = axon.links() if listeners is None else axon.places_of(listeners)
            for due, some in self._fates(axon, places, now) if places.size else ():
                self._dispatch(Arrival(self, axon, value, number, due, some))
        else:
            self._dispatch(
                Arrival(self, axon, value, number, now + self.route.channel.delay, EVERYONE)
            )

    def _dispatch(self, arrival: Arrival) -> None:
        if arrival.due != LOST:
            self.env.fire(
                arrival, arrival.due, ARRIVE if arrival.due > arrival.sent else ARRIVE_AT_ONCE
            )
        if self._engine.sent.watched:
            self._engine.sent.add(arrival)

    def _fates(self, axon: Axon, places: Ints, now: int) -> list[tuple[int, Any]]:
        """Each tick at which part of a broadcast arrives (or LOST), with the places it reaches."""
        due, links, listeners = np.empty_like(places), axon.first + places, axon.listeners(places)
        senders, ticks = np.full_like(due, axon.sender), np.full_like(due, now)
        kernels.fill_arrivals(self.route.channel, self._key, senders, ticks, links, listeners, due)
        if axon.cut:
            due[np.isin(listeners, list(axon.cut))] = LOST
        order = due.argsort(kind="stable")
        due, places = due[order], places[order]
        firsts = [0, *(np.flatnonzero(due[1:] != due[:-1]) + 1).tolist()]
        lasts = [*firsts[1:], len(due)]
        return [
            (due.item(first), places[first:last]) for first, last in zip(firsts, lasts, strict=True)
        ]

    def arrive(self, arrival: Arrival) -> None:
        axon, places, value, sums = (
            arrival.axon,
            arrival.places,
            arrival.news,
            self._engine.sums[0],
        )
        if places is EVERYONE and axon.views_agree and not axon.is_real:
            if axon.views.item(0) != value:
                axon.tell_all(value, sums)
        else:
            if axon.newest is not None:
                is_overtaken = axon.newest[places] > arrival.number
                if is_overtaken.any():
                    arrival.mark(is_overtaken, "overtaken")
                places = places[~is_overtaken]
                axon.newest[places] = arrival.number
            sums[axon.listeners(places)] += axon.gains(places, axon.views[places], value)
            axon.views[places], axon.views_agree = value, places is EVERYONE
        if self._engine.sends is not None:
            self._engine.note_arrival(arrival, axon.listeners(axon.links(places)))

    # Looking

    def in_flight(self) -> list[Arrival]:
        """In order of arrival."""
        events = self.env.scheduled()
        return [event for event in events if isinstance(event, Arrival) and event.router is self]

    def _can_be_corrected(self) -> list[Axon]:
        """The axons on which a view may be wrong, and a new message can get through."""
        values, silent = self._engine.values, self._engine.silent
        moved = (j for j, start in enumerate(self._starts) if values[j] != start)
        senders = {*self._axons, *self._held, *moved} - silent
        return list(map(self.axon, senders)) if self.route.channel.loss < 1 else []

    def has_pending_news(self) -> bool:
        """Whether a view would still change if nobody flipped again."""
        for axon in self._can_be_corrected() if self._held or self.route.channel.every_wake else ():
            held = self._held.get(axon.sender, {})
            if axon.has_links and any(
                to is not None or v != axon.last_sent for to, v in held.items()
            ):
                return True
            is_wrong = axon.views[axon.working()] != self._engine.values[axon.sender]
            if self.route.channel.every_wake and is_wrong.any():
                return True
        heard: dict[int, int] = defaultdict(int)  # by link, the newest broadcast to arrive
        for arrival in self.in_flight():
            axon, places = arrival.axon, arrival.axon.links(arrival.places)
            if axon.newest is not None:
                links = (axon.first + places).tolist()
                for link, newest in zip(links, axon.newest[places].tolist(), strict=True):
                    heard[link] = max(heard[link], newest, arrival.number)
                places = places[np.array([heard[link] == arrival.number for link in links], bool)]
            if (axon.views[places] != arrival.news).any():
                return True
        return False

    def measure_pending_changes(self, changes: Floats) -> None:
        """As the kernel of this name does."""
        values = self._engine.values
        coming = [(axon, axon.working(), values[axon.sender]) for axon in self._can_be_corrected()]
        for arrival in self.in_flight():
            axon, places = arrival.axon, arrival.axon.links(arrival.places)
            if axon.newest is not None:
                places = places[axon.newest[places] < arrival.number]
            coming.append((axon, places, arrival.news))
        for axon, places, value in coming:
            changes[axon.sender] = np.abs(axon.views[places] - value).max(
                initial=changes[axon.sender]
            )

    def fill_view(self, listener: int, view: Any) -> None:
        for sender in self.route.integers.incoming(np.array([listener])).indices.tolist():
            axon = self.axon(sender)
            view[sender] = axon.views[axon.place_of(listener)]

    def all_views(self) -> bytes:
        axons = list(map(self.axon, range(len(self._starts))))
        last_sent = (
            np.array([axon.last_sent for axon in axons]) if self.route.channel.every else b""
        )
        return b"".join([*(axon.snapshot() for axon in axons), bytes(last_sent)])

    def use_matrix(self) -> None:
        """Replace each shared view by one for each link."""
        self.route = self._engine.routing.routes[self.number]
        for sender, shared in self._axons.items():
            self._axons[sender] = axon = Axon(self.route, sender, shared.views.item(0))
            axon.last_sent = shared.last_sent
        for arrival in self.in_flight():
            arrival.axon = self._axons[arrival.axon.sender]

    def rewire(self) -> None:
        """Follow a change of the weights, and add the views to the engine's emptied sums."""
        olds, sums = list(map(self.axon, range(len(self._starts)))), self._engine.sums[0]
        self.route = self._engine.routing.routes[self.number]
        self._fates_differ = fates_differ(self.route.channel)
        moves = []
        for old, value in zip(olds, self._engine.values, strict=True):
            self._axons[old.sender] = axon = Axon(self.route, old.sender, value)
            moves.append(axon.inherit(old))
            axon.add_to(sums, axon.gains(EVERYONE, 0, axon.views))
        for arrival in self.in_flight():
            arrival.move(self._axons[arrival.axon.sender], moves[arrival.axon.sender])
