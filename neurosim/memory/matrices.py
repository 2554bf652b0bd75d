"""Matrix memories, which recall in one step by multiplying a cue by a matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim._support import checks, display, limits
from neurosim._support.arrays import Floats
from neurosim._support.chunks import product, run_in_thread
from neurosim.discrete.matrices import ROUNDING
from neurosim.model.labels import is_labelled, like
from neurosim.model.states import State, StateLike, as_array, pattern_bits


class MatrixMemory:
    """The base of the memories that store pairs of an input x and an output y."""

    weights: NDArray[Any]

    def __init__(self, x: StateLike, y: StateLike | None) -> None:
        inputs = self._numbers("x", x)
        if inputs.ndim > 1:
            y = like("y", y, x, axis=0)
        outputs = inputs if y is None else self._numbers("y", y)
        self._template = _first_row(x)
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
        limits.MATRIX_WEIGHTS.check(inputs[0].size * outputs[0].size)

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
        """The cues as rows, and the shape that the answer to them should have."""
        cues, size = self._numbers("x", like("x", x, self._template)), self._inputs.shape[1]
        shapes = self._input_shape, (size,)
        if cues.shape not in shapes and cues.shape[1:] not in shapes:
            raise ValueError(
                f"x must be one cue of shape {self._input_shape}, or a list of them; "
                f"got shape {cues.shape}"
            )
        count = () if cues.shape in shapes else cues.shape[:1]
        return self._prepare(cues.reshape(-1, size)), count + self._output_shape


def _first_row(x: Any) -> Any:
    """As much of pandas inputs as is needed to match cues to their labels."""
    if not is_labelled(x):
        return None
    return (x.iloc[:1] if x.ndim == 2 else x).copy()


class Willshaw(MatrixMemory):
    """Willshaw's associative net, a matrix memory whose weights are 0 or 1.

    The weight w_ij is 1 if any stored pair has y_i = x_j = 1 (the clipped Hebb rule). This suits
    sparse patterns, which have few ones.

    Parameters
    ----------
    x : array or strings
        The inputs, with a row (or a picture) for each pair. A flat `x` is a single input.
        The values are 0 and 1, -1 and 1, or bools.
    y : array or strings, optional
        The outputs, one for each input. By default, each input is its own output. pandas
        objects are matched by label: the rows of `y` to those of `x`, and cues to its columns.

    Attributes
    ----------
    weights : array
        `weights[i, j]` is the weight from input j to output i.

    Examples
    --------
    >>> memory = ns.Willshaw(["1100", "0011"], ["10", "01"])
    >>> memory.recall("0100").tolist()
    [1, 0]
    >>> float(memory.connectivity)
    0.5
    """

    def __init__(self, x: StateLike, y: StateLike | None = None) -> None:
        super().__init__(x, y)
        self._links = product(self._outputs.T, self._inputs)
        np.minimum(self._links, 1, out=self._links)
        self.weights = checks.read_only(self._links.astype(np.int32))

    def _numbers(self, name: str, values: StateLike) -> NDArray[Any]:
        return pattern_bits(name, values)[0].astype(np.float32)  # a fast product, and still exact

    @property
    def connectivity(self) -> float:
        """The share of the weights that are 1. The memory stores most information at one half."""
        return np.count_nonzero(self.weights) / self.weights.size

    @property
    def saturated(self) -> bool:
        """Whether every weight is 1, so that every cue returns all ones."""
        return bool(self.weights.all())

    def sums(self, x: StateLike) -> State:
        """The dendritic sums Wx: for each output, how many of the cue's ones have a weight to it.

        Parameters
        ----------
        x : array or strings
            One cue, or a list of cues.

        Returns
        -------
        array of int
            For each cue, an array in the shape of one output.
        """
        cues, shape = self._cues(x)
        return product(cues, self._links.T).astype(np.int32).reshape(shape)

    def recall(self, x: StateLike, *, threshold: float | None = None) -> State:
        """Recall the output for a cue: 1 where Wx is at least the threshold, and 0 elsewhere.

        Parameters
        ----------
        x : array or strings
            One cue, or a list of cues.
        threshold : float, optional
            The default is the number of ones in the cue.

        Returns
        -------
        array of 0 and 1
            For each cue, an array in the shape of one output.
        """
        cues, shape = self._cues(x)
        least = (
            cues.sum(axis=1)[:, None]
            if threshold is None
            else checks.number("threshold", threshold)
        )
        return (product(cues, self._links.T) >= least).astype(np.int32).reshape(shape)


class Split(NamedTuple):
    """The result of `LinearMemory.split`. The recall equals `signal + crosstalk`.

    Attributes
    ----------
    signal : array
        The contribution of the pair that the cue stands for.
    crosstalk : array
        The contribution of all other pairs.
    """

    signal: Floats
    crosstalk: Floats


class LinearMemory(MatrixMemory):
    """The linear associator (correlation matrix memory): W is the sum of y x' over the pairs.

    Recall is exact if the inputs are orthonormal. Otherwise, the other pairs add crosstalk.

    Parameters
    ----------
    x : array or strings
        The inputs, with a row (or a picture) for each pair. A flat `x` is a single input.
    y : array or strings, optional
        The outputs, one for each input. By default, each input is its own output. pandas
        objects are matched by label: the rows of `y` to those of `x`, and cues to its columns.
    normalize : bool
        Scale the inputs, and later the cues, to length 1.

    Attributes
    ----------
    weights : array
        `weights[i, j]` is the weight from input j to output i.

    Examples
    --------
    >>> memory = ns.LinearMemory([[1, 0], [0.6, 0.8]], [1, -1])
    >>> float(memory.recall([1, 0]))
    0.4
    >>> signal, crosstalk = memory.split([1, 0])
    >>> float(signal), float(crosstalk)
    (1.0, -0.6)
    """

    def __init__(
        self, x: StateLike, y: StateLike | None = None, *, normalize: bool = False
    ) -> None:
        self.normalize = checks.flag("normalize", normalize)
        super().__init__(x, y)
        self._detectors = self._make_detectors()
        self.weights = checks.read_only(product(self._outputs.T, self._detectors))

    def _make_detectors(self) -> Floats:
        """A row for each pair. Its dot product with a cue is the weight of that pair's output."""
        return self._inputs

    def _prepare(self, rows: Floats) -> Floats:
        if not self.normalize:
            return rows
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        if not lengths.all():
            raise ValueError(f"row {lengths.argmin()} of x is all zeros, and cannot be normalized")
        return rows / lengths

    def recall(self, x: StateLike) -> Floats:
        """Recall the output for a cue, as the product Wx.

        Parameters
        ----------
        x : array or strings
            One cue, or a list of cues.

        Returns
        -------
        array
            For each cue, an array in the shape of one output.
        """
        cues, shape = self._cues(x)
        return product(cues, self.weights.T).reshape(shape)[()]

    def split(self, x: StateLike, pair: ArrayLike | None = None) -> Split:
        """Split a recall into the signal from one pair and the crosstalk from all the others.

        Parameters
        ----------
        x : array or strings
            One cue, or a list of cues.
        pair : int or ints, optional
            The number of the pair that the cue stands for, or one number for each cue. The default
            is the pair whose input has the smallest angle to the cue, or the first of several.

        Returns
        -------
        signal, crosstalk : arrays
            Their sum is `recall(x)`.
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

    Recall is exact if the inputs are linearly independent. They cannot be independent if there
    are more pairs than values in an input. For dependent inputs, W gives the least squared error,
    and has the smallest norm among all matrices that do.

    Parameters
    ----------
    x : array or strings
        The inputs, with a row (or a picture) for each pair. A flat `x` is a single input.
    y : array or strings, optional
        The outputs, one for each input. By default, each input is its own output. pandas
        objects are matched by label: the rows of `y` to those of `x`, and cues to its columns.
    normalize : bool
        Scale the inputs, and later the cues, to length 1.

    Attributes
    ----------
    weights : array
        `weights[i, j]` is the weight from input j to output i.

    Examples
    --------
    >>> x = [[1, 0], [0.6, 0.8]]
    >>> ns.OLAM(x, [1, -1]).recall(x).round(6).tolist()
    [1.0, -1.0]
    """

    def _make_detectors(self) -> Floats:
        inputs, noise = self._inputs, max(self._inputs.shape) * np.finfo(float).eps
        return run_in_thread(lambda: np.linalg.pinv(inputs, noise), inputs.size).T

    @property
    def rank(self) -> int:
        """The rank of the inputs. If it equals the number of pairs, recall is exact."""
        return _rank(self._inputs)


