"""Assertions and helpers that several test modules use."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
SAVED = ROOT / "tests/saved"
SIGMAS = 4.5  # a correct simulator fails such a check once in 150,000 tries


def assert_share(hits, trials, probability):
    """The count is within the binomial's reach of its expectation."""
    spread = math.sqrt(trials * probability * (1 - probability))
    assert abs(hits - trials * probability) <= SIGMAS * spread, (hits / trials, probability)


def assert_mean(values, expected):
    """The mean of independent values is within their standard error's reach."""
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    assert abs(np.mean(values) - expected) <= SIGMAS * error, (np.mean(values), expected)


def ending(run):
    return run.outcome, run.period, run.time, run.wakes, run.state.tolist(), run.energy


def assert_same_run(first, second):
    """Equal to the last bit, in the end and in every log that `first` has."""
    assert ending(first) == ending(second)
    for name in ("flips", "trajectory", "samples", "variables"):
        if hasattr(first, name):
            pd.testing.assert_frame_equal(
                getattr(first, name), getattr(second, name), check_exact=True
            )


def end_of(run):
    return run.network.format(run.state)


def all_states(size, low=0):
    """A row for each, in the order of counting."""
    return np.array(list(itertools.product([low, 1], repeat=size)))


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def spy(monkeypatch, owner, name):
    """The arguments of each call from now on."""
    calls, function = [], getattr(owner, name)

    def noted(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, noted)
    return calls
