"""Boltzmann's law by enumeration, and how far a sample is from it."""

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.sampling.sample import Sample
from neurosim.studies.sampling.state_space import StateSpace


def check_warm(temperature: object) -> float:
    return checks.number("the temperature of Boltzmann's law", temperature, positive=True)


def listed_space(network: Network, free: Flags, starts: Bits) -> StateSpace:
    space = StateSpace(network, free, starts)
    space.check_listable("Clamp some, or estimate means and correlations with ns.sample")
    return space


def exponents(energies: Floats, temperature: float) -> Floats:
    """-E / T, with E measured from the lowest energy of its row, so that exp cannot overflow."""
    with np.errstate(over="ignore"):
        return (energies.min(axis=1, keepdims=True) - energies) / temperature


def _law(space: StateSpace, temperature: float) -> Floats:
    weights = np.exp(exponents(space.energies(space.network), temperature))
    shares = np.bincount(space.blocks) / len(space.blocks)
    return (weights * (shares / weights.sum(axis=1))[:, None]).ravel()


def law(
    network: Network,
    *,
    temperature: float = 1,
    clamp: NeuronsLike = (),
    start: StateLike | None = None,
) -> "pd.Series[float]":
    """The probability of each state under Boltzmann's law, in proportion to exp(-E / T).

    This is the Boltzmann or Gibbs distribution, found by listing every state of up to 20 free
    neurons. Only a strict network follows it.

    Parameters
    ----------
    network : Network
    temperature : number above 0
    clamp : neurons, by number or label
        They keep their values from `start`, which must then be given.
    start : one state or several, optional
        Several starts give the mean of their laws.

    Returns
    -------
    pandas.Series
        The probabilities, indexed by state like `Sample.frequencies`.

    Examples
    --------
    >>> ns.boltzmann.law(ns.Network([[0, 1], [1, 0]])).round(2).to_dict()
    {'--': 0.44, '-+': 0.06, '+-': 0.06, '++': 0.44}
    """
    free, heat = check_network(network)._free_of(clamp), check_warm(temperature)
    if start is None and not free.all():
        raise ValueError(
            f"clamped neurons take their values from start; got clamp={checks.show(clamp)} and "
            "no start. Pass a state as start"
        )
    starts = network._rows("start", free if start is None else start)[0]
    space = listed_space(network, free, starts)
    return pd.Series(_law(space, heat), space.index, name="probability")


def distance(sample: Sample) -> float:
    """The total variation distance between a sample and Boltzmann's law.

    It is the share of time that the runs spent in the wrong states. Noise alone keeps it above 0.

    Parameters
    ----------
    sample : Sample
        Its temperature must be a number above 0.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> pair = ns.Network([[0, 1], [1, 0]])
    >>> round(ns.boltzmann.distance(ns.sample(pair, seed=0)), 1)
    0.0
    >>> round(ns.boltzmann.distance(ns.sample(pair, clock=ns.Synchronous(), seed=0)), 1)
    0.4
    """
    heat = check_warm(checks.instance("sample", sample, Sample, "ns.sample(network)").temperature)
    return float(np.abs(sample.frequencies.to_numpy() - _law(sample._space, heat)).sum() / 2)
