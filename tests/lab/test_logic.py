"""The lab's logic, without a browser."""

import asyncio
import io
import re
import socket
import sys
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.stats import binomtest
from support import assert_same_run

import neurosim as ns
from neurosim.cli import main
from neurosim.lab import drawings, recall, uploads
from neurosim.lab.drawings import art
from neurosim.lab.latest import Latest
from neurosim.lab.presets import PRESETS, TIES
from neurosim.lab.recall import Recall, Settings
from neurosim.lab.walk import Walk

OPENING = Settings.opening()
NEARLY_THE_FIRST = ns.corrupt(OPENING.patterns[0], 1 / 144, seed=0)[None]
THREE, RIVALS, PIXELS, OR, ROOKS = PRESETS
LETTERS = np.array([[[1, 1, 1], [-1, 1, -1], [-1, 1, -1]], [[1, -1, -1], [1, -1, -1], [1, 1, 1]]])
PAIR = Settings(np.array([[[1, -1]]]), drawn_cue=np.array([[1, 1]]))
CASES = {
    "opening": OPENING,
    "lossy": replace(OPENING, rule="storkey", loss=0.3, delay=0.15, seed=7, shown=3),
    "covariance": replace(OPENING, rule="covariance", loss=0.1),
    "unlearnable": replace(OPENING.with_more(NEARLY_THE_FIRST), rule="perceptron"),
    "dense": replace(OPENING, rule="exponential", delay=1, temperature=0.5),
    "hot": replace(OPENING, rule="projection", temperature=2, delay=3, clock=ns.Sweep(True)),
    "cycling": replace(OPENING, temperature=2, delay=3, clock=ns.Synchronous()),
    "drawn": Settings(LETTERS, drawn_cue=-LETTERS[1], clock=ns.Periodic()),
    "edited": OPENING.with_blank_added(),
    "pair": PAIR,
}


def executed(code):
    names = {}
    exec(code, names)
    return names


def uploaded(files, shape=None):
    return uploads.read(files, shape).patterns


@pytest.fixture(scope="module", params=CASES)
def result(request):
    return Recall(CASES[request.param])


def test_the_python_repeats_the_screen(result):
    names = executed(result.settings.python())
    assert_same_run(result.run, names["run"])
    pd.testing.assert_frame_equal(result.odds, names["odds"], check_exact=True)
    assert np.array_equal(names["patterns"], result.settings.patterns)


def test_every_run_is_in_one_row_with_its_interval(result):
    rows = result.odds_rows()
    assert sum(row.share for row in rows) == pytest.approx(1)
    assert sum(row.is_shown for row in rows) == 1
    for row in rows:
        interval = binomtest(round(200 * row.share), 200).proportion_ci()
        assert row.interval == pytest.approx(tuple(interval))
        example = result.many.run(row.run)
        assert (row.label == "not settled") == (example.outcome == "limit")
        if example.frozen:
            assert row.pictures == [art(example.state.reshape(example.network.shape))]


def test_the_playback_holds_every_state_and_rise(result):
    playback, states = result.playback(), result.run.states().to_numpy()
    start = np.array([1 if mark == "#" else -1 for mark in "".join(playback["start"].split())])
    for step in np.linspace(0, len(states) - 1, 20).astype(int):
        toggles = np.bincount(
            playback["neurons"][: playback["flipsDone"][step]], minlength=len(start)
        )
        assert np.array_equal(start * (-1) ** toggles == 1, states[step] == 1)
    energies = result.network.energy(states)
    assert playback["energies"]["values"] == pytest.approx(energies, abs=1e-4)
    times = np.array(playback["energies"]["times"])
    assert playback["rises"]["times"] == times[1:][np.diff(energies) > 1e-9].tolist()


def test_the_opening_cue_goes_to_two_memories_by_order_alone():
    opening = Recall(OPENING)
    first, second, *_ = opening.odds_rows()
    assert {first.label, second.label} == {"pattern 0", "pattern 1"}
    assert second.interval[0] > 0.1
    assert opening.cause() == "They differ only in the order of waking."
    assert not opening.warning()


@pytest.mark.parametrize(
    ("changes", "headline", "story"),
    [
        ({}, "2 ends", "Settled"),
        ({"loss": 1}, "1 end", "missed messages. The energy rose 1 time."),
        ({"clock": ns.Synchronous()}, "1 end", "cycle of period 2. The energy never rose."),
    ],
)
def test_outcomes_are_put_in_words(changes, headline, story):
    result = Recall(replace(PAIR, **changes))
    assert result.headline() == f"Same cue, 200 runs: {headline}"
    assert story in result.story()


def test_a_warm_run_is_cooled_so_that_it_ends():
    warm = Recall(replace(OPENING, temperature=recall.MAX_TEMPERATURE))
    assert set(warm.odds["outcome"]) == {"fixed_point"}
    assert 0 < warm.run.trajectory.query("delta > 0")["time"].max() < recall.HOT_UNTIL


