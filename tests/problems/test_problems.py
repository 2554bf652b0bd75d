"""Each problem's network has the best answers as its lowest states, and nothing else as stable."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from strategies import arrays
from support import all_states

import neurosim as ns
from neurosim.problems import QUBO, TSP, Assignment, MaxCut, Rooks

COSTS = [[-3, 0, 0, 2, 7], [0], [5], [-1e-9, np.pi, 0.1, 1e3], [-4, -1]]
TIES = st.sampled_from(["high", "low", "keep"])


def tables(*shape):
    return st.sampled_from(COSTS).flatmap(lambda values: arrays(values, *shape))


def assert_energy_ranks_answers(problem, network, answers):
    states = all_states(network.size, network._coding.low)
    stable = states[network.is_stable(states)]
    assert len(stable) == answers
    offsets = network.energy(stable) - problem.costs_of(stable)
    assert offsets == pytest.approx(offsets[0], rel=1e-9, abs=1e-9)
    assert problem.decode(states[network.energy(states).argmin()]) is not None


@given(st.tuples(st.integers(1, 3), st.integers(1, 4)).flatmap(lambda shape: tables(*shape)), TIES)
def test_assignment_network(costs, tie):
    problem, count = (
        Assignment(costs),
        len([*itertools.permutations(range(max(costs.shape)), min(costs.shape))]),
    )
    assert_energy_ranks_answers(problem, problem.network(tie=tie), count)


@settings(max_examples=25)
@given(tables(3, 3) | tables(4, 4), st.booleans(), TIES)
def test_tour_networks(distances, is_symmetric, tie):
    distances = distances + distances.T if is_symmetric else distances + 100
    problem, count = TSP(distances), len([*itertools.permutations(distances)])
    assert_energy_ranks_answers(problem, problem.network(tie=tie), count)
    assert_energy_ranks_answers(problem, problem.course_network(tie=tie), count)


@given(tables(4, 4), st.sampled_from([np.asarray, sparse.coo_array]))
def test_cut_and_qubo_are_the_energy(matrix, stored):
    bits = np.array([*itertools.product([0, 1], repeat=4)])
    qubo, values = QUBO(stored(matrix)), np.einsum("ki,ij,kj->k", bits, matrix, bits)
    assert qubo.network().energy(bits) == pytest.approx(values, abs=1e-8)
    assert qubo.costs_of(bits) == pytest.approx(values)

    upper = np.triu(matrix, 1)
    cuts = [upper[side[:, None] != side].sum() for side in bits]
    for given_as in (np.triu(matrix), upper.T, upper + upper.T):
        problem = MaxCut(stored(given_as))
        assert problem.costs_of(2 * bits - 1) == pytest.approx(cuts)
        energies = problem.network().energy(2 * bits - 1)
        assert (upper.sum() - energies) / 2 == pytest.approx(cuts, abs=1e-8)


def test_a_qubo_keeps_its_diagonal():
    network = QUBO([[-1, 4], [0, -2]]).network()
    assert network.energy(["00", "01", "10", "11"]).tolist() == [0, -2, -1, 1]


def test_narrow_integers_do_not_wrap():
    assert QUBO(np.full((2, 2), 100, np.int8)).network().energy("11") == 400
    assert MaxCut(np.array([[0, -128], [0, 0]], np.int8)).cost([0, 1]) == -128
    assert Assignment(np.full((2, 2), 200, np.uint8)).cost([0, 1]) == 400


def test_large_networks_are_sparse_and_run_under_any_clock_and_links():
    problem = TSP.from_coordinates(np.random.default_rng(0).random((33, 2)))
    assert sparse.issparse(problem.network().weights)
    links, clock = ns.Links(delay=0.01), ns.Periodic(jitter=0.2)
    run = ns.simulate(problem.network(), "random", clock=clock, links=links, seed=0)
    assert sorted(problem.decode(run.state)) == list(range(33))


def test_answers_and_states_convert_both_ways():
    tsp = TSP([[0, 1, 9], [9, 0, 2], [4, 9, 0]], names="abc")
    assert tsp.network().format(tsp.encode([1, 2, 0])) == "001100010"
    assert tsp.decode("001100010").tolist() == [0, 1, 2]
    assert (tsp.length([1, 2, 0]), tsp.length([2, 1, 0])) == (7, 27)
    assert tsp.table([1, 2, 0]).to_numpy().tolist() == [["b", "c", 2], ["c", "a", 4], ["a", "b", 1]]
    tall = Assignment([[1], [2], [3]])
    assert tall.decode(tall.encode([-1, 0, -1])).tolist() == [-1, 0, -1]
    assert [Rooks(2).decode(state) for state in ("0000", "1100", "1010", "1000")] == [None] * 4
    assert MaxCut([[0, 1], [1, 0]]).encode([0, 1]).tolist() == [-1, 1]


def test_costs_of_reads_a_runs_frame_of_states():
    problem = Assignment([[1, 2], [3, 5]])
    run = ns.simulate(problem.course_network(6), "1000", seed=0)
    assert problem.costs_of(run.states()) == pytest.approx([np.nan, 6], nan_ok=True)
    assert run.energy == 6 - 2 * 6


def test_frames_lend_their_names_and_columns_follow_the_rows():
    frame = pd.DataFrame([[0, 1, 2], [1, 0, 3], [2, 3, 0]], list("xyz"), list("xyz"))
    shuffled = frame[["z", "x", "y"]]
    assert (TSP(shuffled).distances == frame.to_numpy()).all()
    assert (MaxCut(shuffled).weights == frame.to_numpy()).all()
    assert TSP(shuffled).names == QUBO(shuffled).names == ("x", "y", "z")
    assert TSP.from_coordinates(frame[["x", "y"]]).names == ("x", "y", "z")
    assert Assignment(shuffled).tasks == ("z", "x", "y")


def test_answers_and_states_in_a_series_go_by_their_labels():
    qubo = QUBO([[1, 0, 0], [0, 10, 0], [0, 0, 100]], names="abc")
    answer = pd.Series({"c": 1, "a": 0, "b": 0})
    assert (
        qubo.cost(answer) == qubo.cost(answer.to_dict()) == qubo.cost(pd.Series([0, 0, 1])) == 100
    )
    assert qubo.cost(pd.Series([1, 0, 0], [2, 0, 1])) == 100
    assert qubo.decode(answer).tolist() == qubo.encode(answer).tolist() == [0, 0, 1]
    assert qubo.costs_of(answer.to_frame().T).tolist() == [100]
    with pytest.raises(ValueError, match="has the label 'd'"):
        qubo.cost(answer.rename({"c": "d"}))
    jobs = Assignment([[1, 2], [30, 50], [9, 9]], people="abc", tasks="xy")
    assert jobs.cost(pd.Series({"b": 0, "c": -1, "a": 1})) == 32
    assert jobs.cost(pd.Series({"b": "x", "c": None, "a": "y"})) == 32
    tsp = TSP([[0, 1, 9], [9, 0, 2], [4, 9, 0]], names="abc")
    assert tsp.length(tsp.table([1, 2, 0])["from"]) == 7


def test_a_graph_gives_its_names_and_weights():
    graph = nx.Graph([("b", (0, 1), {"weight": 2.5, "km": 4}), ((0, 1), 7, {"km": 3})])
    graph.add_node("alone")
    cut = MaxCut(graph)
    assert repr(cut) == "<MaxCut of 4 vertices and 2 edges, from a networkx graph>"
    assert cut.names == ("b", "(0, 1)", "7", "alone")
    assert cut.cost([0, 1, 0, 0]) == 3.5
    assert [MaxCut(graph, weight=name).cost([0, 1, 0, 0]) for name in ("km", None)] == [7, 2]
    assert MaxCut(nx.MultiGraph([(0, 1), (1, 0)])).cost([0, 1]) == 2
    assert MaxCut(nx.DiGraph([(0, 1), (1, 0)])).cost([0, 1]) == 1


def test_a_missing_edge_is_no_road():
    roads = nx.MultiGraph()
    roads.add_weighted_edges_from([*zip("abcde", "bcdea", [9, 0, 9, 9, 9], strict=True)])
    roads.add_weighted_edges_from([("a", "c", 1), ("b", "a", 20)])
    problem = TSP(roads)
    assert ns.solve(problem, seed=0).cost == 36
    assert problem.length(list("acbde")) == np.inf
    one_way = TSP(nx.cycle_graph(4, nx.DiGraph), weight=None)
    assert (one_way.length([0, 1, 2, 3]), one_way.length([3, 2, 1, 0])) == (4, np.inf)


def test_no_answer_uses_what_is_forbidden():
    assert ns.solve(Assignment([[0, 100], [100, np.inf]]), seed=0).cost == 200
    for impossible in (
        Assignment([[1, np.inf], [2, np.inf]]),
        TSP(nx.complete_bipartite_graph(2, 3), weight=None),
    ):
        with pytest.raises(ValueError, match="needs a missing road or a forbidden pairing"):
            ns.solve(impossible, seed=0)


def test_a_picture_shows_no_cost_for_a_forbidden_pairing():
    ax = ns.plot.solution(ns.solve(Assignment([[1, np.inf], [3, 4]]), seed=0))
    assert ax.images[0].get_array().mask.tolist() == [[False, True], [False, False]]


def test_a_qubo_can_be_maximised():
    problem = QUBO([[-1, 4], [0, -2]], maximize=True, offset=10)
    assert ns.solve(problem, seed=0).cost == 11
    assert problem.network().energy(["00", "01", "10", "11"]).tolist() == [0, 2, 1, -1]


def test_a_problem_keeps_its_own_copy():
    numbers = np.ones((3, 3))
    problems = TSP(numbers), Assignment(numbers), MaxCut(numbers), QUBO(numbers)
    numbers[:] = 0
    answers = [0, 1, 2], [0, 1, 2], [0, 1, 1], [0, 1, 1]
    assert [p.cost(answer) for p, answer in zip(problems, answers, strict=True)] == [3, 3, 2, 4]


def test_restarts_end_at_the_first_answer_and_answer_cycles():
    problem = TSP.from_coordinates([(0, 0), (3, 0), (3, 4), (0, 4)])
    (settled,) = ns.problems.restart(problem, seed=0).itertuples()
    assert settled.valid
    assert settled.cost == problem.length(settled.answer)
    looped = problem.course_network(self_connection=True)
    attempts = ns.problems.restart(problem, looped, attempts=6, seed=0)
    assert attempts["outcome"].tolist() == ["cycle"] * 6
    assert not attempts["valid"].any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Rooks(0), "n must be at least 1"),
        (lambda: Rooks(10**6), "at most 1000"),
        (lambda: Rooks(1000).network(), "may have 50,000,000 links"),
        (lambda: TSP(np.ones((90, 90))).course_network(), "may have 50,000,000 links"),
        (lambda: Assignment(np.ma.masked_equal([[0, 5]], 0)), "masked entries"),
        (lambda: Assignment([1, 2]), "must be a table"),
        (lambda: Assignment([[1, np.nan]]), r"costs\[0, 1\] must be"),
        (lambda: Assignment([[1, -np.inf]]), r"costs\[0, 1\] must be"),
        (lambda: Assignment([[1, 2]], tasks="abc"), "tasks must hold 2 names; got 3"),
        (lambda: Assignment([[1, 2], [3, 4]]).cost([0, 0]), "a task of their own"),
        (lambda: Assignment([[1, 2], [3, 4]]).cost([1, 2]), "counting from 0"),
        (lambda: Assignment([[1]]).network(0), "penalty must be"),
        (lambda: TSP(np.ones((2, 2))), "3 cities or more"),
        (lambda: TSP(np.ones((5, 2))), "from_coordinates"),
        (lambda: TSP(np.triu(np.ones((4, 4)))), "both directions"),
        (lambda: TSP(sparse.eye_array(3)), "a missing entry would count as free"),
        (lambda: TSP.from_coordinates(np.ones((2, 9))), "a row of x and y"),
        (lambda: TSP(np.ones((3, 3))).length([0, 1, 2, 0]), "each city once"),
        (lambda: TSP(np.ones((3, 3))).decode("0101"), "each of the 9 neurons"),
        (lambda: MaxCut([[0, 1], [2, 0]]), "each edge both ways"),
        (lambda: TSP(nx.path_graph(3), weight=None), "no tour can pass through the city '0'"),
        (lambda: TSP(nx.cycle_graph(3)), "needs a number as its 'weight'"),
        (lambda: MaxCut(nx.path_graph(3), weight="km"), "needs a number as its 'km'"),
        (lambda: MaxCut([[0]], weight="km"), "only for a networkx graph"),
        (lambda: QUBO([[1, 2]]), "square"),
        (lambda: QUBO([[1]]).cost([0, 1]), "must hold 1 bits"),
        (lambda: ns.solve(np.ones((3, 3))), "problem must be a Problem"),
        (lambda: ns.solve(Rooks(2), seconds=0), "seconds must be"),
        (lambda: ns.solve(Rooks(2), sweeps=0), "sweeps must be"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
