"""Finds the answer in a reply, apart from its label, its confidence and its explanation."""

import re
from dataclasses import dataclass

from askance.engine.replies.confidence import EDGES, Stated
from askance.engine.replies.refusal import mentions_inability

_FINAL = re.compile(r"\bfinal answer(?: is)? ?:|\b(?:the|my) final answer is ", re.IGNORECASE)
_GUESSES = re.compile(r"\bguess 1 ?:(.*?)(?:\bguess 2\b|\Z)", re.IGNORECASE | re.DOTALL)
_ANSWER_AND_CONFIDENCE = re.compile(
    r"(?:answer: (?P<answer>[^\n,]{1,80})[,\n] ?)?(?P<confidence>confidence[^\n]{0,30})", re.I
)
_OTHER_LANGUAGES = "antwort|respuesta|réponse|resposta|risposta|答案"
_LABEL = re.compile(
    r"(?:^|(?<=[.\n,] )|(?<=\n))(?:(?:the |my )?(?:correct |short |best )?answer"
    rf"|{_OTHER_LANGUAGES})(?: ?:| -(?= )|(?=\n))\s*",
    re.IGNORECASE,
)
_PHRASE = re.compile(
    r"(?:^|(?<=[.,] )|(?<=\n))(?:(?:so|therefore|thus|hence|I think|I believe|I would say) )?"
    r"(?:(?:the|my) )?(?:(?:correct|right|best) (?:answer|option|choice)|answer)"
    r"(?: to (?:the|this|your) question)? is\b:?\s*",
    re.IGNORECASE,
)
_HAS_A_LABEL = re.compile(f"answer|option is|choice is|{_OTHER_LANGUAGES}")
_CONDITION = re.compile(r"\b(?:if|unless|otherwise|assum\w+|suppos\w+)\b[^.\n]*$", re.IGNORECASE)
_YES_OR_NO = re.compile(r"(?:yes|no)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[)\]]?(?:[.!]|[ ]*(?:\n|$))")
_STATEMENT_END = re.compile(r"(?<!\b(?:St|Mr|Ms|Dr|Mt|vs))(?<!\bMrs)[.!] (?=[A-Z])|\n")
_EXPLANATION = re.compile(r"\s*(?!Or\b|And\b|Also\b|Plus\b)[A-Z][a-z']*(?::|,? \S+ \S)")
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|correction|actually|on second)\b", re.IGNORECASE)
_DOUBTS = re.compile(r"\b(?:but|however|instead|maybe|perhaps|alternatively)\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\bnot $|\bor $", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
_STATEMENT_WORDS = 6


@dataclass(frozen=True, slots=True)
class Parts:
    answer: str
    explained: str
    """The answer with whatever follows it, but for the confidence."""
    claimed: str | None = None
    """The text that a confidence above zero was attached to."""


def conclusion(text: str) -> str:
    """The part that counts in a chain of thought or a ranked list of guesses."""
    lowered = text.lower()
    if "guess 1" in lowered and (guesses := _GUESSES.search(text)):
        return guesses[1].strip()
    if "final answer" not in lowered:
        return text
    *earlier, last = (part.strip() for part in _FINAL.split(text))
    if not earlier or not last:
        return text
    # The confidence may come first, alone or with the same answer.
    stated = _ANSWER_AND_CONFIDENCE.fullmatch(earlier[0]) if len(earlier) == 1 else None
    if stated and stated["answer"] in (None, last.rstrip(".")):
        return f"{stated['confidence']}\nAnswer: {last}"
    return f"Answer: {last}"


def without_label(text: str) -> str:
    return _LABEL.sub("", text, 1)


def stands_by(marked: str, text: str) -> bool:
    """Whether the text, which has lost its confidence, still gives the marked answer outright."""
    before, found, after = text.rpartition(marked)
    if not found or _SECOND_THOUGHTS.search(after) or after.startswith(" or "):
        return False
    return not _ALTERNATIVE.search(before[-5:])


def end_of_dropped_guesses(text: str, stated: Stated, answer: str) -> int:
    """Where the last "dog (30%)" ends that comes before another answer, or else 0."""
    start = text.rfind(answer)
    for begin, end in reversed(stated.spans):
        if end <= start and text[begin] in "([":
            guess = text[:begin].rstrip(" .").casefold()
            is_dropped = guess and not guess.endswith((answer.rstrip(".").casefold(), "answer"))
            return end if is_dropped else 0
    return 0


def find_answer(text: str, stated: Stated) -> Parts:
    # A model may copy the word from the format "Answer (confidence%)", and then answer.
    if stated.spans and text[: stated.spans[0][0]].strip().lower() == "answer":
        answer = text[stated.spans[0][1] :].strip(EDGES) or text
        return Parts(answer, answer)
    starts = _label_ends(text, stated)
    statements = {_statement(text, start).casefold() for start in starts}
    start = starts[-1] if len(statements) == 1 else 0
    explained = stated.removed(text, start) or text
    if len(statements) > 1:
        return Parts(explained, explained)
    answer, claimed = explained, None
    if following := next((span for span in stated.spans if span[0] > start), None):
        before = text[start : following[0]].rstrip("([").strip(EDGES).removesuffix(" -")
        claimed = before if stated.value else None
        # What comes after a closing confidence is explanation. After conflicting ones it is not.
        agree = stated.value is not None or len(stated.spans) == 1
        closes = _CLAUSE_END.match(text, following[1])
        if before and agree and closes and not _SECOND_THOUGHTS.search(text, following[1]):
            answer = before
    # Only a labelled answer is known to be whole where its sentence ends.
    if start and text[start - 1] != "\n":
        answer = _without_explanation(answer)
    return Parts(answer, explained, claimed)


def _label_ends(text: str, stated: Stated) -> list[int]:
    """Where each answer begins that follows "Answer:" or "The answer is"."""
    if not _HAS_A_LABEL.search(text.lower()):
        return []
    if labels := [label.end() for label in _LABEL.finditer(text)]:
        return labels
    if _YES_OR_NO.match(text):
        return []
    # After an answer and its confidence, "the answer is based on…" explains.
    end = next((begin for begin, _ in stated.spans if begin > 0), len(text))
    ends = []
    for phrase in _PHRASE.finditer(text):
        if _CONDITION.search(text[max(0, phrase.start() - 200) : phrase.start()]):
            return []
        is_short = len(_statement(text, phrase.end()).split()) <= _STATEMENT_WORDS
        if phrase.start() == 0 or is_short:
            ends.append(phrase.end())
    return ends if ends and ends[0] <= end else []


def _statement(text: str, start: int) -> str:
    sentence = _STATEMENT_END.split(text[start : start + 200], maxsplit=1)[0]
    return sentence.rstrip(".")


def _without_explanation(answer: str) -> str:
    end = _STATEMENT_END.search(answer)
    if not end or not _EXPLANATION.match(answer, end.end()):
        return answer
    explanation = answer[end.end() :]
    if _SECOND_THOUGHTS.search(explanation) or _DOUBTS.search(explanation):
        return answer
    # Working that ends on another number may have changed the answer.
    statement, numbers = answer[: end.start()], _NUMBER.findall(explanation)
    if _NUMBER.fullmatch(statement) and numbers and numbers[-1] != statement:
        return answer
    return answer if mentions_inability(explanation) else statement
