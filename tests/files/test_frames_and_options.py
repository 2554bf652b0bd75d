"""A DataFrame means what its file means, and an option settles each doubt about a table."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from neurosim.problems import QUBO, TSP, Assignment, MaxCut

FIELDS = ("distances", "costs", "weights", "matrix", "allowed", "coordinates")
ROADS = "from,to,distance / a,b,1 / a,c,2 / a,d,4 / b,c,3 / b,d,5 / c,d,6"
FOUR = [[0, 1, 2, 4], [1, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]]


@pytest.fixture
def file(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return tmp_path / "a.csv"

    return save


def frame(text, **options):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")), **options)


def facts(problem):
    arrays = {name: getattr(problem, name, None) for name in FIELDS}
    dense = {k: sparse.csr_array(v).toarray().tolist() for k, v in arrays.items() if v is not None}
    return dense | {name: getattr(problem, name, None) for name in ("names", "people", "tasks")}


@pytest.mark.parametrize("index_col", [None, 0])
@pytest.mark.parametrize(
    ("make", "text"),
    [
        (TSP.from_coordinates, "id,x,y / 7,0,0 / 9,3,4 / 8,3,0.5"),
        (TSP.from_coordinates, "city,lon,size,lat / a,10,5,0 / b,0,6,90 / c,-170,7,0"),
        (TSP, "city,y,x / a,0,0 / b,3,4 / c,3,0.5"),
        (TSP, "km,c,a,b / a,2,0,1 / b,3,7,0 / c,0,8,9"),
        (TSP, "km,a,b,c / a,,1,2 / b,,,3 / c,,,"),
        (Assignment, "id,wash,cook / 7,1,2 / 9,3,5"),
        (Assignment, "who,wash,cook,Total / a,1,2,3 / b,3,5,8 / Total,4,7,11"),
        (Assignment, "name,staff_id,x,y / a,17,5,1.25 / b,4,7,8"),
        (QUBO, "q,b,a / a,4,-1 / b,-2,0"),
        (QUBO, "q,7,5 / 5,4,-1 / 7,-2,0"),
    ],
)
def test_a_frame_means_what_its_file_means(file, make, text, index_col):
    from_frame = make(frame(text, index_col=index_col))
    assert facts(from_frame) == facts(type(from_frame).read(file(text)))


def test_the_columns_of_a_frame_are_understood():
    assert TSP.from_coordinates(frame("id,x,y / 1,0,0 / 2,3,4 / 3,3,0")).length([0, 1, 2]) == 12
    globe = TSP.from_coordinates(frame("lat,lon / 0,0 / 90,0 / 0,90"))
    assert globe.length([0, 1, 2]) == pytest.approx(1.5 * np.pi * 6371.0088)
    assert globe.names == ("0", "1", "2")
    jobs = Assignment(frame("id,wash,cook / 7,1,2 / 9,3,5"))
    assert (jobs.people, jobs.tasks) == (("7", "9"), ("wash", "cook"))
    places = frame("name,y,x / c,5,6 / a,1,2 / b,3,4")
    drawn = TSP(np.ones((3, 3)), names="abc", coordinates=places).coordinates
    assert drawn.tolist() == [[2, 1], [4, 3], [6, 5]]


@pytest.mark.parametrize("text", [ROADS, ROADS.replace("a,", "e,")])
@pytest.mark.parametrize("kind", [TSP, MaxCut])
def test_a_list_of_pairs_may_be_pivoted(kind, text):
    roads = frame(text)
    names = [roads["from"][0], *"bcd"]
    pivoted = roads.pivot(index="from", columns="to", values="distance")
    for table in (roads, pivoted, pivoted.fillna(0), roads.set_index(["from", "to"])):
        problem = kind(table)
        order = [problem.names.index(name) for name in names]
        values = np.array(facts(problem)["distances" if kind is TSP else "weights"])
        assert values[np.ix_(order, order)].tolist() == FOUR


def test_a_pivoted_table_without_named_axes_needs_its_format(file):
    text = "from,b,c,d / a,1,2,4 / b,,3,5 / c,,,6"
    for source in (file(text), frame(text), frame(text, index_col=0)):
        with pytest.raises(ValueError, match=r'no column is.*format="pivoted"'):
            MaxCut.read(source)
        assert facts(MaxCut.read(source, format="pivoted"))["weights"] == FOUR


def test_three_points_with_ids_and_unknown_titles_need_their_format(file):
    path = file("stop_id,rechts,hoch / 7,0,0 / 2,3,4 / 9,3,0")
    with pytest.raises(ValueError, match=r'format="coordinates".*format="matrix"'):
        TSP.read(path)
    cities = TSP.read(path, format="coordinates")
    assert (cities.names, cities.length([0, 1, 2])) == (tuple("729"), 12)


def test_ids_number_the_edges_unless_a_weight_follows_the_next_column(file):
    assert MaxCut.read(file("id,p,q / 0,5,6 / 1,6,7")).names == tuple("567")
    assert MaxCut.read(file("id,friend,weight / 0,5,6 / 1,6,7")).names == tuple("0156")


def test_a_note_is_no_edge(file):
    with pytest.raises(ValueError, match="line 4, column 1 holds 'Source:'"):
        MaxCut.read(file("a b / b c / c a / Source: me"))


def test_a_pivot_with_numbers_for_names():
    edges = pd.DataFrame({"u": [0, 1, 2], "v": [1, 2, 3], "w": [1, 2, 4]})
    cut = MaxCut(edges.pivot(index="u", columns="v", values="w").fillna(0))
    assert (cut.names, cut.cost([0, 1, 0, 1])) == (tuple("0123"), 7)


def test_a_pivot_may_have_two_sides_or_a_diagonal():
    edges = pd.DataFrame({"u": list("aab"), "v": list("xyx"), "w": [1, 2, 4]})
    cut = MaxCut(edges.pivot(index="u", columns="v", values="w"))
    assert cut.cost({"a": 0, "b": 0, "x": 1, "y": 1}) == 7
    terms = pd.DataFrame({"i": [0, 0, 1], "j": [0, 2, 2], "q": [1, 2, 4]})
    qubo = QUBO(terms.pivot(index="i", columns="j", values="q").fillna(0))
    assert facts(qubo)["matrix"] == [[1, 0, 2], [0, 0, 4], [0, 0, 0]]


def test_a_table_of_other_things_is_no_graph(file):
    with pytest.raises(ValueError, match="must be square"):
        MaxCut.read(file("name,vertices,edges,best / G1,800,19176,11624 / G2,9,8,7"))


def test_names_that_look_like_titles():
    triangle = [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    assert TSP(pd.DataFrame(triangle, columns=list("xyz"))).distances.tolist() == triangle
    with pytest.raises(ValueError, match=r'format="pairs".*format="matrix"'):
        Assignment(pd.DataFrame([[9, 2, 7], [6, 4, 3]], columns=list("uvw")))


def test_a_doubt_about_a_frame_points_to_read():
    table = frame("Mitarbeiter,a,b / 101,5,7 / 102,4,6")
    with pytest.raises(ValueError, match=r"Assignment\.read\(frame, name_column=1\) for names"):
        Assignment(table)
    assert Assignment.read(table, name_column=1).people == ("101", "102")
    assert Assignment.read(table, name_column=False).shape == (2, 3)
    with pytest.raises(ValueError, match="named 'x', but no column is"):
        TSP(pd.DataFrame(FOUR, list("abcx"), list("abcd")))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("worker,task,cost / a,x,4 / a,y,2 / b,x,3", {}),
        ("cost;task;worker / 4;x;a / 2;y;a / 3;x;b / inf;y;b", {}),
        ("worker,task,cost / 1,1,4 / 1,2,2 / 2,1,3", {}),
        ("a x 4 / a y 2 / b x 3", {}),
        ("1,1,4 / 1,2,2 / 2,1,3", {"format": "pairs"}),
        (",x,y / a,4,2 / b,3,inf", {}),
        ("50,100 / 4,2 / 3,inf", {"header": True}),
        ("4,77,2 / 3,55,inf", {"name_column": 2}),
        ("x,Nummer,y / 4,77,2 / 3,55,inf", {"name_column": "Nummer"}),
    ],
)
def test_costs_with_a_forbidden_pairing(file, text, options):
    problem = Assignment.read(file(text), **options)
    assert np.where(problem.allowed, problem.costs, -1).tolist() == [[4, 2], [3, -1]]


@pytest.mark.parametrize(
    ("text", "options", "length"),
    [
        ("1,5,2 / 2,7,1 / 3,4,4", {"format": "matrix"}, 9),
        ("1,0,0 / 2,3,4 / 3,3,0", {"format": "coordinates"}, 12),
        ("10,0,0 / 20,3,4 / 35,3,0", {"format": "coordinates", "name_column": 1}, 12),
        ("1,0,, / 2,2,0, / 3,4,5,0", {}, 11),
        ("0,1 / 3,5 / 3,1", {"header": False}, 12),
        ("0,1 / 0,0 / 3,4 / 3,0", {"header": True}, 12),
        ("x,y / 0,0 / 3,4 / 3,0", {"metric": "manhattan"}, 14),
        ("y,x / 0,0 / 0,120 / 0,240", {"metric": "lat-lon"}, 2 * np.pi * 6371.0088),
        ("0,0 / 0,90 / 90,0", {"metric": "lon-lat"}, 1.5 * np.pi * 6371.0088),
        ("a,b,1 / b,c,2 / c,a,4 / b,a,9 / c,b,9 / a,c,inf", {}, 7),
        ('name,x,y / "a / b",0,0 / c,3,4 / d,3,0', {}, 12),
    ],
)
def test_cities(file, text, options, length):
    assert TSP.read(file(text), **options).length([0, 1, 2]) == pytest.approx(length)


def test_an_option_gives_the_decimal_mark(file):
    for mark, value in {".": 1.2, ",": 1200}.items():
        assert Assignment.read(file("5;1.200 / 3;4"), decimal=mark).costs[0, 1] == value


def test_an_option_says_whether_a_column_numbers_the_edges(file):
    path = file("Kante,a,b / 1,10,20 / 2,20,30 / 3,30,10 / 4,5,10")
    assert MaxCut.read(path, name_column=1).names == ("5", "10", "20", "30")
    assert MaxCut.read(path, name_column=False).names == ("1", "2", "3", "4", "5", "10", "20", "30")


@pytest.mark.parametrize("kind", [Assignment, QUBO, TSP])
def test_a_large_frame_of_numbers_means_what_its_file_means(file, kind):
    table = pd.DataFrame(np.random.default_rng(0).random((7, 7))).add_prefix("c")
    from_frame, from_file = facts(kind(table)), facts(kind.read(file(table.to_csv(index=False))))
    assert from_frame | {"people": None} == from_file | {"people": None}


def test_the_terms_of_a_qubo_may_be_listed(file):
    problem = QUBO.read(file("i,j,value / 0,0,-1 / 0,1,2 / 1,1,-4"))
    assert facts(problem)["matrix"] == [[-1, 2], [0, -4]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{ROADS} / a,b,7", {}, r"'a', 'b' \(line 8\) is listed twice"),
        (f"{ROADS} / b,a,7", {}, "listed in one direction"),
        ("a,b,1 / b,c,2 / c,a,4 / c,d,1", {}, "no tour can pass through the city 'd'"),
        (ROADS, {"metric": "manhattan"}, 'metric="manhattan" does not apply'),
        ("x,y / 0,0 / 3,4 / 3,0", {"negative": "no-road"}, 'negative="no-road" does not apply'),
        ("p edge 3 1 / e 1 2", {"format": "coordinates"}, "does not apply, because it is a DIMACS"),
        (ROADS, {"format": "csv"}, "format must be one of 'matrix', 'pairs'"),
        ("x,y / 0,0 / 3,4 / 3,0", {"name_column": "town"}, "not one of its columns"),
        ('"a,0,0 / b,3,4 / "c,3,0 / d,1,1', {}, "line 1 opens a quote"),
    ],
)
def test_refusals(file, text, options, message):
    with pytest.raises(ValueError, match=message):
        TSP.read(file(text), **options)
