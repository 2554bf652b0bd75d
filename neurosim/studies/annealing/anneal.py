"""`anneal`: many runs that cool, and the best state of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Floats
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TIME
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, Links
from neurosim.model.network import Network, NeuronsLike, check_network
from neurosim.model.states import State, StateLike
from neurosim.model.temperature import Schedule, Steps
from neurosim.results.run import Run
from neurosim.studies.annealing.best_states import SWEEP, Bests, play_sweeps
from neurosim.studies.annealing.schedule import neuron_gaps, schedule_for
from neurosim.studies.plan import Plan, check_room_for_states, plan_runs
from neurosim.studies.workers import check_jobs


def _check_sweeps(sweeps: object) -> int:
    return checks.whole_number("sweeps", sweeps, least=1, most=MAX_TIME)


def annealing_schedule(network: Network, sweeps: int = 1000, *, clamp: NeuronsLike = ()) -> Steps:
    """The default schedule of `anneal`, which suits weights of any scale, or of several.

    A few quenches measure each neuron's gap: the energy that its flip costs in a local minimum. A
    neuron is best served by cooling linearly from about a third of its gap to a thirteenth. The
    schedule shares the sweeps out among the neurons' ranges, and ends at temperature 0.
    """
    count = _check_sweeps(sweeps)
    return schedule_for(neuron_gaps(check_network(network), clamp), count)


@dataclass(frozen=True, eq=False, repr=False)
class Annealing:
    """The best and the last state of each run. Arrays have a row per run."""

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
        """Those of `states`."""
        return checks.read_only(self._bests.energies)

    @cached_property
    def final_states(self) -> State:
        """The state in which each run ended."""
        return checks.read_only(self.network._coding.values(self._bests.final_states))

    @property
    def final_energies(self) -> Floats:
        """Those of `final_states`."""
        return checks.read_only(self._bests.final_energies)

    @property
    def state(self) -> State:
        """The best state of all."""
        return self.states[self.energies.argmin()]

    @property
    def energy(self) -> float:
        """The lowest energy of all."""
        return float(self.energies.min())

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: seed, energy, final_energy."""
        energies = {"energy": self.energies, "final_energy": self.final_energies}
        return pd.DataFrame({"seed": self._plan.seeds} | energies)

    def run(self, k: int, **changes: Any) -> Run:
        """Run number `k` in full. `changes`, such as `record=`, go to `simulate`."""
        return self._plan.run(k, **{"until": self.sweeps, "stop_early": False} | changes)


def anneal(
    network: Network,
    *,
    runs: int | None = None,
    sweeps: int = 1000,
    seed: int | None = None,
    jobs: int = 1,
    temperature: float | Schedule | None = None,
    clock: Clock = SWEEP,
    links: Links = INSTANT,
    start: StateLike = "random",
    clamp: NeuronsLike = (),
) -> Annealing:
    """Cool many runs, and keep the lowest state that each has at the end of a sweep.

    With the default clock and links, 32 runs share each vector instruction. Either way a run is
    the one that `simulate` makes from its seed.

    Parameters
    ----------
    runs : int, optional
        By default 32, or one for each start.
    sweeps : int
        The length of a run, in units of time.
    temperature : number or schedule, optional
        By default `annealing_schedule(network, sweeps)`.
    seed, jobs, clock, links, start, clamp
        As for `ensemble`.
    """
    count, threads, root = _check_sweeps(sweeps), check_jobs(jobs), seeds.resolve_seed(seed)
    heat = 0 if temperature is None else temperature
    model: Any = {"clock": clock, "links": links, "temperature": heat, "clamp": clamp}
    plan = plan_runs(network, start, runs, root, **model, usual_runs=LANES)
    check_room_for_states(plan)
    if temperature is None:
        schedule = annealing_schedule(network, count, clamp=plan.options["clamp"])
        plan = plan._replace(options=plan.options | {"temperature": schedule})
    return Annealing(root, count, plan, play_sweeps(plan, count, threads))
