"""The transitions of the Markov chain when links have delay or loss.

The future of a run then depends on the views and the messages in flight too, so they are part of
the chain's state. Only links between free neurons are followed. A neuron that cannot change is
always seen truly, and what it sees does not matter.

`StagedSynchronousDynamics` has true views, but it too adds to the state, and so shares this code.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.discrete.ticks import TICKS_PER_UNIT
from neurosim.model.clocks import Clock, Poisson, Sweep, Synchronous
from neurosim.model.links import Links, is_perfect
from neurosim.studies.exact import limits, loops
from neurosim.studies.exact.moves import Dynamics, Moves, Rows

_LONGEST_QUEUE = 29  # messages on a link; with the view and the end mark, they fill an int32


class _LinkList(NamedTuple):
    """The links between free neurons. Each array has an entry per link."""

    senders: Ints
    listeners: Ints
    weights: Ints
    delays: Ints  # in ticks, without any random part
    loss: float
    heals: bool  # whether a wake without a flip sends a message that can matter


class LinkDynamics(Dynamics):
    """A row has the bits of the neurons, and then whatever describes the links."""

    is_unbounded = False  # whether there is no limit to the messages in flight

    def __init__(self, instant: Dynamics, links: _LinkList, width: int, views: Ints) -> None:
        """The lowest bit of column `views[k]` is what the listener of link k believes."""
        super().__init__(instant.network, instant.temperature, instant.free)
        self.is_random = instant.is_random or 0 < links.loss < 1
        self._links, self._width = links, width
        # A listener's sum is the true one, with each sender's value replaced by the view of it.
        steps = links.weights * (1 - self._integers.rule.low)
        cells = np.tile(links.listeners, 2), np.concatenate([views, links.senders])
        self._corrections = sparse.csr_array(
            (np.concatenate([steps, -steps]), cells), shape=(self.network.size, width)
        )
        # Larger states take longer, so fewer are allowed, and a refusal still comes quickly.
        work = width + len(self._integers.wiring.weights) // 4 + len(steps)
        self.most_moves = min(limits.MAX_MOVES_WITH_LINKS, limits.MAX_VALUES // width)
        self.most_states = min(limits.MAX_STATES, limits.MAX_LINK_STEPS // work)

    @abstractmethod
    def rows(self, starts: Bits) -> Rows:
        """The chain's states at t = 0, when views are true and no message is in flight."""

    def is_observed(self, rows: Rows) -> Flags:
        """Whether each state counts in an end or a distribution. Those within a sweep do not."""
        return np.ones(len(rows), bool)

    def _flips_on_views(self, rows: Rows) -> tuple[Floats, Floats]:
        states = rows[:, : self.network.size].astype(np.int8)
        sums = self._integers.sums(states) + (self._corrections @ (rows & 1).T).T
        return self._flip_probabilities(sums, states)

    def _branch(
        self, moves: Moves, first_column: int, others: Rows, change: Floats, keep: Floats
    ) -> tuple[Moves, Ints]:
        """Split each move by independent changes, as in `fill_outcomes`, and list the parents."""
        counts = 2.0 ** np.minimum(np.count_nonzero((change > 0) & (keep > 0), axis=1), 60)
        self._check_moves(counts.sum())
        parents = np.arange(len(counts)).repeat(counts.astype(np.int64))
        rows, weights = np.empty((len(parents), self._width), others.dtype), np.empty(len(parents))
        others, change, keep = map(np.ascontiguousarray, (others, change, keep))
        loops.fill_outcomes(
            moves.targets, moves.weights, first_column, others, change, keep, weights, rows
        )
        return Moves(moves.origins[parents], rows, weights), parents

    def _send(self, moves: Moves, if_heard: Rows, is_sent: Flags) -> Moves:
        """Branch on which messages are lost. The last columns of a row have an entry per link."""
        first, loss = self._width - if_heard.shape[1], self._links.loss
        matters = is_sent & (if_heard != moves.targets[:, first:])
        return self._branch(moves, first, if_heard, matters * (1 - loss), matters * loss)[0]


