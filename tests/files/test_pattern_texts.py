"""Patterns in text art and in tables."""

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns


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
        ART + "\nTwo shapes, both small\nDrawn in May, by Ann\n",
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
        "my,four,word,title\na,b,c,d\n" + TABLE,
        "a,b,c,d\n" + TABLE + "a,b,c,d\n",
        "".join(f",{line}\n" for line in TABLE.splitlines()),
        "".join(f"{name},{line}\n" for name, line in zip("ABC", TABLE.split(), strict=True)),
        "A,1,-1,-1,1\nB,-1,1,1,-1\nC,1,-1,-1,-1\nTotal,1,-1,-1,-1\n",
        "a,b,c,d,y\n" + TABLE.replace("\n", ",1\n"),
        pd.DataFrame(PICTURES[0]).assign(label=["a", "b", "c"]).to_string(),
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


@pytest.mark.parametrize("title", ["target", "y", "Digit", "label"])
def test_a_column_of_labels_is_no_neuron(read, title):
    frame = pd.DataFrame(PICTURES[0], columns=["x1", "x2", "x3", "x4"]).clip(0)
    for place in (0, 4):
        labelled = frame.copy()
        labelled.insert(place, title, [1, 0, 1])
        assert read(labelled.to_csv(index=False)).tolist() == PICTURES[0]


def test_options_say_what_is_a_header_and_what_is_a_label(read):
    assert read("v,w,x,y\n" + TABLE).tolist() == PICTURES[0]
    assert read("x1,x2,x3,y\n" + TABLE, name_column=False).tolist() == PICTURES[0]
    assert read(TABLE.replace("\n", ",7\n"), name_column=5).tolist() == PICTURES[0]
    assert read("1,1,1,1\n" + TABLE, header=True).tolist() == PICTURES[0]
    assert read("1 0\n0 1\n", format="text-art").shape == (1, 2, 2)
    assert read("1 1\n1 1\n", format="table").shape == (2, 2)


def test_bitmaps_may_have_notes_above_and_a_label_under_each(read):
    notes = "Digits, drawn in 1998\nentwidth = 4\nntot = 2\n\n"
    first, second = redraw("10").split("\n\n")
    for labels in ((" 0", " 1"), ("1", "0"), (" 7", "10")):
        text = f"{notes}{first}\n{labels[0]}\n{second}{labels[1]}\n"
        assert read(text).tolist() == PICTURES
    with pytest.raises(ValueError, match="ragged: line 3"):
        read("1001\n0110\n1")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("mark", "1xX#")
def test_letters_drawn_in_a_spreadsheet(read, separator, mark):
    rows = (separator.join(line or "....") for line in ART.splitlines())
    text = "\n".join(rows).replace("#", mark).replace(".", "")
    assert read(text).tolist() == PICTURES


def test_a_shape_keeps_the_blank_row_of_a_drawn_letter(read):
    with pytest.raises(ValueError, match=r"one height.*shape=\(4, 2\)"):
        read("x,\n,\nx,\nx,x\n")
    assert read("x,\n,\nx,\nx,x\n", shape=(4, 2)).tolist() == [[[1, -1], [-1, -1], [1, -1], [1, 1]]]


def test_only_a_single_line_is_split_into_several_pictures(read):
    assert read(",".join(map(str, np.ravel(PICTURES))), shape=(3, 4)).tolist() == PICTURES
    with pytest.raises(ValueError, match="does not fit"):
        read(TABLE, shape=(1, 2))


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
    with pytest.raises(ValueError, match=r"after line 3.*\(3, 4\) for pictures.*\(4,\) for rows"):
        read(grids)
    assert read(grids, shape=(3, 4)).tolist() == PICTURES
    assert read(grids, shape=(4,)).shape == (6, 4)
    assert (
        read(" #\n #\n", shape=(2, 3)).tolist()
        == read("2 3 1\n #\n #\n").tolist()
        == [[[-1, 1, -1]] * 2]
    )
    equals_signs = "11\n  \n11\n\n1\n  \n1\n"
    with pytest.raises(ValueError, match=r"line 2 is blank.*\(3, 2\) for a row.*\(1, 2\)"):
        read(equals_signs)
    assert read(equals_signs, shape=(3, 2)).shape == (2, 3, 2)
    with pytest.raises(ValueError, match=r"3 x 4 values, which does not fit shape=\(4, 3\)"):
        read(ART, shape=(4, 3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no patterns"),
        ("Dear diary\n", "no patterns"),
        (b"\x89PNG\r\n", "this picture cannot be read"),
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
        (TABLE.replace("\n", ";\n"), "line 1, column 1 holds '1,-1,-1,1'"),
        ("A: 1,0,1,1\nB: 0,1,1,0\n", "line 1, column 1 holds 'A: 1'"),
        ("O,1,1,1\nO,0,1,1\n", "line 1, column 1 holds 'O'"),
        (TABLE + "1 -1 1 1\n", "line 4 has other separators"),
        ('"1,1,1,1"\n' + TABLE, "line 1 has other separators or quotes"),
        (TABLE + "\n1,1,1,1\n1,1,1,1\n", "the gap after line 3 may separate pictures"),
        ("a,b,c,d,e\n" + TABLE, "line 2, column 5 is empty"),
        (TABLE + "1,1\n", "line 4, column 3 is empty"),
        ("1,1\n" + TABLE, "line 1, column 3 is empty"),
        (TABLE.replace("1,-1,-1,1", "1,l,l,l"), "line 1, column 2 holds 'l'"),
        (TABLE.replace("-1,1,1,-1", "-1,,1,-1"), "line 2, column 2 is empty"),
        (TABLE.replace("1,-1,-1,1", "l,l,l,1"), "line 1, column 1 holds 'l'"),
        ("#DIV/0!" + TABLE[1:], "line 1, column 1 holds '#DIV/0!'"),
        ("1,,1\n0,,1\n", "column 2 lies among the pixels, but holds none"),
        (TABLE + "nan,nan,nan,nan\n", "line 4, column 1 holds 'nan'"),
        (TABLE + "1,0,0,1\n", "line 4, column 2 holds '0'"),
        ("255,255,0,128\n0,1,1,0\n", "line 1, column 1 holds '255'.*Binarise"),
        (TABLE + "w,x,y,z\n", "line 4, column 1 holds 'w'"),
    ],
    ids=repr,
)
def test_a_faulty_file_is_refused_with_its_name_and_line(read, content, message):
    with pytest.raises(ValueError, match=f"patterns.txt: .*{message}"):
        read(content)
