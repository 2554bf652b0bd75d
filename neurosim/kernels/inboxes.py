"""Delivery where delays differ from message to message."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Index, Ints, Neurons
from neurosim.kernels.clocks import later
from neurosim.kernels.delivery import NeuronArrays, Queue, queued
from neurosim.kernels.jit import shared
from neurosim.kernels.messages import LOST, Channel, key_of_broadcast, transit
from neurosim.kernels.rule import CACHED_NEURONS, FAR, NEAR, Rule, Wiring, change_to
from neurosim.kernels.vectorised.vectors import prefetch


class Inboxes(NamedTuple):
    """Where delays differ, messages wait with their listener, in the order they were sent.

    With fixed delays a link keeps its messages in order, so what one will add to its listener's sum
    is known when it is sent, and `views` holds the views to come. Random delays let messages
    overtake each other, and need `stamps`.
    """

    boxes: Ints  # [run, neuron] = (first row of `pool`, rows reserved, rows filled)
    pool: Ints  # [row] = (tick due, gain), or with stamps (tick due, stamp, link)
    stamps: Ints  # [run, link] = 2 * (number of the newest broadcast heard, from 1) + state
    last_arrivals: Ints
    looks: Ints  # in the run being played, each neuron's next wake, or else the end of the stretch
    next_looks: Ints  # for each wake of the stretch, that of the same neuron after it
    dues: Ints  # of the broadcast being posted
    places: Neurons  # those of its links whose messages have to wait
    used: Ints  # [0] = rows of `pool` handed out, [1] = `places` still to be posted


@shared
def open_inbox(
    wiring: Wiring,
    rule: Rule,
    arrays: NeuronArrays,
    inboxes: Inboxes,
    run: int,
    neuron: Index,
    now: int,
) -> None:
    """Bring a neuron's view up to date with the messages that are due."""
    box, stamps = inboxes.boxes[run, neuron], inboxes.stamps[run]
    mail, kept, gain = inboxes.pool[box[0] : box[0] + box[2]], np.uint64(0), 0
    # Whether a message is due is a coin toss, so these loops compute where they could branch.
    if len(stamps):
        for row in range(len(mail)):
            due, stamp, link = mail[row, 0], mail[row, 1], np.uint64(mail[row, 2])
            mail[kept, 0], mail[kept, 1], mail[kept, 2] = due, stamp, link
            kept += np.uint64(due > now)
            link *= np.uint64(due <= now)  # one that is not due need not fetch its link
            heard = stamps[link]
            stamps[link] = newest = max(heard, stamp * (due <= now))
            gain += ((newest & 1) - (heard & 1)) * wiring.weights[link] * (1 - rule.low)
    else:
        for row in range(len(mail)):
            due, step = mail[row, 0], mail[row, 1]
            mail[kept, 0], mail[kept, 1] = due, step
            kept += np.uint64(due > now)
            gain += step * (due <= now)
    arrays.sums[run, neuron] += gain
    box[2] = kept


@shared
def fetch_inboxes(inboxes: Inboxes, run: int, neurons: Neurons, place: int) -> None:
    """As `look_ahead` does for the rest of what the next wakes will need."""
    if len(inboxes.looks) > CACHED_NEURONS and place + FAR < len(neurons):
        prefetch(inboxes.boxes[run], 3 * np.int64(neurons[place + FAR]))
        prefetch(inboxes.looks, np.int64(neurons[place + FAR]))
        first = inboxes.boxes[run, np.uint32(neurons[place + NEAR]), 0]
        prefetch(inboxes.pool, first * inboxes.pool.shape[1])


@shared
def _enlarge_inbox(inboxes: Inboxes, box: Ints) -> bool:
    """Move an inbox to about twice the room at the end of the pool, if there is that much."""
    first, room = inboxes.used[0], 2 * box[1] + 3  # odd, to spread inboxes over the cache
    if first + room > len(inboxes.pool):
        return False
    for row in range(box[2]):
        for column in range(inboxes.pool.shape[1]):
            inboxes.pool[first + row, column] = inboxes.pool[box[0] + row, column]
    box[0], box[1], inboxes.used[0] = first, room, first + room
    return True


@shared
def _fill_dues(
    wiring: Wiring, dense: bool, channel: Channel, key: int, sent: int, first: int, dues: Ints
) -> int:
    """When each message of a broadcast arrives, or LOST. Returns the last of those ticks."""
    latest = 0
    for place in range(len(dues)):
        link = np.uint64(first + place)
        listener = place if dense else np.int64(wiring.listeners[link])
        delay = transit(channel, key, link, listener)
        dues[place] = later(sent, delay) if (delay != LOST) & (wiring.weights[link] != 0) else LOST
        latest = max(latest, dues[place])
    return latest