def test_patterns_that_the_rule_loses_are_named():
    alike = Settings(np.array([[[1] * 8 + [-1] * 8]] * 3))
    alike.patterns[2, 0, 0] = -1
    assert "cannot store pattern 2," in Recall(alike).warning()
    assert not Recall(replace(alike, rule="projection")).warning()


def test_many_lost_patterns_are_counted():
    nearly_blank = Settings((2 * np.eye(16, dtype=int) - 1).reshape(16, 4, 4))
    assert "cannot store 16 of the 16 patterns," in Recall(nearly_blank).warning()


def test_edits_leave_the_earlier_settings_alone():
    before = Settings(LETTERS.copy(), chosen=1, drawn_cue=LETTERS[0])
    after = before.with_chosen_as(drawings.painted(before.patterns[1], [1, 2], high=True))
    assert art(after.patterns[1]) == "###\n#..\n###"
    assert np.array_equal(before.patterns, LETTERS)
    assert before.without_chosen().drawn_cue is before.drawn_cue
    assert before.with_patterns(ns.example_patterns()).cue.shape == (12, 12)
    with pytest.raises(ValueError, match="at least one pattern"):
        before.without_chosen().without_chosen()


@settings(max_examples=40)
@given(arrays(bool, st.tuples(st.integers(1, 4), st.integers(1, 5), st.integers(2, 5))))
def test_downloaded_patterns_load_again(marks):
    patterns = np.where(marks, 1, -1)
    loaded = uploaded({"patterns.txt": drawings.as_file(patterns).encode()})
    assert np.array_equal(loaded, patterns)


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)], ids=["tall", "wide"])
def test_flat_pictures_are_folded_the_way_that_keeps_them_whole(axes):
    pictures = ns.example_patterns()[:, :, 1:-1].transpose(axes)
    assert np.array_equal(drawings.fitted(pictures.reshape(len(pictures), -1)), pictures)


def readings_of(files):
    with pytest.raises(uploads.UploadError) as caught:
        uploads.read(files)
    assert not re.search(r"\(\d+, \d+\)", str(caught.value))
    return {words: reading.patterns for words, reading in caught.value.readings.items()}


def as_table(rows):
    return "".join(",".join(str(int(cell > 0)) for cell in row) + "\n" for row in rows).encode()


def as_png(rows, columns):
    Image.linear_gradient("L").resize((columns, rows)).save(photo := io.BytesIO(), "png")
    return photo.getvalue()


@pytest.mark.parametrize(
    ("files", "shapes"),
    [
        ({"t.csv": as_table(LETTERS[0])}, [(1, 3, 3), (3, 1, 3)]),
        ({"both.csv": b"\n".join(map(as_table, LETTERS))}, [(2, 3, 3), (6, 1, 3)]),
        ({"t.csv": as_table(LETTERS[0]), "l.csv": as_table(LETTERS[1])}, [(2, 3, 3), (6, 1, 3)]),
        ({"a.png": as_png(7, 5), "b.png": as_png(8, 8)}, [(2, 7, 5)]),
        ({"a.png": as_png(200, 200), "b.png": as_png(8, 8)}, [(2, 12, 12)]),
    ],
)
def test_each_reading_of_a_doubtful_upload_is_offered_and_its_size_can_be_typed(files, shapes):
    readings = readings_of(files)
    assert [patterns.shape for patterns in readings.values()] == shapes
    words, patterns = next(iter(readings.items()))
    assert np.array_equal(uploaded(files, drawings.parse_size(words.split()[-1])), patterns)


@pytest.mark.parametrize(
    ("grid", "shape", "words"),
    [
        (np.eye(2, 36), (2, 6, 6), "a pattern in each row. Each is folded to 6x6"),
        (np.eye(30, 64), (30, 8, 8), "Each is folded to 8x8"),  # too large for one picture
        (np.eye(70, 9), (1, 70, 9), "1 pattern of 70 x 9 pixels"),  # too many for a pattern a row
    ],
)
def test_a_grid_with_one_usable_reading_is_loaded_and_described(grid, shape, words):
    reading = uploads.read({"grid.csv": as_table(grid)})
    assert reading.patterns.shape == shape
    assert words in reading.description


@pytest.mark.parametrize("rows", [LETTERS[1], LETTERS[1].reshape(1, 9)], ids=["grid", "flat"])
def test_text_art_and_a_table_of_its_size_join(rows):
    files = {"1.txt": art(LETTERS[0]).encode(), "2.csv": as_table(rows)}
    assert np.array_equal(uploaded(files), LETTERS)


