"""Compiles the `wake` and `settled` of a class of neuron, or says which line prevents that."""

import ctypes
import dis
import functools
import linecache
import math
import random
import re
import warnings
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import models, overload_attribute, overload_method, register_model

from neurosim.engines.compiled.checked_math import with_checks
from neurosim.engines.compiled.reach import Reach, is_helper, scope_of
from neurosim.engines.compiled.super_calls import without_super
from neurosim.kernels import numba_internals
from neurosim.kernels.agents import SELF, neuron_draw
from neurosim.kernels.jit import JIT_DISABLED
from neurosim.model.neuron_interface import NeuronInterface

_NUMBA_TYPES = {float: types.float64, int: types.int64, bool: types.boolean}
_FOR_LIFE_ALONE = ("env", "view", "next_wake", "next_message", "set", "send")
_UNSEEDED = (random, np.random)
_FROM_PYTHON = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_double)


class CompiledClass(NamedTuple):
    """Each method takes a record of `SELF` and the variables. It gives NaN if it fails."""

    methods: dict[str, Any]  # numba's cfuncs, which keep the machine code alive
    types: dict[str, type]

    def address(self, method: str) -> int:
        return self.methods[method].address if method in self.methods else 0

    def from_python(self, method: str) -> Any:
        return _FROM_PYTHON(self.address(method))


class _Obstacle(Exception):
    def __init__(self, what: str, file: str = "", line: int | None = None) -> None:
        text = linecache.getline(file, line or 0).strip()
        place = f"line {line} of {file}{f' ({text})' if text else ''}" if line else "it"
        super().__init__(f"{place} {what}")


@functools.lru_cache(maxsize=64)
def compile_class(reach: Reach) -> CompiledClass | str:
    """The compiled methods, or the reason why there are none."""
    if JIT_DISABLED:
        return "NUMBA_DISABLE_JIT is set"
    try:
        for function in reach.functions:
            _check_instructions(function, reach)
        with warnings.catch_warnings(action="ignore"):  # numba's, about code that it gives up on
            return _Translation(reach).compiled()
    except _Obstacle as obstacle:
        return str(obstacle)
    except Exception as error:  # numba raises many kinds
        return str(_blamed(error, reach))


def _check_instructions(function: FunctionType, reach: Reach) -> None:
    """Find what numba would compile wrongly, or refuse without naming the line."""
    code, scope = function.__code__, scope_of(function)
    value: Any = None  # what the last instruction has loaded, if that is known
    for step in dis.get_instructions(code):
        name, place = step.argval, (code.co_filename, step.positions and step.positions.lineno)
        is_read = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if value is reach.neuron and step.opname == "STORE_ATTR" and name not in reach.types:
            raise _Obstacle(f"sets self.{name}, which is not an annotated number", *place)
        if (
            value is reach.neuron
            and is_read
            and (name in _FOR_LIFE_ALONE or not _is_known(name, reach))
        ):
            raise _Obstacle(f"uses self.{name}, which compiled code does not have", *place)
        if step.opname == "LOAD_GLOBAL" and name == "print":  # numba prints floats as <object>
            raise _Obstacle("prints", *place)
        if is_read and isinstance(value, ModuleType):
            value = getattr(value, name, None)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = scope.get(name)
        else:  # in newer versions of Python, one instruction may load two variables
            last = name[-1] if isinstance(name, tuple) and name else name
            value = reach.neuron if "LOAD_FAST" in step.opname and last == "self" else None
        is_generator = isinstance(
            getattr(value, "__self__", None), random.Random | np.random.RandomState
        )
        if is_generator or any(value is module for module in _UNSEEDED):
            raise _Obstacle("draws numbers that the seed does not fix; self.random() does", *place)


def _is_known(name: str, reach: Reach) -> bool:
    return name in reach.types or name in reach.members or name in (SELF.names or ())


def _blamed(error: Exception, reach: Reach) -> _Obstacle:
    """numba's message runs to pages. Its first place in the user's code is the innermost."""
    files = {function.__code__.co_filename for function in reach.functions}
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # without its colours
    if unknown := re.search(r"Untyped global name '(\w+)'", text):
        for function in reach.functions:
            for step in dis.get_instructions(function):
                if step.argval == unknown[1] and step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                    what = f"uses {unknown[1]}, which numba cannot compile"
                    line = step.positions and step.positions.lineno
                    return _Obstacle(what, function.__code__.co_filename, line)
    for file, line in re.findall(r" at (\S.*?) \((\d+)\)", text):
        if file in files:
            return _Obstacle("is more than numba can compile", file, int(line))
    code = reach.functions[0].__code__
    reasons = [each for each in text.splitlines() if each and not each.startswith("Failed in")]
    what = f"begins a method that numba cannot compile: {reasons[0] if reasons else repr(error)}"
    return _Obstacle(what, code.co_filename, code.co_firstlineno)