@shared
def _hand_over(
    wiring: Wiring,
    dense: bool,
    rule: Rule,
    arrays: NeuronArrays,
    inboxes: Inboxes,
    run: int,
    sender: int,
    stamp: int,
) -> int:
    """Deliver at once the messages that come before their listener looks, and list the others.

    Returns how many those are. But for the list, these loops run in vectors.
    """
    first, last, high = wiring.starts[sender], wiring.starts[sender + 1], stamp & 1
    weights, listeners = wiring.weights[first:last], wiring.listeners[first:last]
    views, stamps = arrays.views[run, first:last], inboxes.stamps[run, first:last]
    sums, dues, looks, step = arrays.sums[run], inboxes.dues, inboxes.looks, 1 - rule.low
    for place in range(len(stamps)):
        listener = np.uint64(place if dense else np.int64(listeners[place]))
        is_early, heard = (dues[place] != LOST) & (dues[place] <= looks[listener]), stamps[place]
        stamps[place] = newest = stamp if is_early else heard
        sums[listener] += ((newest & 1) - (heard & 1)) * weights[place] * step
        dues[place] = LOST if is_early else dues[place]
    for place in range(0 if len(stamps) else len(views)):
        listener = np.uint64(place if dense else np.int64(listeners[place]))
        is_news = (dues[place] != LOST) & (views[place] != high)
        is_early = dues[place] <= looks[listener]
        views[place] ^= is_news
        sums[listener] += (is_news & is_early) * (2 * high - 1) * step * weights[place]
        dues[place] |= LOST * (is_early | (not is_news))
    count = np.uint64(0)
    for place in range(len(weights)):
        inboxes.places[count] = place
        count += np.uint64(dues[place] != LOST)
    return int(count)


@shared
def post(
    wiring: Wiring,
    rule: Rule,
    channel: Channel,
    arrays: NeuronArrays,
    queue: Queue,
    inboxes: Inboxes,
    run: int,
    number: int,
) -> bool:
    """Send a broadcast's messages on their way. If False, call again with a larger pool."""
    sent, sender, high = queued(queue, run, number)
    first, stamp, left = wiring.starts[sender], 2 * (number + 1) + high, inboxes.used[1]
    if not left:
        key = key_of_broadcast(queue.keys[run], sender, sent)
        dues = inboxes.dues[: wiring.starts[sender + 1] - first]
        if wiring.dense:  # as a constant it lets the compiler make a plain copy of each loop
            latest = _fill_dues(wiring, True, channel, key, sent, first, dues)
            left = _hand_over(wiring, True, rule, arrays, inboxes, run, sender, stamp)
        else:
            latest = _fill_dues(wiring, False, channel, key, sent, first, dues)
            left = _hand_over(wiring, False, rule, arrays, inboxes, run, sender, stamp)
        inboxes.last_arrivals[run] = max(latest, inboxes.last_arrivals[run])

    pool, boxes, change = inboxes.pool, inboxes.boxes[run], change_to(rule, high)
    while left:
        place = np.uint32(inboxes.places[np.uint64(left - 1)])
        link = np.uint64(first) + place
        listener = place if wiring.dense else np.uint32(wiring.listeners[link])
        box = boxes[listener]
        if box[2] == box[1]:
            # Nobody wakes before `sent` any more, so mail due by then may be read early.
            open_inbox(wiring, rule, arrays, inboxes, run, listener, sent)
            if 4 * box[2] >= 3 * box[1] and not _enlarge_inbox(inboxes, box):
                break
        message = pool[np.uint64(box[0] + box[2])]
        box[2], message[0], left = box[2] + 1, inboxes.dues[place], left - 1
        if inboxes.stamps.shape[1]:
            message[1], message[2] = stamp, link
        else:
            message[1] = change * int(wiring.weights[link])
    inboxes.used[1] = left
    return not left


@shared
def plan_looks(inboxes: Inboxes, ticks: Ints, neurons: Neurons, first: int, until: int) -> None:
    """When each neuron next looks at its view, from wake number `first` and from each later one."""
    for neuron in range(len(inboxes.looks)):
        inboxes.looks[neuron] = until
    for wake in range(len(ticks) - 1, first - 1, -1):
        inboxes.next_looks[wake] = inboxes.looks[neurons[wake]]
        inboxes.looks[neurons[wake]] = ticks[wake]
