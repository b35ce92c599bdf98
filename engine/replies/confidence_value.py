"""From a confidence as it was written to a fraction."""

import re
from functools import lru_cache

from askance.engine.replies.numbers import quantity


@lru_cache(maxsize=1024)
def confidence_value(
    low: str, high: str | None, unit: str | None, asked_scale: int | None, asked: bool | None
) -> float | None:
    """The number, or the middle of the range. None if its scale is in doubt or it is off it."""
    written = [low, high] if high else [low]
    ends = [quantity(re.sub(r"^\.", "0.", end.replace(",", "."))) for end in written]
    if unit:
        out_of = re.search(r"\d+", unit)
        scale: int | None = int(out_of[0]) if out_of else 100
    else:
        scale = _scale(written[-1], ends[-1], asked_scale, asked)
    # "0 to 1" and "0-100%" echo the instruction.
    if scale is None or ends[-1] > scale or ends[0] > ends[-1] or ends == [0, scale]:
        return None
    return round(sum(ends) / len(ends) / scale, 10)


def _scale(written: str, value: float, asked_scale: int | None, asked: bool | None) -> int | None:
    """The scale of a number that has no unit."""
    is_a_fraction = 0 < value < 1 or (value == 1 and "." in written)
    if asked_scale not in (None, 1, 100):
        return None if is_a_fraction else asked_scale
    if is_a_fraction or value == 0:
        return 1
    if value == 1:  # Certainty, 1% and the lowest rating are all written so.
        return 1 if asked_scale == 1 or asked is None else None
    # An 8 may be out of ten. A prompt whose scale was not understood may also ask for 0 to 20.
    doubtful_up_to = 20 if asked else 10
    return 100 if asked_scale == 100 or value > doubtful_up_to else None
