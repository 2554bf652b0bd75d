"""Memories that recall in one step, by multiplying a cue with a matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim._support import checks, display
from neurosim._support.arrays import Floats
from neurosim._support.chunks import product, run_in_thread
from neurosim.discrete.matrices import ROUNDING
from neurosim.model.states import State, StateLike, as_array, pattern_bits

MAX_WEIGHTS = 2**28  # 2 GB of floats


class MatrixMemory:
    """Pairs of an input x and an output y. Without `y`, each input is its own output.

    `x` and `y` have a row (or picture) per pair, and a flat `x` is a single pair. `weights[i, j]`
    leads from input j to output i. `recall` takes one cue or many, and answers in the shape of `y`.
    """

    weights: NDArray[Any]

    def __init__(self, x: StateLike, y: StateLike | None) -> None:
        inputs = self._numbers("x", x)
        outputs = inputs if y is None else self._numbers("y", y)
        if inputs.ndim == 1:
            inputs, outputs = inputs[None], outputs[None]
        if (
            not inputs.size
            or not outputs.size
            or outputs.shape[:1] != inputs.shape[:1]
            or not inputs.ndim
        ):
            raise ValueError(
                "x and y must have a row for each pair; "
                f"got shapes {inputs.shape} and {outputs.shape}"
            )
        self._input_shape, self._output_shape = inputs.shape[1:], outputs.shape[1:]
        self._inputs = self._prepare(inputs.reshape(len(inputs), -1))
        self._outputs = outputs.reshape(len(outputs), -1)
        if (count := inputs[0].size * outputs[0].size) > MAX_WEIGHTS:
            raise ValueError(
                f"a matrix memory has room for {MAX_WEIGHTS:,} weights; {inputs[0].size:,} inputs "
                f"and {outputs[0].size:,} outputs need {count:,}. Use smaller patterns"
            )

    def __repr__(self) -> str:
        (outputs, inputs), kind = self.weights.shape, type(self).__name__
        return f"<{kind}: pairs={len(self._inputs)}, inputs={inputs}, outputs={outputs}>"

    def _repr_html_(self) -> str:
        outputs, inputs = self.weights.shape
        facts = {"pairs": len(self._inputs), "inputs": inputs, "outputs": outputs}
        return display.weights_card(type(self).__name__, facts, self.weights)

    def _numbers(self, name: str, values: StateLike) -> NDArray[Any]:
        return checks.numbers_within(name, as_array(name, values), least=-1e150, most=1e150)

    def _prepare(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows

    def _cues(self, x: StateLike) -> tuple[NDArray[Any], tuple[int, ...]]:
        """The cues as rows, and the shape of the answer to them."""
        cues, size = self._numbers("x", x), self._inputs.shape[1]
        shapes = self._input_shape, (size,)
        if cues.shape not in shapes and cues.shape[1:] not in shapes:
            raise ValueError(
                f"x must be one cue of shape {self._input_shape}, or a list of them; "
                f"got shape {cues.shape}"
            )
        count = () if cues.shape in shapes else cues.shape[:1]
        return self._prepare(cues.reshape(-1, size)), count + self._output_shape


class Willshaw(MatrixMemory):
    """Binary weights: w_ij is 1 if any pair has y_i = x_j = 1. It suits sparse patterns.

    Patterns hold 0 and 1, -1 and 1, or bools. See `MatrixMemory` for their shapes.
    """

    def __init__(self, x: StateLike, y: StateLike | None = None) -> None:
        super().__init__(x, y)
        self._links = product(self._outputs.T, self._inputs)
        np.minimum(self._links, 1, out=self._links)
        self.weights = checks.read_only(self._links.astype(np.int32))

    def _numbers(self, name: str, values: StateLike) -> NDArray[Any]:
        return pattern_bits(name, values)[0].astype(np.float32)  # for a fast, and exact, product

    @property
    def connectivity(self) -> float:
        """The share of the weights that are 1. The memory holds most when it is a half."""
        return np.count_nonzero(self.weights) / self.weights.size

    @property
    def saturated(self) -> bool:
        """Whether every weight is 1, so that every cue gets all ones."""
        return bool(self.weights.all())

    def sums(self, x: StateLike) -> State:
        """Wx: for each output, how many of the cue's ones it is linked to."""
        cues, shape = self._cues(x)
        return product(cues, self._links.T).astype(np.int32).reshape(shape)

    def recall(self, x: StateLike, *, threshold: float | None = None) -> State:
        """1 where the sum reaches `threshold`, by default the number of ones in the cue; else 0."""
        cues, shape = self._cues(x)
        least = (
            cues.sum(axis=1)[:, None]
            if threshold is None
            else checks.number("threshold", threshold)
        )
        return (product(cues, self._links.T) >= least).astype(np.int32).reshape(shape)


