"""Files of cities, costs, graphs and QUBOs give the right arrays, or say what is wrong."""

import linecache
import math
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import neurosim as ns
import neurosim.files.cities
import neurosim.files.costs
from neurosim.files import limits, qubos
from neurosim.files.contents import numbered
from neurosim.files.geometry import euclidean
from neurosim.files.options import Options

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Saves text, in which " / " is a line end."""
    path = tmp_path_factory.mktemp("problems") / "problem.txt"

    def save(text):
        path.write_bytes(text.replace(" / ", "\n").encode())
        return path

    return save


Cities = namedtuple("Cities", "distances names coordinates")
Costs = namedtuple("Costs", "costs people tasks")
Graph = namedtuple("Graph", "weights names")
Quadratic = namedtuple("Quadratic", "matrix names")


def names_in(content):
    sides = (content.rows, content.columns)
    return [names or numbered(size) for names, size in zip(sides, content.shape, strict=True)]


def read_cities(path):
    content = neurosim.files.cities.read_cities(path, Options())
    return Cities(content.values, names_in(content)[0], content.coordinates)


def read_costs(path):
    content = neurosim.files.costs.read_costs(path, Options())
    return Costs(content.values, *names_in(content))


def read_graph(path):
    problem = ns.problems.MaxCut.read(path)
    return Graph(sparse.csr_array(problem.weights), problem.names)


def read_qubo(path):
    matrix, content = qubos.read_qubo(path, Options())
    return Quadratic(sparse.csr_array(matrix).toarray(), names_in(content)[0])


def numbers(result):
    return result[0].toarray() if isinstance(result, Graph) else result[0]


def nodes(metric, *points):
    listed = " / ".join(f"{number} {point}" for number, point in enumerate(points, 1))
    return f"DIMENSION: {len(points)} / EDGE_WEIGHT_TYPE: {metric} / NODE_COORD_SECTION / {listed}"


def explicit(layout, size, weights, kind="TSP"):
    return (
        f"TYPE : {kind} / DIMENSION : {size} / EDGE_WEIGHT_TYPE : EXPLICIT / "
        f"EDGE_WEIGHT_FORMAT : {layout} / EDGE_WEIGHT_SECTION / {weights} / EOF"
    )


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("EUC_2D", "2.5 0", 3),
        ("EUC_2D", "1 1", 1),
        ("CEIL_2D", "1 1", 2),
        ("ATT", "10 0", 4),
        ("ATT", "30 10", 10),
        ("GEO", "0 0.55", 103),
        ("GEO", "0 -0.55", 103),
        ("MAN_2D", "1.3 -2.3", 4),
        ("MAX_2D", "1.3 -2.5", 3),
        ("EUC_3D", "2 3 6", 7),
        ("MAN_3D", "2 3 -6", 11),
        ("MAX_3D", "2 3 -6", 6),
    ],
)
def test_tsplib_rounds_as_its_specification_says(file, metric, point, distance):
    cities = read_cities(file(nodes(metric, "0 " * len(point.split()), point)))
    assert cities.distances.tolist() == [[0, distance], [distance, 0]]
    assert cities.coordinates.shape == (2, 2)


FOUR = [[0, 1, 2, 4], [1, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]]
LAYOUTS = {
    "FULL_MATRIX": "0 1 2 4 1 0 3 5 2 3 0 6 4 5 6 0",
    "UPPER_ROW": "1 2 4 3 5 6",
    "LOWER_ROW": "1 2 3 4 5 6",
    "UPPER_COL": "1 2 3 4 5 6",
    "LOWER_COL": "1 2 4 3 5 6",
    "UPPER_DIAG_ROW": "0 1 2 4 0 3 5 0 6 0",
    "LOWER_DIAG_ROW": "0 1 0 2 3 0 4 5 6 0",
    "UPPER_DIAG_COL": "0 1 0 2 3 0 4 5 6 0",
    "LOWER_DIAG_COL": "0 1 2 4 0 3 5 0 6 0",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_may_wrap_anywhere(file, layout):
    for breaks in range(len(LAYOUTS[layout].split())):
        text = explicit(layout, 4, LAYOUTS[layout].replace(" ", "\n", breaks))
        assert read_cities(file(text)).distances.tolist() == FOUR


def test_a_zero_distance_is_a_distance(file):
    distances = read_cities(file(explicit("UPPER_ROW", 4, "0 5 1 / 1 5 / 0"))).distances
    assert distances[[0, 1, 2, 3], [1, 2, 3, 0]].tolist() == [0, 1, 0, 1]


def test_asymmetric_distances_go_from_row_to_column(file):
    for text in (
        explicit("FULL_MATRIX", 3, "9999 1 2 3 9999 4 5 6 9999", "ATSP"),
        ",a,b,c / a,9999,1,2 / b,3,-,4 / c,5,6,x",
        "a,b,c / 0,1,2 / 3,0,4 / 5,6,0",
    ):
        assert read_cities(file(text)).distances.tolist() == [[0, 1, 2], [3, 0, 4], [5, 6, 0]]


def test_the_quirks_of_real_tsplib_files(file):
    text = (
        "NAME: odd.tsp / TYPE: TSP (M.~Hofmeister) / COMMENT: a / COMMENT : b: c / dimension 3 / "
        "EDGE_WEIGHT_TYPE : GEO / EDGE_WEIGHT_FORMAT: FUNCTION / NODE_COORD_SECTION: / "
        " 7 10.30 20 / \t2 1e1 -20.45 / 4 0 0"
    )
    cities = read_cities(str(file(text)))
    assert cities.names == ("2", "4", "7")
    assert_allclose(cities.coordinates, [[-20.75, 10], [0, 0], [20, 10.5]])
    shown = explicit("UPPER_ROW", 2, "5 / DISPLAY_DATA_SECTION / 2 3 4 / 1 1 2")
    assert read_cities(file(shown)).coordinates.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,0 / 3,4 / 3,0.5", "123"),
        ("x y / 0 0 / 3 4 / 3 0.5", "123"),
        ("Y (km);X (km) / 0;0 / 4;3 / 0,5;3", "123"),
        ("a,0,0 / b,3,4 / c,3,0.5", "abc"),
        ("0,0,a / 3,4,b / 3,0.5,c", "abc"),
        ("a 0 0 / b 3 4 / c 3 0,5", "abc"),
        ("id,x,y / 7,0,0 / 9,3,4 / 8,3,0.5", "798"),
        (",x,y / 0,0,0 / 1,3,4 / 2,3,0.5", "012"),
        ('"x" "y" / "a" 0 0 / "b" 3 4 / "c" 3 0.5', "abc"),
        ("#,city,x,y,people / 1,a,0,0,5 / 2,b,3,4,5 / 3,c,3,.5,5", "abc"),
        ("stadt,rechts,hoch / a,0,0 / b,3,4 / c,3,0.5", "abc"),
        ("Stops, by name / name,x,y / a,0,0 / b,3,4 / name,x,y / c,3,0.5 / Total,6,4.5", "abc"),
        ("| name | x | y | / |---|---|---| / | a | 0 | 0 | / | b | 3 | 4 | / |c|3|0.5|", "abc"),
        ("[[0, 0], /  [3, 4], /  [3, 0.5]]", "123"),
        ("3 / 0 0 / 3 4 / 3 0.5", "123"),
        ("3 / name,x,y / a,0,0 / b,3,4 / c,3,0.5", "abc"),
        ('"city" "x" "y" / "1" "a" 0 0 / "2" "b" 3 4 / "3" "c" 3 0.5', "abc"),
        ("a,0,0 / a,3,4 / ,3,0.5", ("a", "a (2)", "3")),
    ],
)
def test_coordinates(file, text, names):
    cities = read_cities(file(text))
    assert cities.names == tuple(names)
    assert cities.coordinates.tolist() == [[0, 0], [3, 4], [3, 0.5]]
    assert_allclose(cities.distances[0], [0, 5, math.hypot(3, 0.5)])


def test_a_third_column_is_an_id_or_a_height(file):
    assert read_cities(file("1 0 0 / 2 3 4 / 3 1 1 / 4 9 9")).distances[0, 1] == 5
    assert read_cities(file("0 0 0 / 2 3 6 / 1 1 1 / 9 9 9")).distances[0, 1] == 7
    assert read_cities(file("x,y,z / 0,0,0 / 2,3,6 / 1,1,1")).distances[0, 1] == 7
    assert euclidean([[0, 0, 0], [2, 3, 6]]).tolist() == [[0, 7], [7, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "lat,lon / 0,10 / 90,0 / 0,-170",
        "Longitude;LATITUDE / 10;0 / 0;90 / -170;0",
        "stop_lat,stop_lon / 0,10 / 90,0 / 0,-170",
        "pickup_latitude,pickup_longitude / 0,10 / 90,0 / 0,-170",
        "decimalLatitude,decimalLongitude / 0,10 / 90,0 / 0,-170",
        "Breite;Länge / 0;10 / 90;0 / 0;-170",
        "lat;lon / 0;10,000 / 90,000;0 / 0;-170,000",
        "lat;lon / 0;10.000 / 90.000;0 / 0;-170.000",
        "# lat lng / 0 10 / 90 0 / 0 -170",
    ],
)
def test_latitudes_and_longitudes_give_kilometres_on_the_globe(file, text):
    cities = read_cities(file(text))
    assert_allclose(cities.distances[0], np.array([0, 0.5, 1]) * math.pi * 6371.0088)
    assert cities.coordinates[0].tolist() == [10, 0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2,4 / 1,0,3,5 / 2,3,0,6 / 4,5,6,0", "1234"),
        (",1,2,4 / 1,,3,5 / 2,3,,6 / 4,5,6,", "1234"),
        ("0 / 1 0 / 2 3 0 / 4 5 6 0", "1234"),
        ("1 / 2 3 / 4 5 6", "1234"),
        ("4 / 1 / 2 3 / 4 5 6", "1234"),
        ("4 / 0,1,2,4 / 1,0,3,5 / 2,3,0,6 / 4,5,6,0", "1234"),
        ("M 1 2 4 / 1 M 3 5 / 2 3 M 6 / 4 5 6 M", "1234"),
        ("X,1,2,4 / 1,x,3,5 / 2,3,x,6 / 4,5,6,x", "1234"),
        (",name,a,b,c,d / 0,a,0,1,2,4 / 1,b,1,0,3,5 / 2,c,2,3,0,6 / 3,d,4,5,6,0", "abcd"),
        (",1,2,4 / ,,3,5 / ,,,6 / ,,,", "1234"),
        ("0,1,2,4 / 0,0,3,5 / 0,0,0,6 / 0,0,0,0", "1234"),
        (",x,y,z,w / x,-,1,2,4 / y,,-,3,5 / z,,,-,6 / w,,,,-", "xyzw"),
        (",a,b,c,d / a / b,1 / c,2,3 / d,4,5,6", "abcd"),
        ("a,0 / b,1,0 / c,2,3,0 / d,4,5,6,0", "abcd"),
        ("km,D,A,C,B / a,4,0,2,1 / b,5,1,3,0 / c,6,2,0,3 / d,0,4,6,5", "abcd"),
        (",9,8,7,6 / 9,0,1,2,4 / 8,1,0,3,5 / 7,2,3,0,6 / 6,4,5,6,0", "9876"),
        ("0,1,2,3 / 0,1,2,4 / 1,0,3,5 / 2,3,0,6 / 4,5,6,0", "0123"),
    ],
)
def test_tables_of_distances(file, text, names):
    cities = read_cities(file(text))
    assert (cities.distances.tolist(), cities.names) == (FOUR, tuple(names))
    assert cities.coordinates is None


@pytest.mark.parametrize(
    ("text", "people", "tasks"),
    [
        ("5,1200,-3 / 7,8,9.5", "12", "123"),
        (",1,2,3 / a,5,1200,-3 / b,7,8,9.5", "ab", "123"),
        (",1,2,3 / 1,5,1200,-3 / 2,7,8,9.5", "12", "123"),
        ("Worker,1,2,3 / a,5,1200,-3 / b,7,8,9.5", "ab", "123"),
        ("id,x,y,z / 4,5,1200,-3 / 9,7,8,9.5", "49", "xyz"),
        *[
            (f"{title},x,y,z / 4,5,1200,-3 / 9,7,8,9.5", "49", "xyz")
            for title in ("EmployeeID", "emp_id", "Employee No", "#", "Personalnummer")
        ],
        ("id,name,x,y,z / 101,a,5,1200,-3 / 102,b,7,8,9.5", "ab", "xyz"),
        ("name,staff_id,x,y,z / a,17,5,1200,-3 / b,4,7,8,9.5", "ab", "xyz"),
        ('"","name","x","y","z" / "1","a",5,1200,-3 / "2","b",7,8,9.5', "ab", "xyz"),
        ('"x" "y" "z" / "1" 5 1200 -3 / "2" 7 8 9.5', "12", "xyz"),
        (",x,y,z / a,5,1200,-3 / Total,7,8,9.5", ("a", "Total"), "xyz"),
        (",NO,Madrid,sum / a,5,1200,-3 / b,7,8,9.5", "ab", ("NO", "Madrid", "sum")),
        ("id,x,y,z,Total cost / 4,5,1200,-3,1202 / 9,7,8,9.5,24.5", "49", "xyz"),
        (";x;y;z / a;5;1.200;-3 / b;7;8;9,5 / Gesamt;12;1.208;6,5", "ab", "xyz"),
        (",x,y,z,All / a,5,1200,-3,400.67 / b,7,8,9.5,8.17 / All,6,604,3.25,204.42", "ab", "xyz"),
        (",1,2,3 / a,5,1200,-3 / b,7,8,9.5 / Summe,12,1208,6.5 / Mean,6,604,3.3", "ab", "123"),
        ("x,y,z / a,5,1200,-3 / b,7,8,9.5", "ab", "xyz"),
        ("x,y,z,who / 5,1200,-3,a / 7,8,9.5,b", "ab", "xyz"),
        (',x,y,z / a,$5,"$1,200.00",($3) / b,$7,$8,$9.50', "ab", "xyz"),
        ("sep=; / ;x;y;z / a;5 €;1.200 €;\N{MINUS SIGN}3 € / b;7 €;8 €;9,50 €", "ab", "xyz"),
        ("5\t1 200\t-3 / 7\t8\t9,5", "12", "123"),
        (",x,y,z,Total / a,5,1200,-3,1202 / b,7,8,9.5,24.5 / Sum,12,1208,6.5,1226.5", "ab", "xyz"),
        ("Week,12 /  / ,x,y,z / a,5,1200,-3 / b,7,8,9.5 / Source: the office", "ab", "xyz"),
    ],
)
def test_tables_of_costs(file, text, people, tasks):
    costs = read_costs(file(text))
    assert costs.costs.tolist() == [[5, 1200, -3], [7, 8, 9.5]]
    assert (costs.people, costs.tasks) == (tuple(people), tuple(tasks))


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1,2,3 / 2,4,6 / 3,6,9", (3, 3)),
        ("a,1,2,3 / b,2,4,6 / c,3,6,9", (3, 3)),
        ("0,1,2 / 5,4,6 / 3,6,9", (3, 3)),
        ("0,5,7 / 1,4,6 / 2,6,9", (3, 3)),
        ("5,1,1 / 1,7,1 / 2,2,9 / 8,10,11", (4, 3)),
        (",a,b,c / Shell,5,7,3 / BP,4,6,2 / Total,6,9,8", (3, 3)),
    ],
)
def test_costs_that_only_look_like_names_or_totals_are_kept(file, text, shape):
    assert read_costs(file(text)).costs.shape == shape


def test_three_named_points_are_no_table_of_distances(file):
    for text in ("A,1,2 / B,3,0 / C,0,4", "A,1,2 / B,0,4 / C,4,0"):
        cities = read_cities(file(text))
        assert (cities.names, cities.coordinates[0].tolist()) == (tuple("ABC"), [1, 2])


@pytest.mark.parametrize("index", [True, False])
def test_the_numbers_that_pandas_gives_rows_and_columns_are_no_data(file, index):
    def saved(values):
        return file(pd.DataFrame(values).to_csv(index=index))

    rng = np.random.default_rng(0)
    for points in (rng.random((100, 2)), rng.random((100, 3))):
        assert_allclose(read_cities(saved(points)).distances, euclidean(points))
    for costs in (rng.random((3, 4)), rng.random((6, 2)), rng.integers(1, 99, (9, 9))):
        assert_array_equal(read_costs(saved(costs)).costs, costs)
    ring = [(a, b) for a, b in zip("abcde", "bcdea", strict=True)]
    assert read_graph(saved(ring)).names == tuple("abcde")


@pytest.mark.parametrize("text", [" 2 /  5 6 7 /  8", "2 5 6 7 8", "2 5 / 6 7 8", "2 / 5,6 / 7,8"])
def test_or_library(file, text):
    assert read_costs(file(text)).costs.tolist() == [[5, 6], [7, 8]]


@pytest.mark.parametrize("reader", [read_cities, read_costs, read_graph, read_qubo])
@pytest.mark.parametrize("labels", [None, list("abcd")])
def test_what_pandas_and_numpy_write(file, reader, labels):
    frame = pd.DataFrame(FOUR, labels, labels)
    for text in (frame.to_csv(), frame.to_csv(index=False), frame.to_string()):
        result = reader(file(text))
        assert numbers(result).tolist() == FOUR
        assert tuple(map(str, frame.columns)) in result[1:]
    np.savetxt(path := file(""), FOUR, header="four of them")
    assert numbers(reader(path)).tolist() == FOUR


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("3 2  / 1 2 2 / 3 2 -1 / ", "123"),
        ("# made up / 3,2, / 1,2,2 /  / 2,3,-1", "123"),
        ("3 4 / 1 2 1 / 1 2 1 / 2 2 7 / 2 3 -1", "123"),
        ("a,b,2 / b,c,-1", "abc"),
        ("from,to,total / 1,2,2 / 2,3,-1", "123"),
        ("a,b,2 / b,sum,0 / sum,b,-1", ("a", "b", "sum")),
        ("u,v,2 / v,w,-1", "uvw"),
        ("9 10 2 / 10 11 -1", ("9", "10", "11")),
        ("a,b,2 / b,a,2 / b,c,-1 / c,c,5", "abc"),
        ("Weight;Source;Target;Kind / 2;a;b;road / -1;b;c;rail", "abc"),
        (",from,to,w / 0,a,b,2 / 1,b,c,-1", "abc"),
        ("from,to,mean / 1,2,2 / 3,2,-1", "123"),
        ("1 - 2 2 / 2 - 3 -1", "123"),
        ("von,nach,gewicht / a,b,2 / b,c,-1", "abc"),
        ("0 2 0 / 2 0 -1 / 0 -1 0", "123"),
        (",a,b,c / a,,2, / b,,,-1 / c,,,", "abc"),
    ],
)
def test_graphs(file, text, names):
    graph = read_graph(file(text))
    assert graph.weights.toarray().tolist() == [[0, 2, 0], [2, 0, -1], [0, -1, 0]]
    assert graph.names == tuple(names)


def test_edges_weigh_one_by_default_and_gset_keeps_lone_vertices(file):
    for text in (
        "from,to / a,b / b,c",
        "a b / b c",
        "0 1 / 1 2",
        "1 - 2 / 2 - 3",
        "a -> b / b -> c",
        "id,a,b / 1,10,20 / 2,20,30",
        "from,to,edge_id / a,b,7 / b,c,9",
    ):
        assert read_graph(file(text)).weights.toarray()[1].tolist() == [1, 0, 1]
    assert read_graph(file("9 1 / 1 2 1")).weights.shape == (9, 9)


@pytest.mark.parametrize("text", ["-1,4 / 0,-2", "-1,4 / ,-2", ",b,a / a,4,-1 / b,-2,0"])
def test_a_qubo_keeps_its_diagonal_and_its_lopsidedness(file, text):
    assert read_qubo(file(text)).matrix.tolist() == [[-1, 4], [0, -2]]


def test_names_cannot_steer_a_terminal(file):
    assert read_costs(file("a\x1b[2J,1,5 / e\u0301,4,3")).people == ("a [2J", "é")


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_cities, "", "no table"),
        (read_cities, nodes("XRAY1", "0 0"), "line 2 .*XRAY1"),
        (read_cities, nodes("SPECIAL", "0 0"), "SPECIAL"),
        (read_cities, explicit("UPPER_ROW", 2, "1", "CVRP"), "line 1 .*CVRP"),
        (read_cities, explicit("UPPER_ROW", 2, "1 / FIXED_EDGES_SECTION / 1 2"), "line 7 .*FIXED"),
        (read_cities, explicit("UPPER_ROW", 3, "1 2"), "2 numbers.* needs 3"),
        (read_cities, explicit("UPPER_ROW", 3, "1 / 2 x3"), "line 7 holds 'x3'"),
        (read_cities, explicit("UPPER_ROW", 1001, "1"), "1,001 cities.* 1,000"),
        (read_cities, nodes("ATT", "0 0", "1 1").replace("2 1 1", "1 1 1"), "line 5 .*its own"),
        (read_cities, "1,5,2 / 2,7,1 / 3,4,4", "format=.coordinates.*format=.matrix"),
        (read_cities, "10,1,2 / 20,3,4 / 35,5,6 / 40,1,1", "column 1 .*name_column=False"),
        (read_cities, "lat,lon / 1,2 / 91,0", "line 3, column 1 holds '91'"),
        (read_cities, "x,y / 1,2 / 1,5,2,5 / 3,4", "line 3, column 3"),
        (read_cities, "name,x,y / a,1,2 / b,3,4 / c", "line 4, column 2 is empty"),
        (read_cities, "#DIV/0!,2 / 3,4 / 5,6", "line 1, column 1"),
        (read_cities, ",a,b,c / a,0,1,2 / b,1,0,3", "square"),
        (read_cities, ",a,b,c / a,0,1,2 / b,1,0,3 / d,2,3,0", "line 4 is named 'd'"),
        (read_cities, ",a,b,c / a,0,1,2 / b,1,0, / c,2,3,0", "line 3, column 4 is empty"),
        (read_cities, "1,2 / " * 1001, "1,001 cities"),
        (read_costs, ",x,y / a,1, / b,3,4", "line 2, column 3 is empty"),
        (read_costs, ",5,6 / 3,4,5", "line 1 may be a header"),
        (read_costs, "1,2 / 1O,4 / 5,6", "line 2, column 1 holds '1O'"),
        (read_costs, "5;1.200 / 3;4", "decimal=... for 1.2, or decimal=... for 1200"),
        (read_costs, "5;1.5 / 3;4,5", "one decimal mark"),
        (read_costs, "5,1e999 / 3,4", "finite"),
        (read_costs, "3 / 1 2 3 4", "9 numbers must follow, but 4"),
        (read_costs, "100000 / 1", "limit is 1,000"),
        (read_costs, "Worker,101,102 / a,1,2 / b,3,4", "may be a header"),
        (read_costs, "1,2,3 / 5,5,5 / 7,1,2 / 4,4,1", "line 1 may be a header"),
        (read_costs, "5,1,1,7 / 1,7,1,9 / 2,2,9,13 / 8,10,11,29", "line 4 holds the sums"),
        (read_costs, 'a,1,2 / "b,3,4', "line 2 opens a quote"),
        (read_costs, "#DIV/0!,5,6 / 3,4,8 / 7,7,1", "line 1, column 1"),
        (read_costs, "a,x,x,3 / b,3,1,5 / c,1,1,1", "line 1, column 2 holds 'x'"),
        (read_costs, "a,x,x / b,3,1 / c,1,1", "line 1, column 2 holds 'x'"),
        (read_costs, "a,, / b,3,1 / c,1,1", "title or a name"),
        (read_costs, ",x,y / a,1,2 /  / b,,", "line 4, column 2 is empty"),
        (read_costs, ",x,y / a,1,2 / b,3,4 / ,4,6", "line 4 holds the sums"),
        (read_costs, "Driver,Cook / 5,2 / 4,7", "names or data"),
        (read_cities, "a b c d 1 2 / e 3 4 / f 5 6 / g 1 1", "square, but it has 4 rows of 5"),
        (read_graph, "3 3 / 1 2 1 / 2 3 1", "promises 3 edges, but 2"),
        (read_graph, "3 2 / 1 2 1 / 0 3 1", "line 3 holds the index 0"),
        (read_graph, "3 2 / 1 2 1 / 2 3", "line 3, column 3 is empty"),
        (read_graph, "3 2 / 1 2 / 2 3", "may count the vertices"),
        (read_graph, "5000001 1 / 1 2 1", "5,000,001 vertices"),
        (read_graph, "5 5000001 / 1 2 1", "5,000,001 edges"),
        (read_graph, "a,b,1 / b,c,1 / b,a,2", "line 1.*line 3"),
        (read_graph, "Ann,b,1 / b,ann,1", "'ann'.*'Ann'"),
        (read_graph, "who,whom / a,b / b,c", "may be a header.*header=True"),
        (read_graph, ",a,b,c / a,0,1,0 / b,1,0,1 / c,0", "line 4, column 3 is empty"),
        (read_qubo, "1,5,3 / 4,5,6", "square"),
        (
            read_costs,
            "wer,was,Preis / 1,1,4 / 1,2,2 / 2,1,3 / 2,2,5",
            "format=.pairs.*format=.matrix",
        ),
        (read_costs, "Mitarbeiter,a,b / 101,5,7 / 102,4,6", "column 1 counts up.*name_column=1"),
        (read_costs, "101,5,7,3 / 102,4,6,2 / 103,6,9,8", "column 1 counts up"),
        (read_costs, "0,5,7,3 / 1,4,6,2 / 2,6,9,8", "column 1 counts up"),
        (read_costs, "0,1,2 / 5,4,6 / 3,6,9 / 5,5,1", "line 1 may be a header"),
        (read_costs, "0,1,2 / 1,4,6 / 2,6,9", "line 1 may be a header"),
        (read_costs, "Swimmer,50,100 / a,25,57 / b,24,56", "may be a header.*'Swimmer'"),
        (read_costs, ",x,y,z / a,1,2,3 / b,3,4,5 / Total,4,6,9", "line 4 .*part of it adds up"),
        (read_costs, "a,5,1,1 / b,1,7,1 / c,2,2,9 / Razem,8,10,11", "line 4 holds the sums"),
        (read_cities, "0,1 / 10,20 / 30,45 / 50,10", "line 1 may be a header.*header=True"),
        (read_cities, "-,1,2,3 / 1,-,5,6 / 2,5,-,7 / 3,6,7,-", "line 1 may be a header"),
        (read_cities, "4 / 0 0 / 3 4 / 5 1", "size 4, but what follows has the size 3"),
        (read_cities, "a_lat,a_lon,b_lat,b_lon / 1,2,3,4", "'a_lon' and 'b_lon'"),
        (read_graph, "0,1 / 1,2 / 2,3 / 3,1 / 4,1", "line 1 may be a header.*header=True"),
        (
            read_graph,
            "Kante,a,b / 1,10,20 / 2,20,30 / 3,30,10 / 4,5,10",
            "column 1 counts up.*name_column=1",
        ),
        (read_graph, "Kante,von,nach / 1,a,b / 2,b,c / 3,c,a", "column 1 counts up.*name_column=1"),
        (read_graph, "a,b / b,- / b,c", "line 2, column 2 holds '-'"),
    ],
)
def test_refusals_name_the_file_and_the_cause(file, reader, text, message):
    with pytest.raises(ValueError, match=message) as caught:
        reader(path := file(text))
    assert str(caught.value).startswith(f"{path}: ")


def test_a_huge_file_is_refused_by_its_size(file):
    with (path := file("")).open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="50,000,001 bytes"):
        read_costs(path)


@st.composite
def saved_tables(draw):
    """A symmetric table with names, and one of the many ways to save it."""
    size = draw(st.integers(2, 6))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    matrix = np.triu(rng.integers(1, 10**6, (size, size)) / 100, 1)
    matrix += matrix.T
    names = ["Ås", "New York", "c3", "O'Hare", "e, f", "G"][:size]
    separator, is_quoted = draw(st.sampled_from(",;\t| ")), draw(st.booleans())
    style = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €"]))
    marks = str.maketrans(",.", draw(st.sampled_from([",.", ".,", " ,", "'."])))
    rows = [[draw(st.sampled_from(["name", "from/to", ""])), *names]]
    for name, values in zip(names, matrix, strict=True):
        rows.append([name, *(style.format(value).translate(marks) for value in values)])
    if draw(st.booleans()):
        sums = [*matrix.sum(axis=0), matrix.sum()]
        totals = [style.format(value).translate(marks) for value in sums]
        rows = [[*row, total] for row, total in zip(rows, ["Total", *totals[:-1]], strict=True)]
        rows.append(["TOTAL", *totals])
    margin = [""] * draw(st.integers(0, 1))
    lines = [
        separator.join(
            f'"{cell}"' if is_quoted or separator in cell else cell
            for cell in margin + row + margin
        )
        for row in rows
    ]
    lines.insert(draw(st.integers(0, size)), draw(st.sampled_from(["", "# 1, 2", separator * 3])))
    title = draw(st.sampled_from([[], ["Distances"], ["The figures for week 12", ""]]))
    text = draw(st.sampled_from(["\n", "\r\n"])).join(title + lines)
    return matrix, tuple(names), draw(st.sampled_from(["", "\ufeff"])) + text


@seeded
@given(saved_tables())
def test_a_table_reads_the_same_however_it_is_saved(file, table):
    matrix, names, text = table
    for reader in (read_cities, read_costs, read_graph, read_qubo):
        result = reader(file(text))
        assert_array_equal(numbers(result), matrix)
        assert result[1] == names


# Each ends in a number of one digit, as nothing can show that a last number has lost its end.
COUNTED = [
    (read_cities, nodes("EUC_2D", "10 20", "35.5 4", "70 8")),
    (read_cities, explicit("LOWER_ROW", 4, "10 20 / 30 40 50 / 6")),
    (read_cities, ",a,b,c,d / a,0,1,2,4 / b,1,0,3,5 / c,2,3,0,6 / d,4,5,6,0"),
    (read_costs, "3 / 10 20 30 40 / 50 60 70 80 / 9"),
    (read_graph, "12 4 / 1 2 1 / 2 12 -1 / 3 4 10 / 4 1 1"),
    (read_qubo, ",a,b,c / a,-1,2,3 / b,0,-5,6 / c,0,0,9"),
]
UNCOUNTED = [
    (read_cities, "name,lat,lon / a,10.5,20 / b,30,-40 / c,5,6"),
    (read_cities, "1 10.5 20 / 2 30 -40 / 3 5 6 / 4 7 8"),
    (read_costs, "who;x;y / a;1,5;2 / b;3;4"),
    (read_graph, "from,to,weight / a,b,1 / b,c,2.5"),
    (read_graph, "0 1 0 / 1 0 2 / 0 2 0"),
]


@pytest.mark.parametrize(("reader", "text"), COUNTED)
def test_a_file_that_states_its_size_is_never_misread_when_cut_short(file, reader, text):
    whole = numbers(reader(file(text)))
    text = text.replace(" / ", "\n")
    for end in range(len(text)):
        try:
            part = numbers(reader(file(text[:end])))
        except ValueError:
            continue
        assert_array_equal(part, whole, err_msg=text[:end])


@settings(seeded, max_examples=600)
@given(st.sampled_from(COUNTED + UNCOUNTED), st.randoms(use_true_random=False))
def test_a_mangled_file_gives_a_sound_result_or_a_message_of_ours(file, sample, random):
    reader, text = sample[0], sample[1].replace(" / ", "\n")
    for _ in range(random.randint(1, 4)):
        start = random.randrange(len(text) + 1)
        junk = random.choice([*'\n,;\t "#-.0x\0', "", "nan", "1e400", "9" * 30, text[:start]])
        text = text[:start] + junk + text[start + random.choice([0, 1, 5, 999]) :]
    try:
        result = reader(path := file(text))
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
        trace = error.__context__.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        code = trace.tb_frame.f_code
        assert "neurosim" in code.co_filename
        assert linecache.getline(code.co_filename, trace.tb_lineno).split()[0] == "raise"
    else:
        values = result[0].data if reader is read_graph else result[0]
        assert np.isfinite(values).all()
        assert len(set(result[1])) == result[0].shape[0] > 0
