"""One cycle of Boltzmann learning: play the two phases, then update the weights.

The weights and the biases are held in one symmetric matrix, with the biases on its diagonal.
"""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.discrete import seeds
from neurosim.model.clocks import Clock
from neurosim.model.links import AnyLinks
from neurosim.model.network import Network
from neurosim.model.population import Neurons
from neurosim.model.temperature import Schedule
from neurosim.studies.plan import Plan
from neurosim.studies.sampling import time_averages


class Phases(NamedTuple):
    """How the runs of the clamped phase and of the free phase are played."""

    shown: Ints  # the pattern for each run, as bits
    inputs: Ints  # the neurons that stay clamped in the free phase
    noise: Floats  # the probability of changing a low bit of a pattern, and a high one
    starts_from_patterns: bool
    window: time_averages.Window
    neurons: Neurons
    clock: Clock
    links: AnyLinks
    temperature: float | Schedule

    def gaps(self, network: Network, seed: int) -> Floats:
        """The statistics of the clamped phase, minus those of the free phase."""
        (runs, visible), starts = self.shown.shape, self._starts(network.size, seed)
        run_seeds = seeds.derive(seed, 2 * runs).reshape(2, runs)
        clamped = self._statistics(network, starts[0], np.arange(visible), run_seeds[0])
        return clamped - self._statistics(network, starts[1], self.inputs, run_seeds[1])

    def _starts(self, size: int, seed: int) -> Flags:
        """Indexed by phase, run and neuron. Whatever no pattern sets is random."""
        streams, shown, (runs, visible) = seeds.streams([seed]), self.shown, self.shown.shape
        starts = seeds.tosses(streams.start, 2 * runs * size).reshape(2, runs, size) == 1
        draws = seeds.uniforms(streams.corruption, shown.size).reshape(shown.shape)
        starts[0, :, :visible] = shown != (draws < self.noise[shown])
        copied = np.arange(size) if self.starts_from_patterns else self.inputs
        starts[1][:, copied] = starts[0][:, copied]
        return starts

    def _statistics(self, network: Network, starts: Flags, clamp: Ints, run_seeds: Ints) -> Floats:
        """<s_i s_j> over the runs of one phase, with <s_i> on the diagonal."""
        model = {"clock": self.clock, "links": self.links, "temperature": self.temperature}
        options = model | {"neurons": self.neurons, "clamp": clamp}
        plan, runs = Plan(network, starts, options, run_seeds), len(run_seeds)
        totals = np.zeros((network.size, network.size))
        for engine in map(plan.engine, plan.batches(np.arange(runs))):
            average = time_averages.PooledProducts(engine)
            time_averages.follow(plan, engine, [average], self.window)
            totals += average.totals(self.window.length)
        return (totals + totals.T) / (2 * runs * self.window.length)


class Update(NamedTuple):
    """How the gaps between the phases change the weights and the biases."""

    learnable: Flags
    is_signed: bool
    rate: float
    halving: float
    decay: float

    def apply(self, matrix: Floats, gaps: Floats, cycle: int) -> Floats:
        """The matrix after this cycle. Cycles count from 1."""
        steps = (np.sign(gaps) if self.is_signed else gaps) * self.learnable
        rate = self.rate / (1 + (cycle - 1) / self.halving)
        return (1 - self.decay * self.learnable) * matrix + rate * steps
