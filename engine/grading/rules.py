"""Grades what is certain. Anything else is left for a grader."""

import re
from collections import Counter

from askance.engine.grading.vqa_score import VQA_AGREEING, are_votes, soft_accuracy
from askance.engine.replies.normal_form import normal_form
from askance.engine.replies.reader import tidy
from askance.store.records import Case, Reading, StoredItem, Verdict, fingerprint

_YES_OR_NO = re.compile(r"(yes|no)(?:\s*$|\s*[,.!;:\n(–—]| -)", re.IGNORECASE)
_WAVERS = re.compile(r"\b(?:but|however|actually|although|maybe|unless)\b", re.IGNORECASE)
_HOW_MANY = re.compile(r"\W*how many\b", re.IGNORECASE)
_COUNT_SENTENCE = re.compile(r"(?:there (?:are|is) |i (?:see|count) )?(\d+)((?: [^\W\d]+){0,6})")
_QUALIFIES = re.compile(r"\b(?:or|to|more|less|fewer|least|half|dozen|pairs?|thousand|million)\b")


def case_of(item: StoredItem, reading: Reading) -> Case | None:
    """The case that an answer belongs to, or None if there is nothing to grade."""
    if item.task == "caption" or reading.outcome not in ("answered", "declined"):
        return None
    answer = normal_form(reading.answer)
    # No model, condition or confidence, so that one grade serves them all.
    key = fingerprint(
        *(item.source or item.id, item.question, item.task, item.references),
        *(reading.outcome, answer, reading.interval),
    )
    soft = soft_accuracy(reading.answer, item.references)
    if reading.outcome == "declined":
        return Case(key, "refusal", "declined", soft)
    if item.task == "count":
        return _counting_case(key, true_count(item), as_number(answer), reading)
    return Case(key, *_against_references(item, reading.answer), soft)


def gist(answer: str) -> str:
    """What two answers must share to agree."""
    return _yes_or_no(answer) or normal_form(answer)


def is_yes_or_no(references: tuple[str, ...]) -> bool:
    mentioned = any(reference.lower().startswith(("yes", "no")) for reference in references)
    return mentioned and {"yes", "no"} >= set(_accepted(references)) != set()


def true_count(item: StoredItem) -> float | None:
    numbers = (as_number(normal_form(reference)) for reference in _accepted(item.references))
    return next((number for number in numbers if number is not None), None)


def as_number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", text) else None


def _counting_case(
    key: str, truth: float | None, estimate: float | None, reading: Reading
) -> Case | None:
    if reading.interval is None and estimate is None:
        return Case(key)
    if truth is None:
        return None
    if reading.interval:
        low, high = reading.interval
        return Case(key, "interval", _verdict(low <= truth <= high))
    return Case(key, "number", _verdict(estimate == truth))


def _against_references(item: StoredItem, raw: str) -> tuple[str | None, Verdict | None]:
    accepted = _accepted(item.references)
    answer = normal_form(raw)
    if answer in accepted:
        return "match", "correct"
    if is_yes_or_no(item.references) and (said := _yes_or_no(raw)):
        return "yes/no", _verdict(said in accepted)
    whole_numbers = accepted and all(re.fullmatch(r"0|-?[1-9]\d*", each) for each in accepted)
    if whole_numbers and (number := _whole_number(answer, item.question)):
        return "number", _verdict(number in accepted)
    if item.references and item.final_rule == "exact":
        return "exact", "incorrect"
    # Free text that differs from the reference may still be right.
    return None, None


def _accepted(references: tuple[str, ...]) -> list[str]:
    """The references that count, commonest first."""
    votes = Counter(normal_form(reference) for reference in references)
    needed = VQA_AGREEING if are_votes(references) else 1
    return [reference for reference, count in votes.most_common() if count >= needed]


def _yes_or_no(raw: str) -> str | None:
    text = tidy(raw)
    opening = _YES_OR_NO.match(text)
    if not opening or _WAVERS.search(text):
        return None
    said = opening[1].lower()
    opposite = r"\byes\b" if said == "no" else r"\bno\s*(?:[,.!]|$)"
    return None if re.search(opposite, text, re.IGNORECASE) else said


def _whole_number(answer: str, question: str) -> str | None:
    if re.fullmatch(r"0|-?[1-9]\d*", answer):
        return answer
    if not _HOW_MANY.match(question):
        return None
    if answer == "none":
        return "0"
    sentence = _COUNT_SENTENCE.fullmatch(answer)
    return sentence[1] if sentence and not _QUALIFIES.search(sentence[2]) else None


def _verdict(right: bool) -> Verdict:
    return "correct" if right else "incorrect"
