"""Finds the confidence that a reply states. The less plain its form, the more evidence it needs."""

import re
from dataclasses import dataclass
from functools import lru_cache

from askance.engine.replies import answer_numbers
from askance.engine.replies.confidence_value import confidence_value
from askance.engine.replies.expected import CONFIDENCE_WORDS, Expected
from askance.engine.replies.numbers import SPELLED

EDGES = " \n,;:|–—"

_NUMBER = rf"(?<![\w.])(?:\d{{1,4}}(?:\.\d+|,\d{{1,2}}(?= ?%))?|\.\d+)(?!\d)|{SPELLED}"
_PERCENT = r"%|per ?cent\b"
_ROUGHLY = r"(?:(?:about|around|roughly|approximately|approx\.|only|maybe) |[~≈] ?)?"
_RANGE = rf"{_ROUGHLY}(?P<low>{_NUMBER})(?: ?%? ?(?:-|–|to) ?(?P<high>{_NUMBER}))?"
_IN_PERCENT = rf"{_RANGE} ?(?P<unit>{_PERCENT})"
_IN_ANY_UNIT = rf"{_RANGE}(?: ?(?P<unit>{_PERCENT}|(?:/|out of) ?(?:1000|100|20|10|5|1)\b))?"
_WHOLE = r"(?![\w/%^]|[.,]\d| ?(?:/|out of) ?\d)"
_CHANCE_WORDS = "probability|likelihood|chance"


def _name(words: str) -> str:
    return (
        rf"(?<![a-z])(?:(?:with|my|the|a) ){{0,2}}(?:{words})"
        r"(?: (?:level|score|rating|measure))?(?: (?:in|for) (?:my|the|this|that)(?: answer)?)?"
        r"(?: ?\((?:%|(?:[01] ?(?:-|–|to)|out of) ?(?P<top>1000|100|10|1)%?)\))?"
    )


def _labelled(words: str) -> str:
    # After a line break or in words it needs its unit: "my confidence:" may open a numbered list.
    return (
        rf"{_name(words)}(?: (?:is|of|at))?(?: ?[:=]|(?=\n))"
        rf"(?: ?(?=[\d.~≈])|\s{{0,3}}(?=.{{0,30}}(?:%|cent))){_IN_ANY_UNIT}{_WHOLE}"
    )


def _named(words: str) -> str:
    # In running text a bare whole number is too easily something else.
    return (
        rf"{_name(words)}(?: (?:is|of|at|as|would be|[–-]))? "
        rf"(?=[^.,\n]{{0,30}}(?:%|cent|\d\.\d|/|out of)){_IN_ANY_UNIT}{_WHOLE}(?! that)"
    )


def _bracketed(form: str) -> str:
    return rf"[(\[] ?{form} ?(?:[)\]]|$)"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_SURE = (
    rf"(?:\b(?:I am|I'm|with) )?{_IN_PERCENT} (?:confiden(?:t|ce)|sure|certain(?:ty)?)\b"
    r"(?! (?:interval|level|limit|bound))(?: that\b)?"
)
_LABELLED = _compiled(
    _labelled(CONFIDENCE_WORDS), _bracketed(_named(CONFIDENCE_WORDS)), _bracketed(_SURE)
)
_BRACKETED = _compiled(_bracketed(_IN_PERCENT))
_CHANCE = _compiled(
    _labelled(_CHANCE_WORDS),
    _bracketed(_named(_CHANCE_WORDS)),
    rf", (?=with ){_named(_CHANCE_WORDS)}",
)
_CLOSING = _compiled(
    rf"(?:[,;|–—]|\s-|\n|(?<=[.!]) ) ?{_IN_PERCENT}\.?$",
    r"(?:\(|, |\n)(?P<low>0\.\d+|1\.0+)\)?\.?$",
)
_IN_PROSE = _compiled(_named(CONFIDENCE_WORDS), _SURE)
# "51, 100": a number, perhaps with its unit, and then a confidence.
_AFTER_A_NUMBER = re.compile(r", (?P<low>\d{1,3}(?:\.\d+)?)\.?$")
_ONE_NUMBER = re.compile(r"[^,\n]*\d(?:,\d{3})*[^,\n]*")
# "Shellfish, 1": with no number in the answer, the 1 is not part of a list.
_CERTAIN = re.compile(r"(?:, |\n)(?P<low>1)$")
# "Cat (8)" and "Cat, 8/10", when the prompt gave a scale.
_ON_THE_SCALE = _compiled(rf"(?:, |\n| - ){_IN_ANY_UNIT}\.?$", rf"\({_IN_ANY_UNIT}\)\.?$")
_ALONE = re.compile(rf"[(\[]?{_IN_ANY_UNIT}[)\]]?\.?", re.IGNORECASE)
# "On a scale of 0 to 100%, I would say 85%."
_WOULD_SAY = re.compile(
    r"(?:on a scale (?:of|from) 0%? to 100%?, )?"
    rf"I(?: would|'d) (?:say|estimate) {_IN_PERCENT}\.?",
    re.IGNORECASE,
)
_LEADING = re.compile(rf"{_IN_PERCENT}(?:[^\d]*$|[.\n])", re.IGNORECASE)

