"""An image, or a folder of images, with no questions of its own."""

import os
from pathlib import Path

from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError
from askance.engine.images.reading import SUFFIXES, ImageSource

MAX_FILES = 1_000_000


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def image_items(path: Path) -> list[Item]:
    if not path.is_dir():
        return [Item(ImageSource.from_path(path))]
    names = [name for name in visible_files(path) if is_image(Path(name))]
    if not names:
        raise AskanceError(f"{path} holds no images. Choose a folder with JPEG, PNG or WebP files.")
    return [Item(ImageSource.from_path(path / name, name)) for name in names]


def visible_files(folder: Path) -> list[str]:
    """Sorted relative names. Hidden files include the ._ twins that macOS leaves beside photos."""
    names: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        inside = Path(parent).relative_to(folder)
        names += [(inside / name).as_posix() for name in files if not name.startswith(".")]
        if len(names) > MAX_FILES:
            raise AskanceError(f"{folder} holds over {MAX_FILES:,} files. Choose a smaller folder.")
    return sorted(names)
