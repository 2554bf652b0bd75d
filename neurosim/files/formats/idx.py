"""IDX, the format of MNIST: a type, the size of each axis, and then big-endian numbers."""

import math

import numpy as np

from neurosim.files.contents import Array
from neurosim.files.formats import pictures
from neurosim.files.options import Options
from neurosim.files.source import Source

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
ORIGIN = "an IDX file"


def recognises(source: Source) -> bool:
    start = source.data[:4]
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and 1 <= start[3] <= 4


def read(source: Source, options: Options) -> Array:
    data = source.data
    if not recognises(source) or len(data) < (start := 4 + 4 * data[3]):
        raise ValueError("it does not begin as an IDX file does")
    shape, dtype = np.frombuffer(data[4:start], ">u4").tolist(), np.dtype(_TYPES[data[2]])
    if len(data) - start != (size := math.prod(shape) * dtype.itemsize) or not size:
        raise ValueError(
            f"an IDX array of shape {tuple(shape)} needs {size:,} bytes, but "
            f"{len(data) - start:,} follow. Is it cut short?"
        )
    values = np.frombuffer(data, dtype, offset=start).reshape(shape)
    if source.kind != "patterns":
        return Array(values, ORIGIN)
    if values.ndim not in (2, 3):
        raise ValueError(
            f"it holds no pictures, but an array of shape {values.shape}, as of labels"
        )
    full_ink = np.float32(255 if dtype == "u1" and values.max() > 1 else max(1, values.max()))
    # High values are ink. A picture is the other way round: its low values are dark.
    shape = options.shape if values.ndim == 3 and len(options.shape or ()) == 2 else None
    levels = (pictures.resized(1 - each / full_ink, shape) for each in values)
    marks = [pictures.dark(each.astype(float), options.threshold) for each in levels]
    return Array(np.array(marks), ORIGIN)
