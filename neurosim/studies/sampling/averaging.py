"""Play the runs of a sample through a window of time, and pool their averages."""

from collections.abc import Callable
from functools import reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from neurosim._support.arrays import Floats, Ints
from neurosim.discrete.ticks import duration, to_tick
from neurosim.studies.plan import Plan
from neurosim.studies.sampling import time_averages
from neurosim.studies.sampling.agreement import Chains
from neurosim.studies.sampling.moments import Moments
from neurosim.studies.sampling.state_space import StateSpace
from neurosim.studies.sampling.time_averages import BlockAverages, TimeAverage, Window

SHORTEST_WINDOW = 1e-6
MOST_BLOCKS = 32  # of one run, for R-hat

PIECES, _PARTS_OF_ONE_RUN = 32, 4  # behind a standard error
_CHEAP = 1024  # tables of up to this size are made at once; larger ones when they are asked for
_VALUES_PER_ENGINE, _VALUES_IN_ALL = 1 << 18, 1 << 23
_NEURONS_PER_ENGINE = 1 << 15  # keeps each call of compiled code short, for Ctrl-C
_MOST_SHARES, _WAKES_PER_SHARE = 16, 1 << 18


def check_window(burn_in: object, until: object) -> tuple[float, float]:
    """The times between which to count. By default the first tenth is left out."""
    end = duration("until", until)
    begin = end / 10 if burn_in is None else duration("burn_in", burn_in)
    if end - begin < SHORTEST_WINDOW:
        raise ValueError(
            f"until must be later than burn_in, by at least {SHORTEST_WINDOW:g}, as only the time "
            f"between them counts; got burn_in={begin:g} and until={end:g}"
        )
    return begin, end


class Estimate(NamedTuple):
    """A mean and its standard error, by the method of batch means.

    The error is found twice, and the larger one counts. Short pieces of runs are many, so their
    error is steady. Parts are whole runs, or the quarters of a single run. They are long, so their
    error also shows slow drift, and runs that are stuck in different places.
    """

    pieces: Moments = Moments()
    parts: Moments = Moments()

    def merge(self, other: "Estimate", *, apart: bool) -> "Estimate":
        pairs = zip(self, other, strict=True)
        return Estimate(*(mine.merge(theirs, apart=apart) for mine, theirs in pairs))

    @property
    def mean(self) -> Floats:
        return self.parts.mean

    @property
    def error(self) -> Floats:
        return np.maximum(self.pieces.error, self.parts.error)


class Averages(NamedTuple):
    """The estimate of each quantity by its name, and how well the runs agree."""

    estimates: dict[str, Estimate]
    chains: Chains | None  # found along with the energy


