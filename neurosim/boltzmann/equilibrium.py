"""Boltzmann's law by enumeration, and how far a sample is from it."""

import math
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim._support.arrays import Bits, Flags, Floats
from neurosim.discrete.seeds import resolve_seed
from neurosim.model.clocks import POISSON, Synchronous
from neurosim.model.links import Links
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.studies.sampling.averaging import check_window
from neurosim.studies.sampling.convergence import NotConvergedError, converge, measure, scouts_of
from neurosim.studies.sampling.sample import Sample, first_window, prepare_runs
from neurosim.studies.sampling.state_space import StateSpace

_NOISES_OF_BIAS = 3
_OPTIONS_OF_BIAS = ("runs", "clamp", "start", "jobs")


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


def bias(
    network: Network,
    *,
    delay: Any = 0,
    synchrony: Any = 0,
    temperature: float = 1,
    until: float | None = None,
    burn_in: float | None = None,
    seed: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """How far delay and synchrony move a network from Boltzmann's law, beside what noise explains.

    This is the sampling bias of asynchronous Gibbs sampling, as a total variation distance. It has
    nothing to do with the bias of a neuron, which is minus its threshold.

    Parameters
    ----------
    network : Network
        It must be strict, and have at most 20 free neurons.
    delay : number, `Exponential` or `Uniform`, or a list of them
    synchrony : number from 0 to 1, or a list of them
        0 is the Poisson clock, and p is `Synchronous(p)`. That clock runs 1 / p times as long, so
        that a neuron wakes as often.
    temperature : number above 0
    until : number, optional
        By default each sample goes on until it is at equilibrium, whatever its start.
    burn_in, seed, **options
        As for `sample`. The options are `runs`, `clamp`, `start` and `jobs`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair of a `delay` and a `synchrony`, with its `distance` from the law.
        `floor` is the distance of an equally long sample with no delay or synchrony. `noise` is the
        distance that the row's standard errors would cause alone. A row is `biased` if its distance
        is above the floor by more than three times its noise. `seed` repeats the table.
        `runs_agree` is False if your own `until` was too short, and the row then tells nothing.

    Raises
    ------
    NotConvergedError
        If `until` is left out, and a sample does not reach equilibrium within its budget.

    Examples
    --------
    >>> table = ns.boltzmann.bias(ns.Network([[0, 1], [1, 0]]), delay=[0, 2], seed=0)
    >>> table["biased"].tolist()
    [False, True]
    """
    _check_bias_question(network, delay, options)
    all_links = [Links(each) for each in (delay if np.iterable(delay) else [delay])]
    shares = np.atleast_1d(checks.number_or_list("synchrony", synchrony, least=0, most=1)).tolist()
    root, options = resolve_seed(seed), options | {"temperature": check_warm(temperature)}

    def sample_with(links: Links, share: float, window: tuple[float, float]) -> Sample:
        clock, rate = (Synchronous(share), share) if share else (POISSON, 1.0)
        runs = prepare_runs(network, root, clock=clock, links=links, **options)
        begin, end = check_window(window[0] / rate, window[1] / rate)
        if until is not None:
            return Sample(root, runs, measure(runs, begin, end, scouts_of(runs, root)))
        try:
            return Sample(root, runs, converge(runs, begin, end, root))
        except NotConvergedError as error:
            setting = f"with delay={links.delay} and synchrony={share:g}"
            raise NotConvergedError(f"{setting}, {error}") from None

    plain = sample_with(Links(), 0, first_window(burn_in, until))

    @cache
    def floor_until(end: float) -> float:
        """A row that had to go on for longer than the plain sample needs a longer floor."""
        if math.isclose(end, plain.until):
            return distance(plain)
        longer = measure(plain._runs, max(plain.burn_in, end / 10), end)
        return distance(Sample(root, plain._runs, longer))

    rows = []
    for links, share in product(all_links, shares):
        is_plain = not share and links == Links()
        found = plain if is_plain else sample_with(links, share, (plain.burn_in, plain.until))
        far, floor = distance(found), floor_until(found.until * (share or 1))
        # The mean size of a normal error is sqrt(2 / pi) times its standard deviation.
        noise = math.sqrt(2 / math.pi) * found.frequency_errors.sum() / 2
        is_biased, agree = (
            far > floor + _NOISES_OF_BIAS * noise,
            plain.runs_agree and found.runs_agree,
        )
        rows.append((links.delay, share, far, floor, noise, is_biased, root, agree))
    names = ["delay", "synchrony", "distance", "floor", "noise", "biased", "seed", "runs_agree"]
    return pd.DataFrame(rows, columns=names)


def _check_bias_question(network: Network, delay: Any, options: dict[str, Any]) -> None:
    """Refuse what `bias` cannot answer, before any work is done."""
    free = check_network(network)._free_of(options.get("clamp", ()))
    if not network.strict:
        raise ValueError(
            "bias needs a strict network: any other departs from Boltzmann's law even without "
            "delay. Measure that with distance(ns.sample(...))"
        )
    listed_space(network, free, np.zeros((1, network.size), np.int8))
    if taken := {"clock", "links"} & set(options):
        raise TypeError(
            f"bias sets the clock and links from synchrony and delay; got {min(taken)}=... "
            "For any others, use distance(ns.sample(...))"
        )
    if unknown := set(options) - set(_OPTIONS_OF_BIAS):
        raise TypeError(f"bias() got an unexpected keyword argument {min(unknown)!r}")
    if np.ndim(delay) > 1:
        raise ValueError(
            f"delay must be a number or a distribution, or a list of them; got shape "
            f"{np.shape(delay)}. For a matrix of delays, use distance(ns.sample(...))"
        )
