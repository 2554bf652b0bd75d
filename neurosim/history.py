"""The raw logs of a run, and the states and energies that follow from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim import kernels
from neurosim.kernels import Bits, Flips, Floats, Ints
from neurosim.model.circuit import Circuit
from neurosim.model.network import Network
from neurosim.model.recording import Samples
from neurosim.model.ticks import to_tick, to_times
from neurosim.model.weights import ROUNDING, blocks

Packed = NDArray[np.uint8]  # states as rows of `np.packbits`

MAX_FLIPS = 200_000_000  # 4 GB
MAX_SAMPLED_VALUES = 2_000_000_000
LONGEST_STATE_STRING = 64

_FLIP_TYPES = (np.int64, np.int32, np.int8, np.float64)


def blank_flips(count: int) -> Flips:
    return Flips._make(np.empty(count, kind) for kind in _FLIP_TYPES)


def flips_of(rows: list[tuple[int, int, int, float]]) -> Flips:
    columns = zip(*rows, strict=True)
    return Flips._make(map(np.array, columns, _FLIP_TYPES)) if rows else blank_flips(0)


class FlipLog:
    def __init__(self) -> None:
        self._columns, self._count = blank_flips(0), 0

    def add(self, flips: Flips) -> None:
        first, last = self._count, self._count + len(flips.ticks)
        if last > MAX_FLIPS:
            raise ValueError(
                f"a run may log {MAX_FLIPS:,} flips, and this one has more. "
                "Use a smaller until, or record=ns.Samples(every=...) to leave the flips out"
            )
        if last > len(self._columns.ticks):
            # Large steps are cheap: the system provides memory only as it is written.
            kept, self._columns = self.so_far(), blank_flips(min(4 * last, MAX_FLIPS))
            self._write(0, kept)
        self._write(first, flips)
        self._count = last

    def _write(self, first: int, flips: Flips) -> None:
        for index in range(len(flips)):
            self._columns[index][first : first + len(flips.ticks)] = flips[index]

    def so_far(self) -> Flips:
        return Flips._make(column[: self._count] for column in self._columns)


class SampleLog:
    """States at t = 0, every, 2 * every, ..."""

    def __init__(self, samples: Samples, start: Bits) -> None:
        self.every, self.next_tick = to_tick(samples.every), 0
        self.span = self.every * max(1, 2**22 // max(len(start), 1000))  # worth taking in one go
        self._samples, self._state = samples, start.copy()
        self._packed = bytearray()

    def check_room(self, until: int) -> None:
        # A row costs its time, energy and string, however few neurons there are.
        count, most = until // self.every + 1, MAX_SAMPLED_VALUES // max(len(self._state), 100)
        if count > most:
            raise ValueError(
                f"a run of {len(self._state):,} neurons may take {most:,} samples; {self._samples} "
                f"needs {count:,}. Use a larger every or a smaller until"
            )

    def add(self, states: Bits) -> None:
        self.check_room(self.next_tick + (len(states) - 1) * self.every)
        self._packed += np.packbits(states, axis=1).tobytes()
        self.next_tick += len(states) * self.every

    def amend(self, tick: int, states: Bits) -> None:
        """Take the last sample again if it is of this instant."""
        if self._packed and tick == self.next_tick - self.every:
            row = np.packbits(states, axis=1).tobytes()
            self._packed[-len(row) :] = row

    def derive(self, flips: Flips, until: int) -> None:
        """Take the samples due by `until`, given all flips since the last call."""
        self.check_room(until)
        count = max(0, (until - self.next_tick) // self.every + 1)
        ticks = self.next_tick + self.every * np.arange(count) if count else np.empty(0, np.int64)
        counts = flips.ticks.searchsorted(np.append(ticks, until), "right")
        states = states_after(self._state, flips.neurons, counts)
        self.add(states[:-1])
        self._state = states[-1].copy()

    def through(self, tick: int, end: Bits) -> Packed:
        """The samples up to `tick`, of which the last is `end` if it is yet to be taken."""
        last = np.packbits(end, axis=1)
        rows = np.frombuffer(self._packed, np.uint8).reshape(-1, last.size)
        return np.concatenate([rows, last])[: tick // self.every + 1]


def states_after(start: Bits, who: kernels.Neurons, counts: Ints) -> Bits:
    """The state after each of these sorted numbers of flips, given `who` flipped."""
    toggles = np.zeros((len(counts) + 1, len(start)), np.int8)
    toggles[0] = start
    before = np.diff(counts, prepend=0, append=len(who))
    cells = np.arange(len(toggles)).repeat(before) * len(start) + who
    np.add.at(toggles.ravel(), cells, np.int8(1))  # wrapping around keeps the parity
    toggles &= 1
    return np.bitwise_xor.accumulate(toggles, axis=0, out=toggles)[:-1]


def unpack(rows: Packed, size: int) -> Bits:
    return np.unpackbits(rows, axis=1, count=size).view(np.int8)


def _replay(circuit: Circuit, start: Bits, flips: Flips) -> Floats:
    columns, sums = np.empty((3, len(flips.ticks))), circuit.sums(start[None])[0]
    pairs, singles = (float(terms.sum()) for terms in circuit.energy_terms(start, sums))
    kernels.replay(
        circuit.wiring, circuit.rule, flips, sums, circuit.denominator, pairs, singles, columns
    )
    return columns


def flip_frame(network: Network, start: Bits, flips: Flips) -> pd.DataFrame:
    true_fields, deltas, energies = _replay(network.energy_circuit, start, flips)
    if network.circuit is not network.energy_circuit:
        true_fields = _replay(network.circuit, start, flips)[0].copy()
    columns = {
        "time": to_times(flips.ticks),
        "neuron": flips.neurons.astype(np.int64),
        "value": network.coding.values(flips.highs),
        "field": flips.fields.copy(),
        "true_field": true_fields,
        "delta": deltas,
        "energy": energies,
    }
    return pd.DataFrame(columns, copy=False)


def instants(flips: Flips) -> tuple[Floats, Ints]:
    """The rows of a trajectory: the time of each, and the number of flips done by then."""
    lasts = np.flatnonzero(np.diff(flips.ticks, append=-1))
    return np.append(0.0, to_times(flips.ticks[lasts])), np.append(0, lasts + 1)


def trajectory_frame(network: Network, start: Bits, flips: Flips) -> pd.DataFrame:
    _, deltas, energies = _replay(network.energy_circuit, start, flips)
    times, counts = instants(flips)
    changes = np.add.reduceat(deltas, counts[:-1])
    changes[np.abs(changes) <= ROUNDING * np.add.reduceat(np.abs(deltas), counts[:-1])] = 0.0
    columns: dict[str, Sequence[str] | NDArray[Any]] = {
        "time": times,
        "energy": np.append(network.energy_circuit.energies(start[None]), energies)[counts],
        "delta": np.append(0.0, changes),
        "flips": np.diff(counts, prepend=0),
    }
    if network.size <= LONGEST_STATE_STRING:
        states = states_after(start, flips.neurons, counts)
        columns["state"] = network.coding.strings(states)
    return pd.DataFrame(columns, copy=False)


def sample_times(samples: Samples, rows: Packed) -> Floats:
    return to_times(np.arange(len(rows)) * to_tick(samples.every))


def sample_frame(network: Network, samples: Samples, rows: Packed) -> pd.DataFrame:
    energies, strings = np.empty(len(rows)), []
    for part in blocks(len(rows), network.size):
        states = unpack(rows[part], network.size)
        energies[part] = network.energy_circuit.energies(states)
        strings += network.coding.strings(states)
    return pd.DataFrame({"time": sample_times(samples, rows), "energy": energies, "state": strings})
