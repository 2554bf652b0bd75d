"""The raw logs of a run, and the states and energies that follow from them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim import kernels
from neurosim._support import chunks
from neurosim._support.arrays import Bits, Floats, Ints, Neurons
from neurosim._support.chunks import blocks
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.margins import DOUBLE_PRECISION, rounding_allowance
from neurosim.discrete.ticks import to_tick, to_times
from neurosim.kernels import Flips
from neurosim.model.network import Network
from neurosim.model.recording import Samples

Packed = NDArray[np.uint8]  # states as rows of `np.packbits`

MAX_FLIPS = 200_000_000  # 4 GB
MAX_SAMPLED_VALUES = 2_000_000_000
LONGEST_STATE_STRING = 64

_FLIP_TYPES = (np.int64, np.int32, np.int8, np.float64)
_VALUES_PER_PIECE = 1 << 22
_LINKS_PER_FLIP = 16  # what a flip costs to replay, beyond its links


def blank_flips(count: int) -> Flips:
    return Flips._make(np.empty(count, kind) for kind in _FLIP_TYPES)


def flips_of(rows: list[tuple[int, int, int, float]]) -> Flips:
    columns = zip(*rows, strict=True)
    return Flips._make(map(np.array, columns, _FLIP_TYPES)) if rows else blank_flips(0)


def part_of(flips: Flips, rows: slice) -> Flips:
    return Flips._make(column[rows] for column in flips)


def is_log(flips: Flips, size: int) -> bool:
    """Whether columns from outside are fit for the kernels, which check nothing."""
    return (
        all(column.shape == (flips.ticks.size,) for column in flips)
        and [column.dtype for column in flips] == list(map(np.dtype, _FLIP_TYPES))
        and 0 <= flips.neurons.min(initial=0) <= flips.neurons.max(initial=0) < size
    )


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
            # They lead exactly to the limit, so that the last move copies only a quarter of it.
            room = MAX_FLIPS >> 2 * (((MAX_FLIPS // last).bit_length() - 1) // 2)
            kept, self._columns = self.so_far(), blank_flips(room)
            for rows in blocks(first):
                self._write(rows.start, part_of(kept, rows))
        self._write(first, flips)
        self._count = last

    def _write(self, first: int, flips: Flips) -> None:
        for index in range(len(flips)):
            self._columns[index][first : first + len(flips.ticks)] = flips[index]

    def so_far(self) -> Flips:
        return part_of(self._columns, slice(self._count))


def _most_rows(size: int) -> int:
    """A row of a frame costs its time, energy and string, however few neurons there are."""
    return MAX_SAMPLED_VALUES // max(size, 100)


class SampleLog:
    """States at t = 0, every, 2 * every, ..."""

    def __init__(self, samples: Samples, start: Bits) -> None:
        self.every, self.next_tick = to_tick(samples.every), 0
        self.span = self.every * max(1, 2**22 // max(len(start), 1000))  # worth taking in one go
        self._samples, self._state = samples, start.copy()
        self._packed = bytearray()

    def check_room(self, until: int) -> None:
        count, most = until // self.every + 1, _most_rows(len(self._state))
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


def states_after(start: Bits, who: Neurons, counts: Ints) -> Bits:
    """The state after each of these sorted numbers of flips, given `who` flipped."""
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


def unpack(rows: Packed, size: int) -> Bits:
    return np.unpackbits(rows, axis=1, count=size).view(np.int8)


class Replayed(NamedTuple):
    """What each flip of a log met and did."""

    true_fields: Floats
    deltas: Floats
    energies: Floats

    def part(self, rows: slice) -> "Replayed":
        return Replayed._make(column[rows] for column in self)


def _replay(integers: IntegerNetwork, start: Bits, flips: Flips) -> Replayed:
    columns, sums = np.empty((3, len(flips.ticks))), integers.sums(start[None])[0]
    pairs, singles = (float(terms.sum()) for terms in integers.energy_terms(start, sums))
    wiring, rule, denominator = integers.wiring, integers.rule, integers.denominator
    cost = _LINKS_PER_FLIP + int(np.diff(wiring.starts).max())
    for rows in chunks.portions(len(flips.ticks), cost, chunks.LINKS_PER_CALL):
        part = part_of(flips, rows)
        pairs, singles = kernels.replay(
            wiring, rule, part, sums, denominator, pairs, singles, columns, rows.start
        )
    return Replayed(*columns)


def replay(network: Network, start: Bits, flips: Flips) -> Replayed:
    replayed = _replay(network._symmetric_integers, start, flips)
    if network._integers is network._symmetric_integers:
        return replayed
    true_fields = _replay(network._integers, start, flips).true_fields.copy()
    return replayed._replace(true_fields=true_fields)


def flip_frame(network: Network, flips: Flips, replayed: Replayed) -> pd.DataFrame:
    columns = {
        "time": to_times(flips.ticks),
        "neuron": flips.neurons.astype(np.int64),
        "value": network._coding.values(flips.highs),
        "field": flips.fields.copy(),
        "true_field": replayed.true_fields,
        "delta": replayed.deltas,
        "energy": replayed.energies,
    }
    return pd.DataFrame(columns, copy=False)


def _whole_instants(ticks: Ints) -> list[slice]:
    """Blocks of a log that part no instant. An empty log has an empty one."""
    lasts = [ticks[rows][-1] for rows in blocks(len(ticks))]
    ends = np.unique(ticks.searchsorted(lasts, "right")).tolist() if lasts else [0]
    return list(map(slice, [0, *ends], ends))


def flip_pieces(network: Network, flips: Flips, replayed: Replayed) -> Iterator[pd.DataFrame]:
    for rows in _whole_instants(flips.ticks):
        yield flip_frame(network, part_of(flips, rows), replayed.part(rows))


def instants(flips: Flips) -> tuple[Floats, Ints]:
    """The rows of a trajectory: the time of each, and the number of flips done by then."""
    lasts = np.flatnonzero(np.diff(flips.ticks, append=-1))
    return np.append(0.0, to_times(flips.ticks[lasts])), np.append(0, lasts + 1)


def check_room_for_trajectory(network: Network, flips: Flips) -> None:
    most = _most_rows(network.size)
    if network.size <= LONGEST_STATE_STRING and len(flips.ticks) > most:
        rows = 2 + np.count_nonzero(flips.ticks[1:] != flips.ticks[:-1])
        if rows > most:
            raise ValueError(
                f"a trajectory with states may have {most:,} rows; this one has {rows:,}. Use "
                "run.flips or run.states(times), or save the run and read trajectory.parquet"
            )


def trajectory_pieces(
    network: Network, start: Bits, flips: Flips, replayed: Replayed
) -> Iterator[pd.DataFrame]:
    state, first_energy = start, network._symmetric_integers.energies(start[None])
    for rows in _whole_instants(flips.ticks):
        part, (_, deltas, energies) = part_of(flips, rows), replayed.part(rows)
        times, counts = instants(part)
        changes = np.add.reduceat(deltas, counts[:-1])
        sizes = np.add.reduceat(np.abs(deltas), counts[:-1])
        margins = np.add.reduceat(network._margins[part.neurons], counts[:-1])
        errors = rounding_allowance(sizes) + DOUBLE_PRECISION * sizes + margins
        changes[np.abs(changes) <= errors] = 0.0
        columns: dict[str, Sequence[str] | NDArray[Any]] = {
            "time": times,
            "energy": np.append(first_energy, energies)[counts],
            "delta": np.append(0.0, changes),
            "flips": np.diff(counts, prepend=0),
        }
        if network.size <= LONGEST_STATE_STRING:
            states = states_after(state, part.neurons, counts)
            columns["state"], state = network._coding.strings(states), states[-1]
        frame = pd.DataFrame(columns, copy=False)
        yield frame.iloc[1:] if rows.start else frame  # only the first has a row for the start


def sample_times(samples: Samples, rows: Packed) -> Floats:
    return to_times(np.arange(len(rows)) * to_tick(samples.every))


def sample_pieces(network: Network, samples: Samples, rows: Packed) -> Iterator[pd.DataFrame]:
    times = sample_times(samples, rows)
    for part in chunks.portions(len(rows), network.size, _VALUES_PER_PIECE):
        states = unpack(rows[part], network.size)
        energies, strings = (
            network._symmetric_integers.energies(states),
            network._coding.strings(states),
        )
        yield pd.DataFrame({"time": times[part], "energy": energies, "state": strings})


def joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    frames = list(pieces)
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
