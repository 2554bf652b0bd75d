"""Where both sides carry pandas labels, patterns meet by label and not by position."""

import numpy as np
import pandas as pd
import pytest

import neurosim as ns

STORED = pd.DataFrame([[1, 1, 1, -1, -1, -1], [1, -1, 1, -1, 1, -1]], ["p", "q"], list("abcdef"))
SHUFFLED = STORED[list("dfabec")]
FIRST = SHUFFLED.loc["p"]


def test_overlap():
    assert ns.overlap(FIRST, STORED).tolist() == [1, 1 / 3]
    assert ns.overlap(FIRST, STORED.loc["p"]).tolist() == [1]
    assert ns.overlap(FIRST, STORED.to_numpy())[0] == -1 / 3
    assert ns.overlap(STORED.loc["p"], pd.Series({"p": "+++---"})).tolist() == [1]
    with pytest.raises(ValueError, match="state has the label 'z'"):
        ns.overlap(FIRST.rename({"a": "z"}), STORED)


def test_reports():
    network = ns.hebb(STORED)
    run = ns.simulate(network, STORED.loc["p"], seed=0)
    assert ns.stability(network, SHUFFLED).equals(ns.stability(network, STORED.to_numpy()))
    assert ns.describe_end(run, SHUFFLED) == ns.describe_end(FIRST, STORED) == "pattern 0"
    assert ns.recall_table({"run": run}, SHUFFLED)["end"].tolist() == ["pattern 0"]


def test_cues_keep_their_labels():
    assert ns.overlap(ns.corrupt(FIRST, 1 / 6, seed=0), STORED)[0] == 2 / 3
    assert ns.corrupt(SHUFFLED, 1).equals(-SHUFFLED.astype(np.int32))


@pytest.mark.parametrize(
    "hidden", [pd.Series([1, 0, 0, 0, 0, 0], list("abcdef")), pd.Series({"a": True}), [2]]
)
def test_a_masked_cue_is_clamped_at_the_right_neurons(hidden):
    cue, known = ns.mask(FIRST, hidden, fill="blank")
    assert cue.index[cue != FIRST].tolist() == known.index[~known].tolist() == ["a"]
    run = ns.simulate(ns.hebb(STORED), cue, clamp=known, seed=0)
    assert run.flips["neuron"].tolist() == [0]
    unlabelled = ns.simulate(ns.hebb(SHUFFLED.to_numpy()), cue, clamp=known, seed=0)
    assert unlabelled.flips["neuron"].tolist() == [2]


@pytest.mark.parametrize("kind", [ns.Willshaw, ns.LinearMemory, ns.OLAM])
def test_matrix_memories(kind):
    y = pd.DataFrame([[1, 0], [0, 1]], ["p", "q"])
    expected = kind(STORED.to_numpy(), y.to_numpy()).recall(STORED.to_numpy())
    memory = kind(STORED, y.loc[["q", "p"]])
    assert np.allclose(memory.recall(SHUFFLED), expected)
    assert np.allclose(memory.recall(FIRST), expected[0])
    assert np.allclose(kind(STORED.loc["p"]).recall(FIRST), kind("+++---").recall("+++---"))
    repeated = kind(STORED.set_axis(["p", "p"]), y.set_axis(["p", "p"]))
    assert np.allclose(repeated.recall(STORED), expected)
    with pytest.raises(ValueError, match="y has the label 'r'"):
        kind(STORED, y.set_axis(["p", "r"]))
