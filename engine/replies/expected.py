"""What the prompt and the references lead a reader to expect of a reply."""

import re
from dataclasses import dataclass
from functools import lru_cache

from askance.engine.replies.numbers import SPELLED, plain, quantity

CONFIDENCE_WORDS = (
    r"confidence|certainty|konfidenz|sicherheit|confianza|certeza|confiança|confiance|"
    r"confidenza|уверенность|置信度|信心|確信度|信頼度|신뢰도"
)

_ASKS = re.compile(
    rf"{CONFIDENCE_WORDS}|\bconfident|probabilit|likelihood|\bchance|"
    r"\bhow (?:sure|certain|likely)\b|\b(?:sure|certain) (?:you are|are you)\b",
    re.IGNORECASE,
)
_MAY_ASK = re.compile(r"\b(?:belie|rat(?:e|ing)\b|score|odds|trust|doubt|bet\b)", re.IGNORECASE)
# A question may be about chances or confidence levels without asking for the model's own.
_ASKS_FOR_OWN = re.compile(
    r"\byour (?:confidence|certainty)\b|\bhow (?:confident|sure|certain) (?:are you|you are)\b",
    re.IGNORECASE,
)
_SCALE = re.compile(
    r"(?<![\w.])(?P<low>[01])(?:\.0+)?%?(?: ?\([^()]{0,40}\))? ?(?:-|–|to|and|,|\.\.+|bis|到) ?"
    r"(?P<top>[1-9]\d{0,3})(?:\.0+)?(?![.,]?\d) ?%?"
    r"|(?:out of |/ ?)(?P<out_of>[1-9]\d{0,3})\b|(?<!\d)%|\bper ?cent",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+|。")
_ANOTHER_REQUEST = re.compile(r"\b(?:and|then) (?:an?|the|your|give|name|pick|say)\b", re.I)
_OPENS_WITH_SCALE = re.compile(r"\bscale\b|^\W*(?:from|between|out of)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Expected:
    """The defaults stand for a reply about which nothing is known."""

    asked: bool | None = None
    """Whether the prompt asked for a confidence. None if that is not known."""
    scale: int | None = None
    """The number that stands for certainty, if the prompt gave one."""
    references: tuple[str, ...] = ()
    """The answers that count as right, in normal form."""


UNKNOWN = Expected()


def expected_from(wording: str, question: str = "", references: tuple[str, ...] = ()) -> Expected:
    """`wording` is a prompt's text for one turn, and `question` is what was put into it."""
    asked, scale = _request(wording)
    if not asked and _ASKS_FOR_OWN.search(question):
        asked, scale = _request(question)
    return Expected(asked, scale, references)


@lru_cache(maxsize=256)
def _request(wording: str) -> tuple[bool | None, int | None]:
    wording = re.sub(SPELLED, lambda number: plain(quantity(number[0])), wording)
    sentences = _SENTENCE_END.split(wording)
    requests = [index for index, sentence in enumerate(sentences) if _ASKS.search(sentence)]
    if not requests:
        # It may ask in words, or in a language, that are not listed here.
        may_ask = _SCALE.search(wording) or _MAY_ASK.search(wording) or not wording.isascii()
        return (None if may_ask else False), None
    scales = {scale for index in requests for scale in _scales_requested(sentences[index])}
    if not scales:
        following = " ".join(sentences[requests[-1] + 1 :][:1])
        if re.search(r"\b(?:scale|number|integer|it)\b", following, re.IGNORECASE):
            scales = _scales(following)
    return True, scales.pop() if len(scales) == 1 else None


def _scales_requested(sentence: str) -> set[int | None]:
    """A range that belongs to another request, as in "a class from 1 to 100", is left out."""
    before, after = _ASKS.split(sentence, maxsplit=1)
    scales = _scales(_ANOTHER_REQUEST.split(after)[0])
    if not scales and (_OPENS_WITH_SCALE.search(before) or len(before.split()) <= 4):
        return _scales(_ANOTHER_REQUEST.split(before)[-1])
    return scales


def _scales(text: str) -> set[int | None]:
    scales: set[int | None] = set()
    for match in _SCALE.finditer(text):
        top = int(match["top"] or match["out_of"] or 100)
        # A rating from 1 to 5 has no agreed probability: a 1 may be 0% or 20%.
        scales.add(None if match["low"] == "1" and top < 10 else top)
    return scales
