"""How much a memory holds, measured under one protocol for every rule and kind of memory.

A trial stores random patterns, and cues some of them. Trials are independent, and the cues within
one are not, so intervals come from the spread between trials. A trial keeps its patterns, cues and
seeds as the load grows and as the options change, so comparisons are paired.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats
from neurosim._support.chunks import blocks
from neurosim.discrete import seeds
from neurosim.memory.matrices import MatrixMemory, Willshaw
from neurosim.model.clocks import Synchronous
from neurosim.model.network import Network
from neurosim.studies.ensembles import ensemble
from neurosim.studies.intervals import clopper_pearson, tail_of
from neurosim.studies.workers import check_jobs

MAX_PATTERN_VALUES = 200_000_000
MAX_TRIALS = 1_000_000  # at all loads together

_MEASURES = ("step_error", "bit_error", "exact", "recalled")
_BASIN_STEPS = 20
_RUN_OPTIONS = {"clock", "links", "temperature", "until", "stop_early", "clamp"}


class _Protocol:
    """The checked arguments of `capacity`, and the trials that they call for."""

    def __init__(
        self,
        rule: Callable[..., Any],
        size: int,
        cues: int,
        active: int | None,
        tolerance: float,
        options: dict[str, Any],
        *,
        takes_step: bool,
    ) -> None:
        """Without `takes_step`, the measure of one synchronous step is left out."""
        if not callable(rule):
            raise TypeError(f"rule must be such as ns.hebb or ns.Willshaw; got {checks.show(rule)}")
        kind = rule.func if isinstance(rule, partial) else rule
        self.stores_pairs = isinstance(kind, type) and issubclass(kind, MatrixMemory)
        allowed = set() if self.stores_pairs else _RUN_OPTIONS
        if unknown := sorted(options.keys() - allowed):
            raise TypeError(f"with this rule, the measurement takes no {', '.join(unknown)}")
        self.rule, self.options, self.takes_step = rule, options, takes_step
        self.size = checks.whole_number("size", size, least=2)
        self.cues = checks.whole_number("cues", cues, least=1)
        self.tolerance = checks.number("tolerance", tolerance, least=0, most=1)
        if active is not None:
            checks.whole_number("active", active, least=1, most=size)
        self.active = active or (round(math.log2(size)) if kind is Willshaw else None)

    def measure(
        self, loads: ArrayLike, noises: Floats, trials: int, seed: int | None, jobs: int
    ) -> tuple[dict[str, Any], Floats]:
        """The columns `load` and `patterns`, and the measures by load, noise and trial."""
        wanted = np.atleast_1d(checks.number_or_list("loads", loads, positive=True))
        counts = [max(1, round(load * self.size)) for load in wanted]
        if not counts or max(*counts, self.cues) * self.size > MAX_PATTERN_VALUES:
            raise ValueError(
                f"loads must list patterns per neuron, such as [0.05, 0.1], for at most "
                f"{MAX_PATTERN_VALUES:,} values in all; got {checks.show(loads)}"
            )
        trials = checks.whole_number("trials", trials, least=2)
        if trials * len(counts) > MAX_TRIALS:
            raise ValueError(
                f"one call makes at most {MAX_TRIALS:,} trials; got {trials:,} at each of "
                f"{len(counts):,} loads. Use fewer"
            )
        cases = product(counts, seeds.derive(seeds.resolve_seed(seed), trials).tolist())
        tasks = (joblib.delayed(self.trial)(count, noises, each) for count, each in cases)
        measures = joblib.Parallel(check_jobs(jobs), prefer="threads")(tasks)
        columns = {"load": np.divide(counts, self.size), "patterns": counts}
        return columns, np.reshape(measures, (len(counts), trials, len(noises), -1)).swapaxes(1, 2)

    def patterns(self, seed: int, count: int) -> Bits:
        keys = seeds.streams(seeds.derive(seed, count)).start
        patterns = np.empty((count, self.size), np.int8)
        for rows in blocks(count, self.size):  # a draw takes eight times the room of its bit
            if self.active is None:
                patterns[rows] = seeds.tosses(keys[rows], self.size)
            else:
                patterns[rows] = seeds.shuffles(keys[rows], self.size) < self.active
        return patterns

    def corrupted(self, patterns: Bits, noises: Floats, seed: int) -> Iterator[Bits]:
        """For each noise, flip that share of the values; or of sparse patterns, clear ones."""
        keys = seeds.streams(seeds.derive(seed, len(patterns))).corruption
        ranks = seeds.shuffles(keys, self.size)
        if self.active is None:
            return (patterns ^ (ranks < round(noise * self.size)) for noise in noises)
        among_ones = np.where(patterns, ranks, self.size).argsort().argsort()
        return (patterns & (among_ones >= round(noise * self.active)) for noise in noises)

    def trial(self, count: int, noises: Floats, seed: int) -> Floats:
        """A row of the measures for each level of noise."""
        input_seed, output_seed, cue_seed, run_seed = seeds.derive(seed, 4).tolist()
        inputs = outputs = self.patterns(input_seed, count)
        if self.stores_pairs:
            outputs = self.patterns(output_seed, count)
            memory = self.rule(2 * inputs - 1, 2 * outputs - 1)
        else:
            memory = checks.instance(
                "what the rule returns", self.rule(2 * inputs - 1), Network, "that of ns.hebb"
            )
        # Spread over the order of storing, which matters to some rules, and repeated if need be.
        chosen = np.arange(self.cues) * count // self.cues
        measures = []
        for cues in self.corrupted(inputs[chosen], noises, cue_seed):
            answers = self._answers(memory, cues, run_seed)
            wrong = [np.count_nonzero(highs != outputs[chosen], axis=1) for highs in answers]
            is_close = wrong[-1] <= self.tolerance * (self.active or self.size) + 1e-9
            errors = (count / self.size for count in wrong)
            measures.append(np.mean([*errors, wrong[-1] == 0, is_close], axis=1))
        return np.array(measures)

    def _answers(self, memory: Any, cues: Bits, seed: int) -> list[Any]:
        """Which outputs are high after one synchronous step, if it is taken, and at the end."""
        if self.stores_pairs:
            # A linear output that is zero but for rounding goes high, as a tie does by default.
            answer = memory.recall(2 * cues - 1) > (0.5 if isinstance(memory, Willshaw) else -1e-9)
            return [answer] * (1 + self.takes_step)
        step = {"clock": Synchronous(), "until": 1}
        timings: list[Any] = [step, self.options] if self.takes_step else [self.options]
        return [ensemble(memory, cues == 1, seed=seed, **timing).states == 1 for timing in timings]


def _estimate(name: str, values: Floats, tail: float) -> dict[str, Any]:
    """The mean over the last axis, with Student's interval."""
    count, mean = values.shape[-1], values.mean(axis=-1)
    reach = -special.stdtrit(count - 1, tail) * values.std(axis=-1, ddof=1) / np.sqrt(count)
    return {
        name: mean,
        f"{name}_low": (mean - reach).clip(0),
        f"{name}_high": (mean + reach).clip(0, 1),
    }


