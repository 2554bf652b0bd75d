"""Many runs of one model, cut into batches and spread over threads."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurosim._support import checks, limits
from neurosim._support.arrays import Ints
from neurosim.discrete import seeds
from neurosim.engines.agents.stack import SimPyStack
from neurosim.engines.base import Engine
from neurosim.engines.batch import SUMS_PER_STRETCH, Batch
from neurosim.engines.compiled.engine import CompiledEngine
from neurosim.engines.compiled.neurons import can_be_compiled
from neurosim.kernels import Flips
from neurosim.model.clocks import Clock, check_clock
from neurosim.model.links import AnyLinks, check_links
from neurosim.model.network import Network, check_network
from neurosim.model.pathways import Pathways, check_pathways
from neurosim.model.population import ORDINARY, Neurons, Population
from neurosim.model.routing import routing_of
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature
from neurosim.results.run import Run
from neurosim.simulation.simulate import simulate
from neurosim.studies.workers import count_workers, have_finished

T = TypeVar("T")


_NEURONS_PER_BATCH, _LINKS_PER_BATCH, _RUNS_PER_BATCH = 1 << 17, 1 << 22, 8192
_LARGER = 4  # batches make Python's share of the work smaller, for which threads have to queue
_LONG_DELAY = 8  # in wakes of each neuron
_SUMS_PER_BATCH = 1 << 21  # a dense memory has one for each pattern
_NEURONS_ON_SIMPY = 1 << 11  # in a batch; each is a process
_MODEL = ("neurons", "clock", "links", "pathways", "temperature", "clamp")


class Plan(NamedTuple):
    """Which runs to play. It cuts them into batches small enough for the processor's cache."""

    network: Network
    start: Any  # "random", one state, or a row per run; states are bools, unless they are graded
    options: dict[str, Any]  # those of `simulate`
    seeds: Ints
    abandoned: Event | None = None  # set when the caller has stopped waiting for the threads

    def start_of(self, rows: Any) -> Any:
        return self.start[rows] if np.ndim(self.start) == 2 else self.start

    def run(self, k: int, **changes: Any) -> Run:
        count = len(self.seeds)
        if not -count <= checks.whole_number("k", k, least=-limits.RUNS.most) < count:
            raise ValueError(f"k must be from 0 to {count - 1}; got {k}")
        options = self.options | {"seed": self.seeds[k]} | changes
        return simulate(self.network, self.start_of(k), **options)

    def check_kept_states(self) -> None:
        values = len(self.seeds) * self.network.size
        limits.KEPT_STATES.check(values, cost=4 if self.population.is_graded else 1)

    def check_wanted(self) -> None:
        if self.abandoned and self.abandoned.is_set():
            raise CancelledError

    def advance_all(
        self,
        engine: Engine,
        until: int,
        on_flips: Callable[[Ints, Flips], None] | None = None,
    ) -> None:
        runs, batch = np.arange(len(engine.states)), engine.batch
        is_due = until == engine.tick == 0  # a neuron with a life of its own can act at t = 0
        while engine.tick < until or is_due:
            is_due = False
            self.check_wanted()
            span = batch.stretch(len(runs)) if engine.tick < batch.last_wake else until
            counts, flips = engine.advance(runs, min(until, engine.tick + span))
            if on_flips:
                on_flips(counts, flips)

    def engine(self, rows: Ints) -> Engine:
        batch = self.batch(rows)
        return CompiledEngine(batch) if can_be_compiled(batch.population) else SimPyStack(batch)

    def batch(self, rows: Ints) -> Batch:
        model = {name: value for name, value in self.options.items() if name in _MODEL}
        return Batch(self.network, self.start_of(rows), **model, run_seeds=self.seeds[rows])

    @property
    def population(self) -> Population:
        return Population(self.network, self.options.get("neurons", ORDINARY))

    @property
    def unusual_settings(self) -> dict[str, Any]:
        """The neurons and pathways, for display, unless they are the defaults."""
        neurons = None if self.population.is_ordinary else self.options["neurons"]
        given = {"neurons": neurons, "pathways": self.options["pathways"]}
        return {name: value for name, value in given.items() if value}

    def batches(self, rows: Ints, larger: int = 1) -> list[Ints]:
        population, options = self.population, self.options
        routing = routing_of(
            self.network, options["links"], options.get("pathways", ()), population.is_graded
        )
        is_compiled = can_be_compiled(population)
        neurons = _NEURONS_PER_BATCH if is_compiled else _NEURONS_ON_SIMPY
        larger = larger if population.is_ordinary else 1  # Ctrl-C waits for a wake of each neuron
        size = min(_RUNS_PER_BATCH * larger, neurons * larger // self.network.size)
        size = min(size, _SUMS_PER_BATCH // routing.first.sum_count)
        size = min(size, SUMS_PER_STRETCH // (routing.size * routing.first.wake_cost))
        if routing.fates_differ or not is_compiled:
            size = min(size, _LINKS_PER_BATCH // (1 + routing.link_count))
        return np.array_split(rows, -(-len(rows) // max(1, size))) if len(rows) else []

    def even_count(self, jobs: int) -> int:
        """A number of batches that keeps every thread busy to the end."""
        workers, runs = count_workers(jobs), len(self.seeds)
        count = len(self.batches(np.arange(runs)))
        if count > 1 and not self._has_long_delays():
            count = len(self.batches(np.arange(runs), _LARGER))
        return min(runs, -(-count // workers) * workers)

    def _has_long_delays(self) -> bool:
        """Then the news in flight can take most of a batch's memory."""
        batch = self.batch(np.arange(1))
        return batch.routing.typical_delay > _LONG_DELAY * batch.timetable.gap * self.network.size

    def in_batches(
        self, work: "Callable[[Plan, Ints], T]", jobs: int, count: int | None = None
    ) -> list[T]:
        """`work` on each batch of runs, or on `count` equal shares of them.

        Threads are enough, because compiled code releases Python's global interpreter lock.
        """
        rows = np.arange(len(self.seeds))
        batches = np.array_split(rows, count) if count else self.batches(rows)
        if jobs == 1 or len(batches) == 1:
            return [work(self, rows) for rows in batches]
        abandoned, pool = Event(), ThreadPoolExecutor(count_workers(jobs))
        try:
            plan = self._replace(abandoned=abandoned)
            futures = [pool.submit(work, plan, rows) for rows in batches]
            while not have_finished(futures, 0.1):  # on Windows, Ctrl-C cannot end an endless wait
                pass
            return [future.result() for future in futures]
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)


def plan_runs(
    network: Network,
    start: StateLike,
    runs: int | None,
    seed: int,
    *,
    clock: Clock,
    links: AnyLinks,
    temperature: float | Schedule,
    clamp: NeuronsLike,
    neurons: Neurons = ORDINARY,
    pathways: Pathways = (),
    usual_runs: int | None = None,
) -> Plan:
    """A user's arguments, checked. `runs` may be None if there is a start for each."""
    population = Population(check_network(network), neurons)
    starts: Any = start
    if not (isinstance(start, str) and start == "random"):
        rows, many = population.states("start", start)
        starts = (rows if many else rows[0]).astype(float if population.is_graded else bool)
    if np.ndim(starts) == 2 and runs not in (None, len(starts)):
        raise ValueError(f"runs must match the {len(starts)} starts, or be left out; got {runs}")
    wanted = len(starts) if np.ndim(starts) == 2 else usual_runs if runs is None else runs
    count = checks.whole_number("runs", wanted, least=1)
    limits.RUNS.check(count)
    options = {
        "neurons": population.given,
        "clock": check_clock(clock, network),
        "links": check_links(links, network),
        "pathways": check_pathways(pathways, network),
        "temperature": check_temperature(temperature),
        "clamp": tuple(np.flatnonzero(~network._free_of(clamp)).tolist()),
    }
    return Plan(network, starts, options, checks.read_only(seeds.derive(seed, count)))
