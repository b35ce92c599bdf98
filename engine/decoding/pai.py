"""Paying more attention to the image (Liu et al., 2024)."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from askance.engine.decoding.choosing import pick, plausible
from askance.engine.decoding.context import Steering
from askance.engine.decoding.interface import Decoding, Opening, Scores, token_by_token
from askance.engine.decoding.steered import SteeredDecoder

if TYPE_CHECKING:
    from torch import Tensor

_CUTOFF = 0.1


class OwnMagnitude(Steering):
    def boost(self, scores: "Tensor") -> "Tensor":
        return self.strength * scores.abs()


class PAI(SteeredDecoder):
    name = "pai"
    published_layers = (3, 32)

    gamma: Annotated[float, Field(ge=1)] = 1.1
    """1 turns off the contrast with the text alone, and the cut-off with it."""
    first_token: bool = True
    """The authors' code leaves the first token unboosted."""

    @property
    def rows(self) -> int:
        return 1 + (self.gamma != 1)

    def decode(self, opening: Opening) -> Decoding:
        def choose(seeing: Scores, blind: Scores | None = None) -> int:
            if blind is None:
                return pick(seeing, opening)
            return pick(plausible(blind + self.gamma * (seeing - blind), seeing, _CUTOFF), opening)

        steering = OwnMagnitude(self.layers or self.published_layers, self.alpha)
        branches = [opening.context(steering if self.first_token else None)]
        if self.gamma != 1:
            branches.append(opening.without_image())
        return token_by_token(opening, branches, choose, steering)
