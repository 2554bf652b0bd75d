"""Every script in scenarios/ runs, draws its figure, and finds what it sets out to show.

The folder decides what is played. A script NAME.py needs a function `check_NAME` here, which gets
the script's variables and what it printed.
"""

import itertools
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from support import ROOT, SIGMAS, assert_share, end_of

import neurosim as ns

LESSONS = sorted(script.stem for script in ROOT.glob("scenarios/*.py"))
SHORTEST_TOUR = 2.690671
# Other values for a script's constants, mostly to make it quicker. Each dict is one play.
CONSTANTS = {
    "assignment": [{"RUNS": 500}],
    "asynchrony": [{"SEED": seed} for seed in (0, 1000, 2000)],
    "capacity": [{"SIZE": 300}],
    "graded_tours": [{"RUNS": 100}],
    "four_chips": [{"RUNS": 16, "UNTIL": 300}],
    "hidden_units": [{"TRIALS": 3}],
    "phase_diagram": [{"CUES": 70}],
    "quality_under_delay": [{"RUNS": 32}],
    "rooks": [{"RUNS": 50}],
    "safe_noise": [{"CUES": 5}],
    "sampling_bias": [{"UNTIL": 500}],
    "ten_cities": [{"RUNS": 20}],
}


@pytest.mark.parametrize(
    ("lesson", "constants"),
    [(lesson, constants) for lesson in LESSONS for constants in CONSTANTS.get(lesson, [{}])],
    ids=str,
)
def test_a_lesson_shows_what_it_claims(lesson, constants, tmp_path, monkeypatch, capsys):
    check = globals().get(f"check_{lesson}")
    assert check, f"scenarios/{lesson}.py needs a function check_{lesson} in this file"
    source, scope = (ROOT / f"scenarios/{lesson}.py").read_text(encoding="utf-8"), {}
    for constant, value in constants.items():
        source, count = re.subn(rf"{constant} = \d+", f"{constant} = {value}", source)
        assert count == 1
    monkeypatch.chdir(tmp_path)
    exec(compile(source, lesson, "exec"), scope)
    plt.close("all")
    assert Path(f"results/{lesson}/{lesson}.png").read_bytes().startswith(b"\x89PNG")
    check(scope, capsys.readouterr().out)


def test_every_check_has_a_lesson():
    checked = {name.removeprefix("check_") for name in globals() if name.startswith("check_")}
    assert checked | set(CONSTANTS) <= set(LESSONS)


def check_asynchrony(scope, printed):
    """All four effects show, whatever the seed."""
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


def check_order_dependence(scope, printed):
    assert "ties high: +-+ 0.500" in printed
    assert "ties keep: -+- 1.000" in printed
    assert "waking [1] ends in -+-" in printed
    assert "waking [0, 1, 2, 1] ends in +-+" in printed
    assert "part at ---, by waking neuron 1 or 0" in printed


def check_small_networks(scope, printed):
    assert [run.outcome for run in scope["runs"].values()] == ["fixed_point", "cycle"]
    assert "energy by -2, and 2 s_old h = -2" in printed
    assert list(scope["gates"].values()) == ["OR", "AND", "it depends on the start", *["OR"] * 3]
    assert "every run ends in +++." in printed


def check_four_pixels(scope, printed):
    assert [end_of(run) for run in scope["runs"].values()] == ["-++-", "+-+-", "++--", "-++-"]
    assert "[3 0 1 2]: the energy goes    0    0 -0.5 -0.5 -0.5" in printed
    assert "67% of runs end in a memory" in printed


def check_synchrony(scope, printed):
    table = scope["table"]
    assert ((table["simulated"] - table["exact"]).abs() < SIGMAS * table["error"]).all()
    assert table["exact"].idxmax() == table["p"].idxmax()
    assert "000000000|111111111" in printed


def check_odds_under_delay(scope, printed):
    odds, settling, runs = scope["odds"], scope["settling"], scope["RUNS"]
    for row in odds.itertuples():
        assert_share(row.share * runs, runs, row.exact)
    assert odds.loc["-+-", "exact"].is_monotonic_decreasing
    assert odds.loc["-+-", "exact"][[0, 1, 4]].round(4).tolist() == [0.5, 0.2901, 0.2057]
    assert ((settling["sampled"] - settling["exact"]).abs() < SIGMAS * settling["error"]).all()
    assert settling["left out"].max() <= 1e-6


def check_phase_diagram(scope, printed):
    table = scope["table"]
    recalled = table.pivot(index=["announce", "loss"], columns="delay", values="recalled")
    assert recalled.loc["change", 0.9].max() < 0.5 < recalled.loc["wake"].min(axis=None)
    assert recalled.loc["change", 0].equals(recalled.loc["wake", 0])


def check_delay_oscillation(scope, printed):
    table = scope["table"]
    assert np.isnan(table["period"][0])
    np.testing.assert_allclose(table["period"][1:], table["period in theory"][1:], rtol=0.03)


