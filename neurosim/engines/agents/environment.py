"""SimPy's environment, with exact time and a fixed order within each instant."""

from collections.abc import Generator
from functools import partial
from heapq import heappush
from typing import Any, Generic, TypeVar

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL, URGENT, EventPriority, Initialize

from neurosim._support import checks
from neurosim._support.arrays import NEVER
from neurosim.discrete.ticks import MAX_TICK, MAX_TIME, duration, to_tick, to_time

T = TypeVar("T")
Process = Generator[simpy.Event, Any, Any]

# The phases of one instant, in order. Users' processes have SimPy's own priorities, 0 and 1.
ARRIVE, WAKE, ARRIVE_AT_ONCE, REACT = map(EventPriority, (-4, -3, -2, -1))
REPORT, LOOK, IDLE = map(EventPriority, (2, 3, 4))


class Environment(simpy.Environment):
    """Keeps its queue in ticks, while `now`, `timeout` and `peek` use units of time.

    It also knows whether the user has work waiting: a live process, or an event with a callback.
    What is scheduled during the neurons' phases belongs to the neurons, and not to the user.
    """

    _now: int

    def __init__(self) -> None:
        super().__init__()
        self.last_user_work = 0  # the tick at which some work of the user's last ended
        self.is_running = False
        self._user_events: set[simpy.Event] = set()
        self._phase, self._horizon = NORMAL, 0

    @property
    def tick(self) -> int:
        return self._now

    @property
    def now(self) -> float:
        return to_time(self._now)

    def peek(self) -> float:
        return super().peek() if not self._queue else to_time(int(super().peek()))

    # Scheduling

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        ticks = 0
        if delay > MAX_TIME:
            ticks = NEVER
        elif delay:
            ticks = max(1, to_tick(checks.number("a timeout", delay, least=0)))
        if self._phase < URGENT:
            priority = WAKE if ticks else max(WAKE, self._phase)
        elif isinstance(event, Initialize):  # however the process was made
            self.watch(event.callbacks[0].__self__)  # type: ignore[attr-defined]
        else:
            self.watch(event)
        super().schedule(event, priority, ticks)

    def fire(
        self, event: simpy.Event, tick: int, phase: EventPriority, value: object = None
    ) -> simpy.Event:
        """Make `event` succeed at an exact point in time."""
        event._ok, event._value = True, value
        heappush(self._queue, (tick, phase, next(self._eid), event))
        return event

    def start(self, generator: Process) -> None:
        """Start one of the engine's own processes, which does not count as the user's work."""
        phase, self._phase = self._phase, WAKE
        simpy.Process(self, generator)
        self._phase = phase

    # The user's work

    def watch(self, event: simpy.Event) -> simpy.Event:
        """Count an event as the user's work while it is a live process, or has a callback."""
        if event not in self._user_events:
            self._user_events.add(event)
            event.callbacks.append(partial(self._note_end, event.callbacks))
        return event

    def _note_end(self, callbacks: list[Any], event: simpy.Event) -> None:
        self._user_events.remove(event)
        if len(callbacks) > 1 or isinstance(event, simpy.Process):
            self.last_user_work = self._now
            if not self.has_user_work():
                self._horizon = self._now  # so that the caller can stop here

    def has_user_work(self) -> bool:
        return any(
            isinstance(event, simpy.Process) or len(event.callbacks) > 1
            for event in self._user_events
        )

    def last_booking(self) -> int:
        """The latest tick for which the user has set a timeout."""
        ticks = (int(tick) for tick, phase, *_ in self._queue if phase == NORMAL)
        return max((tick for tick in ticks if tick <= MAX_TICK), default=0)

    # Looking at the queue

    def scheduled(self) -> list[simpy.Event]:
        return [event for *_, event in sorted(self._queue)]

    def next_event(self) -> tuple[int, int]:
        """The tick and phase of the next event other than the taking of a sample."""
        # Only one sample is ever scheduled, so the event is at the heap's root or just below it.
        events = ((int(tick), phase) for tick, phase, *_ in self._queue[:3] if phase != LOOK)
        return min(events, default=(NEVER, IDLE))

    # Running

    def step(self) -> None:
        if not self._queue:
            raise EmptySchedule
        outer = self._phase, self.is_running
        self._phase, self.is_running = self._queue[0][1], True
        try:
            super().step()
        finally:
            self._phase, self.is_running = outer

    def play_phases(self, last: EventPriority) -> None:
        """Play what is left of this instant, up to and including a phase."""
        while self._queue and self._queue[0][:2] <= (self._now, last):
            self.step()

    def run(self, until: float | simpy.Event | None = None) -> Any:
        """As in SimPy, a run until a time stops before the events of that time."""
        if until is None or isinstance(until, simpy.Event):
            return super().run(until)
        tick = to_tick(duration("until", until))
        if tick <= self._now:
            raise ValueError(f"until must be later than the present time, {self.now}; got {until}")
        while self._queue and self._queue[0][0] < tick:
            self.step()
        self._now = tick
        return None

    def run_through(self, tick: int) -> None:
        """Unlike `run`, play `tick` itself too. It may stop sooner, when the user's work ends."""
        self._horizon, queue, step = tick, self._queue, super().step
        self.is_running = True
        try:
            while queue and queue[0][0] <= self._horizon:
                self._phase = queue[0][1]
                step()
        finally:
            self._phase, self.is_running = NORMAL, False
        self._now = self._horizon


class Feed(Generic[T]):
    """Hands all the items of an instant, as a list, to the processes that wait for them."""

    def __init__(self, env: Environment, phase: EventPriority = REPORT) -> None:
        self.watched = False  # until it is, nobody need call `add`
        self._env, self._phase = env, phase
        self._waiting: list[simpy.Event] = []
        self._items: list[T] | None = None  # those of this instant, until they are handed over

    def wait(self) -> simpy.Event:
        """The items that are yet to begin, so that it makes no difference who else is watching."""
        self.watched = True
        self._waiting.append(event := simpy.Event(self._env))
        return event

    def add(self, item: T) -> None:
        if self._items is None:
            if not self._waiting:
                return
            self._waiting[0].callbacks.insert(0, self._close)
            self._items = []
            for event in self._waiting:
                self._env.fire(event, self._env.tick, self._phase, self._items)
            self._waiting.clear()
        self._items.append(item)

    def _close(self, _: simpy.Event) -> None:
        self._items = None
