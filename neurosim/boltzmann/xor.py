"""The smallest problem that needs a hidden neuron."""

import numpy as np

from neurosim._support import checks
from neurosim.model.network import Network

XOR = checks.read_only(np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]))


def xor_network() -> Network:
    """Binary neurons x1, x2, xor and hidden, whose lowest energies are at the rows of `XOR`.

    The hidden neuron is x1 AND x2. With x1 and x2 clamped, plain descent computes their XOR.
    """
    weights = [[0, -3, 2, 6], [-3, 0, 2, 6], [2, 2, 0, -4], [6, 6, -4, 0]]
    return Network(weights, [1, 1, 1, 7], units="binary", labels=["x1", "x2", "xor", "hidden"])
