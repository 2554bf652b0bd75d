"""The model at temperature 0, written as plainly as possible and in exact fractions.

It shares no code with the package: it has a full table of views and a list of messages.
"""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
from scipy import sparse


def exact(values):
    """The fractions that the tests' floats stand for."""
    values = values.toarray() if sparse.issparse(values) else values
    convert = np.frompyfunc(lambda value: Fraction(float(value)).limit_denominator(10**4), 1, 1)
    return convert(values)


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


class Model:
    def __init__(self, network, start, links, clamp):
        self.weights, self.thresholds = exact(network.weights), exact(network.thresholds)
        self.low, self.tie = (-1 if network.units == "spin" else 0), network.tie
        self.state = [int(value) for value in start]
        self.views = [list(self.state) for _ in self.state]
        self.free = [i for i in range(len(start)) if i not in clamp]
        self.delays = np.broadcast_to(exact(links.delay), self.weights.shape)
        self.loses_all, self.every_wake = links.loss == 1, links.announce == "wake"
        self.messages = []  # (due, receiver, sender, value)
        self.flips = []  # (time, neuron, value, field, true field, energy)
        self.wake_times = []

    def field(self, i, view):
        return self.weights[i] @ view - self.thresholds[i]

    def wish(self, i, view):
        field = self.field(i, view)
        if field == 0:
            return {"high": 1, "low": self.low, "keep": self.state[i]}[self.tie]
        return 1 if field > 0 else self.low

    def energy(self):
        return -(self.weights @ self.state @ self.state) / 2 + self.thresholds @ self.state

    def deliver(self, now):
        for due, receiver, sender, value in self.messages:
            if due <= now:
                self.views[receiver][sender] = value
        self.messages = [message for message in self.messages if message[0] > now]

    def instant(self, now, awake):
        self.deliver(now)
        decisions = [
            (i, self.wish(i, self.views[i]) if i in self.free else self.state[i])
            for i in sorted(awake)
        ]
        for i, value in decisions:
            self.wake_times.append(now)
            changed = value != self.state[i]
            if changed:
                fields = self.field(i, self.views[i]), self.field(i, self.state)
                self.state[i] = self.views[i][i] = value
                self.flips.append((now, i, value, *fields, self.energy()))
            if (changed or self.every_wake) and not self.loses_all:
                listeners = [j for j in range(len(self.state)) if j != i and self.weights[j, i]]
                self.messages += [(now + self.delays[j, i], j, i, value) for j in listeners]
        self.deliver(now)

    def verdict(self):
        """ "fixed_point", "stale", or None if it is not frozen."""
        if any(self.wish(i, self.views[i]) != self.state[i] for i in self.free):
            return None
        if any(self.views[i][j] != value for _, i, j, value in self.messages):
            return None
        is_stable = all(self.wish(i, self.state) == self.state[i] for i in self.free)
        return "fixed_point" if is_stable else "stale"

    def configuration(self, now):
        in_flight = sorted((due - now, *rest) for due, *rest in self.messages)
        return repr((self.state, self.views, in_flight))


def play(network, start, clock, links, clamp, until):
    """The model at `until`, and the first recurrence with a flip in it, as (time, period)."""
    model, until = Model(network, start, links, clamp), exact(until)
    wakes, period, begin = timetable(clock, network.size, until)
    looks = [k * period for k in range(int(until / period) + 1)] if period else []
    seen, recurrence = {}, None
    for now in sorted({*wakes, *looks, until}):
        if now > until:
            break
        model.instant(now, wakes.get(now, []))
        if now in looks and now >= begin and recurrence is None:
            then = seen.setdefault(model.configuration(now), now)
            if model.flips and model.flips[-1][0] > then:
                recurrence = now, now - then
    return model, recurrence
