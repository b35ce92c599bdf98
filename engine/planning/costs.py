"""Estimates what requests cost."""

from dataclasses import dataclass

from askance.engine.models.interface import Model
from askance.engine.models.prices import FREE, whole_cents
from askance.engine.models.token_estimates import (
    image_tokens,
    most_image_tokens,
    most_text_tokens,
    text_tokens,
)
from askance.engine.planning.trials import Arm
from askance.store.records import StoredItem

_SHORT_REPLY_TOKENS, _LONG_REPLY_TOKENS = 60, 300


@dataclass(frozen=True, slots=True)
class Cost:
    """US dollars."""

    likely: float = 0
    """With short replies and no hidden reasoning."""
    worst: float = 0
    """If every reply used its whole token limit."""
    dearest: float = 0
    """The worst case of the dearest single request."""

    def __add__(self, other: "Cost") -> "Cost":
        dearest = max(self.dearest, other.dearest)
        return Cost(self.likely + other.likely, self.worst + other.worst, dearest)

    def __mul__(self, count: int) -> "Cost":
        return Cost(self.likely * count, self.worst * count, self.dearest if count else 0)

    @property
    def ceiling(self) -> float:
        """What a run announces and is held to. Even the shortest can ask again for a lost reply."""
        return whole_cents(self.worst + self.dearest)

    def describe(self, max_cost: float | None) -> str:
        """The user's limit takes the ceiling's place, whether it is lower or higher."""
        likely = f"about ${self.likely:,.2f}"
        if max_cost is None:
            return f"{likely}, at most ${self.ceiling:,.2f}"
        limit = f"at most ${whole_cents(max_cost):,.2f} by --max-cost"
        return f"{likely}, or ${self.ceiling:,.2f} with long replies; {limit}"


def trial_cost(arm: Arm, item: StoredItem) -> Cost:
    model, size, limit = arm.model, arm.setup.image_size, arm.max_tokens
    text = arm.prompt.opening(item.question, item.task)
    long = item.task == "caption" or arm.prompt.reply_tokens > _LONG_REPLY_TOKENS
    first = request_cost(model, size, text, limit, long=long)
    further = first
    if follow_up := arm.prompt.follow_up(item.task):
        further = request_cost(model, size, text + follow_up, limit, quotes_reply=True)
    return first + further * (arm.prompt.requests(item.task) - 1)


def request_cost(
    model: Model,
    image_size: int,
    text: str,
    max_tokens: int,
    *,
    long: bool = False,
    quotes_reply: bool = False,
) -> Cost:
    """No image has been read yet, so the likely one is a 4:3 photo and the largest a square."""
    rates, model_id = model.rates or FREE, model.choice.model_id
    likely_input = image_tokens(model_id, (image_size, image_size * 3 // 4)) + text_tokens(text)
    likely_reply = min(_LONG_REPLY_TOKENS if long else _SHORT_REPLY_TOKENS, max_tokens)
    most_input = most_image_tokens(model_id, (image_size, image_size)) + most_text_tokens(text)
    longest_reply = max_tokens + model.most_extra_tokens
    if quotes_reply:
        most_input += longest_reply
    worst = rates.cost(most_input, longest_reply)
    return Cost(rates.cost(likely_input, likely_reply), worst, worst)
