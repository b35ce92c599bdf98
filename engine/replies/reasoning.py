"""Sets aside what a model did not address to the user: its reasoning, and all after its turn."""

import re

_TAG = r"(?:\w{1,10}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad|reflection)"
_OPENS = (
    rf"<{_TAG}>|\[think\]|◁{_TAG}▷|<\|(?:begin_of_thought|start_thinking)\|>|<unused94>"
    r"|<\|channel\|> ?(?:analysis|commentary)|<\|channel>"
)
_CLOSES = (
    rf"</{_TAG}>|\[/think\]|◁/{_TAG}▷|<\|(?:end_of_thought|end_thinking)\|>|<unused95>"
    r"|<\|channel\|> ?final[^\n]{0,40}?<\|message\|>|<channel\|>"
)
_MARKER = re.compile(rf"(?=[<\[◁])(?:(?P<opens>{_OPENS})|{_CLOSES})", re.IGNORECASE)
_MARKER_CHARACTER = re.compile(r"[<◁]|\[[/A-Za-z]")
_END_OF_TURN = re.compile(
    r"<[|｜](?:eot(?:_id)?|eom_id|end_of_text|im_end|endoftext|end|return|user|end_of_turn_token"
    r"|end▁of▁sentence)[|｜]>|</s>|<eos>|<turn\|>|<end_of_\w{1,20}>",
    re.IGNORECASE,
)
# What is left of Harmony's final channel when a server drops the special tokens.
_BARE_FINAL = "assistantfinal"


def without_reasoning(text: str) -> str:
    if not _MARKER_CHARACTER.search(text) and _BARE_FINAL not in text:
        return text
    return "\n".join(text[start:end] for start, end in visible_spans(text))


def visible_spans(text: str) -> list[tuple[int, int]]:
    """The parts of the text that are the reply. Reasoning that never ends leaves nothing."""
    spans: list[tuple[int, int]] = []
    bare_final = text.rfind(_BARE_FINAL)
    start = bare_final + len(_BARE_FINAL) if bare_final >= 0 else 0
    reasoning = False
    for marker in _MARKER.finditer(text, start):
        if marker["opens"] and not reasoning:
            spans.append((start, marker.start()))
        elif not marker["opens"] and not reasoning:
            spans.clear()  # The chat template opened the reasoning, so all before this was in it.
        reasoning, start = bool(marker["opens"]), marker.end()
    if not reasoning:
        spans.append((start, len(text)))
    for index, (start, end) in enumerate(spans):
        if end_of_turn := _END_OF_TURN.search(text, start, end):
            return [*spans[:index], (start, end_of_turn.start())]
    return spans
