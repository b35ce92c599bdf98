"""Where a person left off in a study. It is kept apart, since study files are passed around."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from askance.engine.files import replacing
from askance.tui.folders import state_folder


class Bookmark:
    """A convenience: one that cannot be read or written is simply not there."""

    def __init__(self, name: str) -> None:
        self._path = state_folder() / f"{name}.json"

    @classmethod
    def of_study(cls, study: Path) -> "Bookmark":
        return cls(hashlib.sha256(bytes(study.resolve())).hexdigest()[:16])

    def read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path.read_bytes()))
        return {}

    def write(self, state: dict[str, Any]) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as path:
                path.write_text(json.dumps(state))
