"""Checks on the arguments that several plots take."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats, Ints
from neurosim.model.network import Network
from neurosim.model.states import StateLike, as_array, pattern_bits, show_shape
from neurosim.problems import TSP
from neurosim.results.run import Run

_LONGEST_NAME = 24


def caption(value: object) -> str:
    """A user's name or grid value, short enough to leave room for the plot."""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def number_text(value: float) -> str:
    """A weight or threshold to three digits, or as a simple fraction if only that is exact."""
    text, fraction = (
        f"{value + 0.0:.{3 if abs(value) < 1000 else 6}g}",
        Fraction(value).limit_denominator(20),
    )
    if float(text) != value == float(fraction):
        text = str(fraction)
    return text.replace("-", "\N{MINUS SIGN}")


def captions(name: str, given: Iterable[object] | None, count: int) -> list[str]:
    """A name for each of `count` things, by default its number."""
    if given is not None and (isinstance(given, str) or not np.iterable(given)):
        raise TypeError(f"{name} must be a list of names; got {checks.show(given)}")
    listed = list(map(caption, range(count) if given is None else given))
    if len(listed) != count:
        raise ValueError(f"{name} must hold {count:,} names; got {len(listed):,}")
    return listed


def named_patterns(
    patterns: StateLike | Mapping[str, StateLike], network: Network
) -> tuple[list[str], Bits]:
    if not isinstance(patterns, Mapping):
        rows = network._pattern_rows("patterns", patterns)
        return [f"pattern {k}" for k in range(len(rows))], rows
    each = [network._pattern_rows(f"patterns[{name!r}]", one) for name, one in patterns.items()]
    if {len(one) for one in each} != {1}:
        raise ValueError(
            f"a dict of patterns must have one pattern for each name; got {checks.show(patterns)}"
        )
    return list(map(str, patterns)), np.concatenate(each)


def city_places(problem: TSP) -> Floats:
    """The cities' coordinates, or else points with nearly their distances, by classical scaling."""
    if problem.coordinates is not None:
        return problem.coordinates
    distances = problem.distances.clip(max=problem.distances[problem.allowed].max())
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ (distances + distances.T) ** 2 @ centring / 8)
    return vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0))


def grey_levels(name: str, states: StateLike, limits: tuple[float, float] | None = None) -> Any:
    """Values on a scale from 0 for white to 1 for black. Two-state values become bits."""
    values = as_array(name, states)
    if not values.ndim or not values.size:
        raise ValueError(f"{name} must hold at least one value in a list; got {show_shape(values)}")
    if limits is None:
        if np.isin(values, (-1, 1)).all() or np.isin(values, (0, 1)).all():
            return pattern_bits(name, values)[0]
        reach = max(1, np.abs(checks.numbers_within(name, values)).max())
        limits = -reach * (values.min() < 0), reach
    low, high = check_limits(limits)
    return ((checks.numbers_within(name, values.astype(float)) - low) / (high - low)).clip(0, 1)


def check_limits(limits: tuple[float, float]) -> Floats:
    scale = checks.numbers_within("limits", limits)
    if scale.shape != (2,) or scale[0] >= scale[1]:
        raise ValueError(f"limits must be a low and a high; got {checks.show(limits)}")
    return scale


def limits_of(run: Run) -> tuple[float, float] | None:
    """The values of a graded run do not tell its units, so its pictures need these."""
    return (run.network._coding.low, 1) if run._population.is_graded else None


def visited_states(network: Network, walk: Run | Sequence[StateLike]) -> list[str]:
    if isinstance(walk, Run):
        if walk._population.is_graded:
            raise ValueError(
                "walk must be a run of two-state neurons, because this plot has no place for the "
                "states of graded neurons. ns.plot.energy and ns.plot.raster draw such a run"
            )
        if walk._changes:
            raise ValueError(
                "walk must be a run without set_weights or set_thresholds, because this plot shows "
                "the energies of one network. ns.plot.energy draws such a run. To draw its states "
                "here all the same, pass walk=run.states()"
            )
        return network._coding.strings(network._rows("walk", walk.states().to_numpy())[0])
    return network._coding.strings(network._rows("walk", np.asarray(walk))[0])


def indices(name: str, values: object, least: int, count: int) -> Ints:
    """A flat list of whole numbers from `least` up to but not including `count`."""
    array = checks.numbers_within(name, values, least=least, most=count - 1)
    if array.ndim != 1 or (array % 1).any():
        raise ValueError(f"{name} must be a flat list of whole numbers; got {checks.show(values)}")
    return array.astype(np.int64)


def columns_of(table: pd.DataFrame, source: str, **wanted: str) -> list["pd.Series[Any]"]:
    """The columns that these arguments name."""
    if checks.instance("table", table, pd.DataFrame, f"that of {source}").empty:
        raise ValueError(f"table must have at least one row, as that of {source} has; got none")
    return [table[checks.choice(role, name, list(table.columns))] for role, name in wanted.items()]
