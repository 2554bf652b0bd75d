"""SimPy's environment, with exact time and a fixed order within each instant."""

from collections.abc import Generator
from heapq import heappush
from typing import Any, Generic, TypeVar

import simpy
from simpy.events import NORMAL, EventPriority

from neurosim.kernels import NEVER
from neurosim.model import checks
from neurosim.model.ticks import MAX_TIME, to_tick, to_time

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
        return super().peek() if not self._queue else to_time(self.next_event()[0])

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
        """Its tick and phase."""
        return (int(self._queue[0][0]), self._queue[0][1]) if self._queue else (NEVER, LOOK)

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
        self._env = env
        self._renew()

    def _renew(self, _: object = None) -> None:
        self._items: list[T] = []
        self._event = simpy.Event(self._env)
        self._event.callbacks.append(self._renew)

    def wait(self) -> simpy.Event:
        self.watched = True
        return self._event

    def add(self, item: T) -> None:
        if not self._items:
            self._env.fire(self._event, self._env.tick, REPORT, self._items)
        self._items.append(item)
