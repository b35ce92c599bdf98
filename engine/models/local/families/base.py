"""What askance needs to know about a family of models, beyond what transformers says."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from PIL import Image
from torch import Tensor

from askance.engine.masking.encoder import Encoder, Layer

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image. Padding lies outside 0 to 1."""
WHOLE_IMAGE: Box = (0, 0, 1, 1)


@dataclass(frozen=True)
class Family(ABC):
    tiles: bool = False

    has_tiles: ClassVar[bool] = False
    has_class_token: ClassVar[bool] = False
    reads_question: ClassVar[bool] = False
    """Whether the image's tokens depend on the text, so that questions cannot share them."""
    second_tokenizer: ClassVar[str | None] = None
    """The subfolder that holds it."""

    @abstractmethod
    def encoder(self, network: Any, processor: Any) -> Encoder: ...

    def objection(self, config: Any) -> str | None:
        """Why this adapter does not fit a model of its family, if it does not."""
        return None

    def depth(self, config: Any) -> int:
        return int(config.vision_config.num_hidden_layers)

    def layers_read(self, config: Any) -> int:
        return self.depth(config)

    def image_options(self) -> dict[str, Any]:
        """Arguments for the image processor."""
        return {}

    def frame(self, processor: Any, image: Image.Image) -> tuple[Tensor, list[Box]]:
        """The processor's pixels [tiles, 3, height, width], and where each tile lies."""
        pixels = processor.image_processor([image], return_tensors="pt")["pixel_values"]
        return pixels, [self.box(processor.image_processor, image)]

    def box(self, image_processor: Any, image: Image.Image) -> Box:
        return WHOLE_IMAGE

    def wording(self, turns: Sequence[str]) -> str | None:
        """The conversation as text, for a model that has no chat template."""
        return None


class SiglipFamily(Family):
    """A family whose image tokens come from a plain SigLIP tower."""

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


def centred_square(side: float, image: Image.Image) -> Box:
    across, down = side / image.width / 2, side / image.height / 2
    return 0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down


def statistics(processor: Any, tower: Any) -> dict[str, Any]:
    """The processor's mean and standard deviation, as fields of an `Encoder`."""
    images = processor.image_processor
    return {
        name: torch.tensor(values, dtype=torch.float32, device=tower.device).reshape(-1, 1, 1)
        for name, values in {"mean": images.image_mean, "std": images.image_std}.items()
    }


def clip_layers(blocks: Iterable[Any]) -> list[Layer]:
    """SigLIP names its modules as CLIP does."""
    return [Layer(block, block.self_attn.out_proj, block.mlp) for block in blocks]
