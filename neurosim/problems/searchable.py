"""What `solve` needs of a problem: attempts that it can play, cut short, and play again."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple, Self

from numpy.typing import ArrayLike

from neurosim._support.arrays import Ints
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.states import State
from neurosim.problems.problem import Find, Problem

_LONGEST_ATTEMPT = 10**7


class Attempt(NamedTuple):
    """The first `until` sweeps of one annealing run that lasts for `length` sweeps."""

    seed: int
    length: int
    until: int


class Snapshot(NamedTuple):
    """A state that the neurons had during an attempt."""

    sweeps: float  # from the start of the attempt
    temperature: float
    highs: Ints  # the neurons that are high
    cost: float = math.nan  # it stays NaN if the state is no answer
    pieces: int = 0  # if a small board found this tour, the number of pieces on it


def spread_evenly(last: int, count: int) -> list[int]:
    """Up to `count` whole numbers above 0, the last of which is `last`."""
    return sorted({-(-last * part // count) for part in range(1, count + 1)})


class Searchable(Problem):
    """A problem that brings its own way of annealing."""

    _least_score = -math.inf  # no answer can be better than one with this score
    _shortest_attempt = 1  # in sweeps
    _growth = 1.4  # each attempt is this many times longer than the one before

    @abstractmethod
    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        """Play an attempt, and report often.

        What it has found after a given sweep does not depend on `attempt.until`.
        """

    @abstractmethod
    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        """Play an attempt again, and look at its state about `looks` times.

        The list ends when the attempt reaches its best state, whose high neurons are `answer`.
        """

    @abstractmethod
    def _most_usual_sweeps(self) -> int:
        """More than enough for a small problem, and a few seconds of work for a large one."""

    def _with_timing(self, clock: Clock | None, links: AnyLinks) -> Self:
        """The same problem, to be searched on this clock and these links."""
        if clock is not None or links != INSTANT:
            name = "links" if clock is None else "clock"
            raise ValueError(
                f"solve takes {name} only for MaxCut and QUBO, in which every state is an answer. "
                f"For another problem, use ns.anneal(problem.network(), {name}=...)"
            )
        return self

    def _attempt_lengths(self) -> Iterator[int]:
        length = float(self._shortest_attempt)
        while True:
            yield round(length)
            length = min(length * self._growth, _LONGEST_ATTEMPT)

    def _usual_sweeps(self) -> int:
        """The default budget. It covers whole attempts, because half of one is worth little."""
        most = max(self._most_usual_sweeps(), self._shortest_attempt)
        return max(takewhile(most.__ge__, accumulate(self._attempt_lengths())))

    @property
    def _why_no_answer(self) -> str:
        """The message for a search that has found nothing of finite cost."""
        return (
            f"every answer found for the {self._caption} needs a missing road or a forbidden "
            "pairing. There may be no other answer, or a longer search may find one"
        )


class BuiltIn(Searchable):
    """One of the problems that come with the package."""

    @abstractmethod
    def encode(self, answer: ArrayLike) -> State:
        """The state that stands for an answer.

        Parameters
        ----------
        answer : array, Series or dict

        Returns
        -------
        ndarray
            A flat state of `network()`.
        """
