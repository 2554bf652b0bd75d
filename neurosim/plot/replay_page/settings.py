"""A run's settings in words, for readers who know no Python."""

from collections.abc import Iterator

import numpy as np

from neurosim.engines.batch import Batch
from neurosim.model.clocks import Clock, Order, Periodic, Poisson, Renewal, Sweep, Synchronous
from neurosim.model.links import AnyLinks, Exponential, Groups, Uniform
from neurosim.model.neurons import Graded, Neuron
from neurosim.model.temperature import Schedule, levels_of
from neurosim.results.run import Run

_MOST_CLASSES_NAMED = 4
_CLOCKS = {
    Poisson(): "at random",
    Periodic(): "regularly, out of step",
    Sweep(): "in turn",
    Sweep(shuffle=True): "in turn, shuffled",
    Synchronous(): "all at once",
}


def settings_in_words(run: Run, batch: Batch) -> str:
    """The seed is named only if it decides something after the start."""
    parts = [f"waking {_waking(run.clock)}", *_neurons_in_words(run), *_links_in_words(run.links)]
    for number, pathway in enumerate(run.pathways):
        parts.append(f"pathway {number} with {', '.join(_links_in_words(pathway.links))}")
    hottest = levels_of(run.temperature).temperatures.max()
    if hottest:
        is_scheduled = isinstance(run.temperature, Schedule)
        parts.append(
            f"{'a schedule of temperatures up to' if is_scheduled else 'temperature'} {hottest:g}"
        )
    may_draw = run.processes or not run._population.classes <= {Neuron, Graded}
    is_warm = batch.levels.temperatures.any()
    if is_warm or may_draw or batch.routing.is_random or _is_random_clock(run.clock):
        parts.append(f"seed {run.seed}")
    return "; ".join(parts)


def _neurons_in_words(run: Run) -> Iterator[str]:
    population = run._population
    if population.is_ordinary:
        return
    names = np.array([type(kind.neuron).__name__ for kind in population.kinds])
    classes, counts = np.unique(names[population.kind_of], return_counts=True)
    if len(classes) == 1:
        yield f"all of the class {classes[0]}"
    elif len(classes) > _MOST_CLASSES_NAMED:
        yield f"of {len(classes):,} classes"
    else:
        yield ", ".join(
            f"{count:,} {'ordinary' if name == 'Neuron' else f'of the class {name}'}"
            for name, count in zip(classes, counts, strict=True)
        )


def _waking(clock: Clock) -> str:
    if isinstance(clock, Renewal):
        return f"after waits drawn from {repr(clock).removeprefix('Renewal(')[:-1]}"
    return "in a given order" if isinstance(clock, Order) else _CLOCKS.get(clock, f"by {clock}")


def _is_random_clock(clock: Clock) -> bool:
    match clock:
        case Periodic():
            return isinstance(clock.phase, str) or clock.jitter > 0
        case Synchronous():
            return 0 < clock.probability < 1
        case Sweep():
            return clock.shuffle
    return not isinstance(clock, Order)


def _links_in_words(links: AnyLinks) -> Iterator[str]:
    if isinstance(links, Groups):
        yield f"inside a group: {', '.join(_links_in_words(links.inside))}"
        yield f"between groups: {', '.join(_links_in_words(links.between))}"
        return
    match links.delay:
        case float(delay):
            yield f"delay {delay:g}" if delay else "no delay"
        case Exponential(mean=mean):
            yield f"random delays of mean {mean:g}"
        case Uniform(low=low, high=high):
            yield f"random delays from {low:g} to {high:g}"
        case _:
            yield "a delay for each link"
    if links.loss:
        yield f"loss {100 * links.loss:g}%"
    if links.announce == "wake":
        yield "messages at every wake"
    if links.every:
        yield f"news is sent every {links.every:g}"
