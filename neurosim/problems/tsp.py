"""The travelling salesman: a 0/1 neuron for each city and stop."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Floats, Ints
from neurosim.model.network import Network
from neurosim.model.states import UNITS, State, StateLike
from neurosim.problems import boards, tour_search
from neurosim.problems.formats import MAX_CITIES, euclidean, read_cities
from neurosim.problems.problem import LARGEST_COST, Find, Problem, axes_of, in_one_order, names_of
from neurosim.results.storage import PathLike

_MANY_CITIES = 120
_LEAST_SWEEPS_PER_CITY = 60  # a small tour is cheap, so it gets enough attempts to be sure


class TSP(Problem):
    """Visit every city once and return, by the shortest way. An answer lists the cities from 0.

    Parameters
    ----------
    distances : (n, n) array or DataFrame
        From row to column: any real numbers, for 3 cities or more. The diagonal is ignored.
    names : optional
        By default those of a DataFrame, or the numbers from 0.
    coordinates : (n, 2) array, optional
        For drawing only. `from_coordinates` also measures the distances.
    """

    coding, measure = UNITS["binary"], "length"

    def __init__(
        self,
        distances: ArrayLike,
        *,
        names: Iterable[object] | None = None,
        coordinates: ArrayLike | None = None,
    ) -> None:
        table, index = in_one_order(distances)
        if not sparse.issparse(table):
            table = checks.numeric_array("distances", table)
            if table.ndim != 2 or not 3 <= len(table) == table.shape[1]:
                raise ValueError(
                    f"distances must be a square table, for 3 cities or more; got shape "
                    f"{table.shape}. For points on a map, use TSP.from_coordinates"
                )
            table = np.where(np.eye(len(table), dtype=bool), 0, table)
        self.distances = boards.cost_table("distances", table)
        if np.triu(table).any() != np.tril(table).any():
            raise ValueError(
                "distances must be given in both directions; got zeros on one whole side of the "
                "diagonal. For a triangle d, pass d + d.T"
            )
        self.shape = self.distances.shape
        if len(table) > _MANY_CITIES:
            self.growth = 2.5  # only a long cooling orders so many, so spend little on short ones
        self.names = names_of("names", index if names is None else names, len(table))
        self.coordinates = None if coordinates is None else _points(coordinates)
        if self.coordinates is not None and self.coordinates.shape != (len(table), 2):
            raise ValueError(
                f"coordinates must hold x and y for each of the {len(table)} cities; "
                f"got shape {self.coordinates.shape}"
            )

    @classmethod
    def from_coordinates(cls, points: ArrayLike, *, names: Iterable[object] | None = None) -> Self:
        """With straight-line distances, unrounded, between points that are given a row each."""
        places = _points(points)
        if names is None:
            names = axes_of(points)[0]
        drawn = places[:, :2] if places.shape[1] > 1 else None
        return cls(euclidean(places), names=names, coordinates=drawn)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """From a TSPLIB file, or a table of coordinates or of distances."""
        cities = read_cities(path)
        if len(cities.names) < 3:
            raise ValueError(f"{path}: a tour needs 3 cities or more; got {len(cities.names)}")
        return cls(cities.distances, names=cities.names, coordinates=cities.coordinates)

    def __repr__(self) -> str:
        return f"<TSP of {len(self.distances):,} cities>"

    def _legs(self, distances: Floats) -> Any:
        """The distance between two neurons that stand for consecutive stops."""
        count = len(distances)
        boards.check_link_count(4 * count**2 * (count - 1))
        onward = sparse.kron(sparse.coo_array(distances), np.roll(np.eye(count), 1, axis=1), "csr")
        return onward + onward.T

    def _from_zero(self, floor: float) -> Floats:
        """Every tour has as many legs, so taking the same off each keeps their order."""
        return (self.distances - floor) * (1 - np.eye(len(self.distances)))

    def network(self, penalty: float | None = None, *, tie: str = "high") -> Network:
        """Neuron [city, stop] has a bias of M, weights of -2M along its row and column, and minus
        the distance, counted from the shortest, to each city at a neighbouring stop.

        By default the `penalty` M is just above twice the range of the distances. Then the stable
        states are exactly the tours, and the lowest are the shortest.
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
        """Hopfield and Tank's energy: A for each pair of neurons that share a city, B for each that
        share a stop, C/2 (neurons on - `active`)^2, and D times the length.

        By default `active` is n, and A = B = C is just above 2 (n - 1) D max(d). Then the stable
        states are exactly the tours. Negative distances are first raised to 0.

        The square gives each neuron a weight of -C to itself, which belongs in its threshold.
        `self_connection=True` leaves it in the weights, as it is often printed. The energy is the
        same, but no tour is stable and every run cycles.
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
        """The cities in order from city 0, or None if the state is no tour."""
        tour = boards.columns_taken(self.bits(state).T)
        return None if tour is None else np.roll(tour, -tour.argmin())

    def encode(self, answer: ArrayLike) -> State:
        """The state in which these cities are the stops, in order."""
        return self.coding.values(self._stops(answer).T.ravel())

    def _stops(self, tour: ArrayLike) -> Any:
        return boards.board_of("a tour", tour, self.shape, "list each city once")

    def _leg_lengths(self, tour: ArrayLike) -> tuple[Ints, Floats]:
        cities = self._stops(tour).argmax(axis=1)
        return cities, self.distances[cities, np.roll(cities, -1)]

    def length(self, tour: ArrayLike) -> float:
        """Of the round trip, with the way back to the first city."""
        return float(self._leg_lengths(tour)[1].sum())

    def cost(self, answer: ArrayLike) -> float:
        return self.length(answer)

    def table(self, answer: ArrayLike) -> pd.DataFrame:
        cities, legs = self._leg_lengths(answer)
        names = [self.names[city] for city in cities]
        return pd.DataFrame({"from": names, "to": names[1:] + names[:1], "distance": legs})

    def attempt(self, seed: int, length: int, until: int) -> Iterator[Find]:
        count = len(self.distances)
        for sweeps, score, tour in tour_search.attempt(self.distances, seed, length, until):
            yield Find(sweeps, score, tour * count + np.arange(count))

    def most_usual_sweeps(self) -> int:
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
