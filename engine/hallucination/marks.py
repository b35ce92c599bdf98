"""What a scorer finds in one reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Ruling = Literal["no mention", "present"]
"""A person's word on a mention: it does not name that object, or the object is in the image."""
Rulings = Mapping[int, Ruling]
"""By the place in the caption where the mention starts."""


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    object: str
    hallucinated: bool


@dataclass(frozen=True, slots=True)
class Marks:
    counts: dict[str, int]
    """What the benchmark's figures are sums of."""
    mentions: tuple[Mention, ...] = ()
    missed: tuple[str, ...] = ()
    """Objects in the image that the caption leaves out."""


def caption_counts(mentions: Sequence[Mention], length: int) -> dict[str, int]:
    """The counts that CHAIR and AMBER share."""
    invented = sum(mention.hallucinated for mention in mentions)
    return {
        "captions": 1,
        "hallucinating": int(invented > 0),
        "mentions": len(mentions),
        "invented": invented,
        "length": length,
    }
