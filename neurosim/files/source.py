"""A file's bytes, and its text if it has any."""

import codecs
import gzip
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from neurosim.files.contents import Kind
from neurosim.files.limits import check_limit, check_unpacked
from neurosim.files.tables import margins, text
from neurosim.files.tables.sheet import Sheet

_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Source:
    data: bytes
    suffix: str  # in lower case, and without any .gz
    kind: Kind  # what the user wants to read from it
    most_bytes: int

    @property
    def is_binary(self) -> bool:
        is_utf16 = self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return not is_utf16 and len(_CONTROL_BYTES.findall(self.data, 0, 4096)) > 1

    @cached_property
    def lines(self) -> list[str]:
        try:
            content = self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(
                f"this is not UTF-8 text (see byte {error.start}). Save it as UTF-8"
            ) from None
        return content.replace("\u00a0", " ").replace("\u202f", " ").splitlines()

    @cached_property
    def table(self) -> Sheet:
        """The text as a table, without the titles, notes and totals around it."""
        return margins.without_margins(text.split(self.lines))

    def has_line(self, pattern: str) -> bool:
        """Whether one of the first 1,000 lines begins with this regular expression."""
        return any(map(re.compile(rf"\s*(?:{pattern})", re.IGNORECASE).match, self.lines[:1000]))


def read_source(file: Path, kind: Kind, most_bytes: int, *, any_size: bool = False) -> Source:
    """With `any_size`, the limit holds only for what a gzipped file unpacks to."""
    if not any_size:
        check_limit(file.stat().st_size, most_bytes, "bytes")
    data = file.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        with library_errors("gzip file"), gzip.open(io.BytesIO(data)) as stream:
            data = stream.read(most_bytes + 1)
        check_unpacked(len(data), most_bytes)
    return Source(data, Path(file.name.lower().removesuffix(".gz")).suffix, kind, most_bytes)


@contextmanager
def library_errors(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one error that names the format."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise ValueError(f"this {what} cannot be read: {error}") from None
