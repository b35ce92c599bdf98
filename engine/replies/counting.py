"""Finds the estimate and the interval in a reply to a counting question."""

import re

from askance.engine.replies.numbers import (
    DIGITS,
    POINT_OR_THOUSANDS,
    QUANTITY,
    SPELLED,
    quantity,
    sole_quantity,
)
from askance.store.records import Interval

_PERCENTAGE = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d+)? ?(?:%|per ?cent)")
# Notations of which `QUANTITY` would take a part for the whole, as the 1 of "1 200" or "1e3".
_UNREAD_DIGITS = re.compile(
    rf"(?=\d)(?<![\d.,])(?:{POINT_OR_THOUSANDS}|\d{{1,3}}[ '_]\d{{3}}(?!\d)|(?<=^-)\d"
    r"|(?<=[√∛])\d"
    r"|[\d.,]++(?:\^|_\d|\*\*|\\,|e[+-]?\d|[MB]\b| ?m\b(?! [a-z])| ?[万千百亿億萬]))"
)
_UNREAD_WORDS = re.compile(
    rf"billion|trillion|lakh|crore|half a\b|hundred thousand"
    rf"|thousand,? (?:and )?{SPELLED}|(?:\d|{SPELLED}) (?:pairs?|couples?)\b(?! of)"
)
_BRACKETS = re.compile(r"[\[(] ?(~?\d[\d,. ~]{1,50})[\])](?: (thousand|million)\b)?")
_UNIT_IN_BRACKETS = re.compile(r"\[(\d[\d,]*) ([a-z]+), (\d[\d,]*) \2\]")
_ATTEMPTED_INTERVAL = re.compile(r"\[[^\]]{0,40}\d|\b(?:interval|CI|bound)\b\D{0,20}\d", re.I)
_CALLED_A_RANGE = re.compile(
    r"\b(?:interval|CI|range|confiden\w+|sure|estimate|prediction)\b[^.]*$", re.I
)
_GIVES_UP = re.compile(r"\b(?:cannot|can't|unable|sorry|impossible)\b", re.IGNORECASE)
_SHORT_REPLY_WORDS, _SPELLED_WORDS = 8, 5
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
# What stands around a range of ages, distances or coordinates.
_MEASURED_BEFORE = re.compile(r"\b(?:aged?|ages|box|coordinates|at):? $", re.I)
_MEASURED_AFTER = re.compile(
    r"[ -]?(?:(?:centi|kilo|milli)?met(?:er|re)|[ckm]?m|f(?:ee|oo)?t|inch(?:es)?|yard|mile|"
    r"pixel|px|year|month|minute|second|degree)s?\b",
    re.IGNORECASE,
)
_INTERVAL_LABEL = re.compile(r"\b(?:interval|CI)\b", re.IGNORECASE)
_ESTIMATE = re.compile(
    r"\b(?:prediction|estimate|answer|count|guess)(?: is)?:?\s{1,3}"
    rf"(?:about |around |approximately |roughly |~)?((?>{QUANTITY}))"
    r"(?! ?[x×*/+-] ?\d|,\d| or )",
    re.IGNORECASE,
)
_BOUND_ONLY = re.compile(
    r"\b(?:than|least|most|over|under|up to|not)\b|\d\+|\d ?[x×*/+] ?\d", re.IGNORECASE
)


def read_count(text: str) -> tuple[float | None, Interval | None]:
    text = _UNIT_IN_BRACKETS.sub(r"[\1, \3]", _PERCENTAGE.sub("", text))
    if _UNREAD_DIGITS.search(text) or _UNREAD_WORDS.search(text.lower()):
        return None, None
    found, characters = _candidates(text), list(text)
    if any(_is_a_measurement(text, *span) for _, span in found):
        return None, None
    for _, (start, end) in found:
        characters[start:end] = " " * (end - start)
    rest = "".join(characters)
    if len({interval for interval, _ in found}) > 1 and (label := _INTERVAL_LABEL.search(rest)):
        found = [(interval, span) for interval, span in found if span[0] > label.start()]
    intervals = {interval for interval, _ in found}
    interval = intervals.pop() if len(intervals) == 1 else None
    # A reply with an interval that cannot be read must not be graded as a bare number.
    if interval is None and _ATTEMPTED_INTERVAL.search(text):
        return None, None
    estimate = _estimate(rest)
    # Unless it is marked as the interval, a range that misses the estimate is about something else.
    misses = interval and estimate and not interval[0] <= estimate <= interval[1]
    if misses and not _marks_an_interval(text):
        return None, None
    return estimate, interval


def _marks_an_interval(text: str) -> bool:
    return bool("[" in text or _BOUNDS.search(text) or _CALLED_A_RANGE.search(text.rstrip(".")))


def _is_a_measurement(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 60) : start]
    is_placed = _MEASURED_BEFORE.search(before) and not _CALLED_A_RANGE.search(before)
    return bool(is_placed or _MEASURED_AFTER.match(text, end))


def _estimate(text: str) -> float | None:
    labelled = {quantity(number) for number in _ESTIMATE.findall(text)}
    if len(labelled) == 1:
        return labelled.pop()
    # In a sentence, "one" is seldom a count.
    spelled_in_prose = not re.search(r"\d", text) and len(text.split()) > _SPELLED_WORDS
    if _BOUND_ONLY.search(text) or spelled_in_prose or _GIVES_UP.search(text):
        return None
    return sole_quantity(text)


def _candidates(text: str) -> list[tuple[Interval | None, tuple[int, int]]]:
    """Each pair of the most explicit form that occurs. A reversed pair counts as unreadable."""
    # "(1,200)" is a number, but "[1,200]" may be a pair.
    bracketed = [
        (_split_pair(match[1], match[2]), match.span())
        for match in _BRACKETS.finditer(text)
        if match[0][0] == "[" or ", " in match[0]
    ]
    if any(interval for interval, _ in bracketed):
        return [(interval, span) for interval, span in bracketed if interval]
    found: list[tuple[Interval | None, tuple[int, int]]] = []
    is_short = len(text.split()) <= _SHORT_REPLY_WORDS
    for match in list(_BOUNDS.finditer(text)) or _RANGE.finditer(text):
        # In a longer reply, "rows of 5-6 birds" is a range but not the interval.
        explicit = match.re is _BOUNDS or match[0].lower().startswith(("between", "["))
        named = _CALLED_A_RANGE.search(text[max(0, match.start() - 60) : match.start()])
        if not (explicit or named or is_short):
            continue
        low, high = (end for end in match.groups() if end)
        # In "2 to 3 thousand" the scale belongs to both ends.
        scale = re.search(r"(?<=\d) ?[a-z]+$", high, re.IGNORECASE)
        if scale and low[-1].isdigit() and quantity(low + scale[0]) <= quantity(high):
            low += scale[0]
        ends = (quantity(low), quantity(high))
        found.append((ends if ends[0] <= ends[1] else None, match.span()))
    return found


def _split_pair(inside: str, scale: str | None) -> Interval | None:
    """Commas both separate and group digits, so exactly one split must make sense."""
    pairs, inside, scale = [], inside.replace("~", ""), scale or ""
    for comma in re.finditer(",", inside):
        ends = inside[: comma.start()].strip(), inside[comma.end() :].strip()
        if all(re.fullmatch(DIGITS, end) and not re.match(r"0\d", end) for end in ends):
            pairs.append((quantity(ends[0] + scale), quantity(ends[1] + scale)))
    ordered = [pair for pair in pairs if pair[0] <= pair[1]]
    return ordered[0] if len(ordered) == 1 else None