def check_energy_rise(scope, printed):
    assert "by -0.5, and changed it by +0.5" in printed
    assert "neuron 0 sent it at t = 1, and it arrived at t = 2" in printed


def check_matrix_memories(scope, printed):
    assert "wrong: ['10110101 for 00110101']" in printed
    assert scope["mended"][0] < 1e-12 < scope["plain"][0] < scope["plain"][-1] < scope["mended"][-1]


def check_willshaw_saturation(scope, printed):
    table = scope["table"]
    np.testing.assert_allclose(table["connectivity"], table["theory"], atol=0.01)
    assert table["saturated"].iloc[-1] == table["exact"].iloc[0] == 1


def check_letters(scope, printed):
    assert scope["recalled"]["Hebb"] < 5 < 23 < scope["recalled"]["projection"]
    assert "6 of 6 pictures" in printed


def check_own_neuron(scope, printed):
    table = scope["table"]
    assert ((table["flips"] == 0) == (table["strength"] < 1)).all()
    assert (table["in theory"] - table["period"])[2:].between(0, 6).all()


def check_graded_memories(scope, printed):
    table = scope["table"]
    assert (table.query("gain == 10")["kept"] == 1).all()
    assert (table["active"] > 0).equals(table["gain"] > table["count"].map(scope["onsets"]))
    one, ten, twenty = table.query("kept >= 0.9").groupby("count")["gain"].min()
    assert 1 < one < ten < twenty
    alone = table.query("count == 1")
    theory = ns.theory.retrieval_overlap(0, 1 / (alone["gain"] * (1 - 1 / scope["SIZE"])))
    np.testing.assert_allclose(alone["overlap"], theory, atol=0.002)


def check_graded_delay(scope, printed):
    table = scope["table"].set_index("gain")
    assert table["closed form"][[2, 4]].round(3).tolist() == [1.209, 0.471]
    np.testing.assert_allclose(table["measured"], table["closed form"], rtol=0.01)


def check_graded_tours(scope, printed):
    for name, lengths in scope["lengths"].items():
        assert_share(*scope["counts"][name], 37 / 200)  # what a plain integrator gives
        assert SHORTEST_TOUR - 1e-6 < lengths.min() < lengths.mean() < 3.7


def check_live_learning(scope, printed):
    ages = {name: np.flatnonzero(each >= 0.9).tolist() for name, each in scope["recall"].items()}
    assert ages["fast"] == [0, 1, 2]
    assert ages["medium"] == [0, 1, 2, 3, 4, 5]
    assert ages["weak input"] == [19]
    assert 6 < len(ages["slow"]) < 20


def check_sequence_recall(scope, printed):
    table = scope["by_strength"].set_index("strength")
    assert table["steps"].equals(table["forward"])
    assert (table.loc[:0.8, "steps"] == 0).all()
    assert (table.loc[1.2:, "pace"] / 40).between(1.02, 1.06).all()
    assert (scope["by_delay"]["pace"] - scope["by_delay"]["delay"]).between(1, 2).all()


def check_capacity(scope, printed):
    halves = scope["halves"]
    assert 0.138 < halves["Hebb"] < halves["Storkey"] < halves["projection"]


def check_capacity_under_delay(scope, printed):
    halves = scope["halves"]
    assert halves["loss"][0.9] < halves["loss"][0] == halves["delay"][0]


def check_rooks(scope, printed):
    assert "one at a time: 0 cycle and 50 place the rooks" in printed
    assert "all together: 50 cycle and 0 place the rooks\n" in printed
    assert "one at a time: 65536 reach one of the 24 placements" in printed
    assert "all together: 120 reach one of the 24 placements" in printed


def check_queens(scope, printed):
    assert scope["placed"]["descent"] < 0.1 * scope["RUNS"]
    assert scope["placed"]["annealing"] > 0.5 * scope["RUNS"]
    orders, rows = np.array(list(itertools.permutations(range(8)))), np.arange(8)
    for diagonals in (rows, -rows):
        orders = orders[np.diff(np.sort(orders + diagonals)).all(axis=1)]
    assert len(orders) == 92
    assert scope["best"].cost == scope["problem"].prices[rows, orders].sum(axis=1).min()


def check_assignment(scope, printed):
    costs = scope["costs"]
    assert "costs 13." in printed
    assert costs.notna().all(axis=None)
    assert_share((costs["descent"] == 13).sum(), 500, 1 / 24)
    gains = -costs.diff(axis=1).iloc[:, 1:]
    assert (gains.mean() > SIGMAS * gains.sem()).all()


