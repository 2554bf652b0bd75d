"""The compiled loops of the search for stable states: backtracking with constraint propagation.

A neuron's *slack* for a value is how far its sum would be on the right side for that value, if all
undecided neurons were to help. A decision can only use slack up, so a negative slack rules the
value out.

Most of a search tree is its last few levels. So the search decides only the *head* of the neurons
one by one. It then tries all states of the rest, the *tail*, at once: each neuron has ready-made
bit sets of the tail states that it can afford, and the search intersects them.
"""

from typing import NamedTuple

import numpy as np

from neurosim._support.arrays import Bits, Floats, Ints, Keys
from neurosim.kernels.jit import compiled_when_busy, shared

LOW, HIGH, UNDECIDED = 0, 1, 2
LEVELS = 32  # of slack, each with its own bit set
DEAD_END = -1
PROBE_ROWS = 5  # of the stack of a probe: the root, and two pairs that take turns

# Work is counted in steps of about a nanosecond.
HOPELESS_WORK = 1e100  # a probe stops counting here, before its numbers overflow
_WORK_PER_NEURON, _WORDS_PER_STEP = 4, 3


class Constraints(NamedTuple):
    costs: Ints  # [sender, its value, 2 * listener + its value]: the slack that is used up
    weights: Ints  # [listener, sender]; a sender uses up either nothing or its weight's size
    strongest: Ints  # [listener]: the senders in the head, from the strongest weight to the weakest
    tail_costs: Ints  # [tail state, 2 * listener + its value]
    levels_per_slack: Floats  # [listener]
    # [2 * listener + its value, level]: a bit for each tail state whose cost has at most this level
    affordable: Keys


class Stack(NamedTuple):
    """The partial states from the root of the search down to the present one, a row each."""

    values: Bits
    slacks: Ints  # [depth, 2 * neuron + value]
    branches: Ints  # the neuron on which the search branches
    tried: Ints  # how many of its two values have been tried
    survivors: Keys  # room for one bit set of tail states


@shared
def _decide(constraints: Constraints, values: Bits, slacks: Ints, neuron: int, value: int) -> None:
    values[neuron], costs = value, constraints.costs[neuron, value]
    for place in range(len(slacks)):
        slacks[place] -= costs[place]


@shared
def _propagate(constraints: Constraints, values: Bits, slacks: Ints) -> tuple[int, int]:
    """Make every decision in the head that is forced.

    Returns the work done, and the neuron to branch on next. That may be DEAD_END, or the size of
    the head if all of it is decided.
    """
    size, head, work = len(values), constraints.strongest.shape[1], 0
    while True:
        work += _WORK_PER_NEURON * size
        tightest, least, loosest, decided = -1, np.inf, head, 0
        for neuron in range(head):
            value = values[neuron]
            if value != UNDECIDED and slacks[2 * neuron + value] < 0:
                return work, DEAD_END
        for neuron in range(head):
            value = values[neuron]
            if value == UNDECIDED:
                if slacks[2 * neuron + LOW] < 0 or slacks[2 * neuron + HIGH] < 0:
                    value = int(slacks[2 * neuron + LOW] < 0)
                    _decide(constraints, values, slacks, neuron, value)
                    decided += 1
                else:
                    loosest = min(loosest, neuron)
                    continue
            slack = slacks[2 * neuron + value]
            if slack < 0:
                return work + decided * size, DEAD_END
            for sender in constraints.strongest[neuron]:
                weight, work = constraints.weights[neuron, sender], work + 1
                if abs(weight) <= slack and (not weight or slack >= least * abs(weight)):
                    break
                if values[sender] != UNDECIDED:
                    continue
                if abs(weight) <= slack:
                    tightest, least = sender, slack / abs(weight)
                    break
                # The neuron cannot afford to have this sender against it.
                _decide(constraints, values, slacks, sender, int((weight > 0) == (value == HIGH)))
                decided += 1
        work += decided * size
        if not decided:
            return work, tightest if tightest >= 0 else loosest


@shared
def _descend(
    constraints: Constraints, stack: Stack, depth: int, below: int, value: int
) -> tuple[int, int]:
    """Fill row `below` with what follows if the branching neuron of row `depth` has this value."""
    values, slacks = stack.values[below], stack.slacks[below]
    for neuron in range(len(values)):
        values[neuron] = stack.values[depth, neuron]
    for place in range(len(slacks)):
        slacks[place] = stack.slacks[depth, place]
    _decide(constraints, values, slacks, stack.branches[depth], value)
    work, stack.branches[below] = _propagate(constraints, values, slacks)
    stack.tried[below] = 0
    return work, stack.branches[below]


@shared
def _level(constraints: Constraints, slacks: Ints, neuron: int, value: int) -> int:
    level = slacks[2 * neuron + value] * constraints.levels_per_slack[neuron]
    return int(min(max(level, 0), LEVELS - 1))


