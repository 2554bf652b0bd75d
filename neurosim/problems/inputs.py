"""The forms in which users give problems and answers: files, frames, Series and lists of names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim.files.contents import Array, Entries, Names, numbered
from neurosim.files.graphs import is_networkx
from neurosim.files.loading import Readable
from neurosim.files.wording import Interface, in_python, worded_for
from neurosim.model.labels import in_order


def names_of(name: str, given: Iterable[object] | None, count: int) -> Names:
    """The user's names as text, or else the numbers from 0."""
    names = numbered(count, 0) if given is None else tuple(map(str, given))
    if len(names) != count:
        raise ValueError(f"{name} must hold {count} names; got {len(names)}")
    return names


def names_read(source: Readable, content: Array | Entries, axis: int = 0) -> Names:
    """Without names, the rows of a file count from 1, and those of a DataFrame from 0."""
    first = 0 if isinstance(source, pd.DataFrame) else 1
    return (content.rows, content.columns)[axis] or numbered(content.shape[axis], first)


def advising_read(problem: str) -> AbstractContextManager[None]:
    """A constructor has no options for reading, so its messages point to the method that has."""
    return worded_for(Interface(lambda *given: f"{problem}.read(frame, {in_python(*given)})"))


@contextmanager
def naming_the_file(source: Readable) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        place = "the DataFrame" if isinstance(source, pd.DataFrame) else source
        raise ValueError(f"{place}: {error}") from None


def is_graph(given: object, weight: str | None) -> bool:
    if weight != "weight" and not is_networkx(given):
        raise TypeError(f"weight= is only for a networkx graph; got {checks.show(given)}")
    return is_networkx(given)


def by_label(what: str, values: Any, names: Sequence[str]) -> Any:
    """A Series or a dict as an array in the order of `names`. Anything else stays as it is.

    The labels may be the names, or the positions from 0.
    """
    values = pd.Series(values) if isinstance(values, Mapping) else values
    if not isinstance(values, pd.Series):
        return values
    return in_order(what, values, tuple(names), len(names)).to_numpy()


def positions(what: str, values: Any, names: Sequence[str]) -> Any:
    """Replace names by their positions, and a missing value by -1. Numbers stay as they are."""
    if isinstance(values, str) or not np.iterable(values):
        return values
    items = list(values)
    if not any(isinstance(item, str) for item in items):
        return values
    place = {name: position for position, name in enumerate(names)}
    if unknown := [item for item in items if not pd.isna(item) and str(item) not in place]:
        raise ValueError(f"{what} holds {unknown[0]!r}, which is not in {checks.show(list(names))}")
    return [place.get(str(item), -1) for item in items]
