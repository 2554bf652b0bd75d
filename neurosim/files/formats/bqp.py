"""OR-Library's bqp: the number of problems, and for each a line `n m` and m lines `i j value`.

The lines give one triangle of a symmetric Q, and x'Qx is maximised.
"""

from neurosim.files.contents import Entries
from neurosim.files.formats import triples
from neurosim.files.options import Options
from neurosim.files.source import Source


def recognises(source: Source) -> bool:
    rows = [line.split() for line in source.lines[:100] if line.strip() and line[0] != "#"][:4]
    # A lower triangle also begins with 1, 2 and 3 numbers, but its fourth line has 4.
    is_shaped = [len(row) for row in rows] == [1, 2, 3, 3]
    return is_shaped and all(map(str.isdecimal, rows[0] + rows[1] + rows[2][:2]))


def read(source: Source, options: Options) -> Entries:
    first, *lines = triples.data_lines(source, "#") or [(1, "")]
    (promised,) = triples.whole_numbers(first, 1, "PROBLEMS")
    problems, start = [], 0
    while start < len(lines):
        size, count = triples.whole_numbers(lines[start], 2, "VARIABLES TERMS")
        terms = lines[start + 1 : start + 1 + count]
        triples.check_counts(lines[start][0], size, count, len(terms), "terms")
        problems.append((size, terms))
        start += 1 + count
    triples.check_counts(first[0], 0, promised, len(problems), "problems")
    numbers = [str(number) for number in range(1, promised + 1)]
    chosen = options.pick(numbers, "problems", [f"{size:,} bits" for size, _ in problems])
    size, terms = problems[chosen]
    origin = f"problem {chosen + 1} of an OR-Library bqp file"
    triangle = triples.entries(*triples.parse(terms), size, origin)
    triples.check_kind(triangle, source)
    return triples.symmetric_qubo(triangle, maximize=True)
