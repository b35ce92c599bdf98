"""Masking for a transformers model that the user has loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor, nn

from askance.engine.design.design import checked
from askance.engine.errors import AskanceError
from askance.engine.images.picture import Picture
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.options import MaskOptions
from askance.engine.masking.overlay import draw_overlay
from askance.engine.masking.settings import choose_mask
from askance.engine.models.interface import MapRequest
from askance.engine.models.local.architecture import Architecture
from askance.engine.models.local.mapping import Mapper
from askance.engine.models.local.weights import Weights
from askance.engine.monitor import Monitor

# In standard deviations of a pixel. Two ways of resizing one image differ by far less.
_SAME_IMAGE = 0.1


class Masker:
    """It changes nothing about the model, except inside `masked`."""

    def __init__(
        self,
        model: Any,
        processor: Any,
        estimator: str | None = None,
        *,
        preset: str | None = None,
        tiles: bool | None = None,
        **settings: Any,
    ) -> None:
        """`settings` are those of a study's [masking] table. `tiles` follows the processor."""
        if tiles is None:
            tiles = bool(getattr(processor.image_processor, "do_image_splitting", False))
        architecture = Architecture(model.config, tiles, preset)
        defaults = architecture.mask_defaults("greedy", str(model.device))
        self.settings = choose_mask(estimator, checked(MaskOptions, settings), defaults).settings
        self._weights = Weights(model, processor, architecture)
        self._mapper = Mapper(self._weights, None)

    def uncertainty(self, image: Image.Image) -> UncertaintyMap:
        if self._weights.network.training:
            raise AskanceError("The model is in training mode. Call its eval() first.")
        wanted = self.settings.map
        request = MapRequest(_picture(image), replace(wanted, control=None), Monitor())
        found = self._mapper.map_of(request)
        if wanted.control:
            found = self._mapper.map_of(replace(request, settings=wanted, matched=found))
        return found

    def overlay(self, image: Image.Image, uncertainty: UncertaintyMap) -> Image.Image:
        return draw_overlay(_picture(image), uncertainty, self.settings).to_pil()

    @contextmanager
    def masked(
        self, image: Image.Image, uncertainty: UncertaintyMap | None = None
    ) -> Iterator[UncertaintyMap]:
        """Inside the block the model sees this image masked, and refuses any other."""
        weights, found = self._weights, uncertainty or self.uncertainty(image)
        pixels, _ = weights.architecture.adapter().frame(weights.processor, image.convert("RGB"))
        expected = weights.encoder.packed(pixels).flatten()

        def check(_embedding: nn.Module, inputs: tuple[Tensor]) -> None:
            given = inputs[0].flatten()
            # Beam search may hand the encoder one copy for each beam.
            if len(given) % len(expected) == 0:
                gaps = given.view(-1, len(expected)) - expected.to(given.device)
                if gaps.abs().mean(dim=1).max() < _SAME_IMAGE:
                    return
            raise AskanceError("The mask is for another image, or for other processor settings.")

        with (
            weights.encoder.patch_embedding.register_forward_pre_hook(check),
            weights.encoder.masked(found.mask(self.settings)),
        ):
            yield found


def _picture(image: Image.Image) -> Picture:
    return Picture(np.asarray(image.convert("RGB")))
