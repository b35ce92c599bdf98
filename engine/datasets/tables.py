"""Data sets with a row for each question: CSV, TSV, JSON, imagefolder and VLMEvalKit."""

import base64
import binascii
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from askance.engine.datasets.columns import IMAGE, NAME, file_image, item_of
from askance.engine.datasets.dataset import Item
from askance.engine.errors import AskanceError, ImageError
from askance.engine.images.reading import ImageSource
from askance.engine.records_file import Record, naming

_LONGEST_PATH = 260


def row_items(records: Iterable[Record], path: Path) -> list[Item]:
    items: list[Item] = []
    embedded: dict[str, ImageSource] = {}
    for record in records:
        with naming(record.place):
            items.append(item_of(record, _image(record, path, embedded)))
    # VLMEvalKit stores a repeated image once, and elsewhere gives the index of that row.
    return [
        replace(item, image=embedded[item.image.name]) if item.image.name in embedded else item
        for item in items
    ]


def _image(record: Record, path: Path, embedded: dict[str, ImageSource]) -> ImageSource:
    cell = record.first(IMAGE)
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    if isinstance(cell, list) or str(cell).startswith(("['", '["')):
        raise AskanceError("it has several images, and askance asks about one at a time.")
    written = "" if cell is None else str(cell).strip()
    if len(written) <= _LONGEST_PATH or "." in written[-6:]:
        return file_image(written, path.parent)
    index = record.text(*NAME) or record.place
    name = f"{path.name}#{index}"
    again = record.read_again
    kept = "" if again else written
    embedded[index] = ImageSource(name, partial(_decoded, kept, again, name))
    return embedded[index]


def _decoded(kept: str, read_again: Callable[[], dict[str, Any]] | None, name: str) -> bytes:
    text = Record("", read_again()).text(*IMAGE) if read_again else kept
    try:
        return base64.b64decode(text.rpartition(",")[2])
    except (binascii.Error, ValueError) as error:
        raise ImageError(f"{name}: its image is not valid base64.") from error
