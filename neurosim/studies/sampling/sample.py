"""`sample`: where a warm network spends its time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from neurosim._support import checks, display, limits
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TIME, duration
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule
from neurosim.results import storage
from neurosim.studies.plan import plan_runs
from neurosim.studies.sampling import saving
from neurosim.studies.sampling.averaging import Averager, check_window
from neurosim.studies.sampling.convergence import Measurement, converge, measure
from neurosim.studies.sampling.moments import Estimate
from neurosim.studies.sampling.observables import Observables, check_observables
from neurosim.studies.sampling.state_space import StateSpace
from neurosim.studies.workers import check_jobs

DEFAULT_RUNS, DEFAULT_UNTIL = 32, 1000


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Averages over all runs and over the time from `burn_in` to `until`, with standard errors.

    `sample` returns it. A large table is made only when you first ask for it, by playing the same
    runs again.

    Examples
    --------
    >>> found = ns.sample(ns.Network([[0, 1], [1, 0]]), seed=0)
    >>> found.runs_agree, found.burn_in, found.until
    (True, 100.0, 1000.0)
    >>> found.frequencies.round(1).to_dict()
    {'--': 0.4, '-+': 0.1, '+-': 0.1, '++': 0.4}
    """

    seed: int
    _runs: Averager
    _found: Measurement

    def __repr__(self) -> str:
        runs, unusual = len(self.seeds), self._runs.plan.unusual_settings
        extras = "".join(f", {name}={value!r}" for name, value in unusual.items())
        return (
            f"<Sample of {runs:,} run{'s' * (runs > 1)} of {self.network.size:,} neurons, "
            f"t = {self.burn_in:,g} to {self.until:,g}, temperature={self.temperature}"
            f"{extras}: "
            f"energy {self.energy:.6g} +/- {self.energy_error:.2g}, runs {self._verdict}, "
            f"seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        facts = {"runs": len(self.seeds), "time": f"{self.burn_in:,g} to {self.until:,g}"}
        facts |= {"temperature": self.temperature, **self._runs.plan.unusual_settings}
        facts |= {"seed": str(self.seed)}
        facts |= {"energy": f"{self.energy:.6g} ± {self.energy_error:.2g}"}
        facts |= {"agreement": f"runs {self._verdict}"}
        return display.card("Sample", facts, self._mean_table)

    @property
    def burn_in(self) -> float:
        """The time from which the runs count."""
        return self._found.burn_in

    @property
    def until(self) -> float:
        """The time at which the runs end."""
        return self._found.until

    @property
    def network(self) -> Network:
        """The network that was sampled."""
        return self._runs.plan.network

    @property
    def temperature(self) -> float | Schedule:
        """The temperature of the runs."""
        return self._runs.plan.options["temperature"]

    @property
    def seeds(self) -> Ints:
        """The seed of each run. `simulate` repeats a run from its seed, with `stop_early=False`."""
        return self._runs.plan.seeds

    @property
    def energy(self) -> float:
        """The mean energy."""
        return float(self._estimate("energy").mean) * self._runs.energy_unit

    @property
    def energy_error(self) -> float:
        """The standard error of `energy`."""
        return float(self._estimate("energy").error) * self._runs.energy_unit

    @property
    def means(self) -> "pd.Series[float]":
        """The mean value <s_i> of each neuron, by label if the network has labels."""
        return pd.Series(self._estimate("means").mean, self._neurons, name="mean", copy=True)

    @property
    def mean_errors(self) -> "pd.Series[float]":
        """The standard errors of `means`."""
        return pd.Series(self._estimate("means").error, self._neurons, name="error")

    @property
    def correlations(self) -> pd.DataFrame:
        """The mean products <s_i s_j>. They are not covariances or Pearson's coefficients."""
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
        return pd.Series(shares, self._space.index, name="frequency", copy=True)

    @property
    def frequency_errors(self) -> "pd.Series[float]":
        """The standard errors of `frequencies`."""
        return pd.Series(self._estimate("frequencies").error, self._space.index, name="error")

    @property
    def r_hat(self) -> float:
        """The largest split R-hat of the energy, means and observables. Near 1 is agreement."""
        return self._found.r_hat

    @property
    def runs_agree(self) -> bool:
        """Whether the runs, and the halves of each, agree on the energy, means and observables."""
        return self._found.runs_agree

    def summary(self) -> pd.DataFrame:
        """The statistics of each function in `observe`, or of the energy if there were none.

        Returns
        -------
        DataFrame
            A row per observable, with its `mean`, the standard `error` of that mean, its
            `autocorrelation_time` and its split `r_hat`. The autocorrelation time is the integral
            of the autocorrelation from lag 0 on, in units of time. It is NaN for a constant.
        """
        return self._summary.copy()

    def save(self, path: storage.PathLike) -> None:
        """Write the sample to a folder, from which `load` reads it.

        Large tables that you have not asked for yet are made first, by playing the runs again.
        The code of observables and of your own neurons is not saved.

        Parameters
        ----------
        path : path
            A new or empty folder, or that of an earlier result, which is replaced.
        """
        storage.check_destination(path)  # before the work of making the tables
        frames = {"summary": self._summary, "means": self._mean_table}
        if self._space.is_listable:
            frames["frequencies"] = pd.concat([self.frequencies, self.frequency_errors], axis=1)
        if self.network.size <= limits.CORRELATED.most:
            self._estimate("correlations")
        saving.write(path, self.seed, self._runs.plan, self._found, frames)

    @property
    def _mean_table(self) -> pd.DataFrame:
        return pd.concat([self.means, self.mean_errors], axis=1)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        if self._found.summary is not None:
            return self._found.summary
        runs = self._runs

        def energy(states: State) -> Floats:
            rows = states if runs.population.is_graded else (states == 1).view("int8")
            return runs.population.energies(self.network, rows) / runs.energy_unit

        # All but the autocorrelation time is known already, and from every flip.
        seen = runs.play([], self.burn_in, self.until, observe={"energy": energy}).observations
        assert seen
        table = runs.summary(seen, ["energy"], self.until - self.burn_in)
        return table.assign(mean=self.energy, error=self.energy_error, r_hat=self._found.r_hats[0])

    @property
    def _verdict(self) -> str:
        return f"{'agree' if self.runs_agree else 'disagree'} (R-hat {self.r_hat:.2f})"

    @property
    def _space(self) -> StateSpace:
        return self._runs.space

    @cached_property
    def _neurons(self) -> "pd.Index[Any]":
        return pd.Index(self.network.labels or range(self.network.size), name="neuron")

    def _estimate(self, name: str) -> Estimate:
        size, known = self.network.size, self._found.estimates
        if name == "frequencies":
            self._space.check_listable("Clamp some, or ask for .means or .correlations")
        if name == "correlations":
            limits.CORRELATED.check(size)
        if name not in known:
            known |= self._runs.play([name], self.burn_in, self.until).estimates
        return known[name]


def restore(contents: storage.Contents) -> Sample:
    seed, plan, found = saving.read(contents)
    return Sample(seed, Averager(plan, 1, {}), found)


def first_window(burn_in: float | None, until: float | None) -> tuple[float, float]:
    """The user's window, with the defaults filled in."""
    if until is None:
        begin = 0 if burn_in is None else duration("burn_in", burn_in)
        until = DEFAULT_UNTIL if begin < DEFAULT_UNTIL else min(2 * begin, MAX_TIME)
    return check_window(burn_in, until)


def prepare_runs(
    network: Network,
    seed: int,
    *,
    temperature: float | Schedule,
    clock: Clock,
    links: AnyLinks,
    neurons: Neurons = ORDINARY,
    pathways: Pathways = (),
    observe: Observables | None = None,
    runs: int | None = None,
    clamp: NeuronsLike = (),
    start: StateLike = "random",
    jobs: int = 1,
) -> Averager:
    """Check the arguments of `sample` that say which runs to play."""
    model: Any = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    model |= {"neurons": neurons, "pathways": pathways}
    plan = plan_runs(network, start, runs, seed, **model, usual_runs=DEFAULT_RUNS)
    if isinstance(plan.start, str) and plan.options["clamp"]:
        raise ValueError(
            f"clamped neurons take their values from start; got clamp={checks.show(clamp)} "
            "and start='random'. Pass a state as start"
        )
    return Averager(plan, check_jobs(jobs), check_observables(observe))


def sample(
    network: Network,
    *,
    temperature: float | Schedule = 1,
    until: float | None = None,
    burn_in: float | None = None,
    runs: int | None = None,
    seed: int | None = None,
    observe: Observables | None = None,
    neurons: Neurons = ORDINARY,
    clock: Clock = POISSON,
    links: AnyLinks = INSTANT,
    pathways: Pathways = (),
    clamp: NeuronsLike = (),
    start: StateLike = "random",
    jobs: int = 1,
) -> Sample:
    """Measure a network at equilibrium: its states, means, correlations and energy.

    The method is Gibbs sampling, also called Glauber dynamics. It averages over time and over
    runs, and goes on until runs from scattered starts agree on the energy and the means (split
    R-hat). Its budget for that is 500 million wakes. No log is kept, so memory does not grow.

    You get a plain time average instead, with no promise of equilibrium, if you give your own
    `until`, a schedule, temperature 0, or a `start` with nothing clamped. `Sample.runs_agree`
    then says whether the runs agree.

    Parameters
    ----------
    network : Network
    temperature : number or schedule
    until : number, optional
        The time at which the runs end. By default 1,000, or later if equilibrium needs it.
    burn_in : number, optional
        The time before it does not count. By default a tenth of `until`. If the runs have to go on
        for longer to reach equilibrium, at least a tenth of that time is left out.
    runs : int, optional
        By default 32, or one for each start. Their seeds are those that `ensemble` would use.
    observe : dict from names to functions, optional
        Further quantities to average, for `Sample.summary`. Each function gets an array with a
        state in each row, and returns a number for each row. The runs must agree on these too.
    seed, neurons, clock, links, pathways
        As for `simulate`. `Graded` neurons need `temperature=0`.
    clamp : neurons, by number or label
        They keep their values from `start`, which must then be given.
    start : "random", one state, or a state for each run
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.

    Returns
    -------
    Sample
        The averages and their standard errors.

    Raises
    ------
    NotConvergedError
        If equilibrium is promised, and the runs do not agree within the budget.

    Examples
    --------
    Two spins that want to agree have a mean energy of -tanh(1 / T).

    >>> found = ns.sample(ns.Network([[0, 1], [1, 0]]), temperature=2, seed=0)
    >>> bool(abs(found.energy + np.tanh(1 / 2)) < 4 * found.energy_error)
    True

    They have the same value for 73% of the time.

    >>> same = {"same": lambda states: states[:, 0] == states[:, 1]}
    >>> found = ns.sample(ns.Network([[0, 1], [1, 0]]), temperature=2, observe=same, seed=0)
    >>> found.summary()["mean"].round(1).to_dict()
    {'same': 0.7}
    """
    root, window = seeds.resolve_seed(seed), first_window(burn_in, until)
    model: Any = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    model |= {"neurons": neurons, "pathways": pathways, "observe": observe}
    averager = prepare_runs(network, root, runs=runs, start=start, jobs=jobs, **model)
    plan = averager.plan
    heat = plan.options["temperature"]
    is_warm = not isinstance(heat, Schedule) and heat > 0
    # With a clamp, `start` has to be given, so it is no sign that the user cares about the start.
    follows_start = not isinstance(plan.start, str) and not plan.options["clamp"]
    if until is None and is_warm and not follows_start:
        return Sample(root, averager, converge(averager, *window, root))
    return Sample(root, averager, measure(averager, *window))
