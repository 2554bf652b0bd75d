"""How much of a run a page shows: its last time, and how far it keeps every event."""

import numpy as np

from neurosim._support.arrays import NEVER, Ints
from neurosim.discrete.ticks import MAX_TICK, to_tick, to_ticks, to_time
from neurosim.engines.batch import Batch
from neurosim.model.links import Links, typical_delay
from neurosim.results.run import NotRecordedError, Run
from neurosim.simulation.simulate import simulate

# For each run. Together they keep a page to a few MB, and its making to seconds.
MOST_FLIPS = MOST_WAKES = 20_000
MOST_ACTS = 50_000
MOST_RISES = 3000
_MOST_BLAMED_LINKS = 5_000_000
_MOST_REPEATED_WAKES = 5_000_000


def batch_of(run: Run) -> Batch:
    is_plain = isinstance(run.links, Links) and not run.links.every and not run.pathways
    if not is_plain or not run._population.is_ordinary or run._changes:
        raise ValueError("a replay cannot show other neurons, groups, pathways or new weights")
    return Batch(run.network, run.start, run.clock, run.links, run.temperature, (), [run.seed])


def mean_wait(batch: Batch) -> float:
    """The ticks from one wake of an average neuron to its next."""
    return min(batch.timetable.gap * batch.network.size, MAX_TICK)


def mean_listeners(batch: Batch) -> float:
    return max(1, int(np.count_nonzero(batch.routing.first.wiring.weights)) / batch.network.size)


def act_ticks(run: Run) -> Ints:
    return to_ticks(run.interventions["time"] if run.has("interventions") else [])


def last_tick(run: Run, batch: Batch) -> int:
    """A frozen run is shown a little past its last flip, while its last news arrives."""
    if not run.frozen:
        return to_tick(run.time)
    if run.until and not run.stop_early:
        return to_tick(run.until)
    channel = batch.routing.routes[0].channel
    news = typical_delay(channel) + 3 * channel.spread * channel.exponential
    last = max(to_tick(run.time), int(act_ticks(run).max(initial=0)))
    wait = min(mean_wait(batch), max(batch.timetable.end - last, last / 10))  # an Order may end
    return min(last + int(news + wait), MAX_TICK)


def logged(run: Run, batch: Batch, end: int) -> tuple[Run, int]:
    """The run with the fullest log to be had, and how far towards `end` that log holds.

    The seed repeats a run that logged no flips, and carries a cycle on beside a longer run.
    """
    stop = to_tick(run.time)
    known, wanted = (end if run.frozen else stop), (end if run.period else stop)
    if run.has("flips") and wanted == stop:
        return run, known
    is_repeatable = not run.processes and not run.has("interventions")
    wakes = min(wanted, batch.timetable.end) / batch.timetable.gap
    if is_repeatable and wakes <= _MOST_REPEATED_WAKES:
        settings = run.settings
        settings.update(record="flips", engine="auto", stop_early=run.frozen)
        settings.update(until=run.until if run.frozen else to_time(wanted))
        return simulate(**settings), max(known, wanted)
    if not run.has("flips") and not run.has("samples"):
        why = "is too long" if is_repeatable else "needs its processes"
        raise NotRecordedError(
            f"a replay needs a run's flips or samples; this one has neither, and {why} to be "
            "repeated from its seed. Simulate it with record='flips'"
        )
    return run, known


def within(ticks: Ints, most: int) -> int:
    """The last tick by which at most so many of these sorted events have happened."""
    return int(ticks[most]) - 1 if len(ticks) > most else NEVER


def first_wakes(run: Run, until: int) -> tuple[Ints, Ints]:
    """The ticks and neurons of the wakes through `until`, or of more than MOST_WAKES of them."""
    timetable = (batch := batch_of(run)).timetable
    wakes, after = np.empty((2, 0), np.int64), 0
    while after < min(until, timetable.end) and wakes.shape[1] <= MOST_WAKES:
        last = min(until, after + batch.stretch(1))
        (count,), ticks, neurons = timetable.between(np.zeros(1, np.int64), after, last)
        wakes, after = np.hstack([wakes, [ticks[0, :count], neurons[0, :count]]]), last
    return wakes[0], wakes[1]


def last_full_tick(run: Run, batch: Batch, known: int, wakes: Ints, most_broadcasts: int) -> int:
    """How far the page has room for every flip, with its messages and its explanation."""
    if not run.has("flips"):
        return -1
    until = min(known, within(act_ticks(run), MOST_FLIPS))
    until = min(until, within(run._flip_log.ticks, min(MOST_FLIPS, most_broadcasts)))
    if batch.routing.routes[0].channel.every_wake:
        until = min(until, within(wakes, min(MOST_WAKES, most_broadcasts)))
    start = run._up_to(until)
    ticks, steps = start._flip_log.ticks, start.trajectory
    rises = ticks[steps["flips"].cumsum()[steps["delta"] > 0].to_numpy() - 1]
    blamed = ticks[(start.flips["delta"] > 0).to_numpy() & run.network.strict]
    most_blamed = int(_MOST_BLAMED_LINKS / mean_listeners(batch))
    return min(until, within(rises, MOST_RISES), within(blamed, most_blamed))
