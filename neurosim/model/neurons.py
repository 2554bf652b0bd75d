"""The built-in neurons. They use only what your own neurons can use."""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from neurosim._support import checks
from neurosim._support.arrays import Floats
from neurosim.model.neuron_interface import NeuronInterface


class Neuron(NeuronInterface):
    """The ordinary neuron, and the base of your own. Its rule is Glauber's (Gibbs sampling).

    In a subclass, annotated numbers are variables, and each neuron has its own. The constructor
    sets them, each to one number or to an array with a value for every neuron of the network.

    Examples
    --------
    >>> class Stubborn(ns.Neuron):
    ...     resistance: float = 2.0
    ...
    ...     def wake(self, field):
    ...         return super().wake(field + self.resistance * self.value)
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> ns.simulate(rivals, "++", neurons=Stubborn(), until=10).state.tolist()
    [1, 1]
    """

    def life(self) -> Generator[Any, Any, None]:
        """The neuron's SimPy process. Override it to decide when to sleep and what to send."""
        while True:
            yield self.next_wake()
            self.set(self.wake(self.field))

    def wake(self, field: float) -> float:
        """Decide on a new value.

        Parameters
        ----------
        field : float
            The local field, from what the neuron has heard.

        Returns
        -------
        number
            `self.low` or `self.high`, or for a graded neuron any value between them.
        """
        noise = self.thermal_noise  # 0 at temperature 0
        if field == noise:
            return self.value_at_tie
        return self.high if field > noise else self.low

    def settled(self, field: float) -> bool:
        """Whether the neuron would stay as it is for ever, at temperature 0, on this field.

        A class that overrides `wake` or `life` does not inherit this. Without a `settled` of its
        own, its runs end as "limit". Changes that it makes to variables are discarded.

        Parameters
        ----------
        field : float

        Returns
        -------
        bool
        """
        return self.wake(field) == self.value


class Metropolis(Neuron):
    """Flips with probability min(1, exp(-dE / T)), where dE is the rise in energy on its view.

    This is the Metropolis rule. At temperature 0 it is the ordinary neuron.

    Examples
    --------
    >>> free = ns.Network([[0]])
    >>> run = ns.simulate(free, "+", neurons=ns.Metropolis(), temperature=1, until=100, seed=0)
    >>> len(run.flips) == run.wakes  # a flip that costs nothing is always made
    True
    """

    def wake(self, field: float) -> float:
        if self.temperature == 0:
            return super().wake(field)
        other = self.low + self.high - self.value
        rise = (self.value - other) * field
        if rise <= 0 or self.random() < math.exp(-rise / self.temperature):
            return other
        return self.value

    def settled(self, field: float) -> bool:
        return super().settled(field)


class Graded(Neuron):
    """Hopfield's neuron with a continuous output: a leaky integrator with a sigmoid activation.

    Its input u moves towards its field, as in tau du/dt = field - u. Its value is tanh(gain u) for
    spin units, and (1 + tanh(gain u)) / 2 for binary ones.

    Parameters
    ----------
    gain : number or (N,) array
        The steepness of the activation.
    tau : number or (N,) array
        The time constant. With 0, u is the field at once.
    tolerance : number or (N,) array
        The neuron is at rest if its value is this close to the activation of its field.

    Examples
    --------
    >>> friends = ns.Network([[0, 1], [1, 0]])
    >>> run = ns.simulate(friends, [0.1, 0.3], neurons=ns.Graded(gain=2), seed=0)
    >>> run.outcome, run.state.round(3).tolist()
    ('fixed_point', [0.958, 0.958])
    """

    graded = True
    gain: float = 1.0
    tau: float = 1.0
    tolerance: float = 1e-6
    u: float = 0.0
    _set_by_the_run = ("u",)  # from the start

    def wake(self, field: float) -> float:
        if self.tau > 0:
            self.u += (field - self.u) * (1 - math.exp(-self.elapsed / self.tau))
        else:
            self.u = field
        return self._activation(self.u)

    def settled(self, field: float) -> bool:
        return abs(self.value - self._activation(field)) <= self.tolerance

    def _activation(self, u: float) -> float:
        x = self.gain * u
        if abs(x) < 0.25:
            spin = math.tanh(x)
        else:  # the same in half the time, but it would lose digits near 0
            decay = math.exp(-2 * abs(x))
            spin = math.copysign((1 - decay) / (1 + decay), x)
        return spin if self.low else (1 + spin) / 2

    def _check(self, variables: dict[str, Any]) -> None:
        checks.numbers_within("gain", variables["gain"], positive=True)
        checks.numbers_within("tau", variables["tau"], least=0)
        checks.numbers_within("tolerance", variables["tolerance"], least=0)


_JUST_INSIDE = 1 - 1e-9


def moved_inside(values: Floats, low: int) -> Floats:
    """Values that a `Graded` neuron can have: the two extremes would need an infinite input."""
    lowest = -_JUST_INSIDE if low else (1 - _JUST_INSIDE) / 2
    highest = _JUST_INSIDE if low else 1 - lowest
    return np.where(values == 1, highest, np.where(values == low, lowest, values))


def graded_inputs(values: Floats, gains: Floats, low: int) -> Floats:
    """The inverse of the activation: the u at which `Graded` neurons have these values."""
    if low:
        return np.arctanh(values) / gains
    return (np.log(values) - np.log1p(-values)) / (2 * gains)


def graded_energies(values: Floats, gains: Floats, low: int) -> Floats:
    """Hopfield's integral of the inverse activation, from the middle up to each value."""
    spins = values if low else 2 * values - 1
    # At an extreme, 0 * log(0) is 0.
    terms = [(1 + s) * np.log1p(np.where(s > -1, s, 0)) for s in (spins, -spins)]
    return (terms[0] + terms[1]) / (gains * (2 if low else 4))
