"""The two engines play the same run, and that run is the model's."""

import naive
import numpy as np
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from support import assert_same_run, spy

import neurosim as ns
from neurosim import kernels
from neurosim._support import chunks
from neurosim.engines import batch
from neurosim.engines.compiled import engine, routes
from neurosim.kernels.vectorised import previews

EXAMPLES = settings().max_examples


@pytest.fixture
def short_stretches(monkeypatch):
    for name in ("_WAKES_PER_STRETCH", "_QUICK_WAKES_PER_STRETCH"):
        monkeypatch.setattr(batch, name, 10_000)


@settings(max_examples=4 * EXAMPLES)
@given(strategies.settings(), st.sampled_from([0.5, 1 / 3, 5]))
def test_engines_give_identical_runs(options, every):
    record = ["flips", ns.Samples(every)]
    assert_same_run(
        ns.simulate(**options, record=record, engine="compiled"),
        ns.simulate(**options, record=[*record, "wakes", "messages"], engine="simpy"),
    )


FIXED = strategies.settings(
    strategies.fixed_clocks, strategies.fixed_links, st.just(0), kinds=("whole", "decimal")
)


@settings(max_examples=2 * EXAMPLES)
@given(FIXED)
def test_flips_and_outcome_match_the_naive_model(options):
    check_against_the_naive_model(ns.simulate(**options | {"stop_early": False}))


SPLIT, FIXED_SPLIT = strategies.split(strategies.links), strategies.split(strategies.fixed_links)


@settings(max_examples=2 * EXAMPLES)
@given(
    strategies.with_pathways(
        strategies.settings(
            strategies.fixed_clocks, FIXED_SPLIT, st.just(0), kinds=("whole", "decimal"), max_size=4
        ),
        FIXED_SPLIT,
    )
)
def test_groups_held_news_and_pathways_match_the_naive_model(options):
    check_against_the_naive_model(ns.simulate(**options | {"stop_early": False}, engine="simpy"))


@settings(max_examples=2 * EXAMPLES)
@given(strategies.with_pathways(strategies.settings(links=SPLIT), SPLIT))
def test_engines_agree_on_groups_held_news_and_pathways(interpreted, options):
    assert_same_run(
        ns.simulate(**options, engine="compiled"),
        ns.simulate(**options, record="messages", engine="simpy"),
    )


def check_against_the_naive_model(run):
    settings = run.network, run.start, run.clock, run.links, run.clamp
    model, recurrence = naive.play(*settings, run.until, run.pathways)

    columns = ["time", "neuron", "value", "field", "true_field", "energy"]
    expected = np.array(model.flips, float).reshape(-1, len(columns))
    np.testing.assert_allclose(run.flips[columns], expected, atol=1e-12)
    assert run.flips["time"].tolist() == expected[:, 0].tolist()
    assert run.state.tolist() == model.state
    assert run.wakes == sum(float(time) <= run.time for time in model.wake_times)

    if verdict := model.verdict():
        assert (run.outcome, run.time) == (verdict, max([0, *expected[:, 0]]))
    elif run.outcome == "cycle":
        _, recurrence = naive.play(*settings, 2 * run.until + 20, run.pathways)
        assert run.period == float(recurrence[1])
    else:
        assert (run.outcome, run.period, run.time) == ("limit", None, run.until)
        assert recurrence is None or sum(recurrence) > run.until  # at most one period late


@given(strategies.settings())
def test_stopping_early_changes_nothing_before_the_stop(options):
    early = ns.simulate(**options | {"stop_early": True})
    full = ns.simulate(**options | {"stop_early": False})
    assert early.flips.equals(full.flips.head(len(early.flips)))
    if early.outcome != "limit":
        assert (full.outcome, full.period) == (early.outcome, early.period)
        times = np.linspace(0, full.until, 31)
        assert early.states(times).equals(full.states(times))


