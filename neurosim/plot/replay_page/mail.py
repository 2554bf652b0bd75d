"""The messages of a run, worked out from its seed, in the form that `mail.js` reads."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support.arrays import NEVER, Floats, Ints
from neurosim.discrete.ticks import to_times
from neurosim.engines.batch import Batch
from neurosim.kernels import LOST
from neurosim.model.links import delays_differ
from neurosim.plot.replay_page.extent import MOST_FLIPS, mean_listeners
from neurosim.plot.replay_page.layout import LARGEST_GRAPH
from neurosim.results.message_history import MessageHistory
from neurosim.results.run import Run

FATES = ("arrives", "overtaken", "lost")

_ROOM = 1_000_000  # bytes of the page, once compressed
_MOST_GRAPH_MESSAGES = 120_000
_MOST_DENSE_LINKS = 5_000_000


def most_broadcasts(batch: Batch) -> int:
    """A graph needs all its messages. A larger network keeps those of fewer listeners instead."""
    if batch.network.size > LARGEST_GRAPH:
        return MOST_FLIPS
    return int(_MOST_GRAPH_MESSAGES / mean_listeners(batch))


class Mail:
    """The broadcasts of a run whose logs end at `until`."""

    def __init__(self, run: Run, until: int) -> None:
        self._history = MessageHistory(run, until)
        self._period, self._route = next(self._history.periods()), self._history.routes[0]
        self._integers, self._channel = self._route.route.integers, self._route.route.channel
        self._sent = np.flatnonzero(self._route.were_sent())
        self._broadcasts = self._route.broadcasts.part(self._sent)

    def columns(self, favourites: Ints) -> dict[str, Any]:
        """The broadcasts, and the messages of as many listeners as fit, `favourites` first.

        Messages go by listener, and then by broadcast. Each listener has one from every broadcast
        of a neuron that it hears, so they need name neither.
        """
        listeners = self._listeners_that_fit(favourites)
        incoming = self._integers.incoming(listeners)
        inboxes = incoming[:, self._broadcasts.senders].sorted_indices()
        broadcasts, links = inboxes.indices, inboxes.data - 1
        receivers = listeners.repeat(np.diff(inboxes.indptr))
        due = self._route.arrivals(self._route.route, self._sent[broadcasts], links, receivers)[0]

        is_lost = due == LOST
        fates = is_lost * np.uint8(FATES.index("lost"))
        if self._channel.spread:
            newest_first = pd.Series(np.where(is_lost, NEVER, due)[::-1])
            soonest = newest_first.groupby(links[::-1]).cummin().to_numpy()[::-1]
            fates[soonest < due] = FATES.index("overtaken")
        sent = self._broadcasts.ticks
        landed = sent.copy()
        np.maximum.at(landed, broadcasts, due)
        return {
            "fateNames": FATES,
            "sent": to_times(sent),
            "landed": to_times(landed),
            "senders": self._broadcasts.senders.astype(np.int32),
            "highs": (self._broadcasts.values == 1).astype(np.uint8),
            "listeners": listeners.astype(np.int32),
            "firstLinks": incoming.indptr.astype(np.int32),
            "senderSteps": np.diff(incoming.indices, prepend=0).astype(np.int32),  # these compress
            "firstMessages": inboxes.indptr.astype(np.int32),
            "fates": fates,
            "due": to_times(due) if delays_differ(self._channel) else None,  # else `landed`
        }

    def fields(self, ticks: Ints, neurons: Ints) -> Floats:
        """The field that each of these wakes found, on the neuron's own view."""
        return self._history.fields(self._period, ticks, neurons)

    def _listeners_that_fit(self, favourites: Ints) -> Ints:
        size = self._integers.size
        if size <= LARGEST_GRAPH:
            return np.arange(size)
        scattered = np.random.default_rng(0).permutation(size)
        wanted = pd.unique(np.append(favourites, scattered))
        if self._integers.wiring.dense:
            wanted = wanted[: _MOST_DENSE_LINKS // size]
        hears = self._integers.incoming(wanted).astype(bool)
        messages = hears @ np.bincount(self._broadcasts.senders, minlength=size)
        links = np.diff(hears.indptr)
        link_bytes = (1 + np.log2(size / links.clip(1))) / 5  # scattered links compress less
        message_bytes = 8 if delays_differ(self._channel) else 0.25
        costs = 8 + links * link_bytes + messages * message_bytes
        return np.sort(wanted[costs.cumsum() <= _ROOM])
