"""pandas labels: a Series or a DataFrame meets a network by its labels, and not by position."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Ints

Labels = tuple[str, ...] | None

_BY_POSITION = "To go by position, pass .to_numpy()"


def is_labelled(values: object) -> bool:
    """Whether this is a Series or a DataFrame. pandas is slow to load, so it is not asked."""
    return hasattr(values, "iloc")


def stacked(values: Any) -> Any:
    """A list of Series that have the same labels, as a DataFrame. Anything else stays as it is."""
    if not isinstance(values, list | tuple) or not values or getattr(values[0], "ndim", 0) != 1:
        return values
    if not all(is_labelled(row) and set(row.index) == set(values[0].index) for row in values):
        return values
    import pandas as pd

    return pd.DataFrame(list(values)) if values[0].index.is_unique else values


def holds_strings(values: Any) -> bool:
    """Whether this is a Series of states as strings. Its index then names states, not neurons."""
    return is_labelled(values) and isinstance(next(iter(values.to_numpy().flat), None), str)


def check_labels(labels: Iterable[str], size: int) -> tuple[str, ...]:
    names = tuple(labels) if np.iterable(labels) else ()
    if len(names) != size:
        raise ValueError(f"labels must name each of the {size} neurons; got {checks.show(labels)}")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"labels must be strings; got {checks.show(name)}")
    _check_distinct("labels", names)
    return tuple(map(str, names))


def _check_distinct(name: str, labels: Sequence[str]) -> None:
    if len(set(labels)) < len(labels):
        repeated, count = Counter(labels).most_common(1)[0]
        raise ValueError(f"{name} must all differ; got {repeated!r} {count} times")


def labels_in(index: Any) -> Labels:
    """The labels of a pandas index as strings, or None if it only counts 0, 1, 2, ..."""
    names = tuple(map(str, index))
    return None if names == tuple(map(str, range(len(names)))) else names


def labels_of(patterns: Any) -> Labels:
    """The columns of a DataFrame, or the index of a Series that is one pattern."""
    patterns = stacked(patterns)
    if not is_labelled(patterns) or holds_strings(patterns):
        return None
    return labels_in(patterns.axes[-1])


def frame_of_weights(frame: Any, labels: Iterable[str] | None) -> tuple[Any, Iterable[str] | None]:
    """A square frame with its columns in the order of its rows, and the network's labels."""
    if frame.ndim != 2 or frame.shape[0] != frame.shape[1]:
        return frame, labels
    rows, columns = labels_in(frame.index), labels_in(frame.columns)
    own = rows or columns
    if own is None:
        return frame, labels
    _check_distinct("the labels of weights", own)
    given = own if labels is None else check_labels(labels, len(own))
    if set(own) == set(map(str, range(len(own)))):  # these are the neurons' numbers
        return in_order("weights", frame, None, len(own), axes=(0, 1)), labels
    if rows and columns and set(rows) != set(columns):
        raise ValueError(
            "the rows and the columns of weights must have the same labels; got rows "
            f"{checks.show(list(rows))} and columns {checks.show(list(columns))}. {_BY_POSITION}"
        )
    frame = frame.set_axis(rows or own, axis=0).set_axis(columns or own, axis=1)
    order = given if set(given) == set(own) else own  # other labels give the neurons new names
    return in_order("weights", frame, order, len(own), axes=(0, 1)), given


def places_of(name: str, index: Any, labels: Labels, size: int) -> Ints | None:
    """The neuron that each entry of an index names, or None if the index names no neurons."""
    names = list(map(str, index))
    numbers = {label: number for number, label in enumerate(labels or ())}
    if all(each in numbers for each in names):
        return np.array([numbers[each] for each in names], np.int64)
    if all(each.isdecimal() and int(each) < size for each in names):
        return np.array(list(map(int, names)), np.int64)
    if labels and (index.dtype.kind not in "iu" or any(each in numbers for each in names)):
        stray = next(each for each in names if each not in numbers)
        raise ValueError(
            f"{name} has the label {stray!r}, but the labels to match are "
            f"{checks.show(labels)}. {_BY_POSITION}"
        )
    return None


def in_order(name: str, values: Any, labels: Labels, size: int, axes: Iterable[int] = (-1,)) -> Any:
    """A Series or a DataFrame in the order of the neurons. Anything else is returned as it is."""
    values = stacked(values)
    for axis in axes if is_labelled(values) else ():
        index = values.axes[axis]
        places = places_of(name, index, labels, size) if len(index) == size else None
        if places is not None:
            _check_distinct(f"the labels of {name}", list(map(str, index)))
            values = values.take(places.argsort(), axis=axis % values.ndim)
    return values


def like(name: str, values: Any, reference: Any, axis: int = -1) -> Any:
    """`values` in the order of `reference` along an axis, if both are pandas objects."""
    values, reference = stacked(values), stacked(reference)
    if not is_labelled(values) or not is_labelled(reference):
        return values
    index, wanted = values.axes[axis], reference.axes[axis]
    # The index of a Series of strings names states, which matters for rows but not for neurons.
    if index.equals(wanted) or (axis == -1 and (holds_strings(values) or holds_strings(reference))):
        return values
    return in_order(name, values, labels_in(wanted), len(wanted), axes=(axis,))
