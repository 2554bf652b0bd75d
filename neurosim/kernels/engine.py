"""`play`, which advances the runs of the compiled engine."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import NEVER, Floats, Ints, Neurons
from neurosim.kernels.delivery import NeuronArrays, Queue, deliver, queued
from neurosim.kernels.inboxes import Inboxes, fetch_inboxes, open_inbox, plan_looks, post
from neurosim.kernels.jit import announced, compiled
from neurosim.kernels.messages import Channel
from neurosim.kernels.rule import (
    Flips,
    Rule,
    Wiring,
    change_to,
    field_at,
    goes_high,
    look_ahead,
    tell_self,
)


class Wakes(NamedTuple):
    """A stretch of each run's wakes, by time and then by neuron. Rows end in padding."""

    counts: Ints
    ticks: Ints
    neurons: Neurons
    noise: Floats  # has no columns if the whole stretch is at temperature 0


class Progress(NamedTuple):
    wakes: Ints
    last_flips: Ints  # ticks; 0 before any flip
    wakes_by_last_flip: Ints  # through the end of its instant


DONE, PAUSED, QUEUE_FULL, POOL_FULL = range(4)
_LINKS_PER_CALL = 30_000_000  # compiled code does not see Ctrl-C, so it has to come up for air


@announced
@compiled
def play(
    wiring: Wiring,
    rule: Rule,
    channel: Channel,
    arrays: NeuronArrays,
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
    allowance = _LINKS_PER_CALL // (1 + len(wiring.weights) // len(arrays.free))
    row, wake, logged = place[0], place[1], place[2]
    status = DONE

    while row < len(runs) and status == DONE:
        run, count = runs[row], wakes.counts[row]
        states, sums = arrays.states[run], arrays.sums[run]
        ticks, neurons, noise = wakes.ticks[row], wakes.neurons[row], wakes.noise[row]
        coming = neurons[:count]
        head, tail, logged_before = queue.heads[run], queue.tails[run], logged
        oldest = queued(queue, run, head)[0] if head < tail else NEVER
        if inboxes is not None:
            plan_looks(inboxes, ticks[:count], neurons, wake, until)
        while status == DONE:
            if oldest <= (ticks[wake] - least_delay if wake < count else until - delay):
                if inboxes is None:
                    deliver(wiring, rule, channel, arrays, queue, run, head)
                elif not post(wiring, rule, channel, arrays, queue, inboxes, run, head):
                    status = POOL_FULL
                    break
                head, allowance = head + 1, allowance - 1
                oldest = queued(queue, run, head)[0] if head < tail else NEVER
                status = PAUSED if allowance < 0 else DONE
            elif wake == count:
                break
            elif tail - head == slots:
                status = QUEUE_FULL
            else:
                look_ahead(wiring, rule, sums, coming, wake)
                tick, neuron = ticks[wake], np.uint32(neurons[wake])
                if inboxes is not None:
                    fetch_inboxes(inboxes, run, coming, wake)
                    open_inbox(wiring, rule, arrays, inboxes, run, neuron, tick)
                    inboxes.looks[neuron] = inboxes.next_looks[wake]
                field, high = field_at(rule, sums, neuron), states[neuron]
                new_state = goes_high(field, noise[wake] if len(noise) else 0.0, high, rule.tie)
                flipped = new_state != high and arrays.free[neuron]
                if flipped:
                    states[neuron] = high = 1 - high
                    tell_self(rule, neuron, change_to(rule, high), sums)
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
                    open_inbox(wiring, rule, arrays, inboxes, run, listener, until)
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
