"""A function of yours over a grid of parameters."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from neurosim.model import checks, seeds
from neurosim.storage import PathLike
from neurosim.studies.fingerprint import digest
from neurosim.studies.sweep_store import Store
from neurosim.studies.workers import check_jobs

MAX_CALLS = 1_000_000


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
        Returns a dict, for one row, or a DataFrame.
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

    results = {index: shelf.get(call.key()) if shelf else None for index, call in enumerate(calls)}
    missing = [index for index, frame in results.items() if frame is None]
    failures = []
    with contextlib.ExitStack() as cleanup:
        if shelf:
            cleanup.callback(shelf.close)
        done = len(calls) - len(missing)
        bar = cleanup.enter_context(tqdm(total=len(calls), initial=done, disable=None, leave=False))
        attempt = _attempt if shelf else _evaluate
        tasks = (joblib.delayed(attempt)(function, index, calls[index]) for index in missing)
        for index, result in joblib.Parallel(jobs, return_as="generator_unordered")(tasks):
            if isinstance(result, Exception):
                failures.append(result)
            else:
                results[index] = result
                if shelf:
                    shelf.put(calls[index].key(), result)
            bar.update()
    if failures:
        failures[0].add_note(
            f"{len(failures)} of {len(calls)} calls failed; the rest are in {store}"
        )
        raise failures[0]
    return _gather(calls, [frame for frame in results.values() if frame is not None])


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


def _evaluate(function: Callable[..., Any], index: int, call: _Call) -> tuple[int, pd.DataFrame]:
    try:
        return index, _as_frame(function(**call.point, seed=call.seed), call)
    except Exception as error:
        error.add_note(f"in the sweep at {checks.show(call.point)}, seed={call.seed}")
        raise


def _attempt(
    function: Callable[..., Any], index: int, call: _Call
) -> tuple[int, pd.DataFrame | Exception]:
    """Hands a failure back, as joblib would drop the other calls if it were raised."""
    try:
        return _evaluate(function, index, call)
    except Exception as error:
        return index, error


def _as_frame(result: Any, call: _Call) -> pd.DataFrame:
    if isinstance(result, Mapping | pd.Series):
        result = pd.DataFrame([dict(result)], index=[0])
    if not isinstance(result, pd.DataFrame):
        raise TypeError(
            f"the function must return a dict or a DataFrame; got {checks.show(result)}"
        )
    # A named index, such as the ends of a summary, is data. Row numbers are not.
    is_numbered = not any(result.index.names) and pd.api.types.is_integer_dtype(result.index)
    frame = result.reset_index(drop=is_numbered).rename(columns=str)
    # Such as the seed of each run in an ensemble, beside that of the call.
    clashing = {name: f"result_{name}" for name in (*call.point, "seed")}
    return frame.rename(columns=clashing)


def _gather(calls: list[_Call], frames: list[pd.DataFrame]) -> pd.DataFrame:
    settings = pd.DataFrame([call.point | {"seed": call.seed} for call in calls])
    settings = settings.loc[settings.index.repeat([len(frame) for frame in frames])]
    results = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    return pd.concat([settings.reset_index(drop=True), results.infer_objects()], axis=1)
