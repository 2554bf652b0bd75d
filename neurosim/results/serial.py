"""Networks and settings as JSON values plus named arrays, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neurosim.model.network import Network
from neurosim.model.setting import Setting

Arrays = dict[str, NDArray[Any]]

_SPARSE_PARTS = ("data", "indices", "indptr")


def encode(value: Any, name: str, arrays: Arrays) -> Any:
    """`value` for JSON. Its arrays go into `arrays`, under keys that begin with `name`."""
    if isinstance(value, Network | Setting):
        arguments = value._arguments().items()
        encoded = {key: encode(item, f"{name}.{key}", arrays) for key, item in arguments}
        return {"kind": type(value).__name__, **encoded}
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, sparse.csc_array):
        arrays.update({f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS})
        return {"csc": name, "size": int(value.shape[0])}
    if isinstance(value, tuple):
        return [encode(item, name, arrays) for item in value]
    return value


def decode(value: Any, arrays: Arrays) -> Any:
    """The inverse of `encode`. Values pass through their constructors' checks."""
    match value:
        case {"kind": kind, **arguments}:
            build = Network._of if kind == "Network" else Setting._kinds[kind]
            return build(**{str(key): decode(item, arrays) for key, item in arguments.items()})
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