class Split(NamedTuple):
    """A recall is `signal + crosstalk`."""

    signal: Floats  # from the pair in question
    crosstalk: Floats  # from all the others


class LinearMemory(MatrixMemory):
    """W is the sum of y x' over the pairs. Recall is exact only for orthonormal inputs.

    With `normalize`, inputs and cues are scaled to length 1. See `MatrixMemory` for the shapes.
    """

    def __init__(
        self, x: StateLike, y: StateLike | None = None, *, normalize: bool = False
    ) -> None:
        self.normalize = checks.flag("normalize", normalize)
        super().__init__(x, y)
        self._detectors = self._make_detectors()
        self.weights = checks.read_only(product(self._outputs.T, self._detectors))

    def _make_detectors(self) -> Floats:
        """A row per pair, whose product with a cue is that pair's share in the answer."""
        return self._inputs

    def _prepare(self, rows: Floats) -> Floats:
        if not self.normalize:
            return rows
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        if not lengths.all():
            raise ValueError(f"row {lengths.argmin()} of x is all zeros, and cannot be normalized")
        return rows / lengths

    def recall(self, x: StateLike) -> Floats:
        """Wx."""
        cues, shape = self._cues(x)
        return product(cues, self.weights.T).reshape(shape)[()]

    def split(self, x: StateLike, pair: ArrayLike | None = None) -> Split:
        """A recall as signal and crosstalk.

        `pair` is the number of the pair that the cue stands for, or one for each cue. By default
        it is the first of those whose inputs point most nearly the cue's way.
        """
        cues, shape = self._cues(x)
        if pair is None:
            lengths = np.linalg.norm(self._inputs, axis=1)
            nearness = product(cues, self._inputs.T) / np.where(lengths, lengths, 1)
            margin = ROUNDING * np.linalg.norm(cues, axis=1, keepdims=True)
            pair = (nearness >= nearness.max(axis=1, keepdims=True) - margin).argmax(axis=1)
        pairs = np.ravel(pair)
        is_valid = pairs.dtype.kind in "iu" and len(pairs) in (1, len(cues))
        if not is_valid or not 0 <= pairs.min() <= pairs.max() < len(self._inputs):
            raise ValueError(
                f"pair must be a number from 0 to {len(self._inputs) - 1}, or one for each cue; "
                f"got {checks.show(pair)}"
            )
        shares, rows = product(cues, self._detectors.T), np.arange(len(cues))
        signal = shares[rows, pairs][:, None] * self._outputs[pairs]
        shares[rows, pairs] = 0
        return Split(signal.reshape(shape)[()], product(shares, self._outputs).reshape(shape)[()])


class OLAM(LinearMemory):
    """The optimal linear associative memory: W = Y X+, with X+ the pseudoinverse of the inputs.

    Recall is exact for independent inputs. For dependent ones, and so for more pairs than
    dimensions, it has the least squared error, with the smallest weights that reach it.
    """

    def _make_detectors(self) -> Floats:
        inputs, noise = self._inputs, max(self._inputs.shape) * np.finfo(float).eps
        return run_in_thread(lambda: np.linalg.pinv(inputs, noise), inputs.size).T

    @property
    def rank(self) -> int:
        """The number of independent inputs. Recall is sure to be exact if that is all of them."""
        return _rank(self._inputs)


def _rank(rows: Floats) -> int:
    return int(run_in_thread(lambda: np.linalg.matrix_rank(rows), rows.size))


def orthogonalize(x: StateLike) -> Floats:
    """Gram and Schmidt's orthonormal rows: each is a row of `x` less its part in earlier ones."""
    given = np.atleast_2d(checks.numbers_within("x", as_array("x", x)))
    rows = given.reshape(len(given), -1)
    if not rows.size or (rank := _rank(rows)) < len(rows):
        raise ValueError(
            f"only independent rows can be made orthogonal; these {len(rows)} span "
            f"{rank if rows.size else 0} dimensions. OLAM takes dependent inputs as they are"
        )
    basis, factors = run_in_thread(lambda: np.linalg.qr(rows.T), rows.size)
    return (basis * np.sign(factors.diagonal())).T.reshape(given.shape)
