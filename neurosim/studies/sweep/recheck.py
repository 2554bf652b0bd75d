"""Which stored calls to compute again, and how to tell that their results have changed."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neurosim.studies.sweep.call_file import Result, as_frame

_QUICK = 1.0  # seconds
_ROUNDING = 1e-9  # relative; another machine may add up the same numbers in another order

# These tell how or when a call ran. Two calls in a row may agree on them, as on a rounded duration
# or the day's date, so repeating a call would not show that they vary.
_ABOUT_THE_CALL = re.compile(
    r"(^|[\W_])(elapsed|seconds|secs|runtime|wall_?time|cpu_?time|timestamp|date|host|hostname|pid"
    r"|worker)($|[\W_])",
    re.IGNORECASE,
)


def choose_calls(seconds: Mapping[int, float]) -> set[int]:
    """The first and the last of the cheap calls, given the duration of each by its place.

    Those two differ in the most parameters, so a change is least likely to miss both.
    """
    limit = max([_QUICK, *(2 * time for time in sorted(seconds.values())[:2])])
    cheap = sorted(place for place, time in seconds.items() if time <= limit)
    return {*cheap[:1], *cheap[-1:]}


def differing_columns(first: Result, second: Result) -> set[str]:
    one, other = as_frame(first), as_frame(second)
    return {
        name
        for name in {*one.columns, *other.columns}
        if not _ABOUT_THE_CALL.search(name)
        and not (name in one and name in other and _same(one[name].array, other[name].array))
    }


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    if isinstance(first, set) and isinstance(second, set):
        return first == second
    lists = list(map(pd.api.types.is_list_like, (first, second)))
    if any(lists):
        return all(lists) and len(first) == len(second) and all(map(_same, first, second))
    if pd.isna(first) or pd.isna(second):
        return bool(pd.isna(first) and pd.isna(second))
    if isinstance(first, float | np.floating) and isinstance(second, float | np.floating):
        return math.isclose(first, second, rel_tol=_ROUNDING)
    return bool(first == second)
