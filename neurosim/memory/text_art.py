"""Patterns drawn in text: blocks of marks, with empty lines or captions between them."""

import re
from collections import Counter
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from neurosim.kernels import Flags

# From the surest mark to the surest background. An "o" is a mark beside dots, but not beside "x".
_MARKS = "#*x1@+█■●"
_BACKGROUNDS = ".-0_·□○ "
_SYMBOLS = _MARKS + "o" + _BACKGROUNDS
_SIZES = re.compile(r"\s*(\d+)\s+(\d+)\s+(\d+)\s*")


class _Kind(Enum):
    ROW = auto()
    SPACES = auto()
    EMPTY = auto()
    CAPTION = auto()


class _Line(NamedTuple):
    number: int
    kind: _Kind
    text: str


Blocks = list[list[_Line]]


def _symbols(lines: list[str]) -> tuple[str, str]:
    """The mark and the background: the pair of symbols that most lines are drawn with."""
    votes: Counter[frozenset[str]] = Counter()
    for line in lines:
        used = frozenset(line.rstrip().lower())
        if used and used <= set(_SYMBOLS):
            votes[used - {" "} if len(used) > 2 else used] += len(line.strip())
    singles = [min(used) for used, _ in votes.most_common() if len(used) == 1]
    pairs = [used for used, _ in votes.most_common() if len(used) == 2]
    for pair in [*pairs, singles[:2], [*singles[:1], " "]]:
        ranked = sorted(pair, key=_SYMBOLS.index)
        if len(ranked) == 2 and ranked[0] not in _BACKGROUNDS and ranked[1] not in _MARKS:
            return ranked[0], ranked[1]
    raise ValueError(
        "there are no patterns in it. Draw them with one mark (such as # * X 1) on one background "
        "(such as . - 0 or spaces), or give a row of -1 and 1 for each"
    )


def _classify(number: int, line: str, mark: str, background: str) -> _Line:
    text = line.rstrip().lower()
    if not text:
        return _Line(number, _Kind.SPACES if line else _Kind.EMPTY, "")
    if background != " ":
        cells = text.split()
        text = "".join(cells) if all(len(cell) == 1 for cell in cells) else text.strip()
    strays = [symbol for symbol in text if symbol not in (mark, background)]
    if not strays:
        return _Line(number, _Kind.ROW, text)
    visible = text.replace(" ", "")
    if 2 * (visible.count(mark) + visible.count(background)) > len(visible):
        drawn_on = "spaces" if background == " " else repr(background)
        raise ValueError(
            f"line {number} holds {strays[0]!r}, but patterns are drawn with {mark!r} on {drawn_on}"
        )
    return _Line(number, _Kind.CAPTION, text)


def _split(lines: list[_Line], *kinds: _Kind) -> Blocks:
    """The runs of lines of these kinds that have something drawn in them."""
    runs = (list(run) for inside, run in groupby(lines, lambda line: line.kind in kinds) if inside)
    return [run for run in runs if any(line.text for line in run)]


def _one_height(blocks: Blocks) -> bool:
    return len({len(block) for block in blocks}) == 1


def _undouble(blocks: Blocks) -> Blocks:
    """Rejoin the rows of pictures that have an empty line after every row."""
    gaps = [below[0].number - above[0].number for above, below in pairwise(blocks)]
    if any(len(block) > 1 for block in blocks) or len(set(gaps)) < 2:
        return blocks
    joined, least = [blocks[0]], min(gaps)
    for gap, block in zip(gaps, blocks[1:], strict=True):
        if gap == least:
            joined[-1] = joined[-1] + block
        else:
            joined.append(block)
    return joined


