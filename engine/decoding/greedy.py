"""The likeliest token, every time."""

from functools import partial

from askance.engine.decoding.choosing import pick
from askance.engine.decoding.interface import Decoder, Decoding, Opening, token_by_token


class Greedy(Decoder):
    name = "greedy"
    needs_engine = False

    def decode(self, opening: Opening) -> Decoding:
        return token_by_token(opening, [opening.context()], partial(pick, opening=opening))
