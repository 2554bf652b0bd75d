"""The neurons of one network: which class each has, and the first values of its variables."""

import copy
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support import checks
from neurosim._support.arrays import Flags, Floats, Ints, States, Sums
from neurosim._support.chunks import blocks
from neurosim.model.labels import is_labelled
from neurosim.model.network import Network
from neurosim.model.neurons import (
    Graded,
    Metropolis,
    Neuron,
    graded_energies,
    graded_inputs,
    moved_inside,
)
from neurosim.model.states import StateLike

Neurons = Neuron | Mapping[Any, Neuron]  # as `neurons=` takes them

ORDINARY = Neuron()
_MESSAGING = {"set", "send"}


def _definer(cls: type, method: str) -> type:
    return next(base for base in cls.__mro__ if method in vars(base))


def says_when_settled(cls: type[Neuron]) -> bool:
    """Whether `settled` was written for this `wake` and this `life`, and not inherited."""
    rank = cls.__mro__.index
    return all(rank(_definer(cls, "settled")) <= rank(_definer(cls, m)) for m in ("wake", "life"))


def leads_own_life(cls: type[Neuron]) -> bool:
    """Whether the class decides for itself when to sleep or what to send."""
    own_classes = (base for base in cls.__mro__ if base not in Neuron.__mro__)
    methods = (
        f for base in own_classes for f in vars(base).values() if isinstance(f, FunctionType)
    )
    return cls.life is not Neuron.life or any(_MESSAGING & {*f.__code__.co_names} for f in methods)


class Kind(NamedTuple):
    """The neurons that were given the same `Neuron`."""

    neuron: Neuron
    variables: dict[str, NDArray[Any]]  # each has a value for every neuron of the network


