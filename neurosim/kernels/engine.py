"""`play`, which advances the runs of the compiled engine."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Flags, Floats, Index, Ints, Neurons, States, Sums
from neurosim.kernels.agents import Agents, call_wake, prepare_self
from neurosim.kernels.clocks import later
from neurosim.kernels.delivery import NO_ROOM, announce, deliver_next, silence_after_flip
from neurosim.kernels.inboxes import plan_looks, read_all_mail, read_mail
from neurosim.kernels.jit import announced, compiled, shared
from neurosim.kernels.routes import Routes, on_routes
from neurosim.kernels.rule import (
    Flips,
    Rule,
    are_flips_common,
    field_at,
    goes_high,
    is_real,
    turn_to,
)
from neurosim.kernels.vectorised.vectors import unsigned
from neurosim.kernels.wakes import (
    RunArrays,
    play_in_silence,
    skip_stayers,
    take_state,
    waker,
    wakes_before,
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
_WAKES_IN_A_SILENCE = 8  # fewer are not worth playing before their flips are announced


@shared
def _announce_flips(
    routes: Routes, number: Index, flips: Flips, told: int, logged: int, due: int
) -> tuple[int, int]:
    """Announce the log from row `told` on, while there is room. Returns `told` and `due` anew."""
    while told < logged and due != NO_ROOM:
        row = unsigned(told)
        neuron, state = np.uint32(flips.neurons[row]), flips.states[row]
        news = number, flips.ticks[row], neuron, np.int8(1 - state), state
        told, due = told + 1, min(due, on_routes(routes, announce, news))
    return told, due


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

    Returns DONE, or why it stopped. `place` keeps the row and wake reached, and how many flips are
    logged and announced. Compiled code does not see Ctrl-C, so it pauses after an `allowance` of
    broadcasts.
    """
    row, wake, logged, told = place[0], place[1], place[2], place[3]
    status, wiring, silence = DONE, routes[0].wiring, on_routes(routes, silence_after_flip, ())

    while row < len(runs) and status == DONE:
        number, count, logged_before = np.uint32(runs[row]), wakes.counts[row], logged
        states, sums = arrays.states[number], arrays.sums[number]
        ticks, neurons = wakes.ticks[row, :count], wakes.neurons[row, :count]
        run = RunArrays(states, sums, arrays.free, ticks, neurons, wakes.noise[row])
        turn_to(rule, sums)
        on_routes(routes, plan_looks, (rule, number, ticks, neurons, wake, until))
        due, tell_by = 0, 0  # no broadcast is due, and no flip has to be announced, before these
        level = 0
        while status == DONE:
            if agents is None and told < logged and not wakes_before(run, wake, tell_by):
                told, due = _announce_flips(routes, number, flips, told, logged, due)
                status = NEEDS_ROOM if due == NO_ROOM else DONE
                continue
            if not wakes_before(run, wake, due):
                now, least_wait = (ticks[unsigned(wake)], 1) if wake < count else (until, 0)
                due = on_routes(routes, deliver_next, (rule, sums, number, now, least_wait))
                if wake == count and due > until:
                    break
                allowance -= 1
                status = NEEDS_ROOM if due == NO_ROOM else PAUSED if allowance < 0 else DONE
                continue

            if agents is None and silence:
                is_silent = told < logged
                if not is_silent and are_flips_common(rule, logged - logged_before, wake):
                    tell_by = later(ticks[unsigned(wake)], silence)
                    is_silent = wakes_before(run, wake + _WAKES_IN_A_SILENCE, tell_by)
                if is_silent:
                    end = min(due, tell_by)
                    wake, logged = play_in_silence(wiring, rule, run, wake, end, flips, logged)
                    continue
                wake = skip_stayers(wiring, rule, run, wake, due)
                if not wakes_before(run, wake, due):
                    continue

            tick, (neuron, before, noise) = ticks[unsigned(wake)], waker(wiring, rule, run, wake)
            on_routes(routes, read_mail, (rule, sums, number, neurons, wake, tick))
            field = field_at(rule, sums, neuron)
            if agents is None:
                state = goes_high(field, noise, before, rule.tie)
            else:
                while agents.level_ticks[level + 1] <= tick:
                    level += 1
                agents.self[0].temperature = agents.temperatures[level]
                agents.self[0].thermal_noise = noise
                prepare_self(agents, rule, number, neuron, tick, before, field)
                value = call_wake(agents, rule, number, neuron, field)
                if np.isnan(value):
                    status = NEURON_FAILED
                    break
                state = value if is_real(before) else value == 1
            if state != before and run.free[neuron]:
                # A bit can only turn over. In this form its news need not wait for the division.
                state = state if is_real(before) else before == 0
                told = logged = take_state(rule, run, wake, state, field, flips, logged)
            news = number, tick, neuron, before, states[neuron]
            due, wake = min(due, on_routes(routes, announce, news)), wake + 1
            status = NEEDS_ROOM if due == NO_ROOM else DONE

        flip_counts[row] += logged - logged_before
        if status == DONE:
            on_routes(routes, read_all_mail, (rule, sums, number, until))
            if flip_counts[row]:
                last_flip = flips.ticks[logged - 1]
                while ticks[wake - 1] > last_flip:
                    wake -= 1
                progress.last_flips[number] = last_flip
                progress.wakes_by_last_flip[number] = progress.wakes[number] + wake
            progress.wakes[number] += count
            row, wake = row + 1, 0

    place[0], place[1], place[2], place[3] = row, wake, logged, told
    return status
