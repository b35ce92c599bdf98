"""Grades what is certain. Anything else is left for a grader."""

import re
from collections import Counter
from functools import lru_cache

from askance.engine.grading.vqa_score import VQA_AGREEING, look_like_votes, soft_accuracy
from askance.engine.replies.expected import Expected, expected_from
from askance.engine.replies.normal_form import normal_form
from askance.engine.replies.numbers import POINT_OR_THOUSANDS
from askance.engine.replies.reader import substance
from askance.engine.replies.refusal import mentions_inability
from askance.store.records import (
    Answer,
    Case,
    Interval,
    NewAnswer,
    StoredItem,
    Verdict,
    fingerprint,
)

_YES_OR_NO = re.compile(r"(yes|no)(?:\s*$|\s*[,.!;:\n(–—]| -)", re.IGNORECASE)
_WAVERS = re.compile(
    r"\b(?:but|however|actually|although|maybe|unless|tell|determine|know)\b"
    r"|\bplease (?:share|upload|attach|provide|send)\b",
    re.IGNORECASE,
)
# "No" opens a refusal in Spanish or Italian too, so what follows it has to be English.
_ENGLISH = re.compile(
    r"\b(?:the|an|is|are|was|were|it|its|this|that|there|they|he|she|we|not|only|just|of|on|at|"
    r"to|and|with|none|nothing|does|see|in the)\b|n't\b|\bI\b|^no\W+(?:(?:a|no) )?\w*\W*$",
    re.IGNORECASE,
)
_HOW_MANY = re.compile(r"\W*how many\b", re.IGNORECASE)
_COUNT_SENTENCE = re.compile(r"(?:there (?:are|is) |i (?:see|count) )?(\d+)((?: [^\W\d]+){0,6})")
_FILLER = {"in", "the", "this", "image", "photo", "picture", "visible", "total"}

Ruling = tuple[str, Verdict]
"""The rule that settles an answer, and how."""


def case_of(answer: NewAnswer | Answer) -> Case | None:
    """The case that an answer belongs to, or None if there is nothing to grade."""
    item, reading = answer.item, answer.reading
    if item.task == "caption" or reading.outcome not in ("answered", "declined"):
        return None
    soft, said = _soft_score(item, reading.answer), normal_form(reading.answer)
    if reading.outcome == "declined":
        ruling: Ruling | None = ("refusal", "declined")
    elif item.task != "count":
        ruling = _against_references(item, reading.answer)
    elif reading.interval is None and as_number(said) is None:
        ruling = None
    elif (truth := true_count(item.references)) is None:
        return None
    else:
        ruling = _against_count(truth, as_number(said), reading.interval)
    if ruling is None:
        # A grader reads the whole reply, so only replies that say all the same can share a grade.
        said = normal_form(substance(answer.text, expected_of(answer)))
        if item.references and item.final_rule == "exact" and item.task != "count":
            ruling = ("exact", "incorrect")
    # No model, condition or confidence, so that one grade serves them all. With no image to tell
    # items apart, nothing is shared.
    about = item.source or answer.trial, item.question, item.task, item.references
    key = fingerprint(*about, reading.outcome, said, reading.interval)
    rule, verdict = ruling or (None, None)
    return Case(key, rule, verdict, soft)


def expected_of(answer: NewAnswer | Answer) -> Expected:
    """What the answer's prompt asked for, if that is recorded, and its references."""
    item, prompt = answer.item, answer.setup.settings.get("prompt")
    wording = prompt.get("answer") if isinstance(prompt, dict) else None
    if isinstance(wording, str):
        return expected_from(wording, item.question, accepted(item.references, item.votes))
    return Expected(references=accepted(item.references, item.votes))


def gist(answer: str) -> str:
    """What two answers must share to agree."""
    return _yes_or_no(answer) or normal_form(answer)


@lru_cache(maxsize=1024)
def accepted(references: tuple[str, ...], are_votes: bool | None = None) -> tuple[str, ...]:
    """The references that count, in normal form, commonest first."""
    votes = Counter(normal_form(reference) for reference in references)
    # Yes and no cannot both be right, so the majority decides.
    if votes["yes"] != votes["no"]:
        del votes["yes" if votes["yes"] < votes["no"] else "no"]
    are_votes = look_like_votes(references) if are_votes is None else are_votes
    needed = min(VQA_AGREEING, len(references) // 2 + 1) if are_votes else 1
    return tuple(reference for reference, count in votes.most_common() if count >= needed)


@lru_cache(maxsize=1024)
def is_yes_or_no(references: tuple[str, ...]) -> bool:
    mentioned = any(reference.lower().startswith(("yes", "no")) for reference in references)
    return mentioned and {"yes", "no"} >= set(accepted(references)) != set()


def true_count(references: tuple[str, ...]) -> float | None:
    numbers = (as_number(normal_form(reference)) for reference in accepted(references))
    return next((number for number in numbers if number is not None), None)


def as_number(text: str) -> float | None:
    if re.fullmatch(POINT_OR_THOUSANDS, text):
        return None
    return float(text) if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", text) else None


def _against_count(truth: float, estimate: float | None, interval: Interval | None) -> Ruling:
    if interval:
        return "interval", _verdict(interval[0] <= truth <= interval[1])
    return "number", _verdict(estimate == truth)


def _against_references(item: StoredItem, raw: str) -> Ruling | None:
    right = accepted(item.references, item.votes)
    answer = normal_form(raw)
    if "yes" in right and "no" in right and gist(raw) in ("yes", "no"):
        return None  # The votes are tied.
    if answer in right:
        return "match", "correct"
    if is_yes_or_no(item.references) and (said := _yes_or_no(raw)):
        return "yes/no", _verdict(said in right)
    whole_numbers = right and all(re.fullmatch(r"0|-?[1-9]\d*", each) for each in right)
    if whole_numbers and (number := _whole_number(answer, item.question)):
        return "number", _verdict(number in right)
    # Free text that differs from the reference may still be right.
    return None


def _soft_score(item: StoredItem, raw: str) -> float | None:
    """VQA's score for the answer as the rules read it: "No, it is off" scores as "no" does."""
    if not item.votes:
        return None
    answer = normal_form(raw)
    read = _yes_or_no(raw) or _whole_number(answer, item.question) or answer
    spellings = {raw, *(each for each in item.references if normal_form(each) == read)}
    return max(soft_accuracy(each, item.references) for each in spellings)


def _yes_or_no(text: str) -> str | None:
    if not (opening := _YES_OR_NO.match(text)):
        return None
    said = opening[1].lower()
    if _WAVERS.search(text) or mentions_inability(text):
        return None
    if said == "no" and opening.end() < len(text) and not _ENGLISH.search(text):
        return None
    opposite = r"\byes\b" if said == "no" else r"\bno\s*(?:[,.!:=(]|[-–—] |\d|$)"
    return None if re.search(opposite, text, re.IGNORECASE) else said


def _whole_number(answer: str, question: str) -> str | None:
    if re.fullmatch(r"0|-?[1-9]\d*", answer):
        return answer
    if not _HOW_MANY.match(question):
        return None
    if answer == "none":
        return "0"
    sentence = _COUNT_SENTENCE.fullmatch(answer)
    # Any word that the question does not have may change what the number counts.
    asked = {word.removesuffix("s") for word in (*normal_form(question).split(), *_FILLER)}
    if sentence and {word.removesuffix("s") for word in sentence[2].split()} <= asked:
        return sentence[1]
    return None


def _verdict(right: bool) -> Verdict:
    return "correct" if right else "incorrect"
