"""How `kernels`, and the few compiled loops of `studies`, reach numba."""

import _thread
import functools
import logging
import signal
import threading
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, and without numba's runtime no call pays for reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_EDITION = zlib.crc32(b"".join(file.read_bytes() for file in _SOURCES))

# About 50 ms of Python: less than loading compiled code, and far less than compiling it.
INTERPRETED_STEPS = 50_000
_patience = 1.0  # the first kernel to load pays for numba's start, so the others follow sooner


def shared(function: F) -> F:
    """Leave `function` as plain Python, and let kernels call it too."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def compiled_form_of(original: Callable[..., Any]) -> Callable[[F], F]:
    """Make kernels call the decorated function where their source says `original`."""

    def register(replacement: F) -> F:
        options = {"forceinline": True, **_OPTIONS}
        overload(original, jit_options=options, strict=False)(lambda *_: replacement)
        return replacement

    return register


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """numba's cache on disk, for which a mishap costs a compilation and never a run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba numbers its files without a lock. Two processes that compile for different types
        # at once can take the same number, and the index then leads to the other one's code.
        found = super().load_overload(sig, target_context)
        return found if found is not None and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:  # such as a full disk
            logging.getLogger("neurosim").debug("compiled code was not kept: %s", error)


def _drops_exceptions(frame: FrameType) -> bool:
    """Whether this is one of LLVM's calls back into Python, or the disposal of an object."""
    return frame.f_code.co_name.startswith(("_raw_object_cache", "__del__"))


@contextmanager
def _keeping_ctrl_c() -> Iterator[None]:
    """While compiling, put Ctrl-C off for a moment wherever it would be lost."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def hear(number: int, frame: FrameType | None) -> None:
        if any(_drops_exceptions(caller) for caller, _ in traceback.walk_stack(frame)):
            threading.Timer(0.01, _thread.interrupt_main).start()
        else:
            usual(number, frame)

    signal.signal(signal.SIGINT, hear)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _dispatcher(function: Callable[P, R]) -> Callable[P, R]:
    # numba watches only a kernel's own file, and names its cache after the function. So this keeps
    # a change in any other file of `kernels` from leaving stale code.
    function.__qualname__ += f"_{_EDITION:08x}"
    result = numba.njit(nogil=True, **_OPTIONS)(function)
    result.compile = _keeping_ctrl_c()(result.compile)
    try:
        result._cache = _SharedCache(function)
    except RuntimeError:
        logging.getLogger("neurosim").debug("no writable folder to cache %s in", function.__name__)
    return result


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` at its first call, and keep the result on disk."""
    return _dispatcher(function)


def size_of_last(*arguments: Any) -> int:
    """The usual measure of a call's work: the size of the array that it fills."""
    return int(arguments[-1].size)


def compiled_when_busy(steps: Callable[..., int]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Run a kernel as plain Python until it has had enough work to be worth compiling.

    Both forms give the same bits, so a small script never waits for the compiler and a large one
    never waits for Python. `steps` estimates a call's work from its arguments.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        fast = _dispatcher(function)
        done = 0

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            global _patience
            nonlocal done
            if done <= INTERPRETED_STEPS * _patience:
                done += steps(*args)
                if done <= INTERPRETED_STEPS * _patience:
                    return function(*args, **kwargs)
            _patience = 0.05
            return fast(*args, **kwargs)

        call.compiled = fast  # type: ignore[attr-defined]
        return call

    return decorate


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the one long pause that a user meets. numba calls it only on a cache miss."""

    def __init__(self, kernel: object) -> None:
        self.kernel = kernel

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.kernel:
            logging.getLogger("neurosim").warning(
                "neurosim: compiling the engine for this kind of run (once; a few seconds)"
            )

    def on_end(self, compilation: Any) -> None:
        pass


def announced(kernel: F) -> F:
    """Log a notice whenever the compiled `kernel` has to be compiled."""
    event.register("numba:compile", _CompileNotice(kernel))
    return kernel
