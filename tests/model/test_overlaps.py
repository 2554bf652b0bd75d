"""Overlaps that are centred, or over some of the neurons."""

import numpy as np
import pandas as pd
import pytest

import neurosim as ns
from neurosim.model.overlaps import overlap_weights_in

RANDOM = np.random.default_rng(0)
SPARSE, STATE = RANDOM.random((3, 7, 7)) < 0.3, RANDOM.random((7, 7)) < 0.4


def test_a_centred_overlap_is_hits_less_false_alarms():
    expected = [STATE[x].mean() - STATE[~x].mean() for x in SPARSE]
    assert ns.overlap(STATE, SPARSE, centred=True) == pytest.approx(expected)
    ends = [SPARSE[0], ~SPARSE[0], np.zeros(49), np.ones(49)]
    assert [ns.overlap(end, SPARSE, centred=True)[0] for end in ends] == [1, -1, 0, 0]


def test_a_given_activity_follows_the_formula():
    expected = ((SPARSE - 0.2) * (STATE - 0.2)).mean(axis=(1, 2)) / (0.2 * 0.8)
    assert ns.overlap(STATE, SPARSE, centred=0.2) == pytest.approx(expected)
    assert (ns.overlap(STATE, SPARSE, centred=0.5) == ns.overlap(STATE, SPARSE)).all()


@pytest.mark.parametrize("centred", [False, True, 0.2])
def test_a_partial_overlap_is_that_of_the_parts(centred):
    top = np.arange(49).reshape(7, 7) < 21
    expected = pytest.approx(ns.overlap(STATE[:3], SPARSE[:, :3], centred=centred))
    for neurons in (range(21), top, top.ravel()):
        for patterns in (SPARSE, SPARSE.reshape(3, -1), SPARSE[:, :3]):
            assert ns.overlap(STATE, patterns, centred=centred, neurons=neurons) == expected
    assert ns.overlap(STATE.ravel(), SPARSE, centred=centred, neurons=top) == expected
    for one in (SPARSE[0], SPARSE[0, :3]):
        assert ns.overlap(SPARSE[0], one, neurons=top).tolist() == [1]


def test_neurons_are_chosen_and_matched_by_label():
    state = pd.Series({"a": 1, "b": 0, "c": 1, "d": 1})
    whole = pd.DataFrame([{"d": 0, "c": 0, "b": 0, "a": 1}])
    for patterns in (whole, whole[["b", "a"]]):
        assert ns.overlap(state, patterns, neurons=["a", "b"]).tolist() == [1]
    assert ns.overlap("0001", whole, neurons=["a", "b"]).tolist() == [1]
    assert ns.overlap(state, "01", neurons=["b", "a"]).tolist() == [1]


@pytest.mark.parametrize("centred", [False, True, 0.2])
def test_real_valued_states_get_the_mean_overlap(centred):
    states, options = RANDOM.random((5, 49)) < 0.5, {"centred": centred, "neurons": range(5, 40)}
    weights = overlap_weights_in(ns.hebb(SPARSE), SPARSE, **options)
    each = np.array([ns.overlap(state, SPARSE, **options) for state in states])
    assert weights.of(2 * states - 1) == pytest.approx(each)
    assert weights.of(2 * states.mean(axis=0) - 1) == pytest.approx(each.mean(axis=0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"centred": True, "neurons": [0, 1]}, "pattern 1 has the same value"),
        ({"centred": 1}, "above 0 and below 1; got 1"),
        ({"centred": "yes"}, "centred, unless it is True or False, must be a number"),
        ({"neurons": []}, "at least one neuron"),
        ({"neurons": [2, 2]}, "none twice"),
        ({"neurons": [4]}, "names neuron 4"),
        ({"neurons": [0, 2], "patterns": "+++"}, "each of the 4 neurons, or .* 2 chosen"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.overlap("++--", **{"patterns": ["+-+-", "++--"]} | options)
