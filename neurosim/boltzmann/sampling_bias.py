"""How far imperfect timing moves a sample from its equilibrium on fresh news."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from neurosim._support import checks
from neurosim.boltzmann.equilibrium import check_warm, distance
from neurosim.discrete.seeds import resolve_seed
from neurosim.model.clocks import POISSON, Synchronous
from neurosim.model.links import INSTANT, AnyLinks, Links, check_links
from neurosim.model.network import Network, check_network
from neurosim.model.neurons import Graded
from neurosim.studies.sampling.averaging import PIECES, check_window
from neurosim.studies.sampling.convergence import NotConvergedError, converge, measure, scouts_of
from neurosim.studies.sampling.observables import Observables
from neurosim.studies.sampling.sample import Sample, first_window, prepare_runs

_NOISES_OF_BIAS = 3
_OPTIONS_OF_BIAS = ("neurons", "runs", "clamp", "start", "jobs")
_ROUNDING = 1e-9  # a difference below this share of a mean is no bias

# Along with the energy, these are compared if the user names no observables.
_USUAL_OBSERVABLES: Observables = {
    "magnetisation": lambda states: states.mean(axis=1),
    "squared_magnetisation": lambda states: states.mean(axis=1) ** 2,
}


def bias(
    network: Network,
    *,
    delay: Any = 0,
    synchrony: Any = 0,
    links: Any = None,
    observe: Observables | None = None,
    temperature: float = 1,
    until: float | None = None,
    burn_in: float | None = None,
    seed: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """How far delay and synchrony move a network from Boltzmann's law, beside what noise explains.

    This is the sampling bias of asynchronous Gibbs sampling, as a total variation distance. It has
    nothing to do with the bias of a neuron, which is minus its threshold.

    The law can be listed for up to 20 free neurons, if they are ordinary or `Metropolis`. In any
    other case, or if you give `observe`, the means of some observables are compared instead with
    those of a sample on fresh news. That can miss a bias which changes none of them.

    Parameters
    ----------
    network : Network
        It must be strict.
    delay : number, `Exponential` or `Uniform`, or a list of them
    synchrony : number from 0 to 1, or a list of them
        0 is the Poisson clock, and p is `Synchronous(p)`. That clock runs 1 / p times as long, so
        that a neuron wakes as often.
    links : `Links` or `Groups`, or a list of them, optional
        In place of `delay`, to study loss, groups, or news that is held back.
    observe : dict from names to functions, optional
        As for `sample`. If observables are needed and none are given, they are the energy, the
        magnetisation (the mean value of the neurons) and its square.
    temperature : number above 0
    until : number, optional
        By default each sample goes on until it is at equilibrium, whatever its start.
    burn_in, seed, **options
        As for `sample`. The options are `neurons`, `runs`, `clamp`, `start` and `jobs`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair of a `delay` and a `synchrony`, with its `distance` from the law.
        `floor` is the distance of an equally long sample with no delay or synchrony. `noise` is the
        distance that the row's standard errors would cause alone. A row is `biased` if its distance
        is above the floor by more than three times its noise. `seed` repeats the table.
        `runs_agree` is False if your own `until` was too short, and the row then tells nothing.

        If observables are compared, `observable` names the one that differs most clearly. Its
        `distance` is that between its `mean` and its `fresh_mean`, `noise` is the standard error of
        that distance, and `floor` is 0. The limit of three times the noise rises a little with the
        number of observables.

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
    _check_bias_question(network, options)
    column, settings = _link_settings(network, delay, links)
    shares = np.atleast_1d(checks.number_or_list("synchrony", synchrony, least=0, most=1)).tolist()
    root, options = resolve_seed(seed), options | {"temperature": check_warm(temperature)}

    fresh = prepare_runs(network, root, clock=POISSON, links=INSTANT, observe=observe, **options)
    if any(issubclass(cls, Graded) for cls in fresh.population.classes):
        raise ValueError(
            "bias needs a temperature above 0, and Graded neurons have no noise. "
            "To see what delay does to them, compare ns.sample(..., temperature=0, links=...)"
        )
    uses_law = not observe and fresh.space.is_listable and fresh.population.is_ordinary_when_cold
    options["observe"] = None if uses_law else observe or _USUAL_OBSERVABLES

    def sample_with(
        shown: Any, links: AnyLinks, share: float, window: tuple[float, float]
    ) -> Sample:
        clock, rate = (Synchronous(share), share) if share else (POISSON, 1.0)
        runs = prepare_runs(network, root, clock=clock, links=links, **options)
        begin, end = check_window(window[0] / rate, window[1] / rate)
        if until is not None:
            return Sample(root, runs, measure(runs, begin, end, scouts_of(runs, root)))
        try:
            return Sample(root, runs, converge(runs, begin, end, root))
        except NotConvergedError as error:
            setting = f"with {column}={shown} and synchrony={share:g}"
            raise NotConvergedError(f"{setting}, {error}") from None

    plain = sample_with(0.0 if links is None else INSTANT, INSTANT, 0, first_window(burn_in, until))
    floor_until, rows = _floors(plain), []
    for (shown, each), share in product(settings, shares):
        is_plain = not share and each == INSTANT
        found = plain if is_plain else sample_with(shown, each, share, (plain.burn_in, plain.until))
        if uses_law:
            verdict = _compare_with_law(found, floor_until(found.until * (share or 1)))
        else:
            verdict = _compare_observables(found, plain, with_energy=not observe)
        agree = plain.runs_agree and found.runs_agree
        rows.append(
            {column: shown, "synchrony": share, **verdict, "seed": root, "runs_agree": agree}
        )
    names = [column, "synchrony", "distance", "floor", "noise", "biased", "seed", "runs_agree"]
    names += [] if uses_law else ["observable", "mean", "fresh_mean"]
    return pd.DataFrame(rows, columns=names)


