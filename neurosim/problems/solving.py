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

import numpy as np
import pandas as pd

from neurosim._support import checks, display
from neurosim._support.arrays import Ints
from neurosim.discrete import seeds
from neurosim.model.states import State
from neurosim.problems.problem import Find, Problem, check_problem
from neurosim.studies.workers import count_workers, have_finished

_REPORT_EVERY = 0.1  # seconds


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """What `solve` returns: the best state that the neurons reached, and its answer.

    `solve(problem, sweeps=solution.sweeps, seed=solution.seed)` gives the same solution again.

    Attributes
    ----------
    problem : Problem
    seed : int
    sweeps : int
        The number of sweeps made, over all attempts.
    seconds : float
        How long the search went on after it had its first answer.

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

    @cached_property
    def state(self) -> State:
        """The state of `problem.network()` that stands for the answer."""
        bits = np.zeros(math.prod(self.problem.shape), np.int8)
        bits[self._active_neurons] = 1
        return checks.read_only(self.problem._coding.values(bits))

    @property
    def valid(self) -> bool:
        """Whether the state meets the problem's constraints."""
        return self.problem.decode(self.state) is not None

    @cached_property
    def answer(self) -> Ints:
        """The cities in order, a task for each person, a side for each vertex, or the bits."""
        answer = self.problem.decode(self.state)
        assert answer is not None, "every attempt ends on an answer"
        return checks.read_only(answer)

    @cached_property
    def cost(self) -> float:
        """The answer's cost; for `MaxCut` it is the weight of the cut, and larger is better."""
        return self.problem.cost(self.answer)

    @property
    def table(self) -> pd.DataFrame:
        """The answer as a table, with the names that the problem uses."""
        return self.problem.table(self.answer)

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

    def __init__(self, problem: Problem, seed: int, budget: float) -> None:
        self._problem, self._seed, self._budget = problem, seed, budget
        self._lengths: list[int] = []
        self._finds: dict[int, Find] = {}
        self._lock, self._attempts = threading.Lock(), self._plan()
        self.first_answer = math.inf  # the time at which it was found
        self.is_stopped = False

    def _plan(self) -> Iterator[tuple[int, int, int]]:
        spent = 0
        for number, length in enumerate(self._problem._attempt_lengths()):
            if spent >= self._budget:
                return
            self._lengths.append(length)
            yield number, length, int(min(length, self._budget - spent))
            spent += length

    def work(self) -> None:
        while not self.is_stopped:
            with self._lock:
                number, length, until = next(self._attempts, (-1, 0, 0))
            if not length:
                return
            seed = int(seeds.derive(self._seed, number + 1)[-1])
            for find in self._problem._attempt(seed, length, until):
                self._finds[number] = find
                if not number and find.score < math.inf:
                    self.first_answer = min(self.first_answer, time.perf_counter())
                    self.is_stopped |= find.score <= self._problem._least_score
                if self.is_stopped:
                    return

    def best(self) -> Find:
        """The best result of the attempts that count, with the total of their sweeps."""
        finds: list[Find] = []
        for number, length in enumerate(self._lengths[:]):
            if number in self._finds:
                finds.append(self._finds[number])
            if len(finds) == number or finds[-1].sweeps < length:
                break
        best = min(finds, key=lambda find: find.score)
        return best._replace(sweeps=sum(find.sweeps for find in finds))


def solve(
    problem: Problem,
    *,
    seconds: float | None = None,
    sweeps: int | None = None,
    seed: int | None = None,
    jobs: int = 1,
    progress: Callable[[Solution], object] | None = None,
) -> Solution:
    """Search for a problem's best answer by simulated annealing, with restarts.

    The neurons change one at a time. Tours and assignments use rejection-free Monte Carlo. The
    answer always meets the constraints, but there is no proof that it is the optimum.

    Parameters
    ----------
    problem : Rooks, Assignment, TSP, MaxCut or QUBO
    seconds : float, optional
        A time limit. It counts from the first answer, so time spent on compiling is not included.
    sweeps : int, optional
        A limit on the work. If both limits are given, the search stops at the first one that it
        reaches. With neither, it takes up to a few seconds, or half a minute for over 120 cities.
    seed : int, optional
        By default a new one, which the solution keeps.
    jobs : int
        The number of threads, or -1 for all cores. For the same sweeps it never changes the result.
    progress : function, optional
        It is called with the best `Solution` so far: ten times a second, at the end, and on Ctrl-C.

    Returns
    -------
    Solution

    Examples
    --------
    >>> corners = ns.problems.TSP.from_coordinates([(0, 0), (3, 4), (3, 0), (0, 4)])
    >>> ns.solve(corners, seed=0).cost
    14.0
    """
    check_problem(problem)
    root, threads = seeds.resolve_seed(seed), count_workers(jobs)
    allowed = math.inf if seconds is None else checks.number("seconds", seconds, positive=True)
    if sweeps is not None:
        budget: float = checks.whole_number("sweeps", sweeps, least=1)
    else:
        budget = problem._usual_sweeps() if seconds is None else math.inf
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function; got {checks.show(progress)}")
    search = _Search(problem, root, budget)

    def so_far() -> Solution:
        best, seconds = search.best(), time.perf_counter() - search.first_answer
        return Solution(problem, root, best.sweeps, seconds, best.highs)

    def report() -> None:
        if progress and search.first_answer < math.inf:
            progress(so_far())

    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(search.work) for _ in range(threads)]
            while (left := search.first_answer + allowed - time.perf_counter()) > 0:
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
    if (solution := so_far()).cost == math.inf:
        raise ValueError(
            f"every answer found for the {problem._caption} needs a missing road or a forbidden "
            "pairing. There may be no other answer, or a longer search may find one"
        )
    return solution
