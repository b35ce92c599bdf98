"""Yes-or-no questions about objects: POPE (Li et al., 2023), and AMBER's discriminative tasks."""

import re
from collections.abc import Mapping

from askance.engine.metrics.bootstrap import Floats, divided
from askance.engine.replies.reader import read_reply
from askance.engine.replies.refusal import may_be_refusal

_OPENING = re.compile(r"\W*(?:answer: )?(yes|no)\b(?! (?:one|idea|way|or|and)\b|[/-]\w)")
_THERE_IS_NO = re.compile(r"there (?:is|are)(?: no\b| not\b|n't)(?! (?:way|enough))")
_THERE_IS = re.compile(r"there (?:is|are) (?:an?|one|two|several|some) [^.,;]*\.?$")
_HEDGE = re.compile(r"\b(?:but|however|although|no|not|chance|possib\w+)\b")


def read_yes_no(text: str) -> str | None:
    """Yes, no, or None for a reply that says neither plainly."""
    reading = read_reply(text, "yesno")
    if reading.outcome != "answered" or may_be_refusal(reading.answer):
        return None
    answer = reading.answer.lower()
    if opening := _OPENING.match(answer):
        return opening[1]
    if _THERE_IS_NO.match(answer):
        return "no"
    return "yes" if _THERE_IS.match(answer) and not _HEDGE.search(answer) else None


def official_pope_reading(text: str) -> str:
    """POPE's own rule. Anything that it does not see as no is yes, an empty reply included."""
    words = text.partition(".")[0].replace(",", "").split(" ")
    return "no" if {"No", "no", "not"} & set(words) else "yes"


def yes_no_counts(said: str | None, label: str, positive: str) -> dict[str, int]:
    """`said` is None for a reply that earns nothing."""
    return {
        "questions": 1,
        "right": int(said == label),
        "yes": int(said == "yes"),
        "claimed": int(said == positive),
        "positive": int(label == positive),
        "found": int(said == label == positive),
    }


def yes_no_figures(total: Mapping[str, Floats]) -> dict[str, Floats]:
    return {
        "accuracy": divided(total["right"], total["questions"]),
        "precision": divided(total["found"], total["claimed"]),
        "recall": divided(total["found"], total["positive"]),
        "f1": divided(2 * total["found"], total["claimed"] + total["positive"]),
        "yes_ratio": divided(total["yes"], total["questions"]),
    }
