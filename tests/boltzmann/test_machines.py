"""Boltzmann's law, the bias of delay and synchrony, XOR, and learning."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from support import SIGMAS, all_states, assert_mean, assert_share

import neurosim as ns
from neurosim.boltzmann import (
    XOR,
    bias,
    codes,
    distance,
    divergence,
    law,
    learn,
    learn_encoder,
    xor_network,
)

WEIGHTS = np.array([[0, 0.7, -0.4], [0.7, 0, 0.3], [-0.4, 0.3, 0]])
THREE = ns.Network(WEIGHTS, [0.2, -0.1, 0.3])
TARGETS = ["0000", "0110", "1010", "1101"]


def test_a_unit_fires_by_its_energy_gap():
    network, state = xor_network(), "1000"
    gap = network.energy("1000") - network.energy("1010")
    assert gap == network.field(state)[2]
    ends = ns.ensemble(network, state, clock=ns.Order([2]), temperature=2, runs=20_000, seed=0)
    assert_share(ends.states[:, 2].sum(), 20_000, 1 / (1 + math.exp(-gap / 2)))


def test_the_lower_energy_is_the_likelier():
    chances = law(xor_network(), temperature=2)
    assert chances["0001"] / chances["0010"] == pytest.approx(math.exp(-(7 - 1) / 2))


def test_cooling_by_097_halves_in_23_steps():
    temperatures = ns.Geometric(1)(np.arange(200))
    assert [np.argmax(temperatures < share) for share in (1 / 2, 1 / 10, 1 / 100)] == [23, 76, 152]


def test_draws_are_finer_than_one_in_a_thousand():
    rare = ns.Network([[0]], math.log(1999), units="binary")  # p = 0.0005
    found = ns.sample(rare, clock=ns.Sweep(), burn_in=1, until=20_001, seed=0)
    assert_share(found.means[0] * 640_000, 640_000, 0.0005)


def test_a_tie_is_a_coin_toss_however_cold_and_nothing_overflows():
    network = ns.Network(np.zeros((2, 2)), [0, -1], units="binary")
    found = ns.sample(network, temperature=1e-300, clock=ns.Synchronous(), seed=0)
    assert_share(found.means[0] * 900 * 32, 900 * 32, 0.5)
    assert found.means[1] == 1
    assert law(network, temperature=1e-310).tolist() == [0, 0.5, 0, 0.5]
    assert ns.sample(network, temperature=0, seed=0).means[0] == 1


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("clamp", [(), [1], [0, 1, 2]])
def test_the_law_is_that_of_the_markov_chain(units, clamp):
    network, start = ns.Network(WEIGHTS, 0.2, units=units), [True, False, True]
    expected = ns.exact(network, temperature=0.8, clamp=clamp).stationary(start)
    pd.testing.assert_series_equal(
        law(network, temperature=0.8, clamp=clamp, start=start), expected
    )


def test_several_starts_give_the_mean_of_their_laws():
    mixed = law(THREE, clamp=0, start=["+--", "---", "+++"])
    np.testing.assert_allclose(mixed[4:], law(THREE, clamp=0, start="+++") * 2 / 3)
    np.testing.assert_allclose(mixed[:4], law(THREE, clamp=0, start="---") / 3)


def test_a_run_that_stays_in_one_of_two_wells_is_half_wrong(pair):
    assert distance(ns.sample(pair, temperature=0.01, start="+-", seed=0)) == pytest.approx(0.5)


def test_bias_grows_with_delay_from_its_floor():
    table = bias(THREE, delay=[0, 0.3, 1, ns.Exponential(20)], seed=0)
    assert table["biased"].tolist() == [False, True, True, True]
    assert table["distance"].is_monotonic_increasing
    assert (table["floor"] == distance(ns.sample(THREE, seed=0))).all()


def test_the_bias_of_synchrony_is_the_exact_one():
    table = bias(THREE, synchrony=[0.01, 0.5, 1], seed=0)
    assert table["biased"].tolist() == [False, True, True]
    for row in table.itertuples():
        exact = ns.exact(THREE, temperature=1, clock=ns.Synchronous(row.synchrony)).stationary()
        reach = SIGMAS * row.noise / math.sqrt(2 / math.pi)
        assert abs(row.distance - (exact - law(THREE)).abs().sum() / 2) < reach


def test_noise_is_the_distance_that_chance_gives():
    table = pd.concat(bias(THREE, until=100, seed=seed) for seed in range(60))
    assert_mean(table["distance"] - table["noise"], 0)
    assert not table["biased"].any()


def test_three_units_cannot_single_out_xor():
    states = all_states(3)
    is_even = states.sum(axis=1) % 2 == 0
    assert states[is_even].tolist() == XOR.tolist()
    terms = states[:, :, None] * states[:, None]  # every x_i x_j, and x_i on the diagonal
    assert (terms[is_even].sum(axis=0) == terms[~is_even].sum(axis=0)).all()
    for weights in np.random.default_rng(0).integers(-9, 10, (20, 3, 3)):
        upper = np.triu(weights, 1)
        energies = ns.Network(upper + upper.T, weights.diagonal(), units="binary").energy(states)
        assert energies[is_even].sum() == energies[~is_even].sum()
    assert learn(XOR, inputs=[0, 1], cycles=50, seed=0).history["divergence"].min() >= 1


def test_the_xor_network_has_its_lowest_energies_at_the_targets():
    network = xor_network()
    energies = network.energy(all_states(4))
    assert energies.tolist() == [0, 7, 1, 12, 1, 2, 0, 5, 1, 2, 0, 5, 5, 0, 2, 1]
    assert law(network).index[energies == 0].tolist() == TARGETS
    assert network.energy("1000") > 0  # the row that is sometimes printed for 1010


def test_descent_with_clamped_inputs_computes_xor(simulate):
    network, inputs = xor_network(), ["x1", "x2"]
    answers = ns.exact(network, clamp=inputs)
    assert (network.field(all_states(4))[:, 2:] != 0).all()
    for start in all_states(4):
        x1, x2 = start[:2]
        target = [x1, x2, x1 ^ x2, x1 & x2]
        assert answers.absorption(start).to_dict() == {network.format(target): pytest.approx(1)}
        assert simulate(network, start, clamp=inputs, seed=0).state.tolist() == target


def test_divergence_by_its_definition():
    network, chances = xor_network(), law(xor_network(), temperature=2)
    visible = chances.groupby(chances.index.str[:3]).sum()
    listed = ["000", "011", "011", "010"]
    wanted = pd.Series(listed).value_counts(normalize=True).reindex(visible.index, fill_value=0)
    whole = stats.entropy(wanted, visible, base=2)
    assert divergence(network, listed, temperature=2) == pytest.approx(whole)
    # The chain rule: what is left once the inputs' own divergence is taken off.
    inputs = [each.groupby(visible.index.str[:2]).sum() for each in (wanted, visible)]
    given = whole - stats.entropy(*inputs, base=2)
    assert divergence(network, listed, inputs=["x1", "x2"], temperature=2) == pytest.approx(given)


@pytest.mark.parametrize("seed", range(5))
def test_xor_is_learnt_with_the_defaults(seed):
    learning = learn(XOR, hidden=1, inputs=[0, 1], seed=seed)
    chances = law(learning.network, clamp=[0, 1], start=np.pad(XOR, ((0, 0), (0, 1))) == 1)
    outputs = chances.groupby(chances.index.str[:3]).sum() * 4
    assert outputs[["---", "-++", "+-+", "++-"]].min() > 0.9
    assert learning.history["divergence"].iloc[-1] < -math.log2(0.9)


@pytest.mark.parametrize(("units", "low"), [("spin", -1), ("binary", 0)])
@pytest.mark.parametrize(
    "options", [{}, {"every": 1}, {"clock": ns.Sweep(shuffle=True)}, {"inputs": [0]}], ids=str
)
def test_a_cycle_steps_down_the_exact_gradient(units, low, options):
    first, patterns = ns.Network(WEIGHTS, 0.2, units=units), np.array([[1, low], [low, low]])
    starts, states = np.pad(patterns == 1, ((0, 0), (0, 1))), all_states(3, low)

    def expected(clamp):
        chances = law(first, temperature=2, clamp=clamp, start=starts)
        weights = chances.reindex(law(first).index, fill_value=0).to_numpy()
        return np.append((states.T * weights @ states)[np.triu_indices(3, 1)], weights @ states)

    def step(seed):
        settings = {
            "cycles": 1,
            "rate": 1,
            "decay": 0,
            "temperature": 2,
            "burn_in": 20,
            "until": 60,
            **options,
        }
        after = learn(patterns, hidden=1, units=units, initial=first, seed=seed, **settings).network
        return np.append((after.weights - WEIGHTS)[np.triu_indices(3, 1)], 0.2 - after.thresholds)

    steps = np.array([step(seed) for seed in range(60)])
    gaps = steps.mean(axis=0) - (expected([0, 1]) - expected(options.get("inputs", ())))
    assert (np.abs(gaps) <= SIGMAS * stats.sem(steps) + 1e-12).all()


@pytest.mark.parametrize(("every", "share"), [(None, 1 / 2), (1, 3 / 4), (2, 1), (1.5, 1 / 2)])
def test_looks_come_at_the_end_of_each_interval(every, share):
    """The window is from 1 to 5. Free runs start at random, and all are on from t = 3."""
    on, runs = ns.Network([[0]], -1, units="binary"), 20_000
    window = {"clock": ns.Order([0], [3]), "burn_in": 1, "until": 5, "every": every}
    window["free_start"] = "random"
    options = {"temperature": 0, "rate": 1, "decay": 0, "repeats": runs, "cycles": 1, "seed": 0}
    after = learn(["0"], units="binary", initial=on, **window, **options).network
    free_mean = after.thresholds[0] + 1
    assert abs(free_mean - (1 + share) / 2) <= SIGMAS * (1 - share) / 2 / math.sqrt(runs)


def test_clamping_noise_clears_and_sets_bits_at_its_own_rates():
    """This cold machine is all off when free, so a step is the clamped mean."""
    off = ns.Network(np.zeros((2, 2)), 1, units="binary")
    options = {"temperature": 0, "clock": ns.Sweep(), "cycles": 1, "rate": 1, "repeats": 5000}
    learning = learn(["10"], units="binary", initial=off, noise=(0.15, 0.05), seed=0, **options)
    on = 5000 * (1 - learning.network.thresholds)
    assert_share(on[0], 5000, 0.85)
    assert_share(on[1], 5000, 0.05)


def test_only_what_is_allowed_is_learnt():
    chain = np.eye(4, k=1) + np.eye(4, k=-1)
    options = {
        "hidden": 1,
        "biases": False,
        "labels": "abch",
        "inputs": "a",
        "cycles": 5,
        "seed": 0,
    }
    network = learn(XOR, connections=chain, **options).network
    assert ((network.weights != 0) == chain).all()
    assert not network.thresholds.any()
    assert network.labels == tuple("abch")
    assert (
        learn(XOR, connections=sparse.csr_array(chain), **options).network.weights
        == network.weights
    ).all()


def test_learning_goes_on_from_a_sparse_network():
    first = ns.Network(sparse.csr_array(WEIGHTS), labels="abc")
    network = learn(XOR, initial=first, rule="sign", rate=0.25, decay=0, cycles=1, seed=0).network
    np.testing.assert_allclose(np.abs(network.weights - WEIGHTS), 0.25 * (1 - np.eye(3)))
    assert network.labels == first.labels


def test_decay_shrinks_only_what_is_learnt():
    first_pair = np.pad([[0, 1], [1, 0]], (0, 1))
    options = {"initial": THREE, "connections": first_pair, "cycles": 1, "seed": 0}
    plain, decayed = (learn(XOR, decay=decay, **options).network for decay in (0, 0.1))
    np.testing.assert_allclose(plain.weights - decayed.weights, 0.1 * WEIGHTS * first_pair)
    np.testing.assert_allclose(plain.thresholds - decayed.thresholds, 0.1 * THREE.thresholds)


def test_a_machine_cannot_learn_what_its_links_never_carry():
    options = {"patterns": ["++", "--"], "biases": False, "cycles": 30, "seed": 0}
    options["free_start"] = "random"
    heard, deaf = (learn(links=ns.Links(loss=loss), **options).history for loss in (0, 1))
    assert heard["mismatch"][-10:].mean() < 0.2 < 0.8 < deaf["mismatch"][-10:].mean()


def test_more_cycles_extend_the_same_learning_and_watch_can_stop_it():
    def watch(network):
        return {"solved": network.weights[0, 1] > 1}

    short = learn(["++", "--"], initial=0, watch=watch)
    long = learn(["++", "--"], initial=0, watch=watch, stop_early=False, cycles=40, seed=short.seed)
    pd.testing.assert_frame_equal(short.history, long.history[: short.cycles])
    assert short.history["solved"].tolist() == [False] * (short.cycles - 1) + [True]
    assert list(long.history) == ["cycle", "mismatch", "largest_weight", "solved", "divergence"]
    assert repr(long).startswith("<Learning of 2 neurons for 40 cycles: solved, divergence")


def test_a_machine_too_large_to_enumerate_learns_its_pictures():
    pictures = np.random.default_rng(0).choice([-1, 1], (2, 6, 6))
    learning = learn(pictures, initial=0, rate=0.02, cycles=10, seed=0)
    assert learning.network.is_stable(pictures.reshape(2, -1)).all()
    assert learning.solved is None
    assert "divergence" not in learning.history and "divergence" not in repr(learning)


def built_encoder(words):
    links = 2 * np.tile([[1 if bit == "1" else -1 for bit in word] for word in words], (2, 1))
    rivals = -20 * np.kron(np.eye(2), 1 - np.eye(4))
    weights = np.block([[rivals, links], [links.T, np.zeros((2, 2))]])
    thresholds = np.append(links.clip(0).sum(axis=1) - 3, [0, 0])
    return ns.Network(weights, thresholds, units="binary")


def test_codes_of_encoders_built_by_hand():
    good = codes(built_encoder(["10", "00", "11", "01"]))
    assert good["code"].tolist() == ["10", "00", "11", "01"]
    assert good[["from_left", "from_right"]].all(axis=None)
    clash = codes(built_encoder(["10", "00", "10", "01"]))
    assert clash["from_left"].tolist() == clash["from_right"].tolist() == [False, True, False, True]
    assert codes(ns.Network(np.zeros((10, 10))))["code"].isna().all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("changes", [{}, {"decay": 0}])
def test_the_encoder_is_learnt(seed, changes):
    learning = learn_encoder(seed=seed, **changes)
    network = learning.network
    assert learning.solved
    assert sorted(codes(network)["code"]) == ["00", "01", "10", "11"]
    assert not network.weights[:4, 4:8].any() and not network.weights[8, 9]
    assert (network.weights % 2).any() != bool(changes)  # without decay, every step is of 2
    for pattern, clamp in itertools.product(np.eye(4, dtype=int), (range(4), range(4, 8))):
        start = [*pattern, *pattern, 0, 0]
        assert (
            law(network, temperature=10, clamp=clamp, start=start).idxmax()[:8]
            == network.format(start)[:8]
        )


def test_one_hidden_neuron_cannot_encode_four_patterns():
    learning = learn_encoder(4, 1, cycles=100, seed=0)
    assert (learning.solved, learning.cycles) == (False, 100)
    assert learning.history["codes"].max() <= 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: law(THREE, temperature=0), "above 0; got 0"),
        (lambda: law(THREE, clamp=0), "Pass a state as start"),
        (lambda: law(ns.Network(np.zeros((21, 21)))), r"2\^21"),
        (lambda: bias(THREE, synchrony=[2]), "at most 1"),
        (lambda: bias(THREE, delay=[-1]), "at least 0"),
        (lambda: bias(THREE, delay=np.ones((3, 3))), "or a list of them"),
        (lambda: bias(THREE, clock=ns.Sweep()), "use distance"),
        (lambda: bias(THREE, rnus=3), "bias.. got an unexpected keyword argument 'rnus'"),
        (lambda: distance(law(THREE)), "must be a Sample"),
        (lambda: distance(ns.sample(THREE, temperature=ns.Geometric(1), until=1)), "a number"),
        (lambda: divergence(THREE, ["++++"]), "at most 3 values"),
        (lambda: learn([[0, 2]]), "Binarise"),
        (lambda: learn(XOR, hidden=1, inputs=[3]), "some of the 3 visible"),
        (lambda: learn(XOR, inputs=[0, 1, 2]), "as an output"),
        (lambda: learn(XOR, hidden=10**6), "at most 2000"),
        (lambda: learn(XOR, repeats=10**9), "repeats"),
        (lambda: learn(XOR, connections=np.ones((2, 2))), "3 x 3"),
        (lambda: learn(XOR, connections=np.eye(3, k=1)), r"\[0, 1\] without \[1, 0\]"),
        (lambda: learn(XOR, connections=np.eye(3), biases=False), "nothing to learn"),
        (lambda: learn(XOR, initial=xor_network()), "3 spin neurons"),
        (lambda: learn(XOR, noise=[0.1] * 3), "one probability, or two"),
        (lambda: learn(XOR, rule="sing"), "did you mean 'sign'"),
        (lambda: learn(XOR, decay=2), "at most 1"),
        (lambda: learn(XOR, every=11), "which is 10"),
        (lambda: learn(XOR, watch=lambda network: True), "return a dict"),
        (lambda: learn_encoder(40, 10), "at most 14"),
        (lambda: codes(THREE), "two groups"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("units", ["spin", "binary"])
@pytest.mark.parametrize("patterns", [["++++++"] * 3 + ["------"], ["+++---", "+-+-+-", "--++++"]])
def test_the_defaults_learn_how_often_each_pattern_comes(patterns, units):
    guess = divergence(ns.Network(np.zeros((6, 6))), patterns)
    assert divergence(learn(patterns, units=units, seed=0).network, patterns) < guess / 5


def test_bias_is_seen_under_several_clamps_and_refused_where_there_is_no_law():
    starts = [[a, b, 0, 0] for a in (0, 1) for b in (0, 1)]
    options = {"clamp": ["x1", "x2"], "start": starts, "until": 1e4, "seed": 0}
    assert bias(xor_network(), delay=[0, 3], **options)["biased"].tolist() == [False, True]
    with pytest.raises(ValueError, match="needs a strict network"):
        bias(ns.Network([[0, 2], [0, 0]], strict=False))
