"""A neuron inside the SimPy engine: what `self.field`, `self.set` and the rest really do."""

import copy
import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import simpy

from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.agents.environment import REACT, WAKE, Environment, Feed, Process
from neurosim.engines.compiled.neurons import as_type, new_self
from neurosim.engines.compiled.translation import CompiledClass
from neurosim.kernels import field_of
from neurosim.kernels.agents import neuron_draw
from neurosim.kernels.overlap_rows import one_field
from neurosim.kernels.random import log
from neurosim.model.neuron_interface import checked_value, failure
from neurosim.model.neurons import Neuron
from neurosim.model.population import leads_own_life
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State

if TYPE_CHECKING:
    from neurosim.engines.agents.engine import SimPyEngine

_MOST_STEPS_IN_AN_INSTANT = 10_000


class Message(NamedTuple):
    sender: int
    value: float


class Agent(Neuron, declares=False):
    """Serves a neuron whose life is the usual one: it sleeps until the clock wakes it."""

    _draws = _draws_tick = 0
    thermal_noise = 0.0  # the clock sets it for each wake

    def _join(self, engine: "SimPyEngine", index: int) -> None:
        rule = engine.routing.rule
        self._engine, self._alarm = engine, simpy.Event(engine.env)
        self.index, self.low, self.high, self._tie = index, rule.low, 1, rule.tie
        self._last_wake, self._last_field = 0, 0.0

    @property
    def value(self) -> float:
        return self._engine.values[self.index]

    @property
    def field(self) -> float:
        engine, me = self._engine, self.index
        if engine.pattern_rule:
            field = one_field(engine.pattern_rule, engine.sums[0], me)
        else:
            scale, threshold, margin = engine.field_terms[me]
            field = field_of(engine.heard[me], scale, threshold, margin)
        self._last_field = field
        return field

    @property
    def now(self) -> float:
        return float(self._engine.env.tick) / TICKS_PER_UNIT  # as compiled code rounds it

    @property
    def elapsed(self) -> float:
        return float(self._engine.env.tick - self._last_wake) / TICKS_PER_UNIT

    @property
    def temperature(self) -> float:
        return self._engine.temperature

    def random(self) -> float:
        tick = self._engine.env.tick
        self._draws, self._draws_tick = 1 + self._draws * (tick == self._draws_tick), tick
        return neuron_draw(self._engine.batch.streams.neurons[0], tick, self.index, self._draws)

    @property
    def env(self) -> Environment:
        return self._engine.env

    @property
    def view(self) -> State:
        return self._engine.view(self.index)

    def next_wake(self) -> simpy.Event:
        self._alarm.callbacks = []  # using the same event again spares a new one for each wake
        return self._alarm

    def set(self, value: float, announce: bool = True) -> None:
        engine = self._engine
        self._last_wake = engine.env._now
        if value != engine.values[self.index] or engine.hears_every_wake:
            engine.update(self, self._last_field, checked_value(self, value), announce)

    def send(self, value: float, to: NeuronsLike | None = None) -> None:
        raise RuntimeError("call self.send in a method of the neuron's own class")

    def next_message(self) -> simpy.Event:
        raise RuntimeError("only a neuron that overrides life can wait for a message")

    def _supervised_life(self) -> Process:
        try:
            yield from self.life()
        except Exception as error:
            raise failure(self, error) from error

    def _is_settled(self, field: float) -> bool:
        twin = copy.copy(self)  # so that `settled` can try a wake
        vars(twin).pop("wake", None)
        twin.thermal_noise = 0.0
        try:
            return bool(twin.settled(field))
        except Exception as error:
            raise failure(self, error) from error

    def _use_compiled_wake(self, compiled: CompiledClass) -> None:
        """Where Python would round differently from the compiled engine, both use the same code."""
        record, words = new_self(len(compiled.types), self.low, self._tie)
        call, in_python = compiled.from_python("wake"), self.wake
        variables = [(name, kind, as_type(words, kind)) for name, kind in compiled.types.items()]

        def wake(field: float) -> float:
            tick, key = self._engine.env.tick, self._engine.batch.streams.neurons[0]
            reals = self.value, field, self.now, self.elapsed, self.temperature, self.thermal_noise
            record[0] = *reals, int(self.value), self.low, 1, self.index, self._tie, tick, 0, key
            for word, (name, _, numbers) in enumerate(variables):
                numbers[word] = getattr(self, name)
            value: float = call(record.ctypes.data, field)
            if value != value:  # it failed, and Python can say why
                return in_python(field)
            for word, (name, kind, numbers) in enumerate(variables):
                setattr(self, name, kind(numbers[word]))
            return value

        vars(self)["wake"] = wake


