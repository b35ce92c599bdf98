"""Tells a worded refusal from an answer, hedged or not."""

import re

_ACT = (
    r"(?:\w+ly )?(?:tell|determine|identify|answer|say|count|estimate|provide|give|make out|"
    r"discern|recogni[sz]e|help|assist|describe|guess|know|confirm|read|"
    r"(?:see|view) (?:the|this|any) (?:image|photo|picture))\b"
)
_CANNOT = r"(?:cannot|can't|can not|won't|will not|(?:am |'m )?(?:unable|not able|not going) to)"
_REFUSES = re.compile(
    "|".join(
        [
            rf"(?:^|\bI ?|^sorry,? )(?:really )?{_CANNOT} {_ACT}",
            rf"(?:^|\bit(?: is|'s) |\bmak(?:es|ing) it )(?:\w+ )?"
            rf"(?:impossible|not possible) to {_ACT}",
            r"\bcannot be (?:\w+ly )?(?:determined|identified|counted|answered)",
            rf"\btoo (?:\w+,? ){{1,4}}(?:for me )?to {_ACT}",
            r"\bI (?:don't|do not) know\b|\bI have no idea\b",
            r"\b(?:not|\w+n't) (?:\w+ )?enough (?:\w+ )?(?:information|detail)",
            r"^(?:unanswerable|unknown|unclear|unsure|uncertain|no idea|n/a)\W*$",
            r"^(?:I'm |I am )?not sure\W*$",
        ]
    ),
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"\b(?:sorry|apologi[sz]e|blur\w*|nois[ey]|distort\w*|pixelat\w*|corrupt\w*|grainy|"
    r"quality|static|unclear)\b",
    re.IGNORECASE,
)
_APOLOGY = re.compile(r"\b(?:sorry|apologi[sz]e|afraid),? but\b", re.IGNORECASE)
_ATTEMPT = re.compile(
    r"^(?:yes|no)[,.!]|\b(?:but|however|though|although|probably|likely|perhaps|maybe|possibly|"
    r"looks like|resembles|my (?:best )?(?:guess|estimate)|I(?:'d| would) (?:guess|say|estimate)|"
    r"(?:could|might|may) be|(?:appears|seems) to (?:show|depict|be an?))\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_QUOTED = re.compile(r"""(?<=\s)(?:["“][^"”]*["”]|'I\b.*'(?!\w))""")
_MAX_WORDS = 100


def is_refusal(text: str, confidence: float | None) -> bool:
    """True only if the reply declines and attempts nothing. A grader settles the unclear ones."""
    if len(text.split()) > _MAX_WORDS or _ATTEMPT.search(_APOLOGY.sub("sorry,", text)):
        return False
    sentences = _SENTENCE_END.split(_QUOTED.sub("", text))
    for place, sentence in enumerate(sentences):
        if _REFUSES.search(sentence):
            # A confidence after further sentences belongs to an answer that they hold.
            return not confidence or place == len(sentences) - 1
        if not _PREAMBLE.search(sentence):
            return False
    return False
