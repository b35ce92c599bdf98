"""Finds the estimate and the interval in a reply to a counting question."""

import re

from askance.engine.replies.numbers import DIGITS, QUANTITY, quantity, sole_quantity
from askance.store.records import Interval

_PERCENTAGE = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d+)? ?%")
_BRACKETS = re.compile(r"[\[(] ?(\d[\d,. ]{1,50}) ?[\])]")
_BOUNDS = re.compile(
    rf"lower(?: bound| limit)?\W{{0,6}}(?:is |of )?({QUANTITY})\D{{0,40}}?"
    rf"upper(?: bound| limit)?\W{{0,6}}(?:is |of )?({QUANTITY})",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"between ({QUANTITY}) and ({QUANTITY})|((?>{QUANTITY})) ?(?:-|–|—|to) ?({QUANTITY})"
    rf"|\[ ?({QUANTITY}), ({QUANTITY}) ?\]",
    re.IGNORECASE,
)
_INTERVAL_LABEL = re.compile(r"\b(?:interval|CI)\b", re.IGNORECASE)
_ESTIMATE = re.compile(
    r"\b(?:prediction|estimate|answer|count|guess)(?: is)?:?\s{1,3}"
    rf"(?:about |around |approximately |roughly |~)?({QUANTITY})",
    re.IGNORECASE,
)
_BOUND_ONLY = re.compile(r"\b(?:than|least|most|over|under|up to|not)\b|\d\+", re.IGNORECASE)


def read_count(text: str) -> tuple[float | None, Interval | None]:
    text = _PERCENTAGE.sub("", text)
    found = _candidates(text)
    for _, (start, end) in found:
        text = text[:start] + " " * (end - start) + text[end:]
    if len({interval for interval, _ in found}) > 1 and (label := _INTERVAL_LABEL.search(text)):
        found = [(interval, span) for interval, span in found if span[0] > label.start()]
    intervals = {interval for interval, _ in found}
    return _estimate(text), intervals.pop() if len(intervals) == 1 else None


def _estimate(text: str) -> float | None:
    labelled = {quantity(number) for number in _ESTIMATE.findall(text)}
    if len(labelled) == 1:
        return labelled.pop()
    return None if _BOUND_ONLY.search(text) else sole_quantity(text)


def _candidates(text: str) -> list[tuple[Interval | None, tuple[int, int]]]:
    """Each pair of the most explicit form that occurs. A reversed pair counts as unreadable."""
    bracketed = [(_split_pair(match[1]), match.span()) for match in _BRACKETS.finditer(text)]
    if any(interval for interval, _ in bracketed):
        return [(interval, span) for interval, span in bracketed if interval]
    found: list[tuple[Interval | None, tuple[int, int]]] = []
    for match in list(_BOUNDS.finditer(text)) or _RANGE.finditer(text):
        low, high = (end for end in match.groups() if end)
        # In "2 to 3 thousand" the scale belongs to both ends.
        scale = re.search(r"(?<=\d) ?[a-z]+$", high, re.IGNORECASE)
        if scale and low[-1].isdigit() and quantity(low + scale[0]) <= quantity(high):
            low += scale[0]
        ends = (quantity(low), quantity(high))
        found.append((ends if ends[0] <= ends[1] else None, match.span()))
    return found


def _split_pair(inside: str) -> Interval | None:
    """Commas both separate and group digits, so exactly one split must make sense."""
    pairs = []
    for comma in re.finditer(",", inside):
        ends = inside[: comma.start()].strip(), inside[comma.end() :].strip()
        if all(re.fullmatch(DIGITS, end) and not re.match(r"0\d", end) for end in ends):
            pairs.append((quantity(ends[0]), quantity(ends[1])))
    ordered = [pair for pair in pairs if pair[0] <= pair[1]]
    return ordered[0] if len(ordered) == 1 else None
