"""The pixels that a model, a preview or a grader is handed."""

import base64
import hashlib
import io
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from askance.engine.images.opencv import load_opencv

_SRGB_CHUNK = b"\x00\x00\x00\x01sRGB\x00\xae\xce\x1c\xe9"
_PNG_HEADER_BYTES = 33


def marked_srgb(png: bytes) -> bytes:
    """For a study file. Format 1 ignored colour profiles, and its images lack this mark."""
    return png[:_PNG_HEADER_BYTES] + _SRGB_CHUNK + png[_PNG_HEADER_BYTES:]


def is_marked_srgb(png: bytes) -> bool:
    return png.startswith(_SRGB_CHUNK, _PNG_HEADER_BYTES)


class Picture:
    """Upright 8-bit RGB with no metadata. Each encoding is made once, when first wanted."""

    def __init__(self, pixels: NDArray[np.uint8]) -> None:
        self.pixels = np.ascontiguousarray(pixels)  # [height, width, 3]

    @classmethod
    def from_png(cls, png: bytes) -> "Picture":
        return cls(np.asarray(Image.open(io.BytesIO(png), formats=["PNG"])))

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self.pixels.shape
        return width, height

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.size).encode())
        digest.update(self.pixels.data)
        return digest.hexdigest()[:32]

    def to_pil(self) -> Image.Image:
        return Image.fromarray(self.pixels)

    def to_png(self) -> bytes:
        # OpenCV's encoder takes a fifth to a tenth of the time of Pillow's.
        cv2 = load_opencv()
        return bytes(cv2.imencode(".png", cv2.cvtColor(self.pixels, cv2.COLOR_RGB2BGR))[1])

    @cached_property
    def png_base64(self) -> str:
        return base64.b64encode(self.to_png()).decode("ascii")
