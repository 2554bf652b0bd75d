"""`anneal`: simulated annealing of many runs, with the best state of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Floats
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TIME
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, Links
from neurosim.model.network import Network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule, Steps
from neurosim.results.run import Run
from neurosim.studies.annealing.best_states import SWEEP, Bests, play_sweeps
from neurosim.studies.annealing.schedule import (
    USUAL_SWEEPS,
    default_sweeps,
    neuron_gaps,
    schedule_for,
)
from neurosim.studies.plan import Plan, check_room_for_states, plan_runs
from neurosim.studies.workers import check_jobs


def _check_sweeps(sweeps: object) -> int:
    return checks.whole_number("sweeps", sweeps, least=0, most=MAX_TIME)


def _plan_annealing(
    network: Network, start: StateLike, runs: int | None, seed: int, **model: Any
) -> Plan:
    plan = plan_runs(network, start, runs, seed, **model, usual_runs=LANES)
    if plan.options["clamp"] and isinstance(plan.start, str):
        raise ValueError(
            f"clamped neurons take their values from start; got clamp={checks.show(model['clamp'])}"
            " and start='random'. Pass a state as start"
        )
    return plan


def _default_schedule(plan: Plan, sweeps: int) -> Steps:
    return schedule_for(neuron_gaps(plan.network, plan.options["clamp"], plan.start), sweeps)


def annealing_schedule(
    network: Network,
    sweeps: int = USUAL_SWEEPS,
    *,
    start: StateLike = "random",
    clamp: NeuronsLike = (),
) -> Steps:
    """Build the cooling schedule that `anneal` uses by default.

    A few quenches (runs at temperature 0) measure each neuron's gap: the energy that its flip costs
    in a local minimum. A neuron is best cooled linearly, from about a third of its gap to a
    thirteenth. The schedule shares the sweeps among these ranges, so it suits weights of any scale,
    or of several scales at once.

    Parameters
    ----------
    network : Network
    sweeps : int
        The length of the schedule, in units of time.
    start : "random", one state, or a state for each run
        It gives the clamped neurons their values. The other neurons' values do not matter.
    clamp : neurons, by number or label
        Neurons that never change. `start` must then be given.

    Returns
    -------
    Steps
        Falling temperatures. The last sweep, and another 0.5% of the sweeps, are at temperature 0.

    Examples
    --------
    >>> schedule = ns.annealing_schedule(ns.Network([[0, 10], [10, 0]]), sweeps=100)
    >>> schedule([0, 50, 99]).round(1).tolist()
    [3.1, 1.9, 0.0]
    """
    model = {"clock": SWEEP, "links": INSTANT, "temperature": 0, "clamp": clamp}
    plan = _plan_annealing(network, start, None, 0, **model)
    return _default_schedule(plan, _check_sweeps(sweeps))


@dataclass(frozen=True, eq=False, repr=False)
class Annealing:
    """What `anneal` returns: the best and the last state of each run. Arrays have a row per run.

    Attributes
    ----------
    seed : int
        Pass it to `anneal` to repeat these runs.
    sweeps : int
        The length of each run, in units of time.

    Examples
    --------
    >>> result = ns.anneal(ns.Network([[0, 1], [1, 0]], thresholds=-1), runs=3, seed=0)
    >>> result.state.tolist(), result.energy
    ([1, 1], -3.0)
    >>> result.states.shape
    (3, 2)
    """

    seed: int
    sweeps: int
    _plan: Plan
    _bests: Bests

    def __repr__(self) -> str:
        return (
            f"<Annealing of {len(self.energies):,} runs of {self.sweeps:,} sweeps: lowest energy "
            f"{self.energy:.10g}, mean {self.energies.mean():.10g}, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        facts = {"runs": len(self.energies), "sweeps": self.sweeps, "lowest energy": self.energy}
        facts |= {"mean energy": float(self.energies.mean())}
        table = self.runs.sort_values("energy").astype({"seed": str})
        return display.card("Annealing", facts | {"seed": str(self.seed)}, table, "lowest first")

    @property
    def network(self) -> Network:
        """The network that was annealed."""
        return self._plan.network

    @property
    def temperature(self) -> float | Schedule:
        """The schedule that the runs followed."""
        return self._plan.options["temperature"]

    @cached_property
    def states(self) -> State:
        """The lowest state that each run had at the end of a sweep."""
        return checks.read_only(self.network._coding.values(self._bests.states))

    @property
    def energies(self) -> Floats:
        """The energies of `states`."""
        return checks.read_only(self._bests.energies)

    @cached_property
    def final_states(self) -> State:
        """The state in which each run ended."""
        return checks.read_only(self.network._coding.values(self._bests.final_states))

    @property
    def final_energies(self) -> Floats:
        """The energies of `final_states`."""
        return checks.read_only(self._bests.final_energies)

    @property
    def state(self) -> State:
        """The state with the lowest energy in all runs."""
        return self.states[self.energies.argmin()]

    @property
    def energy(self) -> float:
        """The lowest energy in all runs."""
        return float(self.energies.min())

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: seed, energy, final_energy."""
        energies = {"energy": self.energies, "final_energy": self.final_energies}
        return pd.DataFrame({"seed": self._plan.seeds} | energies)

    def run(self, k: int, **changes: Any) -> Run:
        """Repeat one of the runs with `simulate`, which records its flips.

        Parameters
        ----------
        k : int
            The number of the run, from 0.
        **changes
            Options of `simulate` to add or replace, such as ``record=``.

        Returns
        -------
        Run
        """
        return self._plan.run(k, **{"until": self.sweeps, "stop_early": False} | changes)


