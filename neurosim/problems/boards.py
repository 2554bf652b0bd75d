"""Problems whose answer puts at most one piece in each row and column of a board."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks, limits
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.engines.boards import STRONGEST, BoardRun
from neurosim.files.limits import MAX_SIDE
from neurosim.kernels.vectorised.boards import Stage
from neurosim.model.network import Network
from neurosim.problems.problem import LARGEST_COST
from neurosim.problems.searchable import spread_evenly

STEPS_PER_SWEEP = 100  # a step makes as many flips as the board has rows
_DENSE_UP_TO = 1024  # neurons
_COOLING_STAGES, _TIGHTENING = 21, (2, 4, 16)


def cost_table(name: str, values: Any) -> tuple[Floats, Flags]:
    """Finite costs, and which entries are allowed. An infinite cost forbids an entry.

    It is replaced by a cost so large that any answer without it is cheaper than any with it.
    """
    if sparse.issparse(values):
        raise TypeError(
            f"{name} must be a full table, because a missing entry would count as free; got a "
            "sparse matrix. Give the entries that are not allowed the cost np.inf"
        )
    array = checks.numeric_array(name, values)
    if array.ndim != 2 or not 1 <= min(array.shape) <= max(array.shape) <= MAX_SIDE:
        raise ValueError(
            f"{name} must be a table of 1 to {MAX_SIDE:,} rows and columns; got shape {array.shape}"
        )
    allowed = checks.read_only(~np.isposinf(array))
    bounds: Any = {"least": -LARGEST_COST, "most": LARGEST_COST}
    costs = checks.numbers_within(name, np.where(allowed, array, 0), **bounds)
    if allowed.all():
        return costs, allowed
    highest, spread = costs.max(), np.ptp(costs) or 1.0
    prohibitive = highest + max(8, min(costs.shape)) * spread
    return checks.read_only(np.where(allowed, costs, prohibitive)), allowed


def margin_over(cost: float) -> float:
    """A little more than `cost`, and never 0."""
    return 1.125 * cost or 1.0


def check_link_count(count: int) -> None:
    limits.PROBLEM_LINKS.check(count)


def penalties(shape: tuple[int, ...], in_row: float, in_column: float) -> Any:
    """Sparse weights that inhibit the neurons of a row, and those of a column."""
    rows, columns = shape
    check_link_count(rows * columns * (rows + columns - 2))
    same_row = sparse.kron(sparse.eye_array(rows), 1 - np.eye(columns), "csr")
    same_column = sparse.kron(1 - np.eye(rows), sparse.eye_array(columns), "csr")
    return -in_row * same_row - in_column * same_column


def board_network(weights: Any, biases: Any, shape: tuple[int, ...], **options: Any) -> Network:
    if shape[0] * shape[1] <= _DENSE_UP_TO and not isinstance(weights, np.ndarray):
        weights = weights.toarray()
    return Network(weights, 0.0 - biases, units="binary", shape=shape, **options)


def columns_taken(board: Bits | Ints) -> Ints | None:
    """The column of each row's piece, or -1 for an empty row.

    It returns None if two pieces share a row or a column, or if there is room for another piece.
    """
    by_row = board.sum(axis=1)
    if by_row.max() > 1 or board.sum(axis=0).max() > 1 or by_row.sum() < min(board.shape):
        return None
    return np.where(by_row, board.argmax(axis=1), -1)


def board_of(name: str, columns: ArrayLike, shape: tuple[int, ...], meaning: str) -> Bits:
    """The board that a user's answer stands for. It is the inverse of `columns_taken`."""
    given = checks.numeric_array(name, columns)
    if given.shape == shape[:1]:
        board = (given[:, None] == np.arange(shape[1])).astype(np.int8)
        if np.array_equal(columns_taken(board), given):  # type: ignore[arg-type]
            return board
    raise ValueError(f"{name} must {meaning}, counting from 0; got {checks.show(given.tolist())}")


def stages(first: Any, last: Any, is_square: bool) -> list[Stage]:
    """Cool geometrically from `first` to `last`, then raise the inhibition to force a valid board.

    Each of the two lists five numbers: the temperature, the inhibition within rows and within
    columns, and the rates at which the biases of rows and of columns adapt.
    """
    # Logarithms differ between machines in their last bits. Single precision rounds those away.
    cooling = np.geomspace(first, last, _COOLING_STAGES).astype(np.float32).tolist()
    tightening = [np.multiply(cooling[-1], [1, more, more, 1, 1]).tolist() for more in _TIGHTENING]
    result = [
        Stage(
            temperature, (row, column), (row / 2 * is_square, column / 2), (row_rate, column_rate)
        )
        for temperature, row, column, row_rate, column_rate in cooling + tightening
    ]
    # With these weights every flip removes a conflict or fills a gap, whatever the other inputs.
    strong = STRONGEST**2
    return [
        *result,
        Stage(result[-1].temperature, (4 * strong, 4 * strong), (strong, strong), (0.0, 0.0)),
    ]


def _advance(run: BoardRun, schedule: list[Stage], length: int, steps: int) -> None:
    """Play up to step number `steps` of a cooling of `length` sweeps. It ends on a valid board."""
    per_stage = length * STEPS_PER_SWEEP // len(schedule)
    while (left := steps - run.steps) > 0:
        stage, played = divmod(run.steps, per_stage)
        run.play(schedule[stage], min(left, per_stage - played), run.height)
    while steps == length * STEPS_PER_SWEEP and run.least == np.inf:
        run.play(schedule[-1], 1, run.height)


def cool(run: BoardRun, schedule: list[Stage], length: int, until: int) -> Iterator[int]:
    """Play the first `until` sweeps of a cooling of `length`, and yield the count so far."""
    stride = 1 + 500 // run.height  # small boards report less often than they could
    for sweeps in [*range(stride, until, stride), until]:
        _advance(run, schedule, length, sweeps * STEPS_PER_SWEEP)
        yield sweeps


class Look(NamedTuple):
    """A state of a board, as the column and the row of each neuron that is on."""

    sweeps: float
    temperature: float
    columns: Ints
    rows: Ints


def watch(run: BoardRun, schedule: list[Stage], length: int, until: int, looks: int) -> list[Look]:
    """Like `cool`, but it lists the states that it sees, up to the best valid board.

    A new best board that was passed between two looks is listed just before the later one.
    """
    seen, count = [Look(0, schedule[0].temperature, *run.active())], 1
    for steps in spread_evenly(until * STEPS_PER_SWEEP, looks):
        least = run.least
        _advance(run, schedule, length, steps)
        stage = schedule[(steps - 1) * len(schedule) // (length * STEPS_PER_SWEEP)]
        moment = steps / STEPS_PER_SWEEP, stage.temperature
        if run.least < least:
            seen.append(Look(*moment, np.arange(len(run.best)), run.best.copy()))
            count = len(seen)
        seen.append(Look(*moment, *run.active()))
    return seen[:count]


def affordable_sweeps(rows: int) -> int:
    """The number of sweeps that a board with this many rows makes in about three seconds."""
    return 30_000_000 // (rows * (60 + rows))
