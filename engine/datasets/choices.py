"""The options of a multiple-choice question, which are written into the question."""

import string
from typing import Any

from askance.engine.errors import AskanceError
from askance.engine.records_file import Record

LETTERS = string.ascii_lowercase[:10]
CHOSEN_OPTIONS = "options list"
"""Where `--column options=NAME` puts that column. No header gives a name with a space."""


def cell_text(record: Record, name: str) -> str:
    """pandas, which wrote most benchmarks' tables, leaves `nan` in an empty cell."""
    text = record.text(name)
    return "" if text == "nan" else text


def lettered_options(record: Record) -> dict[str, str]:
    """VLMEvalKit's columns A, B, …"""
    if "a" not in record.fields or "b" not in record.fields:
        return {}
    return {letter.upper(): text for letter in LETTERS if (text := cell_text(record, letter))}


def listed_options(value: Any) -> dict[str, str]:
    if isinstance(value, dict):
        return {str(letter).upper(): str(text).strip() for letter, text in value.items()}
    texts = [str(text).strip() for text in value] if isinstance(value, list) else []
    if texts and not 2 <= len(texts) <= len(string.ascii_uppercase):
        raise AskanceError('write its 2 to 26 options as ["cat", "dog"], or as cat|dog.')
    return dict(zip(string.ascii_uppercase, texts, strict=False))


def letter_of(reference: str, options: dict[str, str]) -> str:
    """A number is not taken for a position, which may count from 0 or from 1."""
    letters = {letter for letter, text in options.items() if reference in (letter, text)}
    if len(letters) != 1:
        raise AskanceError(
            f"the answer {reference!r} is not the letter or the text of exactly one option."
        )
    return letters.pop()