def capacity(
    rule: Callable[..., Any],
    size: int,
    loads: ArrayLike,
    *,
    noise: float = 0,
    trials: int = 10,
    cues: int = 20,
    active: int | None = None,
    tolerance: float = 0.05,
    confidence: float = 0.95,
    seed: int | None = None,
    jobs: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """Bit error and recall against load, for random patterns of `size` values.

    Returns a row per load: load, patterns, and four measures, each with a `_low` and a `_high`.
    `step_error` and `bit_error` are the shares of wrong bits after one synchronous step and at the
    end. `exact` and `recalled` are the shares of cues that end with none, and with at most
    `tolerance`, wrong.

    Parameters
    ----------
    rule : hebb, storkey, projection, Willshaw, LinearMemory or OLAM
        Or a `functools.partial` of one, or your own function from patterns to a `Network`. The
        matrix memories store random pairs.
    loads : numbers
        Patterns per neuron.
    noise : number
        The share of each cue's values that is flipped.
    trials, cues : int
        How many memories are built at each load, and how many cues each gets.
    active : int, optional
        Make patterns sparse, with this many ones; for `Willshaw`, log2(size) by default. `noise`
        then clears a share of the ones, and `tolerance` is a share of their number.
    **options
        For `ensemble`: `clock`, `links`, `temperature`, `until`.
    """
    noises, tail = np.array([checks.number("noise", noise, least=0, most=1)]), tail_of(confidence)
    protocol = _Protocol(rule, size, cues, active, tolerance, options, takes_step=True)
    columns, measures = protocol.measure(loads, noises, trials, seed, jobs)
    for name, values in zip(_MEASURES, np.moveaxis(measures[:, 0], -1, 0), strict=True):
        columns |= _estimate(name, values, tail)
        # Trials that happen to agree show no spread, but prove no more than their count allows.
        distinct_cues = np.minimum(columns["patterns"], cues) if not noise else cues
        total = trials * distinct_cues * (size if name.endswith("error") else 1)
        low, high = clopper_pearson(columns[name] * total, total, tail)
        columns[f"{name}_low"] = np.minimum(columns[f"{name}_low"], low)
        columns[f"{name}_high"] = np.maximum(columns[f"{name}_high"], high)
    return pd.DataFrame(columns)


def basin_size(
    rule: Callable[..., Any],
    size: int,
    loads: ArrayLike,
    *,
    trials: int = 10,
    cues: int = 20,
    active: int | None = None,
    tolerance: float = 0.05,
    confidence: float = 0.95,
    seed: int | None = None,
    jobs: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """How much noise a memory corrects: a row per load, with `radius` and its `_low` and `_high`.

    The radius is the mean share of flipped values at which a cue stops being recalled: the area
    under the curve of recall against noise, from 0 to a half (to 1 for sparse patterns). The
    arguments are those of `capacity`.
    """
    protocol = _Protocol(rule, size, cues, active, tolerance, options, takes_step=False)
    tail = tail_of(confidence)
    noises = np.linspace(0, 1 if protocol.active else 0.5, _BASIN_STEPS + 1)
    columns, measures = protocol.measure(loads, noises, trials, seed, jobs)
    *_, recalled = np.moveaxis(measures, -1, 0)
    radii = np.trapezoid(recalled, noises, axis=1)
    table = pd.DataFrame(columns | _estimate("radius", np.asarray(radii), tail))
    # Nothing is known of what happens between two levels of noise.
    table["radius_low"] = (table["radius_low"] - noises[1] / 2).clip(lower=0)
    table["radius_high"] = (table["radius_high"] + noises[1] / 2).clip(upper=noises[-1])
    return table


def half_load(table: pd.DataFrame, column: str = "recalled") -> float:
    """The load at which a column of `capacity`'s table first falls through a half; NaN if none."""
    checks.instance("table", table, pd.DataFrame, "that of ns.capacity")
    ordered = table.sort_values("load")
    loads = ordered["load"].to_numpy()
    shares = ordered[checks.choice("column", column, list(ordered.columns))].to_numpy()
    first = int(np.argmax(shares < 0.5))
    if not first:
        return float("nan")
    return float(np.interp(0.5, shares[[first, first - 1]], loads[[first, first - 1]]))
