"""Makes a sheet of values that were never text, so that a DataFrame means what its file means."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from neurosim.files.contents import Array
from neurosim.files.options import Options
from neurosim.files.tables.sheet import Sheet
from neurosim.files.tables.totals import is_named_total, without_totals

_ORIGIN = "a DataFrame"


def _text(value: Any) -> str:
    return "" if value is None or value is pd.NA or value != value else str(value)


def sheet_of(rows: Iterable[Iterable[Any]], container: str, first_row: int = 1) -> Sheet:
    texts = (list(map(_text, row)) for row in rows)
    return Sheet.of(enumerate(texts, first_row), "", container)


def is_default(labels: "pd.Index[Any]") -> bool:
    """Whether these are the numbers 0, 1, 2, ... that pandas gives when it has no labels."""
    return labels.name is None and labels.equals(pd.RangeIndex(len(labels)))


def read(
    frame: pd.DataFrame, options: Options, *, is_square: bool
) -> tuple[Array | Sheet, Options]:
    options.refuse("header", because="its column labels are its header")
    if frame.empty:
        raise ValueError("it is empty")
    if isinstance(frame.columns, pd.MultiIndex):  # as after pivoting without naming the values
        frame = frame.droplevel(0, axis=1) if len(frame.columns.unique(0)) == 1 else frame
    is_guessed = options.format in (None, "matrix") and options.name_column is None
    if is_guessed and (matrix := _plain_matrix(frame, is_square)):
        return matrix, options
    if is_guessed and is_square and _is_pivoted(frame):
        values = frame if frame.isna().any(axis=None) else frame.where(frame != 0)
        frame = pd.DataFrame({"value": values.stack(future_stack=True).dropna()})
        frame, options = frame.rename_axis(["from", "to"]), replace(options, format="pairs")
    if isinstance(frame.index, pd.MultiIndex) and frame.shape[1] == 1:  # it is indexed by pairs
        frame = frame.reset_index()
    has_index = not is_default(frame.index)
    has_header = has_index or not is_default(frame.columns)
    rows = [list(frame.columns)] * has_header + frame.to_numpy(object).tolist()
    if has_index:
        rows = [[label, *row] for label, row in zip(["", *frame.index], rows, strict=True)]
    sheet = sheet_of(rows, _ORIGIN, first_row=1 - has_header)
    sheet = replace(sheet, columns=sheet.columns - has_index)
    return without_totals(sheet.trimmed()), replace(options, header=has_header)


def _is_pivoted(frame: pd.DataFrame) -> bool:
    """Pivoting a list of pairs names both axes. If their labels agree, it is a plain square."""
    rows, columns = ({str(label).casefold() for label in labels} for labels in frame.axes)
    has_totals = is_named_total(str(frame.index[-1]))
    return None not in (frame.index.name, frame.columns.name) and rows != columns and not has_totals


def _plain_matrix(frame: pd.DataFrame, is_square: bool) -> Array | None:
    """A frame of numbers with no column labels, or with the same labels as its rows."""
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes) or frame.isna().any(axis=None):
        return None
    rows, columns = (tuple(map(str, labels)) for labels in frame.axes)
    if is_named_total(rows[-1]) or (is_square and len(rows) != len(columns)):
        return None
    if sorted(rows) == sorted(columns) and len(set(rows)) == len(rows) and is_square:
        order = pd.Index(columns).get_indexer(pd.Index(rows))
        return Array(frame.to_numpy(float)[:, order], f"a matrix in {_ORIGIN}", rows, rows)
    if is_default(frame.columns):
        return Array(
            frame.to_numpy(float), f"a matrix in {_ORIGIN}", rows, rows if is_square else columns
        )
    return None
