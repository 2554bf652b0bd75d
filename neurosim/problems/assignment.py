"""The assignment problem, and its special case without costs: rooks on a chessboard."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.engines.boards import BoardRun
from neurosim.files.costs import read_costs
from neurosim.files.limits import MAX_SIDE
from neurosim.files.loading import Readable
from neurosim.files.options import Options
from neurosim.kernels.vectorised.boards import Costs, Stage
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike
from neurosim.model.temperature import Geometric
from neurosim.problems import boards, inputs
from neurosim.problems.problem import Find
from neurosim.problems.searchable import Attempt, BuiltIn, Snapshot

# Temperature, inhibition in rows and in columns, and their rates; see `boards.stages`.
_FIRST, _LAST = (0.3, 2.4, 2.4, 0.6, 0.6), (0.01, 0.2, 0.2, 0.02, 0.02)
_USUAL_SPREAD = 8  # the largest step of an ordinary table, in typical steps
_MOST_SPREAD = 1000  # the start is at most this many times hotter than usual
_HOTTEST = 16  # a hotter start enlarges the unit instead, because a board's weights are limited


class _Matching(BuiltIn):
    _coding = UNITS["binary"]
    costs: Floats
    allowed: Flags
    _meaning: str  # completes "an answer must ..."

    def decode(self, state: StateLike) -> Ints | None:
        return boards.columns_taken(self.bits(state))

    def _board(self, answer: ArrayLike) -> Bits:
        return boards.board_of("answer", answer, self.shape, self._meaning)

    def encode(self, answer: ArrayLike) -> State:
        return self._coding.values(self._board(answer).ravel())

    def cost(self, answer: ArrayLike) -> float:
        taken = self._board(answer) == 1
        return float(self.costs[taken].sum()) if self.allowed[taken].all() else np.inf

    def _prepare(self, seed: int) -> tuple[BoardRun, list[Stage], Ints, float]:
        """A run, its stages, the neuron in each of its columns and rows, and its unit of cost."""
        # The kernel fills every one of its columns, so its columns must be the shorter side.
        neurons = np.arange(self.costs.size).reshape(self.shape)
        neurons = neurons.T if self.shape[0] > self.shape[1] else neurons
        cells, no_steps = self.costs.ravel()[neurons], np.empty((0, 0))
        felt, first, last, unit = _search_scales(cells)
        run = BoardRun(Costs(cells, no_steps, False), Costs(felt, no_steps, False), seed)
        return run, boards.stages(first, last, self.shape[0] == self.shape[1]), neurons, unit

    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        run, stages, neurons, _ = self._prepare(attempt.seed)
        for sweeps in boards.cool(run, stages, attempt.length, attempt.until):
            yield Find(sweeps, run.least, neurons[np.arange(len(neurons)), run.best])

    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        run, stages, neurons, unit = self._prepare(attempt.seed)
        return [
            Snapshot(look.sweeps, look.temperature * unit, neurons[look.columns, look.rows])
            for look in boards.watch(run, stages, attempt.length, attempt.until, looks)
        ]

    def _most_usual_sweeps(self) -> int:
        return min(1000, boards.affordable_sweeps(max(self.shape)))


def _search_scales(cells: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The reduced costs that the neurons feel, the cooling's first and last settings, and a unit.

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
    first, last = np.multiply(_FIRST, hottest / unit), np.multiply(_LAST, typical / unit)
    return excess / unit, first, last, unit


class Rooks(_Matching):
    """The rooks problem: place `n` rooks on a board so that none attacks another.

    An answer gives the column of the rook in each row.

    Parameters
    ----------
    n : int
        The side of the board, from 1 to 1,000.

    Examples
    --------
    >>> rooks = ns.problems.Rooks(3)
    >>> rooks.decode("010100001").tolist()
    [1, 0, 2]
    >>> rooks.decode("110000001") is None
    True
    """

    _least_score = 0
    _meaning = "give each row a column of its own"

    def __init__(self, n: int) -> None:
        side = checks.whole_number("n", n, least=1, most=MAX_SIDE)
        self.shape = (side, side)
        self.costs = np.broadcast_to(0.0, self.shape)
        self.allowed = np.broadcast_to(True, self.shape)

    @property
    def _caption(self) -> str:
        return f"Rooks({self.shape[0]})"

    def __repr__(self) -> str:
        return self._caption

    def network(self) -> Network:
        """A 0/1 neuron per square, weights of -2 along rows and columns, and thresholds of -1."""
        return boards.board_network(boards.penalties(self.shape, 2, 2), 1, self.shape)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        rows, columns = np.nonzero(self._board(answer))
        return pd.DataFrame({"row": rows, "column": columns})


class Assignment(_Matching):
    """The linear assignment problem: give each person a different task, at the least total cost.

    An answer gives each person's task, by its number or its name. If there are more people than
    tasks, every task is given out, and the other people have the task -1.

    Parameters
    ----------
    costs : (people, tasks) array or DataFrame
        Any real numbers; negate them to maximise. `np.inf` forbids a pairing. A DataFrame is
        understood as a file is, so it may have a column of IDs, or rows of `worker, task, cost`.
    people, tasks : list of names, optional
        By default those of a DataFrame, or else the numbers from 0.

    Attributes
    ----------
    costs : (people, tasks) array
        A forbidden pairing has a finite cost here, which is too large for any good answer.
    allowed : (people, tasks) array of bools
        False for each forbidden pairing.

    Examples
    --------
    >>> problem = ns.problems.Assignment([[4, 9], [6, 2]], people=["Ann", "Bo"], tasks="xy")
    >>> problem.cost({"Bo": "x", "Ann": "y"})
    15.0
    >>> ns.solve(problem, seed=0).cost
    6.0
    """

    _meaning = "give each person a task of their own (or -1, if there are too few)"

    def __init__(
        self,
        costs: ArrayLike,
        *,
        people: Iterable[object] | None = None,
        tasks: Iterable[object] | None = None,
    ) -> None:
        if isinstance(costs, pd.DataFrame):
            with inputs.advising_read("Assignment"):
                table = read_costs(costs, Options())
            self._read_from(table)
            costs = table.values
            people = table.rows if people is None else people
            tasks = table.columns if tasks is None else tasks
        self.costs, self.allowed = boards.cost_table("costs", costs)
        self.shape = self.costs.shape
        self.people = inputs.names_of("people", people, self.shape[0])
        self.tasks = inputs.names_of("tasks", tasks, self.shape[1])

    @classmethod
    def read(
        cls,
        path: Readable,
        *,
        format: str | None = None,
        item: str | int | None = None,
        header: bool | None = None,
        name_column: str | int | None = None,
        decimal: str | None = None,
    ) -> Self:
        """Read a table with a row for each person, a list of pairs, or a file of OR-Library.

        Parameters
        ----------
        path : path or DataFrame
            The file may also be a workbook or an array, and may be gzipped.
        format : str, optional
            "matrix" for a table of costs, "pairs" for rows of `worker, task, cost`, or the name
            of a file format, such as "or-library". By default the file's content decides.
        item : str or int, optional
            Which array, sheet or problem to read, if the file has several. Give its name, or its
            number from 1.
        header : bool, optional
            Whether the first row of a table holds titles.
        name_column : str, int or False, optional
            The column of a table that holds the names: its title, or its number from 1. False
            means that there is none.
        decimal : {".", ","}, optional
            The decimal mark of a table. It is needed only if no cell shows what 1.234 means.

        Returns
        -------
        Assignment

        Examples
        --------
        >>> frame = pd.DataFrame({"id": [7, 8], "wash": [4, 6], "cook": [9, 2]})
        >>> frame.to_csv("a.csv", index=False)
        >>> ns.problems.Assignment.read("a.csv")
        <Assignment of 2 x 2, from a table of costs>
        """
        table = read_costs(path, Options(format, item, header, name_column, decimal=decimal))
        people, tasks = (inputs.names_read(path, table, axis) for axis in (0, 1))
        with inputs.naming_the_file(path):
            return cls(table.values, people=people, tasks=tasks)._read_from(table)

    @property
    def _caption(self) -> str:
        return f"Assignment of {self.shape[0]:,} x {self.shape[1]:,}"

    def _board(self, answer: ArrayLike) -> Bits:
        in_order = inputs.by_label("answer", answer, self.people)
        return super()._board(inputs.positions("answer", in_order, self.tasks))

    def _network(self, costs: Floats, penalty: float, tie: str) -> Network:
        penalty = checks.number("penalty", penalty, positive=True)
        weights = boards.penalties(self.shape, 2 * penalty, 2 * penalty)
        return boards.board_network(weights, penalty - costs, self.shape, tie=tie)

    def network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """A network with a 0/1 neuron for each person and task.

        Neurons in the same row or column have the weight -2M. A neuron's bias is M minus its
        cost, where costs are counted from the lowest one.

        Parameters
        ----------
        penalty : float, optional
            M. By default it is just above the range of the costs. Then the stable states are
            exactly the assignments, and those of lowest energy are the cheapest.
        tie : {"high", "low", "keep"}
            What a neuron does when its local field is exactly zero.

        Returns
        -------
        Network
        """
        costs = self.costs - self.costs.min()
        if penalty is None:
            penalty = boards.margin_over(costs.max())
        return self._network(costs, penalty, tie)

    def _course_costs(self) -> tuple[Floats, float]:
        costs = self.costs - min(0, self.costs.min())
        return costs, float(costs.max()) or 1.0

    def course_network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """The textbook network, with weights of -2M and a bias of M minus the cost.

        If some costs are negative, all costs are first raised so that the lowest is 0.

        Parameters
        ----------
        penalty : float, optional
            M. By default it is mx, the largest cost. A pairing that costs mx then has no bias, so
            an incomplete assignment can tie with the best one. Any larger M avoids that.
        tie : {"high", "low", "keep"}
            What a neuron does when its local field is exactly zero.

        Returns
        -------
        Network
        """
        costs, largest = self._course_costs()
        return self._network(costs, largest if penalty is None else penalty, tie)

    def course_schedule(self, every: float = 1, stop: float | None = None) -> Geometric:
        """The textbook cooling schedule, which starts at mx, the largest cost.

        Parameters
        ----------
        every : float
            The temperature is multiplied by 0.97 each time that this much time has passed.
        stop : float, optional
            As for `Geometric`.

        Returns
        -------
        Geometric
        """
        return Geometric(self._course_costs()[1], 0.97, every, stop)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        people, tasks = np.argwhere(self._board(answer)).T.tolist()
        names = {"person": [self.people[k] for k in people], "task": [self.tasks[k] for k in tasks]}
        costs = np.where(self.allowed[people, tasks], self.costs[people, tasks], np.inf)
        return pd.DataFrame(names).assign(cost=costs)
