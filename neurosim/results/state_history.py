"""The true states of a run, and the fields and energies that follow from its flips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurosim import kernels
from neurosim._support import chunks
from neurosim._support.arrays import Floats, Ints, States, Sums
from neurosim.discrete.integer_network import IntegerNetwork
from neurosim.discrete.overlap_network import OverlapNetwork
from neurosim.kernels import Flips
from neurosim.kernels.rule import fill_earlier_states, fill_true_sums
from neurosim.model.links import AnyLinks
from neurosim.model.network import Network
from neurosim.model.pathways import Pathway
from neurosim.model.population import Population
from neurosim.model.routing import Routing, routing_of
from neurosim.results.logs import HeadStart, part_of, states_after

_LINKS_PER_FLIP = 16  # what a flip costs to replay, beyond its links
_GRADED_ROUNDING = 2.0**-46


class Change(NamedTuple):
    """From this tick on, and after so many flips, the run has other weights or thresholds."""

    tick: int
    flips: int
    network: Network


class Epoch(NamedTuple):
    """A part of a run in which the network stays the same."""

    tick: int
    network: Network
    start: States
    rows: slice  # of the log of flips


class Replayed(NamedTuple):
    """What each flip of a log met and did."""

    true_fields: Floats
    deltas: Floats
    energies: Floats

    def part(self, rows: slice) -> "Replayed":
        return Replayed._make(column[rows] for column in self)


class Timeline:
    """Numbered events, each with a neuron: finds a neuron's last event before a given one."""

    def __init__(self, neurons: Ints) -> None:
        self._span = len(neurons) + 1
        keys = neurons * self._span + np.arange(len(neurons))
        self._keys = np.append(-1, chunks.run_in_thread(lambda: np.sort(keys), len(keys)))

    def last_before(self, neurons: Ints, events: Ints) -> Ints:
        """-1 where there is none."""
        firsts, found = neurons * self._span, np.empty(len(neurons), np.int64)
        keys = firsts + events
        for part in chunks.blocks(len(keys)):
            found[part] = self._keys[self._keys.searchsorted(keys[part]) - 1]
        return np.maximum(found - firsts, -1)


@dataclass(frozen=True, eq=False)
class StateHistory:
    network: Network  # the first one
    changes: tuple[Change, ...]
    population: Population
    links: AnyLinks
    pathways: tuple[Pathway, ...]
    start: States
    flips: Flips
    head_start: HeadStart | None = None  # on the weights that the neurons use

    def epochs(self) -> Iterator[Epoch]:
        state, changes = self.start, [Change(0, 0, self.network), *self.changes]
        lasts = [*(change.flips for change in self.changes), len(self.flips.ticks)]
        for (tick, first, network), last in zip(changes, lasts, strict=True):
            yield Epoch(tick, network, state, slice(first, last))
            if self.changes:
                flips = part_of(self.flips, slice(first, last))
                state = states_after(state, flips, np.array([last - first]))[0]

    def routing(self, network: Network) -> Routing:
        return routing_of(network, self.links, self.pathways, self.population.is_graded)

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(self.flips.neurons.astype(np.int64))

    def values_before(self, neurons: Ints, flips: Ints) -> Floats:
        """The true value of each of these neurons, before the flip of that number."""
        last, states = self._timeline.last_before(neurons, flips), self.start[neurons]
        states[last >= 0] = self.flips.states[last[last >= 0]]
        return self.network._coding.values(states)

    def earlier_states(self) -> States:
        """The state that each flip's neuron had before it."""
        if not self.population.is_graded:
            return 1 - self.flips.states
        earlier = np.empty_like(self.flips.states)
        fill_earlier_states(np.array([len(earlier)]), self.flips, self.start[None].copy(), earlier)
        return earlier

    def spin_steps(self) -> Floats:
        """How far each flip moved its neuron, on a scale from -1 to 1."""
        spins = self.network._coding.spins
        return spins(self.flips.states) - spins(self.earlier_states())

    def energies_at(self, ticks: Ints, states: States) -> Floats:
        """Of a state for each of these sorted ticks, with the weights of its time."""
        energies = np.empty(len(states))
        firsts = ticks.searchsorted([0, *(change.tick for change in self.changes)]).tolist()
        networks = [self.network, *(change.network for change in self.changes)]
        for network, first, last in zip(networks, firsts, [*firsts[1:], len(ticks)], strict=True):
            if first < last:
                energies[first:last] = self.population.energies(network, states[first:last])
        return energies

    def replay(self) -> Replayed:
        parts = list(map(self._replay, self.epochs()))
        return (
            Replayed._make(map(np.concatenate, zip(*parts, strict=True)))
            if self.changes
            else parts[0]
        )

    def _replay(self, epoch: Epoch) -> Replayed:
        network, flips = epoch.network, part_of(self.flips, epoch.rows)
        integers = network._energy_integers(self.population.is_graded)
        is_symmetric = network._symmetric is None and not self.pathways
        if isinstance(integers, OverlapNetwork):
            replayed = _replay_overlaps(integers, epoch.start, flips)
        else:
            sums = _true_sums(
                integers, epoch.start, flips, self.head_start if is_symmetric else None
            )
            if self.population.is_graded:
                replayed = self._replay_graded(integers, epoch, flips, sums)
            else:
                replayed = _replay_bits(integers, epoch.start, flips, sums)
        if is_symmetric:
            return replayed
        routing, known = self.routing(network), self.head_start
        each = [_true_sums(route.integers, epoch.start, flips, known) for route in routing.routes]
        return replayed._replace(true_fields=routing.first.fields(np.sum(each, 0), flips.neurons))

    def _replay_graded(
        self, integers: IntegerNetwork, epoch: Epoch, flips: Flips, sums: Floats
    ) -> Replayed:
        neurons, earlier = flips.neurons, np.empty_like(flips.states)
        fill_earlier_states(np.array([len(neurons)]), flips, epoch.start[None].copy(), earlier)
        deltas = graded_deltas(self.population, integers, flips, earlier, sums)
        first = self.population.energies(epoch.network, epoch.start[None])
        return Replayed(
            integers.fields(sums, neurons), deltas, np.append(first, deltas).cumsum()[1:]
        )


