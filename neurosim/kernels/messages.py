"""What becomes of a message."""

from typing import Any, NamedTuple

from neurosim._support.arrays import Index, Ints
from neurosim.kernels.clocks import later, nearest_tick
from neurosim.kernels.jit import compiled_when_busy, shared, size_of_last
from neurosim.kernels.random import draw, log, uniform

LOST = -1  # the delay of a message that does not arrive


class Channel(NamedTuple):
    """`Links` in ticks. A message takes `delay`, plus its link's delay, plus a random part."""

    delay: int
    link_delays: Ints  # in the order of the wiring; empty if all links are alike
    spread: float  # the width, or if `exponential` the mean, of the random part
    exponential: bool
    loss: float
    every_wake: bool
    every: int  # news is held back until a multiple of this, unless it is 0


@shared
def sending_tick(channel: Channel, tick: Any) -> Any:
    """When news of this tick leaves, on a channel that holds it back."""
    return tick + -tick % channel.every


@shared
def key_of_broadcast(key: Any, sender: Index, tick: int) -> int:
    return draw(draw(key, tick), sender)


@shared
def survives(loss: float, broadcast_key: int, listener: Index) -> bool:
    return uniform(broadcast_key, 2 * listener) >= loss


@shared
def delay_draw(broadcast_key: int, listener: Index) -> float:
    return uniform(broadcast_key, 2 * listener + 1)


@shared
def random_delay(channel: Channel, share: float) -> int:
    """From a `delay_draw`, or from its logarithm if the delays are exponential."""
    return later(channel.delay, nearest_tick(channel.spread * abs(share)))


@shared
def transit(channel: Channel, broadcast_key: int, link: Index, listener: Index) -> int:
    """The ticks that one message takes, or LOST."""
    if channel.loss and not survives(channel.loss, broadcast_key, listener):
        return LOST
    if len(channel.link_delays):
        return int(channel.link_delays[link])
    if channel.spread:
        share = delay_draw(broadcast_key, listener)
        return random_delay(channel, log(share) if channel.exponential else share)
    return channel.delay


@compiled_when_busy(size_of_last)
def fill_arrivals(
    channel: Channel, key: Any, senders: Ints, ticks: Ints, links: Ints, listeners: Ints, due: Ints
) -> None:
    """The tick at which each of these messages arrives, or LOST."""
    for k in range(len(links)):
        broadcast_key = key_of_broadcast(key, int(senders[k]), int(ticks[k]))
        delay = transit(channel, broadcast_key, int(links[k]), int(listeners[k]))
        due[k] = LOST if delay == LOST else later(int(ticks[k]), delay)
