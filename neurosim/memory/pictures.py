"""Patterns in pictures."""

import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from neurosim._support.arrays import Flags, Floats
from neurosim.memory.learning import MAX_REAL_NEURONS, shape_that_fits

SUFFIXES = re.compile(r"\.(png|jpe?g|jfif|p[bgpn]m|bmp|gif|tiff?|webp)", re.IGNORECASE)
MAX_PIXELS = 2**20  # in a pattern; a larger picture needs a shape

_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP")
_LEAST_CONTRAST = 0.1  # less is a flat picture with some noise
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def read(file: Path, shape: tuple[int, ...] | None, threshold: float | None, invert: bool) -> Flags:
    """(frames, rows, columns) marks: the dark pixels, or with `invert` the light ones."""
    if shape is not None and len(shape) != 2:
        raise ValueError(f"a picture needs a shape of (rows, columns); got {shape}")
    with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            Image.open(stream, formats=_FORMATS).verify()  # decoding skips a PNG's checksums
            picture = Image.open(stream, formats=_FORMATS)
            _check_size(shape or _upright_shape(picture))
            if shape:  # lets a JPEG be decoded at a fraction of its size
                picture.draft(None, (4 * max(shape),) * 2)
            # A camera's further frames are previews.
            frames = [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture)
            pictures = [_lightness(frame, shape, invert) for frame in frames]
        except UnidentifiedImageError:
            raise ValueError(
                "this picture cannot be read: its content is of no known kind"
            ) from None
        except Image.DecompressionBombError:
            raise ValueError("this picture has too many pixels to open; shrink it first") from None
        except (OSError, SyntaxError, EOFError, TypeError) as error:
            raise ValueError(f"this picture cannot be read: {error}") from None
    cuts = [_halfway(levels) if threshold is None else threshold for levels in pictures]
    return np.array([levels < cut for levels, cut in zip(pictures, cuts, strict=True)]) != invert


def _upright_shape(picture: Image.Image) -> tuple[int, int]:
    # Asking a PNG for its EXIF data would decode it.
    exif = {} if picture.format == "PNG" else picture.getexif()
    is_sideways = exif.get(ExifTags.Base.Orientation) in _SIDEWAYS
    return picture.size if is_sideways else (picture.height, picture.width)


def _check_size(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(
            f"a picture of {shape[0]} x {shape[1]} pixels is too large to be a pattern. It fits "
            f"every rule if read with shape={shape_that_fits(shape, MAX_REAL_NEURONS)}"
        )


def _halfway(levels: Floats) -> float:
    """Between the darkest and the lightest, so that faint ink and thin, shrunken lines survive."""
    return float(levels.min() + levels.max()) / 2 if np.ptp(levels) >= _LEAST_CONTRAST else 0.5


def _lightness(frame: Image.Image, shape: tuple[int, ...] | None, invert: bool) -> Floats:
    """From 0 for black to 1 for white. What is transparent shows the background: never a mark."""
    frame = ImageOps.exif_transpose(frame)
    if frame.mode.startswith(("I", "F")):
        levels = _deep_lightness(frame, invert)
    elif frame.has_transparency_data:
        levels = _on_paper(frame.convert("RGBA"), invert)
    else:
        levels = np.asarray(frame.convert("L"), np.float32) / np.float32(255)
    if shape:
        levels = np.asarray(
            Image.fromarray(levels).resize((shape[1], shape[0]), Image.Resampling.BOX)
        )
    return levels.astype(float)


def _deep_lightness(frame: Image.Image, invert: bool) -> NDArray[np.float32]:
    """Of more than 8 bits, which converting would clip. Cameras often fill only 10 or 12 of 16."""
    values = np.asarray(frame, np.float32)
    most = float(values.max())
    white = 1 if frame.mode == "F" and most <= 1 else max(255, 2 ** int(most).bit_length() - 1)
    if np.ptp(values) < _LEAST_CONTRAST * white and frame.mode != "F":
        white = 65535
    levels = values / np.float32(white)
    levels[values == frame.info.get("transparency", np.nan)] = not invert
    return levels


def _on_paper(frame: Image.Image, invert: bool) -> NDArray[np.float32]:
    paper = Image.new("L", frame.size, "black" if invert else "white")
    paper.paste(frame.convert("L"), mask=frame.getchannel("A"))
    levels = np.asarray(paper, np.float32) / np.float32(255)
    if np.ptp(levels) < _LEAST_CONTRAST and np.ptp(np.asarray(frame.getchannel("A"))) > 127:
        ink, fix = ("dark", "without") if invert else ("light", "with")
        raise ValueError(f"its ink is {ink} on a transparent ground; read it {fix} invert")
    return levels
