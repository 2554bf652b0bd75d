"""The SimPy engine's built-in recorders: processes that watch a run and fill frames."""

import numpy as np
import pandas as pd
import simpy

from neurosim._support import limits
from neurosim._support.arrays import NEVER
from neurosim._support.chunks import run_in_thread
from neurosim.discrete.ticks import to_time, to_times
from neurosim.engines.agents.engine import SimPyEngine, Wake
from neurosim.engines.agents.environment import LOOK, Process
from neurosim.engines.agents.messages import EVERYONE, FATES, Arrival
from neurosim.kernels import LOST
from neurosim.results.logs import SampleLog


def take_samples(engine: SimPyEngine, log: SampleLog) -> Process:
    while True:
        yield engine.env.fire(simpy.Event(engine.env), log.next_tick, LOOK)
        log.add(engine.states, engine.variable)


def collect_wakes(engine: SimPyEngine, log: list[Wake]) -> Process:
    while True:
        log += yield engine.watch_wakes()
        limits.WAKES.check(len(log))


def collect_arrivals(engine: SimPyEngine, log: list[Arrival]) -> Process:
    # Where delays differ, each message is a parcel of its own.
    cost, rows = 4 if engine.routing.delays_differ else 1, 0
    while True:
        for arrival in (yield engine.sent.wait()):
            is_whole = arrival.places is EVERYONE
            rows += len(arrival.axon.links()) if is_whole else len(arrival.places)
            log.append(arrival)
        limits.MESSAGES.check(rows, cost)


def _value_type(engine: SimPyEngine) -> str:
    return "float64" if engine.batch.population.is_graded else "int32"


def wake_frame(engine: SimPyEngine, wakes: list[Wake], horizon: int) -> pd.DataFrame:
    types = ["float64", "int64", "float64", _value_type(engine), "bool"]
    frame = pd.DataFrame(wakes, columns=list(Wake._fields))
    frame = frame.astype(dict(zip(Wake._fields, types, strict=True)))
    return frame.iloc[: frame["time"].searchsorted(to_time(horizon), "right")]


def message_frame(engine: SimPyEngine, arrivals: list[Arrival], horizon: int) -> pd.DataFrame:
    """A row for each message sent by `horizon`, with what has become of it by now."""
    arrivals = [arrival for arrival in arrivals if arrival.sent <= horizon]
    listeners = [arrival.receivers() for arrival in arrivals]
    counts = np.array([len(part) for part in listeners], int)
    facts = [
        (a.number, a.sent, min(a.due, NEVER), a.axon.sender, a.router.route.pathway)
        for a in arrivals
    ]
    number, sent, due, sender, pathway = (
        np.array(facts, np.int64).reshape(-1, 5).repeat(counts, 0).T
    )
    receiver = np.concatenate([np.empty(0, np.int64), *listeners])

    fate = np.select(
        [due == LOST, due > engine.tick], [FATES.index("lost"), FATES.index("in_flight")]
    )
    for arrival, last, count in zip(arrivals, counts.cumsum(), counts, strict=True):
        if arrival.fates is not None:
            np.copyto(fate[last - count : last], arrival.fates, where=arrival.fates > 0)
    frame = pd.DataFrame(
        {
            "sent": to_times(sent),
            "arrived": np.where(fate < FATES.index("lost"), to_times(due), np.nan),
            "sender": sender,
            "receiver": receiver,
            "value": np.array([a.news for a in arrivals], _value_type(engine)).repeat(counts),
            "fate": pd.Categorical.from_codes(fate, pd.Index(FATES)),
        }
    )
    if engine.batch.pathways:
        frame["pathway"] = pd.arrays.IntegerArray(pathway - 1, pathway == 0)
    # Groups send the same news on two routes, and it belongs together.
    is_new = np.diff(np.stack([sent, sender, pathway]), prepend=-1).any(axis=0)
    keys = receiver, is_new.cumsum() if len(engine.routers) > 1 else number
    order = run_in_thread(lambda: np.lexsort(keys), len(frame))
    return frame.iloc[order].reset_index(drop=True)
