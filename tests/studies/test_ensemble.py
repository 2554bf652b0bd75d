import threading

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from own_neurons import Leaky, Tired
from scipy import sparse, stats
from support import SAVED, assert_same_run, assert_share, end_of

import neurosim as ns
from neurosim.studies import ensembles, plan


@given(strategies.settings(), st.booleans())
def test_any_row_can_be_run_alone(options, has_a_start_each):
    network = options.pop("network")
    if has_a_start_each:
        options["start"] = np.random.default_rng(0).random((5, network.size)) < 0.5
    many = ns.ensemble(network, runs=5, **options)
    for k, row in many.runs.iterrows():
        start = options["start"][k] if has_a_start_each else options["start"]
        run = ns.simulate(network, **options | {"seed": row["seed"], "start": start})
        assert_same_run(run, many.run(k, record="messages"))
        assert (row["outcome"], row["time"], row["flips"]) == (
            run.outcome,
            run.time,
            len(run.flips),
        )
        assert (np.nan_to_num(row["period"]), row["energy"]) == (run.period or 0, run.energy)
        assert (many.states[k] == run.state).all()
        assert run.outcome == "cycle" or row["end"] == end_of(run)


def test_neither_jobs_nor_batches_nor_more_runs_change_a_row(monkeypatch):
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (4, 12)))
    options = {"links": ns.Links(ns.Exponential(1), 0.1), "seed": 0}
    whole = ns.ensemble(network, "random", runs=300, **options)
    monkeypatch.setattr(plan, "_RUNS_PER_BATCH", 7)
    for jobs in (1, 2, -1):
        part = ns.ensemble(network, "random", runs=100, jobs=jobs, **options)
        pd.testing.assert_frame_equal(part.runs, whole.runs.head(100), check_exact=True)
        assert (part.states == whole.states[:100]).all()
    assert whole.runs["seed"].is_unique
    assert whole.runs["seed"].between(0, 2**48 - 1).all()
    assert not set(whole.runs["seed"]) & set(
        ns.ensemble(network, "random", runs=300, seed=1).runs["seed"]
    )


@pytest.mark.parametrize("delay", [0, 1.5])
def test_a_cycle_has_one_name_whatever_its_phase(pair, delay):
    many = ns.ensemble(pair, ["++", "--", "+-"], clock=ns.Synchronous(), links=ns.Links(delay))
    assert many.runs["end"].tolist() == ["++|--", "++|--", "+-"]


def test_long_cycles_are_named_as_exact_names_them():
    weights = sparse.eye_array(6, k=-1).tolil()
    weights[0, 5] = -1
    ring = ns.Network(weights, strict=False)
    summary = ns.ensemble(ring, "random", runs=2000, clock=ns.Synchronous(), seed=0).summary()
    assert set(summary.index) == set(ns.exact(ring, clock=ns.Synchronous()).attractors.index)
    assert "++++++|+++++-|and 10 more" in summary.index


@pytest.mark.parametrize("confidence", [0.95, 0.5])
def test_the_summary_has_clopper_pearson_intervals(pair, confidence):
    for links in (ns.Links(loss=0.3), ns.Links(loss=1)):
        many = ns.ensemble(pair, "++", links=links, runs=500, seed=0)
        summary = many.summary(confidence=confidence)
        assert summary["runs"].tolist() == many.runs["end"].value_counts().tolist()
        for row in summary.itertuples():
            interval = stats.binomtest(row.runs, 500).proportion_ci(confidence)
            assert (row.share, row.low, row.high) == pytest.approx((row.runs / 500, *interval))
        assert summary.loc["--", ["outcome", "energy"]].tolist() == ["stale", 1]
        assert_share(summary.loc["--", "runs"], 500, links.loss**2)


