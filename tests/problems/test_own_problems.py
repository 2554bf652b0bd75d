"""A subclass with only `network`, `decode` and `cost` can be solved and restarted."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import neurosim as ns
from neurosim.problems import Problem
from neurosim.problems.problem import Find


@dataclass(frozen=True)
class Queens(Problem):
    side: int

    def network(self):
        rows, columns = np.divmod(np.arange(self.side**2), self.side)
        lines = rows, columns, rows + columns, rows - columns
        attacks = sum(line[:, None] == line for line in lines) == 1
        return ns.Network(-2 * attacks, -1, units="binary", shape=(self.side, self.side))

    def decode(self, state):
        rows, columns = np.nonzero(self.bits(state))
        lines = rows, columns, rows + columns, rows - columns
        is_placed = all(len(line) == len(set(line)) == self.side for line in lines)
        return columns.tolist() if is_placed else None

    def cost(self, answer):
        return answer[0] * self.side + answer[1]  # the energy knows nothing of this


class Anything(Problem):
    """Two spins, with whatever methods a test gives it."""

    def __init__(self, **methods):
        vars(self).update(methods)

    def network(self):
        return ns.Network([[0, 1], [1, 0]])

    def decode(self, state):
        return state

    def cost(self, answer):
        return 0


def test_the_cost_is_minimised_even_if_the_energy_does_not_rank_the_answers():
    placements = [
        list(columns)
        for columns in itertools.permutations(range(6))
        if all(len({k + sign * c for k, c in enumerate(columns)}) == 6 for sign in (1, -1))
    ]
    found = ns.solve(Queens(6), seed=0)
    assert (found.answer, found.valid) == (min(placements), True)
    assert found.table["value"].tolist() == found.answer
    assert repr(found).startswith("<Solution to Queens: cost 9,")
    assert ns.plot.solution(found).images[0].get_array().argmax(axis=1).tolist() == found.answer


def test_restarts_end_on_a_placement():
    attempts = ns.problems.restart(Queens(5), attempts=200, clock=ns.Sweep(shuffle=True), seed=0)
    last = attempts.iloc[-1]
    assert last["valid"]
    assert sorted(last["answer"]) == [0, 1, 2, 3, 4]
    assert last["cost"] == Queens(5).cost(last["answer"])


def test_a_timed_solve_repeats_from_its_sweeps():
    seen = []
    timed = ns.solve(Queens(5), seconds=0.3, jobs=2, progress=seen.append)
    for solution in (timed, seen[0]):
        again = ns.solve(Queens(5), sweeps=solution.sweeps, seed=solution.seed)
        assert (again.answer, again.sweeps) == (solution.answer, solution.sweeps)


@pytest.mark.parametrize("limit", [{"sweeps": 50}, {"seconds": 0.15}])
def test_a_problem_without_an_answer_is_an_error(limit):
    seen = []
    with pytest.raises(ValueError, match=r"Queens\.decode returned None for every state"):
        ns.solve(Queens(3), progress=seen.append, **limit)
    assert not seen


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"cost": lambda _: np.inf}, "cost was infinite"),
        ({"cost": lambda _: np.nan}, "cost must return a number; got nan"),
        ({"cost": lambda _: None}, "cost must return a number; got None"),
        ({"network": lambda: np.eye(2)}, "Anything.network returns must be a Network"),
    ],
)
def test_a_faulty_method_is_named(methods, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.solve(Anything(**methods), sweeps=5)


@pytest.mark.parametrize(
    ("answer", "shape"),
    [(0, (1, 1)), ("ab", (1, 1)), ({3, 4}, (2, 1)), ({"a": 1}, (1, 1)), (np.eye(3), (3, 3))],
)
def test_an_answer_may_be_anything(answer, shape):
    found = ns.solve(Anything(decode=lambda _: answer), sweeps=1)
    assert np.all(found.answer == answer)
    assert found.table.shape == shape
    assert "Solution to Anything" in found._repr_html_()


def test_a_network_that_is_not_strict_is_annealed_too():
    network = ns.Network([[1, 2], [1, 0]], strict=False)
    found = ns.solve(Anything(network=lambda: network, cost=sum), sweeps=20, seed=0)
    assert found.answer.tolist() == [-1, -1]
    assert found._search_history()[-1].cost == -2


def test_the_states_of_a_run_have_costs():
    problem = Anything(cost=sum)
    assert problem.costs_of(pd.DataFrame([[1, 1], [1, -1]])).tolist() == [2, 0]


def test_a_subclass_with_its_own_attempts_still_uses_them():
    class Released(Anything):
        def attempt(self, seed, length, until):
            yield Find(until, 0.0, np.array([1]))

        def most_usual_sweeps(self):
            return 2

    found = ns.solve(Released())
    assert (found.answer.tolist(), found.sweeps) == ([-1, 1], 2)
    assert found._search_history()[-1].highs.tolist() == [1]
