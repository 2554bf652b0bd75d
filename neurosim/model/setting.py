"""The base of clocks, links and schedules: small immutable values, which may hold arrays."""

import dataclasses
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from scipy import sparse

from neurosim.model.labels import Labels, in_order, is_labelled


def added_later(default: object) -> Any:
    """Declare a field that a released setting did not have. It must follow the older fields.

    While it has its default, the setting is saved and pickled without it. So the setting keeps
    the name under which a sweep store knows it.
    """
    return dataclasses.field(default=default, metadata={"added_later": True})


@dataclass_transform(frozen_default=True, eq_default=False)
class Setting:
    """A frozen dataclass that compares by value, and prints like the call that makes it."""

    _kinds: ClassVar[dict[str, type["Setting"]]] = {}  # by name, for reading saved runs
    _per_neuron: ClassVar[tuple[str, ...]] = ()  # these fields keep their pandas labels

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        Setting._kinds.setdefault(cls.__name__, cls)

    def _store(self, **checked: object) -> None:
        for name, value in checked.items():
            given = vars(self)[name]
            keeps_labels = name in self._per_neuron and is_labelled(given)
            vars(self)[name] = given.copy() if keeps_labels else value

    def _in_order(self, labels: Labels, size: int) -> Self:
        """The same setting, with its Series and DataFrames as arrays in the neurons' order."""
        changed = {}
        for name, value in vars(self).items():
            if is_labelled(value):
                changed[name] = in_order(name, value, labels, size, range(value.ndim)).to_numpy()
            elif (
                isinstance(value, Setting) and (inner := value._in_order(labels, size)) is not value
            ):
                changed[name] = inner
        return type(self)(**self._arguments() | changed) if changed else self

    def _arguments(self) -> dict[str, Any]:
        """The arguments that build this setting again, by name and in order."""
        fields = list(dataclasses.fields(self))  # type: ignore[arg-type]
        while fields and fields[-1].metadata.get("added_later") and self._is_default(fields[-1]):
            fields.pop()
        return {field.name: getattr(self, field.name) for field in fields}

    def _is_default(self, field: "dataclasses.Field[Any]") -> bool:
        return is_same(getattr(self, field.name), field.default)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._arguments().values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Setting) or type(other) is not type(self):
            return NotImplemented
        mine, theirs = self._arguments().values(), other._arguments().values()
        return len(mine) == len(theirs) and all(map(is_same, mine, theirs))

    def __hash__(self) -> int:
        plain = (value for value in self._arguments().values() if isinstance(value, float | str))
        return hash((type(self), *plain))

    def __repr__(self) -> str:
        shown = (
            f"{field.name}={show_value(getattr(self, field.name))}"
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if not self._is_default(field)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or sparse.issparse(value) or is_labelled(value)


def is_same(first: Any, second: Any) -> bool:
    if not (_is_array(first) or _is_array(second)):
        return bool(first == second)
    if is_labelled(first):
        return bool(first.equals(second))
    return (
        type(first) is type(second) and first.shape == second.shape and not (first != second).sum()
    )


def show_value(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if not _is_array(value) and not isinstance(value, tuple):
        return repr(value)
    shape = (len(value),) if isinstance(value, tuple) else value.shape
    if len(shape) == 1 and shape[0] <= 12:
        items = value if isinstance(value, tuple) else value.tolist()
        return f"[{', '.join(map(show_value, items))}]"
    return f"<{' x '.join(map(str, shape))} values>"
