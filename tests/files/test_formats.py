"""A file that names its format is read in that format, for every kind of input it can hold."""

import gzip
import io
import itertools
import struct

import numpy as np
import openpyxl
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from mishaps import RANDOM, mangled
from scipy import sparse

import neurosim as ns
from neurosim.files import loading
from neurosim.problems import QUBO, TSP, Assignment, MaxCut

FOUR = np.array([[0, 1, 2, 4], [1, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]])
MARKS = np.array([[1, 0, 0, 1], [0, 1, 1, 1], [1, 1, 0, 0]])
NUMBERS = {TSP: "distances", Assignment: "costs", MaxCut: "weights", QUBO: "matrix"}


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(list(row))
    return written(book.save)


def idx(array):
    sizes = struct.pack(f">{array.ndim}I", *array.shape)
    return bytes([0, 0, 8, array.ndim]) + sizes + array.astype("u1").tobytes()


SAVERS = {
    "npy": lambda a: written(lambda to: np.save(to, a)),
    "npz": lambda a: written(lambda to: np.savez_compressed(to, a=a)),
    "mat": lambda a: written(lambda to: scipy.io.savemat(to, {"a": a}, do_compression=True)),
    "mtx": lambda a: written(lambda to: scipy.io.mmwrite(to, a)),
    "xlsx": lambda a: workbook(a=a.tolist()),
    "idx": idx,
    "csv": lambda a: written(lambda to: np.savetxt(to, a, "%g", ",")),
}
SPARSE_SAVERS = {
    "npz": lambda a: written(lambda to: sparse.save_npz(to, sparse.csr_array(a))),
    "mat": lambda a: SAVERS["mat"](sparse.csc_array(a.astype(float))),
    "mtx": lambda a: SAVERS["mtx"](sparse.coo_array(a)),
}


@pytest.fixture
def file(tmp_path):
    """Saves bytes, or text in which " / " is a line end. The usual name gives no hint."""

    def save(content, name="data"):
        is_text = isinstance(content, str)
        (tmp_path / name).write_bytes(content.replace(" / ", "\n").encode() if is_text else content)
        return tmp_path / name

    return save


def numbers(problem):
    return sparse.csr_array(getattr(problem, NUMBERS[type(problem)])).toarray().tolist()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", SAVERS)
def test_a_full_matrix_can_be_any_problem_or_patterns(file, name, pack):
    for kind in NUMBERS:
        assert numbers(kind.read(file(pack(SAVERS[name](FOUR))))) == FOUR.tolist()
    assert (ns.read_patterns(file(pack(SAVERS[name](MARKS)))) == 2 * MARKS - 1).all()


@pytest.mark.parametrize("name", SAVERS)
def test_a_narrow_array_can_list_points_or_edges(file, name):
    assert TSP.read(file(SAVERS[name](np.array([[0, 0], [3, 4], [3, 0]])))).length([0, 1, 2]) == 12
    edges = np.array([(i, j, FOUR[i, j]) for i, j in np.argwhere(np.triu(FOUR))[::-1]])
    assert numbers(MaxCut.read(file(SAVERS[name](edges)))) == FOUR.tolist()
    assert numbers(TSP.read(file(SAVERS[name](edges)), format="pairs")) == FOUR.tolist()


@pytest.mark.parametrize("name", SPARSE_SAVERS)
def test_a_sparse_matrix_can_be_any_problem_or_patterns(file, name):
    path = file(SPARSE_SAVERS[name](FOUR))
    for kind in (TSP, MaxCut, QUBO):
        assert numbers(kind.read(path)) == FOUR.tolist()
    with pytest.raises(ValueError, match=r'format="matrix" for zeros.*format="pairs"'):
        Assignment.read(path)
    assert numbers(Assignment.read(path, format="matrix")) == FOUR.tolist()
    assert (Assignment.read(path, format="pairs").allowed == (FOUR > 0)).all()
    assert (ns.read_patterns(file(SPARSE_SAVERS[name](MARKS))) == 2 * MARKS - 1).all()


@pytest.mark.parametrize(
    "content",
    [
        written(lambda to: np.savez(to, small=np.ones((2, 2)), large=FOUR)),
        written(lambda to: scipy.io.savemat(to, {"small": 1, "note": "a", "large": FOUR})),
        workbook(small=[[1]], large=[["Distances in May"], [], *FOUR.tolist()]),
    ],
    ids=["npz", "mat", "xlsx"],
)
def test_several_items_are_listed_and_one_is_picked(file, content):
    with pytest.raises(ValueError, match=r'small.*large.*item="small"'):
        TSP.read(file(content))
    with pytest.raises(ValueError, match=r"no item 'big'.*small.*large"):
        TSP.read(file(content), item="big")
    for item in ("large", 2):
        assert numbers(TSP.read(file(content), item=item)) == FOUR.tolist()


