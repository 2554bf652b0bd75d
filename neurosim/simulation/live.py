"""A live SimPy simulation: what users' processes are given, and what can be stepped."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
import simpy

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.discrete.seeds import resolve_seed
from neurosim.discrete.ticks import MAX_TICK, duration, to_tick
from neurosim.engines.agents import recorders
from neurosim.engines.agents.engine import SimPyEngine, Wake
from neurosim.engines.agents.environment import IDLE, REACT, WAKE, Environment, Process
from neurosim.engines.agents.messages import Arrival
from neurosim.engines.batch import Batch
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, Links
from neurosim.model.network import Network
from neurosim.model.recording import Recording, RecordLike, check_record
from neurosim.model.selections import NeuronName, NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results.run import Run
from neurosim.simulation.driver import Driver

ProcessFunction = Callable[["Simulation"], Process]
Processes = ProcessFunction | Iterable[ProcessFunction]

_SETTINGS = {
    *("start", "neurons", "clock", "links", "temperature", "record", "processes", "until"),
    *("weights", "thresholds", "delay", "loss"),
}


def process_list(processes: Any) -> list[ProcessFunction]:
    is_listing = np.iterable(processes) and not isinstance(processes, str)
    return list(processes) if is_listing and not hasattr(processes, "throw") else [processes]


class Simulation:
    """A run on the SimPy engine that can be stepped, looked into and interfered with.

    The arguments are those of `simulate`; `until` and `stop_early` go to `run`. Users' processes
    act late in an instant: after its wakes and arrivals, and before samples are taken.
    """

    def __init__(
        self,
        network: Network,
        start: StateLike,
        *,
        clock: Clock = POISSON,
        links: Links = INSTANT,
        temperature: float | Schedule = 0,
        clamp: NeuronsLike = (),
        record: RecordLike = "flips",
        processes: Processes = (),
        seed: int | None = None,
    ) -> None:
        batch = Batch(network, start, clock, links, temperature, clamp, [resolve_seed(seed)])
        self._begin(batch, check_record(record), process_list(processes))

    @classmethod
    def _of(cls, batch: Batch, recording: Recording, processes: list[ProcessFunction]) -> Self:
        """For callers that have checked the arguments already."""
        simulation = cls.__new__(cls)
        simulation._begin(batch, recording, processes)
        return simulation

    def _begin(self, batch: Batch, recording: Recording, processes: list[ProcessFunction]) -> None:
        self._recording = recording
        self._engine = engine = SimPyEngine(batch)
        self._driver = Driver(engine, self._recording, derives_samples=False)

        self._wakes: list[Wake] = []
        self._arrivals: list[Arrival] = []
        self._notes: list[dict[str, object]] = []
        self._interventions: list[tuple[float, str, int, int | None]] = []
        self._process_names: list[str] = []
        if self._recording.wakes:
            self.env.start(recorders.collect_wakes(engine, self._wakes))
        if self._recording.messages:
            self.env.start(recorders.collect_arrivals(engine, self._arrivals))
        engine.run_through(0)  # so that those two are listening before anything can happen
        if self._driver.samples:
            self.env.start(recorders.take_samples(engine, self._driver.samples))
        for function in processes:
            self.process(function)

    def __repr__(self) -> str:
        return f"<Simulation of {self.network.size:,} neurons at t = {self.now:g}>"

    def __setattr__(self, name: str, value: object) -> None:
        """Users may keep their own things here, but a setting would change in name only."""
        if name in _SETTINGS or (hasattr(type(self), name) and not name.startswith("_")):
            raise AttributeError(
                f"sim.{name} cannot be assigned. Use a method such as sim.set(neurons, values), "
                "or build a new Simulation"
            )
        super().__setattr__(name, value)

    # Looking

    @property
    def env(self) -> Environment:
        """The SimPy environment, for `yield sim.env.timeout(5)` and the rest of SimPy."""
        return self._engine.env

    @property
    def network(self) -> Network:
        """The network."""
        return self._engine.batch.network

    @property
    def seed(self) -> int:
        """The seed of the run."""
        return int(self._engine.batch.seeds[0])

    @property
    def now(self) -> float:
        """The present time."""
        return self.env.now

    @property
    def state(self) -> State:
        """A copy of the true state."""
        return self.network._coding.values(self._engine.states[0])

    @property
    def energy(self) -> float:
        """The energy of the true state."""
        return float(self.network._symmetric_integers.energies(self._engine.states)[0])

    @property
    def fields(self) -> Floats:
        """Each neuron's field on its own view. `network.field(sim.state)` gives the true ones."""
        return self.network._integers.fields(self._engine.sums[0])

    def view(self, neuron: NeuronName) -> State:
        """The state as one neuron believes it, with the truth for neurons that it does not hear."""
        bits = self._engine.router.view(self._one("neuron", neuron), self._engine.states[0])
        return self.network._coding.values(bits)

    def next_wakes(self) -> simpy.Event:
        """An event for a process to yield. Its value lists the next instant's wakes.

        Each has `time`, `neuron`, `field`, `value` and `flipped`.
        """
        return self.env.watch(self._engine.woken.wait())

    def note(self, **columns: object) -> None:
        """Add a row, stamped with the time, to the run's `notes`."""
        if "time" in columns:
            raise ValueError("a note gets its time column by itself; give yours another name")
        copies = {name: _snapshot(value) for name, value in columns.items()}
        self._notes.append({"time": self.now, **copies})

    # Acting

    def flip(self, neurons: NeuronsLike) -> None:
        """Flip neurons, even clamped ones. They announce it as they would their own flips."""
        for neuron in self._act("flip", neurons):
            self._engine.force_flip(neuron)
        if self._driver.samples:
            self._driver.samples.amend(self.env.tick, self._engine.states)

    def set(self, neurons: NeuronsLike, values: StateLike) -> None:
        """Give neurons one value, or one each, by flipping those that differ."""
        self._finish_wakes()
        indices = self.network._indices("neurons", neurons)
        values = self.network._values_for(indices, values)
        bits = self.network._coding.bits("values", values, self.network._reads_both_units).ravel()
        if bits.size not in (1, indices.size):
            raise ValueError(
                f"values must be one value, or one for each of the {indices.size} neurons; "
                f"got {bits.size}"
            )
        self.flip(set(indices[self._engine.states[0, indices] != bits].tolist()))

    def clamp(self, neurons: NeuronsLike) -> None:
        """Hold neurons at their present values."""
        self._engine.free[self._act("clamp", neurons)] = False

    def release(self, neurons: NeuronsLike) -> None:
        """Undo `clamp`."""
        self._engine.free[self._act("release", neurons)] = True

    def silence(self, neurons: NeuronsLike) -> None:
        """Stop neurons from sending. They still listen and update."""
        for neuron in self._act("silence", neurons):
            self._engine.router.axon(neuron).silent = True

    def unsilence(self, neurons: NeuronsLike) -> None:
        """Undo `silence`. Listeners stay misinformed until the neuron next sends."""
        for neuron in self._act("unsilence", neurons):
            self._engine.router.axon(neuron).silent = False

    def cut(self, sender: NeuronName, receiver: NeuronName, *, both_ways: bool = True) -> None:
        """Lose every message sent on a link from now on. The weight and the last view remain."""
        self._rewire("cut", sender, receiver, both_ways)

    def mend(self, sender: NeuronName, receiver: NeuronName, *, both_ways: bool = True) -> None:
        """Undo `cut`. The view stays as it is until the next message arrives."""
        self._rewire("mend", sender, receiver, both_ways)

    def process(self, function: ProcessFunction) -> simpy.Process:
        """Start `function(sim)`, a SimPy generator function, now."""
        generator = function(self) if callable(function) else None
        if generator is None or not hasattr(generator, "throw"):
            raise TypeError(
                "a process must be a generator function, which takes the simulation and yields "
                f"SimPy events such as sim.env.timeout(1); got {checks.show(function)}"
            )
        self._process_names.append(getattr(generator, "__name__", "process"))
        return self.env.process(generator)

    # Running

    def step(self) -> bool:
        """Play the next instant at which anything happens. False if nothing is left to happen."""
        is_unplayed = self.env.tick and self.env.next_event() <= (self.env.tick, WAKE)
        self._reach(self.env.tick)
        if is_unplayed:  # `env.run` stopped just before this instant
            return True
        while (upcoming := self.env.next_event())[0] < MAX_TICK:
            self._reach(upcoming[0])
            if upcoming[1] != IDLE:
                return True
        return False

    def advance(self, until: float) -> None:
        """Play up to and including the time `until`, whatever the outcome."""
        self._reach(self._future_tick(until))

    def run(self, until: float | None = None, *, stop_early: bool = True) -> Run:
        """Play on, stopping as `simulate` does, and return the whole run so far."""
        if until is not None:
            self._future_tick(until)
        self._check_not_in_process()
        return self._driver.run(until, stop_early, tuple(self._process_names), self._frames)

    def _future_tick(self, until: float) -> int:
        tick = to_tick(duration("until", until))
        if tick < self.env.tick:
            raise ValueError(f"until must be at least the present time, {self.now}; got {until}")
        return tick

    def _check_not_in_process(self) -> None:
        if self.env.is_running:
            raise RuntimeError("a process cannot drive the simulation; yield sim.env.timeout(...)")

    def _reach(self, tick: int) -> None:
        self._check_not_in_process()
        self._engine.run_through(tick)
        while self.env.tick < tick:  # it pauses when the last process ends
            self._engine.run_through(tick)

    def _finish_wakes(self) -> None:
        """Acts come after the wakes of their instant, even if `env.run` stopped before those."""
        if not self.env.is_running:
            self.env.play_phases(REACT)

    def _one(self, name: str, neuron: NeuronName) -> int:
        indices = self.network._sequence(name, neuron)
        if indices.size != 1:
            raise ValueError(f"{name} must be one neuron; got {checks.show(neuron)}")
        return int(indices[0])

    def _act(self, action: str, neurons: NeuronsLike) -> list[int]:
        indices: list[int] = np.unique(self.network._indices("neurons", neurons)).tolist()
        for neuron in indices:
            self._log(action, neuron)
        return indices

    def _log(self, action: str, neuron: int, to: int | None = None) -> None:
        self._finish_wakes()
        self._interventions.append((self.now, action, neuron, to))
        self._engine.note_intervention()

    def _rewire(
        self, action: str, sender: NeuronName, receiver: NeuronName, both_ways: bool
    ) -> None:
        ends = self._one("sender", sender), self._one("receiver", receiver)
        directions = [ends, ends[::-1]] if checks.flag("both_ways", both_ways) else [ends]
        axon = self._engine.router.axon
        links = [(source, to) for source, to in directions if axon(source).place_of(to).size]
        if not links:
            raise ValueError(f"there is no link from {sender!r} to {receiver!r} to {action}")
        for source, to in links:
            self._log(action, source, to)
            axon(source).set_cut(to, action == "cut")

    def _frames(self, horizon: int) -> dict[str, pd.DataFrame]:
        frames = {}
        if self._recording.wakes:
            frames["wake_log"] = recorders.wake_frame(self._wakes, horizon)
        if self._recording.messages:
            units, now = self.network._coding, self.env.tick
            frames["messages"] = recorders.message_frame(self._arrivals, units, horizon, now)
        if self._notes:
            frames["notes"] = pd.DataFrame(self._notes)
        if self._interventions:
            acts = pd.DataFrame(self._interventions, columns=["time", "action", "neuron", "to"])
            frames["interventions"] = acts.astype({"to": "Int64"})
        return frames


def _snapshot(value: object) -> object:
    """Notes must not change with the array or list that they were taken from."""
    return value.copy() if isinstance(value, np.ndarray | list | dict) else value
