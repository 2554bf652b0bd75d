"""The plots that need only a network: its diagram, its weights and its landscape."""

import itertools

import networkx as nx
import numpy as np
import pytest
from matplotlib.patches import ArrowStyle, Circle, FancyArrowPatch
from scipy import sparse

import neurosim as ns

MINUS = "\N{MINUS SIGN}"
LABELS = ["A rather long name", r"$\broken$", "c"]
LOPSIDED = ns.Network([[5, 2, 0], [-1, 0, 4], [3, 4, 0]], [1, 0, -0.5], labels=LABELS, strict=False)


def words(texts):
    return [text.get_text().replace(MINUS, "-") for text in texts]


def lattice(side, **options):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    return ns.Network.from_networkx(graph, shape=(side, side), **options)


def neurons(ax):
    return [patch for patch in ax.patches if isinstance(patch, Circle) and patch.get_fill()]


def links(ax, style):
    """Each line or each arrowhead, by the neurons that it goes from and to."""
    arrows = [a for a in ax.findobj(FancyArrowPatch) if type(a.get_arrowstyle()) is style]
    return {(neurons(ax).index(a.patchA), neurons(ax).index(a.patchB)): a for a in arrows}


def test_a_diagram_shows_each_weight_with_its_direction_and_each_threshold(ax):
    ns.plot.network(LOPSIDED, "+-+", ax=ax)
    lines = links(ax, ArrowStyle.Curve)
    assert set(lines) == {(1, 0), (0, 1), (0, 2), (2, 1)}
    assert set(links(ax, ArrowStyle.CurveFilledB)) == {(1, 0), (0, 1), (0, 2)}
    assert [ends for ends, line in lines.items() if line.get_linestyle() == "--"] == [(0, 1)]
    by_width = sorted(lines, key=lambda ends: lines[ends].get_linewidth())
    assert by_width == [(0, 1), (1, 0), (0, 2), (2, 1)]
    assert [circle.get_facecolor()[0] for circle in neurons(ax)] == [0, 1, 0]

    framed = {words([text])[0]: text.get_position() for text in ax.texts if text.get_bbox_patch()}
    assert set(framed) == {"5", "2", "-1", "3", "4"}
    centres = np.array([circle.center for circle in neurons(ax)])
    for weight, nearest in {"5": {0}, "2": {0, 1}, "-1": {0, 1}, "3": {0, 2}, "4": {1, 2}}.items():
        ranked = np.linalg.norm(centres - framed[weight], axis=1).argsort()
        assert set(ranked[: len(nearest)]) == nearest
    assert words(ax.texts)[-3:] == [f"{LABELS[0]}\nθ = 1", f"{LABELS[1]}\nθ = 0", "c\nθ = -0.5"]


def test_a_lattice_keeps_its_shape_and_its_scale_goes_in_the_legend(ax):
    ns.plot.network(lattice(5, thresholds=1 / 3), ax=ax)
    x, y = np.array([circle.center for circle in neurons(ax)]).T.reshape(2, 5, 5)
    assert np.allclose(x, x[0]) and np.allclose(y.T, y[:, 0])
    assert x[0, 0] < x[0, 1] and y[0, 0] > y[1, 0]
    assert len(links(ax, ArrowStyle.Curve)) == 40
    assert words(ax.get_legend().get_texts()) == ["positive, to 1", "every θ = 1/3"]


def test_a_shape_is_not_used_if_links_would_pass_through_neurons(ax):
    ns.plot.network(ns.hebb(np.ones((1, 3, 3))), ax=ax)
    assert np.allclose([np.hypot(*circle.center) for circle in neurons(ax)], 1)


def test_positions_are_followed_and_checked(ax):
    ns.plot.network(LOPSIDED, positions=[[0, 0], [20, 0], [10, 0]], ax=ax)
    assert np.allclose([circle.center for circle in neurons(ax)], [[-1, 0], [1, 0], [0, 0]])
    for positions in ([[0, 0], [1, 1]], [[0, 0], [1, 1], [0, 0]]):
        with pytest.raises(ValueError, match="a different x and y for each of the 3 neurons"):
            ns.plot.network(LOPSIDED, positions=positions, ax=ax)


def test_long_names_stay_in_the_figure_and_clear_of_the_legend(ax):
    graph = nx.relabel_nodes(nx.cycle_graph(20), lambda k: f"excitatory cell {k}")
    ns.plot.network(ns.Network.from_networkx(graph), ax=ax).figure.draw_without_rendering()
    for box in (text.get_window_extent() for text in ax.texts):
        assert ax.figure.bbox.count_contains(box.corners()) == 4
        assert not box.overlaps(ax.get_legend().get_window_extent())


