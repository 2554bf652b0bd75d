"""A board of pieces ranks the tours that it stands for by their lengths."""

import itertools

import numpy as np
import pytest

from neurosim.problems import TSP, tour_pieces

ONE_WAY = TSP(np.random.default_rng(0).random((11, 11)) + 1)


def board_cost(costs, rows):
    return costs.cells[range(len(rows)), rows].sum() + costs.steps[rows, np.roll(rows, -1)].sum()


def test_every_order_and_direction_costs_its_length_plus_a_constant():
    tour, starts = np.random.default_rng(1).permutation(11), np.array([0, 1, 5, 7])
    true = tour_pieces._costs(ONE_WAY.distances, tour, starts)
    felt, unit = tour_pieces._felt_costs(true)
    pieces, offsets = np.split(tour, starts[1:]), []
    for order in itertools.permutations(range(4)):
        for backwards in itertools.product([0, 1], repeat=4):
            paths = [pieces[k][:: 1 - 2 * b] for k, b in zip(order, backwards, strict=True)]
            length, rows = ONE_WAY.length(np.concatenate(paths)), 2 * np.array(order) + backwards
            offsets.append(
                [length - board_cost(true, rows), length - unit * board_cost(felt, rows)]
            )
    assert np.ptp(offsets, axis=0) == pytest.approx([0, 0], abs=1e-12)


@pytest.mark.parametrize("pieces", [6, 11])
def test_no_leg_is_cut_twice(pieces):
    for seed in range(20):
        assert len(set(tour_pieces._cuts(ONE_WAY.distances, np.arange(11), pieces, seed))) == pieces


def test_only_the_neurons_change_the_order(monkeypatch):
    arguments = ONE_WAY.distances, ONE_WAY.distances, np.arange(11), 8, 0
    assert ONE_WAY.length(tour_pieces.reorder(*arguments).tour) < ONE_WAY.length(range(11))
    frozen = tour_pieces.Stage(1e-3, (99.0, 99.0), (49.0, 49.0), (0.0, 0.0))
    monkeypatch.setattr(tour_pieces, "_STAGES", [frozen])
    assert tour_pieces.reorder(*arguments) is None
