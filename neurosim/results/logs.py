"""The raw logs of a run: its flips, its samples, and what its neurons sent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support import limits
from neurosim._support.arrays import Bits, Floats, Ints, Neurons, States, Sums
from neurosim._support.chunks import blocks
from neurosim.discrete.ticks import to_tick, to_times
from neurosim.kernels import Flips
from neurosim.model.recording import Samples

Packed = NDArray[Any]  # states as rows of `np.packbits`; graded ones stay floats


def _flip_types(state_type: Any) -> tuple[Any, ...]:
    return np.int64, np.int32, state_type, np.float64


def blank_flips(count: int, state_type: Any) -> Flips:
    return Flips(*[np.empty(count, kind) for kind in _flip_types(state_type)])


def flips_of(rows: list[tuple[int, int, float, float]], state_type: Any) -> Flips:
    if not rows:
        return blank_flips(0, state_type)
    return Flips._make(map(np.array, zip(*rows, strict=True), _flip_types(state_type)))


def part_of(flips: Flips, rows: slice) -> Flips:
    return Flips(flips.ticks[rows], flips.neurons[rows], flips.states[rows], flips.fields[rows])


def is_log(flips: Flips, start: States) -> bool:
    """Whether columns from outside are fit for the kernels, which check nothing."""
    return (
        all(column.shape == (flips.ticks.size,) for column in flips)
        and [column.dtype for column in flips] == list(map(np.dtype, _flip_types(start.dtype)))
        and 0 <= flips.neurons.min(initial=0) <= flips.neurons.max(initial=0) < len(start)
    )


class FlipLog:
    def __init__(self, state_type: Any) -> None:
        self._columns, self._count = blank_flips(0, state_type), 0

    def add(self, flips: Flips) -> None:
        first, last = self._count, self._count + len(flips.ticks)
        if first == last:
            return
        limits.FLIPS.check(last)
        if last > len(self._columns.ticks):
            # Large steps are cheap: the system provides memory only as it is written.
            # They lead exactly to the limit, so that the last move copies only a quarter of it.
            room = limits.FLIPS.most >> 2 * (((limits.FLIPS.most // last).bit_length() - 1) // 2)
            kept, self._columns = self.so_far(), blank_flips(room, flips.states.dtype)
            for rows in blocks(first):
                self._write(rows.start, part_of(kept, rows))
        self._write(first, flips)
        self._count = last

    def _write(self, first: int, flips: Flips) -> None:
        for index in range(len(flips)):
            self._columns[index][first : first + len(flips.ticks)] = flips[index]

    def so_far(self) -> Flips:
        return part_of(self._columns, slice(self._count))


class HeadStart(NamedTuple):
    """The part of a replay that is done already. It only saves time, so it is never saved."""

    true_sums: Sums  # of the neuron of each of the first flips, just before it
    state: States  # after those flips


class SampleLog:
    """States, and chosen variables, at t = 0, every, 2 * every, ..."""

    def __init__(self, samples: Samples, start: States) -> None:
        self.every, self.next_tick = to_tick(samples.every), 0
        self.span = self.every * max(1, 2**22 // max(len(start), 1000))  # worth taking in one go
        self.variables: dict[str, list[Floats]] = {name: [] for name in samples.variables}
        self._samples, self._state = samples, start.copy()
        self._packed = bytearray()

    def check_length(self, until: int) -> None:
        """A sample costs as much as 100 bits, however few neurons there are. A float costs 8."""
        reals = len(self.variables) + (self._state.dtype == float)
        limits.SAMPLES.check(until // self.every + 1, max(100, len(self._state) * (8 * reals or 1)))

    def add(self, states: States, variable: Callable[[str], Floats]) -> None:
        """The variables must be the same at all of these samples."""
        self.check_length(self.next_tick + (len(states) - 1) * self.every)
        self._packed += pack(states).tobytes()
        self.next_tick += len(states) * self.every
        for name, rows in self.variables.items() if len(states) else ():
            rows += [variable(name)[0]] * len(states)

    def amend(self, tick: int, states: States, variable: Callable[[str], Floats]) -> None:
        """Take the last sample again if it is of this instant."""
        if self._packed and tick == self.next_tick - self.every:
            row = pack(states).tobytes()
            self._packed[-len(row) :] = row
            for name, rows in self.variables.items():
                rows[-1] = variable(name)[0]

    def derive(self, flips: Flips, until: int, variable: Callable[[str], Floats]) -> None:
        """Take the samples due by `until`, given all flips since the last call."""
        self.check_length(until)
        count = max(0, (until - self.next_tick) // self.every + 1)
        ticks = self.next_tick + self.every * np.arange(count) if count else np.empty(0, np.int64)
        counts = flips.ticks.searchsorted(np.append(ticks, until), "right")
        states = states_after(self._state, flips, counts)
        self.add(states[:-1], variable)
        self._state = states[-1].copy()

    def through(self, tick: int, end: States) -> Packed:
        """The samples up to `tick`, of which the last is `end` if it is yet to be taken."""
        last = pack(end)
        rows = np.frombuffer(self._packed, last.dtype).reshape(-1, last.size)
        return np.concatenate([rows, last])[: tick // self.every + 1]


def states_after(start: States, flips: Flips, counts: Ints) -> States:
    """The state after each of these sorted numbers of flips."""
    if start.dtype != float:
        return _bits_after(start, flips.neurons, counts)
    states, state, done = np.empty((len(counts), len(start))), start.copy(), 0
    for row, count in enumerate(counts.tolist()):
        state[flips.neurons[done:count]] = flips.states[done:count]  # the last of equal ones holds
        states[row], done = state, count
    return states


def _bits_after(start: Bits, who: Neurons, counts: Ints) -> Bits:
    states, state, done = np.zeros((len(counts), len(start)), np.int8), start, 0
    for rows in blocks(len(counts), len(start)):
        toggles, ends = states[rows], counts[rows] - done
        flipped = who[done : done + ends[-1]]
        toggles[0] = state
        for part in blocks(len(flipped)):
            lengths = np.diff(ends.clip(part.start, part.stop), prepend=part.start)
            cells = np.arange(len(ends)).repeat(lengths) * len(start) + flipped[part]
            np.add.at(toggles.ravel(), cells, np.int8(1))  # wrapping around keeps the parity
        toggles &= 1
        np.bitwise_xor.accumulate(toggles, axis=0, out=toggles)
        state, done = toggles[-1], done + ends[-1]
    return states


def pack(states: States) -> Packed:
    return states if states.dtype == float else np.packbits(states, axis=1)


def unpack(rows: Packed, size: int) -> States:
    return rows if rows.dtype == float else np.unpackbits(rows, axis=1, count=size).view(np.int8)


def sample_times(samples: Samples, rows: Packed) -> Floats:
    return to_times(np.arange(len(rows)) * to_tick(samples.every))


class Sends(NamedTuple):
    """What was really sent, in order. The last two arrays have an entry for each flip instead."""

    ticks: Ints
    routes: Ints
    senders: Ints
    values: Floats
    receivers: Ints  # -1 for all listeners
    acts: Ints  # the number of the last intervention before it, or -1
    # Messages without delay may arrive between the flips of an instant. At the last such arrival:
    sends_heard: Ints
    flips_heard: Ints


class SendLog:
    def __init__(self, is_kept: bool) -> None:
        self._is_kept = is_kept
        self._sends: list[tuple[int, int, int, float, int, int]] = []
        self._flips: list[tuple[int, int]] = []
        self._heard = 0, 0

    def add(
        self, tick: int, route: int, sender: int, value: float, to: Ints | None, act: int
    ) -> None:
        if self._is_kept:
            receivers = [-1] if to is None else to.tolist()
            self._sends += [(tick, route, sender, value, receiver, act) for receiver in receivers]
        limits.SENDS.check(len(self._sends))

    def note_arrivals_at_once(self, flips: int) -> None:
        self._heard = len(self._sends), flips

    def note_flip(self) -> None:
        if self._is_kept:
            self._flips.append(self._heard)

    def so_far(self) -> Sends:
        types = [np.int64] * 3 + [float] + [np.int64] * 2
        sends = (np.array([row[k] for row in self._sends], kind) for k, kind in enumerate(types))
        return Sends(*sends, *np.array(self._flips, np.int64).reshape(-1, 2).T.copy())
