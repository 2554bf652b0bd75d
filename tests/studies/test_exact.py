import itertools
import math

import naive_chain
import networkx
import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special, stats
from support import assert_mean, assert_share

import neurosim as ns
from neurosim.kernels import jit
from neurosim.studies.exact import absorbing, limits

RATES = [1, 0.3, 4, 2, 0.5, 1]


def clocks(size):
    simple = ns.Poisson(), ns.Synchronous(), ns.Synchronous(0.6), ns.Sweep(), ns.Sweep(True)
    return [*simple, ns.Poisson(RATES[:size])]


@st.composite
def questions(draw):
    network = draw(strategies.networks(kinds=("whole", "decimal"), max_size=4))
    clamp = draw(st.lists(st.integers(0, network.size - 1), max_size=1))
    return network, {"clock": draw(st.sampled_from(clocks(network.size))), "clamp": clamp}


@given(questions(), st.sampled_from([-1, math.inf]))
def test_ends_match_a_naive_enumeration(monkeypatch, question, interpreted_steps):
    monkeypatch.setattr(jit, "INTERPRETED_STEPS", interpreted_steps)
    monkeypatch.setattr(absorbing, "_ENDS_AT_ONCE", 40)  # so that ends come in several rounds
    network, options = question
    answers, chain = ns.exact(network, **options), naive_chain.Chain(network, **options)
    closed_sets, chances, times = chain.ends()

    name_of = {states: name for name, states in answers.attractors["states"].items()}
    assert set(name_of) == set(closed_sets)
    names, is_possible = [name_of[states] for states in closed_sets], chances > 1e-12
    for start, expected, time in zip(chain.names, chances, times, strict=True):
        reachable = {name: p for name, p in zip(names, expected, strict=True) if p > 1e-12}
        assert answers.absorption(start).to_dict() == pytest.approx(reachable)
        assert answers.mean_time(start) == pytest.approx(time)

    table, basins = answers.starts, answers.basins.loc[names]
    assert table.index.tolist() == chain.names
    assert table["ends"].tolist() == is_possible.sum(axis=1).tolist()
    assert (table["order_dependent"] == (table["ends"] > 1)).all()
    np.testing.assert_allclose(
        table["entropy"], stats.entropy(chances * is_possible, base=2, axis=1), atol=1e-9
    )
    np.testing.assert_allclose(table["mean_time"], times, atol=1e-9)
    likeliest = chances[range(len(table)), [names.index(name) for name in table["likeliest"]]]
    np.testing.assert_allclose([table["probability"], likeliest], [chances.max(axis=1)] * 2)
    np.testing.assert_allclose(basins["share"], chances.mean(axis=0))
    assert basins["possible"].tolist() == is_possible.sum(axis=0).tolist()
    assert basins["certain"].tolist() == (chances > 1 - 1e-12).sum(axis=0).tolist()


@given(questions(), st.sampled_from([0, 2]), st.data())
def test_the_stationary_law_is_the_naive_chains_long_run(question, temperature, data):
    network, options = question
    chain = naive_chain.Chain(network, **options, temperature=temperature)
    start = data.draw(st.integers(0, len(chain.names) - 1))
    long_run = (chain.step + np.eye(len(chain.step))) / 2  # idling half the time evens out cycles
    for _ in range(30):
        long_run = long_run @ long_run
        long_run /= long_run.sum(axis=1, keepdims=True)
    law = ns.exact(network, **options, temperature=temperature).stationary(chain.names[start])
    np.testing.assert_allclose(law.reindex(chain.names, fill_value=0), long_run[start], atol=1e-9)


def glass(size, seed=0, **options):
    random = np.random.default_rng(seed)
    weights = np.triu(random.normal(size=(size, size)), 1)
    return ns.Network(weights + weights.T, random.normal(0, 0.3, size), **options)


def chaos(size):
    return ns.Network(np.random.default_rng(0).normal(size=(size, size)), strict=False)


@pytest.mark.parametrize("clock", clocks(6), ids=repr)
@pytest.mark.parametrize("seed", range(3))
def test_simulated_ends_and_times_match(clock, seed):
    network, runs = glass(6, seed), 20_000
    answers = ns.exact(network, clock=clock)
    start = answers.starts.sort_values(["entropy", "mean_time"]).index[-1]
    many = ns.ensemble(network, start, clock=clock, runs=runs, seed=seed).runs
    counts, chances = many["end"].value_counts(), answers.absorption(start)
    assert set(counts.index) <= set(chances.index)
    for end, chance in chances.items():
        assert_share(counts.get(end, 0), runs, min(chance, 1))
    if many["time"].nunique() > 1:
        assert_mean(many["time"], answers.mean_time(start))
    elif many["outcome"][0] == "fixed_point":
        assert many["time"][0] == pytest.approx(answers.mean_time(start))

    from_anywhere = ns.ensemble(network, "random", clock=clock, runs=runs, seed=seed).summary()
    for end, share in answers.basins["share"].items():
        assert_share(from_anywhere["runs"].get(end, 0), runs, min(share, 1))


