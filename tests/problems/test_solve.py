"""`solve` finds the best answers, by the model's own dynamics, and can be repeated."""

import io
import itertools
import re
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from strategies import arrays
from support import SIGMAS

import neurosim as ns
from neurosim import cli
from neurosim.engines.boards import BoardRun
from neurosim.kernels.vectorised.boards import Costs, Stage
from neurosim.problems import QUBO, TSP, Assignment, MaxCut, Rooks, boards
from neurosim.problems.searchable import Attempt

RNG = np.random.default_rng(0)
POINTS, COSTS, EDGES = RNG.random((25, 2)), RNG.random((15, 15)), np.triu(RNG.normal(size=(60, 60)))
PROBLEMS = [TSP.from_coordinates(POINTS), Assignment(COSTS), MaxCut(EDGES), QUBO(EDGES)]
AWKWARD = [[0], [-3, 0, 0, 2, 7], [1, 1, 2, 1e9], [1e-30, np.pi * 1e-30, 0], [1e90, 2e90, -1e89]]


def awkward_tables(rows, columns):
    return st.sampled_from(AWKWARD).flatmap(lambda values: arrays(values, rows, columns))


@pytest.mark.parametrize("wraps", [True, False])
def test_rejection_free_flips_follow_the_law_and_pace_of_poisson_clocks(wraps):
    """One neuron changes at a time, and each state holds for as long as `exact` says."""
    cells, steps = (
        np.array([[0, 1, 2], [1, 0, 1], [3, 0, 2]]) / 4,
        np.array([[2, 1, 0], [3, 1, -1], [1, 2, 0]]) / 4,
    )
    onward = np.kron(np.roll(np.eye(3), 1, axis=1) if wraps else np.eye(3, k=1), steps)
    others = 1 - np.eye(3)
    weights = -onward - onward.T - 1.5 * np.kron(others, np.eye(3)) - 2 * np.kron(np.eye(3), others)
    network = ns.Network(weights, cells.ravel() - 1.25, units="binary")
    law = ns.exact(network, temperature=0.5).stationary()

    costs, stage = Costs(cells, steps, wraps), Stage(0.5, (1.5, 2.0), (0.75, 0.5), (0.0, 0.0))
    run = BoardRun(costs, costs, 1, np.array([2, 0, 1]))
    states, stays = np.empty((60_000, 9), int), np.empty(60_000)
    for k in range(len(states)):
        states[k], stays[k] = run.board.states[:, :3].ravel(), run.play(stage, 1, 1)
    assert (np.abs(np.diff(states, axis=0)).sum(axis=1) == 1).all()
    chances = 1 / (1 + np.exp((2 * states - 1) * network.field(states) / 0.5))
    assert stays == pytest.approx(1 / chances.sum(axis=1), rel=5e-4)

    listed = np.array([list(state) for state in law.index], int)
    pairs, expected = states[:, :, None] * states[:, None], (listed.T * law.to_numpy()) @ listed
    totals = (pairs * stays[:, None, None]).reshape(60, -1, 9, 9).sum(axis=1)
    batches = totals / stays.reshape(60, -1).sum(axis=1).mean()
    errors = batches.std(axis=0, ddof=1) / np.sqrt(60)
    assert (np.abs(batches.mean(axis=0) - expected) < (SIGMAS + 1) * errors).all()  # 45 averages


