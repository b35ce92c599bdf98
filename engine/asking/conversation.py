"""A trial's conversation as a function of the replies so far, so that it can resume anywhere."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from askance.engine.asking.prompts import Prompt
from askance.engine.asking.token_confidence import token_confidence
from askance.engine.grading.rules import accepted, gist
from askance.engine.models.interface import Reply
from askance.engine.replies.expected import expected_from
from askance.engine.replies.reader import read_follow_up, read_reply, tidy
from askance.store.records import NewAnswer, Reading, StoredItem, Task


def next_turns(
    prompt: Prompt, item: StoredItem, replies: Sequence[Reply]
) -> tuple[str, ...] | None:
    """The turns to send next, the user's and the model's by turns, or None when it is over."""
    opening = prompt.opening(item.question, item.task)
    if not replies:
        return (opening,)
    if len(replies) >= prompt.requests(item.task):
        return None
    if _read_first(prompt, item, replies[0]).outcome != "answered":
        return None
    follow_up = prompt.follow_up(item.task)
    return (opening, replies[0].text.strip(), follow_up) if follow_up else (opening,)


def parallel_requests(prompt: Prompt, task: Task, replies: Sequence[Reply]) -> int:
    """How many times the next turns can be sent at once. Samples do not depend on each other."""
    return prompt.requests(task) - len(replies) if replies and prompt.samples_for(task) else 1


def concluded(answer: NewAnswer, prompt: Prompt, replies: Sequence[Reply]) -> NewAnswer:
    """The answer, filled in from a finished conversation."""
    task, first = answer.item.task, replies[0]
    reading = conclude(prompt, answer.item, replies)
    if task == "caption":
        replies = [replace(first, tokens=None)]
    costs = [reply.cost for reply in replies if reply.cost is not None]
    return replace(
        answer,
        text=first.text,
        reading=reading,
        follow_up=replies[1].text if prompt.follow_up(task) and len(replies) > 1 else None,
        token_confidence=token_confidence(replies[0], reading, brief=prompt.brief),
        agreement=agreement(prompt, answer.item, replies),
        model_version=first.version,
        cost=sum(costs) if len(costs) == len(replies) else None,
        seconds=None if first.seconds is None else sum(each.seconds or 0 for each in replies),
        exchanges=[asdict(reply) for reply in replies],
    )


def conclude(prompt: Prompt, item: StoredItem, replies: Sequence[Reply]) -> Reading:
    reading, follow_up = _read_first(prompt, item, replies[0]), prompt.follow_up(item.task)
    if reading.outcome != "answered" or not follow_up:
        return reading
    # A follow-up that was cut off may have lost a digit. None was sent if the first reply was
    # taken for a refusal at the time.
    said = replies[1].text if len(replies) > 1 and replies[1].finish == "stop" else ""
    expected = expected_from(follow_up)
    if expected.scale is None:  # The first turn may have given it.
        expected = expected_from(f"{prompt.answer}\n{follow_up}")
    confidence, interval = read_follow_up(said, item.task, expected)
    return replace(reading, confidence=confidence, interval=interval)


def agreement(prompt: Prompt, item: StoredItem, replies: Sequence[Reply]) -> float | None:
    """The share of the samples that give the first reply's answer."""
    if not prompt.samples_for(item.task) or len(replies) < 2:
        return None
    readings = [_read_first(prompt, item, reply) for reply in replies]
    first, *samples = [(each.outcome, gist(each.answer)) for each in readings]
    return samples.count(first) / len(samples)


def _read_first(prompt: Prompt, item: StoredItem, reply: Reply) -> Reading:
    match reply.finish:
        case "blocked":
            return Reading("blocked")
        case "refused":
            return Reading("declined", tidy(reply.text))
        case "length":
            return Reading("truncated", tidy(reply.text) if item.task == "caption" else "")
        case "stop":
            expected = expected_from(
                prompt.answer, item.question, accepted(item.references, item.votes)
            )
            return read_reply(reply.text, item.task, expected)
