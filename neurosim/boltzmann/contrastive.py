"""Contrastive divergence on minibatches, in NumPy: the arithmetic of a restricted machine."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from neurosim._support.arrays import Bits, Floats, Ints, Singles
from neurosim._support.chunks import blocks

_FIRST_WEIGHTS = 0.1  # their standard deviation
_CENTRE_RATE = 0.1  # how quickly the hidden centres follow the hidden neurons' mean activity
_MOMENTUM, _SQUARES_MOMENTUM, _SMALL_GRADIENT = 0.5, 0.99, 1e-3  # Adam's betas and epsilon


class Layers(NamedTuple):
    """A restricted machine with 0/1 units, whose energy is -(v'Wh + b'v + c'h)."""

    weights: NDArray[Any]  # a row for each visible neuron
    visible_biases: NDArray[Any]
    hidden_biases: NDArray[Any]

    def swapped(self) -> "Layers":
        return Layers(self.weights.T, self.hidden_biases, self.visible_biases)

    def hidden_fields(self, visible: NDArray[Any]) -> NDArray[Any]:
        return visible @ self.weights + self.hidden_biases

    def free_energies(self, visible: NDArray[Any]) -> Floats:
        """For each row, minus the log of the sum of exp(-E) over all hidden states."""
        energies = np.empty(len(visible))
        for rows in blocks(len(visible), sum(self.weights.shape)):
            fields = self.hidden_fields(visible[rows])
            softplus = np.maximum(fields, 0) + np.log1p(np.exp(-np.abs(fields)))
            energies[rows] = -(visible[rows] @ self.visible_biases) - softplus.sum(axis=1)
        return energies

    def log_partition(self) -> float:
        """log Z, by listing the states of the smaller layer. The other is summed in closed form."""
        layers = self if len(self.visible_biases) <= len(self.hidden_biases) else self.swapped()
        size = len(layers.visible_biases)
        numbers, parts = range(1 << size), []
        for rows in blocks(len(numbers), sum(self.weights.shape)):
            states = np.array(numbers[rows])[:, None] >> np.arange(size) & 1
            parts.append(special.logsumexp(-layers.free_energies(states.astype(float))))
        return float(special.logsumexp(parts))


def _sigmoid(fields: Singles) -> Singles:
    """In place. NumPy's tanh is vectorised, and several times faster than SciPy's expit."""
    fields *= 0.5
    np.tanh(fields, out=fields)
    fields *= 0.5
    fields += 0.5
    return fields


class Trainer:
    """A machine that is learning, by centred contrastive divergence with Adam's step sizes.

    Centring (Montavon and Mueller) measures each neuron from its mean activity. Without it, a
    weight also acts as a bias, and learning is slow on pictures that are mostly background.
    """

    def __init__(self, rows: Bits, hidden: int, batch: int, seed: int) -> None:
        self._rows, self._random = rows, np.random.default_rng(seed)
        self._batches, self._cycles = self._shuffled_batches(batch), 0
        # Half a count of each value keeps the bias finite for a pixel that never changes.
        means = (rows.sum(axis=0) + 0.5) / (len(rows) + 1)
        self._visible_centres = means.astype(np.float32)
        self._hidden_centres = np.full(hidden, 0.5, np.float32)
        # The biases are the last column and the last row, so that one step moves everything.
        shape = 4, rows.shape[1] + 1, hidden + 1
        self._matrix, self._gradient, self._mean, self._square = np.zeros(shape, np.float32)
        first = np.zeros_like(self._matrix)
        first[:-1, :-1] = self._random.normal(0, _FIRST_WEIGHTS, (rows.shape[1], hidden))
        first[:-1, -1] = special.logit(means)
        self._move(first)

    def layers(self) -> Layers:
        """A copy of the machine, in double precision."""
        return _layers_of(self._matrix.astype(float))

    def cycle(self, steps: int, rate: float, decay: float) -> float:
        """Learn from the next minibatch. Returns the share of bits that one Gibbs step changed."""
        down = (up := _layers_of(self._matrix)).swapped()
        data = self._rows[next(self._batches)].astype(np.float32)
        hidden = data_hidden = _sigmoid(up.hidden_fields(data))
        for step in range(steps):
            visible = self._draw(_sigmoid(down.hidden_fields(self._draw(hidden))))
            hidden = _sigmoid(up.hidden_fields(visible))
            if not step:
                error = np.count_nonzero(visible != data) / data.size

        average = np.full(len(data), 1 / len(data), np.float32)  # quicker than .mean(axis=0)
        data_activity, gradient = average @ data_hidden, _layers_of(self._gradient)
        self._hidden_centres += _CENTRE_RATE * (data_activity - self._hidden_centres)
        gradient.visible_biases[:] = average @ (data - visible)
        gradient.hidden_biases[:] = data_activity - average @ hidden
        gradient.weights[:] = (
            (self._products(data, data_hidden) - self._products(visible, hidden)) / len(data)
        ) - decay * up.weights
        self._move(self._adam_step(rate))
        return error

    def _shuffled_batches(self, batch: int) -> Iterator[Ints]:
        """Row numbers, in one random order after another. A batch may span several orders."""
        waiting = np.empty(0, np.int64)
        while True:
            while len(waiting) < batch:
                waiting = np.append(waiting, self._random.permutation(len(self._rows)))
            yield waiting[:batch]
            waiting = waiting[batch:]

    def _draw(self, probabilities: Singles) -> Singles:
        draws = self._random.random(probabilities.shape, np.float32)
        return (draws < probabilities).astype(np.float32)

    def _products(self, visible: Singles, hidden: Singles) -> Singles:
        return (visible - self._visible_centres).T @ (hidden - self._hidden_centres)

    def _adam_step(self, rate: float) -> Singles:
        self._cycles += 1
        self._mean += (1 - _MOMENTUM) * (self._gradient - self._mean)
        self._square += (1 - _SQUARES_MOMENTUM) * (self._gradient**2 - self._square)
        sizes = np.sqrt(self._square / (1 - _SQUARES_MOMENTUM**self._cycles)) + _SMALL_GRADIENT
        return rate / (1 - _MOMENTUM**self._cycles) * self._mean / sizes

    def _move(self, step: Singles) -> None:
        """Add a step of the centred machine. Its weights also shift the biases of the plain one."""
        self._matrix += step
        self._matrix[:-1, -1] -= step[:-1, :-1] @ self._hidden_centres
        self._matrix[-1, :-1] -= self._visible_centres @ step[:-1, :-1]


def _layers_of(matrix: NDArray[Any]) -> Layers:
    return Layers(matrix[:-1, :-1], matrix[:-1, -1], matrix[-1, :-1])
