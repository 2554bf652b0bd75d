"""Networks and settings as JSON values plus named arrays, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim.model import distributions
from neurosim.model.clocks import Renewal
from neurosim.model.network import Network
from neurosim.model.neuron_interface import stand_in
from neurosim.model.neurons import Graded, Metropolis, Neuron
from neurosim.model.pattern_network import PatternNetwork
from neurosim.model.setting import Setting

Arrays = dict[str, NDArray[Any]]

_BUILT_IN_NEURONS = {cls.__name__: cls for cls in (Neuron, Metropolis, Graded)}
_NETWORKS = {"Network": Network._of, "PatternNetwork": PatternNetwork._of_patterns}
_SPARSE_PARTS = ("data", "indices", "indptr")


def encode(value: Any, name: str, arrays: Arrays) -> Any:
    """`value` for JSON. Its arrays go into `arrays`, under keys that begin with `name`."""

    def each(values: dict[str, Any]) -> dict[str, Any]:
        return {key: encode(item, f"{name}.{key}", arrays) for key, item in values.items()}

    match value:
        case Renewal():
            return {"kind": "Renewal", "distribution": distributions.described(value.distribution)}
        case PatternNetwork():
            return {"kind": "PatternNetwork", **each(value._recipe())}
        case Network() | Setting():
            return {"kind": type(value).__name__, **each(value._arguments())}
        case Neuron():
            cls = type(value)
            is_built_in = cls in _BUILT_IN_NEURONS.values()
            base = cls if is_built_in else Graded if isinstance(value, Graded) else Neuron
            facts = {
                "base": base.__name__,
                "graded": cls.graded,
                "variables": each(value._variables()),
            }
            return {"neuron": None if is_built_in else cls.__name__, **facts}
        case dict():
            return {"items": encode(tuple(value.items()), name, arrays)}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case sparse.csc_array():
            arrays.update({f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS})
            return {"csc": name, "size": int(value.shape[0])}
        case tuple():
            return [encode(item, f"{name}.{k}", arrays) for k, item in enumerate(value)]
    return value


def decode(value: Any, arrays: Arrays) -> Any:
    """The inverse of `encode`. Values pass through their constructors' checks."""

    def each(values: dict[Any, Any]) -> dict[str, Any]:
        return {str(key): decode(item, arrays) for key, item in values.items()}

    match value:
        case {"kind": kind, **arguments}:
            build: Any = _NETWORKS.get(kind) or Setting._kinds[kind]
            return build(**each(arguments))
        case {"distribution": _}:
            return distributions.restored(**value)
        case {"neuron": name, "base": base, "graded": graded, "variables": variables}:
            return _neuron(name, _BUILT_IN_NEURONS[base], graded, each(variables))
        case {"items": items}:
            return dict(decode(items, arrays))
        case {"array": name}:
            return arrays[name]
        case {"csc": name, "size": size}:
            data, indices, indptr = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
            matrix = sparse.csc_array((data, indices, indptr), shape=(size, size))
            matrix.check_format()
            return matrix
        case list():
            return tuple(decode(item, arrays) for item in value)
    return value


def _neuron(name: str | None, cls: type[Neuron], graded: bool, variables: dict[str, Any]) -> Neuron:
    """A user's class becomes one of the same name that has its variables, and cannot run."""
    if name is not None:
        types = {key: type(np.asarray(value).item(0)) for key, value in variables.items()}
        members = {"graded": bool(graded), "_is_missing": True, "_annotated": types}
        cls = stand_in(cls, members, str(name))
    neuron = object.__new__(cls)
    vars(neuron).update(variables)
    return neuron