def test_two_rows_of_one_line_inhibit_each_other():
    rng = np.random.default_rng(0)
    cells, steps = rng.integers(0, 4, (3, 6)) / 4, rng.integers(0, 4, (6, 6)) / 4
    onward = np.kron(np.roll(np.eye(3), 1, axis=1), steps)
    columns, lines = np.arange(18) // 6, np.arange(18) % 6 // 2
    inhibition = 1.5 * (lines[:, None] == lines) + 2 * (columns[:, None] == columns)
    weights = -onward - onward.T - inhibition * (1 - np.eye(18))
    network = ns.Network(weights, cells.ravel() - 1.25, units="binary")

    costs, stage = Costs(cells, steps, True), Stage(0.5, (1.5, 2.0), (0.75, 0.5), (0.0, 0.0))
    stepped, whole = (BoardRun(costs, costs, 1, np.array([5, 0, 3]), 2) for _ in range(2))
    states, stays = np.empty((2000, 18), int), np.empty(2000)
    for k in range(len(states)):
        states[k], stays[k] = stepped.board.states[:, :6].ravel(), stepped.play(stage, 1, 1)
    chances = 1 / (1 + np.exp((2 * states - 1) * network.field(states) / 0.5))
    assert stays == pytest.approx(1 / chances.sum(axis=1), rel=5e-4)
    # Within one step the probabilities are updated flip by flip, and not computed afresh.
    assert whole.play(stage, 1, len(states)) == pytest.approx(stays.sum())
    assert sorted(whole.best // 2) == [0, 1, 2]


def test_a_wide_board_gives_every_neuron_its_chance():
    """Rows and columns span several vectors, and the last of each is part padding."""
    cells = np.add.outer(np.arange(19) % 3, np.arange(37) % 5) / 4
    costs, stage = (
        Costs(cells, np.empty((0, 0)), False),
        Stage(1.0, (0.0, 0.0), (0.0, 0.0), (0.0, 0.0)),
    )
    firsts = Counter()
    for seed in range(3000):
        run = BoardRun(costs, costs, seed)
        run.play(stage, 1, 1)
        firsts[tuple(np.argwhere(run.board.states)[0])] += 1
    chances = 1 / (1 + np.exp(cells))
    for axis in (0, 1):
        counts = np.bincount([cell[axis] for cell in firsts.elements()])
        expected = 3000 * chances.sum(axis=1 - axis) / chances.sum()
        assert (np.abs(counts - expected) < SIGMAS * np.sqrt(expected)).all()


def test_a_board_that_is_frozen_from_the_start_keeps_its_start():
    costs = Costs(np.eye(3), np.empty((0, 0)), False)
    run = BoardRun(costs, costs, 0, np.arange(3))
    assert list(boards.cool(run, boards.stages(*[[1e-3, 9, 9, 1, 1]] * 2, True), 1, 1)) == [1]
    assert (run.least, run.best.tolist()) == (3, [0, 1, 2])


@settings(max_examples=60)
@given(st.integers(3, 8).flatmap(lambda size: awkward_tables(size, size)), st.booleans())
def test_small_tours_are_the_shortest(distances, is_symmetric):
    distances = distances + distances.T if is_symmetric else distances + 2 * abs(distances).max()
    problem = TSP(distances)
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, len(distances)))])
    shortest = problem.distances[tours, np.roll(tours, -1, axis=1)].sum(axis=1).min()
    assert ns.solve(problem, seed=0).cost == pytest.approx(shortest, rel=1e-12, abs=0)


@settings(max_examples=60)
@given(st.tuples(st.integers(1, 8), st.integers(1, 8)).flatmap(lambda s: awkward_tables(*s)))
def test_small_assignments_are_the_cheapest(costs):
    cheapest = costs[linear_sum_assignment(costs)].sum()
    found = ns.solve(Assignment(costs), sweeps=100, seed=0)
    assert found.cost == pytest.approx(cheapest, rel=1e-12, abs=1e-12 * np.abs(costs).max())


@pytest.mark.parametrize("shape", [(20, 20), (50, 50), (12, 40), (40, 12)])
def test_random_assignments_reach_scipys_optimum(shape):
    costs = np.random.default_rng(1).normal(size=shape)
    found = ns.solve(Assignment(costs), sweeps=300, seed=0)
    assert found.cost == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_forbidden_cells_that_cannot_be_avoided_do_not_hide_the_other_costs():
    costs = np.random.default_rng(0).integers(1, 100, (20, 20))
    costs[:10, 5:] = 10**6
    assert ns.solve(Assignment(costs), seed=0).cost == costs[linear_sum_assignment(costs)].sum()


def shortest_length(distances):
    """By the dynamic programme of Held and Karp."""
    size = len(distances)
    paths = np.full((2**size, size), np.inf)
    paths[1, 0] = 0
    for visited in range(1, 2**size, 2):
        onward = (paths[visited, :, None] + distances).min(axis=0)
        new = np.flatnonzero(~visited >> np.arange(size) & 1)
        paths[visited | 1 << new, new] = onward[new]
    return (paths[-1] + distances[:, 0]).min()


def test_a_city_with_a_single_road_does_not_freeze_the_search():
    problem = TSP([[0, 9, 19, 12], [18, 0, 82, 92], [92000, 13, 0, 92000], [73, 61, 5, 0]])
    assert ns.solve(problem, seed=7).cost == 48
    assert {ns.solve(problem, sweeps=5, seed=seed).cost for seed in range(30)} == {48}


@pytest.mark.parametrize("seed", range(12))
def test_missing_roads_do_not_hide_the_lengths_of_the_others(seed):
    rng = np.random.default_rng(seed)
    distances = rng.integers(1, 100, (11, 11))
    distances[rng.random((11, 11)) < 0.35] = 10 ** (5 + seed % 5)
    assert ns.solve(TSP(distances), seed=seed).cost == shortest_length(distances)


@pytest.mark.parametrize("shape", [(29, 19), (19, 29), (24, 24)])
def test_people_whose_costs_differ_by_powers_of_ten_are_assigned_best(shape):
    rng = np.random.default_rng(0)
    costs = rng.integers(1, 100, shape) * 10 ** (np.arange(shape[0])[:, None] % 5)
    assert ns.solve(Assignment(costs), seed=0).cost == costs[linear_sum_assignment(costs)].sum()


