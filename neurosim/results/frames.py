"""The DataFrames that follow from a run's logs. Long ones come in pieces, for saving."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim._support import chunks, limits
from neurosim._support.arrays import Floats, Ints
from neurosim.discrete.margins import DOUBLE_PRECISION, rounding_allowance
from neurosim.discrete.ticks import to_tick, to_time, to_times
from neurosim.kernels import Flips
from neurosim.model.network import Network
from neurosim.model.recording import Samples
from neurosim.results.logs import Packed, part_of, states_after, unpack
from neurosim.results.state_history import Epoch, Replayed, StateHistory

LONGEST_STATE_STRING = 64

_VALUES_PER_PIECE = 1 << 22


def flip_frame(network: Network, flips: Flips, replayed: Replayed) -> pd.DataFrame:
    columns = {
        "time": to_times(flips.ticks),
        "neuron": flips.neurons.astype(np.int64),
        "value": network._coding.values(flips.states),
        "field": flips.fields.copy(),
        "true_field": replayed.true_fields,
        "delta": replayed.deltas,
        "energy": replayed.energies,
    }
    return pd.DataFrame(columns, copy=False)


def _whole_instants(ticks: Ints) -> list[slice]:
    """Split a log into blocks. Flips with the same time stay in one, and there is at least one."""
    lasts = [ticks[rows][-1] for rows in chunks.blocks(len(ticks))]
    ends = np.unique(ticks.searchsorted(lasts, "right")).tolist() if lasts else [0]
    return list(map(slice, [0, *ends], ends))


def flip_pieces(network: Network, flips: Flips, replayed: Replayed) -> Iterator[pd.DataFrame]:
    for rows in _whole_instants(flips.ticks):
        yield flip_frame(network, part_of(flips, rows), replayed.part(rows))


def instants(flips: Flips) -> tuple[Floats, Ints]:
    """The start and each instant with a flip: its time, and the number of flips done by then."""
    lasts = np.flatnonzero(np.diff(flips.ticks, append=-1))
    return np.append(0.0, to_times(flips.ticks[lasts])), np.append(0, lasts + 1)


def check_trajectory_rows(network: Network, flips: Flips) -> None:
    if network.size <= LONGEST_STATE_STRING and len(flips.ticks) > limits.TRAJECTORY_ROWS.most:
        limits.TRAJECTORY_ROWS.check(2 + int(np.count_nonzero(flips.ticks[1:] != flips.ticks[:-1])))


def trajectory_pieces(history: StateHistory, replayed: Replayed) -> Iterator[pd.DataFrame]:
    pieces = (
        each for epoch in history.epochs() for each in _epoch_pieces(history, replayed, epoch)
    )
    if not history.changes:
        yield from pieces
        return
    # Each epoch begins with a row without flips, in which the new weights move the energy.
    frame = joined(pieces)
    jumps, rest = frame["energy"].diff().fillna(0.0), frame.iloc[1:]
    jumps[jumps.abs() <= rounding_allowance(frame["energy"].abs().to_numpy())] = 0.0
    rest = rest.assign(delta=rest["delta"].where(rest["flips"] > 0, jumps))
    ways = {name: "sum" if name in ("delta", "flips") else "last" for name in frame.columns[1:]}
    yield joined([frame.iloc[:1], rest.groupby("time", as_index=False).agg(ways)])


def _epoch_pieces(
    history: StateHistory, replayed: Replayed, epoch: Epoch
) -> Iterator[pd.DataFrame]:
    network, state = epoch.network, epoch.start
    flips, replayed = part_of(history.flips, epoch.rows), replayed.part(epoch.rows)
    first_energy = history.population.energies(network, state[None])
    for rows in _whole_instants(flips.ticks):
        part, (_, deltas, energies) = part_of(flips, rows), replayed.part(rows)
        times, counts = instants(part)
        times[0], firsts = to_time(epoch.tick), counts[:-1]
        changes, sizes = np.add.reduceat(deltas, firsts), np.add.reduceat(np.abs(deltas), firsts)
        margins = np.add.reduceat(network._margins[part.neurons], firsts) * (np.diff(counts) > 1)
        changes[
            np.abs(changes) <= rounding_allowance(sizes) + DOUBLE_PRECISION * sizes + margins
        ] = 0.0
        columns: dict[str, Sequence[str] | NDArray[Any]] = {
            "time": times,
            "energy": np.append(first_energy, energies)[counts],
            "delta": np.append(0.0, changes),
            "flips": np.diff(counts, prepend=0),
        }
        if network.size <= LONGEST_STATE_STRING:
            states = states_after(state, part, counts)
            columns["state"], state = network._coding.strings(states), states[-1]
        frame = pd.DataFrame(columns, copy=False)
        yield frame.iloc[1:] if rows.start else frame  # only the first has a row for the start


def sample_pieces(history: StateHistory, samples: Samples, rows: Packed) -> Iterator[pd.DataFrame]:
    network, ticks = history.network, np.arange(len(rows)) * to_tick(samples.every)
    for part in chunks.portions(len(rows), network.size, _VALUES_PER_PIECE):
        states = unpack(rows[part], network.size)
        energies, strings = (
            history.energies_at(ticks[part], states),
            network._coding.strings(states),
        )
        yield pd.DataFrame({"time": to_times(ticks[part]), "energy": energies, "state": strings})


def joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    frames = list(pieces)
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