def _floors(plain: Sample) -> Callable[[float], float]:
    """The distance from the law of the plain sample, as a function of the time at which it ends."""

    @cache
    def floor_until(end: float) -> float:
        if math.isclose(end, plain.until):
            return distance(plain)
        longer = measure(plain._runs, max(plain.burn_in, end / 10), end)
        return distance(Sample(plain.seed, plain._runs, longer))

    return floor_until


def _compare_with_law(found: Sample, floor: float) -> dict[str, Any]:
    # The mean size of a normal error is sqrt(2 / pi) times its standard deviation.
    far, noise = distance(found), math.sqrt(2 / math.pi) * found.frequency_errors.sum() / 2
    is_biased = far > floor + _NOISES_OF_BIAS * noise
    return {"distance": far, "floor": floor, "noise": noise, "biased": is_biased}


def _compare_observables(found: Sample, plain: Sample, *, with_energy: bool) -> dict[str, Any]:
    def table_of(sample: Sample) -> pd.DataFrame:
        table = sample.summary()[["mean", "error"]]
        if with_energy:
            table.loc["energy"] = sample.energy, sample.energy_error
        return table

    own, fresh = table_of(found), table_of(plain)
    gaps, noises = (own["mean"] - fresh["mean"]).abs(), np.hypot(own["error"], fresh["error"])
    scores = (gaps / (noises + _ROUNDING * fresh["mean"].abs())).fillna(0)
    name = scores.idxmax()
    # Student's t with Bonferroni's correction, so that more observables bring no more false alarms.
    limit = -special.stdtrit(PIECES - 1, special.ndtr(-_NOISES_OF_BIAS) / len(scores))
    return {
        "distance": gaps[name],
        "floor": 0.0,
        "noise": pd.Series(noises)[name],
        "biased": scores[name] > limit,
        "observable": name,
        "mean": own["mean"][name],
        "fresh_mean": fresh["mean"][name],
    }


def _link_settings(
    network: Network, delay: Any, links: Any
) -> tuple[str, list[tuple[Any, AnyLinks]]]:
    """The name of the table's first column, and for each setting its entry there and its links."""
    if np.ndim(delay) > 1:
        raise ValueError(
            f"delay must be a number or a distribution, or a list of them; got shape "
            f"{np.shape(delay)}. For a matrix of delays, use links=ns.Links(delay=...)"
        )
    delayed = [Links(each) for each in (delay if np.iterable(delay) else [delay])]
    if links is None:
        return "delay", [(each.delay, each) for each in delayed]
    if delayed != [INSTANT]:
        raise TypeError("bias takes delay or links, but not both. Put the delay into the links")
    listed = links if np.iterable(links) else [links]
    return "links", [(each, check_links(each, network)) for each in listed]


def _check_bias_question(network: Network, options: dict[str, Any]) -> None:
    """Refuse what `bias` cannot answer, before any work is done."""
    if not check_network(network).strict:
        raise ValueError(
            "bias needs a strict network: any other departs from Boltzmann's law even without "
            "delay. Measure that with distance(ns.sample(...))"
        )
    if "clock" in options:
        raise TypeError(
            "bias sets the clock from synchrony; got clock=... "
            "For any other clock, use distance(ns.sample(...))"
        )
    if "pathways" in options:
        raise TypeError(
            "bias takes no pathways: they move a network from Boltzmann's law even without delay. "
            "Measure that with distance(ns.sample(...))"
        )
    if unknown := set(options) - set(_OPTIONS_OF_BIAS):
        raise TypeError(f"bias() got an unexpected keyword argument {min(unknown)!r}")
