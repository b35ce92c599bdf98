"""What askance needs to know about each family of models, beyond what transformers says."""

from abc import ABC, abstractmethod
from typing import Any

from PIL import Image

from askance.engine.masking.encoder import Encoder

Box = tuple[float, float, float, float]
WHOLE_IMAGE: Box = (0, 0, 1, 1)


class Family(ABC):
    @abstractmethod
    def image_options(self, tiles: bool) -> dict[str, Any]:
        """Arguments for the image processor."""

    @abstractmethod
    def encoder(self, network: Any, processor: Any) -> Encoder: ...

    @abstractmethod
    def tiles(self, processor: Any, image: Image.Image, tiles: bool) -> tuple[Any, list[Box]]:
        """The processor's pixels [tiles, 3, height, width], and where each tile lies."""


class SmolVLM(Family):
    def image_options(self, tiles: bool) -> dict[str, Any]:
        # For one tile the processor would enlarge to 2048 px only to shrink to 512 px again.
        return {"do_image_splitting": tiles, "do_resize": tiles}

    def encoder(self, network: Any, processor: Any) -> Encoder:
        vision = network.model.vision_model
        layers = list(vision.encoder.layers)
        return Encoder(
            encode=lambda pixels: vision(pixels.to(vision.dtype)).last_hidden_state,
            layers=layers,
            output_projections=[layer.self_attn.out_proj for layer in layers],
            mean=processor.image_processor.image_mean,
            std=processor.image_processor.image_std,
            patch_size=vision.patch_size,
        )

    def tiles(self, processor: Any, image: Image.Image, tiles: bool) -> tuple[Any, list[Box]]:
        prepared = processor.image_processor(
            [[image]], return_row_col_info=True, return_tensors="pt", **self.image_options(tiles)
        )
        rows, columns = int(prepared["rows"][0][0]), int(prepared["cols"][0][0])
        boxes = [
            (column / columns, row / rows, (column + 1) / columns, (row + 1) / rows)
            for row in range(rows)
            for column in range(columns)
        ]
        return prepared["pixel_values"][0], [*boxes, WHOLE_IMAGE]


FAMILIES: dict[str, Family] = {"idefics3": SmolVLM()}
