import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import neurosim as ns


def test_energy_draws_the_trajectory_and_marks_the_rise(overshoot, ax):
    assert ns.plot.energy(overshoot, ax=ax, until=6, label="delayed") is ax
    assert ax.lines[0].get_xydata().tolist() == [[0, 1], [1, -1], [2, 1], [5, -1], [6, -1]]
    assert ax.collections[0].get_offsets().tolist() == [[2, 1]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["delayed", "energy rose"]


def test_energy_ignores_edits_to_the_run_s_frames(overshoot, ax):
    overshoot.trajectory["energy"] /= 2
    assert ns.plot.energy(overshoot, ax=ax).lines[0].get_ydata().tolist() == [1, -1, 1, -1, -1]


def test_energy_repeats_a_cycle_and_tells_runs_apart(overshoot, ax):
    run = ns.simulate(ns.Network([[-1]], 0.5, strict=False), "+", clock=ns.Synchronous())
    ns.plot.energy(run, until=5.5, ax=ax)
    ns.plot.energy(overshoot, ax=ax)
    assert ax.lines[0].get_ydata().tolist() == [1, 0, 1, 0, 1, 0, 0]
    first, second = (np.array(to_rgb(line.get_color())) for line in ax.lines)
    assert np.abs(first - second).max() > 0.3


def test_raster_has_a_row_per_neuron(overshoot, ax):
    image = ns.plot.raster(overshoot, until=10, ax=ax).images[0].get_array()
    assert image.mean(axis=1).tolist() == [0.6, 0.2]


def test_state_keeps_the_shape(ax):
    patterns = ns.example_patterns()[:, :, :8]
    run = ns.simulate(ns.hebb(patterns[:2]), patterns[1])
    for shown in (ns.plot.state(run, ax=ax), ns.plot.state(run.state, shape=(12, 8), ax=ax)):
        assert (shown.images[-1].get_array() == (patterns[1] == 1)).all()
    assert ns.plot.state("0110", ax=ax).images[-1].get_array().tolist() == [[0, 1], [1, 0]]
    assert ns.plot.state("-+-", ax=ax).images[-1].get_array().tolist() == [[0, 1, 0]]
    with pytest.raises(ValueError, match="multiplies out"):
        ns.plot.state(patterns, ax=ax)


@pytest.fixture(
    params=[
        {"until": 0},
        {"start": "-+-"},
        {"clock": ns.Order([0, 2], [1, 2])},
        {"temperature": 1, "until": 9, "record": ns.Samples(2)},
    ],
    ids=["no time", "no flips", "two flips", "samples only"],
)
def short_run(request, three):
    yield ns.simulate(three, **{"start": "---", "seed": 0} | request.param)
    plt.close("all")


def test_energy_is_that_of_the_state_at_each_point(short_run):
    ax = ns.plot.energy(short_run)
    ax.figure.canvas.draw()
    (line,) = ax.lines
    times, energies = line.get_xydata().T
    assert times[0] == 0 and times[-1] >= short_run.time
    np.testing.assert_allclose(energies, short_run.network.energy(short_run.states(times)))
    # A state holds until the next flip, but samples are only joined.
    assert line.get_drawstyle() == ("steps-post" if short_run.has("flips") else "default")


def test_a_raster_shows_the_state_that_holds_at_each_time(short_run):
    ax = ns.plot.raster(short_run)
    ax.figure.canvas.draw()
    (image,) = ax.images
    first, last, *rows = image.get_extent()
    assert (first, rows) == (0, [2.5, -0.5]) and last >= short_run.time
    shown = image.get_array()
    times = (short_run.trajectory if short_run.has("flips") else short_run.samples)["time"]
    columns = np.ceil(times / last * shown.shape[1]).astype(int)  # the first wholly after each
    np.testing.assert_array_equal(shown[:, columns].T, short_run.states(times) == 1)


def test_state_is_dark_where_a_run_ends_high(short_run):
    ax = ns.plot.state(short_run)
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    x, y = ax.transData.transform([(neuron, 0) for neuron in range(3)]).astype(int).T
    assert (pixels[y, x, 0] < 128).tolist() == (short_run.state == 1).tolist()


def test_a_comparison_gives_each_run_its_own_row(pair, overshoot):
    runs = {"late": overshoot, "instant": ns.simulate(pair, "--", clock=ns.Order([0]))}
    grid = np.reshape(ns.plot.comparison(runs, until=8).axes, (2, 4))
    assert [ax.get_ylabel() for ax in grid[:, 0]] == list(runs)
    assert [ax.images[0].get_array().tolist() for ax in grid[:, 0]] == [[[1, 1]], [[0, 0]]]
    shares_high = [ax.images[0].get_array().mean(axis=1).tolist() for ax in grid[:, 1]]
    assert shares_high == [[4 / 8, 2 / 8], [7 / 8, 0]]
    assert [ax.lines[0].get_ydata().tolist() for ax in grid[:, 2]] == [
        [1, -1, 1, -1, -1],
        [1, -1, -1],
    ]
    assert [ax.images[0].get_array().tolist() for ax in grid[:, 3]] == [[[1, 0]], [[1, 0]]]


def test_labels_and_names_stay_text():
    network = ns.Network([[0, -1], [-1, 0]], labels=[r"$\broken$", "b"])
    figure = ns.plot.comparison({r"$\also$": ns.simulate(network, "++")})
    figure.draw_without_rendering()
    assert figure.axes[1].get_yticklabels()[0].get_text() == r"$\broken$"


def test_a_run_of_samples_alone_is_drawn_to_its_true_end(pair, ax):
    run = ns.simulate(pair, "++", clock=ns.Order([0]), record=ns.Samples(10))
    assert ns.plot.energy(run, ax=ax).lines[0].get_ydata()[-1] == run.energy == -1
    assert ns.plot.raster(run, ax=ax).images[0].get_array()[:, -1].tolist() == [0, 1]


@pytest.mark.parametrize("until", [4000, 6400, 800])
def test_a_cycle_too_fast_to_draw_is_grey_and_not_still(pair, ax, until):
    run = ns.simulate(pair, "++", clock=ns.Synchronous())
    assert ns.plot.raster(run, until=until, ax=ax).images[0].get_array().mean() == pytest.approx(
        0.5, abs=0.04
    )


def test_a_comparison_says_when_a_run_ends_off_the_page(pair):
    hot = ns.simulate(pair, "++", temperature=1, until=200)
    assert ns.plot.comparison({"hot": hot}).axes[2].get_xlim() == (0, 200)
    figure = ns.plot.comparison({"hot": hot, "cold": ns.simulate(pair, "+-")})
    assert figure.axes[3].get_xlabel() == "limit\nat t = 200"


def test_a_gallery_gives_flat_states_the_shape_of_the_pictures():
    patterns = ns.example_patterns()[:, :, :8]
    figure = ns.plot.gallery(
        {"stored": patterns, "$ends\\$": patterns[3:].reshape(2, -1), "one": patterns[1]}
    )
    figure.draw_without_rendering()
    shown = [ax.images[0].get_array() for ax in figure.axes if ax.images]
    assert (np.array(shown) == (patterns[[0, 1, 2, 3, 4, 3, 4, 1]] == 1)).all()
