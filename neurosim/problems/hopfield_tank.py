"""Hopfield and Tank's network for the travelling salesman problem, with graded neurons."""

from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.discrete import seeds
from neurosim.model.neurons import Graded
from neurosim.model.states import StateLike
from neurosim.problems.tsp import TSP

_START_NOISE = 0.1  # in units of 1 / gain, as in the paper


class HopfieldTank:
    """The tour network of Hopfield and Tank (1985), with neurons whose output is from 0 to 1.

    Pass its `network`, `neurons` and `starts` to `simulate` or `ensemble`. The defaults are the
    published constants, which suit about ten cities in a unit square. For a map of another size,
    divide `D` by the width of the map. Most runs end on no tour; for good tours, use `solve`.

    Parameters
    ----------
    problem : TSP
    A, B, C, D : float
        The weights of the four terms of the energy, as in `TSP.course_network`.
    active : float, optional
        The sum of outputs at which the C term is lowest. By default 1.5 times the number of cities.
    gain : float
        The steepness of the activation. It is 1 / u0 in the paper.
    tau : float
        The time constant. On the default clock a neuron wakes about `tau` times in that time. The
        weights are large, so a run follows the differential equation only if `tau` is large too.

    Attributes
    ----------
    network : Network
        `course_network` with its self-connection. For a graded neuron, V^2 is not V, so that
        weight cannot be moved into the threshold.
    neurons : Graded

    Examples
    --------
    >>> square = ns.problems.TSP.from_coordinates([(0, 0), (0, 0.5), (0.5, 0.5), (0.5, 0)])
    >>> model = ns.problems.HopfieldTank(square)
    >>> starts = model.starts(20, seed=0)
    >>> many = ns.ensemble(model.network, starts, neurons=model.neurons, until=3000, seed=0)
    >>> float(np.nanmin(square.costs_of(model.rounded(many.states))))
    2.0
    """

    def __init__(
        self,
        problem: TSP,
        A: float = 500,
        B: float = 500,
        C: float = 200,
        D: float = 500,
        *,
        active: float | None = None,
        gain: float = 50,
        tau: float = 100_000,
    ) -> None:
        self._cities = checks.instance("problem", problem, TSP, "ns.problems.TSP(distances)").shape[
            0
        ]
        active = 1.5 * self._cities if active is None else active
        self.network = problem.course_network(A, B, C, D, active=active, self_connection=True)
        self.neurons = Graded(gain=gain, tau=tau)

    def starts(self, runs: int, *, seed: int | None = None) -> Floats:
        """Starts at which every city is about equally likely at every stop.

        Each output is near 1/n. A little noise on the inputs breaks the symmetry between tours.

        Parameters
        ----------
        runs : int
            The number of starts.
        seed : int, optional

        Returns
        -------
        (runs, n * n) array
        """
        shape = checks.whole_number("runs", runs, least=1), self.network.size
        random = np.random.default_rng(seeds.resolve_seed(seed))
        noise = random.uniform(-_START_NOISE, _START_NOISE, shape)
        return (1 + np.tanh(np.arctanh(2 / self._cities - 1) + noise)) / 2

    def rounded(self, states: StateLike) -> Any:
        """Round outputs to 0 or 1, so that the problem's `decode` and `costs_of` can read them.

        Parameters
        ----------
        states : one state, or a row for each

        Returns
        -------
        array
            1 where an output is above a half.
        """
        rows, many = self.network._rows("states", states, real=True)
        bits = (rows > 0.5).astype(np.int8)
        return bits if many else bits[0]

    def __repr__(self) -> str:
        return f"<HopfieldTank for {self._cities} cities, with {self.neurons!r}>"
