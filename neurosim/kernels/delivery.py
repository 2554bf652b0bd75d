"""How a broadcast enters a route's queue, and how it leaves it for the listeners."""

from typing import Any

import numpy as np

from neurosim._support.arrays import NEVER, Index, Sums
from neurosim.kernels.clocks import later
from neurosim.kernels.inboxes import post
from neurosim.kernels.jit import shared
from neurosim.kernels.messages import key_of_broadcast, sending_tick, survives
from neurosim.kernels.routes import CANCELLED, Inboxes, Route, queued
from neurosim.kernels.rule import Rule, gain, is_real, spread, value_of
from neurosim.kernels.vectorised.vectors import unsigned

NO_ROOM = -1  # in place of a tick: the queue or the pool of inboxes has to grow


@shared
def _wait_in_queue(delay: int, inboxes: Inboxes | None, least: int) -> int:
    """Inboxes keep their own times, and get their mail as early as they can."""
    return max(delay if inboxes is None else 0, least)


@shared
def silence_after_flip(route: Route, inboxes: Inboxes | None) -> int:
    """For how many ticks nobody hears of a flip. It is 0 if every wake needs this route."""
    return max(route.channel.delay, 1) if inboxes is None and not route.channel.every_wake else 0


@shared
def announce(
    route: Route,
    inboxes: Inboxes | None,
    run: int,
    tick: int,
    sender: Index,
    before: Any,
    state: Any,
) -> int:
    """Queue a neuron's news. Returns the tick at which that is due, NEVER, or NO_ROOM."""
    if state == before and not route.channel.every_wake:
        return NEVER
    queue, slots = route.queue, route.queue.ticks.shape[1]
    tail = queue.tails[run]
    number, entry = tail, np.int64(sender)
    if route.channel.every:
        tick = sending_tick(route.channel, tick)
        newest = queue.newest[run, sender]
        if newest >= queue.heads[run] and queued(queue, run, newest)[0] == tick:
            number = newest  # only the latest value goes
        else:
            queue.newest[run, sender], queue.last_sent[run, sender] = tail, before
        if state == queue.last_sent[run, sender] and not route.channel.every_wake:
            entry = np.int64(CANCELLED)
    slot = np.uint64(number & (slots - 1))
    queue.ticks[run, slot], queue.senders[run, slot], queue.states[run, slot] = tick, entry, state
    if number < tail:
        return NEVER
    queue.tails[run] = tail + 1
    if tail + 1 - queue.heads[run] == slots:
        return NO_ROOM
    return later(tick, _wait_in_queue(route.channel.delay, inboxes, 1))


@shared
def deliver_next(
    route: Route, inboxes: Inboxes | None, rule: Rule, sums: Sums, run: int, now: int, least: int
) -> int:
    """Pass on the oldest broadcast if it is due. Returns when the next one is due, or NO_ROOM.

    A neuron must not hear of a flip in the instant of its own wake. So before a wake the `least`
    wait is one tick, and after the last wake it is 0.
    """
    queue, wait = route.queue, _wait_in_queue(route.channel.delay, inboxes, least)
    head, tail = queue.heads[run], queue.tails[run]
    if head == tail:
        return NEVER
    sent, sender, state = queued(queue, run, head)
    if sent > now - wait:
        return later(sent, wait)
    if sender != CANCELLED:
        if head < len(route.sums_on_arrival):
            route.sums_on_arrival[unsigned(head)] = sums[unsigned(sender)]
        if inboxes is None:
            _arrive_together(route, rule, sums, run, sent, np.uint32(sender), state)
        elif not post(route, inboxes, rule, sums, run, head):
            return NO_ROOM
    queue.heads[run] = head + 1
    return NEVER if head + 1 == tail else later(queued(queue, run, head + 1)[0], wait)


@shared
def _arrive_together(
    route: Route, rule: Rule, sums: Sums, run: int, sent: int, sender: Index, state: Any
) -> None:
    if not route.channel.loss:
        view = route.views[run, sender]
        if view != state:
            route.views[run, sender] = state
            spread(route.wiring, sender, value_of(rule, view), value_of(rule, state), sums)
    elif route.wiring.dense:  # as a constant it lets the compiler make a plain copy of the loop
        _arrive_with_losses(route, True, rule, sums, run, sent, sender, state)
    else:
        _arrive_with_losses(route, False, rule, sums, run, sent, sender, state)


@shared
def _arrive_with_losses(
    route: Route,
    dense: bool,
    rule: Rule,
    sums: Sums,
    run: int,
    sent: int,
    sender: Index,
    state: Any,
) -> None:
    wiring, loss, key = (
        route.wiring,
        route.channel.loss,
        key_of_broadcast(route.keys[run], sender, sent),
    )
    first, last = wiring.starts[sender], wiring.starts[sender + 1]
    weights, views = wiring.weights[first:last], route.views[run, first:last]
    new, other = value_of(rule, state), value_of(rule, 1 - state)
    for k in range(len(weights)):
        listener = k if dense else np.int64(wiring.listeners[first + k])
        is_news = (views[k] != state) & survives(loss, key, listener)
        if is_real(state):
            sums[np.uint64(listener)] += is_news * gain(weights[k], views[k], new)
            views[k] = state if is_news else views[k]
        else:  # in this form it runs in vectors
            sums[np.uint64(listener)] += is_news * gain(weights[k], other, new)
            views[k] = int(views[k]) ^ is_news
