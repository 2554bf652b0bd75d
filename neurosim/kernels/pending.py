"""What the messages that are still under way would change."""

from neurosim._support.arrays import Bits, Flags, Ints
from neurosim.kernels.clocks import later
from neurosim.kernels.delivery import NeuronArrays, Queue, queued
from neurosim.kernels.inboxes import Inboxes
from neurosim.kernels.jit import compiled, shared
from neurosim.kernels.messages import Channel, key_of_broadcast, survives
from neurosim.kernels.rule import Wiring, listener_of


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
def _count_wrong(views: Bits, high: int) -> int:
    count = 0
    for link in range(len(views)):
        count += views[link] != high
    return count


@compiled
def check_pending_messages(
    wiring: Wiring,
    channel: Channel,
    arrays: NeuronArrays,
    queue: Queue,
    inboxes: Inboxes | None,
    runs: Ints,
    has_pending_news: Flags,
    last_arrivals: Ints,
) -> None:
    """Between calls of `play`: is a view still to change, and when does the last message arrive?"""
    heals = channel.every_wake and 0 < channel.loss < 1  # a wrong view will be put right
    for index, run in enumerate(runs):
        views, coming, last = arrays.views[run], False, 0
        if inboxes is not None:  # then `play` has left nothing in the queue
            stamps, last = inboxes.stamps[run], inboxes.last_arrivals[run]
            for box in inboxes.boxes[run]:
                coming = coming or _holds_news(inboxes.pool[box[0] : box[0] + box[2]], stamps)
            for link in range(len(stamps) if heals and not coming else 0):
                views[link] = stamps[link] & 1
        for number in range(queue.tails[run] - 1, queue.heads[run] - 1, -1):
            sent, sender, high = queued(queue, run, number)
            first, end = wiring.starts[sender], wiring.starts[sender + 1]
            seen = views[first:end] if channel.loss else views[sender : sender + 1]
            if last and (coming or not _count_wrong(seen, high)):
                continue
            key = key_of_broadcast(queue.keys[run], sender, sent)
            for link in range(first, end):
                is_news = seen[link - first if channel.loss else 0] != high
                matters = wiring.weights[link] != 0 and (is_news or not last)
                if matters and survives(channel.loss, key, listener_of(wiring, sender, link)):
                    last, coming = max(last, later(sent, channel.delay)), coming or is_news
        if heals and not coming:
            for sender, high in enumerate(arrays.states[run]):
                for link in range(wiring.starts[sender], wiring.starts[sender + 1]):
                    coming |= (views[link] != high) & (wiring.weights[link] != 0)
        has_pending_news[index], last_arrivals[index] = coming, last