def test_tables_are_folded_and_pictures_resized():
    table = {"rows.csv": b"1,0,1,0,1,1\n0,0,0,1,1,1\n"}
    assert art(readings_of(table)["lines of 6 pixels"][1]) == "...\n###"
    assert uploaded(table, drawings.parse_size(" 3 X 2 ")).shape == (2, 3, 2)
    assert drawings.parse_size("(7, 5)") == drawings.parse_size("7 by 5") == (7, 5)
    Image.linear_gradient("L").save(photo := io.BytesIO(), "png")
    assert art(uploaded({"a.png": photo.getvalue()}, (2, 2))[0]) == "##\n.."
    with pytest.raises(ValueError, match=r"got 256 x 256.*such as 12x12"):
        uploaded({"a.png": photo.getvalue()})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"holiday.png": b"no picture"}, r"^holiday\.png: this picture cannot be read"),
        ({"some/folder/bad.txt": b"\xff"}, r"^bad\.txt: this is not UTF-8"),
        ({"a.csv": b"1,0\n0,1\n\n1,1\n0,1"}, "the size 2x2 for pictures, or lines of 2 pixels for"),
        ({"a.csv": b"1,0,1", "b.csv": b"1,0"}, "have 2 pixels, but a.csv has 3 pixels$"),
        ({"README.md": b"##"}, "no files of patterns in these files$"),
        ({"many.csv": (b"1,0," * 9 + b"1,0\n") * 61}, "at most 60 patterns; got 61"),
    ],
)
def test_a_bad_upload_is_refused_under_its_own_name(files, message):
    with pytest.raises(ValueError, match=message):
        uploaded(files)


@pytest.mark.parametrize("text", ["ten", "0x4", "10", "1x1", "33x32"])
def test_bad_sizes_are_refused(text):
    with pytest.raises(ValueError, match="got"):
        drawings.parse_size(text)


def test_positions_that_a_slider_has_left_are_skipped():
    asked, shown, release = [0], [], threading.Event()

    def answer(question):
        release.wait()
        return question

    async def drag():
        latest, tasks = Latest(lambda: asked[-1], answer, shown.append), []
        for position in range(1, 6):
            asked.append(position)
            tasks.append(asyncio.create_task(latest.catch_up()))
            await asyncio.sleep(0)
        release.set()
        await asyncio.gather(*tasks)

    thread = threading.Thread(
        target=asyncio.run, args=[drag()]
    )  # Playwright may own this one's loop
    thread.start()
    thread.join()
    assert shown == [1, 5]


def odds_of(walk):
    return {row.label.replace("\N{MINUS SIGN}", "-"): row.share for row in walk.odds_rows()}


def test_three_neurons_as_worked_by_hand():
    walk = Walk.of(THREE)
    assert odds_of(walk) == {"-+-": 0.5, "+-+": 0.5}
    assert walk.then(1).path == ["---", "-+-"]
    longer = walk.then(0).then(1).then(2).then(1)
    assert longer.path[1:] == ["+--", "++-", "+++", "+-+"]
    assert ["stays level" in step for step in longer.steps()] == [True, True, True, False]
    assert "falls by 4/3" in longer.steps()[-1]
    assert replace(longer, tie="low").path[1:] == ["---", "-+-", "-+-", "-+-"]
    neurons = Walk.of(THREE, "low").diagram()["neurons"]
    assert [(n["field"], n["wouldFlip"]) for n in neurons] == [
        ("0", False),
        ("2/3", True),
        ("0", False),
    ]


def test_the_other_presets_do_what_they_say():
    assert Walk.of(RIVALS).then(0, 1).then(0, 1).path == ["++", "--", "++"]
    assert odds_of(Walk.of(PIXELS)) == pytest.approx(dict.fromkeys(["-++-", "+-+-", "++--"], 1 / 3))
    gates = [Walk.of(OR, tie).then(0).then(2).path[-1] for tie in ("high", "low")]
    assert gates == ["+-+", "+--"]
    rooks = Walk.of(ROOKS)
    assert odds_of(rooks) == {"0110": 0.5, "1001": 0.5}
    assert rooks.then(0, 1, 2, 3).steps()[0].startswith("Neurons 0, 1, 2 and 3: energy rises by 4")


@pytest.mark.parametrize("tie", TIES.values())
@pytest.mark.parametrize("preset", PRESETS)
def test_the_python_repeats_the_walk(preset, tie):
    for walk in (Walk.of(preset, tie), Walk.of(preset, tie).then(0, 1).then(1)):
        names = executed(walk.python())
        assert_same_run(walk.run, names["run"])
        assert names["odds"].to_dict() == odds_of(walk)
    nodes = walk.graph()["nodes"]
    assert len(nodes) == 2**walk.network.size
    for node in nodes:
        assert node["isEnd"] == walk.network.is_stable(node["state"], walk.clamp)
        assert sum(share for _, share in node["endOdds"]) == pytest.approx(1)


def test_the_command_says_how_to_install_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "panel", None)
    assert main(["lab"]) == 2
    assert 'pip install ".[lab]"' in capsys.readouterr().err


def test_the_command_refuses_a_busy_port_and_a_missing_file(capsys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["lab", "--port", str(port)]) == 2
    assert f"port {port} is in use" in capsys.readouterr().err
    assert main(["lab", "--port", "70000"]) == 2
    assert main(["lab", str(tmp_path / "absent.txt")]) == 2
    assert "absent.txt: No such file" in capsys.readouterr().err
