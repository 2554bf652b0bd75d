"""Splits lines of text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import methodcaller
from typing import Any

from neurosim.files.tables.numerals import is_number
from neurosim.files.tables.sheet import Sheet
from neurosim.files.tables.titles import is_header

_SEPARATORS = "\t;|, "  # commas come late, as they may be decimal commas
_COMMENT = re.compile(
    r"""[\s"]*(?:
        \#(?![\d,;|\t"]|N/A|[A-Z/0]+[!?])  # not the name #1, the title #, or the fault #REF!
        | % | // | ```
        | (?=.*[-=]{3})[-=+|: ]+$  # a ruled line
    )""",
    re.VERBOSE,
)
_PRINTED_ROW = re.compile(r"^\s*\[+([^][]*)\]+,?\s*$")  # as Python prints a list


def first_lines(lines: list[str]) -> list[str]:
    """A sample that is enough to tell the layout, without comments and empty lines."""
    filled = (line[:2000] for line in lines if line.strip() and not _COMMENT.match(line))
    return list(islice(filled, 40))


def split(lines: list[str]) -> Sheet:
    separator = find_separator(first_lines(lines))
    kept = [line if line[:1].isalnum() or not _COMMENT.match(line) else "" for line in lines]
    if first := next((k for k, line in enumerate(kept) if line.strip()), 0):
        above = lines[first - 1].lstrip("#%/ ")  # numpy.savetxt writes a header as a comment
        titles, below = cells(above, separator), cells(kept[first], separator)
        if is_header(titles) and not is_header(below) and len(titles) == len(below):
            kept[first - 1] = above
    return Sheet.of(_rows(kept, separator), separator)


def cells(line: str, separator: str) -> list[str]:
    """The cells of one line, whatever the lines around it hold."""
    try:
        return [cell.strip() for cell in next(_reader([line], separator))]
    except csv.Error:
        return [line]


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    bare = (_PRINTED_ROW.sub(r"\1", line) if "[" in line else line for line in lines)
    # A space stands for any run of white space.
    ended = ((" ".join(line.split()) if separator == " " else line) + "\n" for line in bare)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if not any('"' in line or "[" in line for line in lines):  # twice as fast, for long lists
        yield from enumerate(map(methodcaller("split", separator.strip(" ") or None), lines), 1)
        return
    reader, start = _reader(lines, separator), 0
    try:
        for row in reader:
            if reader.line_num > start + 1 or (row and "\n" in row[-1]):
                # A quoted line break is valid, but a stray quote must not swallow other rows.
                next(_reader(lines[start : reader.line_num], separator, strict=True))
            yield start + 1, row
            start = reader.line_num
    except csv.Error:
        raise ValueError(
            f"line {start + 1} opens a quote that is not closed, or has a very long cell"
        ) from None


def find_separator(sample: list[str]) -> str:
    """The first separator that splits most lines, unless a later one finds more numbers."""
    best, best_numbers, best_words = " ", 0, None
    for separator in _SEPARATORS:
        rows = [cells(line, separator) for line in sample]
        is_split = [len(row) > 1 for row in rows]
        if any(is_split) and (2 * sum(is_split) >= len(rows) or all(is_split[-2:])):
            # Only the lower half counts, because titles say little about the separator.
            lower = [cell for row in rows[len(rows) // 2 :] for cell in row if cell]
            unread = [cell.split() for cell in lower if not is_number(cell)]
            numbers = len(lower) - len(unread)
            # Each number inside an unread cell is one more sign of a wrong separator.
            words = sum(max(1, sum(map(is_number, parts))) for parts in unread)
            if best_words is None or (numbers >= max(1, best_numbers) and words < best_words):
                best, best_numbers, best_words = separator, numbers, words
    return best
