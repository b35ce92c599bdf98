"""Writes a file whole or not at all, and never over an input."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from askance.engine.errors import AskanceError


def check_target(target: Path, *inputs: Path, suffix: str | None = None) -> None:
    """Refuse an output file before the work, not after it."""
    if suffix and target.suffix.lower() != suffix:
        raise AskanceError(f"{target} must end in {suffix}.")
    if not target.parent.is_dir() or target.is_dir():
        raise AskanceError(f"Cannot write {target}. Name a file in a folder that exists.")
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise AskanceError(f"{target} is an input. Choose another name for the output.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to. The target changes only once the whole file is there."""
    if target.exists() and not target.is_file():
        yield target  # Such as /dev/stdout.
        return
    partial = target.resolve().with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(target.resolve())
    finally:
        partial.unlink(missing_ok=True)
