"""A model's published settings, and where each comes from."""

from dataclasses import dataclass, field
from typing import Any

from askance.engine.design.options import Layers, scaled_layers
from askance.engine.errors import unknown
from askance.engine.masking.settings import Default, MaskDefaults
from askance.engine.packaged import packaged_toml

_PAPER_DEPTH = 24
_PAPER_SOURCE, _PAPER_MASKING = (1, 10), (13, 17)
_PAPER_DROPOUT = (5, 8)
_SCALED = "scaling by depth"


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    origin: str
    thresholds: dict[str, float]
    source_layers: Layers | None = None
    masking_layers: Layers | None = None
    match: dict[str, list[object]] | None = None
    decoding: dict[str, dict[str, Any]] = field(default_factory=dict)

    def mask_defaults(self, decoder: str, depth: int, layers_read: int) -> MaskDefaults:
        def layers(own: Layers | None, papers: Layers) -> Default[Layers]:
            if own:
                return Default((own[0], own[1]), self.origin)
            first, last = scaled_layers(papers, _PAPER_DEPTH, depth)
            return Default((min(first, layers_read), min(last, layers_read)), _SCALED)

        has_own = decoder in self.thresholds
        origin = self.origin if has_own else f"{self.origin}, with greedy decoding"
        return MaskDefaults(
            layers_read=layers_read,
            source_layers=layers(self.source_layers, _PAPER_SOURCE),
            dropout_layers=layers(None, _PAPER_DROPOUT),
            masking_layers=layers(self.masking_layers, _PAPER_MASKING),
            threshold=Default(self.thresholds[decoder if has_own else "greedy"], origin),
        )


def named_preset(name: str) -> Preset:
    presets = packaged_toml("presets.toml")
    if name.lower() not in presets:
        raise unknown("preset", name, presets)
    return Preset(name.lower(), **presets[name.lower()])


def matching_preset(facts: dict[str, object]) -> Preset:
    return next(
        preset
        for preset in map(named_preset, packaged_toml("presets.toml"))
        if preset.match is not None
        and all(facts[name] in values for name, values in preset.match.items())
    )
