"""Delivery where delays differ from message to message."""

from typing import Any

import numpy as np

from neurosim._support.arrays import NEVER, Index, Ints, Neurons, Sums
from neurosim.kernels.clocks import later
from neurosim.kernels.jit import compiled_form_of, shared
from neurosim.kernels.messages import (
    LOST,
    delay_draw,
    key_of_broadcast,
    random_delay,
    survives,
)
from neurosim.kernels.random import take_logs
from neurosim.kernels.routes import Inboxes, Route, queued
from neurosim.kernels.rule import CACHED_NEURONS, FAR, NEAR, Rule, change_to, gain, is_real
from neurosim.kernels.vectorised import previews
from neurosim.kernels.vectorised.vectors import load, lowest_bit, pack, prefetch


@shared
def real_of(word: int) -> float:
    """The real value whose bytes a message holds."""
    return np.int64(word).view(np.float64)


@shared
def _open_inbox(
    route: Route, inboxes: Inboxes, rule: Rule, sums: Sums, run: int, neuron: Index, now: int
) -> None:
    """Bring a neuron's view up to date with the messages that are due."""
    box, stamps, weights = inboxes.boxes[run, neuron], inboxes.stamps[run], route.wiring.weights
    mail, kept, total = inboxes.pool[box[0] : box[0] + box[2]], np.uint64(0), 0
    # Whether a message is due is a coin toss, so these loops compute where they could branch.
    if is_real(route.views):
        for row in range(len(mail)):
            due, stamp, link, word = mail[row, 0], mail[row, 1], mail[row, 2], mail[row, 3]
            mail[kept, 0], mail[kept, 1], mail[kept, 2], mail[kept, 3] = due, stamp, link, word
            kept += np.uint64(due > now)
            if due <= now and stamp > stamps[link]:
                total += int(gain(weights[link], route.views[run, link], real_of(word)))
                stamps[link], route.views[run, link] = stamp, real_of(word)
    elif len(stamps):
        for row in range(len(mail)):
            due, stamp, place = mail[row, 0], mail[row, 1], np.uint64(mail[row, 2])
            mail[kept, 0], mail[kept, 1], mail[kept, 2] = due, stamp, place
            kept += np.uint64(due > now)
            place *= np.uint64(due <= now)  # one that is not due need not fetch its link
            heard = stamps[place]
            stamps[place] = newest = max(heard, stamp * (due <= now))
            total += ((newest & 1) - (heard & 1)) * int(weights[place]) * (1 - rule.low)
    else:
        for row in range(len(mail)):
            due, step = mail[row, 0], mail[row, 1]
            mail[kept, 0], mail[kept, 1] = due, step
            kept += np.uint64(due > now)
            total += step * (due <= now)
    sums[neuron] += total
    box[2] = kept


@shared
def _take_booked(booked: Sums, sums: Sums, neuron: Index) -> None:
    """Add what was booked for this look. The neuron's later bookings move up by one."""
    gained = 0
    for k in range(len(booked) - 1, -1, -1):
        booked[k, neuron], gained = gained, int(booked[k, neuron])
    sums[neuron] = int(sums[neuron]) + gained  # the gain alone may not fit the type of the sums


@shared
def read_mail(
    route: Route,
    inboxes: Inboxes | None,
    rule: Rule,
    sums: Sums,
    run: int,
    neurons: Neurons,
    wake: int,
    now: int,
) -> int:
    """Let the neuron of a wake open its inbox."""
    if inboxes is not None:
        if len(sums) > CACHED_NEURONS and wake + FAR < len(neurons):  # as `look_ahead` does
            prefetch(inboxes.boxes[run], 3 * np.int64(neurons[wake + FAR]))
            prefetch(inboxes.looks, np.int64(neurons[wake + FAR]))
            prefetch(inboxes.booked, np.int64(neurons[wake + FAR]))
            first = inboxes.boxes[run, np.uint32(neurons[wake + NEAR]), 0]
            prefetch(inboxes.pool, first * inboxes.pool.shape[1])
        neuron = np.uint32(neurons[wake])
        if not len(inboxes.previews):
            _open_inbox(route, inboxes, rule, sums, run, neuron, now)
        _take_booked(inboxes.booked, sums, neuron)
        looks = inboxes.looks
        for k in range(len(looks) - 1):
            looks[k, neuron] = looks[k + 1, neuron]
        looks[-1, neuron] = inboxes.next_looks[wake]
        if len(inboxes.previews):
            inboxes.look_counts[neuron] += 1
            previews.preview_mail(route, inboxes, rule, run, neuron)
    return NEVER


