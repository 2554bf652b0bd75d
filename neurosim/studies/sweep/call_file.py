"""The results of one call as a Parquet file, from which they come back exactly as they were."""

import hashlib
import io
import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype

from neurosim.results.storage import PARQUET_ERRORS

Result = dict[str, Any] | pd.DataFrame  # one row, or any number

# Parquet's own checksums leave out its footer, which holds the names, types and number of rows.
# So each file also holds a seal: the digest of the file itself, taken with a blank in its place.
_SEAL, _BLANK = "neurosim sha256 ", "0" * 64
_SEQUENCES = {"list": list, "tuple": tuple, "set": set}


class Finished(NamedTuple):
    result: Result
    seconds: float  # how long the call took; 0 if that is unknown


def as_frame(result: Result) -> pd.DataFrame:
    return pd.DataFrame([result], index=[0]) if isinstance(result, dict) else result


def _sealed(content: bytes) -> bytes:
    digest = hashlib.sha256(content).hexdigest()
    return content.replace(f"{_SEAL}{_BLANK}".encode(), f"{_SEAL}{digest}".encode())


def is_unchanged(content: bytes, needs_seal: bool) -> bool:
    blank = re.sub(f"(?<={_SEAL})[0-9a-f]{{64}}".encode(), _BLANK.encode(), content)
    return _sealed(blank) == content and (blank != content or not needs_seal)


def _type_of(value: Any) -> Any:
    """What Parquet forgets of a value, for JSON: it has one kind of list, and NaN becomes null."""
    match value:
        case np.ndarray():
            return ["array", value.dtype.str]
        case dict():
            return ["dict", {key: _type_of(item) for key, item in value.items()}]
        case list() | tuple() | set():
            kind = next(name for name, kind in _SEQUENCES.items() if isinstance(value, kind))
            items = list(map(_type_of, value))
            return [kind, items if any(items) else None]
        case float() | np.floating() if math.isnan(value):
            return ["nan", None]
    return None


def _restored(value: Any, description: Any) -> Any:
    match description:
        case ["array", dtype]:
            return np.array(value, dtype)
        case ["dict", items]:
            return {key: _restored(value[key], item) for key, item in items.items()}
        case ["nan", _]:
            return math.nan
        case [kind, items]:
            return _SEQUENCES[kind](map(_restored, value, items) if items else value)
    return value


def encode(finished: Finished, seed: int) -> bytes:
    frame = as_frame(finished.result).assign(seed=seed)  # so that rows without columns are kept
    objects = [name for name in frame if frame[name].dtype == object]
    try:
        frame.attrs = {
            "seal": _SEAL + _BLANK,
            "seconds": finished.seconds,
            "is_row": isinstance(finished.result, dict),
            "categories": {
                name: [column.cat.categories.tolist(), bool(column.cat.ordered)]
                for name, column in frame.items()
                if column.dtype == "category" and is_numeric_dtype(column.cat.categories)
            },
            "types": {name: _type_of(frame[name].tolist()) for name in objects},
        }
        return _sealed(frame.to_parquet(index=False, write_page_checksum=True))
    except PARQUET_ERRORS as error:
        raise ValueError(
            f"with store=, results must be numbers, strings or lists of them: {error}"
        ) from None


def read_frame(content: bytes) -> pd.DataFrame | None:
    """The file as pandas sees it, or None if it is too damaged to be read."""
    try:
        return pd.read_parquet(io.BytesIO(content), page_checksum_verification=True)
    except (OSError, KeyError, *PARQUET_ERRORS):
        return None


def decode(content: bytes, frame: pd.DataFrame) -> Finished:
    """The inverse of `encode`. `frame` is what `read_frame` gave for this unchanged file."""
    notes, frame.attrs = frame.attrs, {}
    del frame["seed"]
    for name, description in notes.get("types", {}).items():
        values = pq.ParquetFile(io.BytesIO(content)).read([name])[name].to_pylist()
        frame[name] = pd.Series(_restored(values, description), dtype=object)
    for name, (categories, is_ordered) in notes.get("categories", {}).items():
        frame[name] = pd.Categorical(frame[name], categories, is_ordered)  # Parquet keeps only text
    result = {str(name): frame[name].iloc[0] for name in frame} if notes.get("is_row") else frame
    return Finished(result, notes.get("seconds", 0.0))
