"""Qwen2.5-VL: any resolution, with the tokens reordered into attention windows."""

from functools import partial
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from askance.engine.masking.encoder import Encoder, Layer
from askance.engine.masking.maps import Grid
from askance.engine.models.local.families.base import WHOLE_IMAGE, Box, Family, statistics


class QwenVL(Family):
    def depth(self, config: Any) -> int:
        return int(config.vision_config.depth)

    def encoder(self, network: Any, processor: Any) -> Encoder:
        tower = network.model.visual
        packed = partial(_packed, processor.image_processor)

        def run(pixels: Tensor) -> object:
            grid = [1, *(side // tower.patch_size for side in pixels.shape[-2:])]
            grids = torch.tensor([grid] * len(pixels), device=pixels.device)
            return tower(packed(pixels).to(tower.dtype), grid_thw=grids)

        return Encoder(
            tower=run,
            patch_embedding=tower.patch_embed,
            layers=[Layer(block, block.attn.proj, block.mlp) for block in tower.blocks],
            outlet=tower.merger.ln_q,
            patch_size=tower.patch_size,
            packed=packed,
            order=partial(_window_order, tower),
            **statistics(processor, tower),
        )

    def frame(self, processor: Any, image: Image.Image) -> tuple[Tensor, list[Box]]:
        images = processor.image_processor
        prepared = images([image], return_tensors="pt")
        shape = (1, 3, *(prepared["image_grid_thw"][0, 1:] * images.patch_size).tolist())
        pixels = torch.empty(shape)
        # Packing the pixels' own numbers shows where each went.
        places = _packed(images, torch.arange(pixels.numel()).reshape(shape))
        pixels.view(-1)[places] = prepared["pixel_values"]
        return pixels, [WHOLE_IMAGE]


def _packed(images: Any, pixels: Tensor) -> Tensor:
    sizes = images.patch_size, images.merge_size, images.temporal_patch_size
    patches: Tensor = images.patchify(pixels, *sizes)[0]
    return patches.flatten(0, 1)


def _window_order(tower: Any, grid: Grid) -> Tensor:
    from transformers.vision_utils import get_vision_window_index

    merge, (rows, columns) = tower.spatial_merge_size, grid
    patches = torch.arange(rows * columns).reshape(rows // merge, merge, columns // merge, merge)
    squares = patches.transpose(1, 2).reshape(-1, merge**2)
    sizes = merge, tower.window_size, tower.patch_size
    windows, _ = get_vision_window_index(torch.tensor([[1, rows, columns]]), *sizes)
    return squares[windows].flatten().to(tower.device)
