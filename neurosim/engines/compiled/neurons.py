"""A user's neurons on the compiled engine: their variables, and the addresses of their methods."""

import functools
import itertools
import logging
from typing import Any, NoReturn

import numpy as np

from neurosim._support.arrays import NEVER, Flags, Floats, Ints, States
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.engines.batch import Batch
from neurosim.engines.compiled.reach import Reach
from neurosim.engines.compiled.translation import CompiledClass, compile_class
from neurosim.kernels.agents import SELF, Agents, find_settled, neuron_draw
from neurosim.model.neuron_interface import checked_value, failure, stand_in
from neurosim.model.neurons import Neuron
from neurosim.model.population import Population


def obstacle_to_compiling(population: Population) -> str | None:
    """Why these neurons need the SimPy engine, if they do."""
    if population.has_own_lives:
        return "a neuron that overrides life, or sends messages itself, is a SimPy process"
    for neuron, _ in () if population.is_ordinary else population.kinds:
        if isinstance(reason := compile_class(Reach(neuron)), str):
            return f"{type(neuron).__name__} cannot be compiled: {reason}"
    return None


def can_be_compiled(population: Population) -> bool:
    """The user is told once of a method that could have been fast."""
    if (obstacle := obstacle_to_compiling(population)) and not population.has_own_lives:
        _tell_once(obstacle)
    return obstacle is None


@functools.cache
def _tell_once(obstacle: str) -> None:
    logging.getLogger("neurosim").warning("neurosim: %s. It runs on SimPy, more slowly", obstacle)


def new_self(words: int, low: int, tie: int) -> tuple[Any, Ints]:
    """A record of `SELF`, and the words for variables that follow it in memory."""
    memory = np.zeros(SELF.itemsize // 8 + words, np.int64)
    record = memory[: SELF.itemsize // 8].view(SELF)
    record["low"], record["high"], record["_tie"] = low, 1, tie
    return record, memory[SELF.itemsize // 8 :]


def as_type(words: Ints, kind: type) -> Any:
    """The numbers that words of variables hold. A bool is the lowest byte."""
    return words.view(float) if kind is float else words


class CompiledNeurons:
    def __init__(self, batch: Batch) -> None:
        self._batch, population = batch, batch.population
        self._classes: list[CompiledClass] = []
        for neuron, _ in population.kinds:
            compiled = compile_class(Reach(neuron))
            assert not isinstance(compiled, str)
            self._classes.append(compiled)

        words = max(len(each.types) for each in self._classes)
        variables = np.zeros((*batch.starts.shape, words), np.int64)
        for number, kind in enumerate(population.kinds):
            first, is_member = (
                population.variables_at(kind, batch.starts),
                population.kind_of == number,
            )
            for word, (name, of_type) in enumerate(self._classes[number].types.items()):
                np.copyto(as_type(variables[..., word], of_type), first[name], where=is_member)
        wakes, rests = (
            np.array([each.address(method) for each in self._classes])[population.kind_of]
            for method in ("wake", "settled")
        )
        self._agents = Agents(
            wakes,
            rests,
            population.graded,
            variables,
            np.zeros(batch.starts.shape, np.int64),
            batch.streams.neurons,
            float(TICKS_PER_UNIT),
            np.empty(0, np.int64),
            np.empty(0),
            *new_self(words, batch.routing.rule.low, batch.routing.rule.tie),
        )

    def agents_during(self, after: int, until: int) -> Agents:
        ticks, temperatures = self._batch.levels.during(after, until)
        return self._agents._replace(
            level_ticks=np.append(ticks, NEVER), temperatures=temperatures.copy()
        )

    def variable(self, name: str) -> Floats:
        values = np.full(self._batch.starts.shape, np.nan)
        for number, compiled in enumerate(self._classes):
            if name in compiled.types:
                words = self._agents.variables[..., list(compiled.types).index(name)]
                is_member = self._batch.population.kind_of == number
                np.copyto(values, as_type(words, compiled.types[name]), where=is_member)
        return values

    def are_settled(
        self, states: States, free: Flags, runs: Ints, tick: int, fields: Floats
    ) -> Flags:
        answers, rule = np.empty(len(runs), bool), self._batch.routing.rule
        if (
            row := find_settled(self._agents, rule, free, states, runs, tick, fields, answers)
        ) >= 0:
            self.explain_failure("settled", runs[row])
        return answers

    def explain_failure(self, method: str, run: int) -> NoReturn:
        """Make the call that failed again, in Python, where its error has a cause and a trace."""
        record = dict(zip(SELF.names or (), self._agents.self[0].item(), strict=True))
        index, number = record["index"], self._batch.population.kind_of[record["index"]]
        original = self._batch.population.kinds[number].neuron
        if not original.graded:
            record["value"] = record["_whole_value"]
        for word, (name, kind) in enumerate(self._classes[number].types.items()):
            record[name] = kind(as_type(self._agents.variables[run, index], kind)[word])
        draws = (neuron_draw(record["_key"], record["_tick"], index, k) for k in itertools.count(1))
        members = vars(original) | record | {"random": lambda self: next(draws)}
        twin: Neuron = object.__new__(stand_in(type(original), members))
        try:
            result = getattr(twin, method)(twin.field)
            if method == "wake":
                checked_value(twin, result)
            raise ValueError(f"{method} failed only in compiled form; try engine='simpy'")
        except Exception as error:
            raise failure(twin, error) from error
