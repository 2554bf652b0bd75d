"""Everything that the methods of a neuron can reach: other methods, functions and constants.

numba freezes these into the compiled code. So compiled code may be used again only if all of them
are as they were.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from neurosim.model.neurons import Neuron
from neurosim.model.population import says_when_settled

_KNOWN_TO_NUMBA = {"numpy", "scipy", "numba", *sys.stdlib_module_names}


def code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def names_in(function: FunctionType) -> list[str]:
    """The global names and the attributes that a function mentions."""
    return sorted({name for code in code_objects(function.__code__) for name in code.co_names})


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # it has no value yet
            continue
    return values


def scope_of(function: FunctionType) -> dict[str, Any]:
    """What a function takes from outside itself, by name."""
    outer = function.__globals__
    return {name: outer[name] for name in names_in(function) if name in outer} | closure_of(
        function
    )


def is_helper(value: object) -> bool:
    """Whether this is a plain function, which has to be compiled along with the method."""
    if not isinstance(value, FunctionType):
        return False
    module = value.__module__ or ""
    return module.partition(".")[0] not in _KNOWN_TO_NUMBA and not module.startswith(
        "neurosim.kernels"
    )


class Reach:
    """Two are equal if they would compile to the same code."""

    def __init__(self, neuron: Neuron) -> None:
        self.neuron, self.types = neuron, neuron._types()
        self.entries = ["wake", "settled"] if says_when_settled(type(neuron)) else ["wake"]
        self.members: dict[str, Any] = {}  # of `self`, other than its variables
        self.functions: list[FunctionType] = []
        self._objects: list[object] = []  # holding them keeps their ids from being used again
        self._parts: list[Any] = [type(neuron).__name__, neuron.graded, *self.types.items()]
        for name in self.entries:
            self._add_member(name)
        self._key = tuple(self._parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reach) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def may_round_differently(self) -> bool:
        """NumPy's functions and Python's ** can differ from numba's in the last bit."""
        codes = (code for each in self.functions for code in code_objects(each.__code__))
        steps = (step for code in codes for step in dis.get_instructions(code))
        has_power = any(step.argrepr in ("**", "**=") or step.argval == "pow" for step in steps)
        modules = (getattr(each, "__module__", None) for each in self._objects)
        has_ufunc = any(isinstance(each, np.ufunc) for each in self._objects)
        return has_power or has_ufunc or "numpy" in modules

    def _add_member(self, name: str) -> None:
        if name in self.members or name in self.types:
            return
        owners = self.neuron, *type(self.neuron).__mro__[:-1]
        definitions = [vars(owner)[name] for owner in owners if name in vars(owner)]
        if definitions:
            self.members[name] = definitions[0]
            self._parts.append(name)
            for definition in definitions:  # super() leads to the later ones
                self._add(
                    getattr(definition, "fget", getattr(definition, "__func__", definition)), []
                )

    def _add(self, value: Any, attributes: list[str]) -> None:
        if is_helper(value):
            self._add_function(value)
        elif isinstance(value, ModuleType):
            self._parts.append(value.__name__)
            for name in attributes:
                if name in vars(value):
                    self._add(vars(value)[name], [each for each in attributes if each != name])
        elif isinstance(value, tuple):
            self._parts.append((getattr(value, "_fields", ()), len(value)))
            for item in value:
                self._add(item, attributes)
        elif isinstance(value, np.ndarray) and value.dtype != object:
            self._parts.append((value.dtype, value.shape, hashlib.sha1(value.tobytes()).digest()))
        elif value is None or np.isscalar(value):
            self._parts.append(repr(value))
        else:  # numba takes nothing from inside other objects
            self._objects.append(value)
            self._parts.append(id(value))

    def _add_function(self, function: FunctionType) -> None:
        self._parts.append(function.__code__)
        if function in self.functions:
            return
        self.functions.append(function)
        names = names_in(function)
        self._add(function.__defaults__, [])
        for name, value in scope_of(function).items():
            if name != "__class__":
                self._add(value, names)
        for name in names:
            self._add_member(name)
