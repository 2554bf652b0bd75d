"""A live SimPy simulation: what users' processes are given, and what can be stepped."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
import simpy
from numpy.typing import ArrayLike

from neurosim._support import checks, limits
from neurosim._support.arrays import Floats
from neurosim.discrete.margins import margins_of
from neurosim.discrete.matrices import LARGEST, entries
from neurosim.discrete.seeds import resolve_seed
from neurosim.discrete.ticks import MAX_TICK, duration, to_tick
from neurosim.engines.agents import recorders
from neurosim.engines.agents.engine import SimPyEngine, Wake
from neurosim.engines.agents.environment import IDLE, REACT, WAKE, Environment, Process
from neurosim.engines.agents.messages import Arrival
from neurosim.engines.batch import Batch
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.recording import Recording, RecordLike, check_record
from neurosim.model.selections import NeuronName, NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results.run import Run
from neurosim.results.state_history import Change
from neurosim.simulation.driver import Driver

ProcessFunction = Callable[["Simulation"], Process]
Processes = ProcessFunction | Iterable[ProcessFunction]


_SETTINGS = {
    *("start", "neurons", "clock", "links", "pathways", "record", "processes", "until"),
    *("weights", "thresholds", "delay", "loss"),
}


def process_list(processes: Any) -> list[ProcessFunction]:
    is_listing = np.iterable(processes) and not isinstance(processes, str)
    return list(processes) if is_listing and not hasattr(processes, "throw") else [processes]


class Simulation:
    """A run on the SimPy engine that you can step through, look into and change.

    Your processes act late in an instant: after its wakes and arrivals, and before its sample.

    Parameters
    ----------
    network, start, neurons, clock, links, pathways, temperature, clamp, record, processes, seed
        As for `simulate`. Its `until` and `stop_early` go to `run`.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> sim = ns.Simulation(rivals, "++", clock=ns.Order([0]), links=ns.Links(delay=0.5))
    >>> sim.step()  # neuron 0 flips, and neuron 1 does not know yet
    True
    >>> sim.state.tolist(), sim.view(1).tolist()
    ([-1, 1], [1, 1])
    """

    def __init__(
        self,
        network: Network,
        start: StateLike,
        *,
        neurons: Neurons = ORDINARY,
        clock: Clock = POISSON,
        links: AnyLinks = INSTANT,
        pathways: Pathways = (),
        temperature: float | Schedule = 0,
        clamp: NeuronsLike = (),
        record: RecordLike = "flips",
        processes: Processes = (),
        seed: int | None = None,
    ) -> None:
        model = network, start, clock, links, temperature, clamp
        batch = Batch(*model, [resolve_seed(seed)], neurons, pathways)
        self._begin(batch, check_record(record), process_list(processes))

    @classmethod
    def _of(cls, batch: Batch, recording: Recording, processes: list[ProcessFunction]) -> Self:
        """For callers that have checked the arguments already."""
        simulation = cls.__new__(cls)
        simulation._begin(batch, recording, processes)
        return simulation

    def _begin(self, batch: Batch, recording: Recording, processes: list[ProcessFunction]) -> None:
        self._recording = recording
        self._engine = engine = SimPyEngine(batch, keeps_sends=recording.flips)
        self._driver = Driver(engine, recording, derives_samples=False)
        self._wakes: list[Wake] = []
        self._arrivals: list[Arrival] = []
        self._notes: list[dict[str, object]] = []
        self._interventions: list[dict[str, object]] = []
        self._changes: list[Change] = []
        self._kept_weights = 0
        self._process_names: list[str] = []
        # The recorders must listen before a neuron can act.
        if recording.wakes:
            self.env.start(recorders.collect_wakes(engine, self._wakes))
        if recording.messages:
            self.env.start(recorders.collect_arrivals(engine, self._arrivals))
        engine.start()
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
                f"sim.{name} cannot be assigned. Use sim.set, sim.set_weights, sim.set_thresholds "
                "or sim.set_temperature, or build a new Simulation"
            )
        super().__setattr__(name, value)

    # Looking

    @property
    def env(self) -> Environment:
        """The SimPy environment, for `yield sim.env.timeout(5)` and the rest of SimPy."""
        return self._engine.env

    @property
    def network(self) -> Network:
        """The network, with its present weights and thresholds."""
        return self._engine.network

    @property
    def seed(self) -> int:
        """The seed of the run."""
        return int(self._engine.batch.seeds[0])

    @property
    def now(self) -> float:
        """The present time."""
        return self.env.now

    @property
    def temperature(self) -> float:
        """The temperature at which a wake would happen next."""
        return float(self._engine.batch.levels.at(np.array(self.env.tick + 1)))

    @property
    def state(self) -> State:
        """A copy of the true state."""
        return self.network._coding.values(self._engine.states[0])

    @property
    def energy(self) -> float:
        """The energy of the true state."""
        return float(self._engine.batch.population.energies(self.network, self._engine.states)[0])

    @property
    def fields(self) -> Floats:
        """Each neuron's field on its own view. `network.field(sim.state)` gives the true ones."""
        return self._engine.routing.fields(self._engine.sums[0])

    def view(self, neuron: NeuronName) -> State:
        """The state as one neuron believes it to be.

        Parameters
        ----------
        neuron : number or label

        Returns
        -------
        (N,) array
            For a neuron to which this one has no link in the network, it has the true value.
        """
        return self._engine.view(self._one("neuron", neuron))

    def next_wakes(self) -> simpy.Event:
        """An event for a process to yield. Its value lists the next instant's wakes.

        Each has `time`, `neuron`, `field`, `value` and `flipped`.
        """
        return self.env.watch(self._engine.watch_wakes())

    def note(self, **columns: object) -> None:
        """Add a row to the run's `notes`, with the present time.

        Parameters
        ----------
        **columns
            The values of the row.
        """
        if "time" in columns:
            raise ValueError("a note gets its time column by itself; give yours another name")
        copies = {name: _snapshot(value) for name, value in columns.items()}
        self._notes.append({"time": self.now, **copies})

    # Acting on neurons

    def flip(self, neurons: NeuronsLike) -> None:
        """Flip neurons, even clamped ones. They announce it as they would their own flips.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
            A graded one moves to the same distance from the middle, on the other side.
        """
        self._finish_wakes()
        indices = np.unique(self.network._indices("neurons", neurons))
        self._force(indices, self.network._coding.low + 1 - self.state[indices])

    def set(self, neurons: NeuronsLike, values: StateLike) -> None:
        """Give neurons new values, even clamped ones. Those that change announce it.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
        values : one value, or one for each of those neurons
        """
        self._finish_wakes()
        network, population = self.network, self._engine.batch.population
        indices = network._indices("neurons", neurons)
        read = network._coding.real_values if population.is_graded else network._coding.bits
        states = read("values", network._values_for(indices, values), network._reads_both_units)
        if states.size not in (1, indices.size):
            raise ValueError(
                f"values must be one value, or one for each of the {indices.size} neurons; "
                f"got {states.size}"
            )
        wanted = network._coding.values(np.broadcast_to(states.ravel(), indices.size))
        if population.is_graded:
            wanted = population.allowed("values", wanted, indices)
        indices, places = np.unique(indices[::-1], return_index=True)  # the last of a repeat holds
        self._force(indices, wanted[::-1][places])

    def clamp(self, neurons: NeuronsLike) -> None:
        """Hold neurons at their present values.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
        """
        self._engine.free[self._act("clamp", neurons)] = False

    def release(self, neurons: NeuronsLike) -> None:
        """Undo `clamp`.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
        """
        for neuron in self._act("release", neurons):
            if not self._engine.free[neuron]:
                self._engine.free[neuron] = True
                self._engine.follow_value(neuron)

    def silence(self, neurons: NeuronsLike) -> None:
        """Stop neurons from sending. They still listen and update.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
        """
        self._engine.silent.update(self._act("silence", neurons))

    def unsilence(self, neurons: NeuronsLike) -> None:
        """Undo `silence`. Listeners keep their old view until the neuron next sends.

        Parameters
        ----------
        neurons : neurons, by number, label or mask
        """
        self._engine.silent.difference_update(self._act("unsilence", neurons))

    # Acting on links and settings

    def cut(self, sender: NeuronName, receiver: NeuronName, *, both_ways: bool = True) -> None:
        """Lose every message that is sent on a link from now on. The weight and the view remain.

        Parameters
        ----------
        sender, receiver : number or label
        both_ways : bool
            Cut the link from the receiver to the sender too.
        """
        self._rewire("cut", sender, receiver, both_ways)

    def mend(self, sender: NeuronName, receiver: NeuronName, *, both_ways: bool = True) -> None:
        """Undo `cut`. The view stays as it is until the next message arrives.

        Parameters
        ----------
        sender, receiver, both_ways
            As for `cut`.
        """
        self._rewire("mend", sender, receiver, both_ways)

    def set_weights(self, weights: Any) -> None:
        """Replace the weights. Views and messages in flight stay as they are.

        A new link starts with a true view, and the messages on a removed link are lost.

        Parameters
        ----------
        weights : (N, N) array, DataFrame or SciPy sparse matrix, or a Network that has them
            As for `Network`. In a strict network they must be symmetric, with a zero diagonal.
        """
        weights = weights.weights if isinstance(weights, Network) else weights
        if np.shape(weights) != (size := self.network.size, size):
            raise ValueError(f"weights must be {size} x {size}; got shape {np.shape(weights)}")
        self._change_network("set_weights", weights=weights, divisor=1)

    def set_thresholds(self, thresholds: ArrayLike) -> None:
        """Replace the thresholds.

        Parameters
        ----------
        thresholds : number, (N,) array or Series
        """
        self._change_network("set_thresholds", thresholds=thresholds)

    def set_temperature(self, temperature: float) -> None:
        """Keep this temperature from now on, in place of any schedule.

        Parameters
        ----------
        temperature : number
        """
        value = checks.number("temperature", temperature, least=0, most=LARGEST)
        self._finish_wakes()
        self._engine.set_temperature(value)
        self._log("set_temperature", value=value)

    def process(self, function: ProcessFunction) -> simpy.Process:
        """Start a process now.

        Parameters
        ----------
        function : SimPy generator function
            It is called with this simulation.

        Returns
        -------
        simpy.Process
            Yield it to wait for its end.
        """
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
        """Play on to a time, whatever the outcome.

        Parameters
        ----------
        until : number
            The events of this time are played too.
        """
        self._reach(self._future_tick(until))

    def run(self, until: float | None = None, *, stop_early: bool = True) -> Run:
        """Play on, and stop as `simulate` does.

        Parameters
        ----------
        until, stop_early
            As for `simulate`.

        Returns
        -------
        Run
            The whole run so far.
        """
        if until is not None:
            self._future_tick(until)
        self._check_not_in_process()
        return self._driver.run(until, stop_early, self._logs)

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

    def _log(
        self, action: str, neuron: int | None = None, to: int | None = None, **more: float
    ) -> None:
        self._finish_wakes()
        self._interventions.append(
            {"time": self.now, "action": action, "neuron": neuron, "to": to, **more}
        )
        self._engine.note_intervention()

    def _force(self, neurons: Any, values: Any) -> None:
        for neuron, value in zip(neurons.tolist(), values.tolist(), strict=True):
            if value != self._engine.values[neuron]:
                self._log("flip", neuron)
                self._engine.force(neuron, value)
        self._finish_wakes()  # of neurons that wait for a message
        if self._driver.samples:
            self._driver.samples.amend(self.env.tick, self._engine.states, self._engine.variable)

    def _rewire(
        self, action: str, sender: NeuronName, receiver: NeuronName, both_ways: bool
    ) -> None:
        ends = self._one("sender", sender), self._one("receiver", receiver)
        directions = [ends, ends[::-1]] if checks.flag("both_ways", both_ways) else [ends]
        self._engine.use_matrix(action)
        links = [link for link in directions if self._engine.has_link(*link)]
        if not links:
            raise ValueError(f"there is no link from {sender!r} to {receiver!r} to {action}")
        for source, to in links:
            self._log(action, source, to)
            for router in self._engine.routers:
                axon = router.axon(source)
                axon.cut = axon.cut | {to} if action == "cut" else axon.cut - {to}

    def _change_network(self, action: str, **changes: Any) -> None:
        self._engine.use_matrix(action)
        old = self.network
        network = Network._of(**old._arguments() | {"margins": None} | changes)
        if "weights" not in changes:
            # Margins that are wider than usual show that the weights were given as narrow floats.
            is_wide = old._margins > margins_of(old._numerators, old.divisor, old.thresholds)
            margins = np.maximum(network._margins, old._margins * is_wide)
            network = Network._of(**network._arguments() | {"margins": margins})
        self._kept_weights += entries(network._numerators).size + network.size
        limits.KEPT_WEIGHTS.check(self._kept_weights)
        self._finish_wakes()
        self._engine.set_network(network)
        self._log(action)
        # A copy keeps the weights, and none of what the engine derives from them.
        self._changes.append(Change(self.env.tick, self._engine.flip_count, copy.copy(network)))

    def _logs(self, horizon: int) -> dict[str, Any]:
        engine, frames = self._engine, {}
        if self._recording.wakes:
            frames["wake_log"] = recorders.wake_frame(engine, self._wakes, horizon)
        if self._recording.messages:
            last_sent = engine.routing.released_by(horizon)
            frames["messages"] = recorders.message_frame(engine, self._arrivals, last_sent)
        if self._notes:
            frames["notes"] = pd.DataFrame(self._notes)
        if self._interventions:
            acts = pd.DataFrame(self._interventions)
            neuron = "Int64" if acts["neuron"].isna().any() else "int64"
            frames["interventions"] = acts.astype({"neuron": neuron, "to": "Int64"})
        needs_sends = engine.batch.population.has_own_lives or self._interventions
        has_sends = self._recording.flips and needs_sends
        return {
            "processes": tuple(self._process_names),
            "_frames": frames,
            "_changes": tuple(self._changes),
            "_sends": engine.sends.so_far() if engine.sends and has_sends else None,
        }


def _snapshot(value: object) -> object:
    """Notes must not change with the array or list that they were taken from."""
    return value.copy() if isinstance(value, np.ndarray | list | dict) else value
