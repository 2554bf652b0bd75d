"""Python's `math` raises an error where numba's gives inf or NaN. Both engines must agree."""

import math
from types import ModuleType
from typing import Any

import numba

_CAN_FAIL = "exp expm1 log log2 log10 log1p sqrt pow sin cos tan asin acos sinh cosh acosh atanh"


def _checked(function: Any) -> Any:
    def call(*arguments: float) -> float:
        result = function(*arguments)
        if not math.isfinite(result):
            given = arguments[0] + arguments[-1]
            if math.isfinite(given) or (math.isnan(result) and not math.isnan(given)):
                raise ValueError("math domain error, or overflow")
        return result

    return numba.njit(call)


_FUNCTIONS = {name: _checked(getattr(math, name)) for name in _CAN_FAIL.split()}
_MODULE = ModuleType("checked_math")
vars(_MODULE).update({n: f for n, f in vars(math).items() if not n.startswith("_")} | _FUNCTIONS)


def with_checks(value: Any) -> Any:
    """The checked form of `math` or of one of its functions. Anything else stays as it is."""
    if value is math:
        return _MODULE
    return next((f for name, f in _FUNCTIONS.items() if value is getattr(math, name)), value)
