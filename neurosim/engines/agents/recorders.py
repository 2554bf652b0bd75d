"""The SimPy engine's built-in recorders: processes that watch a run and fill frames."""

import numpy as np
import pandas as pd
import simpy

from neurosim._support.arrays import NEVER
from neurosim._support.chunks import run_in_thread
from neurosim.discrete.ticks import to_time, to_times
from neurosim.engines.agents.engine import SimPyEngine, Wake
from neurosim.engines.agents.environment import LOOK, Process
from neurosim.engines.agents.messages import EVERYONE, Arrival
from neurosim.kernels import LOST
from neurosim.model.links import delays_differ
from neurosim.model.states import Units
from neurosim.results.logs import SampleLog

MAX_ROWS = 20_000_000  # of wakes or messages; about 4 GB

FATES = ("arrived", "overtaken", "lost", "in_flight")
_WAKE_TYPES = dict(zip(Wake._fields, ["float64", "int64", "float64", "int32", "bool"], strict=True))


def take_samples(engine: SimPyEngine, log: SampleLog) -> Process:
    while True:
        yield engine.env.fire(simpy.Event(engine.env), log.next_tick, LOOK)
        log.add(engine.states)


def _check_room(log: str, rows: int, most: int) -> None:
    if rows > most:
        raise ValueError(
            f"this run may record {most:,} {log}, and it has more. Use a smaller until, or leave "
            f"{log!r} out of record"
        )


def collect_wakes(engine: SimPyEngine, log: list[Wake]) -> Process:
    while True:
        log += yield engine.woken.wait()
        _check_room("wakes", len(log), MAX_ROWS)


def collect_arrivals(engine: SimPyEngine, log: list[Arrival]) -> Process:
    # Where delays differ, each message is a parcel of its own.
    most = MAX_ROWS // 4 if delays_differ(engine.batch.channel) else MAX_ROWS
    rows, link_counts = 0, engine.batch.integers.link_counts().tolist()
    while True:
        for arrival in (yield engine.router.sent.wait()):
            is_whole = arrival.places is EVERYONE
            rows += link_counts[arrival.axon.sender] if is_whole else len(arrival.places)
            log.append(arrival)
        _check_room("messages", rows, most)


def wake_frame(wakes: list[Wake], horizon: int) -> pd.DataFrame:
    frame = pd.DataFrame(wakes, columns=list(Wake._fields)).astype(_WAKE_TYPES)
    return frame.iloc[: frame["time"].searchsorted(to_time(horizon), "right")]


def message_frame(arrivals: list[Arrival], units: Units, horizon: int, now: int) -> pd.DataFrame:
    """A row for each message sent by `horizon`, with what has become of it by `now`."""
    arrivals = [arrival for arrival in arrivals if arrival.sent <= horizon]
    listeners = [
        arrival.axon.listeners(
            np.flatnonzero(arrival.axon.is_link) if arrival.places is EVERYONE else arrival.places
        )
        for arrival in arrivals
    ]
    counts = np.array([len(part) for part in listeners], int)
    facts = [(p.number, p.sent, min(p.due, NEVER), p.axon.sender, p.high) for p in arrivals]
    number, sent, due, sender, high = np.array(facts, np.int64).reshape(-1, 5).repeat(counts, 0).T
    receiver = np.concatenate([np.empty(0, np.int64), *listeners])

    overtaken = np.zeros(len(sent), bool)
    for arrival, last, count in zip(arrivals, counts.cumsum(), counts, strict=True):
        overtaken[last - count : last] = arrival.overtaken
    fate = np.select([overtaken, due == LOST, due > now], [1, 2, 3])
    frame = pd.DataFrame(
        {
            "sent": to_times(sent),
            "arrived": np.where(fate < 2, to_times(due), np.nan),
            "sender": sender,
            "receiver": receiver,
            "value": units.values(high),
            "fate": pd.Categorical.from_codes(fate, pd.Index(FATES)),
        }
    )
    order = run_in_thread(lambda: np.lexsort((receiver, number)), len(frame))
    return frame.iloc[order].reset_index(drop=True)
