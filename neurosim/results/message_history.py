"""What each neuron of a finished run had heard.

Most runs' messages follow from their flips and their seed, and are worked out again. Neurons with
a life of their own may send anything, so such a run has a record of what was sent.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim import kernels
from neurosim._support import limits
from neurosim._support.arrays import NEVER, Flags, Floats, Ints
from neurosim._support.chunks import run_in_thread
from neurosim.discrete import seeds
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.discrete.ticks import to_ticks
from neurosim.kernels import LOST
from neurosim.kernels.messages import sending_tick
from neurosim.kernels.rule import real_gain
from neurosim.model.network import Network
from neurosim.model.routing import Route, Routing
from neurosim.results.run import Run
from neurosim.results.state_history import Timeline

NETWORK_CHANGES = ("set_weights", "set_thresholds")

_OPENING = {"cut": "mend", "silence": "unsilence"}


class Broadcasts(NamedTuple):
    """Those of one route, in the order in which they were sent."""

    ticks: Ints
    senders: Ints
    values: Floats
    receivers: Ints  # -1 for all listeners
    acts: Ints  # the number of the last intervention before it in its instant, or less

    def part(self, rows: Ints | Flags) -> "Broadcasts":
        return Broadcasts._make(column[rows] for column in self)


class Views(NamedTuple):
    """An entry for each link into each of some wakes."""

    wakes: Ints  # counted among those asked for
    senders: Ints
    links: Ints  # in the route's wiring
    values: Floats  # as the listener believed them
    is_coming: Flags  # a message with the sender's true value was on its way
    is_unsent: Flags  # the sender's last message on this link did not have its true value


class Period(NamedTuple):
    """A part of the run with the same weights, as the messages see it."""

    network: Network
    routing: Routing
    flips: slice
    # For each link that was made during the run, the number of the change that made it, from 1.
    births: "sparse.csr_array[np.int64, tuple[int, int]] | None"


class MessageHistory:
    """All messages of a run that were sent up to a tick."""

    def __init__(self, run: Run, until: int) -> None:
        self.run, self.states, self.streams = run, run._history, seeds.streams([run.seed])
        self.acts = run.interventions if run.has("interventions") else None
        routes = self.states.routing(run.network).routes
        self.routes = [
            RouteHistory(self, route, number, until) for number, route in enumerate(routes)
        ]

    def periods(self) -> Iterator[Period]:
        births, before = None, None
        for number, epoch in enumerate(self.states.epochs()):
            if self.states.changes:
                links = sparse.csr_array(epoch.network._numerators).astype(bool).astype(np.int64)
                if before is not None:
                    kept = links * before
                    births = (links - kept) * number + (0 if births is None else births * kept)
                before = links
            yield Period(epoch.network, self.states.routing(epoch.network), epoch.rows, births)

    def heard_by(self, flips: Ints) -> Ints:
        """For each flip, how many flips had happened when messages last arrived without delay."""
        ticks = self.states.flips.ticks
        firsts = ticks.searchsorted(ticks[flips])
        return (
            firsts
            if self.run._sends is None
            else np.maximum(firsts, self.run._sends.flips_heard[flips])
        )

    def fields(self, period: Period, ticks: Ints, neurons: Ints) -> Floats:
        """The field that each neuron had on its views, at the wakes of that instant."""
        rule, flips = period.routing.rule, self.states.flips.ticks.searchsorted(ticks)
        if isinstance(integers := period.routing.first, OverlapNetwork):
            views = self.routes[0].views(period, ticks, neurons, flips)
            seen = np.zeros((len(neurons), integers.size), np.int8)
            seen[views.wakes, views.senders] = views.values == 1
            rows = zip(integers.sums(seen), neurons, strict=True)
            return np.array([integers.fields(sums, neuron) for sums, neuron in rows], float)
        gain = real_gain if rule.own.dtype == float else lambda weights, _, values: weights * values
        sums = gain(rule.own[neurons], 0.0, self.states.values_before(neurons, flips))
        for route in self.routes:
            views = route.views(period, ticks, neurons, flips)
            weights = period.routing.routes[route.number].integers.wiring.weights[views.links]
            values = views.values.astype(sums.dtype)
            np.add.at(sums, views.wakes, gain(weights.astype(sums.dtype), 0.0, values))
        return period.routing.first.fields(sums, neurons)

    def clock_wakes(self, until: int) -> tuple[Ints, Ints]:
        timetable, after = self.run.clock._timetable(self.run.network, self.streams), 0
        limits.TRACED_WAKES.check(min(until, timetable.end) / timetable.gap)
        ticks, neurons = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        while after < min(until, timetable.end):
            last = min(until, after + timetable.span(max(1 << 15, self.run.network.size)))
            (count,), new_ticks, new_neurons = timetable.between(np.zeros(1, np.int64), after, last)
            ticks.append(new_ticks[0, :count])
            neurons.append(new_neurons[0, :count])
            after = last
        return np.concatenate(ticks), np.concatenate(neurons).astype(np.int64)

    def acts_of(self, *actions: str) -> Ints:
        """The numbers of these interventions."""
        return np.flatnonzero([] if self.acts is None else self.acts["action"].isin(actions))


class RouteHistory:
    """The messages on one route."""

    def __init__(self, history: MessageHistory, route: Route, number: int, until: int) -> None:
        self._history, self.route, self.number = history, route, number
        self._key, self._numbers = route.keys(history.streams.links)[0], None
        if (sends := history.run._sends) is not None:
            self._numbers = np.flatnonzero((sends.routes == number) & (sends.ticks <= until))
            columns = sends.ticks, sends.senders, sends.values, sends.receivers, sends.acts
            self.broadcasts = Broadcasts(*columns).part(self._numbers)
        else:
            self.broadcasts = self._released(self._announcements(until), until)
        self._timeline = Timeline(senders := self.broadcasts.senders)
        self._previous = self._timeline.last_before(senders, np.arange(len(senders)))
        self._spells = [] if history.acts is None else self._blocked_spells(history.acts)

    def _announcements(self, until: int) -> Broadcasts:
        states, log = self._history.states, self._history.states.flips
        is_own, values = ~np.isnan(log.fields), states.network._coding.values(log.states)
        ticks, senders, own_values = (
            log.ticks[is_own],
            log.neurons[is_own].astype(np.int64),
            values[is_own],
        )
        if self.route.channel.every_wake:
            flip_ticks, (ticks, senders) = ticks, self._history.clock_wakes(until)
            # A neuron announces what it is after its own flip, but before any process acts.
            together = flip_ticks.searchsorted(ticks, "right") - flip_ticks.searchsorted(ticks)
            own_values = states.values_before(senders, log.ticks.searchsorted(ticks) + together)
        # Within an instant, neurons send first, and then processes act in turn.
        broadcasts = Broadcasts(
            np.append(ticks, log.ticks[~is_own]),
            np.append(senders, log.neurons[~is_own]).astype(np.int64),
            np.append(own_values, values[~is_own]),
            np.full(len(ticks) + np.count_nonzero(~is_own), -1),
            np.append(np.full(len(ticks), -1), self._history.acts_of("flip")),
        )
        keys = broadcasts.acts, broadcasts.ticks
        return broadcasts.part(run_in_thread(lambda: np.lexsort(keys), len(ticks)))

    def _released(self, news: Broadcasts, until: int) -> Broadcasts:
        """What leaves a channel that holds news back."""
        channel, states = self.route.channel, self._history.states
        if not channel.every:
            return news
        news = news._replace(ticks=sending_tick(channel, news.ticks))
        is_replaced = pd.MultiIndex.from_arrays([news.ticks, news.senders]).duplicated("last")
        news = news.part(~is_replaced & (news.ticks <= until))
        if channel.every_wake:
            return news
        flips = states.flips.ticks.searchsorted(news.ticks - channel.every, "right")
        return news.part(news.values != states.values_before(news.senders, flips))

    def _first_after(self, act: int, tick: int) -> int:
        """The first broadcast after an intervention."""
        first, last = self.broadcasts.ticks.searchsorted([tick, tick + 1])
        return int(first + np.count_nonzero(self.broadcasts.acts[first:last] < act))

    def _blocked_spells(self, acts: pd.DataFrame) -> list[tuple[int, int, int, int]]:
        """(sender, listener or -1 for all, first broadcast, last + 1) for each cut and silence."""
        spells, since = [], dict[tuple[int, int], int]()
        columns = to_ticks(acts["time"]), acts["action"], acts["neuron"], acts["to"].fillna(-1)
        for act, (tick, action, sender, listener) in enumerate(zip(*columns, strict=True)):
            if action in _OPENING:
                since.setdefault((sender, listener), self._first_after(act, tick))
            elif action in _OPENING.values() and (sender, listener) in since:
                first = since.pop((sender, listener))
                spells.append((sender, listener, first, self._first_after(act, tick)))
        return spells + [(*link, first, NEVER) for link, first in since.items()]

    def were_sent(self) -> Flags:
        """A silent neuron sends nothing, whereas a cut link loses what is sent."""
        is_sent = np.ones(len(self.broadcasts.ticks), bool)
        for sender, listener, first, last in self._spells:
            if listener < 0:
                is_sent[first:last] &= self.broadcasts.senders[first:last] != sender
        return is_sent

    def arrivals(
        self, route: Route, broadcasts: Ints, links: Ints, listeners: Ints
    ) -> tuple[Ints, Ints]:
        """When these messages arrive, and the broadcast before each that may have got through."""
        senders, due = self.broadcasts.senders[broadcasts], np.empty_like(links)
        ticks = self.broadcasts.ticks[broadcasts]
        kernels.fill_arrivals(route.channel, self._key, senders, ticks, links, listeners, due)
        due[~self.is_addressed(broadcasts, listeners)] = LOST
        previous = self._previous[broadcasts]
        for sender, listener, first, last in self._spells:
            blocked = (senders == sender) & (first <= broadcasts) & (broadcasts < last)
            blocked &= (listeners == listener) | (listener < 0)
            due[blocked] = LOST
            previous[blocked] = self._timeline.last_before(np.array([sender]), np.array([first]))
        return due, previous

    def is_addressed(self, broadcasts: Ints, listeners: Ints) -> Flags:
        receivers = self.broadcasts.receivers[broadcasts]
        return (receivers < 0) | (receivers == listeners)

    def views(
        self, period: Period, ticks: Ints, listeners: Ints, heard: Ints, flips: Ints | None = None
    ) -> Views:
        """What listeners who woke at `ticks` believed. The truth is that after `heard` flips.

        Give their `flips` if they have any, so that earlier messages of the same instant count.
        """
        route, states, sent = (
            period.routing.routes[self.number],
            self._history.states,
            self.broadcasts,
        )
        incoming = sparse.coo_array(route.integers.incoming(listeners))
        wakes, senders, links = (
            incoming.row.astype(np.int64),
            incoming.col.astype(np.int64),
            incoming.data - 1,
        )
        counts = sent.ticks.searchsorted(ticks)
        if self._numbers is not None and flips is not None and (sends := self._history.run._sends):
            counts = np.maximum(counts, self._numbers.searchsorted(sends.sends_heard[flips]))
        ticks, listeners = ticks[wakes], listeners[wakes]
        truths = states.values_before(senders, heard[wakes])
        oldest, views = self._beginnings(period, route, listeners, senders)

        # Walk back through each sender's broadcasts to the newest one that had arrived.
        last_sent, is_found = views.copy(), np.zeros(len(links), bool)
        is_coming, newer_due = np.zeros(len(links), bool), np.full(len(links), NEVER)
        broadcasts = self._timeline.last_before(senders, counts[wakes])
        open_ = np.flatnonzero(broadcasts >= oldest)
        while open_.size:
            current = broadcasts[open_]
            is_last = ~is_found[open_] & self.is_addressed(current, listeners[open_])
            last_sent[open_[is_last]], is_found[open_[is_last]] = (
                sent.values[current[is_last]],
                True,
            )
            due, broadcasts[open_] = self.arrivals(route, current, links[open_], listeners[open_])
            arrived = (due != LOST) & (due <= ticks[open_])
            views[open_[arrived]] = sent.values[current[arrived]]
            is_live = (due > ticks[open_]) & (due <= newer_due[open_])  # on its way, not overtaken
            is_coming[open_] |= is_live & (sent.values[current] == truths[open_])
            newer_due[open_[is_live]] = due[is_live]
            is_done = arrived | (is_found[open_] & (route.channel.loss == 1))
            open_ = open_[~is_done & (broadcasts[open_] >= oldest[open_])]
        return Views(wakes, senders, links, views, is_coming, last_sent != truths)

    def _beginnings(
        self, period: Period, route: Route, listeners: Ints, senders: Ints
    ) -> tuple[Ints, Floats]:
        """For each link, its first broadcast and its first view, which is true."""
        states = self._history.states
        oldest, flips = np.zeros((2, len(senders)), np.int64)
        if period.births is not None and not route.pathway and len(senders):
            births, acts = (
                np.ravel(period.births[listeners, senders]),
                self._history.acts_of(*NETWORK_CHANGES),
            )
            for birth in np.unique(births[births > 0]).tolist():
                change = states.changes[birth - 1]
                oldest[births == birth] = self._first_after(acts[birth - 1], change.tick)
                flips[births == birth] = change.flips
        return oldest, states.values_before(senders, flips).astype(float)
