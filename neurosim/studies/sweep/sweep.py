"""A function of yours over a grid of parameters."""

import contextlib
import copy
import itertools
import math
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from neurosim._support import checks
from neurosim.discrete import seeds
from neurosim.results.storage import PathLike
from neurosim.studies.sweep.fingerprint import digest
from neurosim.studies.sweep.store import Store
from neurosim.studies.workers import check_jobs

MAX_CALLS = 1_000_000


_Result = dict[str, Any] | pd.DataFrame


class _Failure(NamedTuple):
    error: Exception
    trace: str


class _Call(NamedTuple):
    point: dict[str, Any]
    seed: int

    def key(self) -> str:
        return digest([sorted(self.point.items()), self.seed])


def sweep(
    function: Callable[..., Any],
    grid: Mapping[str, Iterable[Any]],
    *,
    seed: int | None = None,
    repeats: int = 1,
    jobs: int = 1,
    store: PathLike | None = None,
    trust_store: bool = False,
) -> pd.DataFrame:
    """Call `function(**point, seed=...)` at every point of a grid, and gather one tidy frame.

    Its columns are the grid's, `seed`, and the results. A terminal shows a progress bar.

    Parameters
    ----------
    function
        Returns a dict or a named tuple, for one row, or a DataFrame.
    grid : dict of lists
        Every combination is a point.
    seed, repeats
        Each point is called `repeats` times. A call's seed depends on the repeat alone, so
        comparisons between points are paired.
    jobs : int
        The number of processes, or -1 for all cores. It never changes the result. Inside
        `joblib.parallel_config(backend="dask")`, the calls go to your Dask cluster.
    store : folder, optional
        Keeps each call as it finishes, so that a later sweep computes only what is missing. A
        failing call then does not stop the others. A store of another function or seed is refused.
    trust_store : bool
        Accept the store although the function has changed, as after mending a failing point.
    """
    if not callable(function):
        raise TypeError(f"function must be callable; got {checks.show(function)}")
    repeats, jobs = checks.whole_number("repeats", repeats, least=1), check_jobs(jobs)
    points, trust = _points(grid, repeats), checks.flag("trust_store", trust_store)
    shelf = None if store is None else Store(store, function, seed, trust)
    call_seeds = seeds.derive(shelf.seed if shelf else seeds.resolve_seed(seed), repeats).tolist()
    calls = [_Call(point, call_seed) for point in points for call_seed in call_seeds]

    results: list[_Result | None] = [shelf.get(call.key()) if shelf else None for call in calls]
    missing = [index for index, result in enumerate(results) if result is None]
    tasks = (joblib.delayed(_attempt)(function, index, calls[index]) for index in missing)
    # A batch of calls comes back only when all are done, and Ctrl-C would lose the finished ones.
    workers = joblib.Parallel(
        jobs, return_as="generator_unordered", batch_size=1 if shelf else "auto"
    )
    failures: list[Exception] = []
    with contextlib.ExitStack() as cleanup:
        if shelf:
            cleanup.callback(shelf.close)
        done = len(calls) - len(missing)
        bar = cleanup.enter_context(tqdm(total=len(calls), initial=done, disable=None, leave=False))
        outcomes = workers(tasks)
        cleanup.callback(_abandon, outcomes)
        for index, outcome in outcomes:
            try:
                results[index] = _keep(outcome, calls[index], shelf)
            except Exception as error:
                point, call_seed = calls[index]
                error.add_note(f"in the sweep at {checks.show(point)}, seed={call_seed}")
                if shelf is None:
                    raise
                failures.append(error)
            bar.update()
    if failures:
        failures[0].add_note(
            f"{len(failures)} of {len(calls)} calls failed; the rest are in {store}"
        )
        raise failures[0]
    return _gather(calls, [result for result in results if result is not None])


def _abandon(outcomes: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns of the calls that it cancels
        outcomes.close()


def _keep(outcome: "_Result | _Failure", call: _Call, shelf: Store | None) -> _Result | None:
    if isinstance(outcome, _Failure):
        if outcome.error.__traceback__ is None:  # it has come from another process
            outcome.error.add_note(outcome.trace)
        raise outcome.error
    if shelf is None:
        return outcome
    key = call.key()
    shelf.put(key, call.seed, _as_frame(outcome))
    return shelf.get(key)  # as a later sweep will see it


def _points(grid: Mapping[str, Iterable[Any]], repeats: int) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
        raise TypeError(f"grid must be a dict from names to lists; got {checks.show(grid)}")
    if "seed" in grid:
        raise ValueError("grid cannot have a 'seed'; use seed= and repeats=")
    axes = []
    for name, values in grid.items():
        if isinstance(values, str | set | Mapping) or not np.iterable(values):
            raise TypeError(f"grid[{name!r}] must be a list of values; got {checks.show(values)}")
        axes.append(list(values))
        if not axes[-1]:
            raise ValueError(f"grid[{name!r}] is empty, so the grid has no points")
    if (count := repeats * math.prod(map(len, axes))) > MAX_CALLS:
        raise ValueError(
            f"a sweep makes at most {MAX_CALLS:,} calls; got {count:,}. "
            "Let each call do more, with ns.ensemble"
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _attempt(
    function: Callable[..., Any], index: int, call: _Call
) -> tuple[int, _Result | _Failure]:
    """Hands a failure back, as joblib would drop the other calls if it were raised."""
    try:
        return index, _tidy(function(**call.point, seed=call.seed), call)
    except Exception as error:
        trace = traceback.format_exc()
        try:
            copy.copy(error)
        except TypeError:  # it could not be rebuilt in another process
            return index, _Failure(RuntimeError(repr(error)), trace)
        return index, _Failure(error, trace)


def _tidy(result: Any, call: _Call) -> _Result:
    def renamed(name: object) -> str:
        """Such as the seed of each run in an ensemble, beside that of the call."""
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
        return result.set_axis(names, axis=1)
    return {renamed(name): value for name, value in result.items()}


def _as_frame(result: _Result) -> pd.DataFrame:
    return pd.DataFrame([result], index=[0]) if isinstance(result, dict) else result


def _gather(calls: list[_Call], results: list[_Result]) -> pd.DataFrame:
    settings = pd.DataFrame([call.point | {"seed": call.seed} for call in calls])
    if all(isinstance(result, dict) for result in results):  # a frame for each would be slow
        return pd.concat([settings, pd.DataFrame(results, settings.index)], axis=1)
    frames = list(map(_as_frame, results))
    settings = settings.loc[settings.index.repeat([len(frame) for frame in frames])]
    joined = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    return pd.concat([settings.reset_index(drop=True), joined.infer_objects()], axis=1)
