"""How `solve` searches a user's own problem, which has only `network`, `decode` and `cost`.

The energy guides the neurons, but it need not rank the answers as `cost` does. So the states of
the runs are decoded at regular times, and compared by their costs.
"""

import math
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Bits, Ints
from neurosim.model.network import Network
from neurosim.model.states import StateLike
from neurosim.problems import network_runs
from neurosim.problems.problem import Find, Problem, network_of
from neurosim.problems.searchable import Attempt, Searchable, Snapshot, spread_evenly
from neurosim.studies.annealing.schedule import neuron_gaps, schedule_for
from neurosim.studies.plan import Plan

_LOOKS = 30  # in each attempt; a user's `decode` takes far longer than a sweep
_LEAST_SWEEPS = 2000
# Penalties set the neurons' gaps, but a missing piece or a dearer choice costs much less than a
# penalty. So the cooling also covers these fractions of the gaps.
_GAP_FRACTIONS = (1, 1 / 2, 1 / 4)


class _Annealed(Searchable):
    """A user's problem, with the network that it had when the search began."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._network = problem, network_of(problem)
        self.shape, self._coding = self._network.shape, self._network._coding
        self._gaps = np.outer(_GAP_FRACTIONS, neuron_gaps(self._network)).ravel()
        self._has_decoded = False

    def network(self) -> Network:
        return self._network

    def decode(self, state: StateLike) -> Any:
        return self._problem.decode(state)

    def cost(self, answer: Any) -> float:
        cost: Any = self._problem.cost(answer)
        if not isinstance(cost, numbers.Real | np.bool_) or math.isnan(cost):
            raise ValueError(
                f"{type(self._problem).__name__}.cost must return a number; got "
                f"{checks.show(cost)} for the answer {checks.show(answer)}"
            )
        return float(cost)

    def _score(self, bits: Bits) -> float:
        if (answer := self.decode(self._coding.values(bits))) is None:
            return math.inf
        self._has_decoded = True
        return self.cost(answer)

    def _plan(self, attempt: Attempt) -> Plan:
        schedule = schedule_for(self._gaps, attempt.length)
        return network_runs.plan_attempt(self._network, schedule, attempt.seed)

    def _looks(self, attempt: Attempt) -> list[int]:
        times = spread_evenly(attempt.length, _LOOKS)
        return [time for time in times if time <= attempt.until]

    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        best, times = Find(0, math.inf, np.empty(0, np.int64)), self._looks(attempt)
        seen: set[bytes] = set()
        looks = network_runs.states_at(self._plan(attempt), times)
        for time, states in zip(times, looks, strict=True):
            for bits, key in zip(states, map(bytes, np.packbits(states, axis=1)), strict=True):
                if key not in seen and (score := self._score(bits)) < best.score:
                    best = Find(time, score, np.flatnonzero(bits))
                seen.add(key)
            yield best._replace(sweeps=time)
        yield best._replace(sweeps=attempt.until)

    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        times = {*self._looks(attempt), *spread_evenly(attempt.until, looks)}
        return network_runs.history(self._plan(attempt), sorted(times), answer)

    def _most_usual_sweeps(self) -> int:
        affordable = network_runs.affordable_sweeps(self._network)
        return max(affordable, _LEAST_SWEEPS) if self._network.size < 100 else affordable

    @property
    def _why_no_answer(self) -> str:
        name = type(self._problem).__name__
        if self._has_decoded:
            return f"{name}.cost was infinite for every answer that the search found"
        return (
            f"{name}.decode returned None for every state that the search looked at. The problem "
            "may have no answer, the penalties in its network may be too weak, or the search may "
            "need more sweeps or seconds"
        )


class _SelfSearching(_Annealed):
    """A subclass with the methods `attempt` and `most_usual_sweeps`, as release 0.1.0 required."""

    _problem: Any

    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        return self._problem.attempt(*attempt)

    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        return [Snapshot(find.sweeps, math.nan, find.highs) for find in self._attempt(attempt)]

    def _most_usual_sweeps(self) -> int:
        return self._problem.most_usual_sweeps()


def searchable(problem: Problem) -> Searchable:
    if isinstance(problem, Searchable):
        return problem
    has_search = hasattr(problem, "attempt") and hasattr(problem, "most_usual_sweeps")
    return _SelfSearching(problem) if has_search else _Annealed(problem)
