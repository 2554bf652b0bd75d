"""The plots of studies and of problems, and the look that they share."""

import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch
from scipy import sparse, stats

import neurosim as ns
from neurosim.plot.graph_layout import layout

FOUR = ns.hebb(["++--", "+-+-", "+--+"])
BROKEN = r"$\broken$"  # drawing it as mathematics raises an error


def words(texts):
    return [text.get_text() for text in texts]


def keys(ax):
    return words(ax.get_legend().get_texts())


def bars(ax):
    """From each end's name to its share and its exact odds."""
    values = zip([bar.get_width() for bar in ax.patches], ax.lines[-1].get_xdata(), strict=True)
    return dict(zip(words(ax.get_yticklabels()), values, strict=True))


@pytest.mark.parametrize("clock", [ns.Poisson(), ns.Synchronous(), ns.Synchronous(0.5)], ids=repr)
@pytest.mark.parametrize("size", [1, 3, 5, 7])
def test_a_layout_keeps_states_apart_and_basins_together(size, clock):
    half = np.triu(np.random.default_rng(size).integers(-2, 3, (size, size)), 1)
    exact = ns.exact(ns.Network(half + half.T), clock=clock)
    places = layout(exact).join(exact.starts)
    assert len(places) == 2**size
    np.testing.assert_allclose(places["energy"], exact.network.energy(list(places.index)))
    for _, level in places.sort_values("x").groupby("energy"):
        assert (np.diff(level["x"]) > 1 - 1e-6).all()
        basins = level["likeliest"].where(level["ends"] == 1)
        assert basins[basins != basins.shift()].dropna().is_unique


def test_the_layout_loads_no_matplotlib():
    code = "import sys, neurosim.plot.graph_layout; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_state_graph_shows_every_move_and_each_state_s_ends(ax):
    exact = ns.exact(FOUR)
    texts = words(ns.plot.state_graph(exact, ax=ax).texts)
    letters = dict(zip(texts[::2], texts[1::2], strict=True))
    for state, shown in letters.items():
        assert set(shown) == {letters[end] for end in exact.absorption(state).index}
    assert len(letters) == 16
    assert len(ax.findobj(FancyArrowPatch)) == len(exact.to_networkx().edges)


def test_level_moves_arch_over_to_the_right_and_under_to_the_left_within_the_axes():
    ax = ns.plot.state_graph(ns.exact(ns.hebb(["-+-"])))
    ax.figure.draw_without_rendering()
    curves = [arrow.get_path().vertices[:3] for arrow in ax.findobj(FancyArrowPatch)]
    level = np.array([curve for curve in curves if curve[:, 1].min() > -0.5])
    rightwards = level[:, 2, 0] > level[:, 0, 0]
    assert 0 < rightwards.sum() < len(level) == 6
    assert ((level[..., 1] > 1 / 3) == rightwards[:, None]).all()
    assert (level[..., 1] @ [0.25, 0.5, 0.25]).max() < ax.get_ylim()[1]
    plt.close(ax.figure)


def test_a_walk_shows_the_steps_that_the_graph_lacks(pair, ax):
    run = ns.simulate(pair, "++", clock=ns.Order([0, 1, 0], [1, 2, 5]), links=ns.Links(delay=2))
    ns.plot.state_graph(ns.exact(pair), walk=run, ax=ax)
    steps = ax.findobj(FancyArrowPatch)[-3:]
    assert [step.get_linestyle() for step in steps] == ["-", ":", "-"]
    with pytest.raises(ValueError, match="it visits --"):
        ns.plot.state_graph(ns.exact(pair), start="++", walk=run)


def test_a_large_network_is_drawn_from_a_start_or_refused(ax):
    exact = ns.exact(ns.hebb(["+" * 40]))
    with pytest.raises(ns.TooLargeError, match="Pass start="):
        ns.plot.state_graph(exact)
    with pytest.raises(ns.TooLargeError, match="1,024 states; this start can reach more"):
        ns.plot.state_graph(exact, start="-" * 11 + "+" * 29)
    ns.plot.state_graph(exact, walk=["-" * 8 + "+" * 32], ax=ax)
    assert len(ax.collections[0].get_segments()) == 8 * 2**7


def test_a_warm_graph_has_the_basins_of_its_minima(three, ax):
    texts = words(ns.plot.state_graph(ns.exact(three, temperature=1), ax=ax).texts)
    assert sorted(texts[1::2]) == ["A"] * 4 + ["B"] * 4


