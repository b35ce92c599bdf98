"""The word lists that captions are scored with, as they are read and as they are stored."""

import re
from pathlib import Path
from typing import Any

from askance.engine.errors import AskanceError
from askance.engine.hallucination.official import find_in, official_file
from askance.engine.records_file import naming, read_json, read_text
from askance.store.records import Vocabulary, fingerprint

# The fingerprints of the published lists' contents, which survive a change of line ends.
_OFFICIAL = {
    "89d42e9c446ddffc624591472ec5d12c": "CHAIR's synonyms.txt",
    "092e83b13fa0c9834a1715025d69fbd8": "AMBER's relation.json",
}


_LONGEST_TERM = 2
_NEVER_MATCHED = "stove top oven"  # In the official list, from which people start their own.


def make_vocabulary(name: str, words: dict[str, Any]) -> Vocabulary:
    key = fingerprint(words)
    return Vocabulary(key, _OFFICIAL.get(key, f"{name} #{key[:6]}"), words)


def is_official(vocabulary: Vocabulary) -> bool:
    return vocabulary.id in _OFFICIAL


def chair_vocabulary(synonyms: Path | None, data: Path | None) -> Vocabulary:
    """One class on each line: its name, and then its synonyms, parted by commas."""
    path = synonyms or (data and find_in(data, "synonyms.txt")) or official_file("synonyms.txt")
    with naming(path):
        lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
        # The official code splits so, and a few of its words then never match.
        as_published = make_vocabulary(
            path.name, {"synonyms": [line.split(", ") for line in lines]}
        )
        if is_official(as_published):
            return as_published
        classes = [
            [" ".join(word.split()) for word in re.split("[,;\t]", line.lower())] for line in lines
        ]
        classes = [
            words for line in classes if (words := [w.strip('"') for w in line if w.strip('"')])
        ]
        if not classes:
            raise AskanceError("it lists no object. Write one on each line, with its synonyms.")
        for term in (term for line in classes for term in line if term != _NEVER_MATCHED):
            if not term.isprintable():
                raise AskanceError(f"{term!r} has a hidden character, and would never match.")
            if len(term.split()) > _LONGEST_TERM:
                raise AskanceError(f"{term!r} has over two words. Part synonyms by commas.")
    return make_vocabulary(path.name, {"synonyms": classes})


def amber_vocabulary(data: Path | None) -> Vocabulary:
    relation, safe = (official_file(name, data) for name in ("relation.json", "safe_words.txt"))
    with naming(relation):
        words = read_json(relation)
        if not isinstance(words, dict) or not all(isinstance(v, list) for v in words.values()):
            raise AskanceError("expected each object with a list of associated words.")
    with naming(safe):
        return make_vocabulary(relation.name, {"relation": words, "safe": read_text(safe).split()})