@shared
def read_all_mail(
    route: Route, inboxes: Inboxes | None, rule: Rule, sums: Sums, run: int, now: int
) -> int:
    if inboxes is not None:
        for listener in range(len(sums)):
            _open_inbox(route, inboxes, rule, sums, run, listener, now)
            _take_booked(inboxes.booked, sums, listener)
        previews.end_previews(inboxes)
    return NEVER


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
    route: Route, dense: bool, inboxes: Inboxes, key: int, sent: int, links: slice
) -> int:
    """When each message of a broadcast arrives, or LOST. Returns the last of those ticks.

    These are the steps of `transit`, each in a loop of its own that can run in vectors.
    """
    channel, delays, latest = route.channel, route.channel.link_delays[links], 0
    listeners, weights = route.wiring.listeners[links], route.wiring.weights[links]
    dues, draws = inboxes.dues[: len(weights)], inboxes.draws[: len(weights)]
    if channel.spread:
        for place in range(len(dues)):
            draws[place] = delay_draw(key, place if dense else np.int64(listeners[place]))
        if channel.exponential:
            take_logs(draws)
        for place in range(len(dues)):
            dues[place] = later(sent, random_delay(channel, draws[place]))
    else:
        for place in range(len(dues)):
            dues[place] = later(sent, int(delays[place]))
    for place in range(len(dues) if channel.loss else 0):
        is_kept = survives(channel.loss, key, place if dense else np.int64(listeners[place]))
        dues[place] |= LOST * (not is_kept)
    for place in range(len(dues)):
        dues[place] = due = dues[place] | LOST * (weights[place] == 0)
        latest = max(latest, due)
    return latest


@shared
def _hand_over(
    route: Route,
    dense: bool,
    inboxes: Inboxes,
    rule: Rule,
    sums: Sums,
    run: int,
    sender: int,
    stamp: int,
    state: Any,
) -> None:
    """Deal with the messages that need no inbox, and mark them as LOST. This runs in vectors."""
    wiring, high = route.wiring, stamp & 1
    first, last = wiring.starts[sender], wiring.starts[sender + 1]
    weights, listeners = wiring.weights[first:last], wiring.listeners[first:last]
    views, stamps = route.views[run, first:last], inboxes.stamps[run, first:last]
    dues, looks, step = inboxes.dues, inboxes.looks[0], 1 - rule.low
    for place in range(len(stamps)):
        listener = np.uint64(place if dense else np.int64(listeners[place]))
        is_early, heard = (dues[place] != LOST) & (dues[place] <= looks[listener]), stamps[place]
        stamps[place] = newest = stamp if is_early else heard
        if is_real(state):
            sums[listener] += is_early * gain(weights[place], views[place], state)
            views[place] = state if is_early else views[place]
        else:
            sums[listener] += gain(weights[place], (heard & 1) * step, (newest & 1) * step)
        dues[place] = LOST if is_early else dues[place]
    if len(stamps) or is_real(state):
        return
    for place in range(len(views)):
        is_news = (dues[place] != LOST) & (views[place] != high)
        views[place] = state if is_news else views[place]
        dues[place] |= LOST * (not is_news)
    change = change_to(rule, high)
    for k in range(len(inboxes.booked)):
        looks, booked = inboxes.looks[k], inboxes.booked[k]
        for place in range(len(weights)):
            listener = np.uint64(place if dense else np.int64(listeners[place]))
            is_in_time = (dues[place] != LOST) & (dues[place] <= looks[listener])
            booked[listener] += is_in_time * gain(weights[place], 0, change)
            dues[place] |= LOST * is_in_time


