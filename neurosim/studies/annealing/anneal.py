"""`anneal`: simulated annealing of many runs, with the best state of each."""

from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim.discrete import seeds
from neurosim.discrete.ticks import MAX_TIME
from neurosim.kernels.vectorised.lanes import LANES
from neurosim.model.clocks import Clock
from neurosim.model.links import INSTANT, AnyLinks
from neurosim.model.network import Network
from neurosim.model.neurons import Graded
from neurosim.model.pathways import Pathways
from neurosim.model.population import ORDINARY, Neurons
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, Steps
from neurosim.studies.annealing.best_states import SWEEP, play_sweeps
from neurosim.studies.annealing.result import Annealing
from neurosim.studies.annealing.schedule import (
    USUAL_SWEEPS,
    default_sweeps,
    neuron_gaps,
    schedule_for,
)
from neurosim.studies.plan import Plan, plan_runs
from neurosim.studies.workers import check_jobs


def _check_sweeps(sweeps: object) -> int:
    return checks.whole_number("sweeps", sweeps, least=0, most=MAX_TIME)


def _plan_annealing(
    network: Network, start: StateLike, runs: int | None, seed: int, **model: Any
) -> Plan:
    plan = plan_runs(network, start, runs, seed, **model, usual_runs=LANES)
    if plan.options["clamp"] and isinstance(plan.start, str):
        raise ValueError(
            f"clamped neurons take their values from start; got clamp={checks.show(model['clamp'])}"
            " and start='random'. Pass a state as start"
        )
    return plan


def _default_schedule(plan: Plan, sweeps: int) -> Steps:
    for cls in plan.population.classes:
        if issubclass(cls, Graded):
            raise ValueError(
                f"{cls.__name__} neurons have no noise, so anneal cannot cool them. Pass "
                "temperature=0 to let many runs descend. To anneal the gain, write a subclass "
                "whose wake raises self.gain as self.now grows, and read final_states"
            )
    return schedule_for(neuron_gaps(plan.network, plan.options["clamp"], plan.start), sweeps)


def annealing_schedule(
    network: Network,
    sweeps: int = USUAL_SWEEPS,
    *,
    start: StateLike = "random",
    clamp: NeuronsLike = (),
) -> Steps:
    """Build the cooling schedule that `anneal` uses by default.

    A few quenches (runs at temperature 0) measure each neuron's gap: the energy that its flip costs
    in a local minimum. A neuron is best cooled linearly, from about a third of its gap to a
    thirteenth. The schedule shares the sweeps among these ranges, so it suits weights of any scale,
    or of several scales at once.

    Parameters
    ----------
    network : Network
    sweeps : int
        The length of the schedule, in units of time.
    start : "random", one state, or a state for each run
        It gives the clamped neurons their values. The other neurons' values do not matter.
    clamp : neurons, by number or label
        Neurons that never change. `start` must then be given.

    Returns
    -------
    Steps
        Falling temperatures. The last sweep, and another 0.5% of the sweeps, are at temperature 0.

    Examples
    --------
    >>> schedule = ns.annealing_schedule(ns.Network([[0, 10], [10, 0]]), sweeps=100)
    >>> schedule([0, 50, 99]).round(1).tolist()
    [3.1, 1.9, 0.0]
    """
    model = {"clock": SWEEP, "links": INSTANT, "temperature": 0, "clamp": clamp}
    plan = _plan_annealing(network, start, None, 0, **model)
    return _default_schedule(plan, _check_sweeps(sweeps))


def anneal(
    network: Network,
    *,
    runs: int | None = None,
    sweeps: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    jobs: int = 1,
    temperature: float | Schedule | None = None,
    neurons: Neurons = ORDINARY,
    clock: Clock = SWEEP,
    links: AnyLinks = INSTANT,
    pathways: Pathways = (),
    start: StateLike = "random",
    clamp: NeuronsLike = (),
) -> Annealing:
    """Look for a network's lowest energy by simulated annealing, by default with Glauber dynamics.

    It cools many independent runs, and keeps the lowest state that each has at the end of a sweep.
    Each run makes the same flips as `simulate` does from that run's seed.

    It is fastest with ordinary neurons on the default clock, if no message is lost and the links
    (or each kind of link in `Groups`) have one fixed delay. Then 32 runs share each vector
    instruction.

    Parameters
    ----------
    network : Network
    runs : int, optional
        By default 32, or one for each start.
    sweeps : int, optional
        The length of a run, in units of time. The default clock updates each neuron once per unit.
        With 0, the result holds the starts. The default is 1,000, or longer if that is needed to
        finish the schedule or to give the neurons of a slow clock 1,000 updates each. With an
        `Order` that does not repeat, the default is the time of its last wake.
    target : float, optional
        An energy to reach. The result then has ``runs["hit_time"]``, `success_probability` and
        `time_to_solution`. It does not change the runs, which go on after they reach it.
    seed : int, optional
        By default a new one, which the result keeps.
    jobs : int
        The number of threads, or -1 for all cores. It never changes the result.
    temperature : number or schedule, optional
        By default `annealing_schedule(network, sweeps)`. `Graded` neurons need 0.
    neurons, clock, links, pathways
        As for `simulate`, but the default clock is `Sweep()`. Pathways do not count in the energy.
    start : "random", one state, or a state for each run
    clamp : neurons, by number or label
        They keep their values from `start`, which must then be given.

    Returns
    -------
    Annealing

    Examples
    --------
    Three spins that all want to differ cannot all do so. The best states satisfy two of the pairs.

    >>> triangle = ns.Network(np.eye(3) - 1)
    >>> ns.anneal(triangle, seed=0).energy
    -1.0
    >>> ns.anneal(triangle, start="+++", clamp=[0, 1], seed=0).state.tolist()
    [1, 1, -1]
    """
    threads, root = check_jobs(jobs), seeds.resolve_seed(seed)
    given = 0 if temperature is None else temperature
    model = {"clock": clock, "links": links, "temperature": given, "clamp": clamp}
    plan = _plan_annealing(network, start, runs, root, **model, neurons=neurons, pathways=pathways)
    goal = None if target is None else checks.number("target", target)
    plan.check_kept_states()
    count = default_sweeps(plan.batch(np.arange(1))) if sweeps is None else _check_sweeps(sweeps)
    if temperature is None:
        plan = plan._replace(options=plan.options | {"temperature": _default_schedule(plan, count)})
    return Annealing(root, count, goal, plan, play_sweeps(plan, count, threads, goal))
