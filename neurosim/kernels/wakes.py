"""The wakes of one run, between two deliveries of news."""

from typing import Any, NamedTuple

import numpy as np

from neurosim._support.arrays import Flags, Floats, Index, Ints, Neurons, States, Sums
from neurosim.kernels.jit import shared
from neurosim.kernels.rule import (
    Flips,
    Rule,
    Wiring,
    field_at,
    goes_high,
    look_ahead,
    surely_stays,
    tell_self,
    value_of,
)
from neurosim.kernels.vectorised.vectors import unsigned

_UNROLLED = 8


class RunArrays(NamedTuple):
    """The run that is being played: its neurons, and its stretch of wakes."""

    states: States
    sums: Sums
    free: Flags
    ticks: Ints
    neurons: Neurons
    noise: Floats


@shared
def wakes_before(run: RunArrays, wake: int, tick: int) -> bool:
    return wake < len(run.ticks) and run.ticks[unsigned(wake)] < tick


@shared
def waker(wiring: Wiring, rule: Rule, run: RunArrays, wake: int) -> tuple[Index, Any, float]:
    """A wake's neuron, its state and its noise."""
    look_ahead(wiring, rule, run.sums, run.neurons, wake)
    neuron = np.uint32(run.neurons[unsigned(wake)])
    return neuron, run.states[neuron], run.noise[unsigned(wake)] if len(run.noise) else 0.0


@shared
def take_state(
    rule: Rule, run: RunArrays, wake: int, wanted: Any, field: float, flips: Flips, logged: int
) -> int:
    """Returns the new length of the log. Its next row is written even if there is no flip."""
    neuron, row = np.uint32(run.neurons[unsigned(wake)]), unsigned(logged)
    tick, before = run.ticks[unsigned(wake)], run.states[neuron]
    run.states[neuron] = wanted if run.free[neuron] else before
    state = run.states[neuron]
    tell_self(rule, neuron, value_of(rule, before), value_of(rule, state), run.sums)
    flips.ticks[row], flips.neurons[row] = tick, neuron
    flips.states[row], flips.fields[row] = state, field
    return logged + int(state != before)


@shared
def skip_stayers(wiring: Wiring, rule: Rule, run: RunArrays, wake: int, end: int) -> int:
    """The first wake that may be a flip, or else the first from the tick `end` on."""
    # The first loop looks at the time only once in a while, and the second does the rest.
    while wakes_before(run, wake + _UNROLLED - 1, end):
        for step in range(_UNROLLED):
            neuron, before, noise = waker(wiring, rule, run, wake + step)
            if not surely_stays(rule, run.sums, neuron, noise, before):
                return wake + step
        wake += _UNROLLED
    while wakes_before(run, wake, end):
        neuron, before, noise = waker(wiring, rule, run, wake)
        if not surely_stays(rule, run.sums, neuron, noise, before):
            break
        wake += 1
    return wake


@shared
def play_in_silence(
    wiring: Wiring, rule: Rule, run: RunArrays, wake: int, end: int, flips: Flips, logged: int
) -> tuple[int, int]:
    """Play the wakes before the tick `end`, and leave their flips to be announced later.

    Nothing here branches on a flip. A wrong guess at one costs the processor several wakes.
    """
    while wakes_before(run, wake, end):
        neuron, before, noise = waker(wiring, rule, run, wake)
        field = field_at(rule, run.sums, neuron)
        state = goes_high(field, noise, before, rule.tie)
        wake, logged = wake + 1, take_state(rule, run, wake, state, field, flips, logged)
    return wake, logged
