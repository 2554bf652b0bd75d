"""Figures of runs, with matplotlib. They show results and compute no dynamics."""

from neurosim.plot.comparison import comparison
from neurosim.plot.gallery import gallery
from neurosim.plot.panels import energy, raster, state

__all__ = ["comparison", "energy", "gallery", "raster", "state"]
