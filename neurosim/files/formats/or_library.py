"""OR-Library's assignment problems: the size n, and then n x n numbers, wrapped anywhere."""

import numpy as np

from neurosim.files.contents import Array, numbered
from neurosim.files.limits import MAX_SIDE, check_limit
from neurosim.files.options import Options
from neurosim.files.source import Source
from neurosim.files.wording import option


def recognises(source: Source) -> bool:
    """The size is alone in its line, or it fits the count of numbers in lines of uneven length."""
    sheet = source.table
    size, lengths = sheet.values[0, 0], sheet.lengths
    if not (size >= 1 and size % 1 == 0) or sheet.part(slice(2)).is_word.any():
        return False
    is_wrapped = sheet.separator == " " and (sheet.height == 1 or np.ptp(lengths) > 0)
    return bool(lengths[0] == 1 or (is_wrapped and size > 1 and lengths.sum() == size**2 + 1))


def read(source: Source, options: Options) -> Array:
    sheet = source.table
    size, *values = sheet.numbers(optional=~sheet.is_filled)[sheet.is_filled]
    check_limit(size, MAX_SIDE, "rows")
    if size < 1 or len(values) != size**2:
        raise ValueError(
            f"line {sheet.lines[0]} gives the size {size:g}, so {size**2:,.0f} numbers must "
            f"follow, but {len(values):,} do. Is it cut short? If it is a table, use "
            + option("format", "matrix")
        )
    names = numbered(int(size))
    return Array(np.reshape(values, (len(names), -1)), "an OR-Library file", names, names)
