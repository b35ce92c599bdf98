"""Devils in middle layers (Jiang et al., 2025): every head looks where the heads agree."""

from functools import partial
from typing import TYPE_CHECKING

from askance.engine.decoding.choosing import pick
from askance.engine.decoding.context import Steering
from askance.engine.decoding.interface import Decoding, Opening, token_by_token
from askance.engine.decoding.steered import SteeredDecoder

if TYPE_CHECKING:
    from torch import Tensor


class MeanMagnitude(Steering):
    def boost(self, scores: "Tensor") -> "Tensor":
        return self.strength * scores.abs().mean(dim=1, keepdim=True).expand_as(scores)


class Devils(SteeredDecoder):
    name = "devils"
    published_layers = (6, 19)

    def decode(self, opening: Opening) -> Decoding:
        steering = MeanMagnitude(self.layers or self.published_layers, self.alpha)
        choose = partial(pick, opening=opening)
        return token_by_token(opening, [opening.context(steering)], choose, steering)