@shared
def _complete(
    constraints: Constraints, stack: Stack, depth: int, found: Bits, count: int
) -> tuple[int, int]:
    """Add every stable state with the head in row `depth`. Returns the work and the new count."""
    values, slacks, survivors = stack.values[depth], stack.slacks[depth], stack.survivors
    size, head, work = len(values), constraints.strongest.shape[1], 0
    for word in range(len(survivors)):
        survivors[word] = ~np.uint64(0)
    for neuron in range(size):
        known = values[neuron] + 0  # as wide an integer as LOW and HIGH
        # A neuron of the tail may have either value.
        low, high = (LOW, HIGH) if neuron >= head else (known, known)
        one = constraints.affordable[2 * neuron + low, _level(constraints, slacks, neuron, low)]
        other = constraints.affordable[2 * neuron + high, _level(constraints, slacks, neuron, high)]
        any_left = np.uint64(0)
        for word in range(len(survivors)):
            survivors[word] &= one[word] | other[word]
            any_left |= survivors[word]
        work += 2 * _WORK_PER_NEURON + len(survivors) // _WORDS_PER_STEP
        if not any_left:
            return work, count

    # Levels are coarse, so check each survivor exactly.
    for word in range(len(survivors)):
        for bit in range(64 if survivors[word] else 0):
            if survivors[word] >> np.uint64(bit) & np.uint64(1):
                tail, is_stable = 64 * word + bit, True
                for neuron in range(size):
                    value = int(values[neuron]) if neuron < head else tail >> size - 1 - neuron & 1
                    found[count, neuron], place = value, 2 * neuron + value
                    is_stable &= constraints.tail_costs[tail, place] <= slacks[place]
                work, count = work + _WORK_PER_NEURON * size, count + int(is_stable)
    return work, count


def _steps(constraints: Constraints, *_: object) -> int:
    size = len(constraints.weights)
    return size * size << min(constraints.strongest.shape[1], 20)


@compiled_when_busy(_steps)
def search(
    constraints: Constraints, stack: Stack, depth: int, allowance: int, found: Bits
) -> tuple[int, int, int]:
    """Go on from `depth` until the work allowed is done or `found` may overflow.

    Returns the new depth (-1 at the end), the work done and the number of states found.
    """
    head, done, count = constraints.strongest.shape[1], 0, 0
    while depth >= 0 and done < allowance and count + len(constraints.tail_costs) <= len(found):
        if stack.tried[depth] == 2:
            depth -= 1
            continue
        stack.tried[depth] += 1
        work, branch = _descend(constraints, stack, depth, depth + 1, stack.tried[depth] - 1)
        done += work
        if branch == head:
            work, count = _complete(constraints, stack, depth + 1, found, count)
            done += work
        elif branch != DEAD_END:
            depth += 1
    return depth, done, count


@compiled_when_busy(_steps)
def probe(
    constraints: Constraints, stack: Stack, tosses: Bits, found: Bits
) -> tuple[int, float, float]:
    """Knuth's estimate of the size of a search, from one random path down its tree.

    Returns the work done, and unbiased estimates of the whole work and of the number of states.
    """
    head, depth, level, done = constraints.strongest.shape[1], 0, 0, 0
    paths, all_work, all_states = 1.0, 0.0, 0.0
    while True:
        chosen, alive = -1, 0
        for value in range(2):
            below = 1 + 2 * (level % 2) + value
            work, branch = _descend(constraints, stack, depth, below, value)
            if branch == head:
                more_work, count = _complete(constraints, stack, below, found, 0)
                work, all_states = work + more_work, all_states + paths * count
            done, all_work = done + work, all_work + paths * work
            if DEAD_END < branch < head:
                alive += 1
                if chosen < 0 or tosses[level]:
                    chosen = below
        if not alive or all_work > HOPELESS_WORK:
            return done, all_work, all_states
        depth, level, paths = chosen, level + 1, paths * alive


@compiled_when_busy(lambda weights, *_: 3 * weights.size)
def find_twins(weights: Floats, needs: Floats, leaders: Ints, signs: Ints) -> None:
    """Find neurons that must equal an earlier one, or be its opposite, in every stable state.

    Spin i can have value v only if its weighted sum, times v, is at least `needs[i, v]`. If two
    neurons hear almost the same from all others, they cannot both get what they need while they
    go against the link between them. `leaders` and `signs` are filled so that each spin is its
    sign times the spin of its leader.
    """
    size = len(weights)
    for first in range(size):
        for second in range(first + 1, size if leaders[first] == first else 0):
            link = weights[first, second] + weights[second, first]
            if leaders[second] != second or not link:
                continue
            sign, agrees = (1, 1) if link > 0 else (-1, 0)
            shortfall = abs(link) + min(
                needs[first, HIGH] + needs[second, 1 - agrees],
                needs[first, LOW] + needs[second, agrees],
            )
            for other in range(size):
                if other != first and other != second:
                    shortfall -= abs(weights[first, other] - sign * weights[second, other])
                    if shortfall <= 0:
                        break
            if shortfall > 0:
                leaders[second], signs[second] = first, sign