@pytest.mark.parametrize(
    ("start", "odds"), [("+++-", 1 / 3), ("random", 1 / 6), (["++--"] + ["+++-"] * 3, 1 / 2)]
)
def test_outcomes_set_the_odds_from_the_ensemble_s_starts_beside_it(start, odds, ax):
    many = ns.ensemble(FOUR, start, runs=4, seed=0)
    shown = bars(ns.plot.outcomes(many, ns.exact(FOUR), ax=ax))
    assert shown["++--"] == pytest.approx(((many.runs["end"] == "++--").mean(), odds))
    np.testing.assert_allclose(np.sum(list(shown.values()), axis=0), 1)  # unsampled ends too
    assert ns.ensemble(**many.settings, runs=4).runs.equals(many.runs)


def test_outcomes_fold_a_long_tail_and_give_it_its_own_interval(ax):
    many = ns.ensemble(FOUR, "random", runs=200, seed=0)
    ns.plot.outcomes(many, most=3, confidence=0.9, ax=ax)
    assert words(ax.get_yticklabels()) == [*many.summary().index[:2], "4 others"]
    interval = stats.binomtest(int(many.summary()["runs"][2:].sum()), 200).proportion_ci(0.9)
    np.testing.assert_allclose(ax.collections[0].get_segments()[-1][:, 0], interval)


def test_outcomes_gather_ends_under_the_names_of_patterns(ax):
    many = ns.ensemble(FOUR, "random", runs=50, seed=0)
    shown = bars(ns.plot.outcomes(many, ns.exact(FOUR), patterns={BROKEN: "++--"}, ax=ax))
    expected = {BROKEN: 1 / 6, f"inverse of {BROKEN}": 1 / 6, "spurious": 2 / 3}
    assert {name: odds for name, (_, odds) in shown.items()} == pytest.approx(expected)


def test_the_ticks_of_outcomes_follow_the_limits_and_stop_at_all_runs(ax):
    ns.plot.outcomes(ns.ensemble(FOUR, "++--", runs=5, seed=0), ax=ax)
    assert max(ax.get_xticks()) == 1
    ax.set_xlim(0.9, 1)
    assert np.count_nonzero(ax.get_xticks() >= 0.9) > 3


def test_legends_lie_on_no_curve(pair):
    figure, (left, right) = ns.plot.figure(columns=2)
    for delay in (1, 2, 3, 4):
        run = ns.simulate(pair, "++", clock=ns.Order([0, 1, 0], [1, 2, 9]), links=ns.Links(delay))
        ns.plot.energy(run, label=f"a delay of {delay}", ax=left)
    table = pd.DataFrame({"load": [0.12, 0.2, 0.3], "bit_error": [0.01, 0.3, 0.4]})
    ns.plot.capacity({"one": table, "two": table}, "bit_error", ax=right)
    figure.draw_without_rendering()
    for ax in (left, right):
        box = ax.get_legend().get_window_extent()
        assert box.y0 > max(line.get_window_extent().y1 for line in ax.lines)
        assert box.width < ax.bbox.width
    assert len(left.child_axes) == 1  # the legend's room is kept once, however many runs
    plt.close(figure)


def test_runs_that_wander_count_towards_their_closed_set(ax):
    chase = ns.Network([[0, 1], [-1, 0]], strict=False)
    ns.plot.outcomes(ns.ensemble(chase, "++", runs=30, until=5, seed=0), ns.exact(chase), ax=ax)
    assert bars(ax) == {"++|+-|-+|-- (unsettled)": pytest.approx((1, 1))}


def test_overlaps_follow_a_cycle_and_name_the_nearest_of_many(pair, ax):
    run = ns.simulate(pair, "++", clock=ns.Synchronous())
    patterns = {f"far {k}": "+-" for k in range(25)} | {BROKEN: "++"}
    ns.plot.overlaps(run, patterns, until=4.5, ax=ax)
    assert ax.lines[0].get_ydata().tolist() == [1, -1, 1, -1, 1, 1]
    assert (keys(ax)[0], keys(ax)[-1], len(ax.lines)) == (BROKEN, "21 others", 26)


@pytest.mark.parametrize(
    "options",
    [{"until": 0}, {"start": "-+-"}, {"temperature": 1, "until": 9, "record": ns.Samples(2)}],
    ids=repr,
)
def test_overlaps_end_where_any_run_does(three, options, ax):
    run = ns.simulate(three, **{"start": "---", "seed": 0} | options)
    (line,) = ns.plot.overlaps(run, "-+-", ax=ax).lines
    assert line.get_ydata()[-1] == ns.overlap(run.state, "-+-")[0]


