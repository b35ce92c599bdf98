"""Ways of asking for an answer and a confidence."""

from dataclasses import dataclass, replace
from typing import Any

from askance.engine.design.design import Design
from askance.engine.design.options import CALIBRATED_TASKS
from askance.engine.errors import AskanceError, unknown
from askance.engine.packaged import packaged_toml
from askance.store.records import ConfidenceSource, Task


@dataclass(frozen=True, slots=True)
class Prompt:
    name: str
    confidence: ConfidenceSource
    answer: str
    count: str
    answer_follow_up: str | None = None
    count_follow_up: str | None = None
    brief: bool = False
    """The first reply is the answer and nothing else."""
    samples: int = 0
    """Further replies, drawn at random, whose agreement with the first is the confidence."""
    reply_tokens: int = 0
    """The room that a reply needs, if that is more than a brief answer does."""

    def opening(self, question: str, task: Task) -> str:
        if task == "caption":
            return question
        return (self.count if task == "count" else self.answer).replace("{question}", question)

    def follow_up(self, task: Task) -> str | None:
        if task == "caption":
            return None
        return self.count_follow_up if task == "count" else self.answer_follow_up

    def requests(self, task: Task) -> int:
        """How many requests a trial takes at most."""
        return 1 + bool(self.follow_up(task)) + self.samples_for(task)

    def samples_for(self, task: Task) -> int:
        return self.samples if task in CALIBRATED_TASKS else 0


def prompt_names() -> list[str]:
    return list(packaged_toml("prompts.toml"))


def load_prompt(name: str, design: Design) -> Prompt:
    if template := design.templates.get(name):
        if name in (*prompt_names(), "caption", "default"):
            raise AskanceError(f"A prompt called {name!r} exists. Give your template another name.")
        texts: dict[str, Any] = template.model_dump() | {"count": template.count or template.answer}
        return Prompt(name, "stated", **texts)
    if name not in prompt_names():
        raise unknown("prompt", name, [*prompt_names(), *design.templates])
    prompt = Prompt(name, **packaged_toml("prompts.toml")[name])
    return replace(prompt, samples=design.samples) if prompt.samples and design.samples else prompt
