"""`simulate`: one run, on whichever engine suits it."""

from neurosim._support import checks
from neurosim.discrete.seeds import resolve_seed
from neurosim.discrete.ticks import to_tick
from neurosim.engines.batch import Batch
from neurosim.engines.compiled.engine import CompiledEngine
from neurosim.engines.compiled.neurons import can_be_compiled, obstacle_to_compiling
from neurosim.model.clocks import POISSON, Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.recording import Recording, RecordLike, check_record
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule
from neurosim.results.run import Run
from neurosim.simulation.driver import Driver
from neurosim.simulation.live import Processes, Simulation, process_list

ENGINES = ("auto", "simpy", "compiled")

# A run of fewer events takes milliseconds on SimPy, and the other engine takes longer to load.
_SMALL_RUN = 3000
_WAITS_TO_SETTLE = 10
_SIMPY_ALONE = "only the SimPy engine runs processes and records wakes and messages"


def simulate(
    network: Network,
    start: StateLike,
    *,
    neurons: Neurons = ORDINARY,
    clock: Clock = POISSON,
    links: AnyLinks = INSTANT,
    pathways: Pathways = (),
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

    With the defaults, these are Hopfield's asynchronous dynamics. Above temperature 0 they are
    Glauber dynamics.

    Parameters
    ----------
    network : Network
    start : array, string such as "-+-", or "random"
    neurons : Neuron, or a dict from a neuron or a tuple of neurons to a Neuron
        What a neuron does when it wakes. Those that a dict leaves out are ordinary.
    clock : Poisson, Periodic, Synchronous, Sweep, Order or Renewal
        Who wakes when.
    links : Links or Groups
        How news travels. By default it arrives at once, and none is lost.
    pathways : list of Pathway
        Further synapses, each set with links of its own.
    temperature : number, Geometric, Linear or Steps
    clamp : neurons, by number, label or mask
        These wake, but keep their start value.
    until : number, optional
        The last time to play. It is needed if the temperature stays above 0. Otherwise the default
        is 1,000 times the sum of the slowest neuron's mean wait and the delay, after any cooling.
    stop_early : bool
        If False, play on to `until` even when the outcome is known.
    record : "flips", "wakes", "messages", `Samples(every=...)`, or a list of these
        The logs to keep. With wakes or messages, the flips are kept too.
    processes : SimPy generator functions
        Each is given the live `Simulation`. While one is alive, the run has no known outcome.
    seed : int, optional
        Fixes the run, on either engine. Without one, a seed is drawn and kept in the result.
    engine : "auto", "simpy" or "compiled"
        Both engines give the same run. "auto" takes SimPy for small runs, and for what only SimPy
        can do: processes, the logs of wakes and messages, and neurons that cannot be compiled.

    Returns
    -------
    Run

    Examples
    --------
    >>> patterns = ns.example_patterns()
    >>> cue = ns.corrupt(patterns[0], 0.2, seed=1)
    >>> run = ns.simulate(ns.hebb(patterns), cue, links=ns.Links(delay=0.5), seed=1)
    >>> run.outcome, ns.describe_end(run, patterns)
    ('fixed_point', 'pattern 0')
    """
    checks.choice("engine", engine, ENGINES)
    recording, functions = check_record(record), process_list(processes)
    model = network, start, clock, links, temperature, clamp
    batch = Batch(*model, [resolve_seed(seed)], neurons, pathways)
    needs_simpy = bool(functions) or recording.wakes or recording.messages
    if engine == "compiled":
        obstacle = _SIMPY_ALONE if needs_simpy else obstacle_to_compiling(batch.population)
        if obstacle:
            raise ValueError(f"{obstacle}; got engine='compiled'. Use engine='auto' or 'simpy'")
    elif engine == "auto" and not needs_simpy:
        is_large = _expected_events(batch, recording, until, stop_early) > _SMALL_RUN
        engine = "compiled" if is_large and can_be_compiled(batch.population) else "simpy"
    if engine == "compiled":
        twin = CompiledEngine(batch, is_logged=recording.flips)
        return Driver(twin, recording, derives_samples=True).run(until, stop_early)
    return Simulation._of(batch, recording, functions).run(until, stop_early=stop_early)


def _expected_events(
    batch: Batch, recording: Recording, until: float | None, stop_early: bool
) -> float:
    ticks: float = batch.limit(until)
    if checks.flag("stop_early", stop_early) and batch.population.can_settle:
        ticks = min(ticks, batch.cold_from + _WAITS_TO_SETTLE * batch.slowest_wait)
    size = batch.network.size
    wakes = min(ticks, batch.timetable.end) / batch.timetable.gap
    events_per_wake = 1 + batch.routing.delays_differ * batch.routing.link_count / size
    samples = ticks / to_tick(recording.samples.every) if recording.samples else 0
    return size + wakes * events_per_wake + samples
