"""Scouts: extra runs from scattered starts, which check a sample but do not count in it.

Runs that share a start can all stay in one well and agree. Random starts can all miss a well that
is deep but narrow. So the scouts start at the extremes, at random, and in the deepest minima that
a short search finds.
"""

import numpy as np

from neurosim._support.arrays import Flags, Ints
from neurosim.discrete import seeds
from neurosim.discrete.ticks import to_tick
from neurosim.model.clocks import Sweep
from neurosim.model.links import INSTANT
from neurosim.model.network import Network
from neurosim.model.pathways import Pathway
from neurosim.model.population import ORDINARY
from neurosim.studies.ends import distinct_rows
from neurosim.studies.plan import Plan
from neurosim.studies.sampling.state_space import StateSpace

_FEWEST_SCOUTS, _RUNS_PER_SCOUT = 8, 4  # with more runs, one stuck scout would be lost among them
_MINIMA = 4  # of every eight scouts, these start in a minimum
_GUESSES, _DESCENT_SWEEPS = 16, 8  # the search makes this many guesses of each kind


def plan_scouts(plan: Plan, space: StateSpace, seed: int) -> Plan:
    """The scouts for each setting of the clamped neurons. They follow the model of `plan`."""
    network, runs = plan.network, len(plan.seeds)
    search_seed, scout_seed = map(int, seeds.derive(seed, runs + 2)[runs:])
    search_seeds = seeds.derive(search_seed, 3 * _GUESSES)
    guesses = _guesses(network, search_seeds[:_GUESSES])
    extremes = np.array([[False], [True]]).repeat(network.size, axis=1)
    tosses = seeds.tosses(seeds.streams(search_seeds[-2:]).start, network.size) == 1

    starts, run_counts = [], np.bincount(np.broadcast_to(space.blocks, runs))
    for setting, count in zip(space.settings, run_counts, strict=True):
        clamped_bits = network._coding.nearest_bits(setting[None]) == 1
        minima = _deepest_minima(plan, np.where(space.free, guesses, clamped_bits), search_seeds)
        scattered = np.where(space.free, np.vstack([extremes, tosses, minima]), clamped_bits)
        if setting.dtype == float:  # graded neurons may be clamped between low and high
            scattered = np.where(space.free, network._coding.values(scattered), setting)
        scouts = max(_FEWEST_SCOUTS, count // _RUNS_PER_SCOUT)
        starts.append(scattered[np.arange(scouts) % len(scattered)])
    rows = np.vstack(starts)
    return plan._replace(start=rows, seeds=seeds.derive(scout_seed, len(rows)))


def _guesses(network: Network, guess_seeds: Ints) -> Flags:
    """States from which to look for minima, three for each seed.

    One is random, with its own share of high neurons. Another follows the signs of one neuron's
    weights, which point to the patterns that were stored. The third is the mirror image of that.
    """
    count, size, streams = len(guess_seeds), network.size, seeds.streams(guess_seeds)
    shares = (np.arange(count)[:, None] + 0.5) / count
    scattered = seeds.uniforms(streams.start, size) < shares
    leaders = np.resize(seeds.shuffles(streams.clock[:1], size), (count, 1)) == np.arange(size)
    followers = leaders | (network.field(leaders) > network.field(np.zeros(size, bool)))
    return np.vstack([scattered, followers, ~followers])


def _deepest_minima(plan: Plan, guesses: Flags, guess_seeds: Ints) -> Flags:
    """The lowest of the different states in which descent from the guesses ends.

    The descent uses ordinary neurons and fresh news, because other models may never settle.
    """
    model = plan.options | {"clock": Sweep(shuffle=True), "links": INSTANT, "temperature": 0.0}
    pathways = tuple(Pathway(pathway.weights) for pathway in plan.options["pathways"])
    model |= {"neurons": ORDINARY, "pathways": pathways}
    descent, parts = Plan(plan.network, guesses, model, guess_seeds), []
    for engine in map(descent.engine, descent.batches(np.arange(len(guesses)))):
        descent.advance_all(engine, to_tick(_DESCENT_SWEEPS))
        parts.append(engine.states == 1)
    ends = np.vstack(parts)
    ends = ends[distinct_rows(np.packbits(ends, axis=1))[0]]
    return np.resize(
        ends[np.argsort(plan.network.energy(ends), kind="stable")], (_MINIMA, ends.shape[1])
    )
