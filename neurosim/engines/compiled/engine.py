"""The compiled engine: it owns the arrays on which `kernels.play` works."""

import numpy as np

from neurosim import kernels
from neurosim._support import chunks
from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.engines.base import Engine
from neurosim.engines.batch import Batch
from neurosim.engines.compiled.neurons import CompiledNeurons
from neurosim.engines.compiled.routes import (
    make_room,
    new_route,
    with_room_for_sums,
    with_room_for_wakes,
)
from neurosim.kernels import Flips, Progress, pending
from neurosim.kernels.engine import NEEDS_ROOM, NEURON_FAILED, NeuronArrays
from neurosim.results.logs import HeadStart, blank_flips, part_of


class CompiledEngine(Engine):
    name = "compiled"

    def __init__(self, batch: Batch, is_logged: bool = False) -> None:
        """`is_logged` says that this is a single run, whose flips are kept."""
        super().__init__(batch)
        # The last few runs of a large batch take long steps, or threads would queue for Python.
        self.stride = max(2000, self.states.size // 4)
        self._keeps_sums = is_logged and self.routing.replays_flips
        self._arrays = NeuronArrays(self.states, self.sums, self.free)
        self._routes = tuple(
            new_route(route, self.states, batch.streams.links) for route in self.routing.routes
        )
        self._neurons = None if batch.population.is_ordinary else CompiledNeurons(batch)
        self._rule = self.routing.first.private_rule()
        self._tick = 0
        self._scratch = blank_flips(0, self.states.dtype)
        self._progress = Progress(*np.zeros((3, len(self.states)), np.int64))

    @property
    def tick(self) -> int:
        return self._tick

    def progress(self) -> Progress:
        return self._progress

    def advance(self, runs: Ints, until: int) -> tuple[Ints, Flips]:
        counts = np.zeros(len(runs), np.int64)
        if until == self._tick:
            return counts, part_of(self._scratch, slice(0))
        wakes = self.batch.wakes(runs, self._tick, until)
        if len(self._scratch.ticks) < wakes.ticks.size:
            self._scratch = blank_flips(wakes.ticks.size * 5 // 4, self.states.dtype)
        if self.routing.delays_differ:
            self._routes = tuple(with_room_for_wakes(r, wakes.ticks.shape[1]) for r in self._routes)
        if self._keeps_sums:
            self._routes = (with_room_for_sums(self._routes[0], wakes.ticks.size),)
        agents = self._neurons.agents_during(self._tick, until) if self._neurons else None
        # A message is slow. But each call spends one on a look at the queues, and has to get on.
        allowance = max(1, chunks.LINKS_PER_CALL // (4 + 4 * self.routing.flip_cost))

        place = np.zeros(4, np.int64)
        while status := kernels.play(
            self._routes,
            self._rule,
            self._arrays,
            agents,
            runs,
            wakes,
            until,
            self._scratch,
            counts,
            self._progress,
            place,
            allowance,
        ):
            if status == NEEDS_ROOM:
                self._routes = tuple(make_room(route, runs[place[0]]) for route in self._routes)
            elif status == NEURON_FAILED and self._neurons:
                self._neurons.explain_failure("wake", runs[place[0]])

        self._tick = until
        return counts, part_of(self._scratch, slice(place[2]))

    def head_start(self) -> HeadStart | None:
        if not self._keeps_sums:
            return None
        route = self._routes[0]
        return HeadStart(route.sums_on_arrival[: route.queue.heads[0]], route.views[0])

    def variable(self, name: str) -> Floats:
        assert self._neurons
        return self._neurons.variable(name)

    def ask_neurons(self, runs: Ints, fields: Floats) -> Flags:
        assert self._neurons
        return self._neurons.are_settled(self.states, self.free, runs, self._tick, fields)

    def check_pending_messages(self, runs: Ints) -> tuple[Flags, Ints]:
        coming, last = np.zeros(len(runs), bool), np.zeros(len(runs), np.int64)
        for route in () if self.routing.is_perfect else self._routes:
            now = self.states, runs, self._tick
            pending.check_pending_messages(route, route.inboxes, *now, coming, last)
        return coming, last

    def pending_changes(self, runs: Ints) -> Floats:
        changes = np.zeros((len(runs), self.routing.size))
        for route in () if self.routing.is_perfect else self._routes:
            now = self.states, runs, self._tick
            pending.measure_pending_changes(route, route.inboxes, *now, changes)
        return changes
