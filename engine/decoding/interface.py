"""What a decoder is, and what it may ask of the engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from askance.engine.decoding.context import Context, Steering
from askance.engine.design.options import Options

if TYPE_CHECKING:
    from torch import Tensor

Scores = NDArray[np.floating]


@dataclass(frozen=True, slots=True)
class Prediction:
    logprobs: Scores  # [vocabulary], for the token after a context
    attention: Scores | None = None
    """For a watched token, the last layer's weights over the context: the largest of any head."""


@dataclass(frozen=True, slots=True)
class Written:
    tokens: tuple[int, ...]
    """With the end token, if the reply reached one."""
    logprobs: tuple[float, ...]


class Distortion(Protocol):
    """A change to normalised pixels. Equal ones share an encoding, so it must be hashable."""

    def __call__(self, pixels: "Tensor", image_seed: int) -> "Tensor": ...


@dataclass(frozen=True)
class Opening(ABC):
    """A prompt, ready to be continued."""

    limit: int
    ends: frozenset[int]
    random: np.random.Generator
    sampled: bool
    """Whether this is one of several replies whose agreement is measured."""

    @abstractmethod
    def context(self, steering: Steering | None = None) -> Context:
        """The prompt with its image. Only its last token is steered."""

    @abstractmethod
    def distorted(self, distortion: Distortion) -> Context:
        """The prompt with a changed image, which is never masked."""

    @abstractmethod
    def without_image(self) -> Context: ...


Decoding = Generator[list[Context], list[Prediction], Written]
"""Yields contexts that end in a new token, and is sent a prediction for each."""


class Decoder(Options):
    """Its fields are its settings, and their defaults are the published ones."""

    name: ClassVar[str]
    needs_engine: ClassVar[bool] = True
    """False if transformers' own `generate` can stand in, for a model that has no adapter."""
    steers: ClassVar[bool] = False
    """Whether it changes the model, so that the model's own probabilities take another pass."""

    @property
    def can_sample(self) -> bool:
        return True

    @property
    def rows(self) -> int:
        """The most predictions that it asks for at once."""
        return 1

    @property
    def sequences(self) -> int:
        """The most tokens that it keeps for each position of the reply."""
        return self.rows

    def fitted(self, depth: int) -> Self:
        """With its layers filled in, for a language model that has `depth` of them."""
        return self

    @abstractmethod
    def decode(self, opening: Opening) -> Decoding: ...


def token_by_token(
    opening: Opening,
    branches: list[Context],
    choose: Callable[..., int],
    steering: Steering | None = None,
) -> Decoding:
    """Give every branch the token chosen from their log-probabilities. The first is steered."""
    tokens, logprobs = list[int](), list[float]()
    while True:
        predictions = yield branches
        token = choose(*(each.logprobs for each in predictions))
        tokens.append(token)
        logprobs.append(float(predictions[0].logprobs[token]))
        if token in opening.ends or len(tokens) == opening.limit:
            return Written(tuple(tokens), tuple(logprobs))
        branches = [branches[0].then(token, steering), *(b.then(token) for b in branches[1:])]
