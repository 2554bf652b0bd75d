"""Restricted machines: their likelihood, their learning, and their use as ordinary networks."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from support import SIGMAS, all_states

import neurosim as ns
from neurosim.boltzmann import learn_restricted, restricted

BARS = all_states(4)[:, :, None].repeat(4, axis=2)
BARS_AND_STRIPES = np.concatenate([BARS, BARS.swapaxes(1, 2)])
FRAME = pd.DataFrame([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]], columns=list("abcd"))


@pytest.fixture(scope="module")
def machine():
    return learn_restricted(BARS_AND_STRIPES, 16, seed=0)


@pytest.mark.parametrize("hidden", [1, 3, 7])
def test_the_likelihood_is_that_of_boltzmanns_law_on_the_network(hidden):
    small = learn_restricted(FRAME.to_numpy(), hidden, cycles=50, seed=0)
    logs = -small.network.energy(all_states(4 + hidden)).reshape(16, -1)
    expected = special.logsumexp(logs, axis=1) - special.logsumexp(logs)
    assert [small.log_likelihood(row) for row in all_states(4)] == pytest.approx(expected)
    assert small.log_likelihood(all_states(4, low=-1)) == pytest.approx(expected.mean())


def test_the_defaults_learn_bars_and_stripes(machine):
    """The best possible is -3.379, and the uniform distribution has -11.09."""
    assert -3.8 < machine.log_likelihood(BARS_AND_STRIPES) < -3.379
    history = machine.history
    assert history["cycle"].tolist() == list(range(75, 1501, 75))
    assert history["log_likelihood"].iloc[-1] == machine.log_likelihood(BARS_AND_STRIPES)
    assert history["reconstruction_error"].iloc[-1] < history["reconstruction_error"].iloc[0]
    assert history["largest_weight"].iloc[-1] == np.abs(machine.network.weights).max()


def test_the_documented_options_come_close_to_the_best_possible():
    options = {"steps": 20, "cycles": 10_000, "rate": 0.03, "decay": 0.0003}
    careful = learn_restricted(BARS_AND_STRIPES, 16, seed=0, **options)
    assert careful.log_likelihood(BARS_AND_STRIPES) > -3.5


def test_the_defaults_generalise_from_noisy_pictures():
    """The source is a mixture of six prototypes, so its own likelihood is known."""
    random = np.random.default_rng(0)
    ink = np.where(random.random((6, 50)) < 0.25, 0.9, 0.05)
    pictures = random.random((2500, 50)) < ink[random.integers(6, size=2500)]
    unseen = pictures[2000:]
    by_prototype = np.log(np.where(unseen[:, None], ink, 1 - ink)).sum(axis=2)
    best = special.logsumexp(by_prototype, axis=1).mean() - math.log(6)
    assert best - 1 < learn_restricted(pictures[:2000], 12, seed=0).log_likelihood(unseen) < best


def test_the_network_links_only_the_two_layers(machine):
    network = machine.network
    assert (network.size, network.units, network.strict) == (32, "binary", True)
    assert not network.weights[:16, :16].any() and not network.weights[16:, 16:].any()
    assert (machine.hidden_weights == network.weights[16:, :16].reshape(16, 4, 4)).all()


def test_pictures_become_states_and_back(machine):
    states = machine.with_hidden(2 * BARS - 1)
    assert (machine.visible(states) == BARS).all()
    assert (states[:, 16:] == (machine.network.field(states)[:, 16:] >= 0)).all()
    for one in (BARS[5], BARS[5].ravel(), "0000111100001111"):
        assert machine.with_hidden(one).tolist() == states[5].tolist()
    assert machine.visible(machine.network.format(states[5])).tolist() == BARS[5].tolist()
    with pytest.raises(ValueError, match="each of the 16 visible neurons"):
        machine.with_hidden(states)
    with pytest.raises(ValueError, match="each of the 32 visible and hidden"):
        machine.visible(BARS[5])


@pytest.mark.parametrize("delay", [0, 1])
def test_half_a_picture_is_completed(machine, delay):
    stripes = BARS[5].T
    cue, known = ns.mask(stripes, 0.5, seed=0)
    options = {"start": machine.with_hidden(cue), "clamp": known, "links": ns.Links(delay)}
    found = ns.sample(machine.network, seed=0, **options)
    assert np.abs(machine.visible(found.means) - stripes).max() < 0.1


def test_a_sample_follows_the_likelihood():
    small = learn_restricted(FRAME, 2, cycles=100, decay=0.02, seed=0)
    found = ns.sample(small.network, seed=0)
    shares = np.exp([small.log_likelihood(row) for row in all_states(4)])
    misses = small.visible(found.means) - shares @ all_states(4)
    assert (np.abs(misses) < SIGMAS * small.visible(found.mean_errors)).all()


def test_labels_are_kept_and_matched():
    named = learn_restricted(FRAME, 2, cycles=50, seed=0)
    assert named.network.labels == (*"abcd", "hidden 0", "hidden 1")
    shuffled = FRAME[list("cadb")]
    assert named.log_likelihood(shuffled) == named.log_likelihood(FRAME.to_numpy())
    cue, known = ns.mask(shuffled.loc[0], 0.5, seed=0)
    run = ns.simulate(named.network, named.with_hidden(cue), clamp=known, seed=0)
    assert run.clamp == (0, 2) and run.state[[0, 2]].tolist() == [1, 0]
    state = pd.Series(run.state, named.network.labels)
    assert named.visible(state[::-1]).tolist() == run.state[:4].tolist()

    codes = pd.DataFrame(named.with_hidden(FRAME), columns=named.network.labels).iloc[:, 4:]
    assert learn_restricted(codes, 1, cycles=1).network.labels[-1] == "hidden' 0"


def test_a_seed_repeats_the_machine_and_every_option_counts():
    def weights(patterns=FRAME, **options):
        return learn_restricted(patterns, 3, **{"cycles": 9, "seed": -1} | options).hidden_weights

    assert (weights() == weights(2 * FRAME - 1)).all()
    changes = {"seed": 2**70, "cycles": 8, "batch": 2, "steps": 1, "rate": 0.2, "decay": 0.1}
    assert all((weights(**{name: value}) != weights()).any() for name, value in changes.items())
    fresh = learn_restricted(FRAME, 3, cycles=9)
    assert (weights(seed=fresh.seed) == pickle.loads(pickle.dumps(fresh)).hidden_weights).all()
    assert fresh.history["cycle"].tolist() == list(range(1, 10))


def test_many_patterns_get_more_cycles():
    assert learn_restricted(np.ones((16_000, 2)), 1, steps=1, seed=0).cycles == 1600


def test_a_large_machine_is_sparse_and_refuses_the_likelihood():
    pictures = np.random.default_rng(0).random((5, 45, 45)) < 0.2
    large = learn_restricted(pictures, 30, cycles=20, batch=5, seed=0)
    assert sparse.issparse(large.network.weights)
    assert "log_likelihood" not in large.history
    assert large.network.is_stable(large.with_hidden(pictures), clamp=range(2025)).all()
    with pytest.raises(ns.TooLargeError, match="2,025 visible and 30 hidden"):
        large.log_likelihood(pictures)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": [[0, 7, 16]]}, "Binarise"),
        ({"hidden": 0}, "hidden must be at least 1"),
        ({"hidden": restricted.MAX_WEIGHTS}, "visible times hidden"),
        ({"batch": restricted.MAX_BATCH_VALUES}, "batch times neurons"),
        ({"cycles": 0}, "cycles must be at least 1"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"rate": 0}, "rate must be above 0"),
        ({"decay": -1}, "decay must be at least 0"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        learn_restricted(**{"patterns": FRAME, "hidden": 2} | options)
