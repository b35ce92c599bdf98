"""Token sequences that share their beginnings, and with them their keys and values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askance.engine.design.options import Layers

if TYPE_CHECKING:
    from torch import Tensor

Indices = NDArray[np.int32]
NOTHING: Indices = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Steering(ABC):
    """A change to how one token attends to the image."""

    layers: Layers
    strength: float

    @abstractmethod
    def boost(self, scores: "Tensor") -> "Tensor":
        """What to add to the scores [rows, heads, queries, keys] where the key is an image's."""


class Slots:
    """Numbers the places in the key-value cache."""

    def __init__(self) -> None:
        self.count = 0
        self.free: list[int] = []

    @property
    def used(self) -> int:
        return self.count - len(self.free)

    def take(self, wanted: int) -> Indices:
        reused = [self.free.pop() for _ in range(min(wanted, len(self.free)))]
        first, self.count = self.count, self.count + wanted - len(reused)
        return np.array([*reused, *range(first, self.count)], np.int32)


@dataclass(eq=False)
class Bill:
    """The share of the model's time that some tokens took."""

    seconds: float = 0


@dataclass(eq=False)
class Root:
    """What all sequences with one beginning have in common."""

    slots: Slots
    image_places: Indices = field(default_factory=lambda: NOTHING)
    shift: int = 0
    """A text token's position minus its place. Qwen gives an image fewer positions than tokens."""


@dataclass(eq=False, slots=True)
class Span:
    """Tokens that are read in one pass. Their slots are freed with the last sequence to hold it."""

    root: Root
    parent: "Span | None"
    start: int
    tokens: Indices
    slots: Indices
    visible: Indices | None
    """The slots of the sequence up to the span's end. None once the span has been read."""
    bill: Bill
    steering: Steering | None
    watched: bool

    def __del__(self) -> None:
        self.root.slots.free += self.slots.tolist()


@dataclass(frozen=True, eq=False, slots=True)
class Context:
    """A sequence never changes, so beams share it and a rollback only returns to an older one."""

    root: Root
    bill: Bill
    last: Span | None = None
    tokens: Indices = field(default_factory=lambda: NOTHING)
    slots: Indices = field(default_factory=lambda: NOTHING)
    steered: bool = False

    def __len__(self) -> int:
        return len(self.tokens)

    def then(
        self, tokens: ArrayLike, steering: Steering | None = None, *, watched: bool = False
    ) -> "Context":
        """The sequence with more tokens. The model reads them when a prediction needs it to."""
        added = np.array(tokens, np.int32, ndmin=1)
        if not len(added):
            return self
        own = self.root.slots.take(len(added))
        slots = np.concatenate([self.slots, own])
        span = Span(
            self.root, self.last, len(self), added, own, slots, self.bill, steering, watched
        )
        steered = self.steered or steering is not None
        whole = np.concatenate([self.tokens, added])
        return Context(self.root, self.bill, span, whole, slots, steered)

    def upto(self, length: int, bill: Bill | None = None) -> "Context":
        span = self.last
        while span and span.start >= length:
            span = span.parent
        kept = self.tokens[:length], self.slots[:length]
        return Context(self.root, bill or self.bill, span, *kept, self.steered)
