"""Runs that differ only in their seed and start, checked and ready for an engine."""

from collections.abc import Sequence

import numpy as np

from neurosim import kernels
from neurosim._support.arrays import NEVER, Bits, Ints
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TICK, duration, to_tick
from neurosim.kernels import Wakes
from neurosim.model.clocks import Clock, check_clock
from neurosim.model.links import Links, check_links, typical_delay
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature, levels_of

DEFAULT_WAITS, DEFAULT_WAKES = 1000, 200_000_000
_WAKES_PER_STRETCH = 1 << 15  # few enough to stay in the processor's cache


class Batch:
    """It hands out its wakes as it goes, so it serves one engine once. `simulate` uses one run."""

    def __init__(
        self,
        network: Network,
        start: StateLike,
        clock: Clock,
        links: Links,
        temperature: float | Schedule,
        clamp: NeuronsLike,
        run_seeds: Sequence[int] | Ints,
    ) -> None:
        self.network = check_network(network)
        self.clock = check_clock(clock, network)
        self.links = check_links(links, network)
        self.temperature = check_temperature(temperature)
        self.free = network._free_of(clamp)
        self.seeds = run_seeds
        self.streams = seeds.streams(run_seeds)
        self.starts = self._starts(start)
        self.integers = network._integers
        self.channel = self.links._channel(self.integers)
        self.timetable = self.clock._timetable(network, self.streams)
        self.levels = levels_of(self.temperature)
        self.cold_from = self.levels.cold_from()
        self._handed_out = np.zeros(len(run_seeds), np.int64)

    def _starts(self, start: StateLike) -> Bits:
        if isinstance(start, str) and start == "random":
            return seeds.tosses(self.streams.start, self.network.size)
        starts, many = self.network._rows("start", start)
        if many and len(starts) != len(self.seeds):
            raise ValueError(f"start must be one state; got a list of {len(starts)}")
        return starts if many else starts.repeat(len(self.seeds), axis=0)

    @property
    def slowest_wait(self) -> float:
        """The ticks within which a piece of news is typically heard and acted on."""
        return self.timetable.pace + typical_delay(self.channel)

    def limit(self, until: float | None, since: int = 0) -> int:
        """The last tick to play. The default allows time to settle after `since`."""
        if until is not None:
            return to_tick(duration("until", until))
        begin = self.timetable.end
        if begin == NEVER:
            begin = max(self.cold_from, self.timetable.steady_from)
        if begin == NEVER:
            raise ValueError(
                f"a run that stays above temperature 0 never settles, so it needs until=...; "
                f"got temperature={self.temperature!r} and no until"
            )
        allowance = DEFAULT_WAITS * self.slowest_wait
        # One very slow neuron must not keep the rest going for ever.
        if self.timetable.end == NEVER:
            wakes = max(DEFAULT_WAKES, DEFAULT_WAITS * self.network.size)
            allowance = min(allowance, wakes * self.timetable.gap)
        return min(MAX_TICK, max(begin, since) + int(min(allowance, MAX_TICK)))

    def stretch(self, runs: int) -> int:
        """The most ticks that so many runs should be played for in one go."""
        return self.timetable.span(max(_WAKES_PER_STRETCH // runs, self.network.size))

    def wakes(self, runs: Ints, after: int, until: int) -> Wakes:
        """The next stretch of wakes, each with its thermal noise."""
        counts, ticks, neurons = self.timetable.between(runs, after, until)
        noise = np.empty((len(runs), ticks.shape[1] if after < self.cold_from else 0))
        if noise.size:
            kernels.fill_logistic(self.streams.noise[runs], self._handed_out[runs], noise)
            levels = self.levels.during(after, until)
            # G is the field times the step from low to high, and has to beat T times the draw.
            levels = levels._replace(
                temperatures=levels.temperatures / (1 - self.integers.rule.low)
            )
            noise *= levels.at(ticks) if len(levels.ticks) > 1 else levels.temperatures[0]
        self._handed_out[runs] += counts
        return Wakes(counts, ticks, neurons, noise)
