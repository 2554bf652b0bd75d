"""Storing, corrupting and reading patterns."""

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import end_of

import neurosim as ns


def test_hebb_is_the_sum_of_outer_products():
    patterns = np.random.default_rng(0).choice([-1, 1], (30, 2500))
    expected = patterns.T @ patterns.astype(float) - 30 * np.eye(2500)
    assert (ns.hebb(patterns).weights == expected / 2500).all()


@pytest.mark.parametrize("copies", [127, 128, 200, 40_000])
def test_hebb_sums_any_number_of_narrow_integers(simulate, copies):
    network = ns.hebb(np.ones((copies, 2), np.int8))
    assert network.weights[0, 1] == copies / 2
    run = simulate(network, "-+", clock=ns.Order([0]))
    assert run.flips[["field", "delta"]].to_numpy().tolist() == [[copies / 2, -copies]]


def test_zeros_and_ones_are_the_same_memory_as_spins(simulate):
    spins = ns.hebb([[1, -1, 1, -1]])
    for pattern in ([1, 0, 1, 0], [True, False, True, False], "1010"):
        assert (ns.hebb([pattern]).weights == spins.weights).all()
    binary = ns.hebb([[1, 0, 1, 0]], units="binary")
    assert end_of(simulate(binary, [1, 1, 1, 0], clock=ns.Order([1]))) == "1010"
    with pytest.raises(ValueError, match=r"got 0 at \[1\].*2 \* x - 1"):
        simulate(spins, [1, 0, 1, 0])


def test_grey_values_are_refused():
    with pytest.raises(ValueError, match=r"255\. Binarise"):
        ns.hebb(np.array([[0, 128, 255, 255]], np.uint8))


def test_the_example_patterns_are_all_recalled(simulate):
    patterns = ns.example_patterns()
    network = ns.hebb(patterns)
    assert (patterns.shape, patterns.dtype) == ((5, 12, 12), np.int32)
    for index, pattern in enumerate(patterns):
        run = simulate(network, ns.corrupt(pattern, 0.1, seed=index), seed=index)
        assert ns.describe_end(run, patterns) == f"pattern {index}"


def test_a_state_is_named_like_a_run_that_ends_in_it():
    patterns = ns.example_patterns()
    cue = ns.corrupt(patterns[2], 3 / 144, seed=0)
    network = ns.hebb(patterns)
    forms = cue, cue.ravel().tolist(), cue == 1, network.format(cue), pd.Series(cue.ravel())
    for form in (*forms, ns.simulate(network, cue, until=0), ns.Simulation(network, cue)):
        assert ns.describe_end(form, patterns) == "3 off pattern 2"
    for neither in (None, network, ns.ensemble(network, cue, runs=2, seed=0)):
        with pytest.raises(TypeError, match="state"):
            ns.describe_end(neither, patterns)


def test_ends_are_named():
    patterns = ["++++++", "+++---"]
    names = [
        ns.describe_end(ns.simulate(ns.hebb(patterns), start, until=0), patterns)
        for start in ("+++---", "------", "-+++++", "---++-")
    ]
    assert names == ["pattern 1", "inverse of 0", "1 off pattern 0", "1 off inverse of 1"]


@pytest.mark.parametrize("low", [-1, 0])
@pytest.mark.parametrize(("fraction", "count"), [(0, 0), (0.2, 4), (0.33, 7), (1, 20)])
def test_corrupt_flips_an_exact_number_and_keeps_shape_and_values(low, fraction, count):
    pattern = np.resize([1, low, low], (5, 4)).T
    cue = ns.corrupt(pattern, fraction, seed=0)
    assert (cue.shape, (cue != pattern).sum(), set(cue.flat)) == ((4, 5), count, {low, 1})
    assert (cue == ns.corrupt(pattern, fraction, seed=0)).all()
    assert (pattern == np.resize([1, low, low], (5, 4)).T).all()


def test_corrupt_keeps_the_symbols_of_a_string():
    assert sorted(ns.corrupt("1111", 0.5, seed=0)) == [0, 0, 1, 1]


def test_corrupt_favours_no_pixel():
    hits = sum(ns.corrupt("+" * 8, 0.125, seed=seed) < 0 for seed in range(1000))
    assert stats.chisquare(hits).pvalue > 1e-5


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        file = tmp_path / "patterns.txt"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ns.read_patterns(file, **options)

    return read


