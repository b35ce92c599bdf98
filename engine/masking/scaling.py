"""From one image's deviations to its uncertainty map."""

import numpy as np
from numpy.typing import NDArray

from askance.engine.masking.encoder import Encoder
from askance.engine.masking.estimators import Deviations
from askance.engine.masking.maps import Grid, UncertaintyMap, standing_out
from askance.engine.masking.settings import MapSettings

_LEVEL_THRESHOLD = 1.0


def scaled_map(
    encoder: Encoder,
    deviations: Deviations,
    settings: MapSettings,
    grid: Grid,
    boxes: NDArray[np.float32],
) -> UncertaintyMap:
    skipped = 0 if settings.class_token else encoder.class_tokens
    moved = encoder.by_rows(deviations.moved[..., skipped:], grid)  # [tiles, draws, layers, tokens]
    source = moved[:, :, settings.source_layers[0] - 1 : settings.source_layers[1]]
    low = source.amin(dim=(0, 3), keepdim=True)
    spread = source.amax(dim=(0, 3), keepdim=True) - low
    values = ((source - low) / spread.clamp_min(1e-30)).mean(dim=(1, 2))  # Eq. 2

    # As in the paper's analysis: the mean over the tokens that lie one sigma above the rest.
    raw = source.mean(dim=(1, 2)).cpu().numpy()
    outstanding = standing_out(raw, _LEVEL_THRESHOLD)
    level = float(raw[outstanding].mean() if outstanding.any() else raw.mean())
    distance = (moved.sqrt() if deviations.squared else moved).mean(dim=(0, 1, 3))
    by_layer = distance / deviations.lengths[..., skipped:].mean(dim=(0, 2))
    return UncertaintyMap(values.cpu().numpy(), grid, boxes, 0, level, by_layer.cpu().numpy())
