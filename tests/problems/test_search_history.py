"""A solution can play the attempt that found it again."""

import itertools

import numpy as np
import pytest

import neurosim as ns
from neurosim.problems import QUBO, TSP, Assignment, MaxCut, Problem, Rooks

RNG = np.random.default_rng(0)
POINTS, COSTS, EDGES = RNG.random((40, 2)), RNG.random((15, 9)), np.triu(RNG.normal(size=(60, 60)))


class Balanced(Problem):
    def network(self):
        return ns.Network(np.eye(12) - 1)

    def decode(self, state):
        return None if state.sum() else state

    def cost(self, answer):
        return answer @ POINTS[:12, 0]


TOURS = TSP.from_coordinates(POINTS)
PROBLEMS = [TOURS, TSP.from_coordinates(POINTS[:5]), Assignment(COSTS), Assignment(COSTS.T)]
PROBLEMS += [Rooks(6), MaxCut(EDGES), QUBO(EDGES, maximize=True), Balanced()]


@pytest.mark.parametrize("limit", [{"sweeps": 2}, {"sweeps": 150}, {"seconds": 0.05, "jobs": 2}])
@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_the_history_is_in_order_and_ends_at_the_answer(problem, limit):
    found = ns.solve(problem, seed=0, **limit)
    history = found._search_history(30)
    assert 2 <= len(history) <= 30
    sweeps, temperatures, highs, costs, _ = zip(*history, strict=True)
    assert sweeps[0] == 0
    assert (np.diff([*sweeps, found.sweeps]) >= 0).all()
    assert min(temperatures) >= 0
    assert (found._state_of(highs[-1]) == found.state).all()
    assert costs[-1] == found.cost
    np.testing.assert_array_equal(costs, problem.costs_of(map(found._state_of, highs)))


def test_the_history_of_a_cut_is_that_of_one_run_of_simulate():
    problem = MaxCut(EDGES)
    found = ns.solve(problem, sweeps=100, seed=0)
    history, plan = found._search_history(), problem._plan(found._attempt)
    times = [snapshot.sweeps for snapshot in history]
    states = [found._state_of(snapshot.highs) for snapshot in history]
    runs = (plan.run(k, until=times[-1], stop_early=False) for k in range(32))
    assert len(times) > 3
    assert any((run.states(times).to_numpy() == states).all() for run in runs)


def test_each_small_board_shortens_the_tour_and_keeps_the_legs_inside_its_pieces():
    history = ns.solve(TOURS, sweeps=150, seed=0)._search_history(10_000)
    moves = [pair for pair in itertools.pairwise(history) if pair[1].pieces]
    assert moves
    for before, after in moves:
        assert after.cost < before.cost
        old, new = (
            TOURS.bits(np.isin(range(40 * 40), each.highs)).argmax(axis=0)
            for each in (before, after)
        )
        assert 2 <= len(legs(old) - legs(new)) <= after.pieces


def legs(tour):
    return set(map(frozenset, itertools.pairwise([*tour, tour[0]])))


def test_temperatures_are_in_the_units_of_the_cost():
    small, large = (
        ns.solve(TSP.from_coordinates(POINTS * scale), sweeps=1, seed=0)._search_history()[0]
        for scale in (1, 64)
    )
    assert large.temperature == pytest.approx(64 * small.temperature)