def anneal(
    network: Network,
    *,
    runs: int | None = None,
    sweeps: int | None = None,
    seed: int | None = None,
    jobs: int = 1,
    temperature: float | Schedule | None = None,
    clock: Clock = SWEEP,
    links: Links = INSTANT,
    start: StateLike = "random",
    clamp: NeuronsLike = (),
) -> Annealing:
    """Look for a network's lowest energy by simulated annealing, with Glauber dynamics.

    It cools many independent runs, and keeps the lowest state that each has at the end of a sweep.
    Each run makes the same flips as `simulate` does from that run's seed. It is fastest with the
    default clock and links, because 32 runs then share each vector instruction.

    Parameters
    ----------
    network : Network
    runs : int, optional
        By default 32, or one for each start.
    sweeps : int, optional
        The length of a run, in units of time. The default clock updates each neuron once per unit.
        With 0, the result holds the starts. The default is 1,000, or longer if that is needed to
        finish the schedule or to give the neurons of a slow clock 1,000 updates each. With an
        `Order` that does not repeat, the default is the time of its last wake.
    seed : int, optional
        By default a new one, which the result keeps.
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.
    temperature : number or schedule, optional
        By default `annealing_schedule(network, sweeps)`.
    clock, links
        As for `simulate`, but the default clock is `Sweep()`.
    start : "random", one state, or a state for each run
    clamp : neurons, by number or label
        They keep their values from `start`, which must then be given.

    Returns
    -------
    Annealing

    Examples
    --------
    Three spins that all want to differ cannot all do so. The best states satisfy two of the pairs.

    >>> triangle = ns.Network(np.eye(3) - 1)
    >>> ns.anneal(triangle, seed=0).energy
    -1.0
    >>> ns.anneal(triangle, start="+++", clamp=[0, 1], seed=0).state.tolist()
    [1, 1, -1]
    """
    threads, root = check_jobs(jobs), seeds.resolve_seed(seed)
    given = 0 if temperature is None else temperature
    model = {"clock": clock, "links": links, "temperature": given, "clamp": clamp}
    plan = _plan_annealing(network, start, runs, root, **model)
    check_room_for_states(plan)
    count = default_sweeps(plan.batch(np.arange(1))) if sweeps is None else _check_sweeps(sweeps)
    if temperature is None:
        plan = plan._replace(options=plan.options | {"temperature": _default_schedule(plan, count)})
    return Annealing(root, count, plan, play_sweeps(plan, count, threads))
