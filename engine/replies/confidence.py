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
_NAME = (
    r"(?:(?:with|my|the|a) ){0,2}\b(?:confidence|certainty|probability)"
    r"(?: (?:level|score|rating|measure))?"
    r"(?: (?:in|for) (?:my|the|this|that)(?: answer)?)?(?: ?\((?:%|0-100%?)\))?"
)
_WHOLE = r"(?![\w/%]|[.,]\d)"
# After a line break or in words it needs its unit: "my confidence:" may open a numbered list.
_LABELLED = (
    rf"{_NAME}(?: (?:is|of|at))? ?[:=](?: ?(?=[\d.~≈])|\s{{0,3}}(?=.{{0,30}}(?:%|cent)))"
    rf"{_IN_ANY_UNIT}{_WHOLE}"
)
# In running text a bare whole number is too easily something else.
_NAMED = (
    rf"{_NAME}(?: (?:is|of|at|as|would be|[–-]))? (?=[^.,\n]{{0,30}}(?:%|cent|\d\.\d|/|out of))"
    rf"{_IN_ANY_UNIT}{_WHOLE}(?! that)"
)
_SURE = (
    rf"(?:\b(?:I am|I'm|with) )?{_IN_PERCENT} (?:confiden(?:t|ce)|sure|certain(?:ty)?)\b"
    r"(?! interval)(?: that\b)?"
)

# In order of trust: a form is used only if none before it occurs.
_FORMS = [
    [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
    for patterns in (
        (_LABELLED, *(rf"[(\[] ?{form} ?[)\]]" for form in (_IN_PERCENT, _NAMED, _SURE))),
        (
            rf"(?:[,;|–—]|\s-|\n|[.!] ) ?{_IN_PERCENT}\.?$",
            r"(?:\(|, |\n)(?P<low>0\.\d+|1\.0+)\)?\.?$",
        ),
        (_NAMED, _SURE),
    )
]
_IN_PROSE = _FORMS[-1]
# "I can't be 100% sure" states no confidence.
_DENIED = re.compile(
    r"(?:\b(?:not|cannot|never|than|without|unable|impossible)|n't)\b[^.,;:]*$", re.I
)
# "51, 100": a number, perhaps with its unit, and then a confidence.
_AFTER_A_NUMBER = re.compile(
    r"[^,\n]*\d(?:,\d{3})*[^,\n]*(?P<span>, (?P<low>\d{1,3}(?:\.\d+)?)\.?)"
)
# "Shellfish, 1": with no number in the answer, the 1 is not part of a list.
_CERTAIN = re.compile(r"[^\d]+(?P<span>(?:, |\n)(?P<low>1))")
_ALONE = re.compile(rf"[(\[]?{_IN_ANY_UNIT}[)\]]?\.?", re.IGNORECASE)
_LEADING = re.compile(rf"{_IN_PERCENT}(?:[^\d]*$|[.\n])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Stated:
    value: float | None
    spans: tuple[tuple[int, int], ...] = ()


def find_confidence(text: str, *, percent_asked: bool) -> Stated:
    """The confidence in a reply that also holds the answer. Conflicting values give none."""
    for patterns in _FORMS:
        matches = [match for pattern in patterns for match in pattern.finditer(text)]
        if patterns is _IN_PROSE:
            matches = [
                m for m in matches if not _DENIED.search(text[max(0, m.start() - 40) : m.start()])
            ]
        if matches:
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
    if match := _ALONE.fullmatch(text) or _LEADING.match(text):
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
