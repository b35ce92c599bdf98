"""An image, or a folder of images, with no questions of its own."""

import os
from collections import deque
from pathlib import Path

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.errors import AskanceError
from askance.engine.images.reading import SUFFIXES, ImageSource
from askance.engine.text import counted, some_of, storable

MAX_FILES = 1_000_000


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def image_dataset(path: Path) -> Dataset:
    if not path.is_dir():
        return Dataset(storable(path.resolve().stem), [Item(ImageSource.from_path(path))])
    files, unread = _visible_files(path)
    names, others = list[str](), list[str]()
    for name in files:
        (names if is_image(Path(name)) else others).append(name)
    if not names:
        has = f", only {some_of(others)}" if others else ""
        raise AskanceError(f"{path} holds no images{has}. Name a table, or a folder of images.")
    notes = []
    if others:
        notes.append(f"it has {counted(len(others), 'other file')}, not used: {some_of(others)}.")
    if unread:
        notes.append(f"these folders cannot be read, or lead back into it: {some_of(unread)}.")
    items = [Item(ImageSource.from_path(path / name, name)) for name in names]
    return Dataset(storable(path.resolve().name), items, notes=notes)


def _visible_files(folder: Path) -> tuple[list[str], list[str]]:
    """The sorted relative names of the files, and those of the folders that were not entered.

    Hidden files include the ._ twins that macOS leaves beside photos.
    """
    names, unread = list[str](), list[Path]()
    # Links wait until last, so that a folder which is reached both ways keeps its own name.
    waiting, entered = deque([folder]), set(folder.resolve().parents)
    while waiting:
        walk = os.walk(waiting.popleft(), onerror=lambda error: unread.append(Path(error.filename)))
        for parent_name, folders, files in walk:
            parent = Path(parent_name)
            if (real := parent.resolve()) in entered:
                unread.append(parent)
                folders.clear()
                continue
            entered.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            waiting += [parent / name for name in folders if (parent / name).is_symlink()]
            inside = parent.relative_to(folder)
            names += [(inside / name).as_posix() for name in files if not name.startswith(".")]
            if len(names) > MAX_FILES:
                raise AskanceError(
                    f"{folder} holds over {MAX_FILES:,} files. Choose a smaller folder."
                )
    return sorted(names), [path.relative_to(folder).as_posix() for path in unread]
