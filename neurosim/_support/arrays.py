"""The kinds of array that kernels work on."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.int8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]
Neurons = NDArray[np.int32]
Singles = NDArray[np.float32]
Index = int | np.integer[Any]  # an unsigned one spares numba the check for a negative index
Sums = NDArray[Any]  # whole numbers, in as narrow a type as the network allows
States = NDArray[Any]  # Bits, or in a network with graded neurons the values, as Floats

NEVER = 2**63 - 1  # the tick of what does not happen
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An array that begins on a cache line, so that no vector in it straddles two."""
    room = np.zeros(math.prod(shape) + _CACHE_LINE, dtype)
    first = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[first : first + math.prod(shape)].reshape(shape)
