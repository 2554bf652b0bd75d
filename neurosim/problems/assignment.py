"""People to tasks at the least cost, and its special case with no costs: rooks on a board."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats, Ints
from neurosim.engines.boards import BoardRun
from neurosim.kernels.vectorised.boards import Costs
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike
from neurosim.model.temperature import Geometric
from neurosim.problems import boards
from neurosim.problems.formats import MAX_SIDE, read_costs
from neurosim.problems.problem import Find, Problem, axes_of, names_of
from neurosim.results.storage import PathLike

# Temperature, inhibition in rows and in columns, and their rates; see `boards.stages`.
_FIRST, _LAST = (0.3, 2.4, 2.4, 0.6, 0.6), (0.01, 0.2, 0.2, 0.02, 0.02)
_USUAL_SPREAD = 8  # the largest step of an ordinary table, in typical steps
_MOST_SPREAD = 1000  # the start is at most this many times hotter than usual
_HOTTEST = 16  # a hotter start enlarges the unit instead, because a board's weights are limited


class _Matching(Problem):
    coding = UNITS["binary"]
    costs: Floats
    _meaning: str

    def decode(self, state: StateLike) -> Ints | None:
        return boards.columns_taken(self.bits(state))

    def _board(self, answer: ArrayLike) -> Bits:
        return boards.board_of("answer", answer, self.shape, self._meaning)

    def encode(self, answer: ArrayLike) -> State:
        """The state that stands for an answer."""
        return self.coding.values(self._board(answer).ravel())

    def cost(self, answer: ArrayLike) -> float:
        return float(self.costs[self._board(answer) == 1].sum())

    def attempt(self, seed: int, length: int, until: int) -> Iterator[Find]:
        # The kernel fills every one of its columns, so those are the shorter side.
        neurons = np.arange(self.costs.size).reshape(self.shape)
        neurons = neurons.T if self.shape[0] > self.shape[1] else neurons
        cells, no_steps = self.costs.ravel()[neurons], np.empty((0, 0))
        felt, first, last = _search_scales(cells)
        run = BoardRun(Costs(cells, no_steps, False), Costs(felt, no_steps, False), seed)
        course = boards.stages(first, last, self.shape[0] == self.shape[1])
        for sweeps in boards.cool(run, course, length, until):
            yield Find(sweeps, run.least, neurons[np.arange(len(cells)), run.best])

    def most_usual_sweeps(self) -> int:
        return min(1000, boards.affordable_sweeps(max(self.shape)))


def _search_scales(cells: Floats) -> tuple[Floats, Floats, Floats]:
    """The reduced costs that the neurons feel, and the first and last settings of the cooling.

    The unit is the typical step from a best choice to the next. If some rows have far larger
    steps, the cooling starts hot enough for those rows too.
    """
    excess = cells - cells.min(axis=1, keepdims=True)
    if len(cells) == cells.shape[1]:
        excess -= excess.min(axis=0)
    steps = np.sort(np.where(excess > 0, excess, np.inf), axis=1)[:, :3]
    steps = steps[np.isfinite(steps)]
    typical, largest = (np.median(steps), steps.max()) if len(steps) else (1, 1)
    # On an oblong board the cheap lines may be too few, so that dear ones must be used.
    largest = max(largest, np.sort(excess.min(axis=0))[len(cells) - 1])
    hottest = np.clip(largest / _USUAL_SPREAD, typical, _MOST_SPREAD * typical)
    unit = max(typical, hottest / _HOTTEST)
    return excess / unit, np.multiply(_FIRST, hottest / unit), np.multiply(_LAST, typical / unit)


class Rooks(_Matching):
    """Place `n` rooks so that none attacks another. An answer gives each row's column."""

    least_score = 0
    _meaning = "give each row a column of its own"

    def __init__(self, n: int) -> None:
        side = checks.whole_number("n", n, least=1, most=MAX_SIDE)
        self.shape = (side, side)
        self.costs = np.broadcast_to(0.0, self.shape)

    def __repr__(self) -> str:
        return f"Rooks({self.shape[0]})"

    def network(self) -> Network:
        """A 0/1 neuron per square, weights of -2 along rows and columns, and thresholds of -1."""
        return boards.board_network(boards.penalties(self.shape, 2, 2), 1, self.shape)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        rows, columns = np.nonzero(self._board(answer))
        return pd.DataFrame({"row": rows, "column": columns})


class Assignment(_Matching):
    """Give each person a task of their own, at the least total cost.

    Parameters
    ----------
    costs : (people, tasks) array or DataFrame
        Any real numbers; negate them to maximise. If the two counts differ, the smaller side is
        matched in full. An answer gives each person's task, or -1 for none.
    people, tasks : names, optional
        By default those of a DataFrame, or the numbers from 0.
    """

    _meaning = "give each person a task of their own (or -1, if there are too few)"

    def __init__(
        self,
        costs: ArrayLike,
        *,
        people: Iterable[object] | None = None,
        tasks: Iterable[object] | None = None,
    ) -> None:
        self.costs = boards.cost_table("costs", costs)
        self.shape = self.costs.shape
        index, columns = axes_of(costs)
        self.people = names_of("people", index if people is None else people, self.shape[0])
        self.tasks = names_of("tasks", columns if tasks is None else tasks, self.shape[1])

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From a table with a row per person, or from a file of the OR-Library."""
        costs, people, tasks = read_costs(path)
        return cls(costs, people=people, tasks=tasks)

    def __repr__(self) -> str:
        return f"<Assignment of {self.shape[0]:,} x {self.shape[1]:,}>"

    def _network(self, costs: Floats, penalty: float, tie: str) -> Network:
        penalty = checks.number("penalty", penalty, positive=True)
        weights = boards.penalties(self.shape, 2 * penalty, 2 * penalty)
        return boards.board_network(weights, penalty - costs, self.shape, tie=tie)

    def network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """A 0/1 neuron per person and task: weights of -2M along rows and columns, and a bias of M
        less the cost, counted from the lowest cost.

        By default the `penalty` M is just above the range of the costs. Then the stable states are
        exactly the assignments, and the lowest are the cheapest.
        """
        costs = self.costs - self.costs.min()
        if penalty is None:
            penalty = boards.margin_over(costs.max())
        return self._network(costs, penalty, tie)

    def _course_costs(self) -> tuple[Floats, float]:
        costs = self.costs - min(0, self.costs.min())
        return costs, float(costs.max()) or 1.0

    def course_network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """The classic weights: -2M and a bias of M less the cost, with negative costs raised to 0.

        By default the `penalty` M is mx, the largest cost. A cell that costs as much has no bias,
        so a board that lacks it can tie with the best. Any larger M is safe.
        """
        costs, largest = self._course_costs()
        return self._network(costs, largest if penalty is None else penalty, tie)

    def course_schedule(self, every: float = 1, stop: float | None = None) -> Geometric:
        """The classic cooling: from mx, by a factor of 0.97 after `every` units of time."""
        return Geometric(self._course_costs()[1], 0.97, every, stop)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        people, tasks = np.argwhere(self._board(answer)).T.tolist()
        names = {"person": [self.people[k] for k in people], "task": [self.tasks[k] for k in tasks]}
        return pd.DataFrame(names).assign(cost=self.costs[people, tasks])