class Population:
    """What `neurons=` says, checked against a network."""

    def __init__(self, network: Network, neurons: Neurons) -> None:
        self._network = network
        self.kind_of: Ints = np.zeros(network.size, np.int64)
        self.given: Neurons
        if neurons is not ORDINARY and isinstance(neurons, Mapping):
            self.given, chosen = self._assign(neurons), [ORDINARY]
            chosen += self.given.values()
            used, self.kind_of = np.unique(self.kind_of, return_inverse=True)
            chosen = [chosen[number] for number in used]
        else:
            self.given = _own_copy("neurons", neurons)
            chosen = [self.given]
        self.kinds = [Kind(neuron, self._first_variables(neuron)) for neuron in chosen]

        self.classes = classes = {type(neuron) for neuron in chosen}
        self.is_ordinary = classes == {Neuron}
        self.is_ordinary_when_cold = classes <= {Neuron, Metropolis}
        self.is_graded = any(cls.graded for cls in classes)
        self.can_settle = self.is_ordinary or all(map(says_when_settled, classes))
        self.has_own_lives = not self.is_ordinary and any(map(leads_own_life, classes))

    def _assign(self, neurons: Mapping[Any, Neuron]) -> dict[Any, Neuron]:
        given: dict[Any, Neuron] = {}
        for key, neuron in neurons.items():
            members = self._network._sequence("neurons", key)
            if (twice := members[self.kind_of[members] > 0]).size:
                raise ValueError(f"neurons names neuron {twice[0]} twice; give it one class")
            if members.size:
                name = int(members[0]) if np.isscalar(key) else tuple(members.tolist())
                given[name] = _own_copy(f"neurons[{checks.show(key)}]", neuron)
                self.kind_of[members] = len(given)
        return given

    def _first_variables(self, neuron: Neuron) -> dict[str, NDArray[Any]]:
        if neuron is ORDINARY:
            return {}
        network, variables = self._network, neuron._variables()
        neuron._check(variables)
        for name, given in variables.items():
            where = f"{type(neuron).__name__}.{name}"
            values = np.asarray(network._in_order(where, given))
            if values.shape not in ((), (network.size,), network.shape):
                raise ValueError(
                    f"{where} must be one number, or one for each of the {network.size} neurons; "
                    f"got shape {values.shape}"
                )
            if is_labelled(given):
                setattr(neuron, name, values)
            variables[name] = np.broadcast_to(values.ravel(), network.size)
        return variables

    def types_of(self, names: Iterable[str]) -> dict[str, type]:
        """The types of some variables, each of which at least one neuron must have."""
        types = (
            {name: each for kind in self.kinds for name, each in kind.neuron._types().items()}
            if names
            else {}
        )
        if names and not types:
            raise ValueError(f"these neurons have no variables to record; got {list(names)}")
        return {name: types[checks.choice("each of variables", name, types)] for name in names}

    def check_runnable(self, hottest: float) -> None:
        for cls in self.classes:
            if cls._is_missing:
                raise ValueError(
                    f"a saved result holds no code, so {cls.__name__} cannot run again. "
                    "Pass its settings with neurons= set to your own class"
                )
            if hottest > 0 and issubclass(cls, Graded):
                raise ValueError(
                    f"{cls.__name__} neurons have no noise, so they need temperature=0; got up to "
                    f"{hottest:g}. A lower gain has a similar effect to a higher temperature"
                )

    # Graded neurons

    @cached_property
    def graded(self) -> Flags:
        return np.array([kind.neuron.graded for kind in self.kinds])[self.kind_of]

    def _of_graded(self, variable: str, otherwise: float) -> Floats:
        values = np.full(self._network.size, otherwise)
        for number, (neuron, variables) in enumerate(self.kinds):
            if isinstance(neuron, Graded):
                np.copyto(values, variables[variable], where=self.kind_of == number)
        return values

    @cached_property
    def gains(self) -> Floats:
        """Infinite for a neuron that is not a `Graded`. It then has no energy of its own."""
        return self._of_graded("gain", np.inf)

    @property
    def time_constant(self) -> float:
        """The longest of any `Graded` neuron."""
        return float(self._of_graded("tau", 0.0).max()) if self.is_graded else 0.0

    def states(self, name: str, states: StateLike) -> tuple[States, bool]:
        """A user's states as rows for an engine, and whether they were many."""
        if not self.is_graded:
            return self._network._rows(name, states)
        rows, many = self._network._rows(name, states, real=True)
        return self.allowed(name, rows, slice(None)), many

    def allowed(self, name: str, values: Floats, neurons: Any) -> Floats:
        """Values from low to high, checked against the neurons that are to have them."""
        low = self._network._coding.low
        if (wrong := (values != low) & (values != 1) & ~self.graded[neurons]).any():
            place = np.nonzero(wrong)[-1][0]
            raise ValueError(
                f"{name} gives neuron {np.arange(self._network.size)[neurons][place]} the value "
                f"{values[wrong][0]:g}, but it is not graded, and can only be {low} or 1"
            )
        return np.where(self.gains[neurons] < np.inf, moved_inside(values, low), values)

    def variables_at(self, kind: Kind, starts: States) -> dict[str, NDArray[Any]]:
        """A kind's variables at the start of each run. The u of a `Graded` follows its value."""
        if not isinstance(kind.neuron, Graded):
            return kind.variables
        low = self._network._coding.low
        inputs = graded_inputs(moved_inside(starts, low), kind.variables["gain"], low)
        return kind.variables | {"u": inputs}

    def own_energies(self, values: Floats, neurons: Any = slice(None)) -> Floats:
        return graded_energies(values, self.gains[neurons], self._network._coding.low)

    def energies(self, network: Network, states: States, sums: Sums | None = None) -> Floats:
        """The energy of each row, under any weights for these neurons."""
        energies = network._energies(states, sums)
        for rows in blocks(len(states), network.size) if self.is_graded else ():
            energies[rows] += self.own_energies(states[rows]).sum(axis=1)
        return energies


def _check_methods_are_used(cls: type[Neuron]) -> None:
    """A class whose `wake` is misspelt would quietly run as the ordinary neuron."""
    own_classes = (base for base in cls.__mro__ if base not in Neuron.__mro__)
    methods = [
        name
        for base in own_classes
        for name, member in vars(base).items()
        if isinstance(member, FunctionType | property) and not name.startswith("_")
    ]
    if methods and not any(hasattr(Neuron, name) for name in methods):
        raise TypeError(
            f"a run would never call {cls.__name__}.{methods[0]}. It calls wake(self, field), "
            "life(self) and settled(self, field), and this class overrides none of them"
        )


def _own_copy(name: str, neuron: object) -> Neuron:
    if isinstance(neuron, type) and issubclass(neuron, Neuron):
        raise TypeError(f"{name} must be a neuron, and not its class; write {neuron.__name__}()")
    checked = checks.instance(name, neuron, Neuron, "ns.Metropolis()")
    _check_methods_are_used(type(checked))
    return ORDINARY if type(checked) is Neuron else copy.deepcopy(checked)
