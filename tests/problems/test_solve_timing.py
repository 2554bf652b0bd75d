"""`solve` and its command search cuts and QUBOs on any clock and links."""

import re

import numpy as np
import pytest

import neurosim as ns
from neurosim.cli import main
from neurosim.problems.searchable import Attempt

EDGES = np.triu(np.random.default_rng(0).random((60, 60)) < 0.1, 1).astype(int)
CUT, QUBO = ns.problems.MaxCut(EDGES), ns.problems.QUBO(2 * EDGES - np.eye(60))
CHIPS = ns.Groups(np.arange(60) // 15, between=ns.Links(0.5, every=2))
TIMINGS = [{"links": CHIPS}, {"clock": ns.Poisson(0.3)}, {"links": ns.Links(loss=0.2)}]


@pytest.mark.parametrize("problem", [CUT, QUBO])
@pytest.mark.parametrize("timing", TIMINGS)
def test_an_attempt_is_what_anneal_does_with_the_same_timing(problem, timing):
    plain = ns.solve(problem, sweeps=4, seed=0)
    solution = ns.solve(problem, sweeps=4, seed=0, **timing)
    assert solution._attempt == Attempt(plain._attempt.seed, 4, 4)
    annealed = ns.anneal(problem.network(), sweeps=4, seed=solution._attempt.seed, **timing)
    assert (solution.state == annealed.state).all()
    assert (solution.state != plain.state).any()
    assert (ns.solve(problem, sweeps=4, seed=0).state == plain.state).all()


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_timed_search_can_be_repeated_and_replayed(timing):
    timed = ns.solve(CUT, seconds=0.02, jobs=2, seed=1, **timing)
    again = ns.solve(CUT, sweeps=timed.sweeps, seed=1, **timing)
    assert (again.state == timed.state).all()
    assert timed._search_history(5)[-1].cost == timed.cost


@pytest.mark.parametrize(
    ("problem", "timing", "message"),
    [
        (ns.problems.Rooks(4), {"clock": ns.Sweep()}, "takes clock only for MaxCut and QUBO"),
        (ns.problems.TSP(1 - np.eye(4)), {"links": ns.Links(1)}, "takes links only for MaxCut"),
        (CUT, {"clock": "poisson"}, "clock must be"),
        (CUT, {"links": 0.5}, "links must be"),
        (CUT, {"links": ns.Groups([0, 1]), "seconds": 5}, "a group for each of the 60 neurons"),
    ],
)
def test_a_timing_that_does_not_apply_is_refused(problem, timing, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ns.solve(problem, **timing)


@pytest.fixture
def graph_file(tmp_path):
    np.save(tmp_path / "graph.npy", EDGES + EDGES.T)
    return str(tmp_path / "graph.npy")


@pytest.mark.parametrize(
    ("options", "timing"),
    [
        ("--delay 0.5 --every 2.0 --groups 4", {"links": CHIPS}),
        ("--clock poisson --loss 0.2", {"clock": ns.Poisson(), "links": ns.Links(loss=0.2)}),
    ],
)
def test_the_command_passes_on_the_timing(graph_file, capsys, options, timing):
    options = f"--seed 0 --sweeps 4 {options}"
    assert main(["solve", "maxcut", graph_file, *options.split()]) == 0
    printed = capsys.readouterr().out
    one_side = re.search(r"One side \(\d+\): (.*)The other", printed, re.DOTALL)[1].split(",")
    answer = ns.solve(CUT, sweeps=4, seed=0, **timing).answer
    names = ns.problems.MaxCut.read(graph_file).names
    assert [name.strip() for name in one_side] == [names[k] for k in np.flatnonzero(answer)]
    assert f"To repeat this: {options}\n" in printed


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("tsp", "--delay 0", "--delay applies only to maxcut and qubo"),
        ("maxcut", "--groups 4", "--groups needs --delay, --loss or --every"),
        ("maxcut", "--groups 61 --every 1", "--groups must be at most 60"),
        ("maxcut", "--every 0", "every must be"),
    ],
)
def test_the_command_refuses_a_timing_that_does_not_apply(
    graph_file, capsys, kind, options, message
):
    assert main(["solve", kind, graph_file, *options.split()]) != 0
    assert message in capsys.readouterr().err
