"""Keeps output readable where the locale has fewer characters than askance prints."""

import codecs
import io
import sys

_STAND_INS = {
    **dict.fromkeys("–—−─━", "-"),
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”", '"'),
    "×": "x",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "→": "->",
    "…": "...",
    "·": "|",
    "\xa0": " ",
}


def replace_unencodable() -> None:
    codecs.register_error("askance", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="askance")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """A question mark in place of a minus sign would change a figure."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    escaped = character.encode("ascii", "backslashreplace").decode()
    return _STAND_INS.get(character, escaped), error.start + 1
