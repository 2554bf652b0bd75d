"""The mean time that a Markov chain spends in each state of a set (its fundamental matrix).

An ordinary linear solver computes 1 - p, where p is the probability of staying. If leaving is very
rare, that difference is lost in rounding. The probabilities of the ends, or the shares of time in
two deep energy minima, then come out wrong. The method of Grassmann, Taksar and Heyman adds up the
probabilities of leaving instead, and never subtracts.

That elimination needs a dense matrix. A larger set is solved by iteration, and the result is used
only if its residual proves that the error is small.
"""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim._support.chunks import run_in_thread
from neurosim.studies.exact import limits, loops

Matrix: TypeAlias = "sparse.csr_array[np.float64, tuple[int, int]]"

_LONGEST_STAY = 1e270  # below this, any term that underflowed is far too small to matter
_ITERATION_ERROR = 1e-8  # the most that is accepted, as a share of the result
_MOST_SWEEPS = 3000
_POSSIBLE = 1e-30  # stands for a result that is positive, but below the iteration's rounding error


def too_rare() -> ValueError:
    return ValueError(
        "some moves are too rare for floating point, so the answer would be wrong. Raise the "
        "temperature or make it 0, or use less extreme rates"
    )


def expected_visits(within: Floats, leaving: Floats) -> Floats:
    """Entry [..., i, j] is the mean time spent in state j, from a start in i until the set is left.

    `within[..., i, j]` is the rate or probability of going from i to j; its diagonal is ignored.
    `leaving[..., i]` is that of going from i to any state outside the set.
    """
    invert = np.errstate(all="ignore")(_invert)
    visits = run_in_thread(lambda: invert(within, leaving[..., None]), within.size)
    if not visits.max() <= _LONGEST_STAY:
        raise too_rare()
    return visits


