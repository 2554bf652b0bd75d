"""A proof that timing cannot change where a run ends."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim._support.chunks import blocks
from neurosim.discrete.matrices import ROUNDING
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.exact.ternary import TernaryState


class Guarantee:
    """What is proved about the end of a run, whatever the timing. Make it with `guarantee`.

    Attributes
    ----------
    certain : (N,) array of bool
        For each neuron, whether its last value is proved to be the same under all timings.
        False means only that there is no proof.
    state : (N,) array of float
        Those last values, with NaN for each neuron that is not certain.
    holds : bool
        Whether all neurons are certain. Every run then ends at the fixed point `state`.

    Examples
    --------
    >>> rivals_and_a_loner = ns.Network([[0, -1, 0], [-1, 0, 0], [0, 0, 0]], [0, 0, 1])
    >>> proof = ns.guarantee(rivals_and_a_loner, "+++")
    >>> proof
    <Guarantee: 1 of 3 neurons certain>
    >>> proof.certain.tolist(), proof.state.tolist(), proof.holds
    ([False, False, True], [nan, nan, -1.0], False)
    """

    def __init__(self, network: Network, start: Bits, free: Flags) -> None:
        self._network, self._start, self._free = network, start, free
        ternary = TernaryState(network._integers, start)
        ternary.widen(free)
        self._is_start_stable = not ternary.unknown.any()
        ternary.narrow()
        values = network._coding.values(ternary.bits)
        self.certain: Flags = checks.read_only(~ternary.unknown)
        self.state: Floats = checks.read_only(np.where(self.certain, values, np.nan))
        self.holds = bool(self.certain.all())

    @cached_property
    def radius(self) -> int | None:
        """How many wrong neurons are always corrected, or None if the start is not stable.

        It is the largest k at which every free neuron's margin (the size of its local field)
        exceeds the most that k wrong free neurons can take from it. Every cue with at most k wrong
        neurons returns to the start, under all timings.
        """
        return _radius(self._network, self._start, self._free) if self._is_start_stable else None

    def __repr__(self) -> str:
        return f"<Guarantee: {self.certain.sum():,} of {len(self.certain):,} neurons certain>"


def guarantee(network: Network, start: StateLike, *, clamp: NeuronsLike = ()) -> Guarantee:
    """Prove which neurons end with the same value under all timings, at temperature 0.

    The proof covers every clock that keeps waking every neuron, and all finite delays. It covers a
    loss below 1 only with `announce="wake"`. The method is Eichelberger's ternary simulation. It
    takes time in proportion to the number of links, so the network may have any size.

    Parameters
    ----------
    network : Network
    start : state
    clamp : neurons
        These keep their start values.

    Returns
    -------
    Guarantee
        With `certain`, `state` and `holds`, and `radius` for a stable start.

    Examples
    --------
    >>> network = ns.hebb(["+++---+"])
    >>> proof = ns.guarantee(network, "-++--++")
    >>> proof.holds, network.format(proof.state)
    (True, '+++---+')
    >>> ns.guarantee(network, "+++---+").radius
    2
    """
    check_network(network)._require_matrix("guarantee")
    return Guarantee(network, network._bits("start", start), network._free_of(clamp))


def _incoming_blocks(network: Network, free: Flags) -> Iterator[tuple[Ints, NDArray[Any], Any]]:
    """Blocks of free neurons with equally many links: the neurons, their weights and senders."""
    matrix, listeners = network._numerators, np.flatnonzero(free)
    if isinstance(matrix, np.ndarray):
        for rows in blocks(len(listeners), 4 * network.size):
            yield listeners[rows], matrix[listeners[rows]], slice(None)
        return
    by_listener = matrix.T if network.strict else matrix.tocsr()
    degrees = np.diff(by_listener.indptr)[listeners]
    order = degrees.argsort(kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(degrees[order])) + 1):
        degree = int(degrees[group].max(initial=0))
        for rows in blocks(len(group), degree):
            block = listeners[group[rows]]
            links = by_listener.indptr[block, None] + np.arange(degree)
            yield block, by_listener.data[links], by_listener.indices[links]


def _radius(network: Network, state: Bits, free: Flags) -> int:
    integers, signs = network._integers, 2.0 * state - 1
    fields = integers.fields(integers.sums(state[None]))[0]
    # A field that rounding might turn into a tie does not count as exceeding anything.
    rounding = 2 * integers.rule.margins + ROUNDING * (np.abs(fields) + np.abs(network.thresholds))
    margins = (signs * fields - rounding) * network.divisor
    if (margins[free] <= 0).any():
        return 0
    changes = signs * free * (1 - network._coding.low)
    radius, level = int(free.sum()), 0.0
    for listeners, weights, senders in _incoming_blocks(network, free):
        harms = weights * changes[senders]  # what each wrong sender takes from the margin
        harms *= signs[listeners, None]
        # For any level, the k largest harms add up to at most k times the level plus everything
        # above the level. That bound spares most rows from being sorted.
        excess = harms - level
        bounds = radius * level + np.maximum(excess, 0, out=excess).sum(axis=1)
        doubtful = bounds >= margins[listeners]
        largest = np.sort(harms[doubtful].clip(0), axis=1)[:, ::-1][:, :radius]
        too_much = largest.cumsum(axis=1) >= margins[listeners[doubtful], None]
        if too_much.any():
            radius = int(too_much.any(axis=0).argmax())
            level = float(largest[too_much[:, radius].argmax(), radius])
        if not radius:
            break
    return radius
