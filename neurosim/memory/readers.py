"""Patterns from files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neurosim.kernels import Flags
from neurosim.memory import tables, text_art
from neurosim.model.network import picture_shape
from neurosim.model.states import SPIN, State
from neurosim.storage import PathLike

EXAMPLES = Path(__file__).with_name("shapes.txt")
MAX_FILE_BYTES = 50_000_000


def read_patterns(path: PathLike, *, shape: Sequence[int] | None = None) -> State:
    """Read text art or a table as an array of -1 and +1, patterns first.

    Text art gives (P, rows, columns): blocks of marks such as `#`, `*` or `1`, which are +1, on
    dots, zeros or spaces. A table (CSV, or with other separators) gives (P, N): a pattern per row,
    of -1/1 or 0/1. Titles, headers and a column of names are skipped.

    Parameters
    ----------
    shape : (rows, columns), optional
        The shape of one pattern. It folds flat rows into pictures, and settles files that can be
        read in two ways.
    """
    file, wanted = Path(path).expanduser(), None if shape is None else picture_shape(shape)
    try:
        lines = _lines(file)
        separator = tables.find_separator(lines)
        marks = (
            tables.parse(lines, separator, wanted) if separator else text_art.parse(lines, wanted)
        )
        return SPIN.values(_fold(marks, wanted).view(np.int8))
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def example_patterns() -> State:
    """Five pictures of 12 x 12, drawn for neurosim so that Hebb's rule can hold them all."""
    return read_patterns(EXAMPLES)


def _lines(file: Path) -> list[str]:
    if (size := file.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(f"a file of patterns may have {MAX_FILE_BYTES:,} bytes; this has {size:,}")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"this is not UTF-8 text (see byte {error.start}). Save it as text art or CSV, in UTF-8"
        ) from None
    return re.sub(r"[\u00a0\u202f]", " ", text).splitlines()


def _fold(marks: Flags, shape: tuple[int, ...] | None) -> Flags:
    if shape is None or shape == marks.shape[1:]:
        return marks
    size, is_flat = math.prod(shape), len(shape) == 1 or marks.ndim == 2
    if size == marks.shape[-1] or (is_flat and size == marks[0].size):
        return marks.reshape(-1, *shape)
    found = " x ".join(map(str, marks.shape[1:]))
    raise ValueError(f"its patterns have {found} values, which does not fit the shape {shape}")
