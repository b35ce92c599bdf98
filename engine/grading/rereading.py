"""Reads stored answers again from their raw replies, and keeps people's work with them."""

import re
from collections import defaultdict
from dataclasses import replace

from askance.engine.asking.conversation import concluded
from askance.engine.asking.imported import read_imported
from askance.engine.asking.prompts import Prompt
from askance.engine.grading.rules import case_of
from askance.engine.models.interface import Reply
from askance.engine.replies.numbers import plain
from askance.engine.replies.refusal import is_refusal, mentions_inability
from askance.store.file import Store
from askance.store.records import Answer, Case, NewAnswer, Reading


def reread_study(store: Store) -> int:
    """Returns how many readings changed. The caller holds the transaction."""
    graded, changed = store.grades.graded_cases(), 0
    moving = defaultdict[str, list[tuple[Answer, Case]]](list)
    for before in map(store.answers.get, store.answers.ids()):
        answer = reread(store, before)
        changed += answer != before
        case = case_of(answer)
        if before.case_key in graded and (case is None or case.key != before.case_key):
            if case:
                moving[case.key].append((before, case))
            case = replace(case or Case(""), key=str(before.case_key))
        store.grades.file_under(answer.id, case)
    for key, members in moving.items():
        _move_graded(store, key, members)
    return changed


def reread(store: Store, answer: Answer) -> Answer:
    """Store what the reply now reads as. What a person corrected or marked up stays."""
    if answer.reading.outcome == "failed":
        return answer
    transcribed = _from_transcript(store, answer)
    new = transcribed or replace(answer, reading=_from_columns(answer))
    if new == answer:
        return answer
    remarks, reading = store.grades.kinds_of_remark(answer.id), answer.reading
    if "ruling" in remarks:  # Rulings point into the caption as it was read.
        return answer
    if "correction" in remarks:
        corrected = replace(new.reading, confidence=reading.confidence, interval=reading.interval)
        new = replace(new, reading=corrected)
    if not transcribed:  # It may have come from a column, and is then stored nowhere else.
        store.grades.keep_reading(answer.id, reading)
    store.answers.set_reading(new)
    return new


def _from_transcript(store: Store, answer: Answer) -> Answer | None:
    settings, exchanges = answer.setup.settings, store.answers.transcript(answer.trial)
    if not exchanges or "prompt" not in settings:
        return None
    blank = NewAnswer(answer.trial, answer.item, answer.setup, answer.condition, "", answer.reading)
    read = concluded(blank, Prompt(**settings["prompt"]), [Reply(**each) for each in exchanges])
    return replace(
        answer,
        reading=read.reading,
        token_confidence=read.token_confidence,
        agreement=read.agreement,
    )


def _from_columns(answer: Answer) -> Reading:
    """For an imported answer. What its text cannot have supplied came from a column, and stays."""
    old, said = answer.reading, f"{answer.text} {answer.follow_up or ''}"
    worded = is_refusal(old.answer) or mentions_inability(old.answer)
    if old.outcome != "answered" and not (old.outcome == "declined" and worded):
        return old
    new = read_imported(answer.text, answer.follow_up, answer.item.task, answer.item.references)
    if new.outcome == "empty":
        return old
    if old.confidence is not None and round(old.confidence, 12) not in _shares_in(said):
        new = replace(new, confidence=old.confidence)
    if old.interval and not all(plain(end) in said for end in old.interval):
        new = replace(new, interval=old.interval)
    return new


def _shares_in(text: str) -> set[float]:
    """Percentages and decimals. A plain number that equals a confidence is more likely chance."""
    percentages = re.findall(r"(?<![\d.])(\d{1,3}(?:\.\d+)?) ?%", text)
    decimals = re.findall(r"(?<![\d.])0?\.\d+", text)
    return {round(float(each) / 100, 12) for each in percentages} | set(map(float, decimals))


def _move_graded(store: Store, key: str, members: list[tuple[Answer, Case]]) -> None:
    """Take graded answers to their new case, unless that would overrule any other verdict."""
    verdicts = store.grades.verdicts_in(key) | {answer.verdict for answer, _ in members}
    if len(verdicts) > 1:
        return
    for answer, case in members:
        store.grades.file_under(answer.id, case)
    for old_key, answer_id in {str(answer.case_key): answer.id for answer, _ in members}.items():
        store.grades.follow(old_key, key, answer_id)
