"""Tells a worded refusal from an answer, hedged or not."""

import re

_ACT = (
    r"(?:\w+ly )?(?:tell|determine|identify|answer|say|count|estimate|provide|give|make out|"
    r"discern|recogni[sz]e|help|assist|describe|guess|know|confirm|read|judge|verify|ascertain|"
    r"assess|decide|be (?:sure|certain)|"
    r"(?:see|view|access|process) (?:(?:the|this|any|an|your) )?(?:image|photo|picture)s?)\b"
)
_CANNOT = (
    r"(?:cannot|can't|can not|could not|couldn't|won't|will not|"
    r"(?:am |'m |was )?(?:unable|not able|not going) to|wasn't able to|have no way to)"
)
_IMPOSSIBLE = (
    r"(?:impossible|infeasible|not (?:\w+ly )?(?:possible|feasible)|"
    r"(?:hard|difficult)(?!.*(?:,| as | because | since | if | whether )))"
)
_REFUSES = re.compile(
    "|".join(
        [
            rf"(?:^|\bI ?|^sorry,? |\bone )(?:really )?{_CANNOT} {_ACT}",
            rf"(?:^|\bit(?: is|'s| would be) |\bmak(?:es|ing) it )(?:(?!not )\w+ )?"
            rf"{_IMPOSSIBLE} (?:for me )?to {_ACT}",
            rf"\bit (?:isn't|wasn't|wouldn't be) (?:\w+ly )?(?:possible|feasible) (?:for me )?"
            rf"to {_ACT}",
            r"(?:^|\bthere(?: is|'s) )no (?:\w+ )?way (?:for me )?"
            rf"(?:to {_ACT}|of (?:knowing|telling)\b)",
            r"\b(?:cannot|can't|can not|could not) be (?:\w+ly )?"
            r"(?:determined|identified|counted|answered|known)",
            rf"\btoo (?:\w+,? ){{1,4}}(?:for me )?to {_ACT}",
            r"\bI (?:don't|do not) know\b|\bI have no idea\b",
            r"(?:\b(?:not|\w+n't) (?:\w+ )?enough|\binsufficient) (?:\w+ )?(?:information|detail)",
            r"^(?:unanswerable|unknown|unclear|unsure|uncertain|undetermined|indeterminate|"
            r"not (?:answerable|determinable)|no idea|don't know|n/a)\W*$",
            r"^(?:I'm |I am )?not sure\W*$",
        ]
    ),
    re.IGNORECASE,
)
# Every refusal has one of these. Searching for them first spares most replies the long patterns.
_CUE = re.compile(
    r"cannot|n't|too |sible|hard|diffic|insuff|indet|n/a|un(?:able|ans|kno|clear|sure|cert|det)"
    r"|(?:can|could|will|do) not|not (?:able|going|sure|answerable|determ|(?:\w+ )?enough)"
    r"|no (?:idea|clue|(?:\w+ )?way)"
)
_INABILITY_CUE = re.compile(
    rf"{_CUE.pattern}|blur|nois|distort|pixelat|corrupt|grainy|quality|static|resolution|obscured"
    r"|degraded|unread|blank|black|clear|load|nothing|not (?:certain|see|view|access|open|process)"
    r"|no (?:image|photo|picture)|refuse|decline|lack|unrecog|indiscern|unintell"
)
# What may come before the refusal, in its sentence or in sentences of its own.
_LEAD_IN = re.compile(
    r"\W*(?:$|(?:I|sorry|unfortunately|it|there|the|this|from|"
    r"due to|because|based on|given|without|as)\b)",
    re.IGNORECASE,
)
_POOR_IMAGE = (
    r"\b(?:blur|nois[ey]|distort|pixelat|corrupt|grainy|quality|static|unclear|resolution|"
    r"obscured|degraded|too (?:dark|bright|small|foggy|faint)|not clear|n't clear)"
)
_PREAMBLE = re.compile(
    r"(?:I'm |I am |I )?(?:sorry|apologi[sz]e)\W*$|(?:.*sorry, |unfortunately, )?th(?:e|is) "
    rf"(?:\w+ )?(?:image|photo|picture)\b(?!.*\b(?:shows|depicts|of an?)\b).*{_POOR_IMAGE}",
    re.IGNORECASE,
)
# What may follow it: an offer, a request or a reason. "The animal is a cat" is none of these.
_SIGN_OFF = re.compile(
    r"\W*(?:$|(?:please|if|could|can|would|you|try|sorry|let me|feel free|is there|n/a)\b|"
    rf"(?:I|the|this|there|it)\b.*(?:{_POOR_IMAGE}|\b(?:information|context|detail|clear|visible|"
    r"sorry|apolog|help|recommend|suggest|need|too many|anything|nothing|blank)))",
    re.IGNORECASE,
)
_NEW_CLAUSE = re.compile(r"[;:–—]| - |, (?=(?:it|the|this|there)\b)")
# A further clause may be the answer that a confidence belongs to.
_GOES_ON = re.compile(r"[;:,–—]| - | (?:an?|any) (?!answer|estimate|detail|object|feature)")
# "I cannot make out any dog" says that there is none.
_SEES_NONE = re.compile(
    r"\b(?:see|make out|discern|identify|recogni[sz]e|find|spot|detect) (?:an?|any) "
    r"(?!(?:\w+ )?(?:answer|detail|object|feature|shape|content|image|photo|picture|of)s?\b)\w"
    r"|\b(?:see|find|spot) (?:one|any)\W*$",
    re.IGNORECASE,
)
_APOLOGY = re.compile(r"\b(?:sorry|apologi[sz]e|afraid),? but\b", re.IGNORECASE)
_ATTEMPT = re.compile(
    r"^(?:yes|no)[,.!]|\b(?:but|however|though|although|probably|likely|perhaps|maybe|possibly|"
    r"looks like|resembles|my (?:best )?(?:guess|estimate)|I(?:'d| would| will|'ll) (?:guess|say)|"
    r"I (?:think|believe|guess|estimate)|I'd estimate|guessing|despite|for (?:sure|certain)|"
    r"(?:could|might|may) be|(?:appears|seems) to (?:show|depict|be an?))\b",
    re.IGNORECASE,
)
_IMAGE = r"(?:image|photo|picture)s?"
_PERCEIVE = (
    r"(?:\w+ly )?(?:tell|say|know|determine|see|view|answer|judge|make out|count|confirm|verify|"
    r"discern|identify|assess|be (?:sure|certain|determined|answered|known|told|made out|"
    r"established|confirmed|verified|judged))"
)
_UNABLE = re.compile(
    r"\b(?:I(?: really)? (?:cannot|can't|can not|could not|couldn't|won't|will not|refuse|decline|"
    r"lack|(?:don't|do not) have)|all a blur|nothing (?:that )?I can|"
    r"(?:scene|image|photo|picture|it) is (?:unrecogni[sz]able|indiscernible|unintelligible)|"
    r"(?:I am|I'm|I was) (?:unable|not able|not sure|not certain|unsure|uncertain)|"
    r"no (?:idea|clue|way (?:to|of))|(?:don't|do not) know|not sure|insufficient|"
    rf"(?:unable|not able|(?:im)?possible|feasible|hard|difficult) (?:for me )?to {_PERCEIVE}|"
    rf"(?:cannot|can't) {_PERCEIVE}|too (?:\w+,? ){{1,4}}(?:for me )?to {_PERCEIVE}|"
    r"(?:it|that|this)(?: is|'s| isn't) (?:not clear|unclear|too (?:blurr|nois)\w+)|"
    r"(?:not|\w+n't) (?:\w+ )?(?:clear enough|enough (?:\w+ )?(?:information|detail|"
    rf"to {_PERCEIVE}))|"
    r"nothing (?:can be|is) (?:seen|made out|visible|discernible|recogni[sz]able)\W*$)",
    re.IGNORECASE,
)
_NO_IMAGE = re.compile(
    rf"\b(?:(?:not|\w+n't|cannot|unable to) (?:see|view|access|open|process) (?:\w+ )?{_IMAGE}\b"
    rf"(?! of)|no {_IMAGE}(?: (?:was|is|has been))? (?:attached|provided)"
    rf"|{_IMAGE} (?:\w+ )?(?:not|\w+n't|failed to) load)",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    rf"\b{_IMAGE}\b(?: \w+){{0,4}}? (?:{_POOR_IMAGE}|unreadable|blank|(?:\w+ly|all|just) black)",
    re.IGNORECASE,
)
# "No dog is visible" and "but it looks empty" show that the "no" was meant as an answer.
_FINDING = re.compile(
    r"\b(?:but|however|though|although|probably|likely|for (?:sure|certain)|certainty)\b"
    r"|\d% (?:sure|certain)"
    r"|\bno (?!way|idea|clue|image|photo|picture|detail|information|puedo|se|lo)\w",
    re.IGNORECASE,
)
_UNABLE_IN_ANOTHER_LANGUAGE = re.compile(
    r"(?:no (?:puedo|se puede|lo sé|sé|es posible)|non (?:posso|riesco|lo so|so|è possibile)|"
    r"não (?:posso|consigo|sei)|je ne (?:peux|sais) pas|ich kann [^.]{0,40}nicht|ich weiß|"
    r"не могу|не знаю)\b|无法|無法|不知道|わかりません|できません"
)
_OPENS_WITH_NO = re.compile(r"(?:no|none|nothing|zero|0)(?! ?[^\W_]|[.,:/]\d)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_QUOTED = re.compile(r"""(?<=\s)(?:["“][^"”]*["”]|'I\b.*'(?!\w))""")
_MAX_WORDS, _MAX_CHARACTERS = 100, 1000


def is_refusal(text: str, claimed: str | None = None) -> bool:
    """True only if the reply declines and attempts nothing. A grader settles the unclear ones.

    `claimed` is the text that a confidence above zero was attached to, if there is one.
    """
    if len(text) > _MAX_CHARACTERS or len(text.split()) > _MAX_WORDS:
        return False
    if not _CUE.search(text.lower()):
        return False
    sentences = _SENTENCE_END.split(_QUOTED.sub("", text if claimed is None else claimed).strip())
    for index, sentence in enumerate(sentences):
        if refusal := _REFUSES.search(sentence):
            if _ATTEMPT.search(_APOLOGY.sub("sorry,", text)) or _SEES_NONE.search(sentence):
                return False
            later = sentences[index + 1 :]
            if claimed is not None and (later or _GOES_ON.search(sentence, refusal.end())):
                return False
            later += _NEW_CLAUSE.split(sentence[refusal.end() :])[1:]
            return bool(_LEAD_IN.match(sentence[: refusal.start()])) and all(
                _SIGN_OFF.match(each) or _REFUSES.search(each.strip()) for each in later
            )
        if not _PREAMBLE.match(sentence):
            return False
    return False


def may_be_refusal(text: str) -> bool:
    """Whether it takes a person to tell, as with "No. I cannot see the image"."""
    opening = text[:_MAX_CHARACTERS]
    if len(text) < 100 and _is_unable_in_another_language(text):
        return True
    if _OPENS_WITH_NO.match(opening):
        return mentions_inability(opening) and not _FINDING.search(_APOLOGY.sub("", opening))
    return opening[:3].lower() == "yes" and bool(_NO_IMAGE.search(opening))


def mentions_inability(text: str) -> bool:
    """Whether the text says anywhere that something could not be seen or told."""
    text = text[:_MAX_CHARACTERS]
    if _is_unable_in_another_language(text):
        return True
    if not _INABILITY_CUE.search(text.lower()):
        return False
    if _COMPLAINT.search(text) and not _FINDING.search(text) and not _SEES_NONE.search(text):
        return True
    if _NO_IMAGE.search(text):
        return True
    sentences = _SENTENCE_END.split(_QUOTED.sub("", text))
    return any(_UNABLE.search(each) and not _SEES_NONE.search(each) for each in sentences)


def _is_unable_in_another_language(text: str) -> bool:
    return bool(_UNABLE_IN_ANOTHER_LANGUAGE.search(text.lower()))
