"""Links say how news travels from a neuron to its listeners."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosim._support import checks, limits
from neurosim._support.arrays import Ints
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.matrices import Matrix, square_matrix
from neurosim.discrete.ticks import (
    MAX_TIME,
    SHORTEST_TIME,
    TICKS_PER_UNIT,
    delay_ticks,
    duration,
    to_tick,
)
from neurosim.kernels import Channel
from neurosim.model.network import Network
from neurosim.model.setting import Setting, added_later


class Exponential(Setting):
    """A delay drawn for each message, exponential with this mean.

    Parameters
    ----------
    mean : number

    Examples
    --------
    >>> ns.Links(delay=ns.Exponential(0.5))
    Links(delay=Exponential(mean=0.5))
    """

    mean: float

    def __post_init__(self) -> None:
        self._store(mean=duration("mean", self.mean))


class Uniform(Setting):
    """A delay drawn for each message, uniform from `low` to `high`.

    Parameters
    ----------
    low, high : number

    Examples
    --------
    >>> ns.Links(delay=ns.Uniform(0, 2))
    Links(delay=Uniform(low=0, high=2))
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        low = duration("low", self.low)
        self._store(low=low, high=duration("high", self.high, least=low))


class Links(Setting):
    """How news travels. A message carries its sender's value, and all views start true.

    Parameters
    ----------
    delay : number, (N, N) dense or sparse matrix, `Exponential` or `Uniform`
        One delay for all links, `delay[i, j]` for the link from j to i, or a random delay for each
        message. A message that arrives after a newer one on its link is discarded.
    loss : number from 0 to 1
        The probability that a message never arrives.
    announce : "change" or "wake"
        Send after each flip, or after every wake. The second repairs the damage of lost messages.
    every : number, optional
        Hold news back until the next multiple of this time, and then send only the latest value.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.simulate(rivals, "++", links=ns.Links(loss=1)).outcome
    'stale'
    """

    delay: "ArrayLike | sparse.sparray | sparse.spmatrix[Any] | Exponential | Uniform" = 0.0
    loss: float = 0.0
    announce: str = "change"
    every: float | None = added_later(None)
    _per_neuron = ("delay",)

    def __post_init__(self) -> None:
        if self.delay is None or np.isscalar(self.delay):
            self._store(delay=duration("delay", self.delay))
        elif not isinstance(self.delay, Exponential | Uniform):
            self._store(delay=_delay_matrix(self.delay))
        self._store(
            loss=checks.number("loss", self.loss, least=0, most=1),
            announce=checks.choice("announce", self.announce, ["change", "wake"]),
            every=None
            if self.every is None
            else duration("every", self.every, least=SHORTEST_TIME),
        )

    def _channel(self, integers: IntegerNetwork) -> Channel:
        """These links in ticks, for the wiring of one network."""
        delay: Any = self.delay
        common, by_link, spread = 0, np.empty(0, np.int64), 0.0
        if isinstance(delay, float):
            common = int(delay_ticks(delay)) if delay else 0
        elif isinstance(delay, Exponential):
            spread = delay.mean * TICKS_PER_UNIT
        elif isinstance(delay, Uniform):
            common, longest = delay_ticks([delay.low, delay.high]).tolist()
            spread = float(longest - common)
        else:
            common, by_link = _link_delays(delay, integers)
        if spread:
            limits.TIMED_LINKS.check(len(integers.wiring.weights))
        exponential, every_wake = isinstance(delay, Exponential), self.announce == "wake"
        every = to_tick(self.every or 0)
        return Channel(common, by_link, spread, exponential, self.loss, every_wake, every)


INSTANT = Links()


