"""Numbers as models write them."""

import re

_SMALL = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS)
}
_BELOW_HUNDRED = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)}"
_BELOW_THOUSAND = (
    rf"(?:a|{_BELOW_HUNDRED}) hundred(?: (?:and )?(?:{_BELOW_HUNDRED})\b)?|{_BELOW_HUNDRED}"
)
SPELLED = rf"\b(?:{_BELOW_THOUSAND})\b"
DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15}(?!\d))(?:\.\d+)?"
_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "dozen": 12.0, "hundred": 100.0}
QUANTITY = rf"(?:(?<![\w.]){DIGITS}|{SPELLED})(?: ?(?:{'|'.join(_SCALES)})\b)?"
# 1.200 is a thousand times more in Berlin than in Boston.
POINT_OR_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}(?!\d)"

_SCALED = re.compile(rf"(.*?) ?({'|'.join(_SCALES)})")


def quantity(text: str) -> float:
    """The value of text that matched `QUANTITY`."""
    text = text.lower()
    if scaled := _SCALED.fullmatch(text):
        return quantity(scaled[1]) * _SCALES[scaled[2]]
    if text[0].isdigit():
        return float(text.replace(",", ""))
    total = 0
    for word in re.split("[- ]", text):
        total = max(total, 1) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return float(max(total, text == "a"))


def sole_quantity(text: str) -> float | None:
    """The one number in the text, if it holds exactly one."""
    values = {quantity(found) for found in re.findall(QUANTITY, text, re.IGNORECASE)}
    return values.pop() if len(values) == 1 else None


def plain(number: float) -> str:
    return f"{number:.15g}"
