"""Records an import as a run, so that it can be selected and removed like any other."""

import uuid
from pathlib import Path
from typing import Any

from askance.engine.text import storable
from askance.store.file import Store
from askance.store.records import NewAnswer

_FIELDS = ("datasets", "models", "prompts", "masks", "decoders", "corruptions", "severities")


class ImportRun:
    """It is recorded with its first new answer, so an import that adds nothing leaves no run."""

    def __init__(self, path: Path, store: Store) -> None:
        self._file = storable(path.name)
        self._store = store
        self._key = uuid.uuid4().hex
        self._number: int | None = None
        self._seen: set[tuple[Any, ...]] = set()

    def number_for(self, answer: NewAnswer) -> int:
        setup, condition = answer.setup, answer.condition
        asked = answer.item.dataset, setup.model, setup.prompt, setup.mask, setup.decoder
        self._seen.add((*asked, condition.corruption, condition.severity))
        self._number = self._number or self._store.runs.start(self._key, "import", {})
        return self._number

    def save(self) -> None:
        """Its design is whatever its answers so far have covered."""
        if self._seen:
            columns = zip(_FIELDS, zip(*self._seen, strict=True), strict=True)
            design = {name: sorted(set(values)) for name, values in columns}
            design["corruptions"] = [name for name in design["corruptions"] if name != "none"]
            self._store.runs.start(self._key, "import", {"file": self._file, **design})
