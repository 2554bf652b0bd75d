"""Chooses a file's format, and reads the file in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, TypeAlias

import pandas as pd

from neurosim._support import checks
from neurosim.files.contents import Array, Entries, Kind, in_full
from neurosim.files.formats import (
    bqp,
    coo,
    dimacs,
    excel,
    gset,
    idx,
    matlab,
    matrix_market,
    npy,
    npz,
    or_library,
    pictures,
    qbsolv,
    text_art,
    tsplib,
)
from neurosim.files.limits import MAX_BYTES, MAX_CELLS, MAX_SPARSE_BYTES, check_limit
from neurosim.files.options import Options
from neurosim.files.source import Source, read_source
from neurosim.files.tables import frames, layouts, text
from neurosim.files.tables.sheet import Sheet
from neurosim.results.storage import PathLike

Readable: TypeAlias = PathLike | pd.DataFrame
Content: TypeAlias = Array | Entries | Sheet


class Format(NamedTuple):
    module: ModuleType
    has_items: bool = False  # whether a file may hold several arrays, sheets or problems
    has_layouts: bool = False  # whether its numbers may be a matrix, pairs or coordinates
    # Some formats have no signature. Their layout is trusted only where they are the custom.
    guessed_for: tuple[Kind, ...] = ()


# The first format that recognises a file reads it. Any other text is a table.
_BINARY = {
    "npy": Format(npy, has_layouts=True),
    "xlsx": Format(excel, has_items=True, has_layouts=True),
    "npz": Format(npz, has_items=True, has_layouts=True),
    "mat": Format(matlab, has_items=True, has_layouts=True),
    "picture": Format(pictures),
    "idx": Format(idx, has_layouts=True),
}
_TEXT = {
    "matrix-market": Format(matrix_market, has_layouts=True),
    "qbsolv": Format(qbsolv),
    "dimacs": Format(dimacs),
    "coo": Format(coo),
    "tsplib": Format(tsplib),
    "bqp": Format(bqp, has_items=True, guessed_for=("qubo",)),
    "gset": Format(gset, guessed_for=("graph", "qubo", "cities")),
    "or-library": Format(or_library, guessed_for=("costs",)),
    "text-art": Format(text_art, guessed_for=("patterns",)),
}
FORMATS = _BINARY | _TEXT

# The user can also give one of these as the format. They say what a table or an array holds.
LAYOUTS: dict[Kind, tuple[str, ...]] = {
    "cities": ("matrix", "pairs", "pivoted", "coordinates"),
    "costs": ("matrix", "pairs"),
    "graph": ("matrix", "pairs", "pivoted"),
    "qubo": ("matrix", "pairs", "pivoted"),
    "patterns": ("table",),
}
_ONLY_PATTERNS = ("picture", "text-art")


@contextmanager
def loaded(given: Readable, kind: Kind, options: Options) -> Iterator[tuple[Content, Options]]:
    """The content of a file or a DataFrame, and the options with what the format has settled.

    An error inside the `with` block gets the file's name in front.
    """
    if options.format is not None:
        names = [name for name in FORMATS if kind == "patterns" or name not in _ONLY_PATTERNS]
        checks.choice("format", options.format, [*LAYOUTS[kind], *names])
    place = "the DataFrame" if isinstance(given, pd.DataFrame) else Path(given).expanduser()
    content: Content
    try:
        if isinstance(given, pd.DataFrame):
            unusable = ["item", "format"] if options.format in FORMATS else ["item"]
            options.refuse(*unusable, because="it is not a file")
            content, options = frames.read(given, options, is_square=kind != "costs")
        else:
            content, options = _read(Path(place), kind, options)
        if isinstance(content, Sheet):
            content = content.with_decimal_mark(options.decimal)
        yield content, options
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


@contextmanager
def loaded_problem(given: Readable, kind: Kind, options: Options) -> Iterator[Array | Entries]:
    """As `loaded`, but it also finds the data in a table."""
    with loaded(given, kind, options) as (content, options):
        if isinstance(content, Sheet):
            content = layouts.read(content, kind, options)
        else:
            options.refuse("metric", because="it gives the distances themselves")
        rows, columns = content.shape
        if kind != "costs" and rows != columns:
            raise ValueError(f"the matrix must be square, but it has {rows} rows of {columns}")
        yield content


def _read(file: Path, kind: Kind, options: Options) -> tuple[Content, Options]:
    most_bytes = MAX_SPARSE_BYTES if kind in ("graph", "qubo") else MAX_BYTES
    is_picture = kind == "patterns" and bool(re.fullmatch(pictures.SUFFIXES, file.suffix.lower()))
    source = read_source(file, kind, most_bytes, any_size=is_picture)
    chosen = FORMATS.get(options.format or "") or _recognise(source, options)
    if not (chosen and chosen.has_items):
        options.refuse("item", because="this format holds only one")
    if chosen is None:  # in a drawing, the empty rows and columns matter
        return text.split(source.lines) if kind == "patterns" else source.table, options
    content = chosen.module.read(source, options)
    if options.format in FORMATS:  # that is settled, and says nothing about the layout
        options = replace(options, format=None)
    if isinstance(content, Sheet):
        return content, options
    if not chosen.has_layouts or options.format in ("pivoted", "table"):
        options.refuse("format", because=f"it is {content.origin}")
    options.refuse(
        "header", "name_column", "decimal", because=f"it is {content.origin}, not a table"
    )
    return (content, options) if kind == "patterns" else _as_table(content, kind, options)


def _recognise(source: Source, options: Options) -> Format | None:
    for candidate in _BINARY.values():
        if candidate.module.recognises(source):
            return candidate
    if source.is_binary:
        raise ValueError(
            "this is a binary file in a format that cannot be read. The binary formats are "
            ".npy, .npz, MATLAB .mat, Excel .xlsx, IDX and, for patterns, pictures. The others "
            "are text, such as CSV. Any of them may be gzipped"
        )
    is_table = {options.format, options.header, options.name_column, options.decimal} != {None}
    for candidate in _TEXT.values():
        may_be = not candidate.guessed_for or (
            source.kind in candidate.guessed_for and not is_table
        )
        if may_be and candidate.module.recognises(source):
            return candidate
    return None


def _as_table(content: Array | Entries, kind: Kind, options: Options) -> tuple[Content, Options]:
    """A narrow array may list points or pairs, so it is read as a table without a header."""
    if options.format == "coordinates":
        content = in_full(content)
    if isinstance(content, Entries):
        return content, options
    if content.values.ndim != 2 or not content.values.size:
        raise ValueError(f"the array must have rows and columns; got shape {content.values.shape}")
    is_narrow = content.values.shape[1] <= 3 and not content.rows and options.format != "matrix"
    if not (is_narrow or options.format in ("pairs", "coordinates")):
        return content, options
    check_limit(content.values.size, MAX_CELLS, "cells")
    sheet = frames.sheet_of(content.values.tolist(), content.origin)
    return sheet, replace(options, header=False, name_column=None if kind == "cities" else False)
