"""What each neuron of a finished run had heard, worked out from its log and its seed."""

import numpy as np
import pandas as pd

from neurosim import kernels
from neurosim._support.arrays import NEVER, Bits, Flags, Ints
from neurosim._support.chunks import blocks, run_in_thread
from neurosim.discrete import seeds
from neurosim.discrete.ticks import to_ticks
from neurosim.kernels import LOST
from neurosim.results.run import Run

MAX_BROADCASTS = 50_000_000  # about 4 GB

_OPENING = {"cut": "mend", "silence": "unsilence"}


class Timeline:
    """Numbered events, each with a neuron: finds a neuron's last event before a given one."""

    def __init__(self, neurons: Ints) -> None:
        self._span = len(neurons) + 1
        keys = neurons * self._span + np.arange(len(neurons))
        self._keys = np.append(-1, run_in_thread(lambda: np.sort(keys), len(keys)))

    def last_before(self, neurons: Ints, events: Ints) -> Ints:
        """-1 where there is none."""
        firsts, found = neurons * self._span, np.empty(len(neurons), np.int64)
        keys = firsts + events
        for part in blocks(len(keys)):
            found[part] = self._keys[self._keys.searchsorted(keys[part]) - 1]
        return np.maximum(found - firsts, -1)


class StateHistory:
    """The state of any neuron before any flip of the log."""

    def __init__(self, run: Run) -> None:
        self._start, self._highs = run._start_bits, np.append(run._flip_log.highs, np.int8(0))
        self._timeline = Timeline(run._flip_log.neurons.astype(np.int64))

    def before(self, neurons: Ints, flips: Ints) -> Bits:
        last = self._timeline.last_before(neurons, flips)
        return np.where(last < 0, self._start[neurons], self._highs[last])


class MessageHistory:
    """Every broadcast of a run up to a tick, in the order in which they were sent."""

    def __init__(self, run: Run, truth: StateHistory, until: int) -> None:
        self._run, self._start, self._streams = run, run._start_bits, seeds.streams([run.seed])
        self._channel = run.links._channel(run.network._integers)
        log = run._flip_log
        is_own = ~np.isnan(log.fields)
        ticks, highs = log.ticks[is_own], log.highs[is_own]
        senders = log.neurons[is_own].astype(np.int64)
        if self._channel.every_wake:
            flip_ticks, (ticks, senders) = ticks, self._wakes(until)
            # A neuron announces what it is after its own flip, but before any process acts.
            together = flip_ticks.searchsorted(ticks, "right") - flip_ticks.searchsorted(ticks)
            highs = truth.before(senders, log.ticks.searchsorted(ticks) + together)

        # Within an instant, neurons send first (rank -1), and then processes act in turn.
        acts = run.interventions if run.has("interventions") else None
        act_ranks = (
            np.empty(0, np.int64) if acts is None else np.flatnonzero(acts["action"] == "flip")
        )
        ranks = np.append(np.full(len(ticks), -1), act_ranks)
        ticks = np.append(ticks, log.ticks[~is_own])
        order = run_in_thread(lambda: np.lexsort((ranks, ticks)), len(ticks))
        self._ticks, self._ranks = ticks[order], ranks[order]
        self._senders = np.append(senders, log.neurons[~is_own]).astype(np.int64)[order]
        self._highs = np.append(highs, log.highs[~is_own])[order]
        self._timeline = Timeline(self._senders)
        self._previous = self._timeline.last_before(self._senders, np.arange(len(order)))
        self._blocks = [] if acts is None else self._blocked_spells(acts)

    def _wakes(self, until: int) -> tuple[Ints, Ints]:
        timetable, after = self._run.clock._timetable(self._run.network, self._streams), 0
        if (count := min(until, timetable.end) / timetable.gap) > MAX_BROADCASTS:
            raise ValueError(
                f"with announce='wake', messages can be traced through {MAX_BROADCASTS:,} wakes; "
                f"this run has about {count:,.0f}. Simulate it with a smaller until"
            )
        ticks, neurons = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        while after < until:
            last = min(until, after + timetable.span(max(1 << 15, len(self._start))))
            (count,), new_ticks, new_neurons = timetable.between(np.zeros(1, np.int64), after, last)
            ticks.append(new_ticks[0, :count])
            neurons.append(new_neurons[0, :count])
            after = last
        return np.concatenate(ticks), np.concatenate(neurons).astype(np.int64)

    def _blocked_spells(self, acts: pd.DataFrame) -> list[tuple[int, int, int, int]]:
        """(sender, listener or -1 for all, first broadcast, last + 1) for each cut and silence."""
        spells, since = [], dict[tuple[int, int], int]()
        columns = to_ticks(acts["time"]), acts["action"], acts["neuron"], acts["to"].fillna(-1)
        for rank, (tick, action, sender, listener) in enumerate(zip(*columns, strict=True)):
            first, last = self._ticks.searchsorted([tick, tick + 1])
            broadcast = first + np.count_nonzero(self._ranks[first:last] < rank)
            if action in _OPENING:
                since.setdefault((sender, listener), broadcast)
            elif action in _OPENING.values() and (sender, listener) in since:
                spells.append((sender, listener, since.pop((sender, listener)), broadcast))
        return spells + [(*link, first, NEVER) for link, first in since.items()]

    def views(
        self, ticks: Ints, links: Ints, senders: Ints, listeners: Ints, truths: Bits
    ) -> tuple[Bits, Flags]:
        """What listeners who woke at `ticks` believed, and whether `truths` were on their way."""
        views, is_coming = self._start[senders], np.zeros(len(links), bool)
        newer_due = np.full(len(links), NEVER)
        # Walk back through each sender's broadcasts to the newest one that had arrived.
        broadcasts = self._timeline.last_before(senders, self._ticks.searchsorted(ticks))
        open_ = np.flatnonzero((broadcasts >= 0) & (self._channel.loss < 1))
        while open_.size:
            current = broadcasts[open_]
            due, previous = self._arrivals(current, links[open_], listeners[open_])
            arrived = (due != LOST) & (due <= ticks[open_])
            views[open_[arrived]] = self._highs[current[arrived]]
            counts = (due > ticks[open_]) & (due <= newer_due[open_])  # on its way, not overtaken
            is_coming[open_] |= counts & (self._highs[current] == truths[open_])
            newer_due[open_[counts]] = due[counts]
            broadcasts[open_] = previous
            open_ = open_[~arrived & (broadcasts[open_] >= 0)]
        return views, is_coming

    def _arrivals(self, broadcasts: Ints, links: Ints, listeners: Ints) -> tuple[Ints, Ints]:
        """When these messages arrive, and the broadcast before each that may have got through."""
        senders, due = self._senders[broadcasts], np.empty_like(links)
        channel, key = self._channel, self._streams.links[0]
        kernels.fill_arrivals(channel, key, senders, self._ticks[broadcasts], links, listeners, due)
        previous = self._previous[broadcasts]
        for sender, listener, first, last in self._blocks:
            blocked = (senders == sender) & (first <= broadcasts) & (broadcasts < last)
            blocked &= (listeners == listener) | (listener < 0)
            due[blocked] = LOST
            previous[blocked] = self._timeline.last_before(np.array([sender]), np.array([first]))
        return due, previous
