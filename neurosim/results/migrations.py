"""Settings that were saved in format version 1, brought up to the present one."""

from typing import Any

import numpy as np
from scipy import sparse

from neurosim.discrete.matrices import total_weights
from neurosim.model.population import ORDINARY
from neurosim.results.serial import Arrays, decode, encode

_MARGIN_OF_VERSION_1 = 1e-12  # of a neuron's total weight


def upgraded(facts: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The facts and arrays of a run or an ensemble of any version."""
    network, links = facts["network"], facts["links"]
    if "margins" in network or network["kind"] != "Network":
        return facts, arrays
    arrays = dict(arrays)
    # The saved frames were made with these margins, so the run keeps them.
    weights, thresholds = (decode(network[name], arrays) for name in ("weights", "thresholds"))
    sizes = total_weights(weights) / network["divisor"] + np.abs(thresholds)
    network = network | {"margins": encode(_MARGIN_OF_VERSION_1 * sizes, "network.margins", arrays)}

    # A delay on a neuron's link to itself had no effect, and is now refused.
    delay = decode(links["delay"], arrays)
    if (
        getattr(delay, "ndim", 0)
        and (ignored := delay.diagonal() * (weights.diagonal() != 0)).any()
    ):
        is_dense = isinstance(delay, np.ndarray)
        delay = delay - (np.diag(ignored) if is_dense else sparse.diags_array(ignored))
        links = links | {"delay": encode(delay, "links.delay", arrays)}
    added = {"neurons": encode(ORDINARY, "neurons", arrays), "pathways": []}
    return facts | added | {"network": network, "links": links}, arrays
