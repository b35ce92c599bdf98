"""DeepSeek-VL: SigLIP on the padded image. The 7B model's second encoder, SAM, stays as it is."""

from typing import Any

from PIL import Image

from askance.engine.models.local.families.base import Box, SiglipFamily, centred_square


class DeepSeekVL(SiglipFamily):
    def box(self, image_processor: Any, image: Image.Image) -> Box:
        return centred_square(max(image.size), image)