@pytest.mark.parametrize("units", ["spin", "binary"])
def test_ends_are_labelled_by_the_stored_patterns(units):
    a, b, c, d, e, other = stored = np.random.default_rng(0).choice([-1, 1], (6, 200))
    near = ns.corrupt(c, 0.02, seed=0)
    states = np.array([b, -d, np.sign(a - b + e), np.sign(a + b - c + d - e), other, near]) == 1
    network = ns.hebb(stored[:5], units=units)
    many = ns.ensemble(network, states, clamp=range(200))

    def labels(**options):
        return many.summary(stored[:5], **options).loc[many.runs["end"]]

    kinds = ["memory", "inverse", "mixture", "mixture", "spurious"]
    assert labels()["kind"].tolist() == [*kinds, "spurious"]
    assert labels(tolerance=0.02)["kind"].tolist() == [*kinds, "memory"]
    assert labels()[["pattern", "overlap"]].iloc[[0, 1, 5]].to_numpy().tolist() == [
        [1, 1],
        [3, -1],
        [2, 0.96],
    ]


def test_a_run_that_did_not_settle_has_no_kind(pair):
    summary = ns.ensemble(pair, "++", runs=3, clock=ns.Synchronous()).summary(["++"])
    assert summary["kind"].tolist() == ["none"]


@given(strategies.settings())
def test_over_time_is_the_mean_and_spread_of_the_single_runs(monkeypatch, options):
    monkeypatch.setattr(plan, "_RUNS_PER_BATCH", 3)
    network, times = options["network"], [2, 0, 0.5, 7, 2]
    many, pattern = ns.ensemble(**options, runs=4), np.ones(network.size)
    runs = [many.run(k, until=7) for k in range(4)]
    runs = [
        run if run.outcome != "limit" else many.run(k, until=7, stop_early=False)
        for k, run in enumerate(runs)
    ]
    frame = many.over_time(times, [pattern])
    for name, values in {
        "energy": [network.energy(run.states(times)) for run in runs],
        "overlap_0": [run.overlaps(pattern, times)[0] for run in runs],
    }.items():
        np.testing.assert_allclose(frame[f"{name}_mean"], np.mean(values, axis=0), atol=1e-8)
        np.testing.assert_allclose(frame[f"{name}_std"], np.std(values, axis=0, ddof=1), atol=1e-8)
    assert frame.index.tolist() == times


@pytest.mark.parametrize("start", ["random", "---", ["---", "+++", "-++"]])
def test_an_ensemble_is_saved_whole(three, tmp_path, start):
    many = ns.ensemble(three, start, runs=3, links=ns.Links(np.ones((3, 3))), clamp=1, until=9)
    many.save(tmp_path)
    loaded = ns.load(tmp_path)
    for frame in (loaded.runs, pd.read_parquet(tmp_path / "runs.parquet")):
        pd.testing.assert_frame_equal(frame, many.runs)
    assert (repr(loaded), loaded.states.tolist()) == (repr(many), many.states.tolist())
    assert_same_run(loaded.run(2), many.run(2))
    assert loaded.over_time([1]).equals(many.over_time([1]))


