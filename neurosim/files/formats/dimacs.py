"""DIMACS graphs: a line `p edge n m`, and then a line `e i j` for each edge.

An edge may have a weight. Files for shortest paths have `p sp n m`, and arcs `a i j weight`.
"""

from dataclasses import replace

import numpy as np

from neurosim._support.checks import show
from neurosim.files.contents import Entries
from neurosim.files.formats import triples
from neurosim.files.options import Options
from neurosim.files.source import Source

_GRAPHS = ("edge", "edges", "col", "sp")


def recognises(source: Source) -> bool:
    is_problem_line = source.has_line(rf"p\s+({'|'.join(_GRAPHS)}|cnf|wcnf|max|min|asn)\s+\d")
    return is_problem_line or (source.suffix in (".col", ".clq") and source.has_line(r"e\s+\d"))


def read(source: Source, options: Options) -> Entries:
    # No problem here uses the vertices' weights (n), or how the graph was made (d, v and x).
    first, *lines = triples.data_lines(source, "cCndvx%#") or [(1, "")]
    size, count = triples.whole_numbers(first, 2, "p edge VERTICES EDGES")
    if (problem := first[1].split()[1].lower()) not in _GRAPHS:
        raise ValueError(f"it is a DIMACS file of the type {show(problem)}, and not a plain graph")
    letter = "a" if problem == "sp" else "e"
    if stray := next((line for line in lines if line[1][0].lower() != letter), None):
        raise ValueError(f"line {stray[0]} must begin with {letter} or c; got {show(stray[1])}")
    rows, numbers = triples.parse([(number, text[1:] or "?") for number, text in lines], (2, 3))
    # Many files list each edge in both directions, and some of those count it only once.
    once = np.unique(np.sort(rows[:, :2], axis=1), axis=0) if len(rows) == 2 * count else rows
    triples.check_counts(first[0], size, count, len(once), "edges")
    if all(len(text.split()) == 3 for _, text in lines):  # without weights, a repeat adds nothing
        rows, kept = np.unique(rows, axis=0, return_index=True)
        numbers = numbers[kept]
    edges = triples.entries(rows, numbers, size, "a DIMACS graph")
    return replace(edges, is_directed=problem == "sp")
