"""The compiled dynamics: random draws, the update rule, and `play`.

It is one file because numba keeps a stale cache when a callee in another file changes. Kernels
check nothing and allocate nothing: callers validate, and hand in the arrays to fill. Arrays that
describe runs have a row per run. A neuron's state is a bit, 1 for high.
"""

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from neurosim.jit import announced, compiled, compiled_form_of, compiled_when_busy, shared

Bits = NDArray[np.int8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]
Neurons = NDArray[np.int32]
Index = int | np.integer[Any]  # an unsigned one spares numba the check for a negative index
Sums = NDArray[np.signedinteger[Any]]  # as narrow as the network allows

NEVER = 2**63 - 1  # the tick of what does not happen
LOST = -1  # the delay of a message that does not arrive

# ---------------------------------------------------------------------------------------------
# Randomness is a hash of a key and a counter, so any draw can be made in any order.
# Only +, -, * and / touch floats: every machine rounds those alike, unlike its logarithm.


def _word(number: Any) -> int:
    return int(number) & 0xFFFF_FFFF_FFFF_FFFF


@compiled_form_of(_word)
def _compiled_word(number: Any) -> Any:
    return np.uint64(number)


def _frexp(number: float) -> tuple[float, int]:
    return math.frexp(number)


@compiled_form_of(_frexp)
def _compiled_frexp(number: float) -> Any:
    # Unlike a call into the C library, this leaves a loop free to be vectorised.
    bits = np.float64(number).view(np.int64)
    return np.int64(bits & (2**52 - 1) | 1022 << 52).view(np.float64), (bits >> 52) - 1022


@shared
def draw(key: Any, counter: Any) -> int:
    """Output number `counter` of the SplitMix64 generator seeded with `key`."""
    z = _word(_word(key) + _word(counter + 1) * _word(0x9E37_79B9_7F4A_7C15))
    z = _word((z ^ z >> 30) * _word(0xBF58_476D_1CE4_E5B9))
    z = _word((z ^ z >> 27) * _word(0x94D0_49BB_1331_11EB))
    return z ^ z >> 31


@shared
def uniform(key: Any, counter: Any) -> float:
    """A draw strictly between 0 and 1."""
    return ((draw(key, counter) >> 12) + 0.5) * 2.0**-52


@shared
def log(number: float) -> float:
    """The natural logarithm of a positive, normal float, to a few units in the last place."""
    mantissa, exponent = _frexp(number)
    small = mantissa < 0.7071067811865476
    mantissa *= 1.0 + small
    s = (mantissa - 1.0) / (mantissa + 1.0)  # log(mantissa) = 2 atanh(s), and |s| < 0.172
    z = s * s
    tail = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19))))
    series = 1.0 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * tail))))
    return 2.0 * s * series + (exponent - small) * 0.6931471805599453


@shared
def nearest_tick(ticks: float) -> int:
    return int(min(ticks + 0.5, 9.2e18))


@shared
def later(tick: int, wait: int) -> int:
    """`tick + wait`, or NEVER where that would overflow."""
    return tick + min(wait, NEVER - tick)


def _size_of_last(*arguments: Any) -> int:
    return int(arguments[-1].size)


@compiled_when_busy(_size_of_last)
def fill_keys(seeds: Keys, keys: Keys) -> None:
    """A key for each stream (row) and seed (column)."""
    for run in range(len(seeds)):
        root = draw(seeds[run], 0)
        for stream in range(len(keys)):
            keys[stream, run] = draw(root, stream)


@compiled_when_busy(_size_of_last)
def fill_uniform(keys: Keys, first: int, draws: Floats) -> None:
    for run in range(len(keys)):
        key, row = keys[run], draws[run]
        for k in range(len(row)):
            row[k] = uniform(key, first + k)


@compiled_when_busy(_size_of_last)
def fill_logistic(keys: Keys, firsts: Ints, draws: Floats) -> None:
    """Draws that fall below x with probability 1 / (1 + exp(-x))."""
    for run in range(len(keys)):
        key, first, row = keys[run], int(firsts[run]), draws[run]
        for k in range(len(row)):
            u = uniform(key, first + k)
            row[k] = log(u / (1.0 - u))


