"""The matrix of a quadratic function of bits: from a square table, or from a list of terms."""

from typing import Any

from neurosim.files.contents import Array, Entries
from neurosim.files.loading import Readable, loaded_problem
from neurosim.files.options import Options


def read_qubo(given: Readable, options: Options) -> tuple[Any, Array | Entries]:
    """The matrix Q, dense or sparse, and the content that it was made from."""
    with loaded_problem(given, "qubo", options) as content:
        return content.values if isinstance(content, Array) else content.summed(), content
