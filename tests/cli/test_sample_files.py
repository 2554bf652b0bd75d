"""Each file in tests/files/cases gives its right answer, and the command says what it read."""

import numpy as np
import pytest
from support import ROOT

import neurosim as ns
from neurosim.cli import main

CASES = ROOT / "tests/files/cases"
SOLVED = [
    ("tsp tsp_pairs.csv --format pairs", "4 cities, from a list of pairs", 84),
    ("tsp tsp_pairs_titled.csv --format pairs", "4 cities, from a list of pairs", 84),
    ("tsp tsp_no_road.csv --negative no-road", "4 cities, from a table of distances", 18),
    ("tsp tsp_no_road.csv --negative distance", "4 cities", 17),
    ("tsp tsp_degrees.txt", "flat, straight-line distances", 687.4),
    ("tsp tsp_degrees.txt --metric lat-lon", "great-circle distances in km", 38029.6),
    ("tsp name_on_two_lines.csv", "3 cities, from a list of coordinates", 12),
    ("assignment costs.mtx", "3 x 3, from a Matrix Market file", 10),
    ("assignment costs_size_line.txt", "3 x 3", 10),
    ("assignment costs_size_line_2.txt --header", "3 x 2", 11),
    ("assignment costs_size_line_2.txt --no-header", "4 x 2", 8),
    ("assignment costs_corner.csv", "3 x 3", 10),
    ("maxcut ring.col", "5 vertices and 5 edges, from a DIMACS graph", 4),
    ("maxcut ring_tabs.col", "5 vertices and 5 edges, from a DIMACS graph", 4),
    ("maxcut ring.mtx", "5 vertices and 5 edges, from a Matrix Market file", 4),
    ("qubo qubo_three_terms.coo", "2 bits, to minimise", -3),
    ("qubo three_bits.qubo", "3 bits, to minimise, from a qbsolv file", -4),
    ("qubo three_bits_orlib.txt", "3 bits, to maximise", 5),
    ("qubo three_bits.sparse --maximize", "3 bits, to maximise", 5),
    ("qubo three_bits.sparse --minimize", "3 bits, to minimise", 0),
]
STRIPES = [[1] * 4 + [-1] * 4, [1, -1] * 4, [1, 1, -1, -1] * 2]
THREE = np.tile(STRIPES, 2).reshape(3, 4, 4).tolist()
LETTER_H = [[[1, -1, -1, -1, 1]] * 3 + [[1] * 5] + [[1, -1, -1, -1, 1]] * 3]
DIGITS = [["1111", "1001", "1001", "1111"], ["1111", "0001", "0010", "0100"]]
PATTERNS = [
    ("pictures_one_line.dat", (4, 4), THREE),
    ("pictures.mat", (4, 4), THREE),
    ("pictures.npz", (4, 4), THREE),
    ("pictures-idx3-ubyte.gz", None, THREE),
    ("digit_labels.txt", None, [[[2 * int(c) - 1 for c in row] for row in d] for d in DIGITS]),
    ("letter_blank_cells.csv", None, LETTER_H),
    ("letter_x_cells.csv", None, LETTER_H),
]


@pytest.fixture(autouse=True)
def _work_among_the_cases(monkeypatch):
    monkeypatch.chdir(CASES)


def test_every_case_is_tested():
    tested = {command.split()[1] for command, *_ in SOLVED} | {name for name, *_ in PATTERNS}
    assert tested == {file.name for file in CASES.iterdir()}


@pytest.mark.parametrize(("command", "first_line", "best"), SOLVED)
def test_problems(command, first_line, best, capsys):
    assert main(["solve", *command.split(), "--seed", "0"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert first_line in lines[0]
    assert float(lines[-2].split()[-1]) == pytest.approx(best, abs=0.05)


@pytest.mark.parametrize(("name", "shape", "patterns"), PATTERNS)
def test_patterns(name, shape, patterns):
    assert ns.read_patterns(name, shape=shape).tolist() == patterns


@pytest.mark.parametrize(
    ("command", "offers"),
    [
        ("tsp tsp_pairs.csv", ["--format pairs", "--format coordinates"]),
        ("tsp tsp_pairs_titled.csv", ["--format pairs", "--format coordinates"]),
        ("tsp tsp_no_road.csv", ["--negative no-road", "--negative distance"]),
        ("assignment costs_size_line_2.txt", ["--header", "--no-header"]),
        ("qubo three_bits.sparse", ["--maximize", "--minimize"]),
        ("maxcut ring.col --metric manhattan", ["--metric manhattan does not apply"]),
        ("maxcut ring.col --no-name-column", ["--no-name-column does not apply"]),
        ("maxcut ring.col --item 2", ["--item 2 does not apply"]),
        ("tsp tsp_no_road.csv --metric lat-lon", ["--metric lat-lon does not apply"]),
        ("rooks 4 --header", ["--header does not apply"]),
    ],
)
def test_a_message_names_options_as_the_command_has_them(command, offers, capsys):
    assert main(["solve", *command.split()]) == 2
    message = capsys.readouterr().err
    assert all(offer in message for offer in offers)


def test_flat_distances_between_possible_degrees_offer_the_globe(capsys):
    main(["solve", "tsp", "tsp_degrees.txt"])
    assert "If the coordinates are degrees, use --metric lat-lon." in capsys.readouterr().out
    with pytest.raises(ValueError, match='negative="no-road"'):  # Python's words are back
        ns.problems.TSP.read("tsp_no_road.csv")
