"""Many patterns at a glance."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from neurosim.model.network import picture_shape
from neurosim.model.states import StateLike
from neurosim.plot.inputs import grey_levels
from neurosim.plot.panels import draw_levels

_MOST_PICTURES = 400


def gallery(
    rows: Mapping[str, StateLike],
    *,
    shape: Sequence[int] | None = None,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Draw a row of pictures for each named list of patterns or states.

    Parameters
    ----------
    rows : dict from name to a list of patterns
        At most 400 pictures in all. A single picture that has the `shape` needs no list. Real
        values, such as graded states or a hidden neuron's weights, are drawn in grey levels.
    shape : (rows, columns), optional
        The shape for flat states. By default it is that of the first row that holds pictures.
    limits : (low, high), optional
        The values that are white and black. By default each row has one scale for all its
        pictures: from -1 to 1, or from 0 to 1 if no value is negative, widened to fit its values.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> patterns = ns.example_patterns()
    >>> figure = ns.plot.gallery({"stored": patterns, "inverse": -patterns})
    >>> len(figure.axes)
    10
    >>> ns.plot.save(figure, "gallery.png")
    """
    if not isinstance(rows, Mapping) or not rows:
        raise TypeError("rows must be a dict from names to lists of patterns")
    lists = [np.atleast_2d(grey_levels(repr(name), row, limits)) for name, row in rows.items()]
    of_pictures = next((row.shape[1:] for row in lists if row.ndim == 3), None)
    shape = of_pictures if shape is None else picture_shape(shape)
    lists = [row[None] if row.shape == shape else row for row in lists]
    if (count := sum(map(len, lists))) > _MOST_PICTURES:
        raise ValueError(f"a gallery shows at most {_MOST_PICTURES} pictures; got {count}")
    columns = max(map(len, lists))
    side = min(1.5, 14 / columns)
    height = side * (min(2, max(0.5, shape[0] / shape[-1])) if shape else 1)
    figure = Figure(figsize=(1.2 + side * columns, 0.1 + height * len(lists)), layout="constrained")
    for name, pictures, axes in zip(
        rows, lists, figure.subplots(len(lists), columns, squeeze=False), strict=True
    ):
        for ax, picture in zip(axes, pictures, strict=False):
            draw_levels(picture, shape if picture.ndim == 1 else None, ax)
        for ax in axes[len(pictures) :]:
            ax.set_axis_off()
        axes[0].set_ylabel(
            textwrap.fill(str(name), 12), rotation=0, ha="right", va="center", parse_math=False
        )
    return figure
