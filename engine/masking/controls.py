"""Masks that know nothing of the encoder, at exactly an estimator's masked share."""

import zlib
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.settings import MapSettings


def control_map(
    matched: UncertaintyMap, tiles: NDArray[np.float32], patch_size: int, settings: MapSettings
) -> UncertaintyMap:
    """The matched map's values, dealt to the patches at random or from the flattest down."""
    rows, columns = matched.grid
    random = np.random.default_rng([settings.seed, zlib.crc32(tiles.tobytes())])
    ranks = random.permutation(len(tiles) * rows * columns)
    if settings.control == "flat":
        whole = tiles[..., : rows * patch_size, : columns * patch_size]
        patches = whole.reshape(len(tiles), 3, rows, patch_size, columns, patch_size)
        spread = patches.std(axis=(3, 5), dtype=np.float64).mean(axis=1).ravel()
        # Ties, as in a blank sky, are broken at random and not from the top left.
        ranks = np.lexsort((ranks, -spread))
    dealt = np.empty(len(ranks), np.float32)
    dealt[ranks] = np.sort(matched.patches(matched.values), axis=None)
    values = matched.values.copy()
    values[:, -rows * columns :] = dealt.reshape(len(tiles), -1)
    return replace(matched, values=values, level=None, by_layer=None)
