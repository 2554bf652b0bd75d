"""Temperature: a number, or a schedule that changes it in steps."""

import math
import numbers
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import NEVER, Floats, Ints
from neurosim.discrete.matrices import LARGEST, ROUNDING
from neurosim.discrete.ticks import MAX_TIME, SHORTEST_TIME, duration, to_tick, to_ticks
from neurosim.model.setting import Setting

MAX_LEVELS = 10**7


class Levels(NamedTuple):
    """Each temperature holds from its tick to the next one's, and the last for good."""

    ticks: Ints
    temperatures: Floats

    def at(self, ticks: Ints) -> Floats:
        return self.temperatures[self.ticks.searchsorted(ticks, "right") - 1]

    def during(self, after: int, until: int) -> "Levels":
        """The levels that hold at some time in (`after`, `until`]."""
        first, last = self.ticks.searchsorted([after + 1, until], "right")
        return Levels(self.ticks[first - 1 : last], self.temperatures[first - 1 : last])

    def changed_after(self, tick: int, temperature: float) -> "Levels":
        kept = self.ticks <= tick
        return Levels(
            np.append(self.ticks[kept], tick + 1), np.append(self.temperatures[kept], temperature)
        )

    def cold_from(self) -> int:
        """The tick from which the temperature is 0 for good."""
        if self.temperatures[-1]:
            return NEVER
        warm = np.flatnonzero(self.temperatures)
        return int(self.ticks[warm[-1] + 1]) if warm.size else 0


class Schedule(Setting):
    """One of `Geometric`, `Linear` and `Steps`. Call it with times to get temperatures."""

    @cached_property
    def _levels(self) -> Levels:
        raise TypeError("use one of the schedules Geometric, Linear and Steps")

    def __call__(self, time: ArrayLike) -> Floats:
        return self._levels.at(
            to_ticks(checks.numbers_within("time", time, least=0, most=MAX_TIME))
        )


def _temperature(name: str, value: object, *, positive: bool = False) -> float:
    return checks.number(name, value, least=0, most=LARGEST, positive=positive)


def _check_length(count: float, every: float) -> None:
    if count > MAX_LEVELS or count * every > MAX_TIME:
        raise ValueError(
            f"a schedule may have {MAX_LEVELS:,} steps and last until t = {MAX_TIME:g}; "
            f"got {count:,.0f} steps of {every:g}. Take fewer or shorter steps"
        )


def _then_cold(temperatures: Floats, every: float) -> Levels:
    return Levels(np.arange(len(temperatures) + 1) * to_tick(every), np.append(temperatures, 0.0))


class Geometric(Schedule):
    """Geometric cooling: `start * factor ** floor(t / every)`, and 0 once that is below `stop`.

    Parameters
    ----------
    start : number
    factor : number below 1
    every : number
        The time between two steps.
    stop : number, optional
        By default `start / 1000`.

    Examples
    --------
    >>> ns.Geometric(8, 0.5, stop=2)([0, 1, 2, 3]).tolist()
    [8.0, 4.0, 2.0, 0.0]
    """

    start: float
    factor: float = 0.97
    every: float = 1.0
    stop: float | None = None

    def __post_init__(self) -> None:
        start = _temperature("start", self.start, positive=True)
        stop = start / 1000 if self.stop is None else self.stop
        self._store(
            start=start,
            factor=checks.number("factor", self.factor, positive=True),
            every=duration("every", self.every, least=SHORTEST_TIME),
            stop=_temperature("stop", stop, positive=True),
        )
        if self.factor >= 1:
            raise ValueError(
                f"factor must be below 1; got {self.factor}. "
                "For a constant temperature, pass a number"
            )
        _check_length(self._steps(), self.every)

    def _steps(self) -> int:
        assert self.stop is not None
        drop = math.log(self.stop) - math.log(self.start)
        return max(0, math.floor(drop / math.log(self.factor))) + 1

    @cached_property
    def _levels(self) -> Levels:
        assert self.stop is not None
        # Repeated multiplication rounds alike on every machine, which a power does not.
        factors = np.full(self._steps() + 1, self.factor)
        factors[0] = self.start
        temperatures = factors.cumprod()
        return _then_cold(temperatures[temperatures >= self.stop * (1 - ROUNDING)], self.every)


class Linear(Schedule):
    """Linear cooling: evenly spaced temperatures, and then 0.

    Parameters
    ----------
    start, stop : number
        The first and the last temperature.
    steps : int
        The number of temperatures.
    every : number
        The time for which each lasts.

    Examples
    --------
    >>> ns.Linear(3, 1, steps=3)([0, 1, 2, 3]).tolist()
    [3.0, 2.0, 1.0, 0.0]
    """

    start: float
    stop: float
    steps: int
    every: float = 1.0

    def __post_init__(self) -> None:
        self._store(
            start=_temperature("start", self.start),
            stop=_temperature("stop", self.stop),
            steps=checks.whole_number("steps", self.steps, least=1),
            every=duration("every", self.every, least=SHORTEST_TIME),
        )
        _check_length(self.steps, self.every)

    @cached_property
    def _levels(self) -> Levels:
        return _then_cold(np.linspace(self.start, self.stop, self.steps), self.every)


class Steps(Schedule):
    """Any schedule: each temperature holds from its time on, and the last one stays.

    Parameters
    ----------
    times : array
        They begin with 0, and rise.
    temperatures : array
        One for each time.

    Examples
    --------
    >>> ns.Steps([0, 5], [2, 0.5])([1, 5, 100]).tolist()
    [2.0, 0.5, 0.5]
    """

    times: ArrayLike
    temperatures: ArrayLike

    def __post_init__(self) -> None:
        times = checks.numbers_within("times", self.times, least=0, most=MAX_TIME)
        values = checks.numbers_within("temperatures", self.temperatures, least=0, most=LARGEST)
        if times.ndim != 1 or times.shape != values.shape or not times.size:
            raise ValueError(
                "times and temperatures must be flat lists of one length; "
                f"got shapes {times.shape} and {values.shape}"
            )
        if times[0] != 0 or (np.diff(to_ticks(times)) <= 0).any():
            raise ValueError(f"times must start at 0 and rise; got {checks.show(times.tolist())}")
        self._store(times=times, temperatures=values)

    @cached_property
    def _levels(self) -> Levels:
        return Levels(to_ticks(self.times), np.asarray(self.temperatures))


def check_temperature(temperature: object) -> float | Schedule:
    if isinstance(temperature, Schedule):
        return temperature
    if not isinstance(temperature, numbers.Real):
        raise TypeError(
            "temperature must be a number or a schedule (Geometric, Linear or Steps); "
            f"got {checks.show(temperature)}"
        )
    return _temperature("temperature", temperature)


def levels_of(temperature: float | Schedule) -> Levels:
    if isinstance(temperature, Schedule):
        return temperature._levels
    return Levels(np.zeros(1, np.int64), np.array([temperature]))
