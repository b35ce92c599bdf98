"""Makes other people's text safe to show."""

import re
from collections.abc import Sequence

# Control codes start terminal escapes, and the bidirectional marks reorder what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def storable(text: str) -> str:
    """Spell out lone surrogates, which JSON replies and file names can hold and UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def slug(text: str) -> str:
    """For a file's name."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[-90:]


def first_line(error: BaseException) -> str:
    """A library's message, cut to fit inside a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".")