@pytest.mark.parametrize("clock", clocks(3), ids=repr)
def test_simulated_frequencies_match_the_stationary_law(clock):
    network, runs = glass(3, units="binary"), 20_000
    ends = ns.ensemble(network, "000", clock=clock, temperature=1, until=60, runs=runs, seed=0)
    counts = ends.runs["end"].value_counts()
    for state, chance in ns.exact(network, clock=clock, temperature=1).stationary().items():
        assert_share(counts[state], runs, chance)


@pytest.mark.parametrize("clock", [ns.Poisson(np.linspace(0.1, 3, 9)), ns.Sweep()], ids=repr)
@pytest.mark.parametrize("temperature", [5, 1, 0.15])
def test_boltzmanns_law_comes_out_even_between_deep_wells(clock, temperature):
    network = glass(9)
    law = ns.exact(network, clock=clock, temperature=temperature).stationary()
    expected = special.softmax(-network.energy(law.index) / temperature)
    np.testing.assert_allclose(law, expected, rtol=1e-9)


@pytest.mark.parametrize("clock", [ns.Poisson(), ns.Sweep()], ids=repr)
def test_a_law_near_the_end_of_floating_point_is_right_or_refused(clock):
    network, answered = ns.Network(1 - np.eye(8), -0.1), 0
    for temperature in np.geomspace(0.2, 0.01, 12):
        try:
            law = ns.exact(network, clock=clock, temperature=temperature).stationary()
        except ValueError as error:
            assert "too rare" in str(error)
        else:
            answered += 1
            expected = special.softmax(-network.energy(law.index) / temperature)
            np.testing.assert_allclose(law, expected, atol=1e-12)
    assert 4 <= answered < 12


@pytest.mark.parametrize("rate", [1e-6, 1e-17])
def test_a_tangle_that_is_rarely_left_loses_no_probability(rate):
    network = ns.Network([[0, 1, 3], [-1, 0, 3], [0, 0, 0]], [-3, -3, -1], strict=False)
    answers = ns.exact(network, clock=ns.Poisson([1, 1, rate]))
    assert answers.absorption("---").to_dict() == pytest.approx({"+++": 1}, rel=1e-12)
    assert 1 / rate * (1 - 1e-12) < answers.mean_time("---") < 1 / rate * (1 + 1e-12) + 2


@pytest.mark.parametrize("clock", [ns.Poisson(), ns.Sweep(), ns.Sweep(True)], ids=repr)
def test_only_free_neurons_count_towards_the_limit(clock):
    network = ns.hebb(np.random.default_rng(0).choice([-1, 1], (40, 500)))
    answers = ns.exact(network, clock=clock, temperature=0.5, clamp=range(5, 500))
    law = answers.stationary("+" * 500)
    np.testing.assert_allclose(law, special.softmax(-network.energy(law.index) / 0.5))


@pytest.mark.parametrize("temperature", [2, 0.3])
def test_perettos_law_comes_out(temperature):
    network = glass(8)
    law = ns.exact(network, clock=ns.Synchronous(), temperature=temperature).stationary()
    states = np.array(list(itertools.product([-1, 1], repeat=8)))
    weights = np.cosh(network.field(states) / temperature).prod(axis=1)
    weights *= np.exp(-states @ network.thresholds / temperature)
    np.testing.assert_allclose(law, weights / weights.sum(), rtol=1e-9)


@pytest.mark.parametrize(("tie", "ends"), [("high", {"+-+": 0.5, "-+-": 0.5}), ("low", {"-+-": 1})])
def test_the_three_neuron_example(tie, ends):
    answers = ns.exact(ns.hebb(["-+-"], tie=tie))
    assert answers.absorption("---").to_dict() == ends
    assert answers.mean_time("---") == 1  # three updates


def test_synchronous_rooks_seldom_reach_a_placement():
    attacks = np.kron(np.eye(4), 1 - np.eye(4)) + np.kron(1 - np.eye(4), np.eye(4))
    answers = ns.exact(ns.Network(-2 * attacks, -1, units="binary"), clock=ns.Synchronous())
    is_placement = answers.attractors["kind"] == "fixed_point"
    assert (is_placement.sum(), answers.basins["certain"][is_placement].sum()) == (24, 120)
    assert set(answers.attractors["size"][~is_placement]) == {2}


def test_kinds_of_attractor(pair):
    chase = ns.Network([[0, 1], [-1, 0]], strict=False)
    for clock, kind in [(ns.Poisson(), "closed_set"), (ns.Synchronous(), "cycle")]:
        attractors = ns.exact(chase, clock=clock).attractors
        assert attractors[["kind", "size"]].to_numpy().tolist() == [[kind, 4]]
    assert ns.exact(chase, clock=ns.Poisson([1, 3])).stationary()["+-"] == pytest.approx(3 / 8)
    attractors = ns.exact(pair, clock=ns.Synchronous()).attractors
    assert attractors["energy"].to_dict() == {"+-": -1, "-+": -1, "++|--": 1}


