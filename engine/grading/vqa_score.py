"""VQA's soft accuracy (Antol et al., 2015), with the answer processing of its evaluation."""

import re
from functools import lru_cache

VQA_ANSWERS = 10
VQA_AGREEING = 3

_DIGITS = {
    word: str(value)
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
} | {"none": "0"}
_MARKS = ';/[]"{}()=+\\_-><@`,?!'
# The official table restores the apostrophes of contractions. Dropping them equates the same words.
_CONTRACTED = re.compile(r"(?<=n)'(?=t\b)|'(?=(?:ve|d|ll|re|clock)\b)|(?<=\b(?:tha|wha)t)'(?=s\b)")


def soft_accuracy(answer: str, references: tuple[str, ...]) -> float:
    """The mean of min(1, matches / 3) over the ways to leave one person out."""
    said = _processed(answer)
    matches = [_processed(reference) == said for reference in references]
    return sum(min(1, (sum(matches) - own) / VQA_AGREEING) for own in matches) / len(matches)


def look_like_votes(references: tuple[str, ...]) -> bool:
    """Where a data set does not say: ten people repeat each other, and ten synonyms do not."""
    return len(references) == VQA_ANSWERS > len(set(references))


@lru_cache(maxsize=4096)
def _processed(text: str) -> str:
    text = " ".join(text.lower().split())
    groups_digits = re.search(r"\d,\d", text)
    table = {
        ord(mark): "" if groups_digits or f"{mark} " in text or f" {mark}" in text else " "
        for mark in _MARKS
    }
    words = _CONTRACTED.sub("", re.sub(r"\.(?!\d)", "", text.translate(table))).split()
    return " ".join(_DIGITS.get(word, word) for word in words if word not in ("a", "an", "the"))
