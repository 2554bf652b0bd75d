"""The tables of docs/published.md: classic results, measured in full."""

import io
import runpy
import tempfile
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

import neurosim as ns

SCENARIOS = Path(__file__).resolve().parents[1] / "scenarios"


def estimate(row, name, digits):
    low, mean, high = (f"{row[name + end]:.{digits}f}" for end in ("_low", "", "_high"))
    return f"{mean} ({low} to {high})"


def show(headings, rows):
    for cells in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def first_step():
    published = {0.105: 0.001, 0.138: 0.0036, 0.185: 0.01, 0.37: 0.05, 0.61: 0.1}
    table = ns.capacity(ns.hebb, 2000, list(published), trials=20, cues=100, until=0, seed=0)
    rows = [
        [
            load,
            error,
            f"{ns.theory.binomial_error(2000, row['patterns']):.5f}",
            estimate(row, "step_error", 5),
        ]
        for (load, error), (_, row) in zip(published.items(), table.iterrows(), strict=True)
    ]
    show(["Load", "Published", "Binomial", "Measured"], rows)


def hopfield():
    rules = {"0/1": partial(ns.hebb, units="binary", tie="keep"), "spins": ns.hebb}
    rows = []
    for count, published in {5: "almost always", 10: "about 0.6"}.items():
        measure = partial(ns.capacity, size=100, loads=count / 100, trials=1000, cues=count, seed=0)
        rows.append(
            [count, published, *(estimate(measure(r).iloc[0], "exact", 3) for r in rules.values())]
        )
    show(["Memories", "Published", *(f"Measured, {name}" for name in rules)], rows)


def collapse():
    rows = []
    for size in (500, 1000, 2000, 4000, 8000):
        loads = [0.12, 0.138, 0.145, 0.15, 0.155, 0.16, 0.17, 0.18]
        table = ns.capacity(ns.hebb, size, loads, trials=max(4, 16_000 // size), seed=0, jobs=-1)
        shares = (estimate(table.iloc[k], "recalled", 2) for k in (0, 1, 5))
        rows.append([f"{size:,}", *shares, f"{ns.half_load(table):.3f}"])
    show(["N", "Recalled at 0.12", "at 0.138", "at 0.16", "Half are lost at"], rows)


def warm():
    random, rows = np.random.default_rng(0), []
    for temperature, published in {0.2: 0.122, 0.4: 0.081, 0.6: 0.039}.items():
        critical = ns.theory.critical_load(temperature)
        row = [temperature, published, f"{critical:.4f}"]
        for load in (0.75 * critical, 1.5 * critical):
            patterns = random.choice([-1, 1], (round(load * 4000), 4000))
            options = {"temperature": temperature, "until": 200, "seed": 0}
            ends = ns.ensemble(ns.hebb(patterns), patterns[:40], **options).states
            measured = np.median((ends * patterns[:40]).mean(axis=1))
            row.append(f"{measured:.3f} ({ns.theory.retrieval_overlap(load, temperature):.3f})")
        rows.append(row)
    show(["T", "Published", "`critical_load`", "Overlap at 0.75 of it", "at 1.5 times it"], rows)


def dense():
    random, rows = np.random.default_rng(0), []
    for power in (2, 3, 4):
        count = round(ns.theory.dense_capacity(100, power))
        row = [power, f"{count:,}"]
        for stored in (count // 2, count, 2 * count):
            sets = random.choice([-1, 1], (max(4, 20_000 // stored), stored, 100))
            stable = [ns.dense_memory(each, power).is_stable(each[:1000]) for each in sets]
            row.append(f"{np.mean(stable):.3f}")
        rows.append(row)
    show(["Power", "Formula", "Stable at half of it", "at the formula", "at twice it"], rows)

    rule, step = partial(ns.dense_memory, power="exp"), {"clock": ns.Synchronous(), "until": 1}
    table = ns.capacity(rule, 40, [1573 / 40], noise=0.1, trials=20, cues=1573, seed=0, **step)
    show(["Reference", "Measured"], [[0.998, estimate(table.iloc[0], "exact", 4)]])


def willshaw():
    random, rows = np.random.default_rng(0), []
    for active in (1, 2, 4, 6, 8, 10, 12):
        sets = random.permuted(np.tile(np.arange(16) < active, (5000, 8, 1)), axis=2)
        measured = np.mean([ns.Willshaw(patterns).connectivity for patterns in sets])
        theory = ns.theory.willshaw_connectivity(16, active, 8, auto=True)
        rows.append([active, f"{theory:.3f}", f"{measured:.3f}"])
    show(["Ones in a pattern", "Formula", "Measured"], rows)


def lesson(name):
    """The variables of a lesson's script, after it has run."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        return runpy.run_path(str(SCENARIOS / f"{name}.py"))


def critical_delay():
    table = lesson("graded_delay")["table"][["gain", "closed form", "measured"]]
    rows = [[f"{gain:g}", f"{theory:.3f}", f"{found:.3f}"] for gain, theory, found in table.values]
    show(["Gain", "Formula", "Measured"], rows)


def graded_tours(runs=2000):
    def share(valid, runs):
        low, high = binomtest(valid, runs).proportion_ci()
        return f"{valid:,} of {runs:,}", f"{valid / runs:.2f} ({low:.2f} to {high:.2f})"

    scope = lesson("graded_tours")
    cities, model = scope["cities"], scope["model"]
    papers = ("Hopfield and Tank", "Wilson and Pawley")
    rows = [[name, *share(*scope["counts"][name]), "", ""] for name in papers]
    for clock in scope["clocks"].values():
        starts = model.starts(runs, seed=0)
        many = ns.ensemble(model.network, starts, clock=clock, seed=0, **scope["options"])
        lengths = cities.costs_of(model.rounded(many.states))
        tours = lengths[~np.isnan(lengths)]
        name = f"measured, `{type(clock).__name__}()`"
        rows.append([name, *share(len(tours), runs), f"{tours.mean():.2f}", f"{tours.min():.3f}"])
    show(["Source", "Valid tours", "Share", "Mean length", "Shortest"], rows)


def sequences():
    measure, rows = lesson("sequence_recall")["measure"], []
    for strength, expected in {0.8: "stays", 1.2: "steps", 2: "steps"}.items():
        table = ns.sweep(measure, {"strength": [strength], "delay": [40]}, repeats=20, seed=0)
        paces = table["pace"].dropna() / 40
        pace = f"{paces.min():.3f} to {paces.max():.3f}" if len(paces) else ""
        rows.append([strength, expected, f"{(table['steps'] > 0).sum()} of {len(table)}", pace])
    show(["Strength", "Expected", "Runs that step", "Delays for each step"], rows)


if __name__ == "__main__":
    first_step()
    hopfield()
    collapse()
    warm()
    dense()
    willshaw()
    critical_delay()
    graded_tours()
    sequences()
