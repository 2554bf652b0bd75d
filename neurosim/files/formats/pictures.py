"""Pictures, read with Pillow. A dark pixel is a mark."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from neurosim._support.arrays import Flags, Floats, Singles
from neurosim.files.contents import Array
from neurosim.files.limits import MAX_PIXELS, shape_that_fits
from neurosim.files.options import Options
from neurosim.files.source import Source
from neurosim.files.wording import INTERFACE, option

SUFFIXES = r"\.(png|jpe?g|jfif|p[bgpn]m|bmp|gif|tiff?|webp)"

ORIGIN = "a picture"

_SIGNATURE = re.compile(
    rb"""\x89PNG | \xff\xd8\xff | GIF8[79]a | II\*\0 | MM\0\* | BM[\s\S]{4}\0{4} | RIFF[\s\S]{4}WEBP
    | P[1-6] \s+ (\#.*\n\s*)* ([2-9]|[1-9]\d+) [ ]+ [1-9]\d* \s  # P1 alone may be a caption""",
    re.VERBOSE,
)
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP")
_LEAST_CONTRAST = 0.1  # a picture with less is flat, apart from noise
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations
_WHITE_IS_ZERO = 0  # a photometric interpretation of TIFF


def recognises(source: Source) -> bool:
    is_picture = _SIGNATURE.match(source.data) or re.fullmatch(SUFFIXES, source.suffix)
    return source.kind == "patterns" and bool(is_picture)


def read(source: Source, options: Options) -> Array:
    """Gives (frames, rows, columns) flags, which are true for the dark pixels."""
    if options.shape is not None and len(options.shape) != 2:
        raise ValueError(f"a picture needs rows and columns; got {option('shape', options.shape)}")
    try:
        with warnings.catch_warnings(action="ignore"):
            frames = _frames(source.data, options)
    except UnidentifiedImageError:
        raise ValueError("this picture cannot be read: its content is of no known kind") from None
    except Image.DecompressionBombError:
        raise ValueError("this picture has too many pixels to open; shrink it first") from None
    except (OSError, SyntaxError, EOFError, TypeError) as error:
        raise ValueError(f"this picture cannot be read: {error}") from None
    for number, frame in enumerate(frames, 1):
        if frame.shape != frames[0].shape:
            raise ValueError(
                f"page {number} has the shape {frame.shape}, but page 1 has {frames[0].shape}. "
                f"Use {option('shape', frames[0].shape)} to resize them all"
            )
    return Array(np.array(frames), ORIGIN)


def shape_of(file: Path) -> tuple[int, int] | None:
    """The rows and columns of a picture, from its header. None if the file is not one."""
    if not re.fullmatch(SUFFIXES, file.suffix.lower()) or not file.is_file():
        return None
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=_FORMATS) as picture,
        ):
            return _upright_shape(picture)
    except (OSError, SyntaxError, EOFError, TypeError, ValueError, Image.DecompressionBombError):
        return None  # reading it will say what is wrong


def _frames(data: bytes, options: Options) -> list[Flags]:
    Image.open(io.BytesIO(data), formats=_FORMATS).verify()  # decoding skips a PNG's checksums
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    if options.shape:  # lets a JPEG be decoded at a fraction of its size
        picture.draft(None, (4 * max(options.shape),) * 2)
    # An animated PNG may begin with a still image, for programs that cannot play it.
    has_still = bool(picture.info.get("default_image"))
    # A camera's further frames are previews.
    frames = [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture)
    marks = []
    for frame in frames:
        _check_size(options.shape or _upright_shape(frame))
        levels = resized(_lightness(frame, options.invert), options.shape)
        marks.append(dark(levels.astype(float), options.threshold))
    return marks[has_still:]


def _upright_shape(picture: Image.Image) -> tuple[int, int]:
    # Asking a PNG for its EXIF data would decode it.
    exif = {} if picture.format == "PNG" else picture.getexif()
    is_sideways = exif.get(ExifTags.Base.Orientation) in _SIDEWAYS
    return picture.size if is_sideways else (picture.height, picture.width)


def _check_size(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        fitting = option("shape", shape_that_fits(shape, INTERFACE.get().pixels))
        raise ValueError(
            f"a picture of {shape[0]} x {shape[1]} pixels is too large to be a pattern. "
            f"Use {fitting} to shrink it"
        )


def resized(levels: Singles, shape: tuple[int, ...] | None) -> Singles:
    if shape is None or shape == levels.shape:
        return levels
    picture = Image.fromarray(levels.astype(np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BOX))


def dark(levels: Floats, threshold: float | None) -> Flags:
    """The default threshold is halfway from darkest to lightest, so that faint lines survive."""
    if threshold is None:
        darkest, lightest = levels.min(), levels.max()
        threshold = (darkest + lightest) / 2 if lightest - darkest >= _LEAST_CONTRAST else 0.5
    return levels < threshold


def _lightness(frame: Image.Image, invert: bool) -> Singles:
    """From 0 for black to 1 for white. A transparent pixel counts as background."""
    photometric = getattr(frame, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    frame = ImageOps.exif_transpose(frame)
    if frame.mode.startswith(("I", "F")):
        return _deep_lightness(frame, invert, is_negative=photometric == _WHITE_IS_ZERO)
    if frame.has_transparency_data:
        return _on_paper(frame.convert("RGBA"), invert)
    return np.asarray(_grey(frame), np.float32) / np.float32(255)


def _grey(frame: Image.Image) -> Image.Image:
    """An array of 0 and 1 that was saved as a picture uses 1 for white."""
    grey = frame.convert("L")
    return grey.point(lambda level: 255 * level) if grey.getextrema()[1] == 1 else grey


def _deep_lightness(frame: Image.Image, invert: bool, *, is_negative: bool) -> Singles:
    """For more than 8 bits, where Pillow would clip the values and would ignore WhiteIsZero."""
    values = np.asarray(frame, np.float32)
    if not np.isfinite(values).all():
        raise ValueError("this picture holds NaN or infinite values")
    most = float(values.max())
    if most <= 1 or (frame.mode == "F" and most < _LEAST_CONTRAST * 255):
        white = max(1, most)  # after filtering, white paper is often a little above 1
    else:  # cameras often fill only 10 or 12 of the 16 bits
        white = max(255, 2 ** int(most).bit_length() - 1)
        if np.ptp(values) < _LEAST_CONTRAST * white and frame.mode != "F":
            white = 65535
    levels = values / np.float32(white)
    levels = 1 - levels if is_negative else levels
    levels[values == frame.info.get("transparency", np.nan)] = not invert
    return levels


def _on_paper(frame: Image.Image, invert: bool) -> Singles:
    paper = Image.new("L", frame.size, "black" if invert else "white")
    paper.paste(_grey(frame), mask=frame.getchannel("A"))
    levels = np.asarray(paper, np.float32) / np.float32(255)
    if np.ptp(levels) < _LEAST_CONTRAST and np.ptp(np.asarray(frame.getchannel("A"))) > 127:
        ink, fix = ("dark", "without") if invert else ("light", "with")
        switch = option("invert", True)
        raise ValueError(f"its ink is {ink} on a transparent ground; read it {fix} {switch}")
    return levels
