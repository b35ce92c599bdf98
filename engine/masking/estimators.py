"""Estimates how uncertain each visual token is, from how far a small change moves it."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from askance.engine.masking.encoder import Encoder
from askance.engine.masking.settings import MapSettings

GREY_LEVEL = 1 / 255

Tick = Callable[[], None]
Perturber = Callable[[Encoder, Tensor, MapSettings, torch.Generator, Tick], Iterator[Tensor]]


def estimate(
    encoder: Encoder, image: Tensor, settings: MapSettings, progress: Callable[[float], None]
) -> Tensor:
    """The map U [tiles, tokens] for an image [tiles, 3, height, width] from 0 to 1."""
    # Drawn on the CPU, so that a seed means the same noise on every device.
    generator = torch.Generator().manual_seed(settings.seed)
    ticks = iter(range(len(image) * settings.steps))

    def tick() -> None:
        progress(next(ticks) / (len(image) * settings.steps))

    # Tiles do not attend to each other, so one at a time bounds the memory and changes nothing.
    tiles = []
    for tile in image.split(1):
        clean = encoder.hidden_states(tile, settings.source_layers).float()
        moved = _PERTURBERS[settings.estimator](encoder, tile, settings, generator, tick)
        states = (encoder.hidden_states(each, settings.source_layers).float() for each in moved)
        tiles.append(torch.stack([(state - clean).norm(dim=-1) for state in states]))
    deviations = torch.cat(tiles, dim=2)  # [draws, layers, tiles, tokens]
    low = deviations.amin(dim=(2, 3), keepdim=True)
    spread = deviations.amax(dim=(2, 3), keepdim=True) - low
    return ((deviations - low) / spread.clamp_min(1e-30)).mean(dim=(0, 1))  # Eq. 2


def _pgd(
    encoder: Encoder, image: Tensor, settings: MapSettings, generator: torch.Generator, tick: Tick
) -> Iterator[Tensor]:
    """Eq. 1: ascend the distance between the encoder's outputs, within the budget."""
    budget = settings.budget * GREY_LEVEL
    floor, ceiling = (image - budget).clamp_min(0), (image + budget).clamp_max(1)
    with torch.no_grad():
        target = encoder.encode(encoder.normalise(image)).float()
    # The gradient at the clean image is exactly zero, so the attack starts from noise.
    noise = 2 * torch.rand(image.shape, generator=generator) - 1
    attacked = (image + budget * noise.to(image.device)).clamp(floor, ceiling)
    for _ in range(settings.steps):
        tick()
        with torch.enable_grad():
            attacked.requires_grad_()
            tokens = encoder.encode(encoder.normalise(attacked)).float()
            # The sum has the mean's gradient signs, and does not underflow in half precision.
            (gradient,) = torch.autograd.grad((tokens - target).square().sum(), attacked)
        step = GREY_LEVEL * gradient.nan_to_num().sign()
        attacked = (attacked.detach() + step).clamp(floor, ceiling)
    yield attacked


def _probe(
    _encoder: Encoder, image: Tensor, settings: MapSettings, generator: torch.Generator, tick: Tick
) -> Iterator[Tensor]:
    """Random corners of the budget, which sample the expected deviation without a gradient."""
    for _ in range(settings.steps):
        tick()
        signs = 2 * torch.randint(2, image.shape, generator=generator) - 1
        yield (image + settings.budget * GREY_LEVEL * signs.to(image.device)).clamp(0, 1)


_PERTURBERS: dict[str, Perturber] = {"pgd": _pgd, "probe": _probe}
