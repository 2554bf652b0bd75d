"""The arrays that hold a route's views and its messages in flight, and how they grow."""

import numpy as np

from neurosim._support import limits
from neurosim._support.arrays import Keys, States, aligned_zeros
from neurosim.kernels.jit import JIT_DISABLED
from neurosim.kernels.routes import Inboxes, Queue, Route
from neurosim.kernels.vectorised.previews import LOOKS
from neurosim.model import routing
from neurosim.model.links import delays_differ, fates_differ

_FIRST_SLOTS = 16
_FEWEST_FOR_VECTORS = 32  # neurons


def new_route(route: routing.Route, states: States, keys: Keys) -> Route:
    (runs, size), channel, wiring = states.shape, route.channel, route.integers.wiring
    views = (
        states.repeat(np.diff(wiring.starts), axis=1) if fates_differ(channel) else states.copy()
    )
    holders = size if channel.every else 0
    queue = Queue(
        heads=np.zeros(runs, np.int64),
        tails=np.zeros(runs, np.int64),
        ticks=np.zeros((runs, _FIRST_SLOTS), np.int64),
        senders=np.zeros((runs, _FIRST_SLOTS), np.int32),
        states=np.zeros((runs, _FIRST_SLOTS), states.dtype),
        newest=np.full((runs, holders), -1),
        last_sent=np.zeros((runs, holders), states.dtype),
    )
    inboxes = None
    if delays_differ(channel):
        words = 4 if states.dtype == float else 3 if channel.spread else 2
        is_wide = wiring.dense and size >= _FEWEST_FOR_VECTORS
        has_previews = is_wide and words == 3 and not JIT_DISABLED
        depth = LOOKS if has_previews or (is_wide and words == 2) else 1
        width = size + -size % 16  # so that each row begins on a cache line
        gain_type = np.int32 if route.integers.sum_type == np.int16 else np.int64
        inboxes = Inboxes(
            boxes=np.zeros((runs, size, 3), np.int64),
            pool=np.empty((_FIRST_SLOTS, words), np.int64),
            stamps=(views > 0 if words > 2 else views[:, :0]).astype(np.int64),
            last_arrivals=np.zeros(runs, np.int64),
            looks=aligned_zeros((depth, width), np.int64),
            booked=aligned_zeros((depth * (has_previews or words == 2), width), gain_type),
            next_looks=np.zeros(0, np.int64),
            previews=np.zeros(size * size * has_previews, np.int32),
            look_counts=np.zeros(size * has_previews, np.int32),
            dues=aligned_zeros((size,), np.int64),
            draws=aligned_zeros((size,), float),
            places=np.zeros(size, np.int32),
            used=np.zeros(2, np.int64),
        )
    no_sums = np.empty(0, route.integers.sum_type)
    return Route(wiring, channel, route.keys(keys), views, queue, inboxes, no_sums)


def with_room_for_wakes(route: Route, wakes: int) -> Route:
    if route.inboxes is None or len(route.inboxes.next_looks) >= wakes:
        return route
    room = np.zeros(wakes * 5 // 4, np.int64)
    return route._replace(inboxes=route.inboxes._replace(next_looks=room))


def with_room_for_sums(route: Route, wakes: int) -> Route:
    """For the `sums_on_arrival` of a single run's queue, and of so many more wakes."""
    kept, wanted = route.sums_on_arrival, route.queue.tails[0] + wakes
    if len(kept) >= wanted:
        return route
    room = np.empty(2 * wanted, kept.dtype)
    room[: route.queue.heads[0]] = kept[: route.queue.heads[0]]
    return route._replace(sums_on_arrival=room)


def make_room(route: Route, run: int) -> Route:
    """Double the queue or the pool of inboxes, whichever has stopped this run."""
    queue, inboxes = route.queue, route.inboxes
    if queue.tails[run] - queue.heads[run] == queue.ticks.shape[1]:
        limits.IN_FLIGHT.check(2 * queue.ticks.size)
        # Slots are found modulo the length, so two copies end to end are a valid longer ring.
        rings = {name: np.tile(getattr(queue, name), 2) for name in ("ticks", "senders", "states")}
        queue = queue._replace(**rings)
    if inboxes is not None and inboxes.used[1]:
        limits.IN_FLIGHT.check(2 * len(inboxes.pool))
        pool = np.empty((2 * len(inboxes.pool), inboxes.pool.shape[1]), np.int64)
        pool[: len(inboxes.pool)] = inboxes.pool
        inboxes = inboxes._replace(pool=pool)
    return route._replace(queue=queue, inboxes=inboxes)
