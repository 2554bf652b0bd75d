"""Distances between points."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support.arrays import Flags, Floats
from neurosim.files.contents import Array
from neurosim.files.wording import option

EARTH_RADIUS = 6371.0088  # the mean, in kilometres


def offsets(points: Floats) -> Floats:
    """(n, n, axes): how far apart each pair is along each axis."""
    return np.abs(points[:, None] - points)


def euclidean(coordinates: ArrayLike) -> Floats:
    """The (n, n) straight-line distances, unrounded, between (n, axes) points."""
    return np.linalg.norm(offsets(np.asarray(coordinates, float)), axis=2)


def central_angles(latitudes: Floats, longitudes: Floats) -> Floats:
    """The angle between each pair of points on a sphere, by the haversine formula, in radians."""
    north, east = (
        np.sin((angles[:, None] - angles) / 2) ** 2 for angles in (latitudes, longitudes)
    )
    haversines = north + np.outer(np.cos(latitudes), np.cos(latitudes)) * east
    return 2 * np.arcsin(np.sqrt(haversines.clip(0, 1)))


def _great_circles(points: Floats) -> Floats:
    return EARTH_RADIUS * central_angles(*np.radians(points[:, ::-1]).T)


class Metric(NamedTuple):
    distances: Callable[[Floats], Floats]  # of points whose x, or longitude, comes first
    description: str
    is_on_globe: bool = False


_GLOBE = Metric(_great_circles, "great-circle distances in km", is_on_globe=True)
METRICS = {
    "euclidean": Metric(euclidean, "flat, straight-line distances"),
    "manhattan": Metric(lambda points: offsets(points).sum(axis=2), "Manhattan distances"),
    "lat-lon": _GLOBE,
    "lon-lat": _GLOBE,
}
DEGREES = "latitudes lie within 90 degrees, and longitudes within 360"


def is_off_globe(points: Floats, metric: str | None) -> Flags:
    return np.abs(points) > ([90, 360] if metric == "lat-lon" else [360, 90])


def measured(points: Floats, metric: str | None, origin: str) -> Array:
    """The distances between points, which are given in a row each."""
    measure, hint, is_flat = METRICS[metric or "euclidean"], "", points.shape[1] == 2
    if measure.is_on_globe and (not is_flat or is_off_globe(points, metric).any()):
        raise ValueError(f"a place on the globe has two coordinates; {DEGREES}")
    if metric is None and is_flat and (np.abs(points) <= 180).all() and (points % 1).any():
        orders = [
            order for order in ("lat-lon", "lon-lat") if not is_off_globe(points, order).any()
        ]
        offers = " or ".join(option("metric", order) for order in orders)
        hint = f"If the coordinates are degrees, use {offers}." if orders else ""
    points = points[:, ::-1] if metric == "lat-lon" else points
    drawn = points[:, :2] if points.shape[1] > 1 else None
    origin = f"{origin}, with {measure.description}"
    return Array(measure.distances(points), origin, coordinates=drawn, hint=hint)
