"""Lengthen a sample until its runs and their scouts agree, or say why they do not."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from neurosim._support import checks
from neurosim._support.arrays import Flags, Floats
from neurosim.discrete.ticks import MAX_TICK, to_tick, to_time
from neurosim.engines.compiled.neurons import can_be_compiled
from neurosim.model.clocks import Order, Periodic, Poisson, Synchronous
from neurosim.studies.plan import Plan
from neurosim.studies.sampling.agreement import FALSE_ALARM_RATE, MOST_BLOCKS, R_HAT_LIMIT, Chains
from neurosim.studies.sampling.averaging import PIECES, Averager
from neurosim.studies.sampling.moments import Estimate
from neurosim.studies.sampling.scouts import plan_scouts

MAX_WAKES = 500_000_000  # of all runs, scouts and windows together
_LINKS_PER_WAKE = 100  # a neuron's wake counts once more for every so many of its links
_COST_ON_SIMPY = 200  # a wake of a neuron that cannot be compiled counts as so many
_GROWTH = 4  # each window is played from the start, so small steps would repeat too much
_VISITS_MISSED = 4  # allows for bad luck, and for the scouts that do not start in the well
_RESOLUTION = 0.001  # a share of time that a sample may overlook

_OWN_TIME = "pass your own until=... for a plain time average, which shows whether the runs agree"


class NotConvergedError(RuntimeError):
    """Runs from scattered starts did not come to agree, so their average is no equilibrium."""


class Measurement(NamedTuple):
    """The averages over one window, and how well the runs agree on them.

    `r_hats` and `disagreements` have an entry for the energy, then one for each neuron, and then
    one for each observable.
    """

    burn_in: float
    until: float
    estimates: dict[str, Estimate]
    r_hats: Floats
    disagreements: Flags
    summary: pd.DataFrame | None  # of the observables, if there are any

    @property
    def r_hat(self) -> float:
        return float(self.r_hats.max())

    @property
    def runs_agree(self) -> bool:
        return not self.disagreements.any()


def measure(
    runs: Averager, burn_in: float, until: float, scouts: Averager | None = None
) -> Measurement:
    """Play one window. Scouts check the averages, but do not count in them."""
    # In a short window, many blocks would cost more than the runs do.
    sweeps = to_tick(until - burn_in) / runs.wake_gap / runs.plan.network.size
    blocks = MOST_BLOCKS if scouts else int(np.clip(sweeps // 16 * 2, 4, MOST_BLOCKS))
    averages = runs.play(runs.cheap_names, burn_in, until, blocks, runs.observe)
    scouted = scouts.play(["energy"], burn_in, until, observe=runs.observe) if scouts else None
    estimates, own, summary = averages.estimates, averages.chains, None
    assert own
    everyone = own.merge(scouted.chains) if scouted and scouted.chains else own
    r_hats, disagreements = everyone.r_hats.max(axis=0), everyone.disagreements
    if scouts and not disagreements.any():
        doubts = _doubts(own, everyone, scouts, burn_in, until)
        disagreements = doubts > _allowances(runs, estimates, sweeps)
    if seen := averages.observations:
        if scouted and scouted.observations:
            seen = seen._replace(chains=seen.chains.merge(scouted.observations.chains))
        summary = runs.summary(seen, list(runs.observe), until - burn_in)
        r_hats = np.append(r_hats, summary["r_hat"])
        disagreements = np.append(disagreements, seen.chains.disagreements)
    return Measurement(burn_in, until, estimates, r_hats, disagreements, summary)


def _doubts(
    own: Chains, everyone: Chains, scouts: Averager, burn_in: float, until: float
) -> Floats:
    """How wrong each average could be because of a well that is seldom visited.

    R-hat overlooks such a well in two cases. The scouts may visit it while the runs do not. Or
    only the scouts' starts may lie in it. Then the time that they take to leave it shows how much
    a single visit would have changed the averages.
    """
    shares, early = own.counts / own.counts.sum(), until / 10
    missed = np.abs(shares @ (own.means - everyone.means))
    lingering = np.abs(scouts.chains(0, early).means - everyone.means) * early
    lingering[:, 0] = 0  # in a large network, even a quick descent sheds a great deal of energy
    time_watched = everyone.counts / 2 * (until - burn_in)
    return missed + _VISITS_MISSED * (shares / time_watched) @ lingering


def _allowances(runs: Averager, estimates: dict[str, Estimate], sweeps: float) -> Floats:
    """How far the standard errors allow each average to be from the truth.

    A neuron that flips rarely may by chance never flip, and so have an error of 0. That is no sign
    of slow mixing, so each error is widened by the effect of one brief flip.
    """
    bit_errors = estimates["means"].error / (1 - runs.plan.network._coding.low)
    errors = np.append(estimates["energy"].error, bit_errors) + 1 / max(
        1, sweeps * len(runs.groups)
    )
    reach = special.stdtrit(PIECES - 1, 1 - FALSE_ALARM_RATE / 2 / len(errors))  # Student's t
    return np.asarray(reach * errors + _RESOLUTION)


def scouts_of(runs: Averager, seed: int) -> Averager:
    return Averager(plan_scouts(runs.plan, runs.space, seed), runs.jobs, runs.observe)


def converge(runs: Averager, burn_in: float, until: float, seed: int) -> Measurement:
    """The first window in which all agree, trying this one and then ever longer ones."""
    last_tick = min(runs.first_run.last_wake, MAX_TICK)
    if last_tick < to_tick(until):
        raise NotConvergedError(
            f"the clock's last wake is at t = {to_time(last_tick):g}, and a sample of equilibrium "
            f"needs at least t = {until:,g}. Use Order(..., repeat=True), or {_OWN_TIME}"
        )
    scouts = scouts_of(runs, seed)
    # However large the network is, it may have a second window.
    time_left = max(_affordable_time(runs, scouts), until * (1 + _GROWTH))
    while not (found := measure(runs, burn_in, until, scouts)).runs_agree:
        time_left -= until
        if obstacle := _obstacle(runs):
            raise NotConvergedError(f"runs cannot forget their starts: {obstacle}, or {_OWN_TIME}")
        longer = min(until * _GROWTH, time_left // 1000 * 1000, to_time(last_tick))
        if longer <= until:
            raise NotConvergedError(_explain(runs, found, until == to_time(last_tick)))
        burn_in, until = max(burn_in, longer / 10), longer
    return found


def _affordable_time(runs: Averager, scouts: Averager) -> float:
    """The time for which the budget lets all of them run. It never depends on the machine."""
    network = runs.plan.network
    matrices: list[Any] = [
        network._entries,
        *(pathway.weights for pathway in runs.first_run.pathways),
    ]
    links_per_neuron = sum(map(np.size, matrices)) / network.size  # sparse ones count their entries
    cost = (len(runs.groups) + len(scouts.groups)) * (1 + links_per_neuron / _LINKS_PER_WAKE)
    cost *= 1 if can_be_compiled(runs.population) else _COST_ON_SIMPY
    return MAX_WAKES / cost * runs.wake_gap / to_tick(1)


def _obstacle(runs: Averager) -> str | None:
    """A reason why no length of time would help, and its remedy."""
    plan, network, clock = runs.plan, runs.plan.network, runs.first_run.clock
    asleep = network._free_of(plan.options["clamp"])
    if isinstance(clock, Order):
        asleep[clock._lasting_neurons(network)] = False
    elif isinstance(clock, Poisson):
        asleep &= checks.per_neuron("rate", clock.rate, network.size) == 0
    else:
        asleep &= isinstance(clock, Synchronous) and clock.probability == 0
    if asleep.any() and not runs.population.has_own_lives:
        return (
            f"{_name(plan, int(asleep.argmax()))} never wakes. Clamp it, or let the clock wake it"
        )
    routes = [
        route for route in runs.first_run.routing.routes if route.integers.wiring.weights.any()
    ]
    if any(cut := [route.links.loss == 1 for route in routes]):
        where = "" if all(cut) else " on some links"
        return (
            f"every message is lost{where}, so neurons only ever see the start. Use a loss below 1"
        )
    return None


def _name(plan: Plan, neuron: int) -> str:
    labels = plan.network.labels
    return f"neuron {labels[neuron]!r}" if labels else f"neuron {neuron}"


def _explain(runs: Averager, found: Measurement, is_last_wake: bool) -> str:
    plan, clock = runs.plan, runs.first_run.clock
    all_r_hats = np.where(found.disagreements, found.r_hats, 0)
    r_hats, of_observables = np.split(all_r_hats, [1 + plan.network.size])
    on_energy, on_means = r_hats[0] > 0, np.count_nonzero(r_hats[1:])
    subjects = [f"the energy (R-hat {r_hats[0]:.3g})"] if on_energy else []
    if on_means:
        worst = _name(plan, int(r_hats[1:].argmax()))
        subjects.append(f"{on_means:,} of the means (R-hat {r_hats[1:].max():.3g} for {worst})")
    named = zip(runs.observe, of_observables, strict=True)
    subjects += [f"the observable {name!r} (R-hat {r_hat:.3g})" for name, r_hat in named if r_hat]
    cause = "They stay in different wells, or move between them too slowly"
    if all_r_hats.max() <= R_HAT_LIMIT:
        cause = "Some well is visited too seldom for these runs to measure it; more runs may help"
    elif not on_energy:
        cause = "They stay in different wells of like energy, such as a magnet's two signs"
    if isinstance(clock, Periodic) and not runs.first_run.routing.is_perfect:
        cause += ". With these links, runs also differ for good if their clocks' phases differ"
    limit = (
        "time ends for this clock" if is_last_wake else f"the budget of {MAX_WAKES:,} wakes ends"
    )
    return (
        f"no equilibrium by t = {found.until:,.0f}, where {limit}: runs from scattered starts "
        f"disagree on {' and on '.join(subjects)}. {cause}. Raise the temperature, or {_OWN_TIME}. "
        "To study one well, also pass a start in it. For a small network, "
        "ns.exact(...).stationary() and ns.boltzmann.law need no sampling"
    )
