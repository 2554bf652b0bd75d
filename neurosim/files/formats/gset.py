"""The triples of Gset, Biq Mac and MQLib: a line `n m`, and then m lines `i j value`, from 1."""

from contextlib import suppress

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.files.contents import Entries, Indices
from neurosim.files.formats import triples
from neurosim.files.options import Options
from neurosim.files.source import Source
from neurosim.files.tables import margins, text
from neurosim.files.tables.numerals import LARGEST
from neurosim.files.wording import ambiguous


def recognises(source: Source) -> bool:
    with suppress(ValueError):  # the reader of tables will report it
        top = margins.without_margins(text.split(text.first_lines(source.lines))).part(slice(3))
        counts = top.values[0, :2]
        if top.width > 1 and top.lengths[0] == 2 and ((counts % 1 == 0) & (counts >= [1, 0])).all():
            if source.kind == "graph":
                return top.height == 1 or top.lengths[1] >= 3
            ends = top.values[1:, :2]
            return set(top.lengths[1:]) == {3} and bool(((ends >= 1) & (ends <= counts[0])).all())
    return False


def read(source: Source, options: Options) -> Entries:
    try:
        line, size, count, rows, lines = _plain(source)
    except ValueError:  # it went through a spreadsheet, or has a fault that the slower way can name
        line, size, count, rows, lines = _from_table(source)
    things = "terms" if source.kind == "qubo" else "edges"
    triples.check_counts(line, size, count, len(rows), things)
    if source.kind != "qubo":
        return triples.entries(rows, lines, size, "a Gset file")
    triangle = triples.entries(rows, lines, size, "a list of triples of a symmetric matrix")
    if options.maximize is None:
        doubt = "files of this format do not say whether to maximise or to minimise"
        raise ambiguous(doubt, "maximize", {True: "a file of MQLib", False: "one of Biq Mac"})
    return triples.symmetric_qubo(triangle, maximize=options.maximize)


def _plain(source: Source) -> tuple[int, int, int, Floats, Indices]:
    """Many times faster than the reader of tables, for numbers that are separated by spaces."""
    head = triples.data_lines(source, "#%", most=2)
    if len(head) < 2:
        raise ValueError("it has no triples")
    size, count = triples.whole_numbers(head[0], 2, "n m")
    start = head[1][0]
    rows = np.loadtxt(source.lines[start - 1 :], ndmin=2, comments=None)
    has_gaps = any(map(str.strip, source.lines[start - 1 + len(rows) :]))
    if has_gaps or rows.shape[1] != 3 or not (np.abs(rows) <= LARGEST).all():
        raise ValueError("its lines are not plain triples")
    return head[0][0], size, count, rows, np.arange(start, start + len(rows))


def _from_table(source: Source) -> tuple[int, int, int, Floats, Indices]:
    sheet = source.table
    line = int(sheet.lines[0])
    size, count = triples.whole_numbers((line, " ".join(sheet.row(0))), 2, "n m")
    body, extra = sheet.part(slice(1, None), slice(3)), sheet.part(columns=slice(3, None))
    extra.forbid(extra.is_filled, "a line holds only two indices and a value")
    rows = np.ones((body.height, 3))
    rows[:, :2] = body.part(columns=slice(2)).numbers()
    if body.width == 3:
        rows[:, 2:] = body.part(columns=[2]).numbers()
    return line, size, count, rows, body.lines
