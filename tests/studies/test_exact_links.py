"""`exact` under loss and delay, against a naive enumeration and against simulation."""

import pickle

import matplotlib.pyplot as plt
import naive_chain
import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from support import SIGMAS, assert_mean

import neurosim as ns
from neurosim.studies.ends import end_name
from neurosim.studies.exact import link_chains

LATE = ns.Exponential(1)
HALF = ns.Synchronous(0.5)
TRIO = ns.Network([[0, -1, 0.6], [-1, 0, -0.8], [0.6, -0.8, 0]], [0.5, 0.3, -0.1])
UNEVEN = ns.Network([[0, -1], [-1, 0]], [0.3, -0.2])
MODELS = [
    (ns.Poisson([1, 2, 0.5]), ns.Links(loss=0.3)),
    (ns.Poisson(), ns.Links(loss=0.6, announce="wake")),
    (ns.Poisson(), ns.Links(0.5, loss=1)),
    (HALF, ns.Links(3)),
    (HALF, ns.Links([[0, 1.5, 3], [0, 0, 1], [2, 2, 0]], loss=0.2)),
    (HALF, ns.Links([[0, 2, 1], [2, 0, 1], [1, 1, 0]], loss=0.4, announce="wake")),
    (ns.Synchronous(), ns.Links(2, loss=0.3)),
    (ns.Sweep(), ns.Links(1, loss=0.3)),
    (ns.Sweep(True), ns.Links(1)),
    (ns.Sweep(True), ns.Links(0.5, loss=0.3, announce="wake")),
]


def rivals(size):
    return ns.Network(np.eye(size) - 1)


def assert_counts(counts, probabilities):
    """Each count is within the binomial's exact tails, which matter for rare ends."""
    assert set(counts.index) <= set(probabilities.index)
    hits, total = counts.reindex(probabilities.index, fill_value=0), counts.sum()
    law = stats.binom(total, probabilities.clip(0, 1))
    assert np.minimum(law.cdf(hits), law.sf(hits - 1)).min() >= stats.norm.sf(SIGMAS)


def assert_matches_naive(network, start, error, **model):
    answers = ns.exact(network, **model)
    ends, law, time = naive_chain.LinkedChain(network, start, **model).solve()
    found = answers.stationary(start)
    assert found.sub(pd.Series(law), fill_value=0).abs().max() < error
    if not model.get("temperature"):
        odds = pd.Series(list(ends.values()), map(end_name, ends)).groupby(level=0).sum()
        assert answers.absorption(start).to_dict() == pytest.approx(odds.to_dict(), abs=error)
        if time is not None:
            assert answers.mean_time(start) == pytest.approx(time, abs=10 * error)


@st.composite
def questions(draw):
    network = draw(strategies.networks(kinds=("whole", "decimal"), max_size=3))
    size, loss = network.size, draw(st.sampled_from([0, 0.3, 1]))
    clocks = ns.Poisson([1, 0.3, 4][:size]), ns.Synchronous(), HALF, ns.Sweep(), ns.Sweep(True)
    clock, temperature = draw(st.sampled_from(clocks)), draw(st.sampled_from([0, 0, 2]))
    delays = [0, 0.5, 1, 1.5, 2]
    if size == 3 and (loss == 0.3 or temperature):  # more would take the naive chain too long
        delays = [0] if loss == 0.3 else [0, 0.5]
    delay = 0 if isinstance(clock, ns.Poisson) else draw(strategies.one_or_each(delays, size, size))
    delay = delay * (1 - np.eye(size)) if np.ndim(delay) else delay
    links = ns.Links(delay, loss, draw(strategies.ANNOUNCE))
    clamp = draw(st.lists(st.integers(0, size - 1), max_size=1))
    model = {"clock": clock, "links": links, "temperature": temperature, "clamp": clamp}
    return network, draw(strategies.states(network)), model


