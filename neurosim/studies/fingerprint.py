"""Telling whether a function is still the one that filled a store."""

import functools
import inspect
import sysconfig
import types
from collections.abc import Callable, Iterator
from typing import Any

import joblib
import numpy as np

_LIBRARIES = tuple(sysconfig.get_paths()[kind] for kind in ("stdlib", "purelib", "platlib"))


def digest(value: Any) -> str:
    """Equal for equal values, in any process."""
    return str(joblib.hash(_essence(value, ())))


def fingerprint(function: Callable[..., Any]) -> dict[str, str]:
    """A digest of the function's code, and one of each outside value that it uses, by name."""
    return {
        name: str(joblib.hash(_essence(part, (id(function),)))) for name, part in _parts(function)
    }


def _is_the_users(value: Any) -> bool:
    try:
        file = inspect.getfile(value)
    except (TypeError, OSError):  # built in, or a class that was typed at a prompt
        return getattr(value, "__module__", None) == "__main__"
    package = getattr(value, "__module__", None) or value.__name__
    return not file.startswith(_LIBRARIES) and package.split(".")[0] != "neurosim"


def _names(code: types.CodeType) -> set[str]:
    inner = (_names(item) for item in code.co_consts if isinstance(item, types.CodeType))
    return set(code.co_names).union(*inner)


def _parts(function: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(function, functools.partial):
        yield from _parts(function.func)
        yield "its fixed arguments", (function.args, function.keywords)
    elif isinstance(function, types.MethodType):
        yield from _parts(function.__func__)
        yield "its object", function.__self__
    elif isinstance(function, types.FunctionType):
        code, names = function.__code__, sorted(_names(function.__code__))
        yield "its code", code
        yield "its defaults", (function.__defaults__, function.__kwdefaults__)
        yield from inspect.getclosurevars(function).nonlocals.items()
        for name in (name for name in names if name in function.__globals__):
            value = function.__globals__[name]
            yield name, value
            if isinstance(value, types.ModuleType) and _is_the_users(value):
                yield from (
                    (f"{name}.{key}", vars(value)[key]) for key in names if key in vars(value)
                )
    else:
        yield "its object", [type(function), getattr(function, "__dict__", None)]


def _essence(value: Any, within: tuple[int, ...]) -> Any:
    """`value` with code in place of functions, and without line numbers or file names."""
    if id(value) in within:
        return "itself"
    inner = functools.partial(_essence, within=(*within, id(value)))
    match value:
        case np.generic():
            return inner(value.item())
        case None | bool() | int() | float() | str() | bytes():
            return repr(value)
        case types.CodeType():
            return [
                value.co_code,
                *map(inner, (value.co_consts, value.co_names, value.co_varnames)),
            ]
        case types.FunctionType() | types.ModuleType() | type() if not _is_the_users(value):
            return f"{getattr(value, '__module__', '')}.{value.__name__}"
        case types.ModuleType():
            return value.__name__
        case types.FunctionType() | types.MethodType() | functools.partial():
            return [(name, inner(part)) for name, part in _parts(value)]
        case type():
            members = [vars(base) for base in value.__mro__ if _is_the_users(base)]
            return [
                inner(item)
                for own in members
                for key, item in own.items()
                if callable(item) or key[:1] != "_"
            ]
        case list() | tuple():
            return [type(value).__name__, *map(inner, value)]
        case dict():
            return [(inner(key), inner(item)) for key, item in value.items()]
        case set() | frozenset():
            return sorted(joblib.hash(inner(item)) for item in value)
        case _ if _is_the_users(type(value)) and hasattr(value, "__dict__"):
            return [inner(type(value)), inner(vars(value))]
        case _ if hasattr(value, "__wrapped__"):
            return inner(value.__wrapped__)
    try:
        return joblib.hash(value)
    except Exception:
        return type(value).__name__
