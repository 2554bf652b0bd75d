"""What every reader shares: the limits, and errors that begin with the file's name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neurosim.files.text import read_lines
from neurosim.results.storage import PathLike

MAX_CITIES = 1_000
MAX_SIDE = 1_000  # rows or columns of a table of costs, or of a QUBO
MAX_VERTICES = 5_000_000
MAX_EDGES = 5_000_000
MAX_TABLE_BYTES = 50_000_000
MAX_GRAPH_BYTES = 250_000_000
MAX_CELLS = 30_000_000


def check_limit(count: float, most: int, things: str) -> None:
    if count > most:
        raise ValueError(f"it has {count:,.0f} {things}, but the limit is {most:,}")


@contextmanager
def lines_of(path: PathLike, most_bytes: int = MAX_TABLE_BYTES) -> Iterator[list[str]]:
    file = Path(path).expanduser()
    try:
        check_limit(file.stat().st_size, most_bytes, "bytes")
        yield read_lines(file, ", or if it is a workbook or an archive, as CSV or unpacked")
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