def test_one_far_city_does_not_spoil_the_rest_of_a_tour():
    angles = np.random.default_rng(3).permutation(np.linspace(0.1, 6.18, 29))
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    problem = TSP.from_coordinates([*ring, (1000, 0)])
    assert ns.solve(problem, seed=0).cost == pytest.approx(problem.length([*angles.argsort(), 29]))


def test_a_zero_distance_is_an_edge():
    upper = np.array([[0, 0, 5, 1], [0, 0, 1, 5], [0, 0, 0, 0], [0, 0, 0, 0]])
    assert ns.solve(TSP(upper + upper.T), seed=0).cost == 2


def test_cities_on_a_circle_are_visited_in_turn_however_they_cluster():
    angles = np.repeat([0, 1, 2.5, 4, 5], 6) + np.random.default_rng(2).random(30) * 0.02
    problem = TSP.from_coordinates(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert ns.solve(problem, seed=0).cost == pytest.approx(problem.length(angles.argsort()))


def test_tight_clusters_are_each_entered_once():
    centres = np.exp(1j * np.array([0, 0.5, 1.5, 2.1, 3, 4.2, 4.8, 5.6])).repeat(12)
    points = np.column_stack([centres.real, centres.imag])
    points += np.random.default_rng(4).normal(0, 0.005, points.shape)
    clusters = ns.solve(TSP.from_coordinates(points), sweeps=600, seed=0).answer // 12
    assert (clusters != np.roll(clusters, 1)).sum() == 8


def test_dense_rows_far_apart_are_drilled_one_after_another():
    """All holes lie on a circle, so the shortest tour takes them in the order of their angles."""
    rng = np.random.default_rng(5)
    angles = rng.permutation(np.add.outer(rng.random(12) * 6, np.arange(15) * 0.004).ravel())
    problem = TSP.from_coordinates(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert ns.solve(problem, sweeps=150, seed=0).cost < 1.01 * problem.length(angles.argsort())


def test_a_large_grid_of_cities_is_toured_within_four_percent():
    """The shortest tour of a grid with an even side has only legs of length 1."""
    points = np.random.default_rng(0).permutation(np.indices((12, 14)).reshape(2, -1).T)
    assert ns.solve(TSP.from_coordinates(points), sweeps=160, seed=0).cost < 1.04 * len(points)


def test_a_planted_cut_and_the_least_qubo_are_found():
    sides = np.arange(300) % 2
    crossing = sparse.random_array((300, 300), density=0.05, rng=3).multiply(sides[:, None] > sides)
    found = ns.solve(MaxCut(crossing + crossing.T), sweeps=500, seed=0)
    assert found.cost == pytest.approx(crossing.sum())
    problem, bits = QUBO(EDGES[:12, :12]), list(itertools.product([0, 1], repeat=12))
    assert ns.solve(problem, seed=0).cost == problem.costs_of(bits).min()


@pytest.mark.parametrize("problem", [*PROBLEMS, Rooks(1), Rooks(40)], ids=repr)
def test_even_one_sweep_gives_an_answer_that_is_its_state(problem):
    found = ns.solve(problem, sweeps=1, seed=0)
    assert (found.valid, found.sweeps) == (True, 1)
    assert (problem.decode(found.state) == found.answer).all()
    assert problem.cost(found.answer) == found.cost
    assert len(found.table) == len(found.answer)
    assert len(found.state) == problem.network().size


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_a_timed_solve_repeats_from_its_sweeps_on_any_threads(problem):
    seen = []
    timed = ns.solve(problem, seconds=0.15, jobs=2, progress=seen.append)
    for solution, jobs in [(timed, 1), (timed, 3), (seen[0], 1)]:
        again = ns.solve(problem, sweeps=solution.sweeps, seed=solution.seed, jobs=jobs)
        assert again.sweeps == solution.sweeps
        assert (again.state == solution.state).all()


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
def test_a_budget_only_cuts_one_sequence(problem):
    whole = {find.sweeps: find for find in problem._attempt(Attempt(7, 90, 90))}
    for until in [1, 44, 46, *list(whole)[::3]]:
        *_, last = problem._attempt(Attempt(7, 90, until))
        assert last.sweeps == until
        if until in whole:
            assert last.score == whole[until].score
            assert (last.highs == whole[until].highs).all()
    sign = -1 if isinstance(problem, MaxCut) else 1
    costs = [sign * ns.solve(problem, sweeps=sweeps, seed=1).cost for sweeps in range(1, 40, 3)]
    assert (np.diff(costs) <= 1e-9).all()


@pytest.mark.parametrize("options", [{"clamp": [0]}, {"start": "1001"}])
def test_restarts_refuse_to_fix_any_neuron(options):
    with pytest.raises(ValueError, match="no start and no clamp"):
        ns.problems.restart(Rooks(2), **options)


def test_rooks_stop_at_the_first_placement():
    assert ns.solve(Rooks(8), seconds=1000, seed=0).sweeps == 1


def test_solve_works_in_a_thread_and_passes_on_errors(monkeypatch):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(ns.solve, Rooks(3)).result().valid
    monkeypatch.setattr(Assignment, "_attempt", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ns.solve(PROBLEMS[1], seconds=1000, jobs=2)


FILES = {
    "tsp": ("town,x,y\nAlt Ort,0,0\n$B$,3,4\nC,3,0\nD,0,4", r"Alt Ort +[CD] +[34]\n.*length 14\n"),
    "assignment": (
        ";cook;wash\nAnn;1;2\nBo;1;5\nCy;9;9",
        r"Ann wash +2\n.*Without a task \(1\): Cy",
    ),
    "maxcut": ("from,to\na,b\nb,c\nc,d\nd,a", r"\(2\): a, c\n.*cut 4\n"),
    "qubo": (",p,q\np,-1,4\nq,0,-2", r"At 1 \(1\): q\nAt 0 \(1\): p\n.*value -2\n"),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_command_answers_in_the_users_names_and_draws(kind, tmp_path, capsys):
    (file := tmp_path / "problem.csv").write_text(FILES[kind][0])
    picture = tmp_path / "new" / "answer.png"
    assert cli.main(["solve", kind.upper(), str(file), "--picture", str(picture)]) == 0
    printed = capsys.readouterr().out
    assert re.search(FILES[kind][1], printed, re.DOTALL)
    assert picture.read_bytes().startswith(b"\x89PNG")
    cli.main(["solve", kind, str(file), *re.search("repeat this: (.*)", printed)[1].split()])
    assert capsys.readouterr().out.split("Stopped")[0] == printed.split("Stopped")[0]


def test_names_that_the_terminal_cannot_show_cost_no_answer(tmp_path, monkeypatch):
    (file := tmp_path / "costs.csv").write_text(",cook\nZoë,1", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert cli.main(["solve", "assignment", str(file)]) == 0
    assert rb"Zo\xeb" in sys.stdout.buffer.getvalue()


def test_the_command_places_rooks_and_sketches_a_table_of_distances(tmp_path, capsys):
    assert cli.main(["solve", "rooks", "4", "--picture", str(tmp_path / "rooks.svg")]) == 0
    board = np.array([line.split() for line in capsys.readouterr().out.splitlines()[:4]]) == "R"
    assert Rooks(4).decode(board) is not None
    ax = ns.plot.solution(ns.solve(TSP(PROBLEMS[0].distances), sweeps=50))
    assert "estimated" in ax.get_xlabel()
    legs = np.hypot(*np.diff(ax.lines[0].get_xydata(), axis=0).T).sum()
    assert legs == pytest.approx(float(ax.get_title().split()[-1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tsp", "missing.tsp"], "missing.tsp: No such file"),
        (["rooks", "board.txt"], "the side of the board"),
        (["rooks", "4", "--seconds", "-1"], "seconds must be"),
        (["rooks", "4", "--picture", "board.txt"], "--picture must end in"),
    ],
)
def test_the_command_names_a_fault(arguments, message, capsys):
    assert cli.main(["solve", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT for child processes")
def test_ctrl_c_keeps_the_best_so_far(tmp_path):
    np.savetxt(file := tmp_path / "cities.csv", POINTS, delimiter=",")
    command = [sys.executable, "-m", "neurosim", "solve", "tsp", file, "--seconds", "1000"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    ) as child:
        progress = b""
        while b"length" not in progress and (more := child.stderr.read1()):
            progress += more
        child.send_signal(signal.SIGINT)
        printed = child.communicate(timeout=60)[0].decode()
    assert child.returncode == 130
    length, seed, sweeps = re.search(
        r"length (\S+)\nInterrupted.*seed (\d+) --sweeps (\d+)", printed
    ).groups()
    assert ns.solve(PROBLEMS[0], seed=int(seed), sweeps=int(sweeps)).cost == pytest.approx(
        float(length)
    )


def test_a_saved_tour_run_replays_on_its_map(tmp_path):
    (file := tmp_path / "cities.csv").write_text(FILES["tsp"][0])
    ns.simulate(TSP.read(file).network(), "random", seed=0).save(tmp_path / "run")
    page, plain = tmp_path / "map.html", tmp_path / "plain.html"
    assert (
        cli.main(["replay", str(tmp_path / "run"), "--cities", str(file), "--out", str(page)]) == 0
    )
    assert cli.main(["replay", str(tmp_path / "run"), "--out", str(plain)]) == 0
    assert "Alt Ort" in page.read_text()
    assert "Alt Ort" not in plain.read_text()
