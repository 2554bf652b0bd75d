"""Prepares the search for stable states, estimates its size, and runs it a piece at a time."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Bits, Ints
from neurosim.studies.exact import limits, stable_loops
from neurosim.studies.exact.graph import every_state
from neurosim.studies.exact.stable_loops import HIGH, LEVELS, LOW, UNDECIDED, Constraints, Stack

MAX_WORK = 8 * 10**10  # about a minute
REMEDY = "Clamp some neurons"

_WORK_PER_CALL = 10**8  # short enough for Ctrl-C to be heard
_STATES_PER_CALL = 50_000
_MOST_PROBES = 5000
_TAIL_VALUES = 2**19  # tail states times neurons


class _Estimate(NamedTuple):
    work: float
    states: float


class _Search:
    """A search in which the last `tail` neurons are tried all at once."""

    def __init__(self, weights: Ints, bounds: Ints, tail: int) -> None:
        self._constraints = _constraints(weights, tail)
        self._slacks = slacks_of(weights, bounds).ravel()
        self._room = np.empty((_STATES_PER_CALL + 2**tail, len(weights)), np.int8)
        self._stack, self._depth = self._new_stack(len(weights) + 1), 0
        self.found: list[Bits] = []
        self.work = self.count = 0

    def _new_stack(self, rows: int) -> Stack:
        """A stack whose root has nothing decided, and branches on neuron 0."""
        values = np.full((rows, self._room.shape[1]), UNDECIDED, np.int8)
        branches, tried = np.zeros((2, rows), np.int64)
        survivors = np.empty(self._constraints.affordable.shape[2], np.uint64)
        return Stack(values, np.tile(self._slacks, (rows, 1)), branches, tried, survivors)

    def advance(self) -> bool:
        """Search for a moment. Returns whether there is more to do."""
        self._depth, work, count = stable_loops.search(
            self._constraints, self._stack, self._depth, _WORK_PER_CALL, self._room
        )
        self.found.append(self._room[:count].copy())
        self.work, self.count = self.work + work, self.count + count
        return self._depth >= 0

    def estimate(self) -> _Estimate:
        """The size of the whole search. A fixed seed makes a refusal repeatable."""
        random, stack = np.random.default_rng(0), self._new_stack(stable_loops.PROBE_ROWS)
        estimates: list[list[float]] = []
        work = 0
        while work < _WORK_PER_CALL and len(estimates) < _MOST_PROBES:
            tosses = (random.random(self._room.shape[1]) < 0.5).astype(np.int8)
            done, *estimate = stable_loops.probe(self._constraints, stack, tosses, self._room)
            estimates.append(estimate)
            work += done
        return _Estimate(*np.mean(estimates, axis=0))


def slacks_of(weights: Ints, bounds: Ints) -> Ints:
    """Each neuron's slack for being low and for being high, while nothing is decided."""
    least, most = weights.clip(max=0).sum(axis=1), weights.clip(min=0).sum(axis=1)
    return np.column_stack([bounds[:, LOW] - least, most - bounds[:, HIGH]])


def stable_states(weights: Ints, bounds: Ints, most: int) -> Bits:
    """Every row of bits that keeps each weighted sum within its bound. Refuses more than `most`."""
    size = len(weights)
    search = _Search(weights, bounds, min(size // 2, (_TAIL_VALUES // size).bit_length() - 1))
    if not search.advance():
        _check_size(0, search.count, most, "about")
        return search.found[0]

    # A tail saves much time on random weights. Stored patterns often do better without one,
    # because the search is then free to follow the forced decisions through all neurons.
    estimate = search.estimate()
    if 10 * _WORK_PER_CALL < estimate.work < 1000 * MAX_WORK:
        rival = _Search(weights, bounds, tail=0)
        if (other := rival.estimate()).work < estimate.work:
            search, estimate = rival, other
    is_cut_short = estimate.work > stable_loops.HOPELESS_WORK
    _check_size(*estimate, most, "over" if is_cut_short else "about")
    while search.advance():
        # An estimate that was a little too low should not waste a search that is nearly done.
        _check_size(search.work / 2, search.count, most, "over")
    return np.concatenate(search.found)


def _check_size(work: float, count: float, most: int, roughly: str) -> None:
    if count > most:
        reason = f"it has {roughly} {count:.2g} fixed points, and the limit is {most:,}"
    elif work > MAX_WORK:
        reason = f"the search takes {roughly} {work:.2g} steps, and the limit is {MAX_WORK:.2g}"
    else:
        return
    raise limits.refuse(reason, REMEDY)


def _constraints(weights: Ints, tail: int) -> Constraints:
    size, strengths = len(weights), np.abs(weights)
    costs = np.empty((size, 2, size, 2), np.int64)
    costs[:, LOW, :, LOW] = costs[:, HIGH, :, HIGH] = -weights.T.clip(max=0)
    costs[:, LOW, :, HIGH] = costs[:, HIGH, :, LOW] = weights.T.clip(min=0)

    head, tails = size - tail, every_state(tail)
    tail_costs = np.zeros((1, size, 2), np.int64)  # [tail state, listener, value]
    for sender in range(head, size):
        tail_costs = (tail_costs[:, None] + costs[sender]).reshape(-1, size, 2)
    levels_per_slack = LEVELS / (strengths[:, head:].sum(axis=1) + 1)
    levels = np.minimum(tail_costs * levels_per_slack[:, None], LEVELS - 1).astype(np.int8)
    # A neuron of the tail has its value from the tail state, so the other value is out of reach.
    levels[:, head:][tails[:, :, None] != (LOW, HIGH)] = LEVELS
    padded = np.full((2 * size, 1, max(64, len(tails))), LEVELS, np.int8)
    padded[:, 0, : len(tails)] = levels.reshape(len(tails), -1).T
    is_affordable = padded <= np.arange(LEVELS, dtype=np.int8)[:, None]
    return Constraints(
        costs=costs.reshape(size, 2, -1),
        weights=weights,
        strongest=(-strengths[:, :head]).argsort(axis=1),
        tail_costs=tail_costs.reshape(len(tails), -1),
        levels_per_slack=levels_per_slack,
        affordable=np.packbits(is_affordable, axis=2, bitorder="little").view("<u8"),
    )
