"""The data in a replay page, the file that holds it, and the command that writes it."""

import html
import os
import re
import types

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from replays import data_in, shown
from scipy import sparse

import neurosim as ns
from neurosim.cli import main
from neurosim.plot.replay_page import extent, layout, mail, replay


def messages_in(data):
    """Rows of (sent, sender, receiver, high, fate, arrival), with None for what is to come."""
    (post,), rows = data["mail"]["routes"], []
    post |= data["mail"]
    link_senders = post["senderSteps"].cumsum()
    for row, receiver in enumerate(post["listeners"]):
        heard = link_senders[slice(*post["firstLinks"][row : row + 2])]
        broadcasts = np.flatnonzero(np.isin(post["senders"], heard))
        places = range(*post["firstMessages"][row : row + 2])
        for place, k in zip(places, broadcasts, strict=True):
            fate = post["fateNames"][post["fates"][place]].replace("arrives", "arrived")
            due = post["landed"][k] if post["due"] is None else post["due"][place]
            if fate == "lost" or due > data["fullUntil"]:
                fate, due = fate if fate == "lost" else "in_flight", None
            rows.append(
                (post["sent"][k], post["senders"][k], receiver, post["values"][k], fate, due)
            )
    return rows


def logged_messages(run, receivers):
    frame = run.messages.sort_values("receiver", kind="stable")
    return [
        (
            m.sent,
            m.sender,
            m.receiver,
            m.value == 1,
            m.fate,
            None if np.isnan(m.arrived) else m.arrived,
        )
        for m in frame[frame["receiver"].isin(receivers)].itertuples()
    ]


def assert_true_snapshots(data, run):
    times, packed = data["snapshots"]["times"], data["snapshots"]["states"]
    bits = np.unpackbits(packed.reshape(len(times), -1), axis=1, count=run.network.size)
    states = run.states(times).to_numpy()
    assert np.array_equal(bits, states == 1)
    np.testing.assert_allclose(data["snapshots"]["energies"], run.network.energy(states), atol=1e-9)
    assert data["fullUntil"] < times[0] and times[-1] == run.time


def kick(sim):
    yield sim.env.timeout(1)
    sim.flip(0)


def ring(size):
    neighbours = sparse.eye_array(size, k=1) + sparse.eye_array(size, k=size - 1)
    return ns.Network(neighbours + neighbours.T)


@given(strategies.settings(temperatures=st.sampled_from([0, 3, 3000])), strategies.acts("clamp"))
def test_a_log_of_flips_gives_the_messages_and_wakes_that_simpy_records(options, acts):
    network = options["network"]
    options |= {"processes": [strategies.meddler(network, acts)] if acts else [], "until": 6.5}
    run = ns.simulate(**options)
    data = shown(run)
    longer = {"until": data["fullUntil"], "stop_early": False, "record": ["messages", "wakes"]}
    logged = ns.simulate(**options | longer)

    assert data["fullUntil"] == data["knownUntil"] >= run.time
    assert messages_in(data) == logged_messages(logged, range(network.size))
    idle = logged.wake_log.query("not flipped")
    for column in ("time", "neuron", "field"):
        assert data["idleWakes"][f"{column}s"].tolist() == idle[column].tolist()
    assert data["flips"]["times"].tolist() == logged.flips["time"].tolist()
    assert data["rises"]["times"].tolist() == run.trajectory.query("delta > 0")["time"].tolist()
    assert len(data["rises"]["sentences"]) == len(data["rises"]["times"])


MISLED = "Neuron 1 expected to lower the energy by 2, but raised it by 2: news from neuron 0 "


@pytest.mark.parametrize(
    ("start", "options", "sentence"),
    [
        ("++", {"links": ns.Links(delay=2)}, MISLED + "was still on its way to it."),
        ("++", {"links": ns.Links(loss=1)}, MISLED + "never reached it."),
        ("+-", {"processes": kick}, "because a process flipped neuron 0 from outside."),
        (
            "+-",
            {"temperature": 1e6, "clock": ns.Order([0], repeat=True), "until": 60},
            "The energy rose by 2 because heat pushed neuron 0 uphill.",
        ),
    ],
)
def test_a_rise_is_told_by_its_cause(pair, start, options, sentence):
    run = ns.simulate(pair, start, **{"clock": ns.Order([0, 1])} | options, seed=0)
    assert shown(run)["rises"]["sentences"][0].endswith(sentence)


