"""Patterns in pictures."""

import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from neurosim.kernels import Flags, Floats
from neurosim.memory.learning import MAX_REAL_NEURONS, shape_that_fits

SUFFIXES = re.compile(r"\.(png|jpe?g|p[bgpn]m|bmp|gif|tiff?|webp)", re.IGNORECASE)
MAX_PIXELS = 2**22  # in a pattern; a larger picture needs a shape

_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP")


def read(file: Path, shape: tuple[int, ...] | None, threshold: float, invert: bool) -> Flags:
    """(frames, rows, columns) marks: the dark pixels, or with `invert` the light ones."""
    if shape is not None and len(shape) != 2:
        raise ValueError(f"a picture needs a shape of (rows, columns); got {shape}")
    with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(stream, formats=_FORMATS)
            _check_size(shape or picture.size[::-1])
            # A camera's further frames are previews.
            frames = [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture)
            levels = np.array([_lightness(frame, shape, invert) for frame in frames])
        except (OSError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            raise ValueError(f"this picture cannot be read: {error}") from None
    return (levels < threshold) != invert


def _check_size(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"a picture of {shape[0]} x {shape[1]} pixels is too large to be a pattern. It fits "
            f"every rule if read with shape={shape_that_fits(shape, MAX_REAL_NEURONS)}"
        )


def _lightness(frame: Image.Image, shape: tuple[int, ...] | None, invert: bool) -> Floats:
    """From 0 for black to 1 for white. What is transparent shows the background: never a mark."""
    frame = ImageOps.exif_transpose(frame)
    if frame.mode.startswith(("I", "F")):  # converting these to 8 bits would clip them
        grey, white = frame.convert("F"), 1 if frame.mode == "F" else 65535
    else:
        paper = Image.new("RGBA", frame.size, "black" if invert else "white")
        grey, white = (
            Image.alpha_composite(paper, frame.convert("RGBA")).convert("L").convert("F"),
            255,
        )
    if shape:
        grey = grey.resize((shape[1], shape[0]), Image.Resampling.BOX)
    return np.asarray(grey, float) / white
