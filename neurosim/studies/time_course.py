"""The energy and the overlaps of many runs at chosen times, found by playing the runs again."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import limits
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete.ticks import checked_times, to_ticks
from neurosim.model.overlaps import overlap_weights_in
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.plan import Plan
from neurosim.studies.workers import check_jobs


class TimeCourse:
    """The checked arguments of `Ensemble.samples` or `Ensemble.over_time`, and their frames."""

    def __init__(
        self,
        plan: Plan,
        times: ArrayLike,
        patterns: StateLike | None,
        centred: bool | float,
        neurons: NeuronsLike | None,
        jobs: int,
    ) -> None:
        self._plan, self._jobs, self._times = plan, check_jobs(jobs), checked_times(times)
        self._ticks, self._places = np.unique(to_ticks(self._times), return_inverse=True)
        self._overlaps, self._names = None, ["energy"]
        if patterns is not None:
            self._overlaps = overlap_weights_in(
                plan.network, patterns, centred=centred, neurons=neurons
            )
            self._names += [f"overlap_{k}" for k in range(len(self._overlaps.offsets))]
        elif centred is not False or neurons is not None:
            raise ValueError(
                "centred and neurons say how to measure overlaps, so they need patterns; got none"
            )

    def _measure(self, plan: Plan, rows: Ints) -> Iterator[Floats]:
        """For each distinct time in order, a table with a row per run and a column per name."""
        engine = plan.engine(rows)
        for tick in self._ticks.tolist():
            plan.advance_all(engine, tick)
            columns = [engine.energies()]
            if self._overlaps:
                columns.append(self._overlaps.of(plan.network._coding.spins(engine.states)))
            yield np.column_stack(columns)

    def samples(self) -> pd.DataFrame:
        runs, times, width = len(self._plan.seeds), len(self._times), len(self._names)
        limits.SAMPLED_VALUES.check(runs * times * (2 + width))
        values = np.empty((runs, len(self._ticks), width))

        def fill(plan: Plan, rows: Ints) -> None:
            for index, table in enumerate(self._measure(plan, rows)):
                values[rows, index] = table

        self._plan.in_batches(fill, self._jobs)
        columns = {"run": np.arange(runs).repeat(times), "time": np.tile(self._times, runs)}
        for index, name in enumerate(self._names):
            columns[name] = values[:, self._places, index].ravel()
        return pd.DataFrame(columns, copy=False)

    def means_and_spreads(self) -> pd.DataFrame:
        """Only each batch's moments are kept, so the number of runs is not limited by memory."""

        def moments(plan: Plan, rows: Ints) -> tuple[int, Floats, Floats]:
            means, variances = np.empty((2, len(self._ticks), len(self._names)))
            for index, table in enumerate(self._measure(plan, rows)):
                means[index], variances[index] = table.mean(axis=0), table.var(axis=0)
            return len(rows), means, variances

        counts, means, variances = zip(*self._plan.in_batches(moments, self._jobs), strict=True)
        mean = np.average(means, axis=0, weights=counts)
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
        spread = np.sqrt(variance * sum(counts) / max(1, sum(counts) - 1))
        columns: dict[str, Floats] = {}
        for index, name in enumerate(self._names):
            columns[f"{name}_mean"] = mean[self._places, index]
            columns[f"{name}_std"] = spread[self._places, index]
        return pd.DataFrame(columns, pd.Index(self._times, name="time"))
