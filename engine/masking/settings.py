"""Everything that decides a mask. The method is that of Seo et al. (2025), arXiv 2510.09008."""

import math
from dataclasses import dataclass

from askance.engine.design.options import Layers, MaskOptions
from askance.engine.errors import AskanceError, unknown

ESTIMATORS = ("probe", "pgd")
_DEFAULT_STEPS = {"probe": 4, "pgd": 200}

# The paper's layers for LLaVA-1.5, whose encoder has 24.
_PAPER_DEPTH, _PAPER_SOURCE, _PAPER_MASKING = 24, (1, 10), (13, 17)


@dataclass(frozen=True, slots=True)
class MapSettings:
    """What decides the uncertainty map."""

    estimator: str
    steps: int
    """Gradient steps for PGD; random draws for the probe."""
    budget: float
    """The largest change to a pixel, in grey levels out of 255."""
    source_layers: Layers
    seed: int


@dataclass(frozen=True, slots=True)
class MaskSettings:
    map: MapSettings
    masking_layers: Layers
    threshold: float
    """Tokens this many standard deviations above the image's mean uncertainty are masked."""


def mask_settings(estimator: str, options: MaskOptions, depth: int) -> MaskSettings:
    """Fill in what the options leave open, for an encoder with `depth` layers."""
    if estimator not in ESTIMATORS:
        raise unknown("estimator", estimator, ESTIMATORS)
    source = options.source_layers or _scaled(_PAPER_SOURCE, depth)
    masking = options.masking_layers or _scaled(_PAPER_MASKING, depth)
    if max(source[1], masking[1]) > depth:
        raise AskanceError(f"This model's vision encoder has layers 1-{depth}. Choose among them.")
    steps = options.steps or _DEFAULT_STEPS[estimator]
    return MaskSettings(
        MapSettings(estimator, steps, options.budget, source, options.seed),
        masking,
        options.threshold,
    )


def _scaled(layers: Layers, depth: int) -> Layers:
    first, last = (math.ceil(layer * depth / _PAPER_DEPTH) for layer in layers)
    return first, last