def test_changing_the_starts_afterwards_changes_nothing(pair):
    starts = np.ones((2, 2), bool)
    many = ns.ensemble(pair, starts, seed=0)
    starts[:] = False
    assert many.run(1).start.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": None}, "runs must be a whole number"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**9}, "at most 20,000,000 runs"),
        ({"start": ["++", "--"]}, "match the 2 starts"),
        ({"jobs": 0}, "jobs"),
        ({"temperature": 1}, "needs until"),
        ({"links": 1}, "links must be"),
    ],
)
def test_bad_input(pair, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.ensemble(pair, **{"start": "++", "runs": 3} | options)


def test_threads_stop_when_the_call_is_abandoned(pair, monkeypatch):
    play, stopped = ensembles._play, threading.Event()

    def fail_the_first_batch(plan, rows):
        if not rows[0]:
            is_running.wait(30)
            raise MemoryError
        try:
            is_running.set()
            return play(plan, rows)
        finally:
            stopped.set()

    is_running = threading.Event()
    monkeypatch.setattr(plan, "_RUNS_PER_BATCH", 1)
    monkeypatch.setattr(ensembles, "_play", fail_the_first_batch)
    with pytest.raises(MemoryError):
        ns.ensemble(pair, "++", runs=2, jobs=2, temperature=1, until=1e9, clock=ns.Poisson(100))
    assert stopped.wait(60)


def test_an_ensemble_saved_by_the_first_release_opens_and_its_seed_still_repeats_it(three):
    folder = SAVED / "version-1-ensemble"
    again = ns.ensemble(
        three, "random", runs=12, clock=ns.Synchronous(), links=ns.Links(1.5), seed=0
    )
    for many in (ns.load(folder), again):
        pd.testing.assert_frame_equal(many.runs, pd.read_parquet(folder / "runs.parquet"))


class Early(ns.Neuron):
    def life(self):
        self.set(self.high)
        yield from super().life()


@pytest.mark.parametrize("neurons", [ns.Neuron(), ns.Graded(3), Early()])
@pytest.mark.parametrize("options", [{}, {"centred": 0.3, "neurons": [0, 2, 3]}])
def test_samples_are_those_of_the_single_runs(neurons, options):
    patterns, times = ["++--+", "+-+--"], [2.5, 0, 1, 2.5]
    many = ns.ensemble(ns.hebb(patterns), "random", runs=3, neurons=neurons, until=3, seed=0)
    samples = many.samples(times, patterns, **options)
    assert list(samples) == ["run", "time", "energy", "overlap_0", "overlap_1"]
    assert samples["run"].tolist() == [0] * 4 + [1] * 4 + [2] * 4
    for k, rows in samples.groupby("run"):
        run = many.run(k, stop_early=False, record=["flips", ns.Samples(0.5)])
        assert rows["time"].tolist() == times
        assert np.allclose(rows.iloc[:, 3:], run.overlaps(patterns, times, **options))
        assert np.allclose(rows["energy"], run.samples.set_index("time")["energy"].loc[times])
    once = samples[samples.index % 4 < 3].drop(columns="run")
    expected = once.groupby("time").agg(["mean", "std"]).loc[times]
    assert np.allclose(many.over_time(times, patterns, **options), expected)


def test_options_that_need_patterns_are_refused_without_them():
    many = ns.ensemble(ns.hebb(["-+-"]), "---", runs=1000)
    for ask in (
        lambda: many.summary(tolerance=0.1),
        lambda: many.samples([1], centred=True),
        lambda: many.over_time([1], neurons=[0]),
    ):
        with pytest.raises(ValueError, match=r"needs? patterns"):
            ask()
    with pytest.raises(ValueError, match="samples gives at most"):
        many.samples(np.arange(100_000))


def test_graded_ends_are_judged_by_their_real_values():
    def summary(gain):
        many = ns.ensemble(ns.hebb(["-+-+"]), "random", runs=20, neurons=ns.Graded(gain), seed=0)
        return many.summary(["-+-+"])

    strong, faded = summary(3), summary(1)
    assert set(strong["kind"]) == {"memory", "inverse"}
    assert np.allclose(strong["overlap"], np.tanh(3 * 0.75 * strong["overlap"]), atol=1e-5)
    assert (strong["overlap"] > 0).tolist() == (strong["kind"] == "memory").tolist()
    assert set(faded["kind"]) == {"spurious"} and faded["overlap"].abs().max() < 1e-4


@pytest.mark.parametrize("neurons", [ns.Graded(3), Tired(1.2, 0.5), {0: Leaky(), 1: Early()}])
def test_unusual_ensembles_are_shown_and_open_without_their_class(neurons, tmp_path, interpreted):
    model = {"neurons": neurons, "pathways": [ns.Pathway(0.1 * np.eye(3))], "until": 5}
    many = ns.ensemble(ns.hebb(["-+-"]), "random", runs=4, seed=0, **model)
    many.save(tmp_path / "many")
    saved = ns.load(tmp_path / "many")
    assert saved.runs.equals(many.runs) and np.array_equal(saved.states, many.states)
    assert saved.summary(["-+-"]).equals(many.summary(["-+-"]))
    assert repr(saved) == repr(many)
    for name in ("neurons", "pathways"):
        assert f"{name}=" in repr(saved) and name in saved._repr_html_()
    assert np.array_equal(saved.run(1, neurons=neurons).state, many.states[1])
    if not isinstance(neurons, ns.Graded):
        with pytest.raises(ValueError, match="holds no code"):
            saved.samples([1])
