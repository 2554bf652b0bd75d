"""Restricted Boltzmann machines: a visible and a hidden layer, with no links inside a layer."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats
from neurosim._support.limits import TooLargeError
from neurosim.boltzmann.contrastive import Layers, Trainer
from neurosim.discrete import seeds
from neurosim.model.labels import check_labels, holds_strings, in_order, labels_of
from neurosim.model.network import Network
from neurosim.model.states import BINARY, State, StateLike, as_array, pattern_bits

MAX_WEIGHTS = 20_000_000
MAX_BATCH_VALUES = 20_000_000  # batch times neurons
MAX_CYCLES, MAX_STEPS = 100_000_000, 10_000
MAX_TERMS = 1 << 30  # states of the smaller layer, times neurons of the larger; about 10 s

_LEAST_CYCLES, _LEAST_EPOCHS = 1500, 10
_HISTORY_ROWS = 20
_MOST_HISTORY_TERMS = 1 << 26  # for each row
_MOST_DENSE = 2000  # neurons


def _terms(visible: int, hidden: int) -> int:
    """The work of an exact partition function."""
    return max(visible, hidden) << min(visible, hidden)


@dataclass(frozen=True, eq=False, repr=False)
class RestrictedMachine:
    """A restricted Boltzmann machine that has learnt. `learn_restricted` returns it.

    Attributes
    ----------
    network : Network
        An ordinary network of binary units, with the visible neurons first. It follows the learnt
        distribution at temperature 1.
    cycles, seed : int
        The number of minibatches that it learnt from, and the seed that repeats them.

    Examples
    --------
    Clamp the top of a picture, and let the machine fill in the rest.

    >>> pictures = ns.example_patterns()
    >>> machine = ns.boltzmann.learn_restricted(pictures, 8, cycles=300, seed=0)
    >>> cue, known = ns.mask(pictures[0], 0.5, seed=0)
    >>> start = machine.with_hidden(cue)
    >>> run = ns.simulate(machine.network, start, clamp=known, temperature=1, until=20, seed=0)
    >>> bool(ns.overlap(machine.visible(run.state), pictures)[0] > 0.9)
    True
    """

    network: Network
    cycles: int
    seed: int
    _layers: Layers
    _shape: tuple[int, ...]  # of one pattern
    _progress: list[dict[str, Any]]
    _snapshots: list[Layers]  # one for each row of progress, if the machine is small enough
    _learnt: Bits  # the patterns, if there are snapshots

    def __repr__(self) -> str:
        visible, hidden = self._layers.weights.shape
        return (
            f"<RestrictedMachine of {visible:,} visible and {hidden:,} hidden neurons, after "
            f"{self.cycles:,} cycles, seed={self.seed}>"
        )

    @cached_property
    def history(self) -> pd.DataFrame:
        """Up to 20 rows: cycle, reconstruction_error, largest_weight and log_likelihood.

        `reconstruction_error` is the share of visible values that one Gibbs step changed, averaged
        since the row before. `log_likelihood` is that of the learnt patterns. It is exact, so it
        is there only if one layer is small: for example, 16 hidden neurons and up to 1,024 visible.
        """
        frame = pd.DataFrame(self._progress)
        if self._snapshots:
            frame["log_likelihood"] = [
                -layers.free_energies(self._learnt).mean() - layers.log_partition()
                for layers in self._snapshots
            ]
        return frame

    @property
    def hidden_weights(self) -> Floats:
        """The weights of each hidden neuron, shaped like a pattern: its receptive field."""
        return self._layers.weights.T.reshape(-1, *self._shape).copy()

    def log_likelihood(self, patterns: StateLike) -> float:
        """The mean log of the probability that the visible neurons show a pattern, in nats.

        It is exact. It lists every state of the smaller layer, so it raises `TooLargeError` if both
        layers have more than about 20 neurons.

        Parameters
        ----------
        patterns : one pattern or many, in either units

        Returns
        -------
        float
            At most 0, and higher is better. Coin tosses score -0.693 for each visible neuron.
        """
        rows, (visible, hidden) = self._visible_rows(patterns)[0], self._layers.weights.shape
        if _terms(visible, hidden) > MAX_TERMS:
            raise TooLargeError(
                "log_likelihood lists every state of the smaller layer, and allows "
                f"{MAX_TERMS:,} such states times neurons of the other layer; got {visible:,} "
                f"visible and {hidden:,} hidden neurons. Use about 20 hidden ones or fewer, or "
                "judge the machine by how well it completes masked patterns"
            )
        return float(-self._layers.free_energies(rows).mean() - self._log_partition)

    def with_hidden(self, patterns: StateLike) -> State:
        """Extend patterns to states of the whole network, from which runs can start.

        Parameters
        ----------
        patterns : one pattern or many, in either units

        Returns
        -------
        array of 0 and 1
            A flat state, or a row for each pattern. Each hidden neuron has its more likely value.
        """
        rows, many = self._visible_rows(patterns)
        states = BINARY.values(np.hstack([rows, self._layers.hidden_fields(rows) >= 0]))
        return states if many else states[0]

    def visible(self, states: StateLike | ArrayLike) -> NDArray[Any]:
        """The visible part of states of the whole network, shaped like the patterns.

        Parameters
        ----------
        states : a value for each neuron, or rows of them
            Such as `run.state`, `ensemble.states`, or the `means` of a sample.

        Returns
        -------
        array
            One picture, or one for each row.
        """
        values = as_array("states", self.network._in_order("states", states), "01")
        if values.shape[-1:] != (self.network.size,):
            raise ValueError(
                f"states must have a value for each of the {self.network.size} visible and hidden "
                f"neurons; got shape {values.shape}"
            )
        visible = values[..., : math.prod(self._shape)]
        return visible.reshape(*values.shape[:-1], *self._shape).copy()

    @cached_property
    def _log_partition(self) -> float:
        return self._layers.log_partition()

    def _visible_rows(self, patterns: StateLike) -> tuple[Bits, bool]:
        """One pattern or many as rows, and whether they were many."""
        size, labels = math.prod(self._shape), self.network.labels
        if not holds_strings(patterns):
            patterns = in_order("patterns", patterns, labels and labels[:size], size)
        bits, shapes = pattern_bits("patterns", patterns)[0], ((size,), self._shape)
        is_one = bits.shape in shapes
        # A machine that learnt from flat rows does not know the shape of its pictures.
        is_many = bits.shape[1:] in shapes or (len(self._shape) == 1 and bits[0].size == size)
        if not (is_one or is_many or (len(self._shape) == 1 and bits.size == size)):
            raise ValueError(
                f"patterns must have a value for each of the {size} visible neurons, in the shape "
                f"{self._shape} or flat; got shape {bits.shape}"
            )
        return bits.reshape(-1, size), is_many and not is_one


def learn_restricted(
    patterns: StateLike,
    hidden: int,
    *,
    cycles: int | None = None,
    batch: int = 100,
    steps: int = 3,
    rate: float = 0.1,
    decay: float = 0.001,
    seed: int | None = None,
) -> RestrictedMachine:
    """Teach a restricted Boltzmann machine (RBM) the distribution of some patterns.

    The method is contrastive divergence (CD-k), with centred units and Adam's step sizes. No links
    lie inside a layer, so a whole layer can be sampled at once. This learning therefore runs in
    NumPy, without clocks or links, and suits thousands of pictures. `learn` is the simulated
    rule, for small machines with any connections.

    Parameters
    ----------
    patterns : (P, N) or (P, rows, columns) array, DataFrame, or a list of strings
        Of -1 and 1, 0 and 1, or bools. A pattern that is listed twice is learnt as twice as likely.
    hidden : int
        The number of hidden neurons.
    cycles : int, optional
        The number of minibatches to learn from. By default 1,500, or enough to show each pattern
        ten times if that is more.
    batch : int
        The number of patterns in a minibatch. If there are fewer, they are repeated.
    steps : int
        The Gibbs steps from the patterns to the free phase: the k of CD-k. A few patterns that are
        far apart need more steps.
    rate : float
        About the most that a weight changes in the first cycles. It falls linearly to zero.
    decay : float
        Weight decay. Learning maximises the mean log-likelihood minus `decay` / 2 times the sum of
        the squared weights. Smaller weights generalise better, and let runs mix faster.
    seed : int, optional
        The same seed gives the same machine on the same computer. Rounding differs between
        processors, and learning magnifies that.

    Returns
    -------
    RestrictedMachine
        It has the `network`, the `history` and the `log_likelihood` of any patterns.

    Examples
    --------
    >>> machine = ns.boltzmann.learn_restricted(["1100", "0011"], 2, seed=0)
    >>> machine.network.size
    6
    >>> machine.log_likelihood("1100") > -1 > -4 > machine.log_likelihood("1010")
    True
    """
    bits = np.atleast_2d(pattern_bits("patterns", patterns)[0])
    rows = bits.reshape(len(bits), -1)
    visible, hidden = rows.shape[1], checks.whole_number("hidden", hidden, least=1)
    checks.number("visible times hidden neurons", visible * hidden, most=MAX_WEIGHTS)
    batch = checks.whole_number("batch", batch, least=1)
    checks.number("batch times neurons", batch * (visible + hidden), most=MAX_BATCH_VALUES)
    if cycles is None:
        cycles = max(_LEAST_CYCLES, math.ceil(_LEAST_EPOCHS * len(rows) / batch))
    cycles = checks.whole_number("cycles", cycles, least=1, most=MAX_CYCLES)
    steps = checks.whole_number("steps", steps, least=1, most=MAX_STEPS)
    rate = checks.number("rate", rate, positive=True, most=10)
    decay = checks.number("decay", decay, least=0, most=1)
    labels, root = _labels(patterns, hidden), seeds.resolve_seed(seed)

    trainer = Trainer(rows, hidden, batch, int(seeds.derive(root, 1)[0]))
    is_scored = _terms(visible, hidden) <= _MOST_HISTORY_TERMS
    progress, snapshots, done = [], [], 0
    for end in sorted({math.ceil(cycles * k / _HISTORY_ROWS) for k in range(1, _HISTORY_ROWS + 1)}):
        errors = sum(trainer.cycle(steps, rate * (1 - k / cycles), decay) for k in range(done, end))
        layers = trainer.layers()
        progress.append(
            {
                "cycle": end,
                "reconstruction_error": errors / (end - done),
                "largest_weight": np.abs(layers.weights).max(),
            }
        )
        if is_scored:
            snapshots.append(layers)
        done = end
    network, learnt = _network(layers, labels), rows if is_scored else rows[:0].copy()
    return RestrictedMachine(
        network, cycles, root, layers, bits.shape[1:], progress, snapshots, learnt
    )


def _labels(patterns: StateLike, hidden: int) -> tuple[str, ...] | None:
    """The patterns' pandas labels, and then a name for each hidden neuron."""
    if (visible := labels_of(patterns)) is None:
        return None
    # A machine may learn from the hidden neurons of another, and then needs new names.
    prefix = "hidden"
    while any(label.startswith(f"{prefix} ") for label in visible):
        prefix += "'"
    names = (*visible, *(f"{prefix} {k}" for k in range(hidden)))
    return check_labels(names, len(names))


def _network(layers: Layers, labels: tuple[str, ...] | None) -> Network:
    between = sparse.csr_array(layers.weights)
    weights = sparse.block_array([[None, between], [between.T, None]], format="csr")
    return Network._of(
        weights.toarray() if weights.shape[0] <= _MOST_DENSE else weights,
        -np.append(layers.visible_biases, layers.hidden_biases),
        units="binary",
        tie="high",
        shape=None,
        labels=labels,
        reads_both_units=True,
    )