def test_a_heat_map_has_listeners_in_rows_and_white_at_zero(ax):
    (image,) = ns.plot.weights(LOPSIDED, ax=ax).images
    assert np.array_equal(image.get_array(), LOPSIDED.weights)
    assert image.to_rgba(0.0) == (1, 1, 1, 1)
    written = {text.get_position()[::-1]: int(words([text])[0]) for text in ax.texts}
    assert written == dict(np.ndenumerate(LOPSIDED.weights))
    assert words(ax.get_xticklabels()) == words(ax.get_yticklabels()) == LABELS
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("from neuron", "to neuron")


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_a_large_heat_map_keeps_the_strongest_weight_of_each_block(ax, storage):
    weights = np.zeros((601, 601))
    weights[4, 300], weights[5, 302], weights[600, 0] = 1, -2, 3
    (image,) = ns.plot.weights(ns.Network(storage(weights), strict=False), ax=ax).images
    cells = np.asarray(image.get_array())
    assert dict(sparse.dok_array(cells).items()) == {(1, 100): -2, (200, 0): 3}
    assert image.get_extent() == [-0.5, 602.5, 602.5, -0.5]
    assert "3 x 3 block" in image.colorbar.ax.get_ylabel()


def states_along(ax):
    return [name.replace("\n", "") for name in words(ax.get_xticklabels())]


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("seed", range(6))
def test_a_landscape_has_every_state_and_marks_the_true_minima(ax, seed, units):
    half = np.triu(np.random.default_rng(seed).integers(-1, 2, (5, 5)), 1)  # with many plateaus
    network = ns.Network(half + half.T, thresholds=[1, 0, 0, 0, 0], units=units)
    curve, marks = ns.plot.landscape(network, ax=ax).lines
    states = states_along(ax)
    assert len(set(states)) == 32
    assert np.array_equal(curve.get_ydata(), network.energy(states))

    energy = dict(zip(states, curve.get_ydata(), strict=True))
    never_up = nx.empty_graph(states, nx.DiGraph)
    for one, other in itertools.permutations(states, 2):
        if sum(map(str.__ne__, one, other)) == 1 and energy[other] <= energy[one]:
            never_up.add_edge(one, other)
    minima = list(nx.attracting_components(never_up))
    assert {states[x] for x in marks.get_xdata()} == set().union(*minima)
    assert len(ax.collections) == len(minima)
    for valley in ax.collections:
        x = valley.get_paths()[0].vertices[:, 0]
        members = states[int(np.ceil(x.min())) : int(x.max()) + 1]
        bottom = min(members, key=energy.get)
        assert all(nx.has_path(never_up, state, bottom) for state in members)


def test_a_run_is_drawn_from_state_to_state(ax):
    network = ns.hebb(["-+-"])
    run = ns.simulate(network, "---", clock=ns.Order([0, 2]))
    *_, start, end = ns.plot.landscape(network, run, ax=ax).lines
    states = states_along(ax)
    steps = [[states[x] for x, _ in arrow._posA_posB] for arrow in ax.findobj(FancyArrowPatch)]
    assert steps == [["---", "+--"], ["+--", "+-+"]]
    assert [states[mark.get_xdata()[0]] for mark in (start, end)] == ["---", "+-+"]
    with pytest.raises(ValueError, match="walk must have a value for each of the 3 neurons"):
        ns.plot.landscape(network, ["++"], ax=ax)


def test_a_large_landscape_names_its_minima(ax):
    ns.plot.landscape(ns.hebb(["+++++-----"]), ax=ax)
    assert len(ax.lines[0].get_ydata()) == 1024
    assert sorted(states_along(ax)) == ["+++++-----", "-----+++++"]


def test_an_asymmetric_landscape_says_which_energy_it_shows(ax):
    assert "symmetric part" in ns.plot.landscape(LOPSIDED, ax=ax).get_ylabel()


@pytest.mark.parametrize(("name", "most"), [("network", 64), ("weights", 4096), ("landscape", 16)])
def test_each_takes_one_neuron_and_refuses_too_many(ax, name, most):
    plot = getattr(ns.plot, name)
    with pytest.raises(ns.TooLargeError, match=f"at most {most:,} neurons; got {most + 1:,}"):
        plot(ns.Network(sparse.csr_array((most + 1, most + 1))))
    with pytest.raises(TypeError, match="network must be"):
        plot([[0, 1], [1, 0]])
    assert plot(ns.Network([[0]]), ax=ax) is ax
