"""A digest of the user's function, and of the user's own code and data that it names.

It finds the edits that a check of two results would miss, because they affect only other points.
It makes no attempt to be complete: it looks into no library and no unknown object, and leaves
those to the check of results.
"""

import contextlib
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim.model.network import Network
from neurosim.model.pattern_network import PatternNetwork
from neurosim.model.setting import Setting

# Code is digested in its compiled form. That exists for functions typed at a prompt too, ignores
# comments, and is what really runs even if the file has been edited since. But it can be compared
# only within one version of Python.
PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"

_SCALARS = int | float | complex | str | range | PurePath | None


def fingerprint(function: Any) -> dict[str, str]:
    """A digest of each part of the function, by a name that an error message can show."""
    return {name: _digest(part) for name, part in _parts(function).items()}


def is_users(value: Any) -> bool:
    """Whether a function, class or module is the user's own, and not an installed one."""
    if isinstance(value, FunctionType):
        name = value.__globals__.get("__name__")  # unlike `__module__`, no decorator copies this
    else:
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    if str(name).partition(".")[0] in {"neurosim", *sys.stdlib_module_names} - {"__main__"}:
        return False
    file = getattr(sys.modules.get(str(name)), "__file__", None) or ""
    return name == "__main__" or not {"site-packages", "dist-packages"} & set(PurePath(file).parts)


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        argument = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        if isinstance(argument, CodeType):
            yield from _instructions(argument)
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step.opname, argument


def _parts(function: Any) -> dict[str, Any]:
    if isinstance(function, functools.partial):
        return _parts(function.func) | {"its fixed arguments": (function.args, function.keywords)}
    if not isinstance(function, FunctionType):
        return {"its object": function}
    code, scope = list(_instructions(function.__code__)), function.__globals__
    names = [name for action, name in code if action == "LOAD_GLOBAL"]
    parts = {name: scope[name] for name in names if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it is not assigned yet
            parts[name] = cell.cell_contents
    attributes = {name for action, name in code if action in ("LOAD_ATTR", "LOAD_METHOD")}
    for _ in range(3):  # down to `package.subpackage.module.name`
        for name, module in list(parts.items()):
            if isinstance(module, ModuleType) and is_users(module):
                used = sorted(attributes & vars(module).keys())
                parts |= {f"{name}.{key}": vars(module)[key] for key in used}
    defaults = function.__defaults__, function.__kwdefaults__
    return parts | {"its code": code, "its defaults": defaults}


def _contents(value: Any) -> list[Any]:
    """The values that this one is made of, or none if it is of a kind that is not examined."""
    match value:
        case list() | tuple():
            return [len(value), *value]
        case dict():
            return [len(value), *value.items()]
        case set() | frozenset():
            return [len(value), *sorted(repr(item) for item in value if isinstance(item, _SCALARS))]
        case np.ndarray():
            return [value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
        case sparse.csr_array() | sparse.csc_array() | sparse.coo_array():
            return list(sparse.find(value))
        case pd.DataFrame() | pd.Series():
            return [part.to_numpy() for part in (value, *value.axes)]
        case PatternNetwork() if not value._has_matrix:
            return ["PatternNetwork", value._recipe()]
        case Network():
            return ["Network", value._arguments()]
        case Setting():
            return [type(value).__name__, value._arguments()]
        case np.random.Generator():
            return [value.bit_generator.state]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case FunctionType() if is_users(value):
            return [_parts(value)]
        case classmethod() | staticmethod():
            return [value.__func__]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case type() if is_users(value):
            own = vars(value).items()
            members = {key: item for key, item in own if callable(item) or key[:2] != "__"}
            return [value.__name__, value.__bases__, members]
        case type() | ModuleType():
            return [value.__name__]
        case _ if isinstance(value, SimpleNamespace) or is_users(type(value)):
            return [type(value), getattr(value, "__dict__", None)]
    # A library's function counts by its name, and its decorator may hold a function of the user's.
    name = value.__name__ if isinstance(value, FunctionType | np.ufunc) else None
    return [name, inspect.getattr_static(value, "__wrapped__", None)]


def _digest(root: Any) -> str:
    digest, pending = hashlib.sha256(), [root]
    seen: dict[int, tuple[int, Any]] = {}  # holding each value keeps its id from being used again
    while pending:  # not recursive, as the user's data may be nested to any depth
        value = pending.pop()
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bytes):
            digest.update(value)
        elif isinstance(value, _SCALARS):
            digest.update(f"{value!r},".encode())
        elif isinstance(value, tuple | frozenset):  # Python may or may not share equal constants
            pending += _contents(value)
        elif id(value) in seen:
            pending.append(seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            pending += _contents(value)
    return digest.hexdigest()[:32]
