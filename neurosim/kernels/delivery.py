"""What neurons believe, and broadcasts whose messages all arrive together."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Bits, Flags, Ints, Keys, Sums
from neurosim.kernels.jit import shared
from neurosim.kernels.messages import Channel, key_of_broadcast, survives
from neurosim.kernels.rule import Rule, Wiring, change_to, spread


class NeuronArrays(NamedTuple):
    """What the neurons of each run are and believe."""

    states: Bits
    sums: Sums
    views: Bits  # a column per link, or per sender if all its listeners always hear the same
    free: Flags  # not clamped; the same in all runs


class Queue(NamedTuple):
    """Broadcasts under way, oldest first, in a ring whose length is a power of two."""

    keys: Keys
    heads: Ints  # these two only ever count up
    tails: Ints
    ticks: Ints
    news: Ints  # 2 * sender + state


@shared
def queued(queue: Queue, run: int, number: int) -> tuple[int, int, int]:
    """The tick, sender and state of a broadcast."""
    slot = number & (queue.ticks.shape[1] - 1)
    return queue.ticks[run, slot], queue.news[run, slot] >> 1, queue.news[run, slot] & 1


@shared
def deliver(
    wiring: Wiring,
    rule: Rule,
    channel: Channel,
    arrays: NeuronArrays,
    queue: Queue,
    run: int,
    number: int,
) -> None:
    """Let all the messages of a broadcast arrive together."""
    sent, sender, high = queued(queue, run, number)
    sums, change = arrays.sums[run], change_to(rule, high)
    if not channel.loss:
        if arrays.views[run, sender] != high:
            arrays.views[run, sender] = high
            spread(wiring, sender, change, sums)
        return
    key = key_of_broadcast(queue.keys[run], sender, sent)
    first, last = wiring.starts[sender], wiring.starts[sender + 1]
    weights, views = wiring.weights[first:last], arrays.views[run, first:last]
    for k in range(len(weights)):
        listener = k if wiring.dense else np.int64(wiring.listeners[first + k])
        is_news = (views[k] != high) & survives(channel.loss, key, listener)
        sums[np.uint64(listener)] += is_news * change * weights[k]
        views[k] ^= is_news