@pytest.mark.parametrize(
    "links",
    [
        ns.Links(),
        ns.Links(delay=9),
        ns.Links(delay=0.5, loss=0.2, announce="wake"),
        ns.Links(delay=np.random.default_rng(0).uniform(0, 4, (40, 40))),
        ns.Links(delay=ns.Exponential(2), loss=0.1, announce="wake"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_engines_agree_when_queues_and_inboxes_have_to_grow(links, storage):
    weights = ns.hebb(np.random.default_rng(1).choice([-1, 1], (6, 40))).weights
    options = {"links": links, "temperature": 1.0, "until": 40, "seed": 5}
    network = ns.Network(storage(weights))
    run = ns.simulate(network, "random", **options, engine="compiled")
    assert len(run.flips) > 300
    assert_same_run(run, ns.simulate(network, "random", **options, engine="simpy"))


@pytest.mark.parametrize(
    "clock",
    [ns.Poisson(), ns.Periodic(jitter=0.5), ns.Synchronous(0.7), ns.Sweep(shuffle=True)],
    ids=repr,
)
def test_engines_agree_over_many_stretches_of_time(short_stretches, clock):
    network = ns.hebb(np.random.default_rng(2).choice([-1, 1], (100, 700)))
    options = {"clock": clock, "links": ns.Links(0.3), "temperature": ns.Geometric(2), "seed": 0}
    options |= {"until": 100, "record": ["flips", ns.Samples(7)]}
    assert_same_run(
        ns.simulate(network, "random", **options, engine="compiled"),
        ns.simulate(network, "random", **options, engine="simpy"),
    )


@pytest.mark.parametrize("clock", [ns.Poisson(), ns.Synchronous(0.7)], ids=repr)
@pytest.mark.parametrize("news", [{}, {"loss": 0.2, "announce": "wake"}], ids=repr)
@pytest.mark.parametrize(
    "delay",
    [
        np.random.default_rng(1).integers(0, 13, (70, 70)) / 2,  # many arrive just at a wake
        ns.Exponential(0.5),
        ns.Exponential(4),
        ns.Uniform(2, 2 + 3e-10),  # at a wake, or a few ticks after it
    ],
    ids=["per link", "short", "long", "close"],
)
def test_messages_booked_for_later_wakes_arrive_as_those_in_inboxes_do(
    short_stretches, clock, news, delay
):
    """Dense storage books several wakes ahead, and sparse storage only one."""
    options = {"clock": clock, "links": ns.Links(delay, **news), "temperature": 1.0, "seed": 5}
    assert_same_run(
        *(ns.simulate(twin, "random", **options, until=600, engine="compiled") for twin in twins())
    )


def twins():
    weights = ns.hebb(np.random.default_rng(1).choice([-1, 1], (6, 70))).weights
    return ns.Network(weights), ns.Network(sparse.csr_array(weights))


@pytest.mark.parametrize("looks", [0, previews._MOST_LOOKS - 20])
def test_the_runs_of_an_ensemble_share_their_previews_without_harm(monkeypatch, looks):
    """The counts of looks start again when they are large."""
    made = []

    def old_route(*arguments):
        made.append(routes.new_route(*arguments))
        made[-1].inboxes.look_counts[:] = looks
        return made[-1]

    monkeypatch.setattr(engine, "new_route", old_route)
    options = {"links": ns.Links(ns.Exponential(2)), "temperature": ns.Linear(1, 0, 20), "seed": 0}
    dense, spread_out = (ns.ensemble(twin, "random", runs=20, **options) for twin in twins())
    assert dense.runs.equals(spread_out.runs)
    assert 0 < made[0].inboxes.look_counts.max() < 10_000


@pytest.mark.parametrize(
    "options",
    [
        {"links": ns.Links(0.5)},
        {"links": ns.Links(50)},  # no news arrives before the end
        {"links": ns.Links(0.7, loss=0.3), "clamp": range(0, 60, 3)},
        {"links": ns.Links(0.4, every=1.5)},
        {"links": ns.Groups(np.arange(60) % 3, inside=ns.Links(0.3), between=ns.Links(2))},
        {"links": ns.Links(1), "clock": ns.Synchronous(), "temperature": 0},
        {"clock": ns.Synchronous(0.8)},
    ],
    ids=repr,
)
@pytest.mark.parametrize("own_weight", [0, -3])
def test_engines_agree_when_many_neurons_wake_before_a_flip_is_heard(
    monkeypatch, interpreted, options, own_weight
):
    monkeypatch.setattr(chunks, "LINKS_PER_CALL", 2000)  # so that it pauses with flips untold
    silences = spy(monkeypatch, kernels.engine, "play_in_silence")
    signs = np.triu(np.random.default_rng(3).integers(-1, 2, (60, 60)), 1)
    network = ns.Network(signs + signs.T + own_weight * np.eye(60, dtype=int), strict=False)
    options = {"temperature": 5, "until": 25, "seed": 1} | options
    run = ns.simulate(network, "random", **options, engine="compiled")
    assert_same_run(run, ns.simulate(network, "random", **options, engine="simpy"))
    assert silences


@given(strategies.settings())
def test_dense_and_sparse_storage_give_the_same_run(options):
    network = options.pop("network")
    weights = sparse.csr_array(network.weights)
    rule = {"units": network.units, "tie": network.tie, "strict": network.strict}
    twins = [ns.Network(w, network.thresholds, **rule) for w in (weights, weights.toarray())]
    assert_same_run(*(ns.simulate(twin, **options, engine="compiled") for twin in twins))


def test_auto_takes_simpy_for_small_runs_and_for_what_only_it_can_do(three):
    long = {"temperature": 1, "until": 2000}
    assert ns.simulate(three, "---").engine == "simpy"
    assert ns.simulate(three, "---", **long).engine == "compiled"
    assert ns.simulate(three, "---", **long, record="wakes").engine == "simpy"
    with pytest.raises(ValueError, match="only the SimPy engine"):
        ns.simulate(three, "---", record="messages", engine="compiled")
