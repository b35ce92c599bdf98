"""One small adapter for each family of vision encoders."""

from askance.engine.models.local.families.base import Family
from askance.engine.models.local.families.blip import Blip2, InstructBlip
from askance.engine.models.local.families.deepseek import DeepSeekVL
from askance.engine.models.local.families.llava import Llava
from askance.engine.models.local.families.qwen import QwenVL
from askance.engine.models.local.families.smolvlm import SmolVLM

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[str, type[Family]] = {
    "llava": Llava,
    "blip-2": Blip2,
    "instructblip": InstructBlip,
    "idefics3": SmolVLM,
    "qwen2_5_vl": QwenVL,
    "deepseek_vl": DeepSeekVL,
    "deepseek_vl_hybrid": DeepSeekVL,
}
