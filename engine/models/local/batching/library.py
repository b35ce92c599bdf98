"""Keeps each image's reading for as long as questions about it may come."""

import time
from dataclasses import dataclass, replace

import numpy as np

from askance.engine.decoding.context import Bill, Context, Indices, Slots, Steering
from askance.engine.decoding.interface import Distortion, Opening
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Request
from askance.engine.models.local.batching.sights import Head, Sight
from askance.engine.models.local.weights import Weights


class Library:
    def __init__(self, weights: Weights) -> None:
        self.slots = Slots()
        self._weights = weights
        self._sights: dict[tuple[object, ...], Sight] = {}

    def knows(self, request: Request) -> bool:
        return self._key(request) in self._sights

    def open(self, request: Request) -> "Prompted":
        prompter, config = self._weights.prompter, self._weights.network.config
        if (key := self._key(request)) not in self._sights:
            self._sights[key] = Sight(self.slots, Bill(), self._head(request), request.mask)
        sight, tokens = self._sights[key], self._tail(request)
        whole = np.array([*sight.opening.tokens, *tokens], np.int32)
        room = config.text_config.max_position_embeddings - len(whole)
        if room < 1:
            raise RequestError(f"The prompt is {1 - room:,} tokens too long for this model.")
        limit, random = min(request.max_tokens, room), np.random.default_rng(request.seed)
        return Prompted(
            limit, prompter.ends, random, request.sampled, self, request, whole, Bill(), [sight]
        )

    def variant(self, prompted: "Prompted", distortion: Distortion | None) -> Sight:
        """The prompt's image changed, or with none given, left out. Masks share these."""
        key = (*self._key(replace(prompted.request, mask=None)), distortion)
        if key not in self._sights:
            picture = prompted.request.picture
            head = self._head(prompted.request) if distortion else None
            if head and picture and distortion:
                for name in [name for name in head.inputs if name.endswith("pixel_values")]:
                    head.inputs[name] = distortion(head.inputs[name], int(picture.digest, 16))
            self._sights[key] = Sight(self.slots, prompted.bill, head, None)
        prompted.sights.append(self._sights[key])
        return self._sights[key]

    def drop_oldest(self, idle_for: float = 0) -> bool:
        """Whether there was an image that nobody has used for that many seconds."""
        unused = {key: sight.last_used for key, sight in self._sights.items() if not sight.users}
        oldest = min(unused, key=unused.__getitem__, default=None)
        if oldest is None or time.monotonic() - unused[oldest] < idle_for:
            return False
        del self._sights[oldest]
        return True

    @property
    def unused(self) -> int:
        return sum(not sight.users for sight in self._sights.values())

    def _tail(self, request: Request) -> list[int]:
        """The prompt's tokens after the image, which need no image processor."""
        prompter, image = self._weights.prompter, self._weights.network.config.image_token_id
        tokens = prompter.tokens(prompter.text(request))
        return tokens[tokens.index(image) + 1 :] if image in tokens else tokens

    def _head(self, request: Request) -> Head | None:
        if request.picture is None:
            return None
        prompter, image = self._weights.prompter, self._weights.network.config.image_token_id
        inputs = prompter.inputs(prompter.text(request), request.picture)
        return Head.cut(inputs, self._tail(request), image)

    def _key(self, request: Request) -> tuple[object, ...]:
        by_question = self._weights.architecture.adapter().reads_question
        picture, mask = request.picture, request.mask
        return picture and picture.digest, mask and mask.identity, by_question and request.turns


@dataclass(frozen=True)
class Prompted(Opening):
    library: Library
    request: Request
    tokens: Indices
    bill: Bill
    """For what is this reply's alone. Reading the image and the prompt serves every decoder."""
    sights: list[Sight]
    """Its own, then any that its decoder has asked for."""

    def context(self, steering: Steering | None = None) -> Context:
        return self._ending(self.sights[0].prompt(self.tokens[:-1], Bill()), self.tokens, steering)

    def distorted(self, distortion: Distortion) -> Context:
        sight = self.library.variant(self, distortion)
        return self._ending(sight.prompt(self.tokens[:-1], self.bill), self.tokens)

    def without_image(self) -> Context:
        tokens = np.delete(self.tokens, self.sights[0].opening.root.image_places)
        return self._ending(self.library.variant(self, None).prompt(tokens[:-1], self.bill), tokens)

    def _ending(
        self, shared: Context, tokens: Indices, steering: Steering | None = None
    ) -> Context:
        return replace(shared, bill=self.bill).then(tokens[-1], steering)
