"""What neurosim takes from numba beyond its public interface.

None of it changes a result. So if a release of numba has changed one of these names, the kernels
go without that part, and still run. `pyproject.toml` allows only the releases that were tested.
"""

import _thread
import gc
import logging
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def _optional(what: str) -> Iterator[None]:
    """Log any failure inside the block, and carry on after the block."""
    try:
        yield
    except Exception as error:
        logging.getLogger("neurosim").debug("could not %s: %r", what, error)


def without_reference_counts() -> dict[str, bool]:
    """The option of `njit` that saves counting references, in code that allocates nothing."""
    with _optional("switch off numba's reference counts"):
        from numba.core.cpu import CPUTargetOptions

        if hasattr(CPUTargetOptions, "_nrt"):
            return {"_nrt": False}
    return {}


def cache_on_disk(kernel: Any) -> None:
    """Like `njit(cache=True)`, except that trouble with the cache never stops or spoils a run.

    The public option raises an error if no folder is writable, the disk is full or a file is
    damaged. It can also load the wrong code when processes share the cache.
    """
    with _optional(f"set up a cache for {kernel.__name__}"):
        from numba.core.caching import FunctionCache

        cache = FunctionCache(kernel.py_func)
        load, save = cache.load_overload, cache.save_overload

        def load_checked(types: Any, *rest: Any, **options: Any) -> Any:
            with _optional(f"load {kernel.__name__} from the cache"):
                # numba numbers its files without a lock. Two processes that compile for different
                # types at once can take the same number, and one then finds the other's code.
                found = load(types, *rest, **options)
                if found is not None and found.signature.args == tuple(types):
                    return found
            return None

        def save_if_possible(*arguments: Any, **options: Any) -> None:
            with _optional(f"save {kernel.__name__} in the cache"):
                save(*arguments, **options)

        cache.load_overload, cache.save_overload = load_checked, save_if_possible
        kernel._cache = cache


def keep_ctrl_c(kernel: Any) -> None:
    """Make sure that Ctrl-C is not lost while the kernel is being compiled or loaded."""
    with _optional("watch for Ctrl-C while compiling"):
        kernel.compile = _postponing_ctrl_c()(kernel.compile)


def postpone_collection(kernel: Any) -> None:
    """The compiler makes so many objects that collecting garbage takes an eighth of its time."""
    with _optional("pause the garbage collector while compiling"):
        kernel.compile = _without_collection()(kernel.compile)


@contextmanager
def _without_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def _ignores_exceptions(frame: FrameType) -> bool:
    """Whether this is a call from LLVM back into Python, or the destructor of an object."""
    return frame.f_code.co_name.startswith(("_raw_object_cache", "__del__"))


@contextmanager
def _postponing_ctrl_c() -> Iterator[None]:
    """Where Python would ignore a KeyboardInterrupt, raise it a moment later instead."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if any(_ignores_exceptions(caller) for caller, _ in traceback.walk_stack(frame)):
            threading.Timer(0.01, _thread.interrupt_main).start()
        else:
            usual(number, frame)

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def attribute_assignments(function: Any) -> Iterator[tuple[str, Any, str, int]]:
    """Each `x.name = value` in a compiled function: the name, the value's type, file and line.

    If numba changes these names, the error only sends a user's neuron to the SimPy engine.
    """
    for version in function.overloads.values():
        typed = version.type_annotation
        for block in typed.blocks.values():
            for step in block.body:
                if type(step).__name__ == "SetAttr":
                    yield (
                        step.attr,
                        typed.typemap[step.value.name],
                        step.loc.filename,
                        step.loc.line,
                    )
