"""States and patterns as users write them, and as the bits that the engines keep."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim._support import checks
from neurosim._support.arrays import Bits, Floats, States
from neurosim.model.labels import stacked

State = NDArray[Any]  # int32, or floats if any neuron is graded
StateLike = str | Sequence[str] | ArrayLike

_GRADED = ". Values between them need graded neurons, and their energy is in the run"


class Units(NamedTuple):
    name: str
    low: int
    symbols: str  # low, then high

    def values(self, states: States) -> State:
        """A copy in the user's units, wide enough that `states @ pattern` cannot wrap."""
        if states.dtype == float:
            return states.copy()
        return (states * (1 - self.low) + self.low).astype(np.int32)

    def spins(self, states: States) -> Floats:
        """From -1 for low to 1 for high, whatever the units."""
        return states if states.dtype == float and self.low else 2.0 * states - 1

    def nearest_bits(self, states: States) -> Bits:
        """A graded value counts as high from the middle up."""
        return (2 * states >= 1 + self.low).view(np.int8) if states.dtype == float else states

    def strings(self, states: States) -> list[str]:
        """A string for each row."""
        bits = self.nearest_bits(states)
        table = bytes.maketrans(b"\0\1", self.symbols.encode())
        text, size = bits.tobytes().translate(table).decode(), bits.shape[1]
        return [text[first : first + size] for first in range(0, len(text), size)]

    def bits(self, name: str, states: StateLike, or_other_units: bool = False) -> Bits:
        """A user's states in these units, as bits of the same shape."""
        values = as_array(name, states, "-+01" if or_other_units else self.symbols)
        highs = values if values.dtype == bool else values == 1
        if values.dtype != bool:
            wrong, other_low = ~highs & (values != self.low), -1 - self.low
            if wrong.any() and not (or_other_units and (values[~highs] == other_low).all()):
                raise ValueError(self._complaint(name, values, wrong))
        return highs.astype(np.int8, order="C")

    def are_graded(self, name: str, states: StateLike) -> bool:
        """Whether these are floats that cannot be meant as two-state values in any units."""
        values = as_array(name, states)
        if values.dtype.kind != "f":
            return False
        lows = values[values != 1]
        return not ((lows == -1).all() or ((lows == 0).all() and (not self.low or values.any())))

    def real_values(self, name: str, states: StateLike, or_other_units: bool = False) -> Floats:
        """A user's states of graded neurons. In numbers, 0 is always the value 0."""
        if as_array(name, states).dtype == bool or isinstance(np.ravel(states)[0], str):
            return self.values(self.bits(name, states, or_other_units)).astype(float)
        return checks.numbers_within(name, states, least=self.low, most=1).copy()

    def _complaint(self, name: str, values: NDArray[Any], wrong: NDArray[np.bool_]) -> str:
        index = np.unravel_index(wrong.argmax(), values.shape)
        fixes = {0: "; for 0/1 values use 2 * x - 1, or a network with units='binary'"}
        fixes[-1] = "; for -1/+1 values use (x + 1) // 2, or a network with units='spin'"
        return (
            f"{name} must hold only {self.low} and 1, the values of {self.name} units; got "
            f"{checks.show(values[index])}"
            + f" at [{', '.join(map(str, index))}]" * bool(index)
            + fixes.get(values[index], _GRADED if self.low < values[index] < 1 else "")
        )


SPIN = Units("spin", -1, "-+")
BINARY = Units("binary", 0, "01")
UNITS = {units.name: units for units in (SPIN, BINARY)}


def as_array(name: str, states: StateLike, symbols: str = "-+01") -> NDArray[Any]:
    """Numbers as they are; a string, or each of a list of strings, as a row of values."""
    if isinstance(states, str):
        if strays := set(states) - set(symbols):
            raise ValueError(
                f"{name} as a string must hold only {' and '.join(map(repr, symbols))}; "
                f"got {min(strays)!r} in {checks.show(states)}"
            )
        return np.array([{"-": -1, "0": 0}.get(symbol, 1) for symbol in states], np.int8)
    rows: Any = stacked(states)
    is_listing = np.iterable(rows) and getattr(rows, "ndim", 1) == 1
    if is_listing and isinstance(next(iter(rows), None), str):
        rows = [as_array(name, row, symbols) for row in rows]
    return checks.numeric_array(name, rows)


def pattern_bits(name: str, patterns: StateLike) -> tuple[Bits, Units]:
    """Patterns of -1/+1, 0/1 or bools as bits of the same shape, and the units they came in."""
    values = as_array(name, patterns)
    if not values.ndim or not values.size:
        raise ValueError(f"{name} must hold at least one value in a list; got {show_shape(values)}")
    if values.dtype == bool:
        values = np.where(values, 1, -1)
    is_binary = (values == 0).any() or (isinstance(patterns, str) and "1" in patterns)
    units = BINARY if is_binary else SPIN
    wrong = (values != 1) & (values != units.low)
    if wrong.any():
        seen = ", ".join(f"{value:g}" for value in np.unique(values)[:6].astype(float))
        raise ValueError(
            f"{name} must hold either -1 and 1, or 0 and 1; got values such as {seen}. "
            "Binarise grey levels first, for example with picture < 128 to mark the dark"
        )
    return (values == 1).astype(np.int8, order="C"), units


def show_shape(array: NDArray[Any]) -> str:
    return f"shape {array.shape}" if array.ndim else f"the single number {checks.show(array[()])}"


def pattern_rows(name: str, patterns: StateLike, size: int) -> Bits:
    """One or many patterns of `size` values each, flat or as pictures, as rows of bits."""
    bits, _ = pattern_bits(name, patterns)
    if size not in (bits.size, bits[0].size):
        raise ValueError(f"{name} must have {size} values each; got shape {bits.shape}")
    return bits.reshape(-1, size)
