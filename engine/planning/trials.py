"""Trials, and the two things that they cross with conditions: subjects and arms."""

import json
from dataclasses import dataclass, field

from askance.engine.asking.prompts import Prompt
from askance.engine.decoding.interface import Decoder
from askance.engine.images.reading import ImageSource
from askance.engine.masking.settings import MaskSettings
from askance.engine.models.interface import Model
from askance.engine.planning import keys
from askance.store.records import Condition, Setup, StoredItem, Task

CAPTION_PROMPT = Prompt("caption", "stated", answer="{question}", count="{question}")


@dataclass(frozen=True, slots=True)
class Subject:
    """One source image and the questions about it."""

    source: str
    image: ImageSource
    items: list[StoredItem] = field(default_factory=list)

    @classmethod
    def stored(cls, item: StoredItem) -> "Subject":
        """Its image is in the study file already, and is never read."""
        return cls(item.source, ImageSource(item.image, bytes), [item])


@dataclass(frozen=True, slots=True, eq=False)
class Arm:
    """One way of asking one model."""

    model: Model
    prompt: Prompt
    mask: MaskSettings | None
    decoder: Decoder
    max_tokens: int
    setup: Setup

    def serves(self, task: Task) -> bool:
        # Captions have arms of their own, so that a second prompt does not ask for them again.
        return (task == "caption") == (self.prompt == CAPTION_PROMPT)


def make_arm(
    model: Model,
    prompt: Prompt,
    mask: MaskSettings | None,
    decoder: Decoder,
    max_tokens: int,
    image_size: int,
) -> Arm:
    settings = model.settings() | {
        "max_tokens": max_tokens,
        "prompt": keys.prompt_settings(prompt),
        "mask": mask and keys.mask_settings(mask),
        "decoder": keys.decoder_settings(decoder) if model.local else None,
    }
    # Small local models state 50% for nearly everything; their token probability is informative.
    by_tokens = model.local and prompt.brief and prompt.confidence == "stated"
    setup = Setup(
        id=keys.setup_id(model.name, image_size, settings),
        model=model.name,
        prompt=prompt.name,
        mask=mask.map.name if mask else "none",
        decoder=decoder.name if model.local else "default",
        confidence_source="token" if by_tokens else prompt.confidence,
        image_size=image_size,
        settings=json.loads(json.dumps(settings)),
    )
    return Arm(model, prompt, mask, decoder, max_tokens, setup)


@dataclass(frozen=True, slots=True)
class Trial:
    item: StoredItem
    condition: Condition
    arm: Arm

    @property
    def key(self) -> str:
        return keys.trial_key(self.item.id, self.condition, self.arm.setup.id)