def test_a_phase_diagram_averages_repeats_but_no_third_parameter(ax):
    def point(a, b, c, seed):
        return {BROKEN: np.nan if a == b else a * b + seed % 7}

    table = ns.sweep(point, {"a": [3, 1, 2], "b": [1, 5], "c": [0, 1]}, repeats=3, seed=0)
    with pytest.raises(ValueError, match="'c' varies too"):
        ns.plot.phase_diagram(table, "a", "b", BROKEN)
    ns.plot.phase_diagram(table.query("c == 0"), "a", "b", BROKEN, limits=(0, 30), ax=ax)
    expected = table.pivot_table(BROKEN, "b", "a", dropna=False)
    np.testing.assert_allclose(ax.images[0].get_array().filled(np.nan), expected)
    assert (words(ax.get_xticklabels()), ax.images[0].get_clim()) == (["1", "2", "3"], (0, 30))


def test_an_option_that_would_have_no_effect_is_refused():
    table = pd.DataFrame({"a": [0, 1], "b": 0, "end": ["x", "y"]})
    with pytest.raises(ValueError, match=r"limits .* 'end' holds words"):
        ns.plot.phase_diagram(table, "a", "b", "end", limits=(0, 1))
    with pytest.raises(ValueError, match=r"tolerance=0\.25 needs patterns="):
        ns.plot.outcomes(ns.ensemble(FOUR, "++--", runs=2, seed=0), tolerance=0.25)


def test_a_phase_diagram_of_words_shows_the_commonest(ax):
    table = pd.DataFrame({"a": [0, 0, 0, 1, 2], "b": BROKEN, "end": ["x", "y", "y", "x", None]})
    ns.plot.phase_diagram(table, "a", "b", "end", ax=ax)
    assert ax.images[0].get_array().tolist() == [[1, 0, None]]
    assert keys(ax) == ["1: x", "2: y"]


def test_capacity_draws_curves_and_the_theory_once(ax):
    table = ns.capacity(ns.hebb, 30, [0.3, 0.1], trials=2, seed=0)
    ns.plot.capacity({BROKEN: table}, "step_error", ax=ax)
    both = pd.concat([table.assign(delay=0), table[:1].assign(delay=2)])
    ns.plot.capacity(both, "step_error", by="delay", ax=ax)
    theories = ["Hebb in theory, large N", "Hebb in theory, N = 30"]
    assert keys(ax) == [BROKEN, *theories, "delay 0", "delay 2"]
    assert ax.lines[0].get_ydata().tolist() == table["step_error"][::-1].tolist()
    np.testing.assert_allclose(ax.lines[2].get_ydata(), ns.theory.binomial_error(30, [9, 3]))
    with pytest.raises(ValueError, match="by="):
        ns.plot.capacity(both)


def test_a_tour_closes_and_marks_its_faults(ax):
    places = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    cities = SimpleNamespace(coordinates=places, names=[BROKEN, "b", "c", "d"])
    ns.plot.tour(cities, [1, 0, 2, 0], ax=ax)
    assert ax.lines[0].get_xydata().tolist() == places[[1, 0, 2, 0, 1]].tolist()
    marks = {line.get_label(): line.get_xydata().tolist() for line in ax.lines[2:]}
    assert marks == {"start": [[1, 0]], "missed": [[0, 1]], "visited again": [[0, 0]]}
    assert words(ax.texts) == cities.names


@pytest.mark.parametrize(("order", "way"), [([0, 1, 2], 1), ([0, 2, 1], -1)])
def test_a_tour_shows_which_way_it_goes(order, way, ax):
    ns.plot.tour([[0, 0], [4, 0], [2, 1]], order, ax=ax)
    (arrow,) = ax.findobj(FancyArrowPatch)
    tail, *_, barb, tip, _, _ = arrow.get_path().vertices
    assert np.sign(tip[0] - barb[0]) == np.sign(tip[0] - tail[0]) == way


def test_an_assignment_marks_and_adds_up_its_cells(ax):
    ns.plot.assignment([[1, 20], [np.inf, 5], [7, 8]], [1, -1, 1], people=[BROKEN, 1, 2], ax=ax)
    middles = [
        path.get_extents().get_points().mean(axis=0) for path in ax.collections[0].get_paths()
    ]
    np.testing.assert_allclose(middles, [[1, 0], [1, 2]], atol=1e-9)
    assert ax.get_title() == "total cost 28; 1 without a task; 1 task shared"


def test_a_large_assignment_has_few_artists(ax):
    ns.plot.assignment(np.eye(1000), np.arange(1000), ax=ax)
    assert len(ax.collections[0].get_offsets()) == 1000
    assert len(ax.texts) + len(ax.get_xticks()) < 12


