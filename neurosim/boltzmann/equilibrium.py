"""Boltzmann's law by enumeration, and how far a sample is from it."""

import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats
from neurosim.discrete.seeds import resolve_seed
from neurosim.model.clocks import POISSON, Synchronous
from neurosim.model.links import Links
from neurosim.model.network import Network, NeuronsLike, check_network
from neurosim.model.states import StateLike
from neurosim.studies.sampling.sample import Sample, check_window, sample
from neurosim.studies.sampling.state_space import StateSpace

_NOISES_OF_BIAS = 3


def check_warm(temperature: object) -> float:
    return checks.number("the temperature of Boltzmann's law", temperature, positive=True)


def listed_space(network: Network, free: Flags, starts: Bits) -> StateSpace:
    space = StateSpace(network, free, starts)
    space.check_listable("Clamp some, or estimate means and correlations with ns.sample")
    return space


def exponents(energies: Floats, temperature: float) -> Floats:
    """-E / T, from the lowest energy of each row, so that however cold it is one of them is 0."""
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
    """The probability of each state, in proportion to exp(-E / T), for up to 20 free neurons.

    It is indexed like `Sample.frequencies`. Clamped neurons take their values from `start`;
    several starts give the mean of their laws. Only a strict network follows it.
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
    """The total variation between a sample and Boltzmann's law, from 0 to 1.

    It is the share of time that was spent in the wrong states. Noise alone keeps it above 0.
    """
    heat = check_warm(checks.instance("sample", sample, Sample, "ns.sample(network)").temperature)
    return float(np.abs(sample.frequencies.to_numpy() - _law(sample.space, heat)).sum() / 2)


def bias(
    network: Network,
    *,
    delay: Any = 0,
    synchrony: Any = 0,
    temperature: float = 1,
    until: float = 1000,
    burn_in: float | None = None,
    seed: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The distance from Boltzmann's law for each delay and synchrony, beside what noise explains.

    Columns: delay, synchrony, distance, floor, noise, biased, seed. `floor` is the distance of an
    equally long sample with neither, and `noise` the distance that a row's own standard errors lead
    one to expect. A row is `biased` if its distance is over the floor by three times its noise.

    Parameters
    ----------
    delay : number, `Exponential` or `Uniform`, or a list of them
    synchrony : number from 0 to 1, or a list of them
        0 is the Poisson clock, and p is `Synchronous(p)`. That runs 1 / p times as long, so that
        every row has as many wakes.
    temperature, until, burn_in, seed, **options
        For `sample`, which also takes `runs`, `clamp`, `start` and `jobs`.
    """
    free = check_network(network)._free_of(options.get("clamp", ()))
    if not network.strict:
        raise ValueError(
            "bias needs a strict network: any other departs from Boltzmann's law even without "
            "delay. Measure that with distance(ns.sample(...))"
        )
    listed_space(network, free, np.zeros((1, network.size), np.int8))  # refuse before any work
    if taken := {"clock", "links"} & set(options):
        raise TypeError(
            f"bias sets the clock and links from synchrony and delay; got {min(taken)}=... "
            "For any others, use distance(ns.sample(...))"
        )
    if np.ndim(delay) > 1:
        raise ValueError(
            f"delay must be a number or a distribution, or a list of them; got shape "
            f"{np.shape(delay)}. For a matrix of delays, use distance(ns.sample(...))"
        )
    all_links = [Links(each) for each in (delay if np.iterable(delay) else [delay])]
    shares = np.atleast_1d(checks.number_or_list("synchrony", synchrony, least=0, most=1)).tolist()
    (begin, end), root = check_window(burn_in, until), resolve_seed(seed)
    options |= {"temperature": check_warm(temperature), "seed": root}

    def measure(links: Links, share: float) -> tuple[float, float]:
        clock, rate = (Synchronous(share), share) if share else (POISSON, 1.0)
        window: dict[str, Any] = {"burn_in": begin / rate, "until": end / rate}
        found = sample(network, clock=clock, links=links, **(options | window))
        # A normal error is on average sqrt(2 / pi) of its standard deviation.
        return distance(found), math.sqrt(2 / math.pi) * found.frequency_errors.sum() / 2

    plain, rows = measure(Links(), 0), []
    for links, share in product(all_links, shares):
        far, noise = measure(links, share) if share or links != Links() else plain
        is_biased = far > plain[0] + _NOISES_OF_BIAS * noise
        rows.append((links.delay, share, far, plain[0], noise, is_biased, root))
    names = ["delay", "synchrony", "distance", "floor", "noise", "biased", "seed"]
    return pd.DataFrame(rows, columns=names)