def test_a_rise_by_neurons_that_flip_together_names_them():
    rivals = ns.Network(np.eye(3) - 1, [-0.5] * 3, labels=["a", "b", "c"])
    run = ns.simulate(rivals, "---", clock=ns.Synchronous())
    assert shown(run)["rises"]["sentences"][0] == (
        "The energy rose by 3 because “a”, “b” and “c” flipped in the same instant, unseen by each "
        "other."
    )


def test_a_rise_that_blame_refuses_is_still_marked():
    chase = ns.Network([[0, 1], [-3, 0]], strict=False)
    run = ns.simulate(chase, "+-", clock=ns.Order([0]))
    (sentence,) = shown(run)["rises"]["sentences"]
    assert sentence.startswith("The energy rose by 2: this network is not strict")


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("record", [None, ns.Samples(every=2)])
def test_the_seed_recovers_a_run_without_flips(record, temperature):
    options = {"links": ns.Links(0.7, 0.1), "temperature": temperature, "until": 40, "seed": 1}
    runs = [ns.simulate(ring(6), "+-+-+-", **options, record=kept) for kept in ("flips", record)]
    assert len(runs[0].flips)
    assert replay(runs[0]).html == replay(runs[1]).html


def test_a_run_that_cannot_be_repeated_shows_its_samples_or_is_refused(pair):
    options = {"processes": kick, "temperature": 2, "until": 9.5, "seed": 0}
    run = ns.simulate(pair, "+-", record=ns.Samples(every=1), **options)
    data = shown(run)
    assert data["snapshots"]["times"].tolist() == [*range(10), 9.5]
    assert not data["hasFlips"] and not len(data["mail"]["routes"][0]["sent"])
    assert_true_snapshots(data, run)
    with pytest.raises(ValueError, match=r"needs its processes.*record='flips'"):
        replay(ns.simulate(pair, "+-", record=None, **options))


def test_beside_a_longer_run_a_cycle_goes_on_and_a_stopped_run_does_not(pair):
    long = ns.simulate(pair, "++", temperature=1, until=20)
    cycle = ns.simulate(pair, "++", clock=ns.Synchronous())
    stopped = ns.simulate(pair, "++", temperature=1, until=3)
    assert cycle.time < 20
    assert shown([cycle, long])["flips"]["times"].tolist() == np.arange(1, 21).repeat(2).tolist()
    assert shown([stopped, long])["knownUntil"] == 3


@pytest.mark.parametrize("options", [{}, {"clock": ns.Order([])}, {"temperature": 1, "until": 0}])
def test_a_run_without_a_flip_has_a_short_time_axis(pair, options):
    assert data_in(replay(ns.simulate(pair, "+-", **options)).html)["end"] == 1


@pytest.mark.parametrize(
    ("network", "links", "until"),
    [
        (ring(8), ns.Links(ns.Exponential(1), 0.2, "wake"), 20_000),
        (ns.Network((np.eye(300) - 1) / 300), ns.Links(ns.Uniform(0, 2), 0.2), 200),
        (ring(40_000), ns.Links(0.5, 0.5), 4),
    ],
    ids=["long", "dense", "wide"],
)
def test_a_big_run_is_thinned_to_a_few_megabytes_of_truth(network, links, until):
    run = ns.simulate(network, "random", links=links, temperature=2, until=until, seed=0)
    text = replay(run).html
    (data,) = data_in(text)["runs"]
    assert len(text) < 4e6
    assert 0 < data["fullUntil"] < run.time
    full = data["fullUntil"]
    assert (
        data["flips"]["neurons"].tolist() == run.flips.query(f"time <= {full!r}")["neuron"].tolist()
    )
    rises = run.trajectory.query(f"time <= {full!r} and delta > 0")
    assert data["rises"]["times"].tolist() == rises["time"].tolist()
    assert_true_snapshots(data, run)


