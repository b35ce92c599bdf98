"""DeepSeek-VL: SigLIP on the padded image. The 7B model's second encoder, SAM, stays as it is."""

from typing import Any

from PIL import Image

from askance.engine.masking.encoder import Encoder
from askance.engine.models.local.families.base import (
    Box,
    Family,
    centred_square,
    clip_layers,
    statistics,
)


class DeepSeekVL(Family):
    def encoder(self, network: Any, processor: Any) -> Encoder:
        tower = network.model.vision_model
        return Encoder(
            tower=lambda pixels: tower(pixels.to(tower.dtype)),
            patch_embedding=tower.embeddings.patch_embedding,
            layers=clip_layers(tower.encoder.layers),
            outlet=tower,
            patch_size=tower.config.patch_size,
            **statistics(processor, tower),
        )

    def box(self, image_processor: Any, image: Image.Image) -> Box:
        return centred_square(max(image.size), image)
