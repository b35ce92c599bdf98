"""BLIP-2 and InstructBLIP: a ViT with a Q-Former, which is MiniGPT-4's architecture."""

from collections.abc import Sequence
from typing import Any

from askance.engine.masking.encoder import Encoder, Layer
from askance.engine.models.local.families.base import Family, statistics


class Blip2(Family):
    has_class_token = True

    def encoder(self, network: Any, processor: Any) -> Encoder:
        tower = network.vision_model
        return Encoder(
            tower=lambda pixels: tower(pixels.to(tower.dtype)),
            patch_embedding=tower.embeddings.patch_embedding,
            layers=[Layer(b, b.self_attn.projection, b.mlp) for b in tower.encoder.layers],
            outlet=tower,
            patch_size=tower.config.patch_size,
            class_tokens=1,
            **statistics(processor, tower),
        )

    def wording(self, turns: Sequence[str]) -> str:
        said = (f"Answer: {t}" if place % 2 else f"Question: {t}" for place, t in enumerate(turns))
        return " ".join([*said, "Answer:"])


class InstructBlip(Blip2):
    reads_question = True
    second_tokenizer = "qformer_tokenizer"

    def wording(self, turns: Sequence[str]) -> str:
        return turns[0] if len(turns) == 1 else super().wording(turns)
