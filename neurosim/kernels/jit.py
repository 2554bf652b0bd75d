"""The decorators that compile a function with numba.

With `NUMBA_DISABLE_JIT=1`, numba's switch for debugging, they leave every function as plain Python.
"""

import functools
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

import numba
from numba.core import event  # the documented Event API
from numba.extending import intrinsic, overload, register_jitable

from neurosim.kernels import numba_internals

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

JIT_DISABLED = bool(numba.config.DISABLE_JIT)
_OPTIONS = {"error_model": "numpy", **numba_internals.without_reference_counts()}

INLINED = {"forceinline": True, **_OPTIONS}

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_SOURCES_CHECKSUM = zlib.crc32(b"".join(file.read_bytes() for file in _SOURCES))

# About 50 ms of Python: less than loading compiled code, and far less than compiling it.
INTERPRETED_STEPS = 50_000
# Most of the cost of loading the first kernel is numba's own start. Later kernels are cheaper to
# load, so they get a smaller share of those steps.
_interpreted_share = 1.0


def shared(function: F) -> F:
    """Leave `function` as plain Python, and let kernels call it too."""
    register_jitable(**INLINED)(function)
    return function


def compiled_form_of(original: Callable[..., Any]) -> Callable[[F], F]:
    """Make kernels call the decorated function where their source says `original`."""

    def register(replacement: F) -> F:
        overload(original, jit_options=INLINED, strict=False)(lambda *_: replacement)
        return replacement

    return register


def compiled_by_type(
    original: Callable[..., Any], argument: int, real: Callable[..., Any], whole: Callable[..., Any]
) -> None:
    """Make kernels call `real` or `whole` for `original`, by the type of one of its arguments."""

    def choose(*kinds: Any) -> Callable[..., Any]:
        kind = getattr(kinds[argument], "dtype", kinds[argument])
        return real if isinstance(kind, numba.types.Float) else whole

    overload(original, jit_options=INLINED, strict=False)(choose)


def shared_except_for(cls: type, special: Callable[..., Any]) -> Callable[[F], F]:
    """Like `shared`, but `special` is called instead if the first argument is this named tuple.

    Kernels make that choice as they are compiled, so it costs them nothing.
    """

    def decorate(usual: F) -> F:
        @functools.wraps(usual)
        def call(*arguments: Any) -> Any:
            return (special if type(arguments[0]) is cls else usual)(*arguments)

        def choose(*kinds: Any) -> Callable[..., Any]:
            return special if kinds[0].instance_class is cls else usual

        overload(call, jit_options=INLINED, strict=False)(choose)
        return call  # type: ignore[return-value]

    return decorate


def _refuse_plain_python(*_: Any) -> NoReturn:
    raise RuntimeError(
        "this solver uses vector instructions, which work only in compiled code, but "
        "NUMBA_DISABLE_JIT is set. Unset it, or call ns.anneal on the problem's network"
    )


def primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make a numba intrinsic from `define`, which is called with the types of the arguments.

    It returns the type of the result, and a function that emits the code. That function is called
    with numba's context, the IR builder and the values of the arguments.
    """
    if JIT_DISABLED:
        return _refuse_plain_python

    def typed(_: Any, *kinds: Any) -> Any:
        result, emit = define(*kinds)
        return result(*kinds), lambda context, builder, _, values: emit(context, builder, *values)

    arities = [
        lambda _, a: typed(_, a),
        lambda _, a, b: typed(_, a, b),
        lambda _, a, b, c: typed(_, a, b, c),
    ]
    return intrinsic(prefer_literal=True)(arities[define.__code__.co_argcount - 1])


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` at its first call, and keep the result on disk."""
    if JIT_DISABLED:
        return function
    # numba notices a change only in a kernel's own file, and names its cache after the function.
    # With the checksum in that name, a change in any file of `kernels` starts a new cache.
    function.__qualname__ += f"_{_SOURCES_CHECKSUM:08x}"
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    numba_internals.postpone_collection(kernel)
    numba_internals.keep_ctrl_c(kernel)
    numba_internals.cache_on_disk(kernel)
    return kernel


def size_of_last(*arguments: Any) -> int:
    """The usual measure of a call's work: the size of the array that it fills."""
    return int(arguments[-1].size)


def compiled_when_busy(steps: Callable[..., int]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Run a kernel as plain Python until it has had enough work to be worth compiling.

    Both forms give exactly the same result. A small script never waits for the compiler, and a
    large one never waits for Python. `steps` estimates a call's work from its arguments.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        fast = compiled(function)
        done = 0

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            global _interpreted_share
            nonlocal done
            if done <= INTERPRETED_STEPS * _interpreted_share:
                done += steps(*args)
                if done <= INTERPRETED_STEPS * _interpreted_share:
                    return function(*args, **kwargs)
            _interpreted_share = 0.05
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
