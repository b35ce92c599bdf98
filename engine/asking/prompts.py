"""Ways of asking for an answer and a confidence."""

from dataclasses import dataclass

from askance.engine.errors import unknown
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
        return 2 if self.follow_up(task) else 1


def prompt_names() -> list[str]:
    return list(packaged_toml("prompts.toml"))


def load_prompt(name: str) -> Prompt:
    if name not in prompt_names():
        raise unknown("prompt", name, prompt_names())
    return Prompt(name, **packaged_toml("prompts.toml")[name])
