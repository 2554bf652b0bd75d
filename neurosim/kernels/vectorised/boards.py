"""Rejection-free (kinetic) Monte Carlo on a board: Glauber dynamics without the idle wakes.

A board has a 0/1 neuron for each row and column. The neurons of a row inhibit each other, and so do
those of a column. Neighbouring columns may be coupled too. A "line" is a row or a column.

At a low temperature, nearly every wake of a Poisson clock would change nothing. So the next flip is
drawn directly, in proportion to each neuron's probability of flipping at a wake.

Arrays are indexed [column, row], and padded to whole vectors with neurons that never turn on.
"""

from typing import Any, NamedTuple

import numpy as np

from neurosim._support.arrays import Floats, Ints, Keys, Singles
from neurosim.kernels.jit import announced, compiled, shared
from neurosim.kernels.random import uniform
from neurosim.kernels.vectorised.vectors import (
    cast,
    element,
    load,
    lowest_bit,
    pack,
    running_total,
    store,
    view,
    where,
)

WIDTH = 16
PADDING = -1e20  # the input of a neuron that is not there


class Costs(NamedTuple):
    """The terms that add up to the cost of a valid board."""

    cells: Floats
    steps: Floats  # [i, j] for row i in one column and row j in the next; may be empty
    wraps: bool  # the first column follows the last


class Lines(NamedTuple):
    """The rows, or the columns."""

    counts: Singles  # of neurons that are on
    adaptive_biases: Singles  # rises while a line is empty, and falls while it has several on
    inputs: Singles  # shared by a line's neurons: its two biases, less the inhibition within it
    max_adaptive_bias: float  # 0 if a line may stay empty


class Board(NamedTuple):
    states: Singles
    states_by_row: Singles
    inputs: Singles  # from a neuron's own bias and from the neighbouring columns
    forward: Singles  # [i] is subtracted from the next column's inputs while row i is on
    backward: Singles  # the same for the previous column
    rows: Lines
    columns: Lines
    active_rows: Ints  # for each column, the sum of the numbers of the rows that are on
    totals: Floats  # the sum of each column's flip probabilities
    probabilities: Floats  # scratch space for one column
    across: Singles  # scratch space for one row's inputs
    rows_per_line: int  # 2 if rows 0 and 1 count as one line, and so do rows 2 and 3, and so on


class Stage(NamedTuple):
    """The settings for one stage of a cooling. Each pair has a value for rows and for columns."""

    temperature: float
    penalties: tuple[float, float]  # the inhibition between two neurons of a line
    biases: tuple[float, float]
    rates: tuple[float, float]  # an adaptive bias's change per step, per neuron too few or many


@shared
def _probabilities(inputs: Any, states: Any, own: float, steepness: float) -> Any:
    """Glauber's flip probability 1 / (1 + exp(G / T)), where G is the energy that the flip costs.

    It is right to four digits, and is 0 below 2**-60. The `inputs` of a neuron that is on include
    an inhibition `own` from itself. It must not feel that, so `own` is added back.
    """
    power = where(states > 0.5, inputs + own, 0.0 - inputs) * steepness + 127.0
    bounded = where(power > 97.0, where(power < 187.0, power, 187.0), 97.0)
    whole = cast(bounded, np.int32)
    rest = bounded - cast(whole, np.float32)
    odds = view(whole << 23, np.float32) * (
        1.0 + rest * (0.69542 + rest * (0.22631 + rest * 0.07802))
    )
    return cast(where(power < 187.0, 1.0 / (1.0 + odds), 0.0), np.float64)


@shared
def _column_probabilities(board: Board, column: int, own: float, steepness: float) -> Any:
    """Fill `board.probabilities`, and return their sums by lane."""
    first, shared_input = column * len(board.probabilities), board.columns.inputs[np.uint64(column)]
    sums = load(board.probabilities, 0, WIDTH) * 0.0
    for at in range(0, len(board.probabilities), WIDTH):
        inputs = load(board.inputs, first + at, WIDTH) + load(board.rows.inputs, at, WIDTH)
        probabilities = _probabilities(
            inputs + shared_input, load(board.states, first + at, WIDTH), own, steepness
        )
        store(board.probabilities, at, probabilities)
        sums = sums + probabilities
    return sums


@shared
def _update_total(board: Board, column: int, own: float, steepness: float) -> None:
    sums = running_total(_column_probabilities(board, column, own, steepness))
    board.totals[np.uint64(column)] = element(sums, WIDTH - 1)


