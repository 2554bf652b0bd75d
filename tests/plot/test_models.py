"""Plots of real values, and of runs with other neurons, pathways or weights that change."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from own_neurons import Mute
from replays import shown

import neurosim as ns

PATTERNS = ["++--", "+-+-"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def picture(ax):
    return np.asarray(ax.images[0].get_array())


def double(sim):
    yield sim.env.timeout(1)
    sim.set_weights(2 * sim.network.weights)


@pytest.mark.parametrize("record", ["flips", ns.Samples(every=0.5)])
@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize(
    "options",
    [
        {"neurons": ns.Graded(2), "start": [0.4, 0.3, 0.2, 0.1]},
        {"neurons": Mute()},
        {"processes": double},
        {"pathways": ns.sequence(PATTERNS, strength=2, delay=1)},
    ],
    ids=["graded", "own", "weights", "pathway"],
)
def test_the_plots_of_a_run_show_its_own_values(options, units, record):
    options = {"start": "random", "until": 3, "seed": 1, "engine": "simpy"} | options
    run = ns.simulate(ns.hebb(PATTERNS, units=units), record=record, **options)
    low = -1 if units == "spin" else 0
    first, last = ((state - low) / (1 - low) for state in (run.start, run.state))
    start, raster, energy, end = ns.plot.comparison({"run": run}, PATTERNS, until=3).axes[-4:]
    np.testing.assert_allclose([picture(start).ravel(), picture(end).ravel()], [first, last])
    np.testing.assert_allclose(picture(raster)[:, 0], first)
    assert energy.lines[0].get_ydata()[-1] == pytest.approx(run.energy)
    line = ns.plot.overlaps(run, PATTERNS).lines[0]
    assert line.get_ydata()[-1] == pytest.approx((2 * last - 1) @ [1, 1, -1, -1] / 4)


@pytest.mark.parametrize("record", ["flips", ns.Samples(every=2)])
def test_new_weights_after_the_last_flip_move_the_energy(pair, record):
    run = ns.simulate(pair, "+-", processes=double, record=record, seed=0)
    times, energies = ns.plot.energy(run).lines[0].get_data()
    assert (times.tolist(), energies.tolist()) == ([0, 1, 1.1], [-1, -2, -2])
    page = shown(run)
    assert [*page["energies"]["values"], *page["snapshots"]["energies"]][-2:] == [-1, -2]


def test_each_row_of_a_gallery_has_one_scale():
    rows = {"weights": [[-4, 0], [1, 2]], "means": [[0.25, 0.5]], "bits": ["+-"]}
    drawn = [picture(ax).ravel().tolist() for ax in ns.plot.gallery(rows).axes if ax.images]
    assert drawn == [[0, 0.5], [0.625, 0.75], [0.25, 0.5], [1, 0]]
    assert picture(ns.plot.gallery(rows, limits=(0, 1)).axes[0]).tolist() == [[0, 0]]
    for values, limits in [([np.nan, 0.5], None), ([0.1, 0.5], (1, 0))]:
        with pytest.raises(ValueError, match="limits" if limits else "state"):
            ns.plot.state(values, limits=limits)


def test_a_diagram_shades_graded_values(pair):
    neurons = ns.plot.network(pair, [-0.5, 0.0]).patches[:2]
    assert [circle.get_facecolor()[0] for circle in neurons] == [0.75, 0.5]


@pytest.mark.parametrize("options", [{"centred": True}, {"centred": 0.9}, {"neurons": [0, 1]}])
def test_overlaps_are_those_of_the_run_and_fit_the_axes(options):
    patterns = ["+---", "-+--"]
    run = ns.simulate(ns.hebb(patterns), "++++", clock=ns.Sweep())
    ax, wanted = ns.plot.overlaps(run, patterns, **options), run.overlaps(patterns, **options)
    assert ax.lines[1].get_ydata()[:-1].tolist() == wanted[1].tolist()
    assert ax.get_ylim()[0] < wanted.min().min() and wanted.max().max() < ax.get_ylim()[1]


@pytest.mark.parametrize(
    ("options", "name"),
    [({"neurons": ns.Graded()}, "graded"), ({"processes": double}, "set_weights")],
)
def test_a_walk_that_is_not_on_the_landscape_is_refused(pair, options, name):
    run = ns.simulate(pair, "++", until=2, **options)
    with pytest.raises(ValueError, match=name):
        ns.plot.landscape(pair, run)
    with pytest.raises(ValueError, match=name):
        ns.plot.state_graph(ns.exact(pair), walk=run)


def test_graded_ends_are_counted_but_have_no_exact_odds(pair):
    many = ns.ensemble(pair, [0.5, -0.2], neurons=ns.Graded(5), runs=3, seed=0)
    assert [label.get_text() for label in ns.plot.outcomes(many).get_yticklabels()] == ["+-"]
    with pytest.raises(ValueError, match="starts are graded"):
        ns.plot.outcomes(many, ns.exact(pair))
