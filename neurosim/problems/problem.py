"""What all problems have in common, including those that users write."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Ints
from neurosim.files.contents import Array, Entries, numbered
from neurosim.model.network import Network
from neurosim.model.states import StateLike, Units, show_shape
from neurosim.problems.inputs import by_label

LARGEST_COST = 1e100  # leaves room for squares and cubes


class Find(NamedTuple):
    """The best state that an attempt has reached so far."""

    sweeps: int  # how many the attempt has played
    score: float  # lower is better; it is infinite while there is no answer
    highs: Ints  # the neurons that are high


class Problem(ABC):
    """An optimisation problem. To make your own, write `network`, `decode` and `cost`.

    `solve` and `restart` work with any subclass that has these three methods.

    For `Rooks`, `Assignment`, `TSP`, `MaxCut` and `QUBO`, an answer is an array with one number
    for each city, person, vertex or bit. It may also be a Series or a dict, which is matched to
    the problem's names by label. For your own problem, an answer may be anything but None.

    Attributes
    ----------
    shape : tuple of int
        The shape of its neurons.
    measure : str
        What its cost is called, such as "cost", "length", "cut" or "value".

    Examples
    --------
    Choose one of three things, as cheaply as possible. The neurons inhibit each other.

    >>> class Cheapest(ns.problems.Problem):
    ...     prices = np.array([3, 1, 2])
    ...     def network(self):
    ...         return ns.Network(8 * (np.eye(3) - 1), self.prices - 4, units="binary")
    ...     def decode(self, state):
    ...         return int(state.argmax()) if state.sum() == 1 else None
    ...     def cost(self, answer):
    ...         return self.prices[answer]
    >>> ns.solve(Cheapest(), seed=0).answer
    1
    """

    measure = "cost"
    _origin = ""  # what it was read from, such as "a list of pairs"
    _hint = ""  # tells of another reading of the file

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of its neurons."""
        return network_of(self).shape

    @cached_property
    def _coding(self) -> Units:
        return network_of(self)._coding

    @abstractmethod
    def network(self) -> Network:
        """A network whose states of lowest energy are the best answers."""

    @abstractmethod
    def decode(self, state: StateLike) -> Any:
        """The answer that a state stands for, or None if the state breaks a constraint.

        Parameters
        ----------
        state : array or str
            A state of `network()`. `solve` and `restart` pass a flat array in the network's units.

        Returns
        -------
        answer or None
        """

    @abstractmethod
    def cost(self, answer: Any) -> float:
        """What an answer costs. Lower is better, unless it is a cut or a maximised `QUBO`.

        Parameters
        ----------
        answer : array, Series or dict
            Or whatever your own `decode` returns.

        Returns
        -------
        float
            It is infinite if the answer uses a missing road or a forbidden pairing.
        """

    def table(self, answer: Any) -> pd.DataFrame:
        """An answer as a table, written in the problem's own names if it has any.

        Parameters
        ----------
        answer : array, Series or dict
            Or whatever your own `decode` returns.

        Returns
        -------
        DataFrame
            A row for each leg of a tour, pairing, vertex or bit, or for each item of the answer.
        """
        if getattr(answer, "ndim", 1) == 2:
            return pd.DataFrame(answer)
        if not isinstance(answer, Mapping | pd.Series):
            answer = list(answer) if pd.api.types.is_list_like(answer) else [answer]
        return pd.Series(answer).to_frame("value")

    def bits(self, state: StateLike) -> Ints:
        """A state as 0 for low and 1 for high, in the problem's shape. It helps to write `decode`.

        Parameters
        ----------
        state : array or str
            A state of `network()`.

        Returns
        -------
        ndarray
        """
        bits, size = self._coding.bits("state", self._in_neuron_order(state)), math.prod(self.shape)
        if bits.shape not in ((size,), self.shape):
            raise ValueError(
                f"state must have a value for each of the {size} neurons; got {show_shape(bits)}"
            )
        return bits.reshape(self.shape).astype(np.int64)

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
    def _caption(self) -> str:
        """The kind and the size, such as "TSP of 25 cities"."""
        return type(self).__name__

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


def network_of(problem: Problem) -> Network:
    name = f"what {type(problem).__name__}.network returns"
    return checks.instance(name, problem.network(), Network, "ns.Network(weights)")


def check_problem(problem: object) -> Problem:
    return checks.instance("problem", problem, Problem, "ns.problems.TSP(distances)")  # type: ignore[type-abstract]
