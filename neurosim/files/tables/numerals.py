"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 or $1,234.50."""

import math
import re

LARGEST = 1e150  # so that squares and sums stay finite
CURRENCY = re.compile(r"(?:US|R)?[$€£¥₹₩₽]|USD|EUR|GBP|CHF")

_AMOUNT = re.compile(
    rf"([-+]?) ?(?:{CURRENCY.pattern})? ?([-+]?)([\d.,][\d.,' \u2019\u2009]*?)([eE][-+]?\d+)?"
    rf" ?(?:{CURRENCY.pattern})?"
)
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{other}' \u2019\u2009]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}](\d*))?"
    )
    for mark, other in (".,", ",.")
}


def read_number(cell: str, decimal_mark: str = ".") -> float:
    """The value of a finite number that is written with this decimal mark, or else NaN."""
    try:
        is_plain = "_" not in cell and (decimal_mark == "." or "." not in cell)
        value = float(cell) if is_plain else _formatted_number(cell, decimal_mark)
    except ValueError:
        value = _formatted_number(cell, decimal_mark)
    return value if abs(value) <= LARGEST else math.nan


def _formatted_number(cell: str, decimal_mark: str) -> float:
    # A spreadsheet marks text with an apostrophe, and a word processor turns a minus into a dash.
    cell = cell.lstrip("'").replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if cell.lower() in ("true", "false"):
        return float(cell.lower() == "true")
    if cell.startswith("(") and cell.endswith(")"):  # an accountant's minus
        cell = "-" + cell[1:-1]
    amount = _AMOUNT.fullmatch(cell)
    digits = amount and _DIGITS[decimal_mark].fullmatch(amount[3])
    if not amount or not digits or not any(digits.groups()) or (amount[1] and amount[2]):
        return math.nan
    whole = "".join(filter(str.isdigit, digits[1]))
    return float(f"{amount[1]}{amount[2]}{whole}.{digits[2] or ''}{amount[4] or ''}")


def is_number(cell: str) -> bool:
    return not (math.isnan(read_number(cell)) and math.isnan(read_number(cell, ",")))
