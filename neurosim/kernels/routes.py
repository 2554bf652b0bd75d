"""A route is a set of links that treat their messages alike, with its views and its queue.

Plain `Links` make one route, `Groups` two, and each `Pathway` one more. They add to the same sums.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from neurosim._support.arrays import Floats, Ints, Keys, Neurons, States, Sums
from neurosim.kernels.jit import INLINED, shared
from neurosim.kernels.messages import Channel
from neurosim.kernels.rule import Wiring
from neurosim.kernels.vectorised.vectors import unsigned

CANCELLED = -1  # as a sender: news that was held back, and then undone


class Queue(NamedTuple):
    """Broadcasts under way, oldest first, in a ring whose length is a power of two."""

    heads: Ints  # these two only ever count up
    tails: Ints
    ticks: Ints
    senders: Neurons
    states: States
    # Only if the channel holds news back. For each sender:
    newest: Ints  # the number of its newest broadcast, or -1
    last_sent: States  # its state before that broadcast


class Inboxes(NamedTuple):
    """Where delays differ, messages wait with their listener, in the order they were sent.

    With fixed delays a link keeps its messages in order. So what one will add to its listener's sum
    is known when it is sent, and the route's `views` hold the views to come. Random delays let
    messages overtake each other, and need `stamps`. Real values always use those.

    The wakes are drawn in advance. So most messages need no inbox: they are added, a whole vector
    at a time, to what their listener will find at one of its next few looks.
    """

    boxes: Ints  # [run, neuron] = (first row of `pool`, rows reserved, rows filled)
    pool: Ints  # [row] = (tick due, gain), or with stamps (tick due, stamp, link, a real value)
    stamps: Ints  # [run, link] = 2 * (number of the newest broadcast heard, from 1) + bit
    last_arrivals: Ints
    # For the run being played. A neuron looks at its view when it wakes, and when the stretch ends.
    looks: Ints  # [k, neuron] = the tick of its next look but k
    booked: Sums  # [k, neuron] = what its sum gains at that look; no rows if all is added at once
    next_looks: Ints  # for each wake of the stretch, the tick that it brings into `looks`
    previews: NDArray[
        np.int32
    ]  # [link], if random delays are booked too: see `vectorised/previews.py`
    look_counts: NDArray[np.int32]  # [neuron], for those
    dues: Ints  # of the broadcast being posted
    draws: Floats  # for its random delays
    places: Neurons  # those of its links whose messages have to wait
    used: Ints  # [0] = rows of `pool` handed out, [1] = `places` still to be posted


class Route(NamedTuple):
    wiring: Wiring
    channel: Channel
    keys: Keys
    views: States  # a column per link, or per sender if all its listeners always hear the same
    queue: Queue
    inboxes: Inboxes | None
    # Each sender's sum as its news arrived, by number of broadcast, for as many as there is room.
    sums_on_arrival: Sums


Routes = tuple[Route, ...]


@shared
def queued(queue: Queue, run: int, number: int) -> tuple[int, Any, Any]:
    """The tick, sender and state of a broadcast."""
    slot = unsigned(number & (queue.ticks.shape[1] - 1))
    return queue.ticks[run, slot], np.int64(queue.senders[run, slot]), queue.states[run, slot]


def on_routes(routes: Routes, action: Callable[..., int], arguments: tuple[Any, ...]) -> int:
    """Call `action(route, its inboxes, *arguments)` on each route, and return the least result.

    As an argument of their own, inboxes that are None let numba leave out the code for them.
    """
    return min([action(route, route.inboxes, *arguments) for route in routes])


@overload(on_routes, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _unrolled(routes: Any, action: Any, arguments: Any) -> Any:
    """Routes may differ in type, and a loop over them would copy each one."""

    def on_one(routes: Any, action: Any, arguments: Any) -> Any:
        return action(routes[0], routes[0].inboxes, *arguments)

    def on_several(routes: Any, action: Any, arguments: Any) -> Any:
        first = action(routes[0], routes[0].inboxes, *arguments)
        return min(first, on_routes(routes[1:], action, arguments))

    return on_one if len(routes) == 1 else on_several
