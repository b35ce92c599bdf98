"""Reads a reply that was made elsewhere, to a prompt that is not known."""

from dataclasses import replace

from askance.engine.grading.rules import accepted
from askance.engine.replies.expected import Expected
from askance.engine.replies.reader import read_follow_up, read_reply
from askance.store.records import Reading, Task


def read_imported(
    text: str, follow_up: str | None, task: Task, references: tuple[str, ...]
) -> Reading:
    """What the follow-up states outranks what the first reply does."""
    reading = read_reply(text, task, Expected(references=accepted(references)))
    if reading.outcome != "answered" or not follow_up:
        return reading
    confidence, interval = read_follow_up(follow_up, task)
    if confidence is None:
        confidence = reading.confidence
    return replace(reading, confidence=confidence, interval=interval or reading.interval)