def _random(self: Any) -> float:
    self._draws += 1
    return neuron_draw(self._key, self._tick, self.index, self._draws)


class _Translation:
    """`self` becomes a record. Its type is new, so that its methods are this class's alone."""

    def __init__(self, reach: Reach) -> None:
        self._reach, self._class = reach, type(reach.neuron)
        self._kind: Any = type("Self", (types.Record,), {})
        register_model(self._kind)(models.RecordModel)
        self._compiled: dict[FunctionType, Any] = {}

        fields = {
            name: (numba.from_dtype(kind), at)
            for name, (kind, at, *_) in (SELF.fields or {}).items()
        }
        if not self._class.graded:
            fields["value"] = fields["_whole_value"]
        for word, (name, kind) in enumerate(reach.types.items()):
            fields[name] = _NUMBA_TYPES[kind], SELF.itemsize + 8 * word
        layout = [(name, {"type": kind, "offset": at}) for name, (kind, at) in fields.items()]
        self._self = self._kind(layout, SELF.itemsize + 8 * len(reach.types), True)
        for name, member in reach.members.items():
            if name not in fields:
                self._define(name, _random if member is NeuronInterface.random else member)

    def compiled(self) -> CompiledClass:
        signature = types.float64(self._self, types.float64)
        methods = {}
        for name in self._reach.entries:
            entry = _guarded(self._jit(self._reach.members[name]))
            methods[name] = numba.cfunc(signature)(entry)
        for function in self._compiled.values():
            for name, assigned, file, line in numba_internals.attribute_assignments(function):
                self._check_assignment(name, assigned, file, line)
        return CompiledClass(methods, self._reach.types)

    def _check_assignment(self, name: str, assigned: Any, file: str, line: int) -> None:
        """numba would cut 0.5 down to 0 without a word, and Python would keep it."""
        kind = self._reach.types.get(name, float)
        is_bit = isinstance(assigned, types.Boolean) or getattr(assigned, "literal_value", 2) in (
            0,
            1,
        )
        if not (kind is float or is_bit or (kind is int and isinstance(assigned, types.Integer))):
            what = (
                f"stores a {assigned} in {name}, whose type is {kind.__name__}; write {name}: float"
            )
            raise _Obstacle(what, file, line)

    def _define(self, name: str, member: Any) -> None:
        if isinstance(member, FunctionType):
            method = self._jit(member)
            call = lambda self, *arguments: method(self, *arguments)  # noqa: E731
            overload_method(self._kind, name)(lambda self, *arguments: call)
        elif isinstance(member, staticmethod):
            function = self._jit(member.__func__)
            call = lambda self, *arguments: function(*arguments)  # noqa: E731
            overload_method(self._kind, name)(lambda self, *arguments: call)
        elif isinstance(member, property):
            getter = self._jit(member.fget)
            overload_attribute(self._kind, name)(lambda self: lambda self: getter(self))
        else:
            constant = member.copy() if isinstance(member, np.ndarray) else member
            overload_attribute(self._kind, name)(lambda self: lambda self: constant)

    def _jit(self, function: Any) -> Any:
        """A copy of the function, in which the plain functions that it calls are compiled too."""
        if function in self._compiled:
            return self._compiled[function]
        code, scope = function.__code__, scope_of(function)
        if "super" in code.co_names and "__class__" in scope:
            code = without_super(code, functools.partial(self._inherited, scope["__class__"]))
        outer: dict[str, Any] = {"__name__": __name__, "__builtins__": function.__builtins__}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, outer, None, function.__defaults__, cells)
        self._compiled[function] = numba.njit(copy, boundscheck=True, forceinline=True)
        outer |= {
            name: self._jit(value) if is_helper(value) else with_checks(value)
            for name, value in scope.items()
        }
        for name, cell in zip(code.co_freevars, cells, strict=True):
            cell.cell_contents = outer.get(name)
        return self._compiled[function]

    def _inherited(self, owner: type, name: str, is_called: bool) -> Any:
        """What `super().name` means in a method of `owner`, if it is a method or a property."""
        later = self._class.__mro__[self._class.__mro__.index(owner) + 1 :]
        member = next((vars(base)[name] for base in later if name in vars(base)), None)
        if is_called and isinstance(member, FunctionType):
            return self._jit(_random if member is NeuronInterface.random else member)
        if not is_called and isinstance(member, property):
            return self._jit(member.fget)
        return None


def _guarded(method: Any) -> Any:
    def entry(self: Any, field: float) -> float:
        try:
            return 0.0 + method(self, field)
        except Exception:  # an exception cannot leave a cfunc
            return math.nan

    return entry
