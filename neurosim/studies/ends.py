"""Names for the ends of runs, and what they have to do with stored patterns."""

from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim._support.arrays import Bits, Flags, Ints
from neurosim.model.states import StateLike, pattern_rows
from neurosim.results.logs import Packed

_STATES_IN_A_NAME = 4
_MIXTURE_CANDIDATES = 5


def end_name(states: list[str]) -> str:
    """An attractor's name: its states in sorted order, or the first few and a count."""
    states = sorted(states)
    if len(states) <= _STATES_IN_A_NAME:
        return "|".join(states)
    return f"{states[0]}|{states[1]}|and {len(states) - 2} more"


def distinct_rows(rows: Packed) -> tuple[Ints, Ints]:
    """Where each different row first occurs, and which of them every row is."""
    items: NDArray[Any] = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    if rows.shape[1] <= 8:  # numbers sort many times faster
        items = np.pad(rows, ((0, 0), (0, 8 - rows.shape[1]))).view(np.uint64).ravel()
    _, firsts, which = np.unique(items, return_index=True, return_inverse=True)
    return firsts, which


def by_nearness(overlaps: NDArray[Any]) -> Ints:
    """Pattern numbers along the last axis. A pattern comes before an equally near inverse."""
    return np.lexsort((-overlaps, -np.abs(overlaps)))


def classify(states: Bits, patterns: StateLike, tolerance: float) -> pd.DataFrame:
    """For each state: its kind, the nearest pattern, and its overlap with that."""
    size = states.shape[1]
    stored, signs = 2 * pattern_rows("patterns", patterns, size) - 1, 2 * states - 1
    agreements = np.rint(signs.astype(float) @ stored.T.astype(float)).astype(np.int64)
    ranked, allowed = by_nearness(agreements), int(tolerance * size + 1e-9)
    best = agreements[np.arange(len(ranked)), ranked[:, 0]]

    kinds = np.where(best > 0, "memory", "inverse").astype(object)
    others = np.flatnonzero(size - np.abs(best) > 2 * allowed)
    nearest = ranked[others, :_MIXTURE_CANDIDATES]
    kinds[others] = np.where(
        _is_mixture(signs[others], stored, nearest, allowed), "mixture", "spurious"
    )
    return pd.DataFrame({"kind": kinds.tolist(), "pattern": ranked[:, 0], "overlap": best / size})


def _is_mixture(signs: Bits, stored: Bits, nearest: Ints, allowed: int) -> Flags:
    """Whether each state is the majority of three or five of its nearest patterns or inverses."""
    found = np.zeros(len(signs), bool)
    for count in (3, 5):
        for ranks in combinations(range(nearest.shape[1]), count):
            # Times the state, a voter is +1 where it agrees with it.
            voters = [stored[nearest[:, rank]] * signs for rank in ranks]
            for sides in product((1, -1), repeat=count):
                votes = sum(side * voter for side, voter in zip(sides, voters, strict=True))
                found |= np.count_nonzero(np.less(votes, 0), axis=1) <= allowed
    return found
