"""What a model's tokens cost."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rates:
    """US dollars for a million tokens."""

    input: float
    output: float

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


FREE = Rates(0, 0)


def whole_cents(dollars: float) -> float:
    """Rounded up, so that a bound is still a bound when it is printed."""
    return math.ceil(round(dollars * 100, 6)) / 100


def list_price(provider: str, model_id: str, batched: bool) -> Rates | None:
    """From the table that genai-prices ships. None if it lacks the model."""
    from genai_prices import Usage, calc_price

    # A thousand tokens, because a million would reach the dearer tier for long prompts.
    usage = Usage(input_tokens=1000, output_tokens=1000)
    context = {"processing": "batch"} if batched else None
    try:
        price = calc_price(usage, model_id, provider_id=provider, price_context=context)
    except LookupError:
        return None
    return Rates(float(price.input_price * 1000), float(price.output_price * 1000))
