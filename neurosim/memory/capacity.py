"""Storage capacity, measured in the same way for every learning rule and every kind of memory.

A trial stores random patterns, and then tries to recall some of them from cues. Trials are
independent of each other, but the cues within one trial are not. So confidence intervals come from
the variation between trials.

A trial uses the same patterns, cues and seeds at every load and with any options. Comparisons
between loads or options are therefore paired.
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

from neurosim._support import checks, limits
from neurosim._support.arrays import Bits, Floats
from neurosim._support.chunks import blocks
from neurosim.discrete import seeds
from neurosim.memory.matrices import MatrixMemory, Willshaw
from neurosim.memory.perceptron import NotStorableError
from neurosim.model.clocks import Synchronous
from neurosim.model.network import Network
from neurosim.studies.ends import decided_bits, matches
from neurosim.studies.ensembles import ensemble
from neurosim.studies.intervals import clopper_pearson, tail_of
from neurosim.studies.workers import check_jobs

MAX_PATTERN_VALUES = 200_000_000

_MEASURES = ("step_error", "bit_error", "exact", "recalled")
_BASIN_STEPS = 20
_RUN_OPTIONS = {
    "neurons",
    "clock",
    "links",
    "pathways",
    "temperature",
    "until",
    "stop_early",
    "clamp",
}


class _Protocol:
    """The checked arguments of `capacity` or `basin_size`, and the trials that they describe."""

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
        """`takes_step` says whether to measure the error after one synchronous step too."""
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
        """The columns `load` and `patterns`, and an array by [load, noise, trial, measure]."""
        wanted = np.atleast_1d(checks.number_or_list("loads", loads, positive=True))
        counts = [max(1, round(load * self.size)) for load in wanted]
        if not counts or max(*counts, self.cues) * self.size > MAX_PATTERN_VALUES:
            raise ValueError(
                f"loads must list patterns per neuron, such as [0.05, 0.1], for at most "
                f"{MAX_PATTERN_VALUES:,} values in all; got {checks.show(loads)}"
            )
        trials = checks.whole_number("trials", trials, least=2)
        limits.TRIALS.check(trials * len(counts))
        cases = product(counts, seeds.derive(seeds.resolve_seed(seed), trials).tolist())
        tasks = (joblib.delayed(self.trial)(count, noises, each) for count, each in cases)
        measures = joblib.Parallel(check_jobs(jobs), prefer="threads")(tasks)
        columns = {"load": np.divide(counts, self.size), "patterns": counts}
        return columns, np.reshape(measures, (len(counts), trials, len(noises), -1)).swapaxes(1, 2)

    def patterns(self, seed: int, count: int) -> Bits:
        keys = seeds.streams(seeds.derive(seed, count)).start
        patterns = np.empty((count, self.size), np.int8)
        for rows in blocks(count, self.size):  # in blocks, as a draw takes 8 bytes per bit
            if self.active is None:
                patterns[rows] = seeds.tosses(keys[rows], self.size)
            else:
                patterns[rows] = seeds.shuffles(keys[rows], self.size) < self.active
        return patterns

    def corrupted(self, patterns: Bits, noises: Floats, seed: int) -> Iterator[Bits]:
        """Cues for each level of noise: flip that share of the values.

        For sparse patterns, clear that share of the ones instead.
        """
        keys = seeds.streams(seeds.derive(seed, len(patterns))).corruption
        ranks = seeds.shuffles(keys, self.size)
        if self.active is None:
            return (patterns ^ (ranks < round(noise * self.size)) for noise in noises)
        among_ones = np.where(patterns, ranks, self.size).argsort().argsort()
        return (patterns & (among_ones >= round(noise * self.active)) for noise in noises)

    def trial(self, count: int, noises: Floats, seed: int) -> Floats:
        """Store `count` patterns, and return a row of measures for each level of noise."""
        input_seed, output_seed, cue_seed, run_seed = seeds.derive(seed, 4).tolist()
        inputs = outputs = self.patterns(input_seed, count)
        if self.stores_pairs:
            outputs = self.patterns(output_seed, count)
            memory = self.rule(2 * inputs - 1, 2 * outputs - 1)
        else:
            memory = self._network(2 * inputs - 1)
        # Some rules favour recent patterns, so choose evenly from the first stored to the last.
        # If there are more cues than patterns, some patterns are chosen more than once.
        chosen = np.arange(self.cues) * count // self.cues
        measures = []
        for cues in self.corrupted(inputs[chosen], noises, cue_seed):
            answers = self._answers(memory, cues, run_seed)
            wrong = [np.count_nonzero(highs != outputs[chosen], axis=1) for highs in answers]
            allowed = self.tolerance * (self.active or self.size)
            is_close = matches(answers[-1], outputs[chosen], allowed)
            errors = (count / self.size for count in wrong)
            measures.append(np.mean([*errors, wrong[-1] == 0, is_close], axis=1))
        return np.array(measures)

    def _network(self, patterns: Bits) -> Network:
        try:
            network = self.rule(patterns)
        except NotStorableError as error:  # an overloaded memory is what is being measured
            network = error.network
        return checks.instance("what the rule returns", network, Network, "that of ns.hebb")

    def _answers(self, memory: Any, cues: Bits, seed: int) -> list[Any]:
        """The recalled bits: after one synchronous step (if that is measured), and at the end."""
        if self.stores_pairs:
            # A linear output within rounding error of zero counts as high, like a tie by default.
            answer = memory.recall(2 * cues - 1) > (0.5 if isinstance(memory, Willshaw) else -1e-9)
            return [answer] * (1 + self.takes_step)
        step = {"clock": Synchronous(), "until": 1}
        timings: list[Any] = [step, self.options] if self.takes_step else [self.options]
        ends = (ensemble(memory, cues == 1, seed=seed, **timing) for timing in timings)
        return [decided_bits(memory._coding, each._results.states) for each in ends]


def _estimate(name: str, values: Floats, tail: float) -> dict[str, Any]:
    """The mean over the last axis, with Student's t confidence interval."""
    count, mean = values.shape[-1], values.mean(axis=-1)
    half_width = -special.stdtrit(count - 1, tail) * values.std(axis=-1, ddof=1) / np.sqrt(count)
    return {
        name: mean,
        f"{name}_low": (mean - half_width).clip(0),
        f"{name}_high": (mean + half_width).clip(0, 1),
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
    """Measure storage capacity: the error and the recall of random patterns at each load.

    This is a Monte Carlo estimate. Each trial builds a memory from new random patterns, and tries
    to recall some of them.

    Parameters
    ----------
    rule : a learning rule such as hebb or dense_memory, or Willshaw, LinearMemory or OLAM
        Or a `functools.partial` of one, or your own function from patterns to a `Network`. The
        matrix memories store random pairs. Where `perceptron` cannot store every pattern, the
        network at the end of its learning is measured.
    size : int
        The number of values in each pattern.
    loads : floats
        Patterns per neuron.
    noise : float
        The share of each cue's values that is flipped.
    trials : int
        How many memories are built at each load.
    cues : int
        How many cues each memory gets.
    active : int, optional
        Make the patterns sparse, with exactly this many ones. For `Willshaw`, the default is
        log2(size). `noise` is then the share of the ones that is cleared.
    tolerance : float
        A cue counts as recalled if the number of wrong values is at most `tolerance * size`, or
        with sparse patterns `tolerance * active`. In any case, more than half of the pattern's high
        values and more than half of its low values must be right.
    confidence : float
        The confidence level of the intervals.
    seed : int, optional
        The same seed gives the same patterns, cues and wake times, whatever the options.
    jobs : int
        How many threads to use.
    **options
        Passed to `ensemble`: `neurons`, `clock`, `links`, `pathways`, `temperature`, `until`,
        `stop_early`, `clamp`. Matrix memories take none. A graded neuron is right if it ends on the
        right side of the middle, by more than 1% of the way from there to high or low.

    Returns
    -------
    DataFrame
        A row per load, with `load`, the number of `patterns`, and four measures. Each measure has
        a confidence interval, in columns whose names end in `_low` and `_high`.

        - `step_error`: the share of bits that are wrong after one synchronous step of ordinary
          neurons. It describes the weights, so `options` do not change it.
        - `bit_error`: the share of bits that are wrong at the end.
        - `exact`: the share of cues that end with no wrong bit.
        - `recalled`: the share of cues that end within `tolerance`.

    Examples
    --------
    >>> table = ns.capacity(ns.hebb, 200, [0.02, 0.5], trials=3, seed=0)
    >>> table[["load", "patterns", "recalled"]]
       load  patterns  recalled
    0  0.02         4       1.0
    1  0.50       100       0.0
    """
    noises, tail = np.array([checks.number("noise", noise, least=0, most=1)]), tail_of(confidence)
    protocol = _Protocol(rule, size, cues, active, tolerance, options, takes_step=True)
    columns, measures = protocol.measure(loads, noises, trials, seed, jobs)
    for name, values in zip(_MEASURES, np.moveaxis(measures[:, 0], -1, 0), strict=True):
        columns |= _estimate(name, values, tail)
        # If all trials happen to agree, Student's interval has no width. So widen it to the
        # binomial interval for this number of observations.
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
    """Measure the radius of the basins of attraction: how much noise a memory corrects.

    The radius is the mean share of flipped values at which a cue is no longer recalled. It is
    computed as the area under the curve of recall against noise. The noise goes from 0 to 0.5 in
    20 steps, or from 0 to 1 for sparse patterns.

    Parameters
    ----------
    rule, size, loads, trials, cues, active, tolerance, confidence, seed, jobs, **options
        As for `capacity`.

    Returns
    -------
    DataFrame
        A row per load: `load`, `patterns`, `radius`, and its confidence interval from `radius_low`
        to `radius_high`. The interval is widened by half a step of noise on each side.

    Examples
    --------
    >>> table = ns.basin_size(ns.hebb, 100, [0.02, 0.2], trials=3, seed=0)
    >>> (table["radius"] > 0.3).tolist()
    [True, False]
    """
    protocol = _Protocol(rule, size, cues, active, tolerance, options, takes_step=False)
    tail = tail_of(confidence)
    noises = np.linspace(0, 1 if protocol.active else 0.5, _BASIN_STEPS + 1)
    columns, measures = protocol.measure(loads, noises, trials, seed, jobs)
    *_, recalled = np.moveaxis(measures, -1, 0)
    radii = np.trapezoid(recalled, noises, axis=1)
    table = pd.DataFrame(columns | _estimate("radius", np.asarray(radii), tail))
    # Recall is not measured between two levels of noise, so allow half a step on each side.
    table["radius_low"] = (table["radius_low"] - noises[1] / 2).clip(lower=0)
    table["radius_high"] = (table["radius_high"] + noises[1] / 2).clip(upper=noises[-1])
    return table


def half_load(table: pd.DataFrame, column: str = "recalled") -> float:
    """The load at which recall first falls below one half, by linear interpolation.

    Parameters
    ----------
    table : DataFrame
        A result of `capacity`.
    column : str
        The measure to use, such as "recalled" or "exact".

    Returns
    -------
    float
        NaN if the measure never falls below one half, or is already below it at the first load.

    Examples
    --------
    >>> ns.half_load(pd.DataFrame({"load": [0.125, 0.25], "recalled": [1.0, 0.0]}))
    0.1875
    """
    checks.instance("table", table, pd.DataFrame, "that of ns.capacity")
    ordered = table.sort_values("load")
    loads = ordered["load"].to_numpy()
    shares = ordered[checks.choice("column", column, list(ordered.columns))].to_numpy()
    first = int(np.argmax(shares < 0.5))
    if not first:
        return float("nan")
    return float(np.interp(0.5, shares[[first, first - 1]], loads[[first, first - 1]]))
