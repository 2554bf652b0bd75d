"""Long library calls, made so that Ctrl-C is heard: Python sees it only between calls."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

MULTIPLICATIONS_PER_CALL = 1 << 32  # about a fifth of a second
LINKS_PER_CALL = 1 << 27  # for compiled loops over weights
_BLOCK = 1 << 18
_SMALL = 1 << 17  # values; no call on so few takes long


def portions(count: int, cost: int, allowance: int) -> Iterator[slice]:
    """Slices of `count` items, each worth at most the allowance, or else one item."""
    step = max(1, allowance // max(1, cost))
    return (slice(first, first + step) for first in range(0, count, step))


def blocks(count: int, width: int = 1) -> Iterator[slice]:
    """Slices of `count` rows, small enough that temporaries stay in the processor's cache."""
    return portions(count, width, _BLOCK)


def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """`left @ right` for two matrices, a tile at a time. Thin strips would be much slower."""
    (height, depth), width = left.shape, right.shape[1]
    result = np.empty((height, width), np.result_type(left, right))
    area = MULTIPLICATIONS_PER_CALL // max(1, depth)
    for rows in portions(height, min(width, math.isqrt(area)), area):
        for columns in portions(width, len(left[rows]), area):
            np.matmul(left[rows], right[:, columns], out=result[rows, columns])
    return result


def run_in_thread(call: Callable[[], T], values: int) -> T:
    """The result of a call on so many values, which cannot be cut up but releases the GIL.

    It runs in a thread while this one waits. After Ctrl-C it finishes unseen, so it must change
    nothing but what it returns.
    """
    if values <= _SMALL:
        return call()
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    Thread(target=work, daemon=True).start()  # an executor's thread would hold up the exit
    while not future.done():
        wait([future], 0.1)  # on Windows, a wait without an end is deaf too
    return future.result()
