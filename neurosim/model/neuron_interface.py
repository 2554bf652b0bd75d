"""What every neuron has: its own variables, and what an engine offers to its methods."""

import copy
import inspect
import numbers
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np

from neurosim._support import checks
from neurosim.model.labels import is_labelled
from neurosim.model.selections import NeuronsLike
from neurosim.model.setting import is_same, show_value

if TYPE_CHECKING:
    import simpy

    from neurosim.model.states import State

NUMBER_TYPES: dict[Any, type] = {key: t for t in (float, int, bool) for key in (t, t.__name__)}


class NeuronError(ValueError):
    """A neuron's own code failed, or gave a value that its units do not allow."""


def _outside_a_run(name: str) -> NoReturn:
    raise AttributeError(f"a neuron has {name} only inside a run; pass it to ns.simulate")


class NeuronInterface:
    """The base of `Neuron`. An engine fills these members in, for the length of a run."""

    graded: ClassVar[bool] = False
    _annotated: ClassVar[dict[str, type | None]] = {}  # a number's type; None for anything else
    _set_by_the_run: ClassVar[tuple[str, ...]] = ()
    _is_missing: ClassVar[bool] = False  # it stands for a class that a saved run only names

    low: int
    high: int
    index: int

    def __init_subclass__(cls, *, declares: bool = True) -> None:
        if not declares:
            return
        if any(vars(base).get("__slots__") for base in cls.__mro__):
            raise TypeError(
                f"{cls.__name__} cannot have slots, because a run stores each neuron's variables "
                "as ordinary attributes. Remove __slots__ or slots=True"
            )
        annotations = inspect.get_annotations(cls)
        own = {name: kind for name, kind in annotations.items() if "ClassVar" not in str(kind)}
        plain = {name for name, value in vars(cls).items() if isinstance(value, numbers.Number)}
        plain.discard("__firstlineno__")  # Python 3.13 gives it to every class
        for name in ({*own, *plain} - {"graded"}) & _RESERVED:
            raise TypeError(
                f"{cls.__name__} cannot have a variable called {name!r}, because every neuron "
                f"already has self.{name}. Choose another name"
            )
        own.pop("graded", None)
        cls._annotated = cls._annotated | {n: NUMBER_TYPES.get(kind) for n, kind in own.items()}
        if cls.__init__ is NeuronInterface.__init__:
            cls.__signature__ = cls._signature()  # type: ignore[attr-defined]
        else:
            cls.__signature__ = None  # type: ignore[attr-defined]

    @classmethod
    def _signature(cls) -> inspect.Signature:
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        names = [*cls._annotated, *cls._plain_numbers()]
        parameters = [
            inspect.Parameter(name, kind, default=getattr(cls, name, empty))
            for name in names
            if name not in cls._set_by_the_run
        ]
        return inspect.Signature(sorted(parameters, key=lambda each: each.default is not empty))

    @classmethod
    def _plain_numbers(cls) -> list[str]:
        """Numbers in the class's body that have no annotation."""
        names = dict.fromkeys(name for base in cls.__mro__[::-1] for name in vars(base))
        return [
            name
            for name in names
            if name not in _RESERVED and name not in cls._annotated and not name.startswith("__")
            if isinstance(getattr(cls, name), numbers.Real | np.bool_)
        ]

    def __init__(self, *values: Any, **variables: Any) -> None:
        signature = self._signature()
        try:
            given = signature.bind(*values, **variables).arguments
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}{signature}: {error}") from None
        vars(self).update(copy.deepcopy(given))
        self._check(self._variables())

    def _check(self, variables: dict[str, Any]) -> None:
        """Refuse values that make no sense for this class."""

    def _types(self) -> dict[str, type]:
        """The type of each variable. A number without an annotation counts too."""
        types = {name: kind for name, kind in self._annotated.items() if kind}
        for name in [*self._plain_numbers(), *vars(self)]:
            values = getattr(type(self), name, None), getattr(self, name)
            if name not in self._annotated and (found := [v for v in values if _is_number(v)]):
                kinds = {np.asarray(value).dtype.kind for value in found}
                types[name] = bool if kinds == {"b"} else float if "f" in kinds else int
        return types

    def _variables(self) -> dict[str, Any]:
        """The first value of each variable: a number of its type, or an array or Series of them."""
        return {
            name: _checked(f"{type(self).__name__}.{name}", getattr(self, name), kind)
            for name, kind in self._types().items()
        }

    def _other_attributes(self) -> dict[str, Any]:
        """What is not a number, and of which each neuron must still have its own copy."""
        names = {*self._annotated, *vars(self)}
        names -= set(self._types() if names else ())
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NeuronInterface) or type(other) is not type(self):
            return NotImplemented
        mine, theirs = self._variables(), other._variables()
        return mine.keys() == theirs.keys() and all(is_same(mine[n], theirs[n]) for n in mine)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        shown = (
            f"{name}={show_value(value)}"
            for name, value in self._variables().items()
            if name not in _RESERVED and not is_same(value, getattr(type(self), name, None))
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    # For `wake`, `settled` and `life`

    @property
    def value(self) -> float:
        """The neuron's present value, in the network's units."""
        _outside_a_run("a value")

    @property
    def field(self) -> float:
        """The local field, from what the neuron has heard."""
        _outside_a_run("a field")

    @property
    def now(self) -> float:
        """The present time."""
        _outside_a_run("a time")

    @property
    def elapsed(self) -> float:
        """The time since the neuron's last wake, or since t = 0."""
        _outside_a_run("a time")

    @property
    def temperature(self) -> float:
        """The present temperature."""
        _outside_a_run("a temperature")

    @property
    def thermal_noise(self) -> float:
        """The logistic noise of this wake. A field beats it with Glauber's probability."""
        _outside_a_run("noise")

    @property
    def value_at_tie(self) -> float:
        """The value that the network's `tie` asks for when the field is zero."""
        return self.value if self._tie == 0 else self.high if self._tie > 0 else self.low

    _tie: int

    def random(self) -> float:
        """A random number, uniform between 0 and 1, that is fixed by the run's seed."""
        _outside_a_run("random numbers")

    # For `life` alone

    @property
    def env(self) -> "simpy.Environment":
        """The SimPy environment, for `yield self.env.timeout(2)`."""
        _outside_a_run("an environment")

    @property
    def view(self) -> "State":
        """The state of the network as this neuron believes it to be."""
        _outside_a_run("a view")

    def next_wake(self) -> "simpy.Event":
        """An event to yield: the next time that the run's clock wakes this neuron."""
        _outside_a_run("a clock")

    def next_message(self) -> "simpy.Event":
        """An event to yield. Its value lists the next instant's messages to this neuron.

        Each has `sender` and `value`.
        """
        _outside_a_run("messages")

    def set(self, value: float, announce: bool = True) -> None:
        """Take a new value, unless the neuron is clamped.

        Parameters
        ----------
        value : number
        announce : bool
            Tell the listeners, as the links say: after a change, or with `announce="wake"` always.
        """
        _outside_a_run("a value")

    def send(self, value: float, to: NeuronsLike | None = None) -> None:
        """Send a value, whether or not it is the neuron's own.

        Parameters
        ----------
        value : number
        to : neurons, optional
            Some of the neuron's listeners. By default all of them.
        """
        _outside_a_run("links")


_RESERVED = {*dir(NeuronInterface), *NeuronInterface.__annotations__, "wake", "life", "settled"}
# The SimPy engine keeps these numbers on a neuron.
_RESERVED |= {"_last_wake", "_last_field", "_draws", "_draws_tick"}
_RESERVED |= {"_rung_at", "_rung_noise", "_next_noise"}


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | np.bool_)


