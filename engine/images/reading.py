"""Turns an image file into a picture: upright, 8-bit RGB and shrunk."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from askance.engine.errors import ImageError
from askance.engine.images.picture import Picture
from askance.engine.text import storable

MIN_SIDE = 32  # The corruptions' own limit.
MAX_MEGAPIXELS = 120
MAX_MEGABYTES = 200

_TWELVE_BITS = 2**12 / 2**16
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF"]
# HEIC cannot be read. It is listed so that a folder's HEIC photos are named, not passed over.
SUFFIXES = frozenset(
    (
        *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".ppm"),
        *(".pgm", ".avif", ".heic", ".heif"),
    )
)

# The limit above is checked before any decoding, so Pillow's lower warning is only noise.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True, slots=True)
class ImageSource:
    """An image file that has not been read yet."""

    name: str
    read: Callable[[], bytes]

    @classmethod
    def from_path(cls, path: Path, name: str | None = None) -> "ImageSource":
        return cls(storable(name or path.name), partial(read_file, path))

    @classmethod
    def from_pil(cls, image: Image.Image, name: str) -> "ImageSource":
        """It is saved without loss, and then read like any file."""
        saved = io.BytesIO()
        image.save(saved, "TIFF" if image.mode == "CMYK" else "PNG", exif=image.getexif())
        return cls(storable(name), saved.getvalue)


def source_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def check_header(data: bytes, name: str, size: int) -> tuple[int, int]:
    """Refuse what can be refused without decoding. Returns the width and the height."""
    with _opened(data, name, size) as image:
        return image.size


def read_picture(source: ImageSource, size: int) -> Picture:
    return decode_picture(source.read(), source.name, size)


def decode_picture(data: bytes, name: str, size: int) -> Picture:
    with _opened(data, name, size) as image:
        width, height = _shrunk(image.size, size)
        # A JPEG decodes much faster at a fraction of its size; twice the target keeps the detail.
        image.draft(None, (2 * width, 2 * height))
        upright = _to_rgb(ImageOps.exif_transpose(image))
        if (upright.width > upright.height) != (width > height):
            width, height = height, width
        return Picture(np.asarray(upright.resize((width, height), Image.Resampling.LANCZOS)))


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
def _opened(data: bytes, name: str, size: int) -> Iterator[Image.Image]:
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
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a readable image. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError) as error:
        raise ImageError(f"{name}: cannot be decoded ({error}). Replace the file.") from error


def _shrunk(shape: tuple[int, int], size: int) -> tuple[int, int]:
    scale = min(1.0, size / max(shape))
    return round(shape[0] * scale), round(shape[1] * scale)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep images to white instead of scaling them.
        white = 1.0 if image.mode == "F" else 65535.0
        levels = np.asarray(image, dtype=np.float32) / white
        if not (levels.min() >= 0 and levels.max() <= 1):
            raise ValueError(f"its values are not between 0 and {white:g}")
        if white > 1 and 0 < levels.max() < _TWELVE_BITS:
            raise ValueError("it uses at most 12 of its 16 bits, and would be nearly black")
        image = Image.fromarray(np.rint(levels * 255).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        inks = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        screen = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")
