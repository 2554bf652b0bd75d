"""Makes a sheet of values that were never text, so that a DataFrame means what its file means."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neurosim.files.contents import Array
from neurosim.files.options import Options
from neurosim.files.tables.sheet import Sheet, is_consecutive
from neurosim.files.tables.titles import ID, NAME, is_header, is_id, is_like
from neurosim.files.tables.totals import is_named_total, without_totals

_ORIGIN = "a DataFrame"


def _text(value: Any) -> str:
    return "" if value is None or value is pd.NA or value != value else str(value)


def sheet_of(rows: list[Any], container: str, first_row: int = 1) -> Sheet:
    sheet = Sheet.of(enumerate((list(map(_text, row)) for row in rows), first_row), "", container)
    # Only text has a decimal mark to guess. The float 1.234 never means 1234.
    typed = {value.strip() for row in rows for value in row if isinstance(value, str)}
    is_float = ~pd.Index(sheet.texts).isin(typed) & ~np.isnan(sheet.with_point)
    return replace(sheet, with_comma=np.where(is_float, sheet.with_point, sheet.with_comma))


def is_default(labels: "pd.Index[Any]") -> bool:
    """Whether these are the numbers 0, 1, 2, ... that pandas gives when it has no labels."""
    return labels.name is None and labels.equals(pd.RangeIndex(len(labels)))


def read(
    frame: pd.DataFrame, options: Options, *, is_square: bool
) -> tuple[Array | Sheet, Options]:
    options.refuse("header", "decimal", because="pandas has read it already")
    if frame.empty:
        raise ValueError("it is empty")
    if isinstance(frame.columns, pd.MultiIndex):  # as after pivoting without naming the values
        frame = frame.droplevel(0, axis=1) if len(frame.columns.unique(0)) == 1 else frame
    is_guessed = options.format in (None, "matrix") and options.name_column is None
    if is_guessed and (matrix := _plain_matrix(frame, is_square)):
        return matrix, options
    if is_guessed and is_square and _is_pivoted(frame):
        options = replace(options, format="pivoted")
    if isinstance(frame.index, pd.MultiIndex) and frame.shape[1] == 1:  # it is indexed by pairs
        frame = frame.reset_index()
    has_index = not is_default(frame.index) or options.format == "pivoted"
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
    """A frame of numbers whose labels leave nothing to guess. It may be too large for a sheet."""
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes) or frame.isna().any(axis=None):
        return None
    rows, columns = (tuple(map(str, labels)) for labels in frame.axes)
    if any(map(is_named_total, (rows[-1], columns[-1]))) or (
        is_square and len(rows) != len(columns)
    ):
        return None
    values, origin = frame.to_numpy(float), f"a matrix in {_ORIGIN}"
    if is_square and len(set(rows)) == len(rows) and set(rows) == set(columns):
        return Array(values[:, pd.Index(columns).get_indexer(pd.Index(rows))], origin, rows, rows)
    if is_default(frame.columns):
        return Array(values, origin, rows, rows if is_square else columns)
    has_labels = any(is_id(title) or is_like(title, f"{ID}|{NAME}") for title in columns)
    may_be_a_list = len(columns) < 6 or is_header(list(columns)) or is_consecutive(values[:, 0])
    if has_labels or may_be_a_list or (is_square and not is_default(frame.index)):
        return None
    return Array(values, origin, columns if is_square else rows, columns)
