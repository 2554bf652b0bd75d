"""Each scenario runs, draws its figure, and finds what it sets out to show."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import SIGMAS, end_of

import neurosim as ns


@pytest.mark.parametrize("seed", [0, 1000, 2000])
def test_asynchrony_shows_all_four_effects_whatever_its_seed(play, seed):
    _, printed = play("asynchrony", SEED=seed)
    folders = Path("results/asynchrony").iterdir()
    runs = {folder.name: ns.load(folder) for folder in folders if folder.is_dir()}
    heart, _, cross, *_ = ns.example_patterns()
    assert len({run.start.tobytes() for run in runs.values()}) == 1
    assert (runs["poisson"].state == heart.ravel()).all()
    assert (runs["reordered"].state == cross.ravel()).all()
    assert runs["synchronous"].period == 2
    assert runs["poisson"].trajectory["delta"].max() == 0
    assert runs["delayed"].trajectory["delta"].max() > 0
    assert runs["lossy"].links.loss > 0
    assert re.search(r"synchronous +cycle +2", printed)


def test_order_dependence(play):
    _, printed = play("order_dependence")
    assert "ties high: +-+ 0.500" in printed
    assert "ties keep: -+- 1.000" in printed
    assert "waking [1] ends in -+-" in printed
    assert "waking [0, 1, 2, 1] ends in +-+" in printed
    assert "part at ---, by waking neuron 1 or 0" in printed


def test_small_networks(play):
    scope, printed = play("small_networks")
    assert [run.outcome for run in scope["runs"].values()] == ["fixed_point", "cycle"]
    assert "energy by -2, and 2 s_old h = -2" in printed
    assert list(scope["gates"].values()) == ["OR", "AND", "it depends on the start", *["OR"] * 3]
    assert "every run ends in +++." in printed


def test_four_pixels(play):
    scope, printed = play("four_pixels")
    assert [end_of(run) for run in scope["runs"].values()] == ["-++-", "+-+-", "++--", "-++-"]
    assert "[3 0 1 2]: the energy goes    0    0 -0.5 -0.5 -0.5" in printed
    assert "67% of runs end in a memory" in printed


def test_synchrony(play):
    scope, printed = play("synchrony")
    table = scope["table"]
    assert ((table["simulated"] - table["exact"]).abs() < SIGMAS * table["error"]).all()
    assert table["exact"].idxmax() == table["p"].idxmax()
    assert "000000000|111111111" in printed


def test_phase_diagram(play):
    table = play("phase_diagram", CUES=70)[0]["table"]
    recalled = table.pivot(index=["announce", "loss"], columns="delay", values="recalled")
    assert recalled.loc["change", 0.9].max() < 0.5 < recalled.loc["wake"].min(axis=None)
    assert recalled.loc["change", 0].equals(recalled.loc["wake", 0])


def test_delay_oscillation(play):
    table = play("delay_oscillation")[0]["table"]
    assert np.isnan(table["period"][0])
    np.testing.assert_allclose(table["period"][1:], table["period in theory"][1:], rtol=0.03)


def test_energy_rise(play):
    _, printed = play("energy_rise")
    assert "by -0.5, and changed it by +0.5" in printed
    assert "neuron 0 sent it at t = 1, and it arrived at t = 2" in printed


def test_matrix_memories(play):
    scope, printed = play("matrix_memories")
    assert "wrong: ['10110101 for 00110101']" in printed
    assert scope["mended"][0] < 1e-12 < scope["plain"][0] < scope["plain"][-1] < scope["mended"][-1]


def test_willshaw_saturation(play):
    table = play("willshaw_saturation")[0]["table"]
    np.testing.assert_allclose(table["connectivity"], table["theory"], atol=0.01)
    assert table["saturated"].iloc[-1] == table["exact"].iloc[0] == 1


def test_letters(play):
    scope, printed = play("letters")
    assert scope["recalled"]["Hebb"] < 5 < 23 < scope["recalled"]["projection"]
    assert "6 of 6 pictures" in printed


def test_capacity(play):
    halves = play("capacity", SIZE=300)[0]["halves"]
    assert 0.138 < halves["Hebb"] < halves["Storkey"] < halves["projection"]


def test_capacity_under_delay(play):
    halves = play("capacity_under_delay")[0]["halves"]
    assert halves["loss"][0.9] < halves["loss"][0] == halves["delay"][0]
