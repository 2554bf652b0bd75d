"""Exact detection of cycles, for runs in which nothing random is left to draw.

With fixed delays, every view and every message in flight follows from the present state and the
flips within one delay of the present. So those stand for the whole configuration, in either
engine. They are compared at multiples of the clock's period, where its phases recur too.
"""

from typing import NamedTuple

import numpy as np

from neurosim.engines.base import Engine
from neurosim.kernels import NEVER, Bits, Flips, Ints
from neurosim.model.batch import Batch
from neurosim.model.links import is_random


class _Snapshot(NamedTuple):
    tick: int
    states: Bits
    recent: Ints  # rows of (run, tick, neuron), by run and then by time
    scars: bytes


def can_cycle(batch: Batch) -> bool:
    is_periodic = batch.timetable.period is not None
    return is_periodic and batch.cold_from != NEVER and not is_random(batch.channel)


def _longest_delays(batch: Batch) -> Ints:
    """For each neuron, how long its news stays in flight."""
    channel, starts = batch.channel, batch.circuit.wiring.starts
    if channel.loss:  # which is total, as the run is not random
        return np.zeros(batch.network.size, np.int64)
    if not len(channel.link_delays):
        return np.full(batch.network.size, channel.delay)
    longest = np.maximum.reduceat(np.append(channel.link_delays, 0), starts[:-1])
    return longest * (np.diff(starts) > 0)


class CycleFinder:
    """Gosper's method: look number k is kept in the slot given by the lowest set bit of k.

    That takes logarithmic memory, finds the least period, and is at most one period late.
    """

    def __init__(self, engine: Engine) -> None:
        batch = engine.batch
        assert batch.timetable.period is not None
        self._engine, self._step = engine, batch.timetable.period
        self._delays = _longest_delays(batch)
        self._begin = max(batch.cold_from, batch.timetable.steady_from)
        self._recent = np.empty((0, 3), np.int64)
        self.restart()

    def restart(self) -> None:
        """Forget all earlier looks."""
        self._slots: dict[int, _Snapshot] = {}
        self._looks = 0
        self._idle = np.zeros(len(self._engine.states), bool)  # known never to flip again

    def wait_out_intervention(self) -> None:
        """Until older messages have arrived, recent flips do not tell what is in flight."""
        self._begin = max(self._begin, self._engine.tick + int(self._delays.max()))
        self.restart()

    def next_look(self, runs: Ints) -> int:
        if self._idle[runs].all():
            return NEVER
        return -(-max(self._begin, self._engine.tick + 1) // self._step) * self._step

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
        now = _Snapshot(engine.tick, engine.states.copy(), self._recent, engine.scars())
        for then in self._slots.values():
            if then.tick < now.tick and (same := _recurring(then, now, runs)).size:
                has_flipped = engine.progress().last_flips[runs[same]] > then.tick
                periods[same[has_flipped]] = now.tick - then.tick
                self._idle[runs[same[~has_flipped]]] = True
        self._looks += 1
        self._slots[self._looks & -self._looks] = now
        return periods


def _recurring(then: _Snapshot, now: _Snapshot, runs: Ints) -> Ints:
    """The places in `runs` of those that are now as they were then."""
    same = (then.states[runs] == now.states[runs]).all(axis=1) & (then.scars == now.scars)
    if same.any():
        alike = np.zeros(len(now.states), bool)
        alike[runs[same]] = True
        counts = (np.bincount(look.recent[:, 0], minlength=len(alike)) for look in (then, now))
        alike &= np.equal(*counts)
        old, new = (look.recent[alike[look.recent[:, 0]]] for look in (then, now))
        alike[new[(new - old != (0, now.tick - then.tick, 0)).any(axis=1), 0]] = False
        same = alike[runs]
    return np.flatnonzero(same)
