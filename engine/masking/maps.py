"""An uncertainty map and the mask that follows from it."""

import io
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from askance.engine.masking.settings import MaskSettings, Treatment

Grid = tuple[int, int]
"""A tile's rows and columns of patches."""


@dataclass(frozen=True, eq=False)
class TokenMask:
    uncertain: NDArray[np.bool_]  # [tiles, tokens], as in the map
    grid: Grid
    treatment: Treatment

    @cached_property
    def identity(self) -> tuple[bytes, Treatment]:
        return np.packbits(self.uncertain).tobytes(), self.treatment


@dataclass(frozen=True, slots=True, eq=False)
class UncertaintyMap:
    values: NDArray[np.float32]
    """[tiles, tokens] from 0 to 1: the class token if it takes part, then the patches by rows."""
    grid: Grid
    boxes: NDArray[np.float32]  # [tiles, 4]: left, top, right, bottom, as shares of the image
    seconds: float = 0
    level: float | None = None
    """How uncertain the image is, before any scaling. A control has none."""
    by_layer: NDArray[np.float32] | None = None
    """From layer 1 on, the mean deviation of a token over the mean length of one."""

    def patches(self, per_token: NDArray[np.generic]) -> NDArray[np.generic]:
        """[tiles, rows, columns], from anything shaped like the values."""
        rows, columns = self.grid
        return per_token[:, -rows * columns :].reshape(-1, rows, columns)

    def uncertain(self, threshold: float) -> NDArray[np.bool_]:
        return standing_out(self.values, threshold)

    def masked_fraction(self, threshold: float) -> float:
        return float(self.uncertain(threshold).mean())

    def mask(self, settings: MaskSettings) -> TokenMask:
        return TokenMask(self.uncertain(settings.threshold), self.grid, settings.treatment)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        np.savez(buffer, **{name: part for name, part in parts.items() if part is not None})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "UncertaintyMap":
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        rows, columns = arrays["grid"].tolist()
        level = float(arrays["level"]) if "level" in arrays else None
        measured = float(arrays["seconds"]), level, arrays.get("by_layer")
        return cls(arrays["values"], (rows, columns), arrays["boxes"], *measured)


def standing_out(values: NDArray[np.float32], threshold: float) -> NDArray[np.bool_]:
    """Eq. 3. Values with no spread have none that stand out."""
    if values.min() == values.max():
        return np.zeros(values.shape, dtype=np.bool_)
    # Sorted, so that a control's rearranged values have the same mean to the last bit.
    ordered = np.sort(values, axis=None).astype(np.float64)
    scores: NDArray[np.float64] = (values - ordered.mean()) / ordered.std()
    return scores > threshold
