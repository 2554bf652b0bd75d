"""Reads the files that a user uploads, and finds the readings to offer where there is a doubt."""

import math
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from neurosim.files.limits import shape_that_fits
from neurosim.files.patterns import load
from neurosim.files.wording import Interface, in_a_command, worded_for
from neurosim.lab.drawings import MAX_NEURONS, SUGGESTED_PIXELS, fitted, size_text
from neurosim.model.states import State

MAX_BYTES = 10_000_000

Shape = tuple[int, ...]


class Reading(NamedTuple):
    patterns: State
    description: str


class UploadError(ValueError):
    """The files cannot be loaded as they are, but the user may pick one of these readings."""

    def __init__(self, message: str, readings: dict[str, Reading]) -> None:
        super().__init__(message)
        self.readings = readings


class _Wording:
    """Words the readers' options for the page, and keeps each shape that they suggest."""

    def __init__(self) -> None:
        self.suggested: dict[str, Shape] = {}

    def spell(self, name: str, value: Any) -> str:
        if name != "shape":  # the page has a field for the size only
            return f"`neurosim lab FILE {in_a_command(name, value)}`"
        if len(value) == 2 and math.prod(value) > MAX_NEURONS:  # the page would refuse it
            value = shape_that_fits(value, SUGGESTED_PIXELS)
        words = _in_words(value)
        self.suggested[words] = value
        return words


def _in_words(shape: Shape) -> str:
    return f"the size {size_text(shape)}" if shape[1:] else f"lines of {shape[0]:,} pixels"


def read(files: Mapping[str, bytes], shape: Shape | None = None) -> Reading:
    """An error names a file as it was uploaded, without the temporary folder that holds it."""
    wording = _Wording()
    interface = Interface(wording.spell, SUGGESTED_PIXELS)
    with tempfile.TemporaryDirectory() as scratch, worded_for(interface):
        folder = Path(scratch)
        try:
            for name, content in files.items():
                (folder / Path(name).name).write_bytes(content)
            return _only_reading(folder, shape or _common_size(folder), wording)
        except UploadError:
            raise
        except (ValueError, OSError) as error:
            message = str(error).replace(scratch + os.sep, "").replace(scratch, "these files")
            message = re.sub(r"(shape|has) \((\d+), (\d+)\)", r"\1 \2x\3", message)
            message = re.sub(r"(?:the shape )?\((\d+),\)", r"\1 pixels", message)
            named = [each for words, each in wording.suggested.items() if words in message]
            raise UploadError(message, _readings(folder, named)) from None


def _common_size(folder: Path) -> Shape | None:
    """The size that the pictures among several files share. It says how to fold their tables."""
    files, sizes = list(folder.iterdir()), set()
    for file in files if len(files) > 1 else ():
        with suppress(ValueError):
            sizes.add(load(file).values.shape[1:])
    pictures = [size for size in sizes if len(size) == 2]
    return pictures[0] if len(pictures) == 1 else None


def _only_reading(folder: Path, shape: Shape | None, wording: _Wording) -> Reading:
    found = load(folder, shape=shape)
    whole = found.values.shape
    if len(whole) == 2 and whole in wording.suggested.values():  # a grid that may be one picture
        readings = _readings(folder, [whole, whole[1:]])
        if len(readings) > 1:
            doubt = f"{found.files[0].name} may be one picture, or hold a pattern in each row"
            raise UploadError(doubt, readings)
        if readings:
            return readings.popitem()[1]
    return _reading(found.values, found.description)


def _readings(folder: Path, shapes: list[Shape]) -> dict[str, Reading]:
    """What each shape gives, if the lab can use it."""
    readings = {}
    for shape in shapes:
        with suppress(ValueError):
            found = load(folder, shape=shape)
            readings[_in_words(shape)] = _reading(found.values, found.description)
    return readings


def _reading(values: State, description: str) -> Reading:
    # Only the reader's first sentence is kept, as the rest is advice on how to fold rows.
    patterns, facts = fitted(values), description.removesuffix(".").partition(". ")[0]
    if values.ndim == 2:
        facts += f". Each is folded to {size_text(patterns.shape[1:])}, as you gave no size"
    return Reading(patterns, f"{facts}.")
