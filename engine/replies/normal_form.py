"""The form in which two answers count as the same."""

import re
from functools import lru_cache

from askance.engine.replies.numbers import DIGITS, POINT_OR_THOUSANDS, SPELLED, plain, quantity
from askance.engine.replies.wrappers import unwrap

# The A of "A and B" or "A C" is an option, and no article.
_LEAD_IN = re.compile(
    r"^(?:(?:it|this|that) is |it's )?"
    r"(?:(?!a(?:,? [a-z])+\W*$)(?:an?|the) (?!and\b|or\b)(?=\w))?"
)
_NUMBER = re.compile(rf"(?<![\w.:]){DIGITS}(?![\w:])|{SPELLED}")
# Signs, decimal points, times, factorials and symbols such as + or % carry meaning, and stay.
_PUNCTUATION = re.compile(
    r"""(?<!\d)!|[?;"“”()\[\]。]|[.,](?!\d)|(?<=\D),|:(?!\d)|(?<=[^\W\d])-(?=\w)"""
)


@lru_cache(maxsize=4096)
def normal_form(answer: str) -> str:
    text = _LEAD_IN.sub("", unwrap(answer).casefold())
    text = _NUMBER.sub(_as_digits, text)
    return " ".join(_PUNCTUATION.sub(" ", text).split()) or text


def _as_digits(number: re.Match[str]) -> str:
    # Leading zeros mark a code, such as 007, and not a quantity.
    if re.match(rf"0\d|{POINT_OR_THOUSANDS}", number[0]):
        return number[0]
    return plain(quantity(number[0]))
