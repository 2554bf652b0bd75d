"""The SimPy engine: the model as it is taught, with a process for each neuron."""

import math
from typing import NamedTuple

import numpy as np
import simpy

from neurosim._support.arrays import Flags, Ints
from neurosim.discrete.ticks import MAX_TICK
from neurosim.engines.agents.environment import (
    ARRIVE_AT_ONCE,
    IDLE,
    WAKE,
    Alarm,
    Environment,
    Feed,
    Process,
)
from neurosim.engines.agents.messages import MessageRouter
from neurosim.engines.base import Engine
from neurosim.engines.batch import Batch
from neurosim.kernels import Flips, Progress, field_of, goes_high
from neurosim.results.logs import flips_of


class Wake(NamedTuple):
    time: float
    neuron: int
    field: float  # on its view
    value: int  # after the update
    flipped: bool


def neuron(engine: "SimPyEngine", me: int) -> Process:
    """The life of one neuron.

    It knows the others only from their messages, and those sent in this instant have yet to
    arrive. So neurons that wake together never see each other's new state.
    """
    rule, announces_every_wake = engine.batch.integers.rule, engine.batch.channel.every_wake
    scale, threshold, margin = rule.scales.item(me), rule.thresholds.item(me), rule.margins.item(me)
    alarm, heard, high, tie = engine.alarms[me], engine.heard, engine.high, rule.tie
    while True:
        noise = yield alarm.sleep()  # the thermal noise of this wake; 0 at temperature 0

        field = field_of(heard[me], scale, threshold, margin)
        flips = goes_high(field, noise, high[me], tie) != high[me] and engine.may_flip[me]

        if flips:
            engine.flip(me, field)
        if flips or announces_every_wake:
            engine.router.send(me, high[me])
        if engine.woken.watched:
            engine.woken.add(Wake(engine.env.now, me, field, high[me] or rule.low, bool(flips)))


def clock(engine: "SimPyEngine") -> Process:
    """Rings each neuron's alarm at the times that the timetable gives."""
    env, batch, run = engine.env, engine.batch, np.zeros(1, np.int64)
    after, wanted = 0, 16
    while after < min(batch.timetable.end, MAX_TICK):
        until = min(after + batch.timetable.span(max(wanted, len(engine.high))), MAX_TICK)
        wakes = batch.wakes(run, after, until)
        ticks, neurons = wakes.ticks[0, : wakes.counts[0]].tolist(), wakes.neurons[0].tolist()
        noises = wakes.noise[0].tolist() or [0.0] * len(ticks)
        for tick, sleeper, noise in zip(ticks, neurons, noises, strict=False):
            yield env.fire(engine.alarms[sleeper], tick, WAKE, noise)
            engine.wakes += 1
            if tick == engine.last_flip:
                engine.wakes_by_last_flip = engine.wakes
        if not ticks:  # rather than search on, perhaps far beyond the end of the run
            yield env.fire(simpy.Event(env), until, IDLE)
        after, wanted = until, min(2 * wanted, 4096)


class SimPyEngine(Engine):
    """What the processes of one run share."""

    name = "simpy"
    stride = 16

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.env = Environment()
        self.router = MessageRouter(self.env, batch)
        self.woken: Feed[Wake] = Feed(self.env)

        self.states, self.free = batch.starts.copy(), batch.free.copy()
        self.sums = self.router.sums[None]
        # The same memory again, in a form that Python indexes quickly.
        self.high, self.may_flip = self.states[0].data, self.free.data
        self.heard = self.router.sums.data  # each neuron's weights times its view, added up

        self.wakes = self.last_flip = self.wakes_by_last_flip = 0
        self._new_flips: list[tuple[int, int, int, float]] = []
        self._own_steps = (batch.integers.rule.own * (1 - batch.integers.rule.low)).tolist()
        self._last_intervention = 0
        self._interrupted = False

        self.alarms = [Alarm(self.env) for _ in self.high]
        for me in range(len(self.high)):
            self.env.start(neuron(self, me))
        self.env.start(clock(self))

    def flip(self, me: int, field: float) -> None:
        self.high[me] = high = 1 - self.high[me]
        self.last_flip = self.env.tick
        self._new_flips.append((self.last_flip, me, high, field))
        if step := self._own_steps[me]:  # a neuron sees its own state at once
            self.heard[me] += step if high else -step

    def force_flip(self, me: int) -> None:
        """Flip a neuron from outside. It announces the change like any other."""
        self.flip(me, math.nan)
        self.wakes_by_last_flip = self.wakes
        self.router.send(me, self.high[me])
        self.env.play_phases(ARRIVE_AT_ONCE)

    def note_intervention(self) -> None:
        self.interventions += 1
        self._last_intervention = self.env.tick

    def run_through(self, tick: int) -> None:
        if self._interrupted:
            raise RuntimeError("an exception stopped this simulation mid-instant; build a new one")
        self._interrupted = True
        self.env.run_through(tick)
        self._interrupted = False

    # The referee's side.

    @property
    def tick(self) -> int:
        return self.env.tick

    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        self.run_through(until)
        self.busy = self.env.has_user_work()
        self.attended_until = max(self.env.last_user_work, self._last_intervention)
        flips = flips_of(self._new_flips)
        self._new_flips.clear()
        return np.array([len(flips.ticks)]), flips

    def progress(self) -> Progress:
        return Progress(*np.array([[self.wakes], [self.last_flip], [self.wakes_by_last_flip]]))

    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        last_arrival = min(
            max((arrival.due for arrival in self.router.in_flight()), default=0), MAX_TICK
        )
        return np.array([self.router.has_pending_news(self.states[0])]), np.array([last_arrival])

    def last_booking(self) -> int:
        return self.env.last_booking() if self.busy else 0

    def view_snapshot(self) -> bytes:
        return self.router.all_views() if self.interventions else b""
