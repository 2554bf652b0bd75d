"""Checks on users' arguments. Each error says the rule, the value received and the fix."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

A = TypeVar("A", bound=NDArray[Any])
T = TypeVar("T")


def show(value: object) -> str:
    """A value as it should appear in a message: short, and without NumPy's wrapping."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def _bounds(least: float, most: float, positive: bool) -> str:
    lower = "above 0" if positive else f"at least {least:g}" if least > -math.inf else ""
    upper = f"at most {most:g}" if most < math.inf else ""
    return " and ".join(filter(None, ["finite" if not upper else "", lower, upper]))


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """Narrow floats as the simple numbers that they stand for. Other arrays stay as they are.

    Otherwise float32(0.1) would be a little more than 0.1, and a message would miss its wake.
    """
    if array.dtype.kind != "f" or array.itemsize >= 8:
        return array
    narrow = array.ravel()
    wide, left = narrow.astype(float), np.flatnonzero(np.isfinite(narrow))
    with np.errstate(all="ignore"):
        for denominator in (*range(1, 17), 100, 1000, None, 10**4, 10**5, 10**6):
            values = wide[left]
            if denominator is None:  # 1/N, the time between two wakes of a sweep
                simple = 1 / np.rint(1 / values)
            else:
                simple = np.rint(values * denominator) / denominator
            fits = simple.astype(array.dtype) == narrow[left]
            wide[left[fits]], left = simple[fits], left[~fits]
    return wide.reshape(array.shape)


def number(
    name: str,
    value: object,
    *,
    least: float = -math.inf,
    most: float = math.inf,
    positive: bool = False,
) -> float:
    """One finite number within the given bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {show(value)}")
    result = float(widened(np.asarray(value)) if isinstance(value, np.floating) else value)
    if not (math.isfinite(result) and least <= result <= most) or (positive and result <= 0):
        raise ValueError(f"{name} must be {_bounds(least, most, positive)}; got {show(value)}")
    return result


def whole_number(name: str, value: object, *, least: int, most: float | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number; got {show(value)}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}; got {show(value)}")
    if most is not None:
        number(name, int(value), most=most)
    return int(value)


def numeric_array(name: str, values: object) -> NDArray[Any]:
    """`values` as an array of bools, integers or floats, which may share their memory."""
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        raise ValueError(f"{name} has masked entries, which need values; use .filled(value)")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows must all have the same length") from None
    if array.dtype == object and all(isinstance(item, numbers.Real) for item in array.flat):
        return array.astype(float)  # fractions, or a pandas column of mixed types
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers; got {show(values)}")
    return array


def numbers_within(
    name: str,
    values: object,
    *,
    least: float = -math.inf,
    most: float = math.inf,
    positive: bool = False,
) -> NDArray[np.float64]:
    """A read-only copy of an array of finite numbers within the given bounds."""
    array = widened(numeric_array(name, values)).astype(float)
    good = np.isfinite(array) & (least <= array) & (array <= most) & ((array > 0) | (not positive))
    if not good.all():
        index = np.unravel_index(good.argmin(), array.shape)
        entry = f"{name}[{', '.join(map(str, index))}]" if index else name
        number(entry, array[index], least=least, most=most, positive=positive)
    return read_only(array)


def number_or_list(name: str, values: object, **bounds: Any) -> float | NDArray[np.float64]:
    """One number for all neurons, or one each."""
    if values is None or np.isscalar(values):
        return number(name, values, **bounds)
    array = numbers_within(name, values, **bounds)
    if array.ndim > 1:
        raise ValueError(f"{name} must be a number or a flat list; got shape {array.shape}")
    return array if array.ndim else float(array)


def per_neuron(name: str, values: Any, size: int) -> NDArray[np.float64]:
    if isinstance(values, float):
        return np.full(size, values)
    if values.size != size:
        raise ValueError(
            f"{name} must be one number, or one for each of the {size} neurons; got {values.size}"
        )
    return np.asarray(values)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    close = difflib.get_close_matches(str(value).lower(), list(choices), n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    listed = ", ".join(map(repr, choices))
    raise ValueError(f"{name} must be one of {listed}; got {show(value)}{hint}")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {show(value)}")
    return bool(value)


def instance(name: str, value: object, kind: type[T], example: str) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, such as {example}; got {show(value)}")
    return value


def read_only(array: A) -> A:
    array.flags.writeable = False
    return array
