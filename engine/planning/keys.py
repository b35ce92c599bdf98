"""The form in which settings are hashed into the keys of trials and maps.

A changed key would make every study pay for its answers again. So the settings that format 1 had
are listed here and always hashed, and any later setting is hashed only when it is not at its
default.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from askance.engine.asking.prompts import Prompt
from askance.engine.decoding.interface import Decoder
from askance.engine.masking.settings import MapSettings, MaskSettings, Treatment
from askance.store.records import Condition, fingerprint

_PROMPT = (
    *("name", "confidence", "answer", "count", "answer_follow_up", "count_follow_up"),
    *("brief", "samples", "reply_tokens"),
)
_MAP = (
    "estimator",
    "steps",
    "budget",
    "source_layers",
    "seed",
    "dropout",
    "class_token",
    "control",
)
_TREATMENT = ("masking_layers", "site", "keep")
_SAMPLING = ("temperature", "top_k", "top_p", "seed")
_BEAM = ("beams", "length_penalty")
_DECODERS = {
    "sample": _SAMPLING,
    "beam": _BEAM,
    "opera": (*_BEAM, "candidates", "scale", "penalty", "threshold", "rollbacks"),
    "vcd": (*_SAMPLING, "alpha", "beta", "noise_step"),
    "pai": ("alpha", "layers", "gamma", "first_token"),
    "devils": ("alpha", "layers"),
}


def prompt_settings(prompt: Prompt) -> dict[str, Any]:
    return _settings(prompt, _PROMPT)


def map_settings(settings: MapSettings) -> dict[str, Any]:
    return _settings(settings, _MAP)


def treatment_settings(treatment: Treatment) -> dict[str, Any]:
    return _settings(treatment, _TREATMENT)


def mask_settings(mask: MaskSettings) -> dict[str, Any]:
    parts = {"map": map_settings(mask.map), "treatment": treatment_settings(mask.treatment)}
    return _settings(mask, ("map", "treatment", "threshold")) | parts


def decoder_settings(decoder: Decoder) -> dict[str, Any]:
    return {"name": decoder.name} | _settings(decoder, _DECODERS.get(decoder.name, ()))


def setup_id(model: str, image_size: int, settings: dict[str, Any]) -> str:
    return fingerprint(model, image_size, settings)


def trial_key(item_id: str, condition: Condition, setup_id: str) -> str:
    parts = f"{item_id} {condition.corruption} {condition.severity} {condition.seed} {setup_id}"
    return hashlib.sha256(parts.encode()).hexdigest()[:32]


def _settings(value: Any, always: tuple[str, ...]) -> dict[str, Any]:
    changed = [name for name, default in _defaults(value) if getattr(value, name) != default]
    return {name: getattr(value, name) for name in (*always, *changed)}


def _defaults(value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, Decoder):
        return ((name, field.default) for name, field in type(value).model_fields.items())
    return ((field.name, field.default) for field in fields(value))
