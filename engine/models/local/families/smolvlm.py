"""SmolVLM and Idefics3: SigLIP, on the whole image or also on its tiles."""

from typing import Any

from PIL import Image
from torch import Tensor

from askance.engine.models.local.families.base import WHOLE_IMAGE, Box, SiglipFamily


class SmolVLM(SiglipFamily):
    has_tiles = True

    def image_options(self) -> dict[str, Any]:
        # For one tile the processor would enlarge to 2048 px only to shrink to 512 px again.
        return {"do_image_splitting": self.tiles, "do_resize": self.tiles}

    def frame(self, processor: Any, image: Image.Image) -> tuple[Tensor, list[Box]]:
        prepared = processor.image_processor(
            [[image]], return_row_col_info=True, return_tensors="pt", **self.image_options()
        )
        rows, columns = int(prepared["rows"][0][0]), int(prepared["cols"][0][0])
        boxes = [
            (column / columns, row / rows, (column + 1) / columns, (row + 1) / rows)
            for row in range(rows)
            for column in range(columns)
        ]
        return prepared["pixel_values"][0], [*boxes, WHOLE_IMAGE]
