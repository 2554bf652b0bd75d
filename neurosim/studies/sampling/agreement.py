"""Whether runs agree: the split R-hat of Gelman and Rubin.

The window of each run is cut into equal blocks, and the average over a block counts as one draw.
Each half of a run counts as a chain. R-hat compares the variance of all draws with the variance
within chains. It is near 1 if every chain covers the same ground.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from neurosim._support.arrays import Flags, Floats, Ints

R_HAT_LIMIT = 1.1
MOST_BLOCKS = 32  # of one run
FALSE_ALARM_RATE = 1e-3  # of a whole sample, however many quantities it compares


class Chains(NamedTuple):
    """What R-hat needs to know about the chains, with a row for each group of them.

    A group is the runs that are clamped alike. The tables have a column for each quantity.
    """

    draws: int  # in each chain
    resolutions: Floats  # for each quantity, a scatter that is too small to matter
    groups: Ints
    counts: Ints  # of chains
    means: Floats
    squares: Floats  # the squared distances of the chains' means from `means`, added up
    variances: Floats  # the variances within the chains, added up

    @staticmethod
    def of_runs(blocks: Floats, groups: Ints, resolutions: Floats) -> "Chains":
        """From averages that are indexed by run, block and quantity, and the group of each run."""
        runs, count, width = blocks.shape
        halves = blocks.reshape(runs, 2, count // 2, width)
        means = halves.mean(axis=2).reshape(-1, width)
        variances = halves.var(axis=2, ddof=1).reshape(-1, width)
        ones = np.ones(2 * runs, np.int64)
        rows = groups.repeat(2), ones, means, np.zeros_like(means), variances
        return Chains(count // 2, resolutions, *rows)._pooled()

    def merge(self, other: "Chains") -> "Chains":
        """These chains and the other ones together."""
        rows: Any = map(np.concatenate, zip(self[2:], other[2:], strict=True))
        return Chains(self.draws, self.resolutions, *rows)._pooled()

    def _pooled(self) -> "Chains":
        """Join the rows that belong to the same group."""
        groups, places = np.unique(self.groups, return_inverse=True)
        members: Any = sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
        counts, weights = members @ self.counts, self.counts[:, None]
        means = members @ (weights * self.means) / counts[:, None]
        squares = members @ (self.squares + weights * np.square(self.means - means[places]))
        rows = groups, counts.astype(np.int64), means, squares, members @ self.variances
        return Chains(self.draws, self.resolutions, *rows)

    @property
    def r_hats(self) -> Floats:
        """Indexed by group and quantity. A quantity that is the same throughout has 1."""
        counts = self.counts[:, None]
        between, within = self.squares / (counts - 1), self.variances / counts
        excess = between - within / self.draws
        return np.sqrt(1 + excess / (within + np.square(self.resolutions)))

    @property
    def limits(self) -> Floats:
        """The largest R-hat that counts as agreement, with a row for each group.

        Among many quantities from few runs, chance alone takes some past the usual limit. The
        limit then rises by just enough (an F test, with Bonferroni's correction).
        """
        level, counts = 1 - FALSE_ALARM_RATE / self.means.size, self.counts[:, None]
        ratios = special.fdtri(counts - 1, counts * (self.draws - 1), level)
        return np.maximum(R_HAT_LIMIT, np.sqrt(1 + (ratios - 1) / self.draws))

    @property
    def disagreements(self) -> Flags:
        """For each quantity, whether the chains of any group disagree on it."""
        return np.any(self.r_hats > self.limits, axis=0)
