"""An uncertainty map and the mask that follows from it."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askance.engine.design.options import Layers


@dataclass(frozen=True, slots=True, eq=False)
class UncertaintyMap:
    values: NDArray[np.float32]  # [tiles, rows, columns], from 0 to 1
    boxes: NDArray[np.float32]  # [tiles, 4]: left, top, right, bottom, as shares of the image
    seconds: float

    def uncertain(self, threshold: float) -> NDArray[np.bool_]:
        """The tokens to mask (Eq. 3). A map with no spread masks nothing."""
        values = self.values.astype(np.float64)
        if values.min() == values.max():
            return np.zeros(values.shape, dtype=np.bool_)
        scores: NDArray[np.float64] = (values - values.mean()) / values.std()
        return scores > threshold

    def masked_fraction(self, threshold: float) -> float:
        return float(self.uncertain(threshold).mean())

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, values=self.values, boxes=self.boxes, seconds=self.seconds)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "UncertaintyMap":
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        return cls(arrays["values"], arrays["boxes"], float(arrays["seconds"]))


@dataclass(frozen=True, slots=True, eq=False)
class TokenMask:
    uncertain: NDArray[np.bool_]  # [tiles, rows, columns]
    layers: Layers

    @property
    def identity(self) -> tuple[bytes, Layers]:
        return self.uncertain.tobytes(), self.layers