@given(questions(), st.sampled_from([1, 64]))
@settings(max_examples=settings().max_examples * 2 // 3)
def test_answers_match_a_naive_enumeration(monkeypatch, question, most_eliminated):
    monkeypatch.setattr(link_chains, "_MOST_ELIMINATED", most_eliminated)
    network, start, model = question
    assert_matches_naive(network, start, 1e-8, **model)


@pytest.mark.parametrize("clock", [ns.Synchronous(), HALF, ns.Sweep(), ns.Sweep(True)], ids=repr)
@pytest.mark.parametrize("announce", ["change", "wake"])
@pytest.mark.parametrize("temperature", [0, 1])
def test_late_and_lost_news_matches_a_naive_enumeration(clock, announce, temperature):
    links = ns.Links([[0, 2], [1.5, 0]], 0.3, announce)
    assert_matches_naive(UNEVEN, [1, 1], 1e-8, clock=clock, links=links, temperature=temperature)


@pytest.mark.parametrize("loss", [0, 0.3])
@pytest.mark.parametrize("announce", ["change", "wake"])
@pytest.mark.parametrize("temperature", [0, 1])
def test_exponential_delays_match_a_naive_enumeration(loss, announce, temperature):
    # A fourth message, for which the naive chain has no room, has odds of 0.05^3 / 4! a wake.
    # Dropping the oldest then matters only if it would have been the next to arrive.
    model = {"clock": ns.Poisson([1, 0.5]), "links": ns.Links(ns.Exponential(0.05), loss, announce)}
    assert_matches_naive(UNEVEN, [1, 1], 2e-6, **model, temperature=temperature)


def test_the_reference_values(pair, three):
    def odds(network, start, *links):
        return ns.exact(network, links=ns.Links(*links)).absorption(start)

    assert odds(pair, "++", 0, 0.3).to_dict() == pytest.approx(
        {"+-": 0.455, "-+": 0.455, "--": 0.09}
    )
    expected = {"+-": 0.471579, "-+": 0.471579, "--": 0.043260, "++": 0.013582}
    assert odds(pair, "++", LATE, 0.2).to_dict() == pytest.approx(expected, abs=2e-6)
    lossy = odds(three, "---", 0, 0.3)
    assert len(lossy) == 8
    assert lossy[:3].round(6).to_dict() == {"+-+": 0.323402, "-+-": 0.293721, "+++": 0.261582}
    assert odds(three, "---", LATE).round(5).to_dict() == {"+-+": 0.70994, "-+-": 0.29006}


@pytest.mark.parametrize(("clock", "links"), [*MODELS, (ns.Poisson(), ns.Links(LATE))], ids=repr)
def test_simulated_ends_and_times_match(clock, links):
    model = {"clock": clock, "links": links}
    answers = ns.exact(TRIO, **model)
    many = ns.ensemble(TRIO, "+++", **model, runs=10_000, seed=0).runs
    assert_counts(many["end"].value_counts(), answers.absorption("+++"))
    assert_mean(many["time"], answers.mean_time("+++"))

    anywhere = ns.ensemble(TRIO, "random", **model, runs=10_000, seed=1)
    ends = anywhere.summary()
    assert_counts(ends["runs"], answers.basins["share"])
    assert ends["outcome"].to_dict() == answers.attractors["kind"][ends.index].to_dict()
    assert_mean(anywhere.runs["time"], answers.starts["mean_time"].mean())


@pytest.mark.parametrize(("clock", "links"), MODELS[:4] + MODELS[5:], ids=repr)
def test_simulated_frequencies_match_the_stationary_law(clock, links):
    model = {"clock": clock, "links": links, "temperature": 1.5}
    many = ns.ensemble(TRIO, "+++", **model, until=60, runs=5000, seed=0)
    assert_counts(many.runs["end"].value_counts(), ns.exact(TRIO, **model).stationary("+++"))


@pytest.mark.parametrize("links", [ns.Links(LATE), ns.Links(LATE, 0.3, "wake")], ids=repr)
def test_sampling_on_old_news_has_the_exact_bias(links):
    law = ns.exact(UNEVEN, links=links, temperature=1, tolerance=1e-4).stationary()
    sampled = ns.sample(UNEVEN, links=links, temperature=1, runs=200, until=500, seed=0)
    errors = SIGMAS * sampled.frequency_errors
    assert ((sampled.frequencies - law).abs() < errors).all()
    assert ((law - special.softmax(-UNEVEN.energy(law.index))).abs() > errors).any()


@given(st.data())
@settings(max_examples=settings().max_examples // 3)
def test_cycles_have_the_names_that_an_ensemble_gives_them(data):
    network = data.draw(strategies.networks(max_size=4))
    clock = data.draw(st.sampled_from([ns.Synchronous(), ns.Sweep()]))
    links = data.draw(strategies.fixed_delays(network.size).map(ns.Links))
    starts = ns.exact(network, clock=clock, links=links).starts
    runs = ns.ensemble(network, starts.index.tolist(), clock=clock, links=links, until=1e4).runs
    assert runs["end"].tolist() == starts["likeliest"].tolist()
    settles = (runs["outcome"] == "fixed_point").to_numpy()
    np.testing.assert_allclose(starts["mean_time"][settles], runs["time"][settles])


def test_kinds_of_end(pair):
    late = ns.exact(pair, clock=ns.Synchronous(), links=ns.Links(2))
    assert late.attractors.loc["++|--", ["kind", "size"]].tolist() == ["cycle", 2]
    assert late.stationary("++").to_dict() == pytest.approx({"++": 0.5, "--": 0.5})
    assert late.mean_time("++") == 0
    kinds = ns.exact(pair, links=ns.Links(loss=0.3)).attractors["kind"]
    assert kinds.to_dict() == {
        "+-": "fixed_point",
        "-+": "fixed_point",
        "++": "stale",
        "--": "stale",
    }
    chase = ns.exact(ns.Network([[0, 1], [-1, 0]], strict=False), links=ns.Links(LATE))
    assert chase.attractors["kind"].to_dict() == {"++|+-|-+|--": "closed_set"}


@pytest.mark.parametrize("links", [ns.Links(loss=0.3), ns.Links(ns.Exponential(0.3))], ids=repr)
def test_the_tables_agree_with_each_start(links):
    answers = ns.exact(TRIO, links=links)
    starts, basins = answers.starts, answers.basins
    odds = pd.DataFrame({start: answers.absorption(start) for start in starts.index}).T
    assert starts["ends"].to_dict() == odds.count(axis=1).to_dict()
    assert basins["possible"].to_dict() == odds.count().to_dict()
    assert basins["certain"].to_dict() == odds[starts["ends"] == 1].count().to_dict()
    np.testing.assert_allclose(starts["probability"], odds.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(
        starts["mean_time"], [*map(answers.mean_time, odds.index)], atol=1e-4
    )
    assert answers.left_out() <= 1e-6


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4])
def test_what_is_left_out_bounds_the_error(three, tolerance):
    rough, fine = (ns.exact(three, links=ns.Links(LATE), tolerance=t) for t in (tolerance, 1e-7))
    assert 0 < rough.left_out("---") <= tolerance
    assert rough.absorption("---").sum() == pytest.approx(1 - rough.left_out("---"), abs=1e-12)
    assert (fine.absorption("---") - rough.absorption("---")).between(0, tolerance).all()
    assert ns.exact(three, links=ns.Links(loss=0.3)).left_out("---") == 0


@pytest.mark.parametrize("temperature", [2, 0.5, 0.05])
def test_what_is_left_out_bounds_the_error_of_a_law_even_between_deep_wells(temperature):
    model = {"links": ns.Links(LATE), "temperature": temperature}
    rough, fine = (ns.exact(UNEVEN, **model, tolerance=t) for t in (1e-3, 1e-10))
    assert (rough.stationary() - fine.stationary()).abs().max() <= rough.left_out() <= 1e-3


@pytest.mark.parametrize("temperature", [1, 0.1])
def test_nearly_perfect_links_give_boltzmanns_law(temperature):
    links = ns.Links(loss=1e-12, announce="wake")
    law = ns.exact(TRIO, links=links, temperature=temperature).stationary()
    np.testing.assert_allclose(
        law, special.softmax(-TRIO.energy(law.index) / temperature), atol=1e-8
    )


def test_a_set_that_is_too_rarely_left_for_iteration_is_eliminated_or_refused():
    clock = ns.Synchronous(0.999)
    odds = ns.exact(rivals(4), clock=clock, links=ns.Links(3)).absorption("++++")
    np.testing.assert_allclose(odds, [1 / 6] * 6, rtol=1e-12)
    with pytest.raises(ns.TooLargeError, match="for too long"):
        ns.exact(rivals(8), clock=clock, links=ns.Links(2)).absorption("+" * 8)


def test_only_links_between_free_neurons_count():
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (40, 300)))
    model = {"links": ns.Links(loss=0.4), "temperature": 0.5, "clamp": range(3, 300)}
    many = ns.ensemble(network, "+" * 300, **model, until=15, runs=1000, seed=0)
    assert_counts(many.runs["end"].value_counts(), ns.exact(network, **model).stationary("+" * 300))


