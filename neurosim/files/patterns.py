"""Patterns: from files, and from folders of files."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Flags
from neurosim.files.contents import Array, Indices, in_full
from neurosim.files.formats import idx, pictures, text_art
from neurosim.files.limits import MAX_PIXELS, shape_that_fits
from neurosim.files.loading import loaded
from neurosim.files.options import Options
from neurosim.files.tables import pixels
from neurosim.files.tables.sheet import Sheet
from neurosim.files.wording import ambiguous, counted, option
from neurosim.model.network import picture_shape
from neurosim.model.states import SPIN, State, pattern_bits
from neurosim.results.storage import MANIFEST, PathLike

RECALL_FIGURE = "recall.png"  # which `neurosim recall` saves beside its runs

_PHOTOGRAPH_PIXELS = 256 * 256
_WIDEST_PICTURE = 6  # times its height; a wider grid holds a pattern in each row
_NOT_PATTERNS = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|(readme|licen[cs]e|copying)(\..*)?|.*\.(md|html)|~\$.*",
    re.IGNORECASE,
)


class Patterns(NamedTuple):
    values: State
    description: str  # says what was read, and how to get another likely reading
    files: list[Path]


def read_patterns(
    path: PathLike | Iterable[PathLike],
    *,
    shape: Sequence[int] | None = None,
    invert: bool = False,
    threshold: float | None = None,
    format: str | None = None,
    item: str | int | None = None,
    header: bool | None = None,
    name_column: str | int | None = None,
) -> State:
    """Read a file, a folder or a list of them as an array of -1 and +1, patterns first.

    A dark pixel of a picture is +1, and so is a mark in text art. A table or an array holds -1
    and 1, or 0 and 1. The titles, header and labels of a table are skipped.

    Parameters
    ----------
    path : path, or list of paths
        Pictures, text art, tables (CSV or .xlsx), or arrays (.npy, .npz, .mat, IDX or Matrix
        Market). Any of them may be gzipped. A folder is read with its subfolders.
    shape : (rows, columns) or (N,), optional
        The shape of one pattern. It resizes pictures, folds flat rows into pictures, and splits
        one long line into several patterns.
    invert : bool
        Swap -1 and +1. Use it for light ink on a dark ground.
    threshold : float, optional
        A pixel is dark if its lightness, from 0 for black to 1 for white, is below this. By
        default it is halfway between each picture's darkest and lightest pixel, or 0.5 if the
        picture has almost no contrast. It is refused if none of the files is a picture.
    format : str, optional
        Such as "table" or "text-art". By default the file's content decides.
    item : str or int, optional
        Which array or sheet to read, if the file has several: its name, or its number from 1.
    header : bool, optional
        Whether the first row of a table holds titles.
    name_column : str, int or False, optional
        The column of a table that holds labels: its title, or its number from 1. False means
        that every column holds pixels.

    Returns
    -------
    ndarray
        Of shape (patterns, rows, columns) for pictures, and (patterns, N) for rows of a table.

    Examples
    --------
    >>> np.savetxt("two.csv", [[1, 0, 0, 1], [1, 1, 0, 0]], fmt="%d", delimiter=",")
    >>> ns.read_patterns("two.csv").tolist()
    [[1, -1, -1, 1], [1, 1, -1, -1]]
    >>> ns.read_patterns("two.csv", shape=(2, 2)).shape
    (2, 2, 2)
    """
    table_options: Any = {
        "format": format,
        "item": item,
        "header": header,
        "name_column": name_column,
    }
    return load(path, shape=shape, invert=invert, threshold=threshold, **table_options).values


def load(
    path: Any,
    *,
    shape: Any = None,
    invert: bool = False,
    threshold: float | None = None,
    **others: Any,
) -> Patterns:
    """Does the work of `read_patterns`, and also says what it has read."""
    if threshold is not None:
        threshold = checks.number("threshold", threshold, least=0, most=1)
    shape = None if shape is None else picture_shape(shape)
    options = Options(
        shape=shape, invert=checks.flag("invert", invert), threshold=threshold, **others
    )
    files, parts = _files(path), list[Array]()
    for file in files:
        with loaded(file, "patterns", options) as (content, _):
            part = (
                _from_table(content, options)
                if isinstance(content, Sheet)
                else _from_array(in_full(content), shape)
            )
            parts.append(replace(part, values=_fold(part.values, shape)))
            if parts[-1].shape[1:] != parts[0].shape[1:]:
                advice = f". Pictures can be resized, as by {option('shape', parts[0].shape[1:])}"
                raise ValueError(
                    f"its patterns have the shape {parts[-1].shape[1:]}, but {files[0].name} has "
                    f"{parts[0].shape[1:]}{advice * (parts[0].values.ndim == 3)}"
                )
    if not any(part.origin in (pictures.ORIGIN, idx.ORIGIN) for part in parts):
        options.refuse("threshold", because=f"{files[0]} is {parts[0].origin}, without grey levels")
    if shape is None and len(parts) > 1 and all(_may_be_a_picture(part.shape) for part in parts):
        doubt = f"{files[0]} and the other files may each be one picture, or hold a pattern per row"
        raise _pictures_or_rows(doubt, *parts[0].shape)
    marks = np.concatenate([part.values for part in parts]) != options.invert
    origin = parts[0].origin if len(files) == 1 else counted(len(files), "file")
    return Patterns(SPIN.values(marks.view(np.int8)), _describe(marks.shape, origin, shape), files)


def shape_for_photographs(path: Any) -> tuple[int, ...] | None:
    """A shape for pictures that are too large to be patterns, or are large and differ in size.

    It has the proportions of most of them. For any other files it is None.
    """
    shapes = Counter(map(pictures.shape_of, _files(path)))
    if None in shapes:
        return None
    largest = max(math.prod(shape or ()) for shape in shapes)
    if largest <= (MAX_PIXELS if len(shapes) == 1 else _PHOTOGRAPH_PIXELS):
        return None
    return shape_that_fits(shapes.most_common(1)[0][0] or (), _PHOTOGRAPH_PIXELS)


def _describe(found: tuple[int, ...], origin: str, shape: tuple[int, ...] | None) -> str:
    size = " x ".join(map(str, found[1:]))
    text = f"{counted(found[0], 'pattern')} of {size} pixels, from {origin}"
    if len(found) > 2 or shape:
        return f"{text}."
    side = max(side for side in range(1, math.isqrt(found[1]) + 1) if found[1] % side == 0)
    folded = option("shape", (side, found[1] // side))
    if found[0] == 1:
        return f"{text}. A shape, such as {folded}, folds the line into one or more pictures."
    if _may_be_a_picture(found):
        whole = option("shape", found)
        return f"{text}, with a pattern in each row. To read it as one picture, use {whole}."
    return f"{text}, with a pattern in each row. A shape, such as {folded}, makes them pictures."


def _may_be_a_picture(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and 1 < shape[0] >= shape[1] / _WIDEST_PICTURE


def _pictures_or_rows(doubt: str, height: int, width: int) -> ValueError:
    return ambiguous(doubt, "shape", {(height, width): "pictures", (width,): "rows"})


def _files(path: Any) -> list[Path]:
    places = [path] if isinstance(path, str | os.PathLike) or not np.iterable(path) else path
    if files := [file for place in places for file in _inside(Path(place).expanduser(), ())]:
        return files
    raise ValueError(f"there are no files of patterns in {path}")


def _inside(place: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    elif place.resolve() not in above:  # a link can lead back up
        # A folder of patterns may also hold the results that were computed from them.
        results = {manifest.parent.name for manifest in place.glob(f"*/{MANIFEST}")}
        results |= {RECALL_FIGURE} if results else set()
        for entry in sorted(place.iterdir(), key=_in_counting_order):
            if not (_NOT_PATTERNS.fullmatch(entry.name) or entry.name in results):
                yield from _inside(entry, (*above, place.resolve()))


def _in_counting_order(name: Path) -> list[int | str]:
    """Sorts 2.png before 10.png."""
    parts = re.split("([0-9]+)", name.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _from_table(sheet: Sheet, options: Options) -> Array:
    may_be_drawn = options.format != "table" and {options.header, options.name_column} == {None}
    if may_be_drawn and (art := pixels.drawing(sheet, options.shape)):
        return Array(text_art.parse(art, options.shape), sheet.origin("a drawing in cells"))
    marks, lines = pixels.read(sheet, options)
    return Array(_split_at_gaps(marks, lines, options.shape), sheet.origin("a table"))


def _split_at_gaps(marks: Flags, lines: Indices, shape: tuple[int, ...] | None) -> Flags:
    """A gap between two rows may be a stray empty line, or may separate two pictures."""
    breaks = np.flatnonzero(np.diff(lines) > 1) + 1
    heights = np.diff([0, *breaks, len(lines)])
    height, width = int(heights.max()), marks.shape[1]
    if (
        shape
        and shape[1:] == (width,)
        and (heights == shape[0] if breaks.size else heights % shape[0] == 0).all()
    ):
        return marks.reshape(-1, *shape)
    if shape is None and (heights > 1).sum() > 1 and _may_be_a_picture((height, width)):
        line = lines[breaks[0] - 1]
        doubt = f"the gap after line {line} may separate pictures, or each row may be a pattern"
        raise _pictures_or_rows(doubt, height, width)
    return marks


def _from_array(array: Array, shape: tuple[int, ...] | None) -> Array:
    marks = array.values
    if marks.dtype != bool or not marks.size or not marks.ndim:
        marks = pattern_bits("the array", marks)[0] == 1
    if marks.ndim in (2, 4) and marks.shape[-1] == 1:  # a column, or pictures with one channel
        marks = marks[..., 0]
    if marks.ndim > 3:
        raise ValueError(f"the array must hold rows or pictures, patterns first; got {marks.shape}")
    is_one = marks.ndim == 1 or marks.shape == shape
    return replace(array, values=marks[None] if is_one else marks)


def _fold(marks: Flags, shape: tuple[int, ...] | None) -> Flags:
    if shape is None or shape == marks.shape[1:]:
        return marks
    size, width = math.prod(shape), marks.shape[-1]
    is_flat = size == shape[-1] or marks[0].size == width
    is_one_line = marks.size == width
    if (is_flat and size in (width, marks[0].size)) or (is_one_line and width % size == 0):
        return marks.reshape(-1, *shape)
    raise ValueError(
        f"its patterns have {' x '.join(map(str, marks.shape[1:]))} values, which does not fit "
        f"{option('shape', shape)}. Only picture files are resized"
    )