def test_matlab_may_keep_its_patterns_last(file):
    pictures = ns.example_patterns()[:, :, :10]
    path = file(SAVERS["mat"](np.moveaxis(pictures, 0, -1)))
    with pytest.raises(ValueError, match=r"shape=\(12, 10\) for patterns along the last"):
        ns.read_patterns(path)
    assert (ns.read_patterns(path, shape=(12, 10)) == pictures).all()
    assert (ns.read_patterns(file(SAVERS["mat"](MARKS.T)), shape=(4,)) == 2 * MARKS - 1).all()


def test_in_idx_high_values_are_ink(file):
    path = file(idx(np.where(MARKS, 250, 20).repeat(2, 0).repeat(2, 1)[None]))
    assert (ns.read_patterns(path, shape=(3, 4)) == 2 * MARKS - 1).all()
    assert (ns.read_patterns(path, threshold=0.01) == -1).all()


def test_a_letter_drawn_in_a_workbook(file):
    rows = [[None, *("x" if mark else None for mark in row)] for row in MARKS]
    assert (ns.read_patterns(file(workbook(letter=[[], *rows]))) == 2 * MARKS - 1).all()


def test_a_decimal_mark_applies_only_to_the_text_in_a_workbook(file):
    path = file(workbook(costs=[[1.234, "2,5"], [0.5, 4]]))
    for decimal in (None, ","):
        assert numbers(Assignment.read(path, decimal=decimal)) == [[1.234, 2.5], [0.5, 4]]


def test_a_formula_without_a_saved_value_is_no_empty_cell(file):
    with pytest.raises(ValueError, match="formula in cell C1 has no saved value"):
        Assignment.read(file(workbook(costs=[[1, 2, "=A1*2"], [3, 4, "=A2*2"]])))


def test_a_matrix_in_a_matlab_struct(file):
    problem = {"A": sparse.csc_array(FOUR.astype(float)), "name": "four", "id": 7}
    path = file(written(lambda to: scipy.io.savemat(to, {"Problem": problem})))
    assert numbers(MaxCut.read(path, item="Problem.A")) == FOUR.tolist()


def test_a_netpbm_picture_needs_no_suffix(file):
    assert ns.read_patterns(file("P1 / 3 2 / 1 0 1 / 0 1 0")).tolist() == [
        [[1, -1, 1], [-1, 1, -1]]
    ]
    assert ns.read_patterns(file("P1 / 1 1 0 / 0 1 0")).shape == (2, 3)


def test_a_threshold_needs_a_picture_among_the_files(file):
    art, picture = file("#. / .#", "a.txt"), file(idx(np.array([[[200, 0], [0, 90]]])), "b")
    with pytest.raises(ValueError, match=r"threshold=0\.9 does not apply.*a\.txt is text art"):
        ns.read_patterns(art, threshold=0.9)
    assert ns.read_patterns([art, picture], threshold=0.9).tolist() == [[[1, -1], [-1, 1]]] * 2


def test_a_npy_file_is_not_kept_open(file):
    patterns = ns.read_patterns(path := file(SAVERS["npy"](MARKS == 1), "a.npy"))
    path.write_bytes(bytes(len(path.read_bytes())))
    assert (patterns == 2 * MARKS - 1).all()


@pytest.mark.parametrize(
    "text",
    [
        "c a path / p edge 4 2 / e 1 2 / c more / e 3 2",
        "p col 4 4 / n 1 7 / e 1 2 / e 2 1 / e 2 3 / e 3 2",
        "p edge 4 2 / e 1 2 / e 2 1 / e 2 3 / e 3 2",
        "p edge 4 2 / d 1 L2 / v 0 / v 1 / v 2 / v 9 / x MAXLENGTH 1 / e 1 2 / e 2 3",
        "%%MatrixMarket matrix coordinate real symmetric / 4 4 2 / 2 1 +1.0E+00 / 3 2 1",
        "p edge 4 3 / e 1 2 / e 1 2 / e 2 3",
        "p sp 4 2 / a 1 2 1 / a 2 3 1",
        "p qubo 0 4 0 2 / 0 1 1 / 1 2 1",
    ],
)
def test_graphs_keep_their_lone_vertices(file, text):
    assert numbers(MaxCut.read(file(text))) == [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0] * 4]


def test_a_graph_can_be_a_map_and_tsplib_can_be_a_graph(file):
    roads = TSP.read(file("p edge 4 4 / e 1 2 5 / e 2 3 6 / e 3 4 7 / e 4 1 8"))
    assert (roads.length([3, 2, 1, 0]), roads.length([0, 2, 1, 3])) == (26, np.inf)
    assert TSP.read(file("3 3 / 1 2 5 / 2 3 6 / 1 3 7")).length([0, 1, 2]) == 18
    text = "DIMENSION: 2 / EDGE_WEIGHT_TYPE: EUC_2D / NODE_COORD_SECTION / 1 0 0 / 2 3 4"
    assert MaxCut.read(file(text)).cost([0, 1]) == 5


