"""Turns an image file into a picture: upright, 8-bit sRGB and shrunk."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from askance.engine.errors import ImageError
from askance.engine.images import colour
from askance.engine.images.picture import Picture
from askance.engine.text import storable

MIN_SIDE = 32  # The corruptions' own limit.
MAX_MEGAPIXELS = 120
MAX_MEGABYTES = 200

_STRIP_PIXELS = 4_000_000
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF"]
SUFFIXES = frozenset(
    (
        *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".ppm"),
        *(".pgm", ".avif", ".heic", ".heif", ".hif"),
    )
)

# The limit above is checked before any decoding, so Pillow's lower warning is only noise.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
pi_heif.register_heif_opener()


@dataclass(frozen=True, slots=True)
class ImageSource:
    """An image file that has not been read yet."""

    name: str
    read: Callable[[], bytes]

    @classmethod
    def from_path(cls, path: str | Path, name: str | None = None) -> "ImageSource":
        return cls(storable(name or Path(path).name), partial(read_file, Path(path)))

    @classmethod
    def from_pil(cls, image: Image.Image, name: str) -> "ImageSource":
        """It is saved without loss, and then read like any file."""
        saved = io.BytesIO()
        image.save(saved, "TIFF" if image.mode == "CMYK" else "PNG", exif=image.getexif())
        return cls(storable(name), saved.getvalue)


@dataclass(frozen=True, slots=True)
class Header:
    size: tuple[int, int]
    is_deep: bool
    """Whether a value has more than 8 bits."""
    has_other_profile: bool
    """Whether its colour profile is not sRGB."""


def source_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def check_header(data: bytes, name: str, size: int) -> Header:
    """Refuse what can be refused without decoding."""
    with _opened(data, name, size) as image:
        return Header(image.size, colour.is_deep(image), bool(colour.srgb_transform(image)))


def read_picture(source: ImageSource, size: int) -> Picture:
    return decode_picture(source.read(), source.name, size)


def decode_picture(data: bytes, name: str, size: int) -> Picture:
    with _opened(data, name, size) as image:
        width, height = _shrunk(image.size, size)
        # A JPEG decodes much faster at a fraction of its size; twice the target keeps the detail.
        image.draft(None, (2 * width, 2 * height))
        is_deep, transform = colour.is_deep(image), colour.srgb_transform(image)
        ImageOps.exif_transpose(image, in_place=True)
        if is_deep:
            colour.check_depth(_strips(image))
        if (image.width > image.height) != (width > height):
            width, height = height, width
        shrunk = _resized(image, width, height)
        if transform:
            shrunk = transform.apply(shrunk.convert(transform.input_mode))
        return Picture(np.asarray(shrunk))


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise ImageError(f"{path}: no such image file.")
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise ImageError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB. Shrink it.")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}.") from error


@contextmanager
def _opened(data: bytes, name: str, size: int) -> Iterator[ImageFile.ImageFile]:
    too_large = ImageError(f"{name}: more than {MAX_MEGAPIXELS} megapixels. Shrink it.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            width, height = _shrunk(image.size, size)
            if min(width, height) < MIN_SIDE:
                shrunk = "" if (width, height) == image.size else " once shrunk"
                raise ImageError(
                    f"{name}: too small at {width}×{height} px{shrunk}. "
                    f"Each side needs at least {MIN_SIDE} px."
                )
            colour.check_gamut(image)
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except MemoryError as error:
        raise ImageError(f"{name}: there is not enough memory to decode it. Shrink it.") from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a readable image. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        raise ImageError(f"{name}: cannot be decoded ({error}). Replace the file.") from error


def _shrunk(shape: tuple[int, int], size: int) -> tuple[int, int]:
    scale = min(1.0, size / max(shape))
    return round(shape[0] * scale), round(shape[1] * scale)


def _resized(image: Image.Image, width: int, height: int) -> Image.Image:
    """In strips, so that a huge image is in memory only once.

    Pillow resizes the rows and then the columns, so these are the pixels of a single resize.
    """
    narrowed, top = Image.new("RGB", (width, image.height)), 0
    for strip in _strips(image):
        rows = colour.to_rgb(strip).resize((width, strip.height), Image.Resampling.LANCZOS)
        narrowed.paste(rows, (0, top))
        top += strip.height
    return narrowed.resize((width, height), Image.Resampling.LANCZOS)


def _strips(image: Image.Image) -> Iterator[Image.Image]:
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))
