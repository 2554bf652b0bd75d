"""What the messages that are still under way would change. Call these between calls of `play`."""

from typing import Any

from neurosim._support.arrays import Flags, Floats, Ints, States
from neurosim.kernels.clocks import later
from neurosim.kernels.inboxes import real_of
from neurosim.kernels.jit import compiled, shared
from neurosim.kernels.messages import key_of_broadcast, survives
from neurosim.kernels.routes import CANCELLED, Inboxes, Route, queued
from neurosim.kernels.rule import Wiring, is_real, listener_of


@shared
def _holds_news(mail: Ints, stamps: Ints) -> bool:
    """Whether a waiting message contradicts its view, and no newer one gets there first."""
    if not len(stamps):
        return len(mail) > 0
    for row in range(len(mail)):
        due, stamp, link = mail[row, 0], mail[row, 1], mail[row, 2]
        is_news = stamp > stamps[link] and (stamp ^ stamps[link]) & 1 == 1
        for newer in range(row + 1, len(mail) if is_news else 0):
            is_news &= mail[newer, 2] != link or mail[newer, 0] >= due
        if is_news:
            return True
    return False


@shared
def _count_wrong(views: States, state: Any) -> int:
    count = 0
    for link in range(len(views)):
        count += views[link] != state
    return count


@compiled
def check_pending_messages(
    route: Route,
    inboxes: Inboxes | None,
    states: States,
    runs: Ints,
    now: int,
    has_pending_news: Flags,
    last_arrivals: Ints,
) -> None:
    """Mark the runs in which a view is still to change, and note when their last message comes."""
    wiring, channel, queue = route.wiring, route.channel, route.queue
    heals = channel.every_wake and 0 < channel.loss < 1  # a wrong view will be put right
    for index, run in enumerate(runs):
        views, coming, last = route.views[run], False, 0
        if inboxes is not None:  # then the queue has only news that is held back
            stamps, last = inboxes.stamps[run], inboxes.last_arrivals[run]
            for box in inboxes.boxes[run]:
                coming = coming or _holds_news(inboxes.pool[box[0] : box[0] + box[2]], stamps)
            for link in range(len(stamps) if heals and not is_real(views) and not coming else 0):
                views[link] = stamps[link] & 1
        for number in range(queue.tails[run] - 1, queue.heads[run] - 1, -1):
            sent, sender, state = queued(queue, run, number)
            if sender == CANCELLED:
                continue
            first, end = wiring.starts[sender], wiring.starts[sender + 1]
            if sent > now:  # it is held back, so its fate is open
                is_news = channel.loss < 1 and queue.last_sent[run, sender] != state
                coming = coming or (is_news and _count_wrong(wiring.weights[first:end], 0) > 0)
                continue
            seen = views[first:end] if channel.loss else views[sender : sender + 1]
            if last and (coming or not _count_wrong(seen, state)):
                continue
            key = key_of_broadcast(route.keys[run], sender, sent)
            for link in range(first, end):
                is_news = seen[link - first if channel.loss else 0] != state
                matters = wiring.weights[link] != 0 and (is_news or not last)
                if matters and survives(channel.loss, key, listener_of(wiring, sender, link)):
                    last, coming = max(last, later(sent, channel.delay)), coming or is_news
        if heals and not coming:
            for sender, state in enumerate(states[run]):
                for link in range(wiring.starts[sender], wiring.starts[sender + 1]):
                    coming |= (views[link] != state) & (wiring.weights[link] != 0)
        has_pending_news[index] |= coming
        last_arrivals[index] = max(last_arrivals[index], last)


@compiled
def measure_pending_changes(
    route: Route, inboxes: Inboxes | None, states: Floats, runs: Ints, now: int, changes: Floats
) -> None:
    """For each graded sender, the most by which a view of it can still move.

    A view may move to the value of a message in flight. It may also move to the sender's present
    value, because a graded neuron sends again at its slightest change.
    """
    wiring, channel, queue = route.wiring, route.channel, route.queue
    is_per_link = inboxes is not None or channel.loss > 0
    for index, run in enumerate(runs):
        views, most = route.views[run], changes[index]
        if inboxes is not None:
            for box in inboxes.boxes[run]:
                for message in inboxes.pool[box[0] : box[0] + box[2]]:
                    link = message[2]
                    if message[1] > inboxes.stamps[run, link]:
                        sender = _sender_of(wiring, link)
                        most[sender] = max(most[sender], abs(real_of(message[3]) - views[link]))
        for number in range(queue.heads[run] - len(most), queue.tails[run]):
            sent, sender, value = queued(queue, run, number)
            is_present = number < queue.heads[run]  # first come the present values
            if is_present:
                sender = queue.heads[run] - 1 - number
                value = states[run, sender]
            elif sent > now or sender == CANCELLED:
                continue
            key = key_of_broadcast(route.keys[run], sender, sent)
            for link in range(wiring.starts[sender], wiring.starts[sender + 1]):
                listener = listener_of(wiring, sender, link)
                arrives = channel.loss < 1 if is_present else survives(channel.loss, key, listener)
                if arrives and wiring.weights[link] != 0:
                    view = views[link if is_per_link else sender]
                    most[sender] = max(most[sender], abs(value - view))
                    if not is_per_link:
                        break


@shared
def _sender_of(wiring: Wiring, link: int) -> int:
    sender, after = 0, len(wiring.starts) - 1
    while after - sender > 1:
        middle = (sender + after) // 2
        sender, after = (middle, after) if wiring.starts[middle] <= link else (sender, middle)
    return sender
