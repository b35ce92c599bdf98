"""An hf/ model: a repository on the Hugging Face Hub, or a folder."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from askance.engine.design.options import MaskOptions, ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.images.picture import Picture
from askance.engine.masking.estimators import estimate
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.settings import MapSettings, MaskSettings, mask_settings
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.local.families import FAMILIES, Family
from askance.engine.models.local.generation import generate
from askance.engine.models.local.runtime import choose_runtime
from askance.engine.models.local.weights import Weights, borrowed
from askance.engine.models.prices import FREE
from askance.engine.monitor import Monitor


class LocalModel(Model):
    options = frozenset({"max_tokens", "tiles", "device", "precision"})
    local = True
    default_prompt = "follow-up"
    answer_tokens = 64

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        self.rates = FREE
        self._runtime = choose_runtime(choice.device, choice.precision)
        self._checkpoint = locate(choice.model_id, choice.revision)
        self._config = self._checkpoint.config()
        self._family = FAMILIES.get(self._config.get("model_type", ""))
        self._tiles = bool(choice.tiles)

    def settings(self) -> dict[str, Any]:
        return {
            "revision": self._checkpoint.revision,
            "device": self._runtime.device_kind,
            "precision": self._runtime.precision,
            "input_size": self._config.get("vision_config", {}).get("image_size"),
            # Without an adapter the processor does as it was configured to.
            "tiles": self._tiles if self._family else None,
        }

    async def ask(self, request: Request) -> Reply:
        return await asyncio.to_thread(self._reply, request)

    def mask_settings(self, estimator: str, options: MaskOptions) -> MaskSettings:
        self._maskable_family()
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(self._checkpoint.folder, trust_remote_code=False)
        return mask_settings(estimator, options, config.vision_config.num_hidden_layers)

    def uncertainty(
        self, picture: Picture, settings: MapSettings, monitor: Monitor
    ) -> UncertaintyMap:
        family, label = self._maskable_family(), f"Estimating uncertainty ({settings.estimator})"
        with self._weights(monitor) as weights:
            started = time.perf_counter()
            encoder = family.encoder(weights.network, weights.processor)
            pixels, boxes = family.tiles(weights.processor, picture.to_pil(), self._tiles)
            image = encoder.denormalise(pixels.float().to(self._runtime.device)).clamp(0, 1)
            values = estimate(encoder, image, settings, lambda done: monitor.report(label, done))
        if not values.isfinite().all():
            raise RequestError("The encoder's numbers overflowed. Try --precision float32.")
        grid = values.reshape(len(image), image.shape[2] // encoder.patch_size, -1).cpu().numpy()
        return UncertaintyMap(grid, np.array(boxes, np.float32), time.perf_counter() - started)

    def _reply(self, request: Request) -> Reply:
        with self._weights(request.monitor) as weights:
            reply = generate(weights, self._family, self._tiles, request)
        return replace(reply, version=self._checkpoint.revision)

    @contextmanager
    def _weights(self, monitor: Monitor) -> Iterator[Weights]:
        try:
            with borrowed(self._checkpoint, self._runtime, monitor) as weights:
                yield weights
        except torch.OutOfMemoryError as error:
            raise RequestError(f"{self._runtime.device} ran out of memory. Free some.") from error

    def _maskable_family(self) -> Family:
        if self._family is None:
            raise AskanceError(
                f"{self.name} cannot be masked: askance has no adapter for the vision encoder of "
                f"{self._config.get('model_type')!r} models. SmolVLM has one."
            )
        return self._family
