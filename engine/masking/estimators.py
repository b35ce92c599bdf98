"""Measures how far each visual token moves when the image, or the encoder, is disturbed.

Every tile is disturbed by the same seeded draws, so its result does not depend on its batch.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from askance.engine.masking.attack import GREY_LEVEL, attack
from askance.engine.masking.encoder import Encoder
from askance.engine.masking.settings import MapSettings

Report = Callable[[float], None]
_GPU_TILES_IN_A_PASS = 32


@dataclass(frozen=True, slots=True)
class Deviations:
    """From layer 1 on, with the tokens in the layers' own order."""

    moved: Tensor  # [tiles, draws, layers, tokens]
    lengths: Tensor  # [tiles, layers, tokens], of the undisturbed tokens
    squared: bool = False


@torch.no_grad()
def measure(encoder: Encoder, tiles: Tensor, settings: MapSettings, report: Report) -> Deviations:
    """For tiles [tiles, 3, height, width] from 0 to 1."""
    estimator = {"pgd": _pgd, "probe": _probe, "dropout": _dropout}[settings.estimator]
    return estimator(encoder, tiles, settings, report)


def distances(encoder: Encoder, clean: list[Tensor], changed: Tensor) -> Tensor:
    """[tiles, draws, layers, tokens], for changed images [draws, tiles, 3, height, width]."""
    states = encoder.hidden_states(changed.flatten(0, 1), len(clean))
    norms = [
        (state.unflatten(0, (len(changed), -1)).float() - before.float()).norm(dim=-1)
        for state, before in zip(states, clean, strict=True)
    ]
    return torch.stack(norms, dim=2).transpose(0, 1)


def _lengths(states: list[Tensor]) -> Tensor:
    return torch.stack([state.float().norm(dim=-1) for state in states], dim=1)


def _pgd(encoder: Encoder, tiles: Tensor, settings: MapSettings, report: Report) -> Deviations:
    # Drawn on the CPU, so that a seed means the same noise on every device.
    generator = torch.Generator().manual_seed(settings.seed)
    start = (2 * torch.rand(tiles.shape[1:], generator=generator) - 1).to(tiles.device)
    attacked = attack(encoder, tiles, start, settings.budget or 0, settings.steps, report)
    # Beside the attack the later layers cost nothing, and they show the deviation by layer.
    clean = encoder.hidden_states(tiles, len(encoder.layers))
    return Deviations(distances(encoder, clean, attacked[None]), _lengths(clean))


def _probe(encoder: Encoder, tiles: Tensor, settings: MapSettings, report: Report) -> Deviations:
    """Random corners of the budget, which sample the expected deviation without a gradient."""
    generator = torch.Generator().manual_seed(settings.seed)
    clean = encoder.hidden_states(tiles, settings.source_layers[1])
    at_once = max(1, _GPU_TILES_IN_A_PASS // len(tiles)) if tiles.is_cuda else 1
    reach, moved = (settings.budget or 0) * GREY_LEVEL, []
    for done in range(0, settings.steps, at_once):
        report(done / settings.steps)
        shape = (min(at_once, settings.steps - done), 1, *tiles.shape[1:])
        coins = torch.randint(2, shape, generator=generator, dtype=torch.int8).to(tiles.device)
        moved.append(distances(encoder, clean, (tiles + reach * (2 * coins - 1)).clamp(0, 1)))
    return Deviations(torch.cat(moved, dim=1), _lengths(clean))


def _dropout(encoder: Encoder, tiles: Tensor, settings: MapSettings, report: Report) -> Deviations:
    """Monte-Carlo dropout on what attention and the MLP add: a token's variance over channels."""
    generator = torch.Generator(tiles.device).manual_seed(settings.seed)
    depth, kept = settings.source_layers[1], 1 - (settings.dropout or 0)
    clean = encoder.hidden_states(tiles, depth)

    def drop(_module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        draws = torch.rand(clean[0].shape[1:], generator=generator, device=tiles.device)
        dropped = output.reshape(clean[0].shape) * (draws < kept) / kept
        return dropped.reshape(output.shape)

    # Sums of differences from the clean pass, which lose less to rounding than plain sums.
    origin = torch.stack(clean, dim=1).float()  # [tiles, layers, tokens, channels]
    total, squares = torch.zeros_like(origin), origin.new_zeros(origin.shape[:-1])
    with ExitStack() as hooks:
        for layer in encoder.layers[:depth]:
            hooks.enter_context(layer.projection.register_forward_hook(drop))
            hooks.enter_context(layer.mlp.register_forward_hook(drop))
        for done in range(settings.steps):
            report(done / settings.steps)
            change = torch.stack(encoder.hidden_states(tiles, depth), dim=1) - origin
            total += change
            squares += change.square().sum(dim=-1)
    variance = (squares - total.square().sum(dim=-1) / settings.steps) / (settings.steps - 1)
    return Deviations(variance.clamp_min(0)[:, None], _lengths(clean), squared=True)
