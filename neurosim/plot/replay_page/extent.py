"""How much of a run a page shows: its last time, and how far it keeps every event."""

import numpy as np
from scipy import sparse

from neurosim._support.arrays import NEVER, Ints
from neurosim.discrete.ticks import MAX_TICK, to_tick, to_ticks, to_time
from neurosim.engines.batch import Batch
from neurosim.model.links import typical_delay
from neurosim.model.temperature import Levels
from neurosim.results.run import NotRecordedError, Run
from neurosim.simulation.simulate import simulate

# For each run. Together they keep a page to a few MB, and its making to seconds.
MOST_FLIPS = MOST_WAKES = 20_000
MOST_ACTS = 50_000
MOST_RISES = 3000
_MOST_CHANGES = 500  # of the weights or thresholds
_MOST_BLAMED_LINKS = 5_000_000
_MOST_REPEATED_WAKES, _MOST_REPEATED_IN_PYTHON = 5_000_000, 200_000


def batch_of(run: Run) -> Batch:
    """The run's clock, links and temperatures. They do not depend on its neurons or its start."""
    model = run.network, "random", run.clock, run.links, run.temperature, (), [run.seed]
    batch = Batch(*model, pathways=run.pathways)
    if run.has("interventions") and "value" in run.interventions:
        acts = run.interventions.query("action == 'set_temperature'")
        ticks, (first_ticks, first_values) = to_ticks(acts["time"]), batch.levels
        kept = first_ticks <= ticks[0]
        temperatures = np.append(first_values[kept], acts["value"])
        batch.set_levels(Levels(np.append(first_ticks[kept], ticks), temperatures))
    return batch


def mean_wait(batch: Batch) -> float:
    """The ticks from one wake of an average neuron to its next."""
    return min(batch.timetable.gap * batch.network.size, MAX_TICK)


def mean_listeners(batch: Batch) -> float:
    links = sum(route.integers.link_counts().sum() for route in batch.routing.routes)
    return max(1, int(links) / batch.network.size)


def act_ticks(run: Run) -> Ints:
    return to_ticks(run.interventions["time"] if run.has("interventions") else [])


def last_tick(run: Run, batch: Batch) -> int:
    """A frozen run is shown a little past its last flip, while its last news arrives."""
    if not run.frozen:
        return to_tick(run.time)
    if run.until and not run.stop_early:
        return to_tick(run.until)
    channels = [route.channel for route in batch.routing.routes]
    news = max(typical_delay(each) + 3 * each.spread * each.exponential for each in channels)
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
    if run.processes or run.has("interventions"):
        why = "needs its processes"
    elif any(cls._is_missing for cls in run._population.classes):
        why = "needs the code of its neurons"
    elif min(wanted, batch.timetable.end) / batch.timetable.gap > _most_repeated_wakes(run):
        why = "is too long"
    else:
        settings = run.settings
        settings.update(record="flips", engine="auto", stop_early=run.frozen)
        settings.update(until=run.until if run.frozen else to_time(wanted))
        if _is_same_run(run, again := simulate(**settings)):
            return again, max(known, wanted)
        why = "has neurons that act too unpredictably"
    if not run.has("flips") and not run.has("samples"):
        raise NotRecordedError(
            f"a replay needs a run's flips or samples; this one has neither, and {why} to be "
            "repeated from its seed. Simulate it with record='flips'"
        )
    return run, known


def _most_repeated_wakes(run: Run) -> int:
    is_slow = run.engine == "simpy" and not run._population.is_ordinary
    return _MOST_REPEATED_IN_PYTHON if is_slow else _MOST_REPEATED_WAKES


def _is_same_run(run: Run, again: Run) -> bool:
    """A user's neuron may read what the seed does not fix, such as a global that has changed."""
    if run._population.is_ordinary:
        return True
    times = [*(run.states().index if run.has("samples") else ()), run.time]
    states = run.states(times) if run.has("samples") else run.state[None]
    return again.time == run.time and np.array_equal(again.states(times), states)


def within(ticks: Ints, most: int) -> int:
    """The last tick by which at most so many of these sorted events have happened."""
    return int(ticks[most]) - 1 if len(ticks) > most else NEVER


def first_wakes(batch: Batch, until: int) -> tuple[Ints, Ints]:
    """The ticks and neurons of the wakes through `until`, or of more than MOST_WAKES of them."""
    timetable = batch.timetable
    wakes, after = np.empty((2, 0), np.int64), 0
    while after < min(until, timetable.end) and wakes.shape[1] <= MOST_WAKES:
        last = min(until, after + batch.stretch(1))
        (count,), ticks, neurons = timetable.between(np.zeros(1, np.int64), after, last)
        wakes, after = np.hstack([wakes, [ticks[0, :count], neurons[0, :count]]]), last
    return wakes[0], wakes[1]


def last_tick_with_first_links(run: Run) -> int:
    """The tick before a process first adds or removes a link."""
    if run._changes:
        first = sparse.csr_array(run.network._numerators).astype(bool)
        for tick, _, network in run._changes[:_MOST_CHANGES]:
            if (sparse.csr_array(network._numerators).astype(bool) != first).nnz:
                return tick - 1
    return NEVER


def last_full_tick(run: Run, batch: Batch, known: int, wakes: Ints, most_broadcasts: int) -> int:
    """How far the page has room for every flip, with its messages and its explanation."""
    if not run.has("flips"):
        return -1
    until = min(known, within(act_ticks(run), MOST_FLIPS))
    until = min(until, within(run._flip_log.ticks, min(MOST_FLIPS, most_broadcasts)))
    until = min(until, within(np.array([change.tick for change in run._changes]), _MOST_CHANGES))
    if (sends := run._sends) is not None:
        to_all = sends.ticks[sends.receivers < 0]
        until = min(until, within(sends.ticks, 2 * MOST_FLIPS), within(to_all, most_broadcasts))
    elif any(route.channel.every_wake for route in batch.routing.routes):
        until = min(until, within(wakes, min(MOST_WAKES, most_broadcasts)))
    start = run._up_to(until)
    ticks, rises = start._flip_log.ticks, to_ticks(start.trajectory.query("delta > 0")["time"])
    blamed = ticks[(start.flips["delta"] > 0).to_numpy() & run.network.strict]
    most_blamed = int(_MOST_BLAMED_LINKS / mean_listeners(batch))
    return min(until, within(rises, MOST_RISES), within(blamed, most_blamed))
