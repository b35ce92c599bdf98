"""The probability of an answer's own tokens.

vLLM and SGLang also list the tokens of hidden reasoning and the end token, which are not in the
reply's text. So the tokens are first lined up with the text, and then with the answer in it.
"""

import math
import re
from collections.abc import Sequence

from askance.engine.models.interface import Reply
from askance.engine.replies.normal_form import normal_form
from askance.engine.replies.reader import tidy
from askance.engine.replies.reasoning import visible_spans, without_reasoning
from askance.store.records import Reading

Tokens = Sequence[tuple[str, float]]

_CONTROL_TOKEN = re.compile(r"<[^\s<>]+>|\[(?:EOS|e~)[\]\[]")
# Tokenisers differ in where they keep spaces, and in how they write them.
_SPACES = re.compile(r"[\s▁ĠĊ]+")
_BYTES = re.compile(r"(?:bytes:)?(?:\\x[0-9a-f]{2})+|<0x[0-9A-F]{2}>")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def token_confidence(reply: Reply, reading: Reading, *, brief: bool) -> float | None:
    """The product of the answer tokens' probabilities, or None if they cannot be told apart.

    `brief` says that the prompt asked for the answer and nothing else.
    """
    if not reply.tokens or reading.outcome != "answered":
        return None
    text = without_reasoning(reply.text).strip()
    if not (span := _answer_span(text, reading.answer, brief)):
        return None
    tokens = _visible(reply.tokens, text)
    spelled, shown = "".join(_squeezed(token) for token, _ in tokens), _squeezed(text)
    if spelled.endswith(shown):
        hidden = len(spelled) - len(shown)
        start, end = (hidden + len(_squeezed(text[:index])) for index in span)
        tokens = _between(tokens, start, end)
    elif span != (0, len(text)) or not _spell_in_bytes(tokens, text):
        return None
    return math.exp(sum(logprob for _, logprob in tokens))


def _answer_span(text: str, answer: str, brief: bool) -> tuple[int, int] | None:
    is_all_answer = brief and normal_form(text) == normal_form(answer)
    if is_all_answer and tidy(text) == text:
        return 0, len(text)
    start = text.find(answer) if answer else -1
    starts: list[int] = []
    while start >= 0 and len(starts) < 2:
        end = start + len(answer)
        # The A of "Answer: A" and the 9 of "9 (90%)" each occur once.
        if not (_joins(text, start) or _joins(text, end)):
            starts.append(start)
        start = text.find(answer, end)
    if len(starts) == 1:
        return starts[0], starts[0] + len(answer)
    return (0, len(text)) if is_all_answer or tidy(text) == answer else None


def _joins(text: str, index: int) -> bool:
    pair = text[max(0, index - 1) : index + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def _visible(tokens: Tokens, text: str) -> Tokens:
    """Without the tokens of marked reasoning, and the control tokens that the text lacks."""
    spans = iter(visible_spans("".join(token for token, _ in tokens)))
    span, position, kept = next(spans, None), 0, []
    for token, logprob in tokens:
        start, position = position, position + len(token)
        while span and span[1] <= start:
            span = next(spans, None)
        is_control = _CONTROL_TOKEN.fullmatch(token) and not _BYTES.fullmatch(token)
        is_visible = span and (position > span[0] or start >= span[0])
        if is_visible and not (is_control and token not in text):
            kept.append((token, logprob))
    return kept


def _between(tokens: Tokens, start: int, end: int) -> Tokens:
    """The tokens that spell this part of their text, counted without spaces."""
    inside, position = [], 0
    for index, (token, _) in enumerate(tokens):
        before, position = position, position + len(_squeezed(token))
        if before < end and position > start:
            inside.append(index)
    first = inside[0]
    # SentencePiece parts a number from its space, where other words carry theirs. A character
    # of several bytes may likewise begin with tokens that show nothing.
    if first and tokens[first - 1][0] in (" ", "▁"):
        first -= 1
    while first and not tokens[first - 1][0] and (first == 1 or not tokens[first][0].isascii()):
        first -= 1
    return tokens[first : inside[-1] + 1]


def _spell_in_bytes(tokens: Tokens, text: str) -> bool:
    """Whether the tokens fit the text, but for characters that are split between them."""
    spelled = _BYTES.sub("", "".join(token for token, _ in tokens))
    return (
        not text.isascii()
        and len(tokens) <= len(text.encode()) + 1
        and _NOT_ASCII.sub("", _squeezed(spelled)) == _NOT_ASCII.sub("", _squeezed(text))
    )


def _squeezed(text: str) -> str:
    return _SPACES.sub("", text)