ART = "#..#\n.##.\n#...\n\n..##\n#..#\n.#.#\n"
PICTURES = [
    [[1, -1, -1, 1], [-1, 1, 1, -1], [1, -1, -1, -1]],
    [[-1, -1, 1, 1], [1, -1, -1, 1], [-1, 1, -1, 1]],
]
TABLE = "1,-1,-1,1\n-1,1,1,-1\n1,-1,-1,-1\n"


def redraw(symbols):
    return ART.translate(str.maketrans("#.", symbols))


@pytest.mark.parametrize(
    "text",
    [
        ART,
        *map(redraw, ["*.", "10", "+-", "Xo", "O.", "1 ", "# ", "█·"]),
        redraw("x.").replace("x", "X", 3),
        redraw("1 ").replace("\n\n", "\n   \n"),
        "\n".join(line.rstrip() for line in redraw("* ").splitlines()),
        "\ufeff" + ART.replace("\n", "\r\n"),
        ART.replace("\n", "\r"),
        ART.replace("\n", "  \t\n"),
        ART.replace("\n", "\n\n"),
        "\n\n" + ART.replace("\n\n", "\n\n\n\n") + "\n\n",
        "\n".join("  " + " ".join(line) for line in ART.splitlines()),
        "3 4 2\n\n" + ART,
        "Digits 0 and 1\n## A\n" + ART.replace("\n\n", "\n------\n"),
        "\n".join("\t".join(line) for line in ART.splitlines()),
        redraw("# ").replace("\n", "\n\n"),
        "3 4 2\n" + redraw("10"),
        "My shapes, week 1, 2027\n\n# first\n" + ART.replace("\n\n", "\nB\n"),
    ],
    ids=repr,
)
def test_text_art_as_people_type_it(read, text):
    assert read(text).tolist() == PICTURES


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        *(TABLE.replace(",", separator) for separator in (";", "\t", "|", " ", ", ", "   ")),
        TABLE.replace("-1", "0"),
        TABLE.replace("-1", "0").replace(",", " "),
        TABLE.replace("-1", "FALSE").replace("1", "True"),
        TABLE.replace("-", "\N{MINUS SIGN}"),
        TABLE.replace(",", ";").replace("1", "1,0"),
        TABLE.replace("1", "1.000e+00"),
        TABLE.replace("-1", '"-1"'),
        TABLE.replace("\n", ",,\r\n"),
        "\ufeffsep=,\n" + TABLE,
        "Letters, 2027\n,,,\n" + TABLE.replace("\n", "\n,,,\n", 1) + "\nThree in all\n",
        "a,b,c,d\n" + TABLE + "a,b,c,d\n",
        "".join(f",{line}\n" for line in TABLE.splitlines()),
        "".join(f"{name},{line}\n" for name, line in zip("ABC", TABLE.split(), strict=True)),
        "p1,p2,p3,p4,Label\n" + TABLE.replace("\n", ",1\n"),
        pd.DataFrame(PICTURES[0]).to_csv(),
        pd.DataFrame(PICTURES[0]).to_string(),
        str(np.array(PICTURES[0])),
        str(PICTURES[0]).replace("], ", "],\n "),
        pd.DataFrame(PICTURES[0]).assign(label=["a", "b", "c"]).to_csv(index=False),
        TABLE.replace("-", "\N{EN DASH}"),
        pd.DataFrame(PICTURES[0]).to_csv(index=False),
        pd.DataFrame(PICTURES[0]).to_csv(header=False),
    ],
    ids=repr,
)
def test_tables_as_people_and_spreadsheets_save_them(read, text):
    assert read(text).tolist() == PICTURES[0]


@given(st.data())
def test_any_patterns_survive_a_round_trip(read, data):
    count, rows, columns = (data.draw(st.integers(least, 4)) for least in (1, 2, 2))
    marks = data.draw(strategies.arrays([0, 1], count, rows, columns))
    marks[0, 0, :2] = 0, 1
    art = "\n\n".join("\n".join(map("".join, picture)) for picture in np.where(marks, "#", "."))
    assert (read(art) == 2 * marks - 1).all()
    frame = pd.DataFrame(marks.reshape(count, -1))
    table = frame.to_csv(index=data.draw(st.booleans()), sep=data.draw(st.sampled_from(",;\t")))
    assert (read(table, shape=(rows, columns)) == 2 * marks - 1).all()