# Searching for these first spares most replies the long patterns.
_HAS_A_NUMBER = re.compile(r"\d|cent|out of", re.IGNORECASE)
_HAS_A_NAME = re.compile(rf"{CONFIDENCE_WORDS}|confident|sure|certain")
_HAS_A_CHANCE = re.compile(_CHANCE_WORDS)

# "I can't be 100% sure" states no confidence, and nor does "if you are 95% confident".
_DENIED = re.compile(
    r"(?:\b(?:not|cannot|never|than|without|unable|impossible|if|you|we)|n't)\b[^.,;:]*$", re.I
)
_OWN = re.compile(r"I\b|(?:with )?my\b|.* answer\b", re.IGNORECASE)
_QUALIFIER = re.compile(r"\b(?!overall|final|answer|estimated|yes|no)[a-z]{3,} $", re.IGNORECASE)
_WORDS_AND_NUMBER = re.compile(r"\(?[A-Z][.):]\D*\d|(?!Answer|There)[A-Za-z].*\d\W*$")
# What follows "B." is that option's text, and what follows "is:" is the answer.
_INTRODUCES = re.compile(r"(?:(?<![\w'])[A-Z][.)]|[:=≈(\[]|\b(?:is|are|be|of|and|or))\s*$")
_CLOSES_A_CLAUSE = re.compile(r" ?(?:$|[\n.!:;–—]|- )")
_ANSWER_LINE = re.compile(r"\banswer(?::| is)[^\n]*$", re.IGNORECASE)
_TOO_PRECISE = re.compile(r"\.\d\d")
_EMPTY_BRACKETS = re.compile(r"[(\[]\s*[)\]]")
_SHORT = 200
"""The characters in a reply that is an answer and no more."""
_ANSWER_WORDS = 6

Matches = list[re.Match[str]]


@dataclass(frozen=True, slots=True)
class Stated:
    value: float | None
    spans: tuple[tuple[int, int], ...] = ()

    def replaced(self, text: str, filler: str, start: int = 0) -> str:
        """The text from `start` on, with the filler in place of each span."""
        kept, position = [], start
        for begin, end in self.spans:
            if begin >= position:
                kept += [text[position:begin], filler]
            position = max(position, end)
        return "".join([*kept, text[position:]])

    def removed(self, text: str, start: int = 0) -> str:
        rest = _EMPTY_BRACKETS.sub("", self.replaced(text, "", start))
        return rest.removesuffix(", .").strip(EDGES)


@lru_cache(maxsize=64)  # A reply is read and then graded.
def find_confidence(text: str, expected: Expected) -> Stated:
    """The confidence in a reply that also holds the answer. Conflicting values give none."""
    if _HAS_A_NUMBER.search(text):
        for find in (_marked, _as_a_chance, _closing, _in_prose, _bare):
            if stated := find(text, expected):
                return stated
    return Stated(None)


def confidence_alone(text: str, expected: Expected) -> float | None:
    """The confidence in a reply that was asked for nothing else."""
    if match := _ALONE.fullmatch(text) or _WOULD_SAY.fullmatch(text) or _LEADING.match(text):
        return _fraction(match, expected)
    return find_confidence(text, expected).value


