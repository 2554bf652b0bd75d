"""Numbers and results as the page says them."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import pandas as pd


class OddsRow(NamedTuple):
    """One row in a chart of odds."""

    label: str
    note: str
    pictures: list[str]
    share: float
    colour: str  # a variable of the style sheet
    interval: tuple[float, float] | None = None
    run: int | None = None  # one that ends this way
    is_shown: bool = False


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(things: Iterable[object]) -> str:
    """As in a sentence: 0, 1 and 2."""
    *others, last = map(str, things)
    return f"{', '.join(others)} and {last}" if others else last


def signed(text: str) -> str:
    """Replace hyphens by minus signs. Several hyphens in a row would look like one line."""
    return text.replace("-", "\N{MINUS SIGN}")


def fraction(value: float) -> str:
    """A number as a fraction. The tiny networks' weights are thirds and quarters."""
    return signed(str(Fraction(value).limit_denominator(1000)))


def step_in_words(before: str, after: str, energy_change: float) -> str:
    if before == after:
        return "no change"
    change = round(energy_change, 9)
    trend = f"{'rises' if change > 0 else 'falls'} by {fraction(abs(change))}"
    return f"energy {trend if change else 'stays level'}\n{signed(before)} → {signed(after)}"


def as_csv(frame: pd.DataFrame) -> str:
    """States go in brackets. A spreadsheet would read 0110 as a number, and -+- as a formula."""
    names = frame.columns.intersection(["start", "state", "end"])
    states = {name: "[" + frame[name].astype(str) + "]" for name in names}
    return frame.assign(**states).to_csv(index=False)
