"""Excel's `.xlsx`: each sheet is a table."""

import io
import zipfile
from typing import Any

from neurosim.files.limits import MAX_CELLS, check_limit, check_unpacked
from neurosim.files.options import Options
from neurosim.files.source import Source, library_errors
from neurosim.files.tables import frames, margins
from neurosim.files.tables.sheet import Sheet


def recognises(source: Source) -> bool:
    is_zip = source.data.startswith(b"PK\x03\x04")
    return is_zip and (b"xl/workbook.xml" in source.data or source.suffix == ".xlsx")


def read(source: Source, options: Options) -> Sheet:
    import openpyxl  # it takes a while to load, and few files need it

    with library_errors("workbook"), zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_unpacked(size, source.most_bytes)
    with library_errors("workbook"):
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        pages = [page for page in book.worksheets if _has_values(page)]
    page = pages[options.pick([page.title for page in pages], "sheets with values")]
    rows, cells, unsaved = [], 0, set()
    with library_errors("workbook"):
        for row in page.rows:
            rows.append([cell.value for cell in row])
            unsaved |= {cell.coordinate for cell in row if _may_be_unsaved(cell)}
            check_limit(cells := cells + len(row), MAX_CELLS, "cells or more")
        formulas = _formulas(source, page.title, unsaved) if unsaved else []
    if formulas:
        raise ValueError(
            f"the formula in cell {formulas[0]} has no saved value. Open the workbook in a "
            "spreadsheet program, and save it again"
        )
    sheet = frames.sheet_of(rows, f"the sheet {page.title!r} of a workbook")
    return sheet if source.kind == "patterns" else margins.without_margins(sheet)


def _has_values(page: Any) -> bool:
    page.reset_dimensions()  # some programs state a wrong size, which would hide rows
    return any(value is not None for row in page.values for value in row)


def _may_be_unsaved(cell: Any) -> bool:
    """A program that writes formulas without computing them leaves cells that look empty."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")


def _formulas(source: Source, title: str, places: set[str]) -> list[str]:
    import openpyxl

    page: Any = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True)[title]
    page.reset_dimensions()
    found = (cell.coordinate for row in page.rows for cell in row if cell.data_type == "f")
    return [place for place in found if place in places]
