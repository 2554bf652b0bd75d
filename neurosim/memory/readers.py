"""Patterns from files."""

import math
import os
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Flags
from neurosim.files.text import read_lines
from neurosim.memory import pictures, tables, text_art
from neurosim.model.network import picture_shape
from neurosim.model.states import SPIN, State, pattern_bits
from neurosim.results.storage import PathLike

EXAMPLES = Path(__file__).with_name("shapes.txt")
MAX_FILE_BYTES = 50_000_000

_NOT_PATTERNS = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|(readme|licen[cs]e|copying)(\..*)?|.*\.md",
    re.IGNORECASE,
)


def read_patterns(
    path: PathLike | Iterable[PathLike],
    *,
    shape: Sequence[int] | None = None,
    invert: bool = False,
    threshold: float | None = None,
) -> State:
    """Read a file, a folder or a list of them as an array of -1 and +1, patterns first.

    Marks in text art and dark pixels are +1, and they give (P, rows, columns). A table (CSV, or
    with other separators) gives (P, N): a pattern per row, of -1/1 or 0/1, whose titles, headers
    and names are skipped. An .npy file gives its own shape.

    Parameters
    ----------
    shape : (rows, columns), optional
        The shape of one pattern. It resizes pictures, folds flat rows into pictures, and settles
        files that can be read in two ways.
    invert : bool
        Swap -1 and +1, as for light ink on a dark ground.
    threshold : number, optional
        The lightness, from 0 for black to 1 for white, below which a pixel is dark. By default it
        is halfway between each picture's darkest and lightest, or 0.5 if the picture is flat.
    """
    wanted, invert = None if shape is None else picture_shape(shape), checks.flag("invert", invert)
    if threshold is not None:
        threshold = checks.number("threshold", threshold, least=0, most=1)
    parts: list[Flags] = []
    for file in (files := _files(path)):
        try:
            if pictures.SUFFIXES.fullmatch(file.suffix):
                parts.append(pictures.read(file, wanted, threshold, invert))
            else:
                parts.append(_fold(_read_marks(file, wanted), wanted) != invert)
            if parts[-1].shape[1:] != parts[0].shape[1:]:
                raise ValueError(
                    f"its patterns have the shape {parts[-1].shape[1:]}, but {files[0].name} has "
                    f"{parts[0].shape[1:]}. Give one shape, to which pictures are resized"
                )
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    is_grid = (
        part.ndim == 2 and 1 < len(part) >= part.shape[1] / tables.WIDEST_PICTURE for part in parts
    )
    if wanted is None and len(parts) > 1 and all(is_grid):
        raise ValueError(
            f"{files[0]} and the other files may each be one picture, or hold a pattern per row. "
            f"Say which with the shape {parts[0].shape} or {parts[0].shape[1:]}"
        )
    return SPIN.values(np.concatenate(parts).view(np.int8))


def _files(path: Any) -> list[Path]:
    places = [path] if isinstance(path, str | os.PathLike) or not np.iterable(path) else path
    if files := [file for place in places for file in _inside(Path(place).expanduser(), ())]:
        return files
    raise ValueError(f"there are no files of patterns in {path}")


def _inside(place: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    elif place.resolve() not in above:  # a link can lead back up
        for entry in sorted(place.iterdir(), key=_counting):
            if not _NOT_PATTERNS.fullmatch(entry.name):
                yield from _inside(entry, (*above, place.resolve()))


def _counting(name: Path) -> list[int | str]:
    """Sorts 2.png before 10.png."""
    parts = re.split("([0-9]+)", name.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _read_marks(file: Path, shape: tuple[int, ...] | None) -> Flags:
    if (size := file.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(f"a file of patterns may have {MAX_FILE_BYTES:,} bytes; this has {size:,}")
    if file.suffix.lower() == ".npy":
        return _read_array(file, shape)
    lines = read_lines(
        file, ", or if it is a picture or an array, end its name in .png, .jpg, .pgm or .npy"
    )
    separator = tables.find_separator(lines)
    return tables.parse(lines, separator, shape) if separator else text_art.parse(lines, shape)


def _read_array(file: Path, shape: tuple[int, ...] | None) -> Flags:
    try:
        # Mapping it refuses pickles, and a header that promises more than the file holds.
        array = np.lib.format.open_memmap(file, "r")
    except (ValueError, SyntaxError, tokenize.TokenError) as error:
        raise ValueError(f"this array cannot be read: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array must hold numbers or bools; got {array.dtype}")
    marks = pattern_bits("the array", array)[0] == 1
    if marks.ndim in (2, 4) and marks.shape[-1] == 1:  # a column, or pictures with one channel
        marks = marks[..., 0]
    if marks.ndim > 3:
        raise ValueError(f"the array must hold rows or pictures, patterns first; got {marks.shape}")
    return marks[None] if marks.ndim == 1 or marks.shape == shape else marks


def example_patterns() -> State:
    """Five pictures of 12 x 12, drawn for neurosim so that Hebb's rule can hold them all."""
    return read_patterns(EXAMPLES)


def _fold(marks: Flags, shape: tuple[int, ...] | None) -> Flags:
    if shape is None or shape == marks.shape[1:]:
        return marks
    size, is_flat = math.prod(shape), len(shape) == 1 or marks[0].size == marks.shape[-1]
    if is_flat and size in (marks.shape[-1], marks[0].size):
        return marks.reshape(-1, *shape)
    raise ValueError(
        f"its patterns have {' x '.join(map(str, marks.shape[1:]))} values, which does not fit the "
        f"shape {shape}. Only picture files are resized"
    )
