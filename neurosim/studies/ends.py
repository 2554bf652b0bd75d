"""Name the ends of runs, and classify them as memories, inverses, mixtures or spurious states."""

from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Flags, Ints, States
from neurosim.model.states import StateLike, Units, pattern_rows
from neurosim.results.logs import Packed

_STATES_IN_A_NAME = 4
_MIXTURE_CANDIDATES = 5
_NEAR_THE_MIDDLE = 0.01  # on the scale of spins

UNDECIDED = -1


def end_name(states: list[str]) -> str:
    """The name of an attractor: its states in sorted order, or the first two and a count."""
    states = sorted(states)
    if len(states) <= _STATES_IN_A_NAME:
        return "|".join(states)
    return f"{states[0]}|{states[1]}|and {len(states) - 2} more"


def distinct_rows(rows: Packed) -> tuple[Ints, Ints]:
    """The index at which each distinct row first occurs, and for every row which of those it is."""
    items: NDArray[Any] = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    if rows.shape[1] <= 8:  # integers sort many times faster than byte strings
        items = np.pad(rows, ((0, 0), (0, 8 - rows.shape[1]))).view(np.uint64).ravel()
    _, firsts, which = np.unique(items, return_index=True, return_inverse=True)
    return firsts, which


def decided_bits(units: Units, states: States) -> Bits:
    """The nearest bits, with `UNDECIDED` for graded values that are close to the middle.

    At a low gain, all values fade to the middle. Their signs may still spell a pattern, but that
    is not recall.
    """
    if states.dtype != float:
        return states
    is_decided = np.abs(units.spins(states)) > _NEAR_THE_MIDDLE
    return np.where(is_decided, units.nearest_bits(states), np.int8(UNDECIDED))


def by_nearness(overlaps: NDArray[Any]) -> Ints:
    """Sort the pattern numbers along the last axis, from the largest absolute overlap down.

    If a pattern and the inverse of another are equally near, the pattern comes first.
    """
    return np.lexsort((-overlaps, -np.abs(overlaps)))


def matches(states: Bits | Flags, patterns: Bits | Flags, allowed: float) -> Flags:
    """Whether each state counts as the pattern in the same row, with `allowed` wrong neurons.

    A count alone is not enough: a sparse pattern differs in few neurons from a state with every
    neuron off. So most of its high neurons must be right, and also most of its low neurons.
    """
    wrong = states != patterns
    is_match = np.count_nonzero(wrong, axis=1) <= allowed + 1e-9
    for value in (0, 1):
        group = patterns == value
        errors = np.count_nonzero(wrong & group, axis=1)
        is_match &= (errors == 0) | (2 * errors < np.count_nonzero(group, axis=1))
    return is_match


def classify(states: Bits, patterns: StateLike, tolerance: float) -> pd.DataFrame:
    """For each state: its kind, the nearest pattern, and its overlap with that pattern."""
    size = states.shape[1]
    stored, signs = 2 * pattern_rows("patterns", patterns, size) - 1, 2 * states - 1
    agreements = np.rint(signs.astype(float) @ stored.T.astype(float)).astype(np.int64)
    ranked, allowed = by_nearness(agreements), tolerance * size
    best = agreements[np.arange(len(ranked)), ranked[:, 0]]

    kinds = np.where(best > 0, "memory", "inverse").astype(object)
    nearest = (stored[ranked[:, 0]] > 0) == (best > 0)[:, None]
    others = np.flatnonzero(~matches(states, nearest, allowed))
    candidates = ranked[others, :_MIXTURE_CANDIDATES]
    kinds[others] = np.where(
        _is_mixture(states[others], stored, candidates, allowed), "mixture", "spurious"
    )
    return pd.DataFrame({"kind": kinds.tolist(), "pattern": ranked[:, 0], "overlap": best / size})


def _is_mixture(states: Bits, stored: Bits, candidates: Ints, allowed: float) -> Flags:
    """Whether each state is the majority of three or five of its nearest patterns or inverses."""
    found = np.zeros(len(states), bool)
    for count in (3, 5):
        for ranks in combinations(range(candidates.shape[1]), count):
            voters = [stored[candidates[:, rank]] for rank in ranks]
            for sides in product((1, -1), repeat=count):
                votes = sum(side * voter for side, voter in zip(sides, voters, strict=True))
                majority = np.greater(votes, 0)
                near = np.count_nonzero(majority != states, axis=1) <= allowed + 1e-9
                found[near] |= matches(states[near], majority[near], allowed)
    # The majority of sparse patterns is often blank, but a blank state recalls none of them.
    return found & (states != states[:, :1]).any(axis=1)
