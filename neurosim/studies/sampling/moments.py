"""The mean and standard error of rows that come a few at a time."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from neurosim._support.arrays import Floats, Ints


class Moments(NamedTuple):
    """The count, mean and sum of squares of some rows.

    Rows may fall into groups that are meant to differ. Only scatter within a group counts as error.
    """

    rows: int = 0
    mean: Floats = np.zeros(())
    squares: Floats = np.zeros(())  # of the rows' distances from their group's mean, added up
    groups: int = 1

    @staticmethod
    def along_second_axis(values: Floats) -> "Moments":
        """The moments of each run, from values that are indexed by run and row."""
        count = values.shape[1]
        return Moments(count, values.mean(axis=1), values.var(axis=1) * count)

    def merge(self, other: "Moments", *, apart: bool = False) -> "Moments":
        """The moments of both sets of rows. With `apart`, the two sets are different groups.

        This is Chan's formula, which avoids the rounding errors of a plain sum of squares.
        """
        if not self.rows:
            return other
        rows, gap = self.rows + other.rows, other.mean - self.mean
        mean, squares = self.mean + gap * (other.rows / rows), self.squares + other.squares
        if apart:
            return Moments(rows, mean, squares, self.groups + other.groups)
        return Moments(rows, mean, squares + np.square(gap) * (self.rows * other.rows / rows))

    def pooled(self, labels: Ints) -> "Moments":
        """Pool the moments of runs, which lie along the first axis. Equal labels form a group."""
        _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
        means = self.mean.reshape(len(labels), -1)
        shares: Any = sparse.csr_array((1 / counts[groups], (groups, np.arange(len(labels)))))
        gaps = (means - (shares @ means)[groups]).reshape(self.mean.shape)
        squares = (self.squares + self.rows * np.square(gaps)).sum(axis=0)
        return Moments(self.rows * len(labels), self.mean.mean(axis=0), squares, len(counts))

    @property
    def variance(self) -> Floats:
        return self.squares / max(1, self.rows - self.groups)

    @property
    def error(self) -> Floats:
        return np.sqrt(self.squares / (self.rows * max(1, self.rows - self.groups)))


class Estimate(NamedTuple):
    """A mean and its standard error."""

    mean: Floats
    error: Floats


class BatchMeans(NamedTuple):
    """What the method of batch means needs to find a mean and its standard error.

    The error is found twice, and the larger one counts. Short pieces of runs are many, so their
    error is steady. Parts are whole runs, or the quarters of a single run. They are long, so their
    error also shows slow drift, and runs that are stuck in different places.
    """

    pieces: Moments = Moments()
    parts: Moments = Moments()

    def merge(self, other: "BatchMeans", *, apart: bool) -> "BatchMeans":
        pairs = zip(self, other, strict=True)
        return BatchMeans(*(mine.merge(theirs, apart=apart) for mine, theirs in pairs))

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.parts.mean, np.maximum(self.pieces.error, self.parts.error))
