"""What a model's configuration says it can do."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from askance.engine.errors import AskanceError
from askance.engine.masking.settings import MaskDefaults
from askance.engine.models.local.families import FAMILIES, Family
from askance.engine.models.local.presets import Preset, matching_preset, named_preset

_PLAIN_ATTENTION = ("llama", "qwen2", "qwen2_5_vl_text", "opt")
_FIXED_POSITIONS = ("default", "mrope", "linear", "llama3", "yarn")


@dataclass(frozen=True)
class Architecture:
    config: Any
    tiles: bool = False
    preset_name: str | None = None

    @cached_property
    def no_adapter(self) -> str | None:
        if self.config.model_type not in FAMILIES:
            return (
                f"askance has no adapter for {self.config.model_type!r} models. LLaVA-1.5, BLIP-2, "
                "InstructBLIP, SmolVLM, Qwen2.5-VL and DeepSeek-VL have one"
            )
        return FAMILIES[self.config.model_type]().objection(self.config)

    @cached_property
    def family(self) -> Family | None:
        return None if self.no_adapter else FAMILIES[self.config.model_type](self.tiles)

    def adapter(self) -> Family:
        if self.family is None:
            raise AskanceError(f"{self.no_adapter}.")
        return self.family

    @cached_property
    def cannot_batch(self) -> str | None:
        """Why the engine cannot take over the language model's attention, if it cannot."""
        if self.no_adapter:
            return self.no_adapter
        text = self.config.text_config
        positions = (getattr(text, "rope_parameters", None) or {}).get("rope_type", "default")
        is_plain = text.model_type in _PLAIN_ATTENTION and positions in _FIXED_POSITIONS
        if is_plain and not getattr(text, "use_sliding_window", False):
            return None
        return f"its language model ({text.model_type}) is not a decoder with plain attention"

    @property
    def language_depth(self) -> int:
        return int(self.config.get_text_config().num_hidden_layers)

    @cached_property
    def preset(self) -> Preset:
        if self.preset_name:
            return named_preset(self.preset_name)
        depths = self.adapter().depth(self.config), self.language_depth
        facts = dict(zip(("vision_depth", "language_depth"), depths, strict=True))
        return matching_preset({"model_type": self.config.model_type, **facts})

    def mask_defaults(self, decoder: str, device: str) -> MaskDefaults:
        family = self.adapter()
        depth, layers_read = family.depth(self.config), family.layers_read(self.config)
        return replace(
            self.preset.mask_defaults(decoder, depth, layers_read),
            estimator="pgd" if device.startswith("cuda") else "probe",
            has_class_token=family.has_class_token,
        )
