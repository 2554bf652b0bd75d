"""Cities, and the distances between points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support.arrays import Floats

EARTH_RADIUS = 6371.0088  # the mean, in kilometres


class Cities(NamedTuple):
    distances: Floats  # (n, n), from row to column, with a zero diagonal
    names: tuple[str, ...]
    coordinates: Floats | None  # (n, 2): x and y, for drawing


def offsets(points: Floats) -> Floats:
    """(n, n, axes): how far apart each pair is along each axis."""
    return np.abs(points[:, None] - points)


def euclidean(coordinates: ArrayLike) -> Floats:
    """The (n, n) straight-line distances, unrounded, between (n, axes) points."""
    return np.linalg.norm(offsets(np.asarray(coordinates, float)), axis=2)


def central_angles(latitudes: Floats, longitudes: Floats) -> Floats:
    """Between each pair of points on a sphere, all in radians, by the haversine formula."""
    north, east = (
        np.sin((angles[:, None] - angles) / 2) ** 2 for angles in (latitudes, longitudes)
    )
    haversines = north + np.outer(np.cos(latitudes), np.cos(latitudes)) * east
    return 2 * np.arcsin(np.sqrt(haversines.clip(0, 1)))
