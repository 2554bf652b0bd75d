"""What all problems have in common, and what `solve` needs of one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Bits, Ints
from neurosim.files.contents import Array, Entries, numbered
from neurosim.model.network import Network
from neurosim.model.states import State, StateLike, Units, show_shape
from neurosim.problems.inputs import by_label

LARGEST_COST = 1e100  # leaves room for squares and cubes
_LONGEST_ATTEMPT = 10**7


class Find(NamedTuple):
    """The best state that an attempt has reached so far."""

    sweeps: int  # how many the attempt has played
    score: float  # lower is better; it is infinite while there is no answer
    highs: Ints  # the neurons that are high


class Problem(ABC):
    """An optimisation problem: one of `Rooks`, `Assignment`, `TSP`, `MaxCut` and `QUBO`.

    An answer is an array with one number for each city, person, vertex or bit. It may also be a
    Series or a dict, which is matched to the problem's names by label.

    Attributes
    ----------
    shape : tuple of int
        The shape of its neurons.
    measure : str
        What its cost is called: "cost", "length", "cut" or "value".

    Examples
    --------
    >>> problem = ns.problems.Assignment([[1, 2], [3, 5]])
    >>> answer = problem.decode("0110")
    >>> answer.tolist(), problem.cost(answer)
    ([1, 0], 5.0)
    """

    shape: tuple[int, ...]
    measure = "cost"
    _coding: Units
    _origin = ""  # what it was read from, such as "a list of pairs"
    _hint = ""  # tells of another reading of the file
    _least_score = -np.inf  # no answer can be better than one with this score
    _shortest_attempt = 1  # in sweeps
    _growth = 1.4  # each attempt is this many times longer than the one before

    @abstractmethod
    def network(self) -> Network:
        """A network whose states of lowest energy are the best answers."""

    @abstractmethod
    def decode(self, state: StateLike) -> Ints | None:
        """The answer that a state stands for, or None if the state breaks a constraint.

        Parameters
        ----------
        state : array or str
            A state of `network()`.

        Returns
        -------
        ndarray or None
        """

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

    @abstractmethod
    def cost(self, answer: ArrayLike) -> float:
        """The total cost, the length of the tour, the value of x'Qx, or the weight of the cut.

        Parameters
        ----------
        answer : array, Series or dict

        Returns
        -------
        float
            It is infinite if the answer uses a missing road or a forbidden pairing.
        """

    @abstractmethod
    def table(self, answer: ArrayLike) -> pd.DataFrame:
        """An answer written in the problem's own names.

        Parameters
        ----------
        answer : array, Series or dict

        Returns
        -------
        DataFrame
            A row for each leg of a tour, each pairing, each vertex or each bit.
        """

    def costs_of(self, states: Iterable[StateLike]) -> Any:
        """The cost of the answer that each state stands for.

        Parameters
        ----------
        states : list, array or DataFrame
            One state in each row, as `Run.states` gives them.

        Returns
        -------
        ndarray
            With NaN for each state that breaks a constraint.
        """
        if isinstance(states, pd.DataFrame):
            columns = pd.Series(range(states.shape[1]), states.columns)
            states = states.to_numpy()[:, self._in_neuron_order(columns)]
        answers = map(self.decode, states)
        return np.array([np.nan if answer is None else self.cost(answer) for answer in answers])

    def __repr__(self) -> str:
        return f"<{self._summary}>"

    @property
    @abstractmethod
    def _caption(self) -> str:
        """The kind and the size, such as "TSP of 25 cities"."""

    @property
    def _summary(self) -> str:
        return f"{self._caption}, from {self._origin}" if self._origin else self._caption

    def _read_from(self, content: Array | Entries) -> Self:
        self._origin = content.origin
        self._hint = content.hint if isinstance(content, Array) else ""
        return self

    def _in_neuron_order(self, state: Any) -> Any:
        """The labels of a state are the neurons' numbers, or else the names of the variables."""
        if not isinstance(state, pd.Series):
            return state
        numbers = numbered(math.prod(self.shape), 0)
        has_names = len(self.shape) == 1 and set(map(str, state.index)) != set(numbers)
        return by_label("state", state, getattr(self, "names", numbers) if has_names else numbers)

    # What follows serves `solve`.

    @abstractmethod
    def _attempt(self, seed: int, length: int, until: int) -> Iterator[Find]:
        """Play the first `until` sweeps of one annealing run that lasts for `length` sweeps.

        It reports often. What it has found after a given sweep does not depend on `until`.
        """

    @abstractmethod
    def _most_usual_sweeps(self) -> int:
        """More than enough for a small problem, and a few seconds of work for a large one."""

    def _attempt_lengths(self) -> Iterator[int]:
        length = float(self._shortest_attempt)
        while True:
            yield round(length)
            length = min(length * self._growth, _LONGEST_ATTEMPT)

    def _usual_sweeps(self) -> int:
        """The default budget. It covers whole attempts, because half of one is worth little."""
        most = max(self._most_usual_sweeps(), self._shortest_attempt)
        return max(takewhile(most.__ge__, accumulate(self._attempt_lengths())))

    def _bits(self, state: StateLike) -> Bits:
        bits, size = self._coding.bits("state", self._in_neuron_order(state)), math.prod(self.shape)
        if bits.shape not in ((size,), self.shape):
            raise ValueError(
                f"state must have a value for each of the {size} neurons; got {show_shape(bits)}"
            )
        return bits.reshape(self.shape)


def check_problem(problem: object) -> Problem:
    return checks.instance("problem", problem, Problem, "ns.problems.TSP(distances)")  # type: ignore[type-abstract]