class PoissonLinkDynamics(LinkDynamics):
    """Poisson clocks, with loss or exponential delays or both. One event happens at a time.

    Each link is an integer. From its lowest bit up, it has the view, the values in flight from
    the oldest to the newest, and a 1 that marks the end. An oldest message that only repeats the
    view can change nothing, so it is dropped.
    """

    def __init__(self, instant: Dynamics, links: _LinkList, rates: Floats, mean: float) -> None:
        size, count = instant.network.size, len(links.senders)
        super().__init__(instant, links, size + count, size + np.arange(count))
        self._rates, self._mean, self.is_unbounded = rates * self.free, mean, mean > 0 and count > 0

    def rows(self, starts: Bits) -> Rows:
        views = starts[:, self._links.senders]
        if not self.is_unbounded:
            return np.hstack([starts, views])  # nothing is ever in flight, so a bit is enough
        return np.hstack([starts, views | 2]).astype(np.int32)

    def moves(self, states: Rows) -> Moves:
        wakes = self._wakes(states)
        if not self.is_unbounded:
            return wakes
        both = zip(wakes[:3], self._arrivals(states)[:3], strict=True)
        origins, targets, weights = map(np.concatenate, both)
        return Moves(origins, targets, weights)

    def _wakes(self, rows: Rows) -> Moves:
        flip, stay = self._flips_on_views(rows)
        rates = np.stack([stay * self._links.heals, flip]) * self._rates
        flips, origins, neurons = np.nonzero(rates)
        self._check_moves(len(origins))
        targets = rows[origins]
        targets[np.arange(len(origins)), neurons] ^= flips.astype(rows.dtype)
        senders, queues = self._links.senders, targets[:, self.network.size :]
        if_heard = values = targets[:, senders]
        if self.is_unbounded:
            lengths = _in_flight(queues)
            limits.check(lengths.max(initial=0) + 1, _LONGEST_QUEUE, "messages on one link")
            if_heard = np.where(queues == values | 2, queues, queues + (values + 1 << lengths + 1))
        wakes = Moves(origins, targets, rates[flips, origins, neurons])
        return self._send(wakes, if_heard, senders == neurons[:, None])

    def _arrivals(self, rows: Rows) -> Moves:
        """Any message may arrive next. It becomes the view, and overtakes the older ones."""
        queues = rows[:, self.network.size :]
        lengths = _in_flight(queues)
        self._check_moves(lengths.sum())
        origins, links, older = np.nonzero(lengths[..., None] > np.arange(lengths.max(initial=0)))
        left = queues[origins, links] >> older + 1
        while (repeats_view := (left > 3) & ((left ^ left >> 1) & 1 == 0)).any():
            left >>= repeats_view
        targets = rows[origins]
        targets[np.arange(len(origins)), self.network.size + links] = left
        return Moves(origins, targets, np.full(len(origins), 1 / self._mean))


def _in_flight(queues: Rows) -> Rows:
    """The number of messages on each link: its bits, less the view and the end mark."""
    return np.frexp(queues)[1] - 2