def check_ten_cities(scope, printed):
    assert "self-connection: attempts 20, cycles 20, settled on a tour 0" in printed
    assert "corrected: attempts 1, cycles 0, settled on a tour 1" in printed

    cities, table = scope["cities"], scope["table"]
    shortest = cities.length([0, 2, 1, 9, 8, 7, 6, 5, 4, 3])
    assert shortest == pytest.approx(SHORTEST_TOUR, abs=5e-7)
    assert (table.query("A == B == C == 8 and D == 0.5")["valid"] == 1).all()
    assert (table.query("C == 1 and D == 2")["valid"] == 0).all()
    rare, *_, sure = scope["summary"]["length"]
    assert shortest - 1e-9 < scope["solution"].cost < rare < sure


def check_adversary(scope, printed):
    runs = scope["runs"].values()
    assert [(run.outcome, run.links.delay) for run in runs] == [("cycle", d) for d in (2, 2, 3)]
    assert scope["attacked"].outcome == "cycle"
    assert "100,000 of 100,000 random runs settle" in printed
    # The page goes through this order by hand.
    assert scope["worst"].order == ns.Order([0, 1, 1, 0], repeat=True, period=5)


def check_safe_noise(scope, printed):
    for count, table in scope["tables"].items():
        assert (table["proved"] <= table["recalled"]).all()
        assert (table.loc[: scope["radii"][count], "proved"] == 1).all()
        assert table.loc[0.28:0.32].mean().tolist() == [0, 1]
    few, many = (table["proved"].sum() for table in scope["tables"].values())
    assert few > 2 * many
    assert "safe up to 6.0%" in printed
    assert "safe up to 0.6%" in printed


def check_four_chips(scope, printed):
    annealing, sampling, delayed = scope["tables"]  # in % worse than on one chip
    poisson, ordered = "Poisson clocks", "a fixed order"
    assert annealing.loc[:2, poisson].max() < 1 < 5 < annealing.loc[4:, poisson].min()
    assert sampling.loc[0.5:, poisson].is_monotonic_increasing
    assert sampling.loc[1, poisson] > 3
    assert (sampling.loc[:0.25, ordered] == 0).all()
    assert delayed[poisson].max() < 1
    assert delayed.loc[[1, 1.5], ordered].min() > 5 + delayed.loc[[0.75, 1.375], ordered].max()


def check_quality_under_delay(scope, printed):
    table = scope["table"].set_index(["sweeps", "delay"])

    def is_better(first, second):
        cuts, errors = table.loc[[first, second], ["cut", "error"]].to_numpy().T
        return cuts[0] - cuts[1] > SIGMAS * np.hypot(*errors)

    assert is_better((30, 0), (30, 1.5))
    assert is_better((300, 1.5), (30, 0))  # patience makes up for a short delay
    assert is_better((30, 1.5), (300, 4))  # and not for a long one
    assert table.loc[(300, 1), "cut"] > 0.99 * table.loc[(300, 0), "cut"]
    assert "nan" not in printed


def check_hidden_units(scope, printed):
    assert "1 XOR 1 = 0, with the hidden neuron at 1" in printed
    assert "0 XOR 1 = 1, with the hidden neuron at 0" in printed
    alone, helped = (history["divergence"] for history in scope["histories"].values())
    assert helped.iloc[-1] < 0.2 < 1 <= alone.min()
    assert "3 of 3 trials solved" in printed


def check_dreaming_digits(scope, printed):
    def distances(name):
        return scope["distances"](scope["rows"][name])

    fresh, late = distances("dreams, delay 0"), distances("dreams, delay 4")
    assert np.mean(fresh == 0) < 0.1  # few are copies
    assert max(fresh.mean(), late.mean()) < distances("independent pixels").mean() / 2
    assert fresh.mean() < 2 * distances("unseen digits").mean()
    assert scope["right"] > scope["usual"] + 0.05
    assert "nan" not in printed


def check_sampling_bias(scope, printed):
    for table in scope["tables"].values():
        assert table["runs_agree"].all()
        assert table["biased"].is_monotonic_increasing
        assert table["biased"].iloc[[0, -1]].tolist() == [False, True]
    table = scope["tables"]["synchrony"]
    assert ((table["distance"] - scope["exact"]).abs() < SIGMAS * table["noise"]).all()


def check_dense_memories(scope, printed):
    for power in (2, 3, 4):
        half, _, full, _, double, *_ = scope["shares"][power]
        assert half > 0.98 and 0.75 < full < 0.98 and 0.1 < double < 0.35
    assert min(scope["shares"]["exp"]) == 1
    assert scope["agreements"][0.4] < 0.9 < 0.999 < scope["agreements"][0.2]


def check_dense_under_delay(scope, printed):
    recalled, unsettled = scope["shares"]["recalled"], scope["shares"]["unsettled"]
    assert (recalled.loc[16] > recalled.loc[0] - 0.1).all()
    assert not unsettled.loc[0].any()
    hebb, cubic, exponential, full = unsettled.loc[16]
    assert max(cubic, exponential) < hebb < full