def test_on_spaces_a_blank_line_is_a_row_if_that_gives_one_height(read):
    def heights(text):
        return (read(text) == 1).sum(axis=2).tolist()

    assert heights("11\n1\n\n\n1 1\n111\n1\n   \n1\n\n11") == [[2, 1, 0], [2, 3, 1], [1, 0, 2]]


def test_shape_folds_rows_and_settles_what_is_ambiguous(read):
    assert read(TABLE, shape=(2, 2)).tolist() == np.reshape(PICTURES[0], (3, 2, 2)).tolist()
    assert read("+--+\n-++-\n+---\n", shape=(4,)).tolist() == PICTURES[0]
    grids = "\n".join(
        pd.DataFrame(picture).to_csv(index=False, header=False) for picture in PICTURES
    )
    with pytest.raises(ValueError, match=r"after line 3.*\(3, 4\) or \(4,\)"):
        read(grids)
    assert read(grids, shape=(3, 4)).tolist() == PICTURES
    assert read(grids, shape=(4,)).shape == (6, 4)
    assert (
        read(" #\n #\n", shape=(2, 3)).tolist()
        == read("2 3 1\n #\n #\n").tolist()
        == [[[-1, 1, -1]] * 2]
    )
    equals_signs = "11\n  \n11\n\n1\n  \n1\n"
    with pytest.raises(ValueError, match=r"line 2 holds only spaces.*3 or 1 rows"):
        read(equals_signs)
    assert read(equals_signs, shape=(3, 2)).shape == (2, 3, 2)
    with pytest.raises(ValueError, match=r"3 x 4 values, which does not fit the shape \(4, 3\)"):
        read(ART, shape=(4, 3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no patterns"),
        ("Dear diary\n", "no patterns"),
        (b"\x89PNG\r\n", "not UTF-8"),
        (ART.encode("utf-16"), "not UTF-8"),
        (ART.replace(".##.", ".##"), "ragged: line 2 is 3 wide, but other lines are 4"),
        (ART.replace(".##.", ".#?."), r"line 2 holds '\?'"),
        (ART + "####\n", "one height.*from line [15]"),
        ("3 4 3\n\n" + ART, "promises 3 patterns of 3 x 4, but there are 2 of 3 x 4"),
        ("3 4 2\n" + ART.replace("\n\n", "\n"), "there are 1 of 6 x 4"),
        (ART.replace("#..#\n.##.", "#..#  first one\n.##."), "line 1 holds 'f'.*line of their own"),
        (ART + "\n1111\n1001\n1111\n", "line 9 holds '1'"),
        (ART + "\nXXXX\nX..X\nXXXX\n", "line 9 holds 'x'"),
        ("[[1,-1,1],[-1,1,1]]", "line 1, column 1 holds"),
        (TABLE.replace("\n", ";\n"), "line 1, column 4 holds '1;'"),
        ("A: 1,0,1,1\nB: 0,1,1,0\n", "line 1, column 1 holds 'A: 1'"),
        ("O,1,1,1\nO,0,1,1\n", "line 1, column 1 holds 'O'"),
        (TABLE + "1 -1 1 1\n", "line 4 has other separators"),
        ('"1,1,1,1"\n' + TABLE, "line 1 has other separators or quotes"),
        (TABLE + "\n1,1,1,1\n1,1,1,1\n", "the gap after line 3 may part pictures"),
        (TABLE + "1,1\n", "ragged: line 4 has 2 values, but other lines have 4"),
        ("1,1\n" + TABLE, "ragged: line 1"),
        (TABLE.replace("1,-1,-1,1", "1,l,l,l"), "line 1, column 2 holds 'l'"),
        (TABLE.replace("-1,1,1,-1", "-1,,1,-1"), "line 2, column 2 is empty"),
        ("#DIV/0!" + TABLE[1:], "line 1, column 1 holds '#DIV/0!'"),
        ("1,,1\n0,,1\n", "line 1, column 2 is empty"),
        (TABLE + "nan,nan,nan,nan\n", "line 4, column 1 holds 'nan'"),
        (TABLE + "1,0,0,1\n", "line 4, column 2 holds '0'"),
        ("255,255,0,128\n0,1,1,0\n", "line 1, column 1 holds '255'.*Binarise"),
        (TABLE + "w,x,y,z\n", "line 4 is neither"),
    ],
    ids=repr,
)
def test_a_faulty_file_is_refused_with_its_name_and_line(read, content, message):
    with pytest.raises(ValueError, match=f"patterns.txt: .*{message}"):
        read(content)
