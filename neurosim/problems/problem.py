"""What all problems have in common, and what `solve` needs of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Bits, Ints
from neurosim.model.network import Network
from neurosim.model.states import StateLike, Units, show_shape

LARGEST_COST = 1e100  # leaves room for squares and cubes
_LONGEST_ATTEMPT = 10**7


class Find(NamedTuple):
    """The best state of an attempt so far."""

    sweeps: int  # played
    score: float  # lower is better; infinite while there is no answer
    highs: Ints  # the neurons that are high


class Problem(ABC):
    """One of `Rooks`, `Assignment`, `TSP`, `MaxCut` and `QUBO`."""

    shape: tuple[int, ...]  # of its neurons
    coding: Units
    measure = "cost"  # what `cost` is called
    least_score = -np.inf  # an answer with this score cannot be bettered
    shortest_attempt, growth = 1, 1.4  # in sweeps; and how much longer each next one is

    @abstractmethod
    def network(self) -> Network:
        """A network whose lowest energies are the best answers."""

    @abstractmethod
    def decode(self, state: StateLike) -> Ints | None:
        """The answer that a state stands for, or None if it breaks a constraint."""

    @abstractmethod
    def cost(self, answer: ArrayLike) -> float:
        """What an answer costs; for `MaxCut`, what it gains."""

    @abstractmethod
    def table(self, answer: ArrayLike) -> pd.DataFrame:
        """An answer in the problem's own names."""

    def costs_of(self, states: Iterable[StateLike]) -> Any:
        """The cost of each state's answer as an array, with NaN for a state that has none."""
        answers = map(
            self.decode, states.to_numpy() if isinstance(states, pd.DataFrame) else states
        )
        return np.array([np.nan if answer is None else self.cost(answer) for answer in answers])

    # What follows serves `solve`.

    @property
    def caption(self) -> str:
        return repr(self).strip("<>")

    @abstractmethod
    def attempt(self, seed: int, length: int, until: int) -> Iterator[Find]:
        """Play the first `until` sweeps of one cooling that lasts for `length`.

        It reports often, and what it has found after a sweep does not depend on `until`.
        """

    @abstractmethod
    def most_usual_sweeps(self) -> int:
        """Ample for a small problem, and some seconds' work for a large one."""

    def attempt_lengths(self) -> Iterator[int]:
        length = float(self.shortest_attempt)
        while True:
            yield round(length)
            length = min(length * self.growth, _LONGEST_ATTEMPT)

    def usual_sweeps(self) -> int:
        """The default budget. It ends with an attempt, as half of one is worth little."""
        most = max(self.most_usual_sweeps(), self.shortest_attempt)
        return max(takewhile(most.__ge__, accumulate(self.attempt_lengths())))

    def bits(self, state: StateLike) -> Bits:
        bits, size = self.coding.bits("state", state), int(np.prod(self.shape))
        if bits.shape not in ((size,), self.shape):
            raise ValueError(
                f"state must have a value for each of the {size} neurons; got {show_shape(bits)}"
            )
        return bits.reshape(self.shape)


def check_problem(problem: object) -> Problem:
    return checks.instance("problem", problem, Problem, "ns.problems.TSP(distances)")  # type: ignore[type-abstract]


def names_of(name: str, given: Iterable[object] | None, count: int) -> Sequence[str]:
    """The user's names as text, or else the numbers from 0."""
    names = tuple(map(str, range(count) if given is None else given))
    if len(names) != count:
        raise ValueError(f"{name} must hold {count} names; got {len(names)}")
    return names


def in_one_order(table: Any) -> tuple[Any, Any]:
    """A square table, and its names if it is a DataFrame, whose columns may come in any order."""
    index, columns = axes_of(table)
    if index is not None and set(index) == set(columns) and not index.equals(columns):
        table = table[list(index)]
    return table, index


def axes_of(table: Any) -> tuple[Any, Any]:
    """The names of the rows and of the columns, if it is a DataFrame."""
    return (
        (table.index, table.columns) if hasattr(table, "iloc") and table.ndim == 2 else (None, None)
    )
