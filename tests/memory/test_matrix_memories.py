"""The course's examples by value, and the algebra as properties."""

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import assert_mean

import neurosim as ns

X, Y = ["10110001", "11010110", "01010010"], ["01100110", "10100101", "00110101"]


def strings(rows):
    return ["".join(map(str, row)) for row in rows]


def test_willshaw_with_two_pairs():
    memory = ns.Willshaw(X[:2], Y[:2])
    rows = "11010110 10110001 11110111 00000000 00000000 11110111 10110001 11010110"
    assert strings(memory.weights) == rows.split()
    assert strings(memory.sums(X[:2])) == ["24400442", "52500525"]
    assert strings(memory.recall(X[:2])) == Y[:2]
    assert (memory.connectivity, memory.saturated) == (0.5, False)


def test_willshaw_with_three_pairs_gets_one_bit_wrong():
    memory = ns.Willshaw(X, Y)
    assert (strings(memory.weights)[3], memory.weights.sum()) == ("01010010", 35)
    assert strings(memory.sums(X)) == ["24410442", "52530525", "31330313"]
    assert strings(memory.recall(X)) == [*Y[:2], "10110101"]
    assert strings([memory.recall(X[0], threshold=2)]) == ["11100111"]


def test_a_saturated_willshaw_memory_answers_all_ones():
    memory = ns.Willshaw([*X[:2], "1" * 8], [*Y[:2], "1" * 8])
    assert memory.saturated
    assert memory.recall(X).all()


@pytest.mark.parametrize("form", [np.uint8, np.bool_, lambda bits: 2 * np.int8(bits) - 1])
def test_willshaw_completes_pictures_in_any_coding_without_overflow(form):
    pictures = np.zeros((2, 30, 20), int)
    pictures[0, :15], pictures[1, 20:] = 1, 1
    cue = pictures[0] * (np.arange(20) < 19)
    memory = ns.Willshaw(form(pictures))
    assert memory.sums(form(cue)).max() == 285
    assert (memory.recall(form(cue)) == pictures[0]).all()
    assert memory.recall(form(pictures.reshape(2, -1))).shape == (2, 30, 20)


@pytest.mark.parametrize(
    ("active", "connectivity", "exact"),
    [
        (1, 0.025, 1),
        (2, 0.102, 0.96),
        (4, 0.372, 0.81),
        (6, 0.676, 0.38),
        (8, 0.888, 0.07),
        (16, 1, 1),
    ],
)
def test_willshaws_connectivity(active, connectivity, exact):
    theory = ns.theory.willshaw_connectivity(16, active, 8, auto=True)
    assert theory == pytest.approx(connectivity, abs=5e-4)
    sets = np.random.default_rng(0).permuted(np.tile(np.arange(16) < active, (500, 8, 1)), axis=2)
    memories = [ns.Willshaw(patterns) for patterns in sets]
    assert_mean([memory.connectivity for memory in memories], theory)
    assert_mean(
        [(m.recall(p) == p).all(axis=1).mean() for m, p in zip(memories, sets, strict=True)], exact
    )
    pairs = zip(sets[:250], sets[250:], strict=True)
    assert_mean(
        [ns.Willshaw(x, y).connectivity for x, y in pairs],
        ns.theory.willshaw_connectivity(16, active, 8),
    )


def test_the_linear_memory_and_its_crosstalk():
    x = np.array(
        [[0, 0, -0.15, -0.29, 0.88, -0.29, -0.15, 0], [0, 0.89, 0, -0.40, -0.09, -0.06, 0, 0]]
    )
    y = np.array([[0, 1, 0, 0, 1, 0, 1, 1], [0, 0, 1, 1, 1, 0, 0, 0]])
    memory = ns.LinearMemory(x, y)
    np.testing.assert_allclose(memory.weights[[0, 1, 2, 4]], [0 * x[0], x[0], x[1], x[0] + x[1]])
    expected = [
        [0, 0.9876, 0.0542, 0.0542, 1.0418, 0, 0.9876, 0.9876],
        [0, 0.0542, 0.9638, 0.9638, 1.018, 0, 0.0542, 0.0542],
    ]
    np.testing.assert_allclose(memory.recall(x), expected)
    np.testing.assert_allclose(memory.split(x[0]), [0.9876 * y[0], 0.0542 * y[1]])
    np.testing.assert_allclose(memory.split(x, 1).signal, [0.0542 * y[1], 0.9638 * y[1]])
    np.testing.assert_allclose(ns.LinearMemory(x, y, normalize=True).split(x).signal, y)


@pytest.mark.parametrize(
    ("kind", "normalize", "weights", "recalls"),
    [
        (ns.LinearMemory, True, [0.862065, -0.608025], [0.929361, 0.552850]),
        (ns.OLAM, True, [0.803127, -0.604667], [0.9, 0.5]),
        (ns.OLAM, False, [2.176471, -3.411765], [0.9, 0.5]),
    ],
)
def test_olam_beside_the_linear_memory(kind, normalize, weights, recalls):
    x = [[0.1, -0.2], [0.7, 0.3]]
    memory = kind(x, [0.9, 0.5], normalize=normalize)
    np.testing.assert_allclose(memory.weights, [weights], atol=1e-6)
    np.testing.assert_allclose(memory.recall(x), recalls, atol=1e-6)
    assert memory.recall(x[0]) == pytest.approx(recalls[0], abs=1e-6)


@given(st.data())
def test_olam_is_the_least_squares_answer_however_dependent_the_inputs(data):
    pairs, inputs = data.draw(st.integers(1, 6)), data.draw(st.integers(1, 4))
    x, y = (data.draw(strategies.arrays([-0.3, 0, 0.1, 0.2], pairs, n)) for n in (inputs, 2))
    memory, (solution, _, rank, _) = ns.OLAM(x, y), np.linalg.lstsq(x, y, rcond=1e-9)
    np.testing.assert_allclose(memory.weights, solution.T, atol=1e-9)
    np.testing.assert_allclose(sum(memory.split(x)), memory.recall(x), atol=1e-9)
    assert memory.rank == rank
    if rank == pairs:
        np.testing.assert_allclose(memory.recall(x), y, atol=1e-9)


def test_orthogonal_inputs_have_no_crosstalk():
    x = np.random.default_rng(0).normal(1, 0.3, (4, 6))
    basis = ns.orthogonalize(x)
    np.testing.assert_allclose(basis[0], x[0] / np.linalg.norm(x[0]))
    np.testing.assert_allclose(np.triu(x @ basis.T, 1), 0, atol=1e-12)
    np.testing.assert_allclose(
        ns.LinearMemory(basis, np.eye(4)).recall(basis), np.eye(4), atol=1e-12
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.Willshaw(X, Y[:2]), r"a row for each pair; got shapes \(3, 8\) and \(2, 8\)"),
        (lambda: ns.Willshaw([[0, 2]]), "Binarise"),
        (lambda: ns.Willshaw(X).recall("101"), r"one cue of shape \(8,\)"),
        (lambda: ns.Willshaw(np.ones(10**5)), "room for"),
        (lambda: ns.LinearMemory([[1, np.nan]], [1]), r"x\[0, 1\].*nan"),
        (lambda: ns.LinearMemory([], []), "a row for each pair"),
        (lambda: ns.LinearMemory(X).split(X[0], 3), "from 0 to 2"),
        (lambda: ns.OLAM([[1, 1], [0, 0]], normalize=True), "row 1 of x is all zeros"),
        (lambda: ns.orthogonalize([[1, 2], [2, 4]]), "these 2 span 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
