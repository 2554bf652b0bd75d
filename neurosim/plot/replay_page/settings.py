"""A run's settings in words, for readers who know no Python."""

from collections.abc import Iterator

from neurosim.engines.batch import Batch
from neurosim.model.clocks import Clock, Order, Periodic, Poisson, Sweep, Synchronous
from neurosim.model.links import Exponential, Links, Uniform
from neurosim.model.temperature import Schedule
from neurosim.results.run import Run

_CLOCKS = {
    Poisson(): "at random",
    Periodic(): "regularly, out of step",
    Sweep(): "in turn",
    Sweep(shuffle=True): "in turn, shuffled",
    Synchronous(): "all at once",
}


def settings_in_words(run: Run, batch: Batch) -> str:
    """The seed is named only if it decides something after the start."""
    parts = [f"waking {_waking(run.clock)}", *_links_in_words(batch.routing.routes[0].links)]
    hottest = batch.levels.temperatures.max()
    if hottest:
        is_scheduled = isinstance(run.temperature, Schedule)
        parts.append(
            f"{'a schedule of temperatures up to' if is_scheduled else 'temperature'} {hottest:g}"
        )
    if hottest or run.processes or batch.routing.is_random or _is_random_clock(run.clock):
        parts.append(f"seed {run.seed}")
    return "; ".join(parts)


def _waking(clock: Clock) -> str:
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


def _links_in_words(links: Links) -> Iterator[str]:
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
