"""From a file of text to its lines and cells."""

import csv
import re
from pathlib import Path

SEPARATORS = "\t;|, "  # commas come late, as they may be decimal commas


def read_lines(file: Path, advice: str = "") -> list[str]:
    """`advice` ends the message about a file that is not UTF-8."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(
            f"this is not UTF-8 text (see byte {error.start}). Save it as UTF-8{advice}"
        ) from None
    return re.sub(r"[\u00a0\u202f]", " ", text).splitlines()


def split_cells(line: str, separator: str) -> list[str]:
    """A space as the separator stands for any run of white space."""
    if listed := re.fullmatch(r"\s*\[+([^][]*)\]+,?\s*", line):  # as Python prints a row
        line = listed[1]
    if separator == " ":
        line = " ".join(line.split())
    try:
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
        return list(map(str.strip, next(reader)))
    except csv.Error:
        return [line]


def plain_signs(cell: str) -> str:
    """Without a typographer's minus, or the apostrophe that marks text in a spreadsheet."""
    return cell.lstrip("'").replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
