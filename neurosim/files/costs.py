"""The cost of each task for each person: from a table, or from a list of pairs."""

import numpy as np

from neurosim.files.contents import Array
from neurosim.files.limits import MAX_SIDE, check_limit
from neurosim.files.loading import Readable, loaded_problem
from neurosim.files.options import Options


def read_costs(given: Readable, options: Options) -> Array:
    """A row for each person. The cost is infinite where a pairing is forbidden."""
    with loaded_problem(given, "costs", options) as content:
        check_limit(content.shape[0], MAX_SIDE, "people")
        check_limit(content.shape[1], MAX_SIDE, "tasks")
        if isinstance(content, Array):
            return content
        costs = content.filled()
        if np.isnan(costs).any():
            costs[np.isnan(costs)] = content.gap_value(options, "forbidden pairings")
        return Array(costs, content.origin, content.rows, content.columns)