def test_rates_and_delays_may_be_given_by_label():
    named = ns.Network(TRIO.weights, TRIO.thresholds, labels=list("abc"))
    rates = pd.Series([1, 2, 0.5], list("abc"))
    delays = pd.DataFrame([[0, 2, 3], [0, 0, 1], [2, 2, 0]], rates.index, rates.index)

    def times(rates, delays):
        lossy = ns.exact(named, clock=ns.Poisson(rates), links=ns.Links(loss=0.3))
        late = ns.exact(named, clock=HALF, links=ns.Links(delays))
        return lossy.mean_time("+++"), late.mean_time("+++")

    assert times(rates[::-1], delays.iloc[::-1, ::-1]) == times(rates.values, delays.values)


def test_a_copy_shows_and_plots_its_links(three):
    links = ns.Links(loss=0.3)
    answers = pickle.loads(pickle.dumps(ns.exact(three, links=links)))
    assert "loss=0.3" in repr(answers)
    assert "loss=0.3" in answers._repr_html_()
    ax = ns.plot.outcomes(ns.ensemble(three, "---", links=links, runs=500, seed=0), answers)
    assert "+++ (stale)" in [label.get_text() for label in ax.get_yticklabels()]
    np.testing.assert_allclose(sorted(ax.lines[-1].get_xdata()), sorted(answers.absorption("---")))
    plt.close("all")


