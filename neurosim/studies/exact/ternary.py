"""Ternary (three-valued) simulation, after Eichelberger: a neuron is low, high or unknown."""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Bits, Flags, Ints, Sums
from neurosim._support.chunks import LINKS_PER_CALL
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.kernels import Rule, Wiring, goes_high
from neurosim.kernels.jit import compiled_when_busy, shared
from neurosim.kernels.rule import change_to, field_at


class _Arrays(NamedTuple):
    """Each array has an entry per neuron."""

    bits: Bits  # of no meaning for an unknown neuron
    pending: Flags  # the neurons that this phase may still decide about
    least: Sums  # the range of a neuron's sum, over all values of the unknown neurons
    most: Sums
    queue: Ints  # the neurons that this phase has decided about, in order


class TernaryState:
    """A state in which some neurons are unknown. At first, all are known."""

    def __init__(self, integers: IntegerNetwork, start: Bits) -> None:
        self._integers = integers
        self.bits, self.unknown = start.copy(), np.zeros(len(start), bool)
        self._least = integers.sums(start[None])[0]
        self._most = self._least.copy()

    def widen(self, free: Flags) -> None:
        """Make unknown every free neuron that might flip, given those that are unknown already."""
        self.unknown = free & ~self._run_phase(free, is_widening=True)

    def narrow(self) -> None:
        """Give a value to every unknown neuron that takes this value whatever the others do."""
        self.unknown = self._run_phase(self.unknown, is_widening=False)

    def _run_phase(self, candidates: Flags, is_widening: bool) -> Flags:
        """The candidates that the phase leaves as they are."""
        wiring, rule, size = self._integers.wiring, self._integers.rule, len(self.bits)
        queue = np.empty(size, np.int64)
        arrays = _Arrays(self.bits, candidates.copy(), self._least, self._most, queue)
        done, queued = _propagate(wiring, rule, arrays, is_widening, 0, 0)
        while done < queued:
            done, queued = _propagate(wiring, rule, arrays, is_widening, done, queued)
        return arrays.pending


@shared
def _examine(rule: Rule, arrays: _Arrays, is_widening: bool, neuron: int, queued: int) -> int:
    """Add the neuron to the queue if this phase can decide about it. Returns the queue's length."""
    if not arrays.pending[neuron]:
        return queued
    # An unknown neuron may have either value, so a tie that keeps the value decides nothing.
    high = int(arrays.bits[neuron])
    must_be_high = goes_high(
        field_at(rule, arrays.least, neuron), 0.0, high if is_widening else 0, rule.tie
    )
    can_be_high = goes_high(
        field_at(rule, arrays.most, neuron), 0.0, high if is_widening else 1, rule.tie
    )
    if is_widening:
        if must_be_high if high else not can_be_high:
            return queued
    elif must_be_high == can_be_high:
        arrays.bits[neuron] = must_be_high
    else:
        return queued
    arrays.pending[neuron], arrays.queue[queued] = False, neuron
    return queued + 1


@shared
def _move_range(arrays: _Arrays, listener: int, change: int, direction: int) -> None:
    """Let the listener's range allow for this change (direction 1), or stop allowing it (-1)."""
    arrays.least[listener] += direction * min(change, 0)
    arrays.most[listener] += direction * max(change, 0)


@compiled_when_busy(lambda wiring, rule, *_: 2 * len(wiring.weights) + 5 * len(rule.own))
def _propagate(
    wiring: Wiring, rule: Rule, arrays: _Arrays, is_widening: bool, done: int, queued: int
) -> tuple[int, int]:
    """Work through the queue for a while. The phase is over when `done` equals `queued`."""
    size, direction, links = len(arrays.bits), 1 if is_widening else -1, 0
    if not queued:
        for neuron in range(size):
            queued = _examine(rule, arrays, is_widening, neuron, queued)
    while done < queued and links < LINKS_PER_CALL:
        sender = arrays.queue[done]
        first, last = wiring.starts[sender], wiring.starts[sender + 1]
        change, weights = change_to(rule, 1 - arrays.bits[sender]), wiring.weights[first:last]
        done, links = done + 1, links + len(weights)
        _move_range(arrays, sender, change * int(rule.own[sender]), direction)
        if wiring.dense:
            for listener in range(len(weights)):
                _move_range(arrays, listener, change * int(weights[listener]), direction)
            # Everyone listens, so it is enough to examine them when the queue runs out.
            for neuron in range(size if done == queued else 0):
                queued = _examine(rule, arrays, is_widening, neuron, queued)
        else:
            for link in range(len(weights)):
                listener = int(wiring.listeners[first + link])
                _move_range(arrays, listener, change * int(weights[link]), direction)
                queued = _examine(rule, arrays, is_widening, listener, queued)
    return done, queued
