"""How the lab shows patterns, checks their size, and writes them for download."""

import math
import re
from collections.abc import Sequence

import numpy as np

import neurosim as ns
from neurosim._support import checks
from neurosim._support.arrays import Bits
from neurosim.files.limits import shape_that_fits
from neurosim.model.states import State

MAX_NEURONS, MAX_PATTERNS = 1024, 60
SUGGESTED_PIXELS = 144

_SIZE = re.compile(r"([1-9]\d{0,5})\s*(?:[xX\u00d7,]|by)\s*([1-9]\d{0,5})")


def art(picture: State | Bits) -> str:
    """Rows of `#` for high and `.` for low."""
    return "\n".join(map("".join, np.atleast_2d(np.where(picture > 0, "#", "."))))


def state_art(network: ns.Network, state: str) -> str:
    return art(network._bits("state", state).reshape(network.shape))


def as_file(patterns: State) -> str:
    """Text art that `read_patterns` reads back."""
    count, rows, columns = patterns.shape
    return "\n\n".join([f"{rows} {columns} {count}", *map(art, patterns)]) + "\n"


def painted(picture: State, cells: Sequence[int], high: bool) -> State:
    result = picture.copy()
    result.flat[list(cells)] = 1 if high else -1
    return result


def size_text(shape: Sequence[int]) -> str:
    """As it is typed into the page."""
    return "x".join(map(str, shape))


def parse_size(text: str) -> tuple[int, int] | None:
    """Turn a text such as "20x14" or "(20, 14)" into rows and columns. An empty one gives None."""
    if not text.strip():
        return None
    if not (match := _SIZE.fullmatch(text.strip("() "))):
        raise ValueError(f"a size must be ROWSxCOLUMNS, such as 10x10; got {checks.show(text)}")
    shape = int(match[1]), int(match[2])
    _check_size(shape)
    return shape


def _check_size(shape: tuple[int, ...]) -> None:
    if not 2 <= math.prod(shape) <= MAX_NEURONS:
        raise ValueError(
            f"the lab takes patterns of 2 to {MAX_NEURONS:,} pixels; got "
            f"{' x '.join(map(str, shape))}. Pictures are resized if you give a size, such as "
            + size_text(shape_that_fits(shape, SUGGESTED_PIXELS))
        )


def fitted(patterns: State) -> State:
    """Check the lab's limits. Flat patterns are folded into pictures that are nearly square."""
    if len(patterns) > MAX_PATTERNS:
        raise ValueError(
            f"the lab stores at most {MAX_PATTERNS} patterns; got {len(patterns):,}. Choose fewer"
        )
    if patterns.ndim == 2:
        patterns = _folded(patterns)
    _check_size(patterns.shape[1:])
    return patterns


def _folded(flat: State) -> State:
    """Fold wide, unless neighbouring rows are clearly more alike in the tall fold.

    A wrong fold scrambles a picture, and so makes its neighbouring rows differ.
    """
    count, size = flat.shape
    short = max(side for side in range(1, math.isqrt(size) + 1) if size % side == 0)
    wide, tall = flat.reshape(count, short, -1), flat.reshape(count, -1, short)
    if short == 1:
        return wide
    if_wide, if_tall = (folded[:, 1:] == folded[:, :-1] for folded in (wide, tall))
    by_chance = math.sqrt(1 / if_wide.size + 1 / if_tall.size)  # two standard errors, at most
    return tall if if_tall.mean() - if_wide.mean() > by_chance else wide