class Averager:
    """The runs of a plan, which can be played through any window as often as needed."""

    def __init__(self, plan: Plan, jobs: int) -> None:
        network, size = plan.network, plan.network.size
        starts = np.zeros(size) if isinstance(plan.start, str) else plan.start
        free = network._free_of(plan.options["clamp"])
        self.plan, self.jobs = plan, jobs
        self.space = StateSpace(network, free, np.atleast_2d(starts).astype(np.int8))
        self.groups = np.broadcast_to(self.space.blocks, len(plan.seeds))  # clamped alike
        self.energy_unit = time_averages.energy_unit(network)
        timetable = plan.batch(np.arange(1)).timetable
        self.wake_gap, self.last_wake = timetable.gap, timetable.end  # in ticks
        self._widths = {
            "energy": 1,
            "means": size,
            "correlations": size**2,
            "frequencies": self.space.size,
        }

    @property
    def cheap_names(self) -> list[str]:
        """The quantities that cost little more to find together than one by one."""
        most = max(_CHEAP, self.plan.network.size)
        return [name for name, width in self._widths.items() if width <= most]

    def play(
        self, names: list[str], burn_in: float, until: float, blocks: int = MOST_BLOCKS
    ) -> Averages:
        """Average the named quantities. For R-hat, cut each run into so many blocks."""
        runs, size, settings = len(self.groups), self.plan.network.size, self.space.block_count
        begin, end = to_tick(burn_in), to_tick(until)
        parts = _PARTS_OF_ONE_RUN if np.bincount(self.groups).min() == 1 else 1
        pieces = 1 << ((PIECES - 1) // runs).bit_length()  # halve the runs until there are enough
        pieces = max(pieces, _PARTS_OF_ONE_RUN if settings > 1 else 1)
        edges = [begin + (end - begin) * k // pieces for k in range(pieces + 1)]
        width = sum(self._widths[name] for name in names)
        most = max(1, min(_VALUES_PER_ENGINE // width, _NEURONS_PER_ENGINE // size))

        def play_share(plan: Plan, share: Ints) -> Averages:
            cuts = (np.array_split(rows, -(-len(rows) // most)) for rows in plan.batches(share))
            played = (
                self._play_rows(plan, rows, names, edges, pieces // parts, blocks)
                for rows in chain.from_iterable(cuts)
            )
            return reduce(self._merge, played)

        # Even a few runs are shared out among threads, in a way that does not depend on `jobs`.
        wakes = runs * end / self.wake_gap
        room = runs // (4 * settings - 3)  # a share needs runs that are clamped alike
        shares = min(room, _VALUES_IN_ALL // width, _MOST_SHARES, int(wakes / _WAKES_PER_SHARE))
        return reduce(self._merge, self.plan.in_batches(play_share, self.jobs, max(1, shares)))

    def chains(self, burn_in: float, until: float) -> Chains:
        """Play the window only to see how well the runs agree."""
        return cast(Chains, self.play(["energy"], burn_in, until).chains)

    def _merge(self, first: Averages, second: Averages) -> Averages:
        apart = self.space.block_count > 1  # runs that are clamped differently should differ
        estimates = {
            name: estimate.merge(second.estimates[name], apart=apart)
            for name, estimate in first.estimates.items()
        }
        chains = first.chains.merge(second.chains) if first.chains and second.chains else None
        return Averages(estimates, chains)

    def _play_rows(
        self, plan: Plan, rows: Ints, names: list[str], edges: list[int], per_part: int, blocks: int
    ) -> Averages:
        """Play some runs on one engine. `edges` are the ticks between the pieces."""
        engine, groups = plan.engine(rows), self.groups[rows]
        plan.advance_all(engine, edges[0])
        window, unit = Window(edges[0], edges[-1]), self.energy_unit
        trace = BlockAverages(engine, window, blocks, unit) if "energy" in names else None
        openers: dict[str, Callable[[], TimeAverage]] = {
            "energy": lambda: time_averages.Energy(engine, unit, trace),
            "means": lambda: time_averages.Means(engine),
            "correlations": lambda: time_averages.Products(engine),
            "frequencies": lambda: time_averages.Visits(engine, self.space, rows),
        }
        by_run = dict.fromkeys(names, Estimate())
        totals: dict[str, Any] = dict.fromkeys(names, 0.0)
        for number, (begin, end) in enumerate(pairwise(edges), start=1):
            opened = [openers[name]() for name in names]
            time_averages.follow(plan, engine, opened, Window(begin, end))
            for name, average in zip(names, opened, strict=True):
                averages, (pieces, parts) = average.close(end - begin), by_run[name]
                pieces, totals[name] = pieces.merge(Moments(1, averages)), totals[name] + averages
                if number % per_part == 0:
                    parts, totals[name] = parts.merge(Moments(1, totals[name] / per_part)), 0.0
                by_run[name] = Estimate(pieces, parts)
        estimates = {
            name: Estimate(*(moments.pooled(groups) for moments in estimate))
            for name, estimate in by_run.items()
        }
        chains = Chains.of_runs(trace.close(), groups, trace.resolutions) if trace else None
        return Averages(estimates, chains)
