"""dimod's COO text: perhaps a line `# vartype=BINARY` or `SPIN`, and then lines `i j value`.

The variables are the numbers that occur. Each term counts once, and the sum is minimised.
"""

from dataclasses import replace

import numpy as np

from neurosim.files.contents import Entries
from neurosim.files.formats import triples
from neurosim.files.options import Options
from neurosim.files.source import Source

_VARTYPE = r"#.*vartype\s*[:=]\s*"


def recognises(source: Source) -> bool:
    return source.suffix == ".coo" or source.has_line(_VARTYPE)


def read(source: Source, options: Options) -> Entries:
    is_spin = source.has_line(rf"{_VARTYPE}SPIN\b")
    if source.has_line(rf"{_VARTYPE}+(?!(SPIN|BINARY)\b)"):
        raise ValueError("its vartype must be BINARY or SPIN")
    rows, lines = triples.parse(triples.data_lines(source, "#"))
    if (wrong := ((rows[:, :2] < 0) | (rows[:, :2] % 1 != 0)).any(axis=1)).any():
        raise ValueError(f"line {lines[wrong][0]} must begin with two whole numbers, 0 or more")
    labels, places = np.unique(rows[:, :2], return_inverse=True)
    rows[:, :2] = places.reshape(-1, 2)
    names = tuple(f"{label:.0f}" for label in labels)
    terms = triples.entries(rows, lines, len(names), "dimod's COO text", first=0)
    terms = replace(terms, rows=names, columns=names)
    triples.check_kind(terms, source)
    return _in_bits(terms) if is_spin and source.kind == "qubo" else terms


def _in_bits(ising: Entries) -> Entries:
    """Substitute s = 2x - 1. Then h s = 2hx - h, and J s s' = 4Jxx' - 2Jx - 2Jx' + J."""
    is_field = ising.pairs[:, 0] == ising.pairs[:, 1]
    fields, couplings, coupled = (
        ising.values[is_field],
        ising.values[~is_field],
        ising.pairs[~is_field],
    )
    return replace(
        ising,
        pairs=np.vstack([ising.pairs[is_field], coupled, coupled[:, [0, 0]], coupled[:, [1, 1]]]),
        values=np.concatenate([2 * fields, 4 * couplings, -2 * couplings, -2 * couplings]),
        offset=float(couplings.sum() - fields.sum()),
        origin=f"{ising.origin} of spins, with the bit 0 for the spin -1",
        lines=None,
    )
