"""The messages of a run, in the form that `mail.js` reads."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support.arrays import NEVER, Floats, Ints, States
from neurosim.discrete.ticks import TICKS_PER_UNIT, to_times
from neurosim.engines.batch import Batch
from neurosim.kernels import LOST
from neurosim.model.links import delays_differ, typical_delay
from neurosim.plot.replay_page.extent import MOST_FLIPS, mean_listeners
from neurosim.plot.replay_page.layout import LARGEST_GRAPH
from neurosim.results.message_history import MessageHistory, RouteHistory
from neurosim.results.run import Run

FATES = ("arrives", "overtaken", "lost")

_ROOM = 1_000_000  # bytes of the page, once compressed
_MOST_GRAPH_MESSAGES = 120_000
_MOST_DENSE_LINKS = 5_000_000


def most_broadcasts(batch: Batch) -> int:
    """A graph needs all its messages. A larger network keeps those of fewer listeners instead."""
    most = min(MOST_FLIPS, 2 * MOST_FLIPS // len(batch.routing.routes))
    if batch.network.size > LARGEST_GRAPH:
        return most
    return min(most, int(_MOST_GRAPH_MESSAGES / mean_listeners(batch)))


def page_values(run: Run, values: States) -> States:
    """The page has bits for two-state neurons, and the values themselves if any is graded."""
    return values.astype(np.float64) if run._population.is_graded else (values == 1).view(np.uint8)


class Mail:
    """The broadcasts of a run whose logs end at `until`, and whose links stay until then."""

    def __init__(self, run: Run, until: int) -> None:
        self._run, self._history = run, MessageHistory(run, until)
        self._routes = [_RouteMail(run, route) for route in self._history.routes]

    def columns(self, favourites: Ints) -> dict[str, Any]:
        """The broadcasts, and the messages of as many listeners as fit, `favourites` first."""
        listeners = self._listeners_that_fit(favourites)
        return {
            "fateNames": FATES,
            "listeners": listeners.astype(np.int32),
            "routes": [route.columns(listeners) for route in self._routes],
        }

    def fields(self, ticks: Ints, neurons: Ints) -> Floats:
        """The field that each of these wakes found, on the neuron's own view."""
        # A process acts after the wakes of its instant.
        numbers = np.searchsorted([change.tick for change in self._run._changes], ticks)
        fields = np.empty(len(ticks))
        for number, period in enumerate(self._history.periods()):
            if (rows := numbers == number).any():
                fields[rows] = self._history.fields(period, ticks[rows], neurons[rows])
        return fields

    def _listeners_that_fit(self, favourites: Ints) -> Ints:
        size = self._run.network.size
        if size <= LARGEST_GRAPH:
            return np.arange(size)
        scattered = np.random.default_rng(0).permutation(size)
        wanted = pd.unique(np.append(favourites, scattered))
        if any(each.route.integers.link_count == size**2 for each in self._history.routes):
            wanted = wanted[: _MOST_DENSE_LINKS // size]
        costs = np.sum([route.bytes_for(wanted) for route in self._routes], axis=0)
        return np.sort(wanted[costs.cumsum() <= _ROOM])


class _RouteMail:
    def __init__(self, run: Run, history: RouteHistory) -> None:
        self._run, self._history = run, history
        self._integers, self._channel = history.route.integers, history.route.channel
        self._has_listeners = self._integers.link_counts() > 0
        is_heard = self._has_listeners[history.broadcasts.senders]
        self._sent = np.flatnonzero(history.were_sent() & is_heard)
        self._broadcasts = history.broadcasts.part(self._sent)

    def columns(self, listeners: Ints) -> dict[str, Any]:
        """Messages go by listener, and then by broadcast.

        Each listener has one from every broadcast of a neuron that it hears, unless that was meant
        for another listener. So a message need name neither its listener nor its broadcast.
        """
        history, sent = self._history, self._broadcasts
        incoming = self._integers.incoming(listeners)
        inboxes = incoming[:, sent.senders].sorted_indices()
        receivers = listeners.repeat(np.diff(inboxes.indptr))
        is_meant = history.is_addressed(self._sent[inboxes.indices], receivers)
        broadcasts, links = inboxes.indices[is_meant], inboxes.data[is_meant] - 1
        receivers = receivers[is_meant]
        due = history.arrivals(history.route, self._sent[broadcasts], links, receivers)[0]

        is_lost = due == LOST
        fates = is_lost * np.uint8(FATES.index("lost"))
        if self._channel.spread:
            newest_first = pd.Series(np.where(is_lost, NEVER, due)[::-1])
            soonest = newest_first.groupby(links[::-1]).cummin().to_numpy()[::-1]
            fates[soonest < due] = FATES.index("overtaken")
        landed = sent.ticks.copy()
        np.maximum.at(landed, broadcasts, due)
        return {
            "pathway": history.route.pathway,
            "delay": (typical_delay(self._channel) - self._channel.every) / TICKS_PER_UNIT,
            "every": self._channel.every / TICKS_PER_UNIT,
            "hasListeners": self._has_listeners.view(np.uint8),
            "sent": to_times(sent.ticks),
            "landed": to_times(landed),
            "senders": sent.senders.astype(np.int32),
            "values": page_values(self._run, sent.values),
            "receivers": sent.receivers.astype(np.int32),
            "acts": sent.acts.astype(np.int32),
            "firstLinks": incoming.indptr.astype(np.int32),
            "senderSteps": np.diff(incoming.indices, prepend=0).astype(np.int32),  # these compress
            "firstMessages": np.append(0, is_meant.cumsum())[inboxes.indptr].astype(np.int32),
            "fates": fates,
            "due": to_times(due) if delays_differ(self._channel) else None,  # else `landed`
        }

    def bytes_for(self, listeners: Ints) -> Floats:
        """About how much of the page each listener's messages would take."""
        size, hears = self._integers.size, self._integers.incoming(listeners).astype(bool)
        messages = hears @ np.bincount(self._broadcasts.senders, minlength=size)
        links = np.diff(hears.indptr)
        link_bytes = (1 + np.log2(size / links.clip(1))) / 5  # scattered links compress less
        message_bytes = 8 if delays_differ(self._channel) else 0.25
        return 8 + links * link_bytes + messages * message_bytes
