"""From any colour mode, depth and profile to 8-bit sRGB."""

import io
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms, ImageFile

_TWELVE_BITS = 2**12 / 2**16
# The sRGB profiles of different makers differ by this much in a channel, of 255.
_SRGB_TOLERANCE = 3
# BT.2020, DCI-P3 and Display P3, as HEIF numbers them.
_WIDE_PRIMARIES = (9, 11, 12)


def is_deep(image: ImageFile.ImageFile) -> bool:
    """Call it before decoding: Pillow keeps only the high byte of 16-bit colour."""
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(258, 8)) > 8)  # BitsPerSample
    layout = str(image.tile[0].args) if image.tile else ""
    return _is_numeric(image) or ";16B" in layout or (image.format == "PPM" and "65535" in layout)


def check_depth(strips: Iterable[Image.Image]) -> None:
    """Refuse a deep image whose values do not say how bright it is meant to be."""
    brightest, is_float = 0.0, False
    for strip in strips:
        white, is_float = _white(strip), strip.mode == "F"
        levels = np.asarray(strip if _is_numeric(strip) else strip.convert("RGB"))
        if not (levels.min() >= 0 and levels.max() <= white):
            raise ValueError(f"its values are not between 0 and {white:g}")
        brightest = max(brightest, float(levels.max()) / white)
    if not is_float and 0 < brightest < _TWELVE_BITS:
        raise ValueError("it uses at most 12 of its 16 bits, and would be nearly black")


def check_gamut(image: Image.Image) -> None:
    primaries = image.info.get("nclx_profile", {}).get("color_primaries")
    if primaries in _WIDE_PRIMARIES and not image.info.get("icc_profile"):
        raise ValueError("it has wide-gamut colours, but no ICC profile to convert them by")


def to_rgb(image: Image.Image) -> Image.Image:
    """With transparency over white. An RGB or grey profile is still to be applied."""
    if _is_numeric(image):
        # Pillow's own conversion clips deep images to white instead of scaling them.
        levels = np.asarray(image, dtype=np.float32) / _white(image)
        image = Image.fromarray(np.rint(levels * 255).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        image = _transform(profile, "CMYK").apply(image)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")


def srgb_transform(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """For what `to_rgb` returns, or None if that is sRGB already."""
    profile = image.info.get("icc_profile")
    if not isinstance(profile, bytes) or image.mode in ("CMYK", "LAB"):
        return None
    is_grey = profile[16:20] == b"GRAY" and Image.getmodebase(image.mode) == "L"
    return _transform_unless_srgb(profile, "L" if is_grey else "RGB")


@lru_cache(maxsize=32)
def _transform_unless_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = _transform(profile, mode)
    except (OSError, ImageCms.PyCMSError):
        return None  # Viewers, too, take a damaged or unfitting profile for sRGB.
    colours = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
    chart = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(chart), int) - np.asarray(chart.convert("RGB"))
    return transform if np.abs(change).max() > _SRGB_TOLERANCE else None


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    # Without its cache of the last pixel, a transform can be shared between threads.
    return ImageCms.buildTransform(
        source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
    )


def _is_numeric(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _white(image: Image.Image) -> float:
    if image.mode == "F":
        return 1.0
    return 65535.0 if _is_numeric(image) else 255.0
