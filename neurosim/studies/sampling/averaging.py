"""Play the runs of a sample through a window of time, and pool their averages."""

from collections.abc import Callable
from functools import cached_property, reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from neurosim._support.arrays import Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT, duration, to_tick
from neurosim.engines.batch import Batch
from neurosim.studies.plan import Plan
from neurosim.studies.sampling import time_averages
from neurosim.studies.sampling.agreement import MOST_BLOCKS, Chains
from neurosim.studies.sampling.moments import BatchMeans, Estimate, Moments
from neurosim.studies.sampling.observables import (
    LOOKS_PER_SWEEP,
    Observables,
    Observations,
    Observer,
)
from neurosim.studies.sampling.state_space import StateSpace
from neurosim.studies.sampling.time_averages import BlockAverages, Follower, TimeAverage, Window

SHORTEST_WINDOW = 1e-6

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


class Averages(NamedTuple):
    """What one playing of the runs found."""

    batch_means: dict[str, BatchMeans]  # by the name of the quantity
    chains: Chains | None  # found along with the energy
    observations: Observations | None  # if there were observables

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: each.estimate for name, each in self.batch_means.items()}


class Averager:
    """The runs of a plan, which can be played through any window as often as needed."""

    def __init__(self, plan: Plan, jobs: int, observe: Observables) -> None:
        network, size = plan.network, plan.network.size
        self.plan, self.jobs, self.observe = plan, jobs, observe
        self.population = plan.population
        starts = np.zeros(size) if isinstance(plan.start, str) else plan.start
        starts = np.atleast_2d(starts).astype(float if self.population.is_graded else np.int8)
        self.space = StateSpace(network, network._free_of(plan.options["clamp"]), starts)
        self.groups = np.broadcast_to(self.space.blocks, len(plan.seeds))  # clamped alike
        self.energy_unit = time_averages.energy_unit(network)
        self._widths = {"energy": 1, "means": size, "correlations": size**2}
        if not self.population.is_graded:
            self._widths["frequencies"] = self.space.size

    @cached_property
    def first_run(self) -> Batch:
        """It shows the timetable and the routes, which are alike in all runs."""
        return self.plan.batch(np.arange(1))

    @property
    def wake_gap(self) -> float:
        """The mean number of ticks between two wakes of a run."""
        gap = self.first_run.timetable.gap
        if self.population.has_own_lives:  # they need no clock, so assume at least the usual pace
            return min(gap, TICKS_PER_UNIT / self.plan.network.size)
        return gap

    @property
    def cheap_names(self) -> list[str]:
        """The quantities that cost little more to find together than one by one."""
        most = max(_CHEAP, self.plan.network.size)
        return [name for name, width in self._widths.items() if width <= most]

    @cached_property
    def _cuts(self) -> tuple[int, int]:
        """Into how many pieces, and how many parts, each run is cut for `BatchMeans`."""
        parts = _PARTS_OF_ONE_RUN if np.bincount(self.groups).min() == 1 else 1
        pieces = (
            1 << ((PIECES - 1) // len(self.groups)).bit_length()
        )  # halve until there are enough
        return max(pieces, _PARTS_OF_ONE_RUN if self.space.block_count > 1 else 1), parts

    def play(
        self,
        names: list[str],
        burn_in: float,
        until: float,
        blocks: int = MOST_BLOCKS,
        observe: Observables | None = None,
    ) -> Averages:
        """Average the named quantities and `observe`. For R-hat, cut each run into `blocks`."""
        runs, size, settings = len(self.groups), self.plan.network.size, self.space.block_count
        begin, end, (pieces, parts) = to_tick(burn_in), to_tick(until), self._cuts
        edges = [begin + (end - begin) * k // pieces for k in range(pieces + 1)]
        width = sum(self._widths[name] for name in names) + MOST_BLOCKS * len(observe or ())
        most = max(1, min(_VALUES_PER_ENGINE // width, _NEURONS_PER_ENGINE // size))

        def play_share(plan: Plan, share: Ints) -> Averages:
            cuts = (np.array_split(rows, -(-len(rows) // most)) for rows in plan.batches(share))
            played = (
                self._play_rows(plan, rows, names, edges, pieces // parts, blocks, observe)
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

    def summary(self, seen: Observations, names: list[str], duration: float) -> pd.DataFrame:
        """The table of `Sample.summary`."""
        mean, error = seen.batch_means(*self._cuts).estimate
        times = seen.autocorrelation_times(duration, self._cuts[1])
        columns = {"mean": mean, "error": error, "autocorrelation_time": times}
        columns["r_hat"] = seen.chains.r_hats.max(axis=0)
        return pd.DataFrame(columns, pd.Index(names, name="observable"))

    def _merge(self, first: Averages, second: Averages) -> Averages:
        apart = self.space.block_count > 1  # runs that are clamped differently should differ
        batch_means = {
            name: each.merge(second.batch_means[name], apart=apart)
            for name, each in first.batch_means.items()
        }
        chains = first.chains.merge(second.chains) if first.chains and second.chains else None
        seen, more = first.observations, second.observations
        return Averages(
            batch_means, chains, seen.merge(more, apart=apart) if seen and more else None
        )

    def _play_rows(
        self,
        plan: Plan,
        rows: Ints,
        names: list[str],
        edges: list[int],
        per_part: int,
        blocks: int,
        observe: Observables | None,
    ) -> Averages:
        """Play some runs on one engine. `edges` are the ticks between the pieces."""
        engine, groups = plan.engine(rows), self.groups[rows]
        plan.advance_all(engine, edges[0])
        window, unit = Window(edges[0], edges[-1]), self.energy_unit
        trace = BlockAverages(engine, window, blocks, unit) if "energy" in names else None
        sweeps = min(window.length, self.first_run.last_wake) / self.wake_gap / plan.network.size
        observer = Observer(engine, observe, window, LOOKS_PER_SWEEP * sweeps) if observe else None
        energy = time_averages.GradedEnergy if self.population.is_graded else time_averages.Energy
        openers: dict[str, Callable[[], TimeAverage]] = {
            "energy": lambda: energy(engine, unit, trace),
            "means": lambda: time_averages.Means(engine),
            "correlations": lambda: time_averages.Products(engine),
            "frequencies": lambda: time_averages.Visits(engine, self.space, rows),
        }
        by_run = dict.fromkeys(names, BatchMeans())
        totals: dict[str, Any] = dict.fromkeys(names, 0.0)
        for number, (begin, end) in enumerate(pairwise(edges), start=1):
            opened = [openers[name]() for name in names]
            followers: list[Follower] = [*opened, observer] if observer else [*opened]
            time_averages.follow(plan, engine, followers, Window(begin, end))
            for name, average in zip(names, opened, strict=True):
                averages, (pieces, parts) = average.close(end - begin), by_run[name]
                pieces, totals[name] = pieces.merge(Moments(1, averages)), totals[name] + averages
                if number % per_part == 0:
                    parts, totals[name] = parts.merge(Moments(1, totals[name] / per_part)), 0.0
                by_run[name] = BatchMeans(pieces, parts)
        pooled = {
            name: BatchMeans(*(moments.pooled(groups) for moments in each))
            for name, each in by_run.items()
        }
        chains = Chains.of_runs(trace.close(), groups, trace.resolutions) if trace else None
        return Averages(pooled, chains, observer.close(groups) if observer else None)
