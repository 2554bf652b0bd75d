"""Rows and columns that add up the others, and so are no data."""

import re

import numpy as np

from neurosim._support.checks import show
from neurosim.problems.formats.sheet import Sheet
from neurosim.problems.formats.titles import FROM, TO, is_like, words_of

_SUM = re.compile(r"(grand|sub)?tota(ls?|le|al)|sum(s|me|ma|a)?|somme|(ins)?gesamt\w*|all|Σ|∑")
_MEAN = re.compile(r"average|avg|mean|mittel(wert)?|durchschnitt|moyenne|all")
_MOST_TOTALS = 3  # such as a sum and a mean, one after the other


def without_totals(sheet: Sheet, *, distrust_sums: bool) -> Sheet:
    """Drops last rows and columns whose name and arithmetic both show a total.

    `distrust_sums` refuses those that only the arithmetic shows.
    """
    sheet = _without_last(sheet, "line")
    # The third column of a list of edges holds the weights, whatever its title.
    if not (sheet.width == 3 and all(map(is_like, sheet.row(0), (FROM, TO)))):
        sheet = _without_last(sheet.transposed, "column").transposed
    if distrust_sums:
        _refuse_sums(sheet)
    return sheet


def _without_last(sheet: Sheet, line: str) -> Sheet:
    while sheet.height > 2 and _is_named(sheet, -1, _SUM, _MEAN):
        # A mean below a sum leaves the sum out.
        ends = [-1]
        while len(ends) < min(_MOST_TOTALS, sheet.height - 2):
            if not _is_named(sheet, ends[-1] - 1, _SUM, _MEAN):
                break
            ends.append(ends[-1] - 1)
        share = max(_share_right(sheet, end, mean=_is_named(sheet, -1, _MEAN)) for end in ends)
        if share < 0.5:
            break
        if share < 1:
            raise ValueError(
                f"{line} {sheet.lines[-1]} is named {show(_name(sheet, -1))}, but only part of it "
                "adds up. Remove it, or if it is data, rename it"
            )
        sheet = sheet.part(slice(-1))
    return sheet


def _name(sheet: Sheet, row: int) -> str:
    """The row's one word, if it has just one."""
    cells = sheet.part([row])
    words = cells.codes[cells.is_word]
    return cells.vocabulary.texts[words[0]] if len(words) == 1 else ""


def _is_named(sheet: Sheet, row: int, *patterns: re.Pattern[str]) -> bool:
    name = _name(sheet, row)
    words = [name, *words_of(name)]
    return any(pattern.fullmatch(word) for pattern in patterns for word in words)


def _share_right(sheet: Sheet, end: int = -1, *, mean: bool = False) -> float:
    """How much of the last row is the sum, or perhaps the mean, of the rows before `end`."""
    sheet = sheet.part(columns=sheet.is_number[-1])
    if not sheet.width:
        return 1
    shares = [0.0]
    for reading in (sheet.vocabulary.with_point, sheet.vocabulary.with_comma):
        values = reading[sheet.codes]
        last = values[-1]
        places = next((k for k in range(9) if np.allclose(last, last.round(k), 1e-12, 0)), 9)
        rounding = 0.5 / 10**places + 1e-9 * np.abs(last)
        for start in range(3):  # a header, an index or IDs may be numbers too
            terms = values[start:end]
            sums, counts = np.nansum(terms, axis=0), np.isfinite(terms).sum(axis=0)
            if counts.max() < 2:
                break
            slack = rounding * np.where((terms % 1 > 0).any(axis=0) & (places > 0), counts, 1)
            shares.append(np.mean(np.abs(sums - last) <= slack))
            if mean:
                shares.append(np.mean(np.abs(sums - last * counts) <= rounding * counts))
    return max(shares)


def _refuse_sums(sheet: Sheet) -> None:
    sides = {"line": sheet, "column": sheet.transposed}
    summed = [line for line, side in sides.items() if _ends_in_sums(side)]
    # Among plain numbers, one line may be the sum by chance.
    if len(summed) > sheet.is_number.all():
        raise ValueError(
            f"{summed[0]} {sides[summed[0]].lines[-1]} holds the sums of the others. Remove it, "
            "or if these are data, move it so that it is not the last"
        )


def _ends_in_sums(sheet: Sheet) -> bool:
    numeric = sheet.is_number
    least = 3 if sheet.codes[-1, 0] else 2  # a line with no name needs less to give it away
    is_large = min(numeric[:-1, -1].sum(), numeric[-1].sum()) >= least
    return is_large and bool(sheet.rough_values[-1].all()) and _share_right(sheet) == 1
