"""Further synapses, beside those of the network."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks, limits
from neurosim.discrete.matrices import LARGEST, freeze, square_matrix
from neurosim.model.links import INSTANT, AnyLinks, check_links
from neurosim.model.network import Network
from neurosim.model.setting import Setting


class Pathway(Setting):
    """A further set of synapses, with views and messages of its own, which adds to the field.

    The energy stays that of the network. `sequence` builds the classic pathway.

    Parameters
    ----------
    weights : (N, N) array, DataFrame or SciPy sparse matrix
        `weights[i, j]` is the weight from neuron j to neuron i. They need not be symmetric, and a
        neuron's link to itself is delayed like any other.
    links : Links or Groups
        How news travels on this pathway.

    Examples
    --------
    >>> echo = ns.Pathway([[-1]], ns.Links(delay=3))
    >>> ns.simulate(ns.Network([[0]]), "+", pathways=[echo], clock=ns.Synchronous()).period
    6.0
    """

    weights: "ArrayLike | sparse.sparray | sparse.spmatrix[Any]"
    links: AnyLinks = INSTANT
    _per_neuron = ("weights",)

    def __post_init__(self) -> None:
        given: Any = self.weights
        given = given if sparse.issparse(given) else checks.numeric_array("weights", given)
        weights = square_matrix("weights", given, -LARGEST, LARGEST)
        if given.dtype in (np.float16, np.float32):  # the margin for ties follows the precision
            weights = freeze(weights.astype(given.dtype))
        self._store(weights=weights, links=check_links(self.links))


Pathways = Pathway | Iterable[Pathway]


def check_pathways(pathways: Any, network: Network) -> tuple[Pathway, ...]:
    listed = tuple(pathways) if isinstance(pathways, Iterable) else (pathways,)
    limits.PATHWAYS.check(len(listed))
    for pathway in listed:
        checks.instance("each of pathways", pathway, Pathway, "ns.Pathway(weights)")
        if pathway.weights.shape[0] != network.size:
            raise ValueError(
                f"the weights of a pathway must be {network.size} x {network.size}, like the "
                f"network's; got shape {pathway.weights.shape}"
            )
    return tuple(pathway._in_order(network.labels, network.size) for pathway in listed)