def _invert(within: Floats, leaving: Floats) -> Floats:
    """Invert by blocks: first half of the states, then the second half (the Schur complement).

    A path that leaves the second half and returns through the first counts as a direct move.
    """
    if within.shape[-1] == 1:
        return 1 / leaving
    first, second = slice(within.shape[-1] // 2), slice(within.shape[-1] // 2, None)
    across, back = within[..., first, second], within[..., second, first]
    stay = _invert(
        within[..., first, first], leaving[..., first, :] + across.sum(-1, keepdims=True)
    )
    crossing, detour = stay @ across, back @ stay
    rest = _invert(
        within[..., second, second] + back @ crossing,
        leaving[..., second, :] + detour @ leaving[..., first, :],
    )
    returning = rest @ detour
    return np.block([[stay + crossing @ returning, crossing @ rest], [returning, rest]])


def stationary_distribution(weights: Floats) -> Floats:
    """The stationary distribution of a chain in which every state can reach every other.

    `weights[i, j]` is the rate or probability of going from i to j.
    """
    if len(weights) == 1:
        return np.ones(1)
    weights = weights / max(weights.max(), 1e-300)
    # A state's weight is the mean time spent in it per unit of time spent in state 0.
    distribution = np.append(1, weights[0, 1:] @ expected_visits(weights[1:, 1:], weights[1:, 0]))
    return distribution / distribution.sum()


class Visits:
    """Products with the fundamental matrix of some strongly connected sets of equal size.

    `within` has the probabilities of the moves inside the sets, and `leaving` has each state's
    probability of leaving its set. Sets of up to `most_eliminated` states are not iterated.
    """

    def __init__(self, within: Matrix, leaving: Floats, size: int, most_eliminated: int) -> None:
        self._within, self._leaving, self._size = within, leaving, size
        self._iterates = size > most_eliminated

    def forward(self, arriving: Floats, waits: Floats | None = None) -> Floats:
        """The mean number of visits to each state, given the probability of entering there.

        The result is accurate enough for the probabilities of the exits. Given the `waits` of the
        states, it is also accurate enough for the times spent in them.
        """
        if self._iterates:
            visits, residual = self._iterate(self._transposed, arriving, backwards=False)
            # The residual is probability that has not been passed on, and has spent no more time.
            if self._accepts(residual.sum(), arriving.sum()) and (
                waits is None
                or self._accepts(float(residual @ self.backward(waits)), float(visits @ waits))
            ):
                return self._keep_possible(visits, arriving)
        return (arriving.reshape(-1, 1, self._size) @ self._matrix).ravel()

    def backward(self, costs: Floats) -> Floats:
        """From each state, the mean sum of `costs` over its visits. Each column is a problem."""
        if self._iterates:
            totals = np.zeros((len(costs), costs.size // len(costs)))
            for total, column in zip(totals.T, costs.reshape(totals.shape).T, strict=True):
                if not column.any():
                    continue
                found, residual = self._iterate(self._within, column, backwards=True)
                if not self._accepts(residual.max() * self._longest_stay, found.max()):
                    break
                total[:] = self._keep_possible(found, column)
            else:
                return totals.reshape(costs.shape)
        return (self._matrix @ costs.reshape(*self._matrix.shape[:2], -1)).reshape(costs.shape)

    @cached_property
    def _matrix(self) -> Floats:
        moves, size = self._within.tocoo(), self._size
        within = np.zeros((len(self._leaving), size))
        within[moves.row, moves.col % size] = moves.data
        return expected_visits(within.reshape(-1, size, size), self._leaving.reshape(-1, size))

    @cached_property
    def _transposed(self) -> Matrix:
        return self._within.T.tocsr()

    @cached_property
    def _longest_stay(self) -> float:
        """An upper bound on the mean number of moves before a set is left."""
        ones = np.ones(len(self._leaving))
        stays, residual = self._iterate(self._within, ones, backwards=True, accuracy=1e-6)
        return stays.max() / (1 - residual.max()) if residual.max() < 1 else np.inf

    def _iterate(
        self, matrix: Matrix, constants: Floats, *, backwards: bool, accuracy: float = 1e-14
    ) -> tuple[Floats, Floats]:
        """Solve x = constants + matrix @ x. Returns x and the size of each equation's residual."""
        count, zeros = len(constants), np.zeros(len(constants))

        def sweep(x: Floats, added: Floats) -> Floats:
            x = x.copy()
            loops.gauss_seidel(matrix.indptr, matrix.indices, matrix.data, backwards, added, x)
            return x

        # Gauss-Seidel alone is slow if the set is rarely left, so a Krylov method speeds it up.
        operator = linalg.LinearOperator((count, count), lambda x: x - sweep(x, zeros), dtype=float)
        sweeps = min(_MOST_SWEEPS, limits.MAX_ITERATION_STEPS // (matrix.nnz + 40 * count))
        scale = constants.max() or 1.0
        x, swept = zeros, sweep(zeros, constants / scale)
        kept: list[Any] = []  # directions that the method carries from one call to the next
        for _ in range(sweeps // 20):
            # Rounding leaves a residual in proportion to x, however long the iteration goes on.
            floor = 1e-15 * float(np.linalg.norm(x))
            x, unfinished = linalg.gcrotmk(
                operator, swept, x, rtol=accuracy, atol=floor, maxiter=1, m=20, k=10, CU=kept
            )
            if not unfinished:
                break
        x = x * scale
        return x, np.abs(constants + matrix @ x - x) + np.spacing(np.abs(x))

    def _accepts(self, error: float, result: float) -> bool:
        """Whether an iteration's error bound is small enough. If not, elimination takes over."""
        if not error <= _ITERATION_ERROR * result:
            pairs = len(self._leaving) * self._size
            if self._size > limits.MAX_COMPONENT_SIZE or pairs > limits.MAX_PAIRS:
                raise limits.refuse(
                    f"it has {self._size:,} states that all lead to each other, and a run stays "
                    "among them for too long to solve them by iteration. The limit for such "
                    f"states is {limits.MAX_COMPONENT_SIZE:,}"
                )
            self._iterates = False
        return self._iterates

    def _keep_possible(self, results: Floats, inputs: Floats) -> Floats:
        """Within a set, results are positive if any input is, and otherwise they are exactly 0."""
        is_reached = inputs.reshape(-1, self._size).any(axis=1).repeat(self._size)
        return np.maximum(results, _POSSIBLE) * is_reached


class RecurrentChain:
    """A chain in which every state can reach every other, as a sparse matrix with no diagonal.

    It is solved as a series of trips that start and end in one state (the regenerative method).
    """

    def __init__(self, weights: Matrix, most_eliminated: int) -> None:
        count, self._waits = weights.shape[0], 1 / weights.sum(axis=1)
        probabilities = weights.data * self._waits.repeat(np.diff(weights.indptr))
        jumps = sparse.csr_array((probabilities, weights.indices, weights.indptr), weights.shape)
        guess = np.ones(count)
        for _ in range(20):
            guess += np.asarray(guess @ jumps)
        self._home = home = int(guess.argmax())  # a likely state, so that the trips are short
        self._others = others = np.delete(np.arange(count), home)
        self._departures = jumps[[home]].toarray()[0, others]
        returns = jumps[:, [home]].toarray()[others, 0]
        self._visits = Visits(jumps[others][:, others], returns, count - 1, most_eliminated)

    @cached_property
    def longest_trip(self) -> float:
        """The longest mean time that any state needs to finish its trip."""
        return float(self._time_away(np.ones(len(self._waits))).max())

    @cached_property
    def distribution(self) -> Floats:
        """The stationary distribution."""
        visits = self._visits.forward(self._departures, self._waits[self._others])
        times = self._waits * np.insert(visits, self._home, 1)
        return times / times.sum()

    def memory(self, groups: Ints) -> float:
        """The most that the choice of a start can add to the time spent in a group of states.

        This solves Poisson's equation for each group. It is at most twice `longest_trip`.
        """
        in_group = groups[:, None] == np.arange(groups.max() + 1)
        times = np.column_stack([self._time_away(is_counted) for is_counted in in_group.T])
        excess = times - np.outer(times.sum(axis=1), self.distribution @ in_group)
        return float(np.ptp(excess, axis=0).max())

    def _time_away(self, is_counted: Flags | Floats) -> Floats:
        """From each state, the mean time spent in the counted states before the trip ends."""
        costs = (self._waits * is_counted)[self._others]
        return np.insert(self._visits.backward(costs), self._home, 0)
