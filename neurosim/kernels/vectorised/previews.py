"""Messages with random delays, booked for their listeners' next few looks, in dense networks.

Such a message may overtake one that is booked already. So each link has a preview: what its
listener will see at each of its next `LOOKS` looks. A message overwrites the preview from its
arrival on, and the difference is booked. Only mail that is due after all those looks has to wait.

The view at the last look is in the link's stamp. Its word in `previews` has a bit for each look
before that one, set if the view differs. Above those is the listener's count of looks, from which
the next message can tell how many of the bits have gone by.
"""

from typing import Any

import numpy as np

from neurosim._support.arrays import Index
from neurosim.kernels.jit import shared
from neurosim.kernels.messages import LOST
from neurosim.kernels.routes import Inboxes, Route
from neurosim.kernels.rule import Rule
from neurosim.kernels.vectorised.vectors import cast, load, store, where

LOOKS = 4  # with a delay of half a wait, one message in 80 arrives later than those
_ALL, _EARLIER = 2**LOOKS - 1, LOOKS - 1
_MOST_LOOKS = 1 << 26  # then the counts start again, long before they outgrow a word
_WIDTH = 16


@shared
def _hear(
    route: Route,
    inboxes: Inboxes,
    rule: Rule,
    run: int,
    link: int,
    listener: Index,
    dues: Any,
    stamp: int,
) -> Any:
    """Book a vector of messages, from this link and listener on. Returns the `dues` that remain."""
    looks, booked, place = inboxes.looks, inboxes.booked, run * len(inboxes.previews) + link
    word, count = load(inboxes.previews, link, dues), load(inboxes.look_counts, listener, dues)
    heard, gone = load(inboxes.stamps, place, dues), count - (word >> _EARLIER)
    last_view = cast(heard & 1, np.int32) * _ALL
    views = (word & _ALL >> 1) >> where(gone < _EARLIER, gone, _EARLIER) ^ last_view

    step = (2 * (stamp & 1) - 1) * (1 - rule.low)
    gains = cast(load(route.wiring.weights, link, dues), booked) * step
    news, changes, before = views ^ (stamp & 1) * _ALL, views * 0, gains * 0
    for k in range(LOOKS):
        at = k * looks.shape[1] + listener
        is_late = (dues > load(looks, at, dues)) | (dues < 0)
        change = where(is_late, 0, news & 1 << k)
        level = where(change > 0, gains, 0)
        store(booked, at, load(booked, at, dues) + level - before)
        changes, before = changes | change, level

    views = views ^ changes
    store(inboxes.previews, link, count << _EARLIER | views ^ (views >> _EARLIER) * _ALL)
    store(inboxes.stamps, place, where(is_late, heard, stamp))
    return where(is_late, dues, LOST)


@shared
def hand_over(
    route: Route, inboxes: Inboxes, rule: Rule, run: int, sender: int, stamp: int
) -> None:
    """Book the messages of a broadcast that are in time, and mark them as LOST."""
    size = len(inboxes.dues)
    for first in range(0, size, _WIDTH):
        listener = min(first, size - _WIDTH)  # going over some links twice changes nothing
        dues, link = load(inboxes.dues, listener, _WIDTH), sender * size + listener
        store(inboxes.dues, listener, _hear(route, inboxes, rule, run, link, listener, dues, stamp))


@shared
def preview_mail(route: Route, inboxes: Inboxes, rule: Rule, run: int, listener: Index) -> None:
    """Book the waiting messages that the listener's looks now reach."""
    box, kept = inboxes.boxes[run, listener], 0
    mail = inboxes.pool[box[0] : box[0] + box[2]]
    for row in range(len(mail)):
        due, stamp, link = mail[row, 0], mail[row, 1], mail[row, 2]
        if due > inboxes.looks[LOOKS - 1, listener]:
            mail[kept, 0], mail[kept, 1], mail[kept, 2] = due, stamp, link
            kept += 1
        elif stamp > inboxes.stamps[run, link]:
            dues = load(mail, 3 * row, 1)
            _hear(route, inboxes, rule, run, link, np.int64(listener), dues, stamp)
    box[2] = kept


@shared
def end_previews(inboxes: Inboxes) -> None:
    """At the end of a stretch all that was booked has been seen, and another run may follow."""
    counts, most = inboxes.look_counts, 0
    for neuron in range(len(counts)):
        counts[neuron] += LOOKS
        most = max(most, counts[neuron])
    if most > _MOST_LOOKS:
        counts[:], inboxes.previews[:] = 0, 0
