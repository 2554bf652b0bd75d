"""Text art: patterns drawn as blocks of marks, with empty lines or captions between them."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Flags
from neurosim.files.contents import Array
from neurosim.files.options import Options
from neurosim.files.source import Source
from neurosim.files.tables import pixels
from neurosim.files.wording import ambiguous, option

# In order, from the symbols that are always marks to those that are always background.
# An "o" lies between them: it is a mark among dots, but background among "x".
_MARKS = "#*x1@+█■●"
_BACKGROUNDS = ".-0_·□○ "
_SYMBOLS = _MARKS + "o" + _BACKGROUNDS
_SIZES = re.compile(r"\s*[1-9]\d{0,3}\s+[1-9]\d{0,3}\s+[1-9]\d{0,4}\s*")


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


def recognises(source: Source) -> bool:
    return not pixels.is_table(source.lines)


def read(source: Source, options: Options) -> Array:
    return Array(parse(source.lines, options.shape), "text art")


def _symbols(lines: list[str], may_be_blank: bool) -> tuple[str, str]:
    """The mark and the background: the pair of symbols that most lines are drawn with."""
    votes: Counter[frozenset[str]] = Counter()
    for line in lines:
        used = frozenset(line.rstrip().lower().expandtabs())
        if used and used <= set(_SYMBOLS):
            votes[used - {" "} if len(used) > 2 else used] += len(line.strip())
    singles = [min(used) for used, _ in votes.most_common() if len(used) == 1]
    pairs = [used for used, _ in votes.most_common() if len(used) == 2]
    without_marks = [_MARKS[0], *singles[:1]] if may_be_blank else []
    for pair in [*pairs, singles[:2], [*singles[:1], " "], without_marks]:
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
    return _Line(number, _Kind.ROW if set(text) <= {mark, background} else _Kind.CAPTION, text)


def _with_labels(lines: list[_Line], texts: list[str], width: int) -> list[_Line]:
    """Sets of digits write a label beside each bitmap. A label 0 or 1 looks like a short row."""
    labels = [
        line for line in lines if line.text.isdecimal() and len(line.text) < min(3, width - 1)
    ]
    if len(labels) == 1 and not texts[labels[0].number - 1][0].isspace():
        return lines  # more likely a row that was cut short
    numbers = {label.number for label in labels}
    return [line._replace(kind=_Kind.CAPTION) if line.number in numbers else line for line in lines]


def _check_caption(line: _Line, mark: str, background: str, width: int) -> None:
    """Refuse a caption that is really a row with a typo, another mark, or a remark beside it."""
    is_rule = len(set(line.text)) == 1 and line.text[0] in _BACKGROUNDS
    words = [line.text.replace(" ", "")] if background == " " else []
    least = 2 if background == " " else max(2, width)
    for word in words + line.text.split():
        is_drawn = 2 * (word.count(mark) + word.count(background)) > len(word)
        is_redrawn = set(word) <= set(_SYMBOLS) and word == line.text.strip()
        if len(word) >= least and (is_drawn or is_redrawn) and not is_rule:
            stray = next((s for s in line.text if s not in (mark, background, " ")), " ")
            drawn_on = "spaces" if background == " " else repr(background)
            raise ValueError(
                f"line {line.number} holds {stray!r}, but patterns are drawn with {mark!r} on "
                f"{drawn_on}, and captions need a line of their own"
            )


def _split(lines: list[_Line], *kinds: _Kind) -> Blocks:
    """Group neighbouring lines of these kinds. Groups with nothing drawn in them are dropped."""
    runs = (list(run) for inside, run in groupby(lines, lambda line: line.kind in kinds) if inside)
    return [run for run in runs if any(line.text for line in run)]


def _one_height(blocks: Blocks) -> bool:
    return len({len(block) for block in blocks}) == 1


def _without_double_spacing(blocks: Blocks) -> Blocks:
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
    """Count some blank lines as rows, so that every picture has this height.

    Gives None unless there is exactly one way to do so.
    """
    drawn = [index for index, line in enumerate(lines) if line.kind in (_Kind.ROW, _Kind.SPACES)]
    lines = lines[drawn[0] : drawn[-1] + 1]
    end = len(lines)

    def fits(first: int) -> bool:
        """Whether a picture can begin here: something drawn, no caption, and a gap after it."""
        kinds = [line.kind for line in lines[first : first + height + 1]]
        body, after = kinds[:height], kinds[height:]
        is_picture = len(body) == height and _Kind.ROW in body and _Kind.CAPTION not in body
        return is_picture and after != [_Kind.ROW]

    # ways[k] counts the readings of the lines from k on: none, one, or 2 for several.
    ways = [0] * end + [1] * (height + 2)
    for first in reversed(range(end)):
        as_a_gap = ways[first + 1] if lines[first].kind != _Kind.ROW else 0
        as_a_picture = ways[first + height + 1] if fits(first) else 0
        ways[first] = min(2, as_a_gap + as_a_picture)
    if ways[0] != 1:
        return None
    blocks, first = [], 0
    while first < end:
        if fits(first) and ways[first + height + 1]:
            blocks.append(lines[first : first + height])
            first += height
        first += 1
    return blocks


def _on_spaces(lines: list[_Line], plain: Blocks, height: int | None, width: int) -> Blocks:
    """Where the background is spaces, a blank line may be a gap or a row of a picture."""
    if height:
        fits = _one_height(plain) and len(plain[0]) == height
        return plain if fits else _tile(lines, height) or plain
    with_rows = _split(lines, _Kind.ROW, _Kind.SPACES)
    blank_rows = [line for block in with_rows for line in block if line.kind == _Kind.SPACES]
    if not (blank_rows and len(with_rows) > 1 and _one_height(with_rows)):
        return plain if _one_height(plain) else _tile(lines, max(map(len, plain))) or plain
    if _one_height(plain):
        raise ambiguous(
            f"line {blank_rows[0].number} is blank, and may be a row or a gap between patterns",
            "shape",
            {(len(with_rows[0]), width): "a row", (len(plain[0]), width): "a gap"},
        )
    return with_rows


def _usual(sizes: Iterable[int]) -> int:
    return Counter(sizes).most_common(1)[0][0]


def _check_height(blocks: Blocks, width: int, on_spaces: bool) -> None:
    usual = _usual(map(len, blocks))
    if odd := next((block for block in blocks if len(block) != usual), None):
        whole = option("shape", (blocks[-1][-1].number - blocks[0][0].number + 1, width))
        raise ValueError(
            f"patterns must have one height, but the one from line {odd[0].number} has "
            f"{len(odd)} rows and others have {usual}"
            + f". If blank rows belong to a pattern, give its shape, such as {whole}"
            * on_spaces
        )


def _take_sizes(texts: list[str]) -> tuple[list[str], list[int]]:
    """Blank out a first line such as "10 10 7", and give its numbers."""
    for index, text in enumerate(texts):
        if _SIZES.fullmatch(text) and not set(text) <= {"1", " "}:
            return [""] * (index + 1) + texts[index + 1 :], list(map(int, text.split()))
        if text.strip():
            break
    return texts, []


def parse(texts: list[str], shape: tuple[int, ...] | None) -> Flags:
    """Gives (patterns, rows, columns) flags, which are true for the marks."""
    texts, sizes = _take_sizes(texts)
    mark, background = _symbols(texts, may_be_blank=bool(sizes))
    lines = [_classify(number, text, mark, background) for number, text in enumerate(texts, 1)]
    widths = [len(line.text) for line in lines if line.kind == _Kind.ROW]
    on_spaces = background == " "
    width = max(widths) if on_spaces else _usual(widths)
    if not on_spaces:
        lines = _with_labels(lines, texts, width)
    for line in lines:
        if line.kind == _Kind.CAPTION:
            _check_caption(line, mark, background, width)
        elif line.kind == _Kind.ROW and len(line.text) != width and not on_spaces:
            raise ValueError(
                f"the file is ragged: line {line.number} is {len(line.text)} wide, "
                f"but other lines are {width}"
            )

    blocks = _without_double_spacing(_split(lines, _Kind.ROW))
    if on_spaces:
        # Only a stated size can tell of blank columns at the right.
        stated_height, stated_width = shape if shape and len(shape) == 2 else sizes[:2] or (None, 0)
        blocks = _on_spaces(lines, blocks, stated_height, width)
        width = max(width, stated_width) if len(blocks[0]) == stated_height else width
    _check_height(blocks, width, on_spaces)

    height, count = len(blocks[0]), len(blocks)
    if sizes and sizes not in ([height, width, count], [width, height, count]):
        raise ValueError(
            f"the first line promises {sizes[2]} patterns of {sizes[0]} x {sizes[1]}, "
            f"but there are {count} of {height} x {width}"
        )
    canvas = np.array([line.text for block in blocks for line in block], f"U{width}")
    return canvas.view("U1").reshape(-1, height, width) == mark
