"""Runs that differ only in their seed and start, checked and ready for an engine."""

from collections.abc import Sequence

import numpy as np

from neurosim import kernels
from neurosim._support.arrays import NEVER, Floats, Ints, States
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TICK, TICKS_PER_UNIT, duration, to_tick
from neurosim.kernels import Wakes
from neurosim.model.clocks import Clock, check_clock
from neurosim.model.links import AnyLinks, check_links
from neurosim.model.network import Network, check_network
from neurosim.model.pathways import Pathways, check_pathways
from neurosim.model.population import ORDINARY, Neurons, Population
from neurosim.model.routing import Routing, routing_of
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Levels, Schedule, check_temperature, levels_of

DEFAULT_WAITS, DEFAULT_WAKES = 1000, 200_000_000
SUMS_PER_STRETCH = 1 << 30  # that its wakes read; compiled code does not see Ctrl-C
# Long stretches make Python's share of the work small. But Ctrl-C may have to wait for the end of
# one, so they are only for wakes that are known to be quick.
_WAKES_PER_STRETCH, _QUICK_WAKES_PER_STRETCH = 1 << 15, 1 << 16
_MOST_LINKS_OF_A_QUICK_NEURON = 2000


class Batch:
    """It hands out its wakes as it goes, so it serves one engine once. `simulate` uses one run."""

    def __init__(
        self,
        network: Network,
        start: StateLike,
        clock: Clock,
        links: AnyLinks,
        temperature: float | Schedule,
        clamp: NeuronsLike,
        run_seeds: Sequence[int] | Ints,
        neurons: Neurons = ORDINARY,
        pathways: Pathways = (),
    ) -> None:
        self.network = check_network(network)
        self.clock = check_clock(clock, network)
        self.links = check_links(links, network)
        self.temperature = check_temperature(temperature)
        self.free = network._free_of(clamp)
        self.pathways = check_pathways(pathways, network)
        self.population = Population(network, neurons)
        self.seeds = run_seeds
        self.streams = seeds.streams(run_seeds)
        self.starts = self._starts(start)
        self.routing = self.routing_for(network)
        self.timetable = self.clock._timetable(network, self.streams)
        self.set_levels(levels_of(self.temperature))
        self._handed_out = np.zeros(len(run_seeds), np.int64)

    def _starts(self, start: StateLike) -> States:
        if isinstance(start, str) and start == "random":
            bits = seeds.tosses(self.streams.start, self.network.size)
            return (
                self.population.states("start", bits == 1)[0] if self.population.is_graded else bits
            )
        starts, many = self.population.states("start", start)
        if many and len(starts) != len(self.seeds):
            raise ValueError(f"start must be one state; got a list of {len(starts)}")
        return starts if many else starts.repeat(len(self.seeds), axis=0)

    def routing_for(self, network: Network) -> Routing:
        # A neuron with a life of its own may send to some of its listeners only.
        real, per_link = self.population.is_graded, self.population.has_own_lives
        return routing_of(network, self.links, self.pathways, real, per_link)

    def set_levels(self, levels: Levels) -> None:
        if not self.population.is_ordinary:
            self.population.check_runnable(levels.temperatures.max())
        self.levels, self.cold_from = levels, levels.cold_from()

    def single(self, run: int) -> "Batch":
        """A batch of one of the runs."""
        start, clamp = (
            self.network._coding.values(self.starts[run]),
            ~self.free,
        )
        model = self.network, start, self.clock, self.links, self.temperature, clamp
        return Batch(*model, [int(self.seeds[run])], self.population.given, self.pathways)

    @property
    def slowest_wait(self) -> float:
        """The ticks within which a piece of news is typically heard and acted on."""
        reaction = self.population.time_constant * TICKS_PER_UNIT
        return self.timetable.pace + self.routing.typical_delay + reaction

    @property
    def last_wake(self) -> int:
        """After this tick, no neuron acts. One with a life of its own needs no clock."""
        return NEVER if self.population.has_own_lives else self.timetable.end

    def limit(self, until: float | None, since: int = 0, may_cool: bool = False) -> int:
        """The last tick to play. The default allows time to settle after `since`."""
        if until is not None:
            return to_tick(duration("until", until))
        begin = self.timetable.end
        if begin == NEVER:
            begin = max(self.cold_from, self.timetable.steady_from)
        if begin == NEVER and may_cool:  # a live process has warmed it
            begin = since
        if begin == NEVER:
            raise ValueError(
                f"a run that stays above temperature 0 never settles, so it needs until=...; "
                f"got temperature={self.levels.temperatures[-1]:g} and no until"
            )
        allowance = DEFAULT_WAITS * self.slowest_wait
        # One very slow neuron must not keep the rest going for ever.
        if self.timetable.end == NEVER:
            wakes = max(DEFAULT_WAKES, DEFAULT_WAITS * self.network.size)
            allowance = min(allowance, wakes * self.timetable.gap)
        return min(MAX_TICK, max(begin, since) + int(min(allowance, MAX_TICK)))

    def stretch(self, runs: int) -> int:
        """The most ticks that so many runs should be played for in one go."""
        routing = self.routing
        are_quick = (
            self.population.is_ordinary
            and not routing.fates_differ
            and routing.link_count <= _MOST_LINKS_OF_A_QUICK_NEURON * routing.size
        )
        quick = max(_QUICK_WAKES_PER_STRETCH, self.starts.size // 2)
        wakes = quick if are_quick else _WAKES_PER_STRETCH
        wakes = min(wakes, SUMS_PER_STRETCH // routing.first.wake_cost)
        return self.timetable.span(max(wakes // runs, self.network.size))

    def wakes(self, runs: Ints, after: int, until: int) -> Wakes:
        """The next stretch of wakes, each with its thermal noise."""
        counts, ticks, neurons = self.timetable.between(runs, after, until)
        noise = self.noise(runs, self._handed_out[runs], ticks, after, until)
        self._handed_out[runs] += counts
        return Wakes(counts, ticks, neurons, noise)

    def noise(self, runs: Ints, firsts: Ints, ticks: Ints, after: int, until: int) -> Floats:
        """For the wakes from number `firsts` on, at these ticks. It has no columns if T is 0."""
        noise = np.empty((len(runs), ticks.shape[1] if after < self.cold_from else 0))
        if noise.size:
            kernels.fill_logistic(self.streams.noise[runs], firsts, noise)
            levels = self.levels.during(after, until)
            # G is the field times the step from low to high, and has to beat T times the draw.
            levels = levels._replace(temperatures=levels.temperatures / (1 - self.routing.rule.low))
            noise *= levels.at(ticks) if len(levels.ticks) > 1 else levels.temperatures[0]
        return noise
