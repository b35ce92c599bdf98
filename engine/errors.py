"""Errors that the engine raises, and help with their wording."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from askance.store.errors import AskanceError

__all__ = ["AskanceError", "ImageError", "StoppedError", "check_exists", "unknown"]


class ImageError(AskanceError):
    """One image cannot be used. A run names it and goes on."""


class StoppedError(Exception):
    """Unwinds work that the user has stopped."""


def unknown(kind: str, name: str, known: Iterable[str]) -> AskanceError:
    choices = list(known)
    close = get_close_matches(name, choices, n=1, cutoff=0.7)
    cure = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."
    return AskanceError(f"Unknown {kind} {name!r}. {cure}")


def check_exists(dataset: Path) -> None:
    if not dataset.expanduser().exists():
        raise AskanceError(
            f"{dataset} does not exist. Give an image, a folder, a table, or `demo`."
        )