class SteppedLinkDynamics(LinkDynamics):
    """`Synchronous` and `Sweep` clocks, with fixed delays or loss or both.

    A step is one instant at which neurons wake, so a sweep has N steps. A link's *lag* is the
    number of steps after which its news is first used. A row has these parts:

    - the history: each neuron's present value, and its earlier values as far back as its lags go;
    - under `Sweep`, which neurons have already woken in this sweep;
    - with loss, whether a message was sent at each entry of the history, and each link's view.

    Without loss, a view is simply an entry of the history. With loss, the fate of a message is
    drawn only when it is due, so that messages in flight need no column for each link.
    """

    def __init__(self, instant: Dynamics, links: _LinkList, clock: Synchronous | Sweep) -> None:
        size, lags = instant.network.size, _lags(links.delays, clock, instant.network.size)
        limits.check(lags.max(initial=0), limits.MAX_DEPTH, "steps in one delay")
        earlier = np.zeros(size, np.int64)
        np.maximum.at(earlier, links.senders, lags - 1)
        self._history = history = size + int(earlier.sum())
        self._sent = history + size * isinstance(clock, Sweep)  # the first column of that part
        width = self._sent + (history + len(lags) if links.loss else 0)
        limits.check(width, limits.MAX_LINKS, "views and earlier values in each state")

        def column(neurons: Ints, ages: Ints) -> Ints:
            return np.where(ages, size + (earlier.cumsum() - earlier)[neurons] + ages - 1, neurons)

        owners = np.arange(size).repeat(earlier)
        ages = np.arange(size, history) - column(owners, np.ones_like(owners)) + 1
        self._clock, self._owners = clock, np.concatenate([np.arange(size), owners])
        self._younger = column(owners, ages - 1)
        self._due, self._oldest = column(links.senders, lags - 1), column(np.arange(size), earlier)
        views = np.arange(width - len(lags), width) if links.loss else self._due
        super().__init__(instant, links, width, views)
        self.most_steps = limits.MAX_DEPTH * 4 // 5

        free = int(self.free.sum())
        bits = free + history - size + (free if isinstance(clock, Synchronous) else size)
        if not links.loss and 1 << min(bits, 60) <= limits.MAX_MOVES // 2:
            self.most_moves = limits.MAX_MOVES  # it will fit, so there is no need to give up early

    def rows(self, starts: Bits) -> Rows:
        rows = np.zeros((len(starts), self._width), np.int8)
        rows[:, : self._history] = starts[:, self._owners]
        if self._links.loss:
            rows[:, self._sent + self._history :] = starts[:, self._links.senders]
        return rows

    def is_observed(self, rows: Rows) -> Flags:
        return np.count_nonzero(rows[:, self._history : self._sent], axis=1) == 0

    def moves(self, states: Rows) -> Moves:
        size, history, sent, links = self.network.size, self._history, self._sent, self._links
        flip, stay = self._flips_on_views(states)
        aged = states.copy()
        for first in (0, sent) if links.loss else (0,):
            aged[:, first + size : first + history] = states[:, first + self._younger]
        aged[:, sent : sent + size] = 0

        moves, wakes = self._wakes(Moves(np.arange(len(aged)), aged, np.ones(len(aged))))
        if links.heals:  # then it matters who wakes, and not only who flips
            wakes = wakes * self.free
            ones = np.ones(wakes.shape, np.int8)
            moves, _ = self._branch(moves, sent, ones, wakes, 1 - wakes)
            wakes = moves.targets[:, sent : sent + size].astype(float)
        flip, stay = wakes * flip[moves.origins], 1 - wakes + wakes * stay[moves.origins]
        moves, _ = self._branch(moves, 0, 1 - moves.targets[:, :size], flip, stay)

        if links.loss:
            rows = moves.targets
            rows[:, sent : sent + size] |= rows[:, :size] ^ states[moves.origins, :size]
            is_due = rows[:, sent + self._due] == 1
            rows[:, sent + self._oldest] = 0
            moves = self._send(moves, rows[:, self._due], is_due)
        return moves._replace(durations=1 / size if isinstance(self._clock, Sweep) else 1.0)

    def _wakes(self, moves: Moves) -> tuple[Moves, Floats]:
        """Branch on whose turn it is. Also returns each neuron's probability of waking."""
        size = self.network.size
        if isinstance(self._clock, Synchronous):
            return moves, np.full((len(moves.origins), size), self._clock.probability)
        is_next = moves.targets[:, self._history : self._sent] == 0
        if not self._clock.shuffle:
            is_next &= is_next.cumsum(axis=1) == 1
        self._check_moves(is_next.sum())
        origins, neurons = np.nonzero(is_next)
        rows, wakes = moves.targets[origins], neurons[:, None] == np.arange(size)
        woken = rows[:, self._history : self._sent]
        woken |= wakes
        woken[woken.all(axis=1)] = 0
        return Moves(origins, rows, 1 / is_next.sum(axis=1)[origins]), wakes.astype(float)


