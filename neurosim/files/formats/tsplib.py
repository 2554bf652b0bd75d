"""G. Reinelt's TSPLIB format, for symmetric and asymmetric tours."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats
from neurosim._support.checks import show
from neurosim.files.contents import Array, numbered
from neurosim.files.geometry import central_angles, euclidean, offsets
from neurosim.files.limits import MAX_CITIES, check_limit
from neurosim.files.options import Options
from neurosim.files.source import Source
from neurosim.files.tables.numerals import read_number

_SIGN = re.compile(r"\s*(DIMENSION\s*:\s*\d+\s*$|EDGE_WEIGHT_TYPE\b|\w+_SECTION\b)", re.I)
_KEYWORD = re.compile(r"([A-Z_]{3,})\s*:?\s*(.*)", re.I)
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")


def _nearest(values: Floats) -> Floats:
    """TSPLIB rounds a half up. NumPy would round it to the even neighbour."""
    return np.floor(values + 0.5)


def _degrees(points: Floats) -> Floats:
    """38.24 is 38 degrees and 24 minutes."""
    return np.trunc(points) + (points - np.trunc(points)) * 5 / 3


def _geographical(points: Floats) -> Floats:
    # The published optima were computed with this short value of pi, and this radius.
    return np.floor(6378.388 * central_angles(*(3.141592 * _degrees(points) / 180).T) + 1)


_NORMS: dict[str, Callable[[Floats], Floats]] = {
    "EUC": lambda points: _nearest(euclidean(points)),
    "MAN": lambda points: _nearest(offsets(points).sum(axis=2)),
    "MAX": lambda points: _nearest(offsets(points).max(axis=2)),
}
_METRICS: dict[str, Callable[[Floats], Floats]] = {
    **{f"{name}_{axes}D": norm for name, norm in _NORMS.items() for axes in (2, 3)},
    "CEIL_2D": lambda points: np.ceil(euclidean(points)),
    "ATT": lambda points: np.ceil(np.sqrt((offsets(points) ** 2).sum(axis=2) / 10)),
    "GEO": _geographical,
}
# One triangle read by columns lists the same distances as the other triangle read by rows.
_TRIANGLES = {
    f"{half}{diagonal}_{order}": ((half == "UPPER") == (order == "ROW"), bool(diagonal))
    for half in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for order in ("ROW", "COL")
}


class _Entry(NamedTuple):
    line: int
    value: str
    data: list[tuple[int, str]]  # a section's lines, with their numbers


class _Entries(dict[str, _Entry]):
    def __missing__(self, keyword: str) -> _Entry:
        raise ValueError(f"this TSPLIB file has no {keyword}. Is it cut short?")

    def choice(self, keyword: str, choices: Collection[str]) -> str:
        line, value, _ = self[keyword]
        if (word := re.split(r"[\s(]", value.upper())[0]) not in choices:
            raise ValueError(
                f"line {line} gives the {keyword} {show(value)}, but only these are read: "
                + ", ".join(choices)
            )
        return word

    def numbers(self, section: str, count: int, reason: str) -> Floats:
        start, _, data = self[section]
        words = [word for _, text in data for word in text.split()]
        # No number in this format has a thousands separator.
        values = np.array([read_number(word.replace(",", ".")) for word in words])
        if (wrong := np.flatnonzero(np.isnan(values))).size:
            raise ValueError(f"{self.describe(section, wrong[0])}, which is not a finite number")
        if len(values) != count:
            raise ValueError(
                f"the {section} from line {start} has {len(values):,} numbers, but {reason} needs "
                f"{count:,}. " + ("Is it cut short?" if len(values) < count else "Check the header")
            )
        return values

    def describe(self, section: str, index: int) -> str:
        words = [(line, word) for line, text in self[section].data for word in text.split()]
        return f"line {words[index][0]} holds {show(words[index][1])}"


def recognises(source: Source) -> bool:
    return source.kind != "patterns" and any(map(_SIGN.match, source.lines[:100]))


def read(source: Source, options: Options) -> Array:
    entries = _entries(source.lines)
    if "TYPE" in entries:
        entries.choice("TYPE", ("TSP", "ATSP"))
    line, dimension, _ = entries["DIMENSION"]
    if not re.fullmatch("0*[1-9][0-9]{0,17}", dimension):
        raise ValueError(f"line {line} must give the number of cities; got {show(dimension)}")
    check_limit(size := int(dimension), MAX_CITIES, "cities")
    metric = entries.choice("EDGE_WEIGHT_TYPE", [*_METRICS, "EXPLICIT"])
    for keyword, entry in entries.items():
        if keyword.endswith("_SECTION") and keyword not in _SECTIONS:
            raise ValueError(
                f"line {entry.line} begins a {keyword}, but only plain tours through all cities "
                "are solved. Remove the section to solve that problem"
            )

    names, points = numbered(size), None
    if metric != "EXPLICIT" or "NODE_COORD_SECTION" in entries:
        kind = entries["NODE_COORD_TYPE"].value.upper() if "NODE_COORD_TYPE" in entries else ""
        axes = 3 if metric.endswith("3D") or (metric, kind) == ("EXPLICIT", "THREED_COORDS") else 2
        names, points = _nodes(entries, "NODE_COORD_SECTION", size, axes)
    if points is None or metric == "EXPLICIT":
        distances = _explicit(entries, size)
    else:
        distances = _METRICS[metric](points)
    np.fill_diagonal(distances, 0)
    if "DISPLAY_DATA_SECTION" in entries:
        points = _nodes(entries, "DISPLAY_DATA_SECTION", size, 2)[1]
    elif points is not None:
        points = _degrees(points[:, ::-1]) if metric == "GEO" else points[:, :2]
    return Array(distances, f"a TSPLIB file with {metric} distances", names, names, points)


def _entries(lines: list[str]) -> _Entries:
    entries, data = _Entries(), None
    for number, text in enumerate(map(str.strip, lines), 1):
        if not text or text.startswith(("#", "%", "//")):
            continue
        match = _KEYWORD.fullmatch(text)
        keyword = match[1].upper() if match else ""
        is_section = keyword.endswith("_SECTION")
        if keyword == "EOF":
            data = None
        elif match and (is_section or data is None or ":" in text):
            if keyword in entries and (is_section or _SIGN.match(text)):
                raise ValueError(f"line {number} repeats {keyword}. Keep one problem to a file")
            data = [(number, match[2])] if is_section else None
            entries[keyword] = _Entry(number, match[2], data or [])
        elif data is not None:
            data.append((number, text))
        elif not any(map(str.isalpha, text)) and any(map(str.isdigit, text)):
            raise ValueError(
                f"line {number} holds {show(text)} outside any section, such as {_SECTIONS[0]}"
            )
    return entries


def _nodes(entries: _Entries, section: str, size: int, axes: int) -> tuple[tuple[str, ...], Floats]:
    """The nodes' numbers and coordinates, in the order of the numbers."""
    reason = f"a DIMENSION of {size}, with a number and {axes} coordinates each,"
    rows = entries.numbers(section, size * (axes + 1), reason).reshape(size, -1)
    ids, first = np.unique(rows[:, 0], return_index=True)
    wrong = (rows[:, 0] % 1 != 0) | ~np.isin(np.arange(size), first)
    if wrong.any():
        place = entries.describe(section, int(wrong.argmax()) * (axes + 1))
        raise ValueError(f"{place}, but each node needs a whole number of its own")
    return tuple(f"{number:.0f}" for number in ids), rows[first, 1:]


def _explicit(entries: _Entries, size: int) -> Floats:
    layout = entries.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    listed = np.ones((size, size), bool)
    if layout in _TRIANGLES:
        is_upper, has_diagonal = _TRIANGLES[layout]
        listed = np.tri(size, k=has_diagonal - 1, dtype=bool)
        listed = listed.T if is_upper else listed
    distances = np.zeros((size, size))
    reason = f"{layout} with a DIMENSION of {size}"
    distances[listed] = entries.numbers("EDGE_WEIGHT_SECTION", int(listed.sum()), reason)
    return np.where(listed, distances, distances.T)