def _list_waiting(dues: Ints, places: Neurons) -> int:
    """Fill `places` with those of the messages that are not LOST, and return their number."""
    waiting = np.flatnonzero(dues != LOST)
    places[: len(waiting)] = waiting
    return len(waiting)


@compiled_form_of(_list_waiting)
def _list_waiting_in_vectors(dues: Ints, places: Neurons) -> int:
    count, whole = np.uint64(0), len(dues) & -32
    for first in range(0, whole, 32):
        bits = pack(load(dues, first, 32) > LOST)
        while bits:
            places[count] = first + lowest_bit(bits)
            count, bits = count + np.uint64(1), bits & (bits - 1)
    for place in range(whole, len(dues)):
        places[count] = place
        count += np.uint64(dues[place] != LOST)
    return np.int64(count)  # type: ignore[return-value]


@shared
def post(route: Route, inboxes: Inboxes, rule: Rule, sums: Sums, run: int, number: int) -> bool:
    """Send a broadcast's messages on their way. If False, call again with a larger pool."""
    wiring = route.wiring
    sent, sender, state = queued(route.queue, run, number)
    first, stamp, left = wiring.starts[sender], 2 * (number + 1) + int(state > 0), inboxes.used[1]
    if not left:
        key = key_of_broadcast(route.keys[run], sender, sent)
        last = wiring.starts[sender + 1]
        links, dues = slice(first, last), inboxes.dues[: last - first]
        if wiring.dense:  # as a constant it lets the compiler make a plain copy of each loop
            latest = _fill_dues(route, True, inboxes, key, sent, links)
            if len(inboxes.previews):
                previews.hand_over(route, inboxes, rule, run, sender, stamp)
            else:
                _hand_over(route, True, inboxes, rule, sums, run, sender, stamp, state)
        else:
            latest = _fill_dues(route, False, inboxes, key, sent, links)
            _hand_over(route, False, inboxes, rule, sums, run, sender, stamp, state)
        left = _list_waiting(dues, inboxes.places)
        inboxes.last_arrivals[run] = max(latest, inboxes.last_arrivals[run])

    pool, boxes, change = inboxes.pool, inboxes.boxes[run], change_to(rule, stamp & 1)
    while left:
        place = np.uint32(inboxes.places[np.uint64(left - 1)])
        link = np.uint64(first) + place
        listener = place if wiring.dense else np.uint32(wiring.listeners[link])
        box = boxes[listener]
        if box[2] == box[1]:
            # Nobody wakes before `sent` any more, so mail due by then may be read early.
            _open_inbox(route, inboxes, rule, sums, run, listener, sent)
            if 4 * box[2] >= 3 * box[1] and not _enlarge_inbox(inboxes, box):
                break
        message = pool[np.uint64(box[0] + box[2])]
        box[2], message[0], left = box[2] + 1, inboxes.dues[place], left - 1
        if inboxes.stamps.shape[1]:
            message[1], message[2] = stamp, link
        else:
            message[1] = gain(wiring.weights[link], 0, change)
        if is_real(state):
            message[3] = np.float64(state).view(np.int64)
    inboxes.used[1] = left
    return not left


@shared
def plan_looks(
    route: Route,
    inboxes: Inboxes | None,
    rule: Rule,
    run: int,
    ticks: Ints,
    neurons: Neurons,
    first: int,
    until: int,
) -> int:
    """When each neuron next looks at its view, from wake number `first` and from each later one."""
    if inboxes is not None:
        looks = inboxes.looks
        for k in range(len(looks)):
            for neuron in range(looks.shape[1]):
                looks[k, neuron] = until
        for wake in range(len(ticks) - 1, first - 1, -1):
            sleeper, tick = np.uint32(neurons[wake]), ticks[wake]
            for k in range(len(looks)):
                looks[k, sleeper], tick = tick, looks[k, sleeper]
            inboxes.next_looks[wake] = tick
        for neuron in range(len(inboxes.look_counts)):
            previews.preview_mail(route, inboxes, rule, run, neuron)
    return NEVER
