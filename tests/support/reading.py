"""Reads and grades a reply as a run or an import does it."""

from dataclasses import asdict

from askance.engine import Design
from askance.engine.asking.conversation import concluded
from askance.engine.asking.imported import read_imported
from askance.engine.asking.prompts import Prompt, load_prompt
from askance.engine.grading.rules import case_of
from askance.engine.grading.vqa_score import look_like_votes
from askance.engine.models.interface import Reply
from askance.store.records import Condition, NewAnswer, Reading, Setup, StoredItem

IMPORTED = "imported"


def prompt_of(name):
    if "{question}" in name:
        return Prompt("mine", "stated", answer=name, count=name)
    return load_prompt(name, Design())


def answered(replies, references="cat", prompt="paper", task="open", question="What is it?"):
    """The answer for one reply or several, each a text or a `Reply`."""
    replies = replies if isinstance(replies, list) else [replies]
    replies = [Reply(each, "stop") if isinstance(each, str) else each for each in replies]
    references = (references,) if isinstance(references, str) else tuple(references)
    votes = look_like_votes(references)
    item = StoredItem("id", "set", "", "a.png", "photo", question, task, references, votes=votes)
    prompt = prompt_of(prompt) if isinstance(prompt, str) and prompt != IMPORTED else prompt
    settings = {"imported": True} if prompt == IMPORTED else {"prompt": asdict(prompt)}
    setup = Setup("id", "model", "name", "none", "default", "stated", 640, settings)
    if prompt != IMPORTED:
        blank = NewAnswer("trial", item, setup, Condition(), "", Reading("failed"))
        return concluded(blank, prompt, replies)
    follow_up = replies[1].text if len(replies) > 1 else None
    reading = read_imported(replies[0].text, follow_up, task, references)
    return NewAnswer("trial", item, setup, Condition(), replies[0].text, reading)


def graded(*arguments, **options):
    answer = answered(*arguments, **options)
    return case_of(answer).verdict, answer.reading.confidence
