"""`jump`: the rule under Poisson clocks on a board, going straight from one flip to the next.

A board has a 0/1 neuron for each row and column. Those of a row inhibit each other, as do those of
a column, and neighbouring columns may be coupled. When cold, nearly every wake would change
nothing, so the next flip is drawn in proportion to each neuron's chance of flipping at a wake.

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
    """The true cost of a full board, by which the best is kept."""

    cells: Floats
    steps: Floats  # [i, j] for row i in one column and row j in the next; may be empty
    wraps: bool  # the first column follows the last


class Lines(NamedTuple):
    """The rows, or the columns."""

    counts: Singles  # of neurons that are on
    adaptive_biases: (
        Singles  # what a line's thresholds have learnt: it rises while the line is empty
    )
    inputs: Singles  # what all of a line's neurons get from its bias, its lift and each other
    highest_lift: float  # 0 if a line may stay empty


class Board(NamedTuple):
    states: Singles
    states_by_row: Singles
    inputs: Singles  # from a neuron's own bias and from the neighbouring columns
    forward: Singles  # [i] is what row i takes from the inputs of the next column
    backward: Singles
    rows: Lines
    columns: Lines
    holders: Ints  # the sum of the rows that are on in each column
    totals: Floats  # of each column's chances
    chances: Floats  # room for one column's
    across: Singles  # room for one row's inputs


class Stage(NamedTuple):
    """How a board is played for a while. The pairs are for rows and for columns."""

    temperature: float
    penalties: tuple[float, float]  # the inhibition between two neurons of a line
    biases: tuple[float, float]
    rates: tuple[float, float]  # how far a lift moves in a step, for each neuron too few or many


@shared
def _chances(inputs: Any, states: Any, own: float, steepness: float) -> Any:
    """1 / (1 + exp(G / T)), to four digits, where G is the cost of flipping; 0 below 2**-60.

    `inputs` count a neuron's inhibition of itself, `own`, which it does not feel.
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
def _column_chances(board: Board, column: int, own: float, steepness: float) -> Any:
    """Fill `board.chances`, and return their sums by lane."""
    first, shared_input = column * len(board.chances), board.columns.inputs[np.uint64(column)]
    sums = load(board.chances, 0, WIDTH) * 0.0
    for at in range(0, len(board.chances), WIDTH):
        inputs = load(board.inputs, first + at, WIDTH) + load(board.rows.inputs, at, WIDTH)
        chances = _chances(
            inputs + shared_input, load(board.states, first + at, WIDTH), own, steepness
        )
        store(board.chances, at, chances)
        sums = sums + chances
    return sums


@shared
def _add_up(board: Board, column: int, own: float, steepness: float) -> None:
    sums = running_total(_column_chances(board, column, own, steepness))
    board.totals[np.uint64(column)] = element(sums, WIDTH - 1)


@shared
def _pick(shares: Floats, sums: Any, target: float) -> tuple[int, float]:
    """Where `target` falls among the shares, taken lane by lane, and how far into that share.

    The place is -1 if it falls past them all.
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
def _tell_neighbour(board: Board, column: int, weights: Singles, row: int, change: float) -> None:
    height = len(board.chances)
    for at in range(0, height, WIDTH):
        place = column * height + at
        store(
            board.inputs,
            place,
            load(board.inputs, place, WIDTH) - load(weights, row * height + at, WIDTH) * change,
        )


@shared
def _flip(board: Board, costs: Costs, stage: Stage, column: int, row: int, steepness: float) -> int:
    """Returns the change in the number of faulty lines."""
    rows, columns, count = board.rows, board.columns, len(costs.cells)
    own, change = stage.penalties[0] + stage.penalties[1], 1 - 2 * board.states[column, row]
    before = rows.inputs[row]
    rows.inputs[row] = after = np.float32(before - change * stage.penalties[0])
    for other in range(count):
        board.across[other] = board.inputs[other, np.uint64(row)]
    for at in range(0, len(board.totals), WIDTH):
        inputs, shared_input = load(board.across, at, WIDTH), load(columns.inputs, at, WIDTH)
        states = load(board.states_by_row, row * len(board.totals) + at, WIDTH)
        old = _chances(inputs + before + shared_input, states, own, steepness)
        new = _chances(inputs + after + shared_input, states, own, steepness)
        store(board.totals, at, load(board.totals, at, WIDTH) - old + new)

    faults = (rows.counts[row] > 1) + (columns.counts[column] != 1)
    board.states[column, row] += change
    board.states_by_row[row, column] += change
    board.holders[column] += row * int(change)
    rows.counts[row] += change
    columns.counts[column] += change
    columns.inputs[column] -= change * stage.penalties[1]
    if len(costs.steps) and (costs.wraps or column + 1 < count):
        following = column + 1 if column + 1 < count else 0
        _tell_neighbour(board, following, board.forward, row, change)
        _add_up(board, following, own, steepness)
    if len(costs.steps) and (costs.wraps or column):
        previous = column - 1 if column else count - 1
        _tell_neighbour(board, previous, board.backward, row, change)
        _add_up(board, previous, own, steepness)
    _add_up(board, column, own, steepness)
    return (rows.counts[row] > 1) + (columns.counts[column] != 1) - faults


@shared
def _adapt(lines: Lines, count: int, clash: float, bias: float, rate: float) -> None:
    for line in range(count):
        lift = min(
            lines.adaptive_biases[line] + rate * (1 - lines.counts[line]), lines.highest_lift
        )
        lines.adaptive_biases[line], lines.inputs[line] = (
            lift,
            lift + bias - clash * lines.counts[line],
        )


@shared
def _keep_if_best(holders: Ints, costs: Costs, best: Ints, least: Floats) -> None:
    cost = 0.0
    for column in range(len(holders)):
        row = np.uint64(holders[column])
        cost += costs.cells[column, row]
        if len(costs.steps) and (column or costs.wraps):
            cost += costs.steps[np.uint64(holders[column - 1]), row]
    if cost < least[0]:
        least[0] = cost
        for column in range(len(holders)):
            best[column] = holders[column]


@announced
@compiled
def jump(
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
    """Play the steps from `first` up to `last`: in each the lifts move, and then `flips` are made.

    A full board has one neuron on in each column and at most one in each row. The cheapest that is
    met is kept in `best`, as a row for each column, and its cost in `least`. Returns the time that
    the flips are expected to take.
    """
    count, height = costs.cells.shape
    own, steepness = stage.penalties[0] + stage.penalties[1], 1.4426950408889634 / stage.temperature
    faults, time = 0, 0.0
    for line in range(height):
        faults += board.rows.counts[line] > 1
    for line in range(count):
        faults += board.columns.counts[line] != 1
    if not faults:
        _keep_if_best(board.holders, costs, best, least)

    for step in range(first, last):
        _adapt(board.rows, height, stage.penalties[0], stage.biases[0], stage.rates[0])
        _adapt(board.columns, count, stage.penalties[1], stage.biases[1], stage.rates[1])
        for column in range(count):
            _add_up(board, column, own, steepness)
        undoing = -1  # the neuron whose flip would restore the last full board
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
            row = _pick(board.chances, _column_chances(board, column, own, steepness), rest)[0]
            if row < 0:  # the column's total held only the rounding of what had been taken from it
                _add_up(board, column, own, steepness)
                continue
            neuron, was_full = column * height + row, not faults
            faults += _flip(board, costs, stage, column, row, steepness)
            if not faults and neuron != undoing:
                _keep_if_best(board.holders, costs, best, least)
            undoing = neuron if was_full else -1
    return time
