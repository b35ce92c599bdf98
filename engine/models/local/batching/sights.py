"""An image as the language model reads it, and the prompts that have followed it."""

import time
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from askance.engine.decoding.context import Bill, Context, Indices, Root, Slots
from askance.engine.masking.maps import TokenMask
from askance.engine.models.failures import ModelUnavailableError

_REMEMBERED = 256


@dataclass(eq=False)
class ImageRoot(Root):
    """A beginning whose tokens are the encoder's."""

    inputs: dict[str, Tensor] = field(default_factory=dict)
    """The processor's, up to the image's last token. Dropped once they have been read."""
    mask: TokenMask | None = None


class Sight:
    """Sequences about one image. A new prompt starts from the longest beginning among them."""

    def __init__(
        self, slots: Slots, bill: Bill, head: "Head | None", mask: TokenMask | None
    ) -> None:
        self.users = 0
        self.last_used = time.monotonic()
        root = Root(slots)
        if head:
            root = ImageRoot(slots, head.image_places, inputs=head.inputs, mask=mask)
        self.opening = Context(root, bill).then(head.tokens if head else [])
        self._known = deque[Context](maxlen=_REMEMBERED)

    def prompt(self, tokens: Indices, bill: Bill) -> Context:
        """The context of these tokens. Those that nobody has asked for yet go on the bill."""
        best, shared = self.opening, len(self.opening)
        for known in self._known:
            length = min(len(known), len(tokens))
            differences = np.flatnonzero(known.tokens[:length] != tokens[:length])
            length = int(differences[0]) if len(differences) else length
            if length > shared:
                best, shared = known, length
        context = best.upto(shared, bill).then(tokens[shared:])
        if shared < len(tokens):
            self.remember(context)
        return context

    def remember(self, context: Context) -> None:
        if context.root is self.opening.root and not context.steered:
            self._known.append(context)


@dataclass(frozen=True)
class Head:
    """A prompt up to the end of its image."""

    inputs: dict[str, Tensor]
    tokens: Indices
    image_places: Indices

    @classmethod
    def cut(cls, inputs: dict[str, Tensor], tail: list[int], image_token: int) -> "Head":
        """From the processor's inputs for a whole prompt, which ends in `tail`."""
        length = inputs["input_ids"].shape[1] - len(tail)
        if inputs["input_ids"][0, length:].tolist() != tail:
            raise ModelUnavailableError(
                "This model's processor changes the text after the image, unlike its family's. "
                "Use the processor files that the model was published with."
            )
        per_token = ("input_ids", "attention_mask", "mm_token_type_ids")
        kept = {name: x[:, :length] if name in per_token else x for name, x in inputs.items()}
        tokens = kept["input_ids"][0].numpy().astype(np.int32)
        return cls(kept, tokens, np.flatnonzero(tokens == image_token).astype(np.int32))
