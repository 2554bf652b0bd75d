"""Exact detection of cycles, for runs in which nothing random is left to draw.

With fixed delays, every view and every message in flight follows from the present state and the
flips within one delay of the present. So those stand for the whole configuration, in either
engine. They are compared at multiples of the clock's period, where its phases recur too.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import NEVER, Bits, Ints
from neurosim.discrete.ticks import MAX_TICK
from neurosim.engines.base import Engine
from neurosim.kernels import Flips
from neurosim.model.routing import Routing

_LONG_DELAY = 4  # in looks; with less, a lull is not worth looking for


class _Snapshot(NamedTuple):
    tick: int
    states: Bits
    recent: Ints  # rows of (run, tick, neuron), by run and then by time
    view_snapshot: bytes


def can_cycle(engine: Engine) -> bool:
    """A user's neurons may hide any state, so no cycle is claimed for them."""
    batch, period = engine.batch, engine.batch.timetable.period
    if period is None or engine.routing.common_period(period) > MAX_TICK:
        return False
    is_known = batch.population.is_ordinary_when_cold and not engine.routing.is_random
    return is_known and batch.cold_from != NEVER


def _longest_delays(routing: Routing) -> Ints:
    """For each neuron, how long its news is held back or in flight."""
    longest = np.zeros(routing.size, np.int64)
    for integers, _, channel, _ in routing.routes:
        delays: Ints | int = channel.delay
        if len(channel.link_delays):
            starts = integers.wiring.starts
            delays = np.maximum.reduceat(np.append(channel.link_delays, 0), starts[:-1])
            delays *= np.diff(starts) > 0
        if not channel.loss:  # which would be total, as the run is not random
            # With `every`, what was sent depends on what was sent one interval before.
            longest = np.maximum(longest, delays + channel.every)
    return longest


class CycleFinder:
    """Gosper's method: look number k is kept in the slot given by the lowest set bit of k.

    That takes logarithmic memory, finds the least period, and is at most one period late.
    In a lull, while all neurons wait for news, only looks that could find a cycle are really taken.
    """

    def __init__(self, engine: Engine) -> None:
        batch = engine.batch
        assert batch.timetable.period is not None
        self._engine, self._step = engine, engine.routing.common_period(batch.timetable.period)
        self._delays = _longest_delays(engine.routing)
        self._begin = max(batch.cold_from, batch.timetable.steady_from)
        self._has_lulls = (
            self._delays.max() > _LONG_DELAY * self._step and not engine.routing.intervals
        )
        self._recent = np.empty((0, 3), np.int64)
        self.restart()

    def restart(self) -> None:
        """Forget all earlier looks."""
        self._slots: dict[int, _Snapshot] = {}
        self._looks = 0
        self._lull: _Snapshot | None = None  # the last look, if nothing changes before `_wake_at`
        self._wake_at = 0
        self._idle = np.zeros(len(self._engine.states), bool)  # known never to flip again

    def wait_out_intervention(self) -> None:
        """Until older messages have arrived, recent flips do not tell what is in flight."""
        engine = self._engine
        self._delays = np.maximum(self._delays, _longest_delays(engine.routing))
        self._begin = max(
            self._begin, engine.batch.cold_from, engine.tick + int(self._delays.max())
        )
        self.restart()

    def next_look(self, runs: Ints) -> int:
        if self._idle[runs].all():
            return NEVER
        return -(-max(self._begin, self._wake_at, self._engine.tick + 1) // self._step) * self._step

    def note(self, runs: Ints, counts: Ints, flips: Flips) -> None:
        """Keep the flips whose news is still in flight."""
        if self._delays.any():
            new = np.column_stack([runs.repeat(counts), flips.ticks, flips.neurons])
            rows = np.concatenate([self._recent, new])
            rows = rows[self._engine.tick - rows[:, 1] < self._delays[rows[:, 2]]]
            self._recent = rows[rows[:, 0].argsort(kind="stable")]

    def look(self, runs: Ints) -> Ints:
        """The period of each run's cycle, or 0 where none has been found."""
        engine, periods = self._engine, np.zeros(len(runs), np.int64)
        if engine.tick < self._begin or engine.tick % self._step:
            return periods
        if self._lull:
            self._make_up_for(self._lull)
        now = _Snapshot(engine.tick, engine.states.copy(), self._recent, engine.view_snapshot())
        for then in self._slots.values():
            if then.tick < now.tick and (same := _recurring(then, now, runs)).size:
                has_flipped = engine.progress().last_flips[runs[same]] > then.tick
                periods[same[has_flipped]] = now.tick - then.tick
                self._idle[runs[same[~has_flipped]]] = True
        self._looks += 1
        self._slots[self._looks & -self._looks] = now
        self._lull, self._wake_at = None, 0
        if self._has_lulls and not engine.busy and not engine.interventions:
            self._sleep_through_lull(now, runs[periods == 0])
        return periods

    def _sleep_through_lull(self, now: _Snapshot, runs: Ints) -> None:
        """If no neuron would flip, put off the next look until news arrives or a look can recur."""
        engine = self._engine
        sent = now.recent[np.isin(now.recent[:, 0], runs)]
        if not runs.size or len(np.unique(sent[:, 0])) < len(runs):
            return
        if not engine.are_settled(runs).all():
            return
        delays = self._link_delays[self._link_delays.searchsorted(now.tick - sent[:, 1], "right")]
        wait = int((delays - (now.tick - sent[:, 1])).min())
        for then in self._slots.values():
            # A look recurs only when the oldest news in flight is as old again as it was then.
            waits = _oldest_news(then, runs) - _oldest_news(now, runs)
            wait = int(waits.min(where=waits > 0, initial=wait))
        self._lull, self._wake_at = now, now.tick + wait

    def _make_up_for(self, lull: _Snapshot) -> None:
        """Fill the slots as the looks that were left out would have: each saw what `lull` did."""
        first = self._looks
        self._looks += max(0, (self._engine.tick - lull.tick) // self._step - 1)
        for bit in range(self._looks.bit_length()):
            slot = 1 << bit
            if (latest := self._looks - (self._looks - slot) % (2 * slot)) > first:
                self._slots[slot] = lull._replace(tick=lull.tick + (latest - first) * self._step)

    @cached_property
    def _link_delays(self) -> Ints:
        """The different ones, sorted."""
        channels = [route.channel for route in self._engine.routing.routes]
        return np.unique(
            np.concatenate([np.append(each.link_delays, each.delay) for each in channels])
        )


def _oldest_news(look: _Snapshot, runs: Ints) -> Ints:
    """For each run, the age of its oldest flip that is still in flight, or 0."""
    ages = np.zeros(len(look.states), np.int64)
    np.maximum.at(ages, look.recent[:, 0], look.tick - look.recent[:, 1])
    return ages[runs]


def _recurring(then: _Snapshot, now: _Snapshot, runs: Ints) -> Ints:
    """The places in `runs` of those that are now as they were then."""
    same = (then.states[runs] == now.states[runs]).all(axis=1) & (
        then.view_snapshot == now.view_snapshot
    )
    if same.any():
        alike = np.zeros(len(now.states), bool)
        alike[runs[same]] = True
        counts = (np.bincount(look.recent[:, 0], minlength=len(alike)) for look in (then, now))
        alike &= np.equal(*counts)
        old, new = (look.recent[alike[look.recent[:, 0]]] for look in (then, now))
        alike[new[(new - old != (0, now.tick - then.tick, 0)).any(axis=1), 0]] = False
        same = alike[runs]
    return np.flatnonzero(same)