@pytest.mark.parametrize(
    ("network", "model", "message"),
    [
        (rivals(30), {"links": ns.Links(loss=0.1)}, "at least [0-9,]+ moves"),
        (rivals(30), {"links": ns.Links(2), "clock": HALF}, "at least [0-9,]+ moves"),
        (rivals(2), {"links": ns.Links(1e9), "clock": HALF}, "1,000,000,000 steps in one delay"),
        (rivals(1100), {"links": ns.Links(loss=0.1)}, "1,208,900 links"),
        (rivals(3), {"links": ns.Links(LATE, announce="wake")}, "leaves out.*Try tolerance="),
    ],
)
def test_a_question_too_large_is_refused_with_its_size(network, model, message):
    with pytest.raises(ns.TooLargeError, match=f"{message}.*ns.guarantee"):
        ns.exact(network, **model).absorption("+" * network.size)


@pytest.mark.parametrize(
    ("model", "ask", "message"),
    [
        ({"links": ns.Links(0.5)}, repr, "no Markov chain.*ns.ensemble.*ns.worst_case"),
        ({"links": ns.Links(ns.Uniform(0, 1))}, repr, "only Exponential delays"),
        ({"links": ns.Links(LATE), "clock": HALF}, repr, "only fixed delays"),
        ({"links": ns.Links(0.5), "clock": ns.Sweep()}, repr, "whole numbers"),
        ({"tolerance": 0}, repr, "tolerance"),
        ({}, ns.Exact.to_networkx, "no state graph under Links"),
        ({}, lambda answers: ns.plot.state_graph(answers, start="+" * 17), "no state graph"),
        ({}, ns.plot.state_graph, "no state graph"),
    ],
)
def test_what_exact_cannot_answer_is_refused(model, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(ns.exact(rivals(17), **{"links": ns.Links(loss=0.1)} | model))


def test_a_law_that_depends_on_the_start_or_on_underflow_is_refused(pair):
    with pytest.raises(ValueError, match="every message is lost"):
        ns.exact(pair, links=ns.Links(loss=1), temperature=1).stationary()
    for links in (ns.Links(0, 0.1), ns.Links(LATE)):
        with pytest.raises(ValueError, match="too rare"):
            ns.exact(pair, links=links, temperature=1e-4).stationary()
