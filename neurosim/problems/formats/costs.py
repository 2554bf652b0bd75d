"""The cost of each task for each person, from OR-Library's format or a table."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Floats
from neurosim.problems.formats import matrices
from neurosim.problems.formats.files import MAX_SIDE, check_limit, lines_of
from neurosim.problems.formats.labels import labelled
from neurosim.problems.formats.layout import read_sheet
from neurosim.problems.formats.sheet import Sheet
from neurosim.results.storage import PathLike


class Costs(NamedTuple):
    costs: Floats  # (people, tasks)
    people: tuple[str, ...]
    tasks: tuple[str, ...]


def read_costs(path: PathLike) -> Costs:
    """Read a table with a row for each person, or n followed by n x n costs."""
    with lines_of(path) as lines:
        sheet = read_sheet(lines, distrust_sums=True)
        if _is_or_library(sheet):
            return _from_or_library(sheet)
        body, people, tasks = labelled(sheet, "costs")
        check_limit(body.height, MAX_SIDE, "people")
        check_limit(body.width, MAX_SIDE, "tasks")
        return Costs(
            body.numbers(),
            matrices.distinct_names(people, body.height),
            matrices.distinct_names(tasks, body.width),
        )


def _is_or_library(sheet: Sheet) -> bool:
    """The size stands alone in its line, or fits the count in lines that make no table."""
    size, lengths = sheet.rough_values[0, 0], (sheet.codes != 0).sum(axis=1)
    if not (size >= 1 and size % 1 == 0):
        return False
    is_wrapped = sheet.vocabulary.separator == " " and (sheet.height == 1 or np.ptp(lengths) > 0)
    return lengths[0] == 1 or (is_wrapped and size > 1 and lengths.sum() == size**2 + 1)


def _from_or_library(sheet: Sheet) -> Costs:
    check_limit(size := int(sheet.rough_values[0, 0]), MAX_SIDE, "people")
    costs = sheet.numbers(optional=sheet.codes == 0)[sheet.codes != 0][1:]
    if len(costs) != size**2:
        raise ValueError(
            f"line {sheet.lines[0]} gives the size {size}, so {size**2:,} costs must follow, but "
            f"{len(costs):,} do. Is it cut short? If it is a table, give it a header"
        )
    return Costs(costs.reshape(size, size), matrices.numbered(size), matrices.numbered(size))
