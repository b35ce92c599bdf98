"""Visual contrastive decoding (Leng et al., 2024): away from what a noised image suggests."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from askance.engine.decoding.choosing import plausible
from askance.engine.decoding.interface import Decoding, Opening, Scores, token_by_token
from askance.engine.decoding.sampling import Sampling

if TYPE_CHECKING:
    from torch import Tensor

_DIFFUSION_STEPS = 1000


@dataclass(frozen=True, slots=True)
class DiffusionNoise:
    step: int
    seed: int

    @property
    def coefficients(self) -> tuple[float, float]:
        """What the pixels and the noise are multiplied by."""
        ramp = 1 / (1 + np.exp(-np.linspace(-6, 6, _DIFFUSION_STEPS)))
        kept = float(np.prod(1 - (1e-5 + (5e-3 - 1e-5) * ramp[: self.step + 1])))
        return kept**0.5, (1 - kept) ** 0.5

    def __call__(self, pixels: "Tensor", image_seed: int) -> "Tensor":
        random = np.random.default_rng([self.seed, image_seed])
        noise = pixels.new_tensor(random.standard_normal(tuple(pixels.shape), np.float32))
        signal_share, noise_share = self.coefficients
        return signal_share * pixels + noise_share * noise


class VCD(Sampling):
    name = "vcd"
    needs_engine = True

    alpha: NonNegativeFloat = 1.0
    beta: Annotated[float, Field(ge=0, le=1)] = 0.1
    noise_step: Annotated[int, Field(ge=0, lt=_DIFFUSION_STEPS)] = 500

    @property
    def rows(self) -> int:
        return 2

    def decode(self, opening: Opening) -> Decoding:
        def choose(clean: Scores, noised: Scores) -> int:
            contrast = (1 + self.alpha) * clean - self.alpha * noised
            return self.draw(plausible(contrast, clean, self.beta), opening.random)

        noise = DiffusionNoise(self.noise_step, self.seed or 0)
        return token_by_token(opening, [opening.context(), opening.distorted(noise)], choose)