class Groups(Setting):
    """A network that is split over chips or threads: one kind of link inside, another between.

    It goes wherever `Links` does.

    Parameters
    ----------
    groups : (N,) array or Series
        The group of each neuron, as a whole number or a name.
    inside, between : Links
        For the links whose two ends are in the same group, and for all other links.

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> chips = ns.Groups([0, 1], between=ns.Links(every=5))
    >>> ns.simulate(rivals, "++", clock=ns.Sweep(), links=chips).period
    10.0
    """

    groups: ArrayLike
    inside: Links = INSTANT
    between: Links = INSTANT
    _per_neuron = ("groups",)

    def __post_init__(self) -> None:
        groups = np.array(self.groups)
        if groups.dtype == object and all(isinstance(name, str) for name in groups.flat):
            groups = groups.astype(str)
        if groups.dtype.kind == "f" and (groups == np.rint(groups)).all():
            groups = groups.astype(np.int64)
        if not groups.ndim or groups.dtype.kind not in "biuU":
            raise TypeError(
                "groups must give a whole number or a name for each neuron, such as "
                f"np.arange(N) * 4 // N; got {checks.show(self.groups)}"
            )
        self._store(groups=checks.read_only(groups.ravel()))
        for name in ("inside", "between"):
            checks.instance(name, getattr(self, name), Links, "ns.Links(delay=0.5)")

    def _numbers(self, size: int) -> Ints:
        """The group of each neuron, counted from 0."""
        if (count := np.size(self.groups)) != size:
            raise ValueError(
                f"groups must name a group for each of the {size} neurons; got {count}"
            )
        return np.unique(self.groups, return_inverse=True)[1]


AnyLinks = Links | Groups


def check_links(links: object, network: Network | None = None) -> AnyLinks:
    """With a network, labelled values are also put in the order of its neurons."""
    if not isinstance(links, Groups):
        links = checks.instance("links", links, Links, "ns.Links(delay=0.5)")
    return links._in_order(network.labels, network.size) if network else links


def _delay_matrix(given: Any) -> Matrix:
    if sparse.issparse(given):
        given = sparse.coo_array(cast(Any, given), copy=True)
        given.data = checks.widened(given.data)
    else:
        given = checks.widened(checks.numeric_array("delay", given))
    return square_matrix("delay", given, 0, MAX_TIME)


def _link_delays(delay: Any, integers: IntegerNetwork) -> tuple[int, Ints]:
    """The delay that all links share, or else the delay of each."""
    if delay.shape[0] != integers.size:
        raise ValueError(
            f"a matrix of delays must be {integers.size} x {integers.size}, like the weights; "
            f"got shape {delay.shape}"
        )
    if (looped := np.flatnonzero((integers.rule.own != 0) & (delay.diagonal() != 0))).size:
        i = looped[0]
        raise ValueError(
            f"a neuron always sees its own state at once, so its link to itself can have no delay; "
            f"got delay[{i}, {i}] = {delay[i, i]:g}. Set the diagonal of the delays to 0"
        )
    limits.TIMED_LINKS.check(len(integers.wiring.weights))
    is_link = integers.wiring.weights != 0
    ticks = np.empty(len(is_link), np.int64)
    for links, delays in integers.per_link(delay):
        ticks[links] = delay_ticks(delays) * is_link[links]
    longest = int(ticks.max(initial=0))
    alike = ticks.min(where=is_link, initial=longest) == longest
    return (longest, np.empty(0, np.int64)) if alike else (0, ticks)


def delays_differ(channel: Channel) -> bool:
    return bool(channel.spread or len(channel.link_delays))


def fates_differ(channel: Channel) -> bool:
    """Whether the listeners of one neuron can come to disagree about it."""
    return bool(channel.loss) or delays_differ(channel)


def is_perfect(channel: Channel) -> bool:
    """Whether all news arrives at once, so that every view is always true."""
    return not channel.delay and not channel.every and not fates_differ(channel)


def is_random(channel: Channel) -> bool:
    return channel.loss < 1 and bool(channel.loss or channel.spread)


def typical_delay(channel: Channel) -> float:
    """In ticks: the longest fixed delay, the scale of the random part, and the wait to be sent."""
    return channel.delay + int(channel.link_delays.max(initial=0)) + channel.spread + channel.every