@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
def test_coo_text_has_the_energies_that_dimod_gives_it(file, vartype):
    dimod = pytest.importorskip("dimod")
    from dimod.serialization import coo

    model = dimod.BQM({0: 1.5, 7: -2, 3: 0.5}, {(0, 7): 3, (3, 7): -1, (0, 3): 2}, 0, vartype)
    problem = QUBO.read(file(coo.dumps(model, vartype_header=True)))
    assert problem.names == ("0", "3", "7")
    for bits in itertools.product([0, 1], repeat=3):
        values = [bit or -(vartype == "SPIN") for bit in bits]
        assert problem.cost(bits) == model.energy(dict(zip([0, 3, 7], values, strict=True)))
    if vartype == "BINARY":  # dimod writes no header unless asked to
        assert numbers(QUBO.read(file(coo.dumps(model)))) == numbers(problem)


def test_a_pair_counts_twice_in_bqp_and_once_in_qbsolv(file):
    path = file("2 / 2 2 / 1 1 3 / 1 2 -2 / 3 1 / 1 3 5")
    with pytest.raises(ValueError, match=r"1 \(2 bits\), 2 \(3 bits\).*item=1"):
        QUBO.read(path)
    assert (QUBO.read(path, item=2).cost([1, 0, 1]), QUBO.read(path, item=2).maximize) == (10, True)
    assert not QUBO.read(path, item=1, maximize=False).maximize
    assert QUBO.read(file("p qubo 0 3 0 1 / 0 2 5")).cost([1, 0, 1]) == 5


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        (QUBO, "%%MatrixMarket matrix coordinate real general / 2 2 2 / 1 1 5", "Matrix Market"),
        (QUBO, "%%MatrixMarket matrix coordinate real general / 2 2 1 / 1 1 1,5", "line 3"),
        (QUBO, "%%MatrixMarket matrix coordinate integer general / 2 2 1 / 1 1 1.5", "line 3"),
        (QUBO, "%%MatrixMarket matrix coordinate complex general / 1 1 1 / 1 1 1 1", "real"),
        (QUBO, "%%MatrixMarket matrix array real general / 99999 99999 / 1", "the limit"),
        (QUBO, "p qubo 0 3 1 1 / 0 0 1", "promises 2 terms, but 1"),
        (QUBO, "p qubo 0 3 1 0 / 3 3 1", "line 2 holds the index 3"),
        (QUBO, "# vartype=INTEGER / 0 0 1", "BINARY or SPIN"),
        (QUBO, "0 0 -3 / 0 1 4 / 1 1 -2", 'format="pairs".*format="matrix"'),
        (QUBO, "2 / 2 2 / 1 1 3 / 1 2 -2", "promises 2 problems, but 1"),
        (MaxCut, "p qubo 0 2 1 1 / 0 0 1 / 0 1 1", "linear terms"),
        (MaxCut, "p edge 3 2 / e 1 2", "promises 2 edges, but 1"),
        (MaxCut, "p edge 3 1 / e 1 x", "line 2"),
        (MaxCut, "p cnf 3 1 / 1 2 0", "not a plain graph"),
        (TSP, idx(FOUR)[:-1], "cut short"),
        (TSP, gzip.compress(b"1,2")[:-5], "gzip file cannot be read"),
        (TSP, b"MATLAB 7.3 MAT-file" + bytes(200), "-v7"),
        (TSP, SAVERS["npy"](np.ones((2, 2, 2))), "rows and columns"),
        (TSP, b"%PDF-1.4\n\0\1\xff", r"binary file(?!.*UTF-8).*\.npz.*\.xlsx"),
        (TSP, "x,y".encode("utf-16"), "Save it as UTF-8$"),
        (TSP, "Köln,1,2".encode("latin-1"), "Save it as UTF-8$"),
    ],
)
def test_a_faulty_file_is_refused_and_never_guessed_at(file, kind, content, message):
    with pytest.raises(ValueError, match=f"data: .*{message}"):
        kind.read(file(content))


@pytest.mark.parametrize("name", ["gz", "npz", "mat", "xlsx"])
def test_an_archive_that_unpacks_past_the_limit_is_refused(file, name, monkeypatch):
    monkeypatch.setattr(loading, "MAX_BYTES", 50_000)
    zeros = np.zeros((100, 100))
    content = gzip.compress(SAVERS["npy"](zeros)) if name == "gz" else SAVERS[name](zeros)
    with pytest.raises(ValueError, match="unpacks to more than the limit of 50,000 bytes"):
        Assignment.read(file(content))


SAMPLES = [
    *(SAVERS[name](FOUR) for name in ("npy", "npz", "mtx", "idx")),
    SPARSE_SAVERS["mtx"](FOUR),
    b"p edge 3 3\ne 1 2 4\ne 2 3 5\ne 1 3 6\n",
    b"p qubo 0 3 1 1\n0 0 -1\n0 2 4\n",
    b"# vartype=SPIN\n0 0 -1\n0 2 4\n",
    b"1\n3 2\n1 1 3\n1 2 -2\n",
]


@given(st.sampled_from(SAMPLES), st.sampled_from(list(NUMBERS)), RANDOM)
def test_a_mangled_file_gives_a_problem_or_is_named(file, content, kind, random):
    try:
        problem = kind.read(path := file(mangled(content, random)))
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert np.isfinite(sparse.csr_array(getattr(problem, NUMBERS[kind])).data).all()
