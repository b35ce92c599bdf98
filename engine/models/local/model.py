"""An hf/ model: a repository on the Hugging Face Hub, or a folder."""

import asyncio
from dataclasses import replace
from functools import cached_property
from typing import Any

from askance.engine.decoding.catalog import DECODERS
from askance.engine.decoding.interface import Decoder
from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.masking.settings import MaskDefaults
from askance.engine.models.interface import MapRequest, Model, Reply, Request
from askance.engine.models.local import lora
from askance.engine.models.local.architecture import Architecture
from askance.engine.models.local.batching.batch import default_batch_size
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.local.families import FAMILIES
from askance.engine.models.local.jobs import Estimate, Question
from askance.engine.models.local.presets import named_preset
from askance.engine.models.local.runtime import Runtime, choose_runtime
from askance.engine.models.local.weights import Source
from askance.engine.models.local.worker import WORKER
from askance.engine.models.prices import FREE


class LocalModel(Model):
    options = frozenset(
        {"max_tokens", "tiles", "preset", "batch_size", "device", "precision", "ray", "workers"}
    )
    local = True
    default_prompt = "follow-up"
    answer_tokens = 64

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        if choice.preset:
            named_preset(choice.preset)
        self.rates = FREE
        runtime = self._choose_runtime()
        checkpoint = locate(choice.model_id, choice.revision)
        self._config = checkpoint.config()
        family = FAMILIES.get(self._config.get("model_type", ""))
        self._has_tiles = bool(family and family.has_tiles)
        tiles = self._has_tiles and bool(choice.tiles)
        self._source = Source(checkpoint, runtime, tiles, choice.batch_size)
        # Replies that were stored without these parts came from another model, under the same
        # revision. A folder's own second tokenizer has always been read.
        self._parts: dict[str, Any] = {}
        if lora.has_adapter(checkpoint.folder):
            self._parts["adapter"] = True
        if checkpoint.on_hub and family and family.second_tokenizer:
            self._parts["second_tokenizer"] = family.second_tokenizer

    @property
    def concurrency(self) -> int:
        # Twice the batch, so that a finished row's place is filled at once.
        return 2 * (self.choice.batch_size or default_batch_size(self._source.runtime.device_kind))

    def settings(self) -> dict[str, Any]:
        source = self._source
        return {
            "revision": source.checkpoint.revision,
            "device": source.runtime.device_kind,
            "precision": source.runtime.precision,
            "input_size": self._config.get("vision_config", {}).get("image_size"),
            # Other processors do as they were configured to.
            "tiles": source.tiles if self._has_tiles else None,
            **self._parts,
        }

    async def ask(self, request: Request) -> Reply:
        WORKER.submit(job := Question(self._source, request))
        reply = await asyncio.wrap_future(job.future)
        return replace(reply, version=self._source.checkpoint.revision)

    async def estimate(self, request: MapRequest) -> UncertaintyMap:
        WORKER.submit(job := Estimate(self._source, request))
        return await asyncio.wrap_future(job.future)

    def mask_defaults(self, decoder: str) -> MaskDefaults:
        if reason := self._architecture.no_adapter:
            raise AskanceError(f"{self.name} cannot be masked: {reason}.")
        return self._architecture.mask_defaults(decoder, self._source.runtime.device)

    def decoder(self, name: str, given: dict[str, Any]) -> Decoder:
        kind = DECODERS[name]
        if not kind.needs_engine:
            return kind(**given)
        architecture = self._architecture
        if reason := architecture.cannot_batch:
            raise AskanceError(f"{self.name} cannot be decoded with {name}: {reason}.")
        published = architecture.preset.decoding.get(name, {})
        return kind(**published | given).fitted(architecture.language_depth)

    def _choose_runtime(self) -> Runtime:
        return choose_runtime(self.choice.device, self.choice.precision)

    @cached_property
    def _architecture(self) -> Architecture:
        """Only when wanted, since transformers takes seconds to import."""
        config = self._source.checkpoint.full_config()
        return Architecture(config, self._source.tiles, self.choice.preset)