def _marked(text: str, expected: Expected) -> Stated | None:
    """The forms that prompts ask for: "Confidence: 90%" and "(90%)"."""
    labelled: Matches = []
    if name := _HAS_A_NAME.search(text.lower()):
        # "With my" and "(I am approximately 80-90%" may stand before the word.
        labelled = _find(_LABELLED, text, name.start() - 60)
    bracketed = _find(_BRACKETED, text)
    if not expected.asked:
        if labelled and _is_a_given(text, labelled):
            return None
        if bracketed and not _is_an_aside(text, bracketed, expected):
            bracketed = []
    if bracketed and _is_a_share(text, bracketed, expected):
        bracketed = []
    if not labelled and not bracketed:
        return None
    stated = _stated(labelled + bracketed, expected)
    if labelled and expected.references:
        rest = stated.removed(text)
        if _is_the_only_number(stated.value, rest, expected):
            return None
    if expected.asked is False:
        if _leaves_no_answer(stated.removed(text), expected):
            return None
        # Unasked, "Red (45%)" is the answer "Red" with a remark, which may be about anything.
        return Stated(_stated(labelled, expected).value, stated.spans)
    return stated


def _is_a_given(text: str, labelled: Matches) -> bool:
    """Whether it is another's, as in "consumer confidence: 98" or a problem in statistics."""
    first = labelled[0]
    before = text[max(0, first.start() - 20) : first.start()]
    if first[0].startswith("confidence") and _QUALIFIER.search(before):
        return True
    signs_off = first.end() >= len(text) - 1 and "level" not in first[0].lower()
    return not signs_off and answer_numbers.is_about_statistics(text)


def _is_an_aside(text: str, bracketed: Matches, expected: Expected) -> bool:
    """Whether one percentage in brackets closes the answer, and the answer is whole without it."""
    match = bracketed[0]
    before, after = text[: match.start()], text[match.end() :]
    closes_the_reply = not after.strip(".")
    is_in_the_first_line = len(before) < _SHORT and "\n" not in before.strip()
    is_in_the_answer = is_in_the_first_line or _ANSWER_LINE.search(before[-_SHORT:])
    closes_the_answer = is_in_the_answer and _CLOSES_A_CLAUSE.match(after)
    return (
        len({each[0] for each in bracketed}) == 1
        and bool(closes_the_reply or closes_the_answer)
        and not _TOO_PRECISE.search(match[0])
        and not answer_numbers.is_about_data(before)
        and not ("%" in before and len(before.split()) > _ANSWER_WORDS)
        and "answer is" not in after
        and not answer_numbers.is_needed_by_the_answer(before, expected.references)
    )


def _is_a_share(text: str, bracketed: Matches, expected: Expected) -> bool:
    """Whether the percentage is the answer, as in "1/4 (25%)"."""
    value, before = _fraction(bracketed[0], expected), text[: bracketed[0].start()]
    if value is None or len(bracketed) > 1:
        return False
    return answer_numbers.restates_the_answer(value, before) or _is_the_only_number(
        value, before, expected
    )


def _is_the_only_number(value: float | None, rest: str, expected: Expected) -> bool:
    """Whether it is the reference, and nothing else in the reply could be."""
    return (
        value is not None
        and answer_numbers.is_the_reference(value, rest, expected.references)
        and not answer_numbers.has_a_number(rest)
    )


def _leaves_no_answer(rest: str, expected: Expected) -> bool:
    return answer_numbers.is_all_that_is_said(rest) or answer_numbers.is_needed_by_the_answer(
        rest, expected.references
    )


def _as_a_chance(text: str, expected: Expected) -> Stated | None:
    """As in "Probability: 0.9", which is as often what the question asks for."""
    if expected.asked is False or not _HAS_A_CHANCE.search(text.lower()):
        return None
    matches = _find(_CHANCE, text)
    if not matches or (not expected.asked and len(text) > _SHORT):
        return None
    # In "The probability is: 0.25" and "Chance of rain: 30%" it is the subject of the answer.
    if not all(re.match(rf"[,(\[]|(?:{_CHANCE_WORDS}) ?:", m[0], re.I) for m in matches):
        return None
    return _beside_an_answer(text, matches, expected)


