"""qbsolv's `.qubo`: a line `p qubo topology size nodes couplers`, and then lines `i j value`.

The variables are numbered from 0. Each term counts once, and the sum is minimised.
"""

from neurosim.files.contents import Entries
from neurosim.files.formats import triples
from neurosim.files.options import Options
from neurosim.files.source import Source


def recognises(source: Source) -> bool:
    return source.has_line(r"p\s+qubo\b")


def read(source: Source, options: Options) -> Entries:
    first, *lines = triples.data_lines(source, "cC#") or [(1, "")]
    size, nodes, couplers = triples.whole_numbers(first, 3, "p qubo TOPOLOGY SIZE NODES COUPLERS")
    triples.check_counts(first[0], size, nodes + couplers, len(lines), "terms")
    terms = triples.entries(*triples.parse(lines), size, "a qbsolv file", first=0)
    triples.check_kind(terms, source)
    return terms
