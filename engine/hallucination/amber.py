"""AMBER (Wang et al., 2023)."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from askance.engine.hallucination.marks import Marks, Mention, Rulings, caption_counts
from askance.engine.hallucination.words import TOKEN, WORDNET_QUIRKS, is_noun, singular
from askance.engine.metrics.bootstrap import Floats, divided

# The pairs of its vocabulary that spaCy's en_core_web_lg 3.8.0 rates above the official 0.8.
_SIMILAR_PAIRS = (
    *("bathtub tub", "bicycle bike", "blueberry strawberry", "boy girl", "bracelet earrings"),
    *("bracelet necklace", "broccoli cabbage", "cash money", "cat dog", "couch sofa"),
    *("earrings necklace", "football soccer", "fridge refrigerator", "laptop notebook"),
    "motorbike motorcycle",
)
_SIMILAR = {frozenset(pair.split(" ")) for pair in _SIMILAR_PAIRS}

QUESTION_KINDS = {
    "discriminative-hallucination": "existence",
    "discriminative-attribute-state": "attribute",
    "discriminative-attribute-number": "attribute",
    "discriminative-attribute-action": "attribute",
    "discriminative-relation": "relation",
    "relation": "relation",
}


class Associations:
    """AMBER's vocabulary: objects with associated words, and safe words that are never wrong."""

    def __init__(self, relation: Mapping[str, Sequence[str]], safe_words: Sequence[str]) -> None:
        self._relation = relation
        self._safe = set(safe_words)
        self._known = {*relation, *(word for words in relation.values() for word in words)}

    def mark(
        self,
        caption: str,
        truth: Sequence[str],
        tempting: Sequence[str],
        rulings: Rulings | None = None,
    ) -> Marks:
        true_words, tempting_words = self._owners(truth), self._owners(tempting)
        covered: set[int] = set()
        tempted: set[int] = set()
        mentions = []
        nouns, length = self._nouns(caption)
        for start, end, noun in nouns:
            ruling = (rulings or {}).get(start)
            if ruling == "no mention":
                continue
            invented = False
            if noun in true_words and noun not in self._safe:
                covered.add(true_words[noun])
            elif noun not in self._safe and ruling != "present":
                tempted.update([tempting_words[noun]] if noun in tempting_words else [])
                tempted.update(_first_similar(noun, tempting_words))
                covered.update(near := _first_similar(noun, true_words))
                invented = not near
            mentions.append(Mention(start, end, noun, invented))
        counts = caption_counts(mentions, length) | {
            "named_rightly": len(covered),
            "present": len(truth),
            "tempted": len(tempted),
            "tempting": len(tempting),
        }
        missed = tuple(name for place, name in enumerate(truth) if place not in covered)
        return Marks(counts, tuple(mentions), missed)

    def _owners(self, objects: Sequence[str]) -> dict[str, int]:
        """Which object each word stands for. As in the official code, associated words go first."""
        owners: dict[str, int] = {}
        for place, name in enumerate(objects):
            for word in self._relation.get(name, ()):
                owners.setdefault(word, place)
        for place, name in enumerate(objects):
            owners.setdefault(name, place)
        return owners

    def _nouns(self, caption: str) -> tuple[list[tuple[int, int, str]], int]:
        """The official code does not lower-case, so a capitalised object is not counted."""
        tokens = list(TOKEN.finditer(caption))
        words = ["", *(token[0] for token in tokens), ""]
        nouns = []
        for token, before, word, after in zip(tokens, words, words[1:], words[2:], strict=False):
            noun = WORDNET_QUIRKS.get(word) or singular(word, self._known)
            if noun in self._known and is_noun(word, before.lower(), after):
                nouns.append((token.start(), token.end(), noun))
        return nouns, len(tokens)


def _first_similar(noun: str, owners: Mapping[str, int]) -> list[int]:
    return [place for word, place in owners.items() if word == noun or {word, noun} in _SIMILAR][:1]


def amber_figures(total: Mapping[str, Floats]) -> dict[str, Floats]:
    return {
        "chair": divided(total["invented"], total["mentions"]),
        "cover": divided(total["named_rightly"], total["present"]),
        "hal": divided(total["hallucinating"], total["captions"]),
        "cog": divided(total["tempted"], total["tempting"]),
        "length": divided(total["length"], total["captions"]),
    }


Share = TypeVar("Share", float, Floats)


def amber_score(chair: Share, existence_f1: Share) -> Share:
    return (1 - chair + existence_f1) / 2
