"""Calling the user's function at some points, in this process or in others."""

import contextlib
import copy
import os
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Mapping
from typing import Any, NamedTuple

import joblib
import pandas as pd

from neurosim._support import checks
from neurosim.model.network import Network
from neurosim.model.setting import Setting
from neurosim.studies.sweep.call_file import Finished, Result


class Call(NamedTuple):
    point: dict[str, Any]
    seed: int

    def __str__(self) -> str:
        return f"{checks.show(self.point)}, seed={self.seed}"


class _Failure(NamedTuple):
    error: Exception
    trace: str


def make_calls(
    function: Callable[..., Any], calls: Mapping[int, Call], jobs: int, one_by_one: bool
) -> Generator[tuple[int, Finished | Exception], None, None]:
    """Yield the place and outcome of each call as it finishes. Closing this cancels the rest."""
    if not calls:
        return
    workers = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        # A batch comes back only when all its calls are done, so Ctrl-C would lose some of them.
        batch_size=1 if one_by_one else "auto",
        # joblib reuses its processes, with their old environment, unless these arguments change.
        initializer=str,
        initargs=(joblib.hash(dict(os.environ)),),
    )
    outcomes = workers(joblib.delayed(_attempt)(function, *each) for each in calls.items())
    try:
        for place, outcome in outcomes:
            if not isinstance(outcome, _Failure):
                yield place, outcome
                continue
            if outcome.error.__traceback__ is None:  # it has come from another process
                outcome.error.add_note(outcome.trace)
            yield place, outcome.error
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the calls that it cancels
            outcomes.close()


def _own_copy(value: Any) -> Any:
    """A copy that no other call shares, just as if the value had been sent to another process."""
    if not isinstance(value, Network | Setting):  # these are immutable, and may be large
        with contextlib.suppress(Exception):  # a module, a lock or an open file has no copy
            return copy.deepcopy(value)
    return value


def _attempt(
    function: Callable[..., Any], place: int, call: Call
) -> tuple[int, Finished | _Failure]:
    """Returns a failure instead of raising it, which would make joblib drop the other calls."""
    try:
        point = {name: _own_copy(value) for name, value in call.point.items()}
        start = time.perf_counter()
        result = function(**point, seed=call.seed)
        return place, Finished(_tidy(result, call), time.perf_counter() - start)
    except Exception as error:
        trace = traceback.format_exc()
        try:
            copy.copy(error)
        except TypeError:  # it could not be rebuilt in another process
            return place, _Failure(RuntimeError(repr(error)), trace)
        return place, _Failure(error, trace)


def _tidy(result: Any, call: Call) -> Result:
    def renamed(name: object) -> str:
        """Avoids a clash, as between the seeds of an ensemble's runs and the call's seed."""
        return f"result_{name}" if name == "seed" or name in call.point else str(name)

    result = result._asdict() if hasattr(result, "_asdict") else result
    if isinstance(result, pd.DataFrame):
        # A named index, such as the ends of a summary, is data. Row numbers are not.
        is_numbered = not any(result.index.names) and pd.api.types.is_integer_dtype(result.index)
        result = result.reset_index(drop=is_numbered)
    elif not isinstance(result, Mapping | pd.Series):
        raise TypeError(
            f"the function must return a dict or a DataFrame; got {checks.show(result)}"
        )
    if len(set(names := list(map(renamed, result.keys())))) < len(names):
        raise ValueError(f"the function's results must have different names; got {names}")
    if isinstance(result, pd.DataFrame):
        frame = result.set_axis(names, axis=1).copy()
        for name in names:
            if frame[name].dtype == object:
                frame[name] = pd.Series(list(map(_own_copy, frame[name])), dtype=object)
        return frame
    return {renamed(name): _own_copy(value) for name, value in result.items()}
