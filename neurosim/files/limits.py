"""How large a file, and what it holds, may be."""

import math

MAX_CITIES = 1_000
MAX_SIDE = 1_000  # rows or columns of a table of costs
MAX_VERTICES = 5_000_000  # also the variables of a QUBO
MAX_EDGES = 5_000_000  # also its terms
MAX_CELLS = 30_000_000
MAX_PIXELS = 2**20  # in one pattern; a larger picture needs a shape

# These hold for a file as it is stored, and again after it is unpacked.
MAX_BYTES = 50_000_000
MAX_SPARSE_BYTES = 250_000_000  # for a graph or a QUBO


def check_limit(count: float, most: int, things: str) -> None:
    if count > most:
        raise ValueError(f"it has {count:,.0f} {things}, but the limit is {most:,}")


def check_unpacked(size: int, most: int) -> None:
    if size > most:
        raise ValueError(f"it unpacks to more than the limit of {most:,} bytes")


def shape_that_fits(shape: tuple[int, ...], most: int) -> tuple[int, ...]:
    """A shape with about the same proportions, and with at most `most` values."""
    shrink = (most / math.prod(shape)) ** (1 / len(shape))
    return tuple(min(most, max(1, int(side * shrink + 1e-9))) for side in shape)