class StagedSynchronousDynamics(LinkDynamics):
    """`Synchronous` below 1, at temperature 0 on true views, with each step taken in stages.

    A state with k unstable neurons has 2^k moves. Here, each stage decides for one group of them.
    Many states lead to the same half-finished steps, so there are far fewer moves in all. A row
    has the neurons, and then marks those that are still undecided.
    """

    def __init__(self, instant: Dynamics, share: float) -> None:
        none = np.empty(0, np.int64)
        links = _LinkList(none, none, none, none, loss=0, heals=False)
        super().__init__(instant, links, 2 * instant.network.size, none)
        self._share, self.most_moves = share, limits.MAX_MOVES // 2
        # The middle stage has the most half-finished steps, so it gets the fewest neurons.
        self._stages = np.digitize(self.free.cumsum() / self.free.sum(), [3 / 8, 5 / 8], right=True)

    def rows(self, starts: Bits) -> Rows:
        return np.hstack([starts, np.zeros_like(starts)])

    def is_observed(self, rows: Rows) -> Flags:
        return np.count_nonzero(rows[:, self.network.size :], axis=1) == 0

    def moves(self, states: Rows) -> Moves:
        size, is_whole = self.network.size, self.is_observed(states)
        rows = states.copy()
        bits, undecided = rows[:, :size], rows[:, size:]
        undecided[is_whole] = self._flips_on_views(states[is_whole])[0]
        if self._share == 0.5:  # the new value is then a fair coin, whatever the old one was
            bits &= ~undecided
        stage = np.where(undecided, self._stages, self._stages[-1]).min(axis=1)
        decides = undecided * (self._stages == stage[:, None])
        undecided ^= decides
        flip, moves = self._share * decides, Moves(np.arange(len(rows)), rows, np.ones(len(rows)))
        return self._branch(moves, 0, 1 - bits, flip, 1 - flip)[0]._replace(
            durations=is_whole.astype(float)
        )


def _lags(delays: Ints, clock: Synchronous | Sweep, size: int) -> Ints:
    """For each delay, the number of steps from a wake to the first wake that can hear of it."""
    steps = size if isinstance(clock, Sweep) else 1
    units, rest = np.divmod(delays, TICKS_PER_UNIT)
    if TICKS_PER_UNIT % steps and rest.any():
        raise ValueError(
            f"under Sweep with {size:,} neurons, exact needs delays that are whole numbers, "
            f"because the times k/{size} are rounded. Use a whole delay, or ns.ensemble"
        )
    return np.maximum(1, units * steps - (-rest * steps // TICKS_PER_UNIT))


def with_links(instant: Dynamics, clock: Clock, links: Links) -> Dynamics:
    """The dynamics under these links, given the dynamics of the same clock on instant links."""
    network, integers, free = instant.network, instant._integers, instant.free
    channel = links._channel(integers)
    if is_perfect(channel):
        return instant
    arrives = channel.loss < 1  # if no message does, the delay plays no part
    if arrives and isinstance(clock, Poisson) and not channel.exponential:
        if channel.delay or channel.spread or len(channel.link_delays):
            raise ValueError(
                "under Poisson clocks, exact covers only Exponential delays. With any other delay "
                f"the age of each message matters, so there is no Markov chain; got {links}. Use "
                "ns.Exponential(mean), a Synchronous or Sweep clock, or ns.ensemble. "
                "ns.witnesses(delay=), ns.worst_case and ns.guarantee cover every order of waking"
            )
    elif arrives and channel.spread and not isinstance(clock, Poisson):
        raise ValueError(
            f"under {clock}, exact covers only fixed delays; got {links}. Use a fixed delay, "
            "Exponential delays with Poisson clocks, or ns.ensemble"
        )
    is_synchronous = isinstance(clock, Synchronous)
    longest = channel.delay + channel.link_delays.max(initial=0)
    if not channel.loss and is_synchronous and longest <= TICKS_PER_UNIT:
        return instant  # all news arrives in time for the next step

    limits.check(integers.link_counts()[free].sum(), limits.MAX_LINKS, "links with delay or loss")
    listeners = np.flatnonzero(free)
    incoming = integers.incoming(listeners).tocoo()
    followed = free[incoming.col]
    numbers = incoming.data[followed] - 1
    delays = channel.link_delays[numbers] if len(channel.link_delays) else channel.delay
    listed = _LinkList(
        senders=incoming.col[followed].astype(np.int64),
        listeners=listeners[incoming.row[followed]],
        weights=integers.wiring.weights[numbers].astype(np.int64),
        delays=np.broadcast_to(delays * arrives, len(numbers)),
        loss=channel.loss,
        heals=channel.every_wake and arrives and bool(channel.loss or channel.spread),
    )
    if isinstance(clock, Synchronous | Sweep):
        return SteppedLinkDynamics(instant, listed, clock)
    assert isinstance(clock, Poisson)
    rates = np.broadcast_to(np.asarray(clock.rate, float), network.size)
    return PoissonLinkDynamics(instant, listed, rates, arrives * channel.spread / TICKS_PER_UNIT)
