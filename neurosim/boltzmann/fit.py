"""How well a machine's visible neurons show some patterns."""

import math

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags
from neurosim.boltzmann.equilibrium import check_warm, exponents, listed_space
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike, pattern_bits


def visible_rows(patterns: StateLike) -> Bits:
    """One or many patterns, flat or as pictures, as rows of bits."""
    bits = np.atleast_2d(pattern_bits("patterns", patterns)[0])
    return bits.reshape(len(bits), -1)


def check_inputs(network: Network, inputs: NeuronsLike, visible: int) -> Flags:
    """The neurons that the free phase leaves free."""
    free = np.ones(network.size, bool)
    free[network._indices("inputs", inputs)] = False
    if not free[visible:].all() or not free[:visible].any():
        raise ValueError(
            f"inputs must be some of the {visible} visible neurons, and leave at least one as an "
            f"output; got {checks.show(inputs)}"
        )
    return free


class Fit:
    """The divergence from some rows of bits, for any weights on the neurons of `network`."""

    def __init__(self, network: Network, rows: Bits, free: Flags, temperature: float) -> None:
        self._hidden, self._temperature = network.size - rows.shape[1], temperature
        starts = np.pad(rows, ((0, 0), (0, self._hidden)))
        self._space = space = listed_space(network, free, starts)
        # Hidden neurons are the lowest bits of a state's number, so the states that show one
        # pattern come one after another.
        self._numbers = numbers = space.numbers(starts, np.arange(len(rows))) >> self._hidden
        self._listed = np.bincount(numbers)[numbers] / np.bincount(space.blocks)[space.blocks]

    def divergence(self, network: Network) -> float:
        logs = exponents(self._space.energies(network), self._temperature)
        logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
        shown = np.logaddexp.reduce(logs.reshape(-1, 1 << self._hidden)[self._numbers], axis=1)
        return max(0.0, float(np.mean(np.log(self._listed) - shown)) / math.log(2))


def divergence(
    network: Network, patterns: StateLike, *, inputs: NeuronsLike = (), temperature: float = 1
) -> float:
    """The Kullback-Leibler divergence of a machine from some patterns. Learning lowers it.

    It is 0 if, under Boltzmann's law, the visible neurons show each pattern as often as it is
    listed. It is found exactly, by listing every state of up to 20 free neurons.

    Parameters
    ----------
    network : Network
        Its first neurons are the visible ones, and the rest are hidden.
    patterns : a row per pattern, of -1/+1, 0/1 or bools
    inputs : visible neurons, by number or label
        If given, the other visible neurons are compared for each setting of the inputs, and the
        results are averaged. That is the conditional divergence.
    temperature : number above 0

    Returns
    -------
    float
        The divergence in bits.

    Examples
    --------
    A machine without weights can only guess the answer to XOR, which costs one bit.

    >>> blank = ns.Network(np.zeros((3, 3)))
    >>> round(ns.boltzmann.divergence(blank, ns.boltzmann.XOR, inputs=[0, 1]), 6)
    1.0
    """
    rows, size = visible_rows(patterns), check_network(network).size
    if rows.shape[1] > size:
        raise ValueError(f"patterns may have at most {size} values each; got {rows.shape[1]}")
    free = check_inputs(network, inputs, rows.shape[1])
    return Fit(network, rows, free, check_warm(temperature)).divergence(network)
