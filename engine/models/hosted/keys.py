"""API keys: where they come from, and how they are kept out of everything else."""

import os
import re
from pathlib import Path

from dotenv import dotenv_values

from askance.engine.errors import AskanceError

VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "compatible": ("COMPATIBLE_API_KEY",),
}

_SHORTEST_SECRET = 8  # Local servers take placeholders such as "none", which are also words.
_PARTLY_HIDDEN = re.compile(r"\b[\w-]{1,40}\*{4,200}[\w-]{1,20}")


def find_key(provider: str) -> str | None:
    """From the environment, or else from `.env` in the working folder.

    Only keys are read from that file, and none is expanded: it may have come with someone else's
    study, and must not be able to name a server or copy one provider's key to another.
    """
    names = VARIABLES[provider]
    key = next(filter(None, (os.getenv(name, "").strip() for name in names)), None)
    if key is None:
        try:
            saved = dotenv_values(Path(".env"), interpolate=False, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise AskanceError(".env is not UTF-8 text. Save it as UTF-8.") from None
        key = next(filter(None, ((saved.get(name) or "").strip() for name in names)), None)
    if key and not re.fullmatch(r"[!-~]+", key):
        raise AskanceError(f"{names[0]} holds a space or a stray character. Copy the key again.")
    return key


def require_key(provider: str) -> str:
    key = find_key(provider)
    if key is None:
        raise AskanceError(
            f"{provider}/ models need a key. Set {VARIABLES[provider][0]} in the environment "
            "or in a .env file in this folder."
        )
    return key


def without_key(text: str, key: str | None) -> str:
    return text.replace(key, "[key]") if key and len(key) >= _SHORTEST_SECRET else text


def safe_error(text: str, key: str | None) -> str:
    """Servers quote a bad key back, whole or with its middle starred out."""
    return _PARTLY_HIDDEN.sub("[key]", without_key(text, key))
