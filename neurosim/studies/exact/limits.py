"""Limits on the size of an exact calculation."""

from collections.abc import Iterator
from contextlib import contextmanager

from neurosim._support.limits import TooLargeError

MAX_STATES = 2**21
MAX_MOVES = 2**25
MAX_BRANCHING_MOVES = 2**22  # at temperature 0, where a random subset of neurons wakes at once
MAX_STAGED_NEURONS = 16  # up to this many free neurons, more such moves are taken in stages
MAX_DEPTH = 5000  # steps from a start
MAX_VALUES = 2**28  # states times neurons
MAX_COMPONENT_SIZE = 2**12  # states that all lead to each other, and are solved by elimination
MAX_PAIRS = 2**25  # of such states, in all components together
MAX_TABLE_STEPS = 3 * 10**10  # ends times moves
MAX_EXPORTED_MOVES = 10**6
MAX_LINKS = 2**20  # with delay or loss, from neurons that can change
MAX_MOVES_WITH_LINKS = 2**23  # unless the chain is known beforehand to have at most MAX_MOVES
MAX_LINK_STEPS = 2**30  # with delay or loss: states times links
MAX_ITERATION_STEPS = 2**32  # sweeps times moves, in one iterative solution


def refuse(reason: str, remedy: str = "") -> TooLargeError:
    advice = f"{remedy}, or use" if remedy else "Use"
    return TooLargeError(f"too large for an exact answer: {reason}. {advice} ns.ensemble to sample")


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """Add a sentence of advice to any refusal."""
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(f"{error}. {advice}" if advice else str(error)) from None


def check(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise refuse(f"it has at least {count:,.0f} {what}, and the limit is {limit:,}")