@shared
def _pick(shares: Floats, sums: Any, target: float) -> tuple[int, float]:
    """Find the share in which `target` falls, when the shares are laid end to end, lane by lane.

    It returns that share's index and how far into it `target` is. The index is -1 past the end.
    """
    reached = running_total(sums)
    beyond = pack(reached > target)
    if not beyond:
        return -1, 0.0
    place = lowest_bit(beyond)
    target -= element(reached, place - 1) if place else 0.0
    for _ in range(len(shares) // WIDTH - 1):
        share = shares[np.uint64(place)]
        is_past = target >= share
        place, target = place + WIDTH * is_past, target - share * is_past
    return place if target < shares[np.uint64(place)] else -1, target


@shared
def _update_neighbour(board: Board, column: int, weights: Singles, row: int, change: float) -> None:
    height = len(board.probabilities)
    for at in range(0, height, WIDTH):
        place = column * height + at
        store(
            board.inputs,
            place,
            load(board.inputs, place, WIDTH) - load(weights, row * height + at, WIDTH) * change,
        )


@shared
def _inhibit_row(
    board: Board, count: int, row: int, inhibition: float, own: float, steepness: float
) -> None:
    before = board.rows.inputs[row]
    board.rows.inputs[row] = after = np.float32(before - inhibition)
    for other in range(count):
        board.across[other] = board.inputs[other, np.uint64(row)]
    for at in range(0, len(board.totals), WIDTH):
        inputs, shared_input = load(board.across, at, WIDTH), load(board.columns.inputs, at, WIDTH)
        states = load(board.states_by_row, row * len(board.totals) + at, WIDTH)
        old = _probabilities(inputs + before + shared_input, states, own, steepness)
        new = _probabilities(inputs + after + shared_input, states, own, steepness)
        store(board.totals, at, load(board.totals, at, WIDTH) - old + new)


@shared
def _flip(board: Board, costs: Costs, stage: Stage, column: int, row: int, steepness: float) -> int:
    """Flip one neuron, and return the change in the number of lines that break a constraint."""
    rows, columns, count = board.rows, board.columns, len(costs.cells)
    own, change = stage.penalties[0] + stage.penalties[1], 1 - 2 * board.states[column, row]
    violations = (rows.counts[row] > 1) + (columns.counts[column] != 1)
    first = row & -board.rows_per_line  # the first row of its line
    for member in range(first, first + board.rows_per_line):
        _inhibit_row(board, count, member, change * stage.penalties[0], own, steepness)
        rows.counts[member] += change
    board.states[column, row] += change
    board.states_by_row[row, column] += change
    board.active_rows[column] += row * int(change)
    columns.counts[column] += change
    columns.inputs[column] -= change * stage.penalties[1]
    if len(costs.steps) and (costs.wraps or column + 1 < count):
        following = column + 1 if column + 1 < count else 0
        _update_neighbour(board, following, board.forward, row, change)
        _update_total(board, following, own, steepness)
    if len(costs.steps) and (costs.wraps or column):
        previous = column - 1 if column else count - 1
        _update_neighbour(board, previous, board.backward, row, change)
        _update_total(board, previous, own, steepness)
    _update_total(board, column, own, steepness)
    return (rows.counts[row] > 1) + (columns.counts[column] != 1) - violations


@shared
def _adapt(lines: Lines, count: int, penalty: float, bias: float, rate: float) -> None:
    """Move each line's adaptive bias towards the value at which one of its neurons is on."""
    for line in range(count):
        moved = lines.adaptive_biases[line] + rate * (1 - lines.counts[line])
        adaptive_bias = min(moved, lines.max_adaptive_bias)
        lines.adaptive_biases[line] = adaptive_bias
        lines.inputs[line] = adaptive_bias + bias - penalty * lines.counts[line]


@shared
def _keep_if_best(active_rows: Ints, costs: Costs, best: Ints, least: Floats) -> None:
    cost = 0.0
    for column in range(len(active_rows)):
        row = np.uint64(active_rows[column])
        cost += costs.cells[column, row]
        if len(costs.steps) and (column or costs.wraps):
            cost += costs.steps[np.uint64(active_rows[column - 1]), row]
    if cost < least[0]:
        least[0] = cost
        for column in range(len(active_rows)):
            best[column] = active_rows[column]


@announced
@compiled
def play_rejection_free(
    board: Board,
    costs: Costs,
    stage: Stage,
    key: Keys,
    first: int,
    last: int,
    flips: int,
    best: Ints,
    least: Floats,
) -> float:
    """Play the steps from `first` up to `last`. Each adapts the biases, then makes `flips` flips.

    A valid board has one neuron on in each column, and at most one in each row. The cheapest valid
    board so far is kept in `best`, as a row for each column, and its cost is kept in `least`.
    It returns the mean time that Poisson clocks would need for these flips.
    """
    count, height = costs.cells.shape
    own, steepness = stage.penalties[0] + stage.penalties[1], 1.4426950408889634 / stage.temperature
    violations, time = 0, 0.0
    for line in range(0, height, board.rows_per_line):
        violations += board.rows.counts[line] > 1
    for line in range(count):
        violations += board.columns.counts[line] != 1
    if not violations:
        _keep_if_best(board.active_rows, costs, best, least)

    for step in range(first, last):
        _adapt(board.rows, height, stage.penalties[0], stage.biases[0], stage.rates[0])
        _adapt(board.columns, count, stage.penalties[1], stage.biases[1], stage.rates[1])
        for column in range(count):
            _update_total(board, column, own, steepness)
        undoing = -1  # the neuron whose flip would restore the last valid board
        for number in range(step * flips, (step + 1) * flips):
            sums = load(board.totals, 0, WIDTH)
            for at in range(WIDTH, len(board.totals), WIDTH):
                sums = sums + load(board.totals, at, WIDTH)
            total = element(running_total(sums), WIDTH - 1)
            if not total > 0:
                break
            time += 1 / total
            column, rest = _pick(board.totals, sums, uniform(key[0], number) * total)
            if column < 0:
                continue
            row = _pick(
                board.probabilities, _column_probabilities(board, column, own, steepness), rest
            )[0]
            if row < 0:  # the column's total was only a rounding error, so compute it again
                _update_total(board, column, own, steepness)
                continue
            neuron, was_valid = column * height + row, not violations
            violations += _flip(board, costs, stage, column, row, steepness)
            if not violations and neuron != undoing:
                _keep_if_best(board.active_rows, costs, best, least)
            undoing = neuron if was_valid else -1
    return time
