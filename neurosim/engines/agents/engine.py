"""The SimPy engine: the model as it is taught, with a process for each neuron."""

import copy
import math
from collections.abc import Generator
from typing import Any, NamedTuple, cast

import numpy as np
import simpy

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.discrete.ticks import MAX_TICK
from neurosim.engines.agents.agent import Agent, LivingAgent, Message, agent_class
from neurosim.engines.agents.environment import (
    ARRIVE_AT_ONCE,
    IDLE,
    WAKE,
    Environment,
    Feed,
)
from neurosim.engines.agents.messages import Arrival, MessageRouter
from neurosim.engines.base import Engine
from neurosim.engines.batch import Batch
from neurosim.engines.compiled.reach import Reach
from neurosim.engines.compiled.translation import compile_class
from neurosim.kernels import Flips, Progress
from neurosim.kernels.rule import gain, real_gain
from neurosim.model.network import Network
from neurosim.model.neurons import Graded, graded_inputs, moved_inside
from neurosim.model.routing import Routing
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State
from neurosim.results.logs import SendLog, flips_of


class Wake(NamedTuple):
    time: float
    neuron: int
    field: float  # on its view
    value: float  # after the update
    flipped: bool


class SimPyEngine(Engine):
    """What the processes of one run share.

    A neuron knows the others only from their messages, and those sent in this instant have yet to
    arrive. So neurons that wake together never see each other's new state.
    """

    name = "simpy"
    stride = 16

    def __init__(self, batch: Batch, keeps_sends: bool = False) -> None:
        super().__init__(batch)
        self.env = Environment()
        self.woken: Feed[Wake] = Feed(self.env)
        self.sent: Feed[Arrival] = Feed(self.env)
        self.values: list[float] = batch.network._coding.values(self.states[0]).tolist()
        self.silent: set[int] = set()
        self.routers = [MessageRouter(self, number) for number in range(len(self.routing.routes))]
        self.hears_every_wake = any(route.channel.every_wake for route in self.routing.routes)
        self._is_real = batch.population.is_graded
        self._read_rule()

        # Other runs' messages follow from their flips, so they need no record.
        is_irregular = batch.population.has_own_lives or (keeps_sends and self.routing.intervals)
        self.sends = SendLog(keeps_sends) if is_irregular else None
        self._broadcasts = self.flip_count = 0
        self.wakes = self.last_flip = self.wakes_by_last_flip = 0
        self._new_flips: list[tuple[int, int, float, float]] = []
        self._stretch: Any = None  # the wakes that the clock is working through
        self._place = 0
        self._last_intervention = 0
        self._interrupted = False

        self.agents = self._new_agents()

    def start(self) -> None:
        """Bring the neurons and the clock to life."""
        is_ordinary = self.batch.population.is_ordinary
        for agent in self.agents:
            self.env.start(agent.life() if is_ordinary else agent._supervised_life())
        self._clock = self._ring_alarms()
        next(self._clock)
        self.run_through(0)

    def _read_rule(self) -> None:
        """The same numbers again, in forms that Python indexes quickly."""
        rule = self.routing.rule
        self.heard = self.sums[0].data  # each neuron's weights times its view, added up
        self._states, self._may_flip, self._own = (
            self.states[0].data,
            self.free.data,
            rule.own.tolist(),
        )
        self.pattern_rule: Any = None
        if isinstance(self.routing.first, OverlapNetwork):
            self.pattern_rule = self.routing.first.private_rule()
        else:
            terms = rule.scales.tolist(), rule.thresholds.tolist(), rule.margins.tolist()
            self.field_terms = list(zip(*terms, strict=True))

    def use_matrix(self, feature: str) -> None:
        """Give each link a view of its own, if all neurons have shared one so far."""
        if isinstance(shared := self.routing.first, OverlapNetwork):
            self.network._require_matrix(feature)
            self.routing = Routing(self.network, self.batch.links, (), False, per_link=True)
            self.sums = self.routing.sums(shared.views(self.sums))
            self.routers[0].use_matrix()
            self._read_rule()

    def _new_agents(self) -> list[Agent]:
        population = self.batch.population
        agents: list[Any] = [None] * len(self.values)
        for number, kind in enumerate(population.kinds):
            cls, others, compiled = (
                agent_class(cast(Any, type(kind.neuron))),
                kind.neuron._other_attributes(),
                None,
            )
            if not population.is_ordinary and not population.has_own_lives:
                reach = Reach(kind.neuron)
                compiled = compile_class(reach) if reach.may_round_differently else None
            first = population.variables_at(kind, self.states[0])
            for me in (population.kind_of == number).nonzero()[0].tolist():
                agents[me] = agent = object.__new__(cls)
                if first or others:
                    vars(agent).update(
                        copy.deepcopy(others) | {n: first[n].item(me) for n in first}
                    )
                agent._join(self, me)
                if compiled and not isinstance(compiled, str):
                    agent._use_compiled_wake(compiled)
        return agents

    def _ring_alarms(self) -> Generator[None, simpy.Event, None]:
        """The clock: it rings each neuron's alarm at the times that the timetable gives.

        Each alarm resumes it directly, as a callback. That is quicker than being a SimPy process.
        """
        env, batch, run = self.env, self.batch, np.zeros(1, np.int64)
        agents, fire, resume = self.agents, env.fire, self._clock.send
        alarms = [None if isinstance(each, LivingAgent) else each._alarm for each in agents]
        fire(simpy.Event(env), 0, WAKE).callbacks.append(resume)
        yield  # until the neurons have begun to wait
        after, wanted, first = 0, 16, 0
        while after < min(batch.timetable.end, MAX_TICK):
            until = min(after + batch.timetable.span(max(wanted, len(alarms))), MAX_TICK)
            wakes = batch.wakes(run, after, until)
            ticks, neurons = wakes.ticks[0, : wakes.counts[0]].tolist(), wakes.neurons[0].tolist()
            noises = wakes.noise[0].tolist() or [0.0] * len(ticks)
            self._stretch = np.array([first]), wakes.ticks, after, until, neurons, noises
            for place, tick in enumerate(ticks):
                self._place, sleeper = place, neurons[place]
                agents[sleeper].thermal_noise = noises[place]
                if (alarm := alarms[sleeper]) is None:
                    bell = simpy.Event(env)
                    fire(bell, tick, WAKE).callbacks += agents[sleeper]._ring, resume
                    yield
                elif alarm.callbacks is None:
                    yield  # for ever: the neuron has failed, and its error is about to be raised
                else:
                    fire(alarm, tick, WAKE).callbacks.append(resume)
                    yield
                    self.wakes += 1
                    if tick == self.last_flip:
                        self.wakes_by_last_flip = self.wakes
            if not ticks:  # rather than search on, perhaps far beyond the end of the run
                fire(simpy.Event(env), until, IDLE).callbacks.append(resume)
                yield
            after, wanted, first = until, min(2 * wanted, 4096), first + len(ticks)
        yield  # for ever: a callback must not raise StopIteration

    # The neurons' side

    @property
    def temperature(self) -> float:
        ticks, temperatures = self.batch.levels
        return temperatures.item(
            ticks.searchsorted(self.env.tick, "right") - 1 if len(ticks) > 1 else 0
        )

    def update(self, agent: Agent, field: float, value: float, announce: bool) -> None:
        """A neuron has decided on a value."""
        me = agent.index
        before = self.values[me]
        if has_changed := value != before and self._may_flip[me]:
            self._flip(me, value, field)
        for router in self.routers if announce else ():
            if has_changed or router.route.channel.every_wake:
                router.send(me, self.values[me])
        if self.woken.watched and not isinstance(agent, LivingAgent):
            self.report_wake(me, field, before)

    def _flip(self, me: int, value: float, field: float) -> None:
        if self._own[me]:  # a neuron sees its own state at once
            self.heard[me] += gain(self._own[me], self.values[me], value)
        is_real = self._is_real
        self.values[me] = value = float(value) if is_real else value
        self._states[me] = state = value if is_real else int(value == 1)
        self.last_flip, self.flip_count = self.env._now, self.flip_count + 1
        self._new_flips.append((self.last_flip, me, state, field))
        if self.sends is not None:
            self.sends.note_flip()

    def send(self, sender: int, value: float, to: NeuronsLike | None) -> None:
        if to is not None:
            self.use_matrix("sending to chosen neurons")
        listeners = None if to is None else np.unique(self.network._sequence("to", to))
        for listener in () if listeners is None else listeners.tolist():
            if not self.has_link(sender, listener):
                raise ValueError(f"it cannot send to neuron {listener}, which has no link from it")
        for router in self.routers:
            router.send(sender, value, listeners)

    def has_link(self, sender: int, listener: int) -> bool:
        return any(router.axon(sender).place_of(listener) is not None for router in self.routers)

    def count_wake(self) -> None:
        self.wakes += 1
        if self.env.tick == self.last_flip:
            self.wakes_by_last_flip = self.wakes

    def report_wake(self, me: int, field: float, before: float) -> None:
        if self.woken.watched:
            self.woken.add(
                Wake(self.env.now, me, field, self.values[me], self.values[me] != before)
            )

    def watch_wakes(self) -> simpy.Event:
        self.hears_every_wake = True
        return self.woken.wait()

    def view(self, listener: int) -> State:
        """What a neuron believes; the truth for neurons to which it does not listen."""
        view = self.network._coding.values(self.states[0])
        for router in self.routers:
            if not router.route.pathway:
                router.fill_view(listener, view)
        return view

    # The routers' side

    def note_broadcast(self, route: int, sender: int, value: float, listeners: Ints | None) -> int:
        """Returns the broadcast's number."""
        if self.sends is not None:
            self.sends.add(self.env.tick, route, sender, value, listeners, self.interventions - 1)
        self._broadcasts += 1
        return self._broadcasts

    def note_arrival(self, arrival: Arrival, listeners: Ints) -> None:
        assert self.sends is not None
        if arrival.due == arrival.sent:
            self.sends.note_arrivals_at_once(self.flip_count)
        for listener in listeners.tolist() if self.batch.population.has_own_lives else ():
            if isinstance(agent := self.agents[listener], LivingAgent):
                agent._inbox.add(Message(arrival.axon.sender, arrival.news))

    # The processes' side

    def force(self, me: int, value: float) -> None:
        """Change a neuron from outside. It announces the change like any other."""
        self._flip(me, value, math.nan)
        self.wakes_by_last_flip = self.wakes
        self.follow_value(me)
        self.send(me, self.values[me], None)
        self.env.play_phases(ARRIVE_AT_ONCE)

    def follow_value(self, me: int) -> None:
        """Let the input of a `Graded` neuron fit a value that it did not choose."""
        if isinstance(agent := self.agents[me], Graded):
            values = moved_inside(self.states[0, me : me + 1], agent.low)
            agent.u = graded_inputs(values, np.array(agent.gain), agent.low).item()

    def set_network(self, network: Network) -> None:
        self.routing, self.network = self.batch.routing_for(network), network
        own = self.routing.rule.own
        values = np.array(self.values)
        sums = real_gain(own, 0.0, values) if own.dtype == float else own * values
        self.sums = sums.astype(self.routing.first.sum_type)[None]
        for router in self.routers:
            router.rewire()
        self._read_rule()

    def set_temperature(self, temperature: float) -> None:
        self.batch.set_levels(self.batch.levels.changed_after(self.env.tick, temperature))
        if self._stretch and self._stretch[-1]:  # the clock has drawn its noise ahead
            *wakes, neurons, noises = self._stretch
            noises[:] = self.batch.noise(np.zeros(1, np.int64), *wakes)[0].tolist() or [0.0] * len(
                noises
            )
            self.agents[neurons[self._place]].thermal_noise = noises[self._place]

    def note_intervention(self) -> None:
        self.interventions += 1
        self._last_intervention = self.env.tick

    def run_through(self, tick: int) -> None:
        if self._interrupted:
            raise RuntimeError("an exception stopped this simulation mid-instant; build a new one")
        self._interrupted = True
        self.env.run_through(tick)
        self._interrupted = False

    # As any engine

    @property
    def tick(self) -> int:
        return self.env.tick

    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        self.run_through(until)
        self.busy = self.env.has_user_work()
        self.attended_until = max(self.env.last_user_work, self._last_intervention)
        flips = flips_of(self._new_flips, self.states.dtype)
        self._new_flips.clear()
        return np.array([len(flips.ticks)]), flips

    def progress(self) -> Progress:
        return Progress(*np.array([[self.wakes], [self.last_flip], [self.wakes_by_last_flip]]))

    def variable(self, name: str) -> Floats:
        return np.array([[vars(agent).get(name, np.nan) for agent in self.agents]], float)

    def ask_neurons(self, runs: Ints, fields: Floats) -> Flags:
        asked = zip(self.agents, fields[0].tolist(), self.free, strict=True)
        return np.array(
            [all(agent._is_settled(field) for agent, field, is_free in asked if is_free)]
        )

    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        dues = (arrival.due for router in self.routers for arrival in router.in_flight())
        has_news = any(router.has_pending_news() for router in self.routers)
        return np.array([has_news]), np.array([min(max(dues, default=0), MAX_TICK)])

    def pending_changes(self, runs: Ints) -> Floats:
        changes = np.zeros(self.states.shape)
        for router in self.routers:
            router.measure_pending_changes(changes[0])
        return changes

    def last_booking(self) -> int:
        return self.env.last_booking() if self.busy else 0

    def view_snapshot(self) -> bytes:
        return b"".join(router.all_views() for router in self.routers if self.interventions)