def test_a_lightly_corrupted_cue_in_a_large_network_is_solved():
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 100))
    answers, cue = ns.exact(ns.hebb(patterns)), ns.corrupt(patterns[0], 0.14, seed=0)
    assert answers.absorption(cue).to_dict() == {
        answers.network.format(patterns[0]): pytest.approx(1)
    }
    # Each wrong neuron has to wake once.
    assert answers.mean_time(cue) == pytest.approx(sum(1 / k for k in range(1, 15)))


@pytest.mark.parametrize(
    ("clock", "time"), [(ns.Poisson(2), 149.5), (ns.Synchronous(), 299), (ns.Sweep(), 1)]
)
def test_a_long_line_of_dominoes(clock, time):
    dominoes = ns.Network(sparse.eye_array(300, k=-1), strict=False)
    assert ns.exact(dominoes, clock=clock).mean_time("+" + "-" * 299) == pytest.approx(time)


def test_the_graph_exports_to_networkx(three):
    graph = ns.exact(three, clock=ns.Poisson([1, 2, 1])).to_networkx("---")
    assert graph.edges["---", "-+-"] == {"neurons": (1,), "probability": 0.5}
    assert graph.nodes["-+-"] == {"energy": -1}
    assert networkx.is_directed_acyclic_graph(graph)
    assert len(ns.exact(three).to_networkx("+++")) == 2
    assert ns.exact(three, temperature=1).to_networkx().number_of_edges() == 24


@pytest.mark.parametrize(
    ("ask", "size"),
    [
        (lambda: ns.exact(glass(22)).attractors, r"22 neurons have 2\^22 states"),
        (lambda: ns.exact(glass(13), temperature=1).stationary(), r"the limit is 2\^12"),
        (lambda: ns.exact(glass(9), clock=ns.Sweep(True)).attractors, "may have 8 neurons; got 9"),
        (lambda: ns.exact(glass(17), clock=ns.Synchronous(0.5)).starts, "moves"),
        (lambda: ns.exact(glass(18)).to_networkx(), "the limit is 1,000,000"),
        (lambda: ns.exact(chaos(100), clock=ns.Sweep()).absorption("+" * 100), "steps from"),
        (lambda: ns.exact(glass(99), clock=ns.Synchronous(0.5)).absorption("+" * 99), "moves"),
        (lambda: ns.witnesses(glass(1000), "+" * 1000), "at least [0-9,]+ "),
    ],
)
def test_a_question_too_large_is_refused_with_its_size(ask, size):
    with pytest.raises(ns.TooLargeError, match=f"{size}.*ns.ensemble"):
        ask()


@pytest.mark.parametrize("limit", ["MAX_STATES", "MAX_MOVES", "MAX_DEPTH"])
def test_each_limit_holds(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(ns.TooLargeError):
        ns.exact(ns.Network(np.eye(4) - 1), clock=ns.Synchronous(0.5)).absorption("++++")


@pytest.mark.parametrize("share", [0.5, 0.3])
@pytest.mark.parametrize("network", [glass(7), chaos(5)], ids=["symmetric", "asymmetric"])
@pytest.mark.parametrize(("limit", "value"), [("BRANCHING_MOVES", 1), ("COMPONENT_SIZE", 2)])
def test_stages_and_iteration_give_the_same_answers(monkeypatch, network, share, limit, value):
    def tables():
        answers = ns.exact(network, clock=ns.Synchronous(share))
        ends = answers.attractors.join(answers.basins)
        law = answers.stationary([1] * network.size).sort_index().to_frame()
        return ends, answers.starts.drop(columns="likeliest"), law

    expected = tables()
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    for table, plain in zip(tables(), expected, strict=True):
        pd.testing.assert_frame_equal(table, plain, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize(
    ("options", "ask", "message"),
    [
        ({"clock": ns.Periodic()}, repr, "Poisson, Synchronous and Sweep.*ns.ensemble"),
        ({"temperature": ns.Geometric(1)}, repr, "constant temperature"),
        ({"temperature": 1}, lambda answers: answers.absorption("---"), "never ends"),
        ({"temperature": 1, "clamp": 0}, lambda answers: answers.stationary(), "from a start"),
        ({"temperature": 1e-4}, lambda answers: answers.stationary(), "too rare"),
        ({}, lambda answers: answers.stationary(), "2 ends"),
    ],
)
def test_what_exact_cannot_answer_is_refused(three, options, ask, message):
    with pytest.raises(ValueError, match=message):
        ask(ns.exact(three, **options))
