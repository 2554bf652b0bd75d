"""The travelling salesman problem, with a 0/1 neuron for each city and stop."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints
from neurosim.files import graphs
from neurosim.files.cities import from_graph, read_cities
from neurosim.files.geometry import measured
from neurosim.files.limits import MAX_CITIES
from neurosim.files.loading import Readable
from neurosim.files.options import Options
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike
from neurosim.problems import boards, inputs, tour_search
from neurosim.problems.problem import LARGEST_COST, Find
from neurosim.problems.searchable import Attempt, BuiltIn, Snapshot

_MANY_CITIES = 120
_LEAST_SWEEPS_PER_CITY = 60  # a small tour is cheap, so it gets enough attempts to be sure


class TSP(BuiltIn):
    """The travelling salesman problem: find the shortest round trip through all cities.

    An answer lists the cities in the order of the tour, by their numbers from 0 or by their names.

    Parameters
    ----------
    distances : (n, n) array, DataFrame or networkx graph
        The distance from each row to each column, for 3 cities or more. Any real numbers will do,
        and the diagonal is ignored. `np.inf` means that there is no road, and so does a missing
        edge of a graph. A DataFrame is understood as a file is.
    names : list, optional
        By default those of a DataFrame or a graph, or else the numbers from 0.
    coordinates : (n, 2) array or DataFrame, optional
        Where to draw the cities. To also measure the distances, use `from_coordinates`.
    weight : str or None
        The attribute of a networkx graph's edges that holds their lengths.
        With None, every edge has the length 1.

    Attributes
    ----------
    distances : (n, n) array
        A missing road has a finite length here, which is too large for any good tour.
    allowed : (n, n) array of bools
        False where there is no road.

    Examples
    --------
    >>> problem = ns.problems.TSP([[0, 1, 9], [9, 0, 2], [4, 9, 0]], names="abc")
    >>> problem.length([0, 1, 2]), problem.length(["a", "c", "b"])
    (7.0, 27.0)
    """

    _coding, measure = UNITS["binary"], "length"

    def __init__(
        self,
        distances: ArrayLike,
        *,
        names: Iterable[object] | None = None,
        coordinates: ArrayLike | None = None,
        weight: str | None = "weight",
    ) -> None:
        table: Any = distances
        cities = None
        if inputs.is_graph(distances, weight):
            cities = from_graph(graphs.from_networkx(distances, weight, default=None))
        elif isinstance(distances, pd.DataFrame):
            with inputs.advising_read("TSP"):
                cities = read_cities(distances, Options())
        if cities:
            self._read_from(cities)
            table, names = cities.values, cities.rows if names is None else names
            coordinates = cities.coordinates if coordinates is None else coordinates
        if not sparse.issparse(table):
            table = checks.numeric_array("distances", table)
            if table.ndim != 2 or not 3 <= len(table) == table.shape[1]:
                raise ValueError(
                    f"distances must be a square table, for 3 cities or more; got shape "
                    f"{table.shape}. For points on a map, use TSP.from_coordinates"
                )
            table = np.where(np.eye(len(table), dtype=bool), 0, table)
        self.distances, self.allowed = boards.cost_table("distances", table)
        if np.triu(table).any() != np.tril(table).any():
            raise ValueError(
                "distances must be given in both directions; got zeros on one whole side of the "
                "diagonal. For a triangle d, pass d + d.T"
            )
        self.shape = self.distances.shape
        if len(table) > _MANY_CITIES:
            self._growth = 2.5  # so many cities need a long attempt, so spend little on short ones
        self.names = inputs.names_of("names", names, len(table))
        self._check_roads()
        if isinstance(coordinates, pd.DataFrame):
            places = read_cities(coordinates, Options("coordinates"))
            rows = pd.Series(range(places.shape[0]), places.rows)
            coordinates = np.asarray(places.coordinates)[
                inputs.by_label("coordinates", rows, self.names)
            ]
        self.coordinates = None if coordinates is None else _points(coordinates)
        if self.coordinates is not None and self.coordinates.shape != (len(table), 2):
            raise ValueError(
                f"coordinates must hold x and y for each of the {len(table)} cities; "
                f"got shape {self.coordinates.shape}"
            )

    def _check_roads(self) -> None:
        """Refuse a map on which a city is cut off, or is a dead end."""
        roads = self.allowed & ~np.eye(len(self.allowed), dtype=bool)
        is_passable = roads.any(axis=0) & roads.any(axis=1) & ((roads | roads.T).sum(axis=1) > 1)
        if not is_passable.all():
            raise ValueError(
                f"no tour can pass through the city {self.names[is_passable.argmin()]!r}. It "
                "needs a road from one city, and a road on to another"
            )

    @classmethod
    def from_coordinates(
        cls, points: ArrayLike, *, names: Iterable[object] | None = None, metric: str | None = None
    ) -> Self:
        """Measure the distances between points, without rounding.

        Parameters
        ----------
        points : (n, 2) or (n, 3) array, or DataFrame
            A row for each city. A DataFrame is understood as a file is: the columns `x` and `y`,
            or `lat` and `lon`, are the coordinates, and a column of names or IDs gives the names.
        names : list, optional
            By default those of a DataFrame, or else the numbers from 0.
        metric : {"euclidean", "manhattan", "lat-lon", "lon-lat"}, optional
            The last two take the points as degrees, in that order, and give kilometres along
            great circles. The default is "euclidean", unless the titles show degrees.

        Returns
        -------
        TSP

        Examples
        --------
        >>> ns.problems.TSP.from_coordinates([(0, 0), (3, 0), (3, 4)]).length([0, 1, 2])
        12.0
        >>> places = pd.DataFrame({"lat": [60, 47, 42], "lon": [11, 7, 12]})
        >>> ns.problems.TSP.from_coordinates(places)
        <TSP of 3 cities, from a list of coordinates in a DataFrame, with great-circle distances
        in km>
        """
        options = Options("coordinates", metric=metric)
        if isinstance(points, pd.DataFrame) and points.shape[1] > 1:
            with inputs.advising_read("TSP"):
                cities = read_cities(points, options)
        else:
            cities = measured(_points(points), metric, "a list of coordinates")
        if names is None:
            names = cities.rows or getattr(points, "axes", [None])[0]
        return cls(cities.values, names=names, coordinates=cities.coordinates)._read_from(cities)

    @classmethod
    def read(
        cls,
        path: Readable,
        *,
        format: str | None = None,
        item: str | int | None = None,
        header: bool | None = None,
        name_column: str | int | None = None,
        decimal: str | None = None,
        metric: str | None = None,
        negative: str | None = None,
    ) -> Self:
        """Read a TSPLIB file, a list of coordinates, a table of distances, or a list of roads.

        Parameters
        ----------
        path : path or DataFrame
            The file may also be a workbook, an array or a graph, and may be gzipped.
        format : str, optional
            "coordinates", "matrix" for a table of distances, "pairs" for rows of `from, to,
            distance`, or the name of a file format, such as "tsplib". By default the file's
            content decides.
        item : str or int, optional
            Which array, sheet or problem to read, if the file has several. Give its name, or its
            number from 1.
        header : bool, optional
            Whether the first row of a table holds titles.
        name_column : str, int or False, optional
            The column of a table that holds the names: its title, or its number from 1. False
            means that there is none.
        decimal : {".", ","}, optional
            The decimal mark of a table. It is needed only if no cell shows what 1.234 means.
        metric : {"euclidean", "manhattan", "lat-lon", "lon-lat"}, optional
            How to measure between coordinates, as in `from_coordinates`.
        negative : {"no-road", "distance"}, optional
            What a negative number means. It must be given if the file has negative distances
            among positive ones.

        Returns
        -------
        TSP

        Examples
        --------
        >>> np.savetxt("roads.csv", [[0, 1, 12], [0, 2, 17], [1, 2, 33]], "%d", ",")
        >>> ns.problems.TSP.read("roads.csv", format="pairs")
        <TSP of 3 cities, from a list of pairs>
        """
        cities = read_cities(
            path, Options(format, item, header, name_column, metric, negative, decimal=decimal)
        )
        with inputs.naming_the_file(path):
            if (count := cities.shape[0]) < 3:
                raise ValueError(f"a tour needs 3 cities or more; got {count}")
            names = inputs.names_read(path, cities)
            return cls(cities.values, names=names, coordinates=cities.coordinates)._read_from(
                cities
            )

    @property
    def _caption(self) -> str:
        return f"TSP of {len(self.distances):,} cities"

    def _legs(self, distances: Floats) -> Any:
        """A matrix with the distance for each pair of neurons that stand for consecutive stops."""
        count = len(distances)
        boards.check_link_count(4 * count**2 * (count - 1))
        onward = sparse.kron(sparse.coo_array(distances), np.roll(np.eye(count), 1, axis=1), "csr")
        return onward + onward.T

    def _from_zero(self, floor: float) -> Floats:
        """Subtract `floor` from each distance. All tours have n legs, so their order stays."""
        return (self.distances - floor) * (1 - np.eye(len(self.distances)))

    def network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """A network with a 0/1 neuron for each city and stop.

        Each neuron has the bias M. Neurons for the same city or the same stop have the weight
        -2M. Neurons for neighbouring stops have minus the distance between their cities as their
        weight, where distances are counted from the shortest one.

        Parameters
        ----------
        penalty : float, optional
            M. By default it is just above twice the range of the distances. Then the stable
            states are exactly the tours, and those of lowest energy are the shortest.
        tie : {"high", "low", "keep"}
            What a neuron does when its local field is exactly zero.

        Returns
        -------
        Network
        """
        distances = self._from_zero(self.distances[~np.eye(len(self.distances), dtype=bool)].min())
        if penalty is None:
            penalty = boards.margin_over(2 * distances.max())
        penalty = checks.number("penalty", penalty, positive=True)
        weights = -self._legs(distances) + boards.penalties(self.shape, 2 * penalty, 2 * penalty)
        return boards.board_network(weights, penalty, self.shape, tie=tie)

    def course_network(
        self,
        A: float | None = None,
        B: float | None = None,
        C: float | None = None,
        D: float = 1,
        *,
        active: float | None = None,
        self_connection: bool = False,
        tie: str = "low",
    ) -> Network:
        """The network of Hopfield and Tank, whose energy is a sum of four terms.

        By default A = B = C, and they are just above 2 (n - 1) D max(d). Then the stable states
        are exactly the tours. If some distances are negative, all are first raised so that the
        lowest is 0.

        Parameters
        ----------
        A, B : float, optional
            The penalty for each pair of active neurons that share a city (A) or a stop (B).
        C : float, optional
            The energy includes C/2 (number of active neurons - `active`)^2.
        D : float
            The energy includes D times the length of the tour.
        active : float, optional
            By default n, the number of cities.
        self_connection : bool
            The squared term gives each neuron a weight of -C to itself, which belongs in its
            threshold. True leaves it in the weights, as books often print it. The energy is the
            same, but no tour is stable and every run cycles.
        tie : {"high", "low", "keep"}
            What a neuron does when its local field is exactly zero.

        Returns
        -------
        Network
        """
        count, distances = len(self.distances), self._from_zero(min(0, self.distances.min()))
        boards.check_link_count(count**4)
        D = checks.number("D", D, least=0)
        safe = boards.margin_over(2 * (count - 1) * D * distances.max())
        C = safe if C is None else checks.number("C", C, least=0)
        A = C if A is None else checks.number("A", A, least=0)
        B = C if B is None else checks.number("B", B, least=0)
        bias = C * (count if active is None else checks.number("active", active))
        weights = (boards.penalties(self.shape, A, B) - D * self._legs(distances)).toarray() - C
        if not checks.flag("self_connection", self_connection):
            np.fill_diagonal(weights, 0)
            bias -= C / 2
        return boards.board_network(weights, bias, self.shape, tie=tie, strict=not self_connection)

    def decode(self, state: StateLike) -> Ints | None:
        tour = boards.columns_taken(self.bits(state).T)
        return None if tour is None else np.roll(tour, -tour.argmin())

    def encode(self, answer: ArrayLike) -> State:
        return self._coding.values(self._stops(answer).T.ravel())

    def _stops(self, tour: ArrayLike) -> Any:
        cities = inputs.positions("a tour", tour, self.names)
        return boards.board_of("a tour", cities, self.shape, "list each city once")

    def _leg_lengths(self, tour: ArrayLike) -> tuple[Ints, Floats]:
        cities = self._stops(tour).argmax(axis=1)
        legs = cities, np.roll(cities, -1)
        return cities, np.where(self.allowed[legs], self.distances[legs], np.inf)

    def length(self, tour: ArrayLike) -> float:
        """The length of a round trip, including the way back to the first city.

        Parameters
        ----------
        tour : list
            Each city once, by its number from 0 or by its name.

        Returns
        -------
        float
            It is infinite if the tour needs a road that does not exist.
        """
        return float(self._leg_lengths(tour)[1].sum())

    def cost(self, answer: ArrayLike) -> float:
        return self.length(answer)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        cities, legs = self._leg_lengths(answer)
        names = [self.names[city] for city in cities]
        return pd.DataFrame({"from": names, "to": names[1:] + names[:1], "distance": legs})

    @cached_property
    def _search(self) -> tour_search.TourSearch:
        return tour_search.TourSearch(self.distances)

    def _attempt(self, attempt: Attempt) -> Iterator[Find]:
        return self._search.finds(attempt)

    def _history(self, attempt: Attempt, answer: Ints, looks: int) -> list[Snapshot]:
        return self._search.history(attempt, looks)

    def _most_usual_sweeps(self) -> int:
        count = len(self.distances)
        affordable = boards.affordable_sweeps(count) * (6 if count > _MANY_CITIES else 1)
        return min(max(3 * count**2, _LEAST_SWEEPS_PER_CITY * count), affordable)


def _points(points: ArrayLike) -> Floats:
    places = checks.numbers_within("coordinates", points, least=-LARGEST_COST, most=LARGEST_COST)
    if places.ndim != 2 or not 3 <= len(places) <= MAX_CITIES or not 1 <= places.shape[1] <= 3:
        raise ValueError(
            f"coordinates must have a row of x and y (and z, if wished) for each of 3 to "
            f"{MAX_CITIES:,} cities; got shape {places.shape}"
        )
    return places
