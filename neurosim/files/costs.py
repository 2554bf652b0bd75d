"""The cost of each task for each person: from a table, or from a list of pairs."""

import numpy as np

from neurosim.files.contents import Array, Entries, distinct
from neurosim.files.limits import MAX_SIDE, check_limit
from neurosim.files.loading import Readable, loaded
from neurosim.files.options import Options
from neurosim.files.tables import labels, margins, pairs, totals
from neurosim.files.tables.sheet import Sheet


def read_costs(given: Readable, options: Options) -> Array:
    """A row for each person. The cost is infinite where a pairing is forbidden."""
    with loaded(given, "costs", options) as (content, options):
        if isinstance(content, Sheet):
            content = _from_table(content, options)
        check_limit(content.shape[0], MAX_SIDE, "people")
        check_limit(content.shape[1], MAX_SIDE, "tasks")
        if isinstance(content, Array):
            return content
        costs = content.filled()
        if np.isnan(costs).any():
            costs[np.isnan(costs)] = content.gap_value(options, "forbidden pairings")
        return Array(costs, content.origin, content.rows, content.columns)


def _from_table(sheet: Sheet, options: Options) -> Array | Entries:
    sheet, options, size = margins.without_size_line(sheet, options)
    if pairs.is_list(sheet, options, {"matrix": "three costs in a row"}, _may_be_pairs):
        return pairs.read(sheet, options, two_sided=True)
    if options.format != "matrix":
        totals.refuse_unnamed_sums(sheet)
    body, people, tasks = labels.labelled(sheet, "costs", options)
    margins.check_size(size, body.height, body.width)
    rows, columns = (distinct(names) if names else None for names in (people, tasks))
    return Array(body.numbers(infinite=True), sheet.origin("a table of costs"), rows, columns)


def _may_be_pairs(body: Sheet) -> bool:
    """People and tasks repeat in a list of pairs, and it holds most of the possible pairs."""
    people, tasks = (len(np.unique(side)) for side in body.codes[:, :2].T)
    return min(people, tasks) > 1 and max(people, tasks, 3) < body.height > people * tasks * 0.6
