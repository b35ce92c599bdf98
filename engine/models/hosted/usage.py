"""Reads the token counts that a server reports, and checks them against the exchange itself."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from askance.engine.images.picture import Picture
from askance.engine.models.interface import Reply
from askance.engine.models.token_estimates import Size, fewest_image_tokens, fewest_text_tokens

_STAND_IN = re.compile(r"<(\d+)x(\d+) pixels \w+>")


def reported(usage: Any, *path: str) -> int | None:
    """None if the count is absent or is no count. A bad one must not cost the reply itself."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else getattr(usage, name, None)
    is_count = isinstance(usage, int | float) and math.isfinite(usage) and usage >= 0
    return math.ceil(usage) if is_count else None


def billed_output(
    prompt: int | None, output: int | None, reasoning: int | None, total: int | None
) -> int | None:
    """OpenAI counts reasoning within the output. xAI and Gemini count it only in the total."""
    if output is None:
        return None
    if reasoning and (not total or reasoning > output):
        output += reasoning
    return max(output, total - prompt) if total and prompt else output


def stand_in(picture: Picture) -> str:
    """What a recorded request holds in place of its image."""
    return "<{}x{} pixels {}>".format(*picture.size, picture.digest)


def sent_size(sent: dict[str, Any]) -> Size | None:
    found = _STAND_IN.search(json.dumps(sent))
    return (int(found[1]), int(found[2])) if found else None


def sent_text(sent: dict[str, Any]) -> str:
    return " ".join(_texts(sent))


def is_undercounted(reply: Reply) -> bool:
    """Whether a count is lower than the request or the reply can have been."""
    if reply.input_tokens is None or reply.output_tokens is None:
        return False
    image, text = sent_size(reply.sent), sent_text(reply.sent)
    too_little_input = reply.input_tokens < fewest_image_tokens(image) + fewest_text_tokens(text)
    return too_little_input or reply.output_tokens < fewest_text_tokens(reply.text)


def _texts(value: object) -> Iterator[str]:
    """Every vendor's format has the turns under one of two names."""
    if isinstance(value, list):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name in ("text", "content") and isinstance(each, str):
                yield each
            else:
                yield from _texts(each)
