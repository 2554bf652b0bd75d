"""`Annealing`, the result of `anneal`, and its saved form."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Floats
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.population import ORDINARY
from neurosim.model.states import State
from neurosim.model.temperature import Schedule
from neurosim.results import serial, storage
from neurosim.results.logs import pack, unpack
from neurosim.results.run import Run
from neurosim.studies.annealing.best_states import Bests
from neurosim.studies.plan import Plan

_STATE_ARRAYS = ("states", "final_states")


@dataclass(frozen=True, eq=False, repr=False)
class Annealing:
    """What `anneal` returns: the best and the last state of each run. Arrays have a row per run.

    Attributes
    ----------
    seed : int
        Pass it to `anneal` to repeat these runs.
    sweeps : int
        The length of each run, in units of time.
    target : float or None
        The energy that the runs were asked to reach.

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
    target: float | None
    _plan: Plan
    _bests: Bests

    def _conditions(self) -> dict[str, Any]:
        """The clock, and those parts of the model that are not the default."""
        options, usual = self._plan.options, {"links": INSTANT, "pathways": (), "neurons": ORDINARY}
        unusual = {name: options[name] for name in usual if options[name] != usual[name]}
        return {"clock": self.clock} | unusual

    def __repr__(self) -> str:
        conditions = ", ".join(f"{name}={value!r}" for name, value in self._conditions().items())
        hits = ""
        if self.target is not None:
            hits = f", {self.runs['hit_time'].count():,} reached {self.target:.10g}"
        return (
            f"<Annealing of {len(self.energies):,} runs of {self.sweeps:,} sweeps: lowest energy "
            f"{self.energy:.10g}, mean {self.energies.mean():.10g}{hits}, {conditions}, "
            f"seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        facts = {"runs": len(self.energies), "sweeps": self.sweeps, **self._conditions()}
        facts |= {"lowest energy": self.energy, "mean energy": float(self.energies.mean())}
        if self.target is not None:
            facts |= {"target": self.target, "success probability": self.success_probability}
            facts |= {"time to solution (99%)": self.time_to_solution()}
        table = self.runs.sort_values("energy").astype({"seed": str})
        return display.card("Annealing", facts | {"seed": str(self.seed)}, table, "lowest first")

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that repeat these runs: ``anneal(**result.settings)``."""
        given = {"network": self.network, "start": self._plan.start, "runs": len(self.energies)}
        given |= {"sweeps": self.sweeps, "target": self.target, "seed": self.seed}
        return given | self._plan.options

    @property
    def clock(self) -> Clock:
        """When the neurons woke."""
        return self._plan.options["clock"]

    @property
    def links(self) -> AnyLinks:
        """How their news travelled."""
        return self._plan.options["links"]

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
        """A row per run: seed, energy, final_energy, and with a target, hit_time.

        `hit_time` is the end of the first sweep after which the energy was at or below the target.
        It is NaN if there was no such sweep.
        """
        columns = {"energy": self.energies, "final_energy": self.final_energies}
        if self.target is not None:
            columns["hit_time"] = self._bests.hit_times
        return pd.DataFrame({"seed": self._plan.seeds} | columns)

    @property
    def success_probability(self) -> float:
        """The share of the runs that reached the target."""
        if self.target is None:
            raise ValueError("these runs had no target to reach. Pass target=ENERGY to anneal")
        return float(np.isfinite(self._bests.hit_times).mean())

    def time_to_solution(self, probability: float = 0.99) -> float:
        """Estimate the time that repeated runs need to reach the target (time to solution, TTS).

        If a share p of the runs succeeds, the number of runs that are needed is
        log(1 - probability) / log(1 - p), and at least 1. Each run takes `sweeps` units of time.

        Parameters
        ----------
        probability : float
            How sure it must be that one of the runs succeeds. It is above 0 and below 1.

        Returns
        -------
        float
            In units of time. It is infinite if no run reached the target.

        Examples
        --------
        >>> pair = ns.Network([[0, 1], [1, 0]], thresholds=-0.5)
        >>> result = ns.anneal(pair, start=["++", "--"], temperature=0, sweeps=10, target=-2)
        >>> result.success_probability, round(result.time_to_solution(), 1)
        (0.5, 66.4)
        """
        wanted = checks.number("probability", probability)
        if not 0 < wanted < 1:
            raise ValueError(f"probability must be above 0 and below 1; got {wanted:g}")
        share = self.success_probability
        if share == 0:
            return math.inf
        return self.sweeps * (1.0 if share >= wanted else math.log1p(-wanted) / math.log1p(-share))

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

    def save(self, path: storage.PathLike) -> None:
        """Write the result to a folder, as `Run.save` does a run. `load` opens it again.

        Parameters
        ----------
        path : str or path
            A new or empty folder, or one that holds a saved result, which is then replaced.

        Examples
        --------
        >>> result = ns.anneal(ns.Network(np.eye(3) - 1), target=-1, seed=0)
        >>> result.save("my-annealing")
        >>> ns.load("my-annealing").runs.equals(result.runs)
        True
        """
        arrays: serial.Arrays = {}
        facts = {name: serial.encode(value, name, arrays) for name, value in self.settings.items()}
        arrays |= self._bests._asdict() | {"seeds": self._plan.seeds}
        arrays |= {name: pack(arrays[name]) for name in _STATE_ARRAYS}
        storage.write(path, storage.Contents("annealing", facts, arrays, {"runs": self.runs}))


def restore(contents: storage.Contents) -> Annealing:
    arrays = contents.arrays
    options = {name: serial.decode(value, arrays) for name, value in contents.facts.items()}
    network, start, seed, sweeps, target, _ = (
        options.pop(name) for name in ("network", "start", "seed", "sweeps", "target", "runs")
    )
    arrays = arrays | {name: unpack(arrays[name], network.size) for name in _STATE_ARRAYS}
    bests = Bests._make(arrays[name] for name in Bests._fields)
    return Annealing(seed, sweeps, target, Plan(network, start, options, arrays["seeds"]), bests)
