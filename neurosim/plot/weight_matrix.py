"""A network's weights as a heat map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from neurosim._support import limits
from neurosim._support.arrays import Floats
from neurosim.model.network import Network, check_network
from neurosim.plot import look, palette
from neurosim.plot.inputs import captions, number_text

_MOST_CELLS = 256  # along a side, so that each is at least a pixel on a screen
_MOST_NAMED = 32
_SIGNED = LinearSegmentedColormap.from_list(
    "signed", [palette.ACCENT, "white", palette.COLOURS[0]], N=255
)


def weights(network: Network, *, ax: Axes | None = None) -> Axes:
    """Draw the weight matrix as a heat map: blue if positive, white if 0, and orange if negative.

    Row i holds the weights that neuron i listens with. They are written in the cells if they fit.
    Above 256 neurons, each cell stands for a block of the matrix and shows its strongest weight,
    so that the few links of a sparse network stay visible.

    Parameters
    ----------
    network : Network
        Of at most 4,096 neurons.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TooLargeError
        If there are more than 4,096 neurons.

    Examples
    --------
    >>> ax = ns.plot.weights(ns.Network([[0, 2], [2, 0]]))
    >>> ax.images[0].get_array().tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    check_network(network)._require_matrix("plot.weights")
    size = check_network(network).size
    limits.HEAT_MAP_NEURONS.check(size)
    block = -(-size // _MOST_CELLS)
    cells = _strongest_in_blocks(network.weights, block)
    names = captions("labels", network.labels, size) if size <= _MOST_NAMED else []
    longest = max(map(len, names), default=0)
    side = max(4.2, 1 + 0.17 * len(names)) + 0.07 * longest
    ax = look.prepare_axes(ax, (side + 1.6, side), framed=True)

    strongest, edge = np.abs(cells).max() or 1, block * len(cells) - 0.5
    scale: dict[str, Any] = {"cmap": _SIGNED, "vmin": -strongest, "vmax": strongest}
    image = ax.imshow(cells, extent=(-0.5, edge, edge, -0.5), interpolation="nearest", **scale)
    bar = ax.figure.colorbar(image, ax=ax, ticks=MaxNLocator(6, symmetric=True), shrink=0.8)
    pooled = f"strongest weight in each {block} x {block} block"
    bar.set_label("weight" if block == 1 else pooled, size="large")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    if names:
        ax.set_xticks(range(size), names, rotation=90 * (longest * size > 36), parse_math=False)
        ax.set_yticks(range(size), names, parse_math=False)
        _write_values(ax, cells, strongest)
    ax.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    ax.set(xlabel="from neuron", ylabel="to neuron")
    return ax


def _strongest_in_blocks(matrix: Any, block: int) -> Floats:
    """A band of rows at a time, so that a sparse matrix is never held in full."""
    size, bands = matrix.shape[0], []
    for start in range(0, size, block):
        band = matrix[start : start + block]
        band = np.pad(
            band.toarray() if isinstance(band, sparse.csr_array) else band,
            [(0, 0), (0, -size % block)],
        )
        blocks = band.T.reshape(-1, block * len(band))
        bands.append(blocks[np.arange(len(blocks)), np.abs(blocks).argmax(axis=1)])
    return np.array(bands)


def _write_values(ax: Axes, cells: Floats, strongest: float) -> None:
    texts = {cell: number_text(weight) for cell, weight in np.ndenumerate(cells)}
    letters = max(2, *map(len, texts.values()))
    font = min(12, 1.3 * min(look.size_in_points(ax)) / len(cells) / letters)
    if font >= 7:
        for (row, column), text in texts.items():
            ink = "white" if abs(cells[row, column]) > 0.75 * strongest else "black"
            ax.text(column, row, text, color=ink, size=font, ha="center", va="center")
