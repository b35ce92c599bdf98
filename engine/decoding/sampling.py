"""A random token, in proportion to its probability."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from askance.engine.decoding.choosing import draw
from askance.engine.decoding.interface import Decoder, Decoding, Opening, Scores, token_by_token
from askance.engine.design.options import Seed


class Sampling(Decoder):
    name = "sample"
    needs_engine = False

    temperature: NonNegativeFloat = 1.0
    top_k: PositiveInt | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    seed: Seed | None = None
    """By default the study's. It is part of the trial, whose hash seeds the draws."""

    @property
    def can_sample(self) -> bool:
        return self.temperature > 0 and self.top_k != 1

    def draw(self, scores: Scores, random: np.random.Generator) -> int:
        return draw(scores, random, self.temperature, self.top_k, self.top_p)

    def decode(self, opening: Opening) -> Decoding:
        choose = partial(self.draw, random=opening.random)
        return token_by_token(opening, [opening.context()], choose)
