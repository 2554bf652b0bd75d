"""`play`, which advances the runs of the compiled engine."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Flags, Floats, Ints, Neurons, States, Sums
from neurosim.kernels.agents import Agents, call_wake, prepare_self
from neurosim.kernels.delivery import NO_ROOM, announce, deliver_next, sends_only_news
from neurosim.kernels.inboxes import plan_looks, read_all_mail, read_mail
from neurosim.kernels.jit import announced, compiled
from neurosim.kernels.routes import Routes, on_routes
from neurosim.kernels.rule import (
    Flips,
    Rule,
    field_at,
    goes_high,
    is_real,
    look_ahead,
    surely_stays,
    tell_self,
    turn_to,
    value_of,
)


class NeuronArrays(NamedTuple):
    """A row per run."""

    states: States
    sums: Sums  # of each neuron's weights times its views
    free: Flags  # not clamped; the same in all runs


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


DONE, PAUSED, NEEDS_ROOM, NEURON_FAILED = range(4)


@announced
@compiled
def play(
    routes: Routes,
    rule: Rule,
    arrays: NeuronArrays,
    agents: Agents | None,
    runs: Ints,
    wakes: Wakes,
    until: int,
    flips: Flips,
    flip_counts: Ints,
    progress: Progress,
    place: Ints,
    allowance: int,
) -> int:
    """Play the `wakes` of `runs`, and deliver every message that is due by `until`.

    Returns DONE, or why it stopped; `place` keeps the row, wake and flip reached. Compiled code
    does not see Ctrl-C, so it pauses after an `allowance` of broadcasts.
    """
    row, wake, logged = place[0], place[1], place[2]
    status, only_news = DONE, on_routes(routes, sends_only_news, ())

    while row < len(runs) and status == DONE:
        run, count, logged_before = runs[row], wakes.counts[row], logged
        states, sums = arrays.states[run], arrays.sums[run]
        ticks, neurons, noises = (
            wakes.ticks[row, :count],
            wakes.neurons[row, :count],
            wakes.noise[row],
        )
        turn_to(rule, sums)
        on_routes(routes, plan_looks, (ticks, neurons, wake, until))
        due, level = 0, 0  # the earliest tick at which a broadcast may be due
        while status == DONE:
            if wake == count or due <= ticks[wake]:
                now, least_wait = (ticks[wake], 1) if wake < count else (until, 0)
                due = on_routes(routes, deliver_next, (rule, sums, run, now, least_wait))
                if wake == count and due > until:
                    break
                allowance -= 1
                status = NEEDS_ROOM if due == NO_ROOM else PAUSED if allowance < 0 else DONE
                continue

            look_ahead(routes[0].wiring, rule, sums, neurons, wake)
            tick, neuron = ticks[wake], np.uint32(neurons[wake])
            on_routes(routes, read_mail, (rule, sums, run, neurons, wake, tick))
            before, noise = states[neuron], noises[wake] if len(noises) else 0.0
            if agents is None and only_news and surely_stays(rule, sums, neuron, noise, before):
                wake += 1
                continue
            field = field_at(rule, sums, neuron)
            if agents is None:
                new_state = goes_high(field, noise, before, rule.tie)
            else:
                while agents.level_ticks[level + 1] <= tick:
                    level += 1
                agents.self[0].temperature = agents.temperatures[level]
                agents.self[0].thermal_noise = noise
                prepare_self(agents, rule, run, neuron, tick, before, field)
                value = call_wake(agents, rule, run, neuron, field)
                if np.isnan(value):
                    status = NEURON_FAILED
                    break
                new_state = value if is_real(before) else value == 1
            if new_state != before and arrays.free[neuron]:
                states[neuron] = new_state
                tell_self(
                    rule, neuron, value_of(rule, before), value_of(rule, states[neuron]), sums
                )
                flips.ticks[logged], flips.neurons[logged] = tick, neuron
                flips.states[logged], flips.fields[logged] = new_state, field
                logged += 1
            due = min(due, on_routes(routes, announce, (run, tick, neuron, before, states[neuron])))
            status, wake = NEEDS_ROOM if due == NO_ROOM else DONE, wake + 1

        flip_counts[row] += logged - logged_before
        if status == DONE:
            on_routes(routes, read_all_mail, (rule, sums, run, until))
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
