"""LLaVA-1.5: CLIP, read at its penultimate layer. Shikra has the same architecture."""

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


class Llava(Family):
    has_class_token = True

    def objection(self, config: Any) -> str | None:
        is_clip = config.vision_config.model_type == "clip_vision_model"
        if is_clip and isinstance(config.vision_feature_layer, int):
            return None
        return "the adapter for LLaVA needs a CLIP encoder that is read at one layer"

    def layers_read(self, config: Any) -> int:
        return int(config.vision_feature_layer) % (self.depth(config) + 1)

    def encoder(self, network: Any, processor: Any) -> Encoder:
        tower, config = network.model.vision_tower, network.config
        layers = clip_layers(tower.encoder.layers[: self.layers_read(config)])
        return Encoder(
            tower=lambda pixels: tower(pixels.to(tower.dtype)),
            patch_embedding=tower.embeddings.patch_embedding,
            layers=layers,
            outlet=layers[-1].block,
            patch_size=tower.config.patch_size,
            class_tokens=1,
            recordable=True,
            unread_tokens=int(config.vision_feature_select_strategy == "default"),
            **statistics(processor, tower),
        )

    def box(self, image_processor: Any, image: Image.Image) -> Box:
        is_padded = image_processor.do_pad and "Llava" in type(image_processor).__name__
        side = max(image.size) if is_padded else min(image.size)
        kept = image_processor.crop_size["height"] / image_processor.size["shortest_edge"]
        return centred_square(side * kept, image)
