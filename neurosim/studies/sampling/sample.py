"""`sample`: where a warm network spends its time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import seeds
from neurosim.discrete.ticks import duration, to_tick
from neurosim.engines.compiled import CompiledEngine
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, Links
from neurosim.model.network import Network, NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule
from neurosim.studies.exact.limits import TooLargeError
from neurosim.studies.plan import Plan, plan_runs
from neurosim.studies.sampling import time_averages
from neurosim.studies.sampling.moments import Moments
from neurosim.studies.sampling.state_space import StateSpace
from neurosim.studies.workers import check_jobs

DEFAULT_RUNS = 32
MAX_CORRELATED = 2000  # neurons
SHORTEST_WINDOW = 1e-6

_PIECES, _PARTS_OF_ONE_RUN = 32, 4  # behind a standard error
_CHEAP = 1024  # so few averages are taken along with the means; more wait until they are asked for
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


class _Quantity(NamedTuple):
    width: int  # averages per run
    average: Callable[[CompiledEngine, Ints], time_averages.TimeAverage]


class _Estimate(NamedTuple):
    """Averages over short pieces, and over parts: whole runs, or the quarters of a single one.

    Pieces are many, which makes their error steady. Parts are long, so theirs also sees slow drift,
    and runs that are stuck in different places.
    """

    pieces: Moments = Moments()
    parts: Moments = Moments()

    def merge(self, other: "_Estimate", space: StateSpace) -> "_Estimate":
        """Runs that are clamped to different values are meant to differ."""
        pairs = zip(self, other, strict=True)
        return _Estimate(
            *(mine.merge(theirs, apart=space.block_count > 1) for mine, theirs in pairs)
        )

    @property
    def mean(self) -> Floats:
        return self.parts.mean

    @property
    def error(self) -> Floats:
        return np.maximum(self.pieces.error, self.parts.error)


def _play_runs(
    quantities: list[_Quantity], edges: list[int], per_part: int, plan: Plan, rows: Ints
) -> list[_Estimate]:
    """Estimates that keep a row for each run."""
    engine, estimates = plan.engine(rows), [_Estimate() for _ in quantities]
    plan.advance_all(engine, edges[0])
    totals: list[Any] = [0.0] * len(quantities)
    for number, (begin, end) in enumerate(pairwise(edges), start=1):
        opened = [quantity.average(engine, rows) for quantity in quantities]
        time_averages.follow(plan, engine, opened, time_averages.Window(begin, end))
        for k, average in enumerate(opened):
            averages, (pieces, parts) = average.close(end - begin), estimates[k]
            pieces, totals[k] = pieces.merge(Moments(1, averages)), totals[k] + averages
            if number % per_part == 0:
                parts, totals[k] = parts.merge(Moments(1, totals[k] / per_part)), 0.0
            estimates[k] = _Estimate(pieces, parts)
    return estimates


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Averages over all runs and over the time from `burn_in` to `until`, with standard errors.

    A large table is made when it is first asked for, by playing the same runs again.
    """

    seed: int
    burn_in: float
    until: float
    space: StateSpace
    _plan: Plan
    _jobs: int
    _known: dict[str, _Estimate] = field(default_factory=dict)

    def __repr__(self) -> str:
        runs = len(self.seeds)
        return (
            f"<Sample of {runs:,} run{'s' * (runs > 1)} of {self.network.size:,} neurons, "
            f"t = {self.burn_in:,g} to {self.until:,g}, temperature={self.temperature}: "
            f"energy {self.energy:.6g} +/- {self.energy_error:.2g}, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        facts = {"runs": len(self.seeds), "time": f"{self.burn_in:,g} to {self.until:,g}"}
        facts |= {"temperature": self.temperature, "seed": str(self.seed)}
        facts |= {"energy": f"{self.energy:.6g} ± {self.energy_error:.2g}"}
        return display.card("Sample", facts, pd.concat([self.means, self.mean_errors], axis=1))

    @property
    def network(self) -> Network:
        return self._plan.network

    @property
    def temperature(self) -> float | Schedule:
        return self._plan.options["temperature"]

    @property
    def seeds(self) -> Ints:
        """`simulate` with one of these, and `stop_early=False`, repeats its run."""
        return self._plan.seeds

    @property
    def energy(self) -> float:
        """The mean energy."""
        return float(self._estimate("energy").mean) * time_averages.energy_unit(self.network)

    @property
    def energy_error(self) -> float:
        """The standard error of `energy`."""
        return float(self._estimate("energy").error) * time_averages.energy_unit(self.network)

    @property
    def means(self) -> "pd.Series[float]":
        """<s_i> for each neuron, by label if the network has labels."""
        return pd.Series(self._estimate("means").mean, self._neurons, name="mean", copy=True)

    @property
    def mean_errors(self) -> "pd.Series[float]":
        """The standard errors of `means`."""
        return pd.Series(self._estimate("means").error, self._neurons, name="error")

    @property
    def correlations(self) -> pd.DataFrame:
        """<s_i s_j>. The means are not taken off, and it is not Pearson's coefficient."""
        neurons = self._neurons
        return pd.DataFrame(self._estimate("correlations").mean, neurons, neurons, copy=True)

    @property
    def correlation_errors(self) -> pd.DataFrame:
        """The standard errors of `correlations`."""
        return pd.DataFrame(self._estimate("correlations").error, self._neurons, self._neurons)

    @property
    def frequencies(self) -> "pd.Series[float]":
        """The share of time in each state, indexed like `Exact.stationary()`."""
        shares = self._estimate("frequencies").mean
        return pd.Series(shares, self.space.index, name="frequency", copy=True)

    @property
    def frequency_errors(self) -> "pd.Series[float]":
        """The standard errors of `frequencies`."""
        return pd.Series(self._estimate("frequencies").error, self.space.index, name="error")

    @cached_property
    def _neurons(self) -> "pd.Index[Any]":
        return pd.Index(self.network.labels or range(self.network.size), name="neuron")

    def _estimate(self, name: str) -> _Estimate:
        size, space = self.network.size, self.space
        if name == "frequencies":
            space.check_listable("Clamp some, or ask for .means or .correlations")
        if name == "correlations" and size > MAX_CORRELATED:
            raise TooLargeError(
                f"correlations cover at most {MAX_CORRELATED:,} neurons; got {size:,}. "
                "Ask for .means or .energy, or simulate with record=ns.Samples(every=...)"
            )
        if name not in self._known:
            quantities = {
                "energy": _Quantity(1, lambda engine, _: time_averages.Energy(engine)),
                "means": _Quantity(size, lambda engine, _: time_averages.Means(engine)),
                "correlations": _Quantity(
                    size**2, lambda engine, _: time_averages.Products(engine)
                ),
                "frequencies": _Quantity(
                    space.size, lambda engine, rows: time_averages.Visits(engine, space, rows)
                ),
            }
            cheap = [key for key, each in quantities.items() if each.width <= max(_CHEAP, size)]
            names = cheap if name in cheap else [name]
            self._known.update(zip(names, self._play([quantities[n] for n in names]), strict=True))
        return self._known[name]

    def _play(self, quantities: list[_Quantity]) -> list[_Estimate]:
        runs, begin, end = len(self.seeds), to_tick(self.burn_in), to_tick(self.until)
        space, width = self.space, sum(quantity.width for quantity in quantities)
        labels = np.broadcast_to(space.blocks, runs)
        parts = _PARTS_OF_ONE_RUN if np.bincount(labels).min() == 1 else 1
        pieces = 1 << ((_PIECES - 1) // runs).bit_length()  # halve the runs until there are enough
        pieces = max(pieces, _PARTS_OF_ONE_RUN if space.block_count > 1 else 1)
        edges = [begin + (end - begin) * k // pieces for k in range(pieces + 1)]
        most = max(1, min(_VALUES_PER_ENGINE // width, _NEURONS_PER_ENGINE // self.network.size))

        def merged(first: list[_Estimate], second: list[_Estimate]) -> list[_Estimate]:
            return [one.merge(other, space) for one, other in zip(first, second, strict=True)]

        def play(plan: Plan, rows: Ints) -> list[_Estimate]:
            by_run = _play_runs(quantities, edges, pieces // parts, plan, rows)
            return [_Estimate(*(each.pooled(labels[rows]) for each in pair)) for pair in by_run]

        def play_share(plan: Plan, share: Ints) -> list[_Estimate]:
            cuts = (np.array_split(rows, -(-len(rows) // most)) for rows in plan.batches(share))
            return reduce(merged, (play(plan, rows) for rows in chain.from_iterable(cuts)))

        # Even a few runs are shared out among threads, in a way that does not depend on `jobs`.
        wakes = runs * end / self._plan.batch(np.arange(1)).timetable.gap
        room = runs // (4 * space.block_count - 3)  # a share needs runs that are clamped alike
        shares = min(room, _VALUES_IN_ALL // width, _MOST_SHARES, int(wakes / _WAKES_PER_SHARE))
        return reduce(merged, self._plan.in_batches(play_share, self._jobs, max(1, shares)))


def sample(
    network: Network,
    *,
    temperature: float | Schedule = 1,
    until: float = 1000,
    burn_in: float | None = None,
    runs: int | None = None,
    seed: int | None = None,
    clock: Clock = POISSON,
    links: Links = INSTANT,
    clamp: NeuronsLike = (),
    start: StateLike = "random",
    jobs: int = 1,
) -> Sample:
    """Average over time and over runs: states, neurons, pairs of neurons and the energy.

    No log is kept, so a longer `until` takes no more memory.

    Parameters
    ----------
    until, burn_in : number
        Only the time between them counts. `burn_in` is by default a tenth of `until`.
    runs : int, optional
        By default 32, or one for each start. Their seeds are those that `ensemble` would use.
    clamp : neurons, by number or label
        They keep their values from `start`, which must then be given.
    start : "random", one state, or a state for each run
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.
    temperature, seed, clock, links
        As for `simulate`.
    """
    root, window = seeds.resolve_seed(seed), check_window(burn_in, until)
    model: Any = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    plan = plan_runs(network, start, runs, root, **model, usual_runs=DEFAULT_RUNS)
    is_random = isinstance(plan.start, str)
    if is_random and plan.options["clamp"]:
        raise ValueError(
            f"clamped neurons take their values from start; got clamp={checks.show(clamp)} "
            "and start='random'. Pass a state as start"
        )
    bits = np.atleast_2d(np.zeros(network.size) if is_random else plan.start).astype(np.int8)
    space = StateSpace(network, network._free_of(plan.options["clamp"]), bits)
    result = Sample(root, *window, space, plan, check_jobs(jobs))
    result._estimate("energy")
    return result
