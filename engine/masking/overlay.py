"""Draws an uncertainty map over its image."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from askance.engine.images.opencv import load_opencv
from askance.engine.images.picture import Picture
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.settings import MaskSettings

_HEAT_OPACITY = 0.5
_LOG_FLOOR = 1e-3
_HOTTEST = 215  # The colour map ends in a pale yellow that would pass for a masked token.


def draw_overlay(picture: Picture, uncertainty: UncertaintyMap, settings: MaskSettings) -> Picture:
    """Warmer is more uncertain. Masked tokens are near white, which shows even in half-blocks."""
    cv2 = load_opencv()
    values, threshold = uncertainty.values, settings.threshold
    if settings.map.estimator == "dropout":
        values = np.log(values + _LOG_FLOOR)
    spread = (values - values.min()) / max(float(np.ptp(values)), 1e-12)
    heat = _paint(picture, uncertainty, spread)
    masked = _paint(picture, uncertainty, uncertainty.uncertain(threshold).astype(np.float32)) > 0

    levels = (np.nan_to_num(heat) * _HOTTEST).astype(np.uint8)
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = np.asarray(picture.to_pil().convert("L"))[..., None]
    blended = _HEAT_OPACITY * colours + (1 - _HEAT_OPACITY) * grey
    # What the processor crops away has no tokens, and is left dim.
    pixels = np.where(np.isnan(heat)[..., None], grey // 3, blended).astype(np.uint8)
    pixels[masked] = 224 + grey[masked] // 8
    return Picture(pixels)


def _paint(
    picture: Picture, uncertainty: UncertaintyMap, values: NDArray[np.floating]
) -> NDArray[np.float32]:
    """One value for each pixel. The last tile is the whole image, so finer ones go over it."""
    canvas = Image.new("F", picture.size, float("nan"))
    for tile, box in zip(uncertainty.patches(values)[::-1], uncertainty.boxes[::-1], strict=True):
        left, top, right, bottom = (round(edge) for edge in box * (*picture.size, *picture.size))
        patch = Image.fromarray(tile.astype(np.float32))
        canvas.paste(
            patch.resize((right - left, bottom - top), Image.Resampling.NEAREST), (left, top)
        )
    return np.asarray(canvas)
