"""Writes a file whole or not at all, and never over a study or an input."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from askance.engine.errors import AskanceError
from askance.store.snapshot import SIDE_FILES, is_database


def check_target(target: Path, *inputs: Path, suffix: str | None = None) -> None:
    """Refuse an output file before the work, not after it.

    The data sets of a study among the `inputs` are inputs too.
    """
    if suffix and target.suffix.lower() != suffix:
        raise AskanceError(f"{target} must end in {suffix}.")
    if not target.parent.is_dir() or target.is_dir():
        raise AskanceError(f"Cannot write {target}. Name a file in a folder that exists.")
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise AskanceError(f"{target} is an input. Choose another name for the output.")
    _check_not_study(target)
    if target.is_file():
        if target.suffix.lower() == ".toml" and suffix != ".toml":
            raise AskanceError(f"{target} is a design. Choose another name for the output.")
        from askance.engine.overwriting import check_not_data

        check_not_data(target, inputs)


def check_page_target(target: Path, study: Path) -> None:
    check_target(target, study)
    if target.suffix.lower() not in ("", ".html", ".htm"):
        raise AskanceError(f"{target} would hold a web page. End its name in .html.")


def _check_not_study(target: Path) -> None:
    path = target.resolve()
    owners = [Path(str(path).removesuffix(end)) for end in SIDE_FILES if path.name.endswith(end)]
    if any(map(is_database, [*owners, path])):
        raise AskanceError(
            f"{target} belongs to a study or another database. Choose another name for the output."
        )


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to. The target changes only once the whole file is there."""
    if target.exists() and not target.is_file():
        yield target  # Such as /dev/stdout.
        return
    _check_not_study(target)
    partial = target.resolve().with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(target.resolve())
    finally:
        partial.unlink(missing_ok=True)
