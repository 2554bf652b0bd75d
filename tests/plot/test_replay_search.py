"""The replay of what `solve` found."""

import numpy as np
import pytest
from playwright.sync_api import expect
from replays import data_in, drawn, enter

import neurosim as ns
from neurosim.cli import main
from neurosim.plot.replay_page import layout, replay
from neurosim.problems import QUBO, TSP, Assignment, MaxCut

RANDOM = np.random.default_rng(0)
PLACES, MATRIX = RANDOM.random((12, 2)), np.triu(RANDOM.integers(0, 9, (60, 60)), 1)


class Parity(ns.problems.Problem):
    measure = "<b>ones</b>"

    def network(self):
        return ns.Network(np.eye(4) - 1, labels=list("abcd"))

    def decode(self, state):
        return state if (state == 1).sum() % 2 else None

    def cost(self, answer):
        return float((answer == 1).sum())


@pytest.mark.parametrize(
    "problem",
    [
        TSP.from_coordinates(PLACES),
        TSP([[0, 3, 5], [3, 0, 4], [5, 4, 0]]),
        MaxCut(MATRIX + MATRIX.T),
        QUBO(MATRIX[:9, :9] - 4, maximize=True),
        Assignment(MATRIX[:4, 10:16]),
        Parity(),
    ],
    ids=["tour", "distances", "cut", "qubo", "assignment", "own"],
)
def test_each_step_has_the_measure_of_its_state_and_the_last_is_the_answer(page, show, problem):
    found = ns.solve(problem, sweeps=100, seed=0)
    steps = data_in(replay(found).html)["searches"][0]["snapshots"]
    packed = steps["states"].reshape(len(steps["times"]), -1)
    states = np.unpackbits(packed, axis=1, count=found.state.size).astype(int)
    states = np.where(states, 1, -1 if problem.network().units == "spin" else 0)
    answers = map(problem.decode, states)
    costs = [np.nan if answer is None else problem.cost(answer) for answer in answers]
    np.testing.assert_allclose(steps["energies"], costs)
    assert states[-1].tolist() == found.state.tolist()
    assert steps["bests"][-1] == pytest.approx(found.cost)

    show(found)
    expect(page.locator("#energy h2")).to_have_text(problem.measure.capitalize())
    page.click(".truth .drawing")
    page.keyboard.press("End")
    told = page.inner_text(".ending").removeprefix(f"The answer, with {problem.measure} ")
    assert float(told[:-1].replace("\N{MINUS SIGN}", "-")) == pytest.approx(found.cost)


def test_a_tour_forms_on_its_map(page, show):
    show(ns.solve(TSP.from_coordinates(PLACES), sweeps=100, seed=0))
    expect(page.locator(".truth .remark")).to_contain_text("Not a tour")
    expect(page.locator(".readout")).to_contain_text("Not an answer")
    page.keyboard.press("End")
    expect(page.locator(".truth .remark")).to_have_text("A complete tour.")
    assert page.get_attribute(".truth .leg.firm", "d").count("M") == len(PLACES)


def test_a_tour_that_a_small_board_found_says_so(page, show):
    found = ns.solve(
        TSP.from_coordinates(np.random.default_rng(0).random((80, 2))), sweeps=20, seed=0
    )
    show(found)
    page.keyboard.press("End")
    expect(page.locator(".event")).to_contain_text(
        f"into {found._search_history()[-1].pieces} pieces"
    )


def test_a_small_cut_is_a_graph_that_follows_the_search(page, show):
    found = ns.solve(MaxCut(MATRIX[:8, :8] + MATRIX[:8, :8].T), sweeps=100, seed=0)
    show(found)
    for number, step in list(enumerate(found._search_history()))[:3]:
        enter(page, "#time", number)
        assert np.flatnonzero(np.equal(drawn(page, ".truth"), 1)).tolist() == step.highs.tolist()


def test_a_random_start_does_not_flatten_the_scale(page, show):
    found = ns.solve(MaxCut(MATRIX + MATRIX.T), sweeps=300, seed=0)
    start = found._search_history()[0].cost
    show(found)
    levels = [float(text) for text in page.locator("#chart .level").all_text_contents()[:-1]]
    assert start < min(levels) < found.cost
    expect(page.locator("#energy-legend")).to_contain_text("off the scale")


def test_a_solution_beside_a_run_is_refused(overshoot):
    with pytest.raises(TypeError, match="pass it alone"):
        replay([ns.solve(TSP.from_coordinates(PLACES), sweeps=10, seed=0), overshoot])


def test_the_command_writes_the_page_or_refuses_before_it_searches(tmp_path, capsys, monkeypatch):
    command = ["solve", "rooks", "4", "--seed", "0", "--replay"]
    assert main([*command, str(tmp_path / "rooks.html")]) == 0
    assert "rooks.html" in capsys.readouterr().out
    assert data_in((tmp_path / "rooks.html").read_text("utf-8"))["searches"][0]["size"] == 16

    monkeypatch.setattr(layout, "MOST_NEURONS", 15)
    for name, message in [("rooks.txt", "must end in .html"), ("big.html", "at most 15 neurons")]:
        assert main([*command, str(tmp_path / name)]) == 2
        out, errors = capsys.readouterr()
        assert message in errors and not out
