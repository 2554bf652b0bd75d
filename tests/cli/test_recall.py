"""The command."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neurosim as ns
from neurosim.cli import CLOCKS, main
from neurosim.model.clocks import NAMED_CLOCKS


@pytest.fixture(autouse=True)
def _work_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_recall_needs_no_arguments_and_prints_the_seed_that_repeats_it(capsys):
    assert main(["recall"]) == 0
    first = capsys.readouterr().out
    assert main(["recall", "--seed", re.search(r"--seed (\d+)", first)[1]]) == 0
    assert capsys.readouterr().out == first
    names = {path.name for path in Path("results/recall").iterdir()}
    assert names == {"poisson", "synchronous", "delayed", "lossy", "recall.png"}


@pytest.mark.parametrize(
    ("options", "is_proved"), [("--noise 0.02", True), ("--mask 0.1", True), ("--noise 0.4", False)]
)
def test_recall_says_when_timing_is_proved_not_to_matter(options, is_proved, capsys):
    assert main(["recall", *options.split(), "--seed", "0"]) == 0
    printed, run = capsys.readouterr().out, ns.load("results/recall/poisson")
    assert ns.guarantee(run.network, run.start, clamp=run.clamp).holds == is_proved
    assert ("It is proved" in printed) == ("loss are outside that proof" in printed) == is_proved


def test_recall_follows_its_options(capsys):
    Path("mine.csv").write_text("1;1;1;1;1;1\n1;1;1;1;0;0\n1;1;1;0;1;0\n")
    options = "--pattern 1 --noise 50% --clock Sweep --delay 2 --loss .5 --seed 0 --shape 2x3"
    assert main(["recall", "mine.csv", *options.split(), "--out", "here"]) == 0
    run = ns.load("here/delayed-lossy")
    assert (run.clock, run.links, run.seed) == (ns.Sweep(), ns.Links(2, 0.5), 0)
    assert (run.network.shape, (run.start != [1, 1, 1, 1, -1, -1]).sum()) == ((2, 3), 3)
    assert (ns.load("here/delayed").links, ns.load("here/sweep").links) == (ns.Links(2), ns.Links())
    assert "projection (ridge 0.04), as Hebb's would lose all 3 patterns" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ragged.txt", "ragged.txt: the file is ragged: line 3"),
        ("missing.txt", "missing.txt: No such file"),
        ("--delay -1", "delay must be at least 0"),
        ("--delay nan", "got nan"),
        ("--noise 20", "from 0 to 1"),
        ("--loss nan", "from 0 to 1"),
        ("--clock poison", "poisson"),
        ("--pattern 5", "from 0 to 4; got 5"),
        ("--shape 5x5", "does not fit"),
        ("--shape big", "ROWSxCOLUMNS"),
        ("--out ragged.txt", "ragged.txt"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, capsys):
    Path("ragged.txt").write_text("#..\n.#.\n#.\n")
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(["recall", *arguments.split()]))
    assert message in capsys.readouterr().err
    assert not Path("results").exists()


@pytest.mark.parametrize("out", ["pics/out", "pics"])
def test_results_inside_the_folder_of_patterns_are_not_read_as_patterns(out, capsys):
    Path("pics").mkdir()
    for index, pattern in enumerate(ns.example_patterns()):
        Image.fromarray(pattern != 1).save(f"pics/{index}.png")
    for _ in range(2):
        assert main(["recall", "pics", "--out", out, "--seed", "0"]) == 0
        assert capsys.readouterr().out.startswith("5 patterns of 12 x 12 pixels, from 5 files.\n")


def test_the_figure_never_replaces_a_pattern(capsys):
    Path("pics").mkdir()
    Image.fromarray(np.eye(4, dtype=bool)).save("pics/recall.png")
    assert main(["recall", "pics", "--out", "pics"]) == 2
    assert "is one of the patterns" in capsys.readouterr().err
    assert ns.read_patterns("pics").shape == (1, 4, 4)


def test_a_grid_read_as_rows_says_how_to_read_it_as_a_picture(capsys):
    Path("grid.csv").write_text("1,0,1\n1,1,1\n1,0,1\n1,0,1\n")
    assert main(["recall", "grid.csv"]) == 0
    first = capsys.readouterr().out.splitlines()[0]
    assert re.match("4 patterns of 3 pixels.*each row.*one picture, use --shape 4x3", first)
    assert main(["recall", "grid.csv", "--shape", "4x3"]) == 0
    assert capsys.readouterr().out.startswith("1 pattern of 4 x 3 pixels, from a table.\n")


def test_the_parser_offers_every_named_clock():
    assert tuple(NAMED_CLOCKS) == CLOCKS


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "neurosim", "recall", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--noise" in result.stdout
    assert not re.search(r"\b(numpy|numba|pandas|matplotlib)\b", result.stderr)


def test_the_default_rule_holds_what_hebb_loses_and_hebb_says_so(capsys):
    patterns = ns.example_patterns()
    Path("light").mkdir()
    for index, pattern in enumerate(patterns):  # a wide common margin makes them alike
        Image.fromarray(np.pad(pattern == 1, 8)).save(f"light/{index}.png")
    common = ["recall", "light", "--invert", "--pattern", "3", "--seed", "0"]
    assert main([*common, "--rule", "hebb"]) == 0
    assert "Rule: hebb, which loses all 5 patterns" in capsys.readouterr().out
    assert main([*common, "--mask", "50%"]) == 0
    assert "Rule: projection" in capsys.readouterr().out
    run = ns.load("results/recall/poisson")
    assert run.clamp == tuple(range(392))
    assert (run.state.reshape(28, 28)[8:20, 8:20] == patterns[3]).all()


def test_recall_takes_a_folder_of_photographs_of_any_sizes(capsys):
    random, folder = np.random.default_rng(0), Path("photos")
    folder.mkdir()
    sky = random.normal(size=(9, 12, 3))  # what they share makes Hebb's rule fail
    for k, size in enumerate([(1600, 1200), (1200, 1600), (1600, 1200), (640, 480), (800, 800)]):
        colours = (128 + 40 * sky + 12 * random.normal(size=sky.shape)).clip(0, 255)
        Image.fromarray(colours.astype(np.uint8)).resize(size).save(folder / f"{k}.JPG")
    assert main(["recall", "photos", "--seed", "1"]) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("resized", "Rule: projection", "no lossy run"))
    assert "pattern 0 (50)" in printed
    assert ns.load("results/recall/delayed").network.shape == (221, 295)

    assert main(["recall", "photos", "--loss", "0.1"]) != 0
    assert "--loss needs the matrix" in capsys.readouterr().err


def test_recall_takes_a_dense_memory_and_its_power(capsys):
    assert main(["recall", "--rule", "dense_memory", "--power", "exp", "--seed", "1"]) == 0
    assert "dense_memory (power exp), which holds every pattern" in capsys.readouterr().out
    assert "'exp'" in repr(ns.load("results/recall/poisson").network)
    assert main(["recall", "--power", "4"]) != 0
    assert "--power goes with --rule dense_memory" in capsys.readouterr().err
