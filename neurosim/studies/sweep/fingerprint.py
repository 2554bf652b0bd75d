"""Telling whether a function is still the one that filled a store."""

import contextlib
import dis
import functools
import importlib.util
import inspect
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from typing import Any

import joblib
import numpy as np
import pandas as pd

_LIBRARIES = (
    *(sysconfig.get_paths()[kind] for kind in ("stdlib", "purelib", "platlib")),
    "<frozen",
)
_CLASS_BOOKKEEPING = {
    "__dict__",
    "__weakref__",
    "__module__",
    "__doc__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
}


def digest(value: Any) -> str:
    """Equal for equal values in any process, whatever line or file their code stands in."""
    return _Digester().of(value)


def fingerprint(function: Callable[..., Any]) -> dict[str, str]:
    """A digest of the function's code, and one of each outside value that it uses, by name."""
    return {name: _Digester(function).of(part) for name, part in _parts(function)}


def _is_the_users(name: str, file: str | None) -> bool:
    if name.split(".")[0] == "neurosim":
        return False
    return name == "__main__" or bool(file and not file.startswith(_LIBRARIES))


def _is_in_the_users_module(value: Any) -> bool:
    name = value.__name__ if isinstance(value, types.ModuleType) else value.__module__
    module = sys.modules.get(name)
    folder = next(iter(getattr(module, "__path__", ())), None)
    return module is None or _is_the_users(name, getattr(module, "__file__", None) or folder)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _imported(function: types.FunctionType, name: str) -> types.ModuleType | None:
    """The user's module that an import statement in the function means, if it is one."""
    for candidate in (name, f"{function.__globals__.get('__package__')}.{name}".rstrip(".")):
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(candidate.split(".")[0])
            if spec and spec.origin != "built-in" and _is_the_users(spec.name, spec.origin or "?"):
                return importlib.import_module(candidate)
    return None


def _with_members(
    name: str, value: Any, wanted: list[str], depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """A value, and if it is a module of the user's, whatever the code might take from it."""
    yield name, value
    if isinstance(value, types.ModuleType) and _is_in_the_users_module(value) and depth < 5:
        for key in wanted:
            if key in vars(value):
                yield from _with_members(f"{name}.{key}", vars(value)[key], wanted, depth + 1)


def _parts(function: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(function, functools.partial):
        yield from _parts(function.func)
        yield "its fixed arguments", (function.args, function.keywords)
    elif not isinstance(function, types.FunctionType):
        yield (
            "its object",
            [function]
            if not inspect.ismethod(function)
            else [function.__self__, function.__func__],
        )
    else:
        yield "its code", function.__code__
        yield "its defaults", (function.__defaults__, function.__kwdefaults__)
        outside = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with contextlib.suppress(ValueError):  # not assigned yet
                outside[name] = cell.cell_contents
        steps = [step for step in _instructions(function.__code__) if step.opcode in dis.hasname]
        for step in steps:
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                outside[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                outside[f"import {step.argval}"] = _imported(function, step.argval)
        attributes = sorted({step.argval for step in steps})
        for name, value in outside.items():
            yield from _with_members(name, value, attributes)


class _Digester:
    def __init__(self, itself: object = None) -> None:
        # Holding each value keeps its id from being used again.
        self._seen: dict[int, tuple[object, str]] = {}
        if isinstance(itself, types.FunctionType):
            self._seen[id(itself)] = itself, "itself"

    def of(self, value: Any) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, joblib.hash(self._essence(value))
        return self._seen[id(value)][1]

    def _all(self, *values: Any) -> str:
        return ",".join(map(self.of, values))

    def _essence(self, value: Any) -> Any:
        match value:
            case np.ndarray() if value.dtype != object:
                return value
            case pd.DataFrame() | pd.Series():
                return self._all(value.to_numpy(), *(axis.to_numpy() for axis in value.axes))
            case types.ModuleType():
                return value.__name__
            case types.CodeType():
                return self._all(value.co_code, value.co_consts, value.co_names, value.co_varnames)
            case types.FunctionType() if _is_the_users(
                value.__module__ or "", value.__code__.co_filename
            ):
                return self._all(*_parts(value))
            case type() if _is_in_the_users_module(value):
                members = {
                    key: item for key, item in vars(value).items() if key not in _CLASS_BOOKKEEPING
                }
                return self._all(value.__name__, value.__bases__, members)
            case types.FunctionType() | type():
                # A library's, though perhaps wrapped around the user's.
                inside = [vars(value).get(key) for key in ("__wrapped__", "registry")]
                return self._all(value.__module__, value.__qualname__, *inside)
            case property():
                return self._all(value.fget, value.fset)
            case functools.cached_property():
                return self.of(value.func)
            case types.MethodType():
                return self._all(value.__self__, value.__func__)
            case dict() | types.MappingProxyType():
                return self._all(*value.items())
            case list() | tuple():
                return self._all(type(value), *value)
            case set() | frozenset():
                return sorted(map(self.of, value))
            case classmethod():
                return self.of(value.__func__)
            case _ if callable(value) and hasattr(value, "__wrapped__"):
                return self.of(value.__wrapped__)
        return self._as_pickled(value)

    def _as_pickled(self, value: Any) -> str:
        """Pickle's own recipe, but functions count by their code and caches do not count."""
        try:
            recipe = value.__reduce_ex__(2)
        except Exception:  # a lock or an open file has no value
            return self.of(type(value))
        if isinstance(recipe, str):
            return recipe
        build, arguments, state, *items = (*recipe, None)[: max(3, len(recipe))]
        if isinstance(state, dict):
            cached = functools.cached_property
            state = {
                k: v
                for k, v in state.items()
                if not isinstance(getattr(type(value), str(k), None), cached)
            }
        return self._all(build, arguments, state, *(list(part or ()) for part in items))