def _tile(lines: list[_Line], height: int) -> Blocks | None:
    """The only way, if there is one, to get one height by taking some blank lines as rows."""
    drawn = [index for index, line in enumerate(lines) if line.kind in (_Kind.ROW, _Kind.SPACES)]
    lines = lines[drawn[0] : drawn[-1] + 1]
    end = len(lines)

    def fits(first: int) -> bool:
        kinds = [line.kind for line in lines[first : first + height + 1]]
        body, after = kinds[:height], kinds[height:]
        return (
            first + height <= end
            and _Kind.ROW in body
            and _Kind.CAPTION not in body
            and after != [_Kind.ROW]
        )

    ways = [0] * end + [1] * (height + 2)  # of reading the lines from each one on
    for first in reversed(range(end)):
        skipping = ways[first + 1] if lines[first].kind != _Kind.ROW else 0
        ways[first] = min(2, skipping + fits(first) * ways[first + height + 1])
    if ways[0] != 1:
        return None
    blocks, first = [], 0
    while first < end:
        if fits(first) and ways[first + height + 1]:
            blocks.append(lines[first : first + height])
            first += height
        first += 1
    return blocks


def _pictures(lines: list[_Line], on_spaces: bool, shape: tuple[int, ...] | None) -> Blocks:
    """Blocks of one height. On spaces, a blank line may be a row of a picture."""
    plain = _undouble(_split(lines, _Kind.ROW))
    readings = [plain] if _one_height(plain) else []
    if on_spaces:
        spaced = _split(lines, _Kind.ROW, _Kind.SPACES)
        if _one_height(spaced) and spaced != plain and (len(spaced) > 1 or shape):
            readings.append(spaced)
        if not readings and (tiled := _tile(lines, shape[0] if shape else max(map(len, plain)))):
            readings.append(tiled)
    if not readings:
        usual = Counter(map(len, plain)).most_common(1)[0][0]
        odd = next(block for block in plain if len(block) != usual)
        raise ValueError(
            f"patterns must have one height, but the one from line {odd[0].number} has "
            f"{len(odd)} rows and others have {usual}"
            + (". Drawing the background with dots makes blank rows clear" if on_spaces else "")
        )
    fitting = [blocks for blocks in readings if shape and len(blocks[0]) == shape[0]] or readings
    if len(fitting) > 1:
        number = next(line.number for line in lines if line.kind == _Kind.SPACES)
        raise ValueError(
            f"line {number} holds only spaces, and may be a blank row or a gap: patterns may be "
            f"{len(fitting[1][0])} or {len(fitting[0][0])} rows high. Say which with the shape"
        )
    return fitting[0]


def _check_width(rows: list[_Line]) -> None:
    usual = Counter(len(row.text) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.text) != usual:
            raise ValueError(
                f"the file is ragged: line {row.number} is {len(row.text)} wide, "
                f"but other lines are {usual}"
            )


def parse(texts: list[str], shape: tuple[int, ...] | None) -> Flags:
    """(P, rows, columns) marks."""
    first = next((index for index, text in enumerate(texts) if text.strip()), 0)
    sizes = _SIZES.fullmatch(texts[first]) if texts else None
    if sizes and not set(sizes[0]) <= {"1", " "} and max(map(len, sizes.groups())) < 6:
        texts = [""] * (first + 1) + texts[first + 1 :]
    else:
        sizes = None

    mark, background = _symbols(texts)
    lines = [_classify(number, text, mark, background) for number, text in enumerate(texts, 1)]
    rows = [line for line in lines if line.kind == _Kind.ROW]
    if background != " ":
        _check_width(rows)
    blocks = _pictures(lines, background == " ", shape if shape and len(shape) == 2 else None)

    height, width = len(blocks[0]), max(len(row.text) for row in rows)
    if sizes:
        *sides, count = map(int, sizes.groups())
        if sorted(sides) == sorted([height, width]) and count != len(blocks):
            raise ValueError(
                f"line {first + 1} promises {count} patterns, but there are {len(blocks)}"
            )
    canvas = np.array([line.text for block in blocks for line in block], f"U{width}")
    return canvas.view("U1").reshape(-1, height, width) == mark
