"""Runs a model's own forward pass as far as its language model, to get the image's tokens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from askance.engine.models.local.batching.sights import ImageRoot
from askance.engine.models.local.weights import Weights

_POSITION_AXES = 3  # Qwen's time, height and width


class _ReachedError(Exception):
    """Ends the forward pass where the language model would begin."""


def embed_images(
    weights: Weights, roots: Sequence[ImageRoot]
) -> Iterator[tuple[ImageRoot, Tensor, Tensor | None]]:
    """For each, its embeddings [tokens, channels] and any positions [axes, tokens] of its own."""
    alike = defaultdict[object, list[ImageRoot]](list)
    for root in roots:
        shapes = tuple((name, each.shape) for name, each in root.inputs.items())
        mask = root.mask and (root.mask.treatment, root.mask.grid, root.mask.uncertain.shape)
        # On a CPU a batch of images is no faster, and overflows the caches.
        alike[root if weights.network.device.type == "cpu" else (shapes, mask)].append(root)
    for group in alike.values():
        given = _language_inputs(weights, group)
        positions = given.get("position_ids")
        for place, root in enumerate(group):
            own = None if positions is None else positions[-_POSITION_AXES:, place]
            yield root, given["inputs_embeds"][place], own


def _language_inputs(weights: Weights, roots: list[ImageRoot]) -> dict[str, Any]:
    placed = [weights.placed(root.inputs) for root in roots]
    inputs = {name: torch.cat([each[name] for each in placed]) for name in placed[0]}
    masks = [root.mask.uncertain for root in roots if root.mask]
    mask = roots[0].mask and replace(roots[0].mask, uncertain=np.concatenate(masks))
    given: dict[str, Any] = {}

    def intercept(_language: nn.Module, _arguments: object, named: dict[str, Any]) -> None:
        given.update(named)
        raise _ReachedError

    with (
        weights.language.register_forward_pre_hook(intercept, with_kwargs=True),
        weights.encoder.masked(mask) if mask else nullcontext(),
        suppress(_ReachedError),
    ):
        weights.network(**inputs, use_cache=False)
    return given
