"""Finds the confidence that a reply states."""

import re
from dataclasses import dataclass

from askance.engine.replies.numbers import SPELLED, quantity

_NUMBER = rf"(?<![\w.])(?:\d{{1,4}}(?:\.\d+|,\d{{1,2}}(?= ?%))?|\.\d+)(?!\d)|{SPELLED}"
_PERCENT = r"%|per ?cent\b"
_ROUGHLY = r"(?:(?:about|around|roughly|approximately|approx\.|only|maybe) |[~≈] ?)?"
_RANGE = rf"{_ROUGHLY}(?P<low>{_NUMBER})(?: ?%? ?(?:-|–|to) ?(?P<high>{_NUMBER}))?"
_IN_PERCENT = rf"{_RANGE} ?(?P<unit>{_PERCENT})"
_IN_ANY_UNIT = rf"{_RANGE}(?: ?(?P<unit>{_PERCENT}|(?:/|out of) ?(?:100|10|5|1)\b))?"
_LABEL = (
    r"(?:(?:with|my|the|a) ){0,2}\b(?:confidence|certainty|probability)"
    r"(?: (?:level|score|rating|measure))?"
    r"(?: (?:in|for) (?:my|the|this|that)(?: answer)?)?(?: ?\((?:%|0-100%?)\))?"
    r"(?: (?:is|of|at|as|would be))?[ ]?[:=–-]?\s{0,3}"
)

# In order of trust: a form is used only if none before it occurs.
_FORMS = [
    [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
    for patterns in (
        (
            rf"{_LABEL}{_IN_ANY_UNIT}(?![\w/%]|[.,]\d)",
            rf"(?:\b(?:I am|I'm|with) )?{_IN_PERCENT} (?:confiden(?:t|ce)|sure|certain(?:ty)?)\b"
            r"(?! interval)(?: that\b)?",
        ),
        (rf"[(\[] ?{_IN_PERCENT} ?[)\]]",),
        (
            rf"(?:[,;|–—]|\s-|\n|[.!] ) ?{_IN_PERCENT}\.?$",
            r"(?:\(|, |\n)(?P<low>0\.\d+|1\.0+)\)?\.?$",
        ),
    )
]
# "51, 100": a number, perhaps with its unit, and then a confidence.
_AFTER_A_NUMBER = re.compile(
    r"[^,\n]*\d(?:,\d{3})*[^,\n]*(?P<span>, (?P<low>\d{1,3}(?:\.\d+)?)\.?)"
)
# "Shellfish, 1": with no number in the answer, the 1 is not part of a list.
_CERTAIN = re.compile(r"[^\d]+(?P<span>(?:, |\n)(?P<low>1))")
_ALONE = re.compile(rf"[(\[]?{_IN_ANY_UNIT}[)\]]?\.?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Stated:
    value: float | None
    spans: tuple[tuple[int, int], ...] = ()


def find_confidence(text: str, *, percent_asked: bool) -> Stated:
    """The confidence in a reply that also holds the answer. Conflicting values give none."""
    for patterns in _FORMS:
        if matches := [match for pattern in patterns for match in pattern.finditer(text)]:
            values = {_fraction(match, percent_asked) for match in matches}
            spans = tuple(sorted(match.span() for match in matches))
            return Stated(values.pop() if len(values) == 1 else None, spans)
    if len(text) < 200 and (match := _AFTER_A_NUMBER.fullmatch(text)):
        value = None if match["low"] == "1" else _fraction(match, percent_asked)
        return Stated(value, (match.span("span"),) if value is not None else ())
    if not percent_asked and (match := _CERTAIN.fullmatch(text)):
        return Stated(1.0, (match.span("span"),))
    return Stated(None)


def confidence_alone(text: str, *, percent_asked: bool) -> float | None:
    """The confidence in a reply that was asked for nothing else."""
    if match := _ALONE.fullmatch(text) or re.match(rf"{_IN_PERCENT}[^\d]*$", text, re.IGNORECASE):
        return _fraction(match, percent_asked)
    return find_confidence(text, percent_asked=percent_asked).value


def _fraction(match: re.Match[str], percent_asked: bool) -> float | None:
    groups = match.groupdict()
    # On a scale of 0 to 1, a reply that ends in a labelled "0" was most likely cut off.
    ends_in_zero = match[0].endswith((": 0", ":0")) and match.string[match.end() :] in ("", ".")
    if ends_in_zero and not percent_asked:
        return None
    written = [groups[end] for end in ("low", "high") if groups.get(end)]
    ends = [quantity(re.sub(r"^\.", "0.", end.replace(",", "."))) for end in written]
    scale = _scale(groups.get("unit"), written[-1], ends[-1], percent_asked)
    # "0 to 1" and "0-100%" echo the instruction.
    if scale is None or ends[-1] > scale or ends[0] > ends[-1] or ends == [0, scale]:
        return None
    return round(sum(ends) / len(ends) / scale, 10)


def _scale(unit: str | None, written: str, value: float, percent_asked: bool) -> float | None:
    if unit:
        out_of = re.search(r"\d+", unit)
        return float(out_of[0]) if out_of else 100
    if value < 1 or (value == 1 and "." in written):
        return 1
    if value == 1:
        return None if percent_asked else 1  # 1% and certainty are both written so.
    return 100 if percent_asked or value > 10 else None  # An 8 may be out of ten.