@pytest.mark.parametrize("network", [ring(60), ns.hebb(ns.example_patterns()[:2, :5])])
def test_a_thinned_page_keeps_whole_inboxes_of_fewer_neurons(monkeypatch, network):
    monkeypatch.setattr(mail, "_ROOM", 1500)
    monkeypatch.setattr(extent, "MOST_FLIPS", 100)
    options = {"links": ns.Links(ns.Exponential(1), 0.2), "temperature": 3, "seed": 0}
    run = ns.simulate(network, "random", until=30, **options)
    data = shown(run)
    kept = data["mail"]["listeners"]
    assert 0 < len(kept) < network.size and len(data["flips"]["times"]) == 100
    assert run.flips.query("delta > 0")["neuron"].iloc[0] in kept
    logged = ns.simulate(network, "random", until=data["fullUntil"], record="messages", **options)
    assert messages_in(data) == logged_messages(logged, kept)


def test_snapshots_do_not_fall_in_step_with_a_cycle(pair, monkeypatch):
    monkeypatch.setattr(extent, "MOST_FLIPS", 0)
    run = ns.simulate(pair, "++", clock=ns.Synchronous(), until=4 * 999, stop_early=False)
    assert len(set(shown(run)["snapshots"]["states"][:-1])) == 2


@pytest.mark.parametrize(
    ("shape", "kinds", "grid"),
    [
        ((5,), ["graph"], None),
        ((30,), ["grid", "graph"], (5, 6, True)),
        ((3, 3), ["grid", "graph"], (3, 3, False)),
        ((10, 14), ["grid"], (10, 14, False)),
        ((101,), ["grid"], (10, 11, True)),
        ((1, 400), ["grid"], (20, 20, True)),
        ((2, 5, 6), ["grid"], (10, 6, False)),
    ],
)
def test_each_network_gets_the_drawings_that_suit_it(shape, kinds, grid):
    size = int(np.prod(shape))
    drawings = layout.layouts(ns.Network(sparse.csr_array((size, size)), shape=shape), None)
    assert list(drawings) == kinds
    assert grid is None or tuple(drawings["grid"].values()) == grid


def test_a_map_keeps_its_proportions_and_has_north_on_top():
    network = ns.Network(np.zeros((9, 9)), units="binary", shape=(3, 3))
    cities = types.SimpleNamespace(coordinates=[[10, 5], [30, 5], [10, 15]], names=list("abc"))
    data = shown(ns.simulate(network, "random"), cities=cities)
    assert data["layouts"]["map"]["places"] == [[0, 0.5], [1, 0.5], [0, 0]]
    assert data["labels"][5] == "b at stop 2"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda run: replay([run] * 3), ValueError, "one run, or two.*got 3"),
        (lambda run: replay({}), ValueError, "got 0"),
        (lambda run: replay({1: run, "1": run}), ValueError, "differ as text"),
        (lambda run: replay("folder"), TypeError, "must be a Run"),
        (lambda run: replay([run, run.network]), TypeError, "each run must be a Run"),
        (lambda run: replay(run, run), TypeError, "Two runs go in one list"),
        (lambda run: replay(run, title=3), TypeError, "title"),
        (lambda run: replay(run, cities=[1, 2]), ValueError, "a row of x, y"),
        (lambda run: replay(run, cities=[[0, np.nan]]), ValueError, "cities"),
        (lambda run: replay(run, cities=np.eye(2)), ValueError, r"binary units of shape \(2, 2\)"),
        (
            lambda run: replay(run, cities=types.SimpleNamespace(coordinates=None)),
            ValueError,
            "only distances",
        ),
    ],
)
def test_bad_input_is_refused(pair, call, error, message):
    with pytest.raises(error, match=message):
        call(ns.simulate(pair, "++"))


def test_too_many_neurons_are_refused(pair, monkeypatch):
    monkeypatch.setattr(layout, "MOST_NEURONS", 1)
    with pytest.raises(ValueError, match="at most 1 neurons; got 2"):
        replay(ns.simulate(pair, "++"))


def test_a_notebook_gets_the_same_page(pair):
    page = replay(ns.simulate(pair, "++"), title='"quoted" & <b>')
    assert html.unescape(re.search('srcdoc="([^"]*)"', page._repr_html_())[1]) == page.html
    assert len(repr(page)) < 100


