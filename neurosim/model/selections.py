"""How users choose neurons: by number, by label, or with a mask."""

import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim._support import checks
from neurosim._support.arrays import Ints
from neurosim.model.labels import Labels, is_labelled, places_of

NeuronName = int | str
NeuronsLike = NeuronName | Iterable[NeuronName] | ArrayLike


def neuron_list(name: str, neurons: Any) -> tuple[NeuronName, ...] | NDArray[np.integer[Any]]:
    """Neurons by number or label, not yet checked against a network."""
    if isinstance(neurons, np.ndarray) and neurons.ndim == 1 and neurons.dtype.kind in "iu":
        return neurons
    if isinstance(neurons, Mapping) or getattr(neurons, "ndim", 1) > 1:
        got = "a dict" if isinstance(neurons, Mapping) else f"a table of shape {neurons.shape}"
        raise TypeError(f"{name} must list neurons by number or label; got {got}")
    listed = neurons if np.iterable(neurons) and not isinstance(neurons, str) else [neurons]
    result: list[NeuronName] = []
    for neuron in listed:
        if isinstance(neuron, bool) or not isinstance(neuron, str | numbers.Integral):
            raise TypeError(
                f"{name} must list neurons by number or label; got {checks.show(neuron)}"
            )
        result.append(str(neuron) if isinstance(neuron, str) else int(neuron))
    return tuple(result)


def masked_neurons(name: str, neurons: Any, labels: Labels, shape: tuple[int, ...]) -> Ints | None:
    """The neurons that a mask marks, or None if `neurons` is a list of them and no mask.

    A mask holds bools, or 0 and 1, for all neurons. A Series may also mark some by their labels.
    """
    if isinstance(neurons, str | Set | Mapping | range) or not hasattr(neurons, "__len__"):
        return None
    size = int(np.prod(shape))
    if hasattr(neurons, "get_loc"):  # a pandas Index
        _check_not_labels(name, neurons, labels)
    if is_labelled(neurons) and neurons.ndim == 2 and 1 in neurons.shape:
        neurons = neurons.iloc[:, 0] if neurons.shape[1] == 1 else neurons.iloc[0]
    marks = np.asarray(neurons, None if hasattr(neurons, "dtype") else object)
    if marks.dtype == object and all(isinstance(m, numbers.Real | np.bool_) for m in marks.flat):
        marks = np.array(marks.tolist())
    if marks.dtype.kind not in "biuf" or not marks.size:
        return None

    is_binary = bool(((marks == 0) | (marks == 1)).all())
    index = neurons.index if is_labelled(neurons) and neurons.ndim == 1 else None
    places = None if index is None else places_of(name, index, labels, size)
    has_labels = index is not None and (index.dtype.kind not in "iu" or _are_labels(index, labels))
    if places is not None and (marks.dtype == bool or has_labels):
        # In a short Series, a 0 might also be the value that a neuron should have.
        if not is_binary or (marks.dtype != bool and len(marks) < size and not marks.all()):
            raise ValueError(
                f"{name} chooses neurons, and gives them no values; got a Series with the values "
                f"{checks.show(marks.tolist())}. Pass its .index, or a Series of True and False"
            )
        return np.sort(places[marks == 1])

    # [0, 1] names two neurons. With a repeat, a list of 0 and 1 can only be meant as a mask.
    has_repeat = len(np.unique(marks[:3])) < marks.size
    if not is_binary or (marks.dtype.kind in "iu" and marks.ndim == 1 and not has_repeat):
        return None
    if marks.shape in ((size,), shape):
        return np.flatnonzero(marks) if places is None else np.sort(places[marks == 1])
    if size <= 2 and marks.dtype.kind in "iu" and marks.ndim == 1:
        return None
    raise ValueError(
        f"{name} looks like a mask, but has shape {marks.shape} for {size} neurons. "
        "Give a value for each neuron, or list each chosen neuron once"
    )


def _are_labels(index: Any, labels: Labels) -> bool:
    return labels is not None and set(map(str, index)) <= set(labels)


def _check_not_labels(name: str, index: Any, labels: Labels) -> None:
    if index.dtype.kind in "iu" and len(index) and _are_labels(index, labels):
        raise ValueError(
            f"{name} is an index of {checks.show(index.tolist())}, which could be the labels or "
            "the numbers of neurons. Pass .astype(str) for labels, or .tolist() for numbers"
        )
