"""Overlaps with patterns, as a linear function of the state: plain, centred, or partial."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats, Ints
from neurosim._support.chunks import blocks
from neurosim.model.labels import holds_strings, in_order
from neurosim.model.network import Network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike, pattern_bits


class OverlapWeights(NamedTuple):
    """The overlaps of a state are `(spins @ weights + offsets) / divisors`.

    The spins may be any real values from -1 to 1. Dividing last keeps the sums whole for two-state
    neurons, so a pattern's overlap with itself is exactly 1, and equal overlaps compare as equal.
    """

    weights: NDArray[Any]  # a row per neuron and a column per pattern; int8 unless centred
    offsets: Floats
    divisors: Floats

    def of(self, spins: NDArray[Any]) -> Floats:
        """The overlaps of one flat state, or of each row of states."""
        sums = np.zeros((*spins.shape[:-1], len(self.offsets)))
        for neurons in blocks(*self.weights.shape):
            sums += spins[..., neurons] @ self.weights[neurons].astype(float)
        return (sums + self.offsets) / self.divisors


def overlap_weights(
    rows: Bits, size: int, *, centred: bool | float = False, chosen: Ints | None = None
) -> OverlapWeights:
    """`rows` has a bit for each of the `chosen` neurons, or by default for all `size` of them.

    A centred overlap is the sum of (x - b)(s - b) / (n (1 - b^2)) over n neurons, where x is the
    pattern as spins and b is its mean.
    """
    signs, (patterns, count) = 2 * rows.T - 1, rows.shape
    weights: NDArray[Any] = signs
    offsets, divisors = np.zeros(patterns), np.full(patterns, float(count))
    if not isinstance(centred, bool | np.bool_):
        mean = 2 * checks.number("centred, unless it is True or False,", centred) - 1
        if not -1 < mean < 1:
            raise ValueError(
                "centred must be True, False, or a share of high values that is above 0 and "
                f"below 1; got {checks.show(centred)}"
            )
        weights = signs - mean
        offsets, divisors = -mean * weights.sum(axis=0), divisors * (1 - mean**2)
    elif centred:
        # Multiplied by n, to stay whole. These weights add up to 0, so there is no offset.
        totals = signs.sum(axis=0, dtype=float)
        weights, divisors = signs * float(count) - totals, count**2 - totals**2
        if not divisors.all():
            raise ValueError(
                f"pattern {divisors.argmin()} has the same value at every neuron that is compared, "
                "so it has no centred overlap. Leave it out, or give the usual share of high "
                "values, as in centred=0.1"
            )
    if chosen is not None:
        weights, chosen_weights = np.zeros((size, patterns), weights.dtype), weights
        weights[chosen] = chosen_weights
    return OverlapWeights(weights, offsets, divisors)


def overlap_weights_in(
    network: Network, patterns: StateLike, *, centred: bool | float, neurons: NeuronsLike | None
) -> OverlapWeights:
    """`overlap_weights` for a user's arguments. Patterns cover all neurons, or just `neurons`."""
    if neurons is None:
        rows = network._pattern_rows("patterns", patterns)
        return overlap_weights(rows, network.size, centred=centred)
    chosen = network._indices("neurons", neurons)
    if not len(chosen) or len(np.unique(chosen)) < len(chosen):
        raise ValueError(
            f"neurons must choose at least one neuron, and none twice; got {checks.show(neurons)}"
        )
    rows = _rows_at(network, patterns, chosen)
    return overlap_weights(rows, network.size, centred=centred, chosen=chosen)


def _rows_at(network: Network, patterns: StateLike, chosen: Ints) -> Bits:
    """The bits of each pattern at the chosen neurons."""
    bits = np.atleast_2d(pattern_bits("patterns", patterns)[0])
    is_whole = bits[0].size == network.size or bits.shape == network.shape
    if is_whole or (bits.size == network.size and bits[0].size != len(chosen)):
        return network._pattern_rows("patterns", patterns)[:, chosen]
    if len(chosen) not in (bits[0].size, bits.size):
        raise ValueError(
            f"patterns must have a value for each of the {network.size} neurons, or for each of "
            f"the {len(chosen)} chosen ones; got shape {bits.shape}"
        )
    if network.labels and not holds_strings(patterns):
        labels = tuple(network.labels[neuron] for neuron in chosen)
        bits = pattern_bits("patterns", in_order("patterns", patterns, labels, len(chosen)))[0]
    return bits.reshape(-1, len(chosen))
