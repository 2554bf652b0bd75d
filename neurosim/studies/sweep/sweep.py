"""`sweep`: the user's function at every point of a grid of parameters."""

import contextlib
import itertools
import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from neurosim._support import checks, limits
from neurosim.discrete import seeds
from neurosim.results.storage import PathLike
from neurosim.studies.sweep import recheck
from neurosim.studies.sweep.call_file import Finished, Result, as_frame
from neurosim.studies.sweep.calls import Call, make_calls
from neurosim.studies.sweep.keys import key_of
from neurosim.studies.sweep.store import Store
from neurosim.studies.workers import check_jobs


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

    This is a parameter sweep, or full factorial design, with common random numbers: every point
    gets the same seeds, so comparisons between points are paired. A terminal shows a progress bar.

    Parameters
    ----------
    function : callable
        Returns a dict or a named tuple, which becomes one row, or a DataFrame. It gets its own
        copy of each value from the grid.
    grid : dict of lists
        The values of each parameter. Every combination of them is a point.
    seed : int, optional
        The seeds of the calls are derived from it. The default is the store's seed, or a new one.
    repeats : int
        How many times to call the function at each point, each time with another seed.
    jobs : int
        The number of processes, or -1 for all cores. Inside
        `joblib.parallel_config(backend="dask")`, the calls go to your Dask cluster.
    store : str or path, optional
        A folder that keeps each call as it finishes, so that a later sweep can reuse it. A failing
        call then does not stop the others. The store is refused if the seed or the function has
        changed. To check that, two of the stored calls are computed again.
    trust_store : bool
        Reuse the stored calls without checking the function, as after mending a failing point.

    Returns
    -------
    DataFrame
        The columns are the grid's parameters, `seed`, and the function's results.

    Examples
    --------
    >>> def ending(delay, seed):
    ...     pair = ns.Network([[0, -1], [-1, 0]])
    ...     run = ns.simulate(pair, "++", clock=ns.Sweep(), links=ns.Links(delay), seed=seed)
    ...     return {"outcome": run.outcome}
    >>> ns.sweep(ending, {"delay": [0, 1]}, seed=0)[["delay", "outcome"]]
       delay      outcome
    0      0  fixed_point
    1      1        cycle
    """
    if not callable(function):
        raise TypeError(f"function must be callable; got {checks.show(function)}")
    repeats, jobs = checks.whole_number("repeats", repeats, least=1), check_jobs(jobs)
    points, trust = _points(grid, repeats), checks.flag("trust_store", trust_store)
    opened = None if store is None else Store(store, function, seed, trust)
    root_seed = opened.seed if opened else seeds.resolve_seed(seed)
    call_seeds = seeds.derive(root_seed, repeats).tolist()
    calls = dict(enumerate(Call(point, each) for point in points for each in call_seeds))
    if opened:
        finished = _resume(function, calls, jobs, opened, trust)
    else:
        finished = _compute(function, calls, jobs)
    return _gather(list(calls.values()), [finished[place].result for place in calls])


def _compute(
    function: Callable[..., Any],
    calls: Mapping[int, Call],
    jobs: int,
    keep: Callable[[int, Finished], None] | None = None,
    reused: int = 0,
) -> dict[int, Finished]:
    """Make the calls. If their results are kept, a failure is raised only after all the others."""
    finished, failures, total = {}, [], reused + len(calls)
    with (
        tqdm(total=total, initial=reused, disable=None, leave=False) as bar,
        contextlib.closing(make_calls(function, calls, jobs, keep is not None)) as outcomes,
    ):
        for place, outcome in outcomes:
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                if keep:
                    keep(place, outcome)
                finished[place] = outcome
            except Exception as error:
                error.add_note(f"in the sweep at {calls[place]}")
                if not keep:
                    raise
                failures.append(error)
            bar.update()
    if failures:
        failures[0].add_note(f"{len(failures)} of {total} calls failed; the rest are in the store")
        raise failures[0]
    return finished


def _resume(
    function: Callable[..., Any], calls: Mapping[int, Call], jobs: int, store: Store, trust: bool
) -> dict[int, Finished]:
    """Reuse the calls that the store has, and add the others to it."""
    keys = {place: key_of(*call) for place, call in calls.items()}
    stored = {place: found for place, key in keys.items() if (found := store.get(key))}
    missing = {place: call for place, call in calls.items() if place not in stored}
    if missing:
        store.check_writable(keys[place] for place in missing)

    def keep(place: int, finished: Finished) -> None:
        store.put(keys[place], calls[place].seed, finished)

    try:
        chosen = {} if trust else _calls_to_check(calls, keys, stored, store)
        _check_results(function, chosen, jobs, stored, store)
        store.accept_function()
        if stored:
            logging.getLogger("neurosim").warning(
                "neurosim: reusing %d of %d calls from %s (%d checked by computing them again)",
                *(len(stored), len(calls), store.folder, len(chosen)),
            )
        return stored | _compute(function, missing, jobs, keep, len(stored))
    finally:
        if store.knows_function:
            store.accept_function()


def _calls_to_check(
    calls: Mapping[int, Call], keys: Mapping[int, str], stored: Mapping[int, Finished], store: Store
) -> dict[int, Call]:
    """Two cheap stored calls, and one for each file in the grid that is newer than its results."""
    chosen = recheck.choose_calls({place: found.seconds for place, found in stored.items()})
    edited_files = {
        value: place
        for place in sorted(stored, key=lambda place: -stored[place].seconds)  # the cheapest wins
        for value in calls[place].point.values()
        if isinstance(value, str | os.PathLike) and store.is_older_than(keys[place], value)
    }
    return {place: calls[place] for place in sorted({*chosen, *edited_files.values()})}


def _check_results(
    function: Callable[..., Any],
    calls: Mapping[int, Call],
    jobs: int,
    stored: Mapping[int, Finished],
    store: Store,
) -> None:
    """Refuse the store if these calls now give other results than it holds."""
    fresh = _compute(function, calls, jobs)
    varying: set[str] = set()
    for place, call in calls.items():
        changed = recheck.differing_columns(stored[place].result, fresh[place].result)
        if changed - varying:
            # A column that differs even between two calls in a row is no evidence of a change.
            again = _compute(function, {place: call}, jobs)[place]
            varying |= recheck.differing_columns(fresh[place].result, again.result)
        if changed - varying:
            names = ", ".join(sorted(changed - varying))
            raise store.refusal(f"at {call} it now gives other results for {names}")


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
    limits.SWEEP_CALLS.check(repeats * math.prod(map(len, axes)))
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _gather(calls: list[Call], results: list[Result]) -> pd.DataFrame:
    settings = pd.DataFrame([call.point | {"seed": call.seed} for call in calls])
    if all(isinstance(result, dict) for result in results):  # a frame for each would be slow
        return pd.concat([settings, pd.DataFrame(results, settings.index)], axis=1)
    frames = list(map(as_frame, results))
    settings = settings.loc[settings.index.repeat([len(frame) for frame in frames])]
    joined = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    return pd.concat([settings.reset_index(drop=True), joined.infer_objects()], axis=1)
