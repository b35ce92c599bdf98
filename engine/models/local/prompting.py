"""From a conversation to a model's tokens, and from its tokens to a reply."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from askance.engine.decoding.interface import Written
from askance.engine.images.picture import Picture
from askance.engine.models.interface import Reply, Request
from askance.engine.models.local.families import Family
from askance.engine.models.local.logits import overflow


@dataclass(frozen=True)
class Prompter:
    processor: Any
    family: Family | None
    ends: frozenset[int]

    def text(self, request: Request) -> str:
        turns = [self._inert(turn) for turn in request.turns]
        if self.family and (worded := self.family.wording(turns)):
            return worded
        messages: list[dict[str, Any]] = [
            {"role": "assistant" if place % 2 else "user", "content": [{"type": "text", "text": t}]}
            for place, t in enumerate(turns)
        ]
        if request.picture:
            messages[0]["content"].insert(0, {"type": "image"})
        return str(self.processor.apply_chat_template(messages, add_generation_prompt=True))

    def tokens(self, text: str) -> list[int]:
        """With the image as at most one token."""
        return list(
            self.processor.tokenizer.encode(text, add_special_tokens=self._lacks_start(text))
        )

    def inputs(self, text: str, picture: Picture | None) -> dict[str, Any]:
        return dict(
            self.processor(
                text=text,
                images=[picture.to_pil()] if picture else None,
                add_special_tokens=self._lacks_start(text),
                return_tensors="pt",
                **(self.family.image_options() if self.family else {}),
            )
        )

    def spoken(self, tokens: Sequence[int]) -> str:
        return str(self.processor.tokenizer.decode(tokens, skip_special_tokens=True))

    def reply(self, request: Request, prompt_length: int, written: Written) -> Reply:
        if not all(map(math.isfinite, written.logprobs)):
            raise overflow()
        ended = written.tokens[-1] in self.ends
        said = written.tokens[:-1] if ended else written.tokens
        pieces = (self.processor.tokenizer.decode([token]) for token in said)
        return Reply(
            text=self.spoken(said),
            finish="stop" if ended else "length",
            tokens=list(zip(pieces, written.logprobs, strict=False)) if request.scored else None,
            input_tokens=prompt_length,
            output_tokens=len(written.tokens),
            sent={"turns": request.turns, "image": request.picture and request.picture.digest},
        )

    def _lacks_start(self, text: str) -> bool:
        start = self.processor.tokenizer.bos_token
        return not (start and text.startswith(start))

    @cached_property
    def _control_tokens(self) -> list[str]:
        added = self.processor.tokenizer.added_tokens_decoder.values()
        return [token.content for token in added if token.special]

    def _inert(self, text: str) -> str:
        """Break up control tokens, so that "<image>" in a question stays text."""
        if "<" in text or "[" in text:
            for token in self._control_tokens:
                text = text.replace(token, f"{token[0]} {token[1:]}")
        return text
