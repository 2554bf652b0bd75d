"""Neurons as users write them."""

import math

import numpy as np
from hypothesis import strategies as st

import neurosim as ns


class Tired(ns.Neuron):
    strength: float = 0.9
    fatigue: float = 0.0

    def wake(self, field):
        self.fatigue += (self.value - self.fatigue) * (1 - math.exp(-self.elapsed / 5))
        return self.high if field >= self.strength * self.fatigue else self.low


class Refractory(ns.Neuron):
    """After a flip, it sits out some wakes."""

    pause: int = 2
    left: int = 0

    def wake(self, field):
        if self.left:
            self.left -= 1
            return self.value
        value = super().wake(field)
        if value != self.value:
            self.left = self.pause
        return value


def doubt(field, width):
    return 1 / (1 + (field / width) ** 4)


class Hesitant(ns.Neuron):
    """It draws random numbers, calls helpers, and knows when it is at rest."""

    width = 0.5
    has_moved: bool = False

    def wanted(self, field):
        return self.high if field + 0.01 * self.index > 0 else self.low

    def wake(self, field):
        if self.random() * self.random() < 0.5 * doubt(field, self.width) / (1 + self.now):
            return self.value
        self.has_moved = self.has_moved or self.wanted(field) != self.value
        return self.wanted(field)

    def settled(self, field):
        return self.wanted(field) == self.value


class Leaky(ns.Neuron):
    """Graded, and written with NumPy."""

    graded = True

    def target(self, field):
        return self.low + (self.high - self.low) * (1 + np.tanh(field)) / 2

    def wake(self, field):
        return (self.value + self.target(field + 0.1 * self.thermal_noise)) / 2

    def settled(self, field):
        return abs(self.target(field) - self.value) < 1e-3


class Mute(ns.Neuron):
    def life(self):
        while True:
            yield self.next_wake()
            self.set(self.wake(self.field), announce=False)


class Liar(ns.Neuron):
    """Tells listeners with odd numbers the opposite of its value."""

    def life(self):
        while True:
            yield self.next_wake()
            self.set(self.wake(self.field), announce=False)
            for listener in range(len(self.view)):
                value = self.low + self.high - self.value if listener % 2 else self.value
                try:
                    self.send(value, to=listener)
                except ValueError:  # it has no link to that one
                    continue


class Reactive(ns.Neuron):
    """Also wakes when a message comes, a few times in each wait."""

    def life(self):
        while True:
            for _ in range(2):
                yield self.next_message() | self.next_wake()
                self.set(self.wake(self.field))
            yield self.env.timeout(0.5)
            self.set(self.wake(self.field))


GRADED = [ns.Graded(3), ns.Graded(0.5, tau=0, tolerance=1e-3), ns.Graded(50, 0.1, 1e-2)]
COMPILED = [Tired(1.2), Refractory(), Hesitant(), ns.Metropolis(), Leaky(), *GRADED]
ALL = [*COMPILED, Mute(), Liar(), Reactive(), Reactive()]


@st.composite
def populations(draw, options, choices):
    """`neurons=`, and a temperature that suits them."""
    neuron, size = st.sampled_from(choices), options["network"].size
    neurons = draw(neuron | st.dictionaries(st.integers(0, size - 1), neuron))
    chosen = neurons.values() if isinstance(neurons, dict) else [neurons]
    is_cold = any(isinstance(each, ns.Graded) for each in chosen)
    return {"neurons": neurons, "temperature": 0 if is_cold else options["temperature"]}
