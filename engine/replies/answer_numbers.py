"""Tells when a number that is written like a confidence may be part of the answer."""

import math
import re

from askance.engine.replies.numbers import QUANTITY, quantity

_ANY_NUMBER = re.compile(rf"{QUANTITY}|(?<!\d)\.\d+|\bnone\b", re.IGNORECASE)
_DIGITS = re.compile(r"\d{1,15}(?:\.\d+)?")
_SHARE = re.compile(r"\d ?%|per ?cent\b|(?<![\d.])0?\.\d|\d/\d", re.IGNORECASE)
_NUMERIC = re.compile(r"\W*+\d[\d\W]*+(?:per ?cent)?")
_ENDS_IN_A_FRACTION = re.compile(r"(?<![\d.])(?:(0\.\d+)|(\d{1,6})/([1-9]\d{0,5}))\W{0,3}$")
_NOTHING_SAID = re.compile(r"\W*(?:(?:the |final )?answer(?: is)?\W*)?", re.IGNORECASE)
_STATISTICS = re.compile(
    r"\bconfidence (?:interval|limit|bound)|\b(?:significance|margin of error|null hypothesis|"
    r"sample size|standard (?:error|deviation)|[zt][- ](?:score|value)|value.at.risk)\b"
    r"|\b(?:true|population) (?:mean|average|proportion)\b|\bthe interval\b",
    re.IGNORECASE,
)
_DATA = re.compile(
    r"\b(?:percentage|proportion|share|slice|rate|majority|respondents|"
    r"(?:larg|small|high|low|bigg)est)s?\b"
)


def is_all_that_is_said(rest: str) -> bool:
    """`rest`, here and below, is the reply without the number."""
    return len(rest) < 100 and bool(_NOTHING_SAID.fullmatch(rest))


def has_a_number(rest: str) -> bool:
    return bool(_ANY_NUMBER.search(rest))


def is_the_reference(value: float, rest: str, references: tuple[str, ...]) -> bool:
    """Whether a reference holds the number, as a fraction or in percent, and the rest does not."""
    for number in _DIGITS.findall(" ".join(references)):
        is_equal = math.isclose(float(number), value) or math.isclose(float(number), value * 100)
        if is_equal and number not in ("0", "1") and number not in rest:
            return not _NUMERIC.fullmatch(rest)
    return False


def restates_the_answer(value: float, rest: str) -> bool:
    """As in "1/4 (25%)"."""
    ending = rest[-40:]
    if not (match := ("." in ending or "/" in ending) and _ENDS_IN_A_FRACTION.search(ending)):
        return False
    fraction = quantity(match[1]) if match[1] else int(match[2]) / int(match[3])
    return math.isclose(fraction, value, abs_tol=0.005)


def is_needed_by_the_answer(rest: str, references: tuple[str, ...]) -> bool:
    """Whether a reference has a share, or more numbers, that the rest of the reply lacks."""
    for reference in references:
        shares, numbers = len(_SHARE.findall(reference)), len(_DIGITS.findall(reference))
        if shares or numbers > 1 or _NUMERIC.fullmatch(reference):
            if len(_ANY_NUMBER.findall(rest)) < len(_ANY_NUMBER.findall(reference)):
                return True
            if shares > len(_SHARE.findall(rest)) and not _NUMERIC.fullmatch(rest):
                return True
    return False


def is_about_statistics(text: str) -> bool:
    """Then a confidence level is a given of the problem."""
    return bool(_STATISTICS.search(text))


def is_about_data(rest: str) -> bool:
    """Then a percentage is likely read from a chart or a table."""
    return bool(_DATA.search(rest.lower()))