def test_saving_replaces_only_a_page_and_only_whole(pair, tmp_path, monkeypatch):
    run, file = ns.simulate(pair, "++"), tmp_path / "new" / "page.html"
    replay(run, file, title="first")
    second = replay(run, file, title="second")
    assert file.read_text(encoding="utf-8") == second.html

    run.save(tmp_path / "run.html")
    (tmp_path / "link.html").symlink_to(tmp_path / "run.html" / "run.json")
    for name in ("run.html", "run.html/run.json", "link.html"):
        with pytest.raises(ValueError, match=r"\.html"):
            second.save(tmp_path / name)
    pd.testing.assert_frame_equal(ns.load(tmp_path / "run.html").flips, run.flips)

    def full_disk(_):
        raise OSError("no space")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        replay(run, file, title="third")
    assert list(file.parent.iterdir()) == [file]
    assert file.read_text(encoding="utf-8") == second.html


def test_the_command_plays_saved_runs(pair, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run = ns.simulate(pair, "+-", links=ns.Links(delay=1), processes=kick, seed=0)
    for folder in ("a/late", "b/late", "b/v1.2"):
        run.save(folder)
    assert main(["replay", "b/v1.2/"]) == 0
    assert "v1.2.html" in capsys.readouterr().out
    assert (tmp_path / "v1.2.html").read_text("utf-8") == replay(run, title="v1.2").html

    assert main(["replay", "a/late", "b/late", "--out", "both.html", "--title", "Both"]) == 0
    text = (tmp_path / "both.html").read_text("utf-8")
    assert "<h1>Both</h1>" in text
    assert [one["name"] for one in data_in(text)["runs"]] == ["A: a/late", "B: b/late"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["many"], "holds an ensemble"),
        (["missing"], "no saved run"),
        (["one"] * 3, "got 3 folders"),
        (["one", "--out", "one"], "will not overwrite"),
        (["one", "--out", "one/arrays.npz"], "must end in .html"),
    ],
)
def test_the_command_explains_mistakes(pair, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    ns.simulate(pair, "++").save("one")
    ns.ensemble(pair, "++", runs=2).save("many")
    assert main(["replay", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.html"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"clock": ns.Synchronous()}, "all at once; no delay"),
        ({"clock": ns.Order([0]), "links": ns.Links(2, 1)}, "in a given order; delay 2; loss 100%"),
        ({"clock": ns.Periodic(phase=0.5)}, "by Periodic(phase=0.5); no delay"),
        ({"clock": ns.Periodic()}, "regularly, out of step; no delay; seed 7"),
        ({"clock": ns.Synchronous(0.5)}, "by Synchronous(probability=0.5); no delay; seed 7"),
        ({"clock": ns.Sweep(), "temperature": 2}, "in turn; no delay; temperature 2; seed 7"),
        (
            {"clock": ns.Sweep(), "links": ns.Links(ns.Uniform(1, 2), announce="wake")},
            "in turn; random delays from 1 to 2; messages at every wake; seed 7",
        ),
        (
            {"links": ns.Links([[0, 1], [2, 0]]), "temperature": ns.Steps([0, 1], [0, 3])},
            "at random; a delay for each link; a schedule of temperatures up to 3; seed 7",
        ),
    ],
)
def test_settings_are_in_words_and_name_the_seed_only_if_it_matters(pair, options, words):
    run = ns.simulate(pair, "++", until=3, seed=7, **options)
    assert shown(run)["settings"] == f"waking {words}"


def test_a_run_that_froze_while_warm_is_not_said_to_be_unable_to_flip(pair):
    def ending(warm_until):
        heat = ns.Steps([0, warm_until], [1e-9, 0])
        return shown(ns.simulate(pair, "++", clock=ns.Sweep(), temperature=heat))["ending"]["text"]

    assert ending(5) == "The heat happens to flip nothing more, and the run ends at a fixed point."
    assert ending(0.1).startswith("A fixed point")


def test_editing_a_run_s_frames_changes_no_page(pair):
    run = ns.simulate(pair, "++", clock=ns.Order([0, 1, 0], [1, 2, 5]), links=ns.Links(delay=2))
    before = replay(run).html
    run.trajectory[["time", "energy", "delta"]] *= -3
    run.flips[["time", "field", "delta"]] *= -3
    assert replay(run).html == before