def _rank(rows: Floats) -> int:
    return int(run_in_thread(lambda: np.linalg.matrix_rank(rows), rows.size))


def orthogonalize(x: StateLike) -> Floats:
    """Make rows orthonormal by the Gram-Schmidt process.

    From each row, this subtracts its projection onto the earlier rows, and scales the rest to
    length 1. A `LinearMemory` of the resulting rows has no crosstalk.

    Parameters
    ----------
    x : array or strings
        Linearly independent rows, or pictures.

    Returns
    -------
    array
        It has the shape of `x`, with at least two dimensions.

    Examples
    --------
    >>> ns.orthogonalize([[3, 4], [1, 0]]).round(6).tolist()
    [[0.6, 0.8], [0.8, -0.6]]
    """
    given = np.atleast_2d(checks.numbers_within("x", as_array("x", x)))
    rows = given.reshape(len(given), -1)
    if not rows.size or (rank := _rank(rows)) < len(rows):
        raise ValueError(
            f"only linearly independent rows can be made orthogonal; these {len(rows)} span "
            f"{rank if rows.size else 0} dimensions. OLAM takes dependent inputs as they are"
        )
    basis, factors = run_in_thread(lambda: np.linalg.qr(rows.T), rows.size)
    return (basis * np.sign(factors.diagonal())).T.reshape(given.shape)
