"""The smallest problem that needs a hidden neuron."""

import numpy as np

from neurosim._support import checks
from neurosim.model.network import Network

XOR = checks.read_only(np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]))


def xor_network() -> Network:
    """A network that computes XOR with one hidden neuron, which stands for x1 AND x2.

    Its states of lowest energy show the rows of `XOR`. With x1 and x2 clamped, a run at
    temperature 0 ends with their XOR on the third neuron.

    Returns
    -------
    Network
        Four binary neurons, labelled x1, x2, xor and hidden.

    Examples
    --------
    >>> network = ns.boltzmann.xor_network()
    >>> network.format(ns.simulate(network, "1000", clamp=["x1", "x2"]).state)
    '1010'
    """
    weights = [[0, -3, 2, 6], [-3, 0, 2, 6], [2, 2, 0, -4], [6, 6, -4, 0]]
    return Network(weights, [1, 1, 1, 7], units="binary", labels=["x1", "x2", "xor", "hidden"])
