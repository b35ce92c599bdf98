"""From a raw reply to its reading.

The stages are the same for every prompt and for imported replies: set the reasoning aside, remove
wrappers, separate the answer from the confidence, and then decide whether it is a refusal.
"""

import re
from dataclasses import replace
from functools import lru_cache

from askance.engine.replies.answer import (
    Parts,
    conclusion,
    end_of_dropped_guesses,
    find_answer,
    stands_by,
    without_label,
)
from askance.engine.replies.confidence import confidence_alone, find_confidence
from askance.engine.replies.counting import read_count
from askance.engine.replies.expected import UNKNOWN, Expected
from askance.engine.replies.normal_form import normal_form
from askance.engine.replies.numbers import plain
from askance.engine.replies.reasoning import without_reasoning
from askance.engine.replies.refusal import is_refusal, may_be_refusal
from askance.engine.replies.wrappers import from_json, marked_answer, unwrap
from askance.store.records import Interval, Reading, Task


@lru_cache(maxsize=4096)
def read_reply(text: str, task: Task, expected: Expected = UNKNOWN) -> Reading:
    text, marked = (tidy(text), None) if task == "caption" else _unwrapped(text)
    if not text:
        return Reading("empty")
    if task == "caption":
        return Reading("declined" if is_refusal(text) else "answered", text)
    if task == "count":
        return _read_counting(text, marked)
    parts, confidence = _separated(conclusion(text), marked, expected)
    return _answered_or_declined(parts, confidence, expected)


def read_follow_up(
    text: str, task: Task, expected: Expected = UNKNOWN
) -> tuple[float | None, Interval | None]:
    """The confidence, or for a counting question the interval, given in a second turn."""
    text, marked = _unwrapped(text)
    text = marked or without_label(conclusion(text))
    if task != "count":
        return confidence_alone(text, replace(expected, asked=True, references=())), None
    bare_pair = re.fullmatch(r"([\d,]+, [\d,]+)\.?", text)
    return None, read_count(f"[{bare_pair[1]}]" if bare_pair else text)[1]


def substance(text: str, expected: Expected = UNKNOWN) -> str:
    """All that a reply concludes, explanation included, without its confidence."""
    text = conclusion(_unwrapped(text)[0])
    return without_label(find_confidence(text, expected).removed(text))


def without_confidence(text: str, expected: Expected = UNKNOWN) -> str:
    """The reply with what it says of its confidence blotted out, for a grader."""
    text = _unwrapped(text)[0]
    # Each of several guesses has a confidence of its own.
    if conclusion(text) != text and expected.asked is None:
        expected = replace(expected, asked=True)
    return find_confidence(text, expected).replaced(text, "░░░")


def tidy(text: str) -> str:
    """The reply without hidden reasoning, end-of-turn tokens or wrappers."""
    return unwrap(without_reasoning(text))


@lru_cache(maxsize=64)  # A reply is read and then graded.
def _unwrapped(text: str) -> tuple[str, str | None]:
    """The reply as plain text, and the part of it that was marked as the answer."""
    text = from_json(without_reasoning(text))
    return unwrap(text), marked_answer(text)


def _separated(text: str, marked: str | None, expected: Expected) -> tuple[Parts, float | None]:
    stated = find_confidence(text, expected)
    parts = find_answer(text, stated)
    if start := end_of_dropped_guesses(text, stated, marked or parts.answer):
        text = text[start:].lstrip(". \n")
        stated = find_confidence(text, expected)
        parts = find_answer(text, stated)
    if marked:
        inside = find_confidence(marked, expected)
        own, rest = find_answer(marked, inside), stated.removed(text)
        if stands_by(own.answer, rest):
            explained = f"{own.answer}\n{rest.rpartition(own.answer)[2].strip()}".strip()
            return replace(own, explained=explained), (inside if inside.spans else stated).value
    return parts, stated.value


def _answered_or_declined(parts: Parts, confidence: float | None, expected: Expected) -> Reading:
    if may_be_refusal(parts.explained):
        return Reading("answered", parts.explained)  # No rule grades it, so a person will.
    if not is_refusal(parts.explained, parts.claimed):
        return Reading("answered", parts.answer, confidence)
    if normal_form(parts.answer) in expected.references:
        return Reading("answered", parts.answer, confidence)
    if any(map(is_refusal, expected.references)):
        # It may be the reference in other words. The 0% of "I can't tell (0%)" is not about that.
        about_the_model = re.search(r"\bI\b", parts.explained)
        return Reading("answered", parts.explained, None if about_the_model else confidence)
    return Reading("declined", parts.explained)


def _read_counting(text: str, marked: str | None) -> Reading:
    concluded = conclusion(text)
    estimate, interval = read_count(without_label(concluded) if concluded != text else text)
    if marked and stands_by(marked, concluded):
        estimate, interval = _with_marked_count(marked, concluded, estimate, interval)
    if interval is None and concluded != text:
        interval = read_count(text)[1]
    if interval == (0, 0) and is_refusal(text.rpartition("[")[0]):
        return Reading("answered", text)  # Zero, or only a way to fill in the format.
    if interval is None and may_be_refusal(without_label(concluded)):
        return Reading("answered", text)
    if (
        interval is None
        and is_refusal(without_label(text))
        and not re.search(r"\d(?![\d.]* ?(?:%|percent))", text)
    ):
        return Reading("declined", text)
    return Reading("answered", text if estimate is None else plain(estimate), None, interval)


def _with_marked_count(
    marked: str, text: str, estimate: float | None, interval: Interval | None
) -> tuple[float | None, Interval | None]:
    """What is marked outranks the working before it. An interval may still follow it."""
    found = read_count(marked + text.rpartition(marked)[2])
    if found == (None, None):
        return None, interval
    return estimate if found[0] is None else found[0], found[1] or interval
