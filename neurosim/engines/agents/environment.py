"""SimPy's environment, with exact time and a fixed order within each instant."""

from collections.abc import Generator
from heapq import heappush
from typing import Any, Generic, TypeVar

import simpy
from simpy.events import NORMAL, EventPriority

from neurosim._support import checks
from neurosim._support.arrays import NEVER
from neurosim.discrete.ticks import MAX_TICK, MAX_TIME, to_tick, to_time

T = TypeVar("T")
Process = Generator[simpy.Event, Any, Any]


# What happens in one instant, in order. Users' processes have SimPy's own priorities, 0 and 1.
ARRIVE, WAKE, ARRIVE_AT_ONCE = map(EventPriority, (-4, -3, -2))
REPORT, LOOK, IDLE = map(EventPriority, (2, 3, 4))


class Environment(simpy.Environment):
    """Keeps its queue in ticks, while `now`, `timeout` and `peek` speak in units of time."""

    _now: int

    def __init__(self) -> None:
        super().__init__()
        self.user_processes = 0  # those still alive
        self.last_exit = 0
        self._horizon = 0

    @property
    def tick(self) -> int:
        return self._now

    @property
    def now(self) -> float:
        return to_time(self._now)

    def peek(self) -> float:
        return super().peek() if not self._queue else to_time(int(super().peek()))

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        ticks = 0
        if delay > MAX_TIME:
            ticks = NEVER
        elif delay:
            ticks = max(1, to_tick(checks.number("a timeout", delay, least=0)))
        super().schedule(event, priority, ticks)

    def process(self, generator: Process) -> simpy.Process:
        """Start a user's process. The run does not stop early while it is alive."""
        process = simpy.Process(self, generator)
        process.callbacks.append(self._note_exit)
        self.user_processes += 1
        return process

    def _note_exit(self, _: simpy.Event) -> None:
        self.user_processes -= 1
        self.last_exit = self._now
        if not self.user_processes:
            self._horizon = self._now

    def fire(
        self, event: simpy.Event, tick: int, phase: EventPriority, value: object = None
    ) -> simpy.Event:
        """Make `event` succeed at an exact point in time."""
        event._ok, event._value = True, value
        heappush(self._queue, (tick, phase, next(self._eid), event))
        return event

    def scheduled(self) -> list[simpy.Event]:
        return [event for *_, event in sorted(self._queue)]

    def next_event(self) -> tuple[int, int]:
        """The tick and phase of the next event other than the taking of a sample."""
        # Only one sample is ever scheduled, so the event is at the heap's root or just below it.
        events = ((int(tick), phase) for tick, phase, *_ in self._queue[:3] if phase != LOOK)
        return min(events, default=(NEVER, IDLE))

    def last_booking(self) -> int:
        """The latest tick for which a user's process has set a timeout."""
        ticks = (int(tick) for tick, phase, *_ in self._queue if phase == NORMAL)
        return max((tick for tick in ticks if tick <= MAX_TICK), default=0)

    def deliver_at_once(self) -> None:
        while self.next_event() == (self._now, ARRIVE_AT_ONCE):
            self.step()

    def run_through(self, tick: int) -> None:
        """Unlike `run`, play `tick` itself too. Stops sooner if the last user's process ends."""
        self._horizon, queue, step = tick, self._queue, self.step
        while queue and queue[0][0] <= self._horizon:
            step()
        self._now = self._horizon


class Alarm(simpy.Event):
    """An event that can be waited for again and again, which spares a new one for each wake."""

    def sleep(self) -> "Alarm":
        self.callbacks = []
        return self


class Feed(Generic[T]):
    """Hands all the items of an instant, as a list, to the processes that wait for them."""

    def __init__(self, env: Environment) -> None:
        self.watched = False  # until it is, nobody need call `add`
        self._env, self._next = env, simpy.Event(env)
        self._items: list[T] | None = None  # those of this instant, until they are handed over

    def wait(self) -> simpy.Event:
        """The items that are yet to begin, so that it makes no difference who else is watching."""
        self.watched = True
        return self._next

    def add(self, item: T) -> None:
        if self._items is None:
            event, self._next, self._items = self._next, simpy.Event(self._env), []
            event.callbacks.insert(0, self._close)
            self._env.fire(event, self._env.tick, REPORT, self._items)
        self._items.append(item)

    def _close(self, _: simpy.Event) -> None:
        self._items = None
