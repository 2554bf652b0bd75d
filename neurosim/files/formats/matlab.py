"""MATLAB's `.mat`, up to version 7: named arrays, full or sparse."""

import io
import struct
import zlib
from typing import Any

import numpy as np
import scipy.io

from neurosim.files.contents import Array, Entries, from_library
from neurosim.files.limits import check_unpacked
from neurosim.files.options import Options
from neurosim.files.source import Source, library_errors
from neurosim.files.wording import ambiguous

_HEADER_BYTES, _COMPRESSED = 128, 15


def recognises(source: Source) -> bool:
    # Version 4 has no signature, and other programs give the suffix .mat to text.
    return source.is_binary and (source.data.startswith(b"MATLAB") or source.suffix == ".mat")


def read(source: Source, options: Options) -> Array | Entries:
    if source.data.startswith(b"MATLAB 7.3"):
        raise ValueError("MATLAB 7.3 files are not read. Save it again with save(name, '-v7')")
    with library_errors("MATLAB file"):
        size = _unpacked_size(source)
    check_unpacked(size, source.most_bytes)
    with library_errors("MATLAB file"):
        variables = scipy.io.loadmat(io.BytesIO(source.data))  # type: ignore[arg-type]
    for name, value in list(variables.items()):  # SuiteSparse keeps its matrix in Problem.A
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            variables |= {f"{name}.{field}": value[field].item() for field in value.dtype.names}
    arrays: dict[str, Any] = {
        name: value
        for name, value in variables.items()
        if not name.startswith("__") and np.dtype(getattr(value, "dtype", object)).kind in "biufc"
    }
    sizes = [" x ".join(map(str, array.shape)) for array in arrays.values()]
    name = list(arrays)[options.pick(list(arrays), "arrays of numbers", sizes)]
    array = _patterns_first(arrays[name], options) if source.kind == "patterns" else arrays[name]
    return from_library(array, f"the array {name!r} of a MATLAB file")


def _unpacked_size(source: Source) -> int:
    """Counts up to the limit and no further. SciPy itself would unpack any amount."""
    order = {b"IM": "<", b"MI": ">"}.get(source.data[_HEADER_BYTES - 2 : _HEADER_BYTES])
    size, start = 0, _HEADER_BYTES
    while order and start + 8 <= len(source.data) and size <= source.most_bytes:
        tag, length = struct.unpack_from(f"{order}II", source.data, start)
        element = source.data[start + 8 : start + 8 + length]
        if tag == _COMPRESSED:
            element = zlib.decompressobj().decompress(element, source.most_bytes + 1 - size)
        size, start = size + len(element), start + 8 + length
    return size


def _patterns_first(array: Any, options: Options) -> Any:
    """MATLAB programs often keep one pattern in each column, or in each page of a 3-D array."""
    first, last = array.shape[1:], array.shape[:-1]
    if array.ndim == 3 and options.shape is None and 1 not in array.shape:
        readings = {first: "patterns along the first axis", last: "patterns along the last"}
        if first != last:
            raise ambiguous(f"the array has the shape {array.shape}", "shape", readings)
    if options.shape == last != first:
        return array.T if array.ndim == 2 else np.moveaxis(array, -1, 0)
    return array
