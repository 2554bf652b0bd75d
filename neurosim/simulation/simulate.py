"""`simulate`: one run, on whichever engine suits it."""

from neurosim._support import checks
from neurosim.discrete.seeds import resolve_seed
from neurosim.discrete.ticks import to_tick
from neurosim.engines.batch import Batch
from neurosim.engines.compiled import CompiledEngine
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, Links, delays_differ
from neurosim.model.network import Network
from neurosim.model.recording import Recording, RecordLike, check_record
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule
from neurosim.results.run import Run
from neurosim.simulation.driver import Driver
from neurosim.simulation.live import Processes, Simulation, process_list

ENGINES = ("auto", "simpy", "compiled")

# In events. A tiny run is as quick on SimPy. A small one takes milliseconds more, which beats
# loading or compiling the other engine until a program has asked for many of them.
_TINY_RUN, _SMALL_RUN, _SMALL_RUNS_IN_ALL = 200, 3000, 300_000
_WAITS_TO_SETTLE = 10
_small_run_events = 0.0


def simulate(
    network: Network,
    start: StateLike,
    *,
    clock: Clock = POISSON,
    links: Links = INSTANT,
    temperature: float | Schedule = 0,
    clamp: NeuronsLike = (),
    until: float | None = None,
    stop_early: bool = True,
    record: RecordLike = "flips",
    processes: Processes = (),
    seed: int | None = None,
    engine: str = "auto",
) -> Run:
    """Run a network from a start until its outcome is known.

    Parameters
    ----------
    network : Network
    start : array, string such as "-+-", or "random"
    clock : Poisson, Periodic, Synchronous, Sweep or Order
        Who wakes when.
    links : Links
        How news travels. By default at once, and without loss.
    temperature : number, Geometric, Linear or Steps
    clamp : neurons, by number or label
        These wake but keep their start value.
    until : number, optional
        The last time to play. Needed if the temperature stays above 0. Otherwise the default is
        1,000 times the slowest neuron's mean wait plus the delay, after cooling has ended.
    stop_early : bool
        If False, play on to `until` even once the outcome is known.
    record : "flips", "wakes", "messages", `Samples(every=...)`, or a list of these
        The logs to keep. Wakes and messages bring the flips with them.
    processes : SimPy generator functions
        Each is given the live `Simulation`. The run does not stop early while one is alive.
    seed : int, optional
        Fixes the run, on either engine. Without one, a seed is drawn and kept in the result.
    engine : "auto", "simpy" or "compiled"
        Both give the same run. "auto" takes SimPy for small runs, and for what only it can do:
        processes, and the logs of wakes and messages.
    """
    checks.choice("engine", engine, ENGINES)
    recording, functions = check_record(record), process_list(processes)
    needs_simpy = bool(functions) or recording.wakes or recording.messages
    if needs_simpy and engine == "compiled":
        raise ValueError(
            "only the SimPy engine runs processes and records wakes and messages; "
            "got engine='compiled'. Use engine='auto' or 'simpy'"
        )
    batch = Batch(network, start, clock, links, temperature, clamp, [resolve_seed(seed)])
    if engine == "auto" and not needs_simpy:
        engine = _quicker_engine(_expected_events(batch, recording, until, stop_early))
    if engine == "compiled":
        return Driver(CompiledEngine(batch), recording, derives_samples=True).run(until, stop_early)
    return Simulation._of(batch, recording, functions).run(until, stop_early=stop_early)


def _quicker_engine(events: float) -> str:
    global _small_run_events
    if events > _SMALL_RUN:
        return "compiled"
    if events > _TINY_RUN:
        _small_run_events += events
        if _small_run_events > _SMALL_RUNS_IN_ALL:
            return "compiled"
    return "simpy"


def _expected_events(
    batch: Batch, recording: Recording, until: float | None, stop_early: bool
) -> float:
    ticks: float = batch.limit(until)
    if checks.flag("stop_early", stop_early):
        ticks = min(ticks, batch.cold_from + _WAITS_TO_SETTLE * batch.slowest_wait)
    size = batch.network.size
    wakes = min(ticks, batch.timetable.end) / batch.timetable.gap
    events_per_wake = 1 + delays_differ(batch.channel) * len(batch.integers.wiring.weights) / size
    samples = ticks / to_tick(recording.samples.every) if recording.samples else 0
    return size + wakes * events_per_wake + samples