def graded_deltas(
    population: Population, integers: IntegerNetwork, flips: Flips, earlier: Floats, sums: Floats
) -> Floats:
    """The change of energy at each flip, from its neuron's earlier value and its true sum."""
    neurons, steps = flips.neurons, flips.states - earlier
    fields = integers.fields(sums + integers.rule.own[neurons] * steps / 2, neurons)
    own = population.own_energies(flips.states, neurons) - population.own_energies(earlier, neurons)
    deltas = own - steps * fields + 0.0
    # Close to rest, a step gains less than the rounding error of its energy. That is no rise.
    errors = _GRADED_ROUNDING * (np.abs(fields) + 1 / population.gains[neurons])
    deltas[(deltas > 0) & (deltas <= errors) & (population.gains[neurons] < np.inf)] = 0.0
    return deltas


def _true_sums(
    integers: IntegerNetwork, start: States, flips: Flips, head_start: HeadStart | None
) -> Sums:
    """The sum of each flip's neuron on the true states, just before the flip."""
    known, state = head_start or HeadStart(np.empty(0, integers.sum_type), start)
    found, state = np.empty(len(flips.ticks), integers.sum_type), state.copy()
    found[: len(known)] = known
    flips, rest = part_of(flips, slice(len(known), None)), found[len(known) :]
    wiring, sums = integers.wiring, integers.sums(state[None])[0]
    cost = _LINKS_PER_FLIP + int(np.diff(wiring.starts).max())
    for rows in chunks.portions(len(rest), cost, chunks.LINKS_PER_CALL):
        fill_true_sums(wiring, integers.rule, part_of(flips, rows), state, sums, rest[rows])
    return found


def _replay_overlaps(integers: OverlapNetwork, start: States, flips: Flips) -> Replayed:
    (fields, deltas), sums = np.empty((2, len(flips.ticks))), integers.sums(start[None])
    first = integers.whole(integers.energies(start[None], sums))
    for rows in chunks.portions(len(deltas), 8 * integers.flip_cost, chunks.LINKS_PER_CALL):
        part = part_of(flips, rows)
        fields[rows], deltas[rows] = integers.follow(np.array([len(part.ticks)]), part, sums)
    energies = np.append(first, integers.whole(deltas)).cumsum()[1:] / integers.denominator
    return Replayed(fields, deltas, energies)


def _replay_bits(
    integers: IntegerNetwork, start: States, flips: Flips, true_sums: Sums
) -> Replayed:
    columns, sums = np.empty((3, len(flips.ticks))), integers.sums(start[None])[0]
    pairs, singles = (float(terms.sum()) for terms in integers.energy_terms(start, sums))
    rule, denominator = integers.rule, integers.denominator
    for rows in chunks.blocks(len(true_sums)):
        part = part_of(flips, rows), true_sums[rows]
        pairs, singles = kernels.replay(
            rule, *part, denominator, pairs, singles, columns, rows.start
        )
    return Replayed(*columns)
