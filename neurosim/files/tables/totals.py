"""Rows and columns that add up the others, and so are not data."""

import re

import numpy as np

from neurosim.files.tables.sheet import Sheet
from neurosim.files.tables.titles import FROM, TO, is_like, words_of
from neurosim.files.wording import option

_TOTAL = re.compile(
    r"(grand|sub)?tota(ls?|le|al)|sum(s|me|ma|a)?|somme|(ins)?gesamt\w*|all|Σ|∑"
    r"|average|avg|mean|mittel(wert)?|durchschnitt|moyenne"
)


def is_named_total(name: str) -> bool:
    return any(map(_TOTAL.fullmatch, [name, *words_of(name)]))


def without_totals(sheet: Sheet) -> Sheet:
    """Drops the last rows and columns if both their names and their numbers show totals."""
    sheet = _without_last(sheet, "line")
    # The third column of a list of edges holds the weights, whatever its title.
    if sheet.width == 3 and all(map(is_like, sheet.row(0), (FROM, TO))):
        return sheet
    return _without_last(sheet.transposed, "column").transposed


def _without_last(sheet: Sheet, line: str) -> Sheet:
    def is_named(row: int) -> bool:
        words = sheet.texts[sheet.codes[row][sheet.words[sheet.codes[row]]]]
        return sheet.height + row > 1 and len(words) == 1 and is_named_total(words[0])

    while is_named(-1):
        # A mean that stands below a sum does not include that sum.
        ends = [end for end in (-1, -2, -3) if sheet.height + end > 1 and is_named(end)]
        share = max(_share_right(sheet, end, or_mean=True) for end in ends)
        if share < 0.5:
            break
        if share < 1:
            raise ValueError(
                f"{line} {sheet.lines[-1]} is named like a total, but only part of it adds up. "
                "Remove it, or if it is data, rename it"
            )
        sheet = sheet.part(slice(-1))
    return sheet


def _share_right(sheet: Sheet, end: int = -1, *, or_mean: bool = False) -> float:
    """The share of the last row's numbers that equal the sum of the rows before `end`."""
    sheet = sheet.part(columns=sheet.is_number[-1])
    shares = [float(not sheet.width)]
    for values in (sheet.with_point[sheet.codes], sheet.with_comma[sheet.codes]):
        last = values[-1]
        places = next((k for k in range(9) if np.allclose(last, last.round(k), 1e-12, 0)), 9)
        rounding = 0.5 / 10**places + 1e-9 * np.abs(last)
        for terms in (values[start:end] for start in range(3)):  # labels may be numbers too
            sums, counts = np.nansum(terms, axis=0), np.isfinite(terms).sum(axis=0)
            if counts.max(initial=0) > 1:
                slack = rounding * np.where((terms % 1 > 0).any(axis=0) & (places > 0), counts, 1)
                shares.append(np.mean(np.abs(sums - last) <= slack))
                shares.append(or_mean * np.mean(np.abs(sums - last * counts) <= rounding * counts))
    return max(shares)


def refuse_unnamed_sums(sheet: Sheet) -> None:
    summed = []
    for line, side in {"line": sheet, "column": sheet.transposed}.items():
        least = 3 if side.codes[-1, 0] else 2  # a row without a name is more suspicious
        is_large = min(side.is_number[:-1, -1].sum(), side.is_number[-1].sum()) >= least
        if is_large and side.part([-1]).values.all() and _share_right(side) == 1:
            summed.append(f"{line} {side.lines[-1]}")
    if len(summed) > sheet.is_number.all():  # among plain numbers, one sum may be chance
        raise ValueError(
            f"{summed[0]} holds the sums of the others. Remove it, or if it is data, use "
            + option("format", "matrix")
        )
