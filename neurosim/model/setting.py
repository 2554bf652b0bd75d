"""The base of clocks, links and schedules: small immutable values, which may hold arrays."""

import dataclasses
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from scipy import sparse


@dataclass_transform(frozen_default=True, eq_default=False)
class Setting:
    """A frozen dataclass that compares by value, and prints like the call that makes it."""

    _kinds: ClassVar[dict[str, type["Setting"]]] = {}  # by name, for reading saved runs

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        Setting._kinds.setdefault(cls.__name__, cls)

    def _store(self, **checked: object) -> None:
        vars(self).update(checked)

    def _arguments(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._arguments().values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Setting) or type(other) is not type(self):
            return NotImplemented
        return all(map(_same, self._arguments().values(), other._arguments().values()))

    def __hash__(self) -> int:
        plain = (value for value in self._arguments().values() if isinstance(value, float | str))
        return hash((type(self), *plain))

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={_show(getattr(self, field.name))}"
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if not _same(getattr(self, field.name), field.default)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or sparse.issparse(value)


def _same(first: Any, second: Any) -> bool:
    if not (_is_array(first) or _is_array(second)):
        return bool(first == second)
    return (
        type(first) is type(second) and first.shape == second.shape and not (first != second).sum()
    )


def _show(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if not _is_array(value) and not isinstance(value, tuple):
        return repr(value)
    shape = (len(value),) if isinstance(value, tuple) else value.shape
    if len(shape) == 1 and shape[0] <= 12:
        items = value if isinstance(value, tuple) else value.tolist()
        return f"[{', '.join(map(_show, items))}]"
    return f"<{' x '.join(map(str, shape))} values>"
