"""The name under which a store keeps a call: a digest of its point and seed.

Saved stores depend on every detail of this digest. If it changes, their calls are computed again.
"""

import functools
import inspect
import types
from typing import Any

import joblib
import numpy as np
import pandas as pd

from neurosim.model.network import Network
from neurosim.model.pattern_network import PatternNetwork
from neurosim.studies.sweep.fingerprint import fingerprint, is_users


def key_of(point: dict[str, Any], seed: int) -> str:
    """Equal for equal points and seeds, in any process."""
    return _Digester().of([sorted(point.items()), seed])


class _Digester:
    def __init__(self) -> None:
        # Holding each value keeps its id from being used again.
        self._seen: dict[int, tuple[object, str]] = {}

    def of(self, value: Any) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, joblib.hash(self._content(value))
        return self._seen[id(value)][1]

    def _all(self, *values: Any) -> str:
        return ",".join(map(self.of, values))

    def _content(self, value: Any) -> Any:
        match value:
            case np.ndarray() if value.dtype != object:
                return value
            case pd.DataFrame() | pd.Series():
                return self._all(value.to_numpy(), *(axis.to_numpy() for axis in value.axes))
            case PatternNetwork() if not value._has_matrix:
                return self._all("PatternNetwork", value._recipe())
            case Network():  # by its public arguments alone, as stores have always named it
                arguments = value._arguments()
                public = {name: arguments[name] for name in inspect.signature(Network).parameters}
                return self._all(functools.partial(Network, **public), (), None)
            case types.ModuleType():
                return value.__name__
            case types.FunctionType() | type() if is_users(value):
                return self._all(fingerprint(value), _closure(value))
            case types.FunctionType() | type():
                # A library's, though it may be wrapped around one of the user's.
                inside = [vars(value).get(key) for key in ("__wrapped__", "registry")]
                return self._all(value.__module__, value.__qualname__, *inside, *_closure(value))
            case types.MethodType():
                return self._all(value.__self__, value.__func__)
            case dict() | types.MappingProxyType():
                return self._all(*value.items())
            case list() | tuple():
                return self._all(type(value), *value)
            case set() | frozenset():
                return sorted(map(self.of, value))
            case _ if callable(value) and hasattr(value, "__wrapped__"):
                return self.of(value.__wrapped__)
        return self._as_pickled(value)

    def _as_pickled(self, value: Any) -> str:
        """What pickle would store of the value, without its cached properties."""
        try:
            recipe = value.__reduce_ex__(2)
        except Exception:  # a lock or an open file has no value
            return self.of(type(value))
        if isinstance(recipe, str):
            return recipe
        build, arguments, state, *items = (*recipe, None)[: max(3, len(recipe))]
        if isinstance(state, dict):
            state = {
                name: item
                for name, item in state.items()
                if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
            }
        return self._all(build, arguments, state, *(list(part or ()) for part in items))


def _closure(value: Any) -> list[Any]:
    """What sets apart functions that share their code and name, as those from one factory do."""
    if not isinstance(value, types.FunctionType) or "<" not in value.__qualname__:
        return []
    return [*inspect.getclosurevars(value).nonlocals.values(), value.__defaults__]
