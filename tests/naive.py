"""The model at temperature 0, written as plainly as possible and in exact fractions.

It shares no code with the package: it has a full table of views and a list of messages.
"""

import functools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
from scipy import sparse


@functools.cache
def _fraction(value):
    return Fraction(value).limit_denominator(10**4)


def exact(values):
    """The fractions that the tests' floats stand for."""
    values = values.toarray() if sparse.issparse(values) else values
    return np.frompyfunc(lambda value: _fraction(float(value)), 1, 1)(values)


def timetable(clock, size, until):
    """Who wakes at each time, the clock's period (None if it ends), and when it is under way."""
    kind, wakes = type(clock).__name__, defaultdict(list)
    if kind == "Periodic":
        periods, phases = (exact(np.broadcast_to(x, size)) for x in (clock.period, clock.phase))
        series = list(zip(range(size), phases, periods, strict=True))
        period = Fraction(math.lcm(*(int(6 * p) for p in periods)), 6)
    elif kind == "Order":
        count = len(clock.neurons)
        times = exact(np.arange(1, count + 1) if clock.times is None else clock.times)
        period = max(times) if clock.repeat and count else None
        series = [(i, time, period) for i, time in zip(clock.neurons, times, strict=True)]
    else:
        period = 1
        series = [(i, Fraction(i + 1, size) if kind == "Sweep" else 1, 1) for i in range(size)]
    for neuron, time, step in series:
        while time <= until or step is None:
            if time > 0:
                wakes[time].append(neuron)
            if step is None:
                break
            time += step
    return wakes, period, max([0, *(time - step for _, time, step in series if step)])


class Synapses:
    """The network's own weights, or a pathway's. Each link has a view, and its own settings."""

    def __init__(self, weights, links, start, has_own_state):
        self.weights, self.has_own_state, size = exact(weights), has_own_state, len(start)
        self.views = [list(start) for _ in start]
        self.links = {
            (i, j): links_between(links, i, j)
            for i in range(size)
            for j in range(size)
            if self.weights[i, j] and not (i == j and has_own_state)
        }
        self.delays = {
            link: np.broadcast_to(exact(each.delay), self.weights.shape)[link]
            for link, each in self.links.items()
        }
        self.last_sent = {(i, j): start[j] for i, j in self.links}
        self.held = {}  # by link
        self.messages = []  # (due, receiver, sender, value)

    def announce(self, sender, value, changed):
        if self.has_own_state:
            self.views[sender][sender] = value
        for (i, j), links in self.links.items():
            if j == sender and (changed or links.announce == "wake"):
                self.held[i, j] = value

    def send(self, now):
        for i, j in list(self.held):
            links = self.links[i, j]
            if not links.every or now % exact(links.every) == 0:
                value = self.held.pop((i, j))
                is_news = value != self.last_sent[i, j] or links.announce == "wake"
                self.last_sent[i, j] = value
                if is_news and links.loss < 1:
                    self.messages.append((now + self.delays[i, j], i, j, value))

    def deliver(self, now):
        for due, receiver, sender, value in self.messages:
            if due <= now:
                self.views[receiver][sender] = value
        self.messages = [message for message in self.messages if message[0] > now]

    def has_news(self):
        held = [(i, j, value) for (i, j), value in self.held.items() if self.links[i, j].loss < 1]
        coming = held + [message[1:] for message in self.messages]
        return any(self.views[i][j] != value for i, j, value in coming)


def links_between(links, i, j):
    if type(links).__name__ != "Groups":
        return links
    return links.inside if links.groups[i] == links.groups[j] else links.between


def intervals(links):
    both = [links.inside, links.between] if type(links).__name__ == "Groups" else [links]
    return [exact(each.every) for each in both if each.every]


class Model:
    def __init__(self, network, start, links, clamp, pathways=()):
        self.weights, self.thresholds = exact(network.weights), exact(network.thresholds)
        self.low, self.tie = (-1 if network.units == "spin" else 0), network.tie
        self.state = [int(value) for value in start]
        self.synapses = [Synapses(network.weights, links, self.state, True)]
        self.synapses += [
            Synapses(each.weights, each.links, self.state, False) for each in pathways
        ]
        self.free = [i for i in range(len(start)) if i not in clamp]
        self.flips = []  # (time, neuron, value, field, true field, energy)
        self.wake_times = []

    def field(self, i, knows_truth):
        views = [self.state if knows_truth else each.views[i] for each in self.synapses]
        terms = zip(self.synapses, views, strict=True)
        return sum(each.weights[i] @ view for each, view in terms) - self.thresholds[i]

    def new_state(self, i, knows_truth=False):
        field = self.field(i, knows_truth)
        if field == 0:
            return {"high": 1, "low": self.low, "keep": self.state[i]}[self.tie]
        return 1 if field > 0 else self.low

    def energy(self):
        return -(self.weights @ self.state @ self.state) / 2 + self.thresholds @ self.state

    def instant(self, now, awake):
        for each in self.synapses:
            each.deliver(now)
        decisions = [
            (i, self.new_state(i) if i in self.free else self.state[i]) for i in sorted(awake)
        ]
        for i, value in decisions:
            self.wake_times.append(now)
            changed = value != self.state[i]
            if changed:
                fields = self.field(i, False), self.field(i, True)
                self.state[i] = value
                self.flips.append((now, i, value, *fields, self.energy()))
            for each in self.synapses:
                each.announce(i, value, changed)
        for each in self.synapses:
            each.send(now)
            each.deliver(now)

    def verdict(self):
        """ "fixed_point", "stale", or None if it is not frozen."""
        if any(self.new_state(i) != self.state[i] for i in self.free):
            return None
        if any(each.has_news() for each in self.synapses):
            return None
        is_stable = all(self.new_state(i, True) == self.state[i] for i in self.free)
        return "fixed_point" if is_stable else "stale"

    def configuration(self, now):
        in_flight = [sorted((due - now, *rest) for due, *rest in s.messages) for s in self.synapses]
        return repr((self.state, [each.views for each in self.synapses], in_flight))


def play(network, start, clock, links, clamp, until, pathways=()):
    """The model at `until`, and the first recurrence with a flip in it, as (time, period)."""
    model, until = Model(network, start, links, clamp, pathways), exact(until)
    wakes, period, begin = timetable(clock, network.size, until)
    everys = [every for each in (links, *(p.links for p in pathways)) for every in intervals(each)]
    releases = [k * every for every in everys for k in range(int(until / every) + 1)]
    if period:
        period = Fraction(math.lcm(*(int(30 * each) for each in (period, *everys))), 30)
    looks = {k * period for k in range(int(until / period) + 1)} if period else set()
    seen, recurrence = {}, None
    for now in sorted({*wakes, *looks, *releases, until}):
        if now > until:
            break
        model.instant(now, wakes.get(now, []))
        if now in looks and now >= begin and recurrence is None:
            then = seen.setdefault(model.configuration(now), now)
            if model.flips and model.flips[-1][0] > then:
                recurrence = now, now - then
    return model, recurrence