def _checked(name: str, value: Any, kind: type) -> Any:
    array = checks.widened(checks.numeric_array(name, value))
    with np.errstate(invalid="ignore"):
        converted: Any = array.astype(kind)
    if kind is not float and (converted != array).any():
        wanted = "True or False" if kind is bool else "whole"
        raise ValueError(f"{name} must be {wanted}, as its type says; got {checks.show(value)}")
    if np.isnan(converted).any():
        raise ValueError(f"{name} must hold numbers; got NaN")
    if is_labelled(value):
        return value.astype(kind)
    return converted if converted.ndim else converted.item()


def checked_value(neuron: NeuronInterface, value: Any) -> float:
    """A value that a neuron's own code has chosen."""
    low = neuron.low
    if isinstance(value, (int, float)) or _is_number(value):
        if neuron.graded and low <= value <= 1:
            return float(value) + 0.0
        if value == 1 or value == low:
            return int(value)
    if value is None:
        raise ValueError("wake must return the new value; got None. Is a return missing?")
    if neuron.graded:
        raise ValueError(f"its value must be from {low} to 1; got {checks.show(value)}")
    advice = "Return self.low or self.high, or write graded = True in the class"
    raise ValueError(f"its value must be {low} or 1; got {checks.show(value)}. {advice}")


def failure(neuron: NeuronInterface, error: Exception) -> NeuronError:
    sets_value = isinstance(error, AttributeError) and "property 'value'" in str(error)
    advice = ". Return the new value from wake, or call self.set in life" if sets_value else ""
    return NeuronError(
        f"neuron {neuron.index} ({type(neuron).__name__}) failed at t = {neuron.now:.10g}: "
        f"{type(error).__name__}: {error}{advice}"
    )


def stand_in(cls: type, members: dict[str, Any], name: str | None = None) -> Any:
    """A subclass with these members, which are not taken for the declaration of variables."""
    return type(name or cls.__name__, (cls,), members, declares=False)
