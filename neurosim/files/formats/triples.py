"""Lines of `i j value`, which Gset, DIMACS, qbsolv, COO and bqp files have in common."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from neurosim._support.arrays import Floats
from neurosim._support.checks import show
from neurosim.files.contents import Entries, Indices, from_library, numbered
from neurosim.files.limits import MAX_EDGES, MAX_VERTICES, check_limit
from neurosim.files.source import Source
from neurosim.files.tables.numerals import LARGEST, read_number

Line = tuple[int, str]  # its number, from 1, and its text


def data_lines(source: Source, comments: str, most: int | None = None) -> list[Line]:
    """The lines that are not empty, and do not begin with one of the characters in `comments`."""
    lines = enumerate(map(str.strip, source.lines), 1)
    return list(islice((line for line in lines if line[1] and line[1][0] not in comments), most))


def whole_numbers(line: Line, count: int, form: str) -> list[int]:
    """The last `count` words of a line, which must have as many words as `form` has."""
    words = line[1].split()
    if len(words) != len(form.split()) or not all(map(str.isdecimal, words[-count:])):
        raise ValueError(f"line {line[0]} must have the form '{form}'; got {show(line[1])}")
    return [int(word[:18]) for word in words[-count:]]


def check_counts(line: int, size: float, promised: float, found: int, things: str) -> None:
    check_limit(size, MAX_VERTICES, "vertices" if things == "edges" else "variables")
    check_limit(promised, MAX_EDGES, things)
    if promised != found:
        raise ValueError(
            f"line {line} promises {promised:,.0f} {things}, but {found:,} follow."
            + " Is it cut short?" * (found < promised)
        )


def parse(lines: Sequence[Line], widths: tuple[int, ...] = (3,)) -> tuple[Floats, Indices]:
    """A row of three numbers for each line, and the lines' numbers. An absent value is 1."""
    rows = np.ones((len(lines), 3))
    numbers = np.array([number for number, _ in lines], np.intp)
    with suppress(ValueError):  # the loop below is slower, but can say which line is wrong
        table = np.loadtxt([text for _, text in lines], ndmin=2, comments=None) if lines else rows
        if table.shape[1] in widths and (np.abs(table) <= LARGEST).all():
            rows[:, : table.shape[1]] = table
            return rows, numbers
    for row, (number, text) in zip(rows, lines, strict=True):
        values = [read_number(word.replace(",", "?")) for word in text.split()]
        if len(values) not in widths or np.isnan(values).any():
            raise ValueError(f"line {number} must hold two indices and a value; got {show(text)}")
        row[: len(values)] = values
    return rows, numbers


def entries(rows: Floats, lines: Indices, size: int, origin: str, first: int = 1) -> Entries:
    """The entries of a square matrix whose rows and columns are numbered from `first`."""
    pairs = rows[:, :2] - first
    if (wrong := np.argwhere((pairs < 0) | (pairs >= size) | (pairs % 1 != 0))).size:
        row, column = wrong[0]
        raise ValueError(
            f"line {lines[row]} holds the index {rows[row, column]:.12g}, but the indices are "
            f"whole numbers from {first} to {first + size - 1}"
        )
    if not size:
        raise ValueError("it has no vertices or variables")
    names = numbered(size, first)
    return Entries(pairs.astype(np.intp), rows[:, 2], (size, size), origin, names, names, lines)


def symmetric_qubo(triangle: Entries, *, maximize: bool) -> Entries:
    """OR-Library, Biq Mac and MQLib list one triangle of a symmetric Q, so a pair counts twice."""
    whole = from_library(triangle.symmetric(), triangle.origin)
    assert isinstance(whole, Entries)
    return replace(whole, maximize=maximize)


def check_kind(terms: Entries, source: Source) -> None:
    """A graph has no place for the linear terms of a quadratic function."""
    is_linear = (terms.pairs[:, 0] == terms.pairs[:, 1]) & (terms.values != 0)
    if source.kind in ("graph", "cities") and is_linear.any():
        raise ValueError(
            f"it is {terms.origin} with linear terms, which a graph cannot hold. Read it as a QUBO"
        )
