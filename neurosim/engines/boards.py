"""The arrays of one run on a board, which the rejection-free kernel advances."""

import math
from typing import Any

import numpy as np

from neurosim._support.arrays import Floats, Ints, Singles, aligned_zeros
from neurosim.kernels.vectorised.boards import (
    PADDING,
    WIDTH,
    Board,
    Costs,
    Lines,
    Stage,
    play_rejection_free,
)

# Weights are limited to this size and rounded to multiples of its inverse. Their sums are then
# exact in single precision, so they do not drift as neurons flip.
STRONGEST = 1024.0
_WIDEST_GAP = 256.0


def _padded(shape: tuple[int, ...], fill: float = 0, dtype: Any = np.float32) -> Any:
    array = aligned_zeros((*shape[:-1], -(-shape[-1] // WIDTH) * WIDTH), dtype)
    array[..., shape[-1] :] = fill
    return array


def _weights(costs: Floats) -> Singles:
    if costs.max(initial=0) > STRONGEST:
        # An answer may have to use forbidden choices, so their differences still matter.
        # Narrow the wide gaps between the values, which keeps those differences.
        values, places = np.unique(costs, return_inverse=True)
        costs = np.append(values[0], np.diff(values).clip(max=_WIDEST_GAP)).cumsum()[places]
    array = _padded(costs.shape)
    array[:, : costs.shape[1]] = np.rint(costs.clip(-STRONGEST, STRONGEST) * STRONGEST) / STRONGEST
    return array


def _lines(count: int, may_be_empty: bool) -> Lines:
    max_adaptive_bias = 0.0 if may_be_empty else math.inf
    return Lines(
        _padded((count,)), _padded((count,)), _padded((count,), PADDING), max_adaptive_bias
    )


class BoardRun:
    """One run on a board. It keeps the best valid board that it passes through.

    The neurons feel the costs `felt`, but boards are compared by the costs `true`. The board starts
    empty, or with the neuron in row `start[column]` on in each column. With `rows_per_line=2`, a
    valid board has one neuron on in each pair of rows.
    """

    def __init__(
        self, true: Costs, felt: Costs, seed: int, start: Ints | None = None, rows_per_line: int = 1
    ) -> None:
        count, height = true.cells.shape
        self.height = height
        self._true = Costs(
            np.array(true.cells, order="C"), np.array(true.steps, order="C"), true.wraps
        )
        self._key, self._least, self.steps = np.array([seed], np.uint64), np.array([math.inf]), 0
        self.best = np.zeros(count, np.int64) if start is None else start.copy()
        self.board = board = Board(
            states=_padded((count, height)),
            states_by_row=_padded((height, count)),
            inputs=_weights(felt.cells),
            forward=_weights(felt.steps),
            backward=_weights(felt.steps.T),
            rows=_lines(height, may_be_empty=height > count * rows_per_line),
            columns=_lines(count, may_be_empty=False),
            active_rows=self.best.copy(),
            totals=_padded((count,), dtype=float),
            probabilities=_padded((height,), dtype=float),
            across=_padded((count,)),
            rows_per_line=rows_per_line,
        )
        board.inputs[:] *= -1
        if start is not None:
            columns = np.arange(count)
            board.states[columns, start] = board.states_by_row[start, columns] = 1
            for member in range(rows_per_line):
                board.rows.counts[start - start % rows_per_line + member] = 1
            board.columns.counts[columns] = 1
            if len(felt.steps):
                linked = columns if felt.wraps else columns[1:]
                board.inputs[linked] -= board.forward[start[linked - 1]]
                board.inputs[linked - 1] -= board.backward[start[linked]]

    @property
    def least(self) -> float:
        """The true cost of `best`; infinite until the run has reached a valid board."""
        return float(self._least[0])

    def active(self) -> tuple[Ints, Ints]:
        """The column and the row of each neuron that is on."""
        columns, rows = np.nonzero(self.board.states)
        return columns, rows

    def play(self, stage: Stage, steps: int, flips: int) -> float:
        """Make `steps` steps of `flips` flips each. Return their mean time under Poisson clocks."""
        first, self.steps = self.steps, self.steps + steps
        return play_rejection_free(
            self.board,
            self._true,
            stage,
            self._key,
            first,
            self.steps,
            flips,
            self.best,
            self._least,
        )
