"""Words and their base forms, close to what NLTK and WordNet give the official scorers.

Only forms that lead to a word of the vocabulary matter, so the vocabulary stands in for WordNet,
and the word before stands in for a tagger.
"""

import re
from collections.abc import Container

# Treebank style: hyphenated words stay whole, and each mark is a token.
# A plain word is tried first only to save time: the later forms would find it too.
TOKEN = re.compile(
    r"(?=\S)(?:\w++(?![-/.'])"
    r"|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?=n't)|\w+(?:[-/.]\w+)*|\.\.\.|\S)"
)

_PLURAL_ENDINGS = (
    *(("s", ""), ("ses", "s"), ("sses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch")),
    *(("shes", "sh"), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("oes", "o"), ("men", "man")),
)
_IRREGULAR = {
    "children": "child",
    "feet": "foot",
    "geese": "goose",
    "mice": "mouse",
    "oxen": "ox",
    "cacti": "cactus",
    "leaves": "leaf",
}
_PLURAL_MARKS = ("s", "men", *_IRREGULAR)
# Where WordNet's lemmatiser misses an object. Scores are comparable only if these are missed too.
WORDNET_QUIRKS = {"men": "men", "vases": "vas"}

_VERB_FORMS = {
    form: verb
    for verb in (
        "ski",
        "skateboard",
        "snowboard",
        "seat",
        "train",
        "bowl",
        "boat",
        "monitor",
        "book",
    )
    for form in (f"{verb}ing", f"{verb}ed")
} | {"tied": "tie", "tying": "tie", "biking": "bike", "biked": "bike", "parking": "park"}
_BEFORE_A_NOUN = {"a", "an", "the", "their", "his", "her", "its", "for", "about", "in", "on", "of"}
_BEFORE_A_VERB = {"to", "can", "could", "may", "might", "will", "would", "they", "he", "she", "who"}
# The tagger takes these for verbs or adjectives, even where they are not. The list is fitted to
# one file of LLaVA-1.5 replies. benchmarks/amber_agreement.py checks it on other captions.
_MISTAGGED = {
    *("can", "leave", "hot", "net", "in snow", "with snow", "table setting"),
    *("laptop computer", "laptop computers", "kite flying", "kite high", "kite string"),
}
_ALSO_VERBS = {
    "watch",
    "drink",
    "ski",
    "skate",
    "surf",
    "fish",
    "monitor",
    "board",
    "light",
    "line",
}


def singular(word: str, known: Container[str]) -> str:
    """The shortest known noun that the word is a form of, or else the word."""
    if not word.endswith(_PLURAL_MARKS):
        return word
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    forms = (word[: -len(end)] + base for end, base in _PLURAL_ENDINGS if word.endswith(end))
    return min((form for form in forms if form in known), key=len, default=word)


def as_verb(word: str, before: str) -> str | None:
    """The stem of a verb that shares its name with an object: "skiing" counts as skis."""
    return None if before in _BEFORE_A_NOUN else _VERB_FORMS.get(word)


def is_noun(word: str, before: str, after: str) -> bool:
    """Whether NLTK's tagger would call this word of AMBER's vocabulary a noun. Nearly all are."""
    if word in ("drawing", "sailing"):
        return before in _BEFORE_A_NOUN
    if _MISTAGGED & {word, f"{before} {word}", f"{word} {after}"}:
        return False
    return not (word in _ALSO_VERBS and before in _BEFORE_A_VERB)
