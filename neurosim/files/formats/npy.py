"""NumPy's `.npy`: one array."""

import io
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from neurosim.files.contents import Array, Entries, from_library
from neurosim.files.options import Options
from neurosim.files.source import Source, library_errors


def recognises(source: Source) -> bool:
    return source.data.startswith(b"\x93NUMPY") or source.suffix == ".npy"


def read_array(stream: IO[bytes]) -> NDArray[Any]:
    with library_errors("array"):
        return np.lib.format.read_array(stream, allow_pickle=False)  # a pickle can run code


def read(source: Source, options: Options) -> Array | Entries:
    return from_library(read_array(io.BytesIO(source.data)), "a NumPy array")