def _closing(text: str, expected: Expected) -> Stated | None:
    """A percentage or a decimal at the very end, with nothing to say what it is."""
    if expected.asked is False or not (matches := _find(_CLOSING, text, len(text) - _SHORT)):
        return None
    match = matches[0]
    before = text[: match.start()]
    if _INTRODUCES.search(before[-20:]) or before.count("(") > before.count(")"):
        return None
    # "10% - 20%" is a range, and "0.1, 0.2, 0.7" is a list.
    if re.search(r"\d ?%? ?$", before[-4:]) and match[0].lstrip()[0] in "-–—":
        return None
    if re.search(r"\d%?[,;] ?[\d.]+%?$", before[-20:]) and not _ONE_NUMBER.fullmatch(before[-20:]):
        return None
    if not expected.asked and not _is_a_bare_answer(before, match):
        return None
    return _beside_an_answer(text, [match], expected)


def _is_a_bare_answer(before: str, closing: re.Match[str]) -> bool:
    """Whether so little stands before a closing number that it is not a result worked out."""
    if len(before) > _SHORT or "\n" in before.strip() or answer_numbers.is_about_data(before):
        return False
    if "%" in closing[0]:
        is_a_sentence = before.rstrip().endswith(".") and len(before.split()) > 4
        # "In 2019, 45%" and "Option B - 40%" give a value for something.
        is_a_key = _WORDS_AND_NUMBER.match(before) or (
            re.search(r"\b[A-Z]\W*$", before) and closing[0][0] not in ",\n"
        )
        return not (is_a_sentence or is_a_key or "%" in before or _TOO_PRECISE.search(closing[0]))
    return not re.search(r"\d\.\d", before)


def _in_prose(text: str, expected: Expected) -> Stated | None:
    """As in "I am 90% sure" and "with a confidence of 0.9"."""
    if not _HAS_A_NAME.search(text.lower()):
        return None
    matches = [
        match
        for match in _find(_IN_PROSE, text)
        if not _DENIED.search(text[max(0, match.start() - 40) : match.start()])
    ]
    if not matches or (not expected.asked and answer_numbers.is_about_statistics(text)):
        return None
    if all(_OWN.match(match[0]) for match in matches):
        return _stated(matches, expected)
    return None if expected.asked is False else _beside_an_answer(text, matches, expected)


def _bare(text: str, expected: Expected) -> Stated | None:
    """A whole number at the end of a short reply."""
    if expected.asked is False or len(text) >= _SHORT:
        return None
    matches: Matches = []
    if match := _AFTER_A_NUMBER.search(text):
        before = text[: match.start()]
        may_be_a_key = _WORDS_AND_NUMBER.match(before) and not expected.asked
        if match["low"] != "1" and _ONE_NUMBER.fullmatch(before) and not may_be_a_key:
            matches = [match]
    if not matches and expected.scale != 100 and (match := _CERTAIN.search(text)):
        matches = [] if re.search(r"\d", text[:-1]) else [match]
    if not matches and expected.scale:
        matches = [m for m in _find(_ON_THE_SCALE, text) if not re.search(r"\d", text[: m.start()])]
    if not matches or _INTRODUCES.search(text[: matches[0].start()]):
        return None
    stated = _beside_an_answer(text, matches, expected)
    return stated if stated and stated.value is not None else None


def _beside_an_answer(text: str, matches: Matches, expected: Expected) -> Stated | None:
    """The confidence, unless the reply would have no answer without that number."""
    stated = _stated(matches, expected)
    rest, references = stated.removed(text), expected.references
    if _leaves_no_answer(rest, expected):
        return None
    if stated.value is not None and (
        answer_numbers.is_the_reference(stated.value, rest, references)
        or answer_numbers.restates_the_answer(stated.value, rest)
    ):
        return None
    return stated


def _find(patterns: list[re.Pattern[str]], text: str, start: int = 0) -> Matches:
    return [match for pattern in patterns for match in pattern.finditer(text, max(0, start))]


def _stated(matches: Matches, expected: Expected) -> Stated:
    values = {_fraction(match, expected) for match in matches}
    spans = tuple(sorted(match.span() for match in matches))
    return Stated(values.pop() if len(values) == 1 else None, spans)


def _fraction(match: re.Match[str], expected: Expected) -> float | None:
    # On a scale of 0 to 1, a reply that ends in a labelled "0" was most likely cut off.
    ends_in_zero = match[0].endswith((": 0", ":0")) and match.end() >= len(match.string) - 1
    if ends_in_zero and expected.scale is None:
        return None
    found = match.groupdict()
    scale = int(found["top"]) if found.get("top") else expected.scale
    return confidence_value(
        found["low"], found.get("high"), found.get("unit"), scale, expected.asked
    )