class LivingAgent(Agent, declares=False):
    """Serves a neuron with a life of its own. Each time that its process goes on is a wake."""

    _rung_at, _rung_noise, _next_noise = -1, 0.0, 0.0

    def _join(self, engine: "SimPyEngine", index: int) -> None:
        super()._join(engine, index)
        self._inbox: Feed[Message] = Feed(engine.env, REACT)
        self._waiting: list[simpy.Event] = []
        decide = self.wake

        @functools.wraps(decide)
        def wake(field: float) -> float:
            value = decide(field)
            self._last_wake = engine.env.tick
            return value

        vars(self)["wake"] = wake

    @property
    def thermal_noise(self) -> float:
        if self._rung_at == self._engine.env.tick:
            return self._rung_noise
        share = self.random()
        return log(share / (1 - share)) * self.temperature / (self.high - self.low)

    @thermal_noise.setter
    def thermal_noise(self, noise: float) -> None:
        self._next_noise = noise

    def next_wake(self) -> simpy.Event:
        self._waiting.append(event := simpy.Event(self.env))
        return event

    def _ring(self, _: simpy.Event) -> None:
        """The clock's time has come. A neuron that is not waiting for it misses this wake."""
        for event in self._waiting:
            if event.callbacks:
                self._rung_at, self._rung_noise = self.env.tick, self._next_noise
                self.env.fire(event, self.env.tick, WAKE)
        self._waiting.clear()

    def next_message(self) -> simpy.Event:
        return self._inbox.wait()

    def set(self, value: float, announce: bool = True) -> None:
        self._engine.update(self, self.field, checked_value(self, value), announce)

    def send(self, value: float, to: NeuronsLike | None = None) -> None:
        self._engine.send(self.index, checked_value(self, value), to)

    def _supervised_life(self) -> Process:
        try:
            life = self.life()
            if not hasattr(life, "throw"):
                raise TypeError(
                    "life must be a generator, which yields events such as self.next_wake()"
                )
            event, tick, steps = next(life), 0, 0
            while True:
                if not isinstance(event, simpy.Event):
                    raise TypeError(
                        f"life must yield events, such as self.next_wake(); got {event!r}"
                    )
                try:
                    go_on, news = life.send, (yield event)
                except Exception as error:  # such as an interrupt, which life may handle
                    go_on, news = life.throw, error
                tick, steps = self.env.tick, 1 + steps * (tick == self.env.tick)
                if steps > _MOST_STEPS_IN_AN_INSTANT:
                    raise RuntimeError(
                        f"it has woken {_MOST_STEPS_IN_AN_INSTANT:,} times in one instant, so time "
                        "stands still. Let it sleep, or give the links a delay"
                    )
                field, before = self.field, self.value
                try:
                    event = go_on(news)
                finally:
                    self._last_wake = max(self._last_wake, self._rung_at)
                    self._engine.count_wake()
                    self._engine.report_wake(self.index, field, before)
        except StopIteration:
            return
        except Exception as error:
            raise failure(self, error) from error


@functools.lru_cache(maxsize=64)
def agent_class(cls: Any) -> Any:
    """The user's class, with the engine's members in place of those that only describe them."""
    agent = LivingAgent if leads_own_life(cls) else Agent
    bases = (agent,) if cls is Neuron else (cls, agent)
    return type(cls.__name__, bases, {}, declares=False)
