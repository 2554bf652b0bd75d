"""`solve`: longer and longer annealing attempts, until the budget is spent.

The seed alone decides the attempts and their lengths. The budget only says where that sequence
stops. That is why a timed solve can be repeated, on any number of threads.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Ints
from neurosim.discrete import seeds
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, AnyLinks, check_links
from neurosim.model.states import State
from neurosim.problems.own import searchable
from neurosim.problems.problem import Find, Problem, check_problem
from neurosim.problems.searchable import Attempt, Searchable, Snapshot
from neurosim.studies.workers import count_workers, have_finished

_REPORT_EVERY = 0.1  # seconds
_MOST_HISTORY_NEURONS = 20_000_000  # high neurons, in all the snapshots of a history


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """What `solve` returns: the best state that the neurons reached, and its answer.

    `solve(problem, sweeps=solution.sweeps, seed=solution.seed)` gives the same solution again,
    if it also gets the same `clock` and `links`.

    Attributes
    ----------
    problem : Problem
    seed : int
    sweeps : int
        The number of sweeps made, over all attempts.
    seconds : float
        How long the search went on after its first sweep.

    Examples
    --------
    >>> costs = pd.DataFrame([[9, 2], [6, 4]], index=["Ann", "Bo"], columns=["cook", "wash"])
    >>> solution = ns.solve(ns.problems.Assignment(costs), seed=0)
    >>> solution.answer.tolist(), solution.cost
    ([1, 0], 8.0)
    >>> solution.table
      person  task  cost
    0    Ann  wash   2.0
    1     Bo  cook   6.0
    """

    problem: Problem
    seed: int
    sweeps: int
    seconds: float
    _active_neurons: Ints
    _searched: Searchable
    _attempt: Attempt  # the one that found the answer

    def _state_of(self, highs: Ints) -> State:
        bits = np.zeros(math.prod(self._searched.shape), np.int8)
        bits[highs] = 1
        return self._searched._coding.values(bits)

    @cached_property
    def state(self) -> State:
        """The state of `problem.network()` that stands for the answer."""
        return checks.read_only(self._state_of(self._active_neurons))

    @property
    def valid(self) -> bool:
        """Whether the state meets the problem's constraints."""
        return self.problem.decode(self.state.copy()) is not None

    @cached_property
    def answer(self) -> Any:
        """What `problem.decode` makes of the state, such as the cities in order."""
        answer = self.problem.decode(self.state.copy())
        assert answer is not None, "a search keeps only states that are answers"
        return checks.read_only(answer.copy()) if isinstance(answer, np.ndarray) else answer

    @cached_property
    def cost(self) -> float:
        """The answer's cost; for `MaxCut` it is the weight of the cut, and larger is better."""
        return self._searched.cost(self.answer)

    @property
    def table(self) -> pd.DataFrame:
        """The answer as a table, with the names that the problem uses."""
        return self.problem.table(self.answer)

    def _search_history(self, most: int = 400) -> list[Snapshot]:
        """Play the successful attempt again, and list up to `most` of its states, to the answer."""
        most = max(2, min(most, _MOST_HISTORY_NEURONS // (1 + len(self._active_neurons))))
        seen = self._searched._history(self._attempt, self._active_neurons, most)
        count = min(most, len(seen))
        kept = [seen[k * (len(seen) - 1) // max(1, count - 1)] for k in range(count)]
        costs = self._searched.costs_of(self._state_of(snapshot.highs) for snapshot in kept)
        return [
            snapshot._replace(highs=np.sort(snapshot.highs), cost=float(cost))
            for snapshot, cost in zip(kept, costs, strict=True)
        ]

    def __repr__(self) -> str:
        return (
            f"<Solution to {self.problem._caption}: {self.problem.measure} "
            f"{self.cost:.12g}, sweeps={self.sweeps}, seed={self.seed}>"
        )

    def _repr_html_(self) -> str:
        facts = {self.problem.measure: f"{self.cost:.12g}", "seconds": round(self.seconds, 2)}
        facts |= {"sweeps": str(self.sweeps), "seed": str(self.seed)}
        return display.card(f"Solution to {self.problem._caption}", facts, self.table)


class _Search:
    """Hands out the attempts to threads in order, and collects what they find.

    An attempt counts only if all attempts before it have finished. The result is therefore one that
    a single thread would have reached too.
    """

    def __init__(self, problem: Searchable, seed: int, budget: float) -> None:
        self._problem, self._seed, self._budget = problem, seed, budget
        self._started: list[Attempt] = []
        self._finds: dict[int, Find] = {}
        self._lock, self._attempts = threading.Lock(), self._plan()
        self.first_report = math.inf  # its time; any compiling is over by then
        self.is_stopped = False

    def _plan(self) -> Iterator[tuple[int, Attempt]]:
        spent = 0
        for number, length in enumerate(self._problem._attempt_lengths()):
            if spent >= self._budget:
                return
            seed = int(seeds.derive(self._seed, number + 1)[-1])
            self._started.append(Attempt(seed, length, int(min(length, self._budget - spent))))
            yield number, self._started[-1]
            spent += length

    def work(self) -> None:
        while not self.is_stopped:
            with self._lock:
                number, attempt = next(self._attempts, (-1, None))
            if attempt is None:
                return
            for find in self._problem._attempt(attempt):
                self._finds[number] = find
                if not number:
                    self.first_report = min(self.first_report, time.perf_counter())
                    self.is_stopped |= find.score <= self._problem._least_score
                if self.is_stopped:
                    return

    def best(self) -> tuple[Find, Attempt]:
        """The best result of the attempts that count, with the total of their sweeps.

        It also returns the attempt that found it, as far as that was played.
        """
        results: list[tuple[Find, Attempt]] = []
        for number, attempt in enumerate(self._started[:]):
            if (find := self._finds.get(number)) is not None:
                results.append((find, attempt._replace(until=find.sweeps)))
            if find is None or find.sweeps < attempt.length:
                break
        best, attempt = min(results, key=lambda result: result[0].score)
        return best._replace(sweeps=sum(find.sweeps for find, _ in results)), attempt


def solve(
    problem: Problem,
    *,
    seconds: float | None = None,
    sweeps: int | None = None,
    seed: int | None = None,
    jobs: int = 1,
    clock: Clock | None = None,
    links: AnyLinks = INSTANT,
    progress: Callable[[Solution], object] | None = None,
) -> Solution:
    """Search for a problem's best answer by simulated annealing, with restarts.

    The neurons change one at a time. Tours and assignments use rejection-free Monte Carlo. The
    answer always meets the constraints, but there is no proof that it is the optimum.

    Parameters
    ----------
    problem : Problem
        `Rooks`, `Assignment`, `TSP`, `MaxCut`, `QUBO`, or your own subclass of `Problem`.
    seconds : float, optional
        A time limit. It counts from the first sweep, so time spent on compiling is not included.
    sweeps : int, optional
        A limit on the work. If both limits are given, the search stops at the first one that it
        reaches. With neither, it takes up to a few seconds, or about 15 s for over 120 cities.
    seed : int, optional
        By default a new one, which the solution keeps.
    jobs : int
        The number of threads, or -1 for all cores. For the same sweeps it never changes the result.
    clock, links
        As for `anneal`, and only for `MaxCut` and `QUBO`. The default clock is `Sweep()`. A sweep
        of the budget is one unit of time.
    progress : function, optional
        It is called with the best `Solution` so far: ten times a second, at the end, and on Ctrl-C.

    Returns
    -------
    Solution

    Raises
    ------
    ValueError
        If the search finds no answer with a finite cost.

    Examples
    --------
    >>> corners = ns.problems.TSP.from_coordinates([(0, 0), (3, 4), (3, 0), (0, 4)])
    >>> ns.solve(corners, seed=0).cost
    14.0
    """
    searched = searchable(check_problem(problem))._with_timing(clock, check_links(links))
    root, threads = seeds.resolve_seed(seed), count_workers(jobs)
    allowed = math.inf if seconds is None else checks.number("seconds", seconds, positive=True)
    if sweeps is not None:
        budget: float = checks.whole_number("sweeps", sweeps, least=1)
    else:
        budget = searched._usual_sweeps() if seconds is None else math.inf
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function; got {checks.show(progress)}")
    search = _Search(searched, root, budget)

    def so_far() -> Solution | None:
        (best, attempt), seconds = search.best(), time.perf_counter() - search.first_report
        if best.score == math.inf:
            return None
        return Solution(problem, root, best.sweeps, seconds, best.highs, searched, attempt)

    def report() -> None:
        if progress and search.first_report < math.inf and (solution := so_far()):
            progress(solution)

    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(search.work) for _ in range(threads)]
            while (left := search.first_report + allowed - time.perf_counter()) > 0:
                if have_finished(workers, min(left, allowed, _REPORT_EVERY)):
                    break
                report()
        except KeyboardInterrupt:
            report()
            raise
        finally:
            search.is_stopped = True
    for worker in workers:
        worker.result()
    report()
    if (solution := so_far()) is None or solution.cost == math.inf:
        raise ValueError(searched._why_no_answer)
    return solution