@compiled_when_busy(_size_of_last)
def fill_shuffles(keys: Keys, first_round: int, orders: Neurons) -> None:
    """A permutation for each run and round, by Fisher and Yates's method."""
    runs, rounds, size = orders.shape
    for run in range(runs):
        for index in range(rounds):
            key, order = draw(keys[run], first_round + index), orders[run, index]
            for i in range(size):
                j = int(uniform(key, i) * (i + 1))
                order[i] = order[j]
                order[j] = i


# ---------------------------------------------------------------------------------------------
# The inner loops of the two clocks whose wakes follow from the wakes before them.


class Rates(NamedTuple):
    size: int
    mean_gap: float  # ticks between two wakes anywhere in the network
    cumulative: Floats  # share of the wakes that go to neurons 0..i; empty if rates are equal
    guide: Ints  # guide[b] is the first neuron with a cumulative share above b / size


@compiled_when_busy(_size_of_last)
def fill_poisson(
    rates: Rates,
    keys: Keys,
    firsts: Ints,
    previous: Ints,
    until: int,
    counts: Ints,
    ticks: Ints,
    neurons: Neurons,
) -> bool:
    """The wakes from number `firsts[run]` up to `until`; False if a row is too short for them.

    Independent Poisson clocks add up to a single one. `previous` is the tick of the wake before.
    """
    for run in range(len(keys)):
        key, tick, count, is_done = keys[run], int(previous[run]), 0, False
        while not is_done:
            # As many as are expected, in whole vectors.
            last = count + 16 * (1 + int((until - tick) / rates.mean_gap) // 16)
            first = int(firsts[run]) + count
            when, who = ticks[run, count:last], neurons[run, count:last]
            if not len(when):
                return False
            for k in range(len(when)):
                when[k] = max(1, nearest_tick(-log(uniform(key, 2 * (first + k))) * rates.mean_gap))
                who[k] = int(uniform(key, 2 * (first + k) + 1) * rates.size)
            for k in range(len(when)):
                if when[k] > until - tick:
                    is_done = True
                    break
                when[k] = tick = tick + int(when[k])
                count += 1
            for k in range(len(who) if len(rates.cumulative) else 0):
                share, neuron = uniform(key, 2 * (first + k) + 1), rates.guide[who[k]]
                while rates.cumulative[neuron] <= share:
                    neuron += 1
                who[k] = neuron
        counts[run] = count
    return True


@compiled_when_busy(_size_of_last)
def fill_periodic(
    periods: Ints, jitter: float, keys: Keys, after: int, until: int, due: Ints, codes: Ints
) -> bool:
    """Write `(tick - after) * size + neuron` for each wake up to `until`; False if out of room.

    `due` holds each neuron's next wake, and is moved past `until`.
    """
    size = len(periods)
    for run in range(len(keys)):
        count = 0
        for neuron in range(size):
            tick, period = int(due[run, neuron]), int(periods[neuron])
            while tick <= until:
                if tick > after:
                    if count == codes.shape[1]:
                        return False
                    codes[run, count] = (tick - after) * size + neuron
                    count += 1
                wait = period
                if jitter:
                    stretch = 1.0 + jitter * (2.0 * uniform(draw(keys[run], neuron), tick) - 1.0)
                    wait = max(1, nearest_tick(period * stretch))
                tick = later(tick, wait)
            due[run, neuron] = tick
    return True


# ---------------------------------------------------------------------------------------------
# The update rule, on integer weights, whose sums neither drift nor depend on their order.


class Wiring(NamedTuple):
    """The links by sender: those from j are `starts[j]` up to `starts[j + 1]`."""

    dense: bool  # each sender has an entry for every neuron, where a zero weight is no link
    starts: Ints
    listeners: Neurons  # empty if dense
    weights: Sums


class Rule(NamedTuple):
    """What a neuron makes of its sum: the total of its integer weights times its view."""

    scales: Floats  # a real weight is the integer one divided by its listener's scale
    thresholds: Floats
    margins: Floats  # a field no larger than this is zero on paper
    own: Ints  # self-connections, which need no link
    low: int  # the value of a low neuron, -1 or 0
    tie: int  # at zero field: 1 go high, -1 go low, 0 keep


Real = TypeVar("Real", float, Floats)


@shared
def field_of(total: Any, scale: Real, threshold: Real, margin: Real) -> Real:
    field: Real = total / scale - threshold
    return field * (abs(field) > margin) + 0.0  # adding 0.0 turns -0.0 into 0.0


@shared
def goes_high(field: Any, noise: float, high: Any, tie: int) -> Any:
    """The rule. Thermal noise is a random cutoff for the field, and is zero at temperature 0."""
    return (field > noise) | ((field == noise) & (high + tie > 0))


@shared
def _field_at(rule: Rule, sums: Sums, neuron: Index) -> float:
    return field_of(
        sums[neuron], rule.scales[neuron], rule.thresholds[neuron], rule.margins[neuron]
    )


@shared
def _change(rule: Rule, high: int) -> int:
    """How much a neuron's value moves when it flips to `high`."""
    return (2 * int(high) - 1) * (1 - rule.low)


@shared
def _listener(wiring: Wiring, sender: int, link: int) -> int:
    return int(link - wiring.starts[sender] if wiring.dense else np.int64(wiring.listeners[link]))


@shared
def _spread(wiring: Wiring, sender: int, change: int, sums: Sums) -> None:
    """Add a change in `sender`'s value to the sums of all its listeners."""
    first, last = wiring.starts[sender], wiring.starts[sender + 1]
    weights = wiring.weights[first:last]
    if wiring.dense:
        for i in range(len(weights)):
            sums[i] += change * int(weights[i])
    else:
        listeners = wiring.listeners[first:last]
        for k in range(len(weights)):
            sums[np.uint32(listeners[k])] += change * int(weights[k])


@shared
def _tell_self(rule: Rule, neuron: Index, change: int, sums: Sums) -> None:
    if rule.own[neuron]:  # even adding 0 would stall the next vector load of the sums
        sums[neuron] += change * int(rule.own[neuron])


@shared
def _apply(wiring: Wiring, rule: Rule, neuron: int, change: int, sums: Sums) -> None:
    """Let everyone, the neuron itself included, see a change at once."""
    _spread(wiring, neuron, change, sums)
    _tell_self(rule, neuron, change, sums)


@compiled_when_busy(lambda wiring, rule, states, sums: len(states) * len(wiring.weights) // 4)
def fill_sums(wiring: Wiring, rule: Rule, states: Bits, sums: Sums) -> None:
    """Every neuron's sum on each true state. A row costs only what sets it apart from the last."""
    for row in range(len(states)):
        for neuron in range(states.shape[1]):
            sums[row, neuron] = sums[row - 1, neuron] if row else 0
        for neuron in range(states.shape[1]):
            value = 1 if states[row, neuron] else rule.low
            before = (1 if states[row - 1, neuron] else rule.low) if row else 0
            if value != before:
                _apply(wiring, rule, neuron, value - before, sums[row])


class Flips(NamedTuple):
    ticks: Ints
    neurons: Neurons
    highs: Bits
    fields: Floats  # as the neuron saw it; NaN if the flip was not its own doing


@compiled_when_busy(
    lambda wiring, rule, flips, *_: (
        len(flips.ticks) * (2 + len(wiring.weights) // len(rule.own) // 4)
    )
)
def replay(
    wiring: Wiring,
    rule: Rule,
    flips: Flips,
    sums: Sums,
    denominator: float,
    pairs: float,
    singles: float,
    columns: Floats,
) -> None:
    """Fill the three rows of `columns` with each flip's true field, energy change and energy.

    The energy is `pairs / denominator + singles`, where `pairs` stays whole if the weights allow.
    """
    for k in range(len(flips.neurons)):
        neuron, change = flips.neurons[k], _change(rule, flips.highs[k])
        scale, threshold = rule.scales[neuron], rule.thresholds[neuron]
        midway = int(sums[neuron]) + change * int(rule.own[neuron]) / 2
        delta = -change * field_of(midway, scale, threshold, rule.margins[neuron]) + 0.0
        if delta:
            pairs -= change * midway / (scale / denominator)
            singles += change * threshold
        columns[0, k], columns[1, k] = _field_at(rule, sums, neuron), delta
        columns[2, k] = pairs / denominator + singles + 0.0
        _apply(wiring, rule, neuron, change, sums)


@compiled_when_busy(lambda rule, free, states, *_: states.size)
def find_restless(rule: Rule, free: Flags, states: Bits, sums: Sums, restless: Flags) -> None:
    """Mark the rows in which a free neuron would flip at temperature 0."""
    for row in range(len(states)):
        restless[row], highs, totals = False, states[row], sums[row]
        for first in range(0, len(free), 32):  # whole vectors, and then a chance to stop
            is_found = False
            for place in range(min(32, len(free) - first)):
                neuron = np.uint64(first + place)
                high, field = int(highs[neuron]), _field_at(rule, totals, neuron)
                is_found |= free[neuron] & (goes_high(field, 0.0, high, rule.tie) != high)
            if is_found:
                restless[row] = True
                break


# ---------------------------------------------------------------------------------------------
# What becomes of a message.


class Channel(NamedTuple):
    """`Links` in ticks. A message takes `delay`, plus its link's delay, plus a random part."""

    delay: int
    link_delays: Ints  # in the order of the wiring; empty if all links are alike
    spread: float  # the width, or if `exponential` the mean, of the random part
    exponential: bool
    loss: float
    every_wake: bool


@shared
def _broadcast_key(key: Any, sender: int, tick: int) -> int:
    return draw(draw(key, tick), sender)


@shared
def _survives(loss: float, broadcast_key: int, listener: Index) -> bool:
    return uniform(broadcast_key, 2 * listener) >= loss


@shared
def _transit(channel: Channel, broadcast_key: int, link: Index, listener: Index) -> int:
    """The ticks that one message takes, or LOST."""
    if channel.loss and not _survives(channel.loss, broadcast_key, listener):
        return LOST
    if len(channel.link_delays):
        return int(channel.link_delays[link])
    if channel.spread:
        u = uniform(broadcast_key, 2 * listener + 1)
        extra = channel.spread * (-log(u) if channel.exponential else u)
        return later(channel.delay, nearest_tick(extra))
    return channel.delay


@compiled_when_busy(_size_of_last)
def fill_arrivals(
    channel: Channel, key: Any, senders: Ints, ticks: Ints, links: Ints, listeners: Ints, due: Ints
) -> None:
    """The tick at which each of these messages arrives, or LOST."""
    for k in range(len(links)):
        broadcast_key = _broadcast_key(key, int(senders[k]), int(ticks[k]))
        delay = _transit(channel, broadcast_key, int(links[k]), int(listeners[k]))
        due[k] = LOST if delay == LOST else later(int(ticks[k]), delay)


# ---------------------------------------------------------------------------------------------
# The compiled engine.


class Wakes(NamedTuple):
    """A stretch of each run's wakes, by time and then by neuron. Rows end in padding."""

    counts: Ints
    ticks: Ints
    neurons: Neurons
    noise: Floats  # has no columns if the whole stretch is at temperature 0


class Minds(NamedTuple):
    """What the neurons of each run are and believe."""

    states: Bits
    sums: Sums
    views: Bits  # a column per link, or per sender if all its listeners always hear the same
    free: Flags  # not clamped; the same in all runs


class Progress(NamedTuple):
    wakes: Ints
    last_flips: Ints  # ticks; 0 before any flip
    wakes_by_last_flip: Ints  # through the end of its instant


class Queue(NamedTuple):
    """Broadcasts under way, oldest first, in a ring whose length is a power of two."""

    keys: Keys
    heads: Ints  # these two only ever count up
    tails: Ints
    ticks: Ints
    news: Ints  # 2 * sender + state


class Inboxes(NamedTuple):
    """Where delays differ, messages wait with their listener, in the order they were sent.

    With fixed delays a link keeps its messages in order, so what one will add to its listener's sum
    is known when it is sent, and `Minds.views` holds the views to come. Random delays let messages
    overtake each other, and need `stamps`.
    """

    boxes: Ints  # [run, neuron] = (first row of `pool`, rows reserved, rows filled)
    pool: Ints  # [row] = (tick due, gain), or with stamps (tick due, stamp, link)
    stamps: Ints  # [run, link] = 2 * (number of the newest broadcast heard, from 1) + state
    last_arrivals: Ints
    used: Ints  # [0] = rows of `pool` handed out, [1] = links of the oldest broadcast posted


DONE, PAUSED, QUEUE_FULL, POOL_FULL = range(4)
_LINKS_PER_CALL = 30_000_000  # compiled code does not see Ctrl-C, so it has to come up for air


@shared
def _open_inbox(
    wiring: Wiring, rule: Rule, minds: Minds, inboxes: Inboxes, run: int, neuron: Index, now: int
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
            heard = stamps[link]
            stamps[link] = newest = max(heard, stamp * (due <= now))
            gain += ((newest & 1) - (heard & 1)) * wiring.weights[link] * (1 - rule.low)
    else:
        for row in range(len(mail)):
            due, step = mail[row, 0], mail[row, 1]
            mail[kept, 0], mail[kept, 1] = due, step
            kept += np.uint64(due > now)
            gain += step * (due <= now)
    minds.sums[run, neuron] += gain
    box[2] = kept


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
def _post(
    wiring: Wiring,
    rule: Rule,
    channel: Channel,
    minds: Minds,
    queue: Queue,
    inboxes: Inboxes,
    run: int,
    number: int,
) -> bool:
    """Put a broadcast's messages in their inboxes. If False, call again with a larger pool."""
    sent, sender, high = _queued(queue, run, number)
    key, first = _broadcast_key(queue.keys[run], sender, sent), wiring.starts[sender]
    pool, boxes, views = inboxes.pool, inboxes.boxes[run], minds.views[run]
    is_stamped, change = inboxes.stamps.shape[1] > 0, _change(rule, high)
    for place in range(inboxes.used[1], wiring.starts[sender + 1] - first):
        link = np.uint64(first + place)
        listener = place if wiring.dense else np.int64(wiring.listeners[link])
        delay = _transit(channel, key, link, listener) if wiring.weights[link] else LOST
        if delay == LOST:
            continue
        due = later(sent, delay)
        if due > inboxes.last_arrivals[run]:
            inboxes.last_arrivals[run] = due
        if not is_stamped and views[link] == high:
            continue
        box = boxes[np.uint64(listener)]
        if box[2] == box[1]:
            # Nobody wakes before `sent` any more, so mail due by then may be read early.
            _open_inbox(wiring, rule, minds, inboxes, run, listener, sent)
            if 4 * box[2] >= 3 * box[1] and not _enlarge_inbox(inboxes, box):
                inboxes.used[1] = place
                return False
        message = pool[np.uint64(box[0] + box[2])]
        box[2] += 1
        if is_stamped:
            message[0], message[1], message[2] = due, 2 * (number + 1) + high, link
        else:
            message[0], message[1], views[link] = due, change * wiring.weights[link], high
    inboxes.used[1] = 0
    return True


@shared
def _queued(queue: Queue, run: int, number: int) -> tuple[int, int, int]:
    """The tick, sender and state of a broadcast."""
    slot = number & (queue.ticks.shape[1] - 1)
    return queue.ticks[run, slot], queue.news[run, slot] >> 1, queue.news[run, slot] & 1


@shared
def _deliver(
    wiring: Wiring, rule: Rule, channel: Channel, minds: Minds, queue: Queue, run: int, number: int
) -> None:
    """Let all the messages of a broadcast arrive together."""
    sent, sender, high = _queued(queue, run, number)
    sums, change = minds.sums[run], _change(rule, high)
    if not channel.loss:
        if minds.views[run, sender] != high:
            minds.views[run, sender] = high
            _spread(wiring, sender, change, sums)
        return
    key = _broadcast_key(queue.keys[run], sender, sent)
    first, last = wiring.starts[sender], wiring.starts[sender + 1]
    weights, views = wiring.weights[first:last], minds.views[run, first:last]
    for k in range(len(weights)):
        listener = k if wiring.dense else np.int64(wiring.listeners[first + k])
        is_news = (views[k] != high) & _survives(channel.loss, key, listener)
        sums[np.uint64(listener)] += is_news * change * weights[k]
        views[k] ^= is_news


@announced
@compiled
def play(
    wiring: Wiring,
    rule: Rule,
    channel: Channel,
    minds: Minds,
    queue: Queue,
    inboxes: Inboxes | None,
    runs: Ints,
    wakes: Wakes,
    until: int,
    flips: Flips,
    flip_counts: Ints,
    progress: Progress,
    place: Ints,
) -> int:
    """Play the `wakes` of `runs`, and deliver every message that is due by `until`.

    Returns DONE, or why it must be called again; `place` keeps the row, wake and flip reached.
    """
    # Who wakes at the instant of a flip must not hear of it, so to a waking neuron no delay is
    # the same as one tick. Inboxes keep their own times, and get their mail as early as that.
    delay = channel.delay if inboxes is None else 0
    least_delay, slots = max(delay, 1), queue.ticks.shape[1]
    allowance = _LINKS_PER_CALL // (1 + len(wiring.weights) // len(minds.free))
    row, wake, logged = place[0], place[1], place[2]
    status = DONE

    while row < len(runs) and status == DONE:
        run, count = runs[row], wakes.counts[row]
        states, sums = minds.states[run], minds.sums[run]
        ticks, neurons, noise = wakes.ticks[row], wakes.neurons[row], wakes.noise[row]
        head, tail, logged_before = queue.heads[run], queue.tails[run], logged
        oldest = _queued(queue, run, head)[0] if head < tail else NEVER
        while status == DONE:
            if oldest <= (ticks[wake] - least_delay if wake < count else until - delay):
                if inboxes is None:
                    _deliver(wiring, rule, channel, minds, queue, run, head)
                elif not _post(wiring, rule, channel, minds, queue, inboxes, run, head):
                    status = POOL_FULL
                    break
                head, allowance = head + 1, allowance - 1
                oldest = _queued(queue, run, head)[0] if head < tail else NEVER
                status = PAUSED if allowance < 0 else DONE
            elif wake == count:
                break
            elif tail - head == slots:
                status = QUEUE_FULL
            else:
                tick, neuron = ticks[wake], np.uint32(neurons[wake])
                if inboxes is not None:
                    _open_inbox(wiring, rule, minds, inboxes, run, neuron, tick)
                field, high = _field_at(rule, sums, neuron), states[neuron]
                wish = goes_high(field, noise[wake] if len(noise) else 0.0, high, rule.tie)
                flipped = wish != high and minds.free[neuron]
                if flipped:
                    states[neuron] = high = 1 - high
                    _tell_self(rule, neuron, _change(rule, high), sums)
                    flips.ticks[logged], flips.neurons[logged] = tick, neuron
                    flips.highs[logged], flips.fields[logged] = high, field
                    logged += 1
                if flipped or channel.every_wake:
                    queue.ticks[run, tail & (slots - 1)] = tick
                    queue.news[run, tail & (slots - 1)] = 2 * neuron + high
                    tail, oldest = tail + 1, min(oldest, tick)
                wake += 1

        queue.heads[run], queue.tails[run] = head, tail
        flip_counts[row] += logged - logged_before
        if status == DONE:
            if inboxes is not None:
                for listener in range(len(states)):
                    _open_inbox(wiring, rule, minds, inboxes, run, listener, until)
            if flip_counts[row]:
                last_flip = flips.ticks[logged - 1]
                while ticks[wake - 1] > last_flip:
                    wake -= 1
                progress.last_flips[run] = last_flip
                progress.wakes_by_last_flip[run] = progress.wakes[run] + wake
            progress.wakes[run] += count
            row, wake = row + 1, 0

    place[0], place[1], place[2] = row, wake, logged
    return status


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
def survey(
    wiring: Wiring,
    channel: Channel,
    minds: Minds,
    queue: Queue,
    inboxes: Inboxes | None,
    runs: Ints,
    news_to_come: Flags,
    last_arrivals: Ints,
) -> None:
    """Between calls of `play`: is a view still to change, and when does the last message arrive?"""
    heals = channel.every_wake and 0 < channel.loss < 1  # a wrong view will be put right
    for index, run in enumerate(runs):
        views, coming, last = minds.views[run], False, 0
        if inboxes is not None:  # then `play` has left nothing in the queue
            stamps, last = inboxes.stamps[run], inboxes.last_arrivals[run]
            for box in inboxes.boxes[run]:
                coming = coming or _holds_news(inboxes.pool[box[0] : box[0] + box[2]], stamps)
            for link in range(len(stamps) if heals and not coming else 0):
                views[link] = stamps[link] & 1
        for number in range(queue.tails[run] - 1, queue.heads[run] - 1, -1):
            sent, sender, high = _queued(queue, run, number)
            first, end = wiring.starts[sender], wiring.starts[sender + 1]
            seen = views[first:end] if channel.loss else views[sender : sender + 1]
            if last and (coming or not _count_wrong(seen, high)):
                continue
            key = _broadcast_key(queue.keys[run], sender, sent)
            for link in range(first, end):
                is_news = seen[link - first if channel.loss else 0] != high
                matters = wiring.weights[link] != 0 and (is_news or not last)
                if matters and _survives(channel.loss, key, _listener(wiring, sender, link)):
                    last, coming = max(last, later(sent, channel.delay)), coming or is_news
        if heals and not coming:
            for sender, high in enumerate(minds.states[run]):
                for link in range(wiring.starts[sender], wiring.starts[sender + 1]):
                    coming |= (views[link] != high) & (wiring.weights[link] != 0)
        news_to_come[index], last_arrivals[index] = coming, last
