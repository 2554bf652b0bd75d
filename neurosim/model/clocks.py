"""Clocks say who wakes when. Nobody wakes at t = 0."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Ints
from neurosim.discrete import timetables
from neurosim.discrete.seeds import Streams, uniforms
from neurosim.discrete.ticks import (
    MAX_TIME,
    SHORTEST_TIME,
    TICKS_PER_UNIT,
    duration,
    to_tick,
    to_ticks,
    to_time,
)
from neurosim.discrete.timetables import Timetable
from neurosim.model import distributions
from neurosim.model.network import Network
from neurosim.model.selections import NeuronName, neuron_list
from neurosim.model.setting import Setting, added_later

MAX_TOTAL_RATE = 1e8  # beyond it, rounding the gaps to ticks would begin to slow the clock


class Clock(Setting):
    """One of `Poisson`, `Periodic`, `Synchronous`, `Sweep`, `Order` and `Renewal`."""

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        raise TypeError("use one of the clocks, such as ns.Poisson() or ns.Synchronous()")


class Poisson(Clock):
    """Each neuron wakes at independent random times: asynchronous updates in continuous time.

    The waits are exponential, and two neurons never wake at once.

    Parameters
    ----------
    rate : number, (N,) array or Series
        The mean number of wakes of a neuron in one unit of time. At 0, a neuron never wakes.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.simulate(rivals, "++", clock=ns.Poisson([1, 0])).state.tolist()
    [-1, 1]
    """

    rate: ArrayLike = 1.0
    _per_neuron = ("rate",)

    def __post_init__(self) -> None:
        self._store(rate=checks.number_or_list("rate", self.rate, least=0, most=MAX_TOTAL_RATE))

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        rates = checks.per_neuron("rate", self.rate, network.size)
        if rates.sum() > MAX_TOTAL_RATE:
            raise ValueError(
                f"the rates of all neurons must add up to at most {MAX_TOTAL_RATE:g}; "
                f"got {rates.sum():g}. Choose a shorter unit of time"
            )
        if not rates.any():
            return timetables.Rounds.empty()
        return timetables.PoissonTimes(rates, streams.clock)


class Periodic(Clock):
    """Each neuron wakes at the positive times `phase + k * period`, for k = 0, 1, 2, ...

    Parameters
    ----------
    period : number, (N,) array or Series
    phase : "random", number, (N,) array or Series
        A random phase is drawn once for each neuron, uniformly over its period.
    jitter : number below 1
        Each wait is multiplied by a random number from 1 - jitter to 1 + jitter.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.simulate(rivals, "++", clock=ns.Periodic(phase=[0.75, 0.25])).flips["time"].tolist()
    [0.25]
    """

    period: ArrayLike = 1.0
    phase: ArrayLike | str = "random"
    jitter: float = 0.0
    _per_neuron = ("period", "phase")

    def __post_init__(self) -> None:
        self._store(
            period=checks.number_or_list("period", self.period, least=SHORTEST_TIME, most=MAX_TIME),
            phase=checks.choice("phase, unless it is a number,", self.phase, ["random"])
            if isinstance(self.phase, str)
            else checks.number_or_list("phase", self.phase, least=-MAX_TIME, most=MAX_TIME),
            jitter=checks.number("jitter", self.jitter, least=0),
        )
        if self.jitter >= 1:
            raise ValueError(
                f"jitter must be below 1, so that waits stay positive; got {self.jitter}"
            )

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        periods = to_ticks(checks.per_neuron("period", self.period, network.size))
        if isinstance(self.phase, str):
            shares = uniforms(streams.phases, network.size)
            phases = np.minimum(np.ceil(shares * periods).astype(np.int64), periods)
            return timetables.PeriodicTimes(periods, phases, 0, self.jitter, streams.clock)
        times = checks.per_neuron("phase", self.phase, network.size)
        ticks = to_ticks(np.abs(times))
        phases = np.tile(np.where(times < 0, -ticks % periods, ticks), (len(streams.clock), 1))
        steady = max(0, int((phases[0] - periods).max()))
        return timetables.PeriodicTimes(periods, phases, steady, self.jitter, streams.clock)


class Synchronous(Clock):
    """All neurons wake together at t = 1, 2, ...: parallel updates, or Little's model.

    Parameters
    ----------
    probability : number from 0 to 1
        The probability that a neuron takes part in a step.

    Examples
    --------
    >>> ns.simulate(ns.Network([[0, -1], [-1, 0]]), "++", clock=ns.Synchronous()).verdict
    'cycle of period 2'
    """

    probability: float = 1.0

    def __post_init__(self) -> None:
        self._store(probability=checks.number("probability", self.probability, least=0, most=1))

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        if self.probability == 0:
            return timetables.Rounds.empty()
        ticks, neurons = np.full(network.size, TICKS_PER_UNIT), np.arange(network.size)
        if self.probability == 1:
            return timetables.Rounds(ticks, neurons)
        return timetables.ThinnedRounds(ticks, neurons, streams.clock, self.probability)


class Sweep(Clock):
    """The neurons wake one after another, each once in a unit of time: sequential updates.

    The k-th neuron, counted from 1, wakes at k/N.

    Parameters
    ----------
    shuffle : bool
        Draw a new order for every unit of time.

    Examples
    --------
    >>> ns.simulate(ns.Network([[0, -1], [-1, 0]]), "++", clock=ns.Sweep()).time
    0.5
    """

    shuffle: bool = False

    def __post_init__(self) -> None:
        self._store(shuffle=checks.flag("shuffle", self.shuffle))

    @staticmethod
    def _phases(size: int) -> Ints:
        """The ticks of the wakes in the first unit of time."""
        return to_ticks(np.arange(1, size + 1) / size)

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        neurons, ticks = np.arange(network.size), self._phases(network.size)
        if self.shuffle and network.size > 1:
            return timetables.ShuffledRounds(ticks, neurons, streams.clock)
        return timetables.Rounds(ticks, neurons)


class Order(Clock):
    """A given update schedule: exactly these neurons wake, at these times.

    Parameters
    ----------
    neurons : neurons
        By number or label. A neuron may be listed many times.
    times : array, optional
        A time for each wake; by default 1, 2, ... Neurons with equal times wake together.
    repeat : bool
        Play the list again and again.
    lead_in : float
        With `repeat`, the wakes up to and including this time are played only once.
    period : float, optional
        With `repeat`, the time from one repetition to the next. By default it is the time from
        `lead_in` to the last wake. A longer period adds a pause after the last wake.

    Examples
    --------
    >>> clock = ns.Order([2, 0, 1], repeat=True, lead_in=1, period=3)
    >>> three = ns.hebb(["-+-"])
    >>> run = ns.simulate(three, "---", clock=clock, until=6, stop_early=False, record="wakes")
    >>> run.wake_log["time"].tolist(), run.wake_log["neuron"].tolist()
    ([1.0, 2.0, 3.0, 5.0, 6.0], [2, 0, 1, 0, 1])
    """

    neurons: Iterable[NeuronName]
    times: ArrayLike | None = None
    repeat: bool = False
    lead_in: float = added_later(0.0)
    period: float | None = added_later(None)

    def __post_init__(self) -> None:
        listed = neuron_list("Order", self.neurons)
        neurons = listed if isinstance(listed, tuple) else tuple(listed.tolist())
        self._store(neurons=neurons, repeat=checks.flag("repeat", self.repeat))
        if self.times is not None:
            times = checks.numbers_within("times", self.times, least=SHORTEST_TIME, most=MAX_TIME)
            if times.shape != (len(neurons),):
                raise ValueError(
                    f"times must have a time for each of the {len(neurons)} wakes; "
                    f"got shape {times.shape}"
                )
            self._store(times=times)
        self._store(lead_in=duration("lead_in", self.lead_in))
        if self.period is not None:
            self._store(period=duration("period", self.period, least=SHORTEST_TIME))
        if self.lead_in or self.period:
            self._check_repetition()

    def _check_repetition(self) -> None:
        if not self.repeat:
            raise ValueError("lead_in and period say how an Order repeats; pass repeat=True too")
        last = int(self._ticks().max(initial=0))
        if (length := last - to_tick(self.lead_in)) <= 0:
            raise ValueError(
                f"Order has no wake to repeat after lead_in={self.lead_in:g}; "
                f"its wakes end at t = {to_time(last):g}"
            )
        if self.period and to_tick(self.period) < length:
            raise ValueError(
                f"period must be at least {to_time(length):g}, the time from lead_in to the last "
                f"wake; got {self.period:g}"
            )

    def _ticks(self) -> Ints:
        count = len(tuple(self.neurons))
        return to_ticks(np.arange(1, count + 1) if self.times is None else self.times)

    def _lasting_neurons(self, network: Network) -> Ints:
        """The neurons that wake after the lead-in."""
        return network._sequence("Order", self.neurons)[self._ticks() > to_tick(self.lead_in)]

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        neurons = network._sequence("Order", self.neurons)
        if not neurons.size:
            return timetables.Rounds.empty(repeat=False)
        ticks = self._ticks()
        order = np.lexsort((neurons, ticks))
        ticks, neurons = ticks[order], neurons[order]
        twice = np.flatnonzero((np.diff(ticks) == 0) & (np.diff(neurons) == 0))
        if twice.size:
            raise ValueError(
                f"a neuron can wake only once in an instant; Order wakes neuron "
                f"{neurons[twice[0]]} twice at t = {ticks[twice[0]] / TICKS_PER_UNIT:g}"
            )
        period = to_tick(self.period) if self.period else None
        return timetables.Rounds(ticks, neurons, self.repeat, to_tick(self.lead_in), period)


class Renewal(Clock):
    """Each neuron's waits are independent draws from a distribution: a renewal process.

    Parameters
    ----------
    distribution : frozen `scipy.stats` distribution
        Of the waits, which cannot be negative. The first wait begins at t = 0.

    Examples
    --------
    >>> from scipy import stats
    >>> ns.Renewal(stats.gamma(4, scale=0.25))
    Renewal(gamma(4, scale=0.25))
    """

    distribution: Any

    def __post_init__(self) -> None:
        self._store(distribution=distributions.checked(self.distribution))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Renewal) and distributions.are_equal(
            self.distribution, other.distribution
        )

    def __hash__(self) -> int:
        return hash(Renewal)

    def __repr__(self) -> str:
        return f"Renewal({distributions.show(self.distribution)})"

    def _timetable(self, network: Network, streams: Streams) -> Timetable:
        return timetables.RenewalTimes(self.distribution.ppf, network.size, streams.clock)


POISSON = Poisson()
NAMED_CLOCKS = {  # those that the command and the lab offer
    "poisson": POISSON,
    "periodic": Periodic(),
    "sweep": Sweep(),
    "shuffled": Sweep(shuffle=True),
    "synchronous": Synchronous(),
}


def check_clock(clock: object, network: Network) -> Clock:
    checked = checks.instance("clock", clock, Clock, "ns.Poisson() or ns.Synchronous()")
    return checked._in_order(network.labels, network.size)