@pytest.mark.parametrize("form", [np.array, np.triu, np.tril, sparse.csr_array])
def test_a_cut_counts_each_edge_once(form, ax):
    weights = form(np.array([[9, 2, -1], [2, 0, 4], [-1, 4, 0]]))
    ns.plot.cut(weights, [0, 0, 1], names=[BROKEN, "b", "c"], ax=ax)
    assert ax.get_title() == "2 of 3 edges cut, of weight 3"
    assert keys(ax) == ["cut", "cut, negative", "not cut"]


def test_a_large_cut_leaves_the_diagonal_blocks_empty(ax):
    ns.plot.cut(sparse.eye_array(10_000, k=1), np.arange(10_000) % 2, ax=ax)
    density = ax.collections[0].get_array()
    half = len(density) // 2
    assert density[:half, :half].max() == density[half:, half:].max() == 0 < density.max()
    assert words(ax.texts) == ["0\nnot cut", "9,999\ncut", "the same,\nmirrored", "0\nnot cut"]


def test_a_large_cut_gives_the_weight_of_each_block(ax):
    ns.plot.cut(-2 * sparse.eye_array(100, k=1), np.arange(100) // 50, ax=ax)
    assert words(ax.texts)[:2] == ["49\nnot cut\nweight -98", "1\ncut\nweight -2"]


def test_a_solved_assignment_is_drawn_with_its_best_cells_marked(ax):
    costs = [[4, 1, 3], [2, 0, 5], [3, 2, 2]]
    ns.plot.solution(ns.solve(ns.problems.Assignment(costs), sweeps=100, seed=0), ax=ax)
    assert ax.images[0].get_array().tolist() == costs
    frames = [path.get_extents().get_points() for path in ax.collections[0].get_paths()]
    np.testing.assert_allclose(np.mean(frames, axis=1), [[1, 0], [0, 1], [2, 2]], atol=1e-9)


def test_a_solved_cut_is_drawn_with_its_sides(ax):
    ring = np.roll(np.eye(4), 1, axis=0)
    ns.plot.solution(ns.solve(ns.problems.MaxCut(ring + ring.T), sweeps=100, seed=0), ax=ax)
    assert ax.get_title() == "4 of 4 edges cut, of weight 4"
    assert sorted(np.reshape(words(ax.texts), (2, 2)).tolist()) == [["0", "2"], ["1", "3"]]


def test_solved_rooks_are_drawn_on_their_board(ax):
    found = ns.solve(ns.problems.Rooks(4), sweeps=100, seed=0)
    board = ns.plot.solution(found, ax=ax).images[0].get_array()
    assert board.ravel().tolist() == found.state.ravel().tolist()
    assert board.sum(axis=0).tolist() == board.sum(axis=1).tolist() == [1] * 4


def test_the_bits_of_a_qubo_are_folded_and_the_spare_cell_is_empty(ax):
    found = ns.solve(ns.problems.QUBO(np.diag([-1, 1, -2])), sweeps=100, seed=0)
    assert ns.plot.solution(found, ax=ax).images[0].get_array().tolist() == [[1, 0], [1, None]]
    assert ax.get_title() == "value -3; dark bits are 1"


@pytest.mark.parametrize(
    ("plot", "arguments", "complaint"),
    [
        ("tour", ([[0, 0], [1, 1]], [1, 2]), r"order\[1\] must be .* at most 1"),
        ("tour", (SimpleNamespace(coordinates=None), [0]), "needs coordinates"),
        ("assignment", ([[1, 2]], [0, 1]), "each of the 1 people"),
        ("assignment", ([[1, 2]], [0.5]), "whole numbers"),
        ("cut", ([[0, 1], [2, 0]], "+-"), "symmetric"),
        ("cut", ([[0, 1], [1, 0]], "+-+"), "each of 2 vertices"),
        ("phase_diagram", (pd.DataFrame({"loss": [1]}), "los", "loss", "loss"), "did you mean"),
        ("capacity", (pd.DataFrame(),), "at least one row"),
        ("state_graph", (FOUR,), r"ns\.exact"),
        ("save", ("a.png", "b.png"), "must be a Figure"),
    ],
)
def test_bad_input_is_refused_before_a_figure_is_made(plot, arguments, complaint):
    before = plt.get_fignums()
    with pytest.raises((ValueError, TypeError), match=complaint):
        getattr(ns.plot, plot)(*arguments)
    assert plt.get_fignums() == before


def test_own_axes_get_the_look_and_the_settings_stay(tmp_path):
    before = plt.rcParams.copy()
    figure, (left, _) = ns.plot.figure(columns=2)
    first, second = left.plot(np.eye(2))
    ns.plot.save(left, tmp_path / "new" / "folder" / "both.svg")
    plt.close(figure)
    assert first.get_linestyle() != second.get_linestyle()
    assert "<svg" in (tmp_path / "new/folder/both.svg").read_text()
    assert plt.rcParams == before
